"""A private PostgreSQL server on loopback, which can be killed, frozen and started again."""

import os
import secrets
import shutil
import signal
import socket
import subprocess
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import psutil
import psycopg
from typing_extensions import Self

from tagmem_ros.errors import TagmemError

PATIENCE = 120.0  # seconds for it to start
_USER = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
_TABLES = ("robots", "parcels", "notices")


class Postgres:
    def __init__(self, *, is_synced: bool = True) -> None:
        """One that is not synced to disk is quicker, and still outlasts a kill."""
        self._is_synced = is_synced
        debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"))
        initdb = shutil.which("initdb", path=os.pathsep.join([*os.get_exec_path(), *map(str, debian)]))
        if not initdb:
            raise TagmemError("this needs PostgreSQL's server: apt install postgresql")
        self._programs = Path(initdb).resolve().parent
        self._scratch = TemporaryDirectory(prefix="tagmem-postgres-")
        self._folder = Path(self._scratch.name)
        self._process: subprocess.Popen[bytes] | None = None
        self.password = secrets.token_hex(8)
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port: int = free.getsockname()[1]
        (self._folder / "password").write_text(self.password)
        if _USER:
            for each in (self._folder, self._folder / "password"):
                shutil.chown(each, _USER)
        options = ("--username=tagmem", "--pwfile=password", "--auth=scram-sha-256", "--encoding=UTF8")
        if self._run("initdb", "data", "--no-sync", "--no-locale", *options).wait():
            raise TagmemError(f"initdb failed: {self._log()}")

    def url(self) -> str:
        return f"postgresql://tagmem:{self.password}@127.0.0.1:{self.port}/postgres"

    @staticmethod
    def query(url: str, sql: str) -> list[tuple[Any, ...]]:
        with psycopg.connect(url, autocommit=True) as db:
            cursor = db.execute(sql.encode())
            return cursor.fetchall() if cursor.description else []

    def start(self) -> None:
        deadline = time.monotonic() + PATIENCE
        while time.monotonic() < deadline:
            if not self._process or self._process.poll() is not None:  # killed ones may still hold its memory
                options = ("-p", str(self.port), "-h", "127.0.0.1", "-k", "", f"--fsync={self._is_synced}")
                self._process = self._run("postgres", "-D", "data", *options)
            with suppress(psycopg.OperationalError):
                self.query(self.url(), "SELECT 1")
                return
            time.sleep(0.1)
        raise TagmemError(f"PostgreSQL did not start: {self._log()}")

    def signal(self, number: signal.Signals) -> None:
        """To each of its processes."""
        if self._process and self._process.poll() is None:
            main = psutil.Process(self._process.pid)
            main.suspend()  # so that it starts no more
            for each in (*main.children(), main):
                with suppress(psutil.NoSuchProcess):
                    each.send_signal(number)

    def kill(self) -> None:
        self.signal(signal.SIGKILL)
        if self._process:
            self._process.wait()

    def restart(self) -> None:
        """After a kill."""
        self.kill()
        self.start()

    def dump(self) -> dict[str, bytes]:
        """The rows of the fleet's tables, as they are at one moment."""
        rows = {}
        with psycopg.connect(self.url()) as db:
            db.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
            for table in _TABLES:
                with db.cursor().copy(f"COPY tagmem.{table} TO STDOUT".encode()) as copy:
                    rows[table] = b"".join(copy)
        return rows

    def restore(self, rows: dict[str, bytes]) -> None:
        """In one transaction, while robots stay connected."""
        with psycopg.connect(self.url()) as db:
            db.execute(f"TRUNCATE {', '.join(f'tagmem.{table}' for table in _TABLES)}".encode())
            for table in _TABLES:
                with db.cursor().copy(f"COPY tagmem.{table} FROM STDIN".encode()) as copy:
                    copy.write(rows[table])

    def cut_connections(self) -> None:
        ours = "FROM pg_stat_activity WHERE application_name = 'tagmem'"
        self.query(self.url(), f"SELECT pg_terminate_backend(pid) {ours}")

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._process:  # an immediate shutdown, which gives its shared memory back
            self.signal(signal.SIGCONT)
            self._process.send_signal(signal.SIGQUIT)
            self._process.wait()
        self._scratch.cleanup()

    def _run(self, program: str, *arguments: str) -> subprocess.Popen[bytes]:
        with (self._folder / "log").open("ab") as log:
            command = [str(self._programs / program), *arguments]
            return subprocess.Popen(command, cwd=self._folder, user=_USER, stdout=log, stderr=log)

    def _log(self) -> str:
        return " ".join((self._folder / "log").read_text(errors="replace").splitlines()[-3:])
