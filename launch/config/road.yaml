# docs/lanes.md lists every parameter.
/**/lane_detector:
  ros__parameters:
    calibrate: true
    detector:
      model: default
