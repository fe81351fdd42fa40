"""Other robots' facts into the log. Taking one in twice changes nothing."""

import sqlite3
from collections.abc import Iterable

from tagmem_ros.beliefs import Beliefs
from tagmem_ros.errors import TagmemError, validating
from tagmem_ros.fleet import findings, tiebreak
from tagmem_ros.fleet.envelopes import TIMELESS, Envelope
from tagmem_ros.fleet.naming import derive_anew, renaming
from tagmem_ros.fleet.timebase import Timebase
from tagmem_ros.language.place_names import NamedPlaces
from tagmem_ros.objects.instances import translated
from tagmem_ros.places.surveyor import Surveyor
from tagmem_ros.store import jobs
from tagmem_ros.store.database import Store
from tagmem_ros.store.forget import is_retracted
from tagmem_ros.store.grid import Grid
from tagmem_ros.store.log import KINDS, Log, Origin
from tagmem_ros.store.places import Places
from tagmem_ros.store.quota import Quota
from tagmem_ros.store.records import MAX_STAMP, Fact, Floor, Naming, Snapshot, Statement, Teaching
from tagmem_ros.store.rests import is_rest, twin_of
from tagmem_ros.store.roster import Robot


class Merger:
    """Call it inside a batch of the memory."""

    def __init__(self, store: Store, log: Log, beliefs: Beliefs, surveyor: Surveyor, quota: Quota) -> None:
        self._store, self._log, self._beliefs, self._surveyor, self._quota = (
            store,
            log,
            beliefs,
            surveyor,
            quota,
        )
        self._to_place = jobs.Jobs(store, jobs.PLACE)

    def meet(self, robots: Iterable[Robot]) -> None:
        with renaming(self._store, self._log, self._beliefs):
            self._log.roster.meet(robots)

    def take(self, envelope: Envelope, timebase: Timebase) -> bool:
        """From its own robot. Whether it was a new fact. Raises TagmemError if it cannot be read.

        Call `untie` after the last.
        """
        if envelope.kind == findings.KIND:
            if (fact_id := self._log.id_from(envelope.origin)) and (known := self._log.recorded(fact_id)):
                self.keep_findings(fact_id, known, envelope.body)
                self._beliefs.revisit(fact_id, known.stamp)
            return False
        fact = self.unpacked(envelope, timebase, envelope.origin.robot)
        fact_id = self.insert(envelope, fact)
        if fact_id and self._log.roster.note_fact_of(envelope.origin.robot):
            derive_anew(self._store, self._log, self._beliefs)
            self._surveyor.remap()
        elif fact_id:
            self._follow(fact_id, fact)
        return bool(fact_id)

    def unpacked(self, envelope: Envelope, timebase: Timebase, teller: str) -> Fact:
        """With this store's ids and clock. Raises TagmemError if it cannot be read.

        `teller` is the store whose ids it has, or empty if those are this one's.
        """
        if envelope.kind not in KINDS:
            raise TagmemError(f"a fact of the kind {envelope.kind!r} needs a newer tagmem")
        with validating(f"fact {envelope.origin.id}"):
            fact = KINDS[envelope.kind].model_validate_json(envelope.body)
        stamp = envelope.stamp if envelope.kind in TIMELESS else timebase.to_store(envelope.stamp)
        if not 0 <= stamp <= MAX_STAMP:
            raise TagmemError(f"fact {envelope.origin.id}: its stamp is no time")
        ids = {id: new for id, origin in envelope.references.items() if (new := self._log.id_from(origin))}
        fact = translated(fact, ids, lambda robot: robot or teller) if teller else fact
        return fact if stamp == fact.stamp else fact.model_copy(update={"stamp": stamp})

    def insert(self, envelope: Envelope, fact: Fact, *, is_exported: bool = False) -> int | None:
        """Into the log alone. None if it is there already, or was withdrawn or superseded.

        This store passes on an export's withdrawals, so it logs their rests as its own, to pass them on too.
        """
        origin = envelope.origin
        if self._log.has_met(origin):
            return None
        if isinstance(fact, Statement) and fact.rest_of and is_retracted(self._store, Origin(*fact.rest_of)):
            self._log.note_withdrawal(origin, is_news=True)  # its robot had not heard of that
            return None
        if twin := twin_of(self._log, fact, logged_by=origin.robot):
            self._log.add_origin(twin, origin)
            return None
        if is_exported and is_rest(fact):
            self._log.add_origin(fact_id := self._log.insert(fact, None, None), origin)
            return fact_id
        if isinstance(fact, Grid) and not self._supersede_grids(origin, fact.floor):
            return None
        self._quota.is_due |= isinstance(fact, Snapshot)
        return self._log.insert(fact, envelope.jpeg, envelope.png, origin)

    def keep_findings(self, fact_id: int, fact: Fact, body: str) -> None:
        """Beliefs are the caller's to mend. Raises TagmemError if they cannot be read."""
        try:
            is_usable = findings.unpack(self._store, self._log, fact_id, fact.stamp, body)
        except (ValueError, LookupError, TypeError, sqlite3.IntegrityError) as error:
            self._store.db.execute("DELETE FROM indexed WHERE snapshot = ?", (fact_id,))
            raise TagmemError(f"the findings of a {fact.kind} are garbled: {error}") from None
        if not is_usable:
            self.index_here(fact_id)
        if isinstance(fact, Snapshot):  # their rooms and surfaces are those that their robot knew then
            self._to_place.add(fact_id, -fact.stamp)
        self._surveyor.doubt()

    def index_here(self, fact_id: int) -> None:
        """Queue a picture that came without findings that this store can use."""
        if self._log.image(fact_id) and not self._store.value(
            "SELECT 1 FROM indexed WHERE snapshot = ?", fact_id
        ):
            for queue in (jobs.INDEX, jobs.OVERVIEW):
                jobs.Jobs(self._store, queue).add(fact_id)

    def follow_own_places(self, fact_id: int) -> None:
        """Alone, a robot leaves older facts under their old names. The others put them under today's."""
        earlier = [id for id, _ in self._log.between(Places, own=True) if id < fact_id]
        if fact_id > 1:
            self._surveyor.redraw(self._log.get(NamedPlaces, max(earlier, default=0)) or NamedPlaces())

    def untie(self, after: int, up_to: int) -> None:
        for fact_id, stamp in tiebreak.moves(self._store, self._log, after, up_to):
            self._beliefs.restamp(fact_id, stamp)

    def _supersede_grids(self, new: Origin, floor: str) -> bool:
        """Each takes the place of its robot's last of that floor, whose id may be that of a moved store."""
        label = self._log.roster.label(new.robot)
        for fact_id in self._log.ids(Grid):
            grid = self._log.get(Grid, fact_id) if label and self._log.robot_of(fact_id) == label else None
            if grid and grid.floor in ("", floor) and (old := self._log.origin(fact_id)):
                if old.id > new.id:
                    return False
                self._log.remove(fact_id)
        return True

    def _follow(self, fact_id: int, fact: Fact) -> None:
        if isinstance(fact, Places | Grid | Floor) or (isinstance(fact, Naming) and fact.of != "object"):
            self._surveyor.remap()
        if isinstance(fact, Teaching):  # the machine that was taught may have no models
            self.index_here(fact_id)
        self._beliefs.learn(fact_id, fact)
