"""The tracker: which object an observation is of. It goes by instance, by name and place, and by sight."""

import math
import re
from collections.abc import Iterator
from typing import NamedTuple

from tagmem_ros.language.lexicon import is_portable
from tagmem_ros.language.names import name_key, plain
from tagmem_ros.language.variants import fuller, is_variant, may_be_one, may_mean, parts_of
from tagmem_ros.objects.appearance import ALIKE, VIEWS, Appearance
from tagmem_ros.objects.instances import owned
from tagmem_ros.objects.observations import (
    Observation,
    Place,
    State,
    chance,
    in_hand_of,
    keyed,
    not_seen,
    observed,
    spot_of,
)
from tagmem_ros.objects.revisions import Revision
from tagmem_ros.objects.states import carried, within
from tagmem_ros.objects.tracks import made_by
from tagmem_ros.objects.views import AFTER, ANY_SURFACE, View, Views
from tagmem_ros.store.detections import PER_FACT, Detection

SAME_SPOT = 0.3  # metres between two reports of one object that has not moved
TWINS = 20  # tracks of one name that a report is held against
IN_CELL = 200  # tracks of one cell that a view is held against

RECOGNISED = 0.25  # how well a thing that was only seen must fit a report, to be its object
PLAUSIBLE = 0.1  # and for a thing that turns up where a report puts the object
VANISHED = 0.55  # the least chance that a thing was picked, if it shows just before that and not after
CLEARER = 0.3  # is added to that for the clearest, which the detector seldom misses by chance
SAME_OBJECT = 0.76  # cosine between views at two places
SECOND_BOX = 0.82  # and between two boxes around one object
PINNED = 0.2  # by which ALIKE may be less at the very same position
ESTABLISHED = 0.04  # of cosine, for a track that was seen well or handled, so that a stray twin of it starves
ONE_LOOK = 2.0  # seconds within which views fail together, if they fail
TELLING = 1.5  # the least likelihood ratio for which an empty view is an observation


class Hearsay(NamedTuple):
    """How a person told of something."""

    is_definite: bool  # "the keys", not "some keys"
    as_of: float  # what was known of it after this stamp stands
    corrects: int = 0  # the entry that told of it wrongly


