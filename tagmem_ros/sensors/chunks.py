"""Chunks: the stretches of time that a model is shown at once."""

from tagmem_ros.store.records import Chunk


class Chunker:
    """A chunk starts at a snapshot. It ends after a set time."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._start: float | None = None
        self._end = self._latest = 0.0

    def snapshot(self, stamp: float) -> None:
        if self._start is None:
            self._start, self._end, self._latest = stamp, stamp + self._seconds, stamp
        self._start, self._latest = min(self._start, stamp), max(self._latest, stamp)

    def ended_by(self, stamp: float) -> Chunk | None:
        """The chunk that is over once time has reached a stamp, or has stepped back."""
        if self._start is None or self._start - self._seconds < stamp <= self._end:
            return None
        chunk, self._start = Chunk(start=self._start, stamp=self._latest), None
        return chunk
