<?xml version="1.0"?>
<package format="3">
  <name>saccade_drivers</name>
  <version>0.1.0</version>
  <description>Sensors, perceivers, model backends, speakers and effectors of the saccade agent.</description>
  <maintainer email="maintainers@saccade.invalid">The saccade project</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>saccade_core</exec_depend>
  <!-- What the Python libraries load from the system. Those come from saccade's first start. -->
  <exec_depend>libx11</exec_depend>
  <exec_depend>libxcb-randr0-dev</exec_depend>
  <exec_depend>libxkbcommon-dev</exec_depend>
  <exec_depend>portaudio19-dev</exec_depend>

  <test_depend>python3-hypothesis</test_depend>
  <test_depend>python3-pytest</test_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
