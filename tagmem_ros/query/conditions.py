"""All that a query says of a thing besides its noun, held against an object.

`find` prefers what meets it, and doubts what does not. `search` leaves that out.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple, get_args

from tagmem_ros.language import verbs
from tagmem_ros.objects.candidates import LIKELY, Candidate
from tagmem_ros.objects.tracks import Hop, Track
from tagmem_ros.places.place import Place
from tagmem_ros.queries import ANY_ROBOT, FindAsks, Item, Landmark, Query
from tagmem_ros.query.descriptions import compounds, unconfirmed
from tagmem_ros.query.landmarks import Landmarks, Sources
from tagmem_ros.query.locate import Lead
from tagmem_ros.query.moves import EVER, Move, Mover, last_move, moves
from tagmem_ros.tasks.homes import Home, is_home


class Verdict(NamedTuple):
    fit: float = 0.0  # 2 where the query says, 1 if it once was, and a little for each further condition
    is_there: bool = True
    is_moved: bool = True  # as the query says
    unmet: tuple[str, ...] = ()  # the query's words that nothing confirms
    chance: float = 1.0  # that the landmarks are what and where they seem, and that its change was one


class Conditions:
    """For one item. Those of a list are about the place that is given, and others about the present one."""

    def __init__(self, sources: Sources, query: Query, item: Item, *, is_list: bool) -> None:
        self.sources, self._beliefs = sources, sources.beliefs
        self.query, self.item, self.is_list = query, item, is_list
        self.mover = query.mover
        self.where = Landmarks(sources, query, item, is_list=is_list)

    @cached_property
    def home(self) -> Callable[[str], Home | None]:
        return self.sources.homes.sure()

    def take_speaker_from(self, found: Sequence[Candidate], least: float) -> None:
        """ "I" is the robot's own planner if the robot has moved any of these, and else a person."""
        if self.mover == "me":
            moved = {each.track.mover for each in found if each.named or each.chance >= least}
            self.mover = "robot" if "robot" in moved else "someone"

    def of(self, lead: Lead) -> Verdict:
        query, found = self.query, lead.candidate
        if not found or query.is_plain:
            return Verdict(unmet=self._in_name(found) if found else ())
        track, is_given = found.track, self.is_list or query.then
        hop = (lead.hop if is_given else track.now) or track.now
        place = lead.place if is_given and query.when != "now" else self.sources.evidence.place(hop)
        stays = [(place, hop)]
        if self.is_list and query.changed:  # it may have come there, or left
            ends = 1 if verbs.meaning(query.verb) == "place" else 2
            stays = [(h.place, h) for move in self.moves(track) for h in (move.hop, move.before)[:ends] if h]
        fits, chances, unmet = [], [], [*self._in_name(found)]
        for landmark in self.where.required:
            fit, chance, words = self._against(landmark, track, stays)
            fits.append(fit)
            chances.append(chance)
            unmet += words
        is_there = all(map(self.where.is_enough, self.where.required, fits)) and not self.where.is_origin(
            track
        )
        if is_there and not self.where.is_within(hop):
            is_there, unmet = False, [*unmet, "within"]
        if query.out_of_place and not self._strays(found, hop):
            is_there, unmet = False, [*unmet, "out of place"]
        is_there = is_there and (not query.way or self._has_crossed(track))
        moved = self.moved(found)
        if not moved and (deed := self._deed(track)):
            unmet.append(deed)
        liking = min(fits, default=0) + sum(fits) / 100
        return Verdict(liking, is_there, bool(moved), tuple(unmet), math.prod(chances) * (moved or 1.0))

    def is_at(self, track: Track, hop: Hop) -> bool:
        """Whether a hop is where the query says."""
        stays = [(hop.place, hop)]
        return all(self._against(each, track, stays)[0] == 2 for each in self.where.required)

    def moves(self, track: Track) -> Iterator[Move]:
        """Those that the query speaks of, newest first."""
        return self._mover.moves(track) if self.mover else moves(track, self.query.period or EVER)

    def homes_of(self, leads: Iterable[Lead]) -> list[Place]:
        """Where each belongs, if the query is for what is out of place."""
        found = (lead.candidate for lead in leads if self.query.out_of_place)
        homes = (self.home(each.name) if each else None for each in found)
        return [home.place if home else Place() for home in homes]

    @cached_property
    def _mover(self) -> Mover:
        return Mover(self._beliefs.states, self.mover, self.query.period or EVER)

    def _in_name(self, found: Candidate) -> tuple[str, ...]:
        thesaurus, fits_better = self.sources.thesaurus, self.sources.fits_better
        left = unconfirmed(self.item, found, thesaurus)
        narrower = compounds(self.item.name, thesaurus) if left and found.looks and thesaurus else ()
        shown = {
            word for word, noun, wider in narrower if word in left and fits_better(found.track, noun, wider)
        }
        return tuple(word for word in left if word not in shown)

    def _against(
        self, landmark: Landmark, track: Track, stays: list[tuple[Place, Hop]]
    ) -> tuple[int, float, list[str]]:
        stays = [(hop.place, hop) for hop in self._left(track)] if landmark.relation == "from" else stays
        return self.where.against(landmark, track, stays)

    def _left(self, track: Track) -> list[Hop]:
        """The hops at the places that it was taken from, or has gone from."""
        if not self.is_list:
            return [hop for hop in track.recent if hop.verb == "pick"]
        ends = (each.hop if each.hop.held else each.before for each in self.moves(track))
        return [hop for hop in ends if hop]

    def _strays(self, found: Candidate, hop: Hop) -> bool:
        """What is only known to be in its home's room may well be at home."""
        if hop.held or not (home := self.home(found.name)) or is_home(hop.place, home.place):
            return False
        return bool(hop.surface or hop.container) or not hop.place.agrees_with(Place(home.place.room))

    def _has_crossed(self, track: Track) -> bool:
        """Whether it came to where the query says, or went from there. A move within that is neither."""

        def is_in(hop: Hop | None) -> bool:
            return bool(hop and hop.is_present and self.is_at(track, hop))

        now = track.now
        is_still = is_in(now) and now.state.gone < LIKELY and not (now.held and self.where.required)
        if self.query.way == "went":
            return not is_still
        comings = (each for each in self.moves(track) if is_in(each.hop) and not is_in(each.before))
        return is_still and any(each.chance(track, self._beliefs) >= LIKELY for each in comings)

    def moved(self, found: Candidate) -> float:
        """The chance that it was moved as the query says. A question of its earlier place says so."""
        query, track = self.query, found.track
        if query.verb and query.verb != "see" and not _is_a_move(query.verb):
            return 0.0
        if self.mover:
            return float(any(self.moves(track)))
        if query.changed:
            chance = next(
                (each.chance(track, self._beliefs) for each in moves(track, query.period or EVER)), 0.0
            )
            return chance if chance >= LIKELY else 0.0
        if query.verb not in ("", "see"):
            return float(bool(last_move(track)))
        is_asked = query.when in ("previous", "original") and not found.named
        return float(not is_asked or bool(track.mover or track.previous or track.now.state.gone >= LIKELY))

    def _deed(self, track: Track) -> str:
        """The words for a move that is not known, unless they only ask where the thing is."""
        query = self.query
        period = query.period if query.changed else None
        if query.verb not in ("", "see") and not _is_a_move(query.verb):
            return query.verb
        if not (query.mover or query.changed):
            return "moved" if query.verb == "move" and query.is_of_now else ""
        if query.mover == "me" and verbs.meaning(query.verb) == "place" and not period:
            return ""
        if self.mover == "robot" and any(each.is_by(ANY_ROBOT) for each in moves(track, period or EVER)):
            return ""  # the answer says which other robot it was
        who = f"by {query.mover}" if query.mover not in ("", "me", "robot", "someone") else ""
        return " ".join(filter(None, ["moved", who, period and period.words]))


def is_of_a_place(query: Query) -> bool:
    """ "Who moved the plants?" is for `find`, but "Who watered them?" is only for `ask`."""
    is_of_deed = query.asks in ("who", "when") and query.verb not in ("", "see")
    return query.asks in get_args(FindAsks) and (not is_of_deed or _is_a_move(query.verb))


def _is_a_move(verb: str) -> bool:
    return verbs.meaning(verb) in ("pick", "place", "move") or verbs.is_parting(verb)
