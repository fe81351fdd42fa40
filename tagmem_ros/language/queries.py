"""An English question or order as a Query, with the words that it could not use."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import takewhile
from typing import Any, cast

from tagmem_ros.language import verbs
from tagmem_ros.language.clauses import NEGATION, Clause, IsName, Phrase, clauses, joined
from tagmem_ros.language.lexicon import FUNCTION_WORDS, word_set
from tagmem_ros.language.names import name_key, plain, words
from tagmem_ros.language.periods import period_of
from tagmem_ros.language.tagger import tokens
from tagmem_ros.queries import Extreme, Item, Landmark, Query, Relation, Way

# What each act asks for. Of a text's clauses, the first of the highest group is its question.
_ACTS: tuple[dict[str, dict[str, Any]], ...] = (
    {act: {"asks": act} for act in ("whether", "who", "when", "did", "account", "visited", "unvisited")}
    | {"count": {"asks": "how many"}, "often": {"asks": "how often"}, "long": {"asks": "how long"}}
    | {"before": {"when": "previous"}, "first": {"when": "original"}, "usual": {"when": "usual"}}
    | {"belongs": {"when": "belongs"}, "changed": {"changed": True}, "stray": {"out_of_place": True}},
    {"back": {"when": "previous"}, "away": {"when": "belongs"}, "tidy": {"when": "belongs"}},
    {act: {} for act in ("where", "find", "take", "bring", "place")},
    {act: {} for act in ("thing", "missing", "do")},
    {"go": {}},
)
_FIELDS = {act: fields for acts in _ACTS for act, fields in acts.items()}
_ORDERS = word_set("find take bring place back away tidy do go")
_RELATIONS = ("on", "in", "under", "above", "near", "from", "with")
# What no field holds. The memory knows that things are near each other, but not on which side, and a
# preposition at the end asks for the landmark.
_SPATIAL = re.compile(
    r"\b(?:(?:the|your|my) (?:left|right)\b(?! place| spot)|(?:left|right|front) of|behind|between|across"
    r"|opposite|(?:beside|next to|near|under|underneath|above)(?=[ ?.]*$))"
)
_NOT = re.compile(rf"{NEGATION}(?! (?:\w+ ){{0,2}}(?:find|see|locate|remember|recall|know|sure|mind)\b)")
_FRAME = re.compile(
    r"(?i)where(?:(?: is| are|'s) (?P<whose>the|my|our) (?P<name>.+)"
    r"| do(?:es)? the (?P<homed>.+)(?<!ly) belong\??)"
)
_LATELY = re.compile(
    r"earlier|before|recently|previously|just now|(a |some )?(\w+ )?(while|time|moment|bit) (ago|back)"
)
_HOME = re.compile(r"belong|place|spot|home|supposed|should|meant|ought|away|where|tid")
_ANY_PLACE = word_set("room surface place house flat apartment home")
_DEEDS = word_set("did who when often long")
_HARMLESS = FUNCTION_WORDS | word_set(
    "ever already yet last first recently lately most really actually successfully even manage managed "
    "remember remembered get got chance able"
)
_HANDLES = word_set("do touch handle have keep lose stick pop forget")
_WAYS: dict[Way, re.Pattern[str]] = {
    "came": re.compile(r"\b(new|appear|arriv|added|c[ao]me\b|(turn|show|pop)\w* up)"),
    "went": re.compile(
        r"\b(gone|went|missing|lost|disappear|vanish|no longer|any ?more|(?<=what )(has )?left)"
    ),
    "": re.compile(r"\b(mov|chang|differ|news)"),
}
_EXTREMES: dict[Extreme, frozenset[str]] = {
    "nearest": word_set("nearest closest"),
    "farthest": word_set("farthest furthest"),
    "biggest": word_set("biggest largest"),
    "smallest": word_set("smallest tiniest littlest"),
}


def parse_query(text: str, is_name: IsName = lambda _: False, clock: Callable[[], float] = float) -> Query:
    """Times such as "yesterday" count from the stamp that `clock` gives."""
    if is_name(text):
        return _name(text, text.strip())
    name, is_bare, framed = _frame(text)
    if is_bare and (is_name(name) if framed else " " not in name):  # the commonest questions need no tagger
        return framed or _name(text, name)
    parts = clauses(text, is_name)
    return _query(text, parts, clock() if any(each.of("time") for each in parts) else 0.0)


@lru_cache(maxsize=4096)
def _frame(text: str) -> tuple[str, bool, Query | None]:
    """The X of "where is the X", or else all the words; whether those may be one name; and that question."""
    frame = _FRAME.fullmatch(text.strip())
    name = frame["name"] or frame["homed"] if frame else text
    said = words(name)
    is_bare = bool(said) and FUNCTION_WORDS.isdisjoint(said) and not re.search(r"[,;:'\u2019]", name)
    if not (frame and is_bare):
        return " ".join(said), is_bare, None
    name = joined([each for each in tokens(name) if words(each)])
    query = _name(text, name, is_mine=(frame["whose"] or "").lower() == "my")
    return name, True, replace(query, when="belongs") if frame["homed"] else query


@lru_cache(maxsize=4096)
def _query(text: str, parts: Sequence[Clause], now: float) -> Query:
    name, is_bare, framed = _frame(text)
    if parts and parts[-1].words[-1] == "?":  # then what ends in a full stop is only told
        parts = [
            each._replace(act="is", unread=()) if each.act in _ACTS[0] and each.words[-1] == "." else each
            for each in parts
        ]
    main = next((each for acts in _ACTS for each in parts if each.act in acts), None)
    is_muddled = main and (main.act == "do" or (main.act == "thing" and (main.unread or main.rivals)))
    is_missed = framed and (framed.when == "belongs" or not main or main.rivals)
    if is_bare and (is_muddled or is_missed or not parts):
        return framed or _name(text, name)  # "blow dryer", "where is the QR code"
    if not main or (main.rivals and not main.phrases):
        return Query(asks="other", text=text)
    about = list(_about(main, parts))
    query = _with_deed(_with_things(Query(text=text, **_FIELDS[main.act]), main, about), main, about, now)
    if main.words[:2] in (("is", "there"), ("are", "there")) and query.items and query.landmarks:
        query = replace(query, asks="whether")
    if main.act == "whether" and "ever" in main.words:
        query = replace(query, asks="did")
    ways = [way for way, said in _WAYS.items() if main.act == "changed" and said.search(main.between)]
    if ways in (["came"], ["went"]) and not query.verb:
        at = (Landmark("at", each.name) if each.relation == "from" else each for each in query.landmarks)
        query = replace(query, way=ways[0], landmarks=tuple(at))
    return replace(query, unread=tuple(dict.fromkeys([*_unread(main, about, parts), *query.unread])))


@lru_cache(maxsize=4096)
def _name(text: str, name: str, *, is_mine: bool = False) -> Query:
    return Query((Item(name, plural=Phrase("", plain(name) or name).is_plural, is_mine=is_mine),), text=text)


def _about(main: Clause, parts: Sequence[Clause]) -> Iterator[Clause]:
    """The clauses that speak of what is asked for: "go to the den and find my pen, it is on the desk"."""
    named = [each for each in parts if each.things() and each.act != "do"] or [main]
    before = [each for each in parts[: parts.index(main)] if each.things() and each.act != "do"]
    is_whole = (
        main.things() or main.of("use") or not (main.of("thing") or main.act in _ORDERS or not main.phrases)
    )
    subject = main if is_whole else (before[-1:] or named)[0]
    names = {name_key(each.text) for each in subject.things()}
    for clause in parts:
        is_of_it = names.issuperset(name_key(each.text) for each in clause.things())
        is_listed = clause.act == "thing" or any({clause.act, main.act} <= acts.keys() for acts in _ACTS[1:3])
        is_aside = clause.act in ("other", "do", "deed") or (
            clause.act in _ACTS[0] and clause.act != main.act
        )
        if clause in (main, subject) or is_listed or clause.act == main.act or (is_of_it and not is_aside):
            yield clause


def _unread(main: Clause, about: list[Clause], parts: Sequence[Clause]) -> Iterator[str]:
    for clause in about:
        yield from (
            *clause.unread,
            *(each.text for each in clause.of("odd")),
            *_SPATIAL.findall(clause.between),
        )
    if main.act not in ("unvisited", "missing") and not (main.act == "stray" and _HOME.search(main.between)):
        yield from _NOT.findall(main.between)  # no field holds a negation
    if main.act in _DEEDS:
        yield from _before_the_verb(main)
    # Whole clauses that may ask something else, or tell which one is meant: "not the blue one".
    lost = [main] if any(_FIELDS.get(act) != _FIELDS[main.act] for act in main.rivals) else []
    used = set(about)
    for clause in (each for each in parts if each not in used):
        if clause.act in _ACTS[0] or clause.act == "where" or not {"one", "ones"}.isdisjoint(clause.words):
            lost.append(clause)
    yield from (" ".join(clause.words).strip(" .?!") for clause in lost)


def _before_the_verb(clause: Clause) -> list[str]:
    """What stands between a doer and a verb may reverse the deed: "did you forget to close it"."""
    verb, said = clause.text("verb").partition(" ")[0], clause.words
    doer = (clause.text("who").lower() or "who").split()[-1]
    if not (doer in said and verb in said):
        return []
    between = clause.between.split()[said.index(doer) + 1 : said.index(verb)]
    return [word for word in between if word.isalpha() and word not in _HARMLESS]


def _with_things(query: Query, main: Clause, about: list[Clause]) -> Query:
    things: list[Phrase] = []
    for clause in about:  # a name that one clause lists twice asks for two
        listed = {each.text for each in things}
        things += [each for each in clause.things() if each.text not in listed]
    landmarks = list(dict.fromkeys(each for clause in about for each in _landmarks(clause)))
    if not things and landmarks and about[0].act == "go" and not main.of("use"):  # the goal is asked for
        things = [Phrase("thing", landmarks.pop(0).name)]
    counts = (None if main.act == "count" else 1 if each.number == 0 else each.number for each in things)
    items = [
        Item(each.text, n, each.is_plural, each.determiner == "my")
        for each, n in zip(things, counts, strict=True)
    ]
    items = items or [Item(each.text, is_purpose=True) for clause in about for each in clause.of("use")]
    most = next((each.text for clause in about for each in clause.of("most")), "")
    if extreme := next((name for name, said in _EXTREMES.items() if most.partition(" ")[0] in said), None):
        items, most = [replace(each, extreme=extreme) for each in items or [Item("")]], ""
    return replace(query, items=tuple(items), landmarks=tuple(landmarks), unread=(most,) * bool(most))


def _landmarks(clause: Clause) -> Iterator[Landmark]:
    """Where a thing is to go does not tell which one is meant. Where the robot is to go does."""
    loose = {"go": ("to", "by"), "tidy": ("on", "in")}.get(clause.act, ())
    for phrase in (each for each in clause.phrases if not each.is_pronoun and each.text not in _ANY_PLACE):
        if phrase.role in loose:
            yield Landmark("at", phrase.text)
        elif phrase.role in _RELATIONS:
            yield Landmark("from" if clause.act == "missing" else cast(Relation, phrase.role), phrase.text)


def _with_deed(query: Query, main: Clause, about: list[Clause], now: float) -> Query:
    """Who did what, and when. A time is that of the thing's move, or else of its place or of the deed."""
    is_of_place = query.asks in ("where", "whether", "how many")
    told = [main, *(each for each in about if each.act != "do")] if main.act != "do" else []
    doer = next((each for each in told if each.act in ("put", "took") or each.of("verb", "who")), Clause(""))
    verb = verbs.plain_form(doer.text("verb"))
    if doer.act in ("put", "took") or (is_of_place and verb in _HANDLES):
        verb = "move"
    if (
        verbs.meaning(verb) == "pick"
        and main.act in ("did", "who", "when", "often")
        and " to " in f"{main.between} "
    ):
        verb = "bring"  # "did you take it to the kitchen"
    if query.asks == "when" and "first" in main.words:
        query = replace(query, when="original")
    query = replace(query, verb=verb, actor=doer.actor if verb or query.changed or not is_of_place else "")
    timed = next((each for each in [main, *about] if each.of("time")), None)
    if not timed or (timed.act in _ORDERS and timed.act != "back" and not verb):  # it says when to act
        return query
    said = " ".join(each.text for each in timed.of("time"))
    if _LATELY.fullmatch(said):
        return query
    if not (period := period_of(said, now)):
        return replace(query, unread=(*query.unread, said))
    opening = takewhile(lambda word: word not in ("that", "which"), main.words[1:])
    is_past = timed is main and not {"was", "were", "did", "had"}.isdisjoint([main.words[0], *opening])
    if not is_of_place or query.changed:
        return replace(query, period=period)
    if verb and verb != "see" and not (is_past and query.when == "now"):
        return replace(query, period=period, changed=True)
    if is_past or verb:
        return replace(query, period=period, when="now" if query.when == "previous" else query.when)
    is_idle = period.end >= now or timed is not main  # "where is it today"
    return query if is_idle else replace(query, unread=(*query.unread, said))
