"""What is not recorded: nothing seen or heard during a pause, or in `privacy.rooms`."""

import math
from functools import partial

from tagmem_ros.beliefs import Beliefs
from tagmem_ros.language.names import name_key
from tagmem_ros.language.place_names import NamedPlaces
from tagmem_ros.language.sentences import steps
from tagmem_ros.language.verbs import canonical
from tagmem_ros.places.visibility import ARRIVING, Presence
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
        return (
            maps.today.name
            if self._rooms and maps.today.is_nameless and any(map(self._placed, others))
            else ""
        )

    def pause(self, paused: bool, stamp: float) -> None:
        if paused and not self.is_paused:
            self._store.put("paused_since", stamp)
        if paused != self.is_paused:
            self._store.put("paused_until", "resumed" if paused else stamp)

    def is_paused_at(self, stamp: float) -> bool:
        """A message from the last pause may arrive after it."""
        until = self._store.get("paused_until", -math.inf)
        return bool(until == "resumed" or (stamp < until and self._store.get("paused_since") <= stamp))

    def hides(self, snapshot: Snapshot, depth: Depth | None, *, is_lost: bool) -> bool:
        """`is_lost` says that the robot has poses, but had none for this."""
        next_id = self._log.last_id() + 1 if self._rooms else 0
        return self._may_be_anywhere(snapshot, is_lost=is_lost) or any(
            self._presence.shows(next_id, snapshot, lambda: depth, room) for room in self._rooms
        )

    def withholds(self, action: Action, *, is_lost: bool) -> bool:
        """What the robot itself does is always stored, or it would not know where it has put things."""
        is_heard = canonical(action.verb) == "instruct"
        if self.is_paused_at(action.stamp):
            told = steps(action, self._beliefs.maps.places)
            is_withheld = is_heard or all(step.verb == "see" for step in told)
        elif self._rooms and (is_heard or action.source == "vision"):
            next_id = self._log.last_id() + 1
            is_withheld = self._may_be_anywhere(action, is_lost=is_lost) or any(
                self._presence.is_in(next_id, action, room) for room in self._rooms
            )
        else:
            return False
        if is_heard and is_withheld:
            self.note_unheard()
        return is_withheld

    def follow(self, action: Action) -> None:
        """Without a pose, only its arrival tells that the robot has been looking into a room."""
        if self._rooms and not action.pose:
            views = self._log.between(Snapshot, action.stamp - ARRIVING, action.stamp, own=True)
            self._forgetter.remove(
                {
                    id: view.stamp
                    for id, view in views
                    if not view.pose and self.hides(view, None, is_lost=False)
                }
            )

    def erases(self, fact_id: int, fact: Action | Snapshot) -> bool:
        """Removes a fact if a correction of its pose shows that it was seen or heard in a private room."""
        if isinstance(fact, Snapshot):
            depth = partial(self._log.depth, fact_id)
            is_private = any(self._presence.shows(fact_id, fact, depth, room) for room in self._rooms)
        else:
            is_sensed = canonical(fact.verb) == "instruct" or fact.source == "vision"
            is_private = is_sensed and any(self._presence.is_in(fact_id, fact, room) for room in self._rooms)
        if is_private:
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

    def _may_be_anywhere(self, fact: Action | Snapshot, *, is_lost: bool) -> bool:
        if self.unknown_floor:
            return True
        if fact.pose or len(self.unplaced) == len(self._rooms):
            return False
        return is_lost or not (getattr(fact, "room", "") or self._beliefs.maps.last_arrival("").room)
