"""Where the local models' files are. Only `download` uses the network."""

import logging
from collections.abc import Sequence
from pathlib import Path

from tagmem_ros.errors import TagmemError
from tagmem_ros.settings import DETECTOR_MODEL, IMAGE_MODEL, TEXT_MODEL

IMAGE_FILES = ("config.json", "model.safetensors", "tokenizer.model")
DETECTOR_FILES = ("config.json", "model.safetensors", "vocab.json", "merges.txt")
TEXT_FILES = ("onnx/model.onnx", "tokenizer.json")

#: The commits that were tested and measured. Any other model is taken from its main branch.
REVISIONS = {
    IMAGE_MODEL: "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2",
    DETECTOR_MODEL: "cbc355fb364588351c5d51c7f74465e8e7ec6f72",
    TEXT_MODEL: "751bff37182d3f1213fa05d7196b954e230abad9",
}

logger = logging.getLogger(__name__)


class ModelMissingError(TagmemError):
    """A local model is not on this machine."""


def locate(model: str, files: Sequence[str]) -> Path:
    """The folder with the `files` of `model`, which is a folder or a name on Hugging Face.

    Another revision stands in for the pinned one if only that is here.
    Raises ModelMissingError if a file is not there.
    """
    folder = Path(model).expanduser()
    if folder.is_dir():
        if missing := [name for name in files if not (folder / name).is_file()]:
            raise ModelMissingError(f"the model folder {folder} has no {', '.join(missing)}")
        return folder
    if cached := _cached(model, files, REVISIONS.get(model)) or _cached(model, files, None):
        return cached
    raise ModelMissingError(f"the model {model} is not on this machine; `tagmem models` fetches it")


def download(model: str, files: Sequence[str]) -> Path:
    """As `locate`, but it first fetches what is missing. Raises TagmemError if that fails."""
    from huggingface_hub import snapshot_download

    revision = REVISIONS.get(model)
    if not (Path(model).expanduser().is_dir() or _cached(model, files, revision)):
        try:
            snapshot_download(model, revision=revision, allow_patterns=list(files))
        except Exception as error:  # The hub's client raises its own, its HTTP library's and the system's.
            cause = str(error).partition("\n")[0]
            if not _cached(model, files, None):
                raise TagmemError(f"cannot fetch the model {model}: {cause}") from error
            logger.warning(
                "cannot fetch the tested revision of %s, so the one here is used: %s", model, cause
            )
    return locate(model, files)


def _cached(model: str, files: Sequence[str], revision: str | None) -> Path | None:
    from huggingface_hub import try_to_load_from_cache
    from huggingface_hub.errors import HFValidationError

    try:
        paths = [try_to_load_from_cache(model, name, revision=revision) for name in files]
    except HFValidationError:
        raise ModelMissingError(f"{model!r} is neither a folder nor a name on Hugging Face") from None
    is_whole = all(isinstance(path, str) for path in paths)
    return Path(str(paths[0]).removesuffix(files[0])) if is_whole else None
