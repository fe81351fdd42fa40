"""A place, as answers name it."""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

from tagmem_ros.language.english import where
from tagmem_ros.language.names import name_key
from tagmem_ros.language.variants import relation_in


class Place(NamedTuple):
    """Each part is empty where unknown."""

    room: str = ""
    surface: str = ""
    container: str = ""

    @property
    def key(self) -> tuple[str, ...]:
        return tuple(map(name_key, self))

    @property
    def relation(self) -> str:
        """ "Under", where a person has put its surface as "under the table"."""
        return relation_in(self.surface)[0]

    @property
    def landmark(self) -> str:
        """Its surface, less any such relation."""
        return relation_in(self.surface)[1]

    def agrees_with(self, other: Place) -> bool:
        """Whether the two can be one place: no part that both know differs."""
        return self == other or _agree(self, other)

    def filled_from(self, other: Place) -> Place:
        return Place(
            self.room or other.room, self.surface or other.surface, self.container or other.container
        )

    def __str__(self) -> str:
        return where(self, spelt=str) or "at a place with no name"


@lru_cache(maxsize=4096)
def _agree(one: Place, other: Place) -> bool:
    return all(a == b for a, b in zip(one.key, other.key, strict=True) if a and b)


@lru_cache(maxsize=4096)
def spot_of(place: Place) -> str:
    """The key of its room and surface."""
    return f"{name_key(place.room)}/{name_key(place.surface)}"
