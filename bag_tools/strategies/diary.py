"""What every rival starts from: the episode as sentences and snapshots, each with its room and surface."""

from collections.abc import Iterable, Sequence
from typing import ClassVar

from bag_tools.episode import feed
from bag_tools.messages import Message
from bag_tools.strategies.base import Material, Models, Setup, Strategy
from tagmem_ros.language.place_names import NamedPlaces
from tagmem_ros.language.thesaurus import Thesaurus
from tagmem_ros.memory import Memory
from tagmem_ros.places.place import Place
from tagmem_ros.sensors.topics import FRAMES
from tagmem_ros.settings import Settings
from tagmem_ros.store.detections import Detection
from tagmem_ros.store.entries import Entry
from tagmem_ros.vlm.provider import UnavailableError


class Diarist(Strategy):
    """It borrows the memory's recorder and synonyms, but none of its answers.

    So a rival differs from tagmem in what it keeps and how it looks things up, not in what it is told.
    """

    has_camera: ClassVar[bool] = True

    def __init__(self, setup: Setup, *, sees: bool = False) -> None:
        """If it `sees`, it borrows the memory's detections too."""
        super().__init__(setup)
        settings = setup.settings.updated({"vision.enabled": sees, "vlm.provider": "none"})
        self._diary = Memory(setup.folder, settings, places=setup.places)
        self._diary.expect(setup.topics)
        self._sees = sees
        self.describe = self._diary.vision.describe
        self.thesaurus = Thesaurus(setup.settings)
        self.log = self._diary.log
        self.lines: list[Entry] = []  # actions and utterances, oldest first
        self.views: list[Entry] = []
        self.detected: list[tuple[Detection, Entry, Place]] = []  # each with its snapshot

    @classmethod
    def models(cls, settings: Settings) -> Models:
        return Models()

    @property
    def places(self) -> NamedPlaces:
        return self._diary.beliefs.maps.places

    def watch(self, messages: Iterable[Message]) -> None:
        feed(self._diary, (message for message in messages if self.has_camera or message.type not in FRAMES))
        self._diary.flush()
        if not self._diary.catch_up() and self._diary.indexer.problem:
            raise UnavailableError(self._diary.indexer.problem)
        beliefs = self._diary.beliefs
        self.lines, self.views = beliefs.entries.earliest("text"), beliefs.entries.earliest("image")
        self.detected = [
            (thing, entry, view.place_of(thing))
            for entry in self.views
            if self._sees and (view := beliefs.views.get(entry.id))
            for thing in view.sight.detections
        ]

    def jpeg(self, view: Entry) -> bytes:
        return self.log.image(view.id) or b""

    def close(self) -> None:
        self._diary.close()


def material(lines: Sequence[Entry] = (), views: Sequence[Entry] = ()) -> Material:
    return Material(tuple(line.text for line in lines), tuple(view.stamp for view in views))
