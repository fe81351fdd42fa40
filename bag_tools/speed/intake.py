"""Ingest without models: of a benchmark bag, and of actions alone."""

import time

from bag_tools.episode import feed, open_episode
from bag_tools.messages import ACTIONS_TOPIC, Message, action_event, nanoseconds
from bag_tools.pack import pack
from bag_tools.speed.chores import HOUSE, Chores
from bag_tools.speed.figures import Bench, Figure, Figures
from bag_tools.speed.scenery import SAMPLE
from bag_tools.speed.stores import PLAIN, scratch
from tagmem_ros.facts.records import Action
from tagmem_ros.memory import Memory
from tagmem_ros.write import topics

ACTIONS = (20_000, 200_000)


def ingest(bench: Bench) -> Figures:
    """The sample house as an mcap bag, then ActionEvents, few and many."""
    with scratch(bench.work) as folder:
        pack(SAMPLE, folder / "bag")
        start = time.perf_counter()
        with open_episode(folder / "bag") as episode:
            with episode.open_memory(PLAIN, folder / "memory") as memory:
                feed(memory, episode.messages())
                memory.flush()
            yield Figure("bag", episode.duration / (time.perf_counter() - start), "times real time")
    for count in map(bench.size, ACTIONS):
        yield Figure(f"{count:,} actions", _actions_a_second(bench, count), "a second")


def _actions_a_second(bench: Bench, count: int) -> float:
    stamped = [(nanoseconds(action.stamp), action) for action in Chores().take(count)]
    events = [Message(ACTIONS_TOPIC, topics.ACTION, at, action_event(at, action)) for at, action in stamped]
    with scratch(bench.work) as folder, Memory(folder, PLAIN, places=HOUSE) as memory:
        start = time.perf_counter()
        feed(memory, events)
        memory.flush()
        return memory.log.count(Action) / (time.perf_counter() - start)
