"""Being shown around: "This is the nursery", "Call this table the bench", "This is Grandpa's pill box"."""

from typing import NamedTuple

from tagmem_ros.language.clauses import clauses
from tagmem_ros.language.lexicon import is_room, word_set
from tagmem_ros.language.names import singular
from tagmem_ros.language.place_names import NamedPlaces
from tagmem_ros.language.remarks import owned
from tagmem_ros.store.records import MAX_NAME

_FURNITURE = word_set(
    "table desk counter countertop worktop shelf bookshelf bookcase cabinet cupboard dresser sideboard bench "
    "workbench nightstand stand island bed sofa couch rack surface"
)


class Named(NamedTuple):
    """The speaker's room, the surface at hand, and the thing that is shown. Each may be empty."""

    room: str = ""
    surface: str = ""
    thing: str = ""


def named(text: str, known: NamedPlaces, speaker: str = "") -> Named:
    found = Named()
    for clause in clauses(text, known.is_name):
        is_told = clause.act == "name" and clause.is_sure and "?" not in clause.words
        for thing in clause.things()[:1] if is_told else ():
            name, kind = thing.text, clause.text("kind")
            head = next((word for word in reversed(name.split()) if not word.isdigit()), "")
            if thing.determiner in ("a", "an") or name == "room" or len(name) > MAX_NAME:
                continue
            if is_room(kind) or kind in ("area", "place") or is_room(head) or known.is_room(name):
                found = found._replace(room=name.lower())
            elif kind in _FURNITURE or singular(head) in _FURNITURE or known.surfaces_named(name):
                found = found._replace(surface=name.lower())
            else:
                found = found._replace(thing=owned(thing, speaker)[:MAX_NAME])
    return found
