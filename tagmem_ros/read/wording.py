"""Findings as sentences."""

from collections.abc import Iterable

from tagmem_ros.beliefs.observations import Place
from tagmem_ros.beliefs.tracks import Track
from tagmem_ros.language.english import ago, agreeing, counted, is_many, sentence, spoken, the
from tagmem_ros.language.lexicon import is_enclosure
from tagmem_ros.language.queries import Item, Query
from tagmem_ros.read.answers import Finding, Match
from tagmem_ros.read.conditions import is_move

SENTENCES = 5  # for the matches of one item
REFUSAL = (
    "I did not understand that as a question of where something is, was or belongs. I know nothing of states,"
    " colours or what lies beside what; `ask` puts any question to a vision-language model."
)

_VERBS = {"now": "is", "previous": "was", "original": "was first", "belongs": "belongs"}


def listed(words: Iterable[str]) -> str:
    return ", ".join(f'"{each}"' for each in words)


def where(place: Place) -> str:
    parts = (("in", place.container), ("in" if is_enclosure(place.surface) else "on", place.surface))
    named = [f"{word} {the(name)}" for word, name in (*parts, ("in", place.room)) if name]
    return " ".join(named) or "in an unnamed place"


def unknown(item: Item, query: Query) -> str:
    if not item.name:
        return "Nothing is known there." if query.at or query.came_from else "No such move is known."
    return f"No {spoken(item.name)} {agreeing('is', item.name)} known."


def worded(item: Item, finding: Finding, query: Query, now: float) -> str:
    if not finding.matches:
        return sentence(finding.note or unknown(item, query))
    sentences = [finding.note]
    if query.asks == "how many":
        number = len(finding.matches)
        sentences.append(f"I know of {counted(number, item.name or 'thing')}.")
    for at, match in enumerate(finding.matches[:SENTENCES]):
        if finding.tracks and query.asks in ("who", "when"):
            sentences.append(_last_move(match, finding.tracks[at], query, now))
        sentences.append(("" if finding.is_sure else "perhaps ") + _located(match, item, query))
    if (more := len(finding.matches) - SENTENCES) > 0:
        sentences.append(f"There {'is' if more == 1 else 'are'} {more} more.")
    return " ".join(map(sentence, filter(None, sentences)))


def _located(match: Match, item: Item, query: Query) -> str:
    if not match.instance and query.when == "now":  # a place
        stand = match.viewpoint
        parts = [f"in {the(match.room)}" * bool(match.surface and match.room)]
        parts += [f"reached at ({stand.x:.1f}, {stand.y:.1f})"] if stand else []
        return (
            f"{the(match.object)} {agreeing('is', match.object)} {', '.join(filter(None, parts)) or 'known'}."
        )
    name = item.name if query.when == "belongs" else match.object
    verb = agreeing("was" if query.during else _VERBS[query.when], name)
    time = f" {query.during.words}" if query.during else ""
    return f"{the(name)} {verb} {'being carried' if match.held else where(match.place)}{time}."


def _last_move(match: Match, track: Track, query: Query, now: float) -> str:
    it = "them" if is_many(match.object) else "it"
    move = next((hop for hop in track.recent if is_move(track, hop)), None)
    if query.asks == "when" and not (move and (query.moved_by or "move" in query.text.lower())):
        return f"I last knew of {it} {ago(now - track.now.last_known)}."
    if move is None or move.verb == "see":
        return ""
    who = "someone" if move.actor == "person" else move.actor or "the robot"
    return f"{who} moved {it} {ago(now - move.stamp)}."
