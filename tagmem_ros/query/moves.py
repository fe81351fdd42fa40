"""Who has moved an object, and how it has changed, in a period."""

import math
from collections.abc import Iterator
from functools import cache
from itertools import chain, islice, pairwise, takewhile
from typing import NamedTuple

from tagmem_ros.beliefs import Beliefs
from tagmem_ros.language.names import name_key
from tagmem_ros.objects.candidates import LIKELY
from tagmem_ros.objects.states import States
from tagmem_ros.objects.tracks import Hop, Track
from tagmem_ros.objects.views import ONE_LOOK
from tagmem_ros.queries import ANY_ROBOT, Period
from tagmem_ros.query.answers import Change
from tagmem_ros.query.changes import change_between
from tagmem_ros.store.entries import tag

MAX_HOPS = 200  # of one track that a query is held against
UNWITNESSED = 0.8  # the most for a move that only empty views tell of: all may overlook a thin knife
UNREPORTED = 0.6  # that a thing has come, if earlier reports from its place did not tell of it
EVER = Period("", 0.0, math.inf)


class Move(NamedTuple):
    change: Change
    hop: Hop  # that it led to
    before: Hop | None
    stamp: float

    @property
    def is_reported(self) -> bool:
        return self.hop.verb not in ("see", "miss") and self.hop is not self.before

    def is_by(self, actor: str) -> bool:
        return name_key(actor) in map(name_key, _movers(self.hop, self.before))

    def chance(self, track: Track, beliefs: Beliefs) -> float:
        """That it happened. What is seen for the first time may have been there all along."""
        hop = self.hop
        if self.change == "gone":
            return min(hop.state.gone, UNWITNESSED) if hop.state.absence > 1 else 1.0
        if self.before:
            return track.tie_to(self.before) / (track.tie_to(hop) or 1.0)
        if hop.verb != "see":
            return 1.0
        if hop.source == "vision" and (look := track.appearance_at(hop)):
            return beliefs.views.novelty(hop.state.cell, hop.stamp, look)
        place = tag("surf", hop.surface) if hop.surface else tag("room", hop.room)
        was_visited = beliefs.entries.tagged(place, 0.0, hop.stamp - ONE_LOOK, 1)
        return UNREPORTED if was_visited else 0.0


class Mover:
    """One actor's moves in a period, of any number of things.

    What is in a container has all the container's hops. So each container's states are read once, to tell
    how many of those hops can be passed over.
    """

    def __init__(self, states: States, actor: str, period: Period) -> None:
        self._states, self._actor, self._period = states, actor, period
        self._deeds = cache(self._read)

    def moves(self, track: Track) -> Iterator[Move]:
        """Newest first."""
        period = self._period
        if track.state.inside:
            if (latest := self._latest(track)) < period.start:
                return
            period = period._replace(end=latest) if latest < track.now.stamp else period
        yield from (each for each in moves(track, period) if each.is_by(self._actor))

    def _latest(self, track: Track) -> float:
        """The last stamp at which the actor may have moved it, or anything that it has been in."""
        latest, met = -math.inf, [(track.state.track, bool(track.state.continues))]
        for each in met:
            stamp, containers = self._deeds(*each)
            latest = max(latest, stamp)
            met += {(container, True) for container in containers}.difference(met)
        return latest

    def _read(self, track: int, may_have_parts: bool) -> tuple[float, set[int]]:
        last = may_have_parts and self._states.last(track)
        chains = self._states.chains(last.track) if last else [track]
        deeds = [deed for chain in chains for deed in self._states.deeds(chain, self._period.end)]
        key = name_key(self._actor)
        stamps = (
            stamp
            for actor, robot, is_sighting, _, stamp in deeds
            if key in map(name_key, _names_of(actor, robot) + ["someone"] * is_sighting)
        )
        return max(stamps, default=-math.inf), {container for *_, container, _ in deeds if container}


def moves(track: Track, period: Period) -> Iterator[Move]:
    """Newest first. A thing that the pictures no longer show has gone, though its hop has not yet ended."""
    now = track.now
    if now.status == "there" and now.state.gone >= LIKELY and period.has(now.state.stamp):
        yield Move("gone", now, now, now.state.stamp)
    for hop, before in pairwise(chain(islice(track.hops(period.end), MAX_HOPS), [None])):
        if not hop or hop.stamp < period.start:
            return
        if change := change_between(before, hop) or ("moved" if hop.verb in ("pick", "place") else ""):
            yield Move(change, hop, before, hop.stamp)


def hops_during(track: Track, period: Period) -> Iterator[Hop]:
    """Newest first."""
    return islice(takewhile(lambda hop: hop.until > period.start, track.hops(period.end)), MAX_HOPS)


def last_move(track: Track) -> Move | None:
    """To be seen for the first time, or again at its place, is no move."""
    return next((each for each in moves(track, EVER) if _movers(each.hop, each.before)), None)


def _movers(hop: Hop, before: Hop | None) -> list[str]:
    """What merely turned up elsewhere was moved by someone, and not by whoever saw it there."""
    if hop.verb == "miss" or hop is before:
        return ["someone"] if hop.until == math.inf else []
    if hop.verb == "see" or hop.source == "vision":
        if before and before.held:  # its placing went unreported
            return _movers(before, None)
        return ["someone"] if change_between(before, hop) == "moved" else []
    return _names_of(hop.actor, hop.begun_by)


def _names_of(actor: str, robot: str) -> list[str]:
    """By which a query may call who did something."""
    return [ANY_ROBOT, robot or "robot"] if name_key(actor) in ("", name_key("robot")) else ["someone", actor]
