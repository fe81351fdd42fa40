"""Fits how photographs are judged, and writes tagmem_ros/perception/likeness.json.

python -m bag_tools.fit.likeness takes the arguments of bag_tools.teachings. It learns from that benchmark's
trials and strangers, and from the crops of bag_tools.photographs.
"""

import json
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import logsumexp

from bag_tools.fit.data import Array
from bag_tools.photographs import Target, all_crops, opened, targets
from bag_tools.teachings import parser_of, trials
from tagmem_ros.memory import Memory
from tagmem_ros.objects.appearance import Appearance
from tagmem_ros.perception.likeness import COMPARED, FIT_FILE, Fit, Photo, Terms, shipped_fit
from tagmem_ros.perception.picture import pixels_of

COMMON = 8  # directions of the encoder's space that are damped
ORDINARY = 0.01  # the spread along a direction that is damped by a third
BESIDE = 0.25  # metres within which a thing may be the object or not
ABSENT = 0.25  # the weight of a question about an object that was never seen
NEAREST = 64  # objects that are judged for one question


class Example(NamedTuple):
    right: list[Terms]
    wrong: list[Terms]
    weight: float


def fit(folders: list[Path], work: Path, absent: list[tuple[str, bytes]]) -> None:
    with ExitStack() as stack:
        memories = [stack.enter_context(opened(folder, work)) for folder in folders]
        views = [
            np.array([view.vector for look in _looks(each) for view in look.views]) for each, _ in memories
        ]
        spreads, directions = np.linalg.eigh(np.mean([each.T @ each / len(each) for each in views], axis=0))
        damping = 1 - np.sqrt(ORDINARY / (spreads[-COMMON:] + ORDINARY))
        common = (directions[:, -COMMON:] * np.sqrt(damping)).T.astype(np.float64).round(3)
        draft = Fit(
            memories[0][0].vision.encoder.fingerprint, common.astype(np.float32), shipped_fit().weights
        )
        examples = [
            each
            for folder, pair in zip(folders, memories, strict=True)
            for each in _examples(folder, *pair, absent, draft)
        ]
    weights = {terms: _weights(examples, terms.split()) for terms in draft.weights}
    fitted = {"encoder": draft.encoder, "weights": weights, "common": common.tolist()}
    FIT_FILE.write_text(json.dumps(fitted).replace("], ", "],\n") + "\n", "utf-8")


def _weights(examples: list[Example], terms: list[str]) -> list[float]:
    """The best right thing is to beat the wrong ones together, and "none of them"."""
    examples = [each for each in examples if each.wrong and set(terms) <= set(each.wrong[0])]
    values = np.zeros((len(examples), COMPARED, len(terms)))
    is_right, is_wrong = np.zeros((2, len(examples), COMPARED), bool)
    for row, (right, wrong, _) in enumerate(examples):
        things = right + wrong
        values[row, : len(things)] = [[each[term] for term in terms] for each in things]
        is_right[row, : len(right)], is_wrong[row, len(right) : len(things)] = True, True
    shares = np.array([each.weight for each in examples])

    def loss(weights: Array) -> float:
        logits = values @ weights
        rest = np.logaddexp(0, logsumexp(logits, axis=1, b=is_wrong))
        best = np.where(is_right, logits, -np.inf).max(axis=1)
        return float(
            shares @ (ABSENT * rest + np.where(is_right.any(axis=1), np.logaddexp(rest - best, 0), 0))
        )

    return list(minimize(loss, np.zeros(len(terms))).x.round(2).tolist())


def _looks(memory: Memory) -> list[Appearance]:
    states = memory.beliefs.states
    looks = states.appearances(states.select("WHERE next = 0 AND status = 'there' AND is_seen"))
    return [look for look in looks.values() if look.position]


def _examples(
    folder: Path, memory: Memory, film: Memory, absent: list[tuple[str, bytes]], draft: Fit
) -> Iterator[Example]:
    things, looks = targets(folder, 0.0), _looks(memory)

    def example(
        name: str, jpegs: Sequence[bytes], target: Target | None, hidden: set[int], weight: float
    ) -> Example:
        photos = [Photo.of(memory.vision.encoder, pixels_of(jpeg)) for jpeg in jpegs]
        likeness = memory.vision.likeness(photos, name, draft)
        left = [
            Appearance(views) for e in looks if (views := [v for v in e.views if v.snapshot not in hidden])
        ]
        left = sorted(left, key=lambda look: -look.vector @ likeness.vectors[0])[:NEAREST]
        judged = [
            (look.position, terms) for look, terms in zip(left, likeness.terms(left), strict=True) if terms
        ]
        twins = [each for each in things if target and each.name == target.name]
        return Example(
            [terms for at, terms in judged if target and target.is_at(at)],
            [terms for at, terms in judged if not any(each.is_at(at, BESIDE) for each in twins)],
            weight,
        )

    for trial in trials(folder, memory, film):
        yield example(trial.target.name, trial.photos, trial.target, trial.same_side, 1.0)
    for crop in all_crops(folder, film, memory)[::2]:
        yield example("", [crop.jpeg], crop.target, set(), 0.3)
    for kind, photo in absent:
        yield example(kind, [photo], None, set(), 1.0)


if __name__ == "__main__":
    given = parser_of(__doc__).parse_args()
    fit(given.data, given.work, given.strangers)
