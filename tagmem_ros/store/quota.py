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
from tagmem_ros.store.log import Log
from tagmem_ros.store.thinning import Thinner

SLACK = 0.02  # the share of the quota that is freed, so that thinning is rare
MAX_REMOVED = 500  # at a time, so that writes are not held up
TRACKS = 2000  # the newest, whose evidence is kept longest


class Quota:
    def __init__(self, store: Store, log: Log, beliefs: Beliefs, settings: Snapshots) -> None:
        self._store = store
        self._beliefs = beliefs
        self._settings = settings
        self._thinner = Thinner(store, log, beliefs.entries, beliefs.states)
        self.is_due = False  # a snapshot was added

    def enforce(self) -> None:
        """Call it inside `Store.writing`, once beliefs have settled and every snapshot has its entry."""
        if not self.is_due:
            return
        self.is_due = False
        limit = self._settings.quota_mb * 1e6
        while self._store.size > limit or self._settings.max_count:
            sql = "SELECT id, stamp FROM entries WHERE kind = 'image' AND id NOT IN thinned ORDER BY stamp"
            snapshots = self._store.db.execute(sql).fetchall()
            count = len(snapshots) - (self._settings.max_count or len(snapshots))
            if (size := self._store.size) > limit:
                # All of the store is laid to the snapshots, so this never removes too many.
                count = max(count, math.ceil(len(snapshots) * (1 - (1 - SLACK) * limit / size)))
            if count <= 0:
                return
            states = self._beliefs.states
            present = states.latest(TRACKS, named=True) + states.latest(TRACKS, named=False)
            looks = {view // PER_FACT for state in present for view in state.view_ids}
            for snapshot in thinned(snapshots, min(count, MAX_REMOVED), self._evidence(present), looks):
                self._thinner.thin(snapshot)
            if count > MAX_REMOVED:
                return

    def _evidence(self, present: list[State]) -> set[int]:
        """The views of where each object is, was and first was."""
        states, entries = self._beliefs.states, self._beliefs.entries
        views: set[int] = set()
        for state in present:
            track = Track(states, state)
            for hop in filter(None, {track.now, track.previous, track.first()}):
                if look := track.appearance_at(hop):
                    views.add(look.picture.snapshot)
                else:
                    views.update(view.id for view in entries.latest("image", 0, hop.stamp, 1, hop.begun_by))
                    views.update(
                        view.id
                        for view in entries.earliest(
                            "image", hop.stamp + 1e-3, hop.stamp + AFTER, 1, hop.begun_by
                        )
                    )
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
