"""A SigLIP checkpoint on disk, and the graphs that are built from it once for this machine."""

from __future__ import annotations

import hashlib
import json
import os
from pathlib import Path

from huggingface_hub import cached_assets_path
from safetensors import SafetensorError, safe_open

from tagmem_ros.errors import TagmemError
from tagmem_ros.models.hub import IMAGE_FILES, locate
from tagmem_ros.models.runtime import Session, Vectors, has_gpu

GRAPH_VERSION = 1
PARTS = {"image_tower": "vision_config", "region_head": "vision_config", "text_tower": "text_config"}


class Siglip:
    """Opening one reads almost nothing: weights stay on disk until a part is loaded.

    Raises:
        ModelMissingError: The model is not on this machine.
        TagmemError: It is not a fixed-resolution SigLIP model.
    """

    def __init__(self, model: str) -> None:
        self.folder = locate(model, IMAGE_FILES)
        try:
            self._config = json.loads((self.folder / "config.json").read_bytes())
            self._weights = safe_open(self.folder / "model.safetensors", "np")
            probe = self.weights("vision_model.head.probe")
            _, _, self.patch_size, _ = self.weights("vision_model.embeddings.patch_embedding.weight").shape
        except (ValueError, SafetensorError) as error:
            raise TagmemError(f"{model} is not a fixed-resolution SigLIP model: {error}") from error
        #: Tells checkpoints apart, whatever they are called and wherever they lie.
        self.fingerprint = hashlib.sha256(probe.tobytes()).hexdigest()[:12]

    def weights(self, name: str) -> Vectors:
        return self._weights.get_tensor(name).astype("float32", copy=False)  # type: ignore[no-any-return]

    def row(self, name: str, index: int) -> Vectors:
        """One row of a table that is too large to hold in memory."""
        return self._weights.get_slice(name)[index].astype("float32")  # type: ignore[no-any-return]

    def prepare(self) -> None:
        for part in PARTS:
            self._graph(part)

    def load(self, part: str, *, threads: int) -> Session:
        return Session(self._graph(part), threads=threads)

    def _graph(self, part: str) -> Path:
        quantised = not has_gpu()
        folder = cached_assets_path("tagmem", self.fingerprint, f"v{GRAPH_VERSION}")
        path = folder / f"{part}.{'int8' if quantised else 'float'}.onnx"
        if not path.exists():
            from tagmem_ros.models import onnx_graph, siglip_graphs

            config = self._config.get(PARTS[part], {})  # It leaves out what is as in the base model.
            graph = getattr(siglip_graphs, part)(
                onnx_graph.Graph(self.weights, quantised=quantised),
                layers=config.get("num_hidden_layers", 12),
                heads=config.get("num_attention_heads", 12),
            )
            partial = path.with_suffix(f".{os.getpid()}")
            partial.write_bytes(graph)
            partial.replace(path)
        return path
