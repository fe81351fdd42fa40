"""From words to the tracks that they may mean: by name, and by sight."""

import math
from collections.abc import Sequence
from itertools import compress

from tagmem_ros.beliefs import Beliefs
from tagmem_ros.errors import TagmemError
from tagmem_ros.language.captions import caption
from tagmem_ros.language.meanings import Synonyms
from tagmem_ros.language.names import name_key
from tagmem_ros.language.periods import Period
from tagmem_ros.objects.appearance import Appearance
from tagmem_ros.objects.observations import Place, State, chance, keyed, spot_of
from tagmem_ros.objects.states import MAX_TWINS, facet_of
from tagmem_ros.objects.tracker import ONE_LOOK
from tagmem_ros.objects.tracks import Track, made_by
from tagmem_ros.objects.views import AFTER
from tagmem_ros.perception.description import label
from tagmem_ros.perception.extractor import Pixels
from tagmem_ros.perception.models.household import NAMES
from tagmem_ros.perception.models.runtime import Vectors
from tagmem_ros.perception.nearest import Nearest
from tagmem_ros.perception.vision import Vision
from tagmem_ros.query.linking import CLEARLY, HELD, LIKELY, Candidate, linked
from tagmem_ros.store.database import Store
from tagmem_ros.store.detections import Detection
from tagmem_ros.store.records import Source

VIEWS = 96  # that a search starts from
ALL_VIEWS = 10_000  # for one that must miss nothing, and may take seconds
SEEN = 16  # tracks found by sight that are kept
MAX_UNNAMED = 4000  # tracks without a name that are listed: linking them takes the square of that
EARLIER = 48  # views of a part of the map that tell whether something is new there
BEYOND_DOUBT = 100  # the likelihood ratio at which no more of them are read
LOOSE = 0.5  # the fit of a name that is only loosely meant
FAINT = 0.03
BORNE_OUT = 0.06  # where a report says that it is, little resemblance is needed
# Of its chance is left to a thing that was reported by another name, if it looks like that and if not.
OTHERWISE_NAMED, MISNAMED = 0.4, 0.9
UNPLACED = 0.6  # of its chance is left to a thing with no position or listed surface, where others have one
GLIMPSED = 0.3  # the weight of views below which a thing is not listed

_NAMERS: tuple[Source, ...] = ("action", "model")


