"""The local models, each loaded when it is first needed and shared by all memories of a process.

Each function raises TagmemError if its model is missing or unfit.
"""

from functools import cache

from tagmem_ros.perception.models.detector import Detector
from tagmem_ros.perception.models.image_encoder import ImageEncoder


@cache
def encoder(model: str, threads: int) -> ImageEncoder:
    return ImageEncoder(model, threads=threads)


@cache
def detector(model: str, threads: int) -> Detector:
    return Detector(model, threads=threads)
