"""An episode: a bag, a video or a folder, read as the messages that the memory takes."""

import itertools
import logging
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from bag_tools import messages
from bag_tools.bag_files import bag_files
from bag_tools.description import Description
from bag_tools.messages import ACTIONS_TOPIC, Message, Recording
from bag_tools.parts import Parts
from bag_tools.videos import VIDEOS
from tagmem_ros.errors import TagmemError, naming_extras
from tagmem_ros.language.names import name_key
from tagmem_ros.language.place_names import NamedPlaces
from tagmem_ros.memory import Memory
from tagmem_ros.sensors import decode, robots, topics
from tagmem_ros.sensors.clock import Repeats
from tagmem_ros.sensors.map_file import load_map
from tagmem_ros.sensors.problems import Problems
from tagmem_ros.sensors.stamps import Stamps
from tagmem_ros.settings import Settings, Topics
from tagmem_ros.store.grid import Grid
from tagmem_ros.store.places import Places, Room, Surface

MAP_TOPIC = "/map"
BATCH = 500  # messages in one transaction

logger = logging.getLogger(__name__)


@contextmanager
def open_episode(path: Path, wanted: Topics | None = None) -> Iterator["Episode"]:
    """Raises TagmemError if there is nothing for the memory in it."""
    if not path.exists():
        raise TagmemError(f"{path}: no such file or folder")
    description = Description.of(path)
    bag = path / "bag" if (path / "bag").is_dir() else path
    if bag_files(bag):
        with naming_extras():
            from bag_tools.bags import Bag
        yield Episode(path, description, Bag(bag), wanted or Topics())
    elif path.is_dir() or path.suffix.lower() in VIDEOS:
        yield Episode(path, description, Parts(path, description), wanted or Topics())
    else:
        raise TagmemError(f"{path}: not a bag, a video or an episode folder")


class Episode:
    def __init__(self, path: Path, description: Description, recording: Recording, wanted: Topics) -> None:
        self.path = path
        self._recording = recording
        self.start = recording.start if description.start is None else description.start
        self.is_dated = description.start is not None
        self.duration = recording.duration
        self.span = recording.start, recording.start + recording.duration
        self.problems = Problems()
        self.losses: dict[str, None] = {}  # what could not be read, a line each
        self.places = _places(path, description)
        chosen = description.topics.model_copy(update=wanted.model_dump(exclude_defaults=True))
        self.wanted = chosen.resolved(lambda topic: f"/{topic.lstrip('/')}")
        offered = self._of_one_robot(recording.topics)
        self.topics = topics.sensor_topics(offered, self.wanted) | _reports(offered)
        self._grid = None if topics.GRID in self.topics.values() else self._map_beside()
        self.topics |= {MAP_TOPIC: topics.GRID} if self._grid else {}
        for topic in topics.unreadable_cameras(offered, self.topics):
            recording.problems.append(
                f"{topic} is left out: the memory reads no {offered[topic]} of its kind"
            )
        listing = ", ".join(f"{topic} ({kind})" for topic, kind in sorted(recording.topics.items())) or "none"
        for topic in self.wanted.named:
            if topic not in self.topics:
                raise TagmemError(
                    f"{path} has no topic {topic} of a type that is read. Its topics: {listing}"
                )
        for topic, kind in offered.items():
            if kind in topics.DETECTIONS and not self.wanted.detections:
                logger.warning("%s is left out; --set topics.detections=%s takes it in", topic, topic)
        telling = {topics.ACTION, topics.SENTENCE, *topics.DETECTIONS}
        if not self.cameras and telling.isdisjoint(self.topics.values()):
            raise TagmemError(f"{path} has no colour camera, actions or utterances. Its topics: {listing}")

    @property
    def cameras(self) -> list[str]:
        """The colour topics. Depth comes in messages of the same types."""
        return topics.cameras(self.topics, self.wanted)

    def open_memory(self, settings: Settings, db: Path | None = None) -> Memory:
        """One that listens to this episode's topics, and knows its places unless the settings name others."""
        memory = Memory(db, settings.model_copy(update={"topics": self.wanted}), places=self.places)
        memory.expect(self.topics)
        return memory

    def messages(
        self, *, actions_only: bool = False, shift: int = 0, quiet: bool = False
    ) -> Iterator[Message]:
        """In order of time, `shift` seconds later, and the same for every reader at any speed.

        For that, each has a sound stamp, each action has an id, and sentences are ActionEvents.
        """
        problems = Problems(quiet=True) if quiet else self.problems
        repeats, stamps = Repeats(), Stamps(problems)
        wanted = {t: kind for t, kind in self.topics.items() if kind == topics.ACTION or not actions_only}
        if self._grid and wanted.pop(MAP_TOPIC, None):
            time = messages.nanoseconds(self.span[0] + shift)
            yield Message(MAP_TOPIC, topics.GRID, time, messages.occupancy_grid(time, self._grid))
        for message in self._recording.read(wanted):
            if message.type == topics.SENTENCE:
                message = _as_event(message)
            if message.type == topics.TF and not topics.is_static(message.topic):
                message.data.transforms = list(_fresh(message, stamps))
            _restamp(message, stamps, shift)
            if message.type == topics.ACTION:
                event = message.data
                if not event.id:
                    event.id = repeats.id_for(decode.seconds(event.header.stamp), repr(event))
                elif shift:  # each run may number its actions from 1
                    event.id = f"{event.id}+{shift}"
            yield message._replace(time=message.time + shift * 10**9) if shift else message
        while self._recording.problems and not quiet:
            problem = self._recording.problems.pop(0)
            if problem not in self.losses:
                self.losses[problem] = None
                logger.warning("%s", problem)

    def _map_beside(self) -> Grid | None:
        file = self.path / "map.yaml"
        try:
            return load_map(file) if file.is_file() and self.wanted.map == MAP_TOPIC else None
        except TagmemError as error:
            self._recording.problems.append(f"skipped {error}")
            return None

    def _of_one_robot(self, offered: Mapping[str, str]) -> Mapping[str, str]:
        """Raises TagmemError if there are several, and nothing tells which is meant."""
        namespaces = robots.namespaces(offered)
        if not namespaces:
            return offered

        def owners(names: Iterable[str]) -> set[str]:
            return {owner for name in names if (owner := robots.owner(name, namespaces))}

        seeing = owners(topics.cameras(offered, Topics()))
        acting = {each for each in owners(_reports(offered)) if not any(s.startswith(each) for s in seeing)}
        active = seeing | acting or namespaces
        named = self.wanted.namespace
        meant = {robots.as_prefix(named)} & namespaces if named else owners(self.wanted.named) or active
        if len(meant) != 1:
            raise TagmemError(
                f"{self.path} holds several robots, {' and '.join(sorted(namespaces))}, and a memory is one"
                " robot's; choose it with --set topics.namespace=NAME"
            )
        [ours] = meant
        # A tree above ours that is no robot's may hold the map.
        others = {each for each in namespaces - meant if each in active or not ours.startswith(each)}
        if others:
            self._recording.problems.append(f"only {ours} is read, not {' or '.join(sorted(others))}")
        return {
            topic: kind
            for topic, kind in offered.items()
            if robots.owner(topic, namespaces) not in others or topic in self.wanted.named
        }


