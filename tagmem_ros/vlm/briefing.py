"""What the reader is given: a timeline for each thing that may be meant, notes on it, and pictures."""

import math
from collections.abc import Iterator, Sequence
from itertools import chain, zip_longest
from typing import NamedTuple

from tagmem_ros.beliefs import Beliefs
from tagmem_ros.language.lexicon import is_portable
from tagmem_ros.language.names import mentions, plain
from tagmem_ros.language.place_lists import PlaceLists, quoted
from tagmem_ros.language.thesaurus import Thesaurus
from tagmem_ros.language.transcript import NO_MATCH, ago, stay_line, stays
from tagmem_ros.objects.candidates import FAINT, LIKELY, Candidate
from tagmem_ros.objects.identify import Identifier
from tagmem_ros.objects.tracks import Hop
from tagmem_ros.parameters import PARAMETERS
from tagmem_ros.places.place import Place
from tagmem_ros.queries import MAX_ITEMS, Query
from tagmem_ros.query.answers import Match
from tagmem_ros.query.evidence import Evidence
from tagmem_ros.query.find import SHORTLIST, Finder
from tagmem_ros.query.locate import earlier
from tagmem_ros.query.recall import Recaller
from tagmem_ros.settings import Settings
from tagmem_ros.store.detections import WHOLE, Detection
from tagmem_ros.store.entries import Entry, in_order, tag
from tagmem_ros.store.log import Log
from tagmem_ros.tasks.habits import Habits, Placing, by_place
from tagmem_ros.tasks.progress import progress
from tagmem_ros.vlm.exhibits import SURVEYED, exhibit, survey
from tagmem_ros.vlm.reader import Briefing

RAW_SHARE = 4  # one picture in this many is chosen without regard to the question
RIVAL = 0.15  # of the best guess's chance, from which another is worth a picture
CLOSE_UPS = 3  # beside one picture
MAX_RULES = MAX_HOMES = 20
MAX_THINGS, MAX_SURFACES = 100, 300

Sections = dict[str, list[str]]


class _Stay(NamedTuple):
    """One thing at one place."""

    hops: list[Hop]
    match: Match
    box: Detection | None
    worth: float  # of its picture, for the question


