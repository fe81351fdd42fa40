"""The table of states, as it stood at any moment."""

from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import chain
from typing import Any, NamedTuple

from tagmem_ros.objects.appearance import Appearance
from tagmem_ros.objects.observations import END, Moment, State, Status
from tagmem_ros.places.place import Place
from tagmem_ros.store.database import Store
from tagmem_ros.store.detections import PER_FACT, PICTURE_PARTS, Detections

MAX_TWINS = 100
"""How many tracks of one name, or at one spot, are looked at: those last told of."""

VISITS = 256  # the latest of an object, from which its habits are counted
APPEARANCES = 1024  # that stay at hand, at up to 50 kB each
REMEMBERED = 10_000  # states whose beliefs the writer need not read again

_COLUMNS = ", ".join(State._fields)
_INSERT = f"INSERT INTO states VALUES ({', '.join('?' * (len(State._fields) + 4))})"
# The indexes sort states by the digits of the seconds for which each stood. One that stood for under 10^n
# seconds can have stood at a moment only if it ended within 10^n seconds, so no search reads all later ones.
_DIGITS = "length(CAST(until - stamp AS INT))"
_STANDS = f"{_DIGITS} = 19 AND until = 9e999"
_SPANS = "(VALUES " + ", ".join(f"({digits}, 1e{digits})" for digits in range(1, 11)) + ")"
_PRESENT = (
    "INDEXED BY present WHERE next = 0 AND (name_key || label != '') = ? AND status IN ('there', 'held')"
)
_LAST_BEFORE = "track = ? AND (stamp, id) < (?, ?) ORDER BY stamp DESC, id DESC LIMIT 1"


class Visit(NamedTuple):
    """The few columns of a state that habits are counted from."""

    id: int
    stamp: float
    verb: str
    arrives: bool
    status: Status
    room: str
    surface: str
    inside: int | None
    x: float | None
    y: float | None
    track: int


