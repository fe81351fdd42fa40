"""Imports follow the table in docs/architecture.md, and ROS stays at the edge."""

import ast
import re
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
BASE = {"errors", "files", "parameters", "queries", "retry", "runner", "settings", "yaml_text"}
# Each may import BASE, and those before it.
ORDER = ["store", "language", "perception", "places", "objects", "tasks", "beliefs", "sensors", "query"]
ORDER += ["vlm", "fleet", "memory", "ros", "bag_tools", "tagmem_cli"]
CORE = set(ORDER[: ORDER.index("memory") + 1])
DOOR = {
    "memory",
    "parts",
    "options",
    "plain_data",
    "health",
    "installation",
    "remote",
}  # these count as "memory"
EDGES = {"ros", "bag_tools", "tagmem_cli"}
# These may import any of CORE but the door.
UPKEEP = {
    "store.archive store.forget store.quota store.thinning": "they copy or remove what all areas derive",
    "store.selection store.rests store.expiry perception.screening": "they erase what all areas derive",
    "store.entries store.names store.vocabulary": "they index the log by words and places",
    "perception.indexer places.namer places.placer places.surveyor": "they have the beliefs derived again",
    "store.places": "all spellings of a room's name are one",
    "perception.placing": "a detection is kept with the surface that bears it",
    "language.wording language.transcript": "they put answers into words",
    "language.resemblance language.thesaurus perception.models.image_encoder": "words need the encoders",
    "objects.remarks tasks.habits tasks.homes": "they read directives and tracks together",
}
TOPS = ("tagmem_ros", "bag_tools", "tagmem_cli")
# What the edges may import from the core. None stands for every name in a module.
TYPES = {
    "memory": None,
    "installation": None,
    "options": None,
    "plain_data": None,
    "remote": None,
    "store.archive": {"Recordings"},
    "health": {"Health", "MAX_UNINDEXED"},
    "store.grid": {"Grid", "FREE", "OCCUPIED"},
    "store.places": None,
    "store.records": None,
    "store.database": {"StoreError", "FILE_NAME"},
    "fleet.exchange": {"Lag", "check_server"},
    "fleet.imports": {"Imported", "check_export"},
    "language.place_names": {"NamedPlaces"},
    "vlm.provider": {"UnavailableError"},
    "store.entries": {"Entry"},
    "places.place": {"Place"},
    "query.answers": None,
    "tasks.progress": {"Progress"},
    "store.forget": {"Forgotten"},
    "store.selection": {"ForgetRequest"},
    "sensors.problems": {"Problems"},
}
# And how to read or word those types, and the messages that `receive` takes. None of it touches a store.
FORMATS = {
    "language.names": {"name_key", "plain", "mentions"},
    "language.verbs": {"canonical", "verb_key"},
    "language.transcript": {"ago"},
    "language.wording": {"hedge"},
    "sensors.clock": {"FIRST_DATE", "Repeats"},
    **dict.fromkeys(f"sensors.{name}" for name in ("decode", "depth", "images", "packets", "robots")),
    **dict.fromkeys(
        f"sensors.{name}" for name in ("map_file", "stamps", "topics", "localisation.transforms")
    ),
}
PUBLIC = {"settings", "folder", "problems", "archive"}  # among a Memory's attributes
MAY_REACH_INSIDE = {
    "bag_tools.speed": "it measures the parts one by one, and checks their tables after a kill",
    "bag_tools.strategies": "rivals borrow our parsers and model clients, and all are weighed by their rows",
    "bag_tools.fit": "it fits the parameters of the parts",
    "bag_tools.photographs": "it cuts its test pictures out of a store's frames, by their poses and depth",
    "bag_tools.teachings": "it does the same",
    "bag_tools.evaluation.budget": "it keeps one ledger for the rivals' model clients",
    "bag_tools.evaluation.estimate": "it prices calls as that ledger does",
}
ENGLISH = ("inflection", "text_to_num")
ROS = ("rclpy", "launch", "tagmem_ros.ros", "tagmem_ros.msg", "tagmem_ros.srv", "tagmem_ros.action")
MAY_USE_ROS = (
    "tagmem_ros.ros",
    "bag_tools.private_ros",
    "bag_tools.replay",
    "bag_tools.speed.interfaces",
    "bag_tools.speed.lifecycle",
    "bag_tools.speed.node",
    "bag_tools.speed.peers",
    "bag_tools.speed.relay",
    "bag_tools.strategies.over_ros",
    "tagmem_cli.places",
)


