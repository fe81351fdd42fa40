"""What a sweep would pay for its VLM, worked out before anything is sent."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from bag_tools.episode import open_episode
from bag_tools.evaluation.inputs import Inputs, visible_events
from bag_tools.evaluation.questions import chosen, load_questions
from bag_tools.evaluation.trial import Trial
from tagmem_ros.errors import TagmemError
from tagmem_ros.settings import Topics
from tagmem_ros.vlm.spending import Spending, Usage

# Tokens. A picture's are Gemini's at its highest resolution, and a reply's include thinking.
PICTURE, TEXT, REPLY = 1120, 1500, 900
PRICES = (1.5, 7.5)  # dollars a million tokens in and out, of Gemini Flash


class _Size(NamedTuple):
    seconds: float
    events: int  # actions and utterances
    questions: int
    cuts: int  # times at which questions are asked


def estimate(trials: Sequence[Trial]) -> dict[str, Usage]:
    """For each contender that calls a VLM. It errs high, and takes no reply to be cached."""
    totals: dict[str, Usage] = {}
    ledgers = {each.label: Spending(Path(), each.settings.vlm) for each in {t.contender for t in trials}}
    for trial in trials:
        label = trial.contender.label
        with suppress(TagmemError):  # a bad episode costs nothing, and its trial will name the fault
            for calls, pictures in _calls(trial):
                each = ledgers[label].priced(TEXT + PICTURE * pictures, REPLY)
                totals[label] = totals.get(label, Usage()).plus(Usage._make(calls * part for part in each))
    return totals


def at_list_prices(calls: float, pictures: float) -> float:
    """Dollars, for calls to a server that counts no tokens or has no prices."""
    return ((calls * TEXT + pictures * PICTURE) * PRICES[0] + calls * REPLY * PRICES[1]) / 1e6


def in_words(totals: dict[str, Usage]) -> str:
    width, dollars = max(map(len, totals), default=0), sum(usage.dollars for usage in totals.values())
    return "\n".join(
        [
            f"Estimated cost: ${dollars:.2f}, less any cached replies.",
            *(f"  {name:<{width}} {use.calls:>7,} calls  ${use.dollars:.2f}" for name, use in totals.items()),
            f"That is at {PICTURE:,} tokens a picture, {TEXT:,} of text a call and {REPLY:,} a reply.",
        ]
    )


def _calls(trial: Trial) -> Iterator[tuple[int, int]]:
    """Of each sort: how many, and the pictures in each."""
    settings, models = trial.contender.settings, trial.contender.models
    if settings.vlm.provider == "none" or not (models and models.calls_a_vlm):
        return
    size = _size(trial.episode, settings.topics, trial.inputs, trial.questions)
    if models.per_chunk is not None:
        yield math.ceil(size.seconds / settings.chunks.seconds) + size.cuts, models.per_chunk
        yield size.events * models.asks_more, 1
    if models.per_question is not None and not trial.coverage_only:
        yield size.questions, models.per_question
        yield size.questions * models.asks_more, 0


def _size(path: Path, wanted: Topics, inputs: Inputs, asked: int) -> _Size:
    questions = load_questions(path)
    with open_episode(path, wanted) as episode:
        events = sum(1 for _ in visible_events(episode, inputs))
        return _Size(
            episode.duration, events, len(chosen(questions, asked)), len({each.t for each in questions})
        )
