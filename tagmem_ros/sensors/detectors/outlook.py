"""Which camera a detector looks through, and what that camera had before it. Its pixels are not needed."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from tagmem_ros.perception.geometry import Camera, in_picture
from tagmem_ros.perception.placing import measure, readings
from tagmem_ros.perception.scene import Scene
from tagmem_ros.sensors.cameras.lens import Lens, Size
from tagmem_ros.sensors.cameras.planes import Floats
from tagmem_ros.sensors.cameras.rig import Rig
from tagmem_ros.sensors.cameras.shot import Shot
from tagmem_ros.sensors.detectors.framing import Framing
from tagmem_ros.store.detections import Region
from tagmem_ros.store.log import Depth
from tagmem_ros.store.places import Places
from tagmem_ros.store.records import Point, Snapshot

MARGIN = 0.1  # of the picture, in which an object may be cut off
BEFORE = 0.3  # metres before an object, from which a reading is of something that hides it
HIDDEN = 1.0  # metres behind all that depth shows, where no camera can have seen an object
AROUND = 0.04  # of the picture, to each side of a point


def camera_with(rig: Rig, frame: str, topic: str) -> str:
    """The calibrated camera that a detector's topic means by a frame, if any. No frame means any."""
    frames = {camera: _frames_of(rig, camera) for camera in rig.cameras if rig.info(camera)}
    meant = [camera for camera in frames if not frame or rig.frame(frame, camera) in frames[camera]]
    # Where several state one frame, it is the one whose topic is most like the detector's.
    shared = {camera: len({*camera.split("/")} & {*topic.split("/")}) for camera in meant}
    nearest = [camera for camera in meant if shared[camera] == max(shared.values())]
    return nearest[0] if len({frames[camera][0] for camera in nearest}) == 1 else ""


class Outlook(NamedTuple):
    snapshot: Snapshot
    camera: Camera
    lens: Lens
    depth: Depth | None
    stated: Size  # by the camera's info

    @classmethod
    def of(cls, rig: Rig, topic: str, stamp: float) -> Outlook | None:
        """None unless the camera is calibrated, and TF places it. Raises TagmemError if it has a fault."""
        info = rig.info(topic)
        across, down = max(info.binning_x, 1), max(info.binning_y, 1)
        stated = (info.roi.width or info.width) // across, (info.roi.height or info.height) // down
        _, size = rig.sent.get(topic, ("", stated))
        if not all(size):
            return None
        shot = Shot(rig, topic, stamp, _frames_of(rig, topic)[0], size, rig.lens(topic, size))
        if not (camera := Camera.of(snapshot := shot.snapshot(reason="period"))):
            return None
        depth = shot.depth(message) if (message := rig.depth_at(topic, stamp)) else None
        shot.need_sound()
        return cls(snapshot, camera, shot.lens, depth, stated if all(stated) else size)

    def position_of(self, corners: Floats, places: Places) -> Point | None:
        """By its depth, else by the surface that it stands on."""
        if (region := Region(*corners.clip(0, 1).ravel().tolist())).area <= 0:
            return None
        if self.depth is not None and (body := measure(self.camera, self.depth, region)):
            return body[0]
        footing = Scene(self.snapshot, places).footing(region)
        return footing[1] if footing else None

    def shows(self, position: Point, framing: Framing) -> bool:
        """Whether a point lies well inside the detector's view and, as far as depth tells, behind nothing."""
        is_in_view = framing.covers(self.camera.project(position), MARGIN)
        return is_in_view and not (self._beyond(position, 0.0) > BEFORE).any()

    def contradicts(self, position: Point, *, is_strict: bool) -> bool:
        """Whether a point lies behind all that depth shows around it. Strictly, it must lie at a reading."""
        beyond = self._beyond(position, AROUND)
        return not (abs(beyond) <= BEFORE).any() if is_strict else bool(beyond.size and beyond.min() > HIDDEN)

    def _beyond(self, position: Point, around: float) -> Floats:
        """How far a point lies behind each reading around it."""
        if self.depth is None or not in_picture(at := self.camera.project(position)):
            return np.empty(0)
        read = readings(self.depth, Region(*(at - around), *(at + around)), 1.0)[2]
        return np.asarray(self.camera.ahead(position) - read[read > 0], np.float64)


def _frames_of(rig: Rig, camera: str) -> tuple[str, str]:
    """That of its pictures, and that of its info."""
    stated, sent = rig.info(camera).header.frame_id, rig.sent[camera][0] if camera in rig.sent else ""
    return rig.frame(sent or stated, camera), rig.frame(stated, camera)
