"""Two tracks that turn out to be one object. One ends, and the other goes on under the names of both."""

from collections.abc import Iterable

from tagmem_ros.objects.appearance import Appearance
from tagmem_ros.objects.associate.moves import moved
from tagmem_ros.objects.observations import State
from tagmem_ros.objects.revisions import Revision
from tagmem_ros.objects.views import Views


def follow_moves(views: Views, at: Revision, changed: Iterable[State]) -> None:
    """A track that continues an earlier one takes over its past."""
    for state in changed:
        if is_last(at, state) and (move := moved(views, at, state)):
            earlier, later = (at.states.get(each.id) or each for each in (move.earlier, move.later))
            end = at.now[1]
            heir = later._replace(since=0.0, continues=end, root=earlier.root or end)
            _join(at, earlier, heir._replace(tie=round(later.tie * move.tie, 2)), move.chance)


def follow_name(views: Views, at: Revision, state: State) -> None:
    """A name that a report gives to a thing that has turned up may tell where that came from."""
    merged = state.continues and at.states.get(state.continues)
    if since := state.since or (merged and merged.stamp):
        follow_moves(views, at, [state._replace(since=since)])


def absorb(at: Revision, one: State, other: State) -> None:
    """Join two tracks at one spot. The one that is there and has more of a past goes on."""
    if not (is_last(at, one) and is_last(at, other)):
        return
    second, first = sorted((one, other), key=_standing)
    looks = at.states.appearances(each for each in (one, other) if each.status == "there").values()
    look = Appearance(sorted((view for each in looks for view in each.views), key=lambda view: view.id))
    views = " ".join(str(view.id) for view in look.views)
    _join(at, second, first._replace(views=views, seen=max(one.seen, other.seen), absence=1.0))


def _standing(state: State) -> tuple[bool, bool, bool, int]:
    return (
        state.status == "there",
        bool(state.name or state.mover),
        bool(state.continues),
        -min(state.view_ids),
    )


def is_last(at: Revision, state: State) -> bool:
    last = at.states.last(state.track, at.now)
    return bool(last and last.id == state.id)


def _join(at: Revision, ended: State, heir: State, chance: float = 1.0) -> None:
    blank = State(0, 0.0, status="merged", entry=ended.entry, continues=ended.continues, robot=ended.robot)
    at.add(blank.noted(at.now, "merge"), ended)
    told = heir if heir.vote else ended._replace(sure=round(ended.sure * chance, 2))
    whole = heir.noted(at.now, "merge")._replace(
        name=heir.name or ended.name,
        label=heir.label or ended.label,
        vote=told.vote,
        sure=told.sure,
        instance=heir.instance or ended.instance,
        mover=max(heir.mover, ended.mover),
        confidence=heir.confidence if heir.name or heir.label else round(ended.confidence * chance, 2),
    )
    at.add(whole, heir)
