# A car's values. Choose a `vehicle`, or set the wheelbase and the limits, before engaging.
# In a launch the vehicle's preset wins over this file, but not over your own copy of it.
# The launch gives the gate the same limits. docs/driving.md lists every parameter.
/**/steering:
  ros__parameters:
    limits:
      speed: 15.0
      steering_angle: 0.5
      steering_rate: 0.7
      lateral_acceleration: 3.5
    follower:
      speed: 10.0

/**/gate:
  ros__parameters:
    output: twist
