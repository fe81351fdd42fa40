"""What the models made of a picture, kept on disk for benchmarks that play the same frames again."""

import hashlib
from collections.abc import Callable
from pathlib import Path

from tagmem_ros.perception.models.runtime import Vectors, kept


def cached(folder: Path | None, jpeg: bytes, key: str, compute: Callable[[], Vectors]) -> Vectors:
    """`key` holds all that the result depends on, besides the picture. Without a folder, nothing is kept."""
    if folder is None:
        return compute()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return kept(folder / f"{hashlib.sha256(jpeg + key.encode()).hexdigest()[:32]}.npy", compute)
