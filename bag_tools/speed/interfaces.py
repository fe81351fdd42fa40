"""Each feature through each interface that has it: Python, ROS, the command, MCP and the viewer.

The figure is the median CPU time of a call, in the caller and in all the processes that serve it. The stores
are a small and a large one of a busy family. Each store in WORK/own is timed too, on a copy, with the models.
"""

import json
import os
import random
import re
import statistics
import subprocess
import sys
import time
from base64 import b64encode
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count, islice
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlencode
from urllib.request import HTTPCookieProcessor, Request, build_opener

from bag_tools.private_ros import memory_node, own_node
from bag_tools.speed.chores import HOUSE, OBJECTS, START, pose_before
from bag_tools.speed.figures import Bench, Figure, Figures
from bag_tools.speed.scenery import HD, THUMBNAIL, picture, snapshot_after
from bag_tools.speed.stores import PLAIN, scratch
from tagmem_ros import msg
from tagmem_ros.errors import TagmemError
from tagmem_ros.memory import Action, Match, Memory, Rule, Settings
from tagmem_ros.ros.client import MemoryClient

SIZES = {"small": 1000, "large": 100_000}  # actions
CALLS = 9  # of one feature, each about another object,
ENOUGH = 0.5  # or fewer once they have taken this many CPU seconds
IDLE = 0.02  # CPU seconds in half a second
PEOPLE = ("Ann", "Bob", "Cleo", "")

Calls = dict[str, Callable[[Match], object]]
_numbers = count()


class _Setup(NamedTuple):
    folder: Path
    settings: Settings
    things: list[Match]

    def command(self, *words: object) -> list[str]:
        vision = f"vision.enabled={self.settings.vision.enabled}"
        return [sys.executable, "-m", "tagmem_cli", *map(str, words), f"--db={self.folder}", "--set", vision]


def interfaces(bench: Bench) -> Figures:
    stores = [(name, _family(bench.work, bench.size(size)), PLAIN) for name, size in SIZES.items()]
    stores += [(own.name, own, Settings()) for own in sorted(bench.work.glob("own/*"))]
    for store, original, settings in stores:
        with scratch(bench.work, original) as folder:
            for interface, feature, seconds in _measure(folder, settings):
                yield Figure(f"{store}: {feature}", 1000 * seconds, "CPU ms", interface)


def _measure(folder: Path, settings: Settings) -> Iterator[tuple[str, str, float]]:
    with Memory(folder, settings) as memory:
        things = [each for each in memory.inventory() if each.object and each.instance]
        if not things:
            raise TagmemError("a store that is timed needs an object")
        setup = _Setup(folder, settings, random.Random(0).sample(things, min(CALLS, len(things))))
        calls = _direct(memory, Action, Rule) | {"status": lambda _: memory.status()}
        yield from _time("Python", calls, setup)
    settings = settings.updated({"privacy.remote_forget": True})
    with (
        own_node("bench") as node,
        memory_node("tagmem", folder, settings, sim_time=True) as holder,
        MemoryClient(node, patience=120) as client,
    ):
        yield from _time("ROS", _direct(client, msg.ActionEvent, msg.Rule), setup, holder.pid)
        yield from _time("command", _commands(setup), setup, holder.pid)
        with _serving(setup.command("mcp", "--allow-edits")) as server:
            yield from _time("MCP", _tools(server), setup, holder.pid, server.pid)
        with _serving(setup.command("view", "--edit", "--port=0", "--json")) as server:
            yield from _time("viewer", _pages(server), setup, holder.pid, server.pid)


def _time(interface: str, calls: Calls, setup: _Setup, *servers: int) -> Iterator[tuple[str, str, float]]:
    def spent() -> float:
        clocks = (~pid << 3 | 2 for pid in (os.getpid(), *servers))  # as clock_getcpuclockid gives them
        return sum(map(time.clock_gettime, clocks)) + sum(os.times()[2:4])

    for _ in range(100 * setup.settings.vision.enabled):  # the models load in the background
        start = spent()
        time.sleep(0.5)
        if spent() - start < IDLE:
            break
    least = 1 if interface == "command" else 3  # any other's first call may load something
    for feature, call in calls.items():
        costs: list[float] = []
        for thing in setup.things:
            if sum(costs) < ENOUGH or len(costs) < least:
                start = spent()
                call(thing)
                costs.append(spent() - start)
        yield interface, feature, statistics.median(costs)


def _direct(memory: Any, action: Any, rule: Any) -> Calls:
    """Memory and MemoryClient have the same calls."""

    def change(_: Match) -> object:
        watch = memory.changes()
        memory.record(action(verb="place", object=_new_name(), surface="doormat"))
        return next(iter(watch))

    return {
        "find": lambda it: memory.find(_where(it)),
        "search": lambda it: memory.search(room=it.room, omit_images=True),
        "ask": lambda it: memory.ask(_who(it)),
        "recall": lambda it: memory.recall(it.object),
        "progress": lambda _: memory.progress(),
        "places": lambda _: memory.places(),
        "record": lambda it: memory.record(action(**_sighting(it))),
        "declare": lambda it: memory.declare(rules=[rule(object=it.object, room=it.room or "hall")]),
        "name": lambda it: memory.name(_new_name(), instance=it.instance),
        "teach": lambda _: memory.teach(_new_name(), picture(HD)),
        "changes": change,
        "forget, dry run": lambda it: memory.forget(object=it.object, dry_run=True),
    }


