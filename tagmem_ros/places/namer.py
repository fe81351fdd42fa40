"""A person's name for an object, a room or a surface."""

from pydantic import Field, model_validator

from tagmem_ros.beliefs import Beliefs
from tagmem_ros.errors import TagmemError
from tagmem_ros.files import Strict
from tagmem_ros.language.names import name_key
from tagmem_ros.objects.tracks import made_by
from tagmem_ros.sensors.clock import Clock
from tagmem_ros.sensors.recorder import Recorder
from tagmem_ros.store.database import Store
from tagmem_ros.store.overviews import Overviews
from tagmem_ros.store.places import FLOOR
from tagmem_ros.store.records import Name, Naming


class NameRequest(Strict):
    name: Name = Field(min_length=1)
    instance: Name = ""
    room: Name = ""
    surface: Name = ""

    @model_validator(mode="after")
    def _is_of_one_thing(self) -> "NameRequest":
        if not name_key(self.name):
            raise ValueError("a name needs a letter, a digit or a symbol")
        if bool(self.instance) == bool(self.room or self.surface):
            raise ValueError(
                "give either the instance of an object, or the present name of a room or surface"
            )
        return self


class Namer:
    def __init__(self, store: Store, beliefs: Beliefs, recorder: Recorder, clock: Clock) -> None:
        self._beliefs, self._maps = beliefs, beliefs.maps
        self._overviews = Overviews(store)
        self._recorder, self._clock = recorder, clock

    def name(self, request: NameRequest) -> str:
        """Call it when writing. Raises TagmemError if what is meant is unknown, or the name is taken."""
        of = self._object if request.instance else self._surface if request.surface else self._room
        naming = of(request).model_copy(update={"stamp": self._clock.present()})
        self._recorder.append(naming)
        self._maps.refresh()
        return f"{'' if request.instance else 'The '}{naming.was} is now the {naming.name}."

    def _object(self, request: NameRequest) -> Naming:
        states = self._beliefs.states
        if not (made_by(states, request.instance) or states.current(instance=request.instance)):
            raise TagmemError(f"name: no object has the instance {request.instance!r}")
        return Naming(name=request.name, of="object", was=request.instance)

    def _room(self, request: NameRequest) -> Naming:
        places, was = self._maps.places, name_key(request.room)
        is_former = places.today(request.room, "")[0] != request.room
        if is_former or not self._beliefs.vocabulary.has("room", request.room):
            known = ", ".join(dict.fromkeys(room.name for room in places.rooms)) or "none"
            raise TagmemError(f"name: there is no room {request.room!r}; the rooms are: {known}")
        namesakes = places.rooms_named(request.name) if name_key(request.name) != was else []
        if any(each.centre and each.named_by != "sight" for each in namesakes):
            raise TagmemError(f"name: another room is the {request.name}; rename that one first")
        centres = (
            e.centre for e in self._maps.survey(places.map).rooms_named(request.room) if e.named_by != "file"
        )
        point = next(((*centre, 0.0) for centre in centres if centre), None)
        return Naming(name=request.name, of="room", was=request.room, point=point)

    def _surface(self, request: NameRequest) -> Naming:
        places = self._maps.places
        meant = [each for each in places.surfaces_named(request.surface, request.room) if each.position]
        if len(rooms := {places.room_of(each) for each in meant}) > 1:
            raise TagmemError(
                f"name: say which {request.surface}; there is one in: {', '.join(sorted(rooms))}"
            )
        is_met = self._beliefs.vocabulary.has("surf", request.surface)
        if not meant and (
            not is_met or any(each.position for each in places.surfaces_named(request.surface))
        ):
            there = request.room and f" in the {request.room}"
            raise TagmemError(f"name: there is no surface {request.surface!r}{there}")
        if name_key(FLOOR) in (name_key(request.name), name_key(request.surface)):
            raise TagmemError("name: only the floor is called the floor")
        namesakes = [e for room in rooms for e in places.surfaces_named(request.name, room) if e not in meant]
        if any(each.position and each.named_by != "sight" for each in namesakes):
            raise TagmemError(f"name: another surface there is the {request.name}; rename that one first")
        point = None
        for each in meant[:1]:
            if each.position and each in self._maps.survey(places.map).surfaces:
                x, y = each.outline.representative_point().coords[0] if each.outline else each.position[:2]
                point = (x, y, (*each.position, 0.0)[2])
        naming = Naming(name=request.name, of="surface", was=request.surface, room=request.room, point=point)
        return naming.model_copy(update={"anchor": self._overviews.showing(point)}) if point else naming
