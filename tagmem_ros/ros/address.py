"""Which node writes to a store. It says so in the store's folder, which takes no ROS to read.

A name alone would not do: another node of that name may hold another store.
"""

import fcntl
import json
import logging
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

FILE_NAME = "node.json"

logger = logging.getLogger(__name__)


class Address(NamedTuple):
    node: str  # with its namespace
    domain: int


@contextmanager
def announced(folder: Path, address: Address) -> Iterator[None]:
    """The file counts only while it is locked, so one that a killed node left misleads nobody."""
    with ExitStack() as stack:
        try:
            file = os.open(folder / FILE_NAME, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600)
            stack.callback(os.close, file)
            os.write(file, json.dumps(address._asdict()).encode())
            fcntl.flock(file, fcntl.LOCK_EX)
        except OSError as error:
            logger.warning("commands cannot edit %s through this node: %s", folder, error.strerror)
        yield


def address_of(folder: Path) -> Address | None:
    """None unless an active node holds the store."""
    try:
        with (folder / FILE_NAME).open() as file:
            try:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                return Address(**json.load(file))
    except FileNotFoundError:
        pass
    return None
