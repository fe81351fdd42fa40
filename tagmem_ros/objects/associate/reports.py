"""Which object a report or a remark is of.

Each candidate gets the odds that it is the object, against that being a new one, from its name, its place
and its looks. The best odds above 1 win.
"""

import math
from collections.abc import Iterator

from tagmem_ros.language.names import name_key, plain
from tagmem_ros.language.variants import differ_in_number, is_variant, may_mean, parts_of
from tagmem_ros.objects import belief
from tagmem_ros.objects.appearance import VIEWS, Appearance
from tagmem_ros.objects.associate import IN_CELL, SAME_SPOT, TWINS
from tagmem_ros.objects.instances import owned
from tagmem_ros.objects.observations import Observation, State, in_hand_of, spot_inside
from tagmem_ros.objects.revisions import Revision
from tagmem_ros.objects.states import carried
from tagmem_ros.objects.tracks import made_by
from tagmem_ros.objects.views import AFTER, View, Views
from tagmem_ros.places.place import Place, spot_of
from tagmem_ros.store.detections import Detection

# The odds of a report's object by its place, if it has the very name. Only their order matters, and which
# of them stay above 1 under a looser name.
AT_PLACE, FOUND_AGAIN, IN_SIGHT, MISSING, AS_SAID, ELSEWHERE = 100.0, 20.0, 5.0, 2.9, 2.8, 2.0
VARIANT, KIN, UNNAMED = 0.6, 0.55, 0.3  # what is left of them for a "gray knife", a "butter knife", no name
# Seconds after which a namesake at another place is more likely the same object than a twin: one look around
# for what was only seen, and one chore for what was handled.
TWIN_IF_SEEN, TWIN_IF_HANDLED = 30.0, belief.HOUR

RECOGNISED = 0.25  # how well a thing that was only seen must fit a report, to be its object
PLAUSIBLE = 0.1  # and a thing that turns up where a report puts the object
SAME_OBJECT = 0.76  # cosine between views at two places
VANISHED = 0.55  # the least chance that a thing was picked, if it shows just before that and not after
CLEARER = 0.3  # is added to that for the clearest, which the detector seldom misses by chance


class Reports:
    def __init__(self, views: Views) -> None:
        self._views = views

    def reported(self, at: Revision, new: Observation) -> State | None:
        """The object that it is of, if no instance tells."""
        is_in_hand = new.verb in ("place", "give")
        spot = in_hand_of(at.robot) if is_in_hand else spot_of(new.place)
        # No odds are better than those of the last namesake at that very spot, so no other need be read.
        if new.name and (is_in_hand or not new.place.container):
            for last in at.current(1, name_key=name_key(new.name), spot=spot):
                if self._odds(at, last, new) >= AT_PLACE:
                    return last
        known = namesakes(at, new, spot) + (at.current(spot=spot) if is_in_hand else [])
        odds = [(self._odds(at, state, new, len(known)), state) for state in known]
        if not is_in_hand and max([0, *(each for each, _ in odds)]) < IN_SIGHT:
            odds += [(IN_SIGHT + fit, state) for fit, state in self._in_sight(at, new) if fit >= RECOGNISED]
        best, state = max(odds, key=lambda each: (each[0], each[1].told, each[1].id), default=(0, None))
        return state if best > 1 else None

    def missed(self, at: Revision, new: Observation, known: State | None) -> list[State]:
        """The objects that a miss says are gone. `known` is that of its instance."""
        if known and self.is_called(at, known, new.name):
            return [known] if known.place.agrees_with(new.place) else []
        named = [state for state in namesakes(at, new, spot_of(new.place)) if _has_name(state, new.name)]
        if new.instance:  # then only another robot's can be meant
            return [state for state in named if state.robot != at.robot and is_at(state, new.place)][:1]
        if new.is_measured and (position := new.position):
            gaps = [(math.dist(s.position, position), s) for s in named if s.position and s.status == "there"]
            return [state for gap, state in sorted(gaps)[:1] if gap <= SAME_SPOT + state.radius]
        gone = [state for state in named if state.status == "there" and is_at(state, new.place)]
        gone += [state for _, state in self._in_sight(at, new) if self.is_called(at, state, new.name)]
        # Without a surface, it means the place that a find would have given.
        return gone if new.place.surface else gone[:1]

    def is_called(self, at: Revision, state: State, name: str) -> bool:
        """Whether a name is the object's, and not that of something which it only resembles."""
        if not name or any(may_mean(name, own) for own in (state.name, state.label) if own):
            return True
        at.note(f"name_key {name_key(name)}")
        look = at.states.appearances([state]).get(state.id)
        if look is None:
            return False
        (named,), (usual,) = (self._views.recognise(each, [look.summary]) for each in (name, state.kind))
        return named >= 0.5 and named * (1 - usual) >= usual * (1 - named) / 2  # half its kind's odds

    def _odds(self, at: Revision, state: State, new: Observation, rivals: int = 1) -> float:
        return _by_name(state, new) * _by_place(at, state, new, rivals)

    def _in_sight(self, at: Revision, new: Observation) -> list[tuple[float, State]]:
        """What was seen where a report is, the likeliest to be its object first.

        That is what looks like its name, lies at its position, or is gone just after a pick.
        """
        if new.is_definite is not None or not at.states.detections.any():
            return []
        before, after = self._views.around(at.stamp, at.robot)
        cells = [new.cell] if new.position else []
        if before and not cells and not (new.place.surface and before.knows_surfaces):
            cells = before.cells
        near = [state for cell in cells for state in at.current(IN_CELL, visible_in=cell)]
        states = [
            state
            for state in dict.fromkeys([*at.current(IN_CELL, spot=spot_of(new.place)), *near])
            if state.is_seen and not (state.name and new.name) and state.place.agrees_with(new.place)
        ]
        looks = at.states.appearances(states)
        states = [state for state in states if state.id in looks]
        things = [looks[state.id].summary for state in states]
        fits = []
        for state, thing, fit in zip(states, things, self._views.recognise(new.name, things), strict=True):
            if new.position and thing.position:
                apart = math.dist(new.position, thing.position)
                fit = fit + 0.5 - apart / 2 if apart <= SAME_SPOT else 0.0
            absence = self._views.absence(after.sight, thing) if after and new.verb == "pick" else 1.0
            gone, weight = belief.gone(absence), looks[state.id].weight
            if after and before and new.verb == "pick" and state.seen >= before.stamp:
                missed = VANISHED + CLEARER * min(weight / VIEWS, 1)
                gone = 1 - (1 - gone) * (1 - missed * after.sight.may_show(thing.position))
            fit = fit + gone * min(weight, 0.5) if absence else fit / 5
            fits.append((fit * (1 - state.gone), state))
        return sorted(fits, reverse=True)


