"""What rooms and surfaces share on their way to a name: votes, labels, the last survey, and numbers."""

import itertools
import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
from shapely import Polygon, STRtree

from tagmem_ros.language.names import name_key
from tagmem_ros.places.labels import Label
from tagmem_ros.places.survey.classifier import Scores, odds_for
from tagmem_ros.places.survey.planes import SAME_HEIGHT
from tagmem_ros.store.places import NamedBy, Site, Surface

SAME, UNCHANGED = 0.5, 0.92  # the share of the smaller outline, and of both, that two surveys have in common
LOYAL = 1.0  # logits for the name that a place has
INDEPENDENT = 3  # the most votes that count in full
OUTVOTED = 2.0  # logits by which the local models can rule out a name, once a larger one has looked
CLUTTER = "box"  # what a vote for no surface counts for


@dataclass(eq=False)
class Draft:
    outline: Polygon
    height: float = 0.0
    name: str = ""
    named_by: NamedBy = "nobody"
    lead: float = 0.0
    earlier: Site | None = None  # in the last survey
    labels: list[Label] = field(default_factory=list)  # by people and reports
    votes: list[Label] = field(default_factory=list)  # by models

    def add(self, label: Label) -> None:
        if label.chance:
            (self.votes if label.named_by == "model" else self.labels).append(label)

    def weighed(self, scores: Scores, names: Sequence[str]) -> Scores:
        """With the votes on it. One model's errors repeat, so many votes count as a few."""
        keys, logits = np.array(list(map(name_key, names))), np.zeros(len(names))
        for vote in self.votes:
            logits += odds_for(vote.chance) * (keys == name_key(vote.name or CLUTTER))
        floor = scores.max() - OUTVOTED if self.votes else -np.inf
        return np.asarray(np.maximum(scores, floor) + logits * min(INDEPENDENT / max(len(self.votes), 1), 1))

    def loyalty(self, names: Sequence[str]) -> Scores:
        known = _stem(self.earlier.name) if self.earlier else None
        return np.array([LOYAL if name and _stem(name) == known else 0.0 for name in names])

    @property
    def former(self) -> list[str]:
        """Of one that a person has named."""
        names = [each.name for each in self.labels]
        names += [self.earlier.name, *self.earlier.former] if self.earlier else []
        others = {name for name in names if name_key(name) != name_key(self.name)}
        return sorted(others) if self.named_by == "person" else []

    @property
    def fields(self) -> dict[str, object]:
        """Those of a Site."""
        return {
            "name": self.name,
            "named_by": self.named_by,
            "polygon": np.round(self.outline.exterior.coords[:-1], 2).tolist(),
            "former": self.former,
            "lead": self.lead,
        }


def take_labels(drafts: Sequence[Draft]) -> None:
    """A name outlasts its forgotten labels, but goes with those that a loop closure has moved."""
    labelled = {name_key(label.name) for each in drafts for label in each.labels}
    for draft in drafts:
        told, old = [each.name for each in draft.labels if each.named_by == "person"], draft.earlier
        lasts = old.named_by if old and _stem(old.name) not in labelled else None
        if told:
            draft.name, draft.named_by = told[-1], "person"
        elif old and (lasts == "person" or (lasts == "report" and not draft.labels)):
            draft.name, draft.named_by = old.name, old.named_by
        elif draft.labels:
            draft.name, draft.named_by = Counter(e.name for e in draft.labels).most_common(1)[0][0], "report"


def recognise(drafts: Sequence[Draft], earlier: Iterable[Site]) -> None:
    """Each is the earlier one that it has most in common with, and keeps that outline if it is much alike."""
    sites = [each for each in earlier if each.outline]
    tree, pairs = STRtree([each.outline.buffer(0) for each in sites if each.outline]), []
    heights = [each.position[2] if isinstance(each, Surface) and each.position else 0.0 for each in sites]
    for draft in drafts:
        new = draft.outline.buffer(0)
        for index in tree.query(new):
            old = tree.geometries[index]
            common = new.intersection(old).area
            if abs(draft.height - heights[index]) <= SAME_HEIGHT and common > SAME * min(new.area, old.area):
                pairs.append((common / (new.area + old.area - common), draft, index))
    taken = set()
    for share, draft, index in sorted(pairs, key=lambda pair: -pair[0]):
        if not draft.earlier and index not in taken:
            taken.add(index)
            draft.earlier, draft.height = sites[index], heights[index]
            draft.outline = sites[index].outline if share >= UNCHANGED else draft.outline


def tell_apart(
    drafts: Sequence[Draft], kind: str, taken: Iterable[str], shared: Collection[str] = ()
) -> None:
    """Namesakes get numbers, and keep them. What reports or the file call alike stays so, as do `shared`."""
    fixed = {e for e in drafts if e.named_by in ("file", "report") or e.name in shared}
    keys = {name_key(name) for name in (*taken, *(each.name for each in fixed))}
    retired = {name_key(name) for each in drafts for name in each.former}  # rules may still mean these

    def kept(draft: Draft) -> str:
        old = draft.earlier.name if draft.earlier else ""
        return old if name_key(draft.name or kind) == _stem(old) else ""

    def turn(draft: Draft) -> tuple[bool, ...]:
        return draft.named_by != "person", not kept(draft), name_key(kept(draft)) != name_key(draft.name)

    for draft in sorted(drafts, key=turn):
        if draft not in fixed:
            used = keys if draft.named_by == "person" else keys | retired
            numbered = (f"{draft.name or kind} {n}" for n in itertools.count(2 if draft.name else 1))
            wishes = (draft.name, kept(draft)) if draft.named_by == "person" else (kept(draft), draft.name)
            draft.name = next(e for e in itertools.chain(wishes, numbered) if e and name_key(e) not in used)
            keys.add(name_key(draft.name))


def _stem(name: str) -> str:
    return name_key(re.sub(r" \d+$", "", name))
