"""Where snapshots without a pose were taken.

Few pictures tell their room. So the pictures form a graph, of neighbours in time and of look-alikes, and what
the telling ones show spreads along it.
"""

from collections.abc import Sequence

import cv2
import numpy as np
import scipy
from numpy.typing import NDArray

from tagmem_ros.language.names import plain
from tagmem_ros.perception.models.runtime import Vectors, unit
from tagmem_ros.places.kinds import kinds
from tagmem_ros.places.semantic_map import noted
from tagmem_ros.places.survey.classifier import Classifier, Scores, odds_for, usual
from tagmem_ros.store.notes import Note
from tagmem_ros.store.overviews import Guess, Overview
from tagmem_ros.store.places import Places

NEXT = 15.0  # seconds between two snapshots that are neighbours in time
ALIKE = 5  # look-alikes of each
FAR, NEAR = 0.98, 0.7  # how much of what reaches a picture it passes on
CHOSEN = 0.5  # the chance that a choice among listed names is right, about as measured in houses
LIKELY = 0.8  # the share of the odds that a common kind needs to be named
ASTRAY = 0.05  # that a picture is of a room that the votes around it do not name
NO_SURFACE = ("floor", "wall", "door")


def palette(rgb: NDArray[np.uint8]) -> Vectors:
    """Its colours, finely near grey: walls and floors tell rooms apart."""
    lab = cv2.cvtColor(np.ascontiguousarray(rgb[::8, ::8]), cv2.COLOR_RGB2LAB)
    lab = np.clip(lab, np.array([0, 104, 104], np.uint8), np.array([255, 151, 151], np.uint8))
    return unit(
        np.sqrt(cv2.calcHist([lab], [0, 1, 2], None, [4, 12, 12], [0, 256, 104, 152, 104, 152]).ravel())
    )


def guessed(
    classifier: Classifier,
    tour: Sequence[Overview],
    notes: Sequence[Note],
    given: Places,
) -> list[Guess]:
    """One for each overview.

    Where names are listed, one of them is always chosen. Otherwise a common kind is, if it is likely.
    """
    views, palettes = (np.array([getattr(each, part) for each in tour]) for part in ("vector", "palette"))
    alike = _nearest(views @ views.T + palettes @ palettes.T)
    steps = np.diag(np.diff([each.stamp for each in tour]) <= NEXT, k=1)
    links = alike + steps + steps.T

    rooms, surfaces = (list(dict.fromkeys(e.name for e in each)) for each in (given.rooms, given.surfaces))
    said = list(map(plain, rooms or kinds().rooms))
    scores = classifier.telltales(views, said) + classifier.looks(views, said)
    if rooms:
        reached = _spread(scipy.special.softmax(scores, axis=0), links, FAR)
        in_rooms = _outvoted(_chosen(reached / reached.sum(axis=0), rooms), notes, links)
    else:
        in_rooms = _outvoted(_likely(_spread(scores, links), said), notes, links)

    said = list(map(plain, surfaces)) or [*kinds().surfaces, *NO_SURFACE]
    scores = _spread(classifier.looks(views, said), alike)
    odds = {room: usual(plain(room), said) for room, _ in set(in_rooms)}
    odd = np.array([odds[room] for room, _ in in_rooms])
    # The model favours some names whatever it sees.
    on = (
        _chosen(scores - scores.mean(axis=0) / 2 + odd, surfaces) if surfaces else _likely(scores + odd, said)
    )
    for number, note in enumerate(notes):
        if note.chance:
            on[number] = noted(note.model_copy(update={"room": ""}))[1:]
    return [Guess(room, surface, min(a, b)) for (room, a), (surface, b) in zip(in_rooms, on, strict=True)]


def _outvoted(
    rooms: list[tuple[str, float]], notes: Sequence[Note], links: Scores
) -> list[tuple[str, float]]:
    """A model's vote on a picture is weighed with those on the pictures around it, earlier or later."""
    names = sorted({note.room for note in notes} - {""})
    if not names:
        return rooms
    votes = np.array([[odds_for(note.chance) * (note.room == name) for name in names] for note in notes])
    around = _spread(votes**2, links)
    reached = around.sum(axis=1, keepdims=True)
    shares = scipy.special.softmax(np.log(around / (reached + 1e-9) + ASTRAY) + votes, axis=1)
    return [
        (names[each.argmax()], round(float(min(each.max(), max(note.chance, CHOSEN) ** 0.5)), 2))
        if mass > 1
        else own
        for each, note, mass, own in zip(shares, notes, reached[:, 0] + votes.sum(axis=1), rooms, strict=True)
    ]


def _nearest(likeness: Scores) -> Scores:
    links = np.zeros(likeness.shape)
    np.put_along_axis(links, np.argsort(-likeness, axis=1)[:, : ALIKE + 1], 0.5, axis=1)
    return links + links.T


def _spread(scores: Scores, links: Scores, share: float = NEAR) -> Scores:
    """Each row becomes a mean of the rows around it."""
    passed = share * links / links.sum(axis=1, keepdims=True)
    return np.asarray(np.linalg.solve(np.eye(len(links)) - passed, scores) * (1 - share))


def _chosen(scores: Scores, names: Sequence[str]) -> list[tuple[str, float]]:
    return [(names[best], CHOSEN) for best in scores.argmax(axis=1)]


def _likely(scores: Scores, names: Sequence[str]) -> list[tuple[str, float]]:
    shares = scipy.special.softmax(scores, axis=1)
    best = zip(shares.argmax(axis=1), shares.max(axis=1).tolist(), strict=True)
    return [
        (names[n], LIKELY) if share >= LIKELY and names[n] not in NO_SURFACE else ("", 1.0)
        for n, share in best
    ]
