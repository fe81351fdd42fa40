"""Which things a rule is about."""

from functools import lru_cache

from tagmem_ros.language.english import is_a_persons
from tagmem_ros.language.lexicon import ATTRIBUTES, COLOURS
from tagmem_ros.language.meanings import meaning_among
from tagmem_ros.language.names import name_key, plain, singular, words
from tagmem_ros.language.thesaurus import Thesaurus
from tagmem_ros.perception.models.household import THINGS

# How well a rule's subject fits a thing. From 0 to 1, it is the thing's membership of that class.
EXCLUDED, FAINT, IN_PART, MEMBER, COVERED, NAMED = -1.0, 0.04, 0.4, 0.5, 3.0, 4.0

_THINGS = frozenset(singular(name) for names in THINGS for name in names)


def subject_of(name: str) -> str:
    """A rule for "other toys" is one for toys."""
    return singular(name).removeprefix("other ")


class Scopes:
    def __init__(self, thesaurus: Thesaurus) -> None:
        self._thesaurus = thesaurus
        self._is_term = lru_cache(maxsize=4096)(lambda subject: thesaurus.kinds.is_term(subject))
        self.fit = lru_cache(maxsize=16384)(self._fit_of)

    def is_one_thing(self, subject: str) -> bool:
        """A rule for the hairbrush says little of the comb."""
        return subject in _THINGS and self._thesaurus.kinds.is_narrow(subject)

    def may_reach(self, name: str, subject: str) -> bool:
        """Whether a mere resemblance can put a thing under a rule. It cannot make a mug red, or Ann's.

        Nor can it make butter a toiletry, since what is in a household class is known.
        """
        if self._thesaurus.kinds.is_class(subject_of(subject)) and self.fit(name, subject) < FAINT:
            return False
        ours, theirs = words(name), subject_of(subject).split()
        is_narrowed = ATTRIBUTES.intersection(theirs[:-1]).difference(ours) or ours[-1:] == theirs[-1:]
        return not (is_narrowed or is_a_persons(subject) or self.is_one_thing(subject_of(subject)))

    def _fit_of(self, name: str, subject: str) -> float:
        """A name is covered by another word for it, and "red mug" by "mug". Not every mug is a red one."""
        subject, kinds = subject_of(subject), self._thesaurus.kinds
        if name_key(name) == name_key(subject):
            return NAMED
        if kinds.is_class(subject):
            return kinds.membership(name, subject)
        meaning = meaning_among(subject, [plain(name)], self._thesaurus.meant)
        *describing, noun = words(subject) or [""]
        lacking = set() if self._is_term(subject) else set(describing) - set(words(name))
        is_other_word = meaning.names and meaning.sure and not lacking.intersection(meaning.attributes)
        if (is_other_word and words(name)[-1:] != [noun]) or f" {plain(name)}".endswith(f" {subject}"):
            return COVERED
        if COLOURS.intersection(lacking) and COLOURS.intersection(words(name)[:-1]):
            return EXCLUDED
        if words(name)[-1:] == [noun] and not self._is_term(subject):
            return IN_PART if lacking else COVERED
        fit = kinds.membership(name, subject if self._is_term(subject) else noun)
        return fit * IN_PART if lacking else max(fit, IN_PART * bool(meaning.names))
