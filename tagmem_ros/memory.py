"""Memory: the one door to the core, for the node, the command line and Python programs.

    report, miss ───┐
    remark ─────────┤
    snapshot ───────┼─▶ Observation ─▶ associate ─▶ Track ─▶ identify, locate ─▶ leads ─▶ Answer
    detector, model ┤
    another robot ──┘

The methods stand in that order: facts go in, beliefs follow, and questions are put to them.
"""

import threading
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from typing_extensions import Never, Self, Unpack

from tagmem_ros.errors import TagmemError, validating
from tagmem_ros.fleet.exchange import Lag
from tagmem_ros.fleet.imports import Imported
from tagmem_ros.health import Health, health, status
from tagmem_ros.language import wording
from tagmem_ros.language.place_names import NamedPlaces
from tagmem_ros.language.queries import parse_query
from tagmem_ros.options import FindOptions, ForgetOptions, RecallOptions, SearchOptions
from tagmem_ros.parts import Parts
from tagmem_ros.perception.likeness import photograph
from tagmem_ros.perception.teachings import TeachRequest, jpeg_of
from tagmem_ros.places.namer import NameRequest
from tagmem_ros.places.place import Place
from tagmem_ros.queries import Item, Landmark, Period, Query, checked
from tagmem_ros.query.answers import (
    Answer,
    Box,
    CameraInfo,
    Explanation,
    FindRequest,
    Match,
    Page,
    RecallRequest,
    Recollection,
    SearchRequest,
)
from tagmem_ros.query.ask import is_for_a_model
from tagmem_ros.query.watch import Watch
from tagmem_ros.sensors.images import header_of
from tagmem_ros.settings import Settings, Topics
from tagmem_ros.store.database import StoreError
from tagmem_ros.store.forget import Forgotten, RetractRequest
from tagmem_ros.store.places import Places, Room, Surface
from tagmem_ros.store.records import Action, CameraPose, Declaration, Pose, Rule, Task
from tagmem_ros.store.selection import ForgetRequest
from tagmem_ros.tasks.progress import Progress, progress
from tagmem_ros.vlm.consultant import Call
from tagmem_ros.vlm.reader import Briefing

__all__ = [
    "Action",
    "Answer",
    "Box",
    "Briefing",
    "CameraInfo",
    "CameraPose",
    "Explanation",
    "Forgotten",
    "Health",
    "Imported",
    "Item",
    "Lag",
    "Landmark",
    "Match",
    "Memory",
    "Page",
    "Period",
    "Place",
    "Places",
    "Pose",
    "Progress",
    "Query",
    "Recollection",
    "Room",
    "Rule",
    "Settings",
    "Surface",
    "Task",
    "Watch",
]


