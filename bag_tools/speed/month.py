"""A month in one house: do a robot's tracks, its tracking, its finds and its memory stay flat?"""

import time

from bag_tools.speed.figures import Bench, Figure, Figures, percentile, resident_mb
from bag_tools.speed.loops import HOUSE, house
from bag_tools.speed.rounds import PHRASES, Rounds, cpu_timed, seeing
from tagmem_ros.memory import Memory, Settings
from tagmem_ros.objects.belief import DAY, HOUR
from tagmem_ros.store.records import Action

DAYS = 30
REPORTED = (1, 2, 3, 5, 10, 15, 20, 25, DAYS)


def month(bench: Bench) -> Figures:
    """The scale is the share of each day for which the robot works, and scales the quota too.

    It rests between rounds, and meanwhile all that it has moved is put back without a report.
    """
    from bag_tools.houses.story import draw_story  # it needs an extra

    loop = house(bench.work)
    yield Figure("true objects", len(draw_story(HOUSE).things))
    settings = Settings().updated({"snapshots.quota_mb": Settings().snapshots.quota_mb * bench.scale})
    with seeing(bench, loop, settings) as memory:
        yield from days(memory, Rounds(memory, loop), loop.seconds, bench.scale)


def days(memory: Memory, rounds: Rounds, seconds: float, share: float) -> Figures:
    """Of rounds that take so many seconds, and fill a share of each day."""
    count = max(int(share * DAY / seconds), 1)
    hours, rest = count * seconds / HOUR, max(DAY / count - seconds, 0.0)
    yield Figure("at work", hours, "hours a day")
    placed = sorted({each.object for _, each in memory.log.between(Action) if each.verb == "place"})
    questions = {"handled": placed, "other": [each for each in PHRASES if each not in placed]}
    cpu_timed(memory.find, [*placed, *PHRASES])  # encodes them
    for day in range(1, DAYS + 1):
        size, costs, holds = memory.store.size, [], []
        for _ in range(count):
            start = time.process_time()
            rounds.play(rest)
            costs.append(time.process_time() - start - sum(rounds.holds))
            holds += rounds.holds
        if day not in REPORTED:
            continue
        figures = [
            Figure("tracking", sum(costs) / hours, "CPU s an hour"),
            Figure("thinning", sum(holds) / hours, "CPU s an hour"),
            Figure("longest write that thinned", max(holds), "CPU s"),
            Figure("store", memory.store.size / 1e6, "MB"),
            Figure("store growth", (memory.store.size - size) / 1e6 / hours, "MB an hour"),
            Figure("pictures", memory.store.value("SELECT count(*) FROM images")),
        ]
        for kind, names in questions.items():
            times = cpu_timed(memory.find, names)
            figures.append(Figure(f"find {kind} things, median", percentile(times), "CPU ms"))
            figures.append(Figure(f"find {kind} things, slowest", percentile(times, 100), "CPU ms"))
        for figure in (*figures, *_tracks(memory), Figure("resident memory", resident_mb(), "MB")):
            yield figure._replace(name=f"day {day}: {figure.name}")


def _tracks(memory: Memory) -> Figures:
    yield Figure("objects listed", len(memory.inventory()))
    sql = "SELECT count(*) FROM states WHERE next = 0 AND status IN (?, ?)"
    yield Figure("tracks, with furniture, parts and glimpses", memory.store.value(sql, "there", "held"))
    yield Figure("tracks of what has gone", memory.store.value(sql, "missing", "given"))
