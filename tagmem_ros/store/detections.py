"""What the local models made out in each snapshot. It is kept with the facts, as it takes long to make."""

from __future__ import annotations

import math
import string
import struct
from base64 import b64decode, b64encode
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tagmem_ros.store.database import Store
from tagmem_ros.store.records import Point

PER_FACT = 1 << 20
"""A detection's or observation's id is its fact's id times this, plus its number within the fact."""

PICTURE_PARTS = 4, 3  # across and down: the grid in which a picture is found to be unchanged
EDGE = 0.006  # of the picture
INSIDE = 0.6  # of a box lies within another, if the two are of one object or one is a part
CLEAR = 80  # pixels across, from which more show no more
AS_LIKELY_AS_NOT = -3.0  # the objectness of a box that is as likely to hold an object as not
# Metres by which two views of one position differ: up close, and for each metre from the camera.
ERROR_WITH_DEPTH, ERROR_WITHOUT = (0.11, 0.05), (0.12, 0.09)
SIGMA = 0.38  # of that, the standard deviation
SIZE_ERROR = 0.45  # and that of the logarithm of a size

Vector = NDArray[np.float32]

# A digit of base 64 is six bits, so that codec packs them.
_DIGITS = (string.ascii_uppercase + string.ascii_lowercase + string.digits + "+/").encode()
_TO_DIGITS = bytes.maketrans(bytes(range(64)), _DIGITS)
_TO_LEVELS = bytes.maketrans(_DIGITS, bytes(range(64)))
_MOST = 31


class Region(NamedTuple):
    """A box in a picture, in fractions of its width and height."""

    left: float
    top: float
    right: float
    bottom: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def area(self) -> float:
        return self.width * self.height

    @property
    def centre(self) -> tuple[float, float]:
        return (self.left + self.right) / 2, (self.top + self.bottom) / 2

    @property
    def is_cut_off(self) -> bool:
        return min(self.left, self.top, 1 - self.right, 1 - self.bottom) < EDGE

    def overlap(self, other: Region) -> float:
        """The area that both cover."""
        width = min(self.right, other.right) - max(self.left, other.left)
        height = min(self.bottom, other.bottom) - max(self.top, other.top)
        return max(width, 0) * max(height, 0)

    def nests_with(self, other: Region) -> bool:
        """Whether the smaller lies mostly within the larger."""
        return self.overlap(other) >= INSIDE * min(self.area, other.area)

    def iou(self, other: Region) -> float:
        both = self.overlap(other)
        return both / (self.area + other.area - both)


WHOLE = Region(0.0, 0.0, 1.0, 1.0)


class Detection(NamedTuple):
    """One object in one picture. The models give the first four fields, and geometry the others."""

    region: Region
    objectness: float  # a logit
    vector: Vector  # the image encoder's
    traits: Vector | None = None  # the detector's, if it kept any
    id: int = 0
    pixels: float = 0.0  # along the region's longer side
    distance: float = 0.0  # from the camera, if it has a position
    position: Point | None = None
    extent: Point | None = None  # along the map's axes, if there was depth
    room: str = ""
    surface: str = ""
    is_zoomed: bool = False  # its surface is in the places file, so the detector has looked closely there
    weight: float = 0.0  # if it stands for several views, the sum of their clarities

    @property
    def snapshot(self) -> int:
        return self.id // PER_FACT

    @property
    def clarity(self) -> float:
        """How much it counts among the views of an object: large, whole and object-like ones most."""
        whole = 0.3 if self.region != WHOLE and self.region.is_cut_off else 1.0
        is_object = 1 / (1 + math.exp(AS_LIKELY_AS_NOT - self.objectness))
        return self.weight or min(self.pixels / CLEAR, 1) ** 2 * whole * is_object

    @property
    def radius(self) -> float:
        """Metres within which another view would put the same object."""
        near, per_metre = ERROR_WITH_DEPTH if self.extent else ERROR_WITHOUT
        return near + per_metre * self.distance + max(self.extent or (0.0,)) / 4

    def kinship(self, other: Detection) -> float:
        """The cosine of their traits: how much the detector takes them for one kind. 1 if it kept none."""
        if self.traits is None or other.traits is None:
            return 1.0
        ours, theirs = self.traits[1:], other.traits[1:]
        return float(ours @ theirs / math.sqrt((ours @ ours) * (theirs @ theirs)))

    def agreement(self, other: Detection) -> float:
        """How well the two agree in position and size, from 0 to 1. With no positions, in the picture."""
        if not (self.position and other.position):
            return self.region.iou(other.region) ** 4 if self.position == other.position else 0.0
        # Pixels times metres of distance are as good as a length, for one camera.
        larger = (
            math.log((self.pixels * self.distance + 1) / (other.pixels * other.distance + 1)) / SIZE_ERROR
        )
        apart = math.dist(self.position, other.position) / (SIGMA * max(self.radius, other.radius))
        return math.exp(-(apart**2 + larger**2) / 2)


