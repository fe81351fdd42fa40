"""From candidates to matches: which hop of each is asked for, and how sure it is."""

from collections.abc import Iterator
from typing import NamedTuple

from tagmem_ros.beliefs import Beliefs
from tagmem_ros.language.english import agreeing, counted, is_many, spoken, the
from tagmem_ros.language.meanings import Synonyms
from tagmem_ros.language.queries import Item, Query
from tagmem_ros.language.variants import are_others, is_variant, parts_of
from tagmem_ros.language.wording import listed, where
from tagmem_ros.objects.tracks import Hop
from tagmem_ros.query.answers import SURE, UNSURE, Finding, Match
from tagmem_ros.query.conditions import Conditions, is_move
from tagmem_ros.query.evidence import Evidence
from tagmem_ros.query.linking import LIKELY, Candidate, Novelty

GUESS = 0.22  # the chance by its looks below which a thing is only an alternative
IMPLIED = 0.12  # the same for its twin or its earlier place, which the query says that there is
ALL_OF = (GUESS, 0.16, 0.7)  # and the least confidence for the first, second and each further one of "all"
TWIN = 0.75  # and for a second one at the same place
AS_SURE = 0.97  # which also needs this share of the first one's
SURE_OF_SIGHT = 0.97  # the most confidence that pictures alone give
# The rank of a report and of a model's word, beside a sighting's, which is its confidence.
REPORT, MODEL = 1.96, 0.25

# What is left of a match's confidence, or of its rank, if:
DISPUTED = 0.3  # the pictures dispute its report
ELSEWHERE = 0.5  # it is not where the query says
UNMOVED = 0.3  # the query says that it was moved, and nothing shows that
OTHER_MOVER = 0.8  # it was moved, but seemingly not by whom the query says
SPARE = 0.5  # it is a reported twin of the one chosen
ONCE = 0.2  # it was there once, and is gone from where it was last
LEFT = 0.05  # it was there once, and has been seen elsewhere since

_ARRIVED = "It may have come there from a place that is not known."


class _Option(NamedTuple):
    """A place to offer for a candidate."""

    rank: tuple[float, ...]
    confidence: float
    found: Candidate
    hop: Hop
    is_meant: bool  # it meets all that the query says
    is_sought: bool = True  # else it is only somewhere to look
    note: str = ""

    @property
    def is_told(self) -> bool:
        return bool(self.found.named) and self.is_sought

    def is_plausible(self, least: float) -> bool:
        if self.found.named:
            return self.is_sought or self.confidence > LEFT
        return self.is_sought and self.found.looks * max(self.found.suits, DISPUTED) >= least


