"""The table of the names that the memory has met, and its index."""

import sqlite3

from tagmem_ros.language.cues import cues_of
from tagmem_ros.language.names import plain


def note_name(db: sqlite3.Connection, tag: str, name: str) -> None:
    """The first spelling of a name stays."""
    if db.execute("INSERT OR IGNORE INTO names VALUES (?, ?)", (tag, plain(name))).rowcount:
        facet = tag.partition("=")[0]
        db.executemany("INSERT INTO cues VALUES (?, ?)", [(facet + cue, tag) for cue in cues_of(plain(name))])
