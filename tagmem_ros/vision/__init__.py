"""The visual index: what the robot saw, where and when, searchable by any words."""
