"""How long to wait before trying again."""

from typing import NamedTuple

from tagmem_ros.errors import TagmemError


class TemporaryError(TagmemError):
    """A failure that may pass, though not within `wait` seconds."""

    def __init__(self, message: str, wait: float = 0.0) -> None:
        super().__init__(message)
        self.wait = wait


class Backoff(NamedTuple):
    """A pause, in seconds, that doubles with each failure in a row."""

    first: float
    longest: float

    def pause(self, failures: int, error: Exception) -> float:
        """It is longer than `longest` only if the error asks for that."""
        doubled = min(self.first * 2.0 ** min(failures - 1, 30), self.longest)
        return max(doubled, error.wait if isinstance(error, TemporaryError) else 0.0)
