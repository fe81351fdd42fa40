"""The tracker: it has each observation associated with a track, and adds the state that follows."""

import math
import re
from typing import NamedTuple

from tagmem_ros.language.lexicon import is_portable
from tagmem_ros.language.names import name_key
from tagmem_ros.language.variants import fuller, may_mean
from tagmem_ros.objects.appearance import Appearance
from tagmem_ros.objects.associate import IN_CELL, SAME_SPOT
from tagmem_ros.objects.associate.detections import detected, is_echo, left_from, may_be_same
from tagmem_ros.objects.associate.handling import Grip, grip_of
from tagmem_ros.objects.associate.reports import (
    SAME_OBJECT,
    Reports,
    by_instance,
    is_at,
    is_said_at,
    namesakes,
)
from tagmem_ros.objects.associate.votes import left, mislaid, voted
from tagmem_ros.objects.instances import owned
from tagmem_ros.objects.joins import absorb, follow_moves, follow_name, is_last
from tagmem_ros.objects.observations import Observation, State, in_hand_of, not_seen, observed
from tagmem_ros.objects.revisions import Revision
from tagmem_ros.objects.states import within
from tagmem_ros.objects.views import ANY_SURFACE, ONE_LOOK, View, Views
from tagmem_ros.parameters import PARAMETERS
from tagmem_ros.places.looks import Looks, Miss
from tagmem_ros.places.place import Place, spot_of
from tagmem_ros.store.detections import PER_FACT, Detection
from tagmem_ros.store.notes import Vote

TELLING = 1.5  # the least likelihood ratio for which an empty view is an observation
TAKEN = 100.0  # and that for what lay in the part of a picture which a pick has changed
GLIMPSE = 0.15  # the weight of views that may be of anything


class _Sighting(NamedTuple):
    thing: Detection
    state: State
    old: State | None  # of the track that it continues
    replaces: State | None  # another that went missing from its spot
    is_news: bool  # it tells more of what the object is


