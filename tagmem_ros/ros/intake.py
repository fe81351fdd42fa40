"""The thread that writes incoming messages, so that no subscription waits for a disk or a decoder."""

import logging
import threading
import time
from collections import Counter, deque
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from tagmem_ros.memory import Memory
from tagmem_ros.sensors import packets, topics
from tagmem_ros.settings import Topics
from tagmem_ros.store.database import StoreError

MAX_FRAMES = 16  # waiting, for each camera or depth topic; more are dropped, unless they build on each other
MAX_WAITING = 10_000  # messages, beyond which only actions are taken
BATCH = 200
GATHER = 8  # sensor messages for which the thread is woken; fewer wait for its next look
SYNC_PERIOD = 1.0  # seconds of writes that a power loss can cost
ACTION_WAIT = 0.25  # seconds that a question waits for actions that arrived before it

_ACTIONS = (topics.ACTION, topics.SENTENCE)

logger = logging.getLogger(__name__)


class Arrival(NamedTuple):
    topic: str
    type: str
    message: Any
    received: float
    role: str


class Intake:
    """Under overload frames are dropped and counted. Actions never are, even while the disk is full."""

    def __init__(self, memory: Memory, unwritten: list[Arrival]) -> None:
        """It takes over `unwritten`, and leaves there the actions that the disk still refuses at its end."""
        self._memory = memory
        self._queue: deque[Arrival] = deque()
        lock = threading.Lock()
        self._arrived, self._handled = threading.Condition(lock), threading.Condition(lock)
        self._waiting: Counter[str] = Counter()
        self.is_closing = False
        self._waiters = 0
        self._expected: deque[tuple[Mapping[str, str], Topics]] = deque(maxlen=1)
        self._waiting_since: deque[float] = deque()  # for each action
        self.counts: Counter[str] = Counter()
        self.dropped: Counter[str] = Counter()
        self.last_arrival: dict[str, float] = {}
        self.error = ""
        self.replay_time = 0.0  # during a replay, this stands in for the time of arrival
        for arrival in unwritten:
            self.put(*arrival)
        self._unwritten = unwritten
        unwritten.clear()
        memory.doubt_while(self._is_behind)
        self._thread = threading.Thread(target=self._run, name="tagmem intake")
        self._thread.start()

    @property
    def backlog(self) -> int:
        return len(self._queue)

    @property
    def actions_waiting(self) -> int:
        return len(self._waiting_since)

    def expect(self, listened: Mapping[str, str], wanted: Topics) -> None:
        """Tell the memory which sensors there are, before it gets their messages."""
        self._expected.append((listened, wanted))

    def put(self, topic: str, type_name: str, message: Any, received: float, role: str) -> None:
        """`role` is the topic's name before remapping, which tells utterances from actions."""
        with self._arrived:
            self.last_arrival[topic] = time.monotonic()
            is_full = len(self._queue) >= MAX_WAITING or (
                type_name in topics.FRAMES
                and self._waiting[topic] >= MAX_FRAMES
                and not packets.codec_of(message)
            )
            if is_full and type_name not in _ACTIONS:
                self.dropped[topic] += 1
                self.counts[topic] += 1
                return
            self._queue.append(Arrival(topic, type_name, message, self.replay_time or received, role))
            self._waiting[topic] += 1
            if type_name in _ACTIONS:
                self._waiting_since.append(time.monotonic())
            if self._is_due():
                self._arrived.notify()

    def wait_for(self, counts: Mapping[str, int], timeout: float) -> bool:
        """Until what has arrived is handled, and at least these many messages on each topic."""
        with self._handled:
            goals = (self.counts + self._waiting) | Counter(counts)

            def is_reached() -> bool:
                return all(self.counts[topic] >= goal for topic, goal in goals.items())

            self._waiters += 1
            self._arrived.notify()
            self._handled.wait_for(lambda: is_reached() or self.is_closing, timeout)
            self._waiters -= 1
            return is_reached()

    def close(self) -> None:
        """Write what is waiting, and stop."""
        with self._arrived:
            self.is_closing = True
            self._arrived.notify()
        self._thread.join()
        with self._handled:
            self._handled.notify_all()

    def _is_behind(self) -> bool:
        """Whether an action is unwritten that a question has waited for in vain, or will not wait for."""
        with self._arrived:
            due = time.monotonic() - (0.0 if self.error else ACTION_WAIT)
            return bool(self._waiting_since) and self._waiting_since[0] <= due

    def _is_due(self) -> bool:
        enough = 1 if self._waiters or self.actions_waiting else GATHER
        return len(self._queue) >= enough or self.is_closing

    def _run(self) -> None:
        synced = busy = time.monotonic()
        while self._queue or not self.is_closing:
            with self._arrived:
                self._arrived.wait_for(self._is_due, SYNC_PERIOD / 2)
                batch = [self._queue.popleft() for _ in range(min(BATCH, len(self._queue)))]
                is_last_try = self.is_closing
            if self._expected:
                self._memory.expect(*self._expected.pop())
            busy = time.monotonic() if batch else busy
            self._account_for(batch, self._write(batch, idle=time.monotonic() - busy), is_last_try)
            if time.monotonic() - synced >= SYNC_PERIOD / 2:
                synced = time.monotonic()
                with suppress(StoreError):  # the memory's health tells of it
                    self._memory.sync()

    def _write(self, batch: list[Arrival], idle: float) -> list[Arrival]:
        """Gives what the disk refused."""
        try:
            with self._memory.batch():
                for arrival in batch:
                    self._memory.receive(arrival.role, arrival.type, arrival.message, arrival.received)
                self._memory.idle(idle)
            self.error = self.error and self._memory.health().store_problem
        except StoreError as error:
            if not self.error:
                logger.error("%s; actions wait, and frames are dropped", error)
            self.error = str(error)
            return batch
        except Exception as error:
            # A fault that one message brings out must cost neither its batch nor this thread.
            if len(batch) > 1:
                return [refused for arrival in batch for refused in self._write([arrival], idle)]
            logger.exception("internal error")
            for arrival in batch:
                self._memory.problems.skip(arrival.role, repr(error))
        return []

    def _account_for(self, batch: list[Arrival], refused: list[Arrival], is_last_try: bool) -> None:
        kept = [arrival for arrival in refused if arrival.type in _ACTIONS]
        with self._handled:
            self.dropped.update(arrival.topic for arrival in refused if arrival.type in topics.FRAMES)
            done = Counter(arrival.topic for arrival in batch) - Counter(arrival.topic for arrival in kept)
            self._waiting.subtract(done)
            self.counts.update(done)
            for _ in range(sum(arrival.type in _ACTIONS for arrival in batch) - len(kept)):
                self._waiting_since.popleft()
            if is_last_try:
                self._unwritten += kept
            else:
                self._queue.extendleft(reversed(kept))
            self._handled.notify_all()
        if kept and not is_last_try:
            time.sleep(SYNC_PERIOD / 2)
