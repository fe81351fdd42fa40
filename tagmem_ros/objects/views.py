"""Indexed snapshots as the tracker needs them: what each shows, and which parts of the map it covers."""

import math
from collections.abc import Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

from tagmem_ros.language.names import name_key
from tagmem_ros.language.place_names import NamedPlaces
from tagmem_ros.objects import belief
from tagmem_ros.objects.appearance import Appearance
from tagmem_ros.parameters import PARAMETERS
from tagmem_ros.perception.sight import Sight
from tagmem_ros.perception.vision import Vision
from tagmem_ros.places.place import Place
from tagmem_ros.places.semantic_map import SemanticMap
from tagmem_ros.store.database import Store
from tagmem_ros.store.detections import Detection, Detections
from tagmem_ros.store.entries import Entries
from tagmem_ros.store.log import Log
from tagmem_ros.store.notes import Note, Notes, Vote
from tagmem_ros.store.places import REACH
from tagmem_ros.store.records import Point, Snapshot

CELL = 2.0  # metres along a side
HEADINGS = 8
AFTER = 3.0  # seconds after an action in which a snapshot shows its result
BEFORE = 60.0  # seconds for which an earlier snapshot stands: an unchanged view adds none
ONE_LOOK = 2.0  # seconds within which views fail together, if they fail
EARLIER_VIEWS = 48  # of a part of the map, which tell whether something is new there
BEYOND_DOUBT = 100  # the likelihood ratio at which no more of them are read
SAME_BOX = 0.7  # intersection over union, of a detection and the region that a vote is on
ANY_SURFACE = "any surface"  # the key of a snapshot that cannot tell which one it shows


