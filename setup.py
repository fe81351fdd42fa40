"""Installs the ROS-free core and the `tagmem` command. colcon builds the rest from CMakeLists.txt."""

from setuptools import setup

setup()
