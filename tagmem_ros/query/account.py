"""Records in words: one with its time, or a day's grouped and counted."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime

from tagmem_ros.language.english import ago, counted, sentence, the, where
from tagmem_ros.language.verbs import past, verb_key
from tagmem_ros.queries import Period
from tagmem_ros.query.answers import Explanation
from tagmem_ros.query.deeds import ROBOT, Deed
from tagmem_ros.sensors.clock import FIRST_DATE
from tagmem_ros.store.entries import Entry

NAMED = 6  # of a list; the rest are counted

_PAST = {"pick": "picked up", "place": "put down", "navigate": "went to", "give": "gave away"}


def doubted(told: Explanation, why: str) -> Explanation:
    """A planner that reads only the value must not hear a yes."""
    value = None if told.value is True else told.value
    return replace(told, answer=f"{why} {told.answer}", status="unsure", value=value) if why else told


def no_record(period: Period) -> str:
    return f"I have no record of that{during(period)}."


def none_lately(age: float) -> str:
    return f"I have no record of that since {ago(age)}. Name a period to look further back."


def during(period: Period) -> str:
    return period.words and f" {period.words}"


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


def listed(names: Iterable[str], joint: str = "and") -> str:
    *first, last = every = list(names)
    if len(every) > NAMED + 1:
        first, last = first[:NAMED], f"{len(every) - NAMED} more"
    return f"{', '.join(first)} {joint} {last}" if first else last


def quoted(deed: Deed, entry: Entry | None) -> str:
    """In the record's own words, unless only a track or a pose tells of it."""
    if entry and entry.kind == "text" and (entry.verb == "instruct" or not deed.lead):
        return f'"{entry.text}"' + (entry.robot and f" ({entry.robot})")
    if deed.verb == "navigate":
        return f"I was {where(deed.place)}."
    what = f"{_subject(deed.actor)} {_past(deed.verb)} {the(deed.object)}"
    what = f"{the(deed.object)} turned up" if deed.verb == "move" else what
    return sentence(f"{what} {where(deed.place)}".strip() + ".")


def summary(deeds: Iterable[Deed]) -> Iterator[str]:
    """A sentence for each actor and verb, in the order of their first deeds."""
    groups: dict[tuple[str, str], list[Deed]] = defaultdict(list)
    for deed in deeds:
        groups[deed.actor, "" if deed.status == "failed" else verb_key(deed.verb or "report")].append(deed)
    for (actor, key), group in groups.items():
        verb = group[0].verb
        names = [d.place.room or d.place.surface if d.verb == "navigate" else d.object for d in group]
        things = [the(name) if name else "something" if verb in _PAST else "" for name in names]
        if not key:
            tries = (f"{deed.verb} {deed.object and the(deed.object)}".strip() for deed in group)
            yield f"{_subject(actor)} failed to {_tally(tries)}."
        else:
            yield f"{_subject(actor)} {_past(verb)} {_tally(things) if any(things) else times(len(group))}."


def _tally(names: Iterable[str]) -> str:
    counts = Counter(name or "something" for name in names).most_common()
    return listed(name if n == 1 else f"{name} ({times(n)})" for name, n in counts)


def _subject(actor: str) -> str:
    return "I" if actor == ROBOT else sentence(actor)


def _past(verb: str) -> str:
    return _PAST.get(verb) or past(verb or "report")
