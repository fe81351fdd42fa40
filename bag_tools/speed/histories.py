"""The histories of model.py on real stores and a real server, in peace or with kill -9 at random moments."""

import logging
import re
import shutil
import sys
import time
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import count
from multiprocessing import get_context
from pathlib import Path
from random import Random

import cv2
import numpy as np

from bag_tools import messages
from bag_tools.speed.figures import Bench, Figure, Figures
from bag_tools.speed.model import Model, Step
from bag_tools.speed.postgres import Postgres
from bag_tools.speed.stores import PLAIN, scratch
from tagmem_ros.errors import TagmemError
from tagmem_ros.memory import Action, Memory, Rule
from tagmem_ros.sensors import topics

KILLS, STEPS = 1000, 60
SERVER_KILLS = 0.03  # beside each kill of a robot
PATIENCE = 120.0  # seconds for a step
FAULTS = ("lost", "doubled", "returned", "left in a store's files", "left on the server", "failed steps")

_MARK = re.compile(r"zq[b-k]{3}x")

logger = logging.getLogger(__name__)


class Stage:
    """One history's stores, beside a server that it empties. A step that was cut short can be done again."""

    def __init__(self, folder: Path, server: Postgres) -> None:
        self._folder, self._server = folder, server
        self._dump: dict[str, bytes] = {}
        server.query(server.url(), "DROP SCHEMA IF EXISTS tagmem CASCADE")

    def play(self, model: Model, length: int, run: Callable[["Stage", Step], None]) -> list[tuple[str, str]]:
        """Each of the FAULTS that is found at the end, with its mark and its store."""
        for step in model.history(length):
            folder = self._folder / step.store
            if step.kind == "dump server":
                self._dump = self._server.dump()
            elif step.kind == "restore server":
                self._server.restore(self._dump)
            elif step.kind == "move":  # as to another disk
                shutil.copytree(folder, moved := self._folder / "moved")
                shutil.rmtree(folder)
                moved.rename(folder)
            else:
                run(self, step)
        return list(self._faults(model))

    def do(self, step: Step) -> None:
        folder, copy = self._folder / step.store, self._folder.joinpath(*step.words[:1])
        if step.kind == "restore" and copy.name.startswith("export"):
            with Memory(folder, PLAIN) as memory:
                memory.merge(copy)
        elif step.kind == "restore" and not folder.exists():
            shutil.copytree(copy, self._folder / "moved", dirs_exist_ok=True).rename(folder)
        url = self._server.url() if step.is_online or step.kind == "exchange" else ""
        settings = PLAIN.updated({"robot": step.name, "fleet.url": url})
        with Memory(folder, settings, clock=lambda: step.now) as memory:
            if step.kind == "report":
                memory.record(
                    Action(id=str(step.now), verb="place", object=step.words[0], surface=step.words[1])
                )
            elif step.kind == "picture":
                image = messages.jpeg_image(messages.nanoseconds(step.now), "camera", _picture(step.words[0]))
                memory.receive("/camera/compressed", topics.COMPRESSED_IMAGE, image, step.now)
            elif step.kind == "declare":
                memory.declare(rules=[Rule(object=each, surface=step.words[-1]) for each in step.words[:-1]])
            elif step.kind.startswith("forget"):
                memory.forget(object="".join(step.words), since=step.span[0], until=step.span[1])
            elif step.kind == "retract":
                for entry in [entry for mark, entry in _entries(memory) if mark == step.words[0]]:
                    memory.retract(entry)
            elif step.kind in ("backup", "export") and not copy.exists():
                getattr(memory.archive, step.kind)(copy)
            elif step.kind == "import":
                memory.merge(copy)
            elif step.kind == "exchange":
                memory.exchange(PATIENCE)

    def _faults(self, model: Model) -> Iterator[tuple[str, str]]:
        traces = {mark: _trace(mark, fact.kind) for mark, fact in model.facts.items()}
        rows = b"".join(self._server.dump().values())
        for mark in model.gone:
            if traces[mark] in rows or traces[mark].hex().encode() in rows:
                yield "left on the server", mark
        for store in model.names:
            files = b"".join(file.read_bytes() for file in (self._folder / store).iterdir() if file.is_file())
            with Memory(self._folder / store, PLAIN, readonly=True) as memory:
                held = Counter(mark for mark, _ in _entries(memory))
                held.update({rule.object.split()[0] for rule in memory.archive.rules()})
            found = {
                "lost": model.kept - held.keys(),
                "doubled": {mark for mark, times in held.items() if times > 1},
                "returned": held.keys() - model.kept,
                "left in a store's files": {mark for mark in model.gone if traces[mark] in files},
            }
            yield from ((fault, f"{mark} in {store}") for fault, marks in found.items() for mark in marks)