def as_told(views: Views, state: State, look: Appearance | None, view: View) -> Iterator[tuple[int, float]]:
    """The detections that may be an object not yet seen where it was reported, each with its fit."""
    there = {n: each for n, each in enumerate(view.sight.detections) if _is_as_told(state, each, view)}
    for number, fit in zip(there, views.recognise(state.known_as, [*there.values()]), strict=True):
        if look and (likeness := look.likeness(there[number])) >= SAME_OBJECT:
            fit += likeness / 2
        if state.position and (state.name or not look):
            fit += 0.3
        if state.position and state.position == there[number].position:  # it is what a placing changed
            yield number, 100.0
        elif fit >= PLAUSIBLE:
            yield number, fit / 100  # less than that of any track which was seen there


def by_instance(at: Revision, new: Observation) -> tuple[Observation, State | None]:
    """The object that a report's instance means. One that the memory made is no id to keep."""
    if not new.instance:
        return new, None
    first = made_by(at.states, new.alias if at.robot else new.instance)
    if first and first.moment < at.now:
        last = at.states.last(first.track, at.now)
        for key in {f"name_key {first.name_key}", f"kind {last and last.kind}"}:
            at.note(key)
        return new._replace(instance=""), last and carried(last, at.containers(last))
    # Ids such as "1" may be counted for each name.
    known = at.current(instance=new.instance)
    return new, next((s for s in known if not (new.name and s.name) or _has_name(s, new.name)), None)


def namesakes(at: Revision, new: Observation, spot: str = "") -> list[State]:
    """The tracks that have a report's name, or a longer or shorter one. Those at a `spot` come first."""
    if not new.name:
        return []
    spot = spot_inside(new.place.container) if new.inside and spot else spot
    known = at.current(TWINS, name_key=name_key(new.name))
    if spot and len(known) == TWINS:
        known = at.current(TWINS, name_key=name_key(new.name), spot=spot) + known
    known += at.current(TWINS, label_key=name_key(new.name))
    parts = parts_of(new.name)
    # A sentence may call the butter knife a knife. A detector's two labels are two kinds.
    if parts.head.isalpha() and (new.is_worded or new.verb not in ("see", "miss")):
        keys = {*at.names_ending(parts.head), name_key(parts.contents) * new.is_worded} - {
            name_key(new.name),
            "",
        }
        known += [state for key in sorted(keys) for state in at.current(TWINS, name_key=key)]
    return [state for state in dict.fromkeys(known) if _by_name(state, new)]


