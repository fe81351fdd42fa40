"""A sentence as clauses, each a verb and its noun phrases.

There is no tagger: the small closed classes of English mark the edges, and what lies between is a name.
"""

import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from tagmem_ros.language import verbs
from tagmem_ros.language.grammar import (
    ALSO_NOUNS,
    BELONGING,
    DETERMINERS,
    DIRECTIONS,
    EVERY,
    FUNCTION_WORDS,
    NEGATIONS,
    NUMBERS,
    PRONOUNS,
    RELATIONS,
    SIDES,
    SUBJECTS,
    VERBS,
    WHEREABOUTS,
)
from tagmem_ros.language.lexicon import ATTRIBUTES
from tagmem_ros.language.names import is_plural, is_symbol
from tagmem_ros.language.tokens import STOPS, tokens

IsName = Callable[[str], bool]

_LONGEST_NAME = 5


@dataclass
class Phrase:
    words: list[str] = field(default_factory=list)
    relation: str = ""  # from, on, in, to, with, near or for; empty for a subject or an object
    count: int | None = None
    every: bool = False
    listed: bool = False  # it follows "and" or a comma

    @property
    def text(self) -> str:
        return " ".join(self.words)

    @property
    def is_pronoun(self) -> bool:
        return self.text in PRONOUNS

    @property
    def is_plural(self) -> bool:
        return is_plural(self.words[-1])


@dataclass
class Clause:
    verb: str = ""
    verb_at: int = 0  # how many phrases come before the verb
    subject: str = ""  # a person, such as "you"
    negated: bool = False
    times: int | None = None
    phrases: list[Phrase] = field(default_factory=list)

    def related(self, *relations: str) -> list[Phrase]:
        return [phrase for phrase in self.phrases if phrase.relation in relations]


def clauses(text: str, is_name: IsName = lambda _: False) -> list[Clause]:
    """`is_name` keeps known names whole where they hold a word such as "of", "place" or "can"."""
    return _Scanner(tokens(text), is_name).scan()


def content_words(text: str) -> list[str]:
    """The words of a text's noun phrases."""
    phrases = [phrase for clause in clauses(text) for phrase in clause.phrases if not phrase.is_pronoun]
    return [word for phrase in phrases for word in phrase.words if word != "of"]