class View(NamedTuple):
    """An indexed snapshot, and the places that it looks at."""

    id: int
    stamp: float
    sight: Sight
    map: str
    standing: Place  # of what geometry puts on no surface
    outlook: str  # the cell of what has no position
    watched: list[Place]
    note: Note
    votes: dict[int, Vote]  # on its detections, by their ids
    unboxed: list[tuple[Vote, Place]]  # the note's other votes

    @property
    def knows_surfaces(self) -> bool:
        return self.sight.scene.has_surfaces or bool(self.standing.surface)

    def place_of(self, thing: Detection) -> Place:
        if thing.surface:
            return Place(thing.room, thing.surface).filled_from(Place(self.standing.room))
        if not thing.position and (vote := self.votes.get(thing.id)) and vote.name:
            return Place(self.standing.room, vote.surface)
        is_in_reach = thing.distance <= 1.5 * REACH
        return Place(thing.room or self.standing.room, self.standing.surface if is_in_reach else "")

    def name_of(self, thing: Detection) -> str:
        """By a model, if that is more likely right than not."""
        vote = self.votes.get(thing.id)
        return vote.name if vote and vote.chance >= 0.5 else ""

    def cell_of(self, position: Point | None) -> str:
        return cell_at(self.map, position) if position else self.outlook

    def cells_around(self, position: Point | None, reach: float) -> list[str]:
        if not position:
            return [self.outlook]
        (x, y, z), steps = position, (-reach, reach)
        return sorted({self.cell_of((x + across, y + along, z)) for across in steps for along in steps})

    @property
    def cells(self) -> list[str]:
        points = [*self.sight.coverage(), *(each.position for each in self.sight.detections)]
        one_a_cell = {(each[0] // CELL, each[1] // CELL): each for each in points if each}
        return sorted(map(self.cell_of, [*one_a_cell.values(), None]))


def _place_at(point: Point | None, vote: Vote, room: str, places: NamedPlaces) -> Place:
    """Of a vote that is on no detection. A surface that the map knows goes by the map's name."""
    room = (places.room_at(*point[:2]) if point else "") or room
    under = places.surface_under(*point, room, within=REACH / 4) if point else None
    is_known = not places.has_tops or places.surfaces_named(vote.surface, room)
    return Place(room, under.name if under else vote.surface if is_known else "")


def cell_at(map_id: str, position: Point | None) -> str:
    return f"{map_id} {int(position[0] // CELL)} {int(position[1] // CELL)}" if position else ""


class Views:
    def __init__(self, store: Store, log: Log, entries: Entries, maps: SemanticMap, vision: Vision) -> None:
        self._store, self._detections = store, Detections(store)
        self._log, self._notes = log, Notes(store)
        self._entries = entries
        self._maps = maps
        self._vision = vision
        self._kinds: WeakKeyDictionary[Appearance, dict[str, float]] = WeakKeyDictionary()

    def get(self, snapshot_id: int, snapshot: Snapshot | None = None) -> View | None:
        snapshot, note = snapshot or self._log.get(Snapshot, snapshot_id), self._notes.of(snapshot_id)
        if not (snapshot and (note.votes or note.whole or self._detections.is_indexed(snapshot_id))):
            return None
        places, given = self._maps.places_for(snapshot_id), self._maps.given_for(snapshot_id)
        sight = Sight(snapshot_id, snapshot, given, self._log, self._detections)
        guess = self._maps.guess(snapshot_id, snapshot)
        standing = Place(guess.room, guess.surface)
        # Without a pose, a robot that is on the move has left the surface where it last arrived.
        has_left = snapshot.pose is None and snapshot.reason == "period" and guess.chance == 1
        if has_left or sight.scene.has_surfaces or (snapshot.camera_pose and places.has_tops):
            standing = Place(standing.room)
        outlook = [places.map, *standing.key[:2], snapshot.camera]
        if (pose := snapshot.pose) and not standing.surface:
            heading = round(pose.yaw / math.tau * HEADINGS) % HEADINGS
            outlook.append(f"{round(pose.x)} {round(pose.y)} {heading}")
        watched = [Place(*places.today(given.room_of(each), each.name)) for each in sight.scene.watched]
        votes, others = self._bound(note, sight.detections)
        points = (pose.carry(each.point) if pose and each.point else None for each in others)
        unboxed = [(e, _place_at(at, e, standing.room, places)) for e, at in zip(others, points, strict=True)]
        place = (places.map, standing, "/".join(outlook), watched)
        return View(snapshot_id, snapshot.stamp, sight, *place, note, votes, unboxed)

    def _bound(self, note: Note, things: list[Detection]) -> tuple[dict[int, Vote], list[Vote]]:
        """The votes by their detections, and the others. One with no region takes a box that looks so."""
        votes: dict[int, Vote] = {}
        others = []
        for vote in sorted(note.votes, key=lambda each: not each.region):
            if region := vote.region:
                fits = [(each.region.iou(region) - SAME_BOX, each.id) for each in things]
            else:
                is_in_view = vote.verb != "pick" and not vote.container and vote.chance >= 0.5
                taken = [each.region for each in things if each.id in votes and votes[each.id].name]
                free = [e for e in things * is_in_view if all(e.region.iou(r) < SAME_BOX / 2 for r in taken)]
                chances = self.recognise(vote.name, free)
                fits = [(chance - PARAMETERS.guess, e.id) for chance, e in zip(chances, free, strict=True)]
            if (best := max(fits, default=(-1.0, 0)))[0] >= 0:
                votes[best[1]] = vote
            elif vote.name and (vote.chance >= 0.5 or not region):
                others.append(vote)
        # Without positions, an object has a track for each side that it is seen from. A listed one is enough.
        stray = Vote(name="", chance=PARAMETERS.skipped) if note.chance else None
        votes = {each.id: stray for each in things if stray and not each.position} | votes
        return votes, others

    def recognise(self, name: str, things: Sequence[Detection]) -> list[float]:
        """The chance that each is what a name names: 0 until a model has read the name."""
        return (self._vision.recognise(name_key(name), things) if things else None) or [0.0] * len(things)

    def kinds(self, look: Appearance) -> dict[str, float]:
        """The probability of each household thing that it may be, under the key of that one's name."""
        if not self._kinds.get(look):
            self._kinds[look] = self._vision.kinds(look.summary)
        return self._kinds[look]

    def absence(self, sight: Sight, thing: Detection, *, keeps: bool = True) -> float:
        """As `Sight.absence`. A caller that `keeps` it must be writing. Then it outlasts the picture."""
        ratio = sight.absence(thing)
        if keeps and ratio > 1:
            self._detections.note_absence(sight.id, thing, ratio)
        return ratio

    def novelty(self, cell: str, stamp: float, look: Appearance, *, keeps: bool = False) -> float:
        """The chance that an object's place had been seen without it before a stamp."""
        sql = "SELECT stamp, entry FROM lookups WHERE key = ? AND stamp < ? ORDER BY stamp DESC LIMIT ?"
        ratio, last, looked = 1.0, 1.0, math.inf
        earlier = self._store.db.execute(sql, (f"visible_in {cell}", stamp, EARLIER_VIEWS)).fetchall()
        for taken, id in earlier:
            snapshot = self._log.get(Snapshot, id)
            sight = snapshot and Sight(id, snapshot, self._maps.given_for(id), self._log, self._detections)
            if not (sight and sight.may_show(look.position)):
                continue
            absence = self.absence(sight, look.summary, keeps=keeps)
            if not absence:
                return 0.0
            if absence > 1:
                ratio *= max(absence / last, 1) if looked - taken <= ONE_LOOK else absence
                last, looked = absence, taken
            if ratio > BEYOND_DOUBT:
                break
        return belief.gone(ratio)

    def just_reported(self, stamp: float, robot: str) -> list[Place]:
        reports = self._entries.latest("text", stamp - AFTER, math.nextafter(stamp, 0), -1, robot)
        return [Place(entry.room, entry.surface) for entry in reports]

    def after(self, stamp: float, robot: str) -> list[tuple[int, Snapshot]]:
        """The first snapshot of each of a robot's cameras just after a moment, with its id."""
        firsts: dict[str, tuple[int, Snapshot]] = {}
        for entry in self._entries.earliest(
            "image", math.nextafter(stamp, math.inf), stamp + AFTER, -1, robot
        ):
            if snapshot := self._log.get(Snapshot, entry.id):
                firsts.setdefault(snapshot.camera, (entry.id, snapshot))
        return list(firsts.values())

    def around(self, stamp: float, robot: str) -> tuple[View | None, View | None]:
        """A robot's last view up to a moment, and the first just after it."""
        before = self._entries.latest("image", stamp - BEFORE, stamp, 1, robot)
        after = self._entries.earliest("image", math.nextafter(stamp, math.inf), stamp + AFTER, 1, robot)
        return self.get(before[0].id) if before else None, self.get(after[0].id) if after else None
