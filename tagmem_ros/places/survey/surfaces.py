"""From levels to named surfaces."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import scipy
import shapely
from shapely import Point

from tagmem_ros.language.names import name_key
from tagmem_ros.places.labels import Label
from tagmem_ros.places.survey.classifier import Scores
from tagmem_ros.places.survey.free_space import FreeSpace
from tagmem_ros.places.survey.furniture import Choices, Evidence, Piece, assembled
from tagmem_ros.places.survey.naming import Draft, recognise, take_labels, tell_apart
from tagmem_ros.places.survey.planes import Level, largest
from tagmem_ros.store.places import FLOOR, SUNK, TALL, Places, Surface

AT_HAND = 0.5  # metres from a surface within which a label is of it
FLOOR_AREA = 2.0  # square metres that a level needs to be the floor
SURE = 1.0  # logits by which a name must lead all others together
DOUBT = 0.05  # that stays, as a thing may not be on the surface that it is nearest to
CLUTTER = 0.5  # the chance of being a box or the like, from which a level is no surface
TWIN = 2.0  # logits against a second surface of one listed name in a room


def named_surfaces(
    levels: Sequence[Level],
    space: FreeSpace,
    places: Places,
    earlier: Sequence[Surface],
    labels: Sequence[Label],
    evidence: Evidence | None,
) -> Iterator[Surface]:
    """`places` has all rooms, and the file's surfaces. Where that places any in a room, it lists them all."""
    floor = _floor_height(levels)
    furnished = {name_key(places.room_of(each)) for each in places.surfaces if each.position}
    tops, told = defaultdict(list), defaultdict(list)
    for level in (each for each in levels if each.height > floor + SUNK):
        tops[places.room_at(*level.outline.centroid.coords[0])].append(level)
    for label in labels:
        told[places.room_at(label.x, label.y)].append(label)
    for room in sorted(each for each in {*tops, *told} if furnished.isdisjoint((name_key(each), ""))):
        listed = list(dict.fromkeys(each.name for each in places.surfaces_in(room)))
        choices = Choices(
            listed, room, floor, evidence, (e.name for e in told[room] if e.named_by == "model")
        )
        gone = list(filter(space.is_gone, tops[room]))
        left = [part for each in tops[room] if each not in gone for part in space.trimmed(each)]
        pieces = {
            Draft(each.outline, round(each.height, 2)): each for each in assembled(left, choices, space)
        }
        recognise(list(pieces), (each for each in earlier if not each.is_floor))
        unseen = _label(list(pieces), told[room], gone)
        clutter = _guess({draft: each for draft, each in pieces.items() if not draft.name}, choices)
        drafts = [each for each in pieces if each not in clutter]
        tell_apart(drafts, "surface", (), listed)
        yield from (_surface(draft, room) for draft in drafts)
        yield from (Surface(name=e.name, room=room, position=(e.x, e.y), named_by="person") for e in unseen)
    floors = _floors([each for each in levels if abs(each.height - floor) <= SUNK], places)
    yield from (each for each in floors if furnished.isdisjoint((name_key(each.room), "")))


def _label(drafts: list[Draft], labels: list[Label], gone: list[Level]) -> list[Label]:
    """Gives the latest of a person's labels at each spot where depth has shown no surface."""
    unseen: list[Label] = []
    for label in labels:
        costs = {draft: cost for draft in drafts if (cost := _cost(label, draft)) < math.inf}
        if costs:
            min(costs, key=costs.__getitem__).add(label)
        elif label.named_by == "person" and all(_cost(label, each) == math.inf for each in gone):
            unseen = [e for e in unseen if math.dist((e.x, e.y), (label.x, label.y)) > AT_HAND] + [label]
    take_labels(drafts)
    return unseen


def _cost(label: Label, draft: Draft | Level) -> float:
    """Without a height, the largest is meant of those that are about as near."""
    apart, above = float(draft.outline.distance(Point(label.x, label.y))), label.z - draft.height
    if apart > AT_HAND or (label.z and not -SUNK <= above <= TALL):
        return math.inf
    return apart + (abs(above) if label.z else -0.1 * min(float(draft.outline.area), 1))


def _guess(pieces: Mapping[Draft, Piece], choices: Choices) -> list[Draft]:
    """Names them, and gives those that are no furniture.

    The surest choose first, as a listed name is seldom that of two surfaces in a room.
    """
    scores = {
        draft: scipy.special.log_softmax(draft.weighed(choices.scores(piece), choices.names))
        for draft, piece in pieces.items()
    }
    is_taken, clutter = np.zeros(len(choices.names), bool), []
    for draft in sorted(scores, key=lambda each: -scores[each].max()):
        shares = scipy.special.softmax(scores[draft] - TWIN * is_taken)
        if shares[choices.is_clutter].sum() > CLUTTER:
            clutter.append(draft)
        else:
            _name(draft, shares, choices)
            is_taken |= choices.is_listed & (np.array(choices.names) == draft.name)
    return clutter


def _name(draft: Draft, shares: Scores, choices: Choices) -> None:
    """By its kind if that is sure or listed, else by a general name if that is sure, else not at all."""
    best = (shares * ~choices.is_clutter * np.exp(draft.loyalty(choices.names))).argmax()
    for names in (choices.names, [each.general for each in choices.kinds]):
        name, chance = names[best], shares[np.array(names) == names[best]].sum()
        lead = float(scipy.special.logit(np.clip(chance, DOUBT, 1 - DOUBT)))
        if name and (choices.is_listed[best] or lead + draft.loyalty([name])[0] >= SURE):
            draft.name, draft.named_by, draft.lead = name, "sight", round(2 * lead) / 2
            return


def _floor_height(levels: Sequence[Level]) -> float:
    """A map's origin may lie above the floor."""
    heights = [each.height for each in levels if each.outline.area >= FLOOR_AREA]
    return 0.0 if any(abs(height) <= SUNK for height in heights) else min([*heights, 0.0])


def _floors(ground: list[Level], places: Places) -> Iterator[Surface]:
    """One for each room whose floor was seen. Without rooms, one as far as it was seen."""
    if ground:
        seen = shapely.union_all([each.outline for each in ground])
        rooms = [(each.name, each.outline) for each in places.rooms if each.outline]
        for room, outline in rooms or [("", largest(seen).convex_hull.simplify(0.3))]:
            if seen.intersection(outline.buffer(0)).area >= FLOOR_AREA / 2:
                yield _surface(Draft(outline, round(ground[0].height * 20) / 20, FLOOR, "sight"), room)


def _surface(draft: Draft, room: str) -> Surface:
    outline = shapely.set_precision(draft.outline, 0.01, mode="pointwise")  # as it is kept
    left, low, right, high = outline.bounds
    position = (round(outline.centroid.x, 2), round(outline.centroid.y, 2), draft.height)
    size = (round(right - left, 2), round(high - low, 2))
    return Surface.model_validate(draft.fields | {"room": room, "position": position, "size": size})
