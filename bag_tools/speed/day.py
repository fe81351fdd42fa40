"""Long runs, replayed fast: does the process grow, and does a parked robot's store?"""

import math
from collections.abc import Iterator

import numpy as np

from bag_tools.episode import feed
from bag_tools.messages import Message, base_transform, jpeg_image, nanoseconds
from bag_tools.speed.chores import START
from bag_tools.speed.figures import Bench, Figure, Figures, resident_mb
from bag_tools.speed.loops import house
from bag_tools.speed.rounds import live, seeing
from bag_tools.speed.scenery import frames, jpeg
from bag_tools.speed.stores import PLAIN, scratch
from tagmem_ros.memory import Memory
from tagmem_ros.sensors import topics
from tagmem_ros.store.records import Pose, Snapshot

HOUR = 3600
NOISE = 4.0  # grey levels, as of a cheap sensor indoors
FLICKER = 0.02  # of the exposure

_CONTENTS = {
    "pictures": "SELECT total(length(jpeg)) FROM images",
    "depth": "SELECT total(length(png)) FROM depths",
    "vectors": "SELECT total(length(vector)) + total(length(traits)) FROM detections",
}


def day(bench: Bench) -> Figures:
    """24 hours of a robot at work, with depth and the models, and a question after each round."""
    loop = house(bench.work)
    rounds = math.ceil(bench.size(24 * HOUR) / loop.seconds)
    first_hour = math.ceil(bench.size(HOUR) / loop.seconds)
    with seeing(bench, loop) as memory:
        empty = memory.store.size
        for number in range(1, rounds + 1):
            live(memory, loop, number)
            memory.find("mug")
            if number in (first_hour, rounds // 2, rounds):
                yield Figure(
                    f"resident memory after {number * loop.seconds / HOUR:.1f} h", resident_mb(), "MB"
                )
        hours = rounds * loop.seconds / HOUR
        yield Figure("snapshots", memory.log.count(Snapshot) / hours, "an hour")
        yield Figure("store", (memory.store.size - empty) / 1e6 / hours, "MB an hour")
        for name, content in _CONTENTS.items():
            yield Figure(f"of that, {name}", memory.store.value(content) / 1e6 / hours, "MB an hour")


def parked(bench: Bench) -> Figures:
    """An hour of one 720p view, with sensor noise and flicker."""
    seconds = bench.size(HOUR)
    settings = PLAIN.updated({"topics.cameras": ["/camera"]})
    with scratch(bench.work) as folder, Memory(folder, settings) as memory:
        memory.flush()
        empty = memory.store.size
        feed(memory, _standing_still(seconds))
        memory.flush()
        yield Figure("snapshots", memory.log.count(Snapshot))
        yield Figure("store", (memory.store.size - empty) / 1e6 * HOUR / seconds, "MB an hour")


def _standing_still(seconds: int) -> Iterator[Message]:
    random = np.random.default_rng(0)
    view = frames(10)[-1].astype(np.float32)
    takes = [view * random.normal(1, FLICKER) + random.normal(0, NOISE, view.shape) for _ in range(30)]
    pictures = [jpeg(take.clip(0, 255).astype(np.uint8)) for take in takes]
    for tick in range(2 * seconds):
        time = nanoseconds(START + tick / 2)
        yield Message("/tf", topics.TF, time, base_transform(time, Pose(x=1, y=1)))
        picture = pictures[random.integers(len(pictures))]
        yield Message("/camera", topics.COMPRESSED_IMAGE, time, jpeg_image(time, "head", picture))
