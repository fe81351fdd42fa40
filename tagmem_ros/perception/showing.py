"""Which thing in a picture a person is showing to the camera."""

import math
from collections.abc import Sequence

from tagmem_ros.perception.picture import Pixels, cropped
from tagmem_ros.perception.vision import Vision
from tagmem_ros.store.detections import AS_LIKELY_AS_NOT, WHOLE, Detection, Region

SHOWING = 2.0  # seconds from an utterance within which a picture shows what it is about
OFF_CENTRE = 0.3  # of the picture
SMALLEST = 0.12  # of the picture, along the box's longer side
WITHIN_REACH = 1.5  # metres
CLEARLY = 2.0  # times as prominent as any other thing
MAY_BE = 0.1  # the chance by sight that it is of the kind that its name says
MARGIN = 0.1  # of its box, as a photograph would have around it


def shown(vision: Vision, detections: Sequence[Detection], name: str) -> Detection | None:
    """The one that is near and central, if no other comes close. What lies within its box is a part of it."""
    things = [each for each in detections if _may_be_shown(each) and vision.label(each)[0]]
    if not (best := max(things, key=_prominence, default=None)):
        return None
    rivals = (each for each in things if not each.region.nests_with(best.region))
    if any(CLEARLY * _prominence(each) > _prominence(best) for each in rivals):
        return None
    return best if (vision.of_kind(name, [best]) or [1.0])[0] >= MAY_BE else None


def cut_out(rgb: Pixels, box: Region) -> Pixels:
    across, down = MARGIN * box.width, MARGIN * box.height
    return cropped(rgb, Region(box.left - across, box.top - down, box.right + across, box.bottom + down))


def _may_be_shown(thing: Detection) -> bool:
    box = thing.region
    return (
        box != WHOLE
        and thing.objectness >= AS_LIKELY_AS_NOT
        and max(box.width, box.height) >= SMALLEST
        and math.dist(box.centre, WHOLE.centre) <= OFF_CENTRE
        and thing.distance <= WITHIN_REACH
    )


def _prominence(thing: Detection) -> float:
    """Without depth, what is large in the picture is taken to be near."""
    nearness = 1 / thing.distance**2 if thing.extent and thing.distance else thing.region.area
    return math.sqrt(thing.region.area * nearness) * math.exp(
        -((math.dist(thing.region.centre, WHOLE.centre) / OFF_CENTRE) ** 2)
    )
