"""The disk quota. It thins snapshots evenly over time, objects' evidence last, and never drops text."""

import heapq
import math
from collections.abc import Collection, Sequence

from tagmem_ros.beliefs import Beliefs
from tagmem_ros.objects.observations import State
from tagmem_ros.objects.tracks import Track
from tagmem_ros.objects.views import AFTER
from tagmem_ros.settings import Snapshots
from tagmem_ros.store.database import Store
from tagmem_ros.store.detections import PER_FACT
from tagmem_ros.store.jobs import INDEX, Jobs
from tagmem_ros.store.log import Log
from tagmem_ros.store.thinning import Thinner

AHEAD = 0.02  # the share of the snapshots that is chosen ahead of need, as choosing reads them all
AT_A_TIME = 100  # snapshots, so that writes are not held up
PICTURES = 0.2  # of the quota, which pictures keep even if the history alone would fill it
TRACKS = 2000  # the newest, whose evidence is kept longest

_WHOLE = "FROM entries WHERE kind = 'image' AND id NOT IN thinned"


class Quota:
    def __init__(self, store: Store, log: Log, beliefs: Beliefs, settings: Snapshots) -> None:
        self._store = store
        self._beliefs = beliefs
        self._settings = settings
        self._thinner = Thinner(store, log, beliefs.entries, beliefs.states)
        self._chosen: list[int] = []  # the last goes first
        self._limit = settings.quota_mb * 1e6
        self.is_due = False  # a snapshot was added, or more are to go

    def enforce(self) -> None:
        """Call it inside `Store.writing`, once beliefs have settled and every snapshot has its entry."""
        if not self.is_due:
            return
        most = self._settings.max_count
        excess = self._store.value(f"SELECT count(*) {_WHOLE}") - most if most else 0
        for _ in range(AT_A_TIME):
            self.is_due = excess > 0 or self._is_full()
            if self.is_due and not self._chosen:
                self._chosen = self._choose(excess, 1 - self._limit / self._store.size)[::-1]
                self.is_due = bool(self._chosen)
            if not self.is_due:
                return
            excess -= self._store.value(f"SELECT count(*) {_WHOLE} AND id = ?", self._chosen[-1])
            self._thinner.thin(self._chosen.pop())

    def _is_full(self) -> bool:
        """The history only grows. Were it to crowd out all pictures, an old robot would be blind."""
        size, quota = self._store.size, self._settings.quota_mb * 1e6
        if size > self._limit and not self._chosen:
            history = size - self._store.value("SELECT total(length(jpeg)) FROM images")
            self._limit = max(quota, history + PICTURES * quota)
        return size > self._limit

    def _choose(self, least: int, share: float) -> list[int]:
        """At least so many snapshots, and such a share of them, in the order in which they should go."""
        snapshots = self._store.db.execute(f"SELECT id, stamp {_WHOLE} ORDER BY stamp").fetchall()
        count = max(least, math.ceil(share * len(snapshots))) + int(AHEAD * len(snapshots))
        states = self._beliefs.states
        present = states.latest(TRACKS, named=True) + states.latest(TRACKS, named=False)
        looks = {view // PER_FACT for state in present for view in state.view_ids}
        unseen = Jobs(self._store, INDEX).all()
        return thinned(snapshots, count, self._evidence(present), looks.union(unseen))

    def _evidence(self, present: list[State]) -> set[int]:
        """The views of where each object is, was and first was."""
        states, entries = self._beliefs.states, self._beliefs.entries
        views: set[int] = set()
        for state in present:
            track = Track(states, state)
            previous = next((hop for hop in track.recent if hop.is_apart_from(track.now)), None)
            for hop in filter(None, {track.now, previous, track.first()}):
                if look := track.appearance_at(hop):
                    views.add(look.picture.snapshot)
                else:
                    around = entries.latest("image", 0, hop.stamp, 1, hop.begun_by)
                    around += entries.earliest("image", hop.stamp + 1e-3, hop.stamp + AFTER, 1, hop.begun_by)
                    views.update(view.id for view in around)
        return views


def thinned(
    snapshots: Sequence[tuple[int, float]],
    count: int,
    precious: Collection[int],
    useful: Collection[int] = (),
) -> list[int]:
    """The ids to remove from (id, stamp) in order of time: always the one that leaves the least gap.

    The `useful` go after the others, and the `precious` last.
    """
    stamps = [-math.inf, *(stamp for _, stamp in snapshots), math.inf]
    before, after = list(range(-1, len(stamps) - 1)), list(range(1, len(stamps) + 1))

    def cost(at: int) -> tuple[bool, bool, float, int]:
        id = snapshots[at - 1][0]
        return id in precious, id in useful and id not in precious, stamps[after[at]] - stamps[before[at]], at

    queue = sorted(map(cost, range(1, len(stamps) - 1)))
    removed: list[int] = []
    while queue and len(removed) < count:
        known = heapq.heappop(queue)
        at = known[-1]
        if known != cost(at):  # a neighbour has gone since
            heapq.heappush(queue, cost(at))
            continue
        after[before[at]], before[after[at]] = after[at], before[at]
        removed.append(snapshots[at - 1][0])
    return removed