class Tracker:
    def __init__(self, views: Views, looks: Looks) -> None:
        self._views, self._looks = views, looks
        self._reports = Reports(views)

    def report(self, at: Revision, new: Observation, furniture: str) -> State | None:
        """Follow what the robot or a model says happened at `furniture`, and give the object's new state."""
        if new.source == "model":
            told = {state.track for state in namesakes(at, new) if state.stamp == at.stamp and state.vote}
            return self._vote(at, new._replace(vote=(new.name, new.confidence)), furniture, told)
        instance = (new.alias if at.robot else "") or new.instance
        new, old = by_instance(at, self._contained(at, new, furniture))
        if new.verb in ("see", "miss") and not new.actor:
            self._looks.add(at.entry, at.stamp, [new.place], is_open=new.verb == "see")
        if new.verb == "miss":
            self._miss(at, new._replace(instance=instance), old)
            return None
        if new.verb in ("pick", "place") and not (instance or new.actor):
            new, old = self._handled(at, new)
        else:
            old = old or self._reports.reported(at, new)
        new = _in_known_words(old, new)
        if old and new.verb == "place" and not furniture and _was_mistaken(old, new.place):
            _add(at, old, new)
            old = None
        if old and new.verb == "give":
            new = new._replace(place=old.place)
        if not (old or new.name):
            new = new._replace(name=re.sub(r"[\s_:./|-]*#?\d+$", "", owned(new.instance)[0]))
        if new.verb in ("pick", "place") and new.name and not (old and old.mover):
            old = _claim_contents(at, new, old)
        state = _add(at, old, new)
        if old and old.is_seen and new.name and not old.name:
            follow_name(self._views, at, state)
        return state

    def hear(self, at: Revision, new: Observation, furniture: str, as_of: float, corrects: int) -> None:
        """Follow what a person says was so at a stamp. It yields to what the robot has seen since.

        `corrects` is the entry that told of the object wrongly, if any did.
        """
        new = self._contained(at, new, furniture)
        known = [state for state in namesakes(at, new) if state.status != "given"]
        if wrong := [state for state in known if state.entry == corrects]:
            for state in wrong:
                before = at.states.before(state.track, state.moment)
                only_confirmed = before and not state.arrives and before.place.agrees_with(state.place)
                _add(at, state, _in_known_words(state, new)._replace(replaces=not only_confirmed))
            return
        old = self._reports.reported(at, new._replace(verb="see") if new.verb == "place" else new)
        is_in_hand = old and old.status == "held" and not old.actor
        meant = [old] if old else known if new.is_definite else []
        if new.verb == "give":
            new = new._replace(place=old.place) if old and len(known) == 1 else new._replace(name="")
        if new.name and not (is_in_hand or any(state.seen > as_of for state in meant)):
            is_no_move = old and new.verb == "place" and is_said_at(old, new)
            _add(at, old, _in_known_words(old, new._replace(verb="see") if is_no_move else new))

    def look(self, at: Revision, view: View) -> None:
        """Each detection continues a track or starts one, and what the snapshot lacks may be gone."""
        places = {view.standing, *view.watched, *map(view.place_of, view.sight.detections)}
        if view.sight.detections or view.watched or not view.unboxed:
            self._looks.add(at.entry, at.stamp, places)
        states = self._in_view(at, view, places)
        looks = at.states.appearances(states)
        seen = [self._sighted(at, view, *each) for each in detected(self._views, view, states, looks)]
        changed = [each.state for each in seen if each.is_news]
        named = {each.state.track for each in seen if view.name_of(each.thing)}  # by the picture's votes
        at.skip_to(max([at.entry * PER_FACT, *(thing.id + 1 for thing in view.sight.detections)]))
        for vote, place in sorted(view.unboxed, key=lambda each: bool(each[0].container)):
            new = _cast(vote, place._replace(surface=vote.container or place.surface))
            if found := self._vote(at, new, place.surface, named):
                named.add(found.track)
                changed += [found] * found.arrives
        shown, continued = {each.thing.id: each.state for each in seen}, {each.old for each in seen}
        for state in (each for each in states if each.is_seen and each.id in looks and each not in continued):
            summary = looks[state.id].summary
            if twin := next((shown[e.id] for e in view.sight.showing(summary) if e.id in shown), None):
                if is_echo(state, twin):
                    absorb(at, state, twin)
            elif (ratio := self._views.absence(view.sight, summary)) > 1 and is_last(at, state):
                changed += _absent(at, state, ratio)
        for each in seen:
            if each.replaces and may_be_same(each.replaces, each.state):
                absorb(at, each.replaces, each.state)
        for surface in dict.fromkeys(each.name for each in view.note.surfaces if each.name):
            place = Place(view.standing.room, surface)
            changed += _unlisted(at, place, named, is_whole=surface in view.note.whole) if place.room else []
        follow_moves(self._views, at, changed)
        for each in seen:
            if each.is_news or not (each.old and each.old.kind):
                self._note_absences(at, each.state)

    def rename(self, at: Revision, instance: str, alias: str, name: str) -> None:
        """It says nothing of where the object is."""
        _, old = by_instance(at, Observation("action", "see", Place(), instance=instance, alias=alias))
        if old := old and at.states.get(old.id):
            confidence = old.confidence if old.name else 1.0
            at.add(old.noted(at.now, "name")._replace(label=name, confidence=confidence), old)

    def release(self, at: Revision, pick: int) -> None:
        """What an entry left in the gripper has left it, and nobody knows for where."""
        for robot in {state.robot for state in at.states.of_entry(pick)} or {at.robot}:
            for state in at.current(spot=in_hand_of(robot)):
                if state.id // PER_FACT == pick:
                    _add(at, state, Observation("action", "miss", state.place))

    def _vote(self, at: Revision, new: Observation, furniture: str, taken: set[int]) -> State | None:
        """Follow a model's word on something that no detection shows."""
        if new.verb not in ("see", "pick", "place") or not new.name:
            return None
        if new.verb == "pick" and not new.actor:  # a gripper holds one thing, and a basket may hide it
            for held, box in list(mislaid(at)):
                lost = Observation("model", "miss", held.place)
                put = box and Observation(
                    "model", "place", within([box]), inside=box.id, tie=PARAMETERS.hedge
                )
                _add(at, held, put or lost)
        new = self._contained(at, new, furniture)
        return _add(at, voted(at, new, taken), new)

    def _handled(self, at: Revision, new: Observation) -> tuple[Observation, State | None]:
        """The robot's own pick or placing, with what the pictures add, and the object that it is of."""
        old = self._reports.reported(at, new)
        grip = None if new.inside else grip_of(self._views, at, new.position)
        if new.verb == "place":
            return grip.placed(new) if grip else new, old
        picked = grip and grip.picked()
        if new.name and ((old and old.name) or (picked and picked[0].name) or not picked):
            return new, old
        if grip and picked:
            _take(at, grip, picked[0])
            return new._replace(tie=picked[1]), picked[0]
        if grip and grip.centre and not new.position:
            new = new._replace(position=grip.centre, cell=grip.after.cell_of(grip.centre))
            old = self._reports.reported(at, new)
        return new._replace(tie=PARAMETERS.unshown if old else 1.0), old

    def _miss(self, at: Revision, new: Observation, known: State | None) -> None:
        """It is about the thing that was sought, even if its instance is of another that looked like it."""
        gone = self._reports.missed(at, new, known)
        if not new.is_measured and new.confidence >= 0.5:
            is_known = known and self._reports.is_called(at, known, new.name)
            sought = new.instance if is_known or not new.name else name_key(new.name)
            self._looks.add_miss(at.entry, sought, Miss(at.stamp, new.place, bool(new.instance)))
        lost = new._replace(name="", instance="")
        follow_moves(self._views, at, [_add(at, state, lost._replace(place=state.place)) for state in gone])

    def _in_view(self, at: Revision, view: View, places: set[Place]) -> list[State]:
        """What a snapshot may show: all in the cells that it covers, and what was reported at its places."""
        if not view.knows_surfaces:  # then it may show any that a report has just named
            at.note(ANY_SURFACE)
            places = places | {*self._views.just_reported(at.stamp, at.robot)}
        spots = [*{spot_of(each) for place in places for each in (place, Place(place.room), Place())}]
        states = {state for cell in view.cells for state in at.current(IN_CELL, visible_in=cell)}
        states |= {state for spot in spots for state in at.current(spot=spot) if not state.is_seen}
        states |= {e for spot in spots * bool(view.votes) for e in at.current(spot=spot) if not e.position}
        return sorted(state for state in states if view.sight.may_show(state.position))

    def _note_absences(self, at: Revision, state: State) -> None:
        """Answers ask whether a thing has turned up, and what tells that must outlast the pictures."""
        if state.since and state.kind and not state.mover and is_last(at, state):
            first, look = at.states.arrival(state), at.states.appearance_at(state)
            if look and not at.states.before(first.track, first.moment):
                self._views.novelty(state.cell, first.stamp, look, keeps=True)

    def _sighted(self, at: Revision, view: View, thing: Detection, old: State | None) -> _Sighting:
        at.skip_to(thing.id)
        gone = None if old and old.is_seen else left_from(at, view, thing)
        old, replaces = (old, gone) if old else (gone, None)  # it has come back, or was overlooked
        look, continued = old and at.states.appearance_at(old), old
        new = look.with_view(thing) if look else Appearance([thing])
        place = view.place_of(new.clearest if new.clearest.surface else thing)
        vote = view.votes.get(thing.id)
        kinds = self._views.kinds(new) if new.weight >= GLIMPSE else {}
        kind = max(kinds, key=kinds.__getitem__, default="")
        is_back = bool(old and old.status == "missing")
        if old and look and (is_back or (old.since and look.weight < min(GLIMPSE, new.weight / 10))):
            old = old._replace(since=at.stamp)
        seen = Observation("vision", "see", place, cell=view.cell_of(new.position), appearance=new, kind=kind)
        if old and not old.is_seen and (earlier := at.states.appearances([old]).get(old.id)):
            old = old._replace(tie=1.0) if earlier.likeness(thing) >= SAME_OBJECT else old
        is_distinct = look is None or look.gains_by(thing)
        if vote and not old and view.name_of(thing) and not thing.position:
            old = left(namesakes(at, _cast(vote, place)))
        if vote and vote.verb == "place" and not (old and old.status == "there"):
            seen = seen._replace(source="model", verb="place", actor=vote.actor)
        seen = seen._replace(vote=(vote.name, vote.chance) if vote else None)
        state = _add(at, old, seen)
        is_news = bool((is_distinct or is_back) and kind) or state.vote != (old.vote if old else "")
        return _Sighting(thing, state, continued, replaces, is_news)

    def _contained(self, at: Revision, new: Observation, furniture: str) -> Observation:
        """A surface that can be carried is a container, and has a place of its own."""
        name = new.place.surface
        if not name or name_key(name) == name_key(furniture) or new.verb == "give":
            return new
        box = Observation(
            new.source, "see", Place(new.place.room, furniture), name, confidence=new.confidence
        )
        box = box._replace(vote=new.vote and (name, new.confidence))
        known = at.current(instance=name) or namesakes(at, box)
        # A detector may report a table, too; it stays furniture until something moves it.
        movable = [state for state in known if state.mover or new.vote or is_portable(state.known_as)]
        here = [state for state in movable if state.status == "there" and state.place.agrees_with(box.place)]
        held = [state for state in movable if state.status == "held" and state.robot == at.robot]
        container = next(iter(here + held), None)
        if container is None and is_portable(name) and new.verb != "miss":
            container = _add(at, voted(at, box) if new.vote else self._reports.reported(at, box), box)
        if container is None:
            return new
        place = within([container, *at.containers(container)]).filled_from(Place(new.place.room))
        return new._replace(place=place, inside=container.id)


