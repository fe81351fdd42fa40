"""A planner's question, taken apart: which things, how many, at what time, and what was not understood."""

import re
from collections.abc import Callable
from dataclasses import replace

from tagmem_ros.language import verbs
from tagmem_ros.language.grammar import is_closed, is_grammar
from tagmem_ros.language.lexicon import POINTERS
from tagmem_ros.language.names import plain
from tagmem_ros.language.periods import period_in
from tagmem_ros.language.phrases import Clause, IsName, Phrase, clauses_in
from tagmem_ros.language.questions import MOVED, as_where, asked_for
from tagmem_ros.language.roles import NOT_THINGS, WHICH_PLACE, roles_in
from tagmem_ros.language.tenses import events_in, is_past, when_of
from tagmem_ros.language.tokens import STOPS, tokens
from tagmem_ros.queries import Item, Landmark, Period, Query, Relation

_BY_ROBOT = re.compile(rf"\b(i|you|we|robot)( \w+){{0,2}} {MOVED}\b")
_BY_OTHER = re.compile(rf"\b(someone|somebody|anyone|person|people|they|he|she)( \w+){{0,2}} {MOVED}\b")
_BY_NAME = re.compile(
    rf"\b(?:(did|has|that|which|before) (?:my |the )?(\w+)(?= (?:last |just )?{MOVED}\b)"
    rf"|(?<=ed )by (?:my )?(\w+)(?= [,.?!]|$))"
)
_PURPOSE = re.compile(
    r"\b(?:(?:(?:some|any)(?:thing|where)|a (?:thing|tool|place)) (?:to|for|(?:that )?(?:i|we) (?:can|could))"
    r"(?: use (?:to|for))?(?! (?:me|us|you)\b)"
    r"|(?:what|where) (?:can|could|should|do) (?:i|we) (?:use|go) (?:to|for)"
    r"|(?:what|where) (?:can|could) (?:i|we)(?! (?:find|get|see|put|keep|store|look for|use)\b))"
    r" (?P<purpose>\w[\w ]*?)(?= (?:in|from) (?:the|my) (?!dark|rain)| please| [,.?!]|$)"
)
_WISH = re.compile(
    r"\bi (?:want|need|would like|like|have) to (\w[\w ]*?)(?: [,.])?"
    r" (?:what|where) (?:can|could|should|do) i (?:use|go|look|do (?:it|that|this|so))(?: \w+)*"
)
# The parser passes over these, and they change which one is meant.
_COMPARING = re.compile(
    r"\b(?:except|without|besides|apart from|than|instead of|(?:closest|nearest)(?! to))\b"
)
_REWORDED = [
    (re.compile(pattern), words)
    for pattern, words in {
        r"'s( \w+)? (place|spot|location|position|home|whereabouts)\b": "",
        r"\b(do|done) with\b|\b(happened to|became of)\b": "put",
        r"\bhow many\b|^count\b": "all",
        r"\b(take|bring|lead|guide|walk|drive|show|get) (me|us) (back |the way )?(?=to\b)": "go ",
        r"\bget (?=to the)": "go ",
        r"\bbring (?=(me|us)\b)": "get ",  # then "on the shelf" is not where it goes
        r"\b(come|came) across\b": "see",
        r"\b(any chance|by any chance|of course|no idea|excuse me|at the moment|in (all|total))\b": "",
    }.items()
]
_RELATIONS: dict[Relation, tuple[str, ...]] = {
    "at": ("on", "in"),
    "from": ("from",),
    "with": ("with",),
    "near": ("near",),
}
# Between these, all is a name: "Where does the toy pickup truck belong?"
_FRAME = re.compile(
    r"where (?:is|are|does|do|should) (?:the|my|this|these|our) ([^,.?!]+?)"
    r"( belong| go| live)?(?: [.?!])?"
)


