"""Marked sentences, and the variations from which the tagger learns. A model wrote and marked them all.

    go: go to the [to:study] | bring: and get me the [red pen] next to the [near:laptop]

A line is one text, and ` | ` parts its clauses. Each starts with its act. `[words]` is a thing, and
`[role:words]` has another role. A span leaves out its article and preposition. `(a/b/)` are alternatives, and
`{name}` stands for any line of the form `name= ...`. Training swaps names, and varies capitals and stops.

Acts
    where, thing, before, first, usual, belongs     questions of place; `thing` has no verb
    whether, count, who, when, changed, stray       more for `find`; `stray` asks what is out of place
    did, often, long, account, visited, unvisited   questions for `ask`
    find, take, bring, place, back, away, tidy, go, tour, do   orders
    more, fewer, total, instead, cancel, rule, repeal          changes to a task, and rules
    is, put, took, missing, gave, went, deed, name             remarks and reports
    other                                                      anything else; it has no spans
Roles
    on, in, under, above, near, with, from   where a thing is or was, or which one is meant
    to, by                                   in an order or a rule: the goal, and a landmark there
    n, times, most                           how many, how often, and a superlative
    who, verb, time, use, kind               the doer, the deed, its time, a purpose, and what is being named
    maybe, should, fix, fail, start          "I think", "should be", "sorry", "could not", "about to"
    odd                                      words that narrow what is meant and have no other role
"""

import math
import random
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import accumulate, pairwise
from pathlib import Path
from typing import NamedTuple

from tagmem_ros.language import tagger
from tagmem_ros.language.clauses import known_names
from tagmem_ros.language.lexicon import DETERMINERS, FUNCTION_WORDS
from tagmem_ros.language.names import is_plural
from tagmem_ros.perception.models.household import FIXTURES, THINGS

SENTENCES = Path(__file__).with_name("sentences")
FORMS = 100

tokens = cache(tagger.tokens)

_CHOICE = re.compile(r"\(([^()]*)\)")
_PART = re.compile(r"(\w+)=(.*)")
_SPAN = re.compile(r"\[(?:([a-z]+):)?([^\]]+)\]")
_PLACES = ("on", "in", "under", "above", "near", "from", "to", "by")
_PRONOUNS = ("it", "them", "they", "one", "ones", "this", "that", "these", "those")
_LISTING = ("where", "belongs", "thing", "find", "bring", "away", "place", "rule", "is", "put", "back")
_OPENINGS = "um,uh,okay,ok so,hey,hey robot,robot,so,well,oh,right,and,now,hi,please,listen,alright,also"
_ALSO_VERBS = (
    "set",
    "top",
    "stand",
    "press",
    "watch",
    "can",
    "pack",
    "return",
    "cover",
    "robot",
    "light",
    "mix",
)
_ORDERS = ("place", "do", "tour", "bring", "away", "tidy", "back")
_LINKS = ("and", "then", ", then", "and then", ", and after that", "and also", ", and", "after that")
_CALLS = ("Stretch", "Max", "Robbie", "john", "michael", "Rosie", "buddy", "Tiago", "mate")


class Piece(NamedTuple):
    role: str
    words: tuple[str, ...]


Sentence = list[tuple[str, list[Piece]]]
"""Each clause's act and pieces."""


class Example(NamedTuple):
    """Each field has one value for each token."""

    said: list[str]
    marks: tuple[int, ...]
    acts: list[str]
    roles: list[str]
    starts: list[tuple[bool, bool]]  # a clause, and a phrase


def lines(folder: Path = SENTENCES) -> list[str]:
    """A line with parts, such as `{mark}`, is given FORMS times, each time with other parts."""
    texts = (file.read_text("utf-8") for file in sorted(folder.glob("*.txt")))
    every = [line.strip() for text in texts for line in text.split("\n") if line.strip()[:1] not in ("", "#")]
    parts, rng = defaultdict(list), random.Random(0)
    for part in filter(None, map(_PART.fullmatch, every)):
        parts[part[1]].append(part[2].strip())

    def filled(line: str) -> str:
        return re.sub(r"{(\w+)}", lambda name: filled(rng.choice(parts[name[1]])), line)

    forms = (line for line in every if not _PART.fullmatch(line))
    return [
        _chosen(filled(line), rng) if "{" in line else line
        for line in forms
        for _ in range(FORMS if "{" in line else 1)
    ]


