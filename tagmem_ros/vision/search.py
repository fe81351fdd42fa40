"""From a noun phrase to the stays of the objects that it may name."""

from tagmem_ros.facts.log import Log
from tagmem_ros.vision.description import Description
from tagmem_ros.vision.presence import Presence
from tagmem_ros.vision.sightings import Sightings
from tagmem_ros.vision.spots import Spots
from tagmem_ros.vision.stays import ALIKE, Stay, gather, join_pieces
from tagmem_ros.vision.trails import SERIOUS, share_confidence

SPOTS = 48
ALL_SPOTS = 5000  # for a search that must miss nothing, and may take seconds
STAYS = 16  # whose places are looked at again for change
FAINT = 0.002
UNPLACED = 0.7  # of its confidence is left to a stay on no surface, where others are on one


class Search:
    def __init__(self, log: Log, sightings: Sightings, spots: Spots) -> None:
        self._log = log
        self._sightings = sightings
        self._spots = spots

    def stays(self, description: Description, since: float = 0.0) -> list[Stay]:
        """The likeliest first."""
        stays = self.gathered(self._spots.nearest(description.vectors, SPOTS, since), since)
        description.judge(stays)
        _discount_unplaced(stays)
        stays = [stay for stay in stays if stay.confidence > FAINT]
        share_confidence(stays)
        stays.sort(key=lambda stay: stay.confidence, reverse=True)
        stays = join_pieces([stay for stay in stays if stay.confidence >= SERIOUS]) + [
            stay for stay in stays if stay.confidence < SERIOUS
        ]
        description.compare(stays)
        return self.weighed(stays[:STAYS])

    def snapshots(self, description: Description, confidence: float) -> set[int]:
        """Every snapshot of everything that fits this well, however often it was seen or moved."""
        nearest = self._spots.nearest(description.vectors, ALL_SPOTS)
        alone = [Stay(seen) for spot in nearest if (seen := self._sightings.of_spot(spot))]
        description.judge(alone)
        likely = [stay for stay in alone + self.stays(description) if stay.confidence >= confidence]
        spots = {sighting.spot for stay in likely for sighting in stay.sightings}
        return {snapshot for spot in spots for snapshot in self._sightings.snapshots_of(spot)}

    def gathered(self, spots: list[int], since: float = 0.0) -> list[Stay]:
        return gather([self._sightings.of_spot(spot, since) for spot in spots])

    def weighed(self, stays: list[Stay]) -> list[Stay]:
        presence = Presence(self._log, self._sightings)
        for stay in stays:
            presence.weigh(stay)
        return stays


def _discount_unplaced(stays: list[Stay]) -> None:
    """A stay on no surface is mostly a far view of something that was also seen from near."""
    placed = [stay for stay in stays if stay.place.surface]
    for stay in stays:
        if placed and not stay.place.surface:
            rivals = [other for other in placed if other.confidence > 0.3 * stay.confidence]
            stay.confidence *= 0.0 if any(stay.likeness(other) >= ALIKE for other in rivals) else UNPLACED
