"""The client for plain code."""

import array
import weakref
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, TypeAlias

from geometry_msgs.msg import Point
from rclpy.node import Node
from rclpy.time import Time
from sensor_msgs.msg import CompressedImage
from std_srvs.srv import SetBool

from tagmem_ros import srv
from tagmem_ros.action import Ask
from tagmem_ros.errors import TagmemError
from tagmem_ros.msg import ActionEvent, Box, Rule, Task
from tagmem_ros.ros.client.connection import Connection
from tagmem_ros.ros.client.watch import Watch

When = Literal["auto", "now", "previous", "original", "belongs", "usual"]

Level = Literal["stored", "indexed", "received"]
Stamp: TypeAlias = Time | float | None


class MemoryClient:
    """Blocking calls. Replies come in on a node and a thread of its own, so any callback may wait for one.

    Each method raises TagmemError if the memory is not there, is too slow, or refuses the request.
    Options are the fields of the service of that name.
    Unless it is closed, it ends with its last reference.
    """

    def __init__(self, node: Node, memory: str = "tagmem", *, patience: float = 30.0) -> None:
        """`memory` is the memory node's name, in the namespace and with the remappings of your `node`.

        A call may take `patience` seconds more than its own `timeout`.
        """
        self._connection = Connection(node, memory, patience)
        weakref.finalize(self, self._connection.hang_up)

    def find(
        self,
        query: str,
        *,
        when: When = "auto",
        effort: Literal["default", "beliefs", "vision", "model"] = "default",
        timeout: float = 0.0,
        max_results: int = 0,
        max_age: float = 0.0,
        omit_images: bool = False,
    ) -> srv.Find.Response:
        """Where something is, was or belongs. UNSURE and NOT_FOUND are answers; only ERROR raises."""
        return self._call(srv.Find, locals())

    def search(
        self,
        query: str = "",
        *,
        image: bytes | CompressedImage | None = None,
        box: tuple[int, int, int, int] | Box | None = None,
        near: tuple[float, float] | Point | None = None,
        radius: float = 0.0,
        room: str = "",
        surface: str = "",
        relation: str = "",
        landmark: str = "",
        when: When = "auto",
        since: Stamp = None,
        until: Stamp = None,
        changed: bool = False,
        actor: str = "",
        out_of_place: bool = False,
        offset: int = 0,
        max_results: int = 0,
        omit_images: bool = False,
    ) -> srv.Search.Response:
        """Every object that passes the filters, a page at a time. With none, the inventory."""
        if min(offset, max_results) < 0:
            raise TagmemError("search: `offset` and `max_results` cannot be negative")
        if image is not None and not _compressed(image).data:  # it would be taken for no filter at all
            raise TagmemError("search: the image is empty")
        return self._call(srv.Search, locals() | {"has_near": near is not None})

    def recall(
        self,
        query: str = "",
        *,
        tags: Sequence[str] = (),
        since: Stamp = None,
        until: Stamp = None,
        max_texts: int = 0,
        max_images: int = 0,
        omit_images: bool = False,
    ) -> srv.Recall.Response:
        """Entries, timelines and pictures about something, and all of it as one text for a prompt."""
        return self._call(srv.Recall, locals())

    def record(self, *events: ActionEvent) -> list[int]:
        """Store events, all or none, and give their entry ids. The next find sees them."""
        return list(self._call(srv.Record, {"events": events}).entries)

    def retract(self, *entries: int) -> srv.Retract.Response:
        """Take back wrong reports, all or none, by their entry ids."""
        if strange := [entry for entry in entries if not 0 <= entry < 2**64]:
            raise TagmemError(f"retract: there is no entry {strange[0]}")
        return self._call(srv.Retract, {"entries": list(map(int, entries))})

    def progress(self, query: str = "") -> srv.Progress.Response:
        """The tasks that were asked for, and what is left of each."""
        return self._call(srv.Progress, locals())

    def declare(
        self, *, tasks: Sequence[Task] = (), rules: Sequence[Rule] = (), cancel: Sequence[str] = ()
    ) -> srv.Declare.Response:
        """State or cancel tasks and rules, with no parsing."""
        return self._call(srv.Declare, locals())

    def places(self) -> srv.Places.Response:
        """The rooms and surfaces: each one's outline, a pose to drive to, and who named it."""
        return self._call(srv.Places, {})

    def name(self, name: str, *, instance: str = "", room: str = "", surface: str = "") -> srv.Name.Response:
        """Name an object, or rename a room or a surface."""
        return self._call(srv.Name, locals())

    def teach(self, name: str, *images: bytes | CompressedImage) -> srv.Teach.Response:
        """Teach one particular object, from JPEGs or PNGs that it fills."""
        return self._call(srv.Teach, {"name": name, "images": list(map(_compressed, images))})

    def forget(
        self,
        *,
        since: Stamp = None,
        until: Stamp = None,
        room: str = "",
        object: str = "",
        dry_run: bool = False,
    ) -> srv.Forget.Response:
        """Remove, for good, what meets every condition given. The node needs `privacy.remote_forget`."""
        return self._call(srv.Forget, locals())

    def pause(self, paused: bool = True) -> SetBool.Response:
        """While paused, nothing seen or heard is stored."""
        return self._call(SetBool, {"data": paused})

    def flush(
        self,
        level: Level = "stored",
        *,
        counts: dict[str, int] | None = None,
        timeout: float = 30.0,
        replay_time: Stamp = None,
    ) -> srv.Flush.Response:
        """Wait for the memory to catch up. Running out of time is an answer here: see its `success`."""
        sent = {"topics": list(counts or {}), "counts": list((counts or {}).values())}
        return self._connection.call(srv.Flush, _request(srv.Flush.Request, locals() | sent), timeout)

    def ask(self, question: str, *, timeout: float = 0.0, omit_images: bool = False) -> Ask.Result:
        """A question whose answer is no object. NOT_FOUND means no record, which is not a no."""
        return _unless_refused(self._connection.ask(_request(Ask.Goal, locals())))

    def changes(self) -> Watch:
        """What appears, moves or goes from now on. Iterate over it, or call its `wait`."""
        watch = self._connection.watch()
        self.progress()  # once the node has answered, it has also heard of the subscription
        return watch

    def close(self) -> None:
        self._connection.close()

    def __enter__(self) -> "MemoryClient":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _call(self, kind: Any, fields: Mapping[str, Any]) -> Any:
        request = _request(kind.Request, fields)
        return _unless_refused(self._connection.call(kind, request, fields.get("timeout", 0.0)))


