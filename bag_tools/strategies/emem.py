"""eMEM, from PyPI: sentences with positions, searched by meaning and weighted by recency."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np
from emem import SpatioTemporalMemory
from emem.config import SpatioTemporalMemoryConfig
from emem.embeddings import CallableEmbeddingProvider

from bag_tools.messages import Message
from bag_tools.strategies.base import Setup
from bag_tools.strategies.last_mention import LastMention
from tagmem_ros.perception.models.runtime import Vectors
from tagmem_ros.perception.models.text_encoder import TextEncoder
from tagmem_ros.queries import Item, When
from tagmem_ros.store.entries import Entry
from tagmem_ros.store.records import Action, Pose

# Tuned on the development houses.
RECENCY_WEIGHT = 3.0  # of cosine distance, for each hour of age
NEAR = 0.5  # the cosine from which a line that does not name the object is taken for it


def open_emem(
    folder: Path, vector: Callable[[str], Vectors], now: Callable[[], float], **options: int
) -> Any:
    """An empty eMEM that indexes each entry as it is added. The options are those of its config."""
    config = SpatioTemporalMemoryConfig(
        db_path=str(folder / "emem.db"),
        hnsw_path=str(folder / "emem.hnsw"),
        embedding_dim=len(vector("")),
        flush_batch_size=1,
        recency_weight=RECENCY_WEIGHT,
        **options,
    )
    encoder = CallableEmbeddingProvider(
        lambda texts: np.stack(list(map(vector, texts))), config.embedding_dim
    )
    return SpatioTemporalMemory(config=config, embedding_provider=encoder, get_current_time=now)


class Emem(LastMention):
    """eMEM leaves the answer to a language model. Here `last-mention` reads its results instead.

    If no result names the object, the nearest in meaning stands in. So it finds some rules about classes.
    """

    def __init__(self, setup: Setup) -> None:
        self._vector = TextEncoder(setup.settings.vision.text_model).vector
        super().__init__(setup)
        self._emem = open_emem(setup.folder, self._vector, self._now)
        self._added: dict[str, Entry] = {}

    def watch(self, messages: Iterable[Message]) -> None:
        super().watch(messages)
        for line in self.lines[len(self._added) :]:
            action = self.log.get(Action, line.id)
            pose = (action and action.pose) or Pose(x=0, y=0)
            layer = "heard" if line.verb == "instruct" else "done"
            added = self._emem.add(line.text, pose.x, pose.y, timestamp=line.stamp, layer_name=layer)
            self._added[added] = line

    def close(self) -> None:
        self._emem.close()
        super().close()

    def _mentions(self, item: Item, when: When) -> list[Entry]:
        is_rule = when == "belongs"
        query = f"where the {item.name} belongs" if is_rule else item.name
        results = self._emem.store.semantic_search(
            query,
            n_results=self.setup.settings.recall.max_texts,
            layer="heard" if is_rule else "done",
            reference_time=self._now(),
        )
        candidates = set(self._candidates(when))
        lines = [line for result in results if (line := self._added.get(result.id)) in candidates]
        if named := self._naming(item, sorted(lines)):
            return named
        return [
            line for line in lines[:1] if is_rule or self._vector(line.text) @ self._vector(query) >= NEAR
        ]

    def _now(self) -> float:
        return self.lines[-1].stamp if self.lines else 0.0
