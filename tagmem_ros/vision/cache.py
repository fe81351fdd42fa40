"""What the models made of a picture, kept on disk for benchmarks that play the same frames again."""

import hashlib
import os
from collections.abc import Callable
from pathlib import Path

import numpy as np

from tagmem_ros.models.runtime import Vectors


def cached(folder: Path | None, jpeg: bytes, key: str, compute: Callable[[], Vectors]) -> Vectors:
    """`key` holds all that the result depends on, besides the picture. Without a folder, nothing is kept."""
    if folder is None:
        return compute()
    path = folder / f"{hashlib.sha256(jpeg + key.encode()).hexdigest()[:32]}.npy"
    if not path.exists():
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        partial = path.with_suffix(f".{os.getpid()}.npy")
        np.save(partial, compute())
        partial.replace(path)
    return np.asarray(np.load(path), np.float32)
