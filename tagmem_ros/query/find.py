"""Find: where it is, was or belongs."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from tagmem_ros.beliefs import Beliefs
from tagmem_ros.errors import TagmemError
from tagmem_ros.language import wording
from tagmem_ros.language.english import is_many, sentence, spoken
from tagmem_ros.language.lexicon import is_portable, is_room
from tagmem_ros.language.names import name_key, plain, words
from tagmem_ros.language.purposes import use_for
from tagmem_ros.language.sentences import room_and_surface
from tagmem_ros.language.spelling import respelt
from tagmem_ros.language.thesaurus import Thesaurus
from tagmem_ros.language.variants import differ_in_number, one_of
from tagmem_ros.objects.candidates import Candidate, distinct
from tagmem_ros.objects.identify import SEEN, Identifier
from tagmem_ros.objects.states import MAX_TWINS
from tagmem_ros.parameters import PARAMETERS
from tagmem_ros.perception.description import household_noun
from tagmem_ros.perception.indexer import Indexer
from tagmem_ros.perception.models.household import NAMES
from tagmem_ros.queries import MAX_ITEMS, Item, Landmark, Query
from tagmem_ros.query.answers import MAX_RESULTS, Answer, Finding, FindRequest, Match, status_of
from tagmem_ros.query.conditions import Conditions, is_of_a_place
from tagmem_ros.query.destinations import Destinations
from tagmem_ros.query.evidence import Evidence
from tagmem_ros.query.findings import Findings
from tagmem_ros.query.landmarks import Sources
from tagmem_ros.query.locate import Lead, Locator
from tagmem_ros.query.moves import EVER
from tagmem_ros.query.ranking import is_listed
from tagmem_ros.query.space import Space
from tagmem_ros.sensors.clock import Clock
from tagmem_ros.tasks.homes import Homes, is_home

MAX_PENDING = 1000  # an answer counts no further, so that a backlog does not slow it
SOUGHT = 3  # things for one purpose that are sought by sight
SHORTLIST = 8  # tracks weighed for a query that only names the object

EVERYTHING = Item("", None)
_PAST_ALL = MAX_RESULTS + 1  # tracks: with one more than an answer holds, it is known that some are left out


class Finder:
    """Words give candidates, candidates give places with probabilities, and the best are the answer.

    Names are tried first. Words' meanings and pictures are for what they leave open. Call it inside
    `Store.reading`.
    """

    def __init__(
        self,
        beliefs: Beliefs,
        identifier: Identifier,
        homes: Homes,
        evidence: Evidence,
        thesaurus: Thesaurus,
        indexer: Indexer,
        clock: Clock,
        space: Space,
    ) -> None:
        self._beliefs, self._vocabulary, self._maps = beliefs, beliefs.vocabulary, beliefs.maps
        self._identifier, self._homes, self._evidence = identifier, homes, evidence
        self._thesaurus, self._indexer, self.now, self._ago = thesaurus, indexer, clock.now, clock.age
        self._space, self.locator = space, Locator(beliefs.looks)
        self._destinations = Destinations(beliefs, evidence)

    def find(self, request: FindRequest) -> Answer:
        query = self.query(request)
        if not is_of_a_place(query):
            return Answer("not_understood", wording.REFUSAL)
        if query.when == "belongs":
            return self._belonging(query, request)
        items = _items(query)
        findings = [self._find(item, query, _effort_for(rank, request)) for rank, item in enumerate(items)]
        if query.when == "usual" and items and not any(each.matches for each in findings):
            return self._belonging(replace(query, when="belongs"), request)  # a rule may tell
        return self._answer(list(zip(items, findings, strict=True)), query, request)

    def candidates(
        self, item: Item, since: float, named: int, seen: int = SEEN, *, any_will_do: bool = False
    ) -> list[Candidate]:
        """All that an item may mean: up to so many tracks of each name, and so many that were only seen."""
        if item.is_instance:
            return self._identifier.of_instance(item.name)
        called = self._identifier.named(item.name, named, self._thesaurus.meant, any_will_do=any_will_do)
        is_mine = self._identifier.is_taught(item)
        return self._identifier.with_sight(called, item.name, since, seen, is_mine=is_mine)

    def query(self, request: FindRequest) -> Query:
        """What is asked, with the request's `when`, and with a room in a name as a landmark."""
        query = request.asked
        if len(query.items) == 1 and query.when != "belongs" and not query.items[0].is_instance:
            query = self._with_room_apart(query)
        if sum(item.count or 1 for item in query.items) > MAX_RESULTS:
            raise TagmemError(f"find: the query asks for more than the limit of {MAX_RESULTS:,} things")
        return (
            replace(query, when=request.when, period=query.period if query.changed else None)
            if request.when
            else query
        )

    def conditions(
        self, query: Query, item: Item, request: FindRequest, *, is_list: bool = False
    ) -> Conditions:
        thesaurus = self._thesaurus if self._may_look(request) else None
        things = partial(self._things, request=request)
        better = self._identifier.fits_better
        sources = Sources(self._beliefs, self._evidence, self._space, self._homes, things, better, thesaurus)
        return Conditions(sources, query, item, is_list=is_list or not item.name)

    def everything(self, said: Conditions, most: int, *, by_sight: bool = True) -> list[Candidate]:
        """The latest things, and those at a query's places or of its time."""
        span = said.query.period or (EVER if said.query.changed else None)
        return self._identifier.everything(most, said.where.surfaces, span, by_sight=by_sight)

    def gaps(self) -> str:
        if self._beliefs.is_behind():
            return "Newer actions are waiting to be stored."
        problem = self._identifier.may_look and (self._indexer.problem or self._identifier.problem)
        return f"The pictures were not searched in full: {problem}." if problem else ""

    def _with_room_apart(self, query: Query) -> Query:
        """ "The hall lamp" is the lamp in the hall, unless something has that very name."""
        (item,), places = query.items, self._maps.places
        room, rest = room_and_surface(item.name, places) if " " in item.name else ("", "")
        if not (room and rest and self._vocabulary.has("track", rest)) or self._vocabulary.is_name(item.name):
            return query
        return replace(
            query, items=(replace(item, name=rest),), landmarks=(*query.landmarks, Landmark("at", room))
        )

    def _may_look(self, request: FindRequest) -> bool:
        return self._identifier.may_look and request.effort != "beliefs"

    def _things(self, name: str, request: FindRequest) -> list[Lead]:
        """The objects that a landmark may be, each where it probably is. A sure one hides the others."""
        item, found = Item(name, None), self._identifier.named(name, MAX_TWINS)
        found = self.candidates(item, 0.0, MAX_TWINS) if self._may_look(request) else found
        said = self.conditions(Query(), item, request)
        leads = [
            lead for each in found for lead in self.locator.known(each, self.now())[:1] if is_listed(lead)
        ]
        for lead in leads:
            lead.probability *= PARAMETERS.unconfirmed if said.of(lead).unmet else 1.0
        return [lead for lead in leads if lead.probability >= PARAMETERS.found] or leads

    def _find(self, item: Item, query: Query, request: FindRequest) -> Finding:
        """A listed place is not looked for in the pictures, unless a thing has its name."""
        if item.is_purpose or not item.name:
            return self._serving(item, query, request) if item.name else self._anything(item, query, request)
        now, may_look = self.now(), self._may_look(request)
        said = self.conditions(query, item, request if query.named("near") else request.by_name)
        if item.is_instance:
            return Findings(said, request, now).of(self._identifier.of_instance(item.name))
        limit, any_will_do = _limit(item, query), query.is_plain and not (item.wants_all() or item.is_mine)
        named = self._identifier.named(item.name, limit, any_will_do=any_will_do)
        is_a_thing = any(each.named == 1 and each.is_exact for each in named)
        place = None if is_a_thing else self._destinations.find(said, request.spare)
        if place and self._destinations.is_listed(item.name):
            return place
        if not (named or place) and (meant := self._respelt(item.name, request)):
            return self._find(replace(item, name=meant), query, request).doubted(
                wording.taken_for(item.name, meant)
            )
        finding = Findings(said, request, now).of(distinct(named), is_last_try=not may_look)
        has_seen = self._beliefs.states.detections.any
        is_sure = finding.is_sure and not self._identifier.is_taught(item)
        if may_look and (not is_sure or (_asks_for_more(finding, item, query) and has_seen())):
            found = self.candidates(item, request.since(now), limit, any_will_do=any_will_do)
            finding = Findings(self.conditions(query, item, request), request, now).of(found)
        if finding.is_sure:
            return finding
        is_junk = finding.matches and not (named or any(map(self._thesaurus.is_word, words(item.name))))
        return place or (Finding([], finding.matches + finding.alternatives) if is_junk else finding)

    def _respelt(self, name: str, request: FindRequest) -> str:
        """What was reported comes before what the pictures may show. It reads all names, so it is slow."""
        if request.effort == "beliefs" or household_noun(name):
            return ""

        def is_word(word: str) -> bool:
            return bool(household_noun(word)) or (self._may_look(request) and self._thesaurus.is_word(word))

        seen = NAMES if self._may_look(request) and self._beliefs.states.detections.any() else ()
        return respelt(name, self._vocabulary.names("track"), is_word) or respelt(name, seen, is_word)

    def _anything(self, item: Item, query: Query, request: FindRequest) -> Finding:
        said = self.conditions(query, item, request)
        found = self.everything(said, _PAST_ALL, by_sight=self._may_look(request))
        finding = Findings(said, request, self.now()).of(found)
        if len(found) > MAX_RESULTS and not said.where.surfaces:
            return finding._replace(
                note=f"Only the latest {MAX_RESULTS:,} things were looked at.", is_whole=False
            )
        return finding

    def _serving(self, item: Item, query: Query, request: FindRequest) -> Finding:
        """The best thing for a purpose that is known by name, or else by sight."""
        things, unread = use_for(item.name)
        by_name = request.by_name
        tries = [(thing, by_name) for thing in things]
        tries += [(thing, request) for thing in things[:SOUGHT] if self._may_look(request)]
        best = Finding([], [], f'I know of nothing for the purpose "{item.name}".')
        for thing, asked in tries:
            finding = self._find(Item(thing, extreme=item.extreme), query, asked)
            is_guess = finding.matches and asked is by_name and not finding.is_sure
            is_guess = is_guess and name_key(finding.matches[0].object) != name_key(thing)  # a pen holder
            if not is_guess and finding.confidence > best.confidence:
                best = finding
            if best.is_sure:
                break
        return best.doubted(wording.misunderstood(unread))

    def _belonging(self, query: Query, request: FindRequest) -> Answer:
        """One match for each item, in the order listed. That of an item with no known home has no place."""
        names = [item.name.removeprefix("other ") for item in query.items for _ in range(item.count or 1)]
        there: Sequence[Match] = ()
        if len(names) == 1 and self._is_place(names[0]):
            query, names = replace(query, landmarks=(Landmark("at", names[0]), *query.landmarks)), []
        if not names and (query.places or query.named("from")):
            there = self._anything(EVERYTHING, replace(query, when="now", items=()), request).matches
            there = [match for match in there if not match.container and not match.held]
            names = [spoken(match.object) for match in there]
        if not names:
            return Answer("not_found", "Nothing is known to be there, and the query lists no items.")
        homes = {
            name: self._home(name, query, _effort_for(rank, request))
            for rank, name in enumerate(dict.fromkeys(names))
        }
        if there:
            pairs = zip(names, there, strict=True)
            names = [
                n for n, thing in pairs if not any(is_home(thing.place, m.place) for m in homes[n].matches)
            ]
            if not names:
                return Answer("not_found", "Nothing that is known to be there is out of place.")
        answer = self._answer([(Item(name), homes[name]) for name in dict.fromkeys(names)], query, request)
        if answer.status == "not_found":
            return answer
        placeless = Match(object="", confidence=0.0, source="action", stamp=0.0)
        homes = {name: home.doubted(wording.misunderstood(query.unread)) for name, home in homes.items()}
        matches = [next(iter(homes[n].matches), placeless.replace(object=self._one_of(n))) for n in names]
        return replace(
            answer, matches=self._evidence.illustrated(matches[: request.max_results or None], request)
        )

    def _home(self, name: str, query: Query, request: FindRequest) -> Finding:
        origins, since = query.places + query.named("from"), request.since(self.now())
        homes = self._homes.of(name, origins, since, may_look=self._may_look(request))
        one = self._one_of(name)
        homes[1:] = sorted(homes[1:], key=lambda home: -home.confidence)
        leads = [Lead(each.confidence, each.place, at=each) for each in homes]
        others = sum(lead.probability for lead in leads[1:])
        for lead in leads[1:] if others else ():  # they share what the first leaves
            lead.probability *= min((1 - leads[0].probability) / others, 1.0)
        matches = [self._evidence.match(lead, one) for lead in leads[: 1 + request.spare]]
        is_roomless = homes and homes[0].is_roomless
        return Finding(
            matches[:1], matches[1:], wording.homeless(name, homes) if is_roomless or not homes else ""
        )

    def _one_of(self, name: str) -> str:
        """A home is that of one mug. But keys that were reported as "keys" are one thing, as glasses are."""
        is_known = plain(name) in self._vocabulary.meaning(name, "track").names
        return name if is_many(name) and (is_known or differ_in_number(name, one_of(name))) else one_of(name)

    def _is_place(self, name: str) -> bool:
        """To tidy up the desk is about what is on it. A bowl that things were put in is still a thing."""
        is_thing = self._vocabulary.has("track", name) or is_portable(name)
        return not is_thing and bool(
            self._vocabulary.meaning(name, "surf").names or self._destinations.named(name) or is_room(name)
        )

    def _answer(self, items: list[tuple[Item, Finding]], query: Query, request: FindRequest) -> Answer:
        unread = wording.misunderstood(query.unread)
        if not items:
            return Answer("not_understood", wording.nameless(query))
        items = [(item, each.doubted(unread, says=not at)) for at, (item, each) in enumerate(items)]
        matches = [match for _, finding in items for match in finding.matches]
        alternatives = [match for _, finding in items for match in finding.alternatives]
        sentences = [wording.worded(*each, query, self._ago, self._maps.places.map) for each in items]
        is_cut = len(matches) > MAX_RESULTS and not request.max_results
        if is_cut:
            sentences.append(f"Only the first {MAX_RESULTS:,} are listed, which is the limit of an answer.")
        if self._may_look(request) and len(items) > MAX_ITEMS:
            sentences.append(f"Those after the first {MAX_ITEMS} were sought by name alone.")
        status = status_of(
            matches, is_whole=not is_cut and all(each.matches and each.is_whole for _, each in items)
        )
        if status != "found" and (self._may_look(request) or self._beliefs.is_behind()):
            sentences.append(self.gaps())
        return Answer(
            status,
            " ".join(map(sentence, filter(None, sentences))),
            self._evidence.illustrated(matches[: request.max_results or MAX_RESULTS], request),
            self._evidence.illustrated(alternatives[: request.spare], request),
            self._indexer.pending(MAX_PENDING),
        )


