<?xml version="1.0"?>
<package format="3">
  <name>saccade</name>
  <version>0.1.0</version>
  <description>An always-on agent with reflexes, watches and exact replay: nodes, bags and command line.</description>
  <maintainer email="maintainers@saccade.invalid">The saccade project</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>saccade_core</exec_depend>
  <exec_depend>saccade_drivers</exec_depend>
  <exec_depend>saccade_msgs</exec_depend>
  <exec_depend>action_msgs</exec_depend>
  <exec_depend>ament_index_python</exec_depend>
  <exec_depend>cv_bridge</exec_depend>
  <exec_depend>diagnostic_msgs</exec_depend>
  <exec_depend>launch</exec_depend>
  <exec_depend>launch_ros</exec_depend>
  <exec_depend>rcl_interfaces</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>rosidl_parser</exec_depend>
  <exec_depend>rosbag2_py</exec_depend>
  <exec_depend>rosgraph_msgs</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>std_msgs</exec_depend>
  <exec_depend>std_srvs</exec_depend>
  <exec_depend>type_description_interfaces</exec_depend>
  <exec_depend>unique_identifier_msgs</exec_depend>
  <exec_depend>geometry_msgs</exec_depend>
  <exec_depend>tf2_msgs</exec_depend>
  <exec_depend>visualization_msgs</exec_depend>
  <exec_depend>ros2launch</exec_depend>
  <exec_depend>python3-yaml</exec_depend>
  <!-- The distribution's other Python libraries are too old. The first start puts ours in a venv. -->
  <exec_depend>python3-dev</exec_depend>
  <exec_depend>python3-venv</exec_depend>

  <test_depend>nav_msgs</test_depend>
  <test_depend>python3-hypothesis</test_depend>
  <test_depend>python3-pytest</test_depend>
  <test_depend>test_msgs</test_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