class Tracker:
    """Without instance ids, an object is known by its name and place, or by its position and looks.

    One that turns up where none like it was is a twin, unless one of its name has gone missing. Whether it
    is a look-alike that has left another place stays open until someone asks: see `read.linking`.
    """

    def __init__(self, views: Views) -> None:
        self._views = views

    def report(self, at: Revision, new: Observation, furniture: str) -> State | None:
        """Follow what the robot or a model says happened at `furniture`, and give the object's new state."""
        new, old = _by_instance(at, self._contained(at, new, furniture))
        may_echo = new.source == "model" and new.verb in ("see", "place")
        if may_echo and (echoed := self._there(at, new._replace(source="action", verb="see"))):
            return _add(at, echoed, new._replace(verb="see"))
        if new.verb == "miss":
            for gone in self._missed(at, new, old):
                _add(at, gone, new._replace(name="", place=gone.place))
            return None
        old = old or self._identify(at, new)
        new = _in_known_words(old, new)
        if old and new.verb == "place" and not furniture and _was_mistaken(old, new.place):
            _add(at, old, new)
            old = None
        if old and new.verb == "give":
            new = new._replace(place=old.place)
        if not (old or new.name):
            new = new._replace(name=re.sub(r"[\s_:./|-]*#?\d+$", "", owned(new.instance)[0]))
        if new.verb in ("pick", "place") and new.name and not (old and old.mover):
            old = self._claim_contents(at, new, old)
        return _add(at, old, new)

    def hear(self, at: Revision, new: Observation, furniture: str, said: Hearsay) -> None:
        """Follow what a person says of where something is. It yields to what the robot knows better."""
        new = self._contained(at, new, furniture)
        known = [state for state in _named(at, new) + _kin(at, new) if state.status != "given"]
        if said.corrects and (wrong := [state for state in known if state.entry == said.corrects]):
            for state in wrong:
                before = at.states.before(state.track, state.moment)
                only_confirmed = before and not state.arrives and before.place.agrees_with(state.place)
                _add(at, state, _in_known_words(state, new)._replace(replaces=not only_confirmed))
            return
        here = [state for state in known if _is_said_at(state, new) and not _is_twin(state, new, at.stamp)]
        is_the_one = said.is_definite and len(known) == 1
        old = _first(here) or _first(known, status="missing") or _first(known * is_the_one)
        is_in_hand = old and old.status == "held" and not old.actor
        if is_in_hand or any(
            state.seen > said.as_of for state in ([old] if old else known * said.is_definite)
        ):
            return
        new = _in_known_words(old, new._replace(verb="see") if here else new)
        _add(at, old, new)

    def look(self, at: Revision, view: View) -> None:
        """Each detection continues a track or starts one, and what the snapshot lacks may be gone."""
        detections = view.sight.detections
        states = self._in_view(at, view)
        unmatched = {state.id: state for state in states}
        looks = at.states.appearances(states)
        pairs = []
        for state in states:
            look = looks.get(state.id)
            if look and state.is_seen:
                pairs += [(fit, state.id, number) for number, fit in _seen_again(state, look, view)]
            else:
                pairs += [(fit, state.id, number) for number, fit in self._as_reported(state, look, view)]
        matched: dict[int, State] = {}
        for _, state_id, number in sorted(pairs, reverse=True):
            if number not in matched and state_id in unmatched:
                matched[number] = unmatched.pop(state_id)
        for number, thing in enumerate(detections):
            old = matched.get(number)
            rivals = (each for n, each in enumerate(detections) if n < number or n in matched)
            if old or not any(_is_second_box(thing, each) for each in rivals):
                at.skip_to(thing.id)
                _sighted(at, old, looks.get(old.id) if old and old.is_seen else None, thing, view)
        at.skip_to(at.entry * PER_FACT + len(detections))
        for state in unmatched.values():
            if state.is_seen and state.id in looks:
                _absent(at, state, view.sight.absence(looks[state.id].summary))

    def rename(self, at: Revision, instance: str, alias: str, name: str) -> None:
        """It says nothing of where the object is."""
        _, old = _by_instance(at, Observation("action", "see", Place(), instance=instance, alias=alias))
        if old := old and at.states.get(old.id):
            at.add(old._replace(id=at.now[1], stamp=at.stamp, verb="name", arrives=False, name=name), old)

    def release(self, at: Revision, pick: int) -> None:
        """What an entry left in the gripper has left it, and nobody knows for where."""
        for robot in {state.robot for state in at.states.of_entry(pick)} or {at.robot}:
            for state in at.current(spot=in_hand_of(robot)):
                if state.id // PER_FACT == pick:
                    _add(at, state, Observation("action", "miss", state.place))

    def _in_view(self, at: Revision, view: View) -> list[State]:
        """What a snapshot may show: all in the cells that it covers, and what was reported at its places."""
        places = {*view.watched, *map(view.place_of, view.sight.detections)}
        if not view.knows_surfaces:  # then it may show any that a report has just named
            at.note(ANY_SURFACE)
            places.update(self._views.just_reported(at.stamp, at.robot))
        for place in view.watched:
            at.note(f"watched {spot_of(place)}")
        spots = {spot_of(each) for place in places for each in (place, Place(place.room), Place())}
        states = {state for cell in view.cells for state in at.current(IN_CELL, visible_in=cell)}
        states |= {state for spot in spots for state in at.current(spot=spot) if not state.is_seen}
        return sorted(state for state in states if view.sight.may_show(state.position))

    def _as_reported(self, state: State, look: Appearance | None, view: View) -> Iterator[tuple[int, float]]:
        """The detections that may be an object not yet seen where it was reported, each with its fit."""
        there = {
            n: each for n, each in enumerate(view.sight.detections) if _is_as_reported(state, each, view)
        }
        for number, fit in zip(there, self._views.recognise(state.name, [*there.values()]), strict=True):
            if look and (likeness := look.likeness(there[number])) >= SAME_OBJECT:
                fit += likeness / 2
            if state.position:
                fit += 0.3
            if fit >= PLAUSIBLE:
                yield number, fit / 2

    def _identify(self, at: Revision, new: Observation) -> State | None:
        """Which object a report is of, if no instance tells."""
        if new.verb in ("pick", "see"):
            return self._there(at, new) or _first(_named(at, new), status="missing") or _as_said(at, new)
        held = keyed(new.source, in_hand_of(at.robot))
        if new.name and (last := at.first(name_key=_key(new), spot=held)) and _may_be(last, new):
            return last
        in_hand = [state for state in at.current(spot=held) if _may_be(state, new)]
        if not new.name:
            return _first(in_hand)
        named = _named(at, new)
        elsewhere = [state for state in named if state.place.key != new.place.key or new.verb == "give"]
        # If its pick went unreported, one that is there already was placed before: this is another.
        return (
            _first(named, status="held", robot=at.robot)
            or _first([state for state in in_hand if state.name and may_mean(new.name, state.name)])
            or _first(in_hand, name="")
            or _first(named, status="missing")
            or _first(elsewhere, status="there")
            or _first([s for s in _kin(at, new) if new.is_worded and not _is_said_at(s, new)], status="there")
        )

    def _there(self, at: Revision, new: Observation) -> State | None:
        """The object that is already at the observation's place."""
        if new.name and not new.place.container:
            last = at.first(name_key=_key(new), spot=keyed(new.source, spot_of(new.place)))
            if last and _may_be(last, new) and not _is_twin(last, new, at.stamp):
                return last
        here = [state for state in _at_place(at, new) if not _is_twin(state, new, at.stamp)]
        # Of twins on one table, the one in the bowl is meant only if the bowl is named.
        here.sort(key=lambda state: name_key(state.container) != name_key(new.place.container))
        if here:
            return here[0]
        # If the pictures lost sight of it there, the report shows that they were wrong.
        lost = [
            state
            for state in _named(at, new)
            if state.source == "vision" and state.place.agrees_with(new.place)
        ]
        if found_again := _first(lost, status="missing"):
            return found_again
        return _first([state for fit, state in self._in_sight(at, new) if fit >= RECOGNISED])

    def _in_sight(self, at: Revision, new: Observation) -> list[tuple[float, State]]:
        """What was seen where a report is, the likeliest to be its object first.

        That is what looks like its name, lies at its position, or is gone just after a pick.
        """
        if new.source == "model" or not at.states.detections.any():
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
            absence = after.sight.absence(thing) if after and new.verb == "pick" else 1.0
            gone, weight = chance(absence), looks[state.id].weight
            if after and before and new.verb == "pick" and state.seen >= before.stamp:
                missed = VANISHED + CLEARER * min(weight / VIEWS, 1)
                gone = 1 - (1 - gone) * (1 - missed * after.sight.may_show(thing.position))
            fit = fit + gone * min(weight, 0.5) if absence else fit / 5
            fits.append((fit, state))
        return sorted(fits, reverse=True)

    def _missed(self, at: Revision, new: Observation, known: State | None) -> list[State]:
        if new.instance and not known:  # then only another robot can know it
            return _at_place(at, new)[:1] if any(s.robot != at.robot for s in _named(at, new)) else []
        if known:
            return [known] if known.place.agrees_with(new.place) else []
        if new.is_measured and (position := new.position):
            there = [state for state in _named(at, new) if state.status == "there"]
            gaps = [(math.dist(state.position, position), state) for state in there if state.position]
            return [state for gap, state in sorted(gaps)[:1] if gap <= SAME_SPOT + state.radius]
        gone = [state for state in _at_place(at, new) if state.status == "there"]
        seen = [(fit, state) for fit, state in self._in_sight(at, new) if fit >= PLAUSIBLE]
        gone += [state for fit, state in seen if fit >= RECOGNISED]
        gone = gone or [state for _, state in seen[:1]]
        # Without a surface, it means the place that a find would have given.
        return gone if new.place.surface else gone[:1]

    def _contained(self, at: Revision, new: Observation, furniture: str) -> Observation:
        """A surface that can be carried is a container, and has a place of its own."""
        name = new.place.surface
        if not name or name_key(name) == name_key(furniture) or new.verb == "give":
            return new
        box = Observation(
            new.source, "see", Place(new.place.room, furniture), name, confidence=new.confidence
        )
        known = at.current(instance=name) or _named(at, box)
        # A detector may report a table, too; it stays furniture until something moves it.
        movable = [state for state in known if state.mover or is_portable(state.name)]
        here = [state for state in movable if state.place.agrees_with(box.place)]
        container = _first(here, status="there") or _first(movable, status="held", robot=at.robot)
        if container is None and is_portable(name) and new.verb != "miss":
            container = _add(at, self._there(at, box), box)
        if container is None:
            return new
        place = within([container, *at.containers(container)]).filled_from(Place(new.place.room))
        return new._replace(place=place, inside=container.id)

    def _claim_contents(self, at: Revision, new: Observation, old: State | None) -> State | None:
        """A trolley counts as furniture until it is first handled. Then what was put "on" it is in it."""
        place = old.place if old else new.place
        contents = at.current(-1, spot=keyed(new.source, spot_of(Place(place.room, new.name))))
        for thing in contents:
            if not (old and old.name):
                old = _add(at, old, new._replace(verb="see", place=place, inside=None))
            if thing.track != old.track:
                seen = thing._replace(stamp=at.stamp, id=at.now[1], verb="see", arrives=False)
                at.add(seen._replace(surface=place.surface, container=old.name, inside=old.id), thing)
        return old


