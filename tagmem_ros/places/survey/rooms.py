"""From outlines to named rooms."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import scipy
import shapely
from shapely import Polygon

from tagmem_ros.language.names import name_key, plain
from tagmem_ros.perception.models.runtime import Vectors
from tagmem_ros.places.kinds import kinds
from tagmem_ros.places.labels import Label
from tagmem_ros.places.survey.classifier import Classifier
from tagmem_ros.places.survey.naming import Draft, recognise, take_labels, tell_apart
from tagmem_ros.store.outlines import Outlines
from tagmem_ros.store.overviews import Overview
from tagmem_ros.store.places import XY, Places, Room

TOLD_ROOM = 2.5  # metres around the robot for which a name holds, where no map shows the walls
SAME_SPOT = 1.5  # metres from there, within which another name replaces it
LEAST_VIEWS = 3
LISTED = 5.0  # logits for a name that the places file lists without a position
MAX_LEAD = 8.0  # logits, from which a guess gets no surer
NAMELESS = -5.0  # logits for a room to keep its number


def named_rooms(
    outlines: Sequence[Polygon],
    given: Places,
    earlier: Sequence[Room] = (),
    labels: Sequence[Label] = (),
    overviews: Sequence[Overview] = (),
    classifier: Classifier | None = None,
) -> tuple[Room, ...]:
    """Those that the file does not outline. One in which it has a point or a surface takes its name."""
    drawn = shapely.union_all([each.outline.buffer(0) for each in given.rooms if each.outline])
    undrawn = [each for each in outlines if drawn.intersection(each.buffer(0)).area < each.area / 2]
    drafts = list(map(Draft, undrawn if outlines else _around(labels, given, earlier)))
    recognise(drafts, earlier)
    index = Outlines((str(number), each.outline) for number, each in enumerate(drafts))

    def at(x: float, y: float) -> list[Draft]:
        return [drafts[int(number)]] if (number := index.at(x, y)) else []

    marks: dict[Draft, list[str]] = defaultdict(list)
    views = defaultdict(list)
    for label in labels:
        for draft in at(label.x, label.y):
            draft.add(label)
    for overview in overviews:
        for draft in at(overview.x or 0.0, overview.y or 0.0):
            views[draft].append(overview.vector)
    for name, point in _marks(given):
        for draft in at(*point):
            if name_key(name) not in map(name_key, marks[draft]):
                marks[draft].append(name)
    take_labels(drafts)
    for draft in drafts:
        if marks[draft]:
            draft.name, draft.named_by = marks[draft][0], "file"
    seen = {draft: np.array(each) for draft, each in views.items() if len(each) >= LEAST_VIEWS}
    if unnamed := [
        each for each in drafts if not each.name and (each.votes or (classifier and each in seen))
    ]:
        taken = {name_key(each.name) for each in drafts}
        listed = [each.name for each in given.rooms if not (each.centre or name_key(each.name) in taken)]
        _guess(unnamed, seen, listed, classifier)
    drafts = [each for each in drafts if len(marks[each]) < 2]  # several marks divide it among them
    tell_apart(drafts, "room", [each.name for each in given.rooms if each.centre])
    return tuple(Room.model_validate(each.fields) for each in drafts)


def _marks(given: Places) -> Iterator[tuple[str, XY]]:
    yield from ((each.name, each.point) for each in given.rooms if each.point)
    yield from ((e.room, (e.position[0], e.position[1])) for e in given.surfaces if e.room and e.position)


def _around(labels: Sequence[Label], given: Places, earlier: Sequence[Room]) -> Iterator[Polygon]:
    """Without a map, each told name holds for what is near it, and nearer than to another."""
    centres: list[XY] = []
    for centre in ((each.x, each.y) for each in labels if each.named_by == "person"):
        if all(math.dist(centre, each) > SAME_SPOT for each in centres) and not given.room_at(*centre):
            centres.append(centre)
    points = shapely.MultiPoint(centres)
    yield from (e.outline for e in earlier if e.outline and not e.outline.buffer(0).intersects(points))
    cells = shapely.voronoi_polygons(points, extend_to=points.buffer(2 * TOLD_ROOM)).geoms
    for centre in points.geoms:
        disc = centre.buffer(TOLD_ROOM, quad_segs=3)
        yield next((disc.intersection(cell) for cell in cells if cell.contains(centre)), disc)


def _guess(
    drafts: Sequence[Draft], views: Mapping[Draft, Vectors], listed: list[str], classifier: Classifier | None
) -> None:
    """Each listed name goes to one room. Any number of rooms may be of a common kind, or one voted for.

    A name's lead is what the best assignment loses if that room may not have it.
    """
    common = list(dict.fromkeys([*kinds().rooms, *(vote.name for each in drafts for vote in each.votes)]))
    said, unseen = [plain(name) for name in (*listed, *common)], np.full(len(listed + common), NAMELESS - 1)
    looks = [
        classifier.room(views[each], said) if classifier and each in views else unseen for each in drafts
    ]
    own = np.array([[*each.weighed(look, said), NAMELESS] for each, look in zip(drafts, looks, strict=True)])
    scores = np.hstack([own[:, : len(listed)] + LISTED, *[own[:, len(listed) :]] * len(drafts)])
    names, assign = listed + [*common, ""] * len(drafts), scipy.optimize.linear_sum_assignment
    rows, columns = assign(scores + np.array([each.loyalty(names) for each in drafts]), maximize=True)
    for row, column in zip(rows, columns, strict=True):
        if name := names[column]:
            without = scores.copy()
            without[row, np.array(names) == name] = -1e3
            lead = min(scores[rows, columns].sum() - without[assign(without, maximize=True)].sum(), MAX_LEAD)
            drafts[row].name, drafts[row].named_by, drafts[row].lead = name, "sight", round(2 * lead) / 2
