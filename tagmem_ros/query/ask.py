"""Ask: questions whose answer is no object, in a typed value and a sentence. No record is never a no."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime, time
from itertools import islice, pairwise, takewhile

from tagmem_ros.beliefs import Beliefs
from tagmem_ros.language import wording
from tagmem_ros.language.english import agreeing, sentence, the
from tagmem_ros.language.names import name_key
from tagmem_ros.language.verbs import canonical
from tagmem_ros.objects.identify import Identifier
from tagmem_ros.parameters import PARAMETERS
from tagmem_ros.places.place import Place
from tagmem_ros.queries import Item, Landmark, Period, Query
from tagmem_ros.query import account
from tagmem_ros.query.answers import Answer, Explanation, FindRequest, Picture, Value
from tagmem_ros.query.changes import change_between
from tagmem_ros.query.deeds import ME, ROBOT, SOMEONE, Deed, Deeds
from tagmem_ros.query.evidence import Evidence
from tagmem_ros.query.find import Finder
from tagmem_ros.query.stays import Stay, Stays
from tagmem_ros.sensors.clock import Clock
from tagmem_ros.store.database import Store
from tagmem_ros.store.log import Log
from tagmem_ros.store.records import Snapshot

EVIDENCE = 12  # entries of one answer: the latest
REFUSAL = (
    "I did not understand that. Ask where something is, whether or how often something was done, who did it,"
    " when or for how long, what was done in a day, or which rooms were looked in."
    " Any other question needs a model: set vlm.provider."
)

_OF_THINGS = ("where", "whether", "how many")


class Asker:
    """Call it inside `Store.reading`."""

    def __init__(
        self,
        store: Store,
        log: Log,
        beliefs: Beliefs,
        identifier: Identifier,
        evidence: Evidence,
        finder: Finder,
        clock: Clock,
    ) -> None:
        self._log, self._beliefs, self._identifier = log, beliefs, identifier
        self._evidence, self._finder, self._clock = evidence, finder, clock
        self._deeds, self._stays = Deeds(store, log, beliefs, finder), Stays(store)

    def ask(self, query: Query, request: FindRequest) -> Explanation:
        self._beliefs.maps.follow_writer()
        if query.asks == "other":
            return Explanation(REFUSAL, status="not_understood")
        if query.asks in _OF_THINGS:
            return self._of_things(query, request)
        query, now = self._filled(query), self._clock.now()
        period = query.period or Period("", 0.0, now)
        told = self._of_the_past(query, period._replace(end=min(period.end, now)), request)
        doubts = wording.misunderstood(query.unread), self._finder.gaps() * self._beliefs.is_behind()
        return _doubted(told, " ".join(filter(None, doubts)))

    def _of_the_past(self, query: Query, period: Period, request: FindRequest) -> Explanation:
        if query.asks in ("visited", "unvisited"):
            return self._of_rooms(query, period)
        if query.asks == "account":
            return self._account(query, period)
        if query.asks == "how long":
            return self._how_long(query, period, request)
        answers = [self._of_deeds(query, item, period, request) for item in query.items or (None,)]
        if len(answers) == 1:
            return answers[0]
        statuses, values = ({getattr(each, name) for each in answers} for name in ("status", "value"))
        return Explanation(
            " ".join(each.answer for each in answers),
            matches=tuple(match for each in answers for match in each.matches),
            evidence=tuple(entry for each in answers for entry in each.evidence),
            status=statuses.pop() if len(statuses) == 1 else "unsure",
            value=values.pop() if len(values) == 1 else None,
        )

    def _filled(self, query: Query) -> Query:
        """With what a question leaves unsaid."""
        if query.asks == "account" and not query.period:
            midnight = datetime.combine(datetime.fromtimestamp(now := self._clock.now()), time())
            query = replace(query, period=Period("today", midnight.timestamp(), now))
        if query.verb == "be" or canonical(query.verb) == "navigate":  # then its object is a place
            goals = tuple(Landmark("at", item.name) for item in query.items)
            is_thing = query.verb == "be" and query.items and not query.actor
            query = (
                replace(query, verb="")
                if is_thing
                else replace(query, items=(), landmarks=query.landmarks + goals)
            )
        if not query.verb and query.asks != "account" and not (query.asks == "how long" and query.items):
            is_move = query.changed or query.actor or query.asks == "who"
            query = replace(query, verb="go" if not query.items else "move" if is_move else "see")
        return query

    def _of_things(self, query: Query, request: FindRequest) -> Explanation:
        found = self._find(query, request)
        told = Explanation(found.message, matches=found.matches, status=found.status)
        told = replace(told, evidence=self._entries(entry for m in found.matches for entry in m.entries[:1]))
        if query.asks == "where" or not found.matches:
            return told
        if query.asks == "how many":
            return replace(told, value=len(found.matches))
        if found.status == "found":
            return replace(told, answer=f"Yes. {told.answer}", value=True)
        anywhere = self._find(replace(query, asks="where", landmarks=()), request)
        is_elsewhere = anywhere.status == "found" and any(
            not self._deeds.is_at(match.place, said) for match in anywhere.matches for said in query.places
        )
        return replace(told, value=False if is_elsewhere else None)  # and unsure, as there may be another

    def _of_deeds(self, query: Query, item: Item | None, period: Period, request: FindRequest) -> Explanation:
        done = (deed for deed in self._records(query, item, period) if deed.status == "succeeded")
        if query.asks == "how often":
            deeds = list(done)
            deeds = [d for d in deeds if query.verb != "move" or d.verb != "pick" or d is deeds[0]]
        elif query.when == "original":
            deeds = list(done)[-1:]
        elif query.asks == "did":
            deeds = sorted(islice(done, EVIDENCE), key=lambda deed: bool(deed.doubts))[:1]
        else:
            deeds = list(islice(done, None if query.asks == "who" and query.period else 1))
        if not deeds:
            nearest = self._deeds.latest_about(query, item, period)
            told = self._quoting([nearest] if nearest else [], request)
            return replace(told, answer=f"{_no_record(period)} {told.answer}".strip(), status="not_found")
        doubts = [*dict.fromkeys(doubt for deed in deeds for doubt in deed.doubts)]
        if item and item.count != 1 and query.asks == "did":
            doubts.append(f"{item.count or 'all'} {item.name}")
        names = tuple(dict.fromkeys(deed.actor for deed in deeds))
        doubts += ["who it was"] * (query.asks == "who" and SOMEONE in names)
        # "Take" may mean "swallow", so a pick is quoted with no yes before it.
        yes = "" if doubts or query.unread or query.verb == "take" else "Yes."
        values: dict[str, tuple[Value, str]] = {
            "did": (True, yes),
            "when": (deeds[0].stamp, ""),
            "who": (names, sentence(f"{account.listed('I' if n == ROBOT else n for n in names)} did.")),
            "how often": (len(deeds), f"By my records, {account.times(len(deeds))}{_in(period)}."),
        }
        value, opening = values[query.asks]
        told = self._quoting(deeds, request)
        told = replace(told, answer=f"{opening} {told.answer}".strip(), status="found", value=value)
        if query.actor == ME:
            return _doubted(replace(told, value=None), "I do not know who is asking.")
        return _doubted(told, wording.unconfirmed(doubts))

    def _records(self, query: Query, item: Item | None, period: Period) -> Iterator[Deed]:
        if (stays := self._stays_of(query, period)) is None:
            return self._deeds.of(query, item, period)
        return (
            Deed(stay.stamp, stay.entry, "navigate", ROBOT, "", Place(stay.room), doubts=self._guessed(stay))
            for stay in stays
            if period.has(stay.stamp) or stay.is_unbroken
        )

    def _stays_of(self, query: Query, period: Period) -> Iterator[Stay] | None:
        """If the query is about this robot's being in a room."""
        is_own = query.actor in ("", ROBOT) and (query.verb == "be" or canonical(query.verb) == "navigate")
        if not is_own or len(query.landmarks) != 1 or not query.places:
            return None
        meaning = self._beliefs.vocabulary.meaning(query.places[0], "room")
        if not (meaning.names and meaning.sure) or meaning.attributes:
            return None
        rooms = set(map(name_key, meaning.names))
        return (stay for stay in self._stays.during(period) if name_key(stay.room) in rooms)

    def _guessed(self, stay: Stay) -> tuple[str, ...]:
        """The room, if only its looks tell that the robot was there."""
        snapshot = self._log.get(Snapshot, stay.entry)
        chance = self._beliefs.maps.guess(stay.entry, snapshot).chance if snapshot else 1.0
        chance *= self._beliefs.maps.places.sureness(Place(stay.room))
        return (stay.room,) * (chance < PARAMETERS.found)

    def _how_long(self, query: Query, period: Period, request: FindRequest) -> Explanation:
        """All together in a period. Without one, the last time."""
        if not query.verb:
            return self._how_long_there(query, period, request)
        limit = None if query.period else 1
        if (stays := self._stays_of(query, period)) is None:
            deeds = self._deeds.of(query, next(iter(query.items), None), period)
            pairs = (p for p in pairwise(deeds) if (p[0].status, p[1].status) == ("succeeded", "started"))
            spans = [(end.stamp - start.stamp, end.entry, end.doubts) for end, start in islice(pairs, limit)]
        else:
            spans = [
                (s.end - s.start, s.entry, self._guessed(s) + ("all of that time",) * (not s.is_unbroken))
                for s in islice(stays, limit)
            ]
        if not spans:
            return Explanation(_no_record(period), status="not_found")
        seconds = float(sum(span[0] for span in spans))
        answer = f"For {account.duration(seconds)}{_in(period) or ', the last time'}."
        told = Explanation(answer, evidence=self._entries(s[1] for s in spans), status="found", value=seconds)
        return _doubted(told, wording.unconfirmed([*dict.fromkeys(d for span in spans for d in span[2])]))

    def _how_long_there(self, query: Query, period: Period, request: FindRequest) -> Explanation:
        told = self._of_things(replace(query, asks="where", period=None, unread=()), request)
        found = self._identifier.of_instance(told.matches[0].instance) if told.matches else []
        if not found:
            return replace(told, status="not_found")
        track, match, stay = found[0].track, told.matches[0], []
        for hop in takewhile(lambda hop: hop.until > period.start, track.hops(period.end)):
            is_there = all(self._deeds.is_at(hop.place, said) for said in query.places)
            if hop.status == "there" and is_there and (query.places or not change_between(track.now, hop)):
                stay.append(hop)
            elif stay and not query.period:
                break
        if not stay:
            return replace(told, answer=f"{_no_record(period)} {told.answer}", status="not_found")
        seconds = float(sum(min(hop.until, period.end) - max(hop.stamp, period.start) for hop in stay))
        verb = agreeing("has been" if stay[0].stamp == track.now.stamp else "was", match.object)
        least = "at least " * (stay[-1].verb == "see" and stay[-1].stamp > period.start)
        there = sentence(f"{the(match.object)} {verb} {wording.where(stay[0].place)}")
        answer = f"{there} for {least}{account.duration(seconds)}{_in(period)}."
        answer += "" if told.status == "found" else f" {told.answer}"
        return replace(told, answer=answer, value=seconds, evidence=self._entries(hop.entry for hop in stay))

    def _account(self, query: Query, period: Period) -> Explanation:
        deeds = [deed for item in query.items or (None,) for deed in self._deeds.of(query, item, period)]
        deeds = sorted((deed for deed in deeds if deed.status != "started"), key=lambda deed: deed.stamp)
        sentences = list(account.account(deeds))
        is_own = query.actor in ("", ROBOT) and not (query.items or query.verb or query.landmarks)
        rooms = [stay.room for stay in self._stays.during(period) if period.has(stay.stamp)] if is_own else []
        if unreported := {*rooms} - {deed.place.room for deed in deeds if deed.verb == "navigate"}:
            sentences.append(f"I was in {account.listed(map(the, sorted(unreported)))}.")
        if not sentences:
            return Explanation(_no_record(period), status="not_found")
        told = Explanation(
            f"{sentence(period.words)}: {' '.join(sentences)}",
            evidence=self._entries(deed.entry for deed in reversed(deeds)),
            status="found",
            value=sum(deed.status == "succeeded" for deed in deeds),
        )
        if query.actor == ME:
            return _doubted(replace(told, value=None), "I do not know who is asking.")
        return _doubted(told, "Some of that is a guess." * any(deed.doubts for deed in deeds))

    def _of_rooms(self, query: Query, period: Period) -> Explanation:
        if query.actor not in ("", ROBOT):
            return Explanation("I only keep track of my own way.", status="not_found")
        names = [*self._beliefs.vocabulary.names("room"), *(r.name for r in self._beliefs.maps.places.rooms)]
        rooms = {name_key(name): name for name in names}
        if not rooms:
            return Explanation("I know of no rooms.", status="not_found")
        seen = {key for key, name in rooms.items() if self._stays.has_looked(name, period)}
        for stay in self._stays.during(period):
            if seen >= rooms.keys():
                break
            if period.has(stay.stamp):
                seen.add(name_key(stay.room))
        is_seen = query.asks == "visited"
        value = tuple(sorted(name for key, name in rooms.items() if (key in seen) == is_seen))
        which = (
            account.listed(map(the, value)) if value else "any room" if is_seen else "every room that I know"
        )
        answer = (
            f"I have {'' if is_seen == bool(value) else 'no record that I '}looked in {which}{_in(period)}."
        )
        told = Explanation(answer, status="found" if value or not is_seen else "not_found", value=value)
        more = [*(item.name for item in query.items if name_key(item.name) != "rooms"), *query.places]
        return _doubted(told, wording.unconfirmed(more))

    def _find(self, query: Query, request: FindRequest) -> Answer:
        return self._finder.find(request.model_copy(update={"asked": query}))

    def _quoting(self, deeds: list[Deed], request: FindRequest) -> Explanation:
        """The first of some records with its time, and all as evidence."""
        if not deeds:
            return Explanation("")
        deed, evidence = deeds[0], self._entries(deed.entry for deed in deeds)
        matches = [self._evidence.match(deed.lead, is_now=False)] if deed.lead else []
        is_quoted = evidence and (evidence[0].entry.verb == "instruct" or not deed.lead)
        text = f'"{evidence[0].entry.text}"' if is_quoted else f"{sentence(account.told(deed))}."
        when = account.at_time(deed.stamp, self._clock.age(deed.stamp))
        return Explanation(f"{when}: {text}", "", self._evidence.illustrated(matches, request), evidence)

    def _entries(self, ids: Iterable[int]) -> tuple[Picture, ...]:
        return tuple(
            Picture(each, None) for each in self._beliefs.entries.get(islice(dict.fromkeys(ids), EVIDENCE))
        )


def is_for_a_model(query: Query, told: Explanation) -> bool:
    """Pictures may show a model more of things, but they make up for no missing record of a deed."""
    return told.status != "found" and (query.asks in (*_OF_THINGS, "other") or bool(query.unread))


def _doubted(told: Explanation, why: str) -> Explanation:
    """A planner that reads only the value must not hear a yes."""
    if not why:
        return told
    return replace(
        told, answer=f"{why} {told.answer}", status="unsure", value=None if told.value is True else told.value
    )


def _in(period: Period) -> str:
    return period.words and f" {period.words}"


def _no_record(period: Period) -> str:
    return f"I have no record of that{_in(period)}."