def _add(at: Revision, old: State | None, new: Observation) -> State:
    outer = at.states.get(new.inside) if old and new.inside else None
    if old and outer and old.track in {each.track for each in (outer, *at.containers(outer))}:
        new = new._replace(inside=None)  # nothing lies within itself
    stays = bool(old and new.verb == "see" and (new.appearance or is_at(old, new.place)))
    stays = stays and not (old and old.status == "missing")
    stays = stays and not (old and new.vote and old.status != "there" and not old.inside)
    if old and stays and old.position and new.position:
        stays = math.dist(old.position, new.position) <= SAME_SPOT + old.radius
    return at.add(observed(old, new, at.now, at.entry, at.robot, stays=stays), old)


def _cast(vote: Vote, place: Place) -> Observation:
    actor = vote.actor * (vote.verb != "see")
    said = vote.name, vote.chance
    return Observation(
        "model", vote.verb, place, vote.name, "", actor, vote.chance, is_worded=True, vote=said
    )


def _unlisted(at: Revision, place: Place, named: set[int], *, is_whole: bool) -> list[State]:
    """What a model did not list on a surface may be gone. What has a position is left to the geometry."""
    known = [e for e in at.current(spot=spot_of(place)) if e.vote and not (e.name or e.position)]
    gone = [each for each in known if each.track not in named and each.source != "action"]
    # A room may have two desks. A partial view tells a little, if it shows most of what is known there.
    is_comparable = len(gone) < max(len(known), 3) if is_whole else 3 * len(gone) <= len(known)
    ratio = PARAMETERS.unlisted ** (1.0 if is_whole else 0.5)
    return [state for each in gone * is_comparable for state in _absent(at, each, ratio)]


