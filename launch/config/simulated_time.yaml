# Read in Gazebo and CARLA. A slow renderer halts their clocks, and the vehicle with them,
# for longer than a real camera may pause.
/**/steering:
  ros__parameters:
    stall_timeout: 5.0
