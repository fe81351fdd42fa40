"""Labelled folders, and the memories that they leave. A folder is one of three kinds.

- An episode whose questions.jsonl gives each truth a `position` and a `size`, as those of `tagmem houses` do.
- A recording as bag/, with objects.jsonl: `object`, `size`, and its `positions`, none if it is absent.
- Photographs with boxes.jsonl: `image`, and `objects`, each with a `name` and `left_top_right_bottom`.
"""

import json
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import log_expit

from bag_tools import messages
from bag_tools.episode import feed, open_episode
from bag_tools.evaluation.inputs import Inputs, visible_messages, visible_places, visible_topics
from bag_tools.evaluation.trial import VECTORS
from tagmem_ros.errors import TagmemError
from tagmem_ros.memory import Memory, Settings
from tagmem_ros.sensors import topics

SETTINGS = Settings().updated({"vision.cache": VECTORS})
APART = 10.0  # seconds between two photographs
RIDGE = 0.01  # keeps a weight finite where the examples have no exception

Array = NDArray[np.float64]


class Data(NamedTuple):
    kind: str  # the stem of its file of labels
    rows: list[Any]


def labels_of(folder: Path) -> Data:
    for kind in ("boxes", "objects", "questions"):
        if (file := folder / f"{kind}.jsonl").exists():
            return Data(
                kind, [json.loads(line) for line in file.read_text("utf-8").splitlines() if line.strip()]
            )
    raise TagmemError(f"{folder} has no questions.jsonl, objects.jsonl or boxes.jsonl")


def memories(folder: Path, work: Path) -> Iterator[tuple[Data, Memory]]:
    """Those with pictures. An episode with a places file is also taken in as by a stock robot."""
    data, modes = labels_of(folder), ["real"]
    if data.kind == "questions":
        with open_episode(folder) as episode:
            modes = ["labelled", "stock"][: bool(episode.cameras) * (1 + bool(episode.places))]
    for mode in modes:
        if not (store := work / f"{folder.resolve().name}-{mode}").exists():
            shutil.rmtree(draft := store.with_name(f"{store.name}.part"), ignore_errors=True)
            _ingest(folder, draft, data, "stock" if mode == "stock" else "labelled")
            draft.rename(store)
        with Memory(store, SETTINGS) as memory:
            if not memory.catch_up():
                raise TagmemError(f"{folder} could not be indexed: {memory.indexer.problem}")
            yield data, memory


def regression(terms: Array, is_right: Array, shares: Array | float = 1.0) -> list[float]:
    """The weights of a logistic model, with a row of `terms` for each example."""

    def loss(weights: Array) -> float:
        fits = log_expit(terms @ weights * (2 * is_right - 1))
        return float(RIDGE * weights[1:] @ weights[1:] - (shares * fits).sum())

    return list(minimize(loss, np.zeros(terms.shape[1])).x.round(3).tolist())


def _ingest(folder: Path, store: Path, data: Data, inputs: Inputs) -> None:
    if data.kind == "boxes":
        with Memory(store, SETTINGS) as memory:
            for number, row in enumerate(data.rows, start=1):
                time = messages.nanoseconds(number * APART)
                picture = messages.jpeg_image(time, "camera", (folder / row["image"]).read_bytes())
                memory.receive(f"/photograph_{number}/compressed", topics.COMPRESSED_IMAGE, picture)
        return
    with open_episode(folder) as episode:
        settings = SETTINGS.model_copy(update={"topics": episode.wanted})
        with Memory(store, settings, places=visible_places(episode, inputs)) as memory:
            memory.expect(visible_topics(episode, inputs))
            feed(memory, visible_messages(episode, inputs))
