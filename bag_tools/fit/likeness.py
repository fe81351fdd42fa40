"""Fits how photographs are judged, and writes tagmem_ros/perception/likeness.json.

python -m bag_tools.fit.likeness takes the arguments of bag_tools.teachings. It learns from that benchmark's
trials and strangers, and from the crops of bag_tools.photographs.
"""

import json
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from bag_tools.fit.data import Array
from bag_tools.photographs import Target, all_crops, opened, targets
from bag_tools.teachings import hide, parser_of, trials, undone
from tagmem_ros.memory import Memory
from tagmem_ros.objects.identify import ALIKE_TAUGHT
from tagmem_ros.perception.likeness import COMPARED, FIT_FILE, Fit, Photo, Terms, shipped_fit
from tagmem_ros.perception.models.runtime import Vectors
from tagmem_ros.perception.picture import pixels_of

COMMON = 8  # directions of the encoder's space that are damped
ORDINARY = 0.01  # the spread along a direction that is damped by a third
BESIDE = 0.25  # metres within which a thing may be the object or not
ABSENT = 0.25  # the weight of a question about an object that was never seen
CROP = 0.3  # and that of a crop, as one object gives several


class Example(NamedTuple):
    right: list[Terms]
    wrong: list[Terms]
    weight: float


def fit(folders: list[Path], work: Path, absent: list[tuple[str, bytes]]) -> Fit:
    with ExitStack() as stack:
        memories = [stack.enter_context(opened(folder, work)) for folder in folders]
        encoder = memories[0][0].vision.encoder
        common = common_to([_views(memory) for memory, _ in memories])
        draft = Fit(encoder.fingerprint, common, shipped_fit().weights)
        strangers = [(kind, Photo.of(encoder, pixels_of(jpeg))) for kind, jpeg in absent]
        examples = [
            each
            for folder, pair in zip(folders, memories, strict=True)
            for each in _examples(folder, *pair, strangers, draft)
        ]
    return draft._replace(weights={terms: weights_of(examples, terms.split()) for terms in draft.weights})


def write(fitted: Fit, file: Path) -> None:
    plain = fitted._replace(common=fitted.common.astype(float).round(3).tolist())
    file.write_text(json.dumps(plain._asdict()).replace("], ", "],\n") + "\n", "utf-8")


def common_to(views: list[Vectors]) -> Vectors:
    """The directions along which the views of some places spread most. Each place counts the same."""
    spreads, directions = np.linalg.eigh(np.mean([each.T @ each / len(each) for each in views], axis=0))
    damping = 1 - np.sqrt(ORDINARY / (spreads[-COMMON:].clip(0) + ORDINARY))
    return np.asarray((directions[:, -COMMON:] * np.sqrt(damping)).T, np.float32)


def weights_of(examples: list[Example], terms: list[str]) -> list[float]:
    """The best right thing is to beat the wrong ones together, and "none of them"."""
    examples = [
        each for each in examples if each.wrong and all(set(terms) <= set(e) for e in each.right + each.wrong)
    ]
    values = np.zeros((len(examples), COMPARED, len(terms)))
    is_right, is_wrong = np.zeros((2, len(examples), COMPARED), bool)
    for row, (right, wrong, _) in enumerate(examples):
        things = right + wrong
        values[row, : len(things)] = [[each[term] for term in terms] for each in things]
        is_right[row, : len(right)], is_wrong[row, len(right) : len(things)] = True, True
    shares = np.array([each.weight for each in examples])

    def loss(weights: Array) -> float:
        logits = values @ weights
        rest = np.logaddexp.reduce(logits, axis=1, where=is_wrong, initial=0.0)
        best = np.where(is_right, logits, -np.inf).max(axis=1)
        return float(
            shares @ (ABSENT * rest + np.where(is_right.any(axis=1), np.logaddexp(rest - best, 0), 0))
        )

    return list(minimize(loss, np.zeros(len(terms))).x.round(2).tolist())


def _views(memory: Memory) -> Vectors:
    states = memory.beliefs.states
    looks = states.appearances(states.select("WHERE next = 0 AND status = 'there' AND is_seen"))
    return np.array([view.vector for look in looks.values() for view in look.views])


def _examples(
    folder: Path, memory: Memory, film: Memory, strangers: list[tuple[str, Photo]], draft: Fit
) -> Iterator[Example]:
    things = targets(folder, 0.0)

    def photos(*jpegs: bytes) -> list[Photo]:
        return [Photo.of(memory.vision.encoder, pixels_of(jpeg)) for jpeg in jpegs]

    def example(name: str, photos: list[Photo], target: Target | None, weight: float = 1.0) -> Example:
        likeness = memory.vision.likeness(photos, name, draft)
        tracks = memory.identifier.lookalikes(likeness.vectors, most=ALIKE_TAUGHT)
        seen = (each.appearance for each in tracks if each.state.status == "there" and each.state.is_seen)
        looks = [look for look in seen if look and look.position]
        judged = [
            (look.position, terms) for look, terms in zip(looks, likeness.terms(looks), strict=True) if terms
        ]
        twins = [each for each in things if target and each.name == target.name]
        return Example(
            [terms for at, terms in judged if target and target.is_at(at)],
            [terms for at, terms in judged if not any(each.is_at(at, BESIDE) for each in twins)],
            weight,
        )

    for trial in trials(folder, memory, film):
        with undone(memory):
            hide(memory, trial.same_side)
            made = example(trial.target.name, photos(*trial.photos), trial.target)
        yield made
    for crop in all_crops(folder, film, memory)[::2]:
        yield example("", photos(crop.jpeg), crop.target, CROP)
    for kind, photo in strangers:
        yield example(kind, [photo], None)


if __name__ == "__main__":
    given = parser_of(__doc__).parse_args()
    write(fit(given.data, given.work, given.strangers), FIT_FILE)
