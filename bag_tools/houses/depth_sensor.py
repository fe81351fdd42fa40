"""True depth as an active stereo camera reads it: in steps, with noise, and with holes."""

import cv2
import numpy as np
from numpy.typing import NDArray

from bag_tools.houses.optics import CAMERA, HEIGHT, WIDTH

BASELINE = 0.075  # metres
SUBPIXELS = 8
NOISE = 0.1  # pixels of disparity, so the error in metres grows with the square of the range
EDGE = 0.8  # pixels of disparity between neighbours
FADED = 4.8  # metres at which a mid-grey wall gives half of its readings
GRAZING = 5.0  # the tangent of the angle from head-on at which a surface does
DARK = 30  # of 255


def read_depth(
    rng: np.random.Generator, metres: NDArray[np.float32], render: NDArray[np.uint8], shiny: NDArray[np.bool_]
) -> NDArray[np.float32]:
    """In metres, with 0 for no reading. `render` shows how much of the projector's light comes back."""
    true = CAMERA.fx * BASELINE / metres
    jump = cv2.morphologyEx(true, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    # A window that straddles an edge reads between the two sides.
    disparity = cv2.blur(true, (3, 3)) + NOISE * _patches(rng, 8) * (1 + 3 * shiny.astype(np.float32))
    read = CAMERA.fx * BASELINE * SUBPIXELS / np.maximum(np.round(disparity * SUBPIXELS), 1)

    brightness = cv2.blur(cv2.cvtColor(render, cv2.COLOR_BGR2GRAY), (3, 3)).astype(np.float32)
    # How far each cause pushes a pixel towards no reading, in standard deviations of the speckle.
    weak = 5 * (metres / FADED * (128 / (brightness + 16)) ** 0.25 - 1)
    dark = (DARK - brightness) / 8
    grazing = np.minimum(4 * (CAMERA.fx * jump / (2 * true) / GRAZING - 1), 0)
    edge = np.where(jump > EDGE, np.float32(0.2), np.float32(-9))
    glare = np.where(shiny, np.float32(0.3), np.float32(-9))
    speckle = 0.8 * _patches(rng, 16) + 0.6 * _patches(rng, 3)
    lost = np.maximum.reduce([weak, dark, grazing, edge, glare]) > speckle
    return np.asarray(read * ~(lost | _shadow(true)), np.float32)


def _shadow(disparity: NDArray[np.float32]) -> NDArray[np.bool_]:
    """What a nearer thing hides from the second camera: a band along that thing's left side."""
    column = np.arange(WIDTH, dtype=np.float32) - disparity
    return np.asarray(column > np.minimum.accumulate(column[:, ::-1], axis=1)[:, ::-1] + 0.5)


def _patches(rng: np.random.Generator, size: int) -> NDArray[np.float32]:
    """Smooth noise with a standard deviation of about 1, in patches of `size` pixels."""
    coarse = rng.standard_normal((HEIGHT // size, WIDTH // size), np.float32)
    return np.asarray(cv2.resize(coarse * 1.5, (WIDTH, HEIGHT)), np.float32)
