"""What has appeared, moved or gone."""

import math

from tagmem_ros.objects.associate import SAME_SPOT
from tagmem_ros.objects.tracks import Hop
from tagmem_ros.query.answers import Change


def change_between(before: Hop | None, hop: Hop) -> Change:
    """Of one object. There is nothing `before` it is first known."""
    if not hop.is_present:
        return "gone" if before and before.is_present else ""
    if before is None:
        return "appeared"
    if hop.held or before.held:
        return "" if (hop.held, hop.actor) == (before.held, before.actor) else "moved"
    old, new = before.state, hop.state
    shift = math.dist(old.position, new.position) if old.position and new.position else 0.0
    if hop.is_apart_from(before) or shift > SAME_SPOT + old.radius + new.radius:
        return "moved"
    return "" if before.is_present else "appeared"
