"""The facts. Stamps are in seconds, lengths in metres, angles in radians, and poses in the map frame."""

from typing import Annotated, ClassVar, Literal

from pydantic import Field, model_validator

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
    """Where the base stands."""

    x: float
    y: float
    yaw: float = 0.0


class CameraPose(Strict):
    """The camera's optical frame: x right, y down, z ahead."""

    position: Point
    orientation: Quaternion


class Intrinsics(Strict):
    """A pinhole camera, as fractions of the image's width (fx, cx) and height (fy, cy)."""

    fx: float
    fy: float
    cx: float
    cy: float


class Fact(Strict):
    """Something that happened. Each subclass that names a `kind` can be kept in the log."""

    kind: ClassVar[str]

    stamp: float = Field(0.0, ge=0, le=MAX_STAMP)

    @property
    def key(self) -> str | None:
        """What makes a second fact of this kind a repeat, if anything does."""
        return None


class Action(Fact):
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
    source: Source = "action"

    @model_validator(mode="after")
    def _says_something(self) -> "Action":
        if not self.verb and not self.text:
            raise ValueError("an action needs a verb or a text")
        return self

    @property
    def key(self) -> str | None:
        # An executive may well give one id to the start and the end of an action.
        return f"{self.status} {self.id}" if self.id else None


class Snapshot(Fact):
    """A kept frame, as an upright pinhole camera sees it. Its JPEG and depth lie in the log under its id."""

    kind = "snapshot"

    camera: str
    width: int
    height: int
    reason: Literal["action", "rest", "period"]
    pose: Pose | None = None
    camera_pose: CameraPose | None = None
    intrinsics: Intrinsics | None = None
    detail: float | None = None  # the contrast of its crispest edges, in grey levels
    id: str = ""

    @property
    def key(self) -> str | None:
        return self.id or None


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


class Declaration(Fact):
    """Tasks and rules, stated by a planner, and ids that are cancelled."""

    kind = "declaration"

    tasks: tuple[Task, ...] = Field((), max_length=1000)
    rules: tuple[Rule, ...] = Field((), max_length=1000)
    cancel: tuple[Name, ...] = Field((), max_length=1000)


class Release(Fact):
    """What the entry `pick` left in the gripper is there no longer. It stands in for a forgotten placing."""

    kind = "release"

    pick: int
