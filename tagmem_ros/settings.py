"""Every setting, once: the source of ROS parameters, YAML files, --set and the table in the docs."""

import difflib
import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, HttpUrl, SecretStr
from pydantic.fields import FieldInfo

from tagmem_ros import yaml_text
from tagmem_ros.errors import TagmemError, validating
from tagmem_ros.files import Keyword, Strict, read_yaml

IMAGE_MODEL = "google/siglip2-base-patch16-224"
DETECTOR_MODEL = "google/owlvit-base-patch32"
TEXT_MODEL = "Xenova/all-MiniLM-L6-v2"
GEMINI = "gemini-3.7-flash"

ROBOT = r"[A-Za-z0-9][A-Za-z0-9_.-]{0,62}"  # a name in a fleet

_NO_TOPIC = ("", "none")


def _listed(value: Any) -> Any:
    """A launch argument or --set gives a list as text with commas."""
    if isinstance(value, str):
        value = [item.strip(" '\"") for item in value.strip(" []").split(",")]
    return [item for item in value if item != ""] if isinstance(value, list | tuple) else value


def _address(url: str) -> str:
    parsed = HttpUrl(url) if url else None
    if parsed and (parsed.username or parsed.password or parsed.query):
        raise ValueError("give the address alone; keys come from the environment")
    return url


def _robot(name: str) -> str:
    if name and not re.fullmatch(ROBOT, name):
        raise ValueError("a name has up to 63 letters, digits, dots, dashes and underscores")
    return name


def _connection_string(secret: SecretStr) -> SecretStr:
    """A password that is cut in two would be quoted in errors, as a host or a port."""
    url = secret.get_secret_value().strip()
    if re.match(r"[\w+]+://[^@/?]*:[^@]*(?:[/?][^@=]*@|@[^?]*@)", url):
        raise ValueError("in a password, write @ as %40, / as %2F and ? as %3F; or put it in PGPASSWORD")
    return SecretStr(url)


def without_password(url: str) -> str:
    """Of a PostgreSQL connection string, in either of its forms."""
    if "://" not in url.partition("=")[0]:
        return re.sub(r"(?is)\s*\b\w*password\s*=\s*(?:'(?:\\.|[^'])*'?|(?:\\.|\S)*)", "", url).strip()
    url = re.sub(r"(?i)(?<=[?&])\w*password=[^&]*&?", "", url).rstrip("?&")
    return re.sub(r"^([^/]*//[^:@/]*):(?:[^?]*|[^=]*)@", r"\1@", url)


Names = Annotated[tuple[str, ...], BeforeValidator(_listed)]
Address = Annotated[str, AfterValidator(_address)]


class Topics(Strict):
    cameras: Names = Field((), description="Image or CompressedImage topics. Empty: every colour camera.")
    depth: Names = Field(
        (), description="Depth image or PointCloud2 topics. Empty: each camera's own. `none`: no depth."
    )
    pose: str = Field(
        "", description="An Odometry or pose topic, in a frame that TF links to the map. Empty: TF."
    )
    map: str = Field("map", description="The OccupancyGrid in which rooms are found. `none`: no map.")
    trajectory: str = Field(
        "", description="SLAM's pose graph or corrected Path. Empty: that of slam_toolbox or RTAB-Map."
    )
    detections: Names = Field(
        (), description="Detection2DArray or Detection3DArray topics of the robot's own detectors."
    )
    namespace: str = Field(
        "",
        description="The robot's namespace, where several share a bag or a network. Empty: the node's own.",
    )

    @property
    def named(self) -> tuple[str, ...]:
        """Those that must be there. A robot need have no map, unless one is chosen."""
        chosen = "" if self.map.rpartition("/")[2] == "map" else self.map
        topics = (*self.cameras, *self.depth, self.pose, chosen, self.trajectory, *self.detections)
        return tuple(topic for topic in topics if topic not in _NO_TOPIC)

    def resolved(self, resolve: Callable[[str], str]) -> "Topics":
        """With full names."""

        def full(topic: str) -> str:
            return topic if topic in _NO_TOPIC else resolve(topic)

        lists = {name: tuple(map(full, getattr(self, name))) for name in ("cameras", "depth", "detections")}
        single = {name: full(getattr(self, name)) for name in ("pose", "map", "trajectory")}
        return self.model_copy(update=lists | single)


class Frames(Strict):
    map: str = Field("map", min_length=1, description="The fixed frame that poses and places are in.")
    base: str = Field("base_link", min_length=1, description="The robot's base frame.")
    max_age: float = Field(
        30.0, gt=0, description="Seconds for which the last transform holds while the robot stands."
    )
    camera_axes: Keyword[Literal["auto", "optical", "body"]] = Field(
        "auto", description="Whether an image's frame has z ahead (`optical`) or x ahead (`body`)."
    )