def _commands(setup: _Setup) -> Calls:
    def run(*words: object) -> None:
        subprocess.run(setup.command(*words), check=True, capture_output=True)

    (photo := setup.folder / "photo.jpg").write_bytes(picture(HD))
    return {
        "find": lambda it: run("find", _where(it)),
        "search": lambda it: run("search", "--room", it.room),
        "ask": lambda it: run("ask", _who(it)),
        "recall": lambda it: run("recall", it.object),
        "progress": lambda _: run("progress"),
        "places": lambda _: run("places"),
        "name": lambda it: run("name", _new_name(), "--instance", it.instance),
        "teach": lambda _: run("teach", _new_name(), photo),
        "forget, dry run": lambda it: run("forget", "--object", it.object, "--dry-run"),
        "status": lambda _: run("status"),
    }


def _tools(server: Any) -> Calls:
    def request(method: str, **params: object) -> None:
        line = json.dumps({"jsonrpc": "2.0", "id": next(_numbers), "method": method, "params": params})
        print(line, file=server.stdin, flush=True)
        reply = json.loads(server.stdout.readline())
        if "error" in reply or reply["result"].get("isError"):
            raise TagmemError(f"MCP: {reply}")

    def call(tool: str, /, **arguments: object) -> None:
        request("tools/call", name=tool, arguments=arguments)

    about = {"name": "bench", "version": "1"}
    request("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=about)
    print(json.dumps({"jsonrpc": "2.0", "method": "notifications/initialized"}), file=server.stdin)
    return {
        "find": lambda it: call("find", query=_where(it)),
        "search": lambda it: call("search", room=it.room),
        "ask": lambda it: call("ask", question=_who(it)),
        "recall": lambda it: call("recall", query=it.object),
        "progress": lambda _: call("progress"),
        "places": lambda _: call("places"),
        "record": lambda it: call("report", **_sighting(it)),
        "name": lambda it: call("name", name=_new_name(), instance=it.instance),
        "teach": lambda _: call("teach", name=_new_name(), images=[b64encode(picture(HD)).decode()]),
    }


def _pages(server: Any) -> Calls:
    """Each gives a whole page, which also has the places, the tasks and the status."""
    url, browser = json.loads(server.stdout.readline())["url"], build_opener(HTTPCookieProcessor())
    site = url.partition("/?")[0]

    def get(**fields: str) -> str:
        return str(browser.open(f"{url}&{urlencode(fields)}").read().decode())

    def post(path: str, **fields: object) -> None:
        browser.open(
            Request(site + path, urlencode(fields | {"token": token}).encode(), {"Origin": site})
        ).read()

    token = re.findall(r'name="token" value="([^"]+)"', get())[0]
    return {
        "find": lambda it: get(q=_where(it)),
        "search": lambda it: get(room=it.room),
        "ask": lambda it: get(q=_who(it)),
        "places": lambda _: get(),
        "name": lambda it: post("/name", name=_new_name(), object=it.instance),
        "teach": lambda it: post("/teach", name=_new_name(), entry=it.image_id, width=16, height=9),
    }


@contextmanager
def _serving(command: list[str]) -> Iterator[subprocess.Popen[str]]:
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.terminate()


def _where(thing: Match) -> str:
    return f"Where is the {thing.object}?"


def _who(thing: Match) -> str:
    return f"Who moved the {thing.object}?"


def _sighting(thing: Match) -> dict[str, str]:
    return {"verb": "see", "object": thing.object, "room": thing.room, "surface": thing.surface}


def _new_name() -> str:
    return f"keepsake {next(_numbers)}"


def _family(work: Path, size: int) -> Path:
    folder = work / f"family-{size}"
    if not folder.exists():
        with scratch(work) as draft:
            with Memory(draft, PLAIN, places=HOUSE) as memory, memory.batch():
                for number, action in enumerate(islice(_family_life(), size)):
                    memory.record(action)
                    if action.verb == "place":
                        pixels = HD if size - number < SIZES["small"] else THUMBNAIL
                        memory.recorder.append(*snapshot_after(action, pixels))
            draft.rename(folder)
    return folder


def _family_life() -> Iterator[Action]:
    """Unlike the chores, it has people, favourite things, homes, sightings, misses and remarks."""
    dice, stamps = random.Random(7), count(START, 60.0)
    homes = {name: dice.choice(HOUSE.surfaces) for name in OBJECTS}
    places = dict(homes)

    def did(verb: str, name: str, actor: str = "") -> Action:
        at = places[name]
        where = {"room": at.room, "surface": at.name, "pose": pose_before(at)}
        return Action(stamp=next(stamps), verb=verb, object=name, actor=actor, **where)

    while True:
        name = dice.choices(OBJECTS, [1 / rank for rank in range(1, len(OBJECTS) + 1)])[0]
        event, person = (
            dice.choice(("see", "see", "see", "move", "move", "miss", "tell")),
            dice.choice(PEOPLE),
        )
        yield (
            did("pick", name, person) if event == "move" else did("miss" if event == "miss" else "see", name)
        )
        if event != "see":
            places[name] = at = dice.choice((homes[name], dice.choice(HOUSE.surfaces)))
        if event == "move":
            yield did("place", name, person)
        elif event == "tell":
            text = f"I left the {name} on the {at.name} in the {at.room}."
            yield Action(stamp=next(stamps), verb="instruct", text=text, actor=person)
