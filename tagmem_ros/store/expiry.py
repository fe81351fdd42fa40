"""`privacy.keep_days`: old pictures and people's words go, and what they meant stays."""

import math
import time

from tagmem_ros.beliefs import Beliefs
from tagmem_ros.files import Strict
from tagmem_ros.language.namings import named
from tagmem_ros.language.orders import Amendment
from tagmem_ros.language.utterances import Directive, meant_as
from tagmem_ros.objects.belief import DAY
from tagmem_ros.sensors.clock import FIRST_DATE, Clock
from tagmem_ros.settings import Settings
from tagmem_ros.store.caches import Caches
from tagmem_ros.store.database import Store
from tagmem_ros.store.entries import tag
from tagmem_ros.store.jobs import TAG
from tagmem_ros.store.log import Log
from tagmem_ros.store.records import Action, Rule, Task, Teaching
from tagmem_ros.store.thinning import Thinner

LEAP = 3 * DAY  # a longer step of the clock may be its error. A robot that is off for a weekend makes none.
NOTED = 600.0  # seconds between notes of the clock
AT_A_TIME = 200  # facts, so that writes are not held up

_KEY = "ageing"


class _Ageing(Strict):
    now: float
    wall: float
    leaps: tuple[tuple[float, float], ...] = ()  # from and to


class Expiry:
    """A leap of the clock adds to no age, until the clock has gone on from it for `privacy.keep_days`."""

    def __init__(
        self, store: Store, log: Log, beliefs: Beliefs, clock: Clock, caches: Caches, settings: Settings
    ) -> None:
        self._store, self._log, self._beliefs, self._clock, self._caches = store, log, beliefs, clock, caches
        self._keep, self._task_expiry = settings.privacy.keep_days * DAY, settings.tasks.expiry
        self._thinner = Thinner(store, log, beliefs.entries, beliefs.states)
        self._done = 0.0, 0  # nothing is left before this stamp, up to this id

    def enforce(self) -> bool:
        """Call it when writing, once beliefs have settled. True if more is due."""
        if not self._keep:
            return False
        self._store.restore_on_rollback(self)
        until, db = self._horizon(), self._store.db
        arrived = self._store.value("SELECT min(+stamp) FROM entries WHERE id > ?", self._done[1])
        span = min(self._done[0], math.inf if arrived is None else arrived), until, AT_A_TIME
        due = "stamp >= ? AND stamp < ? ORDER BY stamp LIMIT ?"
        pictures = db.execute(
            f"SELECT id FROM entries WHERE kind = 'image' AND id NOT IN thinned AND {due}", span
        )
        has_words = "(SELECT instr(body, '\"text\":') FROM facts WHERE id = entry)"
        said = db.execute(
            f"SELECT entry FROM tags WHERE tag = ? AND {has_words} AND {due}", (tag("act", "instruct"), *span)
        )
        snapshots, utterances = [id for (id,) in pictures], [id for (id,) in said]
        for snapshot in snapshots:
            self._thinner.thin(snapshot)
        for utterance in utterances:
            self._unword(utterance)
        taught = "SELECT id FROM facts WHERE kind = ? AND stamp >= ? AND stamp < ?"
        photos = db.execute(
            f"DELETE FROM images WHERE fact IN ({taught})", (Teaching.kind, *span[:2])
        ).rowcount
        if snapshots or utterances or photos:
            self._beliefs.settle()
            self._beliefs.vocabulary.prune()
            db.execute("DELETE FROM replies WHERE (SELECT stamp FROM facts WHERE id = fact) < ?", (until,))
            db.execute("DELETE FROM readings WHERE stamp < ?", (until,))
            self._caches.clear(before=time.time() - self._keep)
            self._store.note_deletion()
        is_due = AT_A_TIME in (len(snapshots), len(utterances))
        self._done = span[0] if is_due else until, self._log.last_id()
        return is_due

    def _horizon(self) -> float:
        now, wall, noted = self._clock.now(), time.time(), self._store.get(_KEY)
        old = _Ageing.model_validate_json(noted) if noted else _Ageing(now=self._log.newest(), wall=wall)
        # Data that comes with no clock may catch up with the wall's, if that has made no leap itself.
        catches_up = self._clock.read() is None and old.now >= FIRST_DATE and abs(now - old.wall) <= LEAP
        is_leap = old.now and now - old.now > LEAP and not catches_up
        leaps = [*old.leaps, *[(old.now, now)] * bool(is_leap)]
        leaps = [(start, end) for start, end in leaps if start + LEAP < now < end + self._keep]
        if not noted or abs(now - old.now) > NOTED:
            self._store.put(_KEY, _Ageing(now=now, wall=wall, leaps=tuple(leaps)).model_dump_json())
        return now - self._keep - sum(min(end, now) - start for start, end in leaps)

    def _unword(self, fact_id: int) -> None:
        """It keeps its id, from which those of its tasks, rules and objects are made."""
        if not isinstance(utterance := self._log.recorded(fact_id), Action):
            return
        said = self._beliefs.directives.of(utterance.stamp, fact_id)
        room, surface, _ = named(utterance.text, self._beliefs.maps.places_for(fact_id))
        if said or room or surface:
            naming = utterance.model_copy(update={"room": room, "surface": surface})
            self._log.replace(fact_id, meant_as(naming, [self._bare(utterance, each) for each in said]))
            self._store.db.execute("DELETE FROM jobs WHERE fact = ? AND queue = ?", (fact_id, TAG))
        else:
            self._log.remove(fact_id)
        self._beliefs.revisit(fact_id, utterance.stamp)

    def _bare(self, utterance: Action, said: Directive) -> Directive:
        """Any sentence with "stop" in it is an amendment, and keeps its nouns only if they fitted a task."""
        if isinstance(said, Task | Rule):
            return said.model_copy(update={"id": ""})
        if isinstance(said, Amendment) and said.about:
            fitted = self._beliefs.tasks.amended(utterance.stamp, utterance.stamp, self._task_expiry)
            return (
                said
                if said in [each.directive for each, _ in fitted]
                else said.model_copy(update={"about": ("",)})
            )
        return said
