"""Beliefs follow from the log, fact by fact. One that is late or forgotten redoes those that it bears on."""

import heapq
import math
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from uuid import uuid4

from tagmem_ros.language.remarks import Remark
from tagmem_ros.language.sentences import steps
from tagmem_ros.language.utterances import meaning_of
from tagmem_ros.language.verbs import is_parting
from tagmem_ros.objects.backlog import Backlog
from tagmem_ros.objects.instances import labelled
from tagmem_ros.objects.nearest import Nearest
from tagmem_ros.objects.observations import END, STATUS, Moment, Observation
from tagmem_ros.objects.remarks import CORRECTABLE, CORRECTING, Remarks
from tagmem_ros.objects.revisions import LateRevision, Revision
from tagmem_ros.objects.states import States
from tagmem_ros.objects.track_cache import TrackCache
from tagmem_ros.objects.tracker import Tracker
from tagmem_ros.objects.views import AFTER, ANY_SURFACE, BEFORE, Views, cell_at
from tagmem_ros.parameters import PARAMETERS
from tagmem_ros.perception.vision import Vision
from tagmem_ros.places.labels import Labels
from tagmem_ros.places.looks import Looks
from tagmem_ros.places.maps import NOW
from tagmem_ros.places.place import Place
from tagmem_ros.places.semantic_map import SemanticMap
from tagmem_ros.store.database import Store
from tagmem_ros.store.entries import Entries, Entry, image_entry, text_entry
from tagmem_ros.store.log import Log
from tagmem_ros.store.notes import Note, Notes
from tagmem_ros.store.places import Room, Surface
from tagmem_ros.store.records import (
    Action,
    Declaration,
    Fact,
    Naming,
    Release,
    Rule,
    Snapshot,
    Task,
    Teaching,
)
from tagmem_ros.store.vocabulary import Vocabulary
from tagmem_ros.tasks.directives import Directives, declared
from tagmem_ros.tasks.tasks import Tasks

VERSION = 25
_SCHEMA = Path(__file__).with_suffix(".sql")
_FORMER = ("distinct_views",)  # tables that earlier versions derived
DERIVED_FROM: tuple[type[Fact], ...] = (Action, Snapshot, Declaration, Naming, Teaching, Release)