class Ranking:
    def __init__(self, beliefs: Beliefs, evidence: Evidence, novelty: Novelty) -> None:
        self._beliefs = beliefs
        self._evidence = evidence
        self._novelty = novelty

    def finding(
        self,
        candidates: list[Candidate],
        item: Item,
        query: Query,
        since: float,
        spare: int,
        synonyms: Synonyms | None = None,
    ) -> Finding:
        """Matches no older than `since`, and up to `spare` alternatives."""
        conditions, candidates = Conditions(self._beliefs, query, synonyms), as_named(candidates, item)
        candidates = _own_moves_first(candidates) if query.moved_by == "robot" else candidates
        options = [each for found in candidates for each in self._options(found, query, since, conditions)]
        options.sort(key=lambda option: option.rank, reverse=True)
        is_pair = query.asks != "how many" and any(is_many(found.name) for found in candidates)
        implies_more = query.when != "now" or item.count != 1
        least = IMPLIED if implies_more and any(each.is_plausible(GUESS) for each in options) else GUESS
        chosen = _chosen([each for each in options if each.is_plausible(least)], item, is_pair=is_pair)
        doubt = _doubt(chosen, candidates, item, query, conditions)
        if query.when == "original" and not doubt:
            doubt = next((_ARRIVED for each in chosen if self._has_arrived(each.found, candidates)), "")

        def match(option: _Option, share: float = 1.0) -> Match:
            is_held = option.hop.held and query.when == "now" and option.is_sought
            found, confidence = option.found, min(option.confidence * share, UNSURE if doubt else 1.0)
            return self._evidence.match(found.name, found.track, option.hop, confidence, held=is_held)

        others = [match(each, SPARE if each.found.named else 1) for each in _others(options, chosen)[:spare]]
        finding = Finding(list(map(match, chosen)), others, tracks=[each.found.track for each in chosen])
        if item.count and 0 < len(chosen) < item.count:
            known = f"{len(chosen)} of {counted(item.count, item.name)} {'is' if len(chosen) == 1 else 'are'}"
            return finding._replace(note=f"Only {known} known.")
        if finding.is_sure:
            return finding
        notes = [doubt, *(option.note for option in chosen), *map(_loss, candidates)]
        if item.name and candidates and not chosen and (query.during or (options and not item.count)):
            notes.append(f"No {spoken(item.name)} that I know of {agreeing('fits', item.name)} that.")
        return finding._replace(note=next(filter(None, notes), ""))

    def _options(self, found: Candidate, query: Query, since: float, said: Conditions) -> Iterator[_Option]:
        track = found.track
        if track.now.last_known < since:
            return
        hop, share, note = _sought(found, query, since, said)
        fit = said.fit(track, hop)
        mover = self._mover_fit(found, query) if said.was_moved_so(track) else UNMOVED / 2
        doubt = (ELSEWHERE if said.known and fit < 1 else 1) * (DISPUTED if found.is_belied else 1)
        names_a_place = said.known or (not query.items and (query.at or query.came_from))
        is_there = fit >= (2 if query.at else 1) or not names_a_place
        if query.asks == "whether" and hop and not is_there:
            share, note = share * ELSEWHERE, "Not as far as I know."
        has_moved = query.when != "now" and bool(track.previous)
        is_near = not self._beliefs.maps.is_foreign(track.now.state.entry)
        ties = (fit, found.is_exact, mover, is_near, has_moved, track.now.state.told)
        suits = max(found.suits, DISPUTED) if found.named else found.suits

        def option(hop: Hop, share: float, *, is_sought: bool, note: str = "") -> _Option:
            confidence = trust(found, hop) * doubt * share
            if found.is_belied:
                rank = confidence / 2
            elif found.named:
                rank = (MODEL if track.is_guess else REPORT) * found.named * doubt * share**2
            else:
                rank = confidence
            is_meant = found.is_exact and is_there and mover == 1 and is_sought
            order = (rank * found.suits * mover, *ties)
            confidence = min(confidence, UNSURE) if found.is_rivalled and hop == track.now else confidence
            return _Option(order, confidence * suits, found, hop, is_meant, is_sought, note)

        if hop and share:
            yield option(hop, share, is_sought=True, note=note)
        if not query.during and (track.now.status == "missing" or len(track.parts) > 1):
            emptied = {each.place.key for each in track.recent if each.status == "missing"}
            for past in track.recent:
                is_next = past.place.key not in emptied and (not hop or past.place.key != hop.place.key)
                if is_next and any(past.place) and past.state.seen >= since:
                    emptied.add(past.place.key)
                    yield option(past, ONCE if found.named and not hop else LEFT, is_sought=False)

    def _has_arrived(self, found: Candidate, others: list[Candidate]) -> bool:
        """Whether it may have come to where it was first seen: that was empty, or its like had just gone."""
        left = (each.track.now.state.seen for each in others if each.looks >= GUESS and each.gone >= LIKELY)
        return not found.named and (
            found.first.verb == "place"
            or any(stamp < found.first.stamp for stamp in left)
            or self._novelty(found) >= LIKELY
        )

    def _mover_fit(self, found: Candidate, query: Query) -> float:
        """1 if it was moved as the query says, or the query says nothing of that."""
        track = found.track
        if not query.moved_by and (query.when == "now" or found.named):
            return 1.0
        by_robot = track.mover == "robot"
        now = track.now
        by_other = now.status == "missing" or bool(track.previous and (now.verb == "see" or now.actor))
        by_other |= bool(query.mover) and any(hop.handler for hop in track.recent)
        if not (by_robot or by_other or found.named):
            by_other = found.gone >= LIKELY or (found.looks >= GUESS and self._novelty(found) >= LIKELY)
        if {"robot": by_robot, "other": by_other, "": by_robot or by_other}[query.moved_by]:
            return 1.0
        if found.named:
            return 0.99 if query.moved_by == "robot" else UNMOVED / 2
        return OTHER_MOVER if by_robot or by_other else UNMOVED


