"""A month of a robot that never rests: do its memory, its store's growth and its answers' times stay flat?"""

import math
import time

from bag_tools.speed.figures import Bench, Figure, Figures, percentile, resident_mb
from bag_tools.speed.loops import house
from bag_tools.speed.rounds import PHRASES, Rounds, cpu_timed, seeing
from tagmem_ros.memory import Settings
from tagmem_ros.store.records import Action, Snapshot

HOUR = 3600
MONTH = 30 * 24  # hours
STAGES = 6


def month(bench: Bench) -> Figures:
    """The models' outputs are replayed. The quota is scaled too, so that a short run also reaches it."""
    loop, hours = house(bench.work), math.ceil(bench.size(MONTH) / STAGES)
    settings = Settings().updated({"snapshots.quota_mb": Settings().snapshots.quota_mb * bench.scale})
    with seeing(bench, loop, settings) as memory:
        rounds = Rounds(memory, loop)
        placed = sorted({each.object for _, each in memory.log.between(Action) if each.verb == "place"})
        questions = {"handled": placed, "other": [each for each in PHRASES if each not in placed]}
        cpu_timed(memory.find, [*placed, *PHRASES])  # encodes them
        for stage in range(1, STAGES + 1):
            size, cpu, first = memory.store.size, time.process_time(), rounds.done
            for _ in range(round(hours * HOUR / loop.seconds)):
                rounds.play()
            passed, at = (rounds.done - first) * loop.seconds / HOUR, f"{stage * hours} h"
            yield Figure(f"{at}: tracking", (time.process_time() - cpu) / passed, "CPU s an hour")
            yield Figure(f"{at}: store growth", (memory.store.size - size) / 1e6 / passed, "MB an hour")
            yield Figure(f"{at}: snapshots", memory.log.count(Snapshot))
            for kind, names in questions.items():
                times = cpu_timed(memory.find, names)
                yield Figure(f"{at}: find {kind} things, median", percentile(times), "CPU ms")
                yield Figure(f"{at}: find {kind} things, slowest", percentile(times, 100), "CPU ms")
            yield Figure(f"{at}: resident memory", resident_mb(), "MB")
