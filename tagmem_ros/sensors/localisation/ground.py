"""The plane that the base drives on. With 3-D SLAM it need not be level in the map frame, or at z = 0."""

import math

import numpy as np

from tagmem_ros.places.alignment import Ground
from tagmem_ros.sensors.localisation.links import Matrix
from tagmem_ros.store.places import SUNK

# Metres.
STRIDE = 0.5  # between two of the poses that are fitted
LEVER = 0.3  # of driving, which tell as much of the slope as the tilt of one pose
ROUGH = 0.06  # off the plane, from which a pose is on a ramp or a step
STOREY = 2.2  # above or below the plane, from which the base is on another storey of one 3-D map
SLIGHT = 0.02  # by which the plane must change, at the base or 3 m from it, to be worth the work

LEVEL = 0.005  # a lesser slope is taken for none
STEEP = 0.6  # and a greater one for a camera that is carried by hand
WOBBLE = 0.03  # between the tilts of a base that rolls on one plane
POSES = 200


class GroundFit:
    def __init__(self, *, is_known: bool) -> None:
        """Where the ground `is_known`, a base that is far above or below it is on another storey."""
        self._is_known = is_known
        self._rows: list[tuple[float, ...]] = []  # a position, and the slope that the base's tilt shows

    def follow(self, base: Matrix, known: Ground) -> Ground | None:
        """Takes the base's pose in the map. Gives the ground, if that is no longer the one that is known."""
        (x, y, z), (up_x, up_y, up_z), rows = base[:3, 3].tolist(), base[:3, 2].tolist(), self._rows
        if len(rows) >= POSES or (rows and math.dist(rows[-1][:3], (x, y, z)) < STRIDE):
            return None
        if (self._is_known or rows) and abs(z - known.z_at(x, y)) > STOREY:
            return None
        slope = (-up_x / up_z, -up_y / up_z) if math.hypot(up_x, up_y) < STEEP * up_z else (0.0, 0.0)
        rows = rows if len(rows) > 1 or (rows and abs(z - rows[0][2]) < STRIDE / 2) else []
        ground, roughness = _fitted(np.array([*rows, (x, y, z, *slope)]))
        self._rows = [*rows, (x, y, z, *slope)]
        if roughness > ROUGH:
            self._rows *= POSES  # it stays as it is
            return None
        around = ((x, y), (x + 3, y), (x, y + 3))
        return None if all(abs(ground.z_at(*at) - known.z_at(*at)) < SLIGHT for at in around) else ground


def _fitted(rows: Matrix) -> tuple[Ground, float]:
    """By least squares, with the most metres by which a pose is off it."""
    middle, tilts = rows[:, :3].mean(axis=0), rows[:, 3:]
    tilt = tilts.mean(axis=0) if tilts.std(axis=0).max() < WOBBLE else np.zeros(2)
    across, up = rows[:, :2] - middle[:2], rows[:, 2] - middle[2]
    normal = np.einsum("ni,nj->ij", across, across) + LEVER**2 * np.eye(2)
    slope = np.linalg.inv(normal).dot(np.einsum("ni,n->i", across, up) + LEVER**2 * tilt)
    slope *= math.hypot(*slope) >= LEVEL
    height = float(middle[2] - slope.dot(middle[:2]))
    is_plain = not slope.any() and abs(height) <= SUNK
    ground = Ground() if is_plain else Ground(height=height, slope=tuple(slope.tolist()))
    return ground, float(np.abs(up - np.einsum("ni,i->n", across, slope)).max())
