"""A memory with a camera and a stand-in model, for tests of the writer and the reader."""

import io
import re
from contextlib import ExitStack
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image
from standin import KEYS, StandIn

from tagmem_ros.memory import Action, Memory, Settings
from tagmem_ros.store.places import Places
from tagmem_ros.vlm import client

HOUSE = Places.model_validate(
    {
        "rooms": [{"name": "kitchen"}, {"name": "living room"}, {"name": "study"}],
        "surfaces": [
            {"name": "counter", "room": "kitchen"},
            {"name": "dining table", "room": "kitchen", "position": (1, 2, 0.7)},
            {"name": "side table", "room": "living room"},
            {"name": "shelf", "room": "living room"},
            {"name": "shelf", "room": "study"},
            {"name": "desk", "room": "study"},
        ],
    }
)


def jpeg(seed):
    """Each seed gives another view."""
    blocks = np.random.default_rng(seed).integers(0, 256, (6, 8, 3), np.uint8)
    encoded = io.BytesIO()
    Image.fromarray(blocks).resize((160, 120), Image.Resampling.NEAREST).save(encoded, "JPEG")
    return encoded.getvalue()


def seen(objects, surface="", room="", picture=1, *, whole=False, sure="sure", **fields):
    """The writer's entry for a picture. "mug 2" is in box 2, and "+mug" or "-mug" was just put or taken."""
    things, taken = [], []
    for each in filter(None, objects.split(", ")):
        name, box = re.fullmatch(r"[+-]?(.*?) ?(\d*)", each).groups()
        if each[0] == "-":
            taken.append(name)
        else:
            things.append(
                {"name": name, "box": int(box or 0), "placed": each[0] == "+", "sure": sure, **fields}
            )
    furniture = {"name": surface, "sure": sure, "whole": whole, "things": things, "taken": taken}
    return {"picture": picture, "room": room, "sure": sure, "furniture": [furniture]}


def located(thing, surface="", room="", picture=0, probability=0.95, **fields):
    place = {"room": room, "surface": surface}
    return {"object": thing, **place, "picture": picture, "probability": probability, **fields}


def places_of(matches):
    return [(match.object, match.surface, match.room) for match in matches]


class Rover:
    """Its clock moves on ten seconds with each thing that it does."""

    def __init__(self, folder, server):
        self.folder, self.server = folder, server
        self.memory = None
        self.now = 0

    def start(self, provider="openai", places=HOUSE, **settings):
        """Or restart. In the names of settings, `__` stands for the dot."""
        self.stop()
        dotted = {"vision.enabled": False} | (self.server.settings(provider) if provider else {})
        dotted |= {key.replace("__", "."): value for key, value in settings.items()}
        self.memory = Memory(self.folder, Settings().updated(dotted))
        if places:
            self.memory.set_places(places)
        return self.memory

    def stop(self):
        if self.memory:
            self.memory.close()
        self.memory = None

    def look(self, frames=1):
        """One chunk. Gives its last frame."""
        with self.memory.batch():
            for _ in range(frames):
                self.now += 10
                header = SimpleNamespace(stamp=SimpleNamespace(sec=self.now, nanosec=0), frame_id="camera")
                message = SimpleNamespace(header=header, format="jpeg", data=jpeg(self.now))
                self.memory.receive("/camera", "sensor_msgs/msg/CompressedImage", message)
            self.memory.recorder.finish()
        return jpeg(self.now)

    def film(self, *entries, frames=1):
        """One chunk, of whose pictures the writer says this."""
        self.server.script.append({"seen": list(entries)})
        frame = self.look(frames)
        assert self.memory.catch_up(30)
        return frame

    def do(self, verb, thing="", surface="", room="", **fields):
        self.now += 10
        self.memory.record(
            Action(stamp=self.now, verb=verb, object=thing, surface=surface, room=room, **fields)
        )

    def hear(self, text):
        self.do("instruct", text=text)


@pytest.fixture(name="rover")
def rover_fixture(tmp_path, monkeypatch):
    monkeypatch.setattr(client, "BACKOFF", client.BACKOFF._replace(first=0.0))
    for name, key in KEYS.items():
        monkeypatch.setenv(name, key)
    with ExitStack() as resources:
        filmed = Rover(tmp_path / "db", resources.enter_context(StandIn()))
        resources.callback(filmed.stop)
        yield filmed
