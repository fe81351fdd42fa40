"""Nav2 cannot be installed beside the ROS wheels, so this only holds the example's files together."""

import re
from pathlib import Path
from xml.etree import ElementTree

from tagmem_ros.msg import ActionEvent, Match
from tagmem_ros.srv import Find, Record

FOLDER = Path(__file__).parents[2] / "examples/nav2_tree"
SOURCE = (FOLDER / "memory_nodes.cpp").read_text()


def test_the_tree_fills_every_port_of_each_of_the_plugins_nodes():
    tree = ElementTree.parse(FOLDER / "go_to_object.xml")
    classes = dict(re.findall(r"^class (\w+)(.*?)^};", SOURCE, re.DOTALL | re.MULTILINE))
    assert set(classes) == set(re.findall(r'registerNodeType<.*>\("(\w+)"\)', SOURCE))
    for name, body in classes.items():
        ports = set(re.findall(r'putPort<.*?>\("(\w+)"\)', body))
        ports |= {"service_name", "server_timeout"} if "BtServiceNode" in body else set()
        assert {frozenset(node.attrib) for node in tree.iter(name)} == {frozenset(ports)}


def test_the_plugin_uses_only_fields_that_the_messages_have():
    owners = {
        r"match\.": [Match],
        r"event\.": [ActionEvent],
        "request_->": [Find.Request, Record.Request],
        "answer->": [Find.Response],
        "reply->": [Record.Response],
    }
    for prefix, kinds in owners.items():
        used = set(re.findall(rf"\b{prefix}(\w+)", SOURCE))
        assert used
        assert used <= {field for kind in kinds for field in kind.get_fields_and_field_types()}
