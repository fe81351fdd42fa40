"""The records of what was done: by the reports, and by the tracks for what only pictures or people told."""

import heapq
from collections.abc import Iterable, Iterator
from itertools import chain, groupby, islice, pairwise
from typing import NamedTuple

from tagmem_ros.beliefs import Beliefs
from tagmem_ros.language.names import name_key, words
from tagmem_ros.language.sentences import steps
from tagmem_ros.language.verbs import canonical, is_parting, verb_key
from tagmem_ros.objects.candidates import LIKELY, Candidate
from tagmem_ros.objects.states import MAX_TWINS
from tagmem_ros.objects.tracks import Hop
from tagmem_ros.parameters import PARAMETERS
from tagmem_ros.places.place import Place
from tagmem_ros.queries import Item, Period, Query
from tagmem_ros.query.changes import change_between
from tagmem_ros.query.descriptions import unconfirmed
from tagmem_ros.query.find import Finder
from tagmem_ros.query.locate import Lead, earlier
from tagmem_ros.query.stays import Stays
from tagmem_ros.store.database import Store
from tagmem_ros.store.entries import Facet, tag
from tagmem_ros.store.log import Log
from tagmem_ros.store.records import Action
from tagmem_ros.store.vocabulary import is_at

ROBOT, SOMEONE, ME = "robot", "someone", "me"
UNREAD = "unread"  # the status of a mark among deeds: not all records before its stamp were read
REACH = 300  # records that are read for the last time of something, unless the question has a period

# The recorded verbs that bear out one that is asked about. Any other is borne out only by itself.
_BORNE_OUT = {
    **dict.fromkeys(["pick", "pick up", "grab"], ("pick",)),
    **dict.fromkeys(["place", "put", "put down"], ("place",)),
    **dict.fromkeys(["go", "be", "visit", "enter"], ("navigate",)),
    **dict.fromkeys(["press", "push"], ("press",)),
    **dict.fromkeys(["see", "find"], ("see",)),
    **dict.fromkeys(["bring", "carry", "fetch", "get"], ("place", "give", "carry")),
    "take": ("pick", "swallow", "consume"),
    "move": ("pick", "place", "carry", "move"),
    "give": ("give", "hand over"),
}
_OF_TRACKS = {"pick", "place", "see", "carry", "move"}
_PLACES: tuple[Facet, ...] = ("room", "surf")
_NO_DEEDS = ("see", "miss", "instruct")


class Deed(NamedTuple):
    stamp: float
    entry: int
    verb: str  # canonical. "move" is of what only turned up elsewhere.
    actor: str  # ROBOT for this one, and SOMEONE for a person with no name
    object: str = ""
    place: Place = Place()
    status: str = "succeeded"
    seconds: float | None = None  # that it took, if known
    lead: Lead | None = None  # if it comes from a track
    doubts: tuple[str, ...] = ()  # what was asked, and is not borne out


