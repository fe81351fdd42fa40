"""Findings as sentences."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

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
from tagmem_ros.language.periods import SECONDS
from tagmem_ros.objects.identify import LIKELY
from tagmem_ros.objects.tracks import Hop, Track
from tagmem_ros.places.place import Place
from tagmem_ros.queries import Item, Query
from tagmem_ros.query.answers import Finding, Match, SearchRequest, status_of
from tagmem_ros.query.conditions import is_move
from tagmem_ros.tasks.homes import Home

SENTENCES = 5  # for the matches of one item
REFUSAL = (
    "I did not understand that as a question of where something is, was or belongs. I know nothing of states,"
    " colours or what lies beside what; `ask` puts any question to a vision-language model."
)

_VERBS = {
    "now": "is",
    "previous": "was",
    "original": "was first",
    "belongs": "belongs",
    "usual": "is usually",
}


def listed(words: Iterable[str]) -> str:
    return ", ".join(f'"{each}"' for each in words)


def misunderstood(unread: Sequence[str]) -> str:
    return f"I did not understand {listed(unread)}." if unread else ""


def unconfirmed(said: Sequence[str]) -> str:
    return f"I could not confirm {listed(said)}." if said else ""


def too_few(known: int, item: Item) -> str:
    return f"Only {known} of {counted(item.count or 1, item.name)} {'is' if known == 1 else 'are'} known."


def unfit(item: Item) -> str:
    return f"No {spoken(item.name)} that I know of {agreeing('fits', item.name)} that."


def unseen(item: Item, unlooked: Sequence[str]) -> str:
    """`unlooked` are the rooms that were never looked at."""
    name, verb = spoken(item.name), agreeing("is", item.name)
    unknown = f"{name} {verb} not known." if is_a_persons(name) else f"No {name} {verb} known."
    if not unlooked:
        return unknown
    *first, last = [*map(the, unlooked[:SENTENCES]), *["other rooms"][: len(unlooked) > SENTENCES]]
    rooms = f"{', '.join(first)} and {last} have" if first else f"{last} has"
    return f"{unknown} {sentence(rooms)} not been looked at."


def unmoved(name: str) -> str:
    return f"No move of {the(name)} is known."


def lost(track: Track, name: str = "") -> str:
    """Nothing, unless it is known to have left its last place."""
    now, name = track.now, name or track.name or "object"
    if now.status == "given":
        return f"{the(name)} {agreeing('was given or thrown away, or used up', name)}."
    if now.status == "missing" or now.state.gone >= LIKELY:
        return f"{the(name)} {agreeing('is no longer', name)} {where(now.place)}."
    return ""


def aged(name: str, seconds: float) -> str:
    return f"I last knew of {the(name)} {ago(seconds)}." if seconds >= SECONDS["hour"] else ""


def homeless(name: str, homes: Sequence[Home]) -> str:
    belongs = f"{the(name)} {agreeing('belongs', name)}"
    return (
        f"It is not known which room {belongs} in." if homes else f"No rule or habit tells where {belongs}."
    )


def where(place: Place) -> str:
    parts = [
        place.container and located(place.container, is_container=True),
        place.surface and located(place.surface),
        place.room and f"in {the(place.room)}",
    ]
    return " ".join(filter(None, parts)) or "in an unnamed place"


def situation(match: Match) -> str:
    """A place whose name is in doubt is given by its position, and the name as a guess."""
    if match.held:
        return "being carried"
    if not (match.is_name_doubtful and match.position):
        return where(match.place)
    return f"at ({match.position[0]:.1f}, {match.position[1]:.1f}), perhaps {where(match.place)}"


def credit(match: Match, hop: Hop | None, map_id: str) -> str:
    """The end of a sentence on where something is: which other robot holds or tells of it, and its map."""
    floor = "" if match.map_id in ("", map_id) else f" on {_map_called(match.map_id)}"
    if not match.robot:
        return floor and f",{floor}"
    who = f" by {match.robot}" if match.held and hop and hop.handler else f", according to {match.robot}"
    return who + floor


def _map_called(map_id: str) -> str:
    return (
        map_id if map_id.startswith("floor ") else "the first map" if map_id == "map" else f"the map {map_id}"
    )


def worded(item: Item, finding: Finding, query: Query, age: Callable[[float], float], map_id: str) -> str:
    """`age` gives the seconds since a stamp."""
    if not finding.matches:
        return sentence(finding.note or _unknown(item, query))
    sentences = [finding.note]
    if query.asks == "how many":
        sentences.append(f"I know of {_number_of(finding.matches, item.name or 'thing')}.")
    twins: dict[tuple[object, ...], list[int]] = defaultdict(list)
    for at, match in enumerate(finding.matches):
        twins[name_key(match.object), match.held, match.place.key, match.robot, match.map_id].append(at)
    told = list(twins.values())[:SENTENCES]
    for group in told:
        matches = [finding.matches[at] for at in group]
        track = finding.tracks[group[0]] if finding.tracks else None
        if track and (query.asks in ("who", "when") or (query.mover == "robot" and _is_anothers(track))):
            sentences.append(_last_move(track, query, age))
        where_they_are = _statement(matches, item, query)
        where_they_are += f"{credit(matches[0], track.now if track else None, map_id)}."
        sentences.append(where_they_are if finding.is_sure else f"perhaps {where_they_are}")
    if more := len(finding.matches) - sum(map(len, told)):
        sentences.append(f"There {'is' if more == 1 else 'are'} {more} more.")
    return " ".join(map(sentence, filter(None, sentences)))


def _unknown(item: Item, query: Query) -> str:
    if item.name:
        return unseen(item, ())
    return "Nothing is known there." if query.places or query.named("from") else "No such move is known."


def paged(
    told: Sequence[tuple[Match, Hop, Home | None]], total: int, request: SearchRequest, map_id: str
) -> Iterator[str]:
    """A page of a search. Each match comes with its hop, and with its home if that is to be said."""
    if not total:
        yield "Nothing that I know of fits."
        return
    yield f"{counted(total, 'object')} {'fits' if total == 1 else 'fit'}."
    if not told:
        yield f"The offset, {request.offset}, is past the last."
    elif len(told) < total:
        yield f"This page has numbers {request.offset + 1} to {request.offset + len(told)}."
    twins = Counter(
        (each.object or "object", situation(each) + credit(each, hop, map_id), status_of([each]), home)
        for each, hop, home in told
    )
    for (name, there, status, home), count in twins.items() if len(twins) <= SENTENCES else ():
        subject, like = (the(name), name) if count == 1 else (counted(count, name), "things")
        said = f"{subject} {agreeing('was' if request.since or request.until else 'is', like)} {there}"
        said += f", and {agreeing('belongs', like)} {where(home.place)}." if home else "."
        yield sentence(said if status == "found" else f"perhaps {said}")


def _number_of(matches: Sequence[Match], name: str) -> str:
    """Each of the keys that were reported is a set."""
    is_sets = name_key(name) == name_key(matches[0].object) and is_many(matches[0].object)
    return counted(len(matches), f"set of {name}" if is_sets else name)


def _statement(twins: list[Match], item: Item, query: Query) -> str:
    match = twins[0]
    if not match.instance and query.when == "now":  # a place
        stand = match.viewpoint
        parts = [f"in {the(match.room)}"] if match.surface and match.room else []
        parts += [f"reached at ({stand.x:.1f}, {stand.y:.1f})"] if stand else []
        return f"{the(match.object)} {agreeing('is', match.object)} {', '.join(parts) or 'known'}"
    name = item.name if query.when == "belongs" else match.object
    subject = the(name) if len(twins) == 1 else _number_of(twins, name)
    verb = agreeing("was" if query.then else _VERBS[query.when], name if len(twins) == 1 else "things")
    time = f" {query.then.words}" if query.then else ""
    return f"{subject} {verb} {situation(match)}{time}"


def _is_anothers(track: Track) -> bool:
    """Whether its last move was another robot's."""
    return next((bool(hop.handler) for hop in track.recent if is_move(track, hop)), False)


def _last_move(track: Track, query: Query, age: Callable[[float], float]) -> str:
    it = "them" if is_many(track.name) else "it"
    move = next((hop for hop in track.recent if is_move(track, hop)), None)
    if query.asks == "when" and not (move and (query.mover or query.verb not in ("", "see"))):
        return f"I last knew of {it} {ago(age(track.now.last_known))}."
    if move is None or move.verb == "see":
        return ""
    who = "someone" if move.actor == "person" else move.actor or move.handler or "the robot"
    return f"{who} moved {it} {ago(age(move.stamp))}."