class Detections:
    def __init__(self, store: Store) -> None:
        self._store = store

    def put(self, snapshot: int, detections: Sequence[Detection]) -> None:
        """What a snapshot shows, in place of what it was taken to show before. Call it when writing."""
        db, nowhere = self._store.db, (None, None, None)
        db.execute("DELETE FROM indexed WHERE snapshot = ?", (snapshot,))
        db.execute("INSERT INTO indexed VALUES (?)", (snapshot,))
        for id, each in enumerate(detections, start=snapshot * PER_FACT):
            found = (id, snapshot, *each.region, each.objectness, each.pixels, each.distance)
            where = (*(each.position or nowhere), *(each.extent or nowhere), each.room, each.surface)
            looks = (None if each.traits is None else _pack_traits(each.traits), pack(each.vector))
            db.execute(
                f"INSERT INTO detections VALUES (?{', ?' * 19})", (*found, *where, each.is_zoomed, *looks)
            )

    def is_indexed(self, snapshot: int) -> bool:
        return bool(self._store.value("SELECT 1 FROM indexed WHERE snapshot = ?", snapshot))

    def is_thinned(self, snapshot: int) -> bool:
        return bool(self._store.value("SELECT 1 FROM thinned WHERE snapshot = ?", snapshot))

    def note_absence(self, snapshot: int, thing: Detection, ratio: float) -> None:
        """So that it outlasts the picture. Call it when writing."""
        row = (snapshot, thing.id, ratio, *(thing.position or (None, None, None)))
        self._store.db.execute("INSERT OR REPLACE INTO absences VALUES (?, ?, ?, ?, ?, ?)", row)

    def absence(self, snapshot: int, thing: Detection) -> float:
        """As it was noted, or 1."""
        rows = self._store.db.execute(
            "SELECT detection, ratio, x, y, z FROM absences WHERE snapshot = ?", (snapshot,)
        )
        gaps = [
            (math.dist(at, thing.position) if thing.position and at[0] is not None else math.inf, id, ratio)
            for id, ratio, *at in rows
        ]
        return float(
            next((r for gap, id, r in sorted(gaps) if id == thing.id or gap <= thing.radius / 4), 1.0)
        )

    def note_revisit(self, snapshot: int, parts: Iterable[int], stamp: float) -> None:
        """These PICTURE_PARTS were still as the snapshot shows them. Call it when writing."""
        sql = "INSERT OR REPLACE INTO revisits SELECT id, ?, ? FROM facts WHERE id = ?"
        self._store.db.executemany(sql, [(part, stamp, snapshot) for part in parts])

    def set_place(self, thing: Detection) -> None:
        sql = "UPDATE detections SET room = ?, surface = ? WHERE id = ?"
        self._store.db.execute(sql, (thing.room, thing.surface, thing.id))

    def clear(self) -> None:
        self._store.db.execute("DELETE FROM indexed")
        self._store.db.execute("DELETE FROM name_vectors")

    def any(self) -> bool:
        return bool(self._store.value("SELECT 1 FROM indexed LIMIT 1"))

    def snapshots(self) -> list[int]:
        """Those that are indexed, also if they show nothing."""
        return [snapshot for (snapshot,) in self._store.db.execute("SELECT snapshot FROM indexed")]

    def of(self, snapshot: int) -> list[Detection] | None:
        """None until the snapshot is indexed."""
        return self._select("snapshot = ? ORDER BY id", snapshot) if self.is_indexed(snapshot) else None

    def get(self, ids: Iterable[int]) -> dict[int, Detection]:
        listed = ",".join(map(str, ids))
        return {each.id: each for each in self._select(f"id IN ({listed})")} if listed else {}

    def _select(self, where: str, *values: Any) -> list[Detection]:
        rows = self._store.db.execute(f"SELECT * FROM detections WHERE {where}", values).fetchall()
        if not rows:
            return []
        vectors = unpack([row[-1] for row in rows]).astype(np.float32)
        vectors /= np.sqrt(np.einsum("nd,nd->n", vectors, vectors))[:, None]
        traits = iter(_unpack_traits([row[-2] for row in rows if row[-2]]))
        return [
            _detection(row, vector, row[-2] and next(traits))
            for row, vector in zip(rows, vectors, strict=True)
        ]


def _detection(row: tuple[Any, ...], vector: Vector, traits: Vector | None) -> Detection:
    position, extent = None if row[9] is None else row[9:12], None if row[12] is None else row[12:15]
    place = (position, extent, row[15], row[16], bool(row[17]))
    return Detection(Region(*row[2:6]), row[6], vector, traits, row[0], row[7], row[8], *place)


def pack(vector: Vector) -> bytes:
    """A byte a dimension. Only the direction is kept."""
    return bytes(np.round(vector * (127 / np.abs(vector).max())).astype(np.int8).tobytes())


def unpack(packed: Sequence[bytes]) -> NDArray[np.int8]:
    return np.frombuffer(b"".join(packed), np.int8).reshape(len(packed), -1)


def _pack_traits(traits: Vector) -> bytes:
    """Their first number is a bias, and their length counts.

    Six bits a dimension move a logit by 0.02, and let a page hold three detections rather than two.
    """
    step = np.abs(traits[1:]).max() / _MOST
    levels = np.round(traits[1:] / step + _MOST).astype(np.uint8).tobytes()
    return struct.pack("<ff", traits[0], step) + b64decode(levels.translate(_TO_DIGITS))


def _unpack_traits(packed: Sequence[bytes]) -> Vector:
    """A row for each."""
    if not packed:
        return np.empty(0, np.float32)
    bias, step = unpack([each[:8] for each in packed]).view("<f4").T[:, :, None]
    levels = unpack([b64encode(each[8:]).translate(_TO_LEVELS) for each in packed])
    return np.hstack([bias, (levels - _MOST) * step])