class Killer:
    """Does a step in forks of this process, and kills each at a random moment until one gets through."""

    def __init__(self, server: Postgres, kills: int) -> None:
        self.kills: Counter[str] = Counter()  # by the kind of step
        self.server_kills = 0
        self._server, self._limit, self._chance = server, kills, Random(0)
        self._seconds: dict[str, float] = {}  # that each kind of step last took

    def __call__(self, stage: Stage, step: Step) -> None:
        while True:
            worker, started = get_context("fork").Process(target=_work, args=(stage, step)), time.monotonic()
            worker.start()
            may_kill = step.kind in self._seconds and self.kills.total() < self._limit
            worker.join(self._chance.uniform(0, 2 * self._seconds[step.kind]) if may_kill else 2 * PATIENCE)
            hits_server = may_kill and worker.is_alive() and self._chance.random() < SERVER_KILLS
            if hits_server:
                self._server.kill()
            worker.kill()
            worker.join()
            if hits_server:
                self.server_kills += 1
                self._server.start()
            if not worker.exitcode:
                self._seconds[step.kind] = time.monotonic() - started
                return
            if not may_kill or (worker.exitcode > 0 and not hits_server):
                raise TagmemError(f"{step} failed")
            self.kills[step.kind] += worker.exitcode < 0


def histories(bench: Bench) -> Figures:
    """The first history is played in this process, which leaves it warm for the forks."""
    cv2.setNumThreads(0)  # a fork would wait for threads that it does not have
    logging.getLogger("tagmem_ros").setLevel(logging.ERROR)
    faults, facts, gone = Counter[str](), 0, 0
    with Postgres() as server:
        killer = Killer(server, bench.size(KILLS))
        for seed in count():
            model = Model(seed)
            with scratch(bench.work) as folder:
                try:
                    found = Stage(folder, server).play(model, *((STEPS, killer) if seed else (20, Stage.do)))
                except TagmemError as error:
                    found = [("failed steps", str(error))]
            for fault in found:
                logger.error("history %d: %s: %s", seed, *fault)
            faults.update(fault for fault, _ in found)
            facts, gone = facts + len(model.facts), gone + len(model.gone)
            if killer.kills.total() >= bench.size(KILLS) or faults["failed steps"] > 10:
                break
    yield Figure("histories", seed + 1)
    yield Figure("facts", facts)
    yield Figure("facts forgotten or retracted", gone)
    yield Figure("robots killed", killer.kills.total())
    yield from (Figure(f"  during {kind}", kills) for kind, kills in killer.kills.most_common())
    yield Figure("servers killed", killer.server_kills)
    yield from (Figure(fault, faults[fault]) for fault in FAULTS)


def _work(stage: Stage, step: Step) -> None:
    try:
        stage.do(step)
    except TagmemError as error:
        sys.exit(str(error))


def _entries(memory: Memory) -> Iterator[tuple[str, int]]:
    """The marks of its reports and pictures, each with its entry's id."""
    for entry in memory.archive.latest("text", 1000):
        yield from ((mark, entry.id) for mark in set(_MARK.findall(entry.text)))
    for entry in memory.archive.latest("image", 1000):
        jpeg = memory.archive.image(entry.id) or b""
        yield from ((mark, entry.id) for mark in _MARK.findall(jpeg.decode("latin-1")))


def _picture(name: str) -> bytes:
    """Noise, with the mark as the JPEG's comment."""
    mark = name.split()[0].encode()
    pixels = np.random.default_rng(zlib.crc32(mark)).integers(40, 200, (48, 64, 3), dtype=np.uint8)
    jpeg = cv2.imencode(".jpg", pixels)[1].tobytes()
    return b"".join([jpeg[:2], b"\xff\xfe", (len(mark) + 2).to_bytes(2, "big"), mark, jpeg[2:]])


def _trace(mark: str, kind: str) -> bytes:
    """What to look for in files."""
    return _picture(mark)[-100:-70] if kind == "picture" else mark.encode()
