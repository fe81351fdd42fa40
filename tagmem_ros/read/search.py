"""From words to the tracks that they may mean: by name, and by sight."""

import math
from collections.abc import Sequence

import numpy as np

from tagmem_ros.beliefs.beliefs import Beliefs
from tagmem_ros.beliefs.observations import Place, State, chance, keyed, spot_of
from tagmem_ros.beliefs.states import MAX_TWINS, facet_of
from tagmem_ros.beliefs.tracker import ONE_LOOK
from tagmem_ros.beliefs.tracks import Track, made_by
from tagmem_ros.beliefs.views import AFTER
from tagmem_ros.errors import TagmemError
from tagmem_ros.facts.places import FLOOR
from tagmem_ros.facts.records import Source
from tagmem_ros.facts.store import Store
from tagmem_ros.language.captions import caption
from tagmem_ros.language.meanings import Synonyms
from tagmem_ros.language.names import name_key
from tagmem_ros.models.household import NAMES
from tagmem_ros.models.runtime import Vectors
from tagmem_ros.read.linking import CLEARLY, HELD, LIKELY, Candidate, linked
from tagmem_ros.read.nearest import Nearest
from tagmem_ros.vision.description import Description, label
from tagmem_ros.vision.vision import Vision

VIEWS = 96  # that a search starts from
ALL_VIEWS = 10_000  # for one that must miss nothing, and may take seconds
SEEN = 16  # tracks found by sight that are kept
EARLIER = 12  # views of a place that tell whether something is new there
LOOSE = 0.5  # the fit of a name that is only loosely meant
FAINT = 0.002
BORNE_OUT = 0.02  # where a report says that it is, little resemblance is needed
# Of its chance is left to a thing that was reported by another name, if it looks like that and if not.
OTHERWISE_NAMED, MISNAMED = 0.25, 0.8
UNPLACED = 0.7  # of its chance is left to a thing on no surface, where others are on one
GLIMPSED = 0.3  # the weight of views below which a thing is not listed
# What looks this much like a sure thing is nearly as sure, though the words fit it less well.
UNLIKE, SAME_LOOK = 0.8, 0.92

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
            each.name = each.name or self._labels([each])[0][0] or "object"
        return found

    def followed(self, found: Candidate) -> Candidate:
        """One object, with the moves that only its looks give away."""
        track = found.track.parts[0].track
        namesakes = self.with_sight(self.named(found.name, MAX_TWINS), found.name)
        whole = next(
            (each for each in namesakes if any(part.track == track for part in each.track.parts)), found
        )
        whole.named = 1.0
        return whole

    def with_sight(self, named: list[Candidate], phrase: str, since: float = 0.0) -> list[Candidate]:
        """Those, and what looks like the phrase, one for each object."""
        try:
            found, self.problem = self._by_sight(named, phrase, since) if self._vision.has_seen else named, ""
        except TagmemError as error:
            found, self.problem = named, str(error)
        found = self.linked(found)
        if any(_is_plainly_there(each) for each in found):
            for each in found:
                each.is_belied = (
                    each.is_reported and each.looks < BORNE_OUT and self._was_looked_at(each.track)
                )
        return found

    def everything(
        self, limit: int, places: Sequence[Place] = (), *, by_sight: bool = True
    ) -> list[Candidate]:
        """The latest things, and all at some places. What was only seen goes by the name that fits best."""
        states = self._states.latest(limit, named=True)
        if by_sight and self._vision.has_seen:
            states += self._states.latest(4 * limit, named=False)
        states += [
            state for place in places for state in self._states.current(limit=limit, spot=spot_of(place))
        ]
        found = [
            self._candidate(state, named=float(bool(state.name)))
            for state in dict.fromkeys(states)
            if state.name or (by_sight and self._vision.enabled)
        ]
        seen = [each for each in self._with_appearances(found) if not each.named]
        for each, (name, share) in zip(seen, self._labels(seen), strict=True):
            each.name, each.looks = name, share * bool(each.appearance and each.appearance.weight >= GLIMPSED)
        for each in found:
            each.kind = name_key(each.name)
        return self.linked([each for each in found if each.named or each.looks >= LIKELY])

    def snapshots(self, phrase: str, least: float) -> set[int]:
        """Every snapshot of all that has a name or looks like it. Raises TagmemError if it cannot look."""
        named = self.named(phrase, -1)
        tracks = {each.track.parts[0].track for each in named if each.is_exact and each.named == 1}
        if self._vision.has_seen:
            description = Description(self._vision.encoder, *caption(phrase, NAMES))
            views = list(
                self._states.detections.get(self.nearest.views(description.vectors, ALL_VIEWS)).values()
            )
            likely = [
                view.id for view, fit in zip(views, description.judge(views), strict=True) if fit >= least
            ]
            tracks |= {state.track for state in self._states.present(likely)}
            seen = [each for each in self.with_sight([], phrase) if each.looks >= least]
            tracks |= {part.track for each in seen for part in each.track.parts}
        return {snapshot for track in tracks for snapshot in self._states.snapshots_of(track)}

    def is_undisputed(self, found: Candidate) -> bool:
        """Whether no search by sight could change what a report says. It runs no model."""
        track = found.track
        if track.now.held:
            return not self._beliefs.entries.latest("image", track.now.stamp + AFTER, math.inf, limit=1)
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
        looks: list[tuple[float, float]] = []
        for stamp, entry in (
            self._beliefs.backlog.readers(f"visible_in {first.state.cell}", 0, first.stamp, 4 * EARLIER)
            if look
            else ()
        ):
            assert look
            view = self._beliefs.views.get(entry) if len(looks) < EARLIER else None
            ratio = view.sight.absence(look.summary) if view and view.sight.may_show(look.position) else 1.0
            if not ratio:
                return 0.0
            if looks and looks[-1][0] - stamp <= ONE_LOOK:
                ratio = max(ratio, looks.pop()[1])
            looks += [(stamp, ratio)] * (ratio > 1)
            if math.prod(ratio for _, ratio in looks) > 100:
                break
        return chance(math.prod(ratio for _, ratio in looks))

    def _by_sight(self, named: list[Candidate], phrase: str, since: float) -> list[Candidate]:
        said = caption(phrase, NAMES)
        description = Description(self._vision.encoder, *said)
        known = {each.track.parts[0].track for each in named}
        states = self._states.present(self.nearest.views(description.vectors, VIEWS, since))
        found = named + [
            self._candidate(state, name=str(said)) for state in states if state.track not in known
        ]
        seen = self._with_appearances(found)
        things = [each.appearance.summary for each in seen if each.appearance]
        looks = _shared(description.judge(things), np.array([thing.vector for thing in things]))
        is_placed = [thing.surface not in ("", FLOOR) for thing in things]
        for each, look, suits, placed in zip(
            seen, looks, description.compare(things, looks), is_placed, strict=True
        ):
            each.looks, each.suits = look * (UNPLACED if any(is_placed) and not placed else 1), suits
            if each.track.name and not each.named and each.looks > FAINT:
                own = (
                    self._vision.recognise(name_key(each.track.name), [each.appearance.summary])
                    if each.appearance
                    else None
                )
                each.looks *= OTHERWISE_NAMED if own and own[0] >= BORNE_OUT else MISNAMED
        unnamed = sorted(
            (each for each in seen if not each.named and each.looks > FAINT), key=lambda each: -each.looks
        )
        return named + unnamed[:SEEN]

    def _with_appearances(self, found: list[Candidate]) -> list[Candidate]:
        """Those that were ever seen."""
        appearances = self._states.appearances(each.track.parts[-1] for each in found)
        for each in found:
            each.appearance = appearances.get(each.track.parts[-1].id)
        return [each for each in found if each.appearance]

    def _labels(self, found: list[Candidate]) -> list[tuple[str, float]]:
        try:
            looks = [each.appearance or each.track.appearance for each in found]
            return [label(self._vision.encoder, look.summary) if look else ("", 0.0) for look in looks]
        except TagmemError as error:
            self.problem = str(error)
            return [("", 0.0)] * len(found)

    def _was_looked_at(self, track: Track) -> bool:
        """What lies in a bowl is often hidden, and what was not looked at cannot be disputed."""
        now = track.now
        if now.container or now.status not in ("there", "held"):
            return False
        key, since = f"watched {spot_of(now.place)}", now.stamp - AFTER * now.held
        return bool(self._beliefs.backlog.readers(key, since, math.inf, limit=1))

    def _candidate(
        self, state: State, *, name: str = "", named: float = 0.0, is_exact: bool = True
    ) -> Candidate:
        return Candidate(Track(self._states, state), name or state.name, named, is_exact=is_exact)


def _shared(chances: list[float], vectors: Vectors) -> list[float]:
    """Pictures of one object resemble each other far more than either resembles its name."""
    if not chances:
        return []
    shares = np.minimum((np.einsum("ad,bd->ab", vectors, vectors) - UNLIKE) / (SAME_LOOK - UNLIKE), 0.95)
    return list(np.maximum(chances, (shares * chances).max(axis=1)).tolist())


def _is_plainly_there(found: Candidate) -> bool:
    return found.looks >= CLEARLY and found.gone < LIKELY and bool(found.track.now.surface)