class Actions(Strict):
    enabled: bool = Field(True, description="If false, actions are ignored, but speech is still stored.")


class Detector(Strict):
    min_score: float = Field(0.6, ge=0, le=1, description="Detections that score less are left out.")
    labels: Names = Field((), description="The classes' names from 0 on, for a detector that sends numbers.")
    ignore: Names = Field(("person",), description="Classes that are left out.")
    refresh: float = Field(600.0, ge=1, description="Seconds after which an unmoved object is logged again.")
    width: int = Field(
        0, ge=0, description="Of the network's input, if boxes are in its pixels. 0: found out."
    )
    height: int = Field(0, ge=0, description="Of the network's input. 0: as its width.")
    fit: Keyword[Literal["stretch", "crop", "letterbox", "pad"]] = Field(
        "stretch", description="How the picture is brought to that size."
    )


class Snapshots(Strict):
    enabled: bool = Field(True, description="Keep pictures. Off, the memory is text alone.")
    quota_mb: float = Field(10_000.0, gt=0, description="Snapshots are thinned to keep the store this small.")
    max_count: int = Field(0, ge=0, description="Snapshots are thinned to this many. 0: no limit.")
    period: float = Field(4.0, gt=0, description="Seconds between snapshots while the view keeps changing.")
    refresh: float = Field(
        3600.0, ge=0, description="Seconds for which a view that depth shows unchanged adds no snapshot."
    )
    max_side: int = Field(
        1280, ge=64, le=4096, description="Larger frames are scaled down to this many pixels."
    )
    quality: int = Field(85, ge=10, le=100, description="JPEG quality. A camera's own JPEG is kept as it is.")


class Chunks(Strict):
    seconds: float = Field(30.0, gt=0, description="Seconds of snapshots that go to a model together.")


class Find(Strict):
    effort: Keyword[Literal["beliefs", "vision", "model"]] = Field(
        "vision", description="How far a find goes when its request does not say."
    )
    timeout: float = Field(
        20.0, gt=0, description="Seconds to wait for a model when the request does not say."
    )


class Recall(Strict):
    max_texts: int = Field(12, ge=1, le=1000, description="Text entries in a recall.")
    max_images: int = Field(8, ge=0, le=64, description="Pictures in a recall.")
    max_characters: int = Field(
        4000, ge=200, description="Characters of notes that a model is given to read."
    )


class Tasks(Strict):
    expiry: float = Field(
        14400.0, gt=0, description="Seconds after which a task that nobody mentions is dropped."
    )


class Rules(Strict):
    wordnet: str = Field("/usr/share/wordnet", description="WordNet's folder, for classes such as fruit.")


class Vision(Strict):
    enabled: bool = Field(True, description="Index snapshots with the local models.")
    image_model: str = Field(
        IMAGE_MODEL, min_length=1, description="A SigLIP model: a Hugging Face name or a folder."
    )
    detector_model: str = Field(DETECTOR_MODEL, min_length=1, description="An OWL-ViT model, likewise.")
    text_model: str = Field(TEXT_MODEL, min_length=1, description="A sentence encoder in ONNX, likewise.")
    regions: Keyword[Literal["objects", "frames"]] = Field(
        "objects", description="What gets a vector. Whole frames are cheaper, and find far less."
    )
    threads: int = Field(1, ge=1, le=256, description="CPU threads for each model.")
    cpu_share: float = Field(
        0.8, ge=0.01, le=1, description="The share of the time for which indexing may run."
    )
    cache: str = Field(
        "",
        description="A folder that keeps vectors by picture, for repeated runs. `forget` empties it.",
    )


