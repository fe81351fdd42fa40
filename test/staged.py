"""A small flat whose pictures are scripted, so that the reasoning about them is tested without a model.

Each word has an axis of its own, and so has each object's look.
"""

import math
from collections import defaultdict
from itertools import count

import numpy as np
from scipy.spatial.transform import Rotation

from tagmem_ros.facts import jobs
from tagmem_ros.facts.detections import Detection, Region
from tagmem_ros.facts.places import Places, Room, Surface
from tagmem_ros.facts.records import CameraPose, Intrinsics, Pose, Snapshot
from tagmem_ros.memory import Action
from tagmem_ros.models.household import FIXTURES, THINGS
from tagmem_ros.models.image_encoder import COLOURS
from tagmem_ros.models.runtime import unit
from tagmem_ros.vision.geometry import Camera, in_picture

FLAT = Places(
    rooms=(Room(name="kitchen", point=(0, 0)), Room(name="office", point=(20, 0))),
    surfaces=(
        Surface(name="table", room="kitchen", position=(0, 0, 0.75), size=(0.6, 1.2)),
        Surface(name="counter", room="kitchen", position=(0, 6, 0.9), size=(0.6, 1.2)),
        Surface(name="desk", room="office", position=(20, 0, 0.75), size=(0.6, 1.2)),
    ),
)
SURFACES = {surface.name: surface for surface in FLAT.surfaces}

_AXES = defaultdict(count().__next__)


def axis(word):
    return np.eye(1, 512, _AXES[word], np.float32)[0]


class Words:
    """Stands in for the image encoder."""

    fingerprint = "words"
    sharpness = 112.0
    household = np.stack([axis(names[0]) for names in THINGS + FIXTURES])
    colours = np.stack([axis(f"{colour} object") for colour in COLOURS])
    phrase = staticmethod(axis)


def snapshot_of(surface, stamp=0.0, distance=1.0, aside=0.0):
    """From in front of a surface, facing along x and looking down."""
    x, y, _ = SURFACES[surface].position
    x, y = x - distance, y + aside
    turn = Rotation.from_euler("y", 0.45) * Rotation.from_matrix([[0, 0, 1], [-1, 0, 0], [0, -1, 0]])
    return Snapshot(
        stamp=stamp,
        camera="head",
        width=640,
        height=480,
        reason="rest",
        pose=Pose(x=x, y=y),
        camera_pose=CameraPose(position=(x, y, 1.35), orientation=tuple(turn.as_quat())),
        intrinsics=Intrinsics(fx=0.78, fy=1.04, cx=0.5, cy=0.5),
    )


def box_at(camera, point, size=0.14):
    u, v = camera.project(point)
    width, height = np.multiply(size, camera.focus) / math.dist(camera.position, point)
    return Region(u - width / 2, v - 0.8 * height, u + width / 2, v + 0.2 * height)


class Flat:
    """Things are put on its surfaces, and the robot looks. It is also the extractor of those looks."""

    fingerprint = "words objects"

    def __init__(self, memory):
        self.memory = memory
        self.now = 100.0
        self._things = {}
        self._pictures = {}
        memory.set_places(FLAT)

    def put(self, thing, surface, along=0.0, colour="white", fit=0.14):
        """Twins are "mug" and "mug 2". A lower `fit` makes a thing harder to recognise."""
        name = thing.rstrip(" 23")
        vector = unit(axis(f"look of {colour} {name}") + fit * axis(name) + 0.06 * axis(f"{colour} object"))
        x, y, z = SURFACES[surface].position
        self._things[thing] = surface, (x, y + along, z), vector

    def take(self, thing):
        del self._things[thing]

    def visit(self, *surfaces, after=20.0, **standpoint):
        for surface in surfaces:
            self.now += after
            snapshot = snapshot_of(surface, self.now, **standpoint)
            camera, picture = Camera.of(snapshot), str(self.now).encode()
            self._pictures[picture] = [
                Detection(box_at(camera, point), -1.0, vector)
                for on, point, vector in self._things.values()
                if on == surface and in_picture(camera.project(point))
            ]
            with self.memory.batch():
                snapshot_id = self.memory.recorder.append(snapshot, picture)
                jobs.Jobs(self.memory.store, jobs.INDEX).add(snapshot_id)

    def report(self, verb, name, surface):
        self.now += 0.5
        action = Action(stamp=self.now, verb=verb, object=name, surface=surface, room=SURFACES[surface].room)
        return self.memory.record(action)[0]

    def carry(self, thing, destination, *, reported_as=None, along=0.0):
        """The robot moves a thing, looking before and after. Gives the entry of its placing."""
        origin, name = self._things[thing][0], thing.rstrip(" 23") if reported_as is None else reported_as
        self.visit(origin)
        self.take(thing)
        self.report("pick", name, origin)
        self.visit(origin, after=1)
        self.visit(destination)
        self.put(thing, destination, along)
        entry = self.report("place", name, destination)
        self.visit(destination, after=1)
        return entry

    def ask(self, query, **options):
        assert self.memory.catch_up(timeout=60), self.memory.indexer.problem
        return self.memory.find(query, **options)

    def where(self, query, **options):
        answer = self.ask(query, **options)
        return answer.status, *sorted(match.surface for match in answer.matches)

    def extract(self, jpeg, scene):
        return self._pictures[jpeg]
