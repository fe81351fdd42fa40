"""Everyday English that any household shares. Objects are never listed: the robot's own names serve."""

from functools import lru_cache

from tagmem_ros.language.names import name_key, singular, words


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


DETERMINERS = word_set("the a an my your our his her their its this that these those some any")
FUNCTION_WORDS = DETERMINERS | word_set(
    "another all every each both it them they one ones i you we he she me us him someone somebody anyone "
    "robot am is are was were be been do does did have has had will would should could may might must not no "
    "and or but if so then where what which who when how why there here please thanks ok okay now just also "
    "too again still from off out on onto at in into inside to with near by next behind under above of for "
    "about up down back away over while"
)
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
POINTERS = word_set("other same latest missing lost moved previous original proper usual")
"""The attributes that point at a thing, and say nothing of how it looks."""
UNITS = word_set("roll bar slice piece pair bunch stack pile loaf head set pack packet container object item")
"""They add nothing to a name: a "toilet paper roll" is toilet paper."""
PORTIONS = word_set("slice piece bar roll chunk section wedge half bit")
MASSES = word_set(
    "food fruit trash rubbish garbage waste paper mail laundry equipment gear produce medicine medication "
    "homework footwear underwear outerwear jewelry jewellery cutlery crockery stationery clothing bedding "
    "recycling makeup money cash"
)
"""Classes that have no plural, as has anything that ends in -ware."""

_ROOMS = word_set(
    "room kitchen bedroom bathroom hall hallway corridor office study garage pantry lounge laundry basement "
    "attic lab workshop lobby entrance foyer balcony garden nursery cellar den porch restroom"
)
_PORTABLE = word_set(
    "bowl box basket plate mug cup pan pot tray bag bucket crate dish jar tote backpack case"
)
_ENCLOSURES = word_set(
    "fridge refrigerator freezer microwave oven dishwasher washer dryer cabinet cupboard closet wardrobe "
    "drawer safe locker chest bin hamper"
)


def content_words(text: str) -> list[str]:
    return [
        word for word in words(text) if word not in FUNCTION_WORDS and (len(word) > 1 or not word.islower())
    ]


def is_enclosure(name: str) -> bool:
    """Whether it is furniture that things go into, not onto."""
    return any(word in _ENCLOSURES for word in singular(name).split()[-1:])


@lru_cache(maxsize=4096)
def is_room(name: str) -> bool:
    return any(
        word in _ROOMS or (word.endswith("room") and word not in ("broom", "mushroom"))
        for word in words(name)[-1:]
    )


@lru_cache(maxsize=4096)
def is_portable(name: str) -> bool:
    """Whether something that holds other things can itself be carried."""
    return any(name_key(word) in map(name_key, _PORTABLE) for word in words(name)[-1:])
