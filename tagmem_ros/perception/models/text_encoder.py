"""Words as vectors that lie close when their meanings do: MiniLM, or any BERT-like model in ONNX."""

import hashlib
import json
from functools import lru_cache

import numpy as np
from tokenizers import Tokenizer

from tagmem_ros.perception.models.household import FIXTURES, THINGS, remembered
from tagmem_ros.perception.models.hub import TEXT_FILES, locate
from tagmem_ros.perception.models.runtime import Session, Vectors, compiled, unit
from tagmem_ros.settings import TEXT_MODEL

MAX_TOKENS = 128


class TextEncoder:
    """Any thread may call it.

    Raises ModelMissingError if the model is not on this machine.
    """

    def __init__(self, model: str = TEXT_MODEL, *, threads: int = 1) -> None:
        folder = locate(model, TEXT_FILES)
        self._session = Session(folder / "onnx" / "model.onnx", threads=threads)
        unpadded = json.loads((folder / "tokenizer.json").read_bytes()) | {"padding": None}
        self._tokenizer = compiled(Tokenizer.from_str(json.dumps(unpadded)))
        #: A text's unit vector.
        self.vector = lru_cache(maxsize=16384)(self._encode)
        with (folder / "onnx" / "model.onnx").open("rb") as file:
            #: Tells models apart, whatever they are called and wherever they lie.
            self.fingerprint = hashlib.sha256(file.read(1 << 20)).hexdigest()[:12]

    def household(self) -> dict[str, Vectors]:
        """The vector of every name among THINGS and FIXTURES."""
        names = list(dict.fromkeys(name for synonyms in THINGS + FIXTURES for name in synonyms))
        return dict(zip(names, remembered(self.fingerprint, names, self.vector), strict=True))

    def is_token(self, word: str) -> bool:
        """Whether a word is common enough for the model to know it whole."""
        return len(self._tokenizer.encode(word).ids) == 3  # with those of the start and the end

    def _encode(self, text: str) -> Vectors:
        ids = np.array([self._tokenizer.encode(text).ids[:MAX_TOKENS]], np.int64)
        tokens = self._session.run(input_ids=ids, attention_mask=np.ones_like(ids), token_type_ids=0 * ids)
        return unit(tokens[0].mean(axis=0))
