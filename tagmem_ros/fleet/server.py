"""The fleet's PostgreSQL server."""

import json
import os
import socket
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict

from tagmem_ros.errors import TagmemError
from tagmem_ros.fleet.envelopes import Envelope
from tagmem_ros.fleet.membership import Membership
from tagmem_ros.fleet.streams import Notice, Stream
from tagmem_ros.store.grid import Grid
from tagmem_ros.store.log import Origin
from tagmem_ros.store.roster import Robot

VERSION = 1
PATIENCE = 60.0  # seconds for any one call
_SCHEMA = Path(__file__).with_name("schema.sql")
_DEFAULTS = {"connect_timeout": 5, "application_name": "tagmem", "client_encoding": "UTF8"}
_LOCK = int.from_bytes(b"TAGM", "big")

# Robots that do not know these columns can still use the server.
_ADDED = """
    ALTER TABLE tagmem.robots ADD names text, ADD has_name boolean NOT NULL DEFAULT true, ADD spoken bigint
"""
_STREAM = """
    name, coalesce(names, name), birth, has_name, token, coalesce(spoken, head), head, last_notice, last_id
"""
_JOIN = "INSERT INTO tagmem.robots VALUES (%s, %s, '', 0, 0, 0, now(), %s, false, 0) ON CONFLICT DO NOTHING"
_APPEND = """
    INSERT INTO tagmem.parcels SELECT %s, * FROM unnest(
        %b::bigint[], %b::bigint[], %b::text[], %b::float8[], %b::text[], %b::text[],
        %b::bytea[], %b::bytea[])
    ON CONFLICT (robot, id, kind) DO UPDATE SET place = excluded.place, body = excluded.body
    WHERE parcels.kind = 'findings' AND parcels.body != excluded.body
"""
_SUPERSEDE = """
    WITH grids AS (
        SELECT id, body::json ->> 'floor' AS floor FROM tagmem.parcels
        WHERE robot = %(robot)s AND kind = 'grid')
    DELETE FROM tagmem.parcels WHERE robot = %(robot)s AND kind = 'grid' AND id IN (
        SELECT old.id FROM grids AS old JOIN grids AS new
        ON old.id < new.id AND (old.floor IS NULL OR old.floor = new.floor))
"""
# A quota may have taken a snapshot from every store, and then none of them withdraws it.
_FORGET = """
    DELETE FROM tagmem.parcels USING json_each_text(%s::json) AS reach WHERE robot = reach.key
    AND id <= reach.value::bigint AND kind IN ('snapshot', 'findings') AND stamp BETWEEN %s AND %s
"""
_DELETE = "DELETE FROM tagmem.parcels WHERE (robot, id) IN (SELECT * FROM unnest(%s::text[], %s::bigint[]))"
_ADVANCE = """
    UPDATE tagmem.robots SET spoken = coalesce(spoken, head), head = %s, last_id = greatest(last_id, %s)
    WHERE name = %s
"""
_SIGN = """
    UPDATE tagmem.robots SET token = %s, names = %s, has_name = true, spoken = head, heard = now(),
        last_notice = CASE WHEN %s THEN head ELSE last_notice END WHERE name = %s
"""
_REMEDY = "Set `robot` to a new name; the store keeps all that it has"
_CLONED = (
    "this store and another are clones, or it is an old backup: the other has spoken as {!r} since it was"
    f" copied. {_REMEDY}"
)
_FETCH = """
    SELECT coalesce(following - 1, %(head)s), id, kind, stamp, body, refs, jpeg, png FROM (
        SELECT *, lead(place) OVER earlier AS following, sum(
            octet_length(body) + coalesce(length(jpeg), 0) + coalesce(length(png), 0)
        ) OVER earlier AS before
        FROM tagmem.parcels WHERE robot = %(robot)s AND place > %(after)s AND place <= %(head)s
        WINDOW earlier AS (ORDER BY place ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)
        ORDER BY place LIMIT %(limit)s
    ) AS next WHERE coalesce(before, 0) < %(size)s ORDER BY place
"""

Connection = psycopg.Connection[tuple[Any, ...]]


class RefusedError(TagmemError):
    """The server is sound, and this store may not use it."""


