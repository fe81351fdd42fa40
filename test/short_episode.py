"""A minute in a house of two rooms, as an episode folder, and ways to evaluate on it."""

import json

import numpy as np
from PIL import Image

from bag_tools.evaluation.contenders import Contender
from bag_tools.evaluation.trial import Trial
from tagmem_cli.main import main
from tagmem_ros.files import write_yaml
from tagmem_ros.settings import Settings

NO_MODELS = {"vision.enabled": False}
START = 1000.0
TABLE = {"room": "kitchen", "surface": "table"}
DESK = {"room": "study", "surface": "desk"}
PLACES = {
    "rooms": [{"name": "kitchen", "point": [0, 0]}, {"name": "study", "point": [5, 0]}],
    "surfaces": [
        {"name": "table", "room": "kitchen", "position": [0.8, 0, 0.8]},
        {"name": "desk", "room": "study", "position": [5.8, 0, 0.8]},
    ],
}
EVENTS = [
    {"t": 1, "verb": "navigate", **TABLE},
    {"t": 2, "verb": "instruct", "text": "Books go on the desk."},
    {"t": 12, "verb": "pick", "object": "mug", **TABLE},
    {"t": 30, "verb": "navigate", **DESK},
    {"t": 32, "verb": "place", "object": "mug", **DESK},
    {"t": 41, "verb": "instruct", "text": "Press the lamp button three times."},
    {"t": 42, "verb": "press", "object": "lamp button", "status": "failed"},
    {"t": 43, "verb": "press", "object": "lamp button"},
]
QUESTIONS = [
    {
        "id": "now",
        "family": "find",
        "kind": "target",
        "query": "Where is the mug?",
        "truth": [{"object": "mug", **DESK}],
    },
    {
        "id": "before",
        "family": "restore",
        "query": "Put the mug back.",
        "truth": [{"object": "mug", **TABLE}],
    },
    {"id": "home", "family": "routine", "query": "Put the book away.", "truth": [{"object": "book", **DESK}]},
    {
        "id": "seen",
        "family": "find",
        "kind": "distractor",
        "query": "Find the apple.",
        "truth": [{"object": "apple", **TABLE}],
        "frames": [[0, 5]],
        "boxes": [{"5": [16, 12, 32, 36]}],
    },
    {
        "id": "left",
        "family": "resume",
        "query": "Carry on",
        "truth": [{"verb": "press", "object": "lamp button", "remaining": 2}],
    },
]


def write_episode(folder, *, events=EVENTS, questions=QUESTIONS):
    """A frame every 5 s, each unlike the others. The robot is in the kitchen until 30 s."""
    (folder / "frames").mkdir(parents=True)
    times = range(0, 60, 5)
    for t in times:
        blocks = np.random.default_rng(t).integers(0, 256, (3, 4, 3), np.uint8)
        Image.fromarray(blocks).resize((64, 48), Image.Resampling.NEAREST).save(
            folder / "frames" / f"{t}.jpg"
        )
    poses = [{"t": t, "x": 0 if t < 30 else 5, "y": 0} for t in times]
    for name, rows in {"events": events, "poses": poses, "questions": questions}.items():
        (folder / f"{name}.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    write_yaml(folder / "places.yaml", PLACES)
    (folder / "episode.yaml").write_text(f"start: {START}\n")
    return folder


def outcome_of(episode, label, settings=NO_MODELS, **options):
    """In this process."""
    return Trial(episode, Contender.parse(label, Settings().updated(settings)), **options).run()


def rows_of(episode, label, settings=NO_MODELS, **options):
    outcome = outcome_of(episode, label, settings, **options)
    assert not outcome.failure, outcome.traceback or outcome.failure
    return {row["id"]: row for row in outcome.rows}


def evaluate(*arguments, out, settings=NO_MODELS):
    """The exit status of `tagmem eval`."""
    pairs = [f"--set={key}={value}" for key, value in settings.items()]
    return main(["eval", *map(str, arguments), "--out", str(out), *pairs])


def answers(out):
    return [json.loads(line) for line in (out / "answers.jsonl").read_text().splitlines()]
