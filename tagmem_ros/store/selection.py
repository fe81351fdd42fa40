"""Which facts a `forget` is about, and what else each of them said."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple, TypeVar

from pydantic import BaseModel, Field, model_validator

from tagmem_ros.beliefs import Beliefs
from tagmem_ros.files import Strict
from tagmem_ros.language.heads import folded, is_head, speaks_of, stem
from tagmem_ros.language.lexicon import is_enclosure, is_portable, is_room
from tagmem_ros.language.names import name_key
from tagmem_ros.language.orders import Amendment
from tagmem_ros.language.sentences import steps
from tagmem_ros.language.utterances import Directive, meant_as
from tagmem_ros.language.verbs import canonical
from tagmem_ros.perception.models.household import NAMES
from tagmem_ros.places.visibility import Presence
from tagmem_ros.store.database import Store
from tagmem_ros.store.detections import PER_FACT
from tagmem_ros.store.entries import tag
from tagmem_ros.store.log import BODY, Log
from tagmem_ros.store.records import Action, Declaration, Fact, Name, Naming, Rule, Snapshot, Task, Teaching
from tagmem_ros.tasks.directives import declared, identified

T = TypeVar("T", bound=BaseModel)

AROUND = 3.0  # seconds around an action in which snapshots are taken to show its object

_NOUNS = frozenset(name_key(name.split()[-1]) for name in NAMES)
_THINGS = ("object", "surface", "target", "origin")  # the fields of steps and directives that name one


class ForgetRequest(Strict):
    """What meets every condition given. A time of 0 leaves that end open."""

    since: float = Field(0.0, ge=0)
    until: float = Field(0.0, ge=0)
    room: Name = ""
    object: Name = ""
    dry_run: bool = False

    @model_validator(mode="after")
    def _has_a_condition(self) -> "ForgetRequest":
        if not (self.since or self.until or name_key(self.room) or name_key(self.object)):
            raise ValueError("give a time, a room or an object")
        if any(name and not name_key(name) for name in (self.room, self.object)):
            raise ValueError("a name needs a letter, a digit or a symbol")
        if self.until and self.since > self.until:
            raise ValueError("`since` is after `until`")
        return self

    @property
    def span(self) -> tuple[float, float]:
        return self.since, self.until or float("inf")


class Removal(NamedTuple):
    stamp: float
    rest: tuple[Fact, ...] = ()  # what else the fact said, to be logged in its place
    is_asked: bool = True  # or else it only referred to something that was


class Selection:
    """For one request. `showing` gives the snapshots in which the models see what a name means."""

    def __init__(
        self,
        store: Store,
        log: Log,
        beliefs: Beliefs,
        request: ForgetRequest,
        showing: Callable[[str], set[int]],
    ) -> None:
        self._store, self._log, self._beliefs, self._showing = store, log, beliefs, showing
        self._span, self._room, self._object = request.span, request.room, request.object
        self._presence = Presence(log, beliefs.maps)
        self._tracked: dict[int, set[str]] = defaultdict(set)  # the object's names in each fact of its tracks
        self._views: set[int] = set()
        if self._object:
            self._follow_tracks()

    def removals(self) -> dict[int, Removal]:
        found = {}
        for fact_id, fact in self._told():
            if (rest := self._rest(fact_id, fact)) is not None:
                found[fact_id] = Removal(fact.stamp, tuple(rest))
        if not (self._object or self._room):
            found |= {id: Removal(stamp) for id, stamp in self._log.garbled_between(*self._span).items()}
        for fact_id, snapshot in self._snapshots(list(found)):
            if not self._room or self._looks_in(fact_id, snapshot):
                found[fact_id] = Removal(snapshot.stamp)
        return found

    def _follow_tracks(self) -> None:
        """An object is one under all the names that reports and people have given it."""
        states, vocabulary = self._beliefs.states, self._beliefs.vocabulary
        keys = {name_key(name) for name in vocabulary.names("track") if is_head(self._object, name)}
        rest = "(name_key = ?1 AND name_key != '') OR (label_key = ?1 AND label_key != '')"
        sql = f"SELECT min(id) FROM states WHERE {rest} GROUP BY track"
        ids = [id for key in keys for (id,) in self._store.db.execute(sql, (key,))]
        for chain in {chain for state in states.present(ids) for chain in states.chains(state.track)}:
            self._views.update(states.snapshots_of(chain))
            for state in states.select("WHERE track = ? AND stamp BETWEEN ? AND ?", chain, *self._span):
                self._tracked[state.id // PER_FACT].add(name_key(state.name))

    def _told(self) -> Iterator[tuple[int, Fact]]:
        """The facts in words that may be meant. Only those are parsed."""
        ids, name = set(self._tracked), self._object or self._room
        letters = stem(name) if name else ""
        if not self._object:
            for each in (tag("room", self._today()), tag("act", "instruct")):
                ids.update(entry.id for entry in self._beliefs.entries.tagged(each, *self._span, -1))
        kinds = (Action.kind, Declaration.kind, Naming.kind, Teaching.kind)
        sql = f"SELECT id, kind, {BODY} FROM facts WHERE kind IN (?, ?, ?, ?) AND stamp BETWEEN ? AND ?"
        for fact_id, kind, body in self._store.db.execute(sql, (*kinds, *self._span)):
            may_be = fact_id in ids or kind != Action.kind or letters in folded(body.decode(errors="replace"))
            if may_be and (fact := self._log.any(fact_id)):
                yield fact_id, fact

    def _snapshots(self, told: list[int]) -> Iterator[tuple[int, Snapshot]]:
        if not self._object:
            yield from self._log.between(Snapshot, *self._span)
            return
        entries, ids = self._beliefs.entries, self._views | self._showing(self._object)
        for name in self._beliefs.vocabulary.names("obj"):  # as a model has named what a picture shows
            if is_head(self._object, name):
                ids.update(each.id for each in entries.tagged(tag("obj", name), *self._span, -1))
        for entry in entries.get(told):
            if entry.verb not in ("instruct", "learn"):
                around = entries.latest("image", entry.stamp - AROUND, entry.stamp + AROUND, -1, entry.robot)
                last = entries.latest("image", entry.stamp - 20 * AROUND, entry.stamp, 1, entry.robot)
                ids.update(view.id for view in around + last)
        since, until = self._span
        for fact_id in ids:
            if (snapshot := self._log.get(Snapshot, fact_id)) and since <= snapshot.stamp <= until:
                yield fact_id, snapshot

    def _looks_in(self, fact_id: int, snapshot: Snapshot) -> bool:
        sql = "SELECT room FROM entries WHERE id = ?1 UNION SELECT room FROM detections WHERE snapshot = ?1"
        rooms = self._store.db.execute(sql, (fact_id,)).fetchall()
        return any(self._is_room(fact_id, room) for (room,) in rooms) or self._presence.shows(
            fact_id, snapshot, partial(self._log.depth, fact_id), self._room
        )

    def _rest(self, fact_id: int, fact: Fact) -> list[Fact] | None:
        """None if the fact stays as it is."""
        if isinstance(fact, Naming):
            is_named = not self._object or fact_id in self._tracked or self._is_thing(fact_id, fact.name)
            rooms = [state.room for state in self._beliefs.states.of_entry(fact_id)]
            is_there = not self._room or any(self._is_room(fact_id, room) for room in rooms)
            return [] if fact.of == "object" and is_named and is_there else None
        if isinstance(fact, Teaching):  # it is in no room
            is_named = (
                not self._object
                or self._is_thing(fact_id, fact.name)
                or self._speaks(fact.name, self._object)
            )
            return [] if is_named and not self._room else None
        if not (self._object or self._room):
            return []
        if isinstance(fact, Declaration):
            return self._rest_declared(fact_id, fact)
        assert isinstance(fact, Action)
        is_utterance = canonical(fact.verb) == "instruct"
        return (self._rest_said if is_utterance else self._rest_done)(fact_id, fact)

    def _rest_declared(self, fact_id: int, fact: Declaration) -> list[Fact] | None:
        said = [each for each in identified(fact_id, declared(fact)) if isinstance(each, Task | Rule)]
        kept = [each for each in said if not self._is_about(fact_id, each)]
        cancel = tuple(id for id in fact.cancel if self._room or not self._speaks(id, self._object))
        is_whole = (len(kept), cancel) == (len(said), fact.cancel)
        return None if is_whole else _declaration(fact.stamp, kept, cancel)

    def _rest_said(self, fact_id: int, fact: Action) -> list[Fact] | None:
        is_here = bool(self._room) and self._presence.is_in(fact_id, fact, self._room)
        said = self._beliefs.directives.of(fact.stamp, fact_id)
        kept = [each for each in said if not self._is_about(fact_id, each, is_here=is_here)]
        is_told = self._is_about(fact_id, fact, is_here=is_here) or self._is_told(fact, is_here=is_here)
        if len(kept) == len(said) and not is_told:
            return None
        kept = [] if is_here and not self._object else kept
        blank = dict.fromkeys(("object", "instance", "room", "surface"), "")
        return restated(self._wordless(fact).model_copy(update=blank), [self._unnamed(each) for each in kept])

    def _rest_done(self, fact_id: int, fact: Action) -> list[Fact] | None:
        places = self._beliefs.maps.places_for(fact_id)
        told = steps(fact, places)
        rooms = [not self._room or self._presence.is_in(fact_id, step, self._room) for step in told]
        rest: list[Fact] = []
        is_changed = self._is_told(fact, is_here=any(rooms))
        for step, is_here in zip(told, rooms, strict=True):
            is_it = self._is_thing(fact_id, step.object) or (not step.object and fact_id in self._tracked)
            if is_here and (not self._object or is_it):
                is_changed = True
            elif is_here and self._is_thing(fact_id, step.surface):
                is_changed = True
                if step.verb == "place" and not places.is_name(step.surface):  # it did leave its old place
                    rest.append(self._wordless(step).model_copy(update={"surface": ""}))
            elif step.verb:
                rest.append(self._wordless(step))
        return rest if is_changed else None

    def _is_about(self, fact_id: int, said: BaseModel, *, is_here: bool = False) -> bool:
        names = [getattr(said, field, "") for field in _THINGS]
        if isinstance(said, Amendment):
            names += [" ".join(said.about), *(getattr(said.otherwise, field, "") for field in _THINGS)]
        rooms = (getattr(said, "room", ""), *names)
        is_there = is_here or not self._room or any(self._is_room(fact_id, each) for each in rooms)
        return is_there and (not self._object or any(self._is_thing(fact_id, each) for each in names))

    def _is_told(self, fact: Action, *, is_here: bool) -> bool:
        """Whether its words, or the name of who did it, meet the conditions."""
        is_there = is_here or not self._room or self._speaks(fact.text, self._room, self._today())
        is_named = (
            not self._object or is_head(self._object, fact.actor) or self._speaks(fact.text, self._object)
        )
        return is_there and is_named

    def _is_thing(self, fact_id: int, name: str) -> bool:
        return bool(self._object and name) and (
            is_head(self._object, name) or name_key(name) in self._tracked.get(fact_id, ())
        )

    def _is_room(self, fact_id: int, name: str) -> bool:
        return self._presence.is_room(fact_id, name, self._room)

    def _today(self) -> str:
        return self._beliefs.maps.places.today(self._room, "")[0]

    def _speaks(self, text: str, *names: str) -> bool:
        def is_other(longer: str) -> bool:
            return self._beliefs.vocabulary.is_name(longer) and not is_head(names[0], longer)

        if names[0] != self._object:  # the kitchen table is in the kitchen
            return any(speaks_of(text, name, lambda _: False, lambda _: False) for name in names)
        return speaks_of(text, self._object, is_other, _is_noun)

    def _wordless(self, action: Action) -> Action:
        return self._unnamed(action).model_copy(update={"text": "", "id": ""})

    def _unnamed(self, said: T) -> T:
        """A person who is forgotten becomes anybody."""
        is_theirs = self._object and is_head(self._object, getattr(said, "actor", ""))
        return said.model_copy(update={"actor": "person"}) if is_theirs else said


def restated(utterance: Action, said: list[Directive]) -> list[Fact]:
    """As meaning only that. Its tasks and rules are declared, so that they keep their ids."""
    others = [each for each in said if not isinstance(each, Task | Rule)]
    facts = _declaration(utterance.stamp, [each for each in said if isinstance(each, Task | Rule)])
    return facts + [meant_as(utterance, others, utterance.text)] * bool(others or utterance.text)


def _declaration(stamp: float, said: list[Task | Rule], cancel: tuple[str, ...] = ()) -> list[Fact]:
    tasks = tuple(each for each in said if isinstance(each, Task))
    rules = tuple(each for each in said if isinstance(each, Rule))
    return [Declaration(stamp=stamp, tasks=tasks, rules=rules, cancel=cancel)] if said or cancel else []


def _is_noun(word: str) -> bool:
    return bool(word) and (
        name_key(word) in _NOUNS or is_room(word) or is_portable(word) or is_enclosure(word)
    )
