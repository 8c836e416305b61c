# docs/taxiway.md and docs/taxiing.md list every parameter.
/**/taxiway_detector:
  ros__parameters:
    max_range: 0.0
    white_lines: true
    branch: straight
