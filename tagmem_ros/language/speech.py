"""Speech as it is recognised, tidied into plain statements: no fillers, one word order, one thought each."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tagmem_ros.language.lexicon import CONTROLS
from tagmem_ros.language.tokens import tokens


def any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(patterns)})\b")


# "Three, no, four times" was a slip of the tongue.
_SLIP = re.compile(r"\b\d+ (?:, )?(?:(?:no|wait|sorry|i mean|or rather|uh|um) (?:, )?)+(?=\d)")
_RETHINK = any_of(
    "on second thoughts?|(i )?(have )?changed my mind|change of plans?|come to think of it|hang on|hold on",
    "(no |oh )?wait( no)?|sorry|oops|i mean(?= )|^no(?= ,| \\d| make| put| the| it | i )",
)
_FILLER = any_of(
    "you know( what)?|you see|i (think|guess|reckon)|by the way|for (me|us)|as for|just so|any more",
    "i (was wondering|wonder) (if|whether)|if you (can|could|would|like|do not mind|please)",
    "((can|could|will) you |you should )?(remember|know|note|(keep|bear) in mind)( that)?(?! to)",
    r"(when|whenever|once|if) you (get|have|are|find)( \w+){0,2} (chance|moment|minute|second|sec|time|free)",
    "do me a favou?r|be a dear|go ahead|((would|do) you )?mind(?= \\w+ing)",
    "(do not|never) forget|(make|be) sure|listen|mate|buddy|robot",
    "right (now|away)|real quick|in a row|no rush|cheers|al+ ?right|yeah|yep|hmm|erm?",
    "asap|maybe|fyi|heads up|for (future reference|the record)|good (morning|afternoon|evening)",
    "(in|at|around) (this|our|my) (house|home|household|flat|apartment|family)|around here",
    "(of|in) the (house|flat|apartment|home)|1 (by 1|at a time)|(and )?(do not|without) (skip|miss)\\w* any",
    r"^instead of (the )?\w+",
    r"(?<=put )like|(?<=place )like|like(?=( ,)? u[mh]\b)",
)
_CONTRAST = re.compile(
    r"(\b(?:in|on) [\w ]+?)(?: ,| and)? (?:not|rather than|instead of) (?:in|on|the)\b"
    r"(?: \w+){1,4}(?= ?[.,!]|$)"
)
_BREAK = re.compile(
    r"[;?!]|\.(?!\d)|\b(?:and )?(?:then|after that|afterwards|but|so|because"
    r"|(?:when|once) you (?:are )?(?:done|finish\w*))\b"
    r"|(?<!actually )(?=\b(?:actually|make (?:that|it) \d|scratch that|never mind)\b)"
)
_QUESTION = re.compile(
    r"(?:(?:hey|hi|ok|okay|um|uh|oh|and|,) )*(?:where|what|who|why|how many|how much|which"
    r"|when (?:did|is|will)|do (?:you|we|i|the)"
    r"|(?:is|are|was|were|did|does|has|have) (?:you|the|it|there|my|we|that|any\w*|some\w*))\b"
)
_PAST = any_of("yesterday|earlier|ago|already|used to|last (night|week|time|year)|this morning")
_HEDGE = any_of("i (think|guess|reckon|believe|suppose)|maybe|perhaps|probably|possibly|not sure")
_WISH = any_of("(make|be) sure")
_FORECAST = re.compile(r"it (is )?(supposed|going|about|due) to (?!go|be)")
_FOREIGN = re.compile(r"\b(?:in|on|the) (?:de|het|der|die|das|dem|den|la|le|el|il) \w")
_ALWAYS = any_of("always|usually|normally|generally")
_WHENEVER = any_of(
    "from (now|today|here)( on)?|going forward|in (the )?future|(as a |new |house |the )?rule( is)?",
    "(make a |get into the )?habit of|if you (ever )?(find|see|come across)|whenever|every time|any ?time",
    "when you (tidy|clean|clear|find|see|come across|unpack|unload)( up)?",
)
_PRESSES = re.compile(
    r"\b(\d+|a|another) (?:(more|extra|additional) )?(?:(?:good|quick|firm) )?"
    r"(?:press|push|tap|click|poke)(?:e?s)?\b"
)
_PART_OF = re.compile(rf"\b({'|'.join(sorted(CONTROLS))}) (?:of|for) (?=the|my|our|your|that)")

_HOME, _IN = "(?:place|spot|home|location)", "(?:on|in|inside|at)"
_GOES = "(?:go|goes|belongs?|lives?|stays?|(?:is|are|gets?) (?:kept|stored))"
# Other ways to say "THING belongs in PLACE".
_INVERSIONS = [
    re.compile(pattern.replace("THING", "(?P<thing>.+?)").replace("PLACE", "(?P<place>.+?)"))
    for pattern in (
        rf".*?\b{_HOME} (?:for|of|to (?:keep|put|store)) THING (?:is|are|will be|should be)"
        rf"(?: now)?(?: {_IN})? PLACE",
        rf"(?:{_IN} )?PLACE (?:is|are)(?: \w+){{0,3}}? {_HOME} (?:for|of) THING",
        rf"(?:{_IN} )?PLACE is (?:now )?where THING(?: should| must)? {_GOES}\b.*",
        rf"(?:{_IN} )?PLACE is where (?:we|i|you) (?:\w+ ){{0,2}}?(?:keep|store|put|want|like) THING",
        rf"THING (?:usual |proper |new )?{_HOME} is(?: {_IN})? PLACE",
    )
]


class Statement(NamedTuple):
    said: str
    is_habit: bool  # it is about every time, not this time
    is_past: bool = False
    is_hedged: bool = False  # "I think", "maybe"
    is_wished: bool = False  # "make sure that"


def statements(text: str) -> Iterator[Statement]:
    """Less questions, forecasts, and what is not English."""
    whole = " ".join(tokens(text))
    is_hedged, is_wished = bool(_HEDGE.search(whole)), bool(_WISH.search(whole))
    whole = _FILLER.sub(" ", _RETHINK.sub("actually", _SLIP.sub("", whole)))
    for part in _BREAK.split(_CONTRAST.sub(r"\1", " ".join(whole.split()))):
        part = part.strip(" ,")
        is_aside = _QUESTION.match(part) or _FORECAST.match(part)
        if not part or is_aside or _FOREIGN.search(part):
            continue
        said = " ".join(_ALWAYS.sub("", _WHENEVER.sub(" , ", part)).split())
        is_habit = said != part
        if inverted := next(filter(None, (pattern.fullmatch(said) for pattern in _INVERSIONS)), None):
            said = f"{inverted['thing']} belongs in {inverted['place']}"
        said = _PRESSES.sub(_as_times, _PART_OF.sub(r"\1 on ", said))
        yield Statement(said, is_habit, bool(_PAST.search(part)), is_hedged, is_wished)


def _as_times(presses: re.Match[str]) -> str:
    """ "Give it three presses" is "press three times"."""
    count = presses[1] if presses[1].isdecimal() else "1"
    return f", press {count} {'more ' if presses[2] or presses[1] == 'another' else ''}times"
