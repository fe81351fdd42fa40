"""A text as clauses: what each one does, and the role of each of its phrases."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import pairwise, takewhile
from typing import NamedTuple

import numpy as np
import regex
from text_to_num import alpha2digit

from tagmem_ros.language import verbs
from tagmem_ros.language.english import spoken
from tagmem_ros.language.lexicon import ATTRIBUTES, DETERMINERS, FUNCTION_WORDS, word_set
from tagmem_ros.language.names import is_plural, is_symbol
from tagmem_ros.language.tagger import CLITIC, STOPS, Chances, tagger, tokens

LONGEST_NAME = 8  # words of a known name that is pointed out to the network
RARELY_IDLE = 0.1  # how much less likely it is that a word has no role, if it is no filler
SURE = 0.6  # the probability below which a role is a guess
RIVAL = 0.25  # and that from which a second act is possible
HEARD = 0.1  # and from which what may say where a thing is, is not taken for chatter

IsName = Callable[[str], bool]

_PRONOUNS = word_set("it them they one ones this that these those")
_LOCATING = ("is", "put", "missing")
_NAMES = ("thing", "on", "in", "under", "above", "near", "from", "to")
_ASIDES = FUNCTION_WORDS | STOPS | word_set("um uh er erm same very damn bloody")
_ADDRESSING = STOPS | word_set("hey hi ok okay tell show remind to for")
_LINKS = STOPS | {"and", "then"}  # alone, they are no clause
_NUMBERS = dict.fromkeys(("once", "single", "another", "a", "an", "again"), 1) | {"twice": 2, "thrice": 3}
_NUMBERS |= {"both": 2, "couple": 2, "pair": 2, "dozen": 12, "half a dozen": 6, "half dozen": 6}
_PEOPLE = dict.fromkeys(("you", "u", "your", "yourself", "robot"), "robot")
_PEOPLE |= dict.fromkeys(("i", "we", "me", "my", "our", "us"), "me")
_PEOPLE |= dict.fromkeys(word_set("someone somebody anyone anybody he she they person people"), "someone")


class Phrase(NamedTuple):
    role: str
    text: str  # in plain words. An owner keeps its 's, and a person a capital: "Ann's cup".
    determiner: str = ""
    number: int | None = 0  # 0 if none is said, and None for all of them

    @property
    def is_pronoun(self) -> bool:
        return self.text in _PRONOUNS

    @property
    def is_plural(self) -> bool:
        return is_plural(self.text.partition(" of ")[0].split()[-1])


class Clause(NamedTuple):
    act: str
    phrases: tuple[Phrase, ...] = ()
    words: tuple[str, ...] = ()
    unread: tuple[str, ...] = ()  # words that have no role and are no fillers, or whose role is a guess
    rivals: tuple[str, ...] = ()  # the other acts that it may well be
    is_sure: bool = True  # of each role

    def of(self, *roles: str) -> list[Phrase]:
        return [phrase for phrase in self.phrases if phrase.role in roles]

    @property
    def between(self) -> str:
        """The words that are in no phrase."""
        named = {word for phrase in self.phrases for word in phrase.text.split()}
        return " ".join(word for word in self.words if word not in named)

    def text(self, role: str) -> str:
        return next((phrase.text for phrase in self.phrases if phrase.role == role), "")

    def number(self, role: str) -> int:
        """The last that is said, or 0."""
        return next((phrase.number for phrase in reversed(self.of(role)) if phrase.number), 0)

    @property
    def actor(self) -> str:
        """ "robot", "me" for the speaker, "someone", a name, or empty."""
        who = self.text("who").lower().removesuffix(" else")
        return _PEOPLE.get(who, who.title())

    def things(self, earlier: Sequence[Phrase] = ()) -> list[Phrase]:
        """Each with its number. With none but pronouns, they are the `earlier` ones."""
        found, count = [], None
        for phrase in self.phrases:
            if phrase.role == "thing" and not phrase.is_pronoun:
                found.append(phrase._replace(number=count.number) if count else phrase)
            count = phrase if phrase.role == "n" else None
        if self.text("n") == "both" and len(found) > 1:  # "both the mug and the pen"
            return [each._replace(number=0) for each in found]
        things, numbers = found or list(earlier), self.of("n")
        return [things[0]._replace(number=numbers[-1].number)] if len(things) == 1 and numbers else things


def clauses(text: str, is_name: IsName = lambda _: False) -> tuple[Clause, ...]:
    """`is_name` tells the names that the memory knows, which may look like grammar: "place mat"."""
    parts = _spelt_out(tokens(text))
    return tuple(clause for said in parts if said for clause in _clauses(said, known_names(said, is_name)))


def _spelt_out(said: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    """ "Put toys in the box, books on the shelf" is two orders. The tagger loses its way in a long list."""
    verb, start = tuple(word for word in said[:1] if word.lower() == "put"), 0
    for at in (at for at, word in enumerate(said) if word == "," and verb):
        first = at + 1 + (said[at + 1 : at + 2] == ("and",))
        pair = list(takewhile(lambda word: word not in STOPS, said[first : first + 2 * LONGEST_NAME]))
        is_pair = (
            {"on", "in"}.intersection(pair[1:])
            and pair[0] not in FUNCTION_WORDS
            and not verbs.meaning(pair[0])
        )
        if is_pair and {"on", "in"}.intersection(said[start:at]) and pair[1] not in DETERMINERS | _PRONOUNS:
            yield verb * bool(start) + said[start:at]
            start = first
    yield verb * bool(start) + said[start:]


def _may_be_name(span: Sequence[str]) -> bool:
    """Most runs of words are mainly grammar, and need not be looked up."""
    closed = [word.lower() in FUNCTION_WORDS for word in span]
    return (
        span[0].lower() not in DETERMINERS
        and sum(closed) <= max(len(span) // 2, 1)
        and not (len(span) > 2 and closed[-1])
    )


def known_names(said: Sequence[str], is_name: IsName) -> tuple[int, ...]:
    """For each token: 1 if it is a known name, 2 if it starts a longer one, and 3 if it continues that."""
    marks: list[int] = []
    while (at := len(marks)) < len(said):
        run = list(takewhile(lambda word: word not in STOPS, said[at : at + LONGEST_NAME]))
        spans = (run[:n] for n in range(len(run), 0, -1) if _may_be_name(run[:n]))
        length = next((len(span) for span in spans if is_name(_joined(span))), 0)
        marks += [length] if length < 2 else [2] + [3] * (length - 1)
    return tuple(marks)


@lru_cache(maxsize=1024)
def _clauses(said: tuple[str, ...], marks: tuple[int, ...]) -> tuple[Clause, ...]:
    acts, roles, starts = tagger().tags(said, marks)
    # A known name is whole, with the role of its last word.
    for at in np.flatnonzero(np.equal(marks, 3))[::-1]:
        roles[at - 1], starts[at] = roles[at], 0
    _close_names(said, roles, starts)
    is_another = np.diff(acts.argmax(axis=1)) != 0
    found = np.flatnonzero(starts[1:, 0] > np.where(is_another, 0.2, 0.5)) + 1
    cuts = [0, *(at for at in found if at + 1 not in found or said[at] not in _LINKS), len(said)]
    return tuple(
        _clause(said[a:b], marks[a:b], acts[a:b].mean(axis=0), roles[a:b], starts[a:b, 1])
        for a, b in pairwise(cuts)
    )


def _close_names(said: Sequence[str], roles: Chances, starts: Chances) -> None:
    """What stands between an article and a name is part of that name: "the right shoe"."""
    names = [tagger().roles.index(role) for role in _NAMES]
    for at in reversed(range(len(said) - 1)):
        word, before = said[at].lower(), said[at - 1].lower() if at else "the"
        is_inner = before in DETERMINERS and word not in _ASIDES and (at or word in ATTRIBUTES)
        if is_inner and roles[at, 0] > 0.5 and roles[at + 1, names].sum() > 0.5:
            roles[at], starts[at, 1], starts[at + 1] = roles[at + 1], 1, 0


def _clause(
    said: Sequence[str], marks: Sequence[int], acts: Chances, roles: Chances, starts: Chances
) -> Clause:
    network, lower = tagger(), tuple(word.lower() for word in said)
    chance = dict(zip(network.acts, map(float, acts), strict=True))
    act, locating = max(chance, key=chance.__getitem__), max(_LOCATING, key=chance.__getitem__)
    if act in ("other", locating) and chance[locating] >= HEARD:  # a lost remark leaves a wrong place `found`
        act = locating
        chance["other"] *= not any(marks)  # "on the table" is no idiom where there is a table
    if act == "other":
        return Clause(act, words=lower)
    is_filler = np.array([network.is_filler(word) for word in said])
    roles[~is_filler, 0] *= RARELY_IDLE
    roles /= roles.sum(axis=1, keepdims=True)
    phrases, unread, is_sure = [], [], True
    for start, end in _spans(lower, roles, starts):
        chances = roles[start:end].mean(axis=0)
        role, before = network.roles[chances.argmax()], lower[start - 1] if start else ""
        determiner = before if before in DETERMINERS else ""
        if not (text := _joined(said[start:end], is_bare=not determiner)):
            continue
        if role:
            phrases.append(Phrase(role, text, determiner, _number(text) if role in ("n", "times") else 0))
        is_apart = act in ("bring", "gave") or not start or before in _ADDRESSING or end == len(said)
        is_call = said[start].istitle() and is_apart  # "Stretch, give Ann the mug"
        is_guess = chances.max() < SURE and text not in FUNCTION_WORDS
        is_sure &= not is_guess
        is_no_count = role == "n" and any(map(str.isdigit, text)) and not phrases[-1].number  # "1.5 V cell"
        if is_guess or is_no_count or not (role or is_call or is_filler[start]):
            unread.append(text)
    rivals = tuple(each for each in chance if chance[each] >= RIVAL and each != act)
    return Clause(act, tuple(phrases), lower, tuple(unread), rivals, is_sure)


def _spans(said: Sequence[str], roles: Chances, starts: Chances) -> Iterator[tuple[int, int]]:
    """A word without a role stands alone. Two names seldom meet, and none ends in "of"."""
    is_idle, best = roles[:, 0] > 0.5, roles[:, 1:].argmax(axis=1)
    cuts = (
        at
        for at in range(1, len(said))
        if is_idle[at - 1 : at + 1].any()
        or (said[at - 1] != "of" and starts[at] > (0.9 if best[at] == best[at - 1] else 0.3))
    )
    return pairwise([0, *cuts, len(said)])


def _number(text: str) -> int | None:
    if text.split()[0] in ("all", "every", "each", "everything"):
        return None
    digits = regex.search(r"(?<![\d.])[0-9]{1,6}(?![\d.])", alpha2digit(text, "en", threshold=0))
    return int(digits[0]) if digits else _NUMBERS.get(text) or _NUMBERS.get(text.split()[-1], 0)


@lru_cache(maxsize=8192)
def _plain(word: str) -> str:
    stem = CLITIC.sub("", word)
    return (spoken(stem) + word[len(stem) :]).lower()


def _joined(said: Sequence[str], *, is_bare: bool = False) -> str:
    """An owner without a determiner is a person: "Ann's cup", but "the dog's bowl"."""
    while len(said) > 1 and is_symbol(said[-1]) and not ATTRIBUTES.issuperset(said[:-1]):
        said = said[:-1]  # an ornament, as in "the box 🙏"
    parts = (word.lower() if ":" in word[1:] else _plain(word) for word in said)
    text = CLITIC.sub("", " ".join(filter(None, parts)))
    return text.capitalize() if is_bare and text.partition(" ")[0].endswith("'s") else text
