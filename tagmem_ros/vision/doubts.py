"""Which reports the pictures dispute: worked out in the background, so that other finds stay instant."""

from collections import deque
from collections.abc import Callable, Iterable

from tagmem_ros.beliefs.hops import Hop, Hops
from tagmem_ros.facts.store import Store
from tagmem_ros.language.names import name_key, plain
from tagmem_ros.vision.checks import Checks
from tagmem_ros.vision.trails import Trail

NEWEST = 100  # tracks that each round checks, besides those on the surfaces that were just seen
TWINS = 20


class Doubts:
    def __init__(
        self, store: Store, hops: Hops, checks: Checks, trails: Callable[[str], list[Trail]]
    ) -> None:
        self._store = store
        self._hops = hops
        self._checks = checks
        self._trails = trails
        self._names: deque[str] = deque()
        self._checked: tuple[int, int] | None = None  # the last sighting and hop before the last round

    def about(self, names: Iterable[str]) -> bool:
        """Whether the latest word on any object of these names is in doubt."""
        for name in names:
            rows = self._store.db.execute("SELECT entry FROM doubts WHERE name = ?", (name_key(name),))
            doubted = {entry for (entry,) in rows}
            if doubted and any(hop.entry in doubted for hop in self.tracks(name)):
                return True
        return False

    def tracks(self, name: str) -> list[Hop]:
        return self._hops.named(name, TWINS)

    def start_round(self) -> None:
        """Lines up the names to check, if anything was seen or done since the last round."""
        state = (self._store.value("SELECT max(id) FROM sightings") or 0, self._hops.next_id())
        if self._names or not state[0] or state == self._checked:
            return
        since = self._checked[0] if self._checked else state[0]
        sql = "SELECT DISTINCT room, surface FROM sightings WHERE id > ? AND surface != ''"
        seen = [
            hop for place in self._store.db.execute(sql, (since,)).fetchall() for hop in self._hops.at(*place)
        ]
        self._names.extend(
            dict.fromkeys(
                plain(hop.object) for hop in seen + self._hops.everything(NEWEST) if plain(hop.object)
            )
        )
        self._checked = state

    def check_next(self) -> bool:
        """False if the round is over."""
        if not self._names:
            return False
        name = self._names[0]
        with self._store.reading():
            tracks = self.tracks(name)
            verdicts = self._checks.verdicts(tracks, self._trails(name)) if tracks else []
        doubted = [(name_key(name), verdict.hop.entry) for verdict in verdicts if verdict.is_news]
        with self._store.writing():
            self._store.db.execute("DELETE FROM doubts WHERE name = ?", (name_key(name),))
            self._store.db.executemany(
                "INSERT OR IGNORE INTO doubts SELECT ?, id FROM facts WHERE id = ?", doubted
            )
        self._names.popleft()
        return True

    def start_over(self) -> None:
        self._checked = None
