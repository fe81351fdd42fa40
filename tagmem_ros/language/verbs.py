"""The verbs that mean something to the memory, under their everyday synonyms and in any tense."""

import re
from functools import lru_cache

from tagmem_ros.language.lexicon import word_set
from tagmem_ros.language.names import words

_SYNONYMS = {
    "pick": "pick pickup grab grasp grip take lift get collect fetch retrieve remove gather",
    "place": "place put putdown set drop dropoff release leave deposit lay store stow "
    "insert load throw toss stack hang deliver stash hide plonk dump tuck",
    "move": "move carry bring transfer relocate return shift",
    "navigate": "navigate nav go goto drive walk arrive reach enter visit travel approach head come",
    "press": "press push tap click hit poke",
    "instruct": "instruct say tell hear utterance command",
    "see": "see spot detect observe notice find sight",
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
_FILLERS = word_set("up down to at off out in on object location pose button room")
_IRREGULAR = (
    "take took taken, get got gotten, leave left, see saw seen, go went gone, bring brought, feed fed, give "
    "gave given, eat ate eaten, drink drank drunk, throw threw thrown, hang hung, hide hid hidden, find "
    "found, sweep swept, do did done, have had, be was were been, lay laid, drive drove driven, come "
    "came, say said, tell told, hear heard, make made, hold held, wake woke, write wrote written, shake "
    "shook, break broke broken, ring rang, speak spoke, stand stood, sit sat, send sent, run ran, meet met, "
    "light lit, buy bought, keep kept, lose lost, stick stuck, forget forgot, put put, cut cut, shut shut, "
    "read read, set set, hit hit, wind wound"
)
_PASTS = {verb: pasts for verb, *pasts in map(str.split, _IRREGULAR.split(", "))}


def _forms(verb: str) -> list[str]:
    """Its past first. No noun is among them: "tapes" is not a form of "tap"."""
    root = re.sub(r"^([^aeiou]*[aeiou]|transfe)([bgmnprt])$", r"\1\2\2", verb)
    root = re.sub(r"(?<=\w[^e])e$", "", root)
    base = re.sub(r"(?<![aeiou])y$", "ie", verb)
    pasts = _PASTS.get(verb) or [f"{base}d" if base.endswith("e") else f"{root}ed"]
    return [*pasts, verb, f"{base}es" if verb.endswith(("s", "h", "o")) else f"{base}s", f"{root}ing"]


_MEANINGS = {
    form: verb for verb, others in _SYNONYMS.items() for other in others.split() for form in _forms(other)
}
_KNOWN = (
    *" ".join(_SYNONYMS.values()).split(),
    *CHORES,
    *_PASTS,
    "open",
    "close",
    "lock",
    "use",
    "touch",
    "handle",
)
_PLAIN = {form: verb for verb in _KNOWN for form in _forms(verb)} | {"has": "have"}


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
    return " ".join([stem(plain_form(first)), *rest])


def stem(verb: str) -> str:
    """One form for all tenses of a regular verb. It need not be a word."""
    cut = (
        re.sub(r"(?<=\w{2})(ing|(?<!e)ed|es|(?<!s)s)$", "", re.sub(r"ie[ds]$", "y", verb))
        if verb != "bring"
        else verb
    )
    return re.sub(r"(.)\1$", r"\1", cut.rstrip("e"))


def plain_form(verb: str) -> str:
    """ "Picked up" is "pick up". A verb that is not known here stays as it is."""
    first, space, rest = verb.partition(" ")
    return _PLAIN.get(first, first) + space + rest


@lru_cache(maxsize=1024)
def past(verb: str) -> str:
    """ "Turn off" is "turned off". A verb that is not in its plain form, or not English, stays as it is."""
    first, space, rest = plain_form(verb).partition(" ")
    is_plain = first in _PLAIN or re.fullmatch(r"[a-z]+(?<!ed)(?<!ing)(?<![^su]s)", first)
    return _forms(first)[0] + space + rest if is_plain and not is_ongoing(verb) else verb


def may_be_past(word: str) -> bool:
    return word.endswith(("ed", "last")) or any(word in pasts for pasts in _PASTS.values())


def is_ongoing(verb: str) -> bool:
    return bool(re.match(r"\w*[aeiou]\w*ing\b", verb))
