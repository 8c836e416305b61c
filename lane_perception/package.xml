<?xml version="1.0"?>
<package format="3">
  <name>lane_perception</name>
  <version>0.2.0</version>
  <description>Lane detection, tracking and the lane node.</description>
  <maintainer email="maintainers@laneway.invalid">Laneway maintainers</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>lane_core</exec_depend>
  <exec_depend>lane_msgs</exec_depend>
  <exec_depend>nav_msgs</exec_depend>
  <exec_depend>python3-scipy</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>std_srvs</exec_depend>
  <exec_depend>vision_msgs</exec_depend>

  <test_depend>python3-pytest</test_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
