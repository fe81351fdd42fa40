"""Findings as sentences."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from tagmem_ros.language.english import (
    ago,
    agreeing,
    counted,
    is_a_persons,
    is_many,
    located,
    sentence,
    spoken,
    the,
)
from tagmem_ros.language.names import name_key
from tagmem_ros.language.queries import Item, Query
from tagmem_ros.objects.observations import Place
from tagmem_ros.objects.tracks import Hop, Track
from tagmem_ros.query.answers import Finding, Match
from tagmem_ros.query.conditions import is_move

SENTENCES = 5  # for the matches of one item
REFUSAL = (
    "I did not understand that as a question of where something is, was or belongs. I know nothing of states,"
    " colours or what lies beside what; `ask` puts any question to a vision-language model."
)

_VERBS = {"now": "is", "previous": "was", "original": "was first", "belongs": "belongs"}


def listed(words: Iterable[str]) -> str:
    return ", ".join(f'"{each}"' for each in words)


def misunderstood(unread: Sequence[str]) -> str:
    return f"I did not understand {listed(unread)}." if unread else ""


def where(place: Place) -> str:
    parts = [
        place.container and located(place.container, is_container=True),
        place.surface and located(place.surface),
        place.room and f"in {the(place.room)}",
    ]
    return " ".join(filter(None, parts)) or "in an unnamed place"


def credit(match: Match, hop: Hop | None, map_id: str) -> str:
    """The end of a sentence on where something is: which other robot holds it, or tells of it."""
    if not match.robot:
        return ""
    who = f" by {match.robot}" if match.held and hop and hop.handler else f", according to {match.robot}"
    return who if match.map_id in ("", map_id) else f"{who} on the map {match.map_id}"


def worded(item: Item, finding: Finding, query: Query, now: Callable[[], float], map_id: str) -> str:
    if not finding.matches:
        return sentence(finding.note or _unknown(item, query))
    sentences = [finding.note]
    if query.asks == "how many":
        sentences.append(f"I know of {_number_of(finding.matches, item.name or 'thing')}.")
    twins: dict[tuple[object, ...], list[int]] = defaultdict(list)
    for at, match in enumerate(finding.matches):
        twins[name_key(match.object), match.held, match.place.key, match.robot].append(at)
    told = list(twins.values())[:SENTENCES]
    for group in told:
        matches = [finding.matches[at] for at in group]
        track = finding.tracks[group[0]] if finding.tracks else None
        if track and (query.asks in ("who", "when") or (query.moved_by == "robot" and _is_anothers(track))):
            sentences.append(_last_move(track, query, now()))
        where_they_are = _whereabouts(matches, item, query)
        where_they_are += f"{credit(matches[0], track.now if track else None, map_id)}."
        sentences.append(where_they_are if finding.is_sure else f"perhaps {where_they_are}")
    if more := len(finding.matches) - sum(map(len, told)):
        sentences.append(f"There {'is' if more == 1 else 'are'} {more} more.")
    return " ".join(map(sentence, filter(None, sentences)))


def _unknown(item: Item, query: Query) -> str:
    if not item.name:
        return "Nothing is known there." if query.at or query.came_from else "No such move is known."
    name, verb = spoken(item.name), agreeing("is", item.name)
    return f"{name} {verb} not known." if is_a_persons(name) else f"No {name} {verb} known."


def _number_of(matches: Sequence[Match], name: str) -> str:
    """Each of the keys that were reported is a set."""
    is_sets = name_key(name) == name_key(matches[0].object) and is_many(matches[0].object)
    return counted(len(matches), f"set of {name}" if is_sets else name)


def _whereabouts(twins: list[Match], item: Item, query: Query) -> str:
    match = twins[0]
    if not match.instance and query.when == "now":  # a place
        stand = match.viewpoint
        parts = [f"in {the(match.room)}"] if match.surface and match.room else []
        parts += [f"reached at ({stand.x:.1f}, {stand.y:.1f})"] if stand else []
        return f"{the(match.object)} {agreeing('is', match.object)} {', '.join(parts) or 'known'}"
    name = item.name if query.when == "belongs" else match.object
    subject = the(name) if len(twins) == 1 else _number_of(twins, name)
    verb = agreeing("was" if query.during else _VERBS[query.when], name if len(twins) == 1 else "things")
    time = f" {query.during.words}" if query.during else ""
    return f"{subject} {verb} {'being carried' if match.held else where(match.place)}{time}"


def _is_anothers(track: Track) -> bool:
    """Whether its last move was another robot's."""
    return next((bool(hop.handler) for hop in track.recent if is_move(track, hop)), False)


def _last_move(track: Track, query: Query, now: float) -> str:
    it = "them" if is_many(track.name) else "it"
    move = next((hop for hop in track.recent if is_move(track, hop)), None)
    if query.asks == "when" and not (move and (query.moved_by or "move" in query.text.lower())):
        return f"I last knew of {it} {ago(now - track.now.last_known)}."
    if move is None or move.verb == "see":
        return ""
    who = "someone" if move.actor == "person" else move.actor or move.handler or "the robot"
    return f"{who} moved {it} {ago(now - move.stamp)}."
