"""The robots of the fleet benchmarks. Each is a process that may be killed and started again."""

import heapq
import logging
import random
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from multiprocessing import get_context
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any, NamedTuple

from bag_tools.speed.agreement import digest_of
from bag_tools.speed.chores import HOUSE, Chores
from bag_tools.speed.stores import PLAIN
from tagmem_ros.errors import TagmemError
from tagmem_ros.fleet.envelopes import Envelope
from tagmem_ros.fleet.membership import Membership
from tagmem_ros.fleet.server import Server
from tagmem_ros.fleet.streams import Notice
from tagmem_ros.memory import Action, Memory
from tagmem_ros.store.log import Origin
from tagmem_ros.store.roster import Robot

ROBOTS = 20
BATCH = 20  # actions in one `record`
PAUSE, WAIT = 0.1, 2.0  # seconds
BEHIND = 2000  # facts of the others, past which a robot waits before it works on, as real work is slower

_SPAWN = get_context("spawn")


def dealt(facts: int) -> Iterator[tuple[int, Action]]:
    """Chores in one house, each after the number of the robot that does it. All handle the same objects."""
    chores, robot = Chores(), 0
    for _ in range(facts):
        [action] = chores.take(1)
        yield robot, action
        robot = (robot + (action.verb == "place")) % ROBOTS


def lagging(facts: int) -> Iterator[tuple[int, Action]]:
    """The same, in the order that the first robot hears of them: each other one lags by its own amount."""
    chance = random.Random(0)
    lags = [0, *(chance.randrange(BEHIND) for _ in range(ROBOTS - 1))]
    under_way: list[tuple[int, int, Action]] = []
    for number, (robot, action) in enumerate(dealt(facts)):
        heapq.heappush(under_way, (number + lags[robot], robot, action))
        while under_way and (under_way[0][0] <= number or number == facts - 1):
            yield heapq.heappop(under_way)[1:]


class Crowd:
    """Robots that only deliver, and have no stores."""

    def __init__(self, url: str) -> None:
        self._server, self._ids = Server(url), Counter[str]()
        self._members = defaultdict[str, Membership](lambda: Membership(tokens=[""]))
        self._last: tuple[str, list[Envelope]] = "", []

    def deliver(self, actions: Iterable[tuple[int, Action]]) -> None:
        deliveries = defaultdict(list)
        for number, action in actions:
            self._ids[robot := f"r{number}"] += 1
            origin, body = Origin(robot, self._ids[robot]), action.model_dump_json(exclude_defaults=True)
            deliveries[robot].append(Envelope(origin, action.kind, action.stamp, body, {}))
        for robot, envelopes in deliveries.items():
            self._send(robot, envelopes)

    def repeat(self) -> None:
        """The last delivery, on a new connection."""
        self.close()
        self._send(*self._last)

    def close(self) -> None:
        self._server.close()

    def _send(self, robot: str, envelopes: list[Envelope]) -> None:
        member, self._last = self._members[robot], (robot, envelopes)
        member.add_token()
        member.head = self._server.deliver([Robot(robot, (robot,), robot)], member, envelopes, Notice())


class Result(NamedTuple):
    digest: str  # of its beliefs
    actions: int
    distinct: int  # stamps among them: each action has its own
    lost: int  # of those that were acknowledged, after any restart
    cpu: float  # seconds


class Member:
    """A store in a fleet, and the process that holds it. It ends once it has `total` actions."""

    def __init__(self, folder: Path, url: str, own: list[Action], total: int) -> None:
        self._folder, self._url, self._own, self._total = folder, url, own, total
        self._acknowledged: Any = _SPAWN.RawValue("q", 0)
        self._lost: Any = _SPAWN.RawValue("q", 0)
        self._held: Any = _SPAWN.RawValue("q", 0)
        self._cpu: Any = _SPAWN.RawValue("d", 0)

    @property
    def held(self) -> int:
        """About how many actions it has."""
        return int(self._held.value)

    def start(self) -> BaseProcess:
        process = _SPAWN.Process(target=self._live, daemon=True)
        process.start()
        return process

    def result(self) -> Result:
        with Memory(self._folder, PLAIN, readonly=True) as memory:
            counts = "SELECT count(*), count(DISTINCT stamp) FROM facts WHERE kind = 'action'"
            actions, distinct = memory.store.db.execute(counts).fetchone()
            return Result(digest_of(memory), actions, distinct, self._lost.value, self._cpu.value)

    def _live(self) -> None:
        logging.disable(logging.WARNING)  # each mishap gets one
        settings = PLAIN.updated({"robot": self._folder.name, "fleet.url": self._url})
        with Memory(self._folder, settings, places=HOUSE) as memory:
            done = memory.store.value("SELECT count(*) FROM facts WHERE kind = 'action' AND robot IS NULL")
            self._lost.value += max(self._acknowledged.value - done, 0)
            left, spent = iter(self._own[done:]), self._cpu.value - time.process_time()
            while True:
                self._cpu.value = spent + time.process_time()
                lag, self._held.value = memory.health().lag, memory.log.last_id()
                assert lag
                if done < len(self._own) and lag.unreceived < BEHIND:
                    done += len(memory.record(*islice(left, BATCH)))
                    memory.sync()
                    self._acknowledged.value = done
                elif not lag.unsent and self.held >= self._total <= memory.log.count(Action):
                    memory.catch_up()
                    return
                if self._own:
                    time.sleep(PAUSE)
                else:  # as `tagmem sync` does
                    with suppress(TagmemError):
                        memory.exchange(WAIT)