def within(module, packages):
    return [package for package in packages if f"{module}.".startswith(f"{package}.")]


def package(module):
    name = module.removeprefix("tagmem_ros.").split(".")[0]
    return "memory" if name in DOOR else name


def is_held_to_the_door(module):
    return package(module) in EDGES and not within(module, MAY_REACH_INSIDE)


def is_ros(module):
    return within(module, ROS) or module.split(".")[0].endswith(("_msgs", "_srvs", "_interfaces"))


@pytest.fixture(scope="module")
def nodes():
    """Each module's syntax."""
    return {
        ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): list(
            ast.walk(ast.parse(path.read_text()))
        )
        for top in TOPS
        for path in (ROOT / top).rglob("*.py")
    }


@pytest.fixture(scope="module")
def names(nodes):
    """The importer, the module and the name of each import, wherever it stands. A whole module is "*"."""
    found = set()
    for importer, syntax in nodes.items():
        for node in syntax:
            if isinstance(node, ast.Import):
                found |= {(importer, alias.name, "*") for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                assert not node.level, f"{importer} has a relative import"
                for alias in node.names:
                    path = f"{node.module}.{alias.name}"
                    is_module = path in nodes or node.module == "tagmem_ros"
                    found.add((importer, path, "*") if is_module else (importer, node.module, alias.name))
    return sorted(found)


@pytest.fixture(scope="module")
def imports(names):
    return sorted({(importer, imported) for importer, imported, _ in names})


@pytest.fixture(scope="module")
def ours(imports):
    pairs = [(importer, imported) for importer, imported in imports if within(imported, TOPS)]
    assert ("tagmem_ros.parts", "tagmem_ros.store.log") in pairs
    return pairs


def test_each_package_imports_only_what_the_table_allows(ours):
    upkeep = [f"tagmem_ros.{module}" for modules in UPKEEP for module in modules.split()]

    def is_allowed(importer, imported):
        ours, theirs = package(importer), package(imported)
        if theirs in BASE or theirs in ("msg", "srv", "action") or ours in BASE:
            return theirs in BASE or ours in EDGES
        return ORDER.index(theirs) <= ORDER.index("fleet" if within(importer, upkeep) else ours)

    assert [pair for pair in ours if not is_allowed(*pair)] == []


def test_the_edges_import_only_the_memory_and_what_it_takes_and_gives(names):
    def is_allowed(module, name):
        allowed = (TYPES | FORMATS).get(module.removeprefix("tagmem_ros."), ())
        return allowed is None or name in allowed

    taken = [each for each in names if is_held_to_the_door(each[0]) and package(each[1]) in CORE]
    assert ("tagmem_ros.ros.node", "tagmem_ros.memory", "Memory") in taken
    assert [each for each in taken if not is_allowed(*each[1:])] == []


def test_the_edges_touch_no_part_of_a_memory(nodes, memory):
    """A part's name may follow only `self` or the settings, so that no alias of a memory slips through."""
    parts = set(vars(memory)) - PUBLIC
    assert {"store", "log", "beliefs", "recorder", "indexer", "vlm", "tagger"} <= parts
    reaches = [
        f"{module}: {ast.unparse(node)}"
        for module in filter(is_held_to_the_door, nodes)
        for node in nodes[module]
        if isinstance(node, ast.Attribute) and node.attr in parts
        if not re.fullmatch(r"self|math|np|.*settings", ast.unparse(node.value))
    ]
    assert reaches == []


def test_only_the_language_knows_english_grammar(imports):
    users = {package(importer) for importer, imported in imports if within(imported, ENGLISH)}
    assert users & {*CORE, *BASE} == {"language"}


def test_no_imports_form_a_circle(ours):
    order = TopologicalSorter()
    for importer, imported in ours:
        order.add(importer, imported)
    assert "tagmem_ros.memory" in order.static_order()  # It raises CycleError, which lists the circle.


def test_ros_stays_at_the_edge(imports):
    users = {importer for importer, imported in imports if is_ros(imported)}
    assert "tagmem_ros.ros.node" in users
    assert [user for user in users if not within(user, MAY_USE_ROS)] == []
