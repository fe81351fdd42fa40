"""From a candidate to the places where it may be, each with its probability.

P(it is what was asked for) * P(it is there | its age, its rate of moving, its habits, the looks since)
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from tagmem_ros.language.names import name_key
from tagmem_ros.objects import belief
from tagmem_ros.objects.belief import DAY, HOUR, Filter, Look, Sighting
from tagmem_ros.objects.candidates import LIKELY, Candidate
from tagmem_ros.objects.states import Visit
from tagmem_ros.objects.tracks import Hop, Track
from tagmem_ros.parameters import PARAMETERS
from tagmem_ros.places.looks import Looks, Miss
from tagmem_ros.places.place import Place
from tagmem_ros.tasks.homes import Home

HABIT = 4  # visits, with fewer of which no place has the whole share
UNSEEN_GRIP = 10.0  # seconds for which a thing is taken to be carried, if only pictures tell of its pick
AT_HOME = 0.6  # the chance that an object which is at none of its known places is where it belongs

Site = tuple[object, ...]
"""The same for all sightings at one place."""


@dataclass(eq=False, slots=True)
class Lead:
    """A place to try."""

    probability: float
    place: Place
    candidate: Candidate | None = None  # none for the home of what was never seen
    at: Hop | Visit | Home | None = None  # when it was there, or why it may be
    is_last: bool = False  # it is the place that was asked for, and nothing has ruled it out
    gone: float = 0.0  # the chance, by the pictures alone, that it has left that place
    was_searched: bool = False

    @property
    def is_look_alike(self) -> bool:
        """Whether it is of an object that is probably not the one asked for."""
        return bool(self.candidate and self.candidate.chance < LIKELY and not self.candidate.named)

    @property
    def is_twin(self) -> bool:
        """Whether it is the last place of an object that has the name, or may well be the taught one."""
        found = self.candidate
        return bool(
            self.is_last and found and (found.named or (found.is_taught and found.chance >= PARAMETERS.guess))
        )

    @property
    def hop(self) -> Hop | None:
        if self.candidate and isinstance(self.at, Visit):
            return self.candidate.track.kept(Track.hop_of, self.at.track, (self.at.stamp, self.at.id))
        return self.at if isinstance(self.at, Hop) else None


class Summary(NamedTuple):
    """All that the belief needs of a track's past. Its places are in the order of the filter's numbers."""

    filter: Filter
    places: list[Place]
    latest: list[Visit | Hop]  # at each
    here: int  # the number of its last place


class Locator:
    """Call it inside `Store.reading`."""

    def __init__(self, looks: Looks) -> None:
        self._looks = looks

    def known(self, found: Candidate, now: float) -> list[Lead]:
        """Where it has been, the likeliest first. What is left of its chance is for `elsewhere`."""
        track, last = found.track, found.track.now
        if last.status == "given":
            return []
        past = track.kept(_summary)
        leads = [Lead(0.0, place, found, at) for place, at in zip(past.places, past.latest, strict=True)]
        leads[past.here].is_last, leads[past.here].gone = last.is_present, last.state.gone
        chance, looks = found.chance * track.tie_to(last), self.looks(found, past.here, leads, now)
        for lead, share in zip(leads, past.filter.where(now, looks), strict=False):
            lead.probability = chance * share
        if found.chance < LIKELY:  # it is probably something else, whose habits are beside the point
            leads = [lead for lead in leads if lead.is_last]
        return sorted(leads, key=lambda lead: -lead.probability)

    def elsewhere(
        self,
        name: str,
        found: Candidate | None,
        known: list[Lead],
        homes: Sequence[Home],
        others: Sequence[Place],
        now: float,
    ) -> list[Lead]:
        """Shares out what `known` leaves of an object's chance: to its homes, and then to `others`."""
        left = max(found.chance - sum(lead.probability for lead in known), 0.0) if found else LIKELY
        homely = max(sum(home.confidence for home in homes), 1.0) / AT_HOME
        shares = [Lead(home.confidence / homely, home.place, found, home) for home in homes]
        taken = {lead.place.key for lead in known + shares}
        shares += [
            Lead((1 - AT_HOME) / (len(others) + 1), each, found) for each in others if each.key not in taken
        ]
        misses, seen = self._misses(name, found), found.track.now.state.seen if found else 0.0
        leads, twins = [], {lead.place.key: lead for lead in known}
        for lead, looked in zip(shares, self._looks.last_open([e.place for e in shares]), strict=True):
            missed = [miss for miss in misses if miss.covers(lead.place)]
            lead.probability *= left * min([1.0, *(_since(miss.stamp, now) for miss in missed)])
            lead.probability *= max(PARAMETERS.unnoticed, _since(looked, now)) if looked > seen else 1.0
            lead.was_searched = bool(missed)
            if not (twin := twins.get(lead.place.key)):
                leads.append(lead)
            elif not (twin.is_last or twin.was_searched):
                twin.probability += lead.probability
        return leads

    def looks(self, found: Candidate, here: int, leads: list[Lead], now: float) -> Iterator[Look]:
        """At each of its places, since it was last seen. It marks the leads that were searched."""
        last, misses = found.track.now, self._misses(found.name, found)
        if last.held:  # nobody carries a thing for long
            lasts = UNSEEN_GRIP if last.source == "model" else HOUR
            yield Look(now, here, math.exp(-max(now - last.stamp, 0) / lasts))
        if (
            last.status == "missing"
            and last.source != "vision"
            and all(m.stamp != last.stamp for m in misses)
        ):
            yield Look(last.stamp, here, None)
        if last.state.absence > 1:
            yield Look(last.state.stamp, here, belief.unseen(last.state.absence))
        seen = _seen(last)
        stamps = self._looks.last_open([lead.place for lead in leads]) if len(leads) > 1 else [0.0]
        for number, (lead, looked) in enumerate(zip(leads, stamps, strict=True)):
            for miss in misses:
                is_this = number == here and last.status == "missing" and miss.stamp == last.stamp
                if is_this or (miss.covers(lead.place) and not (number == here and last.held)):
                    lead.was_searched |= miss.is_search
                    lead.is_last = False
                    yield Look(miss.stamp, number, 0.0 if miss.is_search else None)
            if number != here and looked > seen:
                yield Look(looked, number, PARAMETERS.unnoticed)

    def _misses(self, name: str, found: Candidate | None) -> list[Miss]:
        """Since it was last seen."""
        if not found:
            return self._looks.misses([name_key(name)], (0.0, 0))
        state = found.track.now.state
        names = map(name_key, (name, state.name, state.label))
        return self._looks.misses([*names, found.track.instance], (state.seen, state.entry - 1), state.entry)


