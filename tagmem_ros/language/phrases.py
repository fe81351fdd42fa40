"""A sentence as clauses, each a verb and its noun phrases.

There is no tagger: the small closed classes of English mark the edges, and what lies between is a name.
"""

import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from tagmem_ros.language import verbs
from tagmem_ros.language.grammar import (
    ADVERB,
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
    is_closed,
)
from tagmem_ros.language.lexicon import ATTRIBUTES, only_describes
from tagmem_ros.language.names import is_plural, is_symbol
from tagmem_ros.language.tokens import STOPS, tokens

IsName = Callable[[str], bool]

_LONGEST_NAME = 5
_ASKING = ("can", "could", "would", "will", "may")
_WITH_SIDES = SIDES | ATTRIBUTES | {"far", "hand"}


@dataclass
class Phrase:
    words: list[str] = field(default_factory=list)
    relation: str = ""  # from, on, in, to, with, near or for; empty for a subject or an object
    count: int | None = None
    every: str = ""  # the word that says so: "all", "both"
    listed: bool = False  # it follows "and" or a comma
    determiner: str = ""
    is_goal: bool = False  # it follows "to", "into" or "onto"

    @property
    def text(self) -> str:
        return " ".join(self.words)

    @property
    def is_pronoun(self) -> bool:
        return self.text in PRONOUNS

    @property
    def is_plural(self) -> bool:
        return is_plural(self.words[-1])

    @property
    def is_direction(self) -> bool:
        """ "On the far left" names no place."""
        return self.words == ["way"] or (self.words[-1] in SIDES and _WITH_SIDES.issuperset(self.words))


@dataclass
class Clause:
    verb: str = ""
    verb_at: int = 0  # how many phrases come before the verb
    subject: str = ""  # a person, such as "you"
    is_request: bool = False  # "can you", "I want you to"
    negated: bool = False
    times: int | None = None
    phrases: list[Phrase] = field(default_factory=list)

    def related(self, *relations: str) -> list[Phrase]:
        return [phrase for phrase in self.phrases if phrase.relation in relations]


def clauses(text: str, is_name: IsName = lambda _: False) -> list[Clause]:
    """`is_name` keeps known names whole where they hold a word such as "of", "place" or "can"."""
    return _Scanner(tokens(text), is_name).scan()


