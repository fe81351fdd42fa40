"""The planes in a depth image that face up, such as floors and table tops.

A plane is a vector `v` with `v · p = 1` for its points. It is then linear in inverse depth, and its
tolerances are shares of the range, so the same planes are found whatever the depth's unit.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tagmem_ros.sensors.cameras.lens import Lens
from tagmem_ros.store.log import Depth

Floats = NDArray[np.float64]

TILES = 18  # along the longer side
SAMPLES = 5  # along each side of a tile
ROUGH = 0.02  # of their range, by which the readings of a flat tile may be off
THICK = 0.04  # of its range, by which a tile may be off its plane
ALIKE = math.cos(math.radians(25))  # between the normals of a tile and its plane
FACING_UP = math.cos(math.radians(45))
LEAST = 0.03  # of the picture
MAX_PLANES = 4


class Plane(NamedTuple):
    points: Floats  # the middle of each of its tiles, from the camera, with z up
    drop: float  # how far it lies below the camera
    tilt: float  # radians
    share: float  # of the picture

    @property
    def width(self) -> float:
        """Along its narrower side."""
        flat = self.points[:, :2] - self.points[:, :2].mean(axis=0)
        narrow = np.linalg.eigh(np.einsum("ni,nj->ij", flat, flat))[1][:, 0]
        return float(np.ptp(np.einsum("ni,i->n", flat, narrow)))


def planes_in(depth: Depth, lens: Lens, turn: Floats) -> tuple[list[Plane], Floats]:
    """The largest first, and a sample of all the points. `turn` takes the lens's axes to level ones."""
    rays, ranges = _tiles(depth, lens, turn)
    is_read = ranges > 0
    points, count = rays * ranges[..., None], len(ranges)
    sample, is_full = points[is_read], is_read.mean(axis=1) > 0.6
    rays, ranges, points, is_read = rays[is_full], ranges[is_full], points[is_full], is_read[is_full]
    # The two sides of each tile's least squares. Those of several tiles add up.
    left = np.einsum("tsi,tsj->tij", rays * is_read[..., None], rays)
    right = np.einsum("tsi,ts->ti", rays, is_read / np.where(is_read, ranges, 1))
    own, read = _solved(left, right), is_read.sum(axis=1)
    errors = (np.einsum("tsi,ti->ts", points, own) - 1) * is_read
    middles = points.sum(axis=1) / read[:, None]
    is_free = ((errors**2).sum(axis=1) < ROUGH**2 * read) & (-_unit(own)[:, 2] > FACING_UP)
    planes: list[Plane] = []
    while is_free.sum() >= LEAST * count and len(planes) < MAX_PLANES:
        free = np.flatnonzero(is_free)
        vector, members = _largest(own[free], middles[free], left[free], right[free])
        if members.sum() < LEAST * count:
            break
        tiles, tilt = middles[free[members]], math.acos(min(-_unit(vector)[2], 1))
        planes.append(Plane(tiles, -float(np.median(tiles[:, 2])), tilt, len(tiles) / count))
        is_free[free[members]] = False
    return planes, sample


def _largest(own: Floats, middles: Floats, left: Floats, right: Floats) -> tuple[Floats, NDArray[np.bool_]]:
    """Each tile proposes its own plane and a level one. Each is fitted to the tiles that lie in it."""
    level = [0, 0, 1] / np.minimum(middles[:, 2:], -1e-6)
    vectors = np.vstack([own, level])[:: max(len(own) // 24, 1)]
    for _ in range(3):
        members = np.abs(np.einsum("pi,ti->pt", vectors, middles) - 1) < THICK
        members &= np.einsum("pi,ti->pt", _unit(vectors), _unit(own)) > ALIKE
        vectors = _solved(np.einsum("pt,tij->pij", members, left), np.einsum("pt,ti->pi", members, right))
    best = members.sum(axis=1).argmax()
    return vectors[best], members[best]


def _tiles(depth: Depth, lens: Lens, turn: Floats) -> tuple[Floats, Floats]:
    """For each tile, the rays and the readings of its samples."""
    across, down = (max(round(TILES * side / max(lens.size)), 1) for side in lens.size)
    columns, rows = (
        ((np.arange(tiles * SAMPLES) + 0.5) * side / (tiles * SAMPLES)).astype(int)
        for tiles, side in zip((across, down), lens.size, strict=True)
    )
    u, v = (
        each.reshape(down, SAMPLES, across, SAMPLES).swapaxes(1, 2).reshape(-1, SAMPLES**2)
        for each in np.meshgrid(columns, rows)
    )
    rays = np.dstack([(u - lens.cx) / lens.fx, (v - lens.cy) / lens.fy, np.ones(u.shape)])
    return np.einsum("ij,tsj->tsi", turn, rays), depth[v, u].astype(np.float64)


def _solved(left: Floats, right: Floats) -> Floats:
    """By Cramer's rule, since LAPACK wakes threads that then spin. Zero where there is no solution."""
    cofactors = np.cross(left[:, [1, 2, 0]], left[:, [2, 0, 1]])
    determinant = np.einsum("ni,ni->n", left[:, 0], cofactors[:, 0])
    scale = (determinant > 1e-12) / np.maximum(determinant, 1e-12)
    return np.asarray(np.einsum("nij,nj,n->ni", cofactors, right, scale))


def _unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12))
