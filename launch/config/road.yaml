# docs/lanes.md lists every parameter.
/**/lane_detector:
  ros__parameters:
    vehicle_width: 1.8
    calibrate: true
    detector:
      model: default
