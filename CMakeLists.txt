cmake_minimum_required(VERSION 3.20)
project(tagmem_ros)

find_package(ament_cmake REQUIRED)
find_package(ament_cmake_python REQUIRED)
find_package(rosidl_default_generators REQUIRED)
set(message_packages builtin_interfaces geometry_msgs sensor_msgs std_msgs)
foreach(package ${message_packages})
  find_package(${package} REQUIRED)
endforeach()

file(GLOB interfaces CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
  msg/*.msg srv/*.srv action/*.action)
rosidl_generate_interfaces(${PROJECT_NAME} ${interfaces} DEPENDENCIES ${message_packages})

# rosidl installs the Python package tagmem_ros, so ament_python_install_package would clash.
ament_get_python_install_dir(python_dir)
install(DIRECTORY tagmem_ros bag_tools tagmem_cli DESTINATION ${python_dir}
  PATTERN __pycache__ EXCLUDE
  PATTERN tagmem_ros/__init__.py EXCLUDE
  PATTERN bag_tools/ActionEvent.msg EXCLUDE)
install(FILES msg/ActionEvent.msg DESTINATION ${python_dir}/bag_tools)
install(DIRECTORY launch config DESTINATION share/${PROJECT_NAME} PATTERN __pycache__ EXCLUDE)

# The nodes need newer Python packages than a system has, so they start with a venv's Python.
if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/.venv/bin/python)
  set(default_python ${CMAKE_CURRENT_SOURCE_DIR}/.venv/bin/python)
else()
  set(default_python ${Python3_EXECUTABLE})
endif()
set(TAGMEM_PYTHON "" CACHE STRING "The Python that runs the nodes; by default the one in .venv")
if(NOT TAGMEM_PYTHON)
  set(TAGMEM_PYTHON ${default_python})
endif()

function(install_program name module destination)
  configure_file(scripts/program.py.in programs/${name} @ONLY
    FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
  install(PROGRAMS ${CMAKE_CURRENT_BINARY_DIR}/programs/${name} DESTINATION ${destination})
endfunction()
function(install_node name module)
  install_program(${name} ${module} lib/${PROJECT_NAME})
endfunction()
install_node(memory_node tagmem_ros.ros.node)
install_node(replay_node bag_tools.replay)
install_node(nav2_adapter tagmem_ros.ros.adapters.nav2)
install_node(gripper_adapter tagmem_ros.ros.adapters.gripper)
install_program(tagmem tagmem_cli.main bin)

# These try what was installed, from outside the venv. `make test` runs all the rest.
if(BUILD_TESTING)
  find_package(ament_cmake_pytest REQUIRED)
  ament_add_pytest_test(installed test/installed
    ENV "PYTEST_ADDOPTS=--noconftest --override-ini=pythonpath="
    WORKING_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}
    TIMEOUT 600)
endif()

ament_export_dependencies(rosidl_default_runtime)
ament_package()