def _chosen(line: str, rng: random.Random) -> str:
    return _CHOICE.sub(lambda choice: rng.choice(choice[1].split("/")), line)


def drawn(line: str, rng: random.Random) -> Sentence:
    """With one of each of its alternatives."""
    sentence = []
    for clause in re.sub(r" \| (\w+: ) *([,;.])", r"\2 | \1", _chosen(line, rng)).split(" | "):
        act, _, text = clause.partition(": ")
        parts = _SPAN.split(re.sub(r"\] ?('\w+)", r"\1]", re.sub(r" ('(s|re|m|ll|d|ve)\b|n't)", r"\1", text)))
        pieces = [Piece("", tokens(parts[0]))]
        for role, span, after in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
            pieces += [Piece(role or "thing", tokens(span)), Piece("", tokens(after))]
        sentence.append((act, [piece for piece in pieces if piece.words]))
    return [clause for clause in sentence if clause[1]]


def example(sentence: Sentence, known: Iterable[str] = ()) -> Example:
    rows = [
        (word, act, piece.role, (not (number or at), bool(piece.role) and not at))
        for act, pieces in sentence
        for number, piece in enumerate(pieces)
        for at, word in enumerate(piece.words)
    ]
    said, acts, roles, starts = map(list, zip(*rows, strict=True))
    names = set(map(str.lower, known))
    marks = known_names(said, names.__contains__) if names else (0,) * len(said)
    return Example(said, marks, acts, roles, starts)


