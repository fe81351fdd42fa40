"""Where the local models' files are. Only `download` uses the network."""

from collections.abc import Sequence
from pathlib import Path

from tagmem_ros.errors import TagmemError

IMAGE_FILES = ("config.json", "model.safetensors", "tokenizer.model")
DETECTOR_FILES = ("config.json", "model.safetensors", "vocab.json", "merges.txt")
TEXT_FILES = ("onnx/model.onnx", "tokenizer.json")


class ModelMissingError(TagmemError):
    """A local model is not on this machine."""


def locate(model: str, files: Sequence[str]) -> Path:
    """The folder with the `files` of `model`, which is a folder or a name on Hugging Face.

    Raises ModelMissingError if a file is not there.
    """
    from huggingface_hub import try_to_load_from_cache
    from huggingface_hub.errors import HFValidationError

    folder = Path(model).expanduser()
    if folder.is_dir():
        if missing := [name for name in files if not (folder / name).is_file()]:
            raise ModelMissingError(f"the model folder {folder} has no {', '.join(missing)}")
        return folder
    try:
        cached = [try_to_load_from_cache(model, name) for name in files]
    except HFValidationError:
        raise ModelMissingError(f"{model!r} is neither a folder nor a name on Hugging Face") from None
    if not all(isinstance(path, str) for path in cached):
        raise ModelMissingError(f"the model {model} is not on this machine; `tagmem models` fetches it")
    return Path(str(cached[0]).removesuffix(files[0]))


def download(model: str, files: Sequence[str]) -> Path:
    """As `locate`, but it first fetches what is missing. Raises TagmemError if that fails."""
    from huggingface_hub import snapshot_download

    try:
        return locate(model, files)
    except ModelMissingError:
        if Path(model).expanduser().is_dir():
            raise
    try:
        snapshot_download(model, allow_patterns=list(files))
    except Exception as error:  # The hub's client raises its own errors, its HTTP library's and the system's.
        raise TagmemError(f"cannot fetch the model {model}: {str(error).splitlines()[0]}") from error
    return locate(model, files)
