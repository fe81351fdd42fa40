"""Words for a time, such as "two days ago" and "this morning", as stamps. Days are the robot's local ones."""

import re
from datetime import datetime, time, timedelta

from tagmem_ros.queries import Period

HOUR, DAY = 3600.0, 86400.0
SECONDS = {"second": 1.0, "minute": 60.0, "hour": HOUR, "day": DAY, "week": 7 * DAY, "month": 30 * DAY}
SECONDS["year"] = 365 * DAY

_PARTS = {"morning": (4, 12), "afternoon": (12, 18), "evening": (17, 24), "night": (20, 30)}  # hours of a day
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_AMOUNTS = {"a": 1.0, "an": 1.0, "half an": 0.5, "half a": 0.5, "a couple of": 2.0, "a couple": 2.0}
_AMOUNTS |= {"a few": 3.0, "several": 3.0}

_SPAN = rf"(?P<amount>\d{{1,6}}(?:\.\d+)?|{'|'.join(_AMOUNTS)})? ?(?P<unit>{'|'.join(SECONDS)}|min|sec)s?"
_AGO = re.compile(rf"\b(?:about |around |roughly )?{_SPAN} (?:ago|back|earlier)\b")
_LATELY = re.compile(rf"\b(?:in|within|over|during) the (?:last|past) {_SPAN}\b")
_CALENDAR = re.compile(r"\b(?P<which>this|last) (?P<unit>week|month|year)\b")
_PART = "|".join(_PARTS)
_DAY = re.compile(
    rf"(?<!the )(?<!my )\b(?:(?P<day>(?:the )?day before yesterday|yesterday|today|tonight|last night"
    rf"|(?:on |last )(?:{'|'.join(_WEEKDAYS)}))(?: (?:in the )?(?P<part>{_PART}))?"
    rf"|(?:this|in the) (?P<part_of_today>{_PART}))\b(?!')"
)
_CLOCK = re.compile(
    r"\b(?:at|around) (?:(?P<named>noon|midday|midnight)|(?P<hour>\d\d?)(?: : (?P<minute>[0-5]\d))?"
    r"(?: ?(?P<half>[ap]m)| o clock)?)\b(?= *$| [,.?!]| on | last | this | in the | yesterday| today)"
)
_SINCE = re.compile(r"\b(since|earlier|from) $")


def period_in(said: str, now: float) -> tuple[Period | None, str]:
    """The time that some joined tokens name, and the rest of them."""
    day, clock = _DAY.search(said), _CLOCK.search(said)
    if found := _AGO.search(said):
        length, unit = _length(found)
        slack = max(unit, length if found["amount"] in ("a few", "several") else length / 5) / 2
        period = Period(found[0], now - length - slack, now - length + slack, now - length)
    elif found := _LATELY.search(said):
        period = Period(found[0], now - _length(found)[0], now)
    elif found := _CALENDAR.search(said):
        period = _calendar(found, now)
    elif clock and int(clock["hour"] or 0) < 24:
        found, period = clock, _at_clock(clock, _of_day(day, now) if day else None, now)
    elif day:
        found, period = day, _of_day(day, now)
    else:
        return None, said
    before, after = said[: found.start()], said[found.end() :]
    if since := _SINCE.search(before):
        before = before[: since.start()]
        period = Period(f"since {period.words}", period.start, now) if since[1] == "since" else period
    rest = _DAY.sub("", before + after) if found is clock else before + after
    return period, " ".join(rest.split())


def _length(found: re.Match[str]) -> tuple[float, float]:
    """And that of its unit."""
    unit = next(seconds for name, seconds in SECONDS.items() if name.startswith(found["unit"]))
    amount = found["amount"] or "a"
    return (_AMOUNTS.get(amount) or float(amount)) * unit, unit


def _midnight(stamp: float) -> datetime:
    return datetime.combine(datetime.fromtimestamp(stamp), time())


def _calendar(found: re.Match[str], now: float) -> Period:
    def first_day(day: datetime) -> datetime:
        if found["unit"] == "week":
            return day - timedelta(day.weekday())
        return day.replace(day=1, month=day.month if found["unit"] == "month" else 1)

    start = first_day(_midnight(now))
    if found["which"] == "this":
        return Period(found[0], start.timestamp(), now)
    return Period(found[0], first_day(start - timedelta(1)).timestamp(), start.timestamp())


def _of_day(found: re.Match[str], now: float) -> Period:
    today, said = _midnight(now), found["day"] or "today"
    back = 2 if "before" in said else 1 if said in ("yesterday", "last night") else 0
    if (weekday := said.split()[-1]) in _WEEKDAYS:
        back = (today.weekday() - _WEEKDAYS.index(weekday) - 1) % 7 + 1
    part = found["part"] or found["part_of_today"] or "night" * said.endswith("night")
    start, end = (today + timedelta(-back, hours=hour) for hour in _PARTS.get(part, (0, 24)))
    words = found[0].replace(weekday, weekday.capitalize()) if weekday in _WEEKDAYS else found[0]
    return Period(words, start.timestamp(), end.timestamp())


def _at_clock(found: re.Match[str], day: Period | None, now: float) -> Period:
    """The last time that the clock showed that, on the day if one is named."""
    hour = int(found["hour"] or 12 * (found["named"] != "midnight"))
    hours = [hour] if found["named"] or hour > 12 else [hour % 12, hour % 12 + 12]
    if found["half"] and hour <= 12:
        hours = [hours[found["half"] == "pm"]]
    last = _midnight(min(day.end, now) if day else now)
    times = [
        (last + timedelta(-back, hours=each, minutes=int(found["minute"] or 0))).timestamp()
        for back in (0, 1)
        for each in hours
    ]
    moment = max((each for each in times if each <= now and (not day or day.has(each))), default=max(times))
    return Period(
        f"{day.words} {found[0]}" if day else found[0], moment - HOUR / 4, moment + HOUR / 4, moment
    )
