"""A track as what a query may mean, and which of several such are one object."""

from collections import defaultdict
from dataclasses import dataclass

from tagmem_ros.objects.appearance import ALIKE, SAME_LOOK
from tagmem_ros.objects.tracks import Track
from tagmem_ros.objects.views import AFTER
from tagmem_ros.parameters import PARAMETERS, updated
from tagmem_ros.perception.description import usual_name
from tagmem_ros.places.place import Place

LIKELY = 0.5
FAINT = 0.03  # the chance by sight below which a track is not even an alternative
SURE_OF_SIGHT = 0.97  # the most that pictures alone give
NEUTRAL = 0.1  # the chance by sight that neither supports a reported name nor disputes it
FURTHER = 0.3  # what is left of the odds of a look-alike that is one too many


@dataclass(eq=False)
class Candidate:
    """A track, and how well it fits what was asked for."""

    track: Track
    name: str
    named: float = 0.0  # that its name is the one asked for: less than 1 if that is loosely meant
    looks: float = 0.0  # that it is such a thing, by its looks alone
    chance: float = 0.0  # that it is what was asked for, by all that is known
    is_exact: bool = True  # it has the very name, not a longer one
    is_taught: bool = False  # then its chance is a share, which allows for its look-alikes


def distinct(candidates: list[Candidate], *, are_one_kind: bool = True) -> list[Candidate]:
    """Without the echoes: a candle's flame, another side of a mug, or a model's word on what was reported."""
    kinds: dict[str, list[Candidate]] = defaultdict(list)
    for each in sorted(candidates, key=_standing, reverse=True):
        track, peers = each.track, kinds["" if are_one_kind else usual_name(each.name)]
        if not (track.name or track.mover) or _is_hearsay(each):
            if whole := next((peer for peer in peers if _is_echo(each, peer)), None):
                whole.chance = whole.chance if whole.track.name else max(whole.chance, each.chance)
                continue
            if _is_one_too_many(each, [peer for peer in peers if peer.chance >= LIKELY]):
                each.chance = updated(each.chance, FURTHER)
        peers.append(each)
    return [each for peers in kinds.values() for each in peers if each.named or each.chance > FAINT]


def _standing(found: Candidate) -> tuple[float, ...]:
    track = found.track
    return (
        bool(track.name),
        bool(track.mover),
        not _is_hearsay(found),
        found.named * found.chance,
        bool(track.state.continues) and found.looks >= PARAMETERS.guess,
        min(found.looks, SURE_OF_SIGHT),
        track.appearance.weight if track.appearance else 0.0,  # a whole is seen better than its parts
    )


def _is_hearsay(found: Candidate) -> bool:
    """No report and no detection bears it out."""
    return not (found.track.name or found.track.state.views or found.track.state.source == "action")


def _is_one_too_many(found: Candidate, likely: list[Candidate]) -> bool:
    """The third of its kind, or the second on one surface. A model counts better, but yields to a report."""
    if found.named:
        return _is_hearsay(found) and any(each.track.name for each in likely)
    places, here = [e.track.now.place for e in likely if e.track.now.is_present], found.track.now.place
    return len(places) > 1 or (bool(here.surface) and here in places)


def _is_echo(piece: Candidate, whole: Candidate) -> bool:
    last, look = piece.track.now.state, piece.track.appearance
    # Two boxes around one object may be put on two surfaces.
    place = Place(last.room) if look and look.position else last.place
    hops = [hop for hop in whole.track.recent if hop.place.agrees_with(place)]
    if not look:
        is_same = whole.track.name or (not whole.named and whole.looks >= PARAMETERS.guess)
        return bool(hops and is_same and _is_hearsay(piece))
    is_serious = whole.named or whole.looks >= min(piece.looks, PARAMETERS.guess)
    for hop in (hop for hop in hops if is_serious and hop.status == "there" and last.seen <= hop.until):
        if seen := whole.track.appearance_at(hop):
            is_meant = piece.looks >= PARAMETERS.guess or bool(piece.named and whole.named)
            was_there = last.status == "there" or last.stamp >= hop.stamp
            if was_there and (is_meant or seen.likeness(look) >= ALIKE) and seen.overlaps(look):
                return True
        elif (
            last.seen >= hop.stamp - AFTER
            and bool(hop.surface) == bool(last.surface)
            and hop.place.agrees_with(last.place)
        ):
            earlier = whole.track.appearance
            if piece.looks >= NEUTRAL or (earlier and earlier.likeness(look) >= SAME_LOOK):
                return True
    return False