def feed(memory: Memory, stream: Iterable[Message], progress: Callable[[float], None] | None = None) -> None:
    """Write messages to a memory. `progress` is told the stamp reached."""
    iterator = _read_ahead(stream)
    for first in iterator:
        with memory.batch():
            for message in itertools.chain([first], itertools.islice(iterator, BATCH - 1)):
                memory.receive(message.topic, message.type, message.data)
        if progress:
            progress(message.seconds)


def _read_ahead(stream: Iterable[Message]) -> Iterator[Message]:
    """Up to the next large message. To read many and then write many keeps the processor's caches warm."""
    ahead: list[Message] = []
    for message in stream:
        ahead.append(message)
        if len(ahead) == BATCH or message.type in (*topics.FRAMES, topics.GRID, topics.PATH):
            yield from ahead
            ahead.clear()
    yield from ahead


def _reports(offered: Mapping[str, str]) -> dict[str, str]:
    return {
        topic: kind
        for topic, kind in offered.items()
        if kind == topics.ACTION
        or (kind == topics.SENTENCE and topic.endswith(("/utterances", "/action_text")))
    }


def _fresh(message: Message, stamps: Stamps) -> Iterator[Any]:
    for link in message.data.transforms:
        stamp = decode.seconds(link.header.stamp)
        if not stamps.is_stale(message.topic, stamp, message.seconds, link.child_frame_id):
            yield link


def _restamp(message: Message, stamps: Stamps, shift: int) -> None:
    topic, received = message.topic, message.seconds
    if message.type in (topics.CAMERA_INFO, topics.GRID, *topics.GRAPHS) or topics.is_static(topic):
        return  # their stamps are never used
    if message.type == topics.PATH:
        for pose in message.data.poses:
            pose.header.stamp.sec += shift
        return
    for part in message.data.transforms if message.type == topics.TF else [message.data]:
        header = getattr(part, "header", part)  # slam_toolbox's events have a bare stamp
        stamp = decode.seconds(header.stamp)
        if message.type == topics.ACTION:
            sound = stamps.of_action(topic, stamp, received)
        else:
            sound = stamps.of_sensor(
                topic, stamp, received, part.child_frame_id if message.type == topics.TF else ""
            )
        if sound != stamp or not stamp:
            header.stamp = messages.stamp(message.time)
        header.stamp.sec += shift


def _as_event(sentence: Message) -> Message:
    event = messages.action_event(sentence.time, decode.sentence(sentence.topic, "text"))
    event.text = sentence.data.data
    return Message(ACTIONS_TOPIC, topics.ACTION, sentence.time, event)


def _places(path: Path, description: Description) -> Places | None:
    """The places file, with the names that only episode.yaml lists."""
    places = NamedPlaces.load(path / "places.yaml") if (path / "places.yaml").is_file() else NamedPlaces()
    rooms = tuple(Room(name=name) for name in description.rooms if not places.is_room(name))
    listed = {name_key(surface.name) for surface in places.surfaces}
    surfaces = tuple(Surface(name=name) for name in description.surfaces if name_key(name) not in listed)
    places = places.model_copy(update={"rooms": places.rooms + rooms, "surfaces": places.surfaces + surfaces})
    return places if places != NamedPlaces() else None
