"""What is not recorded: nothing seen or heard during a pause, or in `privacy.rooms`."""

import math
from collections.abc import Callable
from functools import partial

from tagmem_ros.beliefs import Beliefs
from tagmem_ros.language.names import name_key
from tagmem_ros.language.place_names import NamedPlaces
from tagmem_ros.language.sentences import steps
from tagmem_ros.language.verbs import canonical
from tagmem_ros.places.visibility import ARRIVING, Presence
from tagmem_ros.sensors.localisation.jumps import UNSURE
from tagmem_ros.store.database import Store
from tagmem_ros.store.entries import tag
from tagmem_ros.store.forget import Forgetter
from tagmem_ros.store.log import Depth, Log
from tagmem_ros.store.records import Action, Snapshot

JUST_SAID = 60.0  # seconds for which "forget that" reaches an utterance


class Privacy:
    """Call the methods that change anything inside `Store.writing`."""

    def __init__(
        self, store: Store, log: Log, beliefs: Beliefs, forgetter: Forgetter, rooms: tuple[str, ...]
    ) -> None:
        self._store, self._log, self._beliefs, self._forgetter = store, log, beliefs, forgetter
        self._rooms, self._presence = rooms, Presence(log, beliefs.maps)
        self._unheard = 0  # the last id at the time of the last utterance that was not stored

    @property
    def is_paused(self) -> bool:
        return bool(self._store.get("paused_until") == "resumed")

    @property
    def unplaced(self) -> list[str]:
        """The private rooms that are not on the map, so that only reports tell when the robot is in one."""
        placed = self._placed(self._beliefs.maps.places)
        return [room for room in self._rooms if room not in placed]

    @property
    def unknown_floor(self) -> str:
        """The robot's floor, if it may be one with a private room that is being mapped again."""
        maps = self._beliefs.maps
        others = (each.places for each in maps.known.values() if each.name != maps.today.name)
        may_be_private = self._rooms and maps.today.is_nameless and any(map(self._placed, others))
        return maps.today.name if may_be_private else ""

    def pause(self, paused: bool, stamp: float) -> None:
        if paused and not self.is_paused:
            self._store.put("paused_since", stamp)
        if paused != self.is_paused:
            self._store.put("paused_until", "resumed" if paused else stamp)

    def is_paused_at(self, stamp: float) -> bool:
        """A message from the last pause may arrive after it."""
        until = self._store.get("paused_until", -math.inf)
        return bool(until == "resumed" or (stamp < until and self._store.get("paused_since") <= stamp))

    def withholds(self, fact: Action | Snapshot, depth: Depth | None = None, *, has_poses: bool) -> bool:
        """What the robot itself does is always stored, or it would not know where it has put things."""
        is_heard = isinstance(fact, Action) and canonical(fact.verb) == "instruct"
        if isinstance(fact, Action) and self.is_paused_at(fact.stamp):
            is_withheld = is_heard or all(
                step.verb == "see" for step in steps(fact, self._beliefs.maps.places)
            )
        elif self._rooms and _is_sensed(fact):
            # A robot that is lost may be in a private room.
            fact = fact.model_copy(update={"pose": None}) if fact.pose_error > UNSURE else fact
            is_anywhere = self._may_be_anywhere(fact, has_poses=has_poses)
            is_withheld = is_anywhere or self._is_private(self._log.last_id() + 1, fact, lambda: depth)
        else:
            return False
        if is_heard and is_withheld:
            self.note_unheard()
        return is_withheld

    def follow(self, action: Action) -> None:
        """Without a pose, only its arrival tells that the robot has been looking into a room."""
        if self._rooms and not action.pose:
            views = self._log.between(Snapshot, action.stamp - ARRIVING, action.stamp, own=True)
            private = {id: v.stamp for id, v in views if not v.pose and self.withholds(v, has_poses=False)}
            self._forgetter.remove(private)

    def erases(self, fact_id: int, fact: Action | Snapshot) -> bool:
        """Removes a fact if a correction of its pose shows that it was seen or heard in a private room."""
        if is_private := _is_sensed(fact) and self._is_private(
            fact_id, fact, partial(self._log.depth, fact_id)
        ):
            self._forgetter.remove({fact_id: fact.stamp})
        return is_private

    def note_unheard(self) -> None:
        """ "Forget that" is then about an utterance that was never stored."""
        self._store.restore_on_rollback(self)
        self._unheard = self._log.last_id()

    def last_said(self, stamp: float) -> int:
        """The entry that "forget that" is about, or 0."""
        said = self._beliefs.entries.tagged(tag("act", "instruct"), stamp - JUST_SAID, stamp, -1, own=True)
        last = next((entry.id for entry in said if entry.source != "model"), 0)
        return last if last > self._unheard else 0

    def forget_last(self, stamp: float) -> None:
        if last := self.last_said(stamp):
            self._forgetter.retract([last])
            self._forgetter.caches.clear()

    def _placed(self, places: NamedPlaces) -> list[str]:
        placed = {name_key(each.name) for each in places.rooms if each.centre}
        return [room for room in self._rooms if name_key(places.today(room, "")[0]) in placed]

    def _is_private(self, fact_id: int, fact: Action | Snapshot, depth: Callable[[], Depth | None]) -> bool:
        if isinstance(fact, Snapshot):
            return any(self._presence.shows(fact_id, fact, depth, room) for room in self._rooms)
        return any(self._presence.is_in(fact_id, fact, room) for room in self._rooms)

    def _may_be_anywhere(self, fact: Action | Snapshot, *, has_poses: bool) -> bool:
        if self.unknown_floor:
            return True
        if fact.pose or len(self.unplaced) == len(self._rooms):
            return False
        return has_poses or not (getattr(fact, "room", "") or self._beliefs.maps.last_arrival("").room)


def _is_sensed(fact: Action | Snapshot) -> bool:
    return isinstance(fact, Snapshot) or fact.source == "vision" or canonical(fact.verb) == "instruct"
