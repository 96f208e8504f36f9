<?xml version="1.0"?>
<package format="3">
  <name>saccade_core</name>
  <version>0.1.0</version>
  <description>The decisions of the saccade agent: CLX, rules and attention, free of ROS and I/O.</description>
  <maintainer email="maintainers@saccade.invalid">The saccade project</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>python3</exec_depend>
  <exec_depend>python3-lark-parser</exec_depend>

  <test_depend>python3-hypothesis</test_depend>
  <test_depend>python3-pytest</test_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
