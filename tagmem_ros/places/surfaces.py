"""From levels to named surfaces."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import shapely
from shapely import Point

from tagmem_ros.language.names import name_key, plain
from tagmem_ros.places.drafts import Draft, name_by_sight, recognise, take_labels, tell_apart
from tagmem_ros.places.guesser import Guesser
from tagmem_ros.places.kinds import kinds
from tagmem_ros.places.labels import Label
from tagmem_ros.places.levels import Level, largest
from tagmem_ros.store.overviews import Patch
from tagmem_ros.store.places import FLOOR, SUNK, TALL, Places, Surface

AT_HAND = 0.5  # metres from a surface within which a label is of it
FLOOR_AREA = 2.0  # square metres that a level needs to be the floor
LISTED = 2.5  # logits for a name that the places file lists without a position
TWIN = 2.0  # and against a second surface of one name in a room


def named_surfaces(
    levels: Sequence[Level],
    places: Places,
    earlier: Sequence[Surface],
    labels: Sequence[Label],
    guesser: Guesser | None,
) -> Iterator[Surface]:
    """`places` has all rooms, and the file's surfaces. Where that places any in a room, it lists them all."""
    floor = _floor_height(levels)
    furnished = {name_key(places.room_of(each)) for each in places.surfaces if each.position}
    tops, told = defaultdict(list), defaultdict(list)
    for level in levels:
        if level.height > floor + SUNK:
            tops[places.room_at(*level.outline.centroid.coords[0])].append(level)
    for label in labels:
        told[places.room_at(label.x, label.y)].append(label)
    for room in sorted({*tops, *told}):
        if furnished.isdisjoint((name_key(room), "")):
            views = {Draft(each.outline, round(each.height, 2)): _views(each, floor) for each in tops[room]}
            recognise(list(views), (each for each in earlier if not each.is_floor))
            unseen = _label(list(views), told[room])
            listed = list(dict.fromkeys(each.name for each in places.surfaces_in(room)))
            if guesser and (unnamed := {e: seen for e, seen in views.items() if seen and not e.name}):
                _guess(unnamed, listed, room, guesser)
            tell_apart(list(views), "surface", (), listed)
            yield from (_surface(draft, room) for draft in views)
            yield from (
                Surface(name=e.name, room=room, position=(e.x, e.y), named_by="person") for e in unseen
            )
    floors = _floors([each for each in levels if abs(each.height - floor) <= SUNK], places)
    yield from (each for each in floors if furnished.isdisjoint((name_key(each.room), "")))


def _views(level: Level, floor: float) -> list[Patch]:
    return [each._replace(height=each.height - floor) for each in level.patches if each.vector is not None]


def _label(drafts: list[Draft], labels: list[Label]) -> list[Label]:
    """Gives the latest of a person's labels at each spot where depth has shown no surface."""
    unseen: list[Label] = []
    for label in labels:
        costs = {draft: cost for draft in drafts if (cost := _cost(label, draft)) < math.inf}
        if costs:
            min(costs, key=costs.__getitem__).labels.append(label)
        elif label.named_by == "person":
            unseen = [e for e in unseen if math.dist((e.x, e.y), (label.x, label.y)) > AT_HAND] + [label]
    take_labels(drafts)
    return unseen


def _cost(label: Label, draft: Draft) -> float:
    """Without a height, the largest is meant of those that are about as near."""
    apart, above = float(draft.outline.distance(Point(label.x, label.y))), label.z - draft.height
    if apart > AT_HAND or (label.z and not -SUNK <= above <= TALL):
        return math.inf
    return apart + (abs(above) if label.z else -0.1 * min(float(draft.outline.area), 1))


def _guess(views: Mapping[Draft, list[Patch]], listed: list[str], room: str, guesser: Guesser) -> None:
    names = listed + [kind for kind in kinds().surfaces if name_key(kind) not in map(name_key, listed)]
    said, bonus = list(map(plain, names)), LISTED * (np.arange(len(names)) < len(listed))
    scores = np.array([guesser.surface(each, plain(room), said) + bonus for each in views.values()])
    name_by_sight(list(views), np.hstack([scores, *[scores - TWIN] * len(views)]), names * (1 + len(views)))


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
