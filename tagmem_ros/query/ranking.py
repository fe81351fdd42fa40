"""From candidates to matches: which place of each is asked for, and which of those are the answer."""

from collections.abc import Iterator
from typing import NamedTuple

from tagmem_ros.language import wording
from tagmem_ros.language.english import is_many
from tagmem_ros.language.variants import differ_in_number, parts_of
from tagmem_ros.objects.candidates import LIKELY, Candidate
from tagmem_ros.objects.observations import GONE
from tagmem_ros.objects.tracks import Hop, Track
from tagmem_ros.parameters import PARAMETERS
from tagmem_ros.places.maps import NOW
from tagmem_ros.queries import Period
from tagmem_ros.query.answers import Match
from tagmem_ros.query.conditions import Conditions
from tagmem_ros.query.locate import Lead, Locator, earlier, usual
from tagmem_ros.query.moves import UNWITNESSED, hops_during, last_move

AS_GOOD = 0.95  # the probability above which twins go by how lately they were told of
UNMOVED = 0.2  # the chance that an object which is not known to have moved is asked about as if it had
IMPLIED = 0.5  # of `Parameters.guess` is enough for a twin or a move that the query says there is
MOVED = PARAMETERS.guess * IMPLIED**2  # and for a thing that was moved as the query says, since few were


class Ranked(NamedTuple):
    lead: Lead
    rank: tuple[float, ...]
    meets: bool  # it is where the query says, and was moved as that says
    note: str = ""
    unmet: tuple[str, ...] = ()  # the query's words that nothing confirms


