"""A model's published weights, and the graphs that are built from them once for this machine."""

import hashlib
import json
import os
from collections.abc import Callable, Sequence
from pathlib import Path

import huggingface_hub
from safetensors import SafetensorError, safe_open

from tagmem_ros.errors import TagmemError
from tagmem_ros.perception.models.hub import locate
from tagmem_ros.perception.models.onnx_graph import Graph
from tagmem_ros.perception.models.runtime import Session, Vectors, has_gpu

GRAPH_VERSION = 2

Part = Callable[[Graph], bytes]


class Checkpoint:
    """Opening one reads almost nothing: weights stay on disk until a part is loaded."""

    def __init__(self, model: str, files: Sequence[str], *, kind: str, telltale: str) -> None:
        """`telltale` is a small trained tensor that only models of this `kind` have.

        Raises ModelMissingError if it is not on this machine, and TagmemError if it is of another kind.
        """
        self.folder = locate(model, files)
        try:
            self._config = json.loads((self.folder / "config.json").read_bytes())
            self._weights = safe_open(self.folder / "model.safetensors", "np")
            #: Tells checkpoints apart, whatever they are called and wherever they lie.
            self.fingerprint = hashlib.sha256(self.weights(telltale).tobytes()).hexdigest()[:12]
            if self._config.get("model_type") != kind:
                raise ValueError(f"its type is {self._config.get('model_type')}")
        except (ValueError, SafetensorError) as error:
            raise TagmemError(f"{model} is not a model of type {kind}: {error}") from error

    def weights(self, name: str) -> Vectors:
        tensor: Vectors = self._weights.get_tensor(name).astype("float32", copy=False)
        return tensor

    def row(self, name: str, index: int) -> Vectors:
        """One row of a table that is too large to hold in memory."""
        row: Vectors = self._weights.get_slice(name)[index].astype("float32")
        return row

    def load(self, part: Part, *, threads: int) -> Session:
        return Session(self.build(part), threads=threads)

    def build(self, part: Part) -> Path:
        quantised = not has_gpu()
        folder = huggingface_hub.cached_assets_path("tagmem", self.fingerprint, f"v{GRAPH_VERSION}")
        path = folder / f"{part.__name__}.{'int8' if quantised else 'float'}.onnx"
        if not path.exists():
            partial = path.with_suffix(f".{os.getpid()}")
            partial.write_bytes(part(Graph(self.weights, self._config, quantised=quantised)))
            partial.replace(path)
        return path
