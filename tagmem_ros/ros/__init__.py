"""The ROS edge: the memory node, message conversion and the client."""
