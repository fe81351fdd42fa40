"""A keyframe as it is stored: an upright pinhole picture, with its pose and its depth."""

import logging
from collections import defaultdict
from collections.abc import Callable
from typing import Any, NamedTuple

import cv2
import numpy as np

from tagmem_ros.errors import TagmemError
from tagmem_ros.sensors import depth, images, registration, streams, topics
from tagmem_ros.sensors.calibration import FloorCheck
from tagmem_ros.sensors.detector_input import Outlook
from tagmem_ros.sensors.keyframes import Candidate, Reason
from tagmem_ros.sensors.lens import Lens, Size, is_same_shape
from tagmem_ros.sensors.links import Matrix
from tagmem_ros.sensors.mounts import Mounts
from tagmem_ros.sensors.pairing import SAME_MOMENT, DepthMessage
from tagmem_ros.sensors.transforms import Transforms
from tagmem_ros.settings import Settings
from tagmem_ros.store.log import Depth
from tagmem_ros.store.records import Snapshot

logger = logging.getLogger(__name__)

DEPTH_SIDE = 320  # pixels along the longer side
SAME_FOCUS = 0.1  # the share by which two focal lengths of one lens may differ


class Keyframe(NamedTuple):
    """A frame with its geometry, which is cheap. Its pixels are worked on only if it is kept."""

    frame: Candidate
    snapshot: Snapshot
    lens: Lens | None  # of the frame as it came
    quarters: int  # anticlockwise turns that stand it upright


class _Shot(NamedTuple):
    """What depth is registered to."""

    camera: str
    stamp: float
    frame_id: str
    size: Size
    lens: Lens | None


