"""What a gripper handled, and where: by the part of the picture that changed as it closed or opened."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from tagmem_ros.language.lexicon import is_portable
from tagmem_ros.objects.associate import IN_CELL
from tagmem_ros.objects.observations import CONTAINER, Observation, State, spot_inside
from tagmem_ros.objects.revisions import Revision
from tagmem_ros.objects.views import AFTER, BEFORE, View, Views
from tagmem_ros.perception.geometry import Camera
from tagmem_ros.perception.models.household import NAMES
from tagmem_ros.store.detections import Detection, Region
from tagmem_ros.store.entries import Entries
from tagmem_ros.store.log import Log
from tagmem_ros.store.places import REACH, SUNK
from tagmem_ros.store.records import Change, Point, Snapshot

STILL = 0.05  # metres and radians between two cameras whose pictures show things at the same pixels
IN_SIGHT, IN_REACH = 2 * REACH, 1.5 * REACH  # metres from the camera: of what is compared, and can be handled
SAME_BOX = 0.25  # intersection over union, of the changed part and the object that it is
WHOLE = 0.4  # and a container that goes with all that is in it
KNOWN = 0.25  # by which a track fits better if it was seen well, and again if it was handled
WITHIN = 0.6  # of a box lies in the changed part, if its object has gone too

# A container.
MAYBE = 0.25  # the least chance that it is one, by its looks
SURELY = 0.8  # and if the picture before does not show it
WIDTHS = 0.1, 0.65  # metres
DEEP = 0.08  # metres of height, from which it can hide what it holds
RIM = 1.1  # of its radius, within which a thing is in it
HEAPED = 0.1  # metres above its top, up to which a thing is in it
NEXT_TO = 0.06  # metres between where a thing was put into it and where that is taken out
HIDDEN = 0.8  # the chance that the one in reach is why nothing changed

CONTAINERS = sorted({name for name in NAMES if " " not in name and is_portable(name)})


class _Near(NamedTuple):
    """A track, as the robot sees it from where it stands."""

    state: State
    body: Detection
    standing: float  # from 0 to 2 KNOWN
    is_container: bool
    contents: list[State]  # the latest first


class Grip(NamedTuple):
    """What the pictures show of one pick or placing."""

    after: View
    box: Region | None  # none if nothing has changed
    centre: Point | None  # of that part, or as reported
    foot: Point | None
    near: list[_Near]

    def picked(self) -> tuple[State, float] | None:
        """The object that has gone, and the chance that it is that one."""
        loaded = [each for each in self.near if each.contents]
        if whole := self._best_fit(loaded, WHOLE):
            return whole.state, 1.0
        gaps = {thing: self._gap(thing) for each in loaded for thing in each.contents}
        if gaps and gaps[nearest := min(gaps, key=gaps.__getitem__)] <= NEXT_TO:
            return nearest, 1.0
        if source := self._container(loaded):
            things = source[0].contents
            return min(things, key=self._gap), source[1] / len(things)
        seen = self._best_fit(self.near, SAME_BOX)
        return (seen.state, 1.0) if seen else None

    def load_of(self, container: State) -> list[State]:
        return next((each.contents for each in self.near if each.state == container), [])

    def gone_with(self, picked: State) -> list[State]:
        """Its parts and its second tracks, and what lay on it."""
        box = self.box
        within = [e for e in self.near if box and box.overlap(e.body.region) >= WITHIN * e.body.region.area]
        left = [each for each in within if self.after.sight.absence(each.body)]
        return [each.state for each in left if each.state.track != picked.track and not each.contents]

    def placed(self, new: Observation) -> Observation:
        """In the container that bears it, or at the position of the detection that shows it."""
        position = None if new.name else self.centre
        if target := not new.name and self._container(self.near):
            container = target[0].state
            place = new.place._replace(container=container.name or CONTAINER)
            new = new._replace(place=place, inside=container.id, tie=target[1])
            position = position or container.position
        elif self.box:
            fits = [(self.box.iou(each.region), each.position) for each in self.after.sight.detections]
            fit, seen = max((each for each in fits if each[1]), default=(0.0, None))
            position = seen if fit >= SAME_BOX else position
        position = new.position or position
        return new._replace(position=position, cell=self.after.cell_of(position)) if position else new

    def _gap(self, thing: State) -> float:
        return math.dist(self.centre, thing.position) if self.centre and thing.position else math.inf

    def _best_fit(self, near: list[_Near], least: float) -> _Near | None:
        fits = [(self.box.iou(each.body.region), each) for each in near] if self.box else []
        fits = [(fit + each.standing * fit, each) for fit, each in fits if fit >= least]
        return max(fits, key=lambda each: each[0])[1] if fits else None

    def _container(self, near: list[_Near]) -> tuple[_Near, float] | None:
        """That in which the gripper was, and the chance of that."""
        around = [each for each in near if each.is_container and self._may_be_in(each.body)]
        if not around:
            return None
        best = max(around, key=lambda each: (bool(each.contents), each.standing, each.body.region.area))
        rivals = [each for each in around if not each.body.region.overlap(best.body.region)]
        return best, 1.0 if self.foot else HIDDEN / (1 + len(rivals))

    def _may_be_in(self, container: Detection) -> bool:
        if self.foot:
            return _is_over(self.foot, container) and not (
                self.box and self.box.width > container.region.width
            )
        is_deep = bool(container.extent and container.extent[2] >= DEEP)
        return not self.box and is_deep and container.distance <= IN_REACH


class Grips:
    def __init__(self, log: Log, entries: Entries, views: Views) -> None:
        self._log, self._entries, self._views = log, entries, views

    def of(self, at: Revision, position: Point | None) -> Grip | None:
        """None until a picture from just after it is indexed, and if neither that nor a `position` tells."""
        span = math.nextafter(at.stamp, math.inf), at.stamp + AFTER
        firsts: dict[str, tuple[int, Snapshot]] = {}  # of each camera
        for entry in self._entries.earliest("image", *span, -1, at.robot):
            if snapshot := self._log.get(Snapshot, entry.id):
                firsts.setdefault(snapshot.camera, (entry.id, snapshot))
        changes = [(id, s, s.change or Change()) for id, s in firsts.values() if s.change or position]
        for id, snapshot, change in sorted(changes, key=lambda each: not each[2].box):
            if (camera := Camera.of(snapshot)) and (view := self._views.get(id, snapshot)):
                box, centre, foot = _located(change, camera)
                return Grip(
                    view, box, position or centre, position or foot, list(self._near(at, view, camera))
                )
        return None

    def _near(self, at: Revision, view: View, camera: Camera) -> Iterator[_Near]:
        states = [state for cell in view.cells for state in at.current(IN_CELL, visible_in=cell)]
        looks = at.states.appearances(state for state in states if state.is_seen)
        shown = self._shown_before(at, camera)
        bodies = {
            state: body
            for state in states
            if state.id in looks
            and (body := shown.get(state.track) or _projected(looks[state.id].summary, camera))
            if body.distance <= IN_SIGHT
        }
        sized = [
            state for state, body in bodies.items() if WIDTHS[0] <= max(body.extent or (0,)) <= WIDTHS[1]
        ]
        things = [looks[state.id].summary for state in sized]
        fits = zip(*(self._views.recognise(name, things) for name in CONTAINERS), strict=True)
        chances = {
            s: float(is_portable(s.name)) if s.name else max(fit) for s, fit in zip(sized, fits, strict=True)
        }
        for state, body in bodies.items():
            chance, is_fresh = chances.get(state, 0.0), at.stamp - state.seen <= BEFORE and state.absence <= 1
            contents = _contents(at, state, shown) if chance >= MAYBE / 2 else []
            is_container = chance >= MAYBE if state.track in shown else is_fresh and chance >= SURELY
            standing = KNOWN * (min(looks[state.id].weight, 1) + bool(state.mover))
            yield _Near(state, body, standing, is_container or bool(contents), contents)

    def _shown_before(self, at: Revision, camera: Camera) -> dict[int, Detection]:
        """By track. Poses drift, so the picture before places a thing best, if it is from the same spot."""
        before = self._views.around(at.stamp, at.robot)[0]
        snapshot = before and self._log.get(Snapshot, before.id)
        then = snapshot and Camera.of(snapshot)
        moved = (
            math.dist(then.position + then.axes[2], camera.position + camera.axes[2]) if then else math.inf
        )
        if not before or moved > STILL:
            return {}
        things = {each.id: each for each in before.sight.detections}
        seen = [state for state in at.states.of_entry(before.id) if state.verb == "see"]
        return {state.track: things[state.id] for state in seen if state.id in things}


def _located(change: Change, camera: Camera) -> tuple[Region | None, Point | None, Point | None]:
    box = Region(*change.box) if change.box else None
    if not (box and change.ahead):
        return box, None, None
    across, down = box.centre
    centre, foot = camera.unproject([across] * 2, [down, box.bottom], [change.ahead] * 2).round(3).tolist()
    return box, tuple(centre), tuple(foot)


def _projected(thing: Detection, camera: Camera) -> Detection | None:
    """As a camera would show it, if it is in the picture."""
    if not thing.position:
        return None
    (u, v), distance = camera.project_one(thing.position), camera.distance(thing.position)
    half = thing.distance / distance / 2
    across, down = half * thing.region.width, half * thing.region.height
    region = Region(u - across, v - down, u + across, v + down)
    shown = thing._replace(region=region, distance=distance, pixels=2 * half * thing.pixels)
    return shown if 0 < u < 1 and 0 < v < 1 else None


def _contents(at: Revision, container: State, shown: dict[int, Detection]) -> list[State]:
    """With those of an earlier track of it, which the picture before has lost, or has given only a part."""
    things, body = [], shown.get(container.track)
    for thing in at.current(spot=spot_inside(container.name or CONTAINER)):
        own = at.containers(thing)[0]
        part = shown.get(own.track)
        is_lost = body and own.status != "held" and not (part and part.region.area > body.region.area)
        if own.track == container.track or (
            body and is_lost and own.position and _is_over(own.position, body)
        ):
            things.append(thing)
    return things


def _is_over(point: Point, container: Detection) -> bool:
    if not (container.position and container.extent):
        return False
    x, y, z = (a - b for a, b in zip(point, container.position, strict=True))
    width, depth, height = (max(side / 2, 0.01) for side in container.extent)
    return math.hypot(x / width, y / depth) <= RIM and -height - SUNK <= z <= height + HEAPED
