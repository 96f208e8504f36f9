cmake_minimum_required(VERSION 3.20)
project(saccade_msgs)

find_package(ament_cmake REQUIRED)
find_package(geometry_msgs REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(sensor_msgs REQUIRED)
find_package(std_msgs REQUIRED)

# rosidl takes an interface's kind from its folder, so the flat files are staged under msg/ and srv/.
set(staged "${CMAKE_CURRENT_BINARY_DIR}/staged")
foreach(kind msg srv)
  file(GLOB files CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" "*.${kind}")
  foreach(file ${files})
    configure_file("${file}" "${staged}/${kind}/${file}" COPYONLY)
    list(APPEND interfaces "${staged}:${kind}/${file}")
  endforeach()
endforeach()

option(SACCADE_PYTHON_ONLY "Generate no C++, which ros2 bag and RViz need" OFF)
if(SACCADE_PYTHON_ONLY)
  list(FILTER AMENT_EXTENSIONS_rosidl_generate_idl_interfaces EXCLUDE REGEX "_cpp:")
endif()

rosidl_generate_interfaces(${PROJECT_NAME} ${interfaces} DEPENDENCIES geometry_msgs sensor_msgs std_msgs)

# Compiled one by one, the generated files spend minutes reading the same headers. So they are
# joined where their names allow it, and share a precompiled header where not.
foreach(part generator_c generator_py typesupport_c typesupport_fastrtps_c typesupport_introspection_c)
  if(TARGET ${PROJECT_NAME}__rosidl_${part})
    set_target_properties(${PROJECT_NAME}__rosidl_${part}
      PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  endif()
endforeach()
get_target_property(descriptions ${PROJECT_NAME}__rosidl_generator_c SOURCES)
list(FILTER descriptions INCLUDE REGEX "__description\\.c$")
set_source_files_properties(${descriptions} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
foreach(part typesupport_cpp typesupport_fastrtps_cpp typesupport_introspection_cpp)
  if(TARGET ${PROJECT_NAME}__rosidl_${part})
    target_precompile_headers(${PROJECT_NAME}__rosidl_${part} PRIVATE
      <algorithm> <array> <functional> <map> <memory> <string> <vector>)
  endif()
endforeach()

ament_export_dependencies(rosidl_default_runtime)
ament_package()
