"""The verbs that mean something to the memory, under their everyday synonyms and in any tense."""

import re
from functools import lru_cache

from tagmem_ros.language.lexicon import word_set
from tagmem_ros.language.names import words

_SYNONYMS = {
    "pick": "pick pickup grab grasp grip take took taken lift get got collect fetch retrieve remove gather",
    "place": "place put putdown set drop dropoff release leave left deposit lay laid store stow "
    "insert load throw threw toss stack hang hung deliver",
    "move": "move carry carries carried bring brought transfer relocate return",
    "navigate": "navigate nav go goto went gone drive drove walk arrive reach enter visit travel approach "
    "head came",
    "press": "press push tap click hit poke",
    "instruct": "instruct say said tell told hear heard utterance command",
    "see": "see saw seen spot detect observe notice find found sight",
    "miss": "miss notfound absent",
}
LOOKS = word_set("inspect scan check photograph")
CHORES = LOOKS | word_set(
    "water wipe wash clean dust vacuum mop sweep feed empty fold iron charge rinse dry scrub polish refill "
    "peel slice chop sort label"
)
"""Work that is done to a thing where it is, and can be counted."""
_PARTING = re.compile(
    r"(g[ai]v(e|en|ing)|hand(ed|ing)?|discard(ed|ing)?|dispos(e|ed|ing))( ?(over|away|off?|to|object))*"
    r"|(thr[oe]w|thrown|toss(ed)?) ?(away|out)"
    r"|eat(en|ing)?|ate|consum(e|ed|ing)|us(e|ed|ing) ?up|bin(ned)?"
)
_FILLERS = {
    "up",
    "down",
    "to",
    "at",
    "off",
    "out",
    "in",
    "on",
    "object",
    "location",
    "pose",
    "button",
    "room",
}


def stem(verb: str) -> str:
    """One form for all tenses of a regular verb. It need not be a word."""
    cut = re.sub(r"(?<=\w{2})(ing|ed|es|(?<!s)s)$", "", verb) if verb != "bring" else verb
    return re.sub(r"(.)\1$", r"\1", cut.rstrip("e"))


def _forms(verb: str) -> list[str]:
    """More than there are, but no noun among them: "tapes" is not a form of "tap"."""
    if verb.endswith("e"):
        return [verb, f"{verb}s", f"{verb}d", f"{verb[:-1]}ing", f"{verb}ing"]
    root = verb + verb[-1] if re.search(r"^[^aeiou]*[aeiou][ptbg]$|fer$", verb) else verb
    return [verb, f"{verb}es" if verb.endswith(("s", "h", "o")) else f"{verb}s", f"{root}ed", f"{root}ing"]


_MEANINGS = {
    form: verb
    for verb, synonyms in _SYNONYMS.items()
    for synonym in synonyms.split()
    for form in _forms(synonym)
}


def meaning(word: str) -> str | None:
    """Which of the memory's verbs a word stands for, if any."""
    return _MEANINGS.get(word)


@lru_cache(maxsize=1024)
def canonical(verb: str) -> str:
    """`PickupObject` and "picked up" are "pick". Other verbs stay, in plain words."""
    first, *rest = words(verb) or [""]
    known = meaning(first) if _FILLERS.issuperset(rest) else meaning("".join([first, *rest]))
    return known or " ".join([first, *rest])


@lru_cache(maxsize=1024)
def is_parting(verb: str) -> bool:
    """Whether a canonical verb gives its object away, throws it away or uses it up."""
    return bool(_PARTING.fullmatch(verb))


@lru_cache(maxsize=1024)
def verb_key(verb: str) -> str:
    """The same for all forms and synonyms of a verb."""
    first, *rest = canonical(verb).split() or [""]
    return " ".join([stem(first), *rest])
