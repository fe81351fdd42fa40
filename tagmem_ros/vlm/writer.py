"""The writer: a model looks at some snapshots of a chunk, and names what they show."""

import string
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, Literal, get_args

from pydantic import Field, ValidationError

from tagmem_ros.beliefs import Beliefs
from tagmem_ros.errors import TagmemError
from tagmem_ros.language.names import name_key, plain
from tagmem_ros.language.place_lists import PlaceLists, quoted
from tagmem_ros.objects.views import AFTER, BEFORE
from tagmem_ros.parameters import PARAMETERS
from tagmem_ros.perception.description import are_rivals, household_noun
from tagmem_ros.perception.vision import Vision
from tagmem_ros.sensors.cameras.change import is_steady
from tagmem_ros.store.database import Store
from tagmem_ros.store.entries import tag
from tagmem_ros.store.log import Log
from tagmem_ros.store.notes import Note, Vote
from tagmem_ros.store.overviews import Overviews
from tagmem_ros.store.records import Chunk, Name, Snapshot
from tagmem_ros.vlm.client import Form, at_most
from tagmem_ros.vlm.marks import marked
from tagmem_ros.vlm.novelty import NEAR, Frame, Novelty
from tagmem_ros.vlm.provider import Prompt

INSTRUCTIONS = Path(__file__).with_suffix(".txt").read_text(encoding="utf-8")

REPLIES, REPORTS, SAID = 20, 200, 8  # the latest of each, whose names or words are in a prompt
SURFACES, OBJECTS = 8, 40  # in one picture: ample, but they end a loop
MAX_OF_A_KIND = 10  # on one surface; more is a model that loops
# A writer is checked on the boxes that the local models are this sure of. A good one agrees on so many.
PLAIN, GOOD = 0.9, 0.75
UNCHECKED, FADING = (
    (1.2, 2.0),
    0.8,
)  # the checks that it starts with, passed and all; what a reply leaves of them

Sure = Literal["sure", "likely", "guess"]


def _some(items: int) -> Any:
    return Field([], json_schema_extra={"maxItems": items})


class Thing(Form):
    name: Name
    box: int = 0
    sure: Sure = "likely"
    inside: Name = ""
    placed: bool = False


class Furniture(Form):
    name: Name = ""
    letter: Name = ""
    sure: Sure = "likely"
    whole: bool = False
    things: list[Thing] = _some(OBJECTS)
    taken: list[Name] = _some(OBJECTS)


class Seen(Form):
    picture: int
    room: Name = ""
    sure: Sure = "likely"
    furniture: list[Furniture] = _some(SURFACES)
    by_person: bool = False


class Account(Form):
    seen: list[Seen]


@cache
def _account_of(pictures: int) -> type[Account]:
    class Bounded(Account):
        seen: list[Seen] = at_most(pictures)

    return Bounded


