"""What people say of where things are, as observations."""

from collections.abc import Iterable, Iterator

from tagmem_ros.language.names import name_key
from tagmem_ros.language.periods import period_of
from tagmem_ros.language.remarks import HERE, Remark
from tagmem_ros.language.spelling import respelt
from tagmem_ros.language.utterances import Directive
from tagmem_ros.language.variants import beside
from tagmem_ros.objects.observations import Observation
from tagmem_ros.objects.revisions import Revision
from tagmem_ros.objects.tracker import Tracker
from tagmem_ros.parameters import PARAMETERS
from tagmem_ros.perception.description import household_noun
from tagmem_ros.places.place import Place
from tagmem_ros.places.semantic_map import SemanticMap
from tagmem_ros.store.entries import Entries, Facet, tag
from tagmem_ros.store.records import Action
from tagmem_ros.store.vocabulary import Vocabulary
from tagmem_ros.tasks.directives import Directives, Said

CORRECTING = "correcting"  # the key under which a correction looks for what was said before it
CORRECTABLE = 600.0  # seconds


class Remarks:
    def __init__(
        self,
        directives: Directives,
        maps: SemanticMap,
        tracker: Tracker,
        vocabulary: Vocabulary,
        entries: Entries,
    ) -> None:
        self._vocabulary, self._entries = vocabulary, entries
        self._directives = directives
        self._maps = maps
        self._tracker = tracker

    def follow(self, at: Revision, utterance: Action, said: Iterable[Directive]) -> Iterator[Directive]:
        """Gives back what was said, each remark with its object, and its names rightly spelt."""
        last = None
        for each in said:
            if isinstance(each, Remark):
                corrected = (last or self._last_said(at)) if each.is_correction else None
                wrong = corrected.directive if corrected else None
                name = each.object or (wrong.object if isinstance(wrong, Remark) else "")
                if not name:
                    continue
                room, surface = self._spelt(at, "room", each.room), self._spelt(at, "surf", each.surface)
                meant = self._spelt(at, "obj", name) if each.is_definite else name
                is_hedged = each.is_hedged or meant != name  # it may be a word for something new
                each = each.model_copy(
                    update={"object": meant, "room": room, "surface": surface, "is_hedged": is_hedged}
                )
                self._observe(at, utterance, each, corrected.entry if corrected else 0)
            last = Said(at.stamp, at.entry, each)
            yield each

    def has_met(self, at: Revision, facet: Facet, name: str) -> bool:
        """Whether an earlier entry has that name. `Beliefs` derives the fact again if that changes."""
        at.note(key := tag(facet, name))
        return self._entries.first_with(key) < (at.stamp, at.entry)

    def _last_said(self, at: Revision) -> Said | None:
        at.note(CORRECTING)
        return self._directives.last(at.stamp - CORRECTABLE, (at.stamp, at.entry), at.robot)

    def _spelt(self, at: Revision, facet: Facet, name: str) -> str:
        """ "The dinning table" is the dining table, if that was listed or met before."""
        places = self._maps.places_for(at.entry)
        listed = {"room": places.room_names.names, "surf": places.surface_names.names}.get(facet, [])
        if not name or name == HERE or places.is_name(name) or self.has_met(at, facet, name):
            return name
        at.note(facet)  # any name that turns out to have been met may be the one
        near = [each for each in self._vocabulary.names(facet) if respelt(name, [each], _is_word)]
        # A later name is not noted, since it may be forgotten without this being derived again.
        earlier = [each for each in near if self._entries.first_with(tag(facet, each)) < (at.stamp, at.entry)]
        met = [each for each in earlier if self.has_met(at, facet, each)]
        return respelt(name, [*listed, *met], _is_word) or name

    def _observe(self, at: Revision, utterance: Action, remark: Remark, corrects: int) -> None:
        place, furniture = self._place(at, utterance, remark)
        is_guessed = remark.relation and not place.relation
        period = period_of(remark.time.lower(), at.stamp)
        is_supposed = remark.is_supposed or bool(remark.time and not period)  # it was so at some time
        is_sure = utterance.source != "model" and not (
            is_supposed or remark.is_hedged or is_guessed or place.room == HERE
        )
        observation = Observation(
            "model" if utterance.source == "model" else "action",
            remark.verb,
            place,
            remark.object,
            actor=remark.actor or utterance.actor or "person",
            confidence=utterance.confidence * (PARAMETERS.remark if is_sure else PARAMETERS.hedge),
            is_worded=True,
            is_definite=remark.is_definite or remark.is_supposed,
        )
        if remark.verb == "miss":
            self._tracker.report(at, observation, furniture)
        else:
            # "It was there yesterday" does not overrule what is known of that day.
            as_of = 0.0 if is_supposed else at.stamp
            if period:
                as_of = min(
                    as_of, period.start if remark.verb == "see" and period.end < at.stamp else period.end
                )
            self._tracker.hear(at, observation, furniture, as_of, corrects)

    def _place(self, at: Revision, utterance: Action, remark: Remark) -> tuple[Place, str]:
        """And the listed furniture that it names. Where the robot stands counts only in "this room"."""
        room, surface = remark.room, remark.surface
        if room == HERE:
            room = self._maps.locate(at.entry, utterance)[0].room or HERE
        relation = remark.relation if surface else ""
        if relation and len(marks := at.current(2, name_key=name_key(surface))) == 1:
            room = marks[0].room or room
            if relation == "near" and marks[0].surface:  # probably on the same surface
                relation, surface = "", marks[0].surface
        places = self._maps.places_for(at.entry)
        namesakes = places.surfaces_named(surface, room) if surface else []
        if len(namesakes) == 1:
            room, surface = places.room_of(namesakes[0]) or room, namesakes[0].name
        surface = beside(relation, surface)
        return Place(room, surface), surface if namesakes or relation else ""


def _is_word(word: str) -> bool:
    return bool(household_noun(word))
