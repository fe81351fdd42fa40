"""From words or a photograph to tracks, each with the probability that it is what was asked for."""

from collections.abc import Sequence
from itertools import compress, islice

import numpy as np

from tagmem_ros.errors import TagmemError
from tagmem_ros.language.captions import caption
from tagmem_ros.language.english import is_many
from tagmem_ros.language.heads import is_head
from tagmem_ros.language.meanings import Synonyms
from tagmem_ros.language.names import name_key
from tagmem_ros.language.variants import OWNER, are_others, is_variant, may_be_one, parts_of
from tagmem_ros.objects.appearance import Appearance
from tagmem_ros.objects.candidates import FAINT, LIKELY, NEUTRAL, SURE_OF_SIGHT, Candidate, distinct
from tagmem_ros.objects.nearest import Nearest
from tagmem_ros.objects.observations import State
from tagmem_ros.objects.particular import are_one, particular
from tagmem_ros.objects.track_cache import TrackCache
from tagmem_ros.objects.tracks import Track, made_by
from tagmem_ros.parameters import PARAMETERS, updated
from tagmem_ros.perception.description import are_rivals, household_noun, is_listed, lead_over, usual_name
from tagmem_ros.perception.likeness import Likeness, Photo
from tagmem_ros.perception.models.household import NAMES
from tagmem_ros.perception.models.runtime import Vectors
from tagmem_ros.perception.picture import Pixels
from tagmem_ros.perception.teachings import Taught, Teachings
from tagmem_ros.perception.vision import Vision
from tagmem_ros.places.maps import Maps
from tagmem_ros.places.place import Place, spot_of
from tagmem_ros.queries import Item, Period
from tagmem_ros.store.detections import Detection
from tagmem_ros.store.vocabulary import Vocabulary

JUDGED = 1.5  # times as many tracks as a search by sight keeps
ALL_SEEN = 2000  # tracks, for a search that must miss nothing, and may take seconds
ALIKE_TAUGHT = 32  # tracks that are held against a taught object
SEEN = 16  # tracks found by sight that are kept
MAX_UNNAMED = 4000  # tracks without a name that are listed
CLEARLY = 3.0  # logits; in real rooms, 8 of 13 true compound names led by more, and none of 66 others by 2
OF_KIND = 0.3  # the chance of the wider name; 8 of 10 things that only the first word named had under .16
GLIMPSED = 0.3  # the weight of views below which a thing is not listed


