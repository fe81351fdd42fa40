"""The places file of a running node, which `tagmem places mark` or an editor may change."""

import logging
from contextlib import suppress
from pathlib import Path

from tagmem_ros.errors import TagmemError
from tagmem_ros.language.place_names import NamedPlaces
from tagmem_ros.memory import Memory

logger = logging.getLogger(__name__)


class PlacesFile:
    def __init__(self, memory: Memory) -> None:
        self._memory, self._path = memory, Path(memory.settings.places).expanduser()
        self._seen = self._read = 0

    def follow(self, _: bool) -> bool:
        """A Runner's step. It reads each change once, when the file has stood still since the step before."""
        with suppress(OSError):
            before, self._seen = self._seen, self._path.stat().st_mtime_ns
            if self._seen == before != self._read:
                self._read = self._seen
                try:
                    if self._memory.set_places(NamedPlaces.load(self._path)):
                        logger.info("read %s again", self._path)
                except TagmemError as error:
                    logger.warning("%s; the places stay as they were", error)
        return False
