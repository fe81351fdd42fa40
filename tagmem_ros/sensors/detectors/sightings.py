"""Of all that a detector says thirty times a second, the little that is news: `see` and `miss` actions."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import product
from typing import NamedTuple

from tagmem_ros.objects.associate import SAME_SPOT
from tagmem_ros.store.records import Action, Point, Pose

ALONE = 1.5  # seconds without a look, after which the next needs no second one to bear it out
STILL = 0.12  # metres that a thing at rest may seem to move between two looks
ERROR = 0.05  # metres by which a position may be off, for each metre from the robot
SAME_STAND = 1.0  # metres that the robot may move, and still have the view that it had
NEARER = 0.6  # of the distance that a thing was told from: a view from there is news
GONE = 5.0  # seconds for which a thing must fail to show
UNPLACED = 0.5  # of its score, for a thing that may be anywhere in view
MEMORY = 0.9  # of a label's votes are left after each look
REMEMBERED = 2000  # things


class Sighting(NamedTuple):
    name: str
    score: float
    position: Point | None
    pose: Pose | None  # the robot's

    @property
    def distance(self) -> float:
        return self.away_from(self.pose)

    def away_from(self, pose: Pose | None) -> float:
        return math.dist(self.position[:2], (pose.x, pose.y)) if self.position and pose else 0.0

    def is_seen_from(self, pose: Pose | None) -> bool:
        return (
            not (pose and self.pose) or math.hypot(pose.x - self.pose.x, pose.y - self.pose.y) <= SAME_STAND
        )

    def gap(self, new: "Sighting", slack: float) -> float:
        """How far off a later one is. Up to 1, it may be of the same thing."""
        if not new.position:
            return 1.0 if self.is_seen_from(new.pose) else math.inf
        reach = slack + ERROR * max(self.distance, new.distance)
        return math.dist(self.position, new.position) / reach if self.position else math.inf

    def action(self, verb: str, stamp: float, pose: Pose | None) -> Action:
        confidence = round(self.score * (1 if self.position else UNPLACED), 3)
        return Action(
            stamp=stamp,
            verb=verb,
            object=self.name,
            position=self.position,
            confidence=confidence,
            pose=pose,
            source="vision",
        )


@dataclass(eq=False)
class _Told:
    sighting: Sighting
    stamp: float = -math.inf
    unseen_since: float = math.inf
    votes: dict[str, float] = field(default_factory=dict)  # for each label that it has had

    def is_outvoted(self, name: str) -> bool:
        """Counts one more look that gives it this label."""
        votes = self.votes or {self.sighting.name: 2.0}  # the two looks that it was told after
        self.votes = votes = {label: MEMORY * count for label, count in votes.items() if count > 0.01}
        votes[name] = votes.get(name, 0.0) + 1
        return votes[name] > 2 * votes.get(self.sighting.name, 0.0)


class Sightings:
    """One detector's. A thing counts once two looks in a row show it at one spot, which no flicker does."""

    def __init__(self, refresh: float, earlier: Iterable[Action]) -> None:
        """`earlier` are the sightings of earlier runs that still stand."""
        self._refresh = refresh
        self._told = [
            _Told(Sighting(each.object, each.confidence, each.position, each.pose)) for each in earlier
        ]
        self._inherited = set(self._told)
        self._last: list[Sighting] = []
        self._looked = -math.inf

    def renew(self) -> None:
        """Something was done, so whatever shows next is news."""
        for told in self._told:
            told.stamp = -math.inf

    def take_back(self, stamp: float, pose: Pose | None) -> list[Action]:
        """The positions that this run has told are wrong."""
        wrong = [told.sighting for told in self._told if told not in self._inherited]
        self._told, self._last = [told for told in self._told if told in self._inherited], []
        return [each.action("miss", stamp, pose) for each in wrong if each.position]

    def look(
        self, stamp: float, pose: Pose | None, seen: list[Sighting], shows: Callable[[Point], bool]
    ) -> Iterator[Action]:
        """`shows` tells whether the detector would have seen what lay at a position."""

        def miss(told: _Told) -> Action:
            self._told.remove(told)
            return told.sighting.action("miss", stamp, pose)

        is_alone, last = abs(stamp - self._looked) > ALONE, self._last
        self._looked, self._last, pairs = stamp, seen, self._paired(seen, pose)
        # A thing keeps the label that it has had most. One whose label is outvoted is told anew.
        for number, thing in list(pairs.items()):
            if thing.is_outvoted(seen[number].name):
                yield miss(pairs.pop(number))
            else:
                seen[number] = seen[number]._replace(name=thing.sighting.name)
        yield from map(miss, self._gone(stamp, pose, set(pairs.values()), shows, is_alone=is_alone))
        for number, new in enumerate(seen):
            if not is_alone and not any(old.name == new.name and old.gap(new, STILL) <= 1 for old in last):
                continue
            if told := pairs.get(number):
                old = told.sighting
                is_due = abs(stamp - told.stamp) >= self._refresh or new.distance < NEARER * old.distance
                if not is_due or (old.position and not new.position):
                    continue
                self._told.remove(told)
                if old.position and new.position and math.dist(old.position, new.position) > SAME_SPOT:
                    yield old.action("miss", stamp, pose)  # or it would get a twin
            self._told.append(_Told(new, stamp, votes=told.votes if told else {}))
            yield new.action("see", stamp, pose)
        del self._told[:-REMEMBERED]

    def _paired(self, seen: list[Sighting], pose: Pose | None) -> dict[int, _Told]:
        """By each sighting's number, what was told of that thing. The nearest pairs of one label go first."""
        reach = 2 * (max((new.distance for new in seen), default=0.0) + SAME_STAND)
        near = [t for t in self._told if t.sighting.is_seen_from(pose) or t.sighting.away_from(pose) <= reach]
        gaps = []
        for (number, new), told in product(enumerate(seen), near):
            is_renamed = told.sighting.name != new.name
            gap = told.sighting.gap(new, STILL / 2 if is_renamed else SAME_SPOT)
            if gap <= 1 and (new.position or not is_renamed):
                gaps.append((is_renamed + gap, number, told))
        pairs: dict[int, _Told] = {}
        for _, number, told in sorted(gaps, key=lambda each: each[0]):
            if number not in pairs and told not in pairs.values():
                pairs[number] = told
        return pairs

    def _gone(
        self,
        stamp: float,
        pose: Pose | None,
        present: set[_Told],
        shows: Callable[[Point], bool],
        *,
        is_alone: bool,
    ) -> list[_Told]:
        """Only from where a thing was seen is it sure that no wall is in the way."""
        for told in self._told:
            old = told.sighting
            if told in present or not (old.position and old.is_seen_from(pose) and shows(old.position)):
                told.unseen_since = math.inf
            else:
                told.unseen_since = stamp if is_alone else min(told.unseen_since, stamp)
        return [told for told in self._told if stamp - told.unseen_since >= GONE]
