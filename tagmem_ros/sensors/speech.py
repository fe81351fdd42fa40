"""What speech recognisers send besides sentences: markers, partial results and repeats."""

import math
import re
from collections.abc import Callable
from difflib import SequenceMatcher
from typing import NamedTuple

from tagmem_ros.errors import TagmemError
from tagmem_ros.language import names
from tagmem_ros.language.commands import command_in
from tagmem_ros.store.records import Action

GROWTH = 3.0  # seconds within which a longer result replaces a partial one
REPEAT = 10.0  # seconds within which the same words are the same utterance

_MARKER = re.compile(r"\[[^\[\]]*\]|<[\w|.]+>|</s>|[♪♫]")
_ASIDE = re.compile(r"\([^()]*\)|\*[^*]*\*")  # markers only where there is nothing else


class _Heard(NamedTuple):
    words: list[str]
    stamp: float
    actor: str
    entry: int = 0
    erased: Action | None = None  # by it, if it was "forget that"


def spoken(text: str) -> str:
    """Without markers such as "[BLANK_AUDIO]". Raises TagmemError if no word is left."""
    if _MARKER.search(text):
        text = " ".join(_MARKER.sub(" ", text).split())
    if not names.words(_ASIDE.sub(" ", text)):
        raise TagmemError("the utterance is empty, or only a recogniser's markers")
    return text


class Speech:
    """Each utterance is acted on at once, so that no crash loses it. If its sentence goes on, that is undone.

    `act` gives an utterance's entry, or 0. `last_said` gives what "forget that" would erase at a stamp.
    """

    def __init__(
        self,
        act: Callable[[Action], int],
        withdraw: Callable[[int], None],
        last_said: Callable[[float], Action | None],
        restore: Callable[[Action], object],
    ) -> None:
        self._act, self._withdraw, self._last_said, self._restore = act, withdraw, last_said, restore
        self._last = _Heard([], -math.inf, "")

    def hear(self, utterance: Action) -> None:
        """Raises TagmemError for the same words again, or their beginning."""
        last, new = self._last, _Heard(names.words(utterance.text), utterance.stamp, utterance.actor)
        age = new.stamp - last.stamp if new.actor == last.actor and new.stamp >= last.stamp else math.inf
        is_grown = age <= GROWTH and _grows(last.words, new.words)
        partial, erased = (last.entry, last.erased) if is_grown else (0, None)
        if command := command_in(utterance.text)[0]:
            self._withdraw(partial)  # such as "forget"
            self._last = new._replace(
                erased=(self._last_said(new.stamp) if command == "forget" else None) or erased
            )
            self._act(utterance)
        elif age <= REPEAT and last.words[: len(new.words)] == new.words:
            self._last = last._replace(stamp=new.stamp)  # a run of repeats may go on for any time
            raise TagmemError("the utterance repeats the one just before it")
        else:
            if erased:
                self._last = last._replace(erased=None)
                self._restore(erased)
            if entry := self._act(utterance):
                self._last = new._replace(entry=entry)
                self._withdraw(0 if partial == entry else partial)


def _grows(partial: list[str], words: list[str]) -> bool:
    """Its last word may have been cut short, and one word misheard as one like it."""
    changed = [(old, new) for old, new in zip(partial, words, strict=False) if old != new]
    if len(words) < len(partial) or len(changed) > 1:
        return False
    if not changed:
        return True
    [(old, new)] = changed
    is_cut = old == partial[-1] and new.startswith(old)
    is_misheard = new != words[-1] and SequenceMatcher(None, old, new).ratio() >= 0.7
    return old.isalpha() and (is_cut or is_misheard)
