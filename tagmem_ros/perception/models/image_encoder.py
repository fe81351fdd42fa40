"""Parts of pictures, and phrases, as vectors in one space: SigLIP 2."""

import math
from functools import cached_property, lru_cache

import cv2
import numpy as np
from numpy.typing import NDArray
from sentencepiece import SentencePieceProcessor

from tagmem_ros.perception.models import siglip_graphs
from tagmem_ros.perception.models.checkpoint import Checkpoint
from tagmem_ros.perception.models.household import FIXTURES, THINGS, remembered, vocabulary
from tagmem_ros.perception.models.hub import IMAGE_FILES
from tagmem_ros.perception.models.runtime import Session, Vectors, unit
from tagmem_ros.places.kinds import kinds
from tagmem_ros.settings import IMAGE_MODEL

PROMPT = "a photo of a {}."
COLOURS = (
    "red",
    "orange",
    "yellow",
    "green",
    "blue",
    "purple",
    "pink",
    "brown",
    "black",
    "white",
    "grey",
    "beige",
    "silver",
    "gold",
    "teal",
)


def patches_of(rgb: NDArray[np.uint8], rows: int, columns: int, size: int) -> Vectors:
    """The picture scaled to a grid of square patches, by row, column, y, x and colour."""
    method = cv2.INTER_AREA if rgb.shape[1] > columns * size else cv2.INTER_CUBIC
    tile = cv2.resize(rgb, (columns * size, rows * size), interpolation=method)
    return tile.reshape(rows, size, columns, size, 3).swapaxes(1, 2).astype(np.float32)


class ImageEncoder:
    """Each tower is loaded when it is first used. Any thread may call it.

    Raises ModelMissingError if the model is not on this machine.
    """

    def __init__(self, model: str = IMAGE_MODEL, *, threads: int = 1) -> None:
        self._siglip = Checkpoint(model, IMAGE_FILES, kind="siglip", telltale="vision_model.head.probe")
        self._threads = threads
        self.fingerprint = self._siglip.fingerprint
        self._patch_size = self._siglip.weights("vision_model.embeddings.patch_embedding.weight").shape[-1]
        positions = self._siglip.weights("vision_model.embeddings.position_embedding.weight")
        #: Patches along each side of the pictures that the model was trained on.
        self.grid = math.isqrt(len(positions))
        self._positions = positions.reshape(self.grid, self.grid, -1)
        self._text_length = len(self._siglip.weights("text_model.embeddings.position_embedding.weight"))
        #: Turns a cosine into a logit.
        self.sharpness = math.exp(self._siglip.weights("logit_scale")[0])
        #: The unit vector of pictures of what a noun phrase names.
        self.phrase = lru_cache(maxsize=4096)(self._phrase)

    def tokens(self, rgb: NDArray[np.uint8], rows: int, columns: int) -> Vectors:
        """One token for each patch of a grid laid over the picture, row by row. Each costs time."""
        patches = patches_of(rgb, rows, columns, self._patch_size).reshape(rows * columns, -1)
        row, column = (((np.arange(n) + 0.5) * self.grid / n).astype(int) for n in (rows, columns))
        positions = self._positions[np.ix_(row, column)].reshape(rows * columns, -1)
        return self._image_tower.run(patches=patches / 127.5 - 1, positions=positions)

    def pool(self, tokens: Vectors, regions: NDArray[np.bool_]) -> Vectors:
        """A unit vector for each region: a row of `regions`, which marks some of the tokens."""
        return unit(self._region_head.run(tokens=tokens, regions=regions.astype(np.float32)))

    def _phrase(self, text: str) -> Vectors:
        return self._known[text] if text in self._known else self._encode_phrase(text)

    @cached_property
    def _known(self) -> dict[str, Vectors]:
        """The names of common things and places are encoded once on each machine."""
        return vocabulary(self.fingerprint, self._encode_phrase, kinds().names)

    @cached_property
    def household(self) -> Vectors:
        """The vector of each of THINGS, then of each of FIXTURES."""
        return np.stack([self._known[names[0]] for names in THINGS + FIXTURES])

    @cached_property
    def colours(self) -> Vectors:
        """The vector of each of COLOURS."""
        return remembered(self.fingerprint, [f"{colour} object" for colour in COLOURS], self._encode_phrase)

    def prepare(self) -> None:
        """Does now the work that is done once on each machine."""
        for part in (siglip_graphs.image_tower, siglip_graphs.region_head, siglip_graphs.text_tower):
            self._siglip.build(part)
        _ = self.household, self.colours

    def _encode_phrase(self, text: str) -> Vectors:
        ids = [
            *self._tokenizer.encode(PROMPT.format(text.lower()))[: self._text_length - 1],
            self._tokenizer.eos_id(),
        ]
        ids += [self._tokenizer.pad_id()] * (self._text_length - len(ids))
        table = "text_model.embeddings.token_embedding.weight"
        return unit(self._text_tower.run(tokens=np.stack([self._siglip.row(table, i) for i in ids]))[0])

    @cached_property
    def _image_tower(self) -> Session:
        return self._siglip.load(siglip_graphs.image_tower, threads=self._threads)

    @cached_property
    def _region_head(self) -> Session:
        return self._siglip.load(siglip_graphs.region_head, threads=self._threads)

    @cached_property
    def _text_tower(self) -> Session:
        return self._siglip.load(siglip_graphs.text_tower, threads=self._threads)

    @cached_property
    def _tokenizer(self) -> SentencePieceProcessor:
        return SentencePieceProcessor(model_file=str(self._siglip.folder / "tokenizer.model"))
