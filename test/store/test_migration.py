"""Stores of formats 1 and 2, which the last releases of those formats wrote: see format_*/make.py."""

import json
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from functools import partial

import numpy as np
import pytest
from format_1.make import HERE, answers
from format_2 import make as second
from staged import axis
from story import did

from tagmem_ros.memory import Memory
from tagmem_ros.store.database import FILE_NAME, MIGRATIONS
from tagmem_ros.store.detections import Detection, Region

KNOWN = json.loads((HERE / "answers.json").read_text())
AXES = KNOWN.pop("axes")
SPECK = Detection(Region(0, 0, 0.05, 0.05), -1.0, axis("speck"))

DIES = """
import os, signal, sys
from tagmem_ros.beliefs import Beliefs
from tagmem_ros.store.database import Store
from tagmem_ros.memory import Memory

owner, name = {"migrating": (Store, "run_script"), "deriving": (Beliefs, "rebuild")}[sys.argv[2]]
work = getattr(owner, name)

def dying(self, *arguments):
    getattr(self, "_store", self).db.execute("PRAGMA cache_size = 1")  # so that it reaches the disk
    work(self, *arguments)
    os.kill(os.getpid(), signal.SIGKILL)

setattr(owner, name, dying)
Memory(sys.argv[1])
"""


def on_todays_axes(packed, axes=AXES):
    old = np.frombuffer(packed, np.int8)
    return sum(old[number] * axis(word) for word, number in axes.items()).astype(np.int8).tobytes()


@pytest.fixture
def folder(tmp_path, flat, monkeypatch):
    """With the flat's stand-ins for the models. Indexed again, its pictures show only something new."""
    monkeypatch.setattr(flat, "extract", lambda *_: [SPECK])
    with closing(sqlite3.connect(tmp_path / FILE_NAME, isolation_level=None)) as db:
        db.executescript((HERE / "store.sql").read_text())
        db.create_function("on_todays_axes", 1, on_todays_axes)
        db.execute("UPDATE sightings SET vector = on_todays_axes(vector)")
    return tmp_path


def assert_whole(memory):
    assert memory.store.readonly or memory.catch_up(timeout=60)
    assert answers(memory, KNOWN["found"]) == KNOWN


@pytest.mark.parametrize("readonly", [True, False])
def test_format_2_keeps_its_answers_its_names_and_the_ids_that_planners_hold(
    tmp_path, flat, monkeypatch, readonly
):
    known = json.loads((second.HERE / "answers.json").read_text())
    moved = partial(on_todays_axes, axes=known.pop("axes"))
    with closing(sqlite3.connect(tmp_path / FILE_NAME, isolation_level=None)) as db:
        db.executescript((second.HERE / "store.sql").read_text())
        db.create_function("on_todays_axes", 1, moved)
        db.execute("UPDATE detections SET vector = on_todays_axes(vector)")
    monkeypatch.setattr(flat, "extract", lambda *_: [SPECK])
    with Memory(tmp_path, readonly=readonly) as memory:
        assert readonly or memory.catch_up(timeout=60)
        assert second.answers(memory, known["found"]) == known


def test_a_writer_keeps_the_entries_and_the_answers_and_goes_on(folder):
    with Memory(folder) as memory:
        assert_whole(memory)
        assert memory.store.value("PRAGMA user_version") == len(MIGRATIONS)
        assert did(memory, "place", surface="table", instance="mug#3") > KNOWN["pictures"][-1][0]
        assert memory.find("mug").matches[0].surface == "table"


def test_a_reader_gets_the_same_and_leaves_the_file_untouched(folder):
    before = (folder / FILE_NAME).read_bytes()
    with Memory(folder, readonly=True) as memory:
        assert_whole(memory)
    assert (folder / FILE_NAME).read_bytes() == before


@pytest.mark.parametrize("when", ["migrating", "deriving"])
def test_a_kill_on_the_way_loses_nothing(folder, when):
    killed = subprocess.run([sys.executable, "-c", DIES, folder, when], check=False)
    assert killed.returncode == -signal.SIGKILL
    for readonly in (True, False):
        with Memory(folder, readonly=readonly) as memory:
            assert_whole(memory)
