"""Fits the weights by which vision is sure: python -m bag_tools.confidence DATA... --work DIR

Each DATA is a folder of one of three kinds:

- an episode whose questions.jsonl gives each truth a `position` and a `size`, as those of `tagmem houses` do;
- a recording as bag/, with objects.jsonl: `object`, `size`, and its `positions`, none if it is absent;
- photographs with boxes.jsonl: `image`, and `objects`, each with a `name` and `left_top_right_bottom`.

Data with a places file fits the weights for things on known surfaces, and the rest those for anywhere else.
Each borrows a little from the other's data.
"""

import argparse
import json
import math
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import log_expit

from bag_tools import messages
from bag_tools.episode import feed, open_episode
from bag_tools.evaluation.trial import VECTORS
from tagmem_ros.language.captions import caption
from tagmem_ros.language.queries import parse_query
from tagmem_ros.memory import Memory, Settings
from tagmem_ros.perception.description import TERMS, TRAIT_TERMS, WEIGHTS_FILE
from tagmem_ros.perception.models.household import NAMES
from tagmem_ros.query.search import Search
from tagmem_ros.sensors import topics
from tagmem_ros.store.detections import Detection, Region
from tagmem_ros.store.records import Snapshot

SETTINGS = Settings().updated({"vision.cache": VECTORS})
NEAR = 0.15  # metres beyond half an object's size within which a position is right
SAME_BOX = 0.4  # intersection over union
BORROWED = 0.1
APART = 10.0  # seconds between two photographs

Weights = NDArray[np.float64]


class Label(NamedTuple):
    name: str
    is_right: Callable[[Detection], bool | None]  # None where the labels do not say


class Example(NamedTuple):
    """What a search for one name came up with."""

    kind: str
    has_surfaces: bool
    terms: NDArray[np.float64]  # a row for each thing
    is_right: NDArray[np.bool_]


def examples(folder: Path, work: Path) -> Iterator[Example]:
    kind = next(name for name in ("boxes", "objects", "questions") if (folder / f"{name}.jsonl").exists())
    rows = [json.loads(line) for line in (folder / f"{kind}.jsonl").read_text("utf-8").splitlines()]
    store = work / folder.resolve().name
    if not store.exists():
        _ingest(folder, store, rows if kind == "boxes" else [])
    with Memory(store, SETTINGS) as memory:
        memory.catch_up()
        has_surfaces = memory.beliefs.maps.given.has_tops
        search = Search(memory.store, memory.beliefs, memory.vision)
        labels = {"boxes": _by_box(memory, rows), "objects": _by_position(rows), "questions": _asked(rows)}
        for name, is_right in labels[kind]:
            description = memory.vision.describe(*caption(name, NAMES))
            found = [
                each for each in search.lookalikes(description.vectors) if each.track.now.status == "there"
            ]
            things = [each.appearance.summary for each in found if each.appearance]
            if known := [thing for thing in things if is_right(thing) is not None]:
                yield Example(
                    kind, has_surfaces, description.terms(known), np.array([is_right(each) for each in known])
                )


def fit(data: list[Example], columns: list[int], *, on_surfaces: bool) -> Weights:
    """Logistic regression on each search's best right thing and best wrong one, as the best is the answer."""
    counts = Counter(example.kind for example in data)

    def loss(weights: Weights) -> float:
        total = 0.0
        for kind, has_surfaces, terms, is_right in data:
            logits = terms[:, columns] @ weights
            best = [logits[is_right].max(initial=-np.inf), -logits[~is_right].max(initial=-np.inf)]
            share = (1.0 if has_surfaces == on_surfaces else BORROWED) / counts[kind]
            total -= share * sum(log_expit(each) for each in best if np.isfinite(each))
        return total

    return np.asarray(minimize(loss, np.full(len(columns), 0.1)).x)


def _ingest(folder: Path, store: Path, photographs: list[Any]) -> None:
    if not photographs:
        with open_episode(folder) as episode, episode.open_memory(SETTINGS, store) as memory:
            feed(memory, episode.messages())
        return
    with Memory(store, SETTINGS) as memory:
        for number, row in enumerate(photographs, start=1):
            time = messages.nanoseconds(number * APART)
            picture = messages.jpeg_image(time, "camera", (folder / row["image"]).read_bytes())
            memory.receive(f"/photograph_{number}/compressed", topics.COMPRESSED_IMAGE, picture)


def _by_box(memory: Memory, rows: list[Any]) -> Iterator[Label]:
    def is_right(name: str, thing: Detection) -> bool | None:
        snapshot = memory.log.get(Snapshot, thing.snapshot)
        assert snapshot
        row, size = rows[round(snapshot.stamp / APART) - 1], (snapshot.width, snapshot.height) * 2
        boxes = [
            Region(*np.divide(each["left_top_right_bottom"], size))
            for each in row["objects"]
            if each["name"] == name
        ]
        # Labellers leave out some of the things of a kind.
        return (any(box.iou(thing.region) >= SAME_BOX for box in boxes) or None) if boxes else False

    spaced = {name.replace(" ", ""): name for name in NAMES}  # labels such as "coffeetable"
    for name in sorted({each["name"] for row in rows for each in row["objects"]}):
        yield Label(spaced.get(name, name), partial(is_right, name))


def _by_position(rows: list[Any]) -> Iterator[Label]:
    for row in rows:
        yield Label(row["object"], _near([(at, row["size"]) for at in row["positions"]]))


def _asked(rows: list[Any]) -> Iterator[Label]:
    """The questions whose truths are all the things of a name that there ever were."""
    for row in rows:
        if row["kind"] in ("multi", "distractor") and row["family"] == "find" and not row.get("moved"):
            if not caption(name := row["truth"][0]["object"], NAMES).attributes:
                yield Label(name, _near([(each["position"], each["size"]) for each in row["truth"]]))
        elif row["kind"] == "absent":
            yield from (Label(item.name, _near([])) for item in parse_query(row["query"]).items)


def _near(bodies: list[tuple[list[float], float]]) -> Callable[[Detection], bool | None]:
    def is_right(thing: Detection) -> bool | None:
        if bodies and thing.position is None:
            return None
        return any(math.dist(thing.position or (), at) <= size / 2 + NEAR for at, size in bodies)

    return is_right


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", nargs="+", type=Path)
    parser.add_argument(
        "--work", type=Path, required=True, help="keeps each folder's memory for the next run"
    )
    parser.add_argument("--out", type=Path, default=WEIGHTS_FILE, help="default: the weights in use")
    arguments = parser.parse_args()
    data = [example for folder in arguments.data for example in examples(folder, arguments.work)]
    weights = {}
    plain = tuple(term for term in TERMS if term not in TRAIT_TERMS)
    for model, terms in {"on_surface": TERMS, "anywhere": TERMS, "without_traits": plain}.items():
        fitted = fit(data, [TERMS.index(term) for term in terms], on_surfaces=model != "anywhere")
        weights[model] = dict(zip(terms, fitted.round(3).tolist(), strict=True))
    arguments.out.write_text(json.dumps(weights, indent=2) + "\n", "utf-8")
    print(f"Fitted on {dict(Counter(example.kind for example in data))} names, and wrote {arguments.out}")


if __name__ == "__main__":
    main()
