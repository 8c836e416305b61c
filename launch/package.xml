<?xml version="1.0"?>
<package format="3">
  <name>lane_bringup</name>
  <version>0.2.0</version>
  <description>Launch files, parameters, rviz and DDS configuration.</description>
  <maintainer email="maintainers@laneway.invalid">Laneway maintainers</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>lane_core</exec_depend>
  <exec_depend>lane_perception</exec_depend>
  <exec_depend>lane_sim</exec_depend>
  <exec_depend>launch</exec_depend>
  <exec_depend>launch_ros</exec_depend>
  <exec_depend>ros2bag</exec_depend>
  <exec_depend>ros2launch</exec_depend>
  <exec_depend>ros_gz_bridge</exec_depend>
  <!-- Our bags are MCAP, which Humble does not install by default. -->
  <exec_depend>rosbag2_storage_mcap</exec_depend>
  <exec_depend>rosbag2_transport</exec_depend>
  <exec_depend>rviz2</exec_depend>
  <exec_depend>steering_control</exec_depend>
  <exec_depend>taxiway_scene</exec_depend>

  <test_depend>launch_testing</test_depend>
  <test_depend>python3-pytest</test_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
