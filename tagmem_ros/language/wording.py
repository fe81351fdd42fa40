"""Findings as sentences."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice

from tagmem_ros.language.english import (
    ago,
    agreeing,
    counted,
    is_a_persons,
    is_many,
    sentence,
    spoken,
    the,
    where,
)
from tagmem_ros.language.names import name_key
from tagmem_ros.language.periods import SECONDS
from tagmem_ros.objects.candidates import LIKELY
from tagmem_ros.objects.tracks import Hop, Track
from tagmem_ros.places.place import Place
from tagmem_ros.queries import Item, Query
from tagmem_ros.query.answers import Finding, Match, status_of
from tagmem_ros.query.moves import last_move
from tagmem_ros.tasks.homes import Home

SENTENCES = 5  # for the matches of one item
FACT = 0.99  # the `place_confidence` from which a place's name is given without a hedge
REFUSAL = "I did not understand that as a question of where something is, was or belongs. Put it to `ask`."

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


def nameless(query: Query) -> str:
    return f"The query names no object. {misunderstood(query.unread)}".strip()


def unknown(landmarks: Sequence[str]) -> str:
    return f"I do not know {' or '.join(map(the, landmarks))}." if landmarks else ""


def taken_for(said: str, meant: str) -> str:
    return f'I took "{said}" for "{meant}".'


def nothing(query: Query) -> str:
    """For a query that names no thing."""
    if query.out_of_place:
        return "Nothing is known to be out of place."
    return "No such move is known." if query.changed or query.mover else "Nothing is known there."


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
        return f"{the(name)} {agreeing('is no longer', name)} {where(now.place) or 'where it was'}."
    return ""


def aged(name: str, seconds: float) -> str:
    return f"I last knew of {the(name)} {ago(seconds)}." if seconds >= SECONDS["hour"] else ""


def homeless(name: str, homes: Sequence[Home]) -> str:
    belongs = f"{the(name)} {agreeing('belongs', name)}"
    return (
        f"It is not known which room {belongs} in." if homes else f"No rule or habit tells where {belongs}."
    )


def _named(place: Place) -> str:
    """As after "from": "the shelf in the hall", but "under the bed"."""
    return where(place).removeprefix("on ").removeprefix("in ")


def hedge(match: Match) -> str:
    """The word before the name of its place, if that is a guess."""
    if match.place_confidence >= FACT or not any(match.place):
        return ""
    return "perhaps " if match.is_name_doubtful else "probably "


def situation(match: Match) -> str:
    """A place whose name is a guess, or that has none, is given by what was measured."""
    if match.held:
        return "being carried"
    named, doubt = where(match.place), hedge(match)
    if named and not doubt:
        return named
    if match.position:
        return f"at ({match.position[0]:.1f}, {match.position[1]:.1f})" + (named and f", {doubt}{named}")
    if named:  # an unsure sentence starts with "perhaps" anyway
        return doubt + named if status_of([match]) == "found" else named
    if match.viewpoint:
        return f"in view from ({match.viewpoint.x:.1f}, {match.viewpoint.y:.1f})"
    return f"where picture {match.image_id} shows it" if match.image_id else "somewhere that was not reported"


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
        return sentence(finding.note or (unseen(item, ()) if item.name else nothing(query)))
    sentences = [finding.note]
    if query.asks == "how many":
        sentences.append(f"I know of {_number_of(finding.matches, item.name or 'thing')}.")
    sentences += _statements(finding, query, map_id, item.name, age)
    return " ".join(map(sentence, filter(None, sentences)))


def paged(page: Finding, total: int, offset: int, query: Query, map_id: str) -> Iterator[str]:
    """A page of a search."""
    if not total:
        yield "Nothing that I know of fits."
        return
    yield f"{counted(total, 'object')} {'fits' if total == 1 else 'fit'}."
    if not page.matches:
        yield f"The offset, {offset}, is past the last."
    elif len(page.matches) < total:
        yield f"This page has numbers {offset + 1} to {offset + len(page.matches)}."
    yield from map(sentence, _statements(page, query, map_id))


def _statements(
    finding: Finding, query: Query, map_id: str, asked: str = "", age: Callable[[float], float] | None = None
) -> Iterator[str]:
    """One for the twins at each place."""
    twins: dict[tuple[object, ...], list[int]] = defaultdict(list)
    for at, each in enumerate(finding.matches):
        status = status_of([each], is_whole=finding.is_whole)
        twins[
            name_key(each.object), each.held, each.place.key, each.robot, each.map_id, each.change, status
        ].append(at)
    told = list(twins.items())[:SENTENCES]
    for key, group in told:
        matches = [finding.matches[at] for at in group]
        track = finding.tracks[group[0]] if finding.tracks else None
        if track and age:
            yield _last_move(track, query, age)
        name = asked if asked and query.when == "belongs" else matches[0].object or "object"
        said = _statement(matches, name, query, track)
        if key[-1] == "found" and not (
            matches[0].place.relation or query.changed or any(e.extreme for e in query.items)
        ):
            spatial = (each for each in query.landmarks if each.relation in ("under", "above", "near"))
            said += "".join(f", {each.relation} {the(each.name)}" for each in spatial)
        said += credit(matches[0], track.now if track else None, map_id)
        if finding.homes and any(home := finding.homes[group[0]]):
            said += f", and {agreeing('belongs', name if len(group) == 1 else 'things')} {where(home)}"
        yield f"{said}." if key[-1] == "found" else f"perhaps {said}."
    if more := len(finding.matches) - sum(len(group) for _, group in told):
        yield f"There {'is' if more == 1 else 'are'} {more} more."


def _number_of(matches: Sequence[Match], name: str) -> str:
    """Each of the keys that were reported is a set."""
    is_sets = name_key(name) == name_key(matches[0].object) and is_many(matches[0].object)
    return counted(len(matches), f"set of {name}" if is_sets else name)


def _statement(twins: list[Match], name: str, query: Query, track: Track | None) -> str:
    match = twins[0]
    if not match.instance and query.when == "now":  # a place
        stand = match.viewpoint
        parts = [f"in {the(match.room)}"] if match.surface and match.room else []
        parts += [f"reached at ({stand.x:.1f}, {stand.y:.1f})"] if stand else []
        return f"{the(match.object)} {agreeing('is', match.object)} {', '.join(parts) or 'known'}"
    subject, like = (the(name), name) if len(twins) == 1 else (_number_of(twins, name), "things")
    if match.change == "gone":
        origin = f"{',' * bool(hedge(match))} {hedge(match)}from {_named(match.place)}"
        return f"{subject} {agreeing('has gone', like)}{origin * any(match.place)}"
    verb = agreeing("was" if query.then else _VERBS[query.when], like)
    if match.change:
        left = _left(track) if track and match.change == "moved" and len(twins) == 1 else Place()
        origin = f" from {_named(left)}" * any(left)
        verb = f"{agreeing('has', like)} {match.change}{origin}, and {verb}"
    return f"{subject} {verb} {situation(match)} {query.then.words if query.then else ''}".strip()


def _left(track: Track) -> Place:
    """Where its last move began, unless it was put back there."""
    now, *earlier = islice(track.hops(), 2)
    return now.place if now.held else next((hop.place for hop in earlier if hop.is_apart_from(now)), Place())


def _last_move(track: Track, query: Query, age: Callable[[float], float]) -> str:
    """If the query asks about it, or takes another robot's move for this one's."""
    if query.asks not in ("who", "when") and query.mover not in ("robot", "me"):
        return ""
    it, move = "them" if is_many(track.name) else "it", last_move(track)
    if query.asks == "when" and not (move and query.verb not in ("", "see")):
        return f"I last knew of {it} {ago(age(track.now.last_known))}."
    if not (move and move.is_reported and (query.asks in ("who", "when") or move.hop.handler)):
        return ""
    who = "someone" if move.hop.actor == "person" else move.hop.actor or move.hop.handler or "the robot"
    return f"{who} moved {it} {ago(age(move.stamp))}."
