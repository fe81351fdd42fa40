"""Which object a model's vote is of, where no detection tells."""

from collections.abc import Collection, Iterator

from tagmem_ros.language.names import name_key
from tagmem_ros.objects.associate import TWINS
from tagmem_ros.objects.associate.handling import CONTAINERS
from tagmem_ros.objects.associate.reports import is_at, namesakes
from tagmem_ros.objects.observations import Observation, State, in_hand_of
from tagmem_ros.objects.revisions import Revision
from tagmem_ros.objects.views import AFTER
from tagmem_ros.places.place import spot_of


def voted(at: Revision, new: Observation, taken: Collection[int] = ()) -> State | None:
    """A namesake at that place, else one that has left its own. One that is still elsewhere is a twin.

    `taken` are the tracks that other votes on the picture are of. A vote never moves what a report has named.
    """
    known = [state for state in namesakes(at, new) if state.track not in taken]
    here = [state for state in known if is_at(state, new.place)]
    here.sort(key=lambda state: state.place.key != new.place.key)
    if new.verb == "pick":
        return next(filter(_is_free, here), None)
    if new.verb == "see" and (found := here or _just_put_down(at, new, taken)):
        return found[0]
    return left([each for each in known if new.confidence >= min(each.sure, 0.5)])


def left(namesakes: list[State]) -> State | None:
    """The one that a model saw taken, else the last that went missing."""
    away = [e for e in namesakes if e.status == "missing" or (e.status == "held" and e.source == "model")]
    free = (each for each in away if _is_free(each) and not each.inside)
    return max(free, key=lambda each: (each.status == "held", each.moment), default=None)


def mislaid(at: Revision) -> Iterator[tuple[State, State | None]]:
    """What a model saw the robot take earlier and never put down, with the container last seen since then."""
    for held in at.current(spot=in_hand_of(at.robot)):
        if held.source == "model" and not held.actor and held.told < at.stamp:
            boxes = (each for name in CONTAINERS for each in at.current(TWINS, name_key=name_key(name)))
            met = (
                e
                for e in boxes
                if e.status == "there" and e.seen > held.told and e.spot != spot_of(held.place)
            )
            yield held, max(met, key=lambda each: each.seen, default=None)


def _is_free(state: State) -> bool:
    return not (state.name or state.label or state.instance or state.source == "action")


def _just_put_down(at: Revision, new: Observation, taken: Collection[int]) -> list[State]:
    """By a gripper that names nothing, where no detection shows what that was."""
    there = at.current(spot=spot_of(new.place))
    unknown = (each for each in there if not (each.name_key or each.views or each.track in taken))
    return [each for each in unknown if each.verb == "place" and at.stamp - each.stamp <= 4 * AFTER]