class States:
    def __init__(self, store: Store) -> None:
        self._store = store
        self.detections = Detections(store)
        self._appearance = lru_cache(maxsize=APPEARANCES)(self._read_appearance)
        self._beliefs: dict[int, tuple[object, ...]] = {}  # by id. Only a state's chain changes in place.
        self.changed: set[int] = set()  # the tracks whose looks `Nearest` has yet to store
        store.on_rollback.append(self.drop)

    def drop(self) -> None:
        """Call it when facts were forgotten, so that their names and vectors leave the process too."""
        self._appearance.cache_clear()
        self._beliefs.clear()

    def insert(self, state: State) -> None:
        """Its chain is the caller's to mend."""
        self._store.db.execute(
            _INSERT, (*state, state.name_key, state.label_key, state.spot, state.visible_in)
        )
        self._remember([state])
        self._note_change(state)

    def delete(self, state: State) -> None:
        """Its chain is the caller's to mend."""
        self._store.db.execute("DELETE FROM states WHERE id = ?", (state.id,))
        self._note_change(state)

    def get(self, id: int) -> State | None:
        return self._one("WHERE id = ?", id)

    def of_entry(self, entry: int) -> list[State]:
        return self.select("WHERE id >= ? AND id < ? ORDER BY id", entry * PER_FACT, (entry + 1) * PER_FACT)

    def current(self, at: Moment = END, limit: int = MAX_TWINS, **equal: str) -> list[State]:
        """Each track's last state before a moment, if it has these values. The last told of come first."""
        standing, ended = _current(limit, *equal)
        found = self._read(standing, (*at, *equal.values()))
        if at != END:
            found += self._read(ended, (*at, *equal.values()))
            found.sort(key=lambda state: (state.told, state.id), reverse=True)
        return found if limit < 0 else found[:limit]

    def called(self, key: str, limit: int) -> list[State]:
        """The present states that a person, a report or a model has given a name."""
        found = self.current(limit=limit, name_key=key)
        if len(found) == limit and all(state.status != "there" for state in found):  # an older twin may be
            found += self.current(limit=limit, name_key=key, status="there")
        return self.current(limit=limit, label_key=key) + found

    def latest_keys(self) -> Iterator[str]:
        """Of the names of the things that are somewhere, the latest first."""
        sql = f"SELECT label_key, name_key FROM states {_PRESENT} ORDER BY stamp DESC"
        return chain.from_iterable(self._store.db.execute(sql, (True,)))

    def last(self, track: int, at: Moment = END) -> State | None:
        """As `before`, but of the track that has taken this one over, if one has."""
        state = self.before(track, at)
        while state and state.status == "merged" and (heir := self.get(state.id + 1)):
            # Each move that nobody reported has an heir, and only the last need be read.
            rest = "INDEXED BY merges_by_root WHERE verb = 'merge' AND root = ? AND (stamp, id) > (?, ?)"
            order = "AND (stamp, id) < (?, ?) ORDER BY stamp DESC, id DESC LIMIT 1"
            later = heir.root and self._one(f"{rest} {order}", heir.root, *heir.moment, *at)
            state = self.before((later or heir).track, at)
        return state if state and state.status != "merged" else None

    def chains(self, track: int) -> list[int]:
        """A track, and all that were ever found to be the same object."""
        sql = (
            "WITH RECURSIVE chains (track) AS (VALUES (?) UNION SELECT ended.track FROM chains"
            " JOIN states AS heir INDEXED BY merges ON heir.track = chains.track AND heir.verb = 'merge'"
            " JOIN states AS ended ON ended.id = heir.id - 1 WHERE heir.status != 'merged')"
            " SELECT track FROM chains"
        )
        return [each for (each,) in self._store.db.execute(sql, (track,))]

    def visits(self, track: int, after: Moment = (-1.0, 0)) -> list[Visit]:
        """Newest first."""
        sql = f"SELECT {', '.join(Visit._fields)} FROM states INDEXED BY visits WHERE is_visit AND track = ?"
        sql += " AND (stamp, id) > (?, ?) ORDER BY stamp DESC, id DESC LIMIT ?"
        return list(map(Visit._make, self._store.db.execute(sql, (track, *after, VISITS))))

    def revisited(self, state: State) -> State:
        """A present state, `seen` as lately as the camera has passed it without a need for a snapshot."""
        if not state.is_seen or state.status != "there" or state.absence > 1:
            return state
        across, down = PICTURE_PARTS
        column = f"cast((box_left + box_right) * {across / 2} AS INT)"
        row = f"cast((box_top + box_bottom) * {down / 2} AS INT)"
        views = ",".join(map(str, [state.id, *state.view_ids]))
        sql = (
            "SELECT max(stamp) FROM detections JOIN revisits USING (snapshot)"
            f" WHERE id IN ({views}) AND part = {column} * {down} + {row}"
        )
        return state._replace(seen=max(state.seen, self._store.value(sql) or 0.0))

    def present(self, ids: Iterable[int]) -> list[State]:
        """The present state of the track of each of some observations, once each."""
        listed = ",".join(map(str, ids))
        rows = self._store.db.execute(f"SELECT DISTINCT track FROM states WHERE id IN ({listed})")
        return sorted({*filter(None, (self.last(track) for (track,) in rows.fetchall()))})

    def deeds(self, track: int, until: float) -> list[tuple[str, str, bool, int | None, float]]:
        """Up to a stamp: each actor, its robot, whether it only saw, the container, and the last stamp."""
        container = "(SELECT track FROM states AS container WHERE container.id = states.inside)"
        sql = f"SELECT actor, robot, verb IN ('see', 'miss') OR source = 'vision', {container}, max(stamp)"
        rest = "FROM states WHERE track = ? AND stamp <= ? GROUP BY 1, 2, 3, 4"
        return self._store.db.execute(f"{sql} {rest}", (track, until)).fetchall()

    def snapshots_of(self, track: int) -> list[int]:
        """All that show an object."""
        sql = "SELECT snapshot FROM states JOIN detections USING (id) WHERE track = ?"
        return [snapshot for (snapshot,) in self._store.db.execute(sql, (track,))]

    def latest(self, limit: int, *, named: bool) -> list[State]:
        """The present states, of things with a name or of those without, that are somewhere."""
        return self.select(f"{_PRESENT} ORDER BY stamp DESC LIMIT ?", named, limit)

    def count(self, *, named: bool) -> int:
        """Of those."""
        return int(self._store.value(f"SELECT count(*) FROM states {_PRESENT}", named))

    def observed(self, since: float, until: float, limit: int, but: Container[int] = ()) -> list[State]:
        """The present states of the things observed in a span, wherever they have got to, `but` some."""
        is_present = "status IN ('there', 'held')"
        kinds = [f"present WHERE {is_present} AND (name_key || label != '') = {named}" for named in (0, 1)]
        during = "SELECT 1 FROM states WHERE track = last.track AND stamp BETWEEN ?1 AND ?2"
        sql = " UNION ALL ".join(
            f"SELECT id, stamp FROM states AS last INDEXED BY {each} AND next = 0 AND stamp >= ?1"
            f" AND EXISTS ({during})"
            for each in (*kinds, f"absent WHERE NOT {is_present}")
        )
        rows = self._store.db.execute(f"{sql} ORDER BY 2 DESC LIMIT ?3", (since, until, limit))
        return self.present(id for id, _ in rows if id not in but)

    def unseen(self, name_key: str, since: float) -> list[State]:
        """The states of a name that no picture bears out, and that still stood at a stamp."""
        rest = "name_key = ? AND name_key != '' AND until >= ? AND status = 'there' AND NOT is_seen"
        return self.select(f"WHERE {rest}", name_key, since)

    def placings(self, limit: int, *, by_model: bool) -> list[State]:
        """The latest, whether or not their objects are still there."""
        rest = "WHERE verb = 'place' AND (source = 'model') = ? ORDER BY stamp DESC, id DESC LIMIT ?"
        return self.select(f"INDEXED BY placings {rest}", by_model, limit)

    def before(self, track: int, at: Moment = END) -> State | None:
        """A track's last state before a moment."""
        return self._one(f"WHERE {_LAST_BEFORE}", track, *at)

    def arrival(self, state: State) -> State:
        """The state that starts this one's hop."""
        rest = f"INDEXED BY arriving WHERE arrives AND {_LAST_BEFORE}"
        return state if state.arrives else self._one(rest, state.track, *state.moment) or state

    def after(self, track: int, at: Moment, *, arrives: bool = False) -> State | None:
        only = "INDEXED BY arriving WHERE arrives AND" if arrives else "WHERE"
        return self._one(f"{only} track = ? AND (stamp, id) > (?, ?) ORDER BY stamp, id LIMIT 1", track, *at)

    def origin(self, track: int) -> State | None:
        """What a track's instance is made from: its first observation, or first report in format 1."""
        first = self._one("WHERE track = ? ORDER BY stamp, id LIMIT 1", track)
        if (
            first
            and first.source == "vision"
            and first.entry <= (last := self._store.get("last_of_format_1", 0))
        ):
            rest = "WHERE track = ? AND source = 'action' AND entry <= ? ORDER BY stamp, id LIMIT 1"
            return self._one(rest, track, last) or first
        return first

    def containers(self, state: State, at: Moment = END) -> Iterator[State]:
        """What it is in at a moment, from the innermost outwards."""
        met = {state.track}
        while state.inside and (link := self.get(state.inside)) and link.track not in met:
            met.add(link.track)
            state = self.last(link.track, at) or link
            yield state

    def contents(self, tracks: Iterable[int]) -> list[State]:
        """What is directly in a container now."""
        within = "(SELECT track FROM states AS container WHERE container.id = states.inside)"
        listed = ",".join(map(str, tracks))
        return self.select(f"INDEXED BY contents WHERE inside AND next = 0 AND {within} IN ({listed})")

    def appearances(self, states: Iterable[State]) -> dict[int, Appearance]:
        """By the state's id, for those that were ever seen."""
        seen = [state for state in states if state.views]
        edition = self._store.value("SELECT mark FROM edition") if seen else 0
        return {state.id: look for state in seen if (look := self._appearance(state.views, edition))}

    def appearance_at(self, state: State) -> Appearance | None:
        """How an object looked during a hop, if it was seen then."""
        return self.appearances([state]).get(state.id) if state.is_seen else None

    def select(self, rest: str, *values: Any) -> list[State]:
        return self._read(f"states {rest}", values)

    def _read_appearance(self, views: str, edition: int) -> Appearance | None:
        ids = list(map(int, views.split()))
        known = self.detections.get(ids)
        return Appearance(known[id] for id in ids if id in known) if known else None

    def _one(self, rest: str, *values: Any) -> State | None:
        found = self._read(f"states {rest}", values)
        return found[0] if found else None

    def _read(self, source: str, values: Sequence[Any]) -> list[State]:
        db, is_writing = self._store.db, self._store.is_writing
        if is_writing:
            chains = db.execute(f"SELECT id, track, until, next FROM {source}", values).fetchall()
            with suppress(KeyError):
                return [State._make(self._beliefs[row[0]] + row[1:]) for row in chains]
        states = list(map(State._make, db.execute(f"SELECT {_COLUMNS} FROM {source}", values)))
        if is_writing:
            self._remember(states)
        return states

    def _note_change(self, state: State) -> None:
        if state.views or state.status == "merged":
            self.changed.add(state.track)

    def _remember(self, states: list[State]) -> None:
        if len(self._beliefs) > REMEMBERED:
            self._beliefs.clear()
        for state in states:
            self._beliefs[state.id] = state.belief