def _effort_for(rank: int, request: FindRequest) -> FindRequest:
    """The request as it holds for one of its items."""
    return request if rank < MAX_ITEMS else request.by_name


def _limit(item: Item, query: Query) -> int:
    """How many tracks of one name are weighed."""
    return _PAST_ALL if item.wants_all() else (SHORTLIST if query.is_plain else MAX_TWINS) + (item.count or 0)


def _items(query: Query) -> list[Item]:
    """A name listed twice asks for two. "What is on the desk?" asks for all things, whatever their names."""
    if not query.items:
        return [] if replace(query, when="now").is_plain and query.verb != "see" else [EVERYTHING]
    twins = {f"other {item.name}": item.name for item in query.items}  # "the saw and the other saw" are two
    counts = Counter(
        replace(item, name=twins[item.name]) if item.name in twins else item for item in query.items
    )
    return [
        replace(item, count=item.count * n) if item.count and n > 1 else item for item, n in counts.items()
    ]


def _asks_for_more(finding: Finding, item: Item, query: Query) -> bool:
    """No report tells of twins that were never touched, or of what people did unannounced."""
    is_one_pair = any(is_many(match.object) for match in finding.matches)
    return item.wants_all(is_pair=is_one_pair) or bool(item.extreme) or query.mover not in ("", "robot", "me")