def parse_query(text: str, is_name: IsName = lambda _: False, clock: Callable[[], float] = float) -> Query:
    """Times such as "yesterday" count from the stamp that `clock` gives."""
    if is_name(text):
        return Query((Item(text.strip(), plural=Phrase(plain(text).split()).is_plural),), text=text)
    now = clock()
    period, said = period_in(as_where(" ".join(tokens(text))), now)
    events, said = events_in(_WISH.sub(r"something to \1", said))
    purposes = [Item(found["purpose"], is_purpose=True) for found in _PURPOSE.finditer(said)]
    said = _PURPOSE.sub("something", said)
    query = Query(tuple(purposes), asked_for(said), when_of(said), text=text)
    if "where" in said.split() or is_past(said):  # in a command they say when to act
        query = replace(query, unread=tuple(events))
    query = replace(query, unread=(*query.unread, *_COMPARING.findall(said)))
    query, said = _with_mover(query, said)
    query = _with_period(query, period, said, now) if period else query
    for pattern, words in _REWORDED:
        said = pattern.sub(words, said)
    framed = _framed_name(said)
    query = _with_things(query, clauses_in(said, lambda name: name == framed or is_name(name)))
    if not query.items and len(word := plain(text).split()) == 1 and not _is_empty(word[0]):
        return Query((Item(word[0]),), text=text)  # "can", "watch"
    return query


def _is_empty(word: str) -> bool:
    return is_closed(word) or word in NOT_THINGS or word in ("and", "of", "no", "not", "yes")


def _framed_name(said: str) -> str:
    """A verb before the name's last word is a noun, unless it is a participle or the name is broken up."""
    framed = _FRAME.fullmatch(said)
    name = framed[1].split() if framed else []
    is_whole = framed and (framed[2] or not (is_grammar(name[-1]) or verbs.meaning(name[-1])))
    breaks = (
        (is_closed(word) and word != "robot") or word in STOPS or word in ("and", "of", "not")
        for word in name
    )
    return " ".join(name) if is_whole and not any(breaks) else ""


def _with_mover(query: Query, said: str) -> tuple[Query, str]:
    for found in _BY_NAME.finditer(said):
        name = found[2] or found[3]
        if not (is_grammar(name) or verbs.meaning(name) or name in WHICH_PLACE | POINTERS):
            rest = f"{said[: found.start()]}{found[1] + ' someone' if found[1] else ''}{said[found.end() :]}"
            return replace(query, actor="someone" if name == "person" else name, verb="move"), rest
    if _BY_OTHER.search(said):
        return replace(query, actor="someone", verb="move"), said
    is_request = re.search(rf"\b(can|could|would|will) you (please )?{MOVED}|\byou to {MOVED}", said)
    if _BY_ROBOT.search(said) and not is_request:
        return replace(query, actor="robot", verb="move"), said
    return replace(query, verb="move" if "moved" in said.split() else ""), said


def _with_period(query: Query, period: Period, said: str, now: float) -> Query:
    """A time is of where it was, or of its move. In "where is it today", it adds nothing."""
    is_of_move = query.actor or query.asks == "who" or re.search(r"\b(moved|placed)\b", said)
    if query.when == "previous" and is_of_move and re.search(r"\b(before|from|back)\b", said):
        return replace(query, period=period, changed=True)
    if is_past(said) and query.when in ("now", "previous") and ("where" in said or not is_of_move):
        return replace(query, when="now", period=period)
    if is_of_move:
        return replace(query, period=period, changed=True)
    return query if period.end >= now else replace(query, unread=(*query.unread, period.words))


def _count(thing: Phrase) -> int | None:
    if thing.every == "both":  # or else, "both the mug and the pen"
        return 2 if thing.is_plural else 1
    return thing.count or (None if thing.every else 1)


def _with_things(query: Query, parts: list[Clause]) -> Query:
    roles = roles_in(parts, is_tidying=query.when == "belongs", has_purpose=bool(query.items))
    items = [Item(each.text, _count(each), each.is_plural, each.determiner == "my") for each in roles.things]
    return replace(
        query,
        items=query.items + tuple(items),
        landmarks=tuple(
            Landmark(each, name) for each, said in _RELATIONS.items() for name in roles.related(*said)
        ),
        unread=tuple(dict.fromkeys([*query.unread, *roles.unread])),
    )
