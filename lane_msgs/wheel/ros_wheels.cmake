# What a build against the ROS wheels needs. A ROS installation and colcon never read this folder.
include_guard(GLOBAL)

set(Python3_EXECUTABLE "${Python_EXECUTABLE}")
execute_process(
  COMMAND "${Python3_EXECUTABLE}" -c
    "import ament_package as a, pathlib as p; print(p.Path(a.__file__).parents[4], end='')"
  OUTPUT_VARIABLE ros_prefix COMMAND_ERROR_IS_FATAL ANY)
list(PREPEND CMAKE_PREFIX_PATH "${ros_prefix}")
set(ENV{AMENT_PREFIX_PATH} "${ros_prefix}")

# The wheels export include paths of the machine that built them.
function(forget_foreign_include_paths)
  get_directory_property(targets IMPORTED_TARGETS)
  list(FILTER targets INCLUDE REGEX "__rosidl_generator_py$")
  foreach(target IN LISTS targets)
    get_target_property(paths ${target} INTERFACE_INCLUDE_DIRECTORIES)
    if(paths MATCHES "^/opt/python/")
      set_property(TARGET ${target} PROPERTY INTERFACE_INCLUDE_DIRECTORIES "")
    endif()
  endforeach()
endfunction()

# These packages have no wheel. The few messages that Laneway uses from them are declared here, field for
# field, and built with the recipe of lane_msgs.
function(add_interface_fixture name)
  set(source ${CMAKE_BINARY_DIR}/fixtures/${name})
  file(COPY wheel/${name}/ DESTINATION ${source}/msg)
  foreach(template CMakeLists.txt package.xml)
    file(READ ${template} text)
    string(REPLACE lane_msgs ${name} text "${text}")
    file(CONFIGURE OUTPUT ${source}/${template} CONTENT "${text}" @ONLY)
  endforeach()
  add_subdirectory(${source} ${CMAKE_BINARY_DIR}/${name}_fixture)
endfunction()

foreach(name ackermann_msgs carla_msgs tf2_msgs vision_msgs)
  add_interface_fixture(${name})
endforeach()
