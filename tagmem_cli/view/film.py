"""The snapshots in order of time, and of their ids where cameras share a stamp."""

from typing import NamedTuple

from tagmem_ros.memory import Memory, Place
from tagmem_ros.store.entries import Entry

FILM = 16  # snapshots on a page
TIED = 32  # the most that may share a stamp


class Film(NamedTuple):
    """Each other page is known by the id of its last snapshot, and is 0 if there is none."""

    views: list[Entry]  # oldest first
    first: int = 0
    earlier: int = 0
    later: int = 0


def film(memory: Memory, last: int, place: Place) -> Film:
    """The page of a place that ends with a snapshot. Without one, the latest."""
    archive = memory.archive
    ends = [each for each in archive.entries([last]) if archive.image(each.id)]
    ends = ends or archive.pictured(1, newest_first=True, place=place)
    if not ends:
        return Film([])
    earlier, later = before(memory, ends[0], FILM, place), after(memory, ends[0], FILM, place)
    has_earlier = len(earlier) == FILM
    return Film(
        [*reversed(earlier[: FILM - 1]), ends[0]],
        first=archive.pictured(FILM, newest_first=False, place=place)[-1].id if has_earlier else 0,
        earlier=earlier[-1].id if has_earlier else 0,
        later=later[-1].id if later else 0,
    )


def before(memory: Memory, view: Entry, count: int, place: Place | None = None) -> list[Entry]:
    """Nearest first."""
    near = memory.archive.pictured(count + TIED, until=view.stamp, newest_first=True, place=place)
    return [each for each in near if (each.stamp, each.id) < (view.stamp, view.id)][:count]


def after(memory: Memory, view: Entry, count: int, place: Place | None = None) -> list[Entry]:
    """Nearest first."""
    near = memory.archive.pictured(count + TIED, since=view.stamp, newest_first=False, place=place)
    return [each for each in near if (each.stamp, each.id) > (view.stamp, view.id)][:count]
