"""After MemER: with each chunk, a model chooses which frames to keep and which to drop."""

from collections.abc import Sequence

from bag_tools.strategies.base import Models, Setup
from bag_tools.strategies.briefed import Written, evenly
from tagmem_ros.query.answers import MAX_IMAGES
from tagmem_ros.settings import Settings
from tagmem_ros.store.entries import Entry
from tagmem_ros.vlm.client import Form, at_most


class _Choice(Form):
    keep: list[int] = at_most(MAX_IMAGES, "the numbers of the pictures to keep, the most useful first")


class Keyframes(Written):
    """It also keeps what people said. If the model chooses nothing, the frames are thinned evenly."""

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._frames: list[Entry] = []

    @classmethod
    def models(cls, settings: Settings) -> Models:
        kept = settings.recall.max_images
        return Models(per_chunk=kept + settings.vlm.max_frames, per_question=kept)

    def write(self, lines: Sequence[Entry], views: Sequence[Entry]) -> None:
        offered = [*self._frames, *views]
        if len(offered) > self.max_images:
            choice = self.ask("keyframes.txt", (), lines, offered, _Choice)
            numbers = [n for n in dict.fromkeys(choice.keep if choice else ()) if 1 <= n <= len(offered)]
            chosen = [offered[number - 1] for number in sorted(numbers[: self.max_images])]
            offered = chosen or evenly(offered, self.max_images)
        self._frames = offered

    def kept(self) -> tuple[Sequence[str], Sequence[Entry]]:
        return self.heard, self._frames