class Search:
    """Call it inside `Store.reading`. Without models it finds nothing by sight, and `problem` says why."""

    def __init__(self, store: Store, beliefs: Beliefs, vision: Vision) -> None:
        self._beliefs = beliefs
        self._states = beliefs.states
        self._vision = vision
        self.nearest = Nearest(store)
        self.problem = ""

    @property
    def may_look(self) -> bool:
        return self._vision.enabled

    @property
    def has_seen(self) -> bool:
        return self._vision.has_seen

    def named(self, phrase: str, limit: int, synonyms: Synonyms | None = None) -> list[Candidate]:
        """The tracks whose names a phrase means, by report or by a model's word. They are not yet linked."""
        found = []
        for source in _NAMERS:
            meaning = self._beliefs.vocabulary.meaning(phrase, facet_of(source), synonyms)
            for rank, name in enumerate(meaning.names + meaning.wider):
                for state in self._states.current(limit=limit, name_key=keyed(source, name_key(name))):
                    fit = 1.0 if meaning.sure else LOOSE
                    found.append(self._candidate(state, named=fit, is_exact=rank < len(meaning.names)))
        return found

    def of_instance(self, instance: str) -> list[Candidate]:
        first = made_by(self._states, instance)
        states = [self._states.before(first.track)] if first else self._states.current(instance=instance)
        found = [self._candidate(state, named=1.0) for state in states if state]
        for each in found:
            each.name = each.name or self.label(each.appearance)[0] or "object"
        return found

    def followed(self, found: Candidate) -> Candidate:
        """One object, with the moves that only its looks give away."""
        track = found.track.parts[0].track
        namesakes = self.with_sight(self.named(found.name, MAX_TWINS), found.name)
        same = [each for each in namesakes if any(part.track == track for part in each.track.parts)]
        whole = next(iter(same), found)
        whole.named = 1.0
        return whole

    def with_sight(
        self, named: list[Candidate], phrase: str, since: float = 0.0, most: int = SEEN
    ) -> list[Candidate]:
        """Those, and at `most` so many that look like the phrase, one for each object."""
        try:
            found = self._by_sight(named, phrase, since, most) if self._vision.has_seen else named
            self.problem = ""
        except TagmemError as error:
            found, self.problem = named, str(error)
        found = self.linked(found)
        if plain := list(filter(_is_plainly_there, found)):
            for each in (each for each in found if each.is_reported):
                each.is_belied = each.looks < BORNE_OUT and self._was_looked_at(each.track)
                each.is_rivalled = any(_rivals(other, each) for other in plain)
        return found

    def like(self, photo: Pixels, since: float, most: int) -> list[Candidate]:
        """What looks like a photograph, one for each object. Raises TagmemError if it cannot look."""
        likeness = self._vision.likeness(photo)
        found = self.lookalikes(likeness.vectors, since, most)
        seen = {each: each.appearance for each in found if each.appearance}
        has_positions = any(look.position for look in seen.values())
        for each, look in seen.items():
            each.looks = likeness.judge(look.views) * (
                UNPLACED if has_positions and not look.position else 1.0
            )
        found = sorted((each for each in seen if each.looks), key=lambda each: -each.looks)[:most]
        for each in found:
            each.name = each.name or self.label(each.appearance)[0] or "object"
            each.kind = name_key(each.name)  # or the pen beside a watch would pass for its second box
        return self.linked(found)

    def everything(
        self,
        limit: int,
        places: Sequence[Place] = (),
        span: Period | None = None,
        *,
        by_sight: bool = True,
    ) -> list[Candidate]:
        """The latest things, and those at some places or observed in a span.

        What was only seen goes by the name that fits best.
        """
        by_sight = by_sight and self._vision.has_seen
        states = self._states.latest(limit, named=True)
        states += self._states.latest(min(4 * limit, MAX_UNNAMED) * by_sight, named=False)
        states += self._states.observed(span.start, span.end, min(limit, MAX_UNNAMED)) if span else []
        for place in places:
            states += self._states.current(limit=limit, spot=spot_of(place))
        found = [self._candidate(state, named=float(bool(state.name))) for state in dict.fromkeys(states)]
        for each in found:
            if by_sight and not each.named and each.appearance and each.appearance.weight >= GLIMPSED:
                each.name, each.looks = self.label(each.appearance)
            each.kind = name_key(each.name)
        return self.linked([each for each in found if each.named or each.looks >= LIKELY])

    def is_cut(self, limit: int) -> bool:
        """Whether `everything` leaves out the oldest things."""
        unnamed = self._states.count(named=False) * self._vision.has_seen
        return self._states.count(named=True) > limit or unnamed > min(4 * limit, MAX_UNNAMED)

    def snapshots(self, phrase: str, least: float) -> set[int]:
        """Every snapshot of all that has a name or looks like it. Raises TagmemError if it cannot look."""
        named = self.named(phrase, -1)
        tracks = {each.track.parts[0].track for each in named if each.is_exact and each.named == 1}
        if self._vision.has_seen:
            description = self._vision.describe(*caption(phrase, NAMES))
            views = [
                *self._states.detections.get(self.nearest.views(description.vectors, ALL_VIEWS)).values()
            ]
            likely = compress((view.id for view in views), (fit >= least for fit in description.judge(views)))
            tracks |= {state.track for state in self._states.present(likely)}
            seen = [each for each in self.with_sight([], phrase) if each.looks >= least]
            tracks |= {part.track for each in seen for part in each.track.parts}
        return {snapshot for track in tracks for snapshot in self._states.snapshots_of(track)}

    def is_undisputed(self, found: Candidate) -> bool:
        """Whether no search by sight could change what a report says. It runs no model."""
        track = found.track
        if track.now.held:
            return not self._beliefs.entries.latest(
                "image", track.now.stamp + AFTER, math.inf, 1, track.now.robot
            )
        if found.gone > HELD / 2:
            return False
        look = track.appearance if track.now.state.is_seen else None
        fits = look and self._vision.recognise(name_key(found.name), [look.summary])
        return bool(fits and fits[0] >= BORNE_OUT) or not self._was_looked_at(track)

    def linked(self, found: list[Candidate]) -> list[Candidate]:
        return linked(found, self.novelty)

    def novelty(self, found: Candidate) -> float:
        """The chance that the place where something was first seen had been seen without it."""
        first = found.first
        look = found.track.appearance_at(first) if first.verb == "see" else None
        if look is None:
            return 0.0
        ratio, last, looked = 1.0, 1.0, math.inf
        for stamp, entry in self._beliefs.backlog.readers(
            f"visible_in {first.state.cell}", 0, first.stamp, EARLIER
        ):
            view = self._beliefs.views.get(entry)
            absence = view.sight.absence(look.summary) if view and view.sight.may_show(look.position) else 1.0
            if not absence or ratio > BEYOND_DOUBT:
                return chance(ratio) if absence else 0.0
            if absence > 1:
                ratio *= max(absence / last, 1) if looked - stamp <= ONE_LOOK else absence
                last, looked = absence, stamp
        return chance(ratio)

    def lookalikes(self, vectors: Vectors, since: float = 0.0, most: int = SEEN) -> list[Candidate]:
        """The tracks with the nearest views, not yet judged: enough of them to keep `most`."""
        states = self._states.present(self.nearest.views(vectors, most * VIEWS // SEEN, since))
        looks, found = self._states.appearances(states), list(map(self._candidate, states))
        for state, each in zip(states, found, strict=True):
            each.track.appearance = looks.get(state.id)  # they are read faster together
        return found

    def _by_sight(self, named: list[Candidate], phrase: str, since: float, most: int) -> list[Candidate]:
        said = caption(phrase, NAMES)
        description, known = self._vision.describe(*said), {each.track.parts[0].track for each in named}
        others = self.lookalikes(description.vectors, since, most)
        others = [each for each in others if each.track.parts[0].track not in known]
        seen = {each: each.appearance.summary for each in named + others if each.appearance}
        things = list(seen.values())
        looks = description.judge(things)
        best = max(map(_placing, things), default=0)
        for each, look, suits in zip(seen, looks, description.compare(things, looks), strict=True):
            each.looks, each.suits = look * (UNPLACED if _placing(seen[each]) < best else 1.0), suits
        others = sorted((each for each in others if each.looks > FAINT), key=lambda each: -each.looks)[:most]
        for each in others:
            if own := each.name and self._vision.recognise(name_key(each.name), [seen[each]]):
                each.looks *= OTHERWISE_NAMED if own[0] >= BORNE_OUT else MISNAMED
            each.name = str(said)
        return named + others

    def label(self, look: Appearance | None) -> tuple[str, float]:
        """The household thing that it looks most like, and the chance of that."""
        try:
            return label(self._vision.encoder, look.summary) if look else ("", 0.0)
        except TagmemError as error:
            self.problem = str(error)
            return "", 0.0

    def _was_looked_at(self, track: Track) -> bool:
        """What lies in a bowl is often hidden, and what was not looked at cannot be disputed."""
        now = track.now
        if now.container or now.status not in ("there", "held"):
            return False
        key, since = f"watched {spot_of(now.place)}", now.stamp - AFTER * now.held
        return bool(self._beliefs.backlog.readers(key, since, math.inf, limit=1))

    def _candidate(self, state: State, *, named: float = 0.0, is_exact: bool = True) -> Candidate:
        return Candidate(Track(self._states, state), state.name, named, is_exact=is_exact)


def _placing(thing: Detection) -> int:
    return 2 if thing.is_zoomed else 1 if thing.position else 0


def _is_plainly_there(found: Candidate) -> bool:
    return found.looks >= CLEARLY and found.gone < LIKELY and bool(found.track.now.surface)


def _rivals(seen: Candidate, reported: Candidate) -> bool:
    """It may be a twin, which is why the two are not linked. But then that one has gone too."""
    now = reported.track.now
    is_later = not seen.named and seen.track.now.last_known > now.last_known
    return is_later and now.status == "there" and reported.gone >= CLEARLY