class Server:
    """Each call raises TagmemError if it fails, and the next one connects anew. One thread makes them all."""

    def __init__(self, url: str) -> None:
        try:
            self._parameters: dict[str, Any] = _DEFAULTS | conninfo_to_dict(url)
        except psycopg.Error:  # its message quotes the string
            raise TagmemError(
                "fleet.url: expected a string such as postgresql://user@host/database"
            ) from None
        self._connection: Connection | None = None
        self._socket: socket.socket | None = None

    @property
    def is_connected(self) -> bool:
        return self._connection is not None

    def streams(self) -> tuple[dict[str, Stream], float]:
        """Each store's by its id, and the server's clock."""
        sql = (
            f"SELECT extract(epoch FROM clock_timestamp())::float8, version, {_STREAM}"
            " FROM tagmem.version LEFT JOIN tagmem.robots ON true"
        )
        with self._calling() as db:
            rows = db.execute(sql).fetchall()
            _check(rows[0][1])
        return {row[2]: _stream(*row[2:]) for row in rows if row[2]}, rows[0][0]

    def try_to_join(self, robot: Robot) -> None:
        """Raises TagmemError if a new store would be refused. It changes nothing."""
        with self._calling() as db, _transaction(db, force_rollback=True):
            _admit(db, [robot], Membership(tokens=[""]))

    def deliver(
        self, lineage: Sequence[Robot], member: Membership, envelopes: Sequence[Envelope], notice: Notice
    ) -> int:
        """All or none, under the store's newest token. Gives the new head of its stream.

        What a copy had from its original goes to the original's stream, which takes each fact once.
        """
        own = lineage[-1]
        with self._calling() as db, _transaction(db):
            streams = _admit(db, lineage, member)
            head = max(member.head, *(each.head for each in streams.values()))
            for robot in streams:
                share = [envelope for envelope in envelopes if envelope.origin.robot == robot]
                if share:
                    rows = [_row(place, envelope) for place, envelope in enumerate(share, start=head + 1)]
                    db.execute(_APPEND, (robot, *map(list, zip(*rows, strict=True))))
                if any(envelope.kind == Grid.kind for envelope in share):
                    db.execute(_SUPERSEDE, {"robot": robot})
                if share or robot == own.id:
                    head += len(share) + 1
                    db.execute(_ADVANCE, (head, max((each.origin.id for each in share), default=0), robot))
            for each in notice.tombstones:
                if not (each.room or each.object):
                    db.execute(_FORGET, (json.dumps(each.reach), each.since, each.until))
            if notice:
                db.execute(_DELETE, [[origin[part] for origin in notice.withdrawn] for part in (0, 1)])
                sql = "INSERT INTO tagmem.notices VALUES (%s, %s, %s)"
                db.execute(sql, (own.id, head, notice.model_dump_json(by_alias=True)))
            db.execute(_SIGN, (member.tokens[-1], " ".join(own.names), bool(notice), own.id))
        return head

    def envelopes(
        self, robot: str, after: int, head: int, limit: int, size: int
    ) -> list[tuple[int, Envelope]]:
        """The next of a stream, each after the last place that it leads to: its own, or an empty one.

        They end with the first that brings them to `size` bytes.
        """
        wanted = {"robot": robot, "after": after, "head": head, "limit": limit, "size": size}
        with self._calling() as db:
            rows = db.execute(_FETCH, wanted, binary=True).fetchall()
        return [
            (place, Envelope(Origin(robot, id), kind, stamp, body, _references(references), jpeg, png))
            for place, id, kind, stamp, body, references, jpeg, png in rows
        ]

    def notices(self, robot: str, after: int) -> list[str]:
        """Those of a stream after a place."""
        sql = "SELECT body FROM tagmem.notices WHERE robot = %s AND place > %s ORDER BY place"
        with self._calling() as db:
            return [body for (body,) in db.execute(sql, (robot, after))]

    def cut(self) -> None:
        """End the call under way. Any thread may ask for this."""
        with suppress(OSError):
            if line := self._socket:
                line.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        if self._connection and self._socket:
            self._connection.close()
            self._socket.close()
        self._connection = self._socket = None

    @contextmanager
    def _calling(self) -> Iterator[Connection]:
        watchdog = threading.Timer(PATIENCE, self.cut)  # a server that hangs keeps its connection alive
        watchdog.daemon = True
        watchdog.start()
        try:
            yield self._connection or self._connect()
        except psycopg.Error as error:
            self.close()
            cause = " ".join(str(error).partition("\n")[0].split())
            if password := self._parameters.get("password"):
                cause = cause.replace(password, "***")
            raise TagmemError(f"the fleet's server: {cause}") from None
        except TagmemError:
            self.close()
            raise
        finally:
            watchdog.cancel()

    def _connect(self) -> Connection:
        # A pooler such as PgBouncer may run each transaction in another session, so a session keeps nothing.
        db = self._connection = psycopg.connect(autocommit=True, prepare_threshold=None, **self._parameters)
        self._socket = socket.socket(fileno=os.dup(db.fileno()))
        with _transaction(db):
            db.execute("SELECT pg_advisory_xact_lock(%s)", (_LOCK,))
            tables = "SELECT 1 FROM pg_tables WHERE schemaname = 'tagmem' AND tablename = 'version'"
            if not db.execute(tables).fetchone():
                db.execute(_SCHEMA.read_bytes())
                db.execute("INSERT INTO tagmem.version VALUES (%s)", (VERSION,))
            _check(db.execute("SELECT max(version) FROM tagmem.version").fetchall()[0][0])
            added = (
                "SELECT 1 FROM pg_attribute WHERE attrelid = 'tagmem.robots'::regclass AND attname = 'names'"
            )
            if not db.execute(added).fetchone():
                db.execute(_ADDED)
        return db


