"""Visual search as snapshots pile up.

Tracking half a million snapshots would take hours. So the first rounds of the sample house are tracked, with
some objects changed for look-alikes in each. Their rows are then copied, each time with other look-alikes.
"""

from collections.abc import Iterator

import numpy as np

from bag_tools.speed.figures import Bench, Figure, Figures, percentile, resident_mb
from bag_tools.speed.loops import Loop
from bag_tools.speed.rounds import CHANGE, PHRASES, Rounds, cpu_timed, seeing
from tagmem_ros.language.captions import caption
from tagmem_ros.memory import Memory
from tagmem_ros.objects.belief import HOUR
from tagmem_ros.objects.identify import JUDGED, SEEN
from tagmem_ros.perception.description import Description
from tagmem_ros.perception.models.household import NAMES
from tagmem_ros.perception.models.runtime import unit
from tagmem_ros.store.detections import PER_FACT, pack, unpack
from tagmem_ros.store.records import Snapshot

TRACKED = 2_000  # snapshots
SIZES = (TRACKED, 100_000, 500_000)
CHANGED = 0.2  # of the objects, in each round
TOP = 8


def visual(bench: Bench) -> Figures:
    """Search by a phrase that is already encoded, and how much of exact search's top 8 it reaches."""
    loop = Loop()
    with seeing(bench, loop) as memory:
        rounds = Rounds(memory, loop, CHANGED)
        while memory.log.count(Snapshot) < bench.size(TRACKED):
            rounds.play()
        copies = _Copies(memory, rounds.seconds)
        for size in map(bench.size, SIZES):
            copies.extend_to(size)
            with memory.store.reading():
                for figure in _searches(memory):
                    yield figure._replace(name=f"{size:,}: {figure.name}")


def _searches(memory: Memory) -> Figures:
    descriptions = {phrase: memory.vision.describe(*caption(phrase, NAMES)) for phrase in PHRASES}

    def nearest(phrase: str) -> list[int]:
        return memory.beliefs.nearest.tracks(descriptions[phrase].vectors, round(JUDGED * SEEN))

    def search(phrase: str, since: float = 0.0, *, is_first: bool = True) -> float:
        if is_first:
            memory.beliefs.states.drop()
            memory.beliefs.tracks.drop()
        return percentile(cpu_timed(lambda each: memory.identifier.with_sight([], each, since), [phrase]))

    yield Figure("objects", memory.store.value("SELECT count(vector) FROM track_vectors"))
    yield Figure("reading them in", percentile(cpu_timed(nearest, PHRASES[:1])) / 1000, "CPU s")
    yield Figure("nearest objects, median", percentile(cpu_timed(nearest, PHRASES)), "CPU ms")
    # The first search of all encodes the names of what is found.
    times = np.array([(search(each), search(each), search(each, is_first=False)) for each in PHRASES])
    yield Figure("search, median", float(np.median(times[:, 1])), "CPU ms")
    yield Figure("search, slowest", float(times[:, 1].max()), "CPU ms")
    yield Figure("the same search again, median", float(np.median(times[:, 2])), "CPU ms")
    lately = [search(each, memory.now() - HOUR) for each in PHRASES]
    yield Figure("search of the last hour, median", float(np.median(lately)), "CPU ms")
    yield Figure("resident memory", resident_mb(), "MB")
    exact = _exact(memory, [*descriptions.values()])
    shares = [np.isin(best, nearest(phrase)).mean() for phrase, best in zip(PHRASES, exact, strict=True)]
    yield Figure(f"of exact search's top {TOP}", float(np.mean(shares)))


class _Copies:
    """Of what a search reads, one after another in time. They have no pictures, and no track joins two."""

    def __init__(self, memory: Memory, seconds: float) -> None:
        self._memory, self._seconds, self._done = memory, seconds, 1
        self._random = np.random.default_rng(0)
        self._facts, self._snapshots = memory.log.last_id(), memory.log.count(Snapshot)
        self._tracks = memory.store.value("SELECT max(track) FROM states")
        sql = "SELECT id, coalesce(track, 0), vector FROM detections LEFT JOIN states USING (id)"
        self._ids, owners, packed = zip(*memory.store.db.execute(sql), strict=True)
        self._owners, self._vectors = np.array(owners), unit(unpack(packed).astype(np.float32))

    def extend_to(self, snapshots: int) -> None:
        for number in range(self._done, round(snapshots / self._snapshots)):
            with self._memory.store.writing():
                self._copy(number)
            self._done = number + 1

    def _copy(self, number: int) -> None:
        db, facts, seconds = self._memory.store.db, number * self._facts, number * self._seconds
        steps = unit(self._random.standard_normal((self._tracks + 1, self._vectors.shape[1]), np.float32))
        vectors = dict(zip(self._ids, self._vectors + CHANGE * steps[self._owners], strict=True))
        db.create_function("look_alike", 1, lambda id: pack(vectors[id]))
        db.create_function(
            "shifted", 1, lambda ids: " ".join([str(int(id) + facts * PER_FACT) for id in ids.split()])
        )
        fact, part, later = f"{{}} + {facts}", f"{{}} + {facts * PER_FACT}", f"{{}} + {seconds}"
        moved = {"id": fact, "stamp": later}
        ours, our_parts = f"<= {self._facts}", f"id < {(self._facts + 1) * PER_FACT}"
        body = f"json_set(body, '$.stamp', stamp + {seconds})"
        self._insert("facts", f"id {ours}", **moved, key="NULL", body=body)
        self._insert("entries", f"id {ours}", **moved)
        self._insert("lookups", f"entry {ours}", stamp=later, entry=fact)
        self._insert("indexed", f"snapshot {ours}", snapshot=fact)
        self._insert("detections", our_parts, id=part, snapshot=fact, vector="look_alike(id)")
        self._insert(
            "states",
            our_parts,
            **dict.fromkeys(("id", "inside"), part),
            **dict.fromkeys(("stamp", "told", "seen", "until"), later),
            **{name: f"iif({name}, {part}, 0)" for name in ("next", "continues", "root")},
            entry=fact,
            views="shifted(views)",
            track=f"track + {number * self._tracks}",
        )
        self._memory.beliefs.states.changed.update(
            range(number * self._tracks + 1, (number + 1) * self._tracks + 1)
        )
        self._memory.beliefs.nearest.update()

    def _insert(self, table: str, where: str, **changed: str) -> None:
        db = self._memory.store.db
        names = [name for (name,) in db.execute("SELECT name FROM pragma_table_info(?)", (table,))]
        columns = ", ".join(changed.get(name, "{}").format(name) for name in names)
        db.execute(f"INSERT INTO {table} SELECT {columns} FROM {table} WHERE {where}")


def _exact(memory: Memory, descriptions: list[Description]) -> Iterator[list[int]]:
    """For each phrase, the tracks of the detections nearest to it, out of all that are in any."""
    tracks, scores, phrases = [], [], np.vstack([each.vectors for each in descriptions])
    starts = np.cumsum([0, *(len(each.vectors) for each in descriptions[:-1])])
    cursor = memory.store.db.execute("SELECT track, vector FROM detections JOIN states USING (id)")
    while rows := cursor.fetchmany(20_000):
        vectors = unit(unpack([vector for _, vector in rows]).astype(np.float32))
        tracks += [track for track, _ in rows]
        scores.append(np.maximum.reduceat(phrases @ vectors.T, starts))
    for row in np.concatenate(scores, axis=1):
        yield [
            last.track
            for index in np.argpartition(-row, TOP)[:TOP]
            if (last := memory.beliefs.states.last(tracks[index]))
        ]