class Identifier:
    """Call it inside `Store.reading`. Without models it finds nothing by sight, and `problem` says why."""

    def __init__(
        self,
        tracks: TrackCache,
        vocabulary: Vocabulary,
        maps: Maps,
        vision: Vision,
        nearest: Nearest,
        teachings: Teachings,
    ) -> None:
        self._cache, self._states, self._vocabulary, self._maps = tracks, tracks.states, vocabulary, maps
        self._vision, self._nearest, self._teachings = vision, nearest, teachings
        self.problem = ""

    @property
    def may_look(self) -> bool:
        return self._vision.enabled

    def named(
        self, phrase: str, limit: int, synonyms: Synonyms | None = None, *, any_will_do: bool = False
    ) -> list[Candidate]:
        """The tracks whose names a phrase means, at most so many of each. It runs no image model.

        If `any_will_do`, that is also the most names: of "carton 1" to "carton 9000", the latest.
        """
        if (taught := self._teachings.called(phrase)) and not taught.is_kind:  # no other of its kind will do
            key = name_key(taught.name)
            return [self._by_name(self._cache.of(state), key) for state in self._states.called(key, limit)]
        if owned := OWNER.match(phrase):  # "Ann's cup" is also Ann's red cup
            anyones = self.named(phrase[owned.end() :], limit, synonyms)
            if theirs := [each for each in anyones if parts_of(each.name).owner == parts_of(phrase).owner]:
                return theirs
        meaning = self._vocabulary.meaning(phrase, "track", synonyms)
        fit = 1.0 if meaning.sure else PARAMETERS.unconfirmed
        names, wider = meaning.names, meaning.wider
        if any_will_do and not meaning.attributes:
            names, wider = self._latest(names, limit), self._latest(wider, limit)
        exact, called = {*names, *(name for name in wider if is_variant(name, phrase))}, {}
        for name in names + wider:
            for state in self._states.called(name_key(name), limit):
                if state not in called and not are_others(state.label or state.name, phrase):
                    called[state] = name
        found = []
        for track in self._cache.of_all(list(called)):
            name = called[track.state]
            own = fit if track.name else _fit_of_vote(name, phrase, fit)
            found.append(self._by_name(track, name_key(name), own, is_exact=name in exact))
        # A butter knife is the knife, if there is no other.
        if not any(each.is_exact for each in found):
            for each in found:
                each.is_exact = True
        return found

    def of_instance(self, instance: str) -> list[Candidate]:
        first = made_by(self._states, instance)
        states = [self._states.last(first.track)] if first else self._states.current(instance=instance)
        return self._under_taught_names([self._as_listed(self._cache.of(e)) for e in states if e])

    def is_taught(self, item: Item) -> bool:
        """Whether it is "my mug", and a mug was taught."""
        taught = item.is_mine and self._teachings.called(item.name)
        return bool(taught and item.count == 1 and not item.wants_all(is_pair=is_many(taught.name)))

    def with_sight(
        self,
        named: list[Candidate],
        phrase: str,
        since: float = 0.0,
        most: int = SEEN,
        *,
        is_mine: bool = False,
    ) -> list[Candidate]:
        """Those, and at `most` so many that look like the phrase.

        An object that was taught as "mug" is one of the mugs, and the one that is meant if it `is_mine`.
        """
        taught = self._teachings.called(phrase)
        recognised = self._recognise(taught, since)[:most] if taught else []
        if taught and not taught.is_kind:
            known = {each.track.state.track for each in named}
            return named + [each for each in recognised if each.track.state.track not in known]
        try:
            found = self._by_sight(named, phrase, since, most) if self._vision.has_seen else named
            self.problem = ""
        except TagmemError as error:
            found, self.problem = named, str(error)
        found = self._under_taught_names(distinct(found))
        if taught and is_mine:
            left = PARAMETERS.unconfirmed * (1 - sum(each.chance for each in recognised))
            for each in found:
                each.chance *= left
        return _joined(found, recognised)

    def like(self, photo: Pixels, since: float, most: int) -> list[Candidate]:
        """What looks like a photograph. Raises TagmemError if it cannot look."""
        likeness, found = self._vision.likeness([Photo.of(self._vision.encoder, photo)]), []
        for track, look, fit in self._judged(likeness, since, most):
            looks = fit * self._placed(look.summary)
            found.append(Candidate(track, track.name, looks=looks, chance=min(looks, SURE_OF_SIGHT)))
        found = sorted(found, key=lambda each: -each.looks)[:most]
        for each in found:
            each.name = each.name or self.label(each.track)[0] or "object"
        return self._under_taught_names(distinct(found, are_one_kind=False))

    def everything(
        self, limit: int, places: Sequence[Place] = (), span: Period | None = None, *, by_sight: bool = True
    ) -> list[Candidate]:
        """The latest things, and those at some places or observed in a span."""
        by_sight = by_sight and self._vision.has_seen
        states = self._states.latest(limit, named=True)
        states += self._states.latest(min(4 * limit, MAX_UNNAMED) * by_sight, named=False)
        if span:
            known = {state.id for state in states}
            states += self._states.observed(span.start, span.end, min(limit, MAX_UNNAMED), but=known)
        for place in places:
            states += self._states.current(limit=limit, spot=spot_of(place))
        return distinct(self.listed(list(dict.fromkeys(states)), by_sight=by_sight), are_one_kind=False)

    def listed(self, states: Sequence[State], *, by_sight: bool = True) -> list[Candidate]:
        """Those that can be named. What was only seen goes by the name that fits best."""
        by_sight = by_sight and self._vision.has_seen
        named = self._cache.of_all([each for each in states if each.label or each.name_key])
        found = [self._by_name(each, each.state.label_key or each.state.name_key) for each in named]
        unnamed = self._cache.of_all([e for e in states if by_sight and not (e.label or e.name_key)])
        taught = self._taught_among([each.track for each in found] + unnamed) if by_sight else {}
        for track in unnamed:
            if track.state.track in taught:
                found.append(taught[track.state.track])
            elif (
                track.appearance
                and track.appearance.weight >= GLIMPSED
                and (label := self.label(track))[1] >= LIKELY
            ):
                found.append(Candidate(track, label[0], looks=label[1], chance=min(label[1], SURE_OF_SIGHT)))
        return _renamed(found, taught)

    def is_cut(self, limit: int) -> bool:
        """Whether `everything` leaves out the oldest things."""
        unnamed = self._states.count(named=False) * self._vision.has_seen
        return self._states.count(named=True) > limit or unnamed > min(4 * limit, MAX_UNNAMED)

    def snapshots(self, phrase: str, least: float) -> set[int]:
        """Every snapshot of all that has a name or looks like it. Raises TagmemError if it cannot look."""
        tracks = [each.track for each in self.named(phrase, -1) if each.is_exact and each.named == 1]
        for taught in (each for each in self._teachings.all().values() if is_head(phrase, each.name)):
            tracks += [each.track for each in self._recognise(taught) if each.chance >= least]
        if self._vision.has_seen:
            description = self._vision.describe(*caption(phrase, NAMES))
            ids = self._nearest.best_views(description.vectors, ALL_SEEN)
            views = [*self._states.detections.get(ids).values()]
            likely = compress((view.id for view in views), (fit >= least for fit in description.judge(views)))
            tracks += [Track(self._states, state) for state in self._states.present(likely)]
            tracks += [e.track for e in self._by_sight([], phrase, 0.0, ALL_SEEN) if e.looks >= least]
        return {id for track in tracks for chain in track.chains for id in self._states.snapshots_of(chain)}

    def lookalikes(self, vectors: Vectors, since: float = 0.0, most: int = SEEN) -> list[Track]:
        """The tracks with the nearest vectors, not yet judged: enough of them to keep `most`."""
        lasts = map(self._states.last, self._nearest.tracks(vectors, round(most * JUDGED), since))
        return self._cache.of_all(sorted({*filter(None, lasts)}))

    def label(self, track: Track) -> tuple[str, float]:
        """The household thing that it looks most like, and the chance of that, as a find would give it."""
        if (state := track.state).vote and state.sure >= LIKELY:
            return state.vote, state.sure
        try:
            name, chance = track.kept(self._label_by_sight)
        except TagmemError as error:
            name, chance, self.problem = "", 0.0, str(error)
        return name, _outvoted(state, name, chance * self._placed(track.looks)) if track.looks else 0.0

    def fits_better(self, track: Track, noun: str, wider: str) -> bool:
        """Whether it may be a "chair", and looks clearly more like an "office chair".

        A keyboard looks far more like a "keyboard tray" than like a "tray", but is no tray.
        """
        if not (track.looks and (chances := self._vision.of_kind(wider, [track.looks]))):
            return False
        return chances[0] >= OF_KIND and lead_over(self._vision.encoder, track.looks, noun, wider) >= CLEARLY

    def _label_by_sight(self, track: Track) -> tuple[str, float]:
        return self._vision.label(track.looks) if track.looks else ("", 0.0)

    def _latest(self, names: tuple[str, ...], limit: int) -> tuple[str, ...]:
        """If none of them is anywhere, some serve to say so."""
        if len(names) <= limit:
            return names
        left = dict(zip(map(name_key, names), names, strict=True))
        latest = (left.pop(key) for key in self._states.latest_keys() if key in left)
        return tuple(islice(latest, limit)) or names[:limit]

    def _judged(self, likeness: Likeness, since: float, most: int) -> list[tuple[Track, Appearance, float]]:
        seen = {e: e.appearance for e in self.lookalikes(likeness.vectors, since, most) if e.appearance}
        judged = zip(seen, seen.values(), likeness.judge(list(seen.values())), strict=True)
        return [each for each in judged if each[2]]

    def _recognise(self, taught: Taught, since: float = 0.0) -> list[Candidate]:
        """The tracks that may be a taught object, under its name. The likeliest is first."""
        if not (taught.likeness and self._vision.enabled):
            return []
        others = [
            e.likeness
            for e in self._teachings.all().values()
            if e.likeness and not may_be_one(e.name, taught.name)
        ]
        found, judged = [], self._judged(taught.likeness, since, ALIKE_TAUGHT)
        for track, look, chance in particular(judged, others, self._states.get(taught.shown)):
            chance *= 1 - PARAMETERS.reliability * are_others(track.name, taught.name)
            chance *= self._placed(look.summary)
            if chance > FAINT:
                known = track.called(taught.name)
                found.append(Candidate(known, taught.name, looks=chance, chance=chance, is_taught=True))
        return sorted(found, key=lambda each: -each.looks)

    def _taught_among(self, tracks: Sequence[Track]) -> dict[int, Candidate]:
        """By their chains, those that are surely a taught object."""
        known = self._teachings.all().values()
        vectors = np.array(
            [each.appearance.vector for each in tracks if known and each.state.views and each.appearance]
        )
        return {
            each.track.state.track: each
            for taught in known
            if len(vectors) and taught.likeness and taught.likeness.may_be_among(vectors)
            for each in self._recognise(taught)
            if each.chance >= PARAMETERS.found
        }

    def _under_taught_names(self, found: list[Candidate]) -> list[Candidate]:
        return _renamed(found, self._taught_among([each.track for each in found]))

    def _as_listed(self, track: Track) -> Candidate:
        """Under the name that the inventory gives it. What that does not list is just an object."""
        state = track.state
        if track.name or state.vote:
            return self._by_name(track, state.label_key or state.name_key)
        name, chance = self.label(track)
        return (
            Candidate(track, name, 1.0, chance=min(chance, SURE_OF_SIGHT))
            if chance >= LIKELY
            else Candidate(track, "object", 1.0, chance=1.0)
        )

    def _by_name(self, track: Track, key: str, fit: float = 1.0, *, is_exact: bool = True) -> Candidate:
        state = track.state
        if not (state.name or key == state.label_key):
            chance = 1 - PARAMETERS.reliability if are_rivals(state.label, state.vote) else state.sure
            return Candidate(track, track.name or state.vote, fit, chance=fit * chance, is_exact=is_exact)
        chance = fit * (state.confidence if key == state.label_key else self._trust_in_name(track))
        return Candidate(track, track.name, fit, chance=chance, is_exact=is_exact)

    def _trust_in_name(self, track: Track) -> float:
        """That a reported name is right. The pictures have a vote, and a person has the last word."""
        state = track.state
        if are_rivals(state.label, state.name):
            return 1 - PARAMETERS.reliability
        trust = PARAMETERS.reliability * state.confidence
        look = track.appearance if state.views else None
        looks = look and self._vision.recognise(name_key(state.name), [look.summary])
        if not looks:
            return trust
        # What the models cannot make out, such as a "part 7", they do not dispute.
        vote = (looks[0] + 1e-4) / (1.001 - looks[0]) / NEUTRAL
        vote = vote if household_noun(state.name) else max(vote, 1.0)
        return min(updated(trust, vote), PARAMETERS.reliability)

    def _by_sight(self, named: list[Candidate], phrase: str, since: float, most: int) -> list[Candidate]:
        said = caption(phrase, NAMES)
        description, known = self._vision.describe(*said), {each.track.state.track for each in named}
        owned = None if is_listed(phrase) else OWNER.match(phrase)  # no picture shows whose it is
        name = str(caption(phrase[owned.end() :], NAMES) if owned else said)
        tracks = self.lookalikes(description.vectors, since, most)
        others = [Candidate(track, name) for track in tracks if track.state.track not in known]
        seen = {each: each.track.looks for each in named + others if each.track.looks}
        things = list(seen.values())
        chances = description.judge(things)
        for each, looks, suits in zip(seen, chances, description.compare(things, chances), strict=True):
            state = each.track.state
            noun = state.vote if each.named == 1 and not state.name else said.noun
            each.looks = _outvoted(state, noun, looks * self._placed(seen[each]))
            by_sight = min(each.looks, SURE_OF_SIGHT)
            if are_rivals(state.label, said.noun) or are_others(state.label or state.name, phrase):
                by_sight *= 1 - PARAMETERS.reliability
            elif are_rivals(state.name, said.noun):
                by_sight *= 1 - 0.9 * self._trust_in_name(each.track)
            each.chance = max(each.chance * max(suits, PARAMETERS.unconfirmed), by_sight * suits)
        return named + sorted((each for each in others if each.looks > FAINT), key=lambda e: -e.looks)[:most]

    def _placed(self, thing: Detection) -> float:
        is_astray = (
            not thing.is_zoomed
            if self._maps.given.has_tops
            else self._maps.places.has_tops and not thing.position
        )
        return PARAMETERS.unplaced if is_astray else 1.0


