"""Runs ONNX models: on a GPU where ONNX Runtime has one, else on a set number of CPU threads."""

import os
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tagmem_ros.errors import naming_extras

Vectors = NDArray[np.float32]

GPU, CPU = "CUDAExecutionProvider", "CPUExecutionProvider"


@cache
def has_gpu() -> bool:
    """Whether a model really loads on one. The GPU wheel offers its provider without a device, too."""
    import onnxruntime

    if GPU not in onnxruntime.get_available_providers():
        return False
    with naming_extras():
        from onnx import parser

    probe = parser.parse_model(
        '<ir_version: 9, opset_import: ["": 18]> g (float x) => (float y) {y = Abs(x)}'
    )
    if hasattr(onnxruntime, "preload_dlls"):  # since 1.21: it finds the CUDA libraries that pip installed
        onnxruntime.preload_dlls()
    try:
        return (
            GPU in onnxruntime.InferenceSession(probe.SerializeToString(), None, [GPU, CPU]).get_providers()
        )
    except Exception:  # Its errors share no other base.
        return False


class Session:
    """A loaded model. Any thread may run it, and runs do not wait for each other."""

    def __init__(self, path: Path, *, threads: int) -> None:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        # Idle threads would otherwise spin, on cores that the robot needs.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._session = onnxruntime.InferenceSession(path, options, [GPU, CPU] if has_gpu() else [CPU])

    def run(self, **inputs: NDArray[Any]) -> Vectors:
        """The model's first output."""
        return np.asarray(self._session.run(None, inputs)[0], np.float32)


def compiled(tokenizer: Any) -> Any:
    """Ready to encode. Humble's Python 3.10 gets only tokenizers 0.x, which need no compiling."""
    return tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer


def kept(path: Path, compute: Callable[[], Vectors]) -> Vectors:
    """What the file holds, which is computed and saved first if there is none. Processes may share it."""
    if not path.exists():
        partial = path.with_suffix(f".{os.getpid()}.npy")
        np.save(partial, compute())
        partial.replace(path)
    return np.asarray(np.load(path), np.float32)


def unit(vectors: NDArray[Any]) -> Vectors:
    """Each vector scaled to length one."""
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / np.maximum(lengths, 1e-12), np.float32)
