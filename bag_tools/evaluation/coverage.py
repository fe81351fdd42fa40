"""Whether a question's answer was kept and given to the reader, and so which step a miss is blamed on.

It is `written` if a stored picture shows the object at its place, or a stored line says that it was there.
It is `retrieved` if the same holds of what the reader is given. Lines are judged by their words, so a model's
free notes may be misjudged.
"""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

from bag_tools.evaluation.questions import Question, Truth
from bag_tools.evaluation.scores import is_right, showing, stamps_of
from bag_tools.strategies.base import Material
from tagmem_ros.language.names import mentions

CAUSES = {
    "W": "never written",
    "R": "written, not retrieved",
    "U": "retrieved, not used",
    "A": "absent, and not said so",
}


def _any_of(words: str) -> re.Pattern[str]:
    return re.compile(rf"\b({words})\b", re.IGNORECASE)


# The scorer has words of its own, so that it does not inherit a mistake of the memory's parser.
_SPOKEN = _any_of("someone said|act=instruct")
_STATED = _any_of(
    r"is|are|was|were|\w+['\u2019](s|re)|(?<!\w )(i|we|he|she|they)( have| just)? (left|put|moved|saw)"
)
_NO_EVENT = _any_of(
    "(go|goes|live|lives) (on|in|into)|belongs?|kept|rules?|always|whenever|should|must|will|please|asked"
    "|asks|requests?|requested|wants?|needs?|tasks?|where|whether|can you|could you"
    "|(place|home|spot) (for|of)|from now on|(failed|started) to|own count"
)
_QUESTION = re.compile(r"\?|^\W*(is|are|was|were|did|do|does|have|has)\b(?! not|:)", re.IGNORECASE)
_GONE = _any_of(r"(did|could|is|are|was|were)( not|n['\u2019]t)|not (found|seen)|no longer|gone|miss|missing")
_TAKEN = _any_of("pick|picked|take|taken|took|grabbed|removed|give|given|gave")
_PUT = _any_of("put|place|placed")
_SENTENCES = re.compile(r"(?<=[.?!;]) +(?=\w)")


def evidence(
    question: Question, material: Material, start: float, heard: Sequence[str] = ()
) -> Material | None:
    """The pictures and lines that hold the answer, or None if a part of it is missing.

    `heard` is what people said, since the request "Put the mug on the desk." reads like the report of it.
    """
    found, frames = Material(), stamps_of(question, start)
    for number, truth in enumerate(question.truth or ()):
        stamps = showing(material.stamps, frames[number]) if frames[number:] else ()
        lines, timeline = (
            _account(truth, _events(each, heard), is_past=question.family == "restore")
            for each in (material.lines, material.timeline)
        )
        if not (stamps or lines or timeline):
            return None
        found = Material(found.lines + lines, found.stamps + stamps, found.timeline + timeline)
    return found


def is_stored(question: Question) -> bool:
    """Whether it has an answer that could be kept. Those of resume and routine are worked out."""
    return bool(question.truth) and question.family not in ("resume", "routine")


def is_miss(scores: Mapping[str, float]) -> bool:
    """In a run that asked nothing, it is a miss if the reader would not have had the answer."""
    right = is_right(scores)
    return scores.get("retrieved") == 0 if right is None else not right


def cause_of_miss(question: Question, scores: Mapping[str, float]) -> str:
    """One of `CAUSES`, or none."""
    if not is_miss(scores):
        return ""
    if "written" in scores:
        return "U" if scores["retrieved"] else "R" if scores["written"] else "W"
    return "" if question.truth or question.family in ("resume", "routine") else "A"


def _events(lines: Iterable[str], heard: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Each line, with those of its sentences that tell what happened: no rule, request or question does."""
    unmet = Counter(heard)
    for line in lines:
        said = next((each for each in +unmet if each == line or _quoted(each) in line), "")
        unmet[said] -= 1
        sentences = [said] if said else _SENTENCES.split(line)
        told = " ".join(each for each in sentences if not (_NO_EVENT.search(each) or _QUESTION.search(each)))
        if not (said or _SPOKEN.search(line)):
            yield line, told
        elif _STATED.search(told):
            yield line, line


def _account(truth: Truth, events: Iterable[tuple[str, str]], *, is_past: bool) -> tuple[str, ...]:
    """The lines that have the object at its place.

    A pick tells of an earlier place too. For the present one, picks are counted against placings, as one of
    two twins may be taken.
    """
    names = [name for name in (truth.object, truth.room, truth.surface) if name]
    lines, there = [], 0
    for line, told in events:
        if not all(mentions(told, name) for name in names):
            continue
        if _GONE.search(told) or mentions(told, f"no {truth.object}"):
            there = 0
            continue
        lines.append(line)
        there = (
            max(there - 1, 0) if _TAKEN.search(told) else there + 1 if _PUT.search(told) else max(there, 1)
        )
    return tuple(lines) if is_past or there else ()


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
