"""How an object's past foretells where it is, from episodes whose questions are asked days apart."""

from bisect import bisect_right
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy.optimize import minimize

from bag_tools.episode import feed, open_episode
from bag_tools.evaluation.questions import load_questions
from bag_tools.fit.data import Array, labels_of
from tagmem_ros.memory import Memory, Place, Settings
from tagmem_ros.objects import belief
from tagmem_ros.parameters import PARAMETERS
from tagmem_ros.query.locate import Lead, Locator, sightings

BOUNDS = {
    "hour_width": (0.25, 6.0),
    "any_hour": (0.2, 5.0),
    "elsewhere": (1.0, 5.0),
    "unnoticed": (0.1, 1.0),
}
"""With less weight at `any_hour` or `elsewhere`, a single sighting would be a habit."""

Example = tuple[list[belief.Sighting], list[belief.Look], float, int]
"""Sightings, the looks since, the stamp of a question, and the number of the true place."""


def examples(folder: Path) -> Iterator[Example]:
    if labels_of(folder).kind != "questions":
        return
    timed = [
        (each.t, each.truth[0])
        for each in load_questions(folder)
        if each.family == "find" and each.t and each.truth
    ]
    if not timed or max(t for t, _ in timed) < belief.DAY:
        return
    settings = Settings().updated({"vision.enabled": False})
    with open_episode(folder) as episode, TemporaryDirectory() as work, Memory(work, settings) as memory:
        waiting, locator = list(episode.messages(actions_only=True)), Locator(memory.beliefs.looks)
        for t, truth in sorted(timed, key=lambda each: each[0]):
            now = episode.start + t
            due = bisect_right(waiting, now, key=lambda each: each.seconds)
            feed(memory, waiting[:due])
            del waiting[:due]
            for found in memory.identifier.named(truth.object, 1)[:1]:
                seen, latest, here = sightings(found.track)
                leads = [Lead(0.0, Place(each.room, each.surface)) for each in latest]
                looks = list(locator.looks(found, here, leads, now))
                places = [lead.place.key for lead in leads]
                true = Place(truth.room, truth.surface).key
                yield seen, looks, now, places.index(true) if true in places else len(places)


def fit(data: list[Example]) -> dict[str, object]:
    """By the likelihood of the true places."""

    def loss(values: Array) -> float:
        given, total = PARAMETERS._replace(**dict(zip(BOUNDS, values.tolist(), strict=True))), 0.0
        for seen, since, now, true in data:
            looks = [
                e._replace(likelihood=given.unnoticed) if e.likelihood == PARAMETERS.unnoticed else e
                for e in since
            ]
            total -= np.log(belief.Filter(seen, given).where(now, looks)[true] + 1e-6)
        return total / len(data)

    if not data:
        return {}
    start = [getattr(PARAMETERS, name) for name in BOUNDS]
    best = minimize(loss, start, bounds=list(BOUNDS.values()), options={"ftol": 1e-5}).x
    return dict(zip(BOUNDS, best.round(2).tolist(), strict=True))
