"""Which track each detection of a snapshot continues, by its position and its looks."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
import scipy

from tagmem_ros.language.variants import may_be_one
from tagmem_ros.objects.appearance import Appearance
from tagmem_ros.objects.associate import IN_CELL
from tagmem_ros.objects.associate.reports import as_told
from tagmem_ros.objects.belief import DAY
from tagmem_ros.objects.observations import State, spot_left
from tagmem_ros.objects.revisions import Revision
from tagmem_ros.objects.views import View, Views
from tagmem_ros.perception.description import are_rivals
from tagmem_ros.store.detections import Detection

SECOND_BOX, KIN = 0.82, 0.75  # cosines of the vectors and of the traits of two boxes around one object
UNLIKE, PER_COSINE = 0.6, 10.0  # the cosine at which looks tell against one object, and the logits for more
UNPLACED = 0.2  # the agreement of two views from one spot, if they have no positions
ESTABLISHED = 0.4  # logits for a track that was seen well, or handled, so that a stray twin of it starves
SAME_VOTE = 5.0  # and for one without a position that a model has given the same name, at the same place


def detected(
    views: Views, view: View, states: Sequence[State], looks: dict[int, Appearance]
) -> Iterator[tuple[Detection, State | None]]:
    """Each object in a snapshot, with the track that it continues. An object's second box is left out."""
    things = view.sight.detections
    fits = np.zeros((len(things), len(states)))
    for column, state in enumerate(states):
        look = looks.get(state.id)
        is_seen = look and state.is_seen
        for row, fit in (
            _seen_again(state, look, view) if look and is_seen else as_told(views, state, look, view)
        ):
            fits[row, column] = fit
        if state.known_as and not state.position:
            fits[:, column] = [
                _by_vote(state, *each, view) for each in zip(things, fits[:, column], strict=True)
            ]
    pairs = zip(*scipy.optimize.linear_sum_assignment(fits, maximize=True), strict=True) if fits.any() else ()
    matched = {row: states[column] for row, column in pairs if fits[row, column]}
    whole = {row for row, thing in enumerate(things) if row in matched or view.name_of(thing)}
    for row, thing in enumerate(things):
        rivals = (each for other, each in enumerate(things) if other < row or other in whole)
        if row in whole or not any(_is_second_box(thing, each) for each in rivals):
            yield thing, matched.get(row)


def left_from(at: Revision, view: View, thing: Detection) -> State | None:
    """What last went missing from the very spot of a detection, and looked like it."""
    position, reach = thing.position, thing.radius
    cells = view.cells_around(position, reach)
    gone = [state for cell in cells for state in at.current(IN_CELL, spot=spot_left(cell))]
    gone = [e for e in gone if not (position and e.position) or math.dist(e.position, position) <= reach]
    looks = at.states.appearances(gone)
    shown = ((each, view.sight.showing(looks[each.id].summary)) for each in gone if each.id in looks)
    alike = [state for state, things in shown if thing.id in [each.id for each in things]]
    return max(alike, key=lambda each: (each.seen, each.id), default=None)


def is_echo(unseen: State, seen: State) -> bool:
    """Whether a track whose detection has gone to another is a second track of that object.

    An object may have one for each side that it is seen from, and a stack is one detection for several.
    """
    is_starved = seen.seen - unseen.seen > DAY
    return is_starved and not (_is_told_of(unseen) and _is_told_of(seen))


def may_be_same(one: State, other: State) -> bool:
    """By all that they are called."""
    if (one.instance and other.instance) or (one.label and other.label):
        return False
    return not (one.known_as and other.known_as) or may_be_one(one.known_as, other.known_as)


def _is_told_of(state: State) -> bool:
    return bool(state.name or state.label or state.instance or state.mover or state.vote)


def _seen_again(state: State, look: Appearance, view: View) -> Iterator[tuple[int, float]]:
    """The detections that may be an object where it was seen before, each with the logarithm of its odds."""
    known = look.summary
    established = ESTABLISHED * (min(look.weight, 1) + bool(state.mover))
    if not (known.position or state.cell == view.outlook):
        return
    for number, thing in view.sight.near(known).items():
        agreement = known.agreement(thing) if known.position else UNPLACED
        if agreement and (odds := math.log(agreement) + PER_COSINE * (look.likeness(thing) - UNLIKE)) > 0:
            yield number, odds + established


def _by_vote(state: State, thing: Detection, fit: float, view: View) -> float:
    if not (name := view.name_of(thing)):
        return fit
    place = view.place_of(thing)
    if may_be_one(name, state.known_as) and state.place.agrees_with(place):
        return fit + SAME_VOTE * (bool(place.surface) == bool(state.surface) or not state.surface)
    return 0.0 if not state.name and are_rivals(name, state.vote) else fit


def _is_second_box(thing: Detection, other: Detection) -> bool:
    """Whether it is a part of the other, or that with some of the table."""
    is_nested = thing.region.nests_with(other.region)
    return is_nested and float(thing.vector @ other.vector) >= SECOND_BOX and thing.kinship(other) >= KIN
