"""Beliefs follow the log in order of time. A late fact takes them back to its stamp, and on from there."""

import math
import re
from pathlib import Path

from tagmem_ros.beliefs.directives import Directives, declared
from tagmem_ros.beliefs.entries import Entries, image_entry, text_entry
from tagmem_ros.beliefs.hops import Hops
from tagmem_ros.beliefs.tasks import Tasks
from tagmem_ros.beliefs.tracks import Tracks
from tagmem_ros.beliefs.vocabulary import Vocabulary
from tagmem_ros.beliefs.whereabouts import Whereabouts
from tagmem_ros.facts.log import Log
from tagmem_ros.facts.records import Action, Declaration, Fact, Rule, Snapshot, Task
from tagmem_ros.facts.store import OutdatedError, Store
from tagmem_ros.language.sentences import steps
from tagmem_ros.language.utterances import directives

VERSION = 4
_SCHEMA = Path(__file__).with_name("schema.sql")


class Beliefs:
    def __init__(self, store: Store, log: Log) -> None:
        self._store = store
        self._log = log
        self._unsettled = math.inf  # the stamp from which all must be derived again
        self.entries = Entries(store)
        self.hops, self.guesses = Hops(store), Hops(store, by_model=True)
        self.whereabouts = Whereabouts(store, log)
        self.vocabulary = Vocabulary(store, self.whereabouts)
        self.directives = Directives(store)
        self.tasks = Tasks(store, self.directives, self.hops, self.guesses, self.whereabouts, self.vocabulary)
        self._tracks, self._guessed_tracks = Tracks(self.hops, log), Tracks(self.guesses, log)
        if store.get("beliefs_version") != VERSION:
            if store.readonly:
                raise OutdatedError(store.folder)
            self.rebuild()

    def learn(self, fact_id: int, fact: Fact) -> None:
        """Take in a fact that was just logged. If it is late, that is left to `settle`."""
        if isinstance(fact, Action):
            self.revisit(self._upset_by(fact))
        if fact.stamp < self._unsettled:
            self._derive(fact_id, fact)

    def revisit(self, stamp: float) -> None:
        """Note that all from a stamp on must be derived again."""
        self._unsettled = min(stamp, self._unsettled)

    def settle(self) -> None:
        """Catch up with late facts, all at once. Call it before the transaction ends."""
        if self._unsettled == math.inf:
            return
        for table in (self.entries, self.hops, self.guesses, self.whereabouts, self.directives, self.tasks):
            table.rewind(self._unsettled)
        self._derive_from(self._unsettled)

    def rebuild(self) -> None:
        with self._store.writing():
            for table in re.findall(r"CREATE TABLE (\w+)", _SCHEMA.read_text(encoding="utf-8")):
                self._store.db.execute(f"DROP TABLE IF EXISTS {table}")
            self._store.run_script(_SCHEMA)
            self.whereabouts.reload()
            self._derive_from(0.0)
            self._store.put("beliefs_version", VERSION)

    def _upset_by(self, action: Action) -> float:
        """The stamp from which an action changes what was derived without it. Infinite if it comes last.

        Actions build on each other, and snapshots take their room from the actions up to their stamp.
        A model's actions always lag behind, but only a model's build on them.
        """
        if action.source == "model":
            sql = "SELECT ?1 FROM entries WHERE source = 'model' AND verb != 'instruct' AND stamp > ?1"
        else:
            sql = (
                "SELECT coalesce((SELECT ?1 FROM entries WHERE kind = 'text' AND stamp > ?1),"
                " (SELECT min(stamp) FROM entries WHERE kind = 'image' AND stamp >= ?1))"
            )
        stamp = self._store.value(f"{sql} LIMIT 1", action.stamp)
        return math.inf if stamp is None else float(stamp)

    def _derive_from(self, stamp: float) -> None:
        for kind in (Action, Declaration, Snapshot):
            for fact_id, fact in self._log.between(kind, stamp):
                self._derive(fact_id, fact)
        self._unsettled = math.inf

    def _derive(self, fact_id: int, fact: Fact) -> None:
        if isinstance(fact, Snapshot):
            self.entries.add(image_entry(fact_id, fact, self.whereabouts.of_snapshot(fact_id, fact)))
        elif isinstance(fact, Declaration):
            self.directives.add(fact_id, fact.stamp, declared(fact))
        elif isinstance(fact, Action):
            followed = [
                self._follow(fact_id, deed) for deed in steps(fact, self.whereabouts.places_for(fact_id))
            ]
            self.entries.add(text_entry(fact_id, followed))

    def _follow(self, fact_id: int, deed: Action) -> Action:
        """Apply one deed, and give it back with all that could be filled in."""
        if deed.verb == "instruct":
            return self._hear(fact_id, deed)
        deed, furniture = self.whereabouts.locate(fact_id, deed)
        if deed.status != "succeeded":
            return deed
        self.whereabouts.follow(fact_id, deed)
        self.tasks.count(deed)
        tracks = self._guessed_tracks if deed.source == "model" else self._tracks
        hop = tracks.apply(fact_id, deed, furniture)
        return deed.model_copy(update={"object": hop.object}) if hop and not deed.object else deed

    def _hear(self, fact_id: int, utterance: Action) -> Action:
        """Note what an utterance asks or lays down. The first such thing and its place are its tags."""
        said = directives(utterance.text, self.whereabouts.places_for(fact_id))
        self.directives.add(fact_id, utterance.stamp, said)
        for each in said:
            if isinstance(each, Task | Rule):
                surface = each.surface if isinstance(each, Rule) else each.target
                return utterance.model_copy(
                    update={"object": each.object, "room": each.room, "surface": surface}
                )
        return utterance
