"""A model restates an utterance of which the local parser made nothing."""

from pathlib import Path
from typing import Literal

from tagmem_ros.beliefs import Beliefs
from tagmem_ros.language.place_lists import PlaceLists, quoted
from tagmem_ros.language.utterances import directives
from tagmem_ros.store.log import Log
from tagmem_ros.store.records import Action, Text
from tagmem_ros.vlm.client import Form
from tagmem_ros.vlm.provider import Prompt

INSTRUCTIONS = Path(__file__).with_suffix(".txt").read_text(encoding="utf-8")


class Restatement(Form):
    kind: Literal["other", "task", "rule"]
    english: Text = ""


class Listening:
    """The parser reads the restatement. So a weak model that echoes a remark makes no task of it."""

    form = Restatement

    def __init__(self, log: Log, beliefs: Beliefs, fact_id: int, utterance: Action) -> None:
        self._log, self._beliefs, self._stamp = log, beliefs, utterance.stamp
        self._places = beliefs.maps.places_for(fact_id)
        said = f"{PlaceLists.of(self._places)}\n\nSomeone said: {quoted(utterance.text)}"
        self.prompt = Prompt(INSTRUCTIONS, (said,))
        self.sources = [fact_id]

    def keep(self, restated: Restatement) -> None:
        """Call it when writing."""
        if restated.kind != "other" and directives(restated.english, self._places):
            fact = Action(stamp=self._stamp, verb="instruct", text=restated.english, source="model")
            self._beliefs.learn(self._log.append(fact) or 0, fact)
