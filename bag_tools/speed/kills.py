"""kill -9 at random moments of ingest, indexing and forgetting.

Each step is first done in peace. After a kill, the store is held against that one twice: as the kill left
it, and once the step was done again.
"""

import math
import multiprocessing
import random
import shutil
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import NamedTuple

from bag_tools.episode import feed
from bag_tools.speed.figures import Bench, Figure, Figures
from bag_tools.speed.loops import Loop
from bag_tools.speed.stores import scratch
from tagmem_ros.errors import TagmemError
from tagmem_ros.memory import Memory, Settings

KILLS = 200
STEPS = ("ingest", "index", "forget")
FORGOTTEN = "kitchen"


class Contents(NamedTuple):
    actions: list[tuple[float, str]]  # stamp and body
    snapshots: list[float]
    indexed: int


class Step(NamedTuple):
    name: str
    start: Path  # the store before it
    before: Contents
    after: Contents
    seconds: float


def kills(bench: Bench) -> Figures:
    """Kills that fall inside their step, and the faults that they leave."""
    loop, moments = Loop(), random.Random(0)
    settings = Settings().updated({"vision.cache": str(bench.work / "vectors")})
    hits: Counter[str] = Counter()
    faults: Counter[str] = Counter()
    with scratch(bench.work) as folder:
        # Step by step, since forgetting empties the cache of vectors.
        for step in rehearse(loop, settings, folder):
            for _ in range(math.ceil(bench.size(KILLS) / len(STEPS))):
                faults.update(suffer(step, loop, settings, folder, moments))
                hits[step.name] += 1
    yield from (Figure(f"kills during {name}", count) for name, count in hits.items())
    yield Figure("faults", faults.total())
    yield from (Figure(fault, count) for fault, count in faults.items())


def _do(step: str, loop: Loop, memory: Memory, reached: Callable[[float], None] | None = None) -> None:
    if step == "ingest":
        feed(memory, loop.round(0), reached)
    elif step == "index":
        memory.catch_up()
    else:
        memory.forget(room=FORGOTTEN)
    memory.flush()


def rehearse(loop: Loop, settings: Settings, folder: Path) -> Iterator[Step]:
    if settings.vision.enabled:  # this fills the cache of vectors, after which indexing is only writing
        with loop.episode.open_memory(settings, folder / "warm") as memory:
            _do("ingest", loop, memory)
            _do("index", loop, memory)
    store = folder / "peace"
    loop.episode.open_memory(settings, store).close()
    for name in STEPS:
        start = shutil.copytree(store, folder / name)
        with loop.episode.open_memory(settings, store) as memory:
            before, began = contents(memory), time.perf_counter()
            _do(name, loop, memory)
            seconds, after = time.perf_counter() - began, contents(memory)
        if after == before:
            raise TagmemError(f"the step '{name}' changed nothing, so a kill would show nothing")
        yield Step(name, start, before, after, seconds)


def suffer(step: Step, loop: Loop, settings: Settings, work: Path, moments: random.Random) -> list[str]:
    """Kill the step once. If it ended before the kill came, try again."""
    while True:
        with scratch(work, step.start) as folder:
            reached = _kill(step.name, loop, settings, folder, moments.uniform(0, step.seconds))
            if reached is None:
                continue
            try:
                with loop.episode.open_memory(settings, folder) as memory:
                    found = list(faults_left(memory, step, reached))
                    _do(step.name, loop, memory)
                    return [*found, *_faults_after_redoing(memory, step)]
            except TagmemError as error:
                return [f"unusable: {error}"]


def _kill(step: str, loop: Loop, settings: Settings, folder: Path, delay: float) -> float | None:
    """The stamp up to which the victim said that all was stored, or None if it had finished."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([__name__])
    news, mouth = context.Pipe(duplex=False)
    victim = context.Process(target=_victim, args=(step, loop, settings, folder, mouth))
    victim.start()
    mouth.close()
    reached: float | None = news.recv()
    time.sleep(delay)
    victim.kill()
    victim.join()
    with news, suppress(EOFError):
        while True:
            reached = news.recv()
    return reached


def _victim(step: str, loop: Loop, settings: Settings, folder: Path, mouth: Connection) -> None:
    with loop.episode.open_memory(settings, folder) as memory:
        mouth.send(0.0)
        _do(step, loop, memory, mouth.send)
        mouth.send(None)


def contents(memory: Memory) -> Contents:
    db = memory.store.db
    return Contents(
        sorted(db.execute("SELECT stamp, body FROM facts WHERE kind = 'action'")),
        sorted(stamp for (stamp,) in db.execute("SELECT stamp FROM facts WHERE kind = 'snapshot'")),
        memory.store.value("SELECT count(*) FROM indexed"),
    )


def faults_left(memory: Memory, step: Step, reached: float) -> Iterator[str]:
    store, now = memory.store, contents(memory)
    if store.value("PRAGMA integrity_check") != "ok" or store.value("PRAGMA foreign_key_check"):
        yield "damaged"
    old = set(step.before.actions)
    if not {action for action in step.after.actions if action[0] < reached or action in old} <= set(
        now.actions
    ):
        yield "lost an action"
    if not set(step.before.snapshots) & set(step.after.snapshots) <= set(now.snapshots):
        yield "lost a snapshot"
    shown = memory.beliefs.entries.latest("image", 0.0, math.inf, len(now.snapshots) + 1)
    if not all(memory.log.image(entry.id) for entry in shown):
        yield "an entry without its image"
    if step.name == "forget" and now not in (step.before, step.after):
        yield "half forgotten"


def _faults_after_redoing(memory: Memory, step: Step) -> Iterator[str]:
    with memory.store.reading():
        # Ingest does not wait for the index, so there a snapshot may as well be in its queue.
        now, queued = contents(memory), memory.indexer.pending() if step.name == "ingest" else 0
    if now.actions != step.after.actions:
        yield "other actions than in peace"
    if len(set(now.snapshots)) < len(now.snapshots):
        yield "a snapshot twice"
    if memory.vision.enabled and now.indexed + queued < len(now.snapshots):
        yield "left unindexed"
