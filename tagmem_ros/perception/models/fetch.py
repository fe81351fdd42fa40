"""Gets the local models ready, once for each machine."""

from pathlib import Path

from tagmem_ros.perception.models.detector import Detector
from tagmem_ros.perception.models.hub import DETECTOR_FILES, IMAGE_FILES, TEXT_FILES, download
from tagmem_ros.perception.models.image_encoder import ImageEncoder
from tagmem_ros.perception.models.text_encoder import TextEncoder
from tagmem_ros.settings import DETECTOR_MODEL, IMAGE_MODEL, TEXT_MODEL


def fetch_models(
    image_model: str = IMAGE_MODEL, text_model: str = TEXT_MODEL, detector_model: str = DETECTOR_MODEL
) -> list[Path]:
    """Downloads what is missing, prepares it for this machine, and returns the models' folders.

    Raises TagmemError if a model cannot be downloaded, or is not of a kind that can be run.
    """
    folders = [
        download(image_model, IMAGE_FILES),
        download(text_model, TEXT_FILES),
        download(detector_model, DETECTOR_FILES),
    ]
    ImageEncoder(image_model).prepare()
    TextEncoder(text_model).household()
    Detector(detector_model).prepare()
    return folders