class Deeds:
    """Call it inside `Store.reading`. Only as many records are read as the caller takes."""

    def __init__(self, store: Store, log: Log, beliefs: Beliefs, finder: Finder, stays: Stays) -> None:
        self._store, self._log, self._beliefs, self._finder, self._stays = store, log, beliefs, finder, stays

    def of(self, query: Query, item: Item | None, period: Period) -> Iterator[Deed]:
        """Those that a query may mean, newest first, whether or not they succeeded."""
        if rooms := self._rooms(query):
            yield from self._in_rooms(rooms, query, period)
            return
        known = self._beliefs.vocabulary.meaning
        if not all(known(each, "room").names or known(each, "surf").names for each in query.places):
            return
        for deed in self._records(query, item, period):
            doubts = (
                self._of_verb(deed, query, item),
                _of_actor(deed, query.actor),
                self._of_place(deed, query),
            )
            if None not in doubts or deed.status == UNREAD:
                yield deed._replace(doubts=(*deed.doubts, *filter(None, doubts)))

    def nearest(self, query: Query, item: Item | None, period: Period) -> Deed | None:
        """Where no record fits: the last thing that anyone did with the object, or said of it."""
        if not item:
            return None
        noun = tag("word", "".join(words(item.name)[-1:]))
        said = self._beliefs.entries.tagged(noun, period.start, period.end, 1)
        deeds = [Deed(each.stamp, each.id, each.verb, SOMEONE) for each in said]
        deeds += (
            e for e in islice(self.of(Query(period=query.period), item, period), 1) if e.status != UNREAD
        )
        return max(deeds, key=_order, default=None)

    def is_at(self, place: Place, names: Iterable[str]) -> bool:
        return all(is_at(place, each, exactly=self._beliefs.vocabulary.has("surf", each)) for each in names)

    def _rooms(self, query: Query) -> set[str]:
        """The keys of the room, if the query is about this robot's being in one."""
        is_own = query.actor in ("", ROBOT) and is_going(query.verb) and query.asks != "who"
        meaning = self._beliefs.vocabulary.meaning("".join(query.places), "room")
        is_room = len(query.landmarks) == 1 and meaning.sure and not meaning.attributes
        return set(map(name_key, meaning.names)) if is_own and is_room else set()

    def _in_rooms(self, rooms: set[str], query: Query, period: Period) -> Iterator[Deed]:
        is_summed = query.asks in ("how long", "how often")
        met = (self._beliefs.entries.tagged(f"room={key}", 0.0, period.end, 1) for key in rooms)
        if _is_of_the_last(query) and not any(met):  # only a step amid a long sentence can tell of it
            latest = self._beliefs.entries.latest("text", 0.0, period.end, REACH)
            period = period._replace(start=latest[-1].stamp if len(latest) == REACH else period.start)
            yield from [Deed(period.start, 0, "", "", status=UNREAD)] * bool(period.start)
        for stay in self._stays.during(period):
            is_inside = period.has(stay.stamp)
            if name_key(stay.room) in rooms and (is_inside or query.asks == "how long" or stay.is_unbroken):
                doubts = (stay.room,) * self._stays.is_guessed(stay)
                doubts += ("all of that time",) * (is_summed and not stay.is_unbroken)
                deed = Deed(stay.stamp, stay.entry, "navigate", ROBOT, place=Place(stay.room), doubts=doubts)
                yield deed._replace(seconds=stay.end - stay.start)

    # Each of these gives None if the deed is not the one asked about, or else the words that are in doubt.

    def _of_verb(self, deed: Deed, query: Query, item: Item | None) -> str | None:
        asked, key = query.verb, verb_key(deed.verb)
        if not asked:
            return None if deed.verb in _NO_DEEDS else ""
        if key in map(verb_key, _BORNE_OUT.get(asked, ())) or (
            item and key == verb_key(f"{asked} {item.name}")
        ):
            return ""
        if key != verb_key(asked) and not (is_parting(deed.verb) and is_parting(canonical(asked))):
            return None
        if key == verb_key(asked) and canonical(asked) == asked:
            return ""
        # To drop is to place, but a placing does not show that anything was dropped.
        action = self._log.get(Action, deed.entry)
        said = words(f"{action.verb} {action.text}") if action else []
        return (
            "" if all(any(s.startswith(word.rstrip("ey")) for s in said) for word in words(asked)) else asked
        )

    def _of_place(self, deed: Deed, query: Query) -> str | None:
        places = query.places + (query.named("from") if deed.verb == "pick" else ())
        unmet = (f"{each.relation} {each.name}" for each in query.landmarks if each.name not in places)
        return ", ".join(unmet) if self.is_at(deed.place, places) else None

    def _records(self, query: Query, item: Item | None, period: Period) -> Iterator[Deed]:
        """Of the item, or else of the verb. Beyond REACH, only the latest of the verb and of each place."""
        known, acts = self._beliefs.vocabulary.meaning, [tag("act", verb) for verb in _verbs(query.verb)]
        if item:
            meaning = known(item.name)
            tags = [tag("obj", name) for name in meaning.names + meaning.wider]
            tags.append(tag("act", f"{query.verb} {item.name}"))
        else:  # an entry is tagged with the last of its verbs, so those of a period are read one by one
            tags = [] if query.period else acts
        deeds = self._reported(query, item, self._entries(tags, query, period))
        if item and (not query.verb or _OF_TRACKS.intersection(_verbs(query.verb))):
            found = self._finder.candidates(item, period.start, MAX_TWINS)
            tracked = (_tracked(each, item, query, period) for each in found if each.chance >= LIKELY)
            deeds = _once(heapq.merge(deeds, *tracked, key=_order, reverse=True))
        yield from islice(deeds, REACH if _is_of_the_last(query) else None)
        if unread := next(deeds, None):
            yield Deed(unread.stamp, 0, "", "", status=UNREAD)
            tags = acts + [tag(facet, name) for facet in _PLACES for name in query.places]
            older = self._entries(tags, query, period._replace(end=unread.stamp), REACH) if tags else ()
            yield from self._reported(query, item, older)

    def _reported(self, query: Query, item: Item | None, entries: Iterable[int]) -> Iterator[Deed]:
        meaning = self._beliefs.vocabulary.meaning(item.name if item else "")
        names = {name_key(name) for name in meaning.names + meaning.wider}
        doubts = (item.name,) if item and (meaning.attributes or not meaning.sure) else ()
        whole = f"{query.verb} {item.name}" if item else ""  # a verb such as "water_plants"
        for entry_id in entries:
            for deed in self._steps(entry_id):
                if not item or verb_key(deed.verb) == verb_key(whole):
                    yield deed
                elif name_key(deed.object) in names:
                    yield deed._replace(doubts=deed.doubts + doubts)

    def _entries(self, tags: list[str], query: Query, period: Period, limit: int = -1) -> Iterator[int]:
        """With any of the tags, if there are some: up to a `limit` for each."""
        skipped = "'instruct'" if "see" in _verbs(query.verb) else "'instruct', 'see', 'miss'"
        rows = (
            "tags AS dated CROSS JOIN entries ON id = entry WHERE tag"
            if tags
            else "entries AS dated WHERE kind"
        )
        sql = (
            f"SELECT dated.stamp, {'entry' if tags else 'id'} FROM {rows} = ? AND verb NOT IN ({skipped})"
            f" AND dated.stamp BETWEEN ? AND ? ORDER BY 1 DESC, 2 DESC LIMIT {limit}"
        )
        streams = [self._store.db.execute(sql, (key, period.start, period.end)) for key in tags or ["text"]]
        return (entry_id for (_, entry_id), _ in groupby(heapq.merge(*streams, reverse=True)))

    def _steps(self, entry_id: int) -> Iterator[Deed]:
        """Last first."""
        action, maps = self._log.get(Action, entry_id), self._beliefs.maps
        (entry,) = self._beliefs.entries.get([entry_id])
        told = steps(action, maps.places_for(entry_id)) if action else []
        for step in reversed(told):
            at = entry if step is told[-1] else maps.locate(entry_id, step)[0]
            name = step.object or (entry.objects[-1] if entry.objects else "")
            is_guess = step.source == "model" or step.confidence < PARAMETERS.found
            yield Deed(
                entry.stamp,
                entry_id,
                step.verb,
                _actor(step.actor, entry.robot),
                "" if step.verb == "navigate" else name,
                Place(at.room, at.surface),
                step.status,
                doubts=("that record",) * is_guess,
            )


