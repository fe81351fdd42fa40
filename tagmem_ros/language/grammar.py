"""The small classes of English words that mark the edges of names."""

import re

from tagmem_ros.language.lexicon import word_set

RELATIONS = {
    word: relation
    for relation, prepositions in {
        "from": "from off out",
        "on": "on onto upon atop at",
        "in": "in into inside within",
        "to": "to toward towards",
        "with": "with containing holding",
        "near": "near beside by next behind under underneath below above between against around "
        "beneath closest closer nearest opposite across alongside",
        "for": "for about through during without than like until except as",
    }.items()
    for word in prepositions.split()
}
DETERMINERS = word_set("the a an my your our his her their its this that these those some any another")
EVERY = word_set("all every each both")
PRONOUNS = word_set("it them they one ones")
SUBJECTS = word_set("i you we he she someone somebody anyone anybody people robot")
NEGATIONS = word_set("not never cannot unable failed fail no longer without")
FUNCTION_WORDS = word_set(
    "am is are was were be been being do does did have has had will would shall should could may might must "
    "where wheres what which who when how why there here me us him myself please kindly thanks thank hey hi "
    "hello ok okay oh um uh so well now just also too again still already ever currently presently right "
    "earlier later before after previously originally initially recently today yesterday ago usually "
    "normally always actually really exactly quickly carefully gently successfully up down back away over "
    "along if whether while since because but or else anymore know remember recall think "
    "let lets able to more instead only very sitting lying laying resting standing hanging located "
    "supposed used meant prior anywhere somewhere lately whereabouts wherever whatever"
)
VERBS = word_set(
    "make kept stay stays need needs want wants wanted ends look looking search show locate hand give "
    "pass open close turn restore clear tidy belong belongs check "
    "keep live lives help start started begin began end ended try tried trying use touch touched handled "
    "handed disposed opened closed shut turned ate eaten"
)
BELONGING = word_set("belong belongs go goes live lives")
SIDES = word_set(
    "side top front back rear left right edge corner middle center centre end bottom rest inside"
)
WHEREABOUTS = word_set("location place position spot home move")
ALSO_NOUNS = word_set("set tap head stack hand end spot store return")
DIRECTIONS = word_set("up down on off")
NUMBERS = {"once": 1, "twice": 2, "thrice": 3, "single": 1, "couple": 2, "dozen": 12}
ADVERB = re.compile(r"\w{2,}(ous|al|ful|ck|ow|te|ent|ant|ct|ve|se|ht|ft|ed|ing|ar|at)ly")

_CLOSED = DETERMINERS.union(EVERY, PRONOUNS, SUBJECTS, FUNCTION_WORDS, RELATIONS)


def is_closed(word: str) -> bool:
    """Whether no name has it."""
    return word in _CLOSED


def is_grammar(word: str) -> bool:
    """Whether the parser gives it any part of its own."""
    return word in _CLOSED or word in VERBS or word in NEGATIONS or word in NUMBERS or word in ("and", "plus")
