"""How sure a view makes the memory: that it is of what a noun names, and of an object seen before."""

import math
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from itertools import combinations, pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import log_expit

from bag_tools.evaluation.scores import LOCATED
from bag_tools.fit.data import APART, Array, Data, regression
from tagmem_ros.language.captions import caption
from tagmem_ros.language.queries import parse_query
from tagmem_ros.memory import Memory
from tagmem_ros.objects.associate import likeness_terms
from tagmem_ros.objects.tracks import Track
from tagmem_ros.perception.description import TERMS
from tagmem_ros.perception.models.household import NAMES
from tagmem_ros.store.detections import Detection, Region
from tagmem_ros.store.records import Snapshot

SAME_BOX = 0.4  # intersection over union
BORROWED = 0.1  # the weight, for things on known surfaces, of the other data; and the reverse


Pair = tuple[list[float], bool]
"""How alike two appearances are, and whether they are of one object."""


class Label(NamedTuple):
    name: str
    is_right: Callable[[Detection], bool | None]  # None where the labels do not say


class Example(NamedTuple):
    """What a search for one name came up with."""

    kind: str
    has_surfaces: bool
    terms: Array  # a row for each thing
    is_right: NDArray[np.bool_]


def examples(data: Data, memory: Memory) -> Iterator[Example]:
    has_surfaces = memory.beliefs.maps.given.has_tops
    labels = {
        "boxes": _by_box(memory, data.rows),
        "objects": _by_position(data.rows),
        "questions": _asked(data.rows),
    }
    for name, is_right in labels[data.kind]:
        description = memory.vision.describe(*caption(name, NAMES))
        tracks = memory.identifier.lookalikes(description.vectors)
        things = [each.appearance.summary for each in tracks if each.appearance and each.state.absence == 1]
        if known := [thing for thing in things if is_right(thing) is not None]:
            yield Example(
                data.kind, has_surfaces, description.terms(known), np.array([*map(is_right, known)])
            )


def fit(data: list[Example]) -> dict[str, object]:
    """Logistic regression on each search's best right thing and best wrong one, as the best is the answer.

    Each kind of data counts alike, however many names it has.
    """
    counts = Counter((example.kind, example.has_surfaces) for example in data)

    def loss(weights: Array, on_surfaces: bool) -> float:
        total = 0.0
        for kind, has_surfaces, terms, is_right in data:
            logits = terms @ weights
            best = [logits[is_right].max(initial=-np.inf), -logits[~is_right].max(initial=-np.inf)]
            share = (1.0 if has_surfaces == on_surfaces else BORROWED) / counts[kind, has_surfaces]
            total -= share * sum(log_expit(each) for each in best if np.isfinite(each))
        return total

    start, models = np.full(len(TERMS), 0.1), {"on_surface": True, "anywhere": False} if data else {}
    return {name: minimize(loss, start, args=(on,)).x.round(3).tolist() for name, on in models.items()}


def pairs(memory: Memory) -> Iterator[Pair]:
    """One object before and after a reported move, and two objects with different reported names."""
    states, views = memory.beliefs.states, memory.beliefs.views
    tracks = [Track(states, state) for state in states.latest(-1, named=True)]
    for track in tracks:
        looks = [
            look
            for hop in track.recent
            if hop.verb == "place" or hop.stamp == track.recent[-1].stamp
            if (look := track.appearance_at(hop))
        ]
        yield from ((likeness_terms(views, *pair), True) for pair in pairwise(looks))
    seen = [(track, track.appearance) for track in tracks if track.appearance]
    for (one, ours), (other, theirs) in combinations(seen, 2):
        if one.name != other.name:
            yield likeness_terms(views, ours, theirs), False


def fit_pairs(data: list[Pair]) -> dict[str, object]:
    if len({is_same for _, is_same in data}) < 2:
        return {}
    return {"same_object": regression(*map(np.array, zip(*data, strict=True)))}


def _by_box(memory: Memory, rows: list[Any]) -> Iterator[Label]:
    def is_right(name: str, thing: Detection) -> bool | None:
        snapshot = memory.log.get(Snapshot, thing.snapshot)
        assert snapshot
        row, size = rows[round(snapshot.stamp / APART) - 1], (snapshot.width, snapshot.height) * 2
        named = (each for each in row["objects"] if each["name"] == name)
        boxes = [Region(*np.divide(each["left_top_right_bottom"], size)) for each in named]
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
        return any(math.dist(thing.position or (), at) <= size / 2 + LOCATED for at, size in bodies)

    return is_right
