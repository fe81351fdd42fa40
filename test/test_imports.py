"""Imports point one way, and ROS stays at the edge."""

import ast
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
CORE = "errors yaml_text files settings retry runner facts language beliefs models vision write read memory"
LAYERS = [*(f"tagmem_ros.{name}" for name in CORE.split()), "tagmem_ros.ros", "bag_tools", "tagmem_cli"]
ROS = ("rclpy", "launch", "tagmem_ros.ros", "tagmem_ros.msg", "tagmem_ros.srv", "tagmem_ros.action")
MAY_USE_ROS = (
    "tagmem_ros.ros",
    "bag_tools.private_ros",
    "bag_tools.replay",
    "bag_tools.speed.node",
    "bag_tools.speed.peers",
    "bag_tools.strategies.over_ros",
    "tagmem_cli.places",
)


def within(module, packages):
    return [package for package in packages if f"{module}.".startswith(f"{package}.")]


def layer(module):
    packages = within(module, LAYERS)
    return LAYERS.index(max(packages, key=len)) if packages else None


def is_ros(module):
    return within(module, ROS) or module.split(".")[0].endswith(("_msgs", "_srvs", "_interfaces"))


@pytest.fixture(scope="module")
def imports():
    pairs = []
    for path in (
        path for top in ("tagmem_ros", "bag_tools", "tagmem_cli") for path in (ROOT / top).rglob("*.py")
    ):
        importer = ".".join(path.relative_to(ROOT).with_suffix("").parts)
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                pairs += [(importer, prefix + alias.name) for alias in node.names]
    return pairs


def test_imports_point_one_way(imports):
    ours = [(importer, imported) for importer, imported in imports if layer(imported) is not None]
    assert ours
    assert [pair for pair in ours if layer(pair[0]) is None or layer(pair[1]) > layer(pair[0])] == []


def test_ros_stays_at_the_edge(imports):
    users = {importer for importer, imported in imports if is_ros(imported)}
    assert "tagmem_ros.ros.node" in users
    assert [user for user in users if not within(user, MAY_USE_ROS)] == []
