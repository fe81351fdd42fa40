"""Words for a time, such as "two days ago" and "this morning", as stamps. Days are the robot's local ones."""

import re
from datetime import datetime, time, timedelta

from text_to_num import alpha2digit

from tagmem_ros.queries import Period

HOUR, DAY = 3600.0, 86400.0
SECONDS = {"second": 1.0, "minute": 60.0, "hour": HOUR, "day": DAY, "week": 7 * DAY, "month": 30 * DAY}
SECONDS["year"] = 365 * DAY

_PARTS = {"morning": (4, 12), "afternoon": (12, 18), "evening": (17, 24), "night": (20, 30)}  # hours of a day
_AMOUNTS = {"a": 1.0, "an": 1.0, "half an": 0.5, "half a": 0.5, "couple": 2.0, "few": 3.0, "several": 3.0}
_DAYS_BACK = {"": 0, "today": 0, "day": 0, "this": 0, "to": 0, "last": 1, "yesterday": 1, "over": 1}

_IDLE = re.compile(
    r"\b(?:the|about|around|roughly|earlier(?= )|just|on|at|in|within|over|during|for|all|of|so far"
    r"|o'?\s?clock|some ?time|a(?= couple| few))\b"
)
_BOUNDS = re.compile(r"(?:between|from) (.+) (?:and|to|until) (.+)|(since|from|after|before|until) (.+)")
_SPAN = rf"(?P<amount>\d{{1,6}}(?:\.\d+)?|{'|'.join(_AMOUNTS)})? ?(?P<unit>{'|'.join(SECONDS)}|min|sec)s?"
_CALENDAR = re.compile(r"(this|last) (week|month|year)")
_LENGTH = re.compile(rf"(?P<lately>last |past )?{_SPAN}(?(lately)| (?:ago|back|earlier))")
_PART = re.compile(rf"({'|'.join(_PARTS)})\b")
_CLOCK = re.compile(
    r"\b(?:(?P<named>noon|midday|midnight)|(?P<hour>[01]?\d|2[0-3])(?:[:.](?P<minute>[0-5]\d))?"
    r"(?: ?(?P<half>[ap]) ?m)?)\b(?! ?(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|\d))"
)
_MONTH = re.compile(r"\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\w* \d")


def period_of(said: str, now: float) -> Period | None:
    """None unless every word is understood: the memory does not know when lunch was."""
    period = _period(" ".join(alpha2digit(_IDLE.sub("", said), "en", threshold=0).split()), now)
    words = re.sub(r"\b(?:mon|tues|wednes|thurs|fri|satur|sun)day\b", lambda day: day[0].title(), said)
    return period._replace(words=words) if period else None


def _period(said: str, now: float) -> Period | None:
    if found := _BOUNDS.fullmatch(said):
        first, last = (_period(each or found[4], now) for each in found.groups()[:2])
        if not (first and last):
            return None
        start, end = first.moment or first.start, last.moment or last.end
        spans = {"since": (start, now), "after": (end, now), "before": (0.0, start), "until": (0.0, end)}
        return Period("", *spans.get(found[3], (start, end)))
    if found := _CALENDAR.fullmatch(said):
        start = _first_day(_midnight(now), found[2]).timestamp()
        before = _first_day(_midnight(start - 1), found[2]).timestamp()
        return Period("", start, now) if found[1] == "this" else Period("", before, start)
    if found := _LENGTH.fullmatch(said):
        unit = next(seconds for name, seconds in SECONDS.items() if name.startswith(found["unit"]))
        length = (_AMOUNTS.get(amount := found["amount"] or "a") or float(amount)) * unit
        slack = max(unit, length if amount in ("few", "several") else length / 5) / 2
        then = now - length
        return Period("", then, now) if found["lately"] else Period("", then - slack, then + slack, then)
    clock, part = None if _MONTH.search(said) else _CLOCK.search(said), _PART.search(said)
    day = _PART.sub("", said.replace(clock[0], "", 1) if clock else said).strip()
    if not (midnight := _day(day, now)) or not said:
        return None
    start, end = (
        (midnight + timedelta(hours=n)).timestamp() for n in _PARTS.get(part[1] if part else "", (0, 24))
    )
    return (
        _at_clock(clock, start if day or part else now - DAY, min(end, now))
        if clock
        else Period("", start, end)
    )


def _day(said: str, now: float) -> datetime | None:
    """Its first moment. A weekday or a date is the latest before today."""
    today = _midnight(now)
    if (back := 2 if said == "day before yesterday" else _DAYS_BACK.get(said)) is not None:
        return today - timedelta(back)
    if not re.search(
        r"\d.*[a-z]|[a-z].*\d|\d-\d|day$", said
    ):  # the library would take a month for a day of it
        return None
    from dateparser import parse  # it takes a third of a second to load

    settings = {"RELATIVE_BASE": today, "PREFER_DATES_FROM": "past", "PARSERS": ["absolute-time"]}
    day = parse(said.removeprefix("last "), languages=["en"], settings=settings)
    return datetime.combine(day, time()) if day and day.year > 1970 and day.date() <= today.date() else None


def _midnight(stamp: float) -> datetime:
    return datetime.combine(datetime.fromtimestamp(stamp), time())


def _first_day(day: datetime, unit: str) -> datetime:
    if unit == "week":
        return day - timedelta(day.weekday())
    return day.replace(day=1, month=day.month if unit == "month" else 1)


def _at_clock(clock: re.Match[str], start: float, end: float) -> Period | None:
    """The last time in a span at which the clock showed that."""
    hour = int(clock["hour"] or 12 * (clock["named"] != "midnight"))
    hours = [hour] if clock["named"] or hour > 12 else [hour % 12, hour % 12 + 12]
    if clock["half"] and hour <= 12:
        hours = [hours[clock["half"] == "p"]]
    times = (
        (_midnight(end) + timedelta(-back, hours=each, minutes=int(clock["minute"] or 0))).timestamp()
        for back in (0, 1)
        for each in hours
    )
    moment = max((each for each in times if start <= each <= end), default=None)
    return Period("", moment - HOUR / 4, moment + HOUR / 4, moment) if moment else None
