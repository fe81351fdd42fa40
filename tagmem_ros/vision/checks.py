"""The robot's reports, held against the pictures."""

import math
from itertools import pairwise
from typing import Literal, NamedTuple

from tagmem_ros.beliefs.beliefs import Beliefs
from tagmem_ros.beliefs.hops import Hop
from tagmem_ros.vision.placing import surface_cell
from tagmem_ros.vision.sightings import Sightings
from tagmem_ros.vision.stays import Stay
from tagmem_ros.vision.trails import LIKELY, SERIOUS, Trail

CLEARLY = 0.7
PLAUSIBLE = 0.02  # where an action says that it is, little resemblance is needed
LAG = 3.0  # seconds by which a report and the picture of it may differ
STILL = 30.0  # seconds before a pick for which the last snapshot may stand

Outcome = Literal["stands", "moved", "gone", "never"]


class Verdict(NamedTuple):
    """On a track's present hop.

    It stands unless the pictures clearly say otherwise: that the object has since `moved` along its trail,
    that it is `gone`, or that it was `never` there and is elsewhere.
    """

    hop: Hop
    outcome: Outcome
    trail: Trail | None  # the object's own, if it was recognised
    origin: Stay | None  # where it was before any report of it

    @property
    def is_news(self) -> bool:
        return self.outcome != "stands" or self.origin is not None


class Checks:
    def __init__(self, beliefs: Beliefs, sightings: Sightings) -> None:
        self._hops = beliefs.hops
        self._whereabouts = beliefs.whereabouts
        self._sightings = sightings

    def verdicts(self, tracks: list[Hop], trails: list[Trail]) -> list[Verdict]:
        """For tracks and trails of one name, newest first. No trail bears out two tracks."""
        verdicts: list[Verdict] = []
        for hop in sorted(tracks, key=lambda hop: hop.stamp, reverse=True):
            free = [trail for trail in trails if not any(trail is verdict.trail for verdict in verdicts)]
            borne_out = [(trail, stay) for trail in free for stay in trail if _bears_out(stay, hop)]
            trail: Trail | None = None
            if borne_out:
                trail, stay = max(borne_out, key=lambda pair: _support(pair[0], pair[1], hop))
                outcome = _since(hop, stay, trail[-1])
            else:
                outcome = "never" if self._is_belied(hop, trails) else "stands"
            verdicts.append(Verdict(hop, outcome, trail, self._origin(hop, trails)))
        return verdicts

    def _is_belied(self, hop: Hop, trails: list[Trail]) -> bool:
        """What lies in a bowl is often hidden, and what was not looked at cannot be disputed."""
        if hop.missing or hop.container or any(_bears_out(stay, hop) for trail in trails for stay in trail):
            return False
        places = self._whereabouts.places_for(hop.entry)
        cells = [surface_cell(places, surface) for surface in places.surfaces_named(hop.surface, hop.room)]
        looked = any(self._sightings.views(cell, hop.stamp - LAG * hop.held, math.inf, 1) for cell in cells)
        return looked and any(_is_present(trail[-1]) for trail in trails)

    def _origin(self, hop: Hop, trails: list[Trail]) -> Stay | None:
        first = self._hops.first(hop.track)
        if first is None or first.verb != "pick":
            return None
        for trail in trails:
            for before, stay in pairwise(trail):
                is_clear = min(before.gone, stay.new, before.confidence, stay.confidence) >= CLEARLY
                if is_clear and _bears_out(stay, first):
                    return trail[0]
        return None


def _since(hop: Hop, stay: Stay, present: Stay) -> Outcome:
    """What became of the object after the stay that bears its report out."""
    if present is stay:
        is_gone = stay.gone >= 0.9 and stay.confidence >= LIKELY
        return "gone" if is_gone and not hop.held and not hop.container else "stands"
    has_left = hop.held or (
        not _is_at(present, hop) and max(stay.gone, min(stay.gone * 3, present.new)) >= LIKELY
    )
    return "moved" if has_left and present.first > hop.stamp and present.confidence >= SERIOUS else "stands"


def _is_present(stay: Stay) -> bool:
    return stay.confidence >= CLEARLY and stay.gone < LIKELY and bool(stay.place.surface)


def _is_at(stay: Stay, hop: Hop) -> bool:
    return bool(stay.place.surface and hop.surface) and stay.place.agrees_with(hop.place)


def _bears_out(stay: Stay, hop: Hop) -> bool:
    if hop.held:
        in_time = stay.first <= hop.stamp + LAG and stay.last >= hop.stamp - STILL
    else:
        in_time = stay.last >= hop.stamp - LAG
    return in_time and not hop.missing and stay.confidence >= PLAUSIBLE and _is_at(stay, hop)


def _support(trail: Trail, stay: Stay, hop: Hop) -> float:
    """Of look-alikes on a table: the one that came or went with the action, else one that is still there."""
    is_timely = abs((stay.last if hop.held else stay.first) - hop.stamp) <= LAG
    fits = stay.gone if hop.held else (stay is trail[-1]) * (1 - stay.gone)
    return stay.confidence * (1 + is_timely / 2 + fits)
