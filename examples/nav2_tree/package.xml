<?xml version="1.0"?>
<package format="3">
  <name>tagmem_nav2_tree</name>
  <version>0.1.0</version>
  <description>An example: the memory's services as nodes of Nav2's behaviour trees.</description>
  <maintainer email="maintainers@tagmem.invalid">The tagmem_ros maintainers</maintainer>
  <license>Apache-2.0</license>
  <buildtool_depend>ament_cmake</buildtool_depend>
  <depend>behaviortree_cpp</depend>
  <depend>nav2_behavior_tree</depend>
  <depend>tagmem_ros</depend>
  <export>
    <build_type>ament_cmake</build_type>
  </export>
</package>
