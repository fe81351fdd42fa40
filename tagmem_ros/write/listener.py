"""A model reads the tasks and rules in an utterance of which the local parser made nothing."""

from collections.abc import Iterator
from pathlib import Path

from pydantic import Field

from tagmem_ros.beliefs.beliefs import Beliefs
from tagmem_ros.facts.records import MAX_TOTAL, Action, Declaration, Name, Rule, Task
from tagmem_ros.models.place_lists import PlaceLists, quoted
from tagmem_ros.models.provider import Prompt
from tagmem_ros.models.vlm import Form

INSTRUCTIONS = Path(__file__).with_suffix(".txt").read_text(encoding="utf-8")

MAX_REQUESTS = 20  # tasks, or rules, in one utterance; more is a model that loops


class _Task(Form):
    verb: Name
    object: Name = ""
    target: Name = ""
    room: Name = ""
    total: int = Field(1, ge=0, le=MAX_TOTAL)


class _Rule(Form):
    object: Name
    room: Name = ""
    surface: Name = ""


class Requests(Form):
    tasks: list[_Task] = Field(max_length=MAX_REQUESTS)
    rules: list[_Rule] = Field(max_length=MAX_REQUESTS)


class Listening:
    """One utterance's prompt, and the declaration that follows from its reply."""

    form = Requests

    def __init__(self, beliefs: Beliefs, fact_id: int, utterance: Action) -> None:
        self._id, self._stamp = fact_id, utterance.stamp
        self._lists = PlaceLists.of(beliefs.whereabouts.places_for(fact_id))
        self.prompt = Prompt(INSTRUCTIONS, (f"{self._lists}\n\nSomeone said: {quoted(utterance.text)}",))
        self.sources = [fact_id]

    def facts(self, requests: Requests) -> Iterator[Declaration]:
        tasks = [
            Task(
                verb=task.verb,
                object=task.object,
                target=task.target,
                room=self._lists.checked(task.room, "")[0],
                total=task.total or None,
            )
            for task in requests.tasks
            if task.verb
        ]
        rules = []
        for rule in requests.rules:
            room, surface = self._lists.checked(rule.room, rule.surface)
            if rule.object and (surface if rule.surface else room):
                rules.append(Rule(object=rule.object, room=room, surface=surface))
        if tasks or rules:
            yield Declaration(stamp=self._stamp, tasks=tuple(tasks), rules=tuple(rules), utterance=self._id)
