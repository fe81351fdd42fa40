"""The rivals in which no model writes: no memory, the log alone, and frames alone."""

from collections.abc import Sequence

from bag_tools.strategies.briefed import Briefed, evenly
from tagmem_ros.store.entries import Entry


class Blind(Briefed):
    """The reader has the lists of rooms and surfaces, and its common sense."""

    has_camera = False

    def kept(self) -> tuple[Sequence[str], Sequence[Entry]]:
        return (), ()


class Textlog(Briefed):
    """Every action and utterance, and no picture."""

    has_camera = False

    def kept(self) -> tuple[Sequence[str], Sequence[Entry]]:
        return list(map(self.note, self.lines)), ()


class Frames(Briefed):
    """Frames spaced evenly over the episode, and what people said."""

    def kept(self) -> tuple[Sequence[str], Sequence[Entry]]:
        return self.heard, evenly(self.views, self.max_images)
