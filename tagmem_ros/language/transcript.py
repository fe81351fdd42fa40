"""A recall as one text for a prompt. Each entry is one line, and free text in it is quoted."""

import json
from collections.abc import Sequence

from tagmem_ros.language.names import plain
from tagmem_ros.objects.tracks import Hop
from tagmem_ros.places.place import Place
from tagmem_ros.query.answers import Timeline
from tagmem_ros.store.entries import Entry

# Readers give up under a neutral header, and under one such as "12 of 340 entries".
NO_MATCH = "Nothing in the notes matched; the answer may still be visible in the pictures."

_HOPS = {
    "pick": "taken, having been",
    "place": "put",
    "see": "seen",
    "miss": "no longer",
    "give": "given or thrown away, having been",
    "carry": "carried,",
}


def transcript(
    matched: bool, texts: Sequence[Entry], timelines: Sequence[Timeline], views: Sequence[Entry], now: float
) -> str:
    sections = {
        "Notes, oldest first:": [line(entry, now) for entry in texts],
        "Timelines:": [row for timeline in timelines for row in _timeline(timeline, now)],
        "Pictures:": [line(view, now) for view in views],
    }
    parts = ["\n".join([title, *rows]) for title, rows in sections.items() if rows]
    if not parts:
        return "The memory holds nothing for that time."
    return "\n\n".join(parts if matched else [NO_MATCH, *parts])


def line(entry: Entry, now: float) -> str:
    label = " by a model" if entry.source == "model" else ""
    if entry.kind == "image":
        label = f" image {entry.id}"
    label += entry.robot and f" from robot {entry.robot}"
    tags = {
        "obj": ",".join(map(plain, entry.objects)),
        "act": entry.verb,
        "room": plain(entry.room),
        "surf": plain(entry.surface),
    }
    tagged = " ".join(f"{facet}={name}" for facet, name in tags.items() if name)
    quoted = json.dumps(entry.text, ensure_ascii=False)
    return f"[{ago(now - entry.stamp)}{label}] {quoted}  {tagged}".rstrip()


def ago(seconds: float) -> str:
    for unit, length in (("d", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 10 * length:
            return f"{seconds / length:.0f} {unit} ago"
    return f"{max(seconds, 0):.0f} s ago"


def _timeline(timeline: Timeline, now: float) -> list[str]:
    rows = [f"  [{ago(now - hop.stamp)}] {_hop(hop)}" for hop in timeline.hops]
    rows[-1] += "  <- latest"
    for index, hop in enumerate(timeline.hops):
        if hop == timeline.previous:
            rows[index] += "  <- before the last move"
    return [f"{plain(timeline.object)} ({json.dumps(timeline.instance, ensure_ascii=False)}):", *rows]


def _hop(hop: Hop) -> str:
    return f"{_HOPS[hop.verb]} {Place(*map(plain, hop.place))}{hop.begun_by and f' (robot {hop.begun_by})'}"
