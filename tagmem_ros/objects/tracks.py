"""A track is one physical object, and a hop is that object at one place."""

from __future__ import annotations

import itertools
import math
import re
from collections.abc import Callable, Hashable, Iterator
from copy import copy
from functools import cached_property
from itertools import islice, takewhile
from typing import Any, NamedTuple, TypeVar, cast

from tagmem_ros.language.names import plain
from tagmem_ros.objects.appearance import Appearance
from tagmem_ros.objects.observations import END, Moment, State, Status
from tagmem_ros.objects.states import VISITS, States, Visit, carried
from tagmem_ros.places.place import Place
from tagmem_ros.store.detections import PER_FACT, Detection
from tagmem_ros.store.records import Source

RECENT = 12  # hops
TIED = 0.7  # the chance that an earlier hop is of this object, from which its views tell what that is
APART = 1.0  # metres between two places that have no names

T = TypeVar("T")

_MADE = re.compile(r"(.*)#(\d{1,12})(?:\.(\d{1,6})|(\+*))")


class Hop(NamedTuple):
    """From `stamp` to `until`. Unless its status is "there", its place is where the object last was."""

    stamp: float
    until: float
    verb: str  # what began it: pick, place, see, miss, give, or carry when its container moved
    actor: str
    source: Source
    entry: int
    room: str
    surface: str
    container: str
    status: Status
    state: State  # after the last observation behind it
    begun_by: str = ""  # the robot whose report or view began it, if another one's did

    @property
    def place(self) -> Place:
        return Place(self.room, self.surface, self.container)

    @property
    def held(self) -> bool:
        return self.status == "held"

    @property
    def is_present(self) -> bool:
        return self.status in ("there", "held")

    @property
    def robot(self) -> str:
        """That last told of it, if another one did."""
        return self.state.robot

    @property
    def handler(self) -> str:
        """The other robot that did this with its own gripper, if one did."""
        return "" if self.actor or self.verb in ("see", "miss") else self.begun_by

    @property
    def last_known(self) -> float:
        return max(self.stamp, self.state.seen)

    def is_apart_from(self, other: Hop) -> bool:
        """By their places' names, and by their positions where a room or a surface is unknown."""
        here, there = self.state.position, other.state.position
        is_named = self.room and self.surface and other.room and other.surface
        if here and there and not is_named and math.dist(here, there) > APART:
            return True
        return not self.place.agrees_with(other.place)


