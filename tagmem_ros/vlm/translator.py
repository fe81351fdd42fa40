"""One model call puts a question that matched nothing into the memory's own words."""

import threading
from collections.abc import Sequence
from pathlib import Path

from tagmem_ros.language.names import name_key
from tagmem_ros.language.place_lists import quoted
from tagmem_ros.store.records import Text
from tagmem_ros.vlm.client import Form, VisionLanguageModel, at_most
from tagmem_ros.vlm.provider import BadReplyError, Prompt

INSTRUCTIONS = Path(__file__).with_suffix(".txt").read_text(encoding="utf-8")

MAX_NAMES = 1000  # that are shown
MAX_MEANT = 20


class Translation(Form):
    english: Text = ""
    names: list[str] = at_most(MAX_MEANT)


def translate(
    model: VisionLanguageModel, question: str, names: Sequence[str], timeout: float, cancel: threading.Event
) -> Translation:
    """Only names that were offered come back. A bad reply costs the translation, and nothing else."""
    parts = (f"Names: {quoted(sorted(names)[:MAX_NAMES])}\n\nQuestion: {quoted(question)}",)
    try:
        said = model.ask(Prompt(INSTRUCTIONS, parts), Translation, timeout=timeout, cancel=cancel).form
    except BadReplyError:
        return Translation(names=[])
    meant = set(map(name_key, said.names))
    return Translation(english=said.english, names=[n for n in names if name_key(n) in meant][:MAX_MEANT])
