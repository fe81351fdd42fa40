"""The newest line of the log that names the object. For resume, it counts the lines that match a request."""

from collections.abc import Sequence
from typing import Any

from bag_tools.strategies.base import Material, Reply
from bag_tools.strategies.diary import Diarist, material
from tagmem_ros.language.meanings import meaning_among
from tagmem_ros.language.names import name_key, plain
from tagmem_ros.language.orders import EVERY_ROOM
from tagmem_ros.language.queries import parse_query
from tagmem_ros.language.utterances import directives
from tagmem_ros.places.place import Place
from tagmem_ros.queries import Item, Query, When
from tagmem_ros.store.entries import Entry, in_order
from tagmem_ros.store.records import Action, Rule, Task

_LOCATING = ("pick", "place", "see")


class LastMention(Diarist):
    """It has the memory's parsers, but no tracks, no tasks and no pictures."""

    has_camera = False

    def find(self, query: str) -> Reply:
        asked = self._parse(query)
        answer: list[dict[str, Any]] = []
        quotes = []
        for item in asked.items:
            lines = _chosen(self._mentions(item, asked.when), item, asked.when)
            answer += [{"object": item.name, **self._place(line, item)} for line in lines]
            quotes += [line.text for line in lines] or [f"No line gives the {item.name} such a place."]
        return Reply("found" if answer else "not_found", answer, message=" ".join(quotes))

    def progress(self, query: str) -> Reply:
        requests = {
            (task.verb, name_key(task.object)): (task, line)
            for line in self.lines
            for task in self._said(line)
            if isinstance(task, Task)
        }
        counted = [(task, line, max(self._remaining(task, line), 0)) for task, line in requests.values()]
        tasks = [
            {"verb": task.verb, "object": task.object, "remaining": left} for task, _, left in counted if left
        ]
        message = " ".join(f'The lines since "{line.text}" leave {left}.' for _, line, left in counted)
        return Reply("found" if tasks else "not_found", tasks, message=message or "No line asks for a task.")

    def stored(self) -> Material:
        return material(self.lines)

    def retrieve(self, query: str, *, resume: bool) -> Material:
        return material(self._read(query, resume=resume))

    def _read(self, query: str, *, resume: bool) -> list[Entry]:
        if resume:
            return [line for line in self.lines if line.verb == "instruct"]
        asked = self._parse(query)
        return in_order({line for item in asked.items for line in self._mentions(item, asked.when)})

    def _parse(self, query: str) -> Query:
        names = {name_key(name) for line in self.lines for name in line.objects}
        return parse_query(query, lambda name: name_key(name) in names or self.places.is_name(name))

    def _mentions(self, item: Item, when: When) -> list[Entry]:
        """The lines that give the item a place, oldest first."""
        return self._naming(item, self._candidates(when))

    def _candidates(self, when: When) -> list[Entry]:
        """A rule says where things belong. Otherwise, only what succeeded says where they are."""
        return [
            line
            for line in self.lines
            if (when == "belongs" and self._rules(line)) or (line.verb in _LOCATING and self._succeeded(line))
        ]

    def _naming(self, item: Item, lines: Sequence[Entry]) -> list[Entry]:
        names = {line: [plain(rule.object) for rule in self._rules(line)] or line.objects for line in lines}
        known = sorted({plain(name) for each in names.values() for name in each})
        meaning = meaning_among(item.name, known, self.thesaurus.meant)
        meant = set(map(name_key, meaning.names if meaning.sure else ()))
        return [line for line in lines if meant.intersection(map(name_key, names[line]))]

    def _place(self, line: Entry, item: Item) -> dict[str, Any]:
        """A missing room is that of the only surface of that name."""
        rules = sorted(self._rules(line), key=lambda rule: name_key(rule.object) != name_key(item.name))
        room, surface = (rules[0].room, rules[0].surface) if rules else (line.room, line.surface)
        namesakes = self.places.surfaces_named(surface, room)
        return {
            "room": self.places.room_of(namesakes[0]) if len(namesakes) == 1 else room,
            "surface": surface,
        }

    def _remaining(self, task: Task, request: Entry) -> int:
        since = [line for line in self.lines if line.stamp >= request.stamp and self._succeeded(line)]
        if task.object == EVERY_ROOM:
            here = [
                line.room for line in self.lines if line.stamp < request.stamp and line.verb == "navigate"
            ]
            visited = [*here[-1:], *(line.room for line in since if line.verb == "navigate")]
            return len({name_key(room.name) for room in self.places.rooms} - set(map(name_key, visited)))
        matching = self._naming(Item(task.object), [line for line in since if line.verb == task.verb])
        return (task.total or 0) - len(matching)

    def _succeeded(self, line: Entry) -> bool:
        action = self.log.get(Action, line.id)
        return action is not None and action.status == "succeeded"

    def _said(self, line: Entry) -> Sequence[object]:
        return directives(line.text, self.places) if line.verb == "instruct" else ()

    def _rules(self, line: Entry) -> list[Rule]:
        return [rule for rule in self._said(line) if isinstance(rule, Rule)]


def _chosen(lines: Sequence[Entry], item: Item, when: When) -> list[Entry]:
    if when == "belongs":
        return [line for line in lines if line.verb == "instruct"][-1:] * (item.count or 1)
    if when == "original":
        return list(lines[:1])
    if when == "previous":
        picks = [line for line in lines if line.verb == "pick"]
        elsewhere = [line for line in lines if not _place_of(line).agrees_with(_place_of(lines[-1]))]
        return picks[-1:] or elsewhere[-1:]
    return _not_taken_back(lines)[::-1][: item.count]


def _not_taken_back(lines: Sequence[Entry]) -> list[Entry]:
    """A pick, or a new sighting, strikes out the last line about that place."""
    left: list[Entry] = []
    for line in lines:
        here = [each for each in left if _place_of(each).agrees_with(_place_of(line))]
        if here and line.verb != "place":
            left.remove(here[-1])
        if line.verb != "pick":
            left.append(line)
    return left


def _place_of(line: Entry) -> Place:
    return Place(line.room, line.surface)