class _Scanner:
    def __init__(self, tokens: list[str], is_name: IsName) -> None:
        self._tokens = tokens
        self._is_name = is_name
        self._clauses = [Clause()]
        self._phrase = Phrase()
        self._expects_noun = False

    def scan(self) -> list[Clause]:
        index = 0
        while index < len(self._tokens):
            length = self._known_name_at(index)
            if length:
                self._phrase.words += self._tokens[index : index + length]
                self._expects_noun = False
            else:
                self._read(self._tokens[index], "".join(self._tokens[index + 1 : index + 2]))
            index += length or 1
        self._end_phrase()
        return [clause for clause in self._clauses if clause.verb or clause.phrases]

    def _known_name_at(self, index: int) -> int:
        for length in range(min(_LONGEST_NAME, len(self._tokens) - index), 1, -1):
            span = self._tokens[index : index + length]
            if span[0] not in DETERMINERS and STOPS.isdisjoint(span) and self._is_name(" ".join(span)):
                return length
        return 0

    def _read(self, word: str, following: str) -> None:
        expected_noun, self._expects_noun = self._expects_noun, False
        clause, phrase = self._clauses[-1], self._phrase
        if word in ".;:?!" or word == "then":
            self._end_clause()
        elif word in (",", "and") or (word == "plus" and not expected_noun):
            self._end_phrase()
            self._phrase.listed = True
            self._phrase.relation = ""
        elif is_symbol(word):
            phrase.words += [word] * (expected_noun or self._stands_for_a_thing(word))
        elif word == "of":
            self._read_of()
        elif word in ("times", "time") and phrase.count is not None and not phrase.words:
            self._read_times(phrase.count)
        elif word in ("once", "twice", "thrice"):
            self._read_times(NUMBERS[word])
        elif (word.isdecimal() and len(word) < 7) or word in NUMBERS:
            self._read_number(word, following)
        elif word in DETERMINERS or word in EVERY:
            self._read_determiner(word, following)
        elif word in DIRECTIONS and expected_noun and not self._is_closed(following):
            phrase.words.append(word)  # "the up button"
        elif word == "like" and clause.subject and not clause.verb:
            self._read_verb("want")
        elif (word in SIDES and (following in SIDES or expected_noun)) or (
            following == "of" and word in SIDES | WHEREABOUTS
        ):
            phrase.words.append(word)
        elif (
            word in ("out", "off")
            and clause.verb
            and not (clause.phrases or phrase.words or following == "of")
        ):
            pass  # "take out the soap"
        elif word in ("out", "off") and following in ("to", "on", "onto", "in", "into"):
            self._end_phrase()
        elif word in RELATIONS and not expected_noun:
            self._end_phrase()
            # The first of "off of", "next to" and "from on top of" decides.
            self._phrase.relation = self._phrase.relation or RELATIONS[word]
        elif word in SUBJECTS and not (word == "robot" and self._is_name(word)):
            if clause.verb or clause.phrases or phrase.words:
                self._end_clause()
            self._clauses[-1].subject = word
        elif word in PRONOUNS:
            self._end_phrase()
            self._phrase.words.append(word)
            self._end_phrase()
        elif word in NEGATIONS:
            self._end_phrase()
            clause.negated = True
        elif word in FUNCTION_WORDS or word in RELATIONS or self._is_function_here(word, following):
            self._end_phrase()
            self._expects_noun = expected_noun
        elif not expected_noun and self._is_verb(word, following):
            self._read_verb(word)
        else:
            phrase.words.append(word)

    def _is_closed(self, word: str) -> bool:
        classes = (DETERMINERS, EVERY, PRONOUNS, SUBJECTS, FUNCTION_WORDS, RELATIONS)
        return not word or word in STOPS or any(word in words for words in classes)

    def _stands_for_a_thing(self, symbol: str) -> bool:
        """As in "bring ☕". In "bring my mug 🙏" it is an ornament."""
        clause, phrase = self._clauses[-1], self._phrase
        if unicodedata.category(symbol[0]) == "Sc":  # money
            return True
        if phrase.words:
            return ATTRIBUTES.issuperset(phrase.words)
        is_awaited = phrase.relation or phrase.count or (clause.verb and not clause.phrases)
        return bool(is_awaited) or self._is_name(symbol)

    def _is_function_here(self, word: str, following: str) -> bool:
        """ "Can you", but "the can"; "last seen", but "the last mug"."""
        if word == "can":
            return following in SUBJECTS or (bool(self._clauses[-1].subject) and not self._clauses[-1].verb)
        return word in ("first", "last") and (self._is_closed(following) or bool(verbs.meaning(following)))

    def _is_verb(self, word: str, following: str) -> bool:
        clause, phrase = self._clauses[-1], self._phrase
        if verbs.meaning(word) or word in VERBS:
            # "The chess set on the table" and "the kitchen tap" end in nouns.
            is_described = bool(phrase.words) and phrase.words[-1] in ATTRIBUTES
            ends_name = (phrase.words and word in ALSO_NOUNS) or (is_described and word == "place")
            return not ends_name or (word, following) == ("end", "up")
        starts_object = following in DETERMINERS - {"that"} | EVERY | {"it", "them", "me", "up"}
        opens_command = (
            not phrase.words
            and not is_plural(word)
            and not phrase.relation
            and (not clause.verb or phrase.listed)
        )
        is_past = word.endswith("ed") and following in RELATIONS
        return (opens_command and (starts_object or is_past)) or bool(
            clause.subject and not (clause.verb or phrase.words or phrase.count)
        )

    def _read_determiner(self, word: str, following: str) -> None:
        floats = (
            word in EVERY
            and bool(self._phrase.words)
            and (following in VERBS or bool(verbs.meaning(following)))
        )  # "they all go"
        self._end_phrase()
        stands_alone = self._is_closed(following) or following in BELONGING
        if word in ("these", "those", "this") and stands_alone and not is_symbol(following):
            self._read("them", following)
        elif not floats:
            self._phrase.every |= word in EVERY
            self._expects_noun = word not in ("that", "this") or not self._is_closed(following)

    def _read_verb(self, word: str) -> None:
        self._end_phrase()
        clause = self._clauses[-1]
        if clause.verb:
            # "Tried to pick" and "failed to go" are one clause.
            chained = not clause.phrases
            self._clauses.append(Clause(subject=clause.subject * chained, negated=clause.negated and chained))
        self._clauses[-1].verb, self._clauses[-1].verb_at = word, len(self._clauses[-1].phrases)
        self._phrase = Phrase()

    def _read_times(self, times: int) -> None:
        self._end_phrase()
        self._phrase.count = None
        clause = self._clauses[-1]
        if clause.times and clause.phrases and clause.phrases[-1].listed:
            # "Press this twice and that once" leaves out the second verb.
            self._clauses.append(replace(clause, verb_at=0, phrases=[clause.phrases.pop()]))
        self._clauses[-1].times = times

    def _read_number(self, word: str, following: str) -> None:
        is_counting = not self._is_closed(following) or following in ("of", "more") or word in NUMBERS
        if self._phrase.words and not is_counting:
            self._phrase.words.append(word)  # "bedroom 2"
        elif word == "1" and not is_counting:
            self._read("one", following)
        else:
            self._end_phrase()
            self._phrase.count = NUMBERS.get(word) or int(word)

    def _read_of(self) -> None:
        """ "The side of the sink" is the sink. In "a bar of soap", the word stays."""
        phrase = self._phrase
        if phrase.words and phrase.words[-1] in SIDES | WHEREABOUTS:
            phrase.words.clear()
        elif phrase.words:
            phrase.words.append("of")
            self._expects_noun = True

    def _end_phrase(self) -> None:
        if self._phrase.words[-1:] == ["of"]:
            self._phrase.words.pop()
        if self._phrase.words:
            self._clauses[-1].phrases.append(self._phrase)
            self._phrase = Phrase()

    def _end_clause(self) -> None:
        self._end_phrase()
        self._clauses.append(Clause())
        self._phrase = Phrase()
