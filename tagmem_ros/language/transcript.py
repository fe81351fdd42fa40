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
_ENDS = {"held": "taken", "missing": "gone", "given": "given or thrown away"}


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


def stays(hops: Sequence[Hop]) -> list[list[Hop]]:
    """Hops, oldest first, in runs at one place."""
    runs: list[list[Hop]] = []
    for hop in hops:
        last = runs[-1][-1] if runs else None
        if (
            last
            and not hop.is_apart_from(last)
            and (hop.status != "there" or hop.place.key == last.place.key)
        ):
            runs[-1].append(hop)
        else:
            runs.append([hop])
    return runs


def stay_line(
    stay: Sequence[Hop], previous: Hop | None, now: float, remark: str = "", *, is_last: bool
) -> str:
    first, last = stay[0], stay[-1]
    place = Place(*map(plain, first.place.filled_from(last.place)))
    row = f"  [{ago(now - first.stamp)}] {_HOPS[first.verb]} {place}"
    row += first.begun_by and f" (robot {first.begun_by})"
    if last is not first and last.status != "there":
        row += f", and {_ENDS[last.status]} {ago(now - last.stamp)}"
    elif last.last_known > first.stamp:
        row += f", and still there {ago(now - last.last_known)}"
    return row + remark + "  <- latest" * is_last + "  <- before the last move" * (previous in stay)


def _timeline(timeline: Timeline, now: float) -> list[str]:
    runs = stays(timeline.hops)
    rows = [stay_line(stay, timeline.previous, now, is_last=stay is runs[-1]) for stay in runs]
    return [f"{plain(timeline.object)} ({json.dumps(timeline.instance, ensure_ascii=False)}):", *rows]
