"""Ingest without models: of a benchmark bag, and of actions alone."""

import itertools
import time

from bag_tools.episode import feed, open_episode
from bag_tools.messages import ACTIONS_TOPIC, Message, action_event, nanoseconds
from bag_tools.pack import pack
from bag_tools.speed.chores import HOUSE, START, Chores
from bag_tools.speed.figures import Bench, Figure, Figures, percentile, timed
from bag_tools.speed.scenery import SAMPLE
from bag_tools.speed.stores import PLAIN, scratch
from tagmem_ros.memory import Memory
from tagmem_ros.sensors import topics
from tagmem_ros.store.records import Action

ACTIONS = (20_000, 200_000)
IN_BASKET = 300
REPEATS = 21


def ingest(bench: Bench) -> Figures:
    """The sample house as an mcap bag, then ActionEvents, few and many, late, and that move a container."""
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
    for count in map(bench.size, ACTIONS):
        yield Figure(f"a late fact among {count:,}", _late_fact(bench, count), "ms")
    for count in (0, IN_BASKET):
        yield Figure(f"moving a basket of {count}", _basket_move(bench, count), "ms")


def _actions_a_second(bench: Bench, count: int) -> float:
    stamped = [(nanoseconds(action.stamp), action) for action in Chores().take(count)]
    events = [Message(ACTIONS_TOPIC, topics.ACTION, at, action_event(at, action)) for at, action in stamped]
    with scratch(bench.work) as folder, Memory(folder, PLAIN, places=HOUSE) as memory:
        start = time.perf_counter()
        feed(memory, events)
        memory.flush()
        return memory.log.count(Action) / (time.perf_counter() - start)


def _late_fact(bench: Bench, count: int) -> float:
    """A sighting of what was just placed, among the first actions of a store."""
    actions = Chores().take(count)
    placings = [action for action in actions if action.verb == "place"][:REPEATS]
    late = [action.model_copy(update={"verb": "see", "stamp": action.stamp + 1}) for action in placings]
    with scratch(bench.work) as folder, Memory(folder, PLAIN, places=HOUSE) as memory:
        memory.record(*actions)
        return percentile(timed(memory.record, late))


def _basket_move(bench: Bench, count: int) -> float:
    """A pick and a place."""
    stamps = itertools.count(START)

    def action(verb: str, name: str, surface: str) -> Action:
        return Action(stamp=next(stamps), verb=verb, object=name, surface=surface, room="kitchen")

    def move(ends: tuple[str, str]) -> None:
        memory.record(action("pick", "basket", ends[0]), action("place", "basket", ends[1]))

    with scratch(bench.work) as folder, Memory(folder, PLAIN, places=HOUSE) as memory:
        memory.record(action("see", "basket", "table"))
        memory.record(*(action("place", f"sock {number}", "basket") for number in range(count)))
        return percentile(timed(move, [("table", "shelf"), ("shelf", "table")] * REPEATS))
