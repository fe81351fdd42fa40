"""Everyday English that any household shares. Objects are never listed: the robot's own names serve."""

from functools import lru_cache

from tagmem_ros.language.names import name_key, words


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


CONTROLS = word_set("button switch pedal lever knob dial trigger")
COLOURS = word_set(
    "red orange yellow green blue purple violet pink brown black white grey gray beige teal "
    "silver gold golden"
)
ATTRIBUTES = COLOURS | word_set(
    "big large small little tiny tall short long round square dark light bright pale shiny dirty clean wet "
    "dry empty full hot warm cold old new whole solid striped wooden metal plastic glass ceramic steel "
    "leather favourite favorite spare same first second third last latest closest nearest left right top "
    "bottom upper lower middle front rear other missing lost moved previous original proper usual"
)
UNITS = word_set("roll bar slice piece pair bunch stack pile loaf head set pack packet container object item")
"""They add nothing to a name: a "toilet paper roll" is toilet paper."""

_ROOMS = word_set(
    "room kitchen bedroom bathroom hall hallway corridor office study garage pantry lounge laundry basement "
    "attic lab workshop lobby entrance foyer balcony garden nursery cellar den porch restroom"
)
_PORTABLE = word_set(
    "bowl box basket plate mug cup pan pot tray bag bucket crate dish jar tote backpack case"
)


def is_room(name: str) -> bool:
    return any(
        word in _ROOMS or (word.endswith("room") and word not in ("broom", "mushroom"))
        for word in words(name)[-1:]
    )


@lru_cache(maxsize=4096)
def is_portable(name: str) -> bool:
    """Whether something that holds other things can itself be carried."""
    return any(name_key(word) in map(name_key, _PORTABLE) for word in words(name)[-1:])
