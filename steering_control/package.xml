<?xml version="1.0"?>
<package format="3">
  <name>steering_control</name>
  <version>0.2.0</version>
  <description>The steering network, the line follower, the safety envelope and the gate.</description>
  <maintainer email="maintainers@laneway.invalid">Laneway maintainers</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>ackermann_msgs</exec_depend>
  <!-- The CARLA output also needs carla_msgs, which comes from source with the CARLA bridge. -->
  <exec_depend>geometry_msgs</exec_depend>
  <exec_depend>lane_core</exec_depend>
  <exec_depend>lane_msgs</exec_depend>
  <exec_depend>nav_msgs</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>std_msgs</exec_depend>
  <exec_depend>std_srvs</exec_depend>

  <test_depend>python3-pytest</test_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