@lru_cache(maxsize=256)
def _current(limit: int, *columns: str) -> tuple[str, str]:
    """Where to read the states that stood at a moment: those that still stand, and those that have ended."""
    index = "spot" if "spot" in columns else columns[0]
    equal = " AND ".join(f"{column} = ?{number}" for number, column in enumerate(columns, start=3))
    rows = f"states INDEXED BY states_by_{index} WHERE {equal} AND {index} != '' AND (stamp, id) < (?1, ?2)"
    ended = f"{_DIGITS} = column1 AND until BETWEEN ?1 AND ?1 + column2 AND (until > ?1 OR next >= ?2)"
    return (
        f"{rows} AND {_STANDS} AND told <= ?1 ORDER BY told DESC, id DESC LIMIT {limit}",
        f"{_SPANS} CROSS JOIN {rows} AND {ended}",
    )


def within(containers: list[State]) -> Place:
    """The place of what is in these, innermost first. One that is nowhere in particular is like furniture."""
    inner, outer = containers[0], containers[-1]
    if outer.surface or outer.mover:
        return Place(outer.room, outer.surface, inner.called)
    return Place(outer.room, outer.called, "" if inner is outer else inner.called)


def carried(state: State, containers: list[State]) -> State:
    """A state with the place and status that its containers give it."""
    if not containers:
        return state
    room, surface, container = within(containers)
    return state._replace(room=room, surface=surface, container=container, status=containers[-1].status)
