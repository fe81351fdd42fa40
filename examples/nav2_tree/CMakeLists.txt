cmake_minimum_required(VERSION 3.20)
project(tagmem_nav2_tree)

foreach(package ament_cmake behaviortree_cpp nav2_behavior_tree tagmem_ros)
  find_package(${package} REQUIRED)
endforeach()

add_library(tagmem_bt_nodes SHARED memory_nodes.cpp)
target_compile_features(tagmem_bt_nodes PRIVATE cxx_std_17)
target_compile_definitions(tagmem_bt_nodes PRIVATE BT_PLUGIN_EXPORT)
ament_target_dependencies(tagmem_bt_nodes behaviortree_cpp nav2_behavior_tree tagmem_ros)

install(TARGETS tagmem_bt_nodes LIBRARY DESTINATION lib)
install(FILES go_to_object.xml DESTINATION share/${PROJECT_NAME})
ament_package()
