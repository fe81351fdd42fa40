"""Answers from the records of deeds and stays."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice, pairwise, tee

from tagmem_ros.language import wording
from tagmem_ros.language.english import sentence, the
from tagmem_ros.language.names import name_key
from tagmem_ros.queries import Item, Period, Query
from tagmem_ros.query import account
from tagmem_ros.query.account import doubted, during
from tagmem_ros.query.answers import Explanation, FindRequest, Value
from tagmem_ros.query.deeds import ME, ROBOT, SOMEONE, UNREAD, Deed, Deeds
from tagmem_ros.query.evidence import Evidence
from tagmem_ros.query.stays import Stays
from tagmem_ros.sensors.clock import Clock

TRIES = 20  # of the latest records, among which a sure one is sought for a yes


class Past:
    """Each method takes the query's period, or all time if it has none. Call it inside `Store.reading`."""

    def __init__(self, deeds: Deeds, stays: Stays, evidence: Evidence, clock: Clock) -> None:
        self._deeds, self._stays, self._evidence, self._clock = deeds, stays, evidence, clock

    def deeds(self, query: Query, period: Period, request: FindRequest) -> Explanation:
        """Did, when, who, how often and how long. Several things have a value if it is the same for all."""
        answers = [self._of_item(query, item, period, request) for item in query.items or (None,)]
        statuses, values = {each.status for each in answers}, {each.value for each in answers}
        return Explanation(
            " ".join(each.answer for each in answers),
            matches=tuple(match for each in answers for match in each.matches),
            evidence=tuple(entry for each in answers for entry in each.evidence),
            status=statuses.pop() if len(statuses) == 1 else "unsure",
            value=values.pop() if len(values) == 1 else None,
        )

    def account(self, query: Query, period: Period) -> Explanation:
        deeds = [deed for item in query.items or (None,) for deed in self._deeds.of(query, item, period)]
        deeds = [deed for deed in deeds if deed.status != "started"]
        sentences = list(account.summary(reversed(deeds)))
        is_own = query.actor in ("", ROBOT) and not (query.items or query.verb or query.landmarks)
        rooms = (
            {stay.room for stay in self._stays.during(period) if period.has(stay.stamp)} if is_own else set()
        )
        if unreported := rooms - {deed.place.room for deed in deeds if deed.verb == "navigate"}:
            sentences.append(f"I was in {account.listed(map(the, sorted(unreported)))}.")
        if not sentences:
            return Explanation(account.no_record(period), status="not_found")
        told = Explanation(
            f"{sentence(period.words or 'then')}: {' '.join(sentences)}",
            evidence=self._evidence.entries(deed.entry for deed in deeds),
            status="found",
            value=sum(deed.status == "succeeded" for deed in deeds),
        )
        return _qualified(told, query, [doubt for deed in deeds for doubt in deed.doubts])

    def rooms(self, query: Query, period: Period) -> Explanation:
        if query.actor not in ("", ROBOT) or not (rooms := self._stays.rooms(period)):
            return Explanation(account.no_record(period), status="not_found")
        is_seen = query.asks == "visited"
        value = tuple(sorted(name for name in rooms if rooms[name] == is_seen))
        named = account.listed(map(the, value), "and" if is_seen else "or") if value else ""
        which = named or ("any room" if is_seen else "every room I know")
        opening = "I have" if is_seen == bool(value) else "I have no record that I"
        answer = f"{opening} looked in {which}{during(period)}."
        told = Explanation(answer, status="found" if value or not is_seen else "not_found", value=value)
        things = [item.name for item in query.items if name_key(item.name) != name_key("room")]
        return doubted(told, wording.unconfirmed([*things, *query.places]))

    def _of_item(self, query: Query, item: Item | None, period: Period, request: FindRequest) -> Explanation:
        records, again = tee(self._deeds.of(query, item, period))
        if not (deeds := _chosen(query, records)):
            nearest = self._deeds.nearest(query, item, period)
            told = self._quoting([nearest], request) if nearest else Explanation("")
            unread = next((each for each in again if each.status == UNREAD), None)
            none = account.none_lately(self._clock.age(unread.stamp)) if unread else account.no_record(period)
            return replace(told, answer=f"{none} {told.answer}".strip(), status="not_found")
        doubts = [doubt for deed in deeds for doubt in deed.doubts]
        if item and item.count != 1 and query.asks == "did":
            doubts.append(f"{item.count or 'all the'} {item.name}")
        if query.asks == "who" and any(deed.actor == SOMEONE for deed in deeds):
            doubts.append("who it was")
        value, opening = _value(query, deeds, period)
        told = self._quoting(deeds, request)
        # "Take" may mean "swallow", so a pick is quoted with no yes before it.
        opening = (
            "Yes." if value is True and not (doubts or query.unread or query.verb == "take") else opening
        )
        told = replace(told, answer=f"{opening} {told.answer}".strip(), status="found", value=value)
        return _qualified(told, query, doubts)

    def _quoting(self, deeds: list[Deed], request: FindRequest) -> Explanation:
        """The first of some records with its time, and all as evidence."""
        deed, evidence = deeds[0], self._evidence.entries(deed.entry for deed in deeds)
        matches = [self._evidence.match(deed.lead, is_now=False)] if deed.lead else []
        text = account.quoted(deed, evidence[0].entry if evidence else None)
        when = account.at_time(deed.stamp, self._clock.age(deed.stamp))
        return Explanation(f"{when}: {text}", "", self._evidence.illustrated(matches, request), evidence)


def _chosen(query: Query, deeds: Iterator[Deed]) -> list[Deed]:
    """Those that the answer rests on. Without a period, that is the last one, except in a count."""
    done = (
        deed for deed in (_timed(deeds) if query.asks == "how long" else deeds) if deed.status == "succeeded"
    )
    if query.asks == "how often":  # a pick and its placing are one move
        return [
            deed for at, deed in enumerate(done) if not (at and (query.verb, deed.verb) == ("move", "pick"))
        ]
    if query.when == "original":
        return list(done)[-1:]
    if query.asks == "did":
        tried = []
        for deed in islice(done, TRIES):
            if not deed.doubts:
                return [deed]
            tried.append(deed)
        return tried[:1]
    return list(islice(done, None if query.period and query.asks != "when" else 1))


def _timed(deeds: Iterator[Deed]) -> Iterator[Deed]:
    """Stays, and deeds whose start was reported."""
    for deed, before in pairwise(chain(deeds, [None])):
        if deed and deed.seconds is not None:
            yield deed
        elif deed and before and before.status == "started":
            yield deed._replace(seconds=deed.stamp - before.stamp)


def _value(query: Query, deeds: list[Deed], period: Period) -> tuple[Value, str]:
    """And the sentence that says it, where the record does not."""
    if query.asks == "who":
        names = tuple(dict.fromkeys(deed.actor for deed in deeds))
        return names, sentence(f"{account.listed('I' if each == ROBOT else each for each in names)} did.")
    if query.asks == "how often":
        return len(deeds), f"By my records, {account.times(len(deeds))}{during(period)}."
    if query.asks == "how long":
        seconds = float(sum(deed.seconds or 0 for deed in deeds))
        return seconds, f"For {account.duration(seconds)}{during(period) or ', the last time'}."
    return (deeds[0].stamp if query.asks == "when" else True), ""


def _qualified(told: Explanation, query: Query, doubts: list[str]) -> Explanation:
    if query.actor == ME:
        return doubted(replace(told, value=None), "I do not know who is asking.")
    return doubted(told, wording.unconfirmed(list(dict.fromkeys(doubts))))
