"""Object tracks: which object an action was about, and where that leaves it."""

import math
import re
from collections.abc import Iterable

from tagmem_ros.beliefs.hops import Hop, Hops, Place
from tagmem_ros.facts.log import Log
from tagmem_ros.facts.records import Action
from tagmem_ros.language.lexicon import is_portable
from tagmem_ros.language.names import name_key, plain

SAME_SPOT = 0.3  # metres between two sightings of one object that has not moved
MAX_NESTING = 8


class Tracks:
    """Without instance ids, an object is known by its name and place.

    One that turns up where none of its name was is a twin, unless one has gone missing.
    """

    def __init__(self, hops: Hops, log: Log) -> None:
        self._hops = hops
        self._log = log

    def apply(self, entry: int, deed: Action, furniture: str) -> Hop | None:
        """Follow one succeeded deed, done at `furniture`, and give its object's new hop."""
        if deed.verb not in ("pick", "place", "see", "miss"):
            return None
        if deed.verb in ("see", "miss") and not (deed.object or deed.instance):
            return None
        place, inside = self._resolve(entry, deed, furniture)
        if deed.verb == "miss":
            self._miss(entry, deed, place)
            return None
        old = self._identify(deed, place)
        if old and deed.verb != "place" and self._is_at(old, place) and not old.missing:
            # "From the kitchen" says less than is known.
            place = Place(*(new or known for new, known in zip(place, old.place, strict=True)))
            inside = inside or old.inside
        if old and deed.verb == "place" and not furniture and self._was_mistaken(old, place):
            self._advance(old, entry, deed, place, inside)
            old = None
        hop = self._advance(old, entry, deed, place, inside)
        if old is None or old.verb == "see":
            self._claim_contents(hop, old.place if old else place, deed)
        self._carry(hop, deed)
        return hop

    def _identify(self, deed: Action, place: Place) -> Hop | None:
        if deed.instance and (same := self._by_instance(deed)):
            return same
        if deed.verb == "place":
            held = self._own(deed, self._hops.held(deed.object or None)) or self._own(
                deed, self._hops.held("")
            )
            carried = [hop for hop in held if hop.inside is None or hop.verb == "pick"]
            if carried or held or not deed.object:
                return next(iter(carried or held), None)
            # Its pick went unreported. One that is there already was placed before: this is another.
            others = self._own(
                deed, self._hops.missing(deed.object) + self._hops.named(deed.object, limit=10)
            )
            return next((hop for hop in others if hop.missing or hop.place.key != place.key), None)
        if not deed.object:
            return None
        here = [hop for hop in self._found_at(deed, place) if not self._is_another(hop, deed)]
        if deed.verb == "pick":
            # Of twins on one table, the one in the bowl is meant only if the bowl is named.
            here.sort(key=lambda hop: name_key(hop.container) != name_key(place.container))
        return next(iter(here or self._own(deed, self._hops.missing(deed.object))), None)

    def _was_mistaken(self, held: Hop, destination: Place) -> bool:
        """A pick from "somewhere in this room" was taken for the one known there. If it is carried to
        where that one lay, it was a twin.
        """
        pick = self._log.get(Action, held.entry) if held.held and held.place.key == destination.key else None
        return bool(pick and pick.room and held.surface and not (pick.surface or pick.instance or pick.text))

    def _by_instance(self, deed: Action) -> Hop | None:
        # Ids such as "1" may be counted for each name.
        hops = self._hops.of_instance(deed.instance)
        names = (name_key(deed.object), "")
        return next((hop for hop in hops if not deed.object or name_key(hop.object) in names), None)

    def _own(self, deed: Action, hops: Iterable[Hop]) -> list[Hop]:
        """The tracks that a deed may speak of. One with another given id is another object."""
        return [hop for hop in hops if not (deed.instance and _has_given_id(hop))]

    def _found_at(self, deed: Action, place: Place) -> list[Hop]:
        exact = self._own(deed, self._hops.at(place.room, place.surface, deed.object))
        found = [hop for hop in exact if not hop.missing and self._is_at(hop, place)]
        if found:
            return found
        named = self._own(deed, self._hops.named(deed.object, limit=20))
        return [hop for hop in named if not hop.missing and self._is_at(hop, place)]

    @staticmethod
    def _is_at(hop: Hop, place: Place) -> bool:
        if hop.held:
            # What lies in a carried bowl can be taken out of it, and a sighting in the gripper is no twin.
            return name_key(place.container) == name_key(hop.container) != "" and hop.verb == "carry"
        return hop.place.agrees_with(place)

    def _is_another(self, hop: Hop, deed: Action) -> bool:
        """Two sightings at one moment, or well apart, are two objects."""
        if deed.verb != "see":
            return False
        if hop.verb == "see" and hop.stamp == deed.stamp:
            return True
        earlier = self._log.get(Action, hop.entry) if deed.position else None
        return bool(
            earlier
            and earlier.position
            and deed.position
            and math.dist(earlier.position, deed.position) > SAME_SPOT
        )

    def _resolve(self, entry: int, deed: Action, furniture: str) -> tuple[Place, int | None]:
        """The deed's place. A surface that can be carried is a container, and has a place of its own."""
        if not deed.surface or name_key(deed.surface) == name_key(furniture):
            return Place(deed.room, deed.surface), None
        around = Place(deed.room, furniture)
        known = self._own(deed.model_copy(update={"instance": ""}), self._hops.named(deed.surface, limit=20))
        known = self._hops.of_instance(deed.surface) or known
        # A detector may report a table, too; it stays furniture until something moves it.
        movable = [
            hop for hop in known if not hop.missing and (hop.moved is not None or is_portable(hop.object))
        ]
        container = next((hop for hop in movable if not hop.held and hop.place.agrees_with(around)), None)
        container = container or next((hop for hop in movable if hop.held), None)
        if container is None and furniture and is_portable(deed.surface):
            sighting = deed.model_copy(update={"verb": "see", "object": deed.surface, "instance": ""})
            container = self._advance(None, entry, sighting, around, None)
        if container is None:
            return Place(deed.room, deed.surface), None
        return Place(container.room or deed.room, container.surface, container.object), container.track

    def _claim_contents(self, hop: Hop, place: Place, deed: Action) -> None:
        """A box counts as furniture until it is first handled. Then what was put "on" it is in it."""
        if hop.verb == "see" and not is_portable(hop.object):
            return
        for thing in self._own(
            deed.model_copy(update={"instance": ""}), self._hops.at(place.room, hop.object)
        ):
            if hop.object and not thing.held and thing.inside is None and thing.track != hop.track:
                self._hops.end(thing, deed.stamp)
                within = {"surface": place.surface, "container": hop.object, "inside": hop.track}
                self._hops.add(thing._replace(id=self._hops.next_id(), stamp=deed.stamp, **within))  # type: ignore[arg-type]

    def _carry(self, container: Hop, deed: Action, depth: int = 0) -> None:
        for thing in self._hops.inside(container.track) if depth < MAX_NESTING else ():
            place = Place(container.room, container.surface, container.object)
            state = (container.held, container.missing, place.key)
            taken_out = thing.held and thing.verb == "pick"
            if not taken_out and state != (thing.held, thing.missing, thing.place.key):
                carried = deed.model_copy(update={"object": thing.object, "instance": thing.instance})
                hop = self._advance(
                    thing, container.entry, carried, place, container.track, with_container=container
                )
                self._carry(hop, deed, depth + 1)

    def _miss(self, entry: int, deed: Action, place: Place) -> None:
        if deed.instance:
            gone = [hop for hop in [self._by_instance(deed)] if hop and hop.place.agrees_with(place)]
        else:
            gone = [hop for hop in self._found_at(deed, place) if not hop.held]
        # Without a surface, it means the place that a find would have given.
        for hop in gone if place.surface else gone[:1]:
            missing = self._advance(hop, entry, deed, hop.place, hop.inside)
            self._carry(self._reunite(hop, missing, deed), deed)

    def _reunite(self, last_seen: Hop, missing: Hop, deed: Action) -> Hop:
        """A twin that turned up after this one was last seen is this one, moved by someone."""
        for twin in self._own(deed.model_copy(update={"instance": ""}), self._hops.named(missing.object)):
            if twin.track > last_seen.id and twin.moved is None and not (twin.missing or _has_given_id(twin)):
                self._hops.end(twin, deed.stamp)
                sighting = deed.model_copy(update={"verb": "see", "instance": ""})
                return self._advance(missing, twin.entry, sighting, twin.place, twin.inside)
        return missing

    def _advance(
        self,
        old: Hop | None,
        entry: int,
        deed: Action,
        place: Place,
        inside: int | None,
        with_container: Hop | None = None,
    ) -> Hop:
        """End a track's present hop and add the next, or start a track."""
        hop_id = self._hops.next_id()
        track = old.track if old else hop_id
        name = deed.object or (old.object if old else re.sub(r"[\W_]*\d+$", "", deed.instance))
        given = deed.instance or (old.instance if old and (old.object or _has_given_id(old)) else "")
        is_handled = deed.verb in ("pick", "place") and not deed.actor and deed.source == "action"
        hop = Hop(
            hop_id,
            track,
            deed.stamp,
            entry,
            "carry" if with_container else deed.verb,
            name,
            given or self._new_instance(name, entry),
            *place,
            inside=None if inside == track else inside,
            held=with_container.held if with_container else deed.verb == "pick",
            missing=with_container.missing if with_container else deed.verb == "miss",
            actor=deed.actor,
            source=deed.source,
            confidence=deed.confidence,
            moved=deed.stamp if is_handled else old and old.moved,
            before=old and (old.before if old.place.key == place.key else old.id),
        )
        if old:
            self._hops.end(old, deed.stamp)
        self._hops.add(hop)
        return hop

    def _new_instance(self, name: str, entry: int) -> str:
        """Made from the entry's id, which neither a late fact nor a reindex changes."""
        instance = f"{plain(name).replace(' ', '_')}#{entry}"
        while self._hops.of_instance(instance):
            instance += "+"
        return instance


def _has_given_id(hop: Hop) -> bool:
    return "#" not in hop.instance or name_key(hop.instance.partition("#")[0]) != name_key(hop.object)
