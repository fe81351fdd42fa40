"""Which words of a name nothing confirms of an object. Pictures confirm a kind and a colour, and no more."""

from collections.abc import Iterator
from itertools import pairwise

from tagmem_ros.language.lexicon import ATTRIBUTES, COLOURS, PORTIONS, UNITS
from tagmem_ros.language.names import name_key, singular, words
from tagmem_ros.language.thesaurus import Thesaurus
from tagmem_ros.language.variants import OWNER, Parts, differ_in_number, parts_of
from tagmem_ros.objects.candidates import Candidate
from tagmem_ros.parameters import PARAMETERS
from tagmem_ros.perception.description import are_rivals, household_noun, usual_name
from tagmem_ros.perception.models.household import NAMES
from tagmem_ros.queries import Item

_IDLE = UNITS | PORTIONS | {"of", "missing", "lost"}  # these say nothing of which one it is
_KINDS = frozenset(map(name_key, NAMES))


def unconfirmed(item: Item, found: Candidate, thesaurus: Thesaurus | None = None) -> list[str]:
    """Whether its looks fit the noun is left to the candidate's chance."""
    said, known = item.name, found.name if found.named else found.track.name
    if item.count == 1 and differ_in_number(said, found.name):
        return [said]
    if not said or item.is_instance or name_key(said) == name_key(known):
        return []
    owned, parts = OWNER.match(said), parts_of(said)
    has_owner = parts_of(known).owner or name_key(said) in _KINDS  # a chef's knife is nobody's
    owner = [owned[0].strip()] if owned and not has_owner and lacking(owned[1], known) else []
    left = lacking(said[owned.end() :] if owned else said, known)
    is_shown = not found.named or found.looks >= PARAMETERS.found
    if parts.head in left and not (is_shown or _is_covered(parts_of(known), parts, thesaurus)):
        return [said]
    left = [word for word in left if word != parts.head]
    if left and (found.looks or _is_synonym(said, known)):
        confirmed = {*_kind(said, thesaurus), *(COLOURS if found.looks else ())}
        left = [word for word in left if word not in confirmed]
    return owner + left


def compounds(name: str, thesaurus: Thesaurus) -> Iterator[tuple[str, str, str]]:
    """Each noun that narrows a name, and the name with and without it: office, office chair, chair.

    A word that no dictionary has, such as "foosball", counts as a noun.
    """
    noun = singular(" ".join(parts_of(name).noun)).split()
    for at, word in enumerate(noun[:-1]):
        if word not in ATTRIBUTES and (thesaurus.is_noun(word) or not thesaurus.is_word(word)):
            yield word, " ".join(noun), " ".join(noun[:at] + noun[at + 1 :])


def lacking(said: str, *known: str) -> list[str]:
    """The words that none of some names has, however those are spaced."""
    theirs = {name_key(word) for name in known for word in words(name)}
    theirs |= {name_key("".join(pair)) for name in known for pair in pairwise(words(name))}
    ours = words(said)
    joined = {word for pair in pairwise(ours) if name_key("".join(pair)) in theirs for word in pair}
    return [
        word
        for word in ours
        if name_key(word) not in theirs and word not in joined and singular(word) not in _IDLE
    ]


def _is_covered(known: Parts, said: Parts, thesaurus: Thesaurus | None) -> bool:
    """A couch is the sofa, but a viola is only like the violin, however near their vectors are."""
    ours, names = " ".join(said.noun), (" ".join(known.noun), known.head)
    is_listed = household_noun(ours) and any(household_noun(n) and not are_rivals(ours, n) for n in names)
    return bool(is_listed or (thesaurus and any(thesaurus.covers(ours, each) for each in names)))


def _is_synonym(said: str, known: str) -> bool:
    """A "sea shell" may be the conch, but a "wine bottle" says more than "bottle"."""
    ours, theirs = parts_of(said), parts_of(known)
    is_listed = household_noun(said) and usual_name(" ".join(ours.noun)) == usual_name(known)
    return bool(is_listed) or name_key(ours.head) != name_key(theirs.head)


def _kind(said: str, thesaurus: Thesaurus | None) -> list[str]:
    """The longest end of a name that is a kind of thing: "wine bottle" of "empty wine bottle"."""
    noun = list(parts_of(said).noun)
    ends = [each[cut:] for each in (words(said), noun) for cut in range(len(each))]
    kinds = (
        end
        for end in ends
        if name_key(" ".join(end)) in _KINDS or (thesaurus and thesaurus.is_noun(" ".join(end)))
    )
    return max(kinds, key=len, default=noun)
