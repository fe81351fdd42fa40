"""Imports follow the table in docs/architecture.md, and ROS stays at the edge."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
BASE = {"errors", "files", "retry", "runner", "settings", "yaml_text"}
LOWER = {"facts", "language", "models", "vision", "beliefs"}
CORE = {*LOWER, "write", "read", "memory"}
# Besides itself and BASE.
MAY_IMPORT = dict.fromkeys(BASE, frozenset()) | {
    "facts": set(),
    "language": {"facts"},
    "models": {"facts"},
    "vision": {"facts", "models"},
    "beliefs": {"facts", "language"},
    "write": LOWER,
    "read": LOWER,
    "memory": CORE,
    "ros": {*CORE, "msg", "srv", "action"},
    "bag_tools": {*CORE, "ros", "msg", "srv", "action"},
    "tagmem_cli": {*CORE, "ros", "bag_tools"},
}
TOPS = ("tagmem_ros", "bag_tools", "tagmem_cli")
ENGLISH = ("inflection", "text_to_num")
VLM = ("tagmem_ros.models.vlm",)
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


def package(module):
    return module.removeprefix("tagmem_ros.").split(".")[0]


def is_ros(module):
    return within(module, ROS) or module.split(".")[0].endswith(("_msgs", "_srvs", "_interfaces"))


@pytest.fixture(scope="module")
def imports():
    """Pairs of modules, wherever in the first the import stands."""
    paths = {
        ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
        for top in TOPS
        for path in (ROOT / top).rglob("*.py")
    }
    pairs = set()
    for importer, path in paths.items():
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                pairs |= {(importer, alias.name) for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                assert not node.level, f"{importer} has a relative import"
                for name in (f"{node.module}.{alias.name}" for alias in node.names):
                    is_module = name in paths or node.module == "tagmem_ros"
                    pairs.add((importer, name if is_module else node.module))
    return sorted(pairs)


@pytest.fixture(scope="module")
def ours(imports):
    pairs = [(importer, imported) for importer, imported in imports if within(imported, TOPS)]
    assert ("tagmem_ros.memory", "tagmem_ros.facts.log") in pairs
    return pairs


def test_each_package_imports_only_what_the_table_allows(ours):
    def is_allowed(importer, imported):
        return imported in {importer, *BASE, *MAY_IMPORT[importer]}

    assert [pair for pair in ours if not is_allowed(*map(package, pair))] == []


def test_facts_know_no_english(imports):
    users = {package(importer) for importer, imported in imports if within(imported, ENGLISH)}
    assert "language" in users
    assert users.isdisjoint({"facts", *BASE})


def test_local_encoders_and_vlm_providers_do_not_import_each_other(ours):
    models = [pair for pair in ours if set(map(package, pair)) == {"models"}]
    assert [(one, other) for one, other in models if within(one, VLM) != within(other, VLM)] == []


def test_no_imports_form_a_circle(ours):
    order = TopologicalSorter()
    for importer, imported in ours:
        order.add(importer, imported)
    assert "tagmem_ros.memory" in order.static_order()  # It raises CycleError, which lists the circle.


def test_ros_stays_at_the_edge(imports):
    users = {importer for importer, imported in imports if is_ros(imported)}
    assert "tagmem_ros.ros.node" in users
    assert [user for user in users if not within(user, MAY_USE_ROS)] == []
