"""Which of an object's places a query asks for: the present one, an earlier one, or its home."""

import re

from tagmem_ros.language.questions import MOVED
from tagmem_ros.queries import When

_END = r"(?= [,.?!]| *$)"
_SPOT = r"(?:place|spot|location|position)"
# "Back to the shelf" says where it goes, so what is left to ask is where it is.
_NO_GOAL = rf"(?! (?:to|on|onto|in|into) (?!where|(?:[\w']+ ){{1,3}}{_SPOT}\b))"
# "The mug you moved before" says which mug, and asks where it is now.
_WHICH = re.compile(
    rf"\b(previously {MOVED}|{MOVED}( up)? (before|previously)(?= [,.?!]| to | on | in |$))(?<!pick)"
)
_CUES: dict[When, re.Pattern[str]] = {
    "belongs": re.compile(
        r"\bbelongs?\b(?! to)|\b(put|pack|stow|store|tidy|file)\b.* away\b|\b(tidy|stow|unload|declutter)\b"
        r"|\bclean up\b|\bclear (the|off|out|up|away|every\w*|all|my|this|that|these)\b"
        r"|\b(proper|usual|right|rightful|correct|designated|assigned) (place|spot|home|location)"
        r"|\bwhere\b.{0,80}\b(does|do|should|ought|must|would|shall)\b"
        r".*\b(go|live|keep|kept|store|stored|put)\b"
        r"|\bwhere can (i|we) (put|keep|store)\b"
        r"|\bwhere (it|they|each|each 1|things) (\w+ )?(go|goes|live|lives)\b|\b(supposed|meant) to (go|be)\b"
        r"|\b(usually|normally) (go|goes|kept|stored)\b|\bwhere (is|are)\b.* (kept|stored|usually|normally)\b"
    ),
    "original": re.compile(
        rf"\b(originally|initially|(original|initial) {_SPOT})\b"
        r"|\b(at|in|from) (the )?(very )?(first(?! \w)|first place|start|beginning|outset)\b"
        r"|\bfirst (saw|see|seen|found|find|spot\w*|notice\w*|was|known|place|location|position)\b"
        r"|\bto (begin|start) with\b|\bwhere\b.*\b(start|started|begin|began)\b"
        rf"|\b(was|were) .* first{_END}"
    ),
    "previous": re.compile(
        rf"\b(put|take|move|bring|place|set|carry|get|go)\b(?! (me|us)\b).*(?<! the) back\b{_NO_GOAL}"
        rf"|(^|[,.;?!] |\b(please|and|then|now|robot|(can|could|would|will) you|you to) )(return|restore)"
        rf"({_NO_GOAL} [\w'+#]+)+{_END}"
        rf"|\b(undo|before|previously|prior|formerly|used? to (be|sit|lie|stand|hang|live))\b"
        rf"|\b(old|earlier|previous|former) {_SPOT}"
        r"|\bwhere\b.{0,200}\b(came|come|get|got|take|took|taken|pick|picked|moved?)\b"
        r".* from\b(?! (the|my|a)\b)"
        r"|\bwhere (was|were)\b(?!.* (last|left|put|placed|seen|moved to|taken to|dropped)\b)"
        rf"|\bto where .*\b(was|were|picked|took|found|got)\b"
    ),
}
# A time that is told by an event. Only a move of the thing itself is one that the memory knows.
_EVENT = re.compile(
    rf"\b(?!before (?:that|this|then|it|they|being|(?:[\w']+ ){{0,4}}(?!left|leave){MOVED})\b)"
    r"(?:before|after|until|till) (?!that|this)"
    r"(?:(?:i|you|we|he|she|it|they)(?: (?:am|are|is|was|were|have|had))? |(?:the|my|our|your) )?[\w']+"
    r"|\b(?:tomorrow|next (?:week|month|year))\b"
)
_PAST = re.compile(
    r"\b(?:(?:where|what)(?: [\w']+){0,3}? (?:was|were|did|had)|^(?:was|were)|how many .* were)\b"
)


def when_of(said: str) -> When:
    """Of joined tokens."""
    said = _WHICH.sub("moved", said)
    return next((when for when, cue in _CUES.items() if cue.search(said)), "now")


def is_past(said: str) -> bool:
    return bool(_PAST.search(said))


def events_in(said: str) -> tuple[list[str], str]:
    """Such as "before lunch", and the rest of the tokens."""
    return _EVENT.findall(said), " ".join(_EVENT.sub("", said).split())
