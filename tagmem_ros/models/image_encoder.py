"""Parts of pictures, and phrases, as vectors in one space: SigLIP 2."""

from __future__ import annotations

import math
from functools import cached_property, lru_cache

import cv2
import numpy as np
from numpy.typing import NDArray
from sentencepiece import SentencePieceProcessor

from tagmem_ros.models.hub import IMAGE_MODEL
from tagmem_ros.models.runtime import Session, Vectors, unit
from tagmem_ros.models.siglip import Siglip


class ImageEncoder:
    """Each tower is loaded when it is first used. Any thread may call it.

    Raises:
        ModelMissingError: The model is not on this machine.
    """

    def __init__(self, model: str = IMAGE_MODEL, *, threads: int = 1) -> None:
        self._siglip = Siglip(model)
        self._threads = threads
        self.fingerprint = self._siglip.fingerprint
        self.patch_size: int = self._siglip.patch_size
        positions = self._siglip.weights("vision_model.embeddings.position_embedding.weight")
        #: Patches along each side of the pictures that the model was trained on.
        self.grid = math.isqrt(len(positions))
        self._positions = positions.reshape(self.grid, self.grid, -1)
        self._text_length = len(self._siglip.weights("text_model.embeddings.position_embedding.weight"))
        self.phrase = lru_cache(maxsize=4096)(self._encode_phrase)

    def tokens(self, rgb: NDArray[np.uint8], keep: NDArray[np.bool_]) -> Vectors:
        """One token for each patch that the grid `keep` marks, row by row. Time is linear in their number."""
        (rows, columns), size = keep.shape, self.patch_size
        shrinking = rgb.shape[1] > columns * size
        tile = cv2.resize(
            rgb, (columns * size, rows * size), interpolation=cv2.INTER_AREA if shrinking else cv2.INTER_CUBIC
        )
        patches = tile.reshape(rows, size, columns, size, 3).swapaxes(1, 2)[keep].reshape(-1, size * size * 3)
        row, column = np.nonzero(keep)
        positions = self._positions[
            ((row + 0.5) * self.grid / rows).astype(int), ((column + 0.5) * self.grid / columns).astype(int)
        ]
        return self._image_tower.run(patches=patches.astype(np.float32) / 127.5 - 1, positions=positions)

    def pool(self, tokens: Vectors, regions: NDArray[np.bool_]) -> Vectors:
        """A unit vector for each region: a row of `regions`, which marks some of the tokens."""
        return unit(self._region_head.run(tokens=tokens, regions=regions.astype(np.float32)))

    def _encode_phrase(self, text: str) -> Vectors:
        ids = [*self._tokenizer.encode(text.lower())[: self._text_length - 1], self._tokenizer.eos_id()]
        ids += [self._tokenizer.pad_id()] * (self._text_length - len(ids))
        table = "text_model.embeddings.token_embedding.weight"
        return unit(self._text_tower.run(tokens=np.stack([self._siglip.row(table, i) for i in ids]))[0])

    @cached_property
    def _image_tower(self) -> Session:
        return self._siglip.load("image_tower", threads=self._threads)

    @cached_property
    def _region_head(self) -> Session:
        return self._siglip.load("region_head", threads=self._threads)

    @cached_property
    def _text_tower(self) -> Session:
        return self._siglip.load("text_tower", threads=self._threads)

    @cached_property
    def _tokenizer(self) -> SentencePieceProcessor:
        return SentencePieceProcessor(model_file=str(self._siglip.folder / "tokenizer.model"))
