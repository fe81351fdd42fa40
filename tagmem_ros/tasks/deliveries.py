"""Which placings count toward a task. Where a gripper names nothing, the pictures must tell."""

import math
from functools import cache

from tagmem_ros.language.lexicon import is_portable
from tagmem_ros.language.meanings import Synonyms, meaning_among
from tagmem_ros.language.names import name_key, plain
from tagmem_ros.language.variants import may_be_one
from tagmem_ros.objects.observations import State
from tagmem_ros.objects.states import States
from tagmem_ros.objects.tracks import Hop, Track
from tagmem_ros.objects.views import Views
from tagmem_ros.parameters import PARAMETERS, updated
from tagmem_ros.perception.description import are_rivals, household_noun
from tagmem_ros.places.maps import Maps
from tagmem_ros.places.place import Place
from tagmem_ros.store.records import Task

MAX_PLACINGS = 200  # the latest, which are looked at
# By which a request raises the odds that the robot has handled the thing, and the target, that it names.
ASKED_FOR, AIMED_AT = 100, 20
UNSEEN = 0.2  # stands for the chance by sight, where the models cannot tell
UNKNOWN = 0.5


class Deliveries:
    """For one call of `progress`."""

    def __init__(self, states: States, views: Views, maps: Maps, synonyms: Synonyms | None) -> None:
        self._states, self._views, self._maps, self._synonyms = states, views, maps, synonyms
        self._placings = cache(lambda by_model: states.placings(MAX_PLACINGS, by_model=by_model))
        self._put_down = cache(self._read_put_down)

    def unnamed(self, task: Task, since: float, *, by_model: bool) -> list[float]:
        """For each object that this robot has put down without a name, the chance that it counts."""
        tracks, may_be_more = self._put_down(since, by_model)
        chances = [
            self._has_arrived(e, task, since) * self._is_a(e.state, task.object, ASKED_FOR) for e in tracks
        ]
        return chances + [UNKNOWN] * may_be_more

    def _read_put_down(self, since: float, by_model: bool) -> tuple[list[Track], bool]:
        placings = [each for each in self._placings(by_model) if each.stamp >= since]
        own = [each.id for each in placings if not (each.name or each.actor or each.robot)]
        tracks = [Track(self._states, state) for state in self._states.present(own)] if own else []
        return [each for each in tracks if not each.name], bool(own) and len(placings) == MAX_PLACINGS

    def _has_arrived(self, track: Track, task: Task, since: float) -> float:
        """That it is at the target now, and was not when that was asked for."""
        hops = [hop for hop in track.recent if hop.until >= since]
        now, *earlier = (self._is_at_target(hop, task) for hop in hops)
        if hops[-1].stamp < since and (task.target or task.room) and [now, *earlier][-1] > UNKNOWN:
            return 0.0
        has_surely_left = hops[0].is_present and hops[0].state.tie > PARAMETERS.unshown
        return now if has_surely_left else max(now, UNKNOWN * any(each > UNKNOWN for each in earlier))

    def _is_at_target(self, hop: Hop, task: Task) -> float:
        container = next(self._states.containers(hop.state, (hop.until, 0)), None)
        if container and is_portable(task.target):
            return self._is_a(container, task.target, AIMED_AT)
        if hop.status != "there":
            return 0.0
        places = self._maps.places_for(hop.entry)
        sure = places.sureness(hop.place if task.target else Place(hop.room))
        if is_delivered(hop, task, self._synonyms):
            return updated(sure or 1.0, AIMED_AT)
        if is_portable(task.target):
            return 0.0 if self._is_beside(hop, task.target) else UNKNOWN
        is_listed = hop.surface and places.surfaces_named(task.target)
        is_elsewhere = is_listed or not task.target or places.is_room(task.target)
        return (1 - sure) * UNKNOWN if is_elsewhere else UNKNOWN

    def _is_beside(self, hop: Hop, container: str) -> bool:
        """Whether such a container was seen, and the object lies outside all that may be one."""
        here, known = hop.state.position, self._states.current(kind=name_key(household_noun(container)))
        around = [*known, *self._states.current(spot=hop.state.spot)]
        looks = self._states.appearances(
            e for e in around if e.status == "there" and e.track != hop.state.track
        )
        things = [look.summary for look in looks.values()]
        fits = zip(things, self._views.recognise(container, things), strict=True)
        bodies = [(e.position, max(e.extent or (0,)) / 2) for e, fit in fits if fit >= PARAMETERS.guess]
        return bool(here and bodies and all(at and math.dist(here[:2], at[:2]) > size for at, size in bodies))

    def _is_a(self, state: State, name: str, odds: float) -> float:
        if not name or state.label or state.name:
            return float(not name or names(name, [state.label, state.name], None))
        if state.vote and state.sure >= UNKNOWN:
            is_so = names(name, [state.vote], None) or may_be_one(name, state.vote)
            if is_so or are_rivals(name, state.vote) or not state.views:
                return updated(state.sure, odds) if is_so else 1 - state.sure
        if not (look := self._states.appearances([state]).get(state.id)):
            return UNKNOWN
        (looks,) = self._views.recognise(name, [look.summary])
        # What the models cannot make out, such as a "part 7", they do not dispute.
        tie = 1.0 if state.is_seen else state.tie
        looks = max(looks, UNSEEN * (not household_noun(name)))
        return updated(tie * looks + (1 - tie) * UNSEEN, odds)


def certain(chances: list[float], needed: float) -> int | None:
    """How many of them are so, if that is beyond doubt. More than are `needed` cast no doubt on it."""
    likely = sorted((each for each in chances if each > UNKNOWN), reverse=True)
    if len(likely) >= needed and math.prod(likely[: max(int(needed), 0)]) >= PARAMETERS.found:
        return max(sum(each >= PARAMETERS.found for each in likely), int(needed))
    return len(likely) if math.prod(max(each, 1 - each) for each in chances) >= PARAMETERS.found else None


def is_delivered(hop: Hop, task: Task, synonyms: Synonyms | None) -> bool:
    """What lies in the basket stays delivered while the basket is carried."""
    is_riding = hop.verb == "carry" and names(task.target, [hop.container], synonyms)
    return (is_riding and hop.held) or (hop.status == "there" and (is_riding or is_at(hop, task, synonyms)))


def is_at(hop: Hop, task: Task, synonyms: Synonyms | None) -> bool:
    is_in_room = not task.room or not hop.room or names(task.room, [hop.room], None)
    spots = [hop.container, hop.surface, hop.room, f"{hop.room} {hop.surface}"]
    return is_in_room and (not task.target or names(task.target, spots, synonyms))


def names(phrase: str, known: list[str], synonyms: Synonyms | None) -> bool:
    return bool(meaning_among(phrase, [plain(name) for name in known if plain(name)], synonyms).names)