class Ranking:
    """For one item of a query."""

    def __init__(self, said: Conditions) -> None:
        self._said, self._beliefs, self._evidence = said, said.sources.beliefs, said.sources.evidence
        self._locator = Locator(self._beliefs.looks)
        self._query, self._item = said.query, said.item

    def meant(self, found: list[Candidate]) -> list[Candidate]:
        """Where there are glasses, "the glasses" are not a glass."""
        self._said.take_speaker_from(found, MOVED)
        item = self._item
        same = [each for each in found if item.count != 1 or not differ_in_number(item.name, each.name)]
        return same if any(each.named for each in same) else found

    def leads(self, found: Candidate, now: float, since: float) -> tuple[list[Lead], str]:
        """The places of one object at the time that is asked about, and any doubt about that."""
        query, last = self._query, found.track.now
        if last.last_known < since:
            return [], ""
        if query.when == "usual":
            return usual([found]), ""
        if query.when == "belongs":
            home = self._said.home(found.name)
            return [Lead(found.chance * home.confidence, home.place, found, home, True)] if home else [], ""
        if query.is_of_now and self._has_gone(found.track):
            return [earlier(found, last)], ""
        if query.is_of_now:
            leads = self._locator.known(found, now)
            return [lead for lead in leads if not since or (lead.hop and lead.hop.state.seen >= since)], ""
        hop, share, note = self._during(found.track, query.then) if query.then else self._then(found, since)
        return [earlier(found, hop, share)] if hop else [], note

    def ranked(self, leads: list[Lead], note: str) -> Iterator[Ranked]:
        """Of one object. What the query says of it besides its name tells between twins."""
        found, query, said = leads[0].candidate, self._query, self._said
        if not found:
            yield from (Ranked(lead, (True, lead.probability), False) for lead in leads)
            return
        track, verdict = found.track, said.of(leads[0])
        liking = (
            (0.8 + verdict.fit / 10) * (1 if verdict.is_there else LIKELY) * (1 if found.is_exact else LIKELY)
        )
        liking *= 1 if verdict.is_moved else PARAMETERS.unconfirmed
        is_here = not self._beliefs.maps.are_apart(track.now.state.entry, NOW)
        ties = (
            bool(found.named),
            is_here,
            bool(query.when != "now" and track.previous),
            track.now.state.told,
        )
        meets = verdict.is_there and verdict.is_moved and (found.is_exact or said.is_list)
        for lead in leads:
            lead.probability *= verdict.chance
            rank = (not lead.was_searched, min(lead.probability, AS_GOOD) * liking, *ties)
            yield Ranked(lead, rank, meets, note, verdict.unmet)

    def match(self, lead: Lead, name: str = "") -> Match:
        """In a list of changes, it says which this was."""
        query, found = self._query, lead.candidate
        match = self._evidence.match(lead, name, is_now=query.is_of_now)
        if not (found and query.changed and self._said.is_list):
            return match
        if self._has_gone(found.track):
            return match.replace(change="gone", stamp=found.track.now.state.stamp)
        return match.replace(change=next((each.change for each in self._said.moves(found.track)), ""))

    def extremes(self, ranked: list[Ranked]) -> tuple[list[Ranked], list[str]]:
        """Of some objects, those that are the nearest or the like, and that word if it is in doubt."""
        item, of_lead = self._item, {each.lead: each for each in ranked}
        order, is_clear = self._said.where.by_extreme(list(of_lead))
        chosen = [of_lead[lead] for lead in order[: None if item.wants_all() else item.count]]
        return chosen, [] if is_clear or not chosen else [item.extreme]

    def chosen(self, ranked: list[Ranked]) -> list[Ranked]:
        """The matches: the likeliest place of each object that is asked for. `ranked` has the best first."""
        item, query = self._item, self._query
        best: dict[Candidate, Ranked] = {}
        for each in ranked:
            if each.lead.candidate and not each.lead.was_searched:
                best.setdefault(each.lead.candidate, each)
        last = best | {
            each.lead.candidate: each for each in ranked if each.lead.is_last and each.lead.candidate
        }
        strengths = {found: max(_strength(best[found].lead), _strength(last[found].lead)) for found in best}
        least = PARAMETERS.guess
        if (query.when != "now" or item.count != 1) and max(strengths.values(), default=0) >= least:
            least *= IMPLIED
        moved = MOVED if query.mover else least
        plausible = [found for found in best if strengths[found] >= (moved if best[found].meets else least)]
        is_pair = query.asks != "how many" and any(is_many(found.name) for found in best)
        if item.extreme:  # all the rivals, of which `extremes` takes some
            rivals = [best[found] for found in plausible if best[found].meets and is_listed(best[found].lead)]
            return rivals or [best[found] for found in plausible[: bool(item.name)]]
        if not item.wants_all(is_pair=is_pair):
            return [best[found] for found in plausible[: item.count]]
        meant = [(best if is_listed(best[f].lead) else last)[f] for f in plausible if best[f].meets]
        likely = [each for each in meant if is_listed(each.lead)]
        if item.name and item.count == 1:  # "the slippers" may be one pair, with a box for each foot
            return [
                each for each in likely if each is likely[0] or _is_another(each.lead, likely[0].lead)
            ] or meant[:1]
        # Who asks for all the mugs expects two at least, and who counts them does not.
        expected = 0 if not item.name else 1 if query.asks == "how many" else 2
        guesses = [e for e in meant if e not in likely and e.lead.is_last and e.lead.gone < LIKELY]
        return likely + guesses[: max(expected - len(likely), 0)]

    def doubt(self, chosen: list[Ranked], candidates: list[Candidate], unmet: list[str]) -> str:
        """Why those may not be what was asked for, however sure their places are."""
        query, item = self._query, self._item
        if unmet := [*unmet, *(words for each in chosen for words in each.unmet)]:
            return wording.unconfirmed(list(dict.fromkeys(unmet)))
        if query.asks == "whether" and not all(each.meets for each in chosen):
            return "Not as far as I know."
        if item.is_mine and len({parts_of(each.track.name).owner for each in candidates} - {""}) > 1:
            return "I do not know who is asking, so not whose is meant."
        for found in filter(None, (each.lead.candidate for each in chosen if query.asks == "who")):
            move = last_move(found.track)
            if not (move and move.is_reported):
                return "Nobody is known to have done that."
        return ""

    def _has_gone(self, track: Track) -> bool:
        """Only a list of changes has what is gone, at the place that it left."""
        is_gone = not track.now.is_present or track.now.state.gone >= LIKELY
        return self._query.changed and self._said.is_list and is_gone

    def _during(self, track: Track, period: Period) -> tuple[Hop | None, float, str]:
        """As `_then`, for a period. With a deed, it is where that was last done then."""
        query, said = self._query, self._said
        placings = (each.hop for each in said.moves(track) if each.hop.verb == "place")
        if said.mover and not said.is_list and (put := next(placings, None)):
            return put, 1.0, ""
        hops = (hop for hop in hops_during(track, period) if hop.is_present)
        if query.verb == "see" or (said.mover and said.is_list):
            known = (hop for hop in hops if period.has(hop.last_known) and said.where.is_within(hop))
            named = (hop for hop in known if not hop.held and said.is_at(track, hop))
            return next(named if query.landmarks else known, None), 1.0, ""
        there = list(hops)
        there = [hop for hop in there if not hop.held] or there
        if query.landmarks and (at := next((hop for hop in there if said.is_at(track, hop)), None)):
            return at, 1.0, ""
        spans = {hop: min(hop.until, period.end) - max(hop.stamp, period.start) for hop in there}
        at_moment = (hop for hop in there if period.moment and hop.stamp <= period.moment < hop.until)
        best = next(at_moment, None) or max(there, key=spans.__getitem__, default=None)
        elsewhere = sum(span for hop, span in spans.items() if best and hop.is_apart_from(best))
        is_clear = elsewhere <= sum(spans.values()) * (0.51 if period.moment else 0.1)
        return (best, 1.0, "") if is_clear else (best, LIKELY, f"There was a move {period.words}.")

    def _then(self, found: Candidate, since: float) -> tuple[Hop | None, float, str]:
        """The earlier hop that the query asks for, the chance that it is that one, and why that is not 1."""
        query, track, now, mover = self._query, found.track, found.track.now, self._said.mover
        if query.when == "original":
            first = track.first(since)
            look = track.appearance_at(first) if first and first.verb == "see" else None
            came = self._beliefs.views.novelty(first.state.cell, first.stamp, look) if first and look else 0.0
            came = 0.0 if found.named else 1.0 if first and first.verb == "place" else came
            return first, 1 - came * LIKELY, "It may have come there from a place that is not known."
        previous = track.previous
        if mover == "robot" and now.verb in ("see", "miss"):
            previous = next((hop for hop in track.recent if hop.verb == "pick" and not hop.actor), previous)
        gone = now.state.gone
        has_left = gone >= (GONE if track.mover and query.mover in ("", "robot", "me") else LIKELY)
        if has_left and mover != "robot":
            return now, min(gone, UNWITNESSED) if now.source == "vision" else gone, ""
        if previous:
            sure = 1.0 if mover == "robot" else 1 - gone * LIKELY
            return previous if previous.last_known >= since else None, sure, wording.lost(track)
        return now, max(gone, UNMOVED), wording.unmoved(found.name)


def is_listed(lead: Lead) -> bool:
    """Whether an object counts as being at a place: it probably is, or only time speaks against it."""
    found = lead.candidate
    is_named = found and found.named and found.chance >= PARAMETERS.guess
    return lead.probability >= LIKELY or (
        (is_named or _strength(lead) >= LIKELY) and lead.is_last and lead.gone < LIKELY
    )


def _strength(lead: Lead) -> float:
    """Age alone makes a match unsure, but does not take it away."""
    if not (lead.is_last and lead.candidate):
        return lead.probability
    return max(lead.probability, lead.candidate.chance * (1.0 if lead.candidate.named else 1 - lead.gone))


def _is_another(lead: Lead, first: Lead) -> bool:
    is_named = bool(lead.candidate and lead.candidate.named)
    return is_named or (lead.probability >= PARAMETERS.found and lead.place != first.place)