def as_named(candidates: list[Candidate], item: Item) -> list[Candidate]:
    """A gray knife is a knife, and so is a butter knife if there is no other. Ann's is not Bob's."""
    candidates = [each for each in candidates if not are_others(each.track.name, item.name)]
    for each in candidates:
        each.is_exact = each.is_exact or is_variant(each.name, item.name)
    if not any(each.is_exact for each in candidates if each.named):
        for each in candidates:
            each.is_exact = True
    return candidates


def _own_moves_first(candidates: list[Candidate]) -> list[Candidate]:
    """ "The cup that you moved" is one that another robot moved only if this one has moved none."""
    handlers = {
        each: {hop.handler for hop in each.track.recent if hop.verb in ("pick", "place") and not hop.actor}
        for each in candidates
    }
    if not any("" in robots for robots in handlers.values()):
        return candidates
    return [each for each, robots in handlers.items() if "" in robots or not robots]


def _doubt(chosen: list[_Option], found: list[Candidate], item: Item, query: Query, said: Conditions) -> str:
    """Why those may not be what was asked for, however sure their places are."""
    if unmet := [words for each in chosen for words in said.unmet(each.found, each.hop, item)]:
        return f"Nothing that I know bears out {listed(list(dict.fromkeys(unmet)))}."
    if item.is_mine and len({parts_of(each.track.name).owner for each in found} - {""}) > 1:
        return "I do not know who is asking, so not whose is meant."
    for track in (each.found.track for each in chosen if query.asks == "who"):
        move = next((hop for hop in track.recent if is_move(track, hop) or hop.verb == "miss"), None)
        if move is None or move.verb in ("see", "miss"):
            return "Nobody is known to have done that."
    return ""


def _sought(found: Candidate, query: Query, since: float, said: Conditions) -> tuple[Hop | None, float, str]:
    """The hop that a query asks for, the share of the confidence that is left to it, and why not all."""
    track, now = found.track, found.track.now
    if query.during:
        hop, is_clear = said.hop_then(track, query.during)
        return (hop, 1.0, "") if is_clear else (hop, ELSEWHERE, f"There was a move {query.during.words}.")
    if query.when == "original":
        return track.first(since), 1.0, ""
    if query.when == "previous":
        return _previous(found, query, since)
    if now.status in ("there", "held"):
        note = _dispute(found) if found.is_belied or found.is_rivalled else ""
        return now, still_there(now), note
    if now.status == "missing" and now.state.gone >= LIKELY:
        return (now, DISPUTED, _dispute(found)) if found.named else (now, still_there(now), "")
    return None, 0.0, ""


def still_there(now: Hop) -> float:
    """The share of its confidence that later pictures leave it. A named report stands until overruled."""
    return 1.0 if now.state.source == "action" and now.state.name else 1 - 0.9 * now.state.gone


def _previous(found: Candidate, query: Query, since: float) -> tuple[Hop | None, float, str]:
    track, now, previous = found.track, found.track.now, found.track.previous
    if query.moved_by == "robot" and now.verb in ("see", "miss"):
        previous = next((hop for hop in track.recent if hop.verb == "pick" and not hop.actor), previous)
    if previous is now and now.source == "vision" and found.named and query.moved_by != "other":
        # The pictures lost sight of it, and do not show where it went. The last known move stands.
        return next((hop for hop in track.recent if hop.is_apart_from(now)), now), ELSEWHERE, _dispute(found)
    if previous:
        return previous, 1.0 if previous.last_known >= since else 0.0, ""
    if found.named:
        return now, ONCE, f"No move of {the(found.name)} is known."
    return now, max(0.8 * found.gone, ONCE), ""