class Vlm(Strict):
    provider: Keyword[Literal["none", "gemini", "openai"]] = Field(
        "none", description="Who is sent pictures to tag and read. `openai` is any server of that protocol."
    )
    model: str = Field("", description=f"The model's name. Empty: {GEMINI}, or the server's only model.")
    base_url: Address = Field(
        "", description="The server, as in http://localhost:8080/v1. Empty: the provider's."
    )
    write: bool = Field(True, description="The model tags each chunk. Off, it only reads, when asked.")
    max_frames: int = Field(
        12, ge=1, le=64, description="The most snapshots of a chunk that the writer is shown."
    )
    max_tokens: int = Field(8192, ge=16, description="The longest reply, thinking included.")
    timeout: float = Field(45.0, gt=0, le=3600, description="Seconds to wait for a chunk's tags.")
    daily_dollars: float = Field(
        10.0, ge=0, description="Nothing more is sent once a day has cost this much."
    )
    daily_calls: int = Field(5000, ge=0, description="Nothing more is sent after this many replies in a day.")
    reserve: float = Field(0.2, ge=0, le=1, description="The share of each daily cap kept for questions.")
    input_price: float = Field(0.0, ge=0, description="Dollars a million tokens. Both 0: the list prices.")
    output_price: float = Field(0.0, ge=0, description="Dollars a million tokens, thinking included.")
    cache: str = Field(
        "", description="A folder that keeps every reply, for evaluations. `forget` empties it."
    )

    @property
    def model_name(self) -> str:
        return self.model or (GEMINI if self.provider == "gemini" else "")


class Fleet(Strict):
    url: Annotated[SecretStr, AfterValidator(_connection_string)] = Field(
        SecretStr(""), description="A PostgreSQL connection string. Empty: no fact leaves the robot."
    )
    pictures: bool = Field(
        True, description="Send pictures and depth to the fleet. Off, only what they show."
    )


class Privacy(Strict):
    rooms: Names = Field(
        (), description="No picture that looks into these rooms, and no word said in them, is stored."
    )
    keep_days: float = Field(
        0.0, ge=0, description="Days after which pictures and people's words are erased. 0: never."
    )
    remote_forget: bool = Field(False, description="Any node of the ROS domain may call `~/forget`.")


class Settings(Strict):
    db: str = Field("~/.ros/tagmem", min_length=1, description="The store's folder.")
    places: str = Field("", description="A YAML file of rooms and surfaces.")
    autostart: bool = Field(True, description="The node configures and activates itself.")
    robot: Annotated[str, AfterValidator(_robot)] = Field(
        "",
        description="Its name in a fleet: only a label, so a change loses nothing. Empty: the store's own.",
    )
    topics: Topics = Topics()
    frames: Frames = Frames()
    actions: Actions = Actions()
    detector: Detector = Detector()
    snapshots: Snapshots = Snapshots()
    chunks: Chunks = Chunks()
    find: Find = Find()
    recall: Recall = Recall()
    tasks: Tasks = Tasks()
    rules: Rules = Rules()
    vision: Vision = Vision()
    vlm: Vlm = Vlm()
    fleet: Fleet = Fleet()
    privacy: Privacy = Privacy()

    @classmethod
    def load(cls, file: Path | None = None, overrides: Mapping[str, Any] | None = None) -> "Settings":
        """The defaults, then a YAML file (plain, or a ROS parameter file), then dotted overrides.

        Raises TagmemError for a bad file, key or value.
        """
        settings = cls()
        if file is not None:
            values = dict(_dotted(read_yaml(file)))
            for key, _, default in settings.described():
                if isinstance(default, int | float) and isinstance(values.get(key), str):
                    values[key] = yaml_text.number(values[key])
            if values.get("places"):
                values["places"] = str(file.parent / Path(str(values["places"])).expanduser())
            settings = settings.updated(values, origin=str(file))
        return settings.updated(overrides or {})

    def updated(self, values: Mapping[str, Any], *, origin: str = "setting") -> "Settings":
        """A copy with new values for dotted keys, such as `vision.enabled`."""
        known = {key: value for key, _, value in self.described()}
        for key, value in values.items():
            if key.strip().lower() not in known:
                raise TagmemError(f"{origin}: {key}: unknown key{_hint(key, list(known))}")
            known[key.strip().lower()] = value
        nested: dict[str, Any] = {}
        for key, value in known.items():
            section, _, name = key.rpartition(".")
            (nested.setdefault(section, {}) if section else nested)[name] = value
        with validating(origin):
            return Settings.model_validate(nested)

    def described(self) -> Iterator[tuple[str, FieldInfo, Any]]:
        """Each dotted key with its description and value."""
        for name, field in type(self).model_fields.items():
            value = getattr(self, name)
            if isinstance(value, Strict):
                for inner, inner_field in type(value).model_fields.items():
                    yield f"{name}.{inner}", inner_field, getattr(value, inner)
            else:
                yield name, field, value


def _dotted(content: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in content.items():
        if isinstance(value, dict):
            yield from _dotted(value, "" if key == "ros__parameters" else f"{prefix}{key}.")
        elif key != "use_sim_time":
            yield prefix + key, value


def _hint(key: str, known: list[str]) -> str:
    return "".join(f"; did you mean {near}?" for near in difflib.get_close_matches(key, known, n=1))
