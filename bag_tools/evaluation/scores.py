"""The scores of one answer. Each is from 0 to 1 but `position_error`. One that does not apply is left out.

place           every (room, surface) is right. It is the headline, except for resume.
loc, strict     the same for rooms alone; with the objects' names too
f1, top3        partial credit for places; the true place is among the first three offered
located         a single answer is within half the object's size, plus LOCATED, of its centre
position_ok     each thing is located at a truth of its own. Without positions it is `place`.
names_ok        the room and surface are right too. It is scored only for a located answer.
position_error  metres from a single answer to the truth's centre
found           the status is `found`; `found_right` if the answer is right too
goal_ok         restore's picture shows the object at its earlier place
abstained       there is an answer, and none was given
resume_ok       the open tasks (`tasks_ok`) and counts (`remaining_ok`) are right. `slot` is partial credit.
count_ok        the task under way has the right count, whatever is said of others
miscounted      a count is stated, and is wrong. An unknown count is not.

Names compare without case, spaces, punctuation or plurals. A reply that cannot be parsed is wrong.
"""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from scipy.optimize import linear_sum_assignment

from bag_tools.evaluation.questions import Question
from bag_tools.strategies.base import Reply
from tagmem_ros.language.names import name_key
from tagmem_ros.language.verbs import verb_key

SAME_FRAME = 0.01  # seconds
LOCATED = 0.15  # metres beyond half an object's size
# Each probability that an answer may state, and the score that it is the probability of.
CLAIMS = {"confidence": "position_ok", "place_confidence": "names_ok"}

_Item = Mapping[str, Any]


def score(question: Question, reply: Reply, start: float) -> dict[str, float]:
    """`start` is the stamp of t = 0."""
    if question.truth is None:
        return {}
    truth = [item.model_dump() for item in question.truth]
    scores = (
        _task_scores(truth, reply.answer, question.kind)
        if question.family == "resume"
        else _place_scores(truth, reply)
    )
    if question.family == "restore" and question.frames:
        goals = [item["image_stamp"] for item in reply.answer if "image_stamp" in item]
        scores["goal_ok"] = all(showing(goals, stamps) for stamps in stamps_of(question, start))
    if len(truth) == 1 and truth[0]["position"] and truth[0]["size"]:
        scores["located"] = len(reply.answer) == 1 and bool(_is_at(reply.answer[0], truth[0]))
    if reply.status == "error":
        scores = dict.fromkeys(scores, 0)
    elif len(truth) == len(reply.answer) == 1 and (error := _distance(reply.answer[0], truth[0])) is not None:
        scores["position_error"] = error
    return {name: float(value) for name, value in scores.items()}


def confidences(reply: Reply) -> dict[str, float | None]:
    """Of several things, the least. None unless each gives a probability."""
    return {claim: _least([item.get(claim) for item in reply.answer]) for claim in CLAIMS}


def is_right(scores: Mapping[str, float]) -> bool | None:
    """By the family's headline score. None without truth."""
    headline = scores.get("resume_ok", scores.get("place"))
    return None if headline is None else headline == 1


def stamps_of(question: Question, start: float) -> list[list[float]]:
    """For each truth, those of the frames that show it."""
    return [[start + t for t in times] for times in question.frames]


def showing(stamps: Iterable[float], frames: Sequence[float]) -> tuple[float, ...]:
    return tuple(stamp for stamp in stamps if any(abs(stamp - frame) < SAME_FRAME for frame in frames))


def _place_scores(truth: Sequence[_Item], reply: Reply) -> dict[str, float]:
    true_places, places = _bag(truth, "room", "surface"), _bag(reply.answer, "room", "surface")
    scores = {
        "loc": _bag(truth, "room") == _bag(reply.answer, "room"),
        "place": true_places == places,
        "f1": _f1(true_places, places),
        "strict": _bag(truth, "object", "room", "surface") == _bag(reply.answer, "object", "room", "surface"),
        "found": reply.status == "found",
    }
    scores["found_right"] = scores["found"] and scores["place"]
    if truth:
        scores["abstained"] = not reply.answer
    if len(truth) == 1:
        offered = list(_bag([*reply.answer, *reply.alternatives], "room", "surface"))
        scores["top3"] = next(iter(true_places)) in offered[:3]
    return scores | _position_scores(truth, reply.answer, place=true_places == places)


def _position_scores(truth: Sequence[_Item], answer: Sequence[_Item], *, place: bool) -> dict[str, float]:
    """Names are judged only at a right position. Where they stand in for it, they would prove themselves."""
    near = [[_is_at(item, true) for true in truth] for item in answer]
    if any(None in each for each in near):
        return {"position_ok": place}
    if not (answer and _each_has_its_own(near)):
        return {"position_ok": False}
    named = [
        [
            _is_at(item, true) and _bag([item], "room", "surface") == _bag([true], "room", "surface")
            for true in truth
        ]
        for item in answer
    ]
    return {"position_ok": True, "names_ok": _each_has_its_own(named)}


def _each_has_its_own(fits: Sequence[Sequence[bool | None]]) -> bool:
    """Whether each row can be given a column that it fits, and no two the same."""
    pairs = zip(*linear_sum_assignment(fits, maximize=True), strict=True)
    return sum(bool(fits[row][column]) for row, column in pairs) == len(fits)


def _is_at(item: _Item, true: _Item) -> bool | None:
    """None if either gives too little to tell."""
    distance = _distance(item, true)
    return None if distance is None or not true["size"] else bool(distance <= true["size"] / 2 + LOCATED)


def _distance(item: _Item, true: _Item) -> float | None:
    """In metres."""
    given, centre = item.get("position"), true["position"]
    if given is None or centre is None or len(given) != len(centre) or not all(map(math.isfinite, given)):
        return None
    return math.dist(centre, given)


def _least(stated: Sequence[Any]) -> float | None:
    are_probabilities = all(isinstance(each, int | float) and 0 <= each <= 1 for each in stated)
    return float(min(stated)) if stated and are_probabilities else None


def _task_scores(truth: Sequence[_Item], answer: Sequence[_Item], verb: str) -> dict[str, float]:
    """`verb` is that of the task under way, if the question's kind names one."""
    tasks_ok = _bag(truth, "verb", "object") == _bag(answer, "verb", "object")
    true_counts, counts = (
        _bag(truth, "verb", "object", "remaining"),
        _bag(answer, "verb", "object", "remaining"),
    )
    scores = {
        "tasks_ok": tasks_ok,
        "remaining_ok": _bag(truth, "verb", "remaining") == _bag(answer, "verb", "remaining"),
        "resume_ok": true_counts == counts,
        "slot": _f1(true_counts, counts),
        "miscounted": any(key[2] != "None" for key in counts - true_counts),
    }
    if under_way := {key for key in true_counts if key[0] == verb_key(verb)}:
        scores["count_ok"] = under_way == {key for key in counts if key[0] == verb_key(verb)}
    return scores | ({"abstained": not answer} if truth else {})


def _bag(items: Iterable[_Item], *fields: str) -> Counter[tuple[str, ...]]:
    return Counter(tuple(_key(field, item) for field in fields) for item in items)


def _key(field: str, item: _Item) -> str:
    value = item.get(field)
    if field == "remaining":
        return str(value)
    return (verb_key if field == "verb" else name_key)(str(value or ""))


def _f1(truth: Counter[Any], answer: Counter[Any]) -> float:
    size = truth.total() + answer.total()
    return 2 * (truth & answer).total() / size if size else 1.0