def trust(found: Candidate, hop: Hop) -> float:
    """That it is what was asked for, and was there."""
    state = hop.state
    if state.name and found.named and state.source != "vision":
        by_sight = min(found.looks, SURE_OF_SIGHT) * (1 - state.gone) if state.is_seen else 0.0
        return max(found.named * state.confidence, by_sight)
    parts = found.track.parts
    is_named_later = any(part.track == state.track and (part.name or len(parts) == 1) for part in parts)
    return min(max(found.looks, 0.9 * found.named if is_named_later else 0.0), SURE_OF_SIGHT)


def _chosen(plausible: list[_Option], item: Item, *, is_pair: bool) -> list[_Option]:
    sought = _without_echoes([each for each in plausible if each.is_sought])
    if not item.wants_all(is_pair=is_pair):
        return (sought or plausible[:1])[: item.count] if item.count != 1 else plausible[:1]
    meant = [each for each in sought if each.is_meant or (item.name and not each.found.named)]
    firm = [each for each in meant if not each.found.track.is_guess]
    if not any(each.found.named or each.confidence >= MODEL for each in firm):
        guesses = [each for each in meant if each.found.track.is_guess]
        return guesses or _all_of(firm) or [each for each in plausible[:1] if not each.is_sought]
    if not item.name:
        return [each for each in firm if each.found.named or each.confidence >= SURE]
    if item.count is None:
        return _all_of(firm)
    # "The mugs" are all of them, but "the slippers" are one pair, which may have a box for each foot.
    least = max(SURE, 0.85 * max(each.confidence for each in firm))
    reported = [each for each in firm if each.found.named]
    return reported + _others([each for each in firm if each.confidence >= least], reported) or firm[:1]


def _all_of(ranked: list[_Option]) -> list[_Option]:
    """Who asks for all expects at least two. Each further one has to be surer."""
    chosen: list[_Option] = []
    for each in ranked:
        least = ALL_OF[min(len(chosen), len(ALL_OF) - 1)]
        if each.confidence >= (min(least, DISPUTED + 0.01) if each.found.named else least):
            chosen.append(each)
    return chosen


def _without_echoes(ranked: list[_Option]) -> list[_Option]:
    """A second sighting on one table is often a piece of the first, unless it is just as sure."""
    firsts: dict[tuple[str, ...], _Option] = {}
    kept = []
    for each in ranked:
        first = firsts.setdefault((each.found.name, *each.hop.place.key[:2]), each)
        if each is first or each.found.named or each.confidence >= max(TWIN, AS_SURE * first.confidence):
            kept.append(each)
    return kept


def _others(ranked: list[_Option], chosen: list[_Option]) -> list[_Option]:
    """A robot that has searched a table once has searched it. Reported twins are each offered."""
    searched, others = {_area(each) for each in chosen}, []
    for each in ranked:
        if not any(each is one for one in chosen) and (each.is_told or _area(each) not in searched):
            others.append(each)
            searched.add(_area(each))
    return others


def _area(option: _Option) -> tuple[str, ...]:
    """A surface, or where there is none, a part of the map."""
    hop = option.hop
    return (*hop.place.key[:2], "" if hop.surface else hop.state.cell)


def _dispute(found: Candidate) -> str:
    said = "being carried" if found.track.now.held else where(found.track.now.place)
    return (
        f"{the(found.name)} {agreeing('was', found.name)} reported {said}, but the pictures show otherwise."
    )


def _loss(found: Candidate) -> str:
    now = found.track.now
    if not found.named or now.status not in ("missing", "given"):
        return ""
    what = "was given or thrown away" if now.status == "given" else f"is no longer {where(now.place)}"
    return f"{the(found.name)} {agreeing(what, found.name)}."
