"""The client for plain code."""

import array
import weakref
from collections.abc import Sequence
from typing import Any, Literal

from geometry_msgs.msg import Point
from rclpy.node import Node
from rclpy.time import Time
from sensor_msgs.msg import CompressedImage
from std_srvs.srv import SetBool

from tagmem_ros.action import Ask
from tagmem_ros.errors import TagmemError
from tagmem_ros.msg import ActionEvent, Box, Rule, Task
from tagmem_ros.ros.client.connection import Connection
from tagmem_ros.ros.client.watch import Watch
from tagmem_ros.srv import (
    Declare,
    Find,
    Flush,
    Forget,
    Name,
    Places,
    Progress,
    Recall,
    Record,
    Retract,
    Search,
    Teach,
)

When = Literal["auto", "now", "previous", "original", "belongs", "usual"]

_SIDES = ("x", "y", "width", "height")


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
    ) -> Find.Response:
        """Where something is, was or belongs. UNSURE and NOT_FOUND are answers; only ERROR raises."""
        request = Find.Request(
            query=query,
            when=_constant(Find, "WHEN_", when),
            effort=_constant(Find, "EFFORT_", effort),
            timeout=float(timeout),
            max_results=max_results,
            max_age=float(max_age),
            omit_images=omit_images,
        )
        return self._call(Find, request, timeout)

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
        since: Time | float | None = None,
        until: Time | float | None = None,
        changed: bool = False,
        actor: str = "",
        out_of_place: bool = False,
        offset: int = 0,
        max_results: int = 0,
        omit_images: bool = False,
    ) -> Search.Response:
        """Every object that passes the filters, a page at a time. With none, the inventory."""
        names = {"query": query, "room": room, "surface": surface, "actor": actor}
        names |= {"relation": relation, "landmark": landmark}
        page = {"offset": offset, "max_results": max_results, "omit_images": omit_images}
        if min(offset, max_results) < 0:
            raise TagmemError("search: `offset` and `max_results` cannot be negative")
        request = Search.Request(
            **names,
            **page,
            **_span(since, until),
            when=_constant(Search, "WHEN_", when),
            radius=float(radius),
            changed=changed,
            out_of_place=out_of_place,
        )
        if image is not None:
            request.image = _compressed(image)
            if not request.image.data:  # it would be taken for no filter at all
                raise TagmemError("search: the image is empty")
        if box is not None:
            request.box = (
                box if isinstance(box, Box) else Box(**dict(zip(_SIDES, map(int, box), strict=True)))
            )
        if near is not None:
            request.has_near = True
            request.near = near if isinstance(near, Point) else Point(x=float(near[0]), y=float(near[1]))
        return self._call(Search, request)

    def recall(
        self,
        query: str = "",
        *,
        tags: Sequence[str] = (),
        since: Time | None = None,
        until: Time | None = None,
        max_texts: int = 0,
        max_images: int = 0,
        omit_images: bool = False,
    ) -> Recall.Response:
        """Entries, timelines and pictures about something, and all of it as one text for a prompt."""
        budgets = {"max_texts": max_texts, "max_images": max_images, "omit_images": omit_images}
        return self._call(Recall, Recall.Request(query=query, tags=tags, **budgets, **_span(since, until)))

    def record(self, *events: ActionEvent) -> list[int]:
        """Store events, all or none, and give their entry ids. The next find sees them."""
        return list(self._call(Record, Record.Request(events=events)).entries)

    def retract(self, *entries: int) -> Retract.Response:
        """Take back wrong reports, all or none, by their entry ids."""
        if strange := [entry for entry in entries if not 0 <= entry < 2**64]:
            raise TagmemError(f"retract: there is no entry {strange[0]}")
        return self._call(Retract, Retract.Request(entries=list(map(int, entries))))

    def progress(self, query: str = "") -> Progress.Response:
        """The tasks that were asked for, and what is left of each."""
        return self._call(Progress, Progress.Request(query=query))

    def declare(
        self, *, tasks: Sequence[Task] = (), rules: Sequence[Rule] = (), cancel: Sequence[str] = ()
    ) -> Declare.Response:
        """State or cancel tasks and rules, with no parsing."""
        return self._call(Declare, Declare.Request(tasks=tasks, rules=rules, cancel=cancel))

    def places(self) -> Places.Response:
        """The rooms and surfaces: each one's outline, a pose to drive to, and who named it."""
        return self._call(Places, Places.Request())

    def name(self, name: str, *, instance: str = "", room: str = "", surface: str = "") -> Name.Response:
        """Name an object, or rename a room or a surface."""
        return self._call(Name, Name.Request(name=name, instance=instance, room=room, surface=surface))

    def teach(self, name: str, *images: bytes | CompressedImage) -> Teach.Response:
        """Teach one particular object, from JPEGs or PNGs that it fills."""
        return self._call(Teach, Teach.Request(name=name, images=list(map(_compressed, images))))

    def forget(
        self,
        *,
        since: Time | None = None,
        until: Time | None = None,
        room: str = "",
        object: str = "",
        dry_run: bool = False,
    ) -> Forget.Response:
        """Remove, for good, what meets every condition given. The node needs `privacy.remote_forget`."""
        request = Forget.Request(room=room, object=object, dry_run=dry_run, **_span(since, until))
        return self._call(Forget, request)

    def pause(self, paused: bool = True) -> SetBool.Response:
        """While paused, nothing seen or heard is stored."""
        return self._call(SetBool, SetBool.Request(data=paused))

    def flush(
        self,
        level: Literal["stored", "indexed", "received"] = "stored",
        *,
        counts: dict[str, int] | None = None,
        timeout: float = 30.0,
    ) -> Flush.Response:
        """Wait for the memory to catch up. Running out of time is an answer here: see its `success`."""
        counts = counts or {}
        request = Flush.Request(
            level=_constant(Flush, "", level),
            topics=list(counts),
            counts=list(counts.values()),
            timeout=float(timeout),
        )
        return self._connection.call(Flush, request, timeout)

    def ask(self, question: str, *, timeout: float = 0.0, omit_images: bool = False) -> Ask.Result:
        """A question whose answer is no object. NOT_FOUND means no record, which is not a no."""
        result = self._connection.ask(
            Ask.Goal(question=question, timeout=float(timeout), omit_images=omit_images)
        )
        if not result.success:
            raise TagmemError(result.message)
        return result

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

    def _call(self, kind: Any, request: Any, timeout: float = 0.0) -> Any:
        reply = self._connection.call(kind, request, timeout)
        if not (reply.status != reply.ERROR if kind in (Find, Search) else reply.success):
            raise TagmemError(reply.message)
        return reply


def _compressed(image: bytes | CompressedImage) -> CompressedImage:
    return image if isinstance(image, CompressedImage) else CompressedImage(data=array.array("B", image))


def _constant(service: Any, prefix: str, word: str) -> int:
    try:
        return int(getattr(service.Request, f"{prefix}{word.upper()}"))
    except AttributeError:
        raise TagmemError(f"{service.__name__} has no constant {prefix}{word.upper()}") from None


def _span(since: Time | float | None, until: Time | float | None) -> dict[str, Any]:
    ends = {"since": since, "until": until}
    return {
        name: (end if isinstance(end, Time) else Time(seconds=end or 0)).to_msg()
        for name, end in ends.items()
    }
