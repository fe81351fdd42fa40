"""Which room and surface a fact belongs to: from its pose and the places, else from the last navigation."""

import math

from tagmem_ros.language.lexicon import is_room
from tagmem_ros.language.names import name_key, plain
from tagmem_ros.language.place_names import NamedPlaces
from tagmem_ros.places.maps import NOW, Maps
from tagmem_ros.places.place import Place
from tagmem_ros.store.notes import Note, Notes
from tagmem_ros.store.overviews import Guess, Overviews
from tagmem_ros.store.places import FLOOR
from tagmem_ros.store.records import Action, Point, Pose, Snapshot

ON_SURFACE = 0.3  # metres from a surface's edge within which a reported position is on it


class SemanticMap(Maps):
    def of_snapshot(self, fact_id: int, snapshot: Snapshot) -> Place:
        return self._standing(fact_id, (snapshot.stamp, NOW), snapshot.pose, "")

    def guess(self, fact_id: int, snapshot: Snapshot) -> Guess:
        """The same, or what its looks suggest where nothing else tells."""
        room, surface, _ = self.of_snapshot(fact_id, snapshot)
        if snapshot.pose or room or surface:
            return Guess(room, surface)
        room, surface, chance = Overviews(self._store).guess(fact_id)
        if not (room or surface):
            room, surface, chance = noted(Notes(self._store).of(fact_id))
        return Guess(*self.places_for(fact_id).today(room, surface), chance)

    def locate(self, fact_id: int, step: Action) -> tuple[Action, str]:
        """The step with its room and surface filled in, and the furniture that the robot stands at."""
        places = self.places_for(fact_id)
        room, surface = step.room, step.surface
        if step.verb == "navigate" and step.object and not (room and surface):
            goal = step.object
            is_a_room = is_room(goal) or places.is_room(goal)
            room, surface = (room or goal, surface) if is_a_room else (room, surface or goal)
        at = step.position[:2] if step.position else (step.pose.x, step.pose.y) if step.pose else None
        room, surface = places.today(room, surface, at)
        if step.position:
            room = room or places.room_at(*step.position[:2])
            surface = surface or _support(places, step.position, room)
        namesakes = places.surfaces_named(surface, room) if surface else []
        if not room and len(namesakes) == 1:
            room = places.room_of(namesakes[0])
        here = (
            Place(room)
            if room and namesakes
            else self._standing(fact_id, (step.stamp, fact_id), step.pose, room)
        )
        if step.source == "vision" and step.position:  # a detector sees far beyond what the robot stands at
            here = Place(here.room)
        elif not (room or namesakes) and _names_another_room(surface, here.room):
            here = Place()
        if not surface and (step.verb != "navigate" or not room):
            surface = here.surface
        furniture = surface if namesakes else here.surface
        if (here.room, surface) != (step.room, step.surface):
            step = step.model_copy(update={"room": here.room, "surface": surface})
        return step, furniture

    def follow(self, entry: int, step: Action) -> None:
        """The robot is where it last arrived, or last worked if that was another room."""
        if step.actor or step.source != "action" or step.verb not in ("navigate", "pick", "place", "press"):
            return
        robot, is_arrival = self._log.robot_of(entry), step.verb == "navigate"
        was_in = "" if is_arrival else self.last_arrival(robot, (step.stamp, entry), entry).room
        if is_arrival or name_key(step.room) != name_key(was_in):
            self._arrive(robot, step.stamp, entry, step.room, step.surface if is_arrival else "")

    def leave(self, entry: int, stamp: float, robot: str) -> None:
        """From then on, it is not known where a robot is."""
        self._arrive(robot, stamp, entry, "", "")

    def who_left(self, stamp: float, entry: int) -> str:
        sql = "SELECT robot FROM arrivals WHERE stamp = ? AND entry = ?"
        return self._store.value(sql, stamp, entry) or ""

    def made_by(self, robot: str, stamp: float, entry: int) -> list[Place]:
        sql = "SELECT room, surface FROM arrivals WHERE robot = ? AND stamp = ? AND entry = ? ORDER BY rowid"
        return [Place(*row) for row in self._store.db.execute(sql, (robot, stamp, entry))]

    def take_back(self, robot: str, stamp: float, entry: int) -> list[Place]:
        """Removes the arrivals that a fact made, and gives them."""
        if arrivals := self.made_by(robot, stamp, entry):
            sql = "DELETE FROM arrivals WHERE robot = ? AND stamp = ? AND entry = ?"
            self._store.db.execute(sql, (robot, stamp, entry))
            self._store.memo.pop(("arrivals", robot), None)
        return arrivals

    def next_step(self, robot: str, stamp: float, entry: int) -> tuple[float, int]:
        """A robot's next fact that may change where it is."""
        after = "robot = ?1 AND stamp >= ?2 AND (stamp, entry) > (?2, ?3) ORDER BY stamp, entry LIMIT 1"
        tables = ("arrivals", "(SELECT stamp, id AS entry, robot FROM entries WHERE kind = 'text')")
        queries = (f"SELECT stamp, entry FROM {each} WHERE {after}" for each in tables)
        rows = (self._store.db.execute(sql, (robot, stamp, entry)).fetchone() for sql in queries)
        return min(filter(None, rows), default=(math.inf, 0))

    def rooms_since(self, stamp: float, limit: int = -1) -> list[str]:
        """That this robot has come to."""
        sql = "SELECT DISTINCT room FROM arrivals WHERE robot = '' AND stamp >= ? AND room != '' LIMIT ?"
        return [room for (room,) in self._store.db.execute(sql, (stamp, limit))]

    def last_arrival(self, robot: str, until: tuple[float, int] = (math.inf, 0), near: int = 0) -> Place:
        """Up to a stamp and an entry. It does not count if it was on another floor than the fact `near`."""
        if (key := ("arrivals", robot)) not in (memo := self._store.memo):
            memo[key] = self._arrival(robot, (math.inf, 0))
        _, entry, room, surface = memo[key] if memo[key][:2] <= until else self._arrival(robot, until)
        return Place() if near and entry and self.are_apart(entry, near) else Place(room, surface)

    def _arrival(self, robot: str, until: tuple[float, int]) -> tuple[float, int, str, str]:
        sql = "SELECT stamp, entry, room, surface FROM arrivals WHERE robot = ? AND (stamp, entry) <= (?, ?)"
        order = "ORDER BY stamp DESC, entry DESC, rowid DESC LIMIT 1"
        return self._store.db.execute(f"{sql} {order}", (robot, *until)).fetchone() or (0.0, 0, "", "")

    def _arrive(self, robot: str, stamp: float, entry: int, room: str, surface: str) -> None:
        row, memo = (stamp, entry, room, surface), self._store.memo
        self._store.db.execute("INSERT INTO arrivals VALUES (?, ?, ?, ?, ?)", (*row, robot))
        if (latest := memo.get(("arrivals", robot))) and latest[:2] <= row[:2]:
            memo["arrivals", robot] = row

    def _standing(self, fact_id: int, moment: tuple[float, int], pose: Pose | None, room: str) -> Place:
        """Where a fact's robot stands, given that it is in `room` if that is known."""
        places = self.places_for(fact_id)
        arrival = self.last_arrival(self._log.robot_of(fact_id), moment, fact_id)
        room = room or (places.room_at(pose.x, pose.y) if pose else "") or arrival.room
        if pose and places.has_tops:
            faced = places.surface_before(pose, room)
            if faced or any(surface.position for surface in places.surfaces_named(arrival.surface)):
                return Place(room or (places.room_of(faced) if faced else ""), faced.name if faced else "")
        return Place(room, arrival.surface if arrival.agrees_with(Place(room)) else "")


def noted(note: Note) -> Guess:
    """By a model's word on this picture alone."""
    faced = note.surfaces[0] if note.surfaces else None
    chances = [note.chance] * bool(note.room) + ([faced.chance] if faced and faced.name else [])
    return Guess(note.room, faced.name if faced else "", min(chances, default=1.0))


def _names_another_room(surface: str, room: str) -> bool:
    """The kitchen table is not in the bathroom, though the robot may be when it tells of it."""
    said = plain(surface).split()[:-1]
    return any(map(is_room, said)) and not set(said).issuperset(plain(room).split())


def _support(places: NamedPlaces, position: Point, room: str) -> str:
    """The name of what a reported position is on. A height of exactly 0 was left unset."""
    x, y, z = position
    if not z:
        under = places.surface_at(x, y, room, within=ON_SURFACE)
    else:
        under = places.surface_under(x, y, z, room, within=ON_SURFACE)
    return under.name if under else FLOOR if z and places.is_on_floor(z, room) else ""
