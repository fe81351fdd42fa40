"""Input that was left out or doubted: counted, named and logged."""

import logging
from collections import Counter

logger = logging.getLogger(__name__)


class Problems:
    """By topic, or by whatever else a user would know the input as."""

    def __init__(self, *, quiet: bool = False) -> None:
        self._is_quiet = quiet
        self.skipped: Counter[str] = Counter()
        self.doubted: Counter[str] = Counter()
        self.why_skipped: dict[str, str] = {}  # the latest
        self.why_doubted: dict[str, str] = {}
        self._causes: Counter[tuple[str, str]] = Counter()

    def skip(self, topic: str, cause: str) -> None:
        self.skipped[topic] += 1
        self.why_skipped[topic] = cause
        if self._is_news(topic, cause):
            logger.warning("%s: skipped a message (%d so far): %s", topic, self.skipped[topic], cause)

    def doubt(self, topic: str, cause: str) -> None:
        """It was used, but not as it came, or not in full."""
        self.doubted[topic] += 1
        self.why_doubted[topic] = cause
        if self._is_news(topic, cause):
            logger.warning("%s: %s (%d so far)", topic, cause, self.doubted[topic])

    def _is_news(self, topic: str, cause: str) -> bool:
        """The first, tenth, hundredth... time of a cause, whatever its figures."""
        kind = topic, "".join(filter(str.isalpha, cause))[:24]
        self._causes[kind] += 1
        return not self._is_quiet and str(self._causes[kind]).rstrip("0") == "1"