class Variations:
    """The same forms with other names, openings, capitals and stops, and joined to each other."""

    def __init__(self, marked: Sequence[str], words: Sequence[str], rng: random.Random) -> None:
        self._marked, self._rng = marked, rng
        pools: dict[str, set[tuple[str, ...]]] = defaultdict(set)
        idle: set[str] = set()
        for _, pieces in (clause for line in marked for clause in drawn(line, rng)):
            for piece in pieces:
                pools[_pool(piece)].add(piece.words)
                idle.update(() if piece.role else map(str.lower, piece.words))
        for role, names in (("thing", THINGS), ("on", FIXTURES)):
            for name in (tokens(name) for synonyms in names for name in synonyms):
                pools[_pool(Piece(role, name))].add(name)
        self._pools = {name: sorted(pool) for name, pool in pools.items()}
        self._weights = list(accumulate(_weight(line) for line in marked))
        self._orders = [
            line for line in marked if line.partition(":")[0] in _ORDERS for _ in range(int(_weight(line)))
        ]
        self._idle = sorted(filter(str.isalpha, idle))
        self._words = [word for word in words if word.isalpha() and word not in FUNCTION_WORDS]
        self._nouns = {name[-1].lower() for name in pools["thing"] | pools["things"] | pools["place"]}

    def draw(self) -> list[Example]:
        """As many as there are lines, and a third more. A line with many alternatives is drawn more often."""
        firsts = self._rng.choices(self._marked, cum_weights=self._weights, k=len(self._marked) * 4 // 3)
        return [self._varied(line) for line in firsts]

    def _varied(self, line: str) -> Example:
        rng = self._rng
        sentence, known = drawn(line, rng), list[str]()
        if rng.random() < 0.15:
            other = drawn(rng.choices(self._marked, cum_weights=self._weights)[0], rng)
            last = sentence[-1][1]
            if last[-1].words[-1] not in ".?!":
                last.append(Piece("", (".",)))
            sentence += other
        elif sentence[-1][0] in _ORDERS and rng.random() < 0.15:
            other = drawn(rng.choice(self._orders), rng)
            other[0][1].insert(0, Piece("", tokens(rng.choice(_LINKS))))
            sentence += other
        for act, pieces in sentence:
            pieces[:] = [new for piece in pieces for new in self._swapped(piece, act, known)]
            for at, (name, rest) in enumerate(pairwise(pieces)):  # "the drill's under the bench"
                if (
                    name.role == "thing"
                    and rest.words[0] == "is"
                    and len(rest.words) > 1
                    and rng.random() < 0.2
                ):
                    pieces[at] = Piece("thing", (*name.words[:-1], f"{name.words[-1]}'s"))
                    pieces[at + 1] = Piece("", rest.words[1:])
        if rng.random() < 0.1:
            opening = rng.choice(_CALLS if rng.random() < 0.3 else _OPENINGS.split(","))
            sentence[0][1].insert(0, Piece("", tokens(opening + rng.choice(("", ",")))))
        said = (word.lower() for _, pieces in sentence for piece in pieces for word in piece.words)
        known += [word for word in said if word in self._nouns and rng.random() < 0.15]
        return example(self._styled(sentence), known)

    def _swapped(self, piece: Piece, act: str, known: list[str]) -> list[Piece]:
        rng, pool = self._rng, _pool(piece)
        if act == "other":  # its form must tell, and not the things that it happens to name
            said = list(piece.words)
            for at in range(1, len(said)):
                if said[at - 1].lower() in DETERMINERS and said[at] in self._nouns and rng.random() < 0.15:
                    said[at] = rng.choice(self._pools["thing"])[-1]
            return [Piece("", tuple(said))]
        if not pool:
            return [piece]
        is_swapped = act != "name" or rng.random() < 0.5
        name = rng.choice(self._pools[pool]) if is_swapped and rng.random() < 0.5 else piece.words
        if pool in ("thing", "things", "place"):
            if (luck := rng.random()) < 0.03:  # a known name may have any word in it
                name = rng.choice([(rng.choice(self._idle), *name), (*name, rng.choice(self._idle))])
            elif luck < 0.1:
                name = (*rng.choice(self._pools["thing"])[-2:], *name[-1:])
            elif luck < 0.12:
                name = (f"{rng.choice(self._pools['person'])[-1]}'s", *name[-2:])
            elif luck < 0.2:
                name = (*rng.choices(self._words, k=rng.choice([1, 1, 2, 3])), *name[-1:])
            elif luck < 0.24:
                name = (*name[-2:], *rng.choices(self._words, k=1))[-rng.choice([1, 2, 3]) :]
            elif luck < 0.26:
                name = (*name[-2:], rng.choice(_ALSO_VERBS))
            elif luck < 0.27:
                name = (*name[-1:], str(rng.randrange(20)))
            luck = 0 if luck < 0.03 else rng.random()
            known += [" ".join(name)] * (luck < 0.4)
        pieces = [Piece(piece.role, name)]
        if piece.role == "thing" and act in _LISTING and rng.random() < 0.03:
            article, more = rng.choice([(), ("the",)]), rng.choice([1, 1, 2, 3, 8])
            for left in range(more, 0, -1):
                link = ("and",) if left == 1 and rng.random() < 0.8 else (",",)
                pieces += [Piece("", link + article), Piece("thing", rng.choice(self._pools[pool]))]
        return pieces

    def _styled(self, sentence: Sentence) -> Sentence:
        """As it was written, as speech is recognised, or with a capital and a stop."""
        style = self._rng.choices(("written", "heard", "typed"), (3, 2, 2))[0]
        if style == "heard":
            for _, pieces in sentence:
                heard = (
                    Piece(role, tuple(word.lower() for word in said if word not in ",.;:?!"))
                    for role, said in pieces
                )
                pieces[:] = [piece for piece in heard if piece.words] or pieces
        elif style == "typed":
            role, (first, *rest) = sentence[0][1][0]
            sentence[0][1][0] = Piece(role, (first[0].upper() + first[1:], *rest))
            if sentence[-1][1][-1].words[-1] not in ".?!":
                sentence[-1][1].append(Piece("", (".",)))
        return sentence


def _weight(line: str) -> float:
    return 1 + math.pow(sum(math.log2(choice.count("/") + 1) for choice in _CHOICE.findall(line)), 1.3) / 2


@cache
def _pool(piece: Piece) -> str:
    """The name of the phrases that may stand in for it, if any may."""
    last = piece.words[-1].lower()
    if piece.role in ("thing", "with", *_PLACES):
        if last in _PRONOUNS or "'" in last:
            return ""
        return "place" if piece.role in _PLACES else "things" if is_plural(last) else "thing"
    if piece.role == "who" and "'" not in last:
        return "person" if piece.words[0].istitle() and last not in ("i", "you", "we", "your") else ""
    if piece.role in ("n", "times"):
        return (
            "number"
            if re.fullmatch(r"\d+|two|three|four|five|six|seven|eight|nine|ten|\w+teen", last)
            else ""
        )
    return piece.role if piece.role in ("time", "use", "odd") else ""
