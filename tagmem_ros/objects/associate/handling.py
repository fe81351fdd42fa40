"""What a gripper handled, and where: by the part of the picture that changed as it closed or opened."""

import math
from functools import cached_property
from typing import NamedTuple

from tagmem_ros.language.lexicon import is_portable
from tagmem_ros.objects.appearance import Appearance
from tagmem_ros.objects.associate import IN_CELL
from tagmem_ros.objects.observations import CONTAINER, Observation, State, spot_inside
from tagmem_ros.objects.revisions import Revision
from tagmem_ros.objects.views import BEFORE, View, Views
from tagmem_ros.perception.models.household import NAMES
from tagmem_ros.perception.sight import projected
from tagmem_ros.store.detections import Detection, Region
from tagmem_ros.store.places import REACH, SUNK
from tagmem_ros.store.records import Change, Point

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
    look: Appearance
    body: Detection
    is_shown: bool  # by the picture before

    @property
    def standing(self) -> float:
        """From 0 to 2 KNOWN."""
        return KNOWN * (min(self.look.weight, 1) + bool(self.state.mover))


class Grip:
    """What the pictures show of one pick or placing. Most reports need little of it, so it is read late."""

    def __init__(
        self, views: Views, at: Revision, after: View, change: Change, position: Point | None
    ) -> None:
        self._views, self._at, self.after = views, at, after
        self._box = box = Region(*change.box) if change.box else None  # none if nothing has changed
        self.centre = self._foot = position  # of that part, or as reported
        if box and change.ahead and after.sight.camera and not position:
            across, down = box.centre
            points = after.sight.camera.unproject([across] * 2, [down, box.bottom], [change.ahead] * 2)
            self.centre, self._foot = map(tuple, points.round(3).tolist())

    def picked(self) -> tuple[State, float] | None:
        """The object that has gone, and the chance that it is that one."""
        loaded = [each for each in self._near if each.state in self._loads]
        if whole := self._best_fit(loaded, WHOLE):
            return whole.state, 1.0
        gaps = {thing: self._gap(thing) for things in self._loads.values() for thing in things}
        if gaps and gaps[nearest := min(gaps, key=gaps.__getitem__)] <= NEXT_TO:
            return nearest, 1.0
        if source := self._container(loaded):
            things = self.load_of(source[0].state)
            return min(things, key=self._gap), source[1] / len(things)
        seen = self._best_fit(self._near, SAME_BOX)
        return (seen.state, 1.0) if seen else None

    def load_of(self, container: State) -> list[State]:
        """The latest first."""
        return self._loads.get(container, [])

    def gone_with(self, picked: State) -> list[State]:
        """Its parts and its second tracks, and what lay on it."""
        box = self._box
        within = [e for e in self._near if box and box.overlap(e.body.region) >= WITHIN * e.body.region.area]
        left = [each for each in within if self.after.sight.absence(each.body)]
        return [
            each.state for each in left if each.state.track != picked.track and each.state not in self._loads
        ]

    def placed(self, new: Observation) -> Observation:
        """In the container that bears it, or at the position of the detection that shows it."""
        position = None if new.name else self.centre
        if target := not new.name and self._container(self._near):
            container = target[0].state
            place = new.place._replace(container=container.name or CONTAINER)
            new = new._replace(place=place, inside=container.id, tie=target[1])
            position = position or container.position
        elif self._box:
            fits = [(self._box.iou(each.region), each.position) for each in self.after.sight.detections]
            fit, seen = max((each for each in fits if each[1]), default=(0.0, None))
            position = seen if fit >= SAME_BOX else position
        position = new.position or position
        return new._replace(position=position, cell=self.after.cell_of(position)) if position else new

    def _gap(self, thing: State) -> float:
        return math.dist(self.centre, thing.position) if self.centre and thing.position else math.inf

    def _best_fit(self, near: list[_Near], least: float) -> _Near | None:
        fits = [(self._box.iou(each.body.region), each) for each in near] if self._box else []
        fits = [(fit + each.standing * fit, each) for fit, each in fits if fit >= least]
        return max(fits, key=lambda each: each[0])[1] if fits else None

    def _container(self, near: list[_Near]) -> tuple[_Near, float] | None:
        """That in which the gripper was, and the chance of that."""
        around = [each for each in near if self._may_be_in(each.body) and self._is_container(each)]
        if not around:
            return None
        best = max(around, key=lambda each: (each.state in self._loads, each.standing, each.body.region.area))
        rivals = [each for each in around if not each.body.region.overlap(best.body.region)]
        return best, 1.0 if self._foot else HIDDEN / (1 + len(rivals))

    def _may_be_in(self, container: Detection) -> bool:
        if self._foot:
            return _is_over(self._foot, container) and not (
                self._box and self._box.width > container.region.width
            )
        is_deep = bool(container.extent and container.extent[2] >= DEEP)
        return not self._box and is_deep and container.distance <= IN_REACH

    def _is_container(self, near: _Near) -> bool:
        is_fresh = self._at.stamp - near.state.seen <= BEFORE and near.state.absence <= 1
        least = MAYBE if near.is_shown else SURELY if is_fresh else math.inf
        return near.state in self._loads or self._may_hold(near) >= least

    def _may_hold(self, near: _Near) -> float:
        """The chance that it is a container, by its size and its name or its looks."""
        if not WIDTHS[0] <= max(near.body.extent or (0,)) <= WIDTHS[1]:
            return 0.0
        if near.state.name:
            return float(is_portable(near.state.name))
        return max(self._views.recognise(name, [near.look.summary])[0] for name in CONTAINERS)

    @cached_property
    def _near(self) -> list[_Near]:
        at, sight = self._at, self.after.sight
        states = [state for cell in self.after.cells for state in at.current(IN_CELL, visible_in=cell)]
        states = [
            each
            for each in states
            if each.is_seen and (each.track in self._shown or self.after.sight.may_show(each.position))
        ]
        looks, near = at.states.appearances(states), []
        for state in (each for each in states if each.id in looks):
            look, body = looks[state.id], self._shown.get(state.track)
            if not body and look.position and sight.camera:
                body = projected(look.summary, sight.camera)
                body = body if all(0 < each < 1 for each in body.region.centre) else None
            if body and body.distance <= IN_SIGHT:
                near.append(_Near(state, look, body, state.track in self._shown))
        return near

    @cached_property
    def _loads(self) -> dict[State, list[State]]:
        """What the containers hold, if anything."""
        at, loads = self._at, {}
        names = {each.state.name or CONTAINER for each in self._near}
        inside = {
            name: [(e, at.containers(e)[0]) for e in at.current(spot=spot_inside(name))] for name in names
        }
        for near in self._near:
            things = [e for e, own in inside[near.state.name or CONTAINER] if self._is_track_of(near, own)]
            if things and self._may_hold(near) >= MAYBE / 2:
                loads[near.state] = things
        return loads

    def _is_track_of(self, near: _Near, container: State) -> bool:
        """Or an earlier track of it, which the picture before has lost, or has given only a part."""
        part = self._shown.get(container.track)
        is_lost = container.status != "held" and not (part and part.region.area > near.body.region.area)
        return container.track == near.state.track or bool(
            near.is_shown and is_lost and container.position and _is_over(container.position, near.body)
        )

    @cached_property
    def _shown(self) -> dict[int, Detection]:
        """By track. Poses drift, so the picture before places a thing best, if it is from the same spot."""
        before, now = self._views.around(self._at.stamp, self._at.robot)[0], self.after.sight.camera
        if not (before and now and (then := before.sight.camera)):
            return {}
        if math.dist(then.position + then.axes[2], now.position + now.axes[2]) > STILL:
            return {}
        things = {each.id: each for each in before.sight.detections}
        seen = [state for state in self._at.states.of_entry(before.id) if state.verb == "see"]
        return {state.track: things[state.id] for state in seen if state.id in things}


def grip_of(views: Views, at: Revision, position: Point | None) -> Grip | None:
    """None until a picture from just after it is indexed, and if neither that nor a `position` tells."""
    changes = [
        (id, s, s.change or Change()) for id, s in views.after(at.stamp, at.robot) if s.change or position
    ]
    for id, snapshot, change in sorted(changes, key=lambda each: not each[2].box):
        if (view := views.get(id, snapshot)) and view.sight.camera:
            return Grip(views, at, view, change, position)
    return None


def _is_over(point: Point, container: Detection) -> bool:
    if not (container.position and container.extent):
        return False
    x, y, z = (a - b for a, b in zip(point, container.position, strict=True))
    width, depth, height = (max(side / 2, 0.01) for side in container.extent)
    return math.hypot(x / width, y / depth) <= RIM and -height - SUNK <= z <= height + HEAPED