class Beliefs:
    """Call the methods that change them inside `Store.writing`, and `settle` before that ends."""

    def __init__(self, store: Store, log: Log, vision: Vision) -> None:
        self._store = store
        self._log = log
        self.entries = Entries(store)
        self.states, self.notes = States(store), Notes(store)
        self.maps = SemanticMap(store, log)
        self.labels, self.looks = Labels(store), Looks(store, self.maps)
        self.views = Views(store, log, self.entries, self.maps, vision)
        self.tracks = TrackCache(store, log, self.states, self.maps)
        self.nearest = Nearest(store, self.states)
        self.vocabulary = Vocabulary(store, self.maps)
        self.directives = Directives(store, self.maps)
        self.tasks = Tasks(
            store, log, self.directives, self.entries, self.states, self.maps, self.vocabulary, self.views
        )
        self.backlog = Backlog(store)
        self._tracker = Tracker(self.views, self.looks)
        self._remarks = Remarks(self.directives, self.maps, self._tracker, self.vocabulary, self.entries)
        self.is_behind: Callable[[], bool] = lambda: False  # whether actions wait to be written
        store.on_rollback.append(self._drop_cached)
        self._newest = log.newest(kinds=DERIVED_FROM)  # nothing that was derived is later

    @property
    def is_outdated(self) -> bool:
        return bool(self._store.get("beliefs_version") != VERSION)

    def looked_at(self, site: Room | Surface) -> float | None:
        """When it was last well seen, under any name that it has had."""
        names = site.name, *site.former
        if isinstance(site, Surface):
            return max(self.looks.last(Place(self.maps.places.room_of(site), name)) for name in names) or None
        return max(self.looks.last(Place(name)) for name in names) or None

    def learn(self, fact_id: int, fact: Fact) -> None:
        """Take in a fact that was just logged."""
        if not isinstance(fact, DERIVED_FROM):
            return
        may_be_late, self._newest = fact.stamp <= self._newest, max(fact.stamp, self._newest)
        if may_be_late and self._is_late(fact.stamp):
            self._redo(fact_id, fact.stamp, self._log.robot_of(fact_id), fact)
        else:
            self._derive_latest(fact_id, fact)

    def note(self, snapshot_id: int, note: Note) -> None:
        """Keep what models say of a snapshot, in place of what they said before, unless it is forgotten."""
        if snapshot := self._log.get(Snapshot, snapshot_id):
            self.notes.put(snapshot_id, note)
            self._store.put("survey_news", self._store.get("survey_news", 0) + 1)
            self.revisit(snapshot_id, snapshot.stamp)

    def revisit(self, fact_id: int, stamp: float) -> None:
        """Note that a fact was removed, or that a snapshot was indexed."""
        self.backlog.add(stamp, fact_id)
        for entry in self.entries.get([fact_id]) if self.states.detections.any() else ():
            if entry.kind == "image":
                self._revisit_reports_around(stamp, entry.robot)

    def restamp(self, fact_id: int, stamp: float) -> None:
        """Move a fact in time."""
        if fact := self._log.recorded(fact_id):
            self._derive_again(fact_id, fact.stamp, None)
            self._log.restamp(fact_id, stamp)
            self._newest = max(stamp, self._newest)
            self.backlog.add(stamp, fact_id)

    def recognised(self, name_key: str) -> None:
        """Note that a model has read a name, so that reports of it can be matched with what was seen."""
        for first in self.entries.earliest("image", limit=1):
            self.backlog.add_readers(f"name_key {name_key}", (first.stamp - AFTER, 0))
            for state in self.states.unseen(name_key, first.stamp):
                self.backlog.watch(state, (state.stamp, state.entry))

    @contextmanager
    def postponing(self, backlog: Backlog) -> Iterator[None]:
        """Inside it, `revisit` and `settle` work on a backlog that may outlast the transaction."""
        own, self.backlog = self.backlog, backlog
        try:
            yield
        finally:
            self.backlog = own

    def settle(self, deadline: float = math.inf) -> None:
        """Derive again what late, indexed and forgotten facts bear on."""
        for stamp, fact_id in self.backlog.drain(deadline):
            fact = self._log.any(fact_id)
            if fact is None or fact.stamp == stamp:  # else it has been moved since it was queued
                self._derive_again(fact_id, stamp, fact)
        self.nearest.update()

    def drop(self) -> None:
        """Call it when facts were forgotten, so that their names and vectors leave the process too."""
        for part in (self.states, self.tracks, self.nearest):
            part.drop()

    def rebuild(self) -> None:
        for table in (*re.findall(r"CREATE TABLE (\w+)", _SCHEMA.read_text(encoding="utf-8")), *_FORMER):
            self._store.db.execute(f"DROP TABLE IF EXISTS {table}")
        self._store.run_script(_SCHEMA)
        self._store.db.execute("DELETE FROM absences WHERE snapshot NOT IN thinned")
        self._drop_cached()
        self.maps.reload()
        # A report looks for the snapshot after it, so the snapshots' entries come first.
        for fact_id, snapshot in self._log.between(Snapshot):
            self.entries.add(image_entry(fact_id, snapshot, Place(), self._log.robot_of(fact_id), Note()))
        logs = map(self._log.between, DERIVED_FROM)
        for fact_id, fact in heapq.merge(*logs, key=lambda pair: (pair[1].stamp, pair[0])):
            if isinstance(fact, Snapshot):
                self.entries.remove(fact_id)
            self._derive_latest(fact_id, fact)
        self._newest = self._log.newest(kinds=DERIVED_FROM)
        self.tracks.note_rewrite(0.0)
        self.nearest.update()
        self._store.put("beliefs_version", VERSION)
        self._store.put("beliefs_made", uuid4().hex)

    def _drop_cached(self) -> None:
        self.backlog.clear()
        self.entries.named.clear()

    def _is_late(self, stamp: float) -> bool:
        return self.entries.any_after(stamp) or self._log.newest(kinds=(Naming, Release)) > stamp

    def _derive_again(self, fact_id: int, stamp: float, fact: Fact | None) -> None:
        entry = self.entries.remove(fact_id)
        self.labels.remove(fact_id)
        self.looks.remove(fact_id)
        self.directives.remove(stamp, fact_id)
        self.tasks.remove(stamp, fact_id)
        robot = self._log.robot_of(fact_id) if fact else self.maps.who_left(stamp, fact_id)
        self._redo(fact_id, stamp, entry.robot if entry else robot, fact, entry)

    def _derive_latest(self, fact_id: int, fact: Fact) -> None:
        robot = self._log.robot_of(fact_id)
        self._derive(Revision(self._store, self.states, self.maps, fact.stamp, fact_id, robot), fact)

    def _derive(self, at: Revision, fact: Fact | None) -> Entry | None:
        """Gives its entry, if it has one. A fact that is None has been removed."""
        fact, entry = fact and labelled(self._log, at.entry, fact), None
        if isinstance(fact, Action):
            told, is_worded = steps(fact, self.maps.places_for(at.entry)), bool(fact.text and not fact.object)
            followed = [self._follow(at, step, is_worded=is_worded) for step in told]
            self.entries.add(entry := text_entry(at.entry, followed, at.robot))
        elif isinstance(fact, Snapshot):
            place, note = Place(*self.maps.guess(at.entry, fact)[:2]), self.notes.of(at.entry)
            self.entries.add(entry := image_entry(at.entry, fact, place, at.robot, note))
            self.labels.vote(at.entry, fact, note)
            if view := self.views.get(at.entry, fact):
                self._tracker.look(at, view)
        elif isinstance(fact, Declaration):
            self.directives.add(at.entry, at.stamp, at.robot, declared(fact))
        elif isinstance(fact, Naming):
            self.labels.name(at.entry, fact)
            if fact.of == "object":
                self._tracker.rename(at, fact.was, fact.alias, fact.name)
        elif isinstance(fact, Teaching):
            learned = Action(stamp=fact.stamp, verb="learn", object=fact.name)
            self.entries.add(entry := text_entry(at.entry, [learned], at.robot))
        elif isinstance(fact, Release) and fact.of == "place":
            self.maps.leave(at.entry, at.stamp, self._log.robot_of(fact.pick))
        elif isinstance(fact, Release):
            self._tracker.release(at, fact.pick)
        at.finish()
        return entry

    def _redo(
        self, fact_id: int, stamp: float, robot: str, fact: Fact | None, old: Entry | None = None
    ) -> None:
        """Derive a fact that others follow, and queue those that this bears on. `old` was its entry."""
        self.tracks.note_rewrite(stamp if fact else 0.0)  # the time of a forgotten fact is not kept
        if isinstance(fact, Release) and fact.of == "place":
            robot = self._log.robot_of(fact.pick)
        moment, arrivals = (stamp, fact_id), self.maps.take_back(robot, stamp, fact_id)
        stood = [self.backlog.stood.pop(moment, self.maps.last_arrival(robot, moment)), *arrivals][-1]
        at = LateRevision(self._store, self.states, self.maps, stamp, fact_id, robot, self.backlog)
        new = self._derive(at, fact)
        self._revisit_mentions(moment, old.tags if old else {}, new.tags if new else {})
        if not isinstance(fact, Snapshot):
            self.backlog.add_readers(CORRECTING, moment, stamp + CORRECTABLE + 1)
        if self.entries.any_since(stamp, robot, but=fact_id):  # in a fleet, mostly others' facts follow it
            self._revisit_route(at, stood, arrivals, is_action=isinstance(fact, Action))

    def _revisit_mentions(self, moment: Moment, old: Mapping[str, str], new: Mapping[str, str]) -> None:
        """An utterance is read by the names that were met before it, so a name's first mention matters."""
        for each in old.keys() ^ new.keys():
            facet = each.partition("=")[0]
            if (
                facet in ("obj", "room", "surf")
                and (other := self.entries.first_with(each, moment[1])) > moment
            ):
                for key in (each, facet) if each in new else (each,):
                    self.backlog.add_readers(key, moment, math.nextafter(other[0], math.inf))

    def _revisit_route(self, at: Revision, stood: Place, arrivals: list[Place], *, is_action: bool) -> None:
        """What a robot did next takes its place from a fact, which had left it where it `stood`.

        That is redone step by step, until the robot is as it was. `arrivals` are those that it had made.
        """
        robot, moment = at.robot, (at.stamp, at.entry)
        if is_action:
            self.backlog.add_readers(ANY_SURFACE, (at.stamp, NOW), at.stamp + AFTER + 1)
        has_moved = stood != self.maps.last_arrival(robot, moment)
        step = self.maps.next_step(robot, *moment) if has_moved else moment
        if has_moved and step != END:
            self.backlog.add(*step)
            self.backlog.stood.setdefault(step, stood)
        if has_moved or arrivals != self.maps.made_by(robot, *moment):
            for view in self.entries.earliest("image", at.stamp, step[0], robot=robot):
                self.backlog.add(view.stamp, view.id)

    def _revisit_reports_around(self, stamp: float, robot: str) -> None:
        following = self.entries.earliest("image", math.nextafter(stamp, math.inf), stamp + BEFORE, 1, robot)
        until = following[0].stamp if following else stamp + BEFORE
        for entry in self.entries.earliest("text", stamp - AFTER, until, -1, robot):
            if entry.objects or entry.verb in STATUS:
                self.backlog.add(entry.stamp, entry.id)

    def _follow(self, at: Revision, step: Action, *, is_worded: bool) -> Action:
        """Apply one step of an action, and give it back with all that could be filled in."""
        self.labels.follow(at.entry, step, self.maps.given_for(at.entry))
        if step.verb == "instruct":
            return self._hear(at, step)
        said_surface = step.surface
        step, furniture = self.maps.locate(at.entry, step)
        if step.status != "succeeded":
            return step
        self.maps.follow(at.entry, step)
        if not at.robot:
            self.tasks.count(at.entry, step)
        verb = "give" if is_parting(step.verb) else step.verb
        is_sighting = verb in ("see", "miss")
        if verb not in STATUS or (is_sighting and not (step.object or step.instance)):
            return step
        observation = Observation(
            "model" if step.source == "model" else "action",
            verb,
            Place(step.room, step.surface),
            step.object,
            step.instance,
            step.actor,
            step.confidence * (PARAMETERS.hedge if step.source == "model" else 1.0),
            step.position,
            cell=cell_at(self.maps.places_for(at.entry).map, step.position) if step.position else "",
            is_vague=bool(step.room and not (said_surface or step.instance or step.text or furniture)),
            is_worded=is_worded,
            is_measured=step.source == "vision",
            alias=step.alias,
        )
        state = self._tracker.report(at, observation, furniture)
        return step.model_copy(update={"object": state.name}) if state and not step.object else step

    def _hear(self, at: Revision, utterance: Action) -> Action:
        """Note what an utterance asks, lays down or tells. The first such thing gives it its tags."""
        parsed = meaning_of(
            utterance, self.maps.places_for(at.entry), partial(self._remarks.has_met, at, "obj")
        )
        said = list(self._remarks.follow(at, utterance, parsed))
        self.directives.add(at.entry, utterance.stamp, at.robot, said)
        for each in said:
            if isinstance(each, Task | Rule | Remark):
                surface = each.target if isinstance(each, Task) else each.surface
                tags = {"object": each.object, "room": each.room, "surface": surface}
                return utterance.model_copy(update=tags)
        return utterance
