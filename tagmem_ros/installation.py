"""What a memory needs from its machine: fetching that, and trying each part for real."""

import io
import os
import shutil
import sqlite3
import tempfile
from collections.abc import Callable
from contextlib import closing
from importlib.metadata import distributions
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from tagmem_ros.errors import TagmemError
from tagmem_ros.files import load_yaml
from tagmem_ros.language.place_names import NamedPlaces
from tagmem_ros.language.wordnet import WordNet
from tagmem_ros.memory import Memory
from tagmem_ros.perception import local_models
from tagmem_ros.perception.models.fetch import fetch_models
from tagmem_ros.perception.models.runtime import has_gpu
from tagmem_ros.perception.models.text_encoder import TextEncoder
from tagmem_ros.settings import Settings
from tagmem_ros.store.database import FILE_NAME, Store
from tagmem_ros.vlm.client import Form, VisionLanguageModel
from tagmem_ros.vlm.provider import Prompt

MIN_FREE = 200 << 20  # bytes
SWATCH = (64, 64)


class Check(NamedTuple):
    name: str
    ok: bool
    message: str


class _Colour(Form):
    colour: str = ""


def download_models(settings: Settings) -> list[Path]:
    """Gives the folders of the local models."""
    vision = settings.vision
    return list(fetch_models(vision.image_model, vision.text_model, vision.detector_model))


def check_up(settings: Settings) -> list[Check]:
    return [_run(check, settings) for check in (_store, _places, _local_models, _word_classes, _provider)]


def _run(check: Callable[[Settings], str], settings: Settings) -> Check:
    name = check.__name__.strip("_").replace("_", " ")
    try:
        return Check(name, True, check(settings))
    except (TagmemError, OSError, sqlite3.DatabaseError) as error:
        return Check(name, False, str(error))


def _store(settings: Settings) -> str:
    folder = Path(settings.db).expanduser().absolute()
    nearest = next(path for path in (folder, *folder.parents) if path.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise TagmemError(f"{nearest} is no folder that this user can write to; choose another with --db")
    if (free := shutil.disk_usage(nearest).free) < MIN_FREE:
        raise TagmemError(f"only {free >> 20} MB are free in {nearest}; make room")
    if not (folder / FILE_NAME).exists():
        return f"none in {folder} yet; `tagmem ingest` or the node makes one"
    with closing(Store(folder, readonly=True)) as store:
        if (verdict := store.value("PRAGMA quick_check(1)")) != "ok":
            raise TagmemError(f"{folder} is damaged ({' '.join(verdict.split())}); restore a backup")
    with Memory(settings=settings.updated({"places": ""}), readonly=True) as memory:
        status = memory.status()
    held = f"{status['actions']} actions and {status['snapshots']} snapshots in {folder}"
    waiting = f"{status['pending']} jobs wait for a model, and the node or `tagmem reindex` does them"
    return f"{held}; {waiting}" if status["pending"] else held


def _places(settings: Settings) -> str:
    if not settings.places:
        return "no file is set, so the memory keeps those that it has"
    places = load_yaml(Path(settings.places).expanduser(), NamedPlaces)
    if places.is_empty:
        raise TagmemError(f"{settings.places} names no rooms or surfaces; add some with `tagmem places mark`")
    return f"{len(places.rooms)} rooms and {len(places.surfaces)} surfaces"


def _local_models(settings: Settings) -> str:
    vision = settings.vision
    if not vision.enabled:
        return "off (vision.enabled)"
    pixels = np.zeros((*SWATCH, 3), np.uint8)
    encoder = local_models.encoder(vision.image_model, vision.threads)
    encoder.prepare()
    encoder.tokens(pixels, 4, 4)
    if vision.regions == "objects":
        local_models.detector(vision.detector_model, vision.threads).detect(pixels, 2, 2)
    TextEncoder(vision.text_model).vector("mug")
    if not has_gpu() and any(distributions(name="onnxruntime-gpu")):
        cause = (
            "the driver is missing or too old, or the onnxruntime wheel overwrote it (`make gpu` mends that)"
        )
        raise TagmemError(f"they run on the CPU, though onnxruntime-gpu is installed: {cause}")
    return f"they load and run on the {'GPU' if has_gpu() else 'CPU'}"


def _word_classes(settings: Settings) -> str:
    WordNet(Path(settings.rules.wordnet).expanduser())
    return f"WordNet is in {settings.rules.wordnet}"


def _provider(settings: Settings) -> str:
    if settings.vlm.provider == "none":
        return "none, so no picture leaves the robot; vlm.provider names one"
    swatch = io.BytesIO()
    Image.new("RGB", SWATCH, "red").save(swatch, "JPEG")
    prompt = Prompt("Answer in one English word.", (swatch.getvalue(), "What colour is this picture?"))
    folder = Path(settings.db).expanduser()
    with tempfile.TemporaryDirectory() as spare:
        # The call must be real, and counts towards the store's cap if there is a store.
        model = VisionLanguageModel(
            settings.updated({"vlm.cache": ""}).vlm, folder if folder.is_dir() else Path(spare)
        )
        reply = model.ask(prompt, _Colour)
        today = model.spending.today()
    is_free = not reply.usage.dollars and settings.vlm.provider == "gemini"
    price = (
        "its price is unknown, so set vlm.input_price and vlm.output_price"
        if is_free
        else f"${today.dollars:.4f} spent today"
    )
    tokens = reply.usage.input_tokens + reply.usage.output_tokens
    name = settings.vlm.model_name or "the model"
    return f"{name} called a red picture {reply.form.colour[:40]!r}, in {tokens} tokens; {price}"
