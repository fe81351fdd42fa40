"""The table of the names that the memory has met, and its index."""

import sqlite3

from tagmem_ros.language.cues import cues_of, ending, same
from tagmem_ros.language.names import plain

MAX_KIN = 64  # names of one kind that a report is held against


def note_name(db: sqlite3.Connection, tag: str, name: str) -> None:
    """The first spelling of a name stays."""
    if db.execute("INSERT OR IGNORE INTO names VALUES (?, ?)", (tag, plain(name))).rowcount:
        facet = tag.partition("=")[0]
        db.executemany("INSERT INTO cues VALUES (?, ?)", [(facet + cue, tag) for cue in cues_of(plain(name))])


def tracked_as(db: sqlite3.Connection, noun: str) -> list[str]:
    sql = "SELECT DISTINCT substr(tag, 7) FROM cues WHERE cue IN (?, ?) LIMIT ?"
    return [key for (key,) in db.execute(sql, (f"track{same([noun])}", f"track{ending([noun])}", MAX_KIN))]
