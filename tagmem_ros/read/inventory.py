"""All that is remembered to lie about, for a picture of the whole."""

from tagmem_ros.read.answers import Match
from tagmem_ros.read.evidence import Evidence
from tagmem_ros.read.linking import LIKELY
from tagmem_ros.read.search import Search

MAX_THINGS = 300  # that were reported, and as many that were only seen


def inventory(search: Search, evidence: Evidence) -> list[Match]:
    """One match for each object, less its picture's bytes: the latest reported ones, then those only seen."""
    reported, seen = [], []
    for each in search.everything(MAX_THINGS):
        now = each.track.now
        if now.status not in ("there", "held"):
            continue
        if each.is_reported:
            reported.append(evidence.match(each.name, each.track, now, now.state.confidence, held=now.held))
        elif not each.named and each.gone < LIKELY and (now.surface or now.state.position):
            seen.append(evidence.match(each.name, each.track, now, each.looks, held=now.held))
    return reported + seen[:MAX_THINGS]


def history(search: Search, evidence: Evidence, match: Match) -> list[tuple[str, Match]]:
    """The latest hops of a match's object, oldest first, each as its verb and a match."""
    for found in search.of_instance(match.instance)[:1]:
        found.name = match.object
        track = search.followed(found).track
        hops = reversed(track.recent)
        return [(hop.verb, evidence.match(match.object, track, hop, hop.state.confidence)) for hop in hops]
    return []