class Track:
    """Made from its present state. Threads share it, so it never changes."""

    def __init__(self, states: States, state: State) -> None:
        self._states, self.state = states, state
        self._kept: dict[tuple[Hashable, ...], Any] = {}
        self._inherited: dict[tuple[Hashable, ...], Any] = {}
        self._visits: list[Visit] = []  # newest first
        self.name, self.mover = state.label or state.name, state.mover

    def kept(self, work: Callable[..., T], *arguments: Hashable) -> T:
        """The result of `work(self, *arguments)`, which must depend only on this track's past."""
        if (key := (work, *arguments)) not in self._kept:
            self._kept[key] = self._inherited.get(key) or work(self, *arguments)
        return cast(T, self._kept[key])

    def inherit(self, earlier: Track) -> None:
        """From itself at an earlier state: its visits, and what was kept of the hops that had ended."""
        self._visits = earlier._visits
        for key, result in earlier._kept.copy().items():
            if any(isinstance(each, Hop) and each.until < math.inf for each in (result, *key)):
                self._inherited[key] = result

    def called(self, name: str) -> Track:
        track = copy(self)
        track.name = name
        return track

    def parts(self) -> Iterator[State]:
        """The last state of each of its chains, newest first. An unreported move starts a new chain."""
        part: State | None = self._latest
        while part:
            yield part
            part = self._ended_by(part.continues)

    @cached_property
    def chains(self) -> list[int]:
        """Those of its parts, and the second tracks that it has had. They grow with its age."""
        return self._states.chains(self.state.track)

    @cached_property
    def now(self) -> Hop:
        return next(self._hops(math.inf))

    @cached_property
    def recent(self) -> list[Hop]:
        """Newest first."""
        return list(islice(self.hops(), RECENT))

    @cached_property
    def previous(self) -> Hop | None:
        """The last hop at the place before the last move."""
        if self.now.status != "there":
            return self.now
        return next((hop for hop in self.hops() if hop.is_apart_from(self.now)), None)

    @cached_property
    def appearance(self) -> Appearance | None:
        """How it looked when it was last seen."""
        return self._states.appearances([self.state]).get(self.state.id)

    @cached_property
    def looks(self) -> Detection | None:
        """As if one picture showed it where it was last seen, as well as any at its latest places did."""
        if not (self.appearance and (self.mover or self.state.continues)):
            return self.appearance.summary if self.appearance else None
        seen = [self.appearance_at(hop) for hop in self.recent if self.tie_to(hop) >= TIED]
        views = {view.id: view for look in (*seen, self.appearance) if look for view in look.views}
        best = Appearance(views[id] for id in sorted(views)).summary
        return self.appearance.summary._replace(vector=best.vector, traits=best.traits, weight=best.weight)

    @cached_property
    def instance(self) -> str:
        """The id that a report gave it. Else one is made from its first observation."""
        if self.state.instance:
            return self.state.instance
        first = self._states.origin(self._oldest.track) or self._oldest
        entry, number = divmod(first.id, PER_FACT)
        if first.source == "vision":
            return f"seen#{entry}.{number}"
        twins = _begun_by(self._states, entry, _stem(first)) if number else [first]
        return f"{_stem(first)}#{entry}" + "+" * (twins.index(first) if first in twins else 0)

    def appearance_at(self, hop: Hop) -> Appearance | None:
        is_last = hop.state.is_seen and hop.state.views == self.state.views
        return self.appearance if is_last else self._states.appearance_at(hop.state)

    def tie_to(self, hop: Hop) -> float:
        """The chance that the moves since a hop were all of one object, and that the hop itself is."""
        since = takewhile(lambda each: each.stamp > hop.stamp, self.recent if hop != self.now else ())
        moves = [each for each in since if not each.held or each == self.now]
        is_told = hop.until == math.inf and (hop.held or not hop.state.is_seen)
        return math.prod(each.state.tie for each in moves) * (hop.state.tie if is_told else 1.0)

    def visits(self) -> list[Visit]:
        """The latest, oldest first."""
        if known := self._visits:
            runs = iter([self._states.visits(self.state.track, (known[0].stamp, known[0].id)), known])
        else:
            runs = (self._states.visits(part.track) for part in self.parts())
        visits = self._visits = list(islice(itertools.chain.from_iterable(runs), VISITS))
        return sorted(visits, key=lambda each: (each.stamp, each.id))  # a chain may be older than its hop

    def first(self, since: float = 0.0) -> Hop | None:
        """The first hop at which it was known to be, from a stamp on."""
        for part in self._parts_since(since):
            state = self._states.after(part.track, (since, 0))
            while state and state.status not in ("there", "held"):
                state = self._states.after(part.track, state.moment, arrives=True)
            if state:
                end = self._states.after(part.track, state.moment, arrives=True)
                if end and end.verb == "pick" and end.surface and not state.surface and state.verb == "see":
                    state = end  # it says more
                return self.hop_of(state.track, state.moment)
        return None

    def hop_of(self, chain: int, moment: Moment) -> Hop:
        """That which an observation is in."""
        last = self._states.before(chain)
        part = last and last.status == "merged" and self._ended_by(last.id)
        end = self._states.after(chain, moment, arrives=True)
        hops = self._hops_of(part or self._latest, end.moment if end else END)
        return next(hop for hop in hops if hop.stamp <= moment[0])

    def hops(self, until: float = math.inf) -> Iterator[Hop]:
        """Those that began up to a stamp, newest first."""
        if until == math.inf:
            yield self.now
        yield from islice(self._hops(until), until == math.inf, None)

    def _hops(self, until: float) -> Iterator[Hop]:
        end = math.inf
        for number, part in enumerate(self.parts()):
            for hop in self._hops_of(part, END if until == math.inf else (until, 1 << 62)):
                if number and hop.state.id == part.id and hop.status == "missing":
                    continue  # that it had left says nothing more, once it is known where it went
                yield hop._replace(until=min(hop.until, end)) if number else hop
                end = hop.stamp

    @cached_property
    def _latest(self) -> State:
        return self._states.revisited(self.state)

    @cached_property
    def _oldest(self) -> State:
        return self._ended_by(self.state.root) or self.state

    def _ended_by(self, merged: int) -> State | None:
        end = merged and self._states.get(merged)
        return self._states.before(end.track, end.moment) if end else None

    def _parts_since(self, stamp: float) -> Iterator[State]:
        """Oldest first. That one comes twice, as it mostly spares reading the others."""
        yield self._oldest
        yield from reversed([*takewhile(lambda part: part.stamp >= stamp, self.parts())])

    def _hops_of(self, part: State, end: Moment) -> Iterator[Hop]:
        """What is in a container has a hop for each of the container's, which is in no row of its own."""
        states = self._states
        state = part if part.moment < end else states.before(part.track, end)
        while state:
            containers = list(states.containers(state, end))
            own = states.arrival(state)
            began = max([own, *map(states.arrival, containers)], key=lambda each: each.moment)
            verb, here = began.verb, carried(state, containers)
            if began is not own:
                verb, outer = "carry", containers[-1]
                shared = ("x", "y", "z", "radius", "entry", "absence", "robot")
                told = {name: getattr(outer, name) for name in shared}
                is_seen = state.is_seen and state.seen > began.stamp
                here = here._replace(seen=max(here.seen, outer.seen), is_seen=is_seen, **told)
            start = (verb, began.actor, began.source, began.id // PER_FACT)
            yield Hop(began.stamp, end[0], *start, *here.place, here.status, here, began.robot)
            end = began.moment
            state = states.before(part.track, end)


def made_by(states: States, instance: str) -> State | None:
    """The observation that an instance was made from. So it holds whatever is later learnt of the track."""
    if not (made := _MADE.fullmatch(instance)):
        return None
    stem, entry, number, marks = made.groups()
    if number is not None:
        return states.get(int(entry) * PER_FACT + int(number)) if stem == "seen" else None
    named = [state for state in states.of_entry(int(entry)) if _stem(state) == stem or not stem]
    return next(iter(_begun_by(states, int(entry), stem)[len(marks) :] or named), None)


def _begun_by(states: States, entry: int, stem: str) -> list[State]:
    named = [state for state in states.of_entry(entry) if _stem(state) == stem]
    return [state for state in named if not states.before(state.track, state.moment)]


def _stem(state: State) -> str:
    return plain(state.known_as).replace(" ", "_")
