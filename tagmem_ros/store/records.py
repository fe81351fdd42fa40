"""The facts. Stamps are in seconds, lengths in metres, angles in radians, and poses in the map frame."""

import math
from typing import Annotated, ClassVar, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import Field, model_validator
from typing_extensions import Self

from tagmem_ros.files import Keyword, Strict

MAX_NAME = 200
MAX_TEXT = 4000
MAX_STAMP = 2**31 - 1  # the last second of a ROS time
MAX_TOTAL = 1_000_000

Name = Annotated[str, Field(max_length=MAX_NAME)]
Text = Annotated[str, Field(max_length=MAX_TEXT)]
Point = tuple[float, float, float]
Quaternion = tuple[float, float, float, float]  # x, y, z, w
Source = Literal["action", "vision", "model"]


class Pose(Strict):
    """Where the base stands. It is also the move that takes the map's origin there."""

    x: float
    y: float
    yaw: float = 0.0

    @property
    def inverse(self) -> "Pose":
        cos, sin = math.cos(self.yaw), math.sin(self.yaw)
        return Pose(x=-self.x * cos - self.y * sin, y=self.x * sin - self.y * cos, yaw=-self.yaw)

    def then(self, other: "Pose") -> "Pose":
        """A pose of this one's own frame, in the map."""
        x, y = self.apply((other.x, other.y))
        return Pose(x=x, y=y, yaw=math.remainder(self.yaw + other.yaw, math.tau))

    def apply(self, points: ArrayLike) -> NDArray[np.float64]:
        """The same for points (x, y)."""
        cos, sin = math.cos(self.yaw), math.sin(self.yaw)
        return np.asarray(np.asarray(points) @ [[cos, sin], [-sin, cos]] + (self.x, self.y))

    def carry(self, point: Point) -> Point:
        x, y = self.apply(point[:2]).tolist()
        return x, y, point[2]


STILL = Pose(x=0, y=0)


class CameraPose(Strict):
    """The camera's optical frame: x right, y down, z ahead."""

    position: Point
    orientation: Quaternion

    def moved(self, by: Pose) -> "CameraPose":
        (x, y, z, w), sin, cos = self.orientation, math.sin(by.yaw / 2), math.cos(by.yaw / 2)
        turned = (cos * x - sin * y, cos * y + sin * x, cos * z + sin * w, cos * w - sin * z)
        return CameraPose(position=by.carry(self.position), orientation=turned)


class Intrinsics(Strict):
    """A pinhole camera, as fractions of the image's width (fx, cx) and height (fy, cy)."""

    fx: float
    fy: float
    cx: float
    cy: float


class Change(Strict):
    """The one part of a picture that differs from its camera's keyframe before."""

    #: Left, top, right and bottom, as fractions of the picture. None if nothing differs.
    box: tuple[float, float, float, float] | None = None
    ahead: float = 0.0  # the depth at its foot, if that was read


class Fact(Strict):
    """Something that happened. Each subclass that names a `kind` can be kept in the log."""

    kind: ClassVar[str]

    stamp: float = Field(0.0, ge=0, le=MAX_STAMP)

    @property
    def key(self) -> str | None:
        """What makes a second fact of this kind a repeat, if anything does."""
        return None

    def moved(self, by: Pose) -> Self:
        """With its poses and positions corrected, and so no longer in doubt."""
        return self


class Statement(Fact):
    """A fact in words, which can be forgotten in part."""

    #: The origin of the fact of which this is what was not forgotten. See store/rests.py.
    rest_of: tuple[Name, Annotated[int, Field(ge=0, lt=1 << 63)]] | None = None


class Action(Statement):
    """What the robot did, saw or was told. A verb or a text is enough, and a stamp of 0 means now."""

    kind = "action"

    id: Name = ""
    verb: Name = ""
    object: Name = ""
    instance: Name = ""
    surface: Name = ""
    room: Name = ""
    position: Point | None = None
    status: Keyword[Literal["succeeded", "started", "failed"]] = "succeeded"
    actor: Name = ""
    confidence: float = Field(1.0, ge=0, le=1)
    text: Text = ""
    pose: Pose | None = None
    pose_error: float = Field(0.0, ge=0)  # the standard deviation of that, by the localiser
    source: Source = "action"
    alias: Name = ""  # in another robot's fact: `instance` with this store's ids, in case a memory made it
    #: Of an utterance whose words are erased, or are no longer read: each directive's kind, and its JSON.
    meant: tuple[tuple[Name, Text], ...] | None = None

    @model_validator(mode="after")
    def _says_something(self) -> "Action":
        if not self.verb and not self.text:
            raise ValueError("an action needs a verb or a text")
        return self

    @property
    def key(self) -> str | None:
        # An executive may well give one id to the start and the end of an action.
        return f"{self.status} {self.id}" if self.id else None

    def moved(self, by: Pose) -> Self:
        pose, position = self.pose and by.then(self.pose), self.position and by.carry(self.position)
        return self.model_copy(update={"pose": pose, "pose_error": 0.0, "position": position})


