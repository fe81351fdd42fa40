"""Sentences for questions, requests and rules, drawn from `wording.yaml`."""

import re
from pathlib import Path
from random import Random

from ruamel.yaml import YAML

from bag_tools.houses.things import Thing

TEMPLATES: dict[str, list[str]] = YAML(typ="safe").load(Path(__file__).with_suffix(".yaml"))
NUMBERS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight")
SYNONYM_RATE = 0.3
TRANSCRIPT_RATE = 0.4
_AGREEMENT = {
    "it": ("it", "them"),
    "they": ("it", "they"),
    "its": ("its", "their"),
    "is": ("is", "are"),
    "was": ("was", "were"),
    "does": ("does", "do"),
    "this": ("this", "these"),
    "s": ("s", ""),
    "es": ("es", ""),
}


def phrase(rng: Random, topic: str, plural: bool = False, /, **fields: str) -> str:
    agreeing = {word: forms[plural] for word, forms in _AGREEMENT.items()}
    return rng.choice(TEMPLATES[topic]).format(**agreeing, **fields)


def about(rng: Random, topic: str, thing: Thing, name: str | None = None) -> str:
    """A question about one thing. Unless given a name, it sometimes uses one that the robot does not."""
    if not name and thing.kind.also and not thing.colour and rng.random() < SYNONYM_RATE:
        name = rng.choice(thing.kind.also)
    return phrase(rng, topic, thing.kind.plural, object=name or thing.name)


def number(rng: Random, count: int) -> str:
    return str(count) if rng.random() < 0.3 else NUMBERS[count]


def spoken(rng: Random, text: str) -> str:
    """As a sentence, or as speech recognition gives it: in lower case, with no punctuation."""
    if rng.random() < TRANSCRIPT_RATE:
        return re.sub(r"[,.:?]", "", text.lower())
    return text[0].upper() + text[1:] + ("" if text.endswith("?") else ".")
