"""Which class a thing is in: whether a tablet is a gadget, or a pear is fruit.

WordNet is precise but old, and knows a tablet only as a pill or a pad. The text encoder knows today's
words but confuses classes. So each weighs the other's readings, and either works alone.
"""

import math
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import inflection
import numpy as np

from tagmem_ros.language.lexicon import ATTRIBUTES
from tagmem_ros.language.names import name_key, words
from tagmem_ros.language.word_meanings import Encode
from tagmem_ros.language.wordnet import WordNet

# Log odds: for each unit of cosine, and for WordNet's first sense of the whole name.
CLOSENESS = 22.0
LEXICON = 6.0
BROAD = 6  # kinds of a thing that make it a class
NO_CLASS = 0.36  # the cosine that a thing of no class is taken to have


class _Class(NamedTuple):
    names: tuple[str, ...]
    senses: frozenset[int]


class Kinds:
    def __init__(self, wordnet: WordNet | None, encode: Encode | None) -> None:
        self._wordnet = wordnet
        self._encode = encode
        lines = Path(__file__).with_name("kinds.txt").read_text(encoding="utf-8").splitlines()
        self._classes = [self._parse(line) for line in lines if not line.startswith("#")]
        self._by_name: dict[str, list[_Class]] = {}
        for each in self._classes:
            for key in set(map(name_key, each.names)):
                self._by_name.setdefault(key, []).append(each)
        self._senses = lru_cache(maxsize=8192)(self._senses_of)
        self.classes_of = lru_cache(maxsize=4096)(self._classes_of)

    def membership(self, thing: str, kind: str) -> float:
        """From 0 to 1: how surely a thing is of a kind."""
        named = self._named(kind)
        if named:
            shares = self.classes_of(thing)
            return max(sum(shares[each.names[0]] for each in named), 0.6 * self._is_within(thing, named))
        return self._support(thing, frozenset(self._senses(kind)))

    def likeness(self, thing: str, other: str) -> float:
        """From 0 to 1: how far two things are of one household class."""
        ours, theirs = self.classes_of(thing), self.classes_of(other)
        return float(sum(math.sqrt(ours[name] * theirs[name]) for name in ours)) ** 2

    def is_class(self, name: str) -> bool:
        return bool(self._named(name))

    def is_term(self, name: str) -> bool:
        """Whether it is known as a whole, as "soft drink" is and "formal clothes" is not."""
        return self.is_class(name) or bool(self._lookup(" ".join(words(name))))

    def is_narrow(self, name: str) -> bool:
        """Whether it names just one sort of thing, as "hairbrush" does and "shoe" does not."""
        senses = [] if self.is_class(name) else self._senses(name)[:1]
        return any(self._wordnet and self._wordnet.breadth(sense) < BROAD for sense in senses)

    def is_same(self, kind: str, other: str) -> bool:
        """Gadgets are electronics."""
        return name_key(kind) == name_key(other) or not set(self._named(kind)).isdisjoint(self._named(other))

    def is_narrower(self, kind: str, other: str) -> bool:
        """Fruit is narrower than food."""
        return name_key(kind) != name_key(other) and self._support(kind, self._senses_under(other)) > 0

    def _senses_under(self, kind: str) -> frozenset[int]:
        listed = frozenset(sense for each in self._named(kind) for sense in each.senses)
        return listed or frozenset(self._senses(kind))

    def _is_within(self, thing: str, classes: list[_Class]) -> bool:
        """Classes overlap: milk is a drink first, and food as well."""
        senses = self._senses(thing)[:1]
        return bool(
            self._wordnet and any(self._wordnet.ancestors(s) & c.senses for s in senses for c in classes)
        )

    def _classes_of(self, thing: str) -> dict[str, float]:
        """Each household class's probability, under its first name."""
        support = np.array([self._support(thing, each.senses) for each in self._classes])
        said = {name_key(word) for word in words(thing)[:-1]}  # a "toy train" is a toy
        support += [1.5 * (name_key(each.names[0]) in said) for each in self._classes]
        odds = np.append(LEXICON * support, LEXICON / 3)
        if self._encode:
            vector = self._encode(thing)
            closeness = [
                max(float(self._encode(name) @ vector) for name in each.names) for each in self._classes
            ]
            odds = np.append(LEXICON * support, 0) + CLOSENESS * np.append(closeness, NO_CLASS)
        shares = np.exp(odds - odds.max())
        return {
            each.names[0]: float(share)
            for each, share in zip(self._classes, shares / shares.sum(), strict=False)
        }

    def _support(self, thing: str, senses: frozenset[int]) -> float:
        """1 if the thing's commonest sense is under one of these, and less for rarer ones."""
        under = (
            bool(self._wordnet and self._wordnet.ancestors(sense) & senses) for sense in self._senses(thing)
        )
        return next((0.85**rank for rank, is_under in enumerate(under) if is_under), 0.0)

    def _senses_of(self, name: str) -> list[int]:
        """Of the longest ending of a name that WordNet has. In a "milk carton", the milk counts too."""
        said = words(name)
        for cut in range(len(said)) if self._wordnet else ():
            senses = self._lookup(" ".join(said[cut:]))
            if senses:
                contents = self._lookup(said[cut - 1])[:1] if cut and said[cut - 1] not in ATTRIBUTES else []
                return senses[:1] + contents + senses[1:]
        return []

    def _lookup(self, noun: str) -> list[int]:
        forms = dict.fromkeys([inflection.singularize(noun), noun, noun.replace(" ", "")])
        return [sense for form in forms if self._wordnet for sense in self._wordnet.things(form)]

    def _named(self, kind: str) -> list[_Class]:
        return self._by_name.get(name_key(kind), [])

    def _parse(self, line: str) -> _Class:
        names, senses = line.split(": ")
        numbered = [sense.split(".") for sense in senses.split()]
        found = [self._wordnet.senses(noun)[int(number) - 1] for noun, number in numbered if self._wordnet]
        return _Class(tuple(names.split(", ")), frozenset(found))