def is_going(verb: str) -> bool:
    return "navigate" in _verbs(verb)


def _is_of_the_last(query: Query) -> bool:
    """A count, the first time and a named period need all records."""
    return not query.period and query.asks != "how often" and query.when != "original"


def _verbs(asked: str) -> tuple[str, ...]:
    return (*_BORNE_OUT.get(asked, ()), canonical(asked)) if asked else ()


def _tracked(found: Candidate, item: Item, query: Query, period: Period) -> Iterator[Deed]:
    """A deed for each hop. If the question is of seeing, that is the hop's last sighting."""
    is_sighting = "see" in _verbs(query.verb)
    for hop, before in pairwise(chain(found.track.hops(period.end), [None])):
        if not hop or hop.until < period.start:
            return
        stamp, entry, verb, actor = _deed_at(hop, before, is_sighting=is_sighting)
        if verb in _OF_TRACKS and period.has(stamp):
            lead = earlier(found, hop)
            is_sure = lead.probability >= PARAMETERS.found and not unconfirmed(item, found)
            doubts = (item.name,) * (not is_sure) + ("each time",) * (
                is_sighting and query.asks == "how often"
            )
            yield Deed(stamp, entry, verb, actor, found.name, hop.place, lead=lead, doubts=doubts)


def _deed_at(hop: Hop, before: Hop | None, *, is_sighting: bool) -> tuple[float, int, str, str]:
    state = hop.state
    if is_sighting:
        verb = "see" if hop.is_present and (state.is_seen or hop.verb != "carry") else ""
        return state.seen, state.entry, verb, _actor("" if state.is_seen else state.actor, state.robot)
    if hop.verb != "see":
        return hop.stamp, hop.entry, hop.verb, _actor(hop.actor, hop.begun_by)
    is_move = before and not before.held and change_between(before, hop) == "moved"
    return hop.stamp, hop.entry, "move" if is_move else "", SOMEONE


def _order(deed: Deed) -> tuple[float, int]:
    return deed.stamp, deed.entry


def _once(deeds: Iterator[Deed]) -> Iterator[Deed]:
    """A track repeats the reports that made it."""
    for _, group in groupby(deeds, key=_order):
        same = list(group)
        reported = {deed.verb for deed in same if not deed.lead}
        yield from (deed for deed in same if not (deed.lead and deed.verb in reported))


def _actor(name: str, robot: str) -> str:
    """`robot` is the other one whose record it is, if any."""
    is_nameless = name_key(name) in map(name_key, ("person", SOMEONE, ME))
    return SOMEONE if is_nameless else (robot or ROBOT) if name_key(name) in ("", name_key(ROBOT)) else name


def _of_actor(deed: Deed, asked: str) -> str | None:
    """Any person may be the one who asks, and one with no name may be anyone."""
    if not asked or name_key(asked) == name_key(deed.actor):
        return ""
    if ROBOT in (asked, deed.actor):
        return None
    return "" if asked == SOMEONE else "who it was" if asked == ME or deed.actor == SOMEONE else None