def _unless_refused(reply: Any) -> Any:
    if not (reply.success if hasattr(reply, "success") else reply.status != reply.ERROR):
        raise TagmemError(reply.message)
    return reply


def _request(kind: Any, values: Mapping[str, Any]) -> Any:
    """Each field has the value of that name, which may be in plain Python terms."""
    fields = {}
    for name, type_name in kind.get_fields_and_field_types().items():
        if (value := values[name]) is None:
            continue
        if type_name == "uint8":
            constant = (value if name == "level" else f"{name}_{value}").upper()
            if not hasattr(kind, constant):
                raise TagmemError(f"{kind.__name__.removesuffix('_Request')} has no constant {constant}")
            value = getattr(kind, constant)
        fields[name] = _CASTS[type_name](value) if type_name in _CASTS else value
    return kind(**fields)


def _compressed(image: bytes | CompressedImage) -> CompressedImage:
    return image if isinstance(image, CompressedImage) else CompressedImage(data=array.array("B", image))


def _box(box: Sequence[int] | Box) -> Box:
    sides = Box.get_fields_and_field_types()
    return box if isinstance(box, Box) else Box(**dict(zip(sides, map(int, box), strict=True)))


_CASTS: dict[str, Callable[[Any], Any]] = {
    "double": float,
    "builtin_interfaces/Time": lambda at: (at if isinstance(at, Time) else Time(seconds=at)).to_msg(),
    "geometry_msgs/Point": lambda at: at if isinstance(at, Point) else Point(x=float(at[0]), y=float(at[1])),
    "sensor_msgs/CompressedImage": _compressed,
    "tagmem_ros/Box": _box,
}
