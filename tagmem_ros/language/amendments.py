"""Second thoughts: "two more", "make that four", "never mind the apples"."""

import re
from typing import Literal

from tagmem_ros.files import Strict
from tagmem_ros.language import verbs
from tagmem_ros.language.lexicon import word_set
from tagmem_ros.language.phrases import Clause
from tagmem_ros.store.records import Task

_N = r"(\d{1,6}|once|twice|thrice|couple|dozen)"
_CANCEL = re.compile(
    r"\b(never ?mind|cancel|scrap|scratch|abort|disregard|quit|no need|no longer need|call off|hold off"
    r"|(?<!not )(?<!the )(forget|skip|ignore|stop(?! (in|by|at)))"
    r"|not (bother|worry|need|have to)|drop (that|it|the \w+ (task|job|thing)))\b"
)
_EVERYTHING = re.compile(
    r"\b(everything|all (of )?(that|it|this|those|tasks)|it all|whole thing|all the tasks)\b"
)
_MORE = re.compile(
    rf"\b(?:{_N} (?:more|extra|additional|further)"
    rf"|(?:another|add|extra|additional|plus|throw in) (?:a )?{_N})\b"
)
_ONE_MORE = re.compile(r"\b(another|an extra|an additional)\b")
_FEWER = re.compile(rf"\b(?:{_N}(?: \w+)? (?:less|fewer)|(?:minus|subtract|knock off) {_N})\b")
_SET = re.compile(
    rf"\b(?:(?:make (?:that|it|them|those|the(?: \w+){{1,3}}?)"
    r"|(?:change|bump|cut|up|drop|reduce|increase)\b.*? to|meant?|only|just)"
    rf" (?:just |only |a |do |need |want )?(?:, press )?{_N}"
    rf"|{_N}\b.*\b(?:instead|in total|total|altogether|in all|enough|will do|plenty|is fine|not \d+))\b"
)
_CORRECTION = re.compile(
    r"\b(actually|wait|sorry|no|oops|rather|second thoughts?|changed my mind|correction|instead)\b"
)
_WORDS = {"once": 1, "twice": 2, "thrice": 3, "couple": 2, "dozen": 12}
_NOT_NAMES = word_set(
    "mind never cancel scrap scratch skip abort ignore disregard forget stop quit bother worry make change "
    "total altogether enough plenty fine extra additional further less fewer add sorry wait oops rather "
    "second thought thoughts correction task job thing things request everything whole alone said asked "
    "mean meant bump cut reduce increase minus subtract anymore longer good measure time times yeah yes "
    "hang hold hmm lot bit many much few"
)


class Amendment(Strict):
    """A change to the latest task that its words fit. If none does, `otherwise` is asked for."""

    change: Literal["add", "set", "cancel", "cancel all", "redirect"]
    number: int = 0
    about: tuple[str, ...] = ()  # nouns
    verb: str = ""
    target: str = ""
    room: str = ""
    otherwise: Task | None = None


def amendment(said: str, parts: list[Clause], tasks: list[Task]) -> Amendment | None:
    """`said` is the normalised text, and `tasks` what it would ask for if it amended nothing."""
    phrases = [phrase for clause in parts for phrase in clause.phrases if not phrase.is_pronoun]
    about = tuple(
        word for phrase in phrases for word in phrase.words if word not in _NOT_NAMES and word != "of"
    )
    meant = [verbs.meaning(word) for word in said.split()]
    verb = "press" if "press" in meant else ""
    task = tasks[0] if len(tasks) == 1 else None
    is_left = any(clause.verb == "leave" and not clause.related("on", "in", "to", "near") for clause in parts)
    if (_CANCEL.search(said) or is_left) and not any(
        task.total and task.total > 1 for task in tasks if "need" not in said
    ):
        return Amendment(
            change="cancel all" if _EVERYTHING.search(said) else "cancel", about=about, verb=verb
        )
    fields = {"about": tuple(task.object.split()) if task else about, "verb": verb, "otherwise": task}
    if more := _MORE.search(said):
        return Amendment(change="add", number=_number(more), **fields)
    if fewer := _FEWER.search(said):
        return Amendment(change="add", number=-_number(fewer), **fields)
    if _ONE_MORE.search(said):
        return Amendment(change="add", number=1, **fields)
    is_correcting = bool(_CORRECTION.search(said))
    if task and task.verb == "place" and is_correcting and not re.search(r"\d", said):
        return Amendment(change="redirect", target=task.target, room=task.room, **fields)
    if (total := _SET.search(said) or (is_correcting and re.search(rf"\b{_N}\b", said))) and len(tasks) < 2:
        is_whole = task and task.object and task.target and not (is_correcting or "total" in said)
        return None if is_whole else Amendment(change="set", number=_number(total), **fields)
    return None


def _number(match: re.Match[str]) -> int:
    word = next(group for group in match.groups() if group)
    return _WORDS.get(word) or int(word)