def _add(at: Revision, old: State | None, new: Observation, *, is_distinct: bool = False) -> State:
    outer = at.states.get(new.inside) if old and new.inside else None
    if old and outer and old.track in {each.track for each in (outer, *at.containers(outer))}:
        new = new._replace(inside=None)  # nothing lies within itself
    stays = bool(old and new.verb == "see" and (new.appearance or _is_at(old, new.place)))
    if old and stays and old.position and new.position:
        stays = math.dist(old.position, new.position) <= SAME_SPOT + old.radius
    return at.add(observed(old, new, at.now, at.entry, at.robot, stays=stays), old, is_distinct=is_distinct)


def _seen_again(state: State, look: Appearance, view: View) -> Iterator[tuple[int, float]]:
    """The detections that may be an object where it was seen before. They fit better than any report."""
    established = ESTABLISHED * min(look.weight, 1) + (ESTABLISHED if state.mover else 0.0)
    for number, thing in enumerate(view.sight.detections):
        if look.position and thing.position:
            apart = math.dist(look.position, thing.position)
        else:
            apart = 0.0 if look.position == thing.position and state.cell == view.outlook else math.inf
        reach, least = max(look.radius, thing.radius), ALIKE
        if thing.extent and look.extent:  # depth pins a thing down so well that it may look less alike
            least -= PINNED * max(1 - 2 * apart / reach, 0)
        if apart <= reach and (likeness := look.likeness(thing)) >= least:
            yield number, 2 + likeness - apart + established


