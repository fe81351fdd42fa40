"""What speech recognisers send besides sentences: markers, partial results and repeats."""

import re
from difflib import SequenceMatcher
from typing import NamedTuple

from tagmem_ros.errors import TagmemError
from tagmem_ros.language import names
from tagmem_ros.store.records import Action

GROWTH = 3.0  # seconds within which a longer result replaces a partial one
REPEAT = 10.0  # seconds within which the same words are the same utterance

_MARKER = re.compile(r"\[[^\[\]]*\]|<[\w|.]+>|</s>|[♪♫]")
_ASIDE = re.compile(r"\([^()]*\)|\*[^*]*\*")  # markers only where there is nothing else


class _Heard(NamedTuple):
    words: list[str]
    stamp: float
    actor: str
    entry: int
    erased: Action | None  # by it, if it was "forget that"


def spoken(text: str) -> str:
    """Without markers such as "[BLANK_AUDIO]". Raises TagmemError if no word is left."""
    if _MARKER.search(text):
        text = " ".join(_MARKER.sub(" ", text).split())
    if not names.words(_ASIDE.sub(" ", text)):
        raise TagmemError("the utterance is empty, or only a recogniser's markers")
    return text


class Speech:
    """Each utterance is stored at once, and is held against the one before it."""

    def __init__(self) -> None:
        self._last: _Heard | None = None

    def is_repeat(self, utterance: Action) -> bool:
        """The same words again, or their beginning. A run of repeats may go on for any time."""
        last, words = self._before(utterance, REPEAT), names.words(utterance.text)
        if last is None or last.words[: len(words)] != words:
            return False
        self._last = last._replace(stamp=utterance.stamp)
        return True

    def heard(self, utterance: Action, entry: int, erased: Action | None = None) -> int | None:
        """Note one that was taken. Gives the entry of the partial result that it completes, if any."""
        partial = self._partial(utterance)
        erased = erased or (partial.erased if partial else None)
        self._last = _Heard(names.words(utterance.text), utterance.stamp, utterance.actor, entry, erased)
        return partial.entry if partial and partial.entry != entry else None

    def take_erased(self, utterance: Action) -> Action | None:
        """What was erased by a partial result of it. Call it for one that turns out to be no command."""
        if not (partial := self._partial(utterance)):
            return None
        self._last = partial._replace(erased=None)
        return partial.erased

    def _partial(self, utterance: Action) -> _Heard | None:
        last = self._before(utterance, GROWTH)
        return last if last and _grows(last.words, names.words(utterance.text)) else None

    def _before(self, utterance: Action, seconds: float) -> _Heard | None:
        last = self._last
        is_near = last and last.actor == utterance.actor and 0 <= utterance.stamp - last.stamp <= seconds
        return last if is_near else None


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
