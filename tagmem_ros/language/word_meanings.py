"""Which of the memory's names a phrase means: "rag" the cloth, "umbrella" none of them."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

Encode = Callable[[str], NDArray[np.float32]]
"""From a text to a unit vector that lies close to those of texts with a like meaning."""

# Cosines: of a phrase to the name that it is taken for, and of two spellings of one name.
MEANS = 0.62
SPELLS = 0.85


class WordMeanings:
    """Closeness alone cannot decide, as "pen" is nearer to "pencil" than "rag" is to "cloth".

    So a phrase is taken for the nearest name among the memory's and a general vocabulary's,
    and means the memory's names for that same thing.
    """

    def __init__(
        self, vocabulary: Iterable[Sequence[str]], vectors: Mapping[str, NDArray[np.float32]], encode: Encode
    ) -> None:
        """`vocabulary` has the names of each thing, and `vectors` has each of those names, encoded."""
        self._encode = encode
        self._synonyms: dict[str, set[str]] = defaultdict(set)
        for names in vocabulary:
            for name in names:
                self._synonyms[name].update(names)
        self._words = list(self._synonyms)
        self._vectors = np.stack([vectors[word] for word in self._words])

    def meant(self, phrase: str, names: Iterable[str]) -> list[str]:
        """Those of `names` that `phrase` means, best first. All are plain lower-case words."""
        names = list(names)
        if not names or not phrase.strip():
            return []
        query = self._encode(phrase)
        closeness = {name: float(self._encode(name) @ query) for name in names}
        scores = self._vectors @ query
        rivals = {self._words[at]: float(scores[at]) for at in np.flatnonzero(scores >= MEANS)} | closeness
        near = (word for word in rivals if rivals[word] >= MEANS and not _differs(phrase, word))
        if (sense := max(near, key=rivals.__getitem__, default=None)) is None:
            return []
        same = self._synonyms.get(self._spelling(sense), {sense})
        meant = [name for name in names if name == sense or self._spelling(name) in same]
        return sorted(meant, key=closeness.__getitem__, reverse=True)

    def _spelling(self, name: str) -> str:
        """The vocabulary's word for a name that differs only in form, such as a plural."""
        if name in self._synonyms:
            return name
        closeness = self._vectors @ self._encode(name)
        nearest = self._words[int(np.argmax(closeness))]
        return nearest if closeness.max() >= SPELLS and not _differs(name, nearest) else name


def _differs(phrase: str, name: str) -> bool:
    """Whether the grammar shows another thing: a sugar shaker is no salt shaker, and no sugar either."""
    *kinds, head = phrase.partition(" of ")[0].split() or [""]
    *name_kinds, name_head = name.partition(" of ")[0].split() or [""]
    if head == name_head:
        return bool(kinds and name_kinds) and set(kinds).isdisjoint(name_kinds)
    return name_head in kinds
