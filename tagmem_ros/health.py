"""How a memory's parts are doing, and what it holds."""

from typing import Any, NamedTuple

from tagmem_ros.errors import TagmemError
from tagmem_ros.fleet.exchange import Lag
from tagmem_ros.parts import Parts
from tagmem_ros.store.counts import counts
from tagmem_ros.vlm.spending import Usage

MAX_UNINDEXED = 1000


class Health(NamedTuple):
    """Each problem is one line, or empty."""

    size: int  # bytes
    store_problem: str  # why the last write failed
    garbled: list[int]  # the facts that were met and could not be read
    offered: int  # facts that came of the input since opening, repeats included
    depth_topics: dict[str, str]  # by camera
    depth_problems: dict[str, str]  # by camera, of its latest snapshot
    unindexed: int  # snapshots, counted up to MAX_UNINDEXED
    vision_problem: str
    vlm_problem: str
    spent_today: Usage | None  # None without a model, or if its ledger cannot be read
    lag: Lag | None  # None without a fleet
    is_paused: bool = False
    unplaced_rooms: tuple[str, ...] = ()  # those of `privacy.rooms` that are not on the map


def health(parts: Parts) -> Health:
    """It counts no table, so a node can ask every second."""
    vlm_problem, spent = parts.tagger.problem or parts.vlm.problem, None
    try:
        spent = parts.vlm.spending.today() if parts.vlm.is_configured else None
    except TagmemError as error:
        vlm_problem = str(error)
    return Health(
        size=parts.store.size,
        store_problem=parts.store.problem,
        garbled=sorted(parts.log.garbled.copy()),
        offered=parts.recorder.offered,
        depth_topics=parts.recorder.rig.depth_topics.copy(),
        depth_problems=parts.recorder.cameras.depth_problems.copy(),
        unindexed=parts.indexer.pending(MAX_UNINDEXED),
        vision_problem=parts.indexer.problem,
        vlm_problem=vlm_problem,
        spent_today=spent,
        lag=parts.exchanger.lag() if parts.exchanger else None,
        is_paused=parts.privacy.is_paused,
        unplaced_rooms=tuple(parts.privacy.unplaced),
    )


def status(parts: Parts, pending: int) -> dict[str, Any]:
    log, vision_problem = parts.log, parts.indexer.problem or parts.identifier.problem
    return {
        "db": str(parts.folder),
        "robot": log.roster.own.name,
        **counts(log, parts.beliefs.entries),
        "pending": pending,
        **({"paused": True} if parts.privacy.is_paused else {}),
        "vision": vision_problem or ("on" if parts.vision.enabled else "off"),
        **parts.tagger.status(),
        "newest": log.newest(),
        "map_id": parts.beliefs.maps.places.map,
        "bytes": parts.store.size,
        **({"garbled": sorted(log.garbled.copy())} if log.garbled else {}),
    }
