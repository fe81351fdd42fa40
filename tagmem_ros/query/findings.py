"""From an item's candidates to its finding: the matches, the other places to try, and why it is unsure."""

from collections.abc import Iterator
from itertools import islice

from tagmem_ros.language import wording
from tagmem_ros.objects.candidates import LIKELY, Candidate
from tagmem_ros.parameters import PARAMETERS
from tagmem_ros.places.maps import NOW
from tagmem_ros.places.place import Place
from tagmem_ros.query.answers import Finding, FindRequest, Match
from tagmem_ros.query.conditions import Conditions
from tagmem_ros.query.locate import Lead, usual
from tagmem_ros.query.ranking import Ranked, Ranking

NEGLIGIBLE = 0.001  # the probability at which the list of places ends
WORTH_A_RETURN = 0.05  # and that which a place must have regained, once it has been searched


class Findings(Ranking):
    """For one item of a request."""

    def __init__(self, said: Conditions, request: FindRequest, now: float) -> None:
        super().__init__(said)
        self._request, self._now = request, now

    def of(self, found: list[Candidate], *, is_last_try: bool = True) -> Finding:
        """What only matters to an unsure answer is left out, unless this `is_last_try`."""
        item, query, since = self._item, self._query, self._request.since(self._now)
        found = self.meant(found)
        leads = {each: self.leads(each, self._now, since) for each in found}
        groups = list(leads.values())
        if query.when == "usual" and item.name:  # of twins together, as reports often do not tell them apart
            twins = [each for each in found if each.is_exact and each.chance >= LIKELY] or found
            groups = [([lead], "") for lead in usual(twins)]
        if item.name and query.is_of_now and not (item.wants_all() or item.extreme):
            likely = (each for each in found if each.chance >= LIKELY)
            lost = max(likely, key=lambda each: each.track.now.last_known, default=None)
            is_open = is_last_try and all(
                each[0].probability < PARAMETERS.found for each, _ in groups if each
            )
            if not lost or (known := leads[lost][0]):
                groups.append((self._elsewhere(lost, known if lost else [], is_open=is_open), ""))
        # A search for the thing would have found it, whichever of its look-alikes it is.
        places = [lead for group, _ in groups for lead in group]
        if searched := {self._area(lead) for lead in places if lead.was_searched}:
            for lead in places:
                if lead.is_look_alike and not lead.was_searched and self._area(lead) in searched:
                    lead.probability, lead.was_searched = 0.0, True
        ranked = [each for group, note in groups if group for each in self.ranked(group, note)]
        ranked.sort(key=lambda each: each.rank, reverse=True)
        chosen = self.chosen(ranked)
        chosen, unmet = self.extremes(chosen) if item.extreme else (chosen, [])
        finding = Finding(
            [self.match(each.lead) for each in chosen],
            list(islice(self._alternatives(ranked, chosen), self._request.spare)),
            tracks=[each.lead.candidate.track for each in chosen if each.lead.candidate],
            homes=self._said.homes_of(each.lead for each in chosen),
        )
        if item.count and 0 < len(chosen) < item.count:
            return finding._replace(note=wording.too_few(len(chosen), item), is_whole=False)
        finding = finding.doubted(self.doubt(chosen, found, unmet))
        if finding.is_sure or finding.note:
            return finding
        return finding._replace(note=next(filter(None, self._causes(found, chosen)), ""))

    def _elsewhere(self, lost: Candidate | None, known: list[Lead], *, is_open: bool) -> list[Lead]:
        """Habits, classes and other furniture take longer, and matter only while the answer `is_open`."""
        name, places = (lost or self._item).name, self._beliefs.maps.places
        may_have_left = not lost or lost.chance - sum(each.probability for each in known) >= WORTH_A_RETURN
        is_thorough = is_open and may_have_left and self._request.effort != "beliefs"
        homes = self._said.sources.homes.of(name) if is_thorough else self._said.sources.homes.ruled(name)
        tops = (each for each in places.surfaces if each.position and not each.is_floor)
        others = [Place(places.room_of(each), each.name) for each in tops] if is_open and lost else []
        return self._locator.elsewhere(name, lost, known, homes, others, self._now) if homes or others else []

    def _alternatives(self, ranked: list[Ranked], chosen: list[Ranked]) -> Iterator[Match]:
        """A robot that has searched a table once has searched it. Twins are each offered."""
        left = 1 - max((each.lead.probability for each in chosen), default=0.0)
        taken, others = {each.lead for each in chosen}, []
        for lead, (is_fresh, rank, *ties), *_ in (each for each in ranked if each.lead not in taken):
            # A look-alike is the thing only if the match is not.
            share = left if lead.is_look_alike and not lead.is_twin else 1.0
            lead.probability *= share
            if lead.probability >= (WORTH_A_RETURN if lead.was_searched else NEGLIGIBLE):
                others.append(((is_fresh, rank * share, *ties), lead))
        tried = set(map(self._area, taken))
        for _, lead in sorted(others, key=lambda each: each[0], reverse=True):
            if lead.is_twin or (any((area := self._area(lead))[1:]) and area not in tried):
                tried.add(self._area(lead))
                match = self._evidence.match(lead, self._item.name, is_now=self._query.is_of_now)
                yield match.replace(instance="") if lead.is_look_alike and not lead.is_twin else match

    def _causes(self, found: list[Candidate], chosen: list[Ranked]) -> Iterator[str]:
        """Of an answer that is not sure, the most telling first."""
        item, query = self._item, self._query
        if not (item.name or chosen):
            yield wording.unknown(self._said.where.unknown) or wording.nothing(query)
        likely = [each for each in found if each.chance >= LIKELY or each.named]
        yield from (each.note for each in chosen)
        yield from (wording.lost(each.track, each.name) for each in likely if item.name)
        if item.name and not chosen:
            rooms = (
                each.name for each in self._beliefs.maps.places.rooms if not self._beliefs.looked_at(each)
            )
            is_known = any(each.chance >= LIKELY for each in likely)
            yield wording.unfit(item) if is_known else wording.unseen(item, list(rooms))
        if query.when == "usual" and chosen:
            yield "No one place is its usual one, as far as I know."
        for lead in (each.lead for each in chosen if query.is_of_now):
            if lead.candidate in likely and lead.hop and lead.probability < PARAMETERS.found:
                yield wording.aged(lead.candidate.name, self._now - lead.candidate.track.now.last_known)

    def _area(self, lead: Lead) -> tuple[str, ...]:
        """Its floor, if that is another, and a surface, or where there is none, a part of the map."""
        maps, hop = self._beliefs.maps, lead.hop
        place = hop.place if hop else lead.place
        floor = maps.map_of(hop.state.entry).name if hop and maps.are_apart(hop.state.entry, NOW) else ""
        return floor, *place.key[:2], hop.state.cell if hop and not place.surface else ""
