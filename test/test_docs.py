"""The manual keeps up with the code.

`console` and `pycon` blocks are run, and their output is compared. `bash` blocks need a robot, a server or
hours, so their commands are only held to the real parsers, launch files, types and Makefile.
"""

import doctest
import importlib
import importlib.util
import os
import re
import shlex
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
import yaml

from tagmem_cli.main import parser
from tagmem_ros.memory import Action, Memory, Rule, Settings

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
NODE = "python -m tagmem_ros.ros.node"


def blocks(page, *languages):
    found = re.findall(r"^```(\w*)\n(.*?)^```$", page.read_text(), re.MULTILINE | re.DOTALL)
    return [text.replace("\\\n", "") for language, text in found if language in languages]


def pages_with(language):
    return pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, language)], ids=lambda p: p.name)


def anchors(page):
    headings = re.findall(r"^#+ (.+)$", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_every_setting_is_listed_with_its_description():
    rows = re.findall(r"^\| `(.+?)` \|.*?\| (.+) \|$", (ROOT / "docs/settings.md").read_text(), re.MULTILINE)
    listed = {key: text.partition(" One of `")[0] for key, text in rows}
    assert listed == {key: field.description for key, field, _ in Settings().described()}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)


@pages_with("console")
def test_sessions_print_what_the_page_shows(page, tmp_path):
    (tmp_path / "bag_tools").symlink_to(ROOT / "bag_tools")
    apart = {"PYTHONPATH": str(ROOT), "ROS_DOMAIN_ID": str(int(os.environ["ROS_DOMAIN_ID"]) % 19 + 1)}
    how = {"cwd": tmp_path, "env": os.environ | apart, "text": True}
    how |= {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    steps = re.findall(r"^\$ (.+)\n((?:(?!\$ ).*\n)*)", "".join(blocks(page, "console")), re.MULTILINE)
    with ExitStack() as running:
        for command, shown in steps:
            if command.startswith(NODE):
                node = running.enter_context(subprocess.Popen(shlex.split(command), **how))
                running.callback(node.terminate)
                printed = node.stdout.readline()
            else:
                done = subprocess.run(shlex.split(command), timeout=300, **how)
                assert done.returncode == 0, done.stdout
                printed = done.stdout
            assert doctest.OutputChecker().check_output(shown, printed, doctest.ELLIPSIS), printed
        if typed := blocks(page, "pycon"):
            (tmp_path / "typed.txt").write_text("\n".join(typed))
            done = subprocess.run([sys.executable, "-m", "doctest", "typed.txt"], timeout=300, **how)
            assert done.returncode == 0, done.stdout


@pages_with("bash")
def test_commands_exist_and_take_their_arguments(page):
    for line in re.split(r"\n| && ", "".join(blocks(page, "bash"))):
        match shlex.split(line, comments=True):
            case ["tagmem", *words]:
                given = parser(words[0]).parse_args(words)
                Settings().updated(dict(pair.split("=", 1) for pair in given.set))
            case ["ros2", "launch", "tagmem_ros", file, *pairs]:
                declared = re.findall(r'"(\w+)"', (ROOT / "launch" / file).read_text())
                assert {pair.split(":=")[0] for pair in pairs} <= set(declared)
            case ["ros2", "service", "call", _, kind, request]:
                package, _, name = kind.rpartition("/")
                service = getattr(importlib.import_module(package.replace("/", ".")), name)
                service.Request(**yaml.safe_load(request))
            case ["make", target, *_] if not target.startswith("-"):
                assert f"\n{target}:" in (ROOT / "Makefile").read_text()
            case ["python", "-m", module, *_]:
                assert importlib.util.find_spec(module)


@pages_with("python")
def test_programs_import_what_exists(page):
    for program in blocks(page, "python"):
        compile(program, page.name, "exec")
        exec("\n".join(re.findall(r"^from .+", program, re.MULTILINE)), {})


@pages_with("yaml")
def test_settings_files_are_valid(page, tmp_path):
    for text in blocks(page, "yaml"):
        assert Settings.model_validate(yaml.safe_load(text)) != Settings()


def test_the_worked_example_of_the_belief_is_true(tmp_path, plain_settings):
    rows = re.findall(r"^\| .+? \| `(\w+)` \| ([\d. |]+) \|$", (ROOT / "docs/belief.md").read_text(), re.M)
    now = 1.8e9
    steps = [(60, ""), (86400, ""), (30 * 86400, ""), (60, "sink"), (60, "desk")]
    with Memory(tmp_path, plain_settings, clock=lambda: now) as memory:
        memory.declare(rules=[Rule(object="mug", surface="shelf")])
        memory.record(Action(verb="pick", object="mug", surface="desk"), Action(verb="place", surface="sink"))
        mug = memory.find("mug").matches[0].instance
        for (seconds, missed), (status, shown) in zip(steps, rows, strict=True):
            now += seconds
            if missed:
                memory.record(Action(verb="miss", object="mug", instance=mug, surface=missed))
            answer = memory.find("mug")
            given = {match.surface: match.confidence for match in (*answer.matches, *answer.alternatives)}
            chances = " | ".join(f"{given.get(place, 0):.2f}" for place in ("sink", "desk", "shelf"))
            assert (answer.status, chances) == (status, shown)