def clauses_in(said: str, is_name: IsName) -> list[Clause]:
    """Of tokens that are joined by spaces."""
    return _Scanner(said.split(), is_name).scan()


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
        self._before = ""  # the token before the one that is read
        self._expects_noun = False
        self._is_list = False  # it reads what follows a colon
        self._is_between = False  # "between the lamp and the clock" has two landmarks

    def scan(self) -> list[Clause]:
        index = 0
        while index < len(self._tokens):
            length = self._known_name_at(index)
            if length:
                for word in self._tokens[index : index + length]:
                    self._add(word)
                self._expects_noun = False
            else:
                self._before = "".join(self._tokens[max(index - 1, 0) : index])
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
            self._is_list = word == ":"
            self._end_clause()
        elif word in (",", "and") or (word == "plus" and not expected_noun):
            self._read_and(following)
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
        elif expected_noun and word.endswith("ing") and not self._is_closed(following):
            phrase.words.append(word)  # "the standing desk"
        elif word == "like" and clause.subject and not clause.verb:
            self._read_verb("want")
        elif self._is_side(word, following, expected_noun=expected_noun):
            phrase.words.append(word)
        elif (
            word in ("out", "off")
            and clause.verb
            and not (clause.phrases or phrase.words or following == "of")
        ):
            pass  # "take out the soap"
        elif word in ("out", "off") and following in ("to", "on", "onto", "in", "into"):
            self._end_phrase()
        elif (word in RELATIONS or (word, following) == ("close", "to")) and not expected_noun:
            self._read_relation(word)
        elif word in ("you", "me", "us", "him") and phrase.relation and not phrase.words:
            self._phrase = Phrase()  # "in front of you"
        elif word in SUBJECTS and not (word == "robot" and self._is_name(word)):
            if clause.verb or clause.phrases or phrase.words:
                self._end_clause()
            self._clauses[-1].subject = word
            is_asked = self._before in _ASKING or following == "to"
            self._clauses[-1].is_request = word == "robot" or (word == "you" and is_asked)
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
            self._add(word)

    def _add(self, word: str) -> None:
        """An owner without a determiner is a person: "Ann's cup", but "the dog's bowl"."""
        is_person = word.endswith("'s") and not (self._phrase.determiner or self._phrase.words)
        self._phrase.words.append(word.capitalize() if is_person else word.lower())

    def _is_closed(self, word: str) -> bool:
        return not word or word in STOPS or is_closed(word)

    def _is_side(self, word: str, following: str, *, expected_noun: bool) -> bool:
        """As in "the top shelf", "the back left burner" and "the counter left of the sink"."""
        said = self._phrase.words
        if word not in SIDES or (word == "inside" and not expected_noun):
            return following == "of" and word in WHEREABOUTS
        is_further = bool(said) and _WITH_SIDES.issuperset(said) and (said[-1] in SIDES | {"far"})
        is_further |= bool(self._phrase.relation and not said and not self._is_closed(following))
        return expected_noun or is_further or following in SIDES - {"inside"} or following == "of"

    def _read_and(self, following: str) -> None:
        is_noun = not (self._is_closed(following) or verbs.meaning(following) or following in VERBS)
        if only_describes(self._phrase.words) and (is_noun or following in _WITH_SIDES):
            self._expects_noun = True  # "the red and white rug"
            return
        self._end_phrase()
        self._phrase.listed = not self._is_between
        self._phrase.relation, self._is_between = "near" * self._is_between, False

    def _read_relation(self, word: str) -> None:
        """The first of "off of", "next to" and "from on top of" decides, unless a landmark follows."""
        self._end_phrase()
        relation = RELATIONS.get(word, "near")
        self._phrase.relation = (
            relation if relation in ("near", "with") else self._phrase.relation or relation
        )
        self._phrase.is_goal |= self._phrase.relation == "to" or word in ("into", "onto")
        self._is_between = word == "between"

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
        if ADVERB.fullmatch(word):
            return not self._phrase.determiner or bool(self._phrase.words)
        if word == "can":
            return following in SUBJECTS or (bool(self._clauses[-1].subject) and not self._clauses[-1].verb)
        is_verb = verbs.meaning(following) or following in VERBS | verbs.CHORES
        return word in ("first", "last") and (self._is_closed(following) or bool(is_verb))

    def _is_verb(self, word: str, following: str) -> bool:
        clause, phrase = self._clauses[-1], self._phrase
        if self._is_listed_noun(word, following):
            return False
        if verbs.meaning(word) or word in VERBS:
            # "The chess set on the table" and "the kitchen tap" end in nouns.
            is_described = bool(phrase.words) and phrase.words[-1] in ATTRIBUTES
            ends_name = (phrase.words and word in ALSO_NOUNS) or (is_described and word == "place")
            return not ends_name or (word, following) == ("end", "up")
        if word in verbs.CHORES and following in ("it", "them"):
            return True
        starts_object = following in DETERMINERS - {"that"} | EVERY | {"it", "them", "me", "up"}
        opens_command = (
            not phrase.words
            and not is_plural(word)
            and not phrase.relation
            and (not clause.verb or phrase.listed)
        )
        starts_object |= following.isdecimal() and word in verbs.CHORES
        is_past = word.endswith("ed") and following in RELATIONS
        return (opens_command and (starts_object or is_past)) or bool(
            clause.subject and not (clause.verb or phrase.words or phrase.count)
        )

    def _is_listed_noun(self, word: str, following: str) -> bool:
        """ "These: saw, drill" and "the other saw" tell of nothing that was seen."""
        phrase = self._phrase
        if following and following not in STOPS and following != "and":
            return False
        if phrase.determiner and only_describes(phrase.words) and phrase.words[-1] not in SIDES:
            return True
        return self._before in (":", ",") and (self._is_list or self._is_name(word))

    def _read_determiner(self, word: str, following: str) -> None:
        if self._phrase.words[-1:] == ["of"] and not self._is_closed(following):
            self._expects_noun = True  # "a slice of the apple"
            return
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
            self._phrase.every = word if word in EVERY else self._phrase.every
            self._phrase.determiner = word
            self._expects_noun = word not in ("that", "this") or not self._is_closed(following)

    def _read_verb(self, word: str) -> None:
        self._end_phrase()
        clause = self._clauses[-1]
        if clause.verb:
            # "Tried to pick" and "failed to go" are one clause.
            chained = not clause.phrases
            self._clauses.append(replace(clause, phrases=[], times=None) if chained else Clause())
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
        if self._phrase.words and (not is_counting or following[:1].isupper()):
            self._phrase.words.append(word)  # "bedroom 2"
        elif word == "1" and not is_counting:
            self._read("one", following)
        else:
            self._end_phrase()
            self._phrase.count = NUMBERS.get(word) or int(word)

    def _read_of(self) -> None:
        """ "The side of the sink" is the sink, and "left of" it is near it. "A bar of soap" stays whole."""
        phrase = self._phrase
        if phrase.words and _is_beside(phrase):
            while phrase.words and phrase.words[-1] in _WITH_SIDES:
                phrase.words.pop()
            self._end_phrase()
            self._phrase.relation, self._phrase.is_goal = "near", False
        elif phrase.words and phrase.words[-1] in SIDES | WHEREABOUTS:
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


def _is_beside(phrase: Phrase) -> bool:
    is_in_front = (phrase.words, phrase.determiner) == (["front"], "") and phrase.relation != "on"
    is_to_a_side = phrase.relation == "to" and not {"left", "right"}.isdisjoint(phrase.words)
    return phrase.words[-1] in ("left", "right") or is_in_front or is_to_a_side
