"""From candidates to matches: which place of each is asked for, and which of those are the answer."""

from collections.abc import Iterator
from typing import NamedTuple

from tagmem_ros.language import wording
from tagmem_ros.language.english import is_many
from tagmem_ros.language.variants import parts_of
from tagmem_ros.objects.identify import LIKELY, Candidate
from tagmem_ros.objects.observations import GONE
from tagmem_ros.objects.tracks import Hop
from tagmem_ros.objects.views import Views
from tagmem_ros.parameters import PARAMETERS
from tagmem_ros.queries import Item, Query
from tagmem_ros.query.conditions import Conditions, is_move
from tagmem_ros.query.locate import Lead, Locator, earlier

AS_GOOD = 0.95  # the probability above which twins go by how lately they were told of
UNWITNESSED = 0.8  # the most for a move that only empty views tell of: all may overlook a thin knife
UNMOVED = 0.2  # the chance that an object which is not known to have moved is asked about as if it had
IMPLIED = 0.5  # of `Parameters.guess` is enough for a twin or a move that the query says there is


class Ranked(NamedTuple):
    lead: Lead
    rank: tuple[float, ...]
    meets: bool  # it is where the query says, and was moved as that says
    note: str = ""


class Ranking:
    """For one item of a query."""

    def __init__(self, locator: Locator, views: Views, query: Query, item: Item, said: Conditions) -> None:
        self._locator, self._views, self._query, self._item, self._said = locator, views, query, item, said

    def leads(self, found: Candidate, now: float, since: float) -> tuple[list[Lead], str]:
        """The places of one object at the time that is asked about, and any doubt about that."""
        if found.track.now.last_known < since:
            return [], ""
        if self._query.is_of_now:
            leads = self._locator.known(found, now)
            return [lead for lead in leads if not since or (lead.hop and lead.hop.state.seen >= since)], ""
        hop, share, note = self._then(found, since)
        return [earlier(found, hop, share)] if hop else [], note

    def ranked(self, leads: list[Lead], note: str) -> Iterator[Ranked]:
        """Of one object. What the query says of it besides its name tells between twins."""
        found, query, said = leads[0].candidate, self._query, self._said
        if not found:
            yield from (Ranked(lead, (True, lead.probability), False) for lead in leads)
            return
        track = found.track
        fit, is_moved = said.fit(track, leads[0].hop), said.is_moved(found)
        names_a_place = said.known or (not query.items and (query.places or query.named("from")))
        is_there = fit >= (2 if query.places else 1) or not names_a_place
        liking = (0.8 + fit / 10) * (1 if is_there else LIKELY) * (1 if found.is_exact else LIKELY)
        liking *= 1 if is_moved else PARAMETERS.unconfirmed
        ties = (bool(found.named), said.is_on_this_map(track), bool(query.when != "now" and track.previous))
        for lead in leads:
            rank = (
                not lead.was_searched,
                min(lead.probability, AS_GOOD) * liking,
                *ties,
                track.now.state.told,
            )
            yield Ranked(lead, rank, found.is_exact and is_there and is_moved, note)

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
        moved = PARAMETERS.guess * IMPLIED**2 if query.mover else least  # few things were moved so
        plausible = [found for found in best if strengths[found] >= (moved if best[found].meets else least)]
        is_pair = query.asks != "how many" and any(is_many(found.name) for found in best)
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
        guesses = [
            each
            for each in meant
            if each not in likely
            and each.lead.is_last
            and each.lead.gone < LIKELY
            and not (likely and each.lead.candidate and each.lead.candidate.track.is_guess)
        ]
        return likely + guesses[: max(expected - len(likely), 0)]

    def doubt(self, chosen: list[Ranked], candidates: list[Candidate]) -> str:
        """Why those may not be what was asked for, however sure their places are."""
        query, item = self._query, self._item
        placed = [(each.lead.candidate, each.lead.hop) for each in chosen]
        unmet = [
            words
            for found, hop in placed
            if found
            for words in self._said.unmet(found, hop or found.track.now, item)
        ]
        if unmet:
            return wording.unconfirmed(list(dict.fromkeys(unmet)))
        if query.mover == "robot" and any(found and found.track.mover != "robot" for found, _ in placed):
            return wording.unconfirmed(["moved"])
        if query.asks == "whether" and not all(each.meets for each in chosen):
            return "Not as far as I know."
        if item.is_mine and len({parts_of(each.track.name).owner for each in candidates} - {""}) > 1:
            return "I do not know who is asking, so not whose is meant."
        for track in (found.track for found, _ in placed if found and query.asks == "who"):
            move = next((hop for hop in track.recent if is_move(track, hop) or hop.verb == "miss"), None)
            if move is None or move.verb in ("see", "miss"):
                return "Nobody is known to have done that."
        return ""

    def _then(self, found: Candidate, since: float) -> tuple[Hop | None, float, str]:
        """The earlier hop that the query asks for, the chance that it is that one, and why that is not 1."""
        query, track, now = self._query, found.track, found.track.now
        if query.then:
            hop, is_clear = self._said.hop_then(track, query.then)
            return (hop, 1.0, "") if is_clear else (hop, LIKELY, f"There was a move {query.then.words}.")
        if query.when == "original":
            first = track.first(since)
            look = track.appearance_at(first) if first and first.verb == "see" else None
            came = self._views.novelty(first.state.cell, first.stamp, look) if first and look else 0.0
            came = 0.0 if found.named else 1.0 if first and first.verb == "place" else came
            return first, 1 - came * LIKELY, "It may have come there from a place that is not known."
        previous = track.previous
        if query.mover == "robot" and now.verb in ("see", "miss"):
            previous = next((hop for hop in track.recent if hop.verb == "pick" and not hop.actor), previous)
        gone = now.state.gone
        has_left = gone >= (GONE if track.mover and query.mover in ("", "robot") else LIKELY)
        if has_left and query.mover != "robot":
            return now, min(gone, UNWITNESSED) if now.source == "vision" else gone, ""
        if previous:
            sure = 1.0 if query.mover == "robot" else 1 - gone * LIKELY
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