class SnapshotMaker:
    """`skip` is told the topic and the cause when a camera info cannot be used."""

    def __init__(self, transforms: Transforms, settings: Settings, skip: Callable[[str, str], None]) -> None:
        self._transforms = transforms
        self.mounts = Mounts(transforms, settings.frames)
        self._settings = settings.snapshots
        self._skip = skip
        self.infos: dict[str, Any] = {}  # the latest CameraInfo of each topic
        self.checks: dict[str, FloorCheck] = defaultdict(FloorCheck)  # by camera

    def info_topic(self, topic: str) -> str:
        return topics.info_topic(topic, self.infos)

    def situate(self, camera: str, frame: Candidate, reason: Reason) -> Keyframe:
        try:
            lens = self._lens(camera, frame.image.size)
        except TagmemError as error:
            self._skip(self.info_topic(camera), str(error))
            lens = None
        quarters = self.mounts.quarter_turns(frame.frame_id, frame.stamp)
        stored = (lens or _any_lens(frame.image.size)).pinhole().turned(quarters)
        optical = self.mounts.optical(frame.frame_id, frame.stamp)
        width, height = images.fitted(stored.size, self._settings.max_side)
        snapshot = Snapshot(
            stamp=frame.stamp,
            id=frame.id,
            camera=camera,
            width=width,
            height=height,
            reason=reason,
            pose=self._transforms.base(frame.stamp),
            camera_pose=self._transforms.camera(frame.frame_id, frame.stamp, optical @ stored.pose),
            detail=frame.view.detail,
            intrinsics=stored.resized((width, height)).intrinsics if lens else None,
        )
        return Keyframe(frame, snapshot, lens, quarters)

    def jpeg(self, keyframe: Keyframe) -> bytes:
        """Raises TagmemError if the frame turns out to be damaged."""
        image, lens = keyframe.frame.image, keyframe.lens
        if keyframe.quarters or (lens and lens.distortion):
            pixels = image.pixels
            if lens and lens.distortion:
                pixels = lens.resample(pixels, lens.pinhole(), cv2.INTER_LINEAR)
            pixels = np.ascontiguousarray(np.rot90(pixels, keyframe.quarters))
            image = images.Decoded(pixels, (pixels.shape[1], pixels.shape[0]))
        return image.encoded(self._settings)

    def depth(self, keyframe: Keyframe, message: DepthMessage) -> Depth:
        """Registered to the stored picture. Raises TagmemError, with what is missing for that."""
        frame = keyframe.frame
        shot = _Shot(keyframe.snapshot.camera, frame.stamp, frame.frame_id, frame.image.size, keyframe.lens)
        return np.ascontiguousarray(np.rot90(self._checked(shot, message), keyframe.quarters))

    def outlook(
        self, camera: str, frame_id: str, sent: Size | None, stamp: float, message: DepthMessage | None
    ) -> Outlook | None:
        """For a camera whose info has come. None unless it is calibrated, and TF places it.

        `sent` is the size of its pictures, if one has come. Raises TagmemError for a faulty calibration.
        """
        info = self.infos[self.info_topic(camera)]
        across, down = max(info.binning_x, 1), max(info.binning_y, 1)
        stated = (info.roi.width or info.width) // across, (info.roi.height or info.height) // down
        size = sent or stated
        lens = self._lens(camera, size) if all(size) else None
        pose = lens and self._transforms.camera(
            frame_id, stamp, self.mounts.optical(frame_id, stamp) @ lens.pose
        )
        if not (lens and pose):
            return None
        snapshot = Snapshot(
            camera=camera,
            width=size[0],
            height=size[1],
            reason="period",
            camera_pose=pose,
            intrinsics=lens.intrinsics,
        )
        shot = _Shot(camera, stamp, frame_id, size, lens)
        metres = self._checked(shot, message) if message else None
        self._need_sound(camera)
        return Outlook(snapshot, lens, metres, stated if all(stated) else size)

    def _checked(self, shot: _Shot, message: DepthMessage) -> Depth:
        """In the unit that the floor tells."""
        colour, check = shot.lens or _any_lens(shot.size), self.checks[shot.camera]
        target = colour.pinhole().resized(images.fitted(shot.size, min(DEPTH_SIDE, self._settings.max_side)))
        metres, scale = self._registered(shot, message, colour, target), check.scale
        if shot.lens and (stance := self.mounts.stance(shot.frame_id, shot.stamp)):
            check.look(metres, target, stance._replace(camera=stance.camera @ target.pose))
        self._need_sound(shot.camera)
        if check.scale == scale:
            return metres
        logger.warning("%s: the floor tells its unit, so it is multiplied by %g", message.topic, check.scale)
        return self._registered(shot, message, colour, target)

    def _registered(self, shot: _Shot, message: DepthMessage, colour: Lens, target: Lens) -> Depth:
        if hasattr(message.data, "fields"):
            points = depth.decode_cloud(message.data, self.checks[shot.camera].scale)
            self._need_lens(shot)
            to_target = np.linalg.inv(target.pose) @ self._to_camera(shot, message)
            registered = registration.register_cloud(points, to_target, target)
        else:
            registered = self._registered_image(shot, message, colour, target)
        if not registered.any():
            raise TagmemError(f"it has no reading in the view of {shot.camera}")
        return registered

    def _registered_image(self, shot: _Shot, message: DepthMessage, colour: Lens, target: Lens) -> Depth:
        metres = depth.decode_image(message.data, self.checks[shot.camera].scale)
        size, source = (metres.shape[1], metres.shape[0]), self._frame_of(message, shot)
        lens = self._lens(message.topic, size) if shot.lens else None
        if (info := self.info_topic(message.topic)) == self.info_topic(shot.camera):
            lens = None if _is_same(source, shot.frame_id) else lens
        is_aligned = _is_same(source, shot.frame_id) or streams.is_aligned(message.topic)
        if lens is None and is_aligned and is_same_shape(size, colour.size):
            lens, source = colour.resized(size), shot.frame_id
        elif lens is None:
            self._need_lens(shot)
            raise TagmemError(f"it is not aligned with the picture, and {info} gave no calibration")
        elif is_aligned and self._transforms.lookup(source, shot.stamp, shot.frame_id) is None:
            source = shot.frame_id
        if streams.is_aligned(message.topic) and _is_same(source, shot.frame_id) and _disagree(colour, lens):
            self.checks[shot.camera].fault = f"{info} has another focal length, though that depth is aligned"
            self._need_sound(shot.camera)
        if not shot.lens:  # no motion can be made up for
            return registration.register_image(metres, lens, np.eye(4), target)
        to_camera = self._to_camera(shot, message, source) @ self.mounts.optical(source, message.stamp)
        to_target = np.linalg.inv(target.pose) @ to_camera @ lens.pose
        return registration.register_image(metres, lens, to_target, target)

    def _to_camera(self, shot: _Shot, message: DepthMessage, source: str = "") -> Matrix:
        """From the depth's frame at its stamp to the colour camera's optical frame at the picture's."""
        source, lookup = source or self._frame_of(message, shot) or shot.frame_id, self._transforms.lookup
        then, now = lookup(source, message.stamp), lookup(shot.frame_id, shot.stamp)
        if then is not None and now is not None and abs(message.stamp - shot.stamp) > SAME_MOMENT:
            link: Matrix | None = np.linalg.inv(now) @ then
        else:
            link = lookup(source, shot.stamp, shot.frame_id)
        if link is None:
            raise TagmemError(f"TF does not link its frame {source!r} to the camera's, {shot.frame_id!r}")
        return self.mounts.optical(shot.frame_id, shot.stamp).T @ link

    def _frame_of(self, message: DepthMessage, shot: _Shot) -> str:
        """Depth lacks a prefix if its camera does."""
        named = message.data.header.frame_id
        if shot.frame_id.endswith(f"/{named}"):
            return shot.frame_id
        return self.mounts.frame(named, f"{message.topic} /{shot.frame_id}", is_only_camera=False)

    def _need_sound(self, camera: str) -> None:
        if fault := self.checks[camera].fault:
            raise TagmemError(
                f"{camera} gives no positions: {fault}; check its depth's unit, its camera info and its TF"
            )

    def _lens(self, topic: str, size: Size) -> Lens | None:
        info = self.infos.get(self.info_topic(topic))
        return None if info is None else Lens.of(info, size, is_rectified=streams.is_rectified(topic))

    def _need_lens(self, shot: _Shot) -> None:
        if not shot.lens:
            info = self.info_topic(shot.camera)
            raise TagmemError(f"it is not aligned with the picture, and {info} gave no calibration")


def _any_lens(size: Size) -> Lens:
    """For a camera that is not calibrated: turning and scaling work alike at any focal length."""
    return Lens(size, size[0], size[0], (size[0] - 1) / 2, (size[1] - 1) / 2)


def _disagree(colour: Lens, aligned: Lens) -> bool:
    """A rectified picture may well have another focal length than a distorted one."""
    is_comparable = not colour.distortion and is_same_shape(colour.size, aligned.size)
    return is_comparable and abs(colour.intrinsics.fx / aligned.intrinsics.fx - 1) > SAME_FOCUS


def _is_same(depth_frame: str, colour_frame: str) -> bool:
    return depth_frame.lstrip("/") in ("", colour_frame.lstrip("/"))