class Briefer:
    """Call it inside `Store.reading`. No id is shown, so that an episode always gives the same prompt."""

    def __init__(
        self,
        log: Log,
        beliefs: Beliefs,
        identifier: Identifier,
        finder: Finder,
        recaller: Recaller,
        habits: Habits,
        thesaurus: Thesaurus,
        settings: Settings,
    ) -> None:
        self._log, self._beliefs, self._entries, self._settings = log, beliefs, beliefs.entries, settings
        self._identifier, self._finder, self._recaller, self._habits = identifier, finder, recaller, habits
        self._evidence, self._synonyms = Evidence(log, beliefs), thesaurus.meant

    def brief(self, query: Query, since: float, matches: Sequence[Match]) -> Briefing:
        """`matches` are the memory's own. They are shown, but not as its answer."""
        now = self._finder.now()
        things = {
            each: list(self._stays(each, query, since)) for each in self._candidates(query, since, matches)
        }
        ranked = sorted(chain(*things.values()), key=lambda stay: -stay.worth)
        ranked = [stay for stay in ranked if stay.worth >= max(FAINT, RIVAL * ranked[0].worth)]
        boxed: dict[int, _Stay] = {}
        exhibits = []
        for view in self._views(ranked, query, since):
            here = [stay for stay in ranked if stay.box and stay.match.image_id == view.id][:CLOSE_UPS]
            numbered = dict(enumerate(here, start=len(boxed) + 1))
            boxed |= numbered
            regions = {number: stay.box.region for number, stay in numbered.items() if stay.box}
            exhibits.append(exhibit(self._log, self._beliefs, view, regions, now))
        likely = _one_each(things, query)
        sections, told = (
            self._homes(query, since, now) if query.when == "belongs" else (self._tasks(query, now), set())
        )
        told |= {
            hop.entry for own in likely.values() for e in own for hop in e.hops if hop.source == "action"
        }
        notes = self._notes(query, since, told)
        sections["Timelines:"] = [
            row for each, own in likely.items() for row in _timeline(each, own, boxed, now)
        ]
        sections["Notes, newest first:"] = [_note(repeats, now) for repeats in notes]
        text = "\n\n".join("\n".join([title, *rows]) for title, rows in sections.items() if rows) or NO_MATCH
        limit = self._settings.recall.max_characters
        return Briefing(
            text if len(text) <= limit else text[:limit].rpartition("\n")[0],
            tuple(exhibits),
            self.places(),
            tuple(sorted(told.union(repeats[0].id for repeats in notes) - {0})),
            tuple((stay.box.id, stay.match) for stay in boxed.values() if stay.box),
        )

    def places(self) -> PlaceLists:
        """Today's, and those of the robot's reports."""
        met = self._entries.places(MAX_SURFACES)
        return PlaceLists.of(self._beliefs.maps.places).extended(
            (place.room for place in met),
            ((p.surface, p.room) for p in met if p.room and not is_portable(p.surface)),
        )

    def _candidates(self, query: Query, since: float, matches: Sequence[Match]) -> list[Candidate]:
        """The likeliest for each item in turn, and then what else the memory would answer."""
        items = [item for item in query.items[:MAX_ITEMS] if not item.is_purpose and query.when != "belongs"]
        groups = [self._finder.candidates(item, since, SHORTLIST) for item in items]
        turns = zip_longest(*(sorted(group, key=lambda each: -each.chance)[:SHORTLIST] for group in groups))
        answered = (
            self._identifier.of_instance(match.instance) for match in matches[:MAX_ITEMS] if match.instance
        )
        found: dict[int, Candidate] = {}
        for each in filter(None, chain(*turns, *answered)):
            found.setdefault(each.track.state.track, each)
        return list(found.values())

    def _stays(self, found: Candidate, query: Query, since: float) -> Iterator[_Stay]:
        """The latest, and the first of all."""
        track = found.track
        hops = [hop for hop in reversed(track.recent) if hop.last_known >= since]
        if hops and (first := track.first(since)) and first.stamp < hops[0].stamp:
            hops.insert(0, first)
        for stay in stays(hops):
            is_last, is_asked = stay[-1] is hops[-1], track.previous in stay
            is_asked = stay[0] is hops[0] if query.when == "original" else is_asked
            worth = float(is_last) if query.is_of_now else 1.0 if is_asked or is_last else LIKELY
            shown = next(
                (hop for hop in reversed(stay) if hop.status == "there" and hop.state.is_seen), stay[-1]
            )
            look = track.appearance_at(shown)
            box = look.picture if look and look.picture.region != WHOLE else None
            yield _Stay(
                stay, self._evidence.match(earlier(found, shown), is_now=False), box, worth * found.chance
            )

    def _views(self, ranked: Sequence[_Stay], query: Query, since: float) -> list[Entry]:
        """Names and scores can both be wrong, so some pictures are chosen by neither."""
        budget = self._settings.recall.max_images
        wanted = [(stay.worth, view) for stay in ranked for view in self._entries.get([stay.match.image_id])]
        wanted += [(stay.worth * LIKELY, view) for stay in ranked if (view := self._look_since(stay))]
        wanted.sort(key=lambda each: -each[0])
        raw = min(max(budget // RAW_SHARE, 1), budget // 2)
        telling = dict.fromkeys(view for _, view in wanted if view.stamp >= since)
        chosen = list(telling)[: budget - raw]
        is_known = (
            query.is_of_now and sum(stay.worth >= PARAMETERS.found for stay in ranked) >= len(query.items) > 0
        )
        total = (
            len(chosen) + raw if is_known and not any(item.wants_all() for item in query.items) else budget
        )
        span = (query.then.start, query.then.end) if query.then else (0.0, math.inf)
        span = (max(span[0], since), span[1])
        pool = self._entries.pictured(*span, SURVEYED, Place(), newest_first=query.when in ("now", "belongs"))
        chosen += survey(self._beliefs, chosen, pool, total - len(chosen))
        return in_order(chosen + self._recaller.spread(span, total - len(chosen), chosen))

    def _look_since(self, stay: _Stay) -> Entry | None:
        """The latest picture of its place, which tells whether it has left."""
        place, left = stay.match.place, stay.hops[-1].last_known
        later = self._entries.tagged(tag("surf", place.surface), left, math.inf, SURVEYED)
        here = (e for e in later if place.agrees_with(Place(e.room)) and self._entries.has_picture(e))
        return next(here, None)

    def _notes(self, query: Query, since: float, told: set[int]) -> list[list[Entry]]:
        """Each with its repeats, and none that a timeline has `told`."""
        hits = self._recaller.about(query, since, self._synonyms)
        if query.when == "belongs":  # a rule may be in words that the parser did not follow
            places = self.places()
            names = {*places.rooms, *(surface for surface, _ in places.surfaces)}
            said = self._entries.tagged(tag("act", "instruct"), since, math.inf, MAX_RULES)
            hits += [each for each in said if any(mentions(each.text, name) for name in names)]
        repeats: dict[tuple[str, ...], list[Entry]] = {}
        for entry in dict.fromkeys(hits):
            if entry.id not in told and not entry.text.lower().startswith("started to "):
                repeats.setdefault((entry.text, entry.room, entry.surface, entry.robot), []).append(entry)
        notes = [in_order(each)[::-1] for each in repeats.values()][: self._settings.recall.max_texts]
        return sorted(notes, key=lambda each: -each[0].stamp)

    def _tasks(self, query: Query, now: float) -> Sections:
        """Only for an open question, since such lists make readers confuse twins."""
        tasks = query.asks == "other" and self._beliefs.tasks.progress(now, self._settings, self._synonyms)
        return {"Tasks, by the memory's own count:": [quoted(progress(tasks, "").message)]} if tasks else {}

    def _homes(self, query: Query, since: float, now: float) -> tuple[Sections, set[int]]:
        """With the entries behind them."""
        rules = [each for each in self._beliefs.directives.rules() if each.stamp >= since][-MAX_RULES:]
        placings = self._habits.reported(since)
        placings += self._habits.by_sight(query.items[0].name, since) if query.items else []
        present = (each for each in self._identifier.everything(MAX_THINGS) if each.chance >= LIKELY)
        hops = [(each.name, each.track.now) for each in present if each.track.now.last_known >= since]
        lying = [
            Placing(hop.stamp, hop.entry, name, hop.place, hop.source) for name, hop in hops if hop.surface
        ]
        sections = {
            "Rules in force:": [
                f"[{ago(now - stamp)}] {plain(rule.object)}: {Place(plain(rule.room), plain(rule.surface))}"
                for stamp, _, rule in rules
            ],
            "What was put where, oldest first:": _by_place(placings),
            "What lies where now, in the order that it was first known there:": _by_place(lying),
        }
        return sections, {each.entry for each in rules} | {each.entry for each in placings[:MAX_THINGS]}


def _by_place(placings: list[Placing]) -> list[str]:
    return [
        f"{Place(*map(plain, here[0].place))}: {', '.join(plain(each.object) for each in here[-MAX_HOMES:])}"
        for here in sorted(by_place(placings), key=len, reverse=True)[:MAX_HOMES]
    ]


def _one_each(things: dict[Candidate, list[_Stay]], query: Query) -> dict[Candidate, list[_Stay]]:
    """The likely ones. What was only seen, and only where such a thing is told of already, is that thing."""
    kept: dict[Candidate, list[_Stay]] = {}
    for found, own in things.items():
        told = {stay.match.place for each in kept if each.name == found.name for stay in kept[each]}
        is_echo = not found.track.mover and all(
            stay.match.place in told and stay.match.surface for stay in own
        )
        wants_twins = any(item.count != 1 or item.wants_all() for item in query.items)
        if own and (found.named or found.chance >= PARAMETERS.guess) and (wants_twins or not is_echo):
            kept[found] = own
    return kept


def _timeline(found: Candidate, own: Sequence[_Stay], boxed: dict[int, _Stay], now: float) -> Iterator[str]:
    is_reported = found.track.name and any(hop.source == "action" for stay in own for hop in stay.hops)
    yield f"{plain(found.name)}{'' if is_reported else ', by a model'}:"
    for stay in own:
        marks = [f"close-up {number}" for number, each in boxed.items() if each is stay]
        marks += ["room or furniture in doubt"] * stay.match.is_name_doubtful
        remark = f" ({'; '.join(marks)})" if marks else ""
        yield stay_line(stay.hops, found.track.previous, now, remark, is_last=stay is own[-1])


def _note(repeats: Sequence[Entry], now: float) -> str:
    """They are newest first."""
    last = repeats[0]
    count = f", {len(repeats)} times since {ago(now - repeats[-1].stamp)}" if repeats[1:] else ""
    who = f"robot {plain(last.robot)}: " * bool(last.robot) + "someone said " * (last.verb == "instruct")
    place = Place(
        *(plain(name) * (plain(name) not in plain(last.text)) for name in (last.room, last.surface))
    )
    return f"[{ago(now - last.stamp)}{count}] {who}{quoted(last.text)}{f' {place}' * any(place)}"
