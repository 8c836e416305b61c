# Set the wheelbase and the limits for your vehicle before engaging. docs/driving.md lists every parameter.
# The launch gives the gate the same limits.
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
