"""A text as clauses: what each one does, and the role of each of its phrases."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import takewhile
from typing import NamedTuple

from text_to_num import alpha2digit

from tagmem_ros.language import verbs
from tagmem_ros.language.decoding import Reading, decoded
from tagmem_ros.language.english import spoken
from tagmem_ros.language.lexicon import ATTRIBUTES, DETERMINERS, FUNCTION_WORDS, word_set
from tagmem_ros.language.names import is_plural, is_symbol
from tagmem_ros.language.tagger import CLITIC, STOPS, shape, tagger, tokens

LONGEST_NAME = 8  # words of a known name that is pointed out to the network
NEGATION = r"\b(?:not|never|cannot|\w+n't)\b"

IsName = Callable[[str], bool]
Tokens = tuple[str, ...]

_PRONOUNS = word_set("it them they one ones this that these those")
_ALL = word_set("all every each everything")
_ADDRESSING = STOPS | word_set("hey hi ok okay tell show remind to for")
_TELLING = word_set("when is put took missing gave went deed")  # the acts that are about what is or was so
_AWAITING = re.compile(
    r"\b(?:when|whenever|once|until|till|as soon as|in case)(?: (?:the|my|our|your|an?))?$"
)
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
        """The words that are in no phrase, with a `_` for each of the others."""
        named = {word for phrase in self.phrases for word in phrase.text.split()}
        return " ".join("_" if word in named else word for word in self.words)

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

    @property
    def doer(self) -> str:
        """The actor as it is stored, where nobody stands for whoever speaks or reports."""
        return {"me": "", "robot": "", "someone": "person"}.get(self.actor, self.actor)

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
    found: tuple[Clause, ...] = ()
    for said in _sentences(text):
        found += _clauses(said, known_names(said, is_name))
    return found


@lru_cache(maxsize=4096)
def _sentences(text: str) -> list[Tokens]:
    return list(filter(None, _spelt_out(tokens(text))))


def _spelt_out(said: Tokens) -> Iterator[Tokens]:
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


def known_names(said: Sequence[str], is_name: IsName) -> tuple[int, ...]:
    """For each token: 1 if it is a known name, 2 if it starts a longer one, and 3 if it continues that."""
    marks, free = [0] * len(said), 0
    for at, length, name in _possible_names(tuple(said)):
        if at >= free and is_name(name):
            free = at + length
            marks[at:free] = [1] if length == 1 else [2] + [3] * (length - 1)
    return tuple(marks)


@lru_cache(maxsize=1024)
def _possible_names(said: Tokens) -> list[tuple[int, int, str]]:
    """Their starts and lengths, the longest first. Runs of words that are mainly grammar are left out."""
    is_closed, found = [word.lower() in FUNCTION_WORDS for word in said], []
    for at in (at for at, word in enumerate(said) if word.lower() not in DETERMINERS):
        run = list(takewhile(lambda word: word not in STOPS, said[at : at + LONGEST_NAME]))
        for n in range(len(run), 0, -1):
            if sum(is_closed[at : at + n]) <= max(n // 2, 1) and not (n > 2 and is_closed[at + n - 1]):
                found.append((at, n, joined(run[:n])))
    return found


@lru_cache(maxsize=4096)
def _clauses(said: Tokens, marks: tuple[int, ...]) -> tuple[Clause, ...]:
    readings = decoded(tuple(map(shape, said)), marks)
    return tuple(_clause(said[each.start : each.end], each) for each in readings)


def _clause(said: Tokens, reading: Reading) -> Clause:
    act, lower = reading.act, tuple(word.lower() for word in said)
    if act in _TELLING and _is_awaited(lower, reading):
        return Clause("other", words=lower)
    phrases, unread, is_sure = [], [], True
    for start, end, role, is_clear in reading.spans:
        before = lower[start - 1] if start else ""
        determiner = before if before in DETERMINERS else ""
        if not (text := joined(said[start:end], is_bare=not determiner)):
            continue
        if role:
            phrases.append(Phrase(role, text, determiner, _number(text) if role in ("n", "times") else 0))
        is_apart = act in ("bring", "gave") or not start or before in _ADDRESSING or end == len(said)
        # "Stretch, give Ann the mug", but "Vacuum every room"
        is_call = said[start].istitle() and is_apart and _ALL.isdisjoint(lower[end : end + 1])
        is_guess = not is_clear and text not in FUNCTION_WORDS
        is_sure &= not is_guess
        is_no_count = role == "n" and any(map(str.isdigit, text)) and not phrases[-1].number  # "1.5 V cell"
        if is_guess or is_no_count or not (role or is_call or tagger().is_filler(said[start])):
            unread.append(text)
    return Clause(act, tuple(phrases), lower, tuple(unread), reading.rivals, is_sure)


def _is_awaited(said: Tokens, reading: Reading) -> bool:
    """ "Tell me when you see it" and "call me once it is on the desk" are about what has not happened yet."""
    subject = next((each.start for each in reading.spans if each.role in ("who", "thing")), 0)
    if not _AWAITING.search(" ".join(said[:subject])):
        return False
    named = {at for each in reading.spans if each.role not in ("", "verb") for at in range(*each[:2])}
    return not any(verbs.may_be_past(said[at]) for at in range(subject, len(said)) if at not in named)


@lru_cache(maxsize=1024)
def _number(text: str) -> int | None:
    if text.split()[0] in _ALL:
        return None
    digits = re.search(r"(?<![\d.])[0-9]{1,6}(?![\d.])", alpha2digit(text, "en", threshold=0))
    return int(digits[0]) if digits else _NUMBERS.get(text) or _NUMBERS.get(text.split()[-1], 0)


@lru_cache(maxsize=8192)
def _plain(word: str) -> str:
    stem = CLITIC.sub("", word)
    return (word if ":" in word[1:] else spoken(stem) + word[len(stem) :]).lower()


def joined(said: Sequence[str], *, is_bare: bool = False) -> str:
    """An owner without a determiner is a person: "Ann's cup", but "the dog's bowl"."""
    while len(said) > 1 and is_symbol(said[-1]) and not ATTRIBUTES.issuperset(said[:-1]):
        said = said[:-1]  # an ornament, as in "the box 🙏"
    text = " ".join(filter(None, map(_plain, said)))
    if "'" not in text:
        return text
    text = CLITIC.sub("", text)
    return text.capitalize() if is_bare and text.partition(" ")[0].endswith("'s") else text