class Memory(Parts):
    """Facts go into a log, beliefs follow from them, and questions are put to the beliefs.

    Any thread may call any method. A mistake in a file, setting or request raises TagmemError,
    and so does any call after `close`.
    """

    # Facts go in.

    def expect(self, topics: Mapping[str, str], wanted: Topics | None = None) -> None:
        """Name the topics and their types before they speak, so that the first snapshot waits for depth."""
        with self.store.reading():
            self.recorder.expect(topics, wanted or self.settings.topics)

    def receive(self, topic: str, type_name: str, message: Any, received: float | None = None) -> None:
        """Take a ROS message, from rclpy or a bag. A malformed one is skipped, and named in `problems`."""
        with self.batch():
            self.recorder.receive(topic, type_name, message, received)

    def idle(self, seconds: float) -> None:
        """No message has come for this long, so keep the frames that wait for one."""
        with self.batch():
            self.recorder.idle(seconds)

    def doubt_while(self, is_behind: Callable[[], bool]) -> None:
        """For a caller that queues messages. While it says that actions are overdue, no answer is `found`."""
        with self.store.using():
            self.beliefs.is_behind = is_behind

    def record(self, *actions: Action, frames: Sequence[str] = ()) -> list[int]:
        """Store actions, all or none, and give their entry ids. `frames` are those of their positions.

        The id is 0 for one that is not stored: a command such as "stop recording", or something private.
        """
        with self.batch():
            now = self.clock.read()
            stamped = [
                a if a.stamp or now is not None else a.model_copy(update={"stamp": time.time()})
                for a in actions
            ]
            return [
                self.recorder.action(a, now, frame)
                for a, frame in zip(stamped, frames or [""] * len(actions), strict=True)
            ]

    def declare(
        self, *, tasks: Sequence[Task] = (), rules: Sequence[Rule] = (), cancel: Sequence[str] = ()
    ) -> tuple[list[str], list[str]]:
        """State or cancel tasks and rules, with no parsing. Gives the ids of the tasks, and of the rules."""
        with validating("declare"):
            declaration = Declaration(tasks=tuple(tasks), rules=tuple(rules), cancel=tuple(cancel))
        with self.batch():
            return self.recorder.declare(declaration)

    def name(self, name: str, *, instance: str = "", room: str = "", surface: str = "") -> str:
        """Name an object, or rename a room or a surface, in old answers too. Gives what was done, in words.

        With a surface, `room` tells which of that name is meant. It may also be a floor, such as "floor 2".
        """
        with validating("name"):
            request = NameRequest(name=name, instance=instance, room=room, surface=surface)
        with self.store.using():
            with self.batch():
                before = self.beliefs.maps.places
                if room in self.beliefs.maps.known and not (surface or before.is_room(room)):
                    done = self.recorder.localisation.floors.rename(room, request.name)
                else:
                    done = self._namer.name(request)
                    self.surveyor.redraw(before)
            self.surveyor.update()
            return done

    def teach(self, name: str, *images: bytes) -> list[int]:
        """One particular object, from JPEGs or PNGs that it fills. Gives an entry id for each, all or none.

        It is known once the models have looked at them. Teaching a name again adds views.
        """
        with validating("teach"):
            request = TeachRequest(name=name, images=images)
        jpegs = []
        for number, image in enumerate(request.images, start=1):
            try:
                jpegs.append(jpeg_of(photograph(header_of(image, "of it"))))
            except TagmemError as error:
                raise TagmemError(f"teach: image {number}: {error}") from None
        is_in_batch = self.store.is_in_call
        with self.store.using():
            with self.batch():
                entries = self.recorder.teach(request.name, jpegs)
            if not is_in_batch:
                self.indexer.index_now(entries)
            return entries

    def pause(self, paused: bool = True) -> None:
        """While paused, nothing seen or heard is stored. It outlasts a restart."""
        if not isinstance(paused, bool):
            raise TagmemError(f"pause: give True or False, not {paused!r}")
        with self.batch():
            self.recorder.pause(paused, self.clock.now())

    def sync(self) -> None:
        """What is stored outlives the process at once. This makes it outlive a power loss too."""
        self.store.sync()

    # Beliefs follow: at once from actions, and from pictures as the models get to them.

    @property
    def pending(self) -> int:
        """Model work not yet done."""
        with self.store.reading():
            return self.indexer.pending() + self.tagger.pending

    def catch_up(self, timeout: float | None = None, progress: Callable[[int], None] | None = None) -> bool:
        """Wait for the survey and the models to do their work. False if they cannot, or not in time."""
        started, is_done = time.monotonic(), True
        tick = (lambda: progress(self.pending)) if progress else lambda: None
        with self.store.using():
            for worker in (self.indexer, self.surveyor, self.tagger, self.surveyor):
                is_done &= worker.catch_up(timeout and timeout - (time.monotonic() - started), tick)
        return is_done

    def reindex(self) -> None:
        """Derive all beliefs from the log again. A garbled fact is named, and left out."""
        with self.store.writing():
            self.log.check_rows()
            self.beliefs.maps.reload()
            for snapshot_id in self.vision.detections.snapshots():
                self.indexer.locate(snapshot_id)
            self.beliefs.rebuild()
            self.surveyor.start_over()

    def forget(self, **options: Unpack[ForgetOptions]) -> Forgotten:
        """Remove for good what meets all the conditions given. Inside a batch, call `scrub` after it."""
        with validating("forget"):
            request = ForgetRequest.model_validate(options)
        if request.dry_run:
            with self.store.reading():
                return self._forgetter.count(self._forgetter.select(request, self._screening.showing))
        if self.store.is_in_call:
            with self.batch():
                self.recorder.finish()
                return self._erasure.forget(request)
        with self.store.using():
            try:
                with self.batch():
                    self.recorder.finish()
                self.indexer.index_now(self._screening.unindexed(request))
                with self.batch():
                    forgotten = self._erasure.forget(request)
            except StoreError:
                if not self.store.problem:
                    raise
                forgotten = self._erasure.forget_in_parts(request)
            self.scrub()
            return forgotten

    def retract(self, *entries: int) -> Forgotten:
        """Take back wrong reports by their entry ids, all or none, as if they had never been made."""
        with validating("retract"):
            request = RetractRequest(entries=entries)
        with self.batch():
            retracted = self._forgetter.retract(request.entries)
        self.beliefs.drop()
        return retracted

    # Other robots' facts join them: in the background, if `fleet.url` is set.

    def exchange(self, timeout: float | None = None, progress: Callable[[Lag], None] | None = None) -> Lag:
        """Wait until this robot and the fleet's server have each other's facts. Raises TagmemError if not."""
        with self.store.using():
            if not (fleet := self.exchanger):
                raise TagmemError("there is no fleet to exchange facts with: set fleet.url")
            fleet.catch_up(timeout, lambda: progress(fleet.lag()) if progress else None)
            self.surveyor.update()
            return fleet.lag()

    def merge(self, export: str | Path) -> Imported:
        """Take in an export, all or none. An empty memory becomes the one that was exported."""
        with self.store.using():
            with self.batch():
                imported = self._importer.read(Path(export).expanduser())
                self.surveyor.doubt()
            self.surveyor.update()
            self.scrub()
            return imported

    # Questions are put to them.

    def find(self, query: str | Query, **options: Unpack[FindOptions]) -> Answer:
        """Where something is, was or belongs."""
        with self.store.using():
            with self.store.reading():
                request = self._request("find", query, options)
                call = Call(request.timeout)
                answer = self._finder.find(request)
            if request.effort == "model" and answer.status != "found":
                return self._consultant.second_opinion(request, answer, call)
            return answer

    def ask(
        self,
        question: str | Query,
        *,
        timeout: float = 0.0,
        omit_images: bool = False,
        cancel: threading.Event | None = None,
        on_stage: Callable[[str], None] = lambda _: None,
        **unknown: Never,
    ) -> Explanation:
        """A question whose answer is no object. What the records cannot answer goes to the model, if any.

        `cancel` ends the model's work, and `on_stage` hears its steps.
        """
        if unknown:  # planners make up options, as they do values
            raise TagmemError(f"ask: {next(iter(unknown))}: unknown key")
        request = self._request("ask", question, {"timeout": timeout, "omit_images": omit_images})
        call = Call(request.timeout, cancel or threading.Event(), on_stage)
        with self.store.using():
            told, is_open = self._by_the_records(request)
            if is_open:
                request = self._consultant.interpreted(request, call, is_unknown=told.status == "not_found")
                told, is_open = self._by_the_records(request)
            return self._consultant.ask(request, call) if is_open else told

    def search(self, query: str | Query = "", **options: Unpack[SearchOptions]) -> Page:
        """Every object that passes the filters, a page at a time. With none, the inventory."""
        with validating("search"):
            request = SearchRequest.model_validate({"query": _text(query), **options})
        image = request.image
        photo = None if image is None else photograph(header_of(image, "of `image`"), request.box)
        with self.store.reading():
            asked = self._read("search", query if isinstance(query, Query) else request.query)
            if isinstance(query, str) and request.query and asked.is_plain and not asked.items:
                return Page("not_understood", wording.nameless(asked))
            return self._searcher.search(request.narrowed(asked), request, photo)

    def recall(self, query: str = "", **options: Unpack[RecallOptions]) -> Recollection:
        """What the memory holds about something."""
        with validating("recall"):
            request = RecallRequest.model_validate({"query": query, **options})
        with self.store.reading():
            return self._recaller.recall(request, self.thesaurus.meant)

    def progress(self, query: str = "") -> Progress:
        """The tasks that were asked for, and what is left of each."""
        with validating("progress"):
            query = RecallRequest(query=query).query
        with self.store.reading():
            tasks = self.beliefs.tasks.progress(
                self.clock.now(), self.settings, self.thesaurus.meant, self._tidying.count
            )
            return progress(tasks, query)

    def changes(self) -> Watch:
        """What appears, moves or goes from now on. Iterate over it, or call its `wait`."""
        return Watch(self.store, self.beliefs, self.identifier, self._evidence, self._finder)

    def inventory(self) -> list[Match]:
        """The latest things that were reported or seen, for a picture of the whole."""
        with self.store.reading():
            return self._searcher.latest()

    def history(self, match: Match, limit: int = 12) -> list[tuple[str, Match]]:
        """The latest hops of a match's object, oldest first, each as its verb and a match."""
        with self.store.reading():
            return self._searcher.history(match, limit)

    def places(self) -> NamedPlaces:
        """Today's rooms and surfaces, each with a pose to drive to, who named it, and its last look."""
        with self.store.reading():
            self.beliefs.maps.follow_writer()
            places, when = self.beliefs.maps.viewpoints.places, self.beliefs.looked_at
            rooms = tuple(each.replace(looked_at=when(each)) for each in places.rooms)
            surfaces = tuple(each.replace(looked_at=when(each)) for each in places.surfaces)
            places = places.model_copy(update={"rooms": rooms, "surfaces": surfaces})
            return self.beliefs.maps.today.alignment.places_out(places)

    # What a vision-language model is told, and what it said.

    def keep_replies_with(self, keep_reply: Callable[[str], object]) -> None:
        """For a `readonly` memory: have the writer keep what the model says, so that asking again is free."""
        with self.store.using():
            if self.store.schema == "main":  # else it is an earlier version's, which a writer would update
                self._consultant.keeper = keep_reply

    def keep_reply(self, reply: str) -> None:
        """The writer's end of `keep_replies_with`."""
        with self.store.using():
            self._consultant.keep(reply)

    def brief(self, query: str | Query, **options: Unpack[FindOptions]) -> Briefing:
        """What the model is given for a question. It needs no model."""
        with self.store.using():
            return self._consultant.brief(self._request("brief", query, options))

    # How the memory itself is doing.

    def now(self) -> float:
        """The stamp that ages are counted from."""
        with self.store.reading():
            return self.clock.now()

    def health(self) -> Health:
        """What is wrong, if anything. Unlike `status`, it is quick in a store of any size."""
        with self.store.reading():
            return health(self)

    def status(self) -> dict[str, Any]:
        """What it holds."""
        with self.store.reading():
            return status(self, self.pending)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _by_the_records(self, request: FindRequest) -> tuple[Explanation, bool]:
        """The answer of `ask` without a model, and whether one is to be asked."""
        with self.store.reading():
            query = self._finder.query(request)
            told = self._asker.ask(query, request)
        return told, self.vlm.is_configured and is_for_a_model(query, told)

    def _request(self, call: str, query: str | Query, options: FindOptions) -> FindRequest:
        """With the settings' choices where the options make none."""
        with validating(call):
            request = FindRequest.model_validate({"query": _text(query), **options})
        default = self.settings.find
        choices = {"effort": request.effort or default.effort, "timeout": request.timeout or default.timeout}
        with self.store.reading():
            asked = self._read(call, query if isinstance(query, Query) else request.query)
        return request.model_copy(update={**choices, "asked": asked})

    def _read(self, call: str, query: str | Query) -> Query:
        """English ends here. An object's id is taken as it is."""
        self.beliefs.maps.follow_writer()
        if isinstance(query, Query):
            with validating(call):
                return checked(query)
        if query and self.identifier.of_instance(query):
            return Query((Item(query, is_instance=True),), text=query)
        return parse_query(query, self.beliefs.vocabulary.is_name, self.clock.now) if query else Query()


def _text(query: str | Query) -> str:
    return (query.text or repr(query)[:1000]) if isinstance(query, Query) else query
