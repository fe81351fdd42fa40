"""All that is remembered to lie about, for a picture of the whole. Only `find` weighs one against another."""

from tagmem_ros.beliefs.beliefs import Beliefs
from tagmem_ros.facts.log import Log
from tagmem_ros.language.names import name_key
from tagmem_ros.read.answers import Match
from tagmem_ros.read.evidence import Evidence
from tagmem_ros.vision.vision import Vision

MAX_THINGS = 300  # of each source
LIKELY = 0.5  # the confidence from which a thing that was only seen is listed


def inventory(log: Log, beliefs: Beliefs, vision: Vision) -> list[Match]:
    """The latest reported objects, then those only seen on a surface, less their pictures' bytes."""
    evidence = Evidence(log, beliefs)
    reported = [
        evidence.match(hop, hop.confidence, held=hop.held)
        for hop in beliefs.hops.everything(MAX_THINGS)
        if not hop.missing
    ]
    known = {name_key(match.object) for match in reported}
    seen = [
        evidence.sighting(name, stay, stay.confidence)
        for surface in beliefs.whereabouts.places.surfaces
        if surface.position
        for name, stay in vision.things_on(surface)
        if stay.confidence >= LIKELY and stay.gone < LIKELY and name_key(name) not in known
    ]
    return reported + seen[:MAX_THINGS]
