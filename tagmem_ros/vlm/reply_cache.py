"""Replies kept in a folder under a digest of their request, so that asking again is free."""

import hashlib
import json
import tempfile
from pathlib import Path

from tagmem_ros.settings import Vlm
from tagmem_ros.vlm.provider import Completion, Prompt, Schema, SetupError


class ReplyCache:
    def __init__(self, folder: Path, settings: Vlm) -> None:
        self._folder = folder
        self._model = (settings.provider, settings.model_name, settings.max_tokens)

    def get(self, prompt: Prompt, schema: Schema) -> Completion | None:
        try:
            return Completion(**json.loads(self._file(prompt, schema).read_bytes()))
        except (OSError, ValueError, TypeError):
            return None

    def put(self, prompt: Prompt, schema: Schema, completion: Completion) -> None:
        try:
            with tempfile.NamedTemporaryFile("w", dir=self._folder, delete=False) as draft:
                json.dump(completion._asdict(), draft)
            Path(draft.name).replace(self._file(prompt, schema))
        except OSError as error:
            raise SetupError(f"cannot write to vlm.cache, {self._folder}: {error.strerror}") from None

    def _file(self, prompt: Prompt, schema: Schema) -> Path:
        request = json.dumps(
            [self._model, prompt, schema], default=lambda jpeg: hashlib.sha256(jpeg).hexdigest()
        )
        return self._folder / f"{hashlib.sha256(request.encode()).hexdigest()}.json"