class Snapshot(Fact):
    """A kept frame, as an upright pinhole camera sees it. Its JPEG and depth lie in the log under its id."""

    kind = "snapshot"

    camera: str
    width: int
    height: int
    reason: Literal["action", "rest", "period"]
    pose: Pose | None = None
    pose_error: float = Field(0.0, ge=0)  # as in an Action
    camera_pose: CameraPose | None = None
    intrinsics: Intrinsics | None = None
    detail: float | None = None  # the contrast of its crispest edges, in grey levels
    change: Change | None = None
    id: str = ""

    @property
    def key(self) -> str | None:
        return self.id or None

    def moved(self, by: Pose) -> Self:
        pose, camera = self.pose and by.then(self.pose), self.camera_pose and self.camera_pose.moved(by)
        return self.model_copy(update={"pose": pose, "pose_error": 0.0, "camera_pose": camera})


class Chunk(Fact):
    """A stretch of time with snapshots in it, from `start` to `stamp`, both included."""

    kind = "chunk"

    start: float


class Task(Strict):
    """Something to do a number of times. No `total` is all of them: every room, or all the apples."""

    id: Name = ""
    verb: Name = Field(min_length=1)
    object: Name = ""
    target: Name = ""
    room: Name = ""
    total: int | None = Field(1, ge=0, le=MAX_TOTAL)


class Rule(Strict):
    """Where an object, or a class of them, belongs. With `origin`, it is about those that come from there."""

    id: Name = ""
    object: Name = Field(min_length=1)
    room: Name = ""
    surface: Name = ""
    origin: Name = ""

    @model_validator(mode="after")
    def _names_a_place(self) -> "Rule":
        if not self.room and not self.surface:
            raise ValueError("a rule needs a room or a surface")
        return self


class Declaration(Statement):
    """Tasks and rules, stated by a planner, and ids that are cancelled."""

    kind = "declaration"

    tasks: tuple[Task, ...] = Field((), max_length=1000)
    rules: tuple[Rule, ...] = Field((), max_length=1000)
    cancel: tuple[Name, ...] = Field((), max_length=1000)


class Naming(Fact):
    """A person's name for what `was` called otherwise: an object's instance, a room, or a room's surface.

    A place that the survey found has a `point` on it, by which it is known whatever else is guessed of it.
    """

    kind = "naming"

    name: Name = Field(min_length=1)
    of: Literal["object", "room", "surface"]
    was: Name = Field(min_length=1)
    room: Name = ""
    point: Point | None = None
    anchor: int = 0  # a snapshot that shows the point, and with which a loop closure moves it
    alias: Name = ""  # of `was`, as in an Action

    def moved(self, by: Pose) -> Self:
        return self.model_copy(update={"point": self.point and by.carry(self.point)})


class Teaching(Fact):
    """The name of one particular object, with a photograph of it. The JPEG lies in the log under its id."""

    kind = "teaching"

    name: Name = Field(min_length=1)
    id: str = ""
    is_shown: bool = False  # then it has the stamp of the utterance that named it, and goes with that
    box: tuple[float, float, float, float] | None = None  # of the detection that was shown

    @property
    def key(self) -> str | None:
        return self.id or None


class Floor(Fact):
    """The robot is on this map, since the fact that has the id `since` in its own store.

    With `was`, it tells instead that a map has a new name.
    """

    kind = "floor"

    map: Name = Field(min_length=1)
    since: int = Field(0, ge=0, lt=1 << 63)
    was: Name = ""


class Release(Fact):
    """It stands in for a forgotten fact that ended what the entry `pick` began.

    That is a thing's time in the gripper, or the robot's stay at a place.
    """

    kind = "release"

    pick: int
    of: Literal["thing", "place"] = "thing"