def _sighted(at: Revision, old: State | None, look: Appearance | None, thing: Detection, view: View) -> None:
    new = Appearance([*look.views, thing] if look else [thing])
    place = view.place_of(new.clearest if new.clearest.surface else thing)
    observation = Observation("vision", "see", place, cell=view.cell_of(new.position), appearance=new)
    _add(at, old, observation, is_distinct=look is None or look.gains_by(thing))


def _is_second_box(thing: Detection, other: Detection) -> bool:
    """Whether it is a part of the other, or that with some of the table."""
    overlaps = thing.region.overlap(other.region) >= 0.6 * min(thing.region.area, other.region.area)
    return overlaps and float(thing.vector @ other.vector) >= SECOND_BOX


def _absent(at: Revision, old: State, ratio: float) -> None:
    is_same_look = old.verb == "miss" and at.stamp - old.stamp <= ONE_LOOK
    absence = max(old.absence, ratio) if is_same_look else old.absence * ratio
    if ratio >= TELLING and absence > old.absence:
        at.add(not_seen(old, absence, at.now, at.entry, at.robot), old)


def _by_instance(at: Revision, new: Observation) -> tuple[Observation, State | None]:
    """The object that a report's instance means. One that the memory made is no id to keep."""
    if not new.instance:
        return new, None
    first = made_by(at.states, new.alias if at.robot else new.instance)
    if first and first.moment < at.now:
        at.note(f"name_key {first.name_key}")
        last = at.states.before(first.track, at.now)
        return new._replace(instance=""), last and carried(last, at.containers(last))
    # Ids such as "1" may be counted for each name.
    names = ("", name_key(new.name))
    known = at.current(instance=new.instance)
    return new, _first([state for state in known if not new.name or name_key(state.name) in names])


def _named(at: Revision, new: Observation) -> list[State]:
    known = at.current(TWINS, name_key=_key(new)) if new.name else []
    return [state for state in known if _may_be(state, new)]