@contextmanager
def _transaction(db: Connection, *, force_rollback: bool = False) -> Iterator[None]:
    with db.transaction(force_rollback=force_rollback):
        # A robot that drives out of range in a delivery must not keep its own row locked.
        timeout = f"idle_in_transaction_session_timeout = {round(1000 * PATIENCE)}"
        db.execute(f"SET LOCAL {timeout}; SET LOCAL synchronous_commit = on")
        yield


def _check(version: int | None) -> None:
    if version != VERSION:
        raise RefusedError(f"the fleet's server has schema {version}, and this tagmem uses schema {VERSION}")


def _admit(db: Connection, lineage: Sequence[Robot], member: Membership) -> dict[str, Stream]:
    """Lock the streams of a lineage, and give them in its order."""
    own, streams = lineage[-1], {}
    for robot in lineage:
        db.execute(_JOIN, (robot.id, robot.birth, " ".join(robot.names)))
        seat = f"SELECT {_STREAM} FROM tagmem.robots WHERE name = %s FOR UPDATE"
        streams[robot.id] = stream = _stream(*db.execute(seat, (robot.id,)).fetchall()[0])
        if stream.robot.birth != own.birth:
            raise RefusedError(_in_use(stream.robot.name))
    if member.is_overtaken_in(stream):
        raise RefusedError(_CLONED.format(stream.robot.name))
    if stream.token not in member.tokens:
        raise TagmemError("the fleet's server has just lost data, which will be sent again")
    if not stream.has_name or stream.robot.name != own.name:
        _take_name(db, lineage, member)
    return streams


def _take_name(db: Connection, lineage: Sequence[Robot], member: Membership) -> None:
    """A copy may take the place of its original, unless that has spoken since."""
    own = lineage[-1]
    db.execute("SELECT pg_advisory_xact_lock(%s)", (_LOCK + 1,))
    rows = db.execute(f"SELECT {_STREAM} FROM tagmem.robots WHERE has_name AND name != %s", (own.id,))
    for holder in (_stream(*row) for row in rows.fetchall()):
        if holder.robot.name != own.name:
            continue
        if holder.robot.birth != own.birth:
            raise RefusedError(_in_use(own.name))
        if holder.robot.id not in (each.id for each in lineage) or member.is_overtaken_in(holder):
            raise RefusedError(_CLONED.format(own.name))
        db.execute("UPDATE tagmem.robots SET has_name = false WHERE name = %s", (holder.robot.id,))


def _in_use(name: str) -> str:
    return f"the robot name {name!r} is in use by another store of the fleet. {_REMEDY}"


def _stream(id: str, names: str, birth: str, *rest: Any) -> Stream:
    return Stream(Robot(id, tuple(names.split()), birth), *rest)


def _row(place: int, envelope: Envelope) -> tuple[Any, ...]:
    references = json.dumps(envelope.references) if envelope.references else ""
    return (
        place,
        envelope.origin.id,
        envelope.kind,
        envelope.stamp,
        envelope.body,
        references,
        envelope.jpeg,
        envelope.png,
    )


def _references(text: str) -> dict[int, Origin]:
    return {int(id): Origin(*origin) for id, origin in json.loads(text).items()} if text else {}