class Writing:
    """One chunk's prompt, and the notes that follow from its reply.

    The prompt holds none of the memory's guesses, so that a wrong one is not repeated back to it.
    """

    def __init__(
        self,
        store: Store,
        log: Log,
        beliefs: Beliefs,
        vision: Vision,
        chunk_id: int,
        chunk: Chunk,
        count: int,
    ) -> None:
        """It shows up to `count` snapshots."""
        self._store, self._log, self._beliefs, self._vision, self._chunk = store, log, beliefs, vision, chunk
        self._lists = PlaceLists.of(beliefs.maps.given_for(chunk_id))
        snapshots = [e for e in log.between(Snapshot, chunk.start, chunk.stamp, own=True) if log.image(e[0])]
        self._frames = Novelty(beliefs, vision, Overviews(store)).chosen(snapshots, count)
        self.form = _account_of(len(self._frames))
        self.sources = [frame.id for frame in self._frames]
        self.prompt = Prompt(INSTRUCTIONS, tuple(self._parts()) if self._frames else ())

    def keep(self, account: Account) -> None:
        """Call it when writing."""
        said = {seen.picture: seen for seen in reversed(account.seen)}
        pairs = [(frame, said[n]) for n, frame in enumerate(self._frames, start=1) if n in said]
        trust = self._trust(pairs)
        for frame, seen in pairs:
            note = self._note(frame, seen, trust)
            if trust < 0.5:  # its words are kept as tags, and change nothing that is known otherwise
                named = (each for each in note.votes if each.name and each.verb != "pick")
                note = Note(votes=tuple(Vote(name=e.name, chance=e.chance, surface=e.surface) for e in named))
            self._beliefs.note(frame.id, note)

    def _parts(self) -> Iterator[str | bytes]:
        start, first = self._chunk.start, self._frames[0]
        heard = self._beliefs.entries.tagged(tag("act", "instruct"), start - BEFORE, self._chunk.stamp, SAID)
        said = [f"[{e.stamp - start:.0f} s] someone said {quoted(e.text)}" for e in reversed(heard)]
        yield "\n".join([str(self._lists), f"Known names: {quoted(self._names())}", *said])
        if not (first.snapshot.pose or first.is_passing) and (before := self._before(first)):
            yield from ("The picture just before, which needs no entry:", before)
        for number, frame in enumerate(self._frames, start=1):
            jpeg = self._log.image(frame.id) or b""
            boxes = {str(n): each.region for n, each in enumerate(frame.boxes, start=1)}
            tops = dict(zip(string.ascii_uppercase, (each.outline for each in frame.tops), strict=False))
            with suppress(TagmemError):  # the indexer tells of a damaged picture
                jpeg = marked(jpeg, boxes, tops)
            passing = ", in passing" * frame.is_passing
            yield from (f"Picture {number}, at {frame.snapshot.stamp - start:.0f} s{passing}:", jpeg)

    def _before(self, first: Frame) -> bytes | None:
        """The picture before, if the chunk begins in the middle of a standstill."""
        camera, stamp = first.snapshot.camera, first.snapshot.stamp
        earlier = self._log.between(Snapshot, stamp - BEFORE, stamp, own=True)
        ids = [id for id, each in earlier if each.camera == camera and id != first.id]
        before, after = self._log.image(ids[-1]) if ids else None, self._log.image(first.id)
        with suppress(TagmemError):
            if before and after and is_steady(before, after):
                return before
        return None

    def _names(self) -> list[str]:
        """That it or the robot has used lately, so that one thing keeps one name."""
        reports = self._beliefs.entries.latest("text", 0.0, self._chunk.stamp, REPORTS, robot="")
        names = {name for each in reports if each.verb in ("pick", "place") for name in each.objects}
        for (text,) in self._store.db.execute(
            "SELECT text FROM replies ORDER BY fact DESC LIMIT ?", (REPLIES,)
        ):
            with suppress(ValidationError):  # it may be about an utterance
                names.update(e.name for seen in Account.model_validate_json(text).seen for e in _things(seen))
        return sorted(set(map(plain, names)) - {""})[:REPORTS]

    def _trust(self, pairs: Sequence[tuple[Frame, Seen]]) -> float:
        """Once this reply is checked too."""
        checks = []
        for frame, seen in pairs:
            named = {each.box: each.name for each in _things(seen)}
            for number, box in enumerate(frame.boxes, start=1):
                kinds = self._vision.kinds(box) if household_noun(named.get(number, "")) else {}
                plain_kinds = (household_noun(kind) for kind, share in kinds.items() if share >= PLAIN)
                checks += [not are_rivals(kind, named[number]) for kind in plain_kinds]
        if checks:
            passed, made = _record(self._store)
            passed, made = FADING * passed + sum(checks), FADING * made + len(checks)
            self._store.put("writer_passed", passed)
            self._store.put("writer_checks", made)
        return trust_in_model(self._store)

    def _note(self, frame: Frame, seen: Seen, trust: float) -> Note:
        def chance(levels: Sequence[float], sure: Sure) -> float:
            return round(trust * levels[get_args(Sure).index(sure)], 2)

        boxes = dict(enumerate(frame.boxes, start=1))
        tops = dict(zip(string.ascii_uppercase, frame.tops, strict=False))
        pose, actor = frame.snapshot.pose, self._actor(frame, seen)
        votes, surfaces, whole = [], [], []
        for piece in seen.furniture[:SURFACES] if not frame.is_passing else ():
            top, name = tops.pop(piece.letter.upper(), None), plain(piece.name).removeprefix("none")
            point = pose.inverse.carry(top.point) if pose and top else None
            surface = self._lists.checked("", name)[1]
            named = surface or name if point else surface
            surfaces.append(Vote(name=named, chance=chance(PARAMETERS.named, piece.sure), point=point))
            whole += [surface] * piece.whole
            here = Vote(name="", chance=0, surface=surface, point=point, actor=actor or "")
            for thing in _unlooped(piece.things):
                box = None if thing.inside else boxes.pop(thing.box, None)
                told = {
                    "name": plain(thing.name),
                    "chance": chance(PARAMETERS.named, thing.sure),
                    "region": box and box.region,
                    "container": plain(thing.inside),
                    "verb": "place" if thing.placed and actor is not None else "see",
                }
                votes.append(here.model_copy(update=told))
            for thing in _unlooped([Thing(name=each) for each in piece.taken if actor is not None]):
                told = {"name": plain(thing.name), "chance": chance(PARAMETERS.named, "sure"), "verb": "pick"}
                votes.append(here.model_copy(update=told))
        if pose:  # or they would be shown again and again
            surfaces += [Vote(name="", chance=0, point=pose.inverse.carry(e.point)) for e in tops.values()]
        for box in boxes.values():  # one that is hard to make out may be an object all the same
            skipped = PARAMETERS.skipped if box.clarity >= NEAR else 0.5
            votes.append(Vote(name="", chance=round(trust * skipped, 2), region=box.region))
        return Note(
            room=self._lists.checked(plain(seen.room), "")[0],
            chance=chance(PARAMETERS.roomed if seen.furniture else PARAMETERS.roomed_in_passing, seen.sure),
            votes=tuple(votes),
            surfaces=tuple(surfaces),
            whole=tuple(whole),
        )

    def _actor(self, frame: Frame, seen: Seen) -> str | None:
        """Who did what a picture shows done: "" for the robot. None if the robot has reported that itself."""
        stamp, entries = frame.snapshot.stamp, self._beliefs.entries
        steps = (
            entries.tagged(tag("act", verb), 0.0, stamp + AFTER, 1, own=True) for verb in ("pick", "place")
        )
        reported = [each.stamp for last in steps for each in last if each.source != "model"]
        if any(each > stamp - BEFORE for each in reported) and not seen.by_person:
            return None
        return "person" if seen.by_person or reported else ""


def trust_in_model(store: Store) -> float:
    """The share of a good writer's likelihood that this one has earned, by its latest replies."""
    passed, made = _record(store)
    return min((passed + UNCHECKED[0]) / (made + UNCHECKED[1]) / GOOD, 1.0)


def _record(store: Store) -> tuple[float, float]:
    return store.get("writer_passed", 0.0), store.get("writer_checks", 0.0)


def _things(seen: Seen) -> list[Thing]:
    return [thing for piece in seen.furniture for thing in piece.things]


def _unlooped(things: Sequence[Thing]) -> Iterator[Thing]:
    counts = Counter[str]()
    for thing in things[:OBJECTS]:
        counts[key := name_key(thing.name)] += 1
        if key and counts[key] <= MAX_OF_A_KIND:
            yield thing
