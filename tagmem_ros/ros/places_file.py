"""The places file of a running node, which `tagmem places mark` or an editor may change."""

import logging
from pathlib import Path

from tagmem_ros.errors import TagmemError
from tagmem_ros.language.place_names import NamedPlaces
from tagmem_ros.memory import Memory

logger = logging.getLogger(__name__)


class PlacesFile:
    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._path = Path(memory.settings.places).expanduser() if memory.settings.places else None
        self._seen = self._read = 0

    def has_changed(self) -> bool:
        """True once for each change, when the file has stood still since the call before."""
        try:
            modified = self._path.stat().st_mtime_ns if self._path else 0
        except OSError:
            return False
        is_still, self._seen = modified == self._seen, modified
        if not is_still or modified == self._read:
            return False
        self._read = modified
        return True

    def load(self) -> None:
        assert self._path
        try:
            if self._memory.set_places(NamedPlaces.load(self._path)):
                logger.info("read %s again", self._path)
        except TagmemError as error:
            logger.warning("%s; the places stay as they were", error)
