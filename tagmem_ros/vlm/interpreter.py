"""A language model as a front end: one call turns a sentence in any language into a Query."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from pydantic import Field

from tagmem_ros.language.names import name_key
from tagmem_ros.language.periods import period_of
from tagmem_ros.language.place_lists import PlaceLists, quoted
from tagmem_ros.parameters import PARAMETERS
from tagmem_ros.queries import MAX_ITEMS, Asks, Item, Landmark, Query, Relation, When
from tagmem_ros.store.records import Name
from tagmem_ros.vlm.client import Form, at_most
from tagmem_ros.vlm.provider import Prompt

INSTRUCTIONS = Path(__file__).with_suffix(".txt").read_text(encoding="utf-8")

MAX_NAMES = 1000  # that are shown
MAX_PARTS = 8  # landmarks, or unread parts


class _Item(Form):
    name: Name = Field(description="in the singular")
    count: int = Field(1, ge=0, le=MAX_ITEMS, description="how many are wanted; 0 for all of them")
    extreme: Literal["none", "nearest", "farthest", "biggest", "smallest"] = "none"


class _Landmark(Form):
    relation: Relation
    name: Name


class Interpretation(Form):
    items: list[_Item] = at_most(MAX_ITEMS)
    asks: Asks
    when: When
    landmarks: list[_Landmark] = at_most(MAX_PARTS)
    actor: Name = Field("", description="who did it, if that is said: robot, someone, me, or a name")
    verb: Name = Field("", description="what was done in the past, if that is said: take, water, see, move")
    time: Name = Field("", description='as in "yesterday morning", "since 9 am" or "2 hours ago", if any')
    changed: bool = Field(False, description="it is about things that came, moved or went")
    out_of_place: bool = Field(False, description="it is about things that are not where they belong")
    unread: list[Name] = at_most(MAX_PARTS)
    probability: float = Field(0.0, ge=0, le=1, description="from 0 to 1, that this is what was meant")

    def query(self, sentence: str, now: float) -> Query:
        """What the model doubts stays unread, so that no answer to it is `found`."""
        period = period_of(self.time.lower(), now)
        doubts = [*self.unread, "" if period else self.time, sentence * (self.probability < PARAMETERS.found)]
        return Query(
            items=tuple(
                Item(each.name, each.count or None, extreme="" if each.extreme == "none" else each.extreme)
                for each in self.items[:MAX_ITEMS]
                if name_key(each.name)
            ),
            asks=self.asks,
            when=self.when,
            landmarks=tuple(Landmark(e.relation, e.name) for e in self.landmarks if name_key(e.name)),
            actor=self.actor,
            verb=self.verb,
            period=period,
            changed=self.changed,
            out_of_place=self.out_of_place,
            unread=tuple(filter(None, doubts)),
            text=sentence,
        )


def prompt(sentence: str, things: Sequence[str], places: PlaceLists) -> Prompt:
    names = quoted(sorted(set(things))[:MAX_NAMES])
    return Prompt(INSTRUCTIONS, (f"{places}\nThings: {names}\n\nSentence: {quoted(sentence)}",))
