"""Start the memory node. An argument left empty leaves its setting to `config` or the default."""

from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from launch import LaunchDescription

# argument: (parameter, description)
ARGUMENTS = {
    "config": ("config", "A YAML file of settings, such as config/memory.yaml"),
    "db": ("db", "The store's folder; by default ~/.ros/tagmem, with the namespace added"),
    "camera": ("topics.cameras", "Image topics, separated by commas; by default every colour camera"),
    "pose": ("topics.pose", "A pose or odometry topic to use instead of TF"),
    "places": ("places", "A YAML file of rooms and surfaces"),
    "vision": ("vision.enabled", "false turns the local visual index off"),
    "provider": ("vlm.provider", "gemini or openai sends pictures to a vision-language model"),
    "model": ("vlm.model", "That model's name"),
    "base_url": ("vlm.base_url", "Its server, as in http://localhost:8080/v1"),
    "autostart": ("autostart", "false leaves configuring and activating to a lifecycle manager"),
}


def memory_node(context):
    given = context.launch_configurations
    parameters = {
        parameter: ParameterValue(given[argument], value_type=str)
        for argument, (parameter, _) in ARGUMENTS.items()
        if given[argument]
    }
    parameters["use_sim_time"] = given["use_sim_time"].lower() == "true"
    node = Node(
        package="tagmem_ros",
        executable="memory_node",
        namespace=given["namespace"],
        parameters=[parameters],
        output="screen",
    )
    return [node]


def generate_launch_description():
    return LaunchDescription(
        [
            *(
                DeclareLaunchArgument(name, default_value="", description=text)
                for name, (_, text) in ARGUMENTS.items()
            ),
            DeclareLaunchArgument("namespace", default_value="", description="The robot's namespace"),
            DeclareLaunchArgument("use_sim_time", default_value="false", description="Follow /clock"),
            OpaqueFunction(function=memory_node),
        ]
    )