def usual(found: Sequence[Candidate]) -> list[Lead]:
    """Each place of some twins, with the share of their visits that were there. A pick only ends a visit."""
    counts: Counter[Site] = Counter()
    leads: dict[Site, Lead] = {}
    for each in sorted(found, key=lambda each: each.track.now.last_known):
        site: Site = ()
        for visit in each.track.visits():
            before, site = site, _site((visit.room, visit.surface, ""), visit.x, visit.y)
            if any(site) and (visit.status == "there" or (visit.verb == "pick" and site != before)):
                counts[site] += 1
                leads[site] = Lead(each.chance, Place(visit.room, visit.surface), each, visit)
    for site, lead in leads.items():
        lead.probability *= counts[site] / max(counts.total(), HABIT)
    ranked = sorted(leads.values(), key=lambda lead: -lead.probability)
    for lead in ranked[:1]:
        lead.is_last = True
    return ranked


def earlier(found: Candidate, hop: Hop, chance: float = 1.0) -> Lead:
    """Where it was. Its age does not count, only the `chance` that this hop is the one that is meant."""
    chance *= found.chance * found.track.tie_to(hop) * PARAMETERS.reliability
    return Lead(chance, hop.place, found, hop, is_last=True)


def sightings(track: Track) -> tuple[list[Sighting], list[Visit | Hop], int]:
    """Oldest first, with the latest record of each place, and the number of the last place."""
    last, visits = track.now, track.visits()
    sites, site = [], None if last.held or last.state.inside else _site_of(last)
    for visit in reversed(visits):  # each is at the place that its hop is last known by
        sites.append(site := site or _site((visit.room, visit.surface, ""), visit.x, visit.y))
        site = None if visit.arrives else site
    numbers: dict[Site, int] = {}
    latest: dict[int, Visit | Hop] = {}
    rows: list[Sighting] = []
    was_missed = False
    for visit, site in zip(visits, reversed(sites), strict=True):
        if visit.status in ("there", "held") and not visit.inside and any(site):
            latest[number := numbers.setdefault(site, len(numbers))] = visit
            was_overlooked = was_missed and bool(rows) and rows[-1].place == number
            rows.append(Sighting(visit.stamp, number, visit.verb == "place", was_overlooked))
        was_missed = visit.status == "missing"
    latest[here := numbers.setdefault(_site_of(last), len(numbers))], seen = last, _seen(last)
    if not rows or rows[-1].place != here or seen - rows[-1].stamp > HOUR:
        rows.append(Sighting(seen, here, was_put=True))
    rows[-1] = rows[-1]._replace(stamp=seen)
    return rows, list(latest.values()), here


def _summary(track: Track) -> Summary:
    rows, latest, here = sightings(track)
    places = [each.place if isinstance(each, Hop) else Place(each.room, each.surface) for each in latest]
    return Summary(Filter(rows), places, latest, here)


def _seen(last: Hop) -> float:
    return last.last_known if last.is_present else last.state.seen


def _site_of(hop: Hop) -> Site:
    return ("held",) if hop.held else _site(hop.place, hop.state.x, hop.state.y)


@lru_cache(maxsize=4096)
def _site(place: tuple[str, str, str], x: float | None, y: float | None) -> Site:
    """A surface, or where there is none, a square metre."""
    key = Place(*place).key
    return key if place[1] or x is None or y is None else (key[0], f"{x // 1} {y // 1}")


def _since(stamp: float, now: float) -> float:
    """The chance that something has come to a place since a look."""
    return -math.expm1(-max(now - stamp, 0.0) / DAY)
