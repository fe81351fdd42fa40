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
from tagmem_ros.store.log import Origin

VERSION = 1
PATIENCE = 60.0  # seconds for any one call
_SCHEMA = Path(__file__).with_name("schema.sql")
_DEFAULTS = {"connect_timeout": 5, "application_name": "tagmem", "client_encoding": "UTF8"}
_LOCK = int.from_bytes(b"TAGM", "big")

_CLAIM = "INSERT INTO tagmem.robots VALUES (%s, %s, '', 0, 0, 0, now()) ON CONFLICT DO NOTHING"
_APPEND = """
    INSERT INTO tagmem.envelopes SELECT %s, * FROM unnest(
        %b::bigint[], %b::bigint[], %b::text[], %b::float8[], %b::text[], %b::text[],
        %b::bytea[], %b::bytea[])
    ON CONFLICT (robot, id, kind) DO UPDATE SET place = excluded.place, body = excluded.body
    WHERE envelopes.kind = 'findings' AND envelopes.body != excluded.body
"""
_SUPERSEDE = """
    DELETE FROM tagmem.envelopes WHERE robot = %(robot)s AND kind = 'grid'
    AND id < (SELECT max(id) FROM tagmem.envelopes WHERE robot = %(robot)s AND kind = 'grid')
"""
_DELETE = "DELETE FROM tagmem.parcels WHERE (robot, id) IN (SELECT * FROM unnest(%s::text[], %s::bigint[]))"
_ADVANCE = """
    UPDATE tagmem.robots SET token = %s, head = %s, last_notice = greatest(last_notice, %s),
        last_id = greatest(last_id, %s), heard = now() WHERE name = %s
"""
_FETCH = """
    SELECT coalesce(following - 1, %(head)s), id, kind, stamp, body, refs, jpeg, png FROM (
        SELECT *, lead(place) OVER earlier AS following, sum(
            octet_length(body) + coalesce(length(jpeg), 0) + coalesce(length(png), 0)
        ) OVER earlier AS before
        FROM tagmem.envelopes WHERE robot = %(robot)s AND place > %(after)s AND place <= %(head)s
        WINDOW earlier AS (ORDER BY place ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)
        ORDER BY place LIMIT %(limit)s
    ) AS next WHERE coalesce(before, 0) < %(size)s ORDER BY place
"""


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
        self._connection: psycopg.Connection[tuple[Any, ...]] | None = None
        self._socket: socket.socket | None = None

    @property
    def is_connected(self) -> bool:
        return self._connection is not None

    def streams(self) -> tuple[dict[str, Stream], float]:
        """Each robot's, and the server's clock."""
        sql = (
            "SELECT extract(epoch FROM clock_timestamp())::float8, version,"
            " name, birth, head, last_notice, last_id FROM tagmem.version LEFT JOIN tagmem.robots ON true"
        )
        with self._calling() as db:
            rows = db.execute(sql).fetchall()
            _check(rows[0][1])
        return {row[2]: Stream(*row[3:]) for row in rows if row[2]}, rows[0][0]

    def deliver(self, robot: str, member: Membership, envelopes: Sequence[Envelope], notice: Notice) -> int:
        """Append to a robot's stream, all or none, under its newest token. Gives the stream's new head."""
        with self._calling() as db, db.transaction():
            db.execute(_CLAIM, (robot, member.birth))
            seat = "SELECT birth, token, head FROM tagmem.robots WHERE name = %s FOR UPDATE"
            birth, token, head = db.execute(seat, (robot,)).fetchall()[0]
            _admit(robot, member, birth, token, head)
            first = max(head, member.head) + 1
            head = first + len(envelopes)
            if envelopes:
                rows = [_row(place, envelope) for place, envelope in enumerate(envelopes, start=first)]
                db.execute(_APPEND, (robot, *map(list, zip(*rows, strict=True))))
                db.execute(_SUPERSEDE, {"robot": robot})
            if notice:
                db.execute(_DELETE, [[origin[part] for origin in notice.withdrawn] for part in (0, 1)])
                sql = "INSERT INTO tagmem.notices VALUES (%s, %s, %s)"
                db.execute(sql, (robot, head, notice.model_dump_json()))
            last_id = max((envelope.origin.id for envelope in envelopes), default=0)
            db.execute(_ADVANCE, (member.tokens[-1], head, head * bool(notice), last_id, robot))
        return int(head)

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

    def notice(self, robot: str, after: int) -> tuple[int, str] | None:
        """The next of a stream, after its place."""
        sql = "SELECT place, body FROM tagmem.notices WHERE robot = %s AND place > %s ORDER BY place LIMIT 1"
        with self._calling() as db:
            row = db.execute(sql, (robot, after)).fetchone()
        return (row[0], row[1]) if row else None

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
    def _calling(self) -> Iterator[psycopg.Connection[tuple[Any, ...]]]:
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

    def _connect(self) -> psycopg.Connection[tuple[Any, ...]]:
        db = self._connection = psycopg.connect(autocommit=True, **self._parameters)
        self._socket = socket.socket(fileno=os.dup(db.fileno()))
        # A robot that drives out of range in a delivery must not keep its own row locked.
        db.execute(f"SET idle_in_transaction_session_timeout = {round(1000 * PATIENCE)}")
        db.execute("SET synchronous_commit = on")
        with db.transaction():
            db.execute("SELECT pg_advisory_xact_lock(%s)", (_LOCK,))
            tables = "SELECT 1 FROM pg_tables WHERE schemaname = 'tagmem' AND tablename = 'version'"
            if not db.execute(tables).fetchone():
                db.execute(_SCHEMA.read_bytes())
                db.execute("INSERT INTO tagmem.version VALUES (%s)", (VERSION,))
            _check(db.execute("SELECT max(version) FROM tagmem.version").fetchall()[0][0])
        return db


def _check(version: int | None) -> None:
    if version != VERSION:
        raise RefusedError(f"the fleet's server has schema {version}, and this tagmem uses schema {VERSION}")


def _admit(robot: str, member: Membership, birth: str, token: str, head: int) -> None:
    """A server that is behind the store was restored from a backup, and cannot know its last token."""
    remedy = "Set `robot` to a new name; the store keeps all that it has"
    if birth != member.birth:
        raise RefusedError(f"the robot name {robot!r} is in use by another store of the fleet. {remedy}")
    if token and token not in member.tokens and head >= member.head:
        raise RefusedError(
            f"this store and another are clones, or it is an old backup: the other has spoken as {robot!r}"
            f" since it was copied. {remedy}"
        )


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
