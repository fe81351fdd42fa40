"""An episode's parts, or a lone video, read as the messages that a robot would have sent."""

import heapq
import math
from collections.abc import Iterator, Mapping
from pathlib import Path

import scipy
from pydantic import Field

from bag_tools import messages
from bag_tools.description import Description
from bag_tools.messages import ACTIONS_TOPIC, Message
from bag_tools.videos import VIDEOS, video_frames, video_length
from tagmem_ros.errors import TagmemError
from tagmem_ros.files import load_lines
from tagmem_ros.sensors import depth, images, topics
from tagmem_ros.store.records import Action, Pose

CAMERA_TOPIC = "/camera/image_raw/compressed"
DEPTH_TOPIC = "/camera/depth/compressedDepth"
CAMERA_FRAME = "camera_optical_frame"
UTTERANCES_TOPIC = "/tagmem/utterances"
PICTURES = (".jpg", ".jpeg", ".png")
MAX_TIME = 2e9


class _Event(Action):
    t: float = Field(ge=0, le=MAX_TIME)


class _Pose(Pose):
    t: float = Field(ge=0, le=MAX_TIME)


class Parts:
    """events.jsonl, poses.jsonl, depth/, and frames/ or a video. Any part may be absent."""

    def __init__(self, path: Path, description: Description) -> None:
        """Raises TagmemError for a bad part, before anything is read from the others."""
        files = {file.name.lower(): file for file in path.iterdir()} if path.is_dir() else {}
        videos = [files[name] for suffix in VIDEOS if (name := f"video{suffix}") in files]
        self._video = path if path.is_file() else next(iter(videos), None)
        self._frames = _frame_files(files["frames"]) if "frames" in files else []
        self._depth = _frame_files(files["depth"]) if "depth" in files else []
        events = load_lines(files["events.jsonl"], _Event) if "events.jsonl" in files else ()
        poses = load_lines(files["poses.jsonl"], _Pose) if "poses.jsonl" in files else ()
        self._events = sorted(events, key=lambda event: event.t)
        self._poses = sorted(poses, key=lambda pose: pose.t)
        self._camera = description.camera
        self.problems: list[str] = []
        self.start = description.start or 0.0
        times = [t for t, _ in self._frames] + [e.t for e in self._events] + [p.t for p in self._poses]
        self.duration = max([*times, video_length(self._video) if self._video else 0.0])
        has_pictures = bool(self._frames or self._video)
        if not (times or has_pictures):
            raise TagmemError(
                f"{path}: no bag, events.jsonl, poses.jsonl, frames/ or video.mp4 with anything in it"
            )
        self.topics: Mapping[str, str] = {
            "/tf_static": topics.TF,
            **({"/tf": topics.TF} if self._poses else {}),
            **({CAMERA_TOPIC: topics.COMPRESSED_IMAGE} if has_pictures else {}),
            **(
                {topics.info_topic(CAMERA_TOPIC): topics.CAMERA_INFO} if has_pictures and self._camera else {}
            ),
            **({DEPTH_TOPIC: topics.COMPRESSED_IMAGE} if self._depth else {}),
            **({ACTIONS_TOPIC: topics.ACTION, UTTERANCES_TOPIC: topics.SENTENCE} if self._events else {}),
        }

    def read(self, wanted: Mapping[str, str]) -> Iterator[Message]:
        streams = [
            self._transforms(),
            self._depth_images() if DEPTH_TOPIC in wanted else (),
            self._pictures() if CAMERA_TOPIC in wanted else (),
            self._actions(),
        ]
        merged = heapq.merge(*streams, key=lambda message: message.time)
        return (message for message in merged if message.topic in wanted)

    def _time(self, t: float) -> int:
        return messages.nanoseconds(self.start + t)

    def _transforms(self) -> Iterator[Message]:
        # This comes first even without a camera, so that a packed bag starts at t = 0.
        mount = messages.make(topics.TF, transforms=[])
        if self._camera:
            optical = scipy.spatial.transform.Rotation.from_euler(
                "ZX", [-math.pi / 2, -math.pi / 2 - self._camera.pitch]
            )
            position = (0.0, 0.0, self._camera.height)
            mount = messages.transform(
                self._time(0), "base_link", CAMERA_FRAME, position, tuple(optical.as_quat())
            )
        yield Message("/tf_static", topics.TF, self._time(0), mount)
        for pose in self._poses:
            yield Message(
                "/tf", topics.TF, self._time(pose.t), messages.base_transform(self._time(pose.t), pose)
            )

    def _actions(self) -> Iterator[Message]:
        for event in self._events:
            time = self._time(event.t)
            if event.verb == "instruct" and event.model_fields_set == {"t", "verb", "text"}:
                yield Message(
                    UTTERANCES_TOPIC, topics.SENTENCE, time, messages.make(topics.SENTENCE, data=event.text)
                )
            else:
                yield Message(ACTIONS_TOPIC, topics.ACTION, time, messages.action_event(time, event))

    def _depth_images(self) -> Iterator[Message]:
        for t, file in self._depth:
            png = file.read_bytes()
            try:
                depth.png_size(png)
            except TagmemError as error:
                self.problems.append(f"skipped {file}: {error}")
                continue
            image = messages.depth_image(self._time(t), CAMERA_FRAME, png)
            yield Message(DEPTH_TOPIC, topics.COMPRESSED_IMAGE, self._time(t), image)

    def _pictures(self) -> Iterator[Message]:
        sources: Iterator[tuple[float, bytes, Path]] = (
            (t, file.read_bytes(), file) for t, file in self._frames
        )
        if self._video and not self._frames:
            sources = ((t, jpeg, self._video) for t, jpeg in video_frames(self._video, self.problems))
        for t, picture, file in sources:
            time = self._time(t)
            try:
                opened = images.header_of(picture, "in it")
            except TagmemError as error:
                self.problems.append(f"skipped {file}: {error}")
                continue
            if self._camera:
                info = messages.camera_info(time, CAMERA_FRAME, opened.size, self._camera.matrix)
                yield Message(topics.info_topic(CAMERA_TOPIC), topics.CAMERA_INFO, time, info)
            image = messages.jpeg_image(time, CAMERA_FRAME, picture)
            image.format = str(opened.format).lower()
            yield Message(CAMERA_TOPIC, topics.COMPRESSED_IMAGE, time, image)


def _frame_files(folder: Path) -> list[tuple[float, Path]]:
    frames = []
    for file in folder.iterdir():
        if file.suffix.lower() in PICTURES and not file.name.startswith("."):
            if not file.stem.replace(".", "", 1).isdecimal() or float(file.stem) > MAX_TIME:
                raise TagmemError(f"{file}: name each frame by its time in seconds, as in 12.5{file.suffix}")
            frames.append((float(file.stem), file))
    return sorted(frames)
