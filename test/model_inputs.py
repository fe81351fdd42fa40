"""What the local models and their originals are both given."""

from pathlib import Path

import numpy as np

REFERENCE = Path(__file__).parent / "models" / "reference.npz"
PHRASES = ["red circle", "blue square", "mug", "stainless steel thermos flask"]
TOKENS = slice(None, None, 23)  # those that are kept of SigLIP's 196


def picture(side):
    """A red circle and a blue square on a gradient. At a model's own size, nothing is rescaled."""
    y, x = np.mgrid[:side, :side] / side
    rgb = np.stack([180 + 60 * x, 240 - 50 * y, 200 + 20 * np.sin(40 * x * y)], axis=-1)
    rgb[np.hypot(x - 0.25, y - 0.4) < 0.18] = (220, 20, 20)
    rgb[np.maximum(abs(x - 0.75), abs(y - 0.6)) < 0.16] = (20, 20, 220)
    return rgb.astype(np.uint8)


def regions():
    """Of SigLIP's patches: all, the circle's and the square's."""
    masks = np.zeros((3, 14, 14), bool)
    masks[0] = masks[1, 3:8, 1:6] = masks[2, 6:11, 8:13] = True
    return masks.reshape(3, -1)
