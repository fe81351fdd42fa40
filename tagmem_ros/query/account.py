"""Records in words: one with its time, or a day's grouped and counted."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime

from tagmem_ros.language.english import ago, counted, sentence, the
from tagmem_ros.language.verbs import verb_key
from tagmem_ros.language.wording import where
from tagmem_ros.query.deeds import ROBOT, Deed
from tagmem_ros.sensors.clock import FIRST_DATE

NAMED = 6  # of a list; the rest are counted

_PAST = {
    "pick": "picked up",
    "place": "put down",
    "navigate": "went to",
    "see": "saw",
    "miss": "did not find",
}
_PAST |= {
    "give": "gave away",
    "eat": "ate",
    "feed": "fed",
    "sweep": "swept",
    "throw": "threw",
    "make": "made",
}
_PAST |= {"drink": "drank", "hold": "held", "wake": "woke"}
_AS_IT_IS = {*_PAST.values(), "put", "cut", "shut", "read", "set"}


def at_time(stamp: float, age: float) -> str:
    """ "At 08:02, 3 hours ago". The date is given if that was not today."""
    if stamp < FIRST_DATE:
        return sentence(ago(age))
    then = datetime.fromtimestamp(stamp)
    is_today = then.date() == datetime.fromtimestamp(stamp + age).date()
    return f"At {then:%H:%M}{'' if is_today else f' on {then:%Y-%m-%d}'}, {ago(age)}"


def duration(seconds: float) -> str:
    minutes, hours = round(seconds / 60), round(seconds / 3600)
    days = (hours // 24, "day"), (hours % 24, "hour")
    parts = days if hours >= 48 else ((minutes // 60, "hour"), (minutes % 60, "minute"))
    return " ".join(counted(*part) for part in parts if part[0]) or counted(round(seconds), "second")


def times(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count, f"{count} times")


def listed(names: Iterable[str]) -> str:
    *first, last = every = list(names)
    if len(every) > NAMED + 1:
        first, last = first[:NAMED], f"{len(every) - NAMED} more"
    return f"{', '.join(first)} and {last}" if first else last


def told(deed: Deed) -> str:
    """For a record that has no sentence of its own."""
    thing, there = the(deed.object), where(deed.place)
    if deed.verb == "move":
        return f"{thing} turned up {there}"
    return f"{_subject(deed.actor)} {_past(deed.verb)} {thing} {there}"


def account(deeds: Iterable[Deed]) -> Iterator[str]:
    """A sentence for each actor and verb, in the order of their first deeds."""
    groups: dict[tuple[str, str], list[Deed]] = defaultdict(list)
    for deed in deeds:
        groups[deed.actor, verb_key(deed.verb) if deed.status == "succeeded" else deed.status].append(deed)
    for (actor, key), group in groups.items():
        if key == "failed":
            tries = Counter(" ".join(filter(None, (d.verb, d.object and the(d.object)))) for d in group)
            yield f"{_subject(actor)} failed to {_tally(tries)}."
        elif key != "started":
            objects = (
                d.object or d.place.room or d.place.surface if key == "navigat" else d.object for d in group
            )
            things = Counter(the(name) if name else "something" for name in objects)
            what = times(len(group)) if set(things) == {"something"} and key not in _PAST else _tally(things)
            yield f"{_subject(actor)} {_past(group[0].verb)} {what}."


def _tally(names: Counter[str]) -> str:
    return listed(name if n == 1 else f"{name} ({times(n)})" for name, n in names.most_common())


def _subject(actor: str) -> str:
    return "I" if actor == ROBOT else sentence(actor)


def _past(verb: str) -> str:
    first, *rest = verb.split() or ["report"]
    if first in _PAST or first in _AS_IT_IS or first.endswith("ed"):
        return " ".join([_PAST.get(first, first), *rest])
    root = re.sub(r"^([^aeiou]*[aeiou])([bgmnpt])$", r"\1\2\2", re.sub(r"(?<![aeiou])y$", "i", first))
    return " ".join([f"{root.removesuffix('e')}ed", *rest])
