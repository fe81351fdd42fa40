"""Ask: questions whose answer is no object, in a typed value and a sentence. No record is never a no."""

from dataclasses import replace
from datetime import datetime, time
from itertools import takewhile

from tagmem_ros.beliefs import Beliefs
from tagmem_ros.language import wording
from tagmem_ros.language.english import agreeing, is_many, sentence, the
from tagmem_ros.language.variants import one_of
from tagmem_ros.objects.identify import Identifier
from tagmem_ros.objects.tracks import Hop
from tagmem_ros.queries import Landmark, Period, Query
from tagmem_ros.query import account
from tagmem_ros.query.account import doubted
from tagmem_ros.query.answers import Explanation, FindRequest
from tagmem_ros.query.changes import change_between
from tagmem_ros.query.deeds import Deeds, is_going
from tagmem_ros.query.evidence import Evidence
from tagmem_ros.query.find import Finder
from tagmem_ros.query.locate import earlier
from tagmem_ros.query.past import Past
from tagmem_ros.query.stays import SILENCE, Stays
from tagmem_ros.sensors.clock import Clock
from tagmem_ros.store.database import Store
from tagmem_ros.store.log import Log

REFUSAL = (
    "I did not understand that. Ask where something is, whether or how often something was done, who did it,"
    " when or for how long, what was done in a day, or which rooms were looked in."
    " For what is left to do, call `progress`. Any other question needs a model: set vlm.provider."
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
        self._beliefs, self._identifier, self._evidence, self._finder = beliefs, identifier, evidence, finder
        stays = Stays(store, log, beliefs)
        self._deeds = Deeds(store, log, beliefs, finder, stays)
        self._past = Past(self._deeds, stays, evidence, clock)

    def ask(self, query: Query, request: FindRequest) -> Explanation:
        self._beliefs.maps.follow_writer()
        if query.asks in _OF_THINGS:
            return self._of_things(query, request)
        now = self._finder.now()
        query = _filled(query, now)
        period = query.period._replace(end=min(query.period.end, now)) if query.period else Period("", 0, now)
        if query.asks in ("visited", "unvisited"):
            told = self._past.rooms(query, period)
        elif query.asks == "account":
            told = self._past.account(query, period)
        elif query.asks == "how long" and query.items and not query.verb:
            told = self._how_long_there(query, period, request)
        elif query.asks != "other" and query.verb:
            told = self._past.deeds(query, period, request)
        else:
            return Explanation(REFUSAL, status="not_understood")
        unmet = [item.extreme or item.name for item in query.items if item.extreme or item.is_purpose]
        told = doubted(told, wording.unconfirmed(unmet + ["out of place"] * query.out_of_place))
        told = doubted(told, self._finder.gaps() if self._beliefs.is_behind() else "")
        return doubted(told, wording.misunderstood(query.unread))

    def _of_things(self, query: Query, request: FindRequest) -> Explanation:
        found = self._finder.find(request.model_copy(update={"asked": query}))
        evidence = self._evidence.entries(entry for match in found.matches for entry in match.entries[:1])
        told = Explanation(found.message, "", found.matches, evidence, found.status)
        if query.asks == "where" or not found.matches:
            return told
        if query.asks == "how many":
            sets = (m.object for m in found.matches if is_many(m.object) and not is_many(one_of(m.object)))
            is_of_sets = query.items and any(sets)
            told = replace(told, value=None if is_of_sets else len(found.matches))
            return doubted(told, "I do not know how many are in a set." if is_of_sets else "")
        if found.status == "found":
            return replace(told, answer=f"Yes. {told.answer}", value=True)
        anywhere = self._of_things(replace(query, asks="where", landmarks=()), request)
        is_elsewhere = not all(self._deeds.is_at(match.place, query.places) for match in anywhere.matches)
        # It stays unsure, since another one may be there.
        return replace(told, value=False if is_elsewhere and anywhere.status == "found" else None)

    def _how_long_there(self, query: Query, period: Period, request: FindRequest) -> Explanation:
        """At the place that is named, or else where it is. Without a period, the last time."""
        told = self._of_things(replace(query, asks="where", period=None, unread=()), request)
        found = self._identifier.of_instance(told.matches[0].instance) if told.matches else []
        if not found:
            return replace(told, status="not_found")
        track, name, stay = found[0].track, told.matches[0].object, list[Hop]()
        for hop in takewhile(lambda hop: hop.until > period.start, track.hops(period.end)):
            is_there = self._deeds.is_at(hop.place, query.places) and hop.status == "there"
            if is_there and (query.places or not change_between(track.now, hop)):
                stay.append(hop)
            elif stay and not query.period:
                break
        if not stay:
            return replace(told, answer=f"{account.no_record(period)} {told.answer}", status="not_found")
        seconds = float(sum(min(hop.until, period.end) - max(hop.stamp, period.start) for hop in stay))
        verb = agreeing("has been" if stay[0].stamp == track.now.stamp else "was", name)
        least = "at least " * (stay[-1].verb == "see" and stay[-1].stamp > period.start)
        there = wording.situation(self._evidence.match(earlier(found[0], stay[0]), is_now=False))
        length = f"{least}{account.duration(seconds)}{account.during(period)}"
        answer = f"{sentence(the(name))} {verb} {there} for {length}."
        answer += "" if told.status == "found" else f" {told.answer}"
        told = replace(
            told, answer=answer, value=seconds, evidence=self._evidence.entries(h.entry for h in stay)
        )
        unnoticed = {hop.stamp for hop in track.recent if hop.verb in ("see", "miss")}
        is_vague = any(hop.until in unnoticed and hop.until - hop.last_known > SILENCE for hop in stay)
        return doubted(told, "I do not know just when it left." * is_vague)


def is_for_a_model(query: Query, told: Explanation) -> bool:
    """Pictures may show a model more of things, but they make up for no missing record of a deed."""
    is_open = query.asks in _OF_THINGS or bool(query.unread) or told.status == "not_understood"
    return is_open and told.status != "found"


def _filled(query: Query, now: float) -> Query:
    """With what a question leaves unsaid."""
    if query.asks == "account":
        midnight = datetime.combine(datetime.fromtimestamp(now), time()).timestamp()
        return replace(query, period=query.period or Period("today", midnight, now))
    if query.verb == "be" and query.items and not query.actor:  # it is the thing that was somewhere
        query = replace(query, verb="")
    if is_going(query.verb) or (query.places and not (query.verb or query.items)):
        goals = tuple(Landmark("at", item.name) for item in query.items)
        return replace(query, verb=query.verb or "be", items=(), landmarks=query.landmarks + goals)
    if query.verb or not query.items or query.asks == "how long":
        return query
    return replace(query, verb="move" if query.changed or query.actor or query.asks == "who" else "see")