def _absent(at: Revision, old: State, ratio: float) -> list[State]:
    is_same_look = old.verb == "miss" and at.stamp - old.stamp <= ONE_LOOK
    absence = max(old.absence, ratio) if is_same_look else old.absence * ratio
    if ratio < TELLING or absence <= old.absence:
        return []
    return [at.add(not_seen(old, absence, at.now, at.entry, at.robot), old)]


def _take(at: Revision, grip: Grip, picked: State) -> None:
    """All that filled the changed part has gone, and what is in the object goes with it."""
    for state in grip.gone_with(picked):
        _absent(at, state, TAKEN)
    for thing in grip.load_of(picked):
        if at.containers(thing)[0].track != picked.track and (own := at.states.get(thing.id)):
            at.add(own.noted(at.now, "see")._replace(inside=picked.id), own)


def _claim_contents(at: Revision, new: Observation, old: State | None) -> State | None:
    """A trolley counts as furniture until it is first handled. Then what was put "on" it is in it."""
    place = old.place if old else new.place
    for thing in at.current(-1, spot=spot_of(Place(place.room, new.name))):
        if not (old and old.name):
            old = _add(at, old, new._replace(verb="see", place=place, inside=None))
        if thing.track != old.track:
            inside = thing.noted(at.now, "see")._replace(
                surface=place.surface, container=old.name, inside=old.id
            )
            at.add(inside, thing)
    return old


def _in_known_words(old: State | None, new: Observation) -> Observation:
    """An object that was recognised under other words keeps its name, and its surface's."""
    if not (old and old.name and new.name) or new.instance:
        return new
    if new.verb in ("pick", "see") and old.surface and not is_at(old, new.place) and is_said_at(old, new):
        new = new._replace(place=new.place._replace(surface=old.surface))
    is_other_name = name_key(old.name) != name_key(new.name) and may_mean(new.name, old.name)
    return new._replace(name=fuller(old.name, new.name)) if is_other_name else new


def _was_mistaken(held: State, destination: Place) -> bool:
    """A pick from "somewhere in this room" was taken for the one known there. If it is carried to where
    that one lay, it was a twin.
    """
    return bool(held.verb == "pick" and held.is_vague and held.surface and held.place.key == destination.key)
