"""The robot's reports, held against the pictures."""

from __future__ import annotations

import math
from typing import Literal, NamedTuple

from tagmem_ros.beliefs.beliefs import Beliefs
from tagmem_ros.beliefs.hops import Hop
from tagmem_ros.vision.placing import surface_cell
from tagmem_ros.vision.sightings import Sightings
from tagmem_ros.vision.stays import Stay
from tagmem_ros.vision.trails import LIKELY, Trail

CLEARLY = 0.7
PLAUSIBLE = 0.02  # where an action says that it is, little resemblance is needed
LAG = 3.0  # seconds by which a report and the picture of it may differ


class Verdict(NamedTuple):
    """On a track's present hop.

    It stands unless the pictures clearly say otherwise: that it has since `moved` along its trail,
    that it is `gone`, or that it was `never` there and is elsewhere.
    """

    outcome: Literal["stands", "moved", "gone", "never"] = "stands"
    trail: Trail | None = None  # the object's own, if it was recognised
    origin: Stay | None = None  # where it was before any report of it

    @property
    def is_news(self) -> bool:
        return self.outcome != "stands" or self.origin is not None


class Checks:
    def __init__(self, beliefs: Beliefs, sightings: Sightings) -> None:
        self._hops = beliefs.hops
        self._whereabouts = beliefs.whereabouts
        self._sightings = sightings

    def verdicts(self, tracks: list[Hop], trails: list[Trail]) -> dict[int, Verdict]:
        """By track, for tracks and trails of one name. No trail bears out two tracks."""
        verdicts: dict[int, Verdict] = {}
        free = list(trails)
        for hop in sorted(tracks, key=lambda hop: hop.stamp, reverse=True):
            verdict = self._verdict(hop, free, trails)
            free = [trail for trail in free if trail is not verdict.trail]
            verdicts[hop.track] = verdict._replace(origin=self._origin(hop, trails))
        return verdicts

    def _verdict(self, hop: Hop, free: list[Trail], trails: list[Trail]) -> Verdict:
        if hop.missing:
            return Verdict()
        borne_out = [(trail, stay) for trail in free for stay in trail if _bears_out(stay, hop)]
        if borne_out:
            trail, stay = max(borne_out, key=lambda pair: _support(*pair, hop))
            present = trail[-1]
            has_moved = present is not stay and present.first > hop.stamp and present.confidence >= LIKELY / 2
            if has_moved and (
                hop.held or (present.place.key[:2] != hop.place.key[:2] and stay.gone >= LIKELY)
            ):
                return Verdict("moved", trail)
            is_gone = present is stay and stay.gone >= 0.9 and stay.confidence >= LIKELY
            return Verdict("gone" if is_gone and not hop.held and not hop.container else "stands", trail)
        # What lies in a bowl is often hidden, and what was not looked at cannot be disputed.
        is_elsewhere = any(is_present(trail[-1]) and not _is_at(trail[-1], hop) for trail in trails)
        if is_elsewhere and not hop.container and self._was_looked_at(hop):
            is_twinned = any(_bears_out(stay, hop) for trail in trails for stay in trail)
            return Verdict("stands" if is_twinned else "never")
        return Verdict()

    def _origin(self, hop: Hop, trails: list[Trail]) -> Stay | None:
        first = self._hops.first(hop.track)
        for trail in trails if first and first.verb == "pick" else ():
            for before, stay in zip(trail, trail[1:], strict=False):
                assert first
                is_clear = min(before.gone, stay.new, before.confidence, stay.confidence) >= CLEARLY
                if is_clear and _is_at(stay, first) and stay.first <= first.stamp <= stay.last + LAG:
                    return trail[0]
        return None

    def _was_looked_at(self, hop: Hop) -> bool:
        places = self._whereabouts.places_for(hop.entry)
        after = hop.stamp - LAG if hop.held else hop.stamp
        surfaces = places.surfaces_named(hop.surface, hop.room)
        return any(
            self._sightings.views(surface_cell(places, surface), after, math.inf, 1) for surface in surfaces
        )


def is_present(stay: Stay) -> bool:
    return stay.confidence >= CLEARLY and stay.gone < LIKELY and bool(stay.place.surface)


def _is_at(stay: Stay, hop: Hop) -> bool:
    return bool(stay.place.surface and hop.surface) and stay.place.agrees_with(hop.place)


def _bears_out(stay: Stay, hop: Hop) -> bool:
    in_time = (
        stay.first <= hop.stamp + LAG and stay.last >= hop.stamp - 10 * LAG
        if hop.held
        else stay.last >= hop.stamp - LAG
    )
    return in_time and stay.confidence >= PLAUSIBLE and _is_at(stay, hop)


def _support(trail: Trail, stay: Stay, hop: Hop) -> float:
    """Of look-alikes on one table, the one that came or went with the action, and else one that is still there."""
    is_timely = abs((stay.last if hop.held else stay.first) - hop.stamp) <= LAG
    return (
        stay.confidence + is_timely / 2 + (stay.gone if hop.held else (stay is trail[-1]) * (1 - stay.gone))
    )
