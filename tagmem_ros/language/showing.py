"""Being shown an object: "This is Grandpa's pill box", "Call this Mr Snuggles"."""

import re

from tagmem_ros.language.names import words
from tagmem_ros.language.namings import place_named
from tagmem_ros.language.place_names import NamedPlaces
from tagmem_ros.language.variants import OWNER

_FORM = re.compile(
    r"(?:(?:ok(?:ay)?|and|now|look|robot|hey|remember),? )*"
    r"(?:(?P<naming>this (?:one )?is (?:called|named)|call this(?: one)?)|this is|these are)"
    r" (?P<article>the |my |our )?(?P<name>\w[\w'\u2019 -]{0,80})[.!]*",
    re.IGNORECASE,
)
_NO_NAME = frozenset({"a", "an", "not", "no", "in", "on", "for", "to", "where", "what", "how", "why", "the"})


def thing_named(text: str, known: NamedPlaces) -> str:
    """The name that a sentence gives the object at hand, as it was written. Empty if it gives none."""
    if not (match := _FORM.fullmatch(" ".join(text.split()))) or any(place_named(text, known)):
        return ""
    said = words(match["name"])
    is_thing = match["naming"] or match["article"] or OWNER.match(match["name"])
    return match["name"].strip() if is_thing and len(said) <= 5 and _NO_NAME.isdisjoint(said) else ""
