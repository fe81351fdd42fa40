"""The geometry of one camera at one moment: its lens, its pose, and depth in its own pixels."""

import logging
from typing import Any

import numpy as np

from tagmem_ros.errors import TagmemError
from tagmem_ros.sensors import depth, images, streams
from tagmem_ros.sensors.cameras.lens import Lens, Size, is_same_shape
from tagmem_ros.sensors.cameras.registration import register_cloud, register_image
from tagmem_ros.sensors.cameras.rig import SAME_MOMENT, DepthMessage, Rig
from tagmem_ros.sensors.localisation.links import Matrix
from tagmem_ros.store.log import Depth
from tagmem_ros.store.records import Snapshot

logger = logging.getLogger(__name__)

DEPTH_SIDE = 320  # pixels along the longer side
SAME_FOCUS = 0.1  # the share by which two focal lengths of one lens may differ


class Shot:
    """A frame is one, and so is a detector's look. `lens` is None for a camera that is not calibrated."""

    def __init__(
        self, rig: Rig, camera: str, stamp: float, frame: str, size: Size, lens: Lens | None
    ) -> None:
        self._rig, self._camera, self._stamp, self._frame = rig, camera, stamp, frame
        self._check, self._optical = rig.checks[camera], rig.mounts.optical(frame, stamp)
        self.is_calibrated = lens is not None
        # Turning and scaling work alike at any focal length.
        self.lens = lens or Lens(size, size[0], size[0], (size[0] - 1) / 2, (size[1] - 1) / 2)

    def snapshot(self, quarters: int = 0, **fields: Any) -> Snapshot:
        """As a pinhole would take it, turned anticlockwise and scaled down to the size that is kept."""
        lens, transforms = self.lens.pinhole().turned(quarters), self._rig.transforms
        width, height = images.fitted(lens.size, self._rig.max_side)
        return Snapshot(
            stamp=self._stamp,
            camera=self._camera,
            width=width,
            height=height,
            pose=transforms.base(self._stamp),
            camera_pose=transforms.camera(self._frame, self._stamp, self._optical @ lens.pose),
            intrinsics=lens.resized((width, height)).intrinsics if self.is_calibrated else None,
            **fields,
        )

    def depth(self, message: DepthMessage) -> Depth:
        """Registered to the pinhole, and checked against the floor. Raises TagmemError if it is of no use."""
        target = self.lens.pinhole().resized(
            images.fitted(self.lens.size, min(DEPTH_SIDE, self._rig.max_side))
        )
        metres, scale = self._registered(message, target), self._check.scale
        if self.is_calibrated and (stance := self._rig.mounts.stance(self._frame, self._stamp)):
            self._check.look(metres, target, stance._replace(camera=stance.camera @ target.pose))
        self.need_sound()
        if self._check.scale == scale:
            return metres
        logger.warning(
            "%s: the floor tells its unit, so it is multiplied by %g", message.topic, self._check.scale
        )
        return self._registered(message, target)

    def need_sound(self) -> None:
        if fault := self._check.fault:
            advice = "check its depth's unit, its camera info and its TF"
            raise TagmemError(f"{self._camera} gives no positions: {fault}; {advice}")

    def _registered(self, message: DepthMessage, target: Lens) -> Depth:
        source, from_camera = self._frame_of(message), np.linalg.inv(target.pose)
        if hasattr(message.data, "fields"):
            points = depth.decode_cloud(message.data, self._check.scale)
            if not self.is_calibrated:
                raise self._unaligned(message)
            registered = register_cloud(points, from_camera @ self._to_camera(source, message.stamp), target)
        else:
            metres = depth.decode_image(message.data, self._check.scale)
            lens, source = self._depth_camera(message, source, (metres.shape[1], metres.shape[0]))
            to_target = np.eye(4)  # without a calibration, no motion can be made up for
            if self.is_calibrated:
                to_camera = self._to_camera(source, message.stamp) @ self._rig.mounts.optical(
                    source, message.stamp
                )
                to_target = from_camera @ to_camera @ lens.pose
            registered = register_image(metres, lens, to_target, target)
        if not registered.any():
            raise TagmemError(f"it has no reading in the view of {self._camera}")
        return registered

    def _depth_camera(self, message: DepthMessage, source: str, size: Size) -> tuple[Lens, str]:
        """The lens and the frame of a depth image. One that is aligned may have the picture's."""
        rig, info = self._rig, self._rig.info_topic(message.topic)
        is_named_aligned, has_same_frame = streams.is_aligned(message.topic), source == self._frame
        is_aligned = is_named_aligned or has_same_frame
        lens = rig.lens(message.topic, size) if self.is_calibrated else None
        if lens is None or (has_same_frame and info == rig.info_topic(self._camera)):
            if not (is_aligned and is_same_shape(size, self.lens.size)):
                raise self._unaligned(message)
            return self.lens.resized(size), self._frame
        if is_aligned and rig.transforms.between(source, self._frame, self._stamp) is None:
            source = self._frame
        if is_named_aligned and source == self._frame and _disagree(self.lens, lens):
            self._check.fault = f"{info} has another focal length, though that depth is aligned"
            self.need_sound()
        return lens, source

    def _to_camera(self, source: str, stamp: float) -> Matrix:
        """From a frame at a stamp to this camera's optical frame at its own."""
        transforms = self._rig.transforms
        then, now = transforms.on_floor(source, stamp), transforms.on_floor(self._frame, self._stamp)
        if then is not None and now is not None and abs(stamp - self._stamp) > SAME_MOMENT:
            link: Matrix | None = np.linalg.inv(now) @ then
        else:
            link = transforms.between(source, self._frame, self._stamp)
        if link is None:
            raise TagmemError(f"TF does not link its frame {source!r} to the camera's, {self._frame!r}")
        return self._optical.T @ link

    def _frame_of(self, message: DepthMessage) -> str:
        """Depth lacks a prefix if its camera does."""
        named = message.data.header.frame_id.lstrip("/")
        if not named or self._frame.endswith(f"/{named}"):
            return self._frame
        return self._rig.mounts.frame(named, f"{message.topic} /{self._frame}", is_only_camera=False)

    def _unaligned(self, message: DepthMessage) -> TagmemError:
        info = self._rig.info_topic(message.topic if self.is_calibrated else self._camera)
        return TagmemError(f"it is not aligned with the picture, and {info} gave no calibration")


def _disagree(colour: Lens, aligned: Lens) -> bool:
    """A rectified picture may well have another focal length than a distorted one."""
    is_comparable = not colour.distortion and is_same_shape(colour.size, aligned.size)
    return is_comparable and abs(colour.intrinsics.fx / aligned.intrinsics.fx - 1) > SAME_FOCUS