def _fit_of_vote(name: str, phrase: str, fit: float) -> float:
    """Among the many names that a model gives, some are near in meaning to any phrase."""
    if usual_name(name) == usual_name(phrase):
        return 1.0
    return fit if may_be_one(name, phrase) else PARAMETERS.unconfirmed


def _outvoted(state: State, noun: str, looks: float) -> float:
    """The chance by sight that an object is what a noun names, once the models' votes on it are counted."""
    if state.vote and may_be_one(state.vote, noun):
        if state.sure < LIKELY:
            return updated(looks, state.sure / LIKELY)
        is_as_exact = len(state.vote) >= len(noun)  # a bottle may be any bottle
        return 1 - (1 - looks) * (1 - state.sure * is_as_exact)
    are_alike = household_noun(state.vote) and household_noun(noun) and not are_rivals(state.vote, noun)
    return looks if state.name or are_alike else updated(looks, min((1 - state.sure) / LIKELY, 1.0))


def _joined(found: list[Candidate], more: list[Candidate]) -> list[Candidate]:
    """Each object once, by its better chance."""
    for new in more:
        if same := next((each for each in found if are_one(each.track, new.track)), None):
            same.looks, same.chance = max(same.looks, new.looks), max(same.chance, new.chance)
        else:
            found.append(new)
    return found


def _renamed(found: list[Candidate], taught: dict[int, Candidate]) -> list[Candidate]:
    """A name that a person gave to that very track stays."""
    for each in found:
        if (known := taught.get(each.track.state.track)) and not each.track.state.label:
            each.name, each.track = known.name, each.track.called(known.name)
    return found