def _kin(at: Revision, new: Observation) -> list[State]:
    """The tracks under a longer or shorter name, the last told of first.

    A sentence may call the butter knife a knife. In a report's fields they are two kinds, and only words
    such as "gray" may come and go.
    """
    head = parts_of(new.name).head
    if new.source == "model" or not head.isalpha() or (new.verb == "see" and not new.is_worded):
        return []
    keys = [key for key in at.names_ending(head) if key != _key(new)]
    fits = may_be_one if new.is_worded else is_variant
    states = [state for key in keys for state in at.current(TWINS, name_key=key)]
    kin = [state for state in states if _may_be(state, new) and fits(state.name, new.name)]
    if new.is_worded and (contents := parts_of(new.name).contents):
        kin += _named(at, new._replace(name=contents))
    return sorted(kin, key=lambda state: (is_variant(state.name, new.name), state.told, state.id))[::-1]


def _as_said(at: Revision, new: Observation) -> State | None:
    """The object that is there under another name, or at a place with another name."""
    known = _named(at, new) + _kin(at, new)
    return _first(
        [state for state in known if _is_said_at(state, new) and not _is_twin(state, new, at.stamp)]
    )


def _is_said_at(state: State, new: Observation) -> bool:
    """In a sentence, "the table" may be the coffee table, and "the counter" the countertop."""
    short, long = sorted(
        (plain(name).replace(" ", "") for name in (state.surface, new.place.surface)), key=len
    )
    is_loose = new.is_worded and (long.startswith(short) or long.endswith(short))
    return _is_at(state, new.place._replace(surface="") if is_loose else new.place)


def _in_known_words(old: State | None, new: Observation) -> Observation:
    """An object that was recognised under other words keeps its name, and its surface's."""
    if not (old and old.name and new.name) or new.instance:
        return new
    if new.verb in ("pick", "see") and old.surface and not _is_at(old, new.place) and _is_said_at(old, new):
        new = new._replace(place=new.place._replace(surface=old.surface))
    is_other_name = name_key(old.name) != name_key(new.name) and may_mean(new.name, old.name)
    return new._replace(name=fuller(old.name, new.name)) if is_other_name else new


def _at_place(at: Revision, new: Observation) -> list[State]:
    if not new.name:
        return []
    spot = f"in {name_key(new.place.container)}" if new.inside else spot_of(new.place)
    exact = at.current(TWINS, name_key=_key(new), spot=keyed(new.source, spot))
    found = [state for state in exact if _may_be(state, new) and _is_at(state, new.place)]
    return found or [state for state in _named(at, new) if _is_at(state, new.place)]


def _is_at(state: State, place: Place) -> bool:
    if state.status == "held":
        # What lies in a carried bowl can be taken out of it.
        return bool(state.inside) and name_key(place.container) == name_key(state.container)
    return state.status == "there" and state.place.agrees_with(place)


def _was_mistaken(held: State, destination: Place) -> bool:
    """A pick from "somewhere in this room" was taken for the one known there. If it is carried to where
    that one lay, it was a twin.
    """
    return bool(held.verb == "pick" and held.is_vague and held.surface and held.place.key == destination.key)


def _is_as_reported(state: State, thing: Detection, view: View) -> bool:
    """Whether a detection lies where a report put an object."""
    if state.position and thing.position:
        return math.dist(state.position, thing.position) <= thing.radius
    place = view.place_of(thing)
    is_pinned = bool(place.surface and state.surface) or view.stamp - state.told <= AFTER
    return is_pinned and state.place.agrees_with(place)


def _is_twin(state: State, new: Observation, stamp: float) -> bool:
    """Two reported sightings at one moment, or well apart, are two objects."""
    if new.verb != "see":
        return False
    if state.verb == "see" and state.told == stamp and state.source == new.source:
        return True
    reach = SAME_SPOT + (state.radius if state.is_seen else 0.0)
    return bool(state.position and new.position and math.dist(state.position, new.position) > reach)


def _may_be(state: State, new: Observation) -> bool:
    """One with another given id is another object, unless two robots have each given it one where it lies."""
    if not (new.instance and state.instance):
        return True
    is_anothers = owned(new.instance)[1] != owned(state.instance)[1]
    return is_anothers and new.verb in ("pick", "see", "miss") and _is_at(state, new.place)


def _key(new: Observation) -> str:
    return keyed(new.source, name_key(new.name))


def _first(states: list[State], **fields: str) -> State | None:
    return next((state for state in states if all(getattr(state, k) == v for k, v in fields.items())), None)
