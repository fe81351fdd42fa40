"""Being shown around: "This is the nursery", "We are in the den now", "Call this table the workbench"."""

import re

from tagmem_ros.language.lexicon import is_room, word_set
from tagmem_ros.language.names import singular, words
from tagmem_ros.language.place_names import NamedPlaces
from tagmem_ros.store.records import MAX_NAME

_FURNITURE = word_set(
    "table desk counter countertop worktop shelf bookshelf bookcase cabinet cupboard dresser sideboard bench "
    "workbench nightstand stand island bed sofa couch rack surface"
)
_NOT_A_NAME = word_set(
    "not no wrong right same other next last first best worst only a an where what how why in on of for "
    "to from that which with near very really so too"
)
_LEAD = (
    r"(?:(?:ok(?:ay)?|and|so|now|well|look|please|robot|hey|no|sorry|actually|by the way"
    r"|remember(?: that)?),? )*"
)
_NAME = r"(?:(?:the|our|my) )?(?P<name>\w[\w' -]*?)(?: now| here| from now on)?(?:, \w+)?"
_THIS = r"this(?: (?P<kind>\w+))?(?: one| here)?"
_FORMS = [
    re.compile(f"{_LEAD}{form} {_NAME}")
    for form in (
        rf"{_THIS} is (?:called|named)",
        rf"(?:let's |we |i |you can )?(?:call|name) {_THIS}",
        r"(?:this(?: \w+)? is|here is|here's)",  # "this room is messy", so only a place's own word counts
        r"(?:(?:we|you)(?: are|'re)(?: now)?(?: standing)? in|welcome to)",
    )
]
_SENTENCE = re.compile(r"([^.!?;]+)([.!?;]*)")


def place_named(text: str, known: NamedPlaces) -> tuple[str, str]:
    """The name of the room that the speaker is in, and of the surface at hand. Each may be empty."""
    room = surface = ""
    for sentence, end in _SENTENCE.findall(text.lower().replace("\u2019", "'")):
        said = " ".join(sentence.split())
        match = next(filter(None, (form.fullmatch(said) for form in _FORMS)), None)
        if not match or "?" in end or len(name := match["name"]) > MAX_NAME:
            continue
        kind, parts = match.groupdict().get("kind") or "", words(name)
        if not 0 < len(parts) <= 4 or _NOT_A_NAME.intersection(parts) or parts == ["room"]:
            continue
        head = next((word for word in reversed(parts) if not word.isdigit()), "")
        if is_room(kind) or kind in ("area", "place") or is_room(head) or known.is_room(name):
            room = name
        elif kind in _FURNITURE or singular(head) in _FURNITURE or known.surfaces_named(name):
            surface = name
    return room, surface