def is_at(state: State, place: Place) -> bool:
    if state.status == "held":
        # What lies in a carried bowl can be taken out of it.
        return bool(state.inside) and name_key(place.container) == name_key(state.container)
    return state.status == "there" and state.place.agrees_with(place)


def is_said_at(state: State, new: Observation) -> bool:
    """In a sentence, "the table" may be the coffee table, and "the counter" the countertop."""
    if is_at(state, new.place):
        return True
    old, said = state.place, new.place
    short, long = sorted((plain(each.landmark).replace(" ", "") for each in (old, said)), key=len)
    is_loose = new.is_worded and (long.startswith(short) or long.endswith(short))
    if old.relation != said.relation:  # what lay under a table is picked up at that table
        is_loose = new.verb == "pick" and (is_loose or short == long)
    return is_loose and is_at(state, said._replace(surface=""))


def _is_as_told(state: State, thing: Detection, view: View) -> bool:
    """Whether a detection lies where a report put an object."""
    if state.position and thing.position:
        return math.dist(state.position, thing.position) <= thing.radius
    place = view.place_of(thing)
    is_pinned = bool(place.surface and state.surface) or view.stamp - state.told <= AFTER
    return is_pinned and state.place.agrees_with(place)


def _by_name(state: State, new: Observation) -> float:
    if new.instance and state.instance:  # two objects, unless two robots have each given one an id
        is_anothers = owned(new.instance)[1] != owned(state.instance)[1]
        if not (is_anothers and new.verb in ("pick", "see", "miss") and is_at(state, new.place)):
            return 0.0
    if differ_in_number(state.name, new.name):
        return 0.0
    if not new.name or _has_name(state, new.name):
        return 1.0
    if not state.name:
        return UNNAMED * (not state.vote or may_mean(new.name, state.vote) or state.source == "action")
    if is_variant(state.name, new.name):
        return VARIANT
    is_kin = may_mean(new.name, state.name) if new.is_worded or state.status == "held" else False
    return KIN * is_kin


def _by_place(at: Revision, state: State, new: Observation, rivals: int) -> float:
    is_same_name = _has_name(state, new.name)
    if state.status == "missing":
        return is_same_name * (
            FOUND_AGAIN if new.verb != "place" and state.place.key == new.place.key else MISSING
        )
    if new.verb in ("place", "give"):
        if state.status == "held":
            return AT_PLACE * (state.robot == at.robot)
        is_there = state.place.key == new.place.key if is_same_name else is_said_at(state, new)
        # If its pick went unreported, one that was there a moment ago is still there: this is another.
        same = chance_of_same(at.stamp - state.seen) if is_there and new.verb == "place" else 1.0
        return ELSEWHERE * same * (state.status == "there" and (is_same_name or new.is_worded))
    if is_said_at(state, new):
        if _is_twin(state, new, at.stamp):
            return 0.0
        if not is_at(state, new.place):
            return AS_SAID
        # Of twins on one table, the one in the bowl is meant only if the bowl is named.
        return AT_PLACE if state.place.key == new.place.key else AT_PLACE / 2
    if state.status == "given" or new.is_measured or not is_same_name:
        return 0.0
    if new.is_definite is not None:
        return ELSEWHERE * (new.is_definite and rivals == 1)
    return ELSEWHERE * chance_of_same(
        at.stamp - state.seen, is_handled=bool(state.mover) or new.verb != "see"
    )


def chance_of_same(age: float, *, is_handled: bool = True) -> float:
    """The chance that a namesake which turns up so long after an object was last known is that object."""
    return age / (age + (TWIN_IF_HANDLED if is_handled else TWIN_IF_SEEN))


def _is_twin(state: State, new: Observation, stamp: float) -> bool:
    """Two reported sightings at one moment, or well apart, are two objects."""
    if new.verb != "see":
        return False
    if state.verb == "see" and state.told == stamp and state.source == new.source:
        return True
    reach = SAME_SPOT + (state.radius if state.is_seen else 0.0)
    return bool(state.position and new.position and math.dist(state.position, new.position) > reach)


def _has_name(state: State, name: str) -> bool:
    return bool(name) and name_key(name) in (name_key(state.name), state.label_key)
