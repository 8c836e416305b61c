<?xml version="1.0"?>
<package format="3">
  <name>lane_tools</name>
  <version>0.2.0</version>
  <description>The laneway command: batch runs, training, evaluation and benchmarks.</description>
  <maintainer email="maintainers@laneway.invalid">Laneway maintainers</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>diagnostic_msgs</exec_depend>
  <exec_depend>geometry_msgs</exec_depend>
  <exec_depend>lane_bringup</exec_depend>
  <exec_depend>lane_core</exec_depend>
  <exec_depend>lane_msgs</exec_depend>
  <exec_depend>lane_perception</exec_depend>
  <exec_depend>lane_sim</exec_depend>
  <exec_depend>python3-jinja2</exec_depend>
  <exec_depend>python3-matplotlib</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>std_srvs</exec_depend>
  <exec_depend>steering_control</exec_depend>
  <exec_depend>taxiway_scene</exec_depend>
  <exec_depend>tf2_msgs</exec_depend>

  <test_depend>python3-pytest</test_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
