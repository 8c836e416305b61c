<?xml version="1.0"?>
<package format="3">
  <name>lane_sim</name>
  <version>0.2.0</version>
  <description>Rendered roads and airfields, a vehicle model, Gazebo worlds and the simulator node.</description>
  <maintainer email="maintainers@laneway.invalid">Laneway maintainers</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>geometry_msgs</exec_depend>
  <exec_depend>lane_core</exec_depend>
  <exec_depend>lane_msgs</exec_depend>
  <exec_depend>nav_msgs</exec_depend>
  <exec_depend>python3-jinja2</exec_depend>
  <exec_depend>python3-scipy</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>rosgraph_msgs</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>tf2_msgs</exec_depend>

  <test_depend>python3-pytest</test_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
