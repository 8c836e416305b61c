/**/lane_detector:
  ros__parameters:
    detector:
      backend: cuda
