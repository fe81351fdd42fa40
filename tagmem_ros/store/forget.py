"""Forgetting, for good: facts, pictures, vectors, a model's replies, and all that was derived from them."""

from collections.abc import Callable, Iterable, Sequence
from typing import Annotated, NamedTuple

from pydantic import Field, model_validator

from tagmem_ros.beliefs import Beliefs
from tagmem_ros.errors import TagmemError
from tagmem_ros.files import Strict
from tagmem_ros.language.names import mentions, name_key, singular
from tagmem_ros.store.database import Store
from tagmem_ros.store.entries import Entry, tag
from tagmem_ros.store.log import Log
from tagmem_ros.store.records import Action, Chunk, Declaration, Name, Naming, Release, Rule, Snapshot, Task

LIKELY = 0.3  # a picture that may show the object goes too
AROUND = 3.0  # seconds around an action in which snapshots are taken to show its object
MAX_RETRACTED = 10_000
JUST_AFTER = 1e-4  # seconds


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


class RetractRequest(Strict):
    entries: tuple[Annotated[int, Field(ge=0, lt=1 << 63)], ...] = Field(
        min_length=1, max_length=MAX_RETRACTED
    )


class Forgotten(NamedTuple):
    entries: int
    snapshots: int  # among the entries


class Forgetter:
    def __init__(
        self,
        store: Store,
        log: Log,
        beliefs: Beliefs,
        showing: Callable[[str, float], set[int]],
        on_removal: Callable[[], None],
    ) -> None:
        """`showing` gives the snapshots of what a name means, with at least some chance."""
        self._on_removal = on_removal
        self._store = store
        self._log = log
        self._beliefs = beliefs
        self._entries = beliefs.entries
        self._showing = showing

    def select(self, request: ForgetRequest) -> dict[int, float]:
        """The facts that a request is about, each with its stamp."""
        since, until = request.span
        if request.object:
            entries = self._about(request.object, request.span)
        elif request.room:
            entries = self._entries.tagged(tag("room", request.room), since, until, -1)
            entries += self._entries.containing(singular(request.room).split()[-1], since, until)
        else:
            entries = [
                *self._entries.latest("text", since, until, -1),
                *self._entries.latest("image", since, until, -1),
            ]
        chosen = [entry for entry in entries if since <= entry.stamp <= until and _is_in(entry, request.room)]
        facts = self._with_guesses(chosen)
        for fact_id, declaration in self._log.between(Declaration, since, until):
            if _declares(declaration, request):
                facts[fact_id] = declaration.stamp
        for fact_id, naming in self._log.between(Naming, since, until):
            names = set(map(name_key, ("", naming.name, naming.was)))
            if naming.of == "object" and names >= {name_key(request.object), name_key(request.room)}:
                facts[fact_id] = naming.stamp
        return facts if request.object or request.room else facts | self._log.garbled_between(since, until)

    def count(self, facts: Iterable[int]) -> Forgotten:
        facts = list(facts)
        return Forgotten(len(facts), sum(entry.kind == "image" for entry in self._entries.get(facts)))

    def forget(self, facts: dict[int, float]) -> None:
        """Call it inside `Store.writing`, as the two below."""
        for release in self._releases(facts):
            self._beliefs.revisit(self._log.append(release) or 0, release.stamp)
        self.remove(facts)

    def retract(self, ids: Sequence[int]) -> Forgotten:
        """As if they had never been reported. Raises TagmemError if one is unknown."""
        facts = {}
        for fact_id in ids:
            if not isinstance(fact := self._log.any(fact_id), Action | Snapshot | Declaration | Naming):
                raise TagmemError(f"retract: there is no entry {fact_id}")
            facts[fact_id] = fact.stamp
        facts |= self._with_guesses([each for each in self._entries.get(ids) if each.source != "model"])
        retracted = self.count(facts)
        self.remove(facts)
        return retracted

    def remove(self, facts: dict[int, float]) -> None:
        """With no stand-in. The rest of the fleet is told."""
        if not facts:
            return
        releases = self._log.between(Release, min(facts.values()), max(facts.values()) + JUST_AFTER)
        facts = facts | {fact_id: release.stamp for fact_id, release in releases if release.pick in facts}
        for fact_id, stamp in facts.items():
            self._log.withdraw(fact_id)
            self._beliefs.revisit(fact_id, stamp)
        self._beliefs.settle()
        self._beliefs.vocabulary.prune()
        # What a model wrote is in facts of its own, so its raw replies can all go.
        self._store.db.execute("DELETE FROM replies")
        self._store.db.execute(
            "DELETE FROM revisits WHERE stamp BETWEEN ? AND ?", (min(facts.values()), max(facts.values()))
        )
        for fact_id, chunk in list(self._log.between(Chunk, min(facts.values()))):
            if not self._entries.latest("image", chunk.start, chunk.stamp, 1, robot=""):
                self._log.remove(fact_id)
        self._store.note_deletion()
        self._on_removal()

    def _with_guesses(self, entries: list[Entry]) -> dict[int, float]:
        """A model's entry bears the stamp of the snapshot or utterance that it was made from."""
        facts = {entry.id: entry.stamp for entry in entries}
        for entry in entries:
            for twin in self._entries.latest("text", entry.stamp, entry.stamp, -1, entry.robot):
                is_its_source = entry.source == "model" and twin.verb == entry.verb == "instruct"
                if twin.source == "model" or is_its_source:
                    facts[twin.id] = twin.stamp
        return facts

    def _releases(self, facts: dict[int, float]) -> list[Release]:
        """Without its placing, a thing would seem to be in the gripper for ever."""
        states = self._beliefs.states
        ended = [state for fact_id in facts for state in states.of_entry(fact_id) if state.arrives]
        held = [before for state in ended if (before := states.before(state.track, state.moment))]
        picks = {each.entry: each for each in held if each.status == "held" and each.entry not in facts}
        # At equal stamps, another robot's pick might come after this robot's release.
        return [Release(stamp=s.stamp + JUST_AFTER * bool(s.robot), pick=id) for id, s in picks.items()]

    def _about(self, name: str, span: tuple[float, float]) -> list[Entry]:
        """The entries that name an object, and the snapshots that show it."""
        meaning = self._beliefs.vocabulary.meaning(name)
        names = {name, *(meaning.names if meaning.sure and not meaning.attributes else ())}
        named = [entry for each in names for entry in self._entries.tagged(tag("obj", each), *span, -1)]
        # In "pepper shaker" or "tissue box" the word is part of another thing's name.
        others = [
            other
            for other in self._beliefs.vocabulary.names("obj")
            if other not in names and mentions(other, name)
        ]
        for entry in self._entries.containing(singular(name).split()[-1][:-1], *span):
            if mentions(entry.text, name) and not any(
                mentions(entry.text, o) for o in others if name_key(o) != name_key(name)
            ):
                named.append(entry)
        views = self._entries.get(self._showing(name, LIKELY))
        for entry in named:
            if entry.verb != "instruct":
                views += self._entries.latest(
                    "image", entry.stamp - AROUND, entry.stamp + AROUND, -1, entry.robot
                )
                views += self._entries.latest("image", entry.stamp - 20 * AROUND, entry.stamp, 1, entry.robot)
        return named + views


def _is_in(entry: Entry, room: str) -> bool:
    return (
        not room or name_key(entry.room) == name_key(room) or (not entry.room and mentions(entry.text, room))
    )


def _declares(declaration: Declaration, request: ForgetRequest) -> bool:
    if not request.object and not request.room:
        return True
    declared: list[Task | Rule] = [*declaration.tasks, *declaration.rules]
    return any(
        name_key(request.object) in ("", name_key(said.object))
        and name_key(request.room) in ("", name_key(said.room))
        for said in declared
    )
