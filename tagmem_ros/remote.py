"""Edits to a store that a node holds, by the store's owner. They go over a local socket, and not over ROS.

The socket has no file, so it works on a full disk, and a killed node leaves nothing behind. The kernel tells
each end which user the other is.
"""

import json
import logging
import os
import socket
import socketserver
import struct
import threading
from base64 import b64decode
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from tagmem_ros.errors import TagmemError
from tagmem_ros.memory import Action, Memory

PATIENCE = 10.0  # seconds for a request to arrive. Its work may take any time.

EDITS: dict[str, Callable[..., Any]] = {
    "forget": Memory.forget,
    "keep_reply": Memory.keep_reply,
    "name": Memory.name,
    "pause": Memory.pause,
    "record": lambda memory, *actions: memory.record(*map(Action.model_validate_json, actions)),
    "retract": Memory.retract,
    "teach": lambda memory, name, *images: memory.teach(name, *map(b64decode, images)),
}
"""Each takes and gives what JSON can hold."""

logger = logging.getLogger(__name__)


@contextmanager
def serving(memory: Memory, catch_up: Callable[[], object]) -> Iterator[None]:
    """`catch_up` waits until the messages that came before an edit are written."""

    class Handler(socketserver.StreamRequestHandler):
        timeout = PATIENCE

        def handle(self) -> None:
            with suppress(OSError):  # the caller has gone
                self.wfile.write(json.dumps(self._reply()).encode())

        def _reply(self) -> dict[str, Any]:
            try:
                _check_peer(self.connection, memory.folder)
                edit, arguments, options = json.loads(self.rfile.readline())
                catch_up()
                result = EDITS[edit](memory, *arguments, **options)
                memory.sync()
            except TagmemError as error:
                return {"error": str(error)}
            except (ValueError, TypeError, KeyError) as error:
                return {"error": f"the node does not understand this edit: {error!r}"}
            return {"result": result}

    try:
        server = socketserver.ThreadingUnixStreamServer(_address(memory.folder), Handler)
    except OSError as error:
        logger.warning("commands cannot edit %s beside this node: %s", memory.folder, error.strerror)
        yield
        return
    with server:
        threading.Thread(target=server.serve_forever, args=(0.1,), name="tagmem edits", daemon=True).start()
        try:
            yield
        finally:
            server.shutdown()


def call(folder: Path, edit: str, *arguments: Any, **options: Any) -> tuple[Any] | None:
    """The edit's result, or None if no node holds the store. Raises TagmemError if it is refused."""
    with socket.socket(socket.AF_UNIX) as line:
        try:
            line.connect(_address(folder))
        except OSError:
            return None
        _check_peer(line, folder)
        try:
            line.sendall(json.dumps([edit, arguments, options]).encode() + b"\n")
            reply = json.loads(line.makefile("rb").read())
        except (OSError, ValueError):
            raise TagmemError(f"the node that holds {folder} did not answer; see its log") from None
    if "error" in reply:
        raise TagmemError(reply["error"])
    return (reply["result"],)


def _address(folder: Path) -> str:
    found = folder.stat()
    return f"\0tagmem-{found.st_dev}-{found.st_ino}"


def _check_peer(line: socket.socket, folder: Path) -> None:
    _, user, _ = struct.unpack("iII", line.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))
    if user not in (0, os.geteuid(), folder.stat().st_uid):
        raise TagmemError(f"only the owner of {folder} may edit it, or hold it; user {user} is neither")
