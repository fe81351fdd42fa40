"""An episode: a bag, a video or a folder, read as the messages that the memory takes."""

import itertools
import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from bag_tools import messages
from bag_tools.bags import bag_files, open_bag
from bag_tools.description import Description
from bag_tools.messages import ACTIONS_TOPIC, Message, Recording
from bag_tools.parts import VIDEOS, Parts
from tagmem_ros.errors import TagmemError
from tagmem_ros.facts.places import Places, Room, Surface
from tagmem_ros.language.names import name_key
from tagmem_ros.language.place_names import NamedPlaces
from tagmem_ros.memory import Memory
from tagmem_ros.settings import Settings, Topics
from tagmem_ros.write import decode, topics
from tagmem_ros.write.clock import FAR, Repeats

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
        with open_bag(bag) as recording:
            yield Episode(path, description, recording, wanted or Topics())
    elif path.is_dir() or path.suffix.lower() in VIDEOS:
        yield Episode(path, description, Parts(path, description), wanted or Topics())
    else:
        raise TagmemError(f"{path}: not a bag, a video or an episode folder")


class Episode:
    def __init__(self, path: Path, description: Description, recording: Recording, wanted: Topics) -> None:
        self.path = path
        self._recording = recording
        self.start = recording.start if description.start is None else description.start
        self.duration = recording.duration
        self.places = _places(path, description)
        chosen = description.topics.model_copy(update=wanted.model_dump(exclude_defaults=True))
        self.wanted = chosen.resolved(lambda topic: f"/{topic.lstrip('/')}")
        offered = recording.topics
        self.topics = topics.sensor_topics(offered, self.wanted) | {
            topic: kind
            for topic, kind in offered.items()
            if kind == topics.ACTION
            or (kind == topics.SENTENCE and topic.endswith(("/utterances", "/action_text")))
        }
        listing = ", ".join(f"{topic} ({kind})" for topic, kind in sorted(offered.items())) or "none"
        for topic in self.wanted.named:
            if topic not in self.topics:
                raise TagmemError(f"{path} has no camera, depth or pose topic {topic}. Its topics: {listing}")
        if not self.cameras and not {topics.ACTION, topics.SENTENCE} & set(self.topics.values()):
            raise TagmemError(f"{path} has no colour camera, actions or utterances. Its topics: {listing}")

    @property
    def cameras(self) -> list[str]:
        """The colour topics. Depth comes in messages of the same types."""
        return topics.cameras(self.topics, self.wanted)

    def open_memory(self, settings: Settings, db: Path | None = None) -> Memory:
        """One that listens to this episode's topics, and knows its places unless the settings name others."""
        memory = Memory(db, settings.model_copy(update={"topics": self.wanted}), places=self.places)
        memory.recorder.cameras.expect(self.topics, self.wanted)
        return memory

    def messages(self, *, actions_only: bool = False) -> Iterator[Message]:
        """In order of time, and the same for every reader at any speed.

        For that, each has a sound stamp, each action has an id, and sentences are ActionEvents.
        """
        repeats = Repeats()
        wanted = {t: kind for t, kind in self.topics.items() if kind == topics.ACTION or not actions_only}
        for message in self._recording.read(wanted):
            if message.type == topics.SENTENCE:
                message = _as_event(message)
            for part in message.data.transforms if message.type == topics.TF else [message.data]:
                stamp = decode.seconds(part.header.stamp)
                if not stamp or abs(stamp - message.seconds) > FAR:
                    part.header.stamp = messages.stamp(message.time)
            if message.type == topics.ACTION and not message.data.id:
                message.data.id = repeats.id_for(
                    decode.seconds(message.data.header.stamp), repr(message.data)
                )
            yield message
        while self._recording.problems:
            logger.warning("%s", self._recording.problems.pop(0))


def feed(memory: Memory, stream: Iterable[Message], progress: Callable[[float], None] | None = None) -> None:
    """Write messages to a memory. `progress` is told the stamp reached."""
    iterator = iter(stream)
    for first in iterator:
        with memory.batch():
            for message in itertools.chain([first], itertools.islice(iterator, BATCH - 1)):
                memory.recorder.receive(message.topic, message.type, message.data)
        if progress:
            progress(message.seconds)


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
