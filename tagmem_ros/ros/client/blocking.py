"""The client for plain code."""

from collections.abc import Sequence
from typing import Any, Literal

from rclpy.node import Node
from rclpy.time import Time

from tagmem_ros.action import Ask
from tagmem_ros.errors import TagmemError
from tagmem_ros.msg import ActionEvent, Rule, Task
from tagmem_ros.ros.client.connection import Connection
from tagmem_ros.srv import Declare, Find, Flush, Forget, Name, Places, Progress, Recall, Record


class MemoryClient:
    """Blocking calls. Replies come in on a node and a thread of its own, so any callback may wait for one.

    Each method raises TagmemError if the memory is not there, is too slow, or refuses the request.
    Options are the fields of the service of that name.
    """

    def __init__(self, node: Node, memory: str = "tagmem", *, patience: float = 30.0) -> None:
        """`memory` is the memory node's name, in the namespace and with the remappings of your `node`.

        A call may take `patience` seconds more than its own `timeout`.
        """
        self._connection = Connection(node, memory, patience)

    def find(
        self,
        query: str,
        *,
        when: Literal["auto", "now", "previous", "original", "belongs"] = "auto",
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

    def forget(
        self,
        *,
        since: Time | None = None,
        until: Time | None = None,
        room: str = "",
        object: str = "",
        dry_run: bool = False,
    ) -> Forget.Response:
        """Remove, for good, what meets every condition given."""
        request = Forget.Request(room=room, object=object, dry_run=dry_run, **_span(since, until))
        return self._call(Forget, request)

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
        """Put any question to the vision-language model."""
        result = self._connection.ask(
            Ask.Goal(question=question, timeout=float(timeout), omit_images=omit_images)
        )
        if not result.success:
            raise TagmemError(result.message)
        return result

    def close(self) -> None:
        self._connection.close()

    def __enter__(self) -> "MemoryClient":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _call(self, kind: Any, request: Any, timeout: float = 0.0) -> Any:
        reply = self._connection.call(kind, request, timeout)
        if not (reply.status != reply.ERROR if kind is Find else reply.success):
            raise TagmemError(reply.message)
        return reply


def _constant(service: Any, prefix: str, word: str) -> int:
    try:
        return int(getattr(service.Request, f"{prefix}{word.upper()}"))
    except AttributeError:
        raise TagmemError(f"{service.__name__} has no constant {prefix}{word.upper()}") from None


def _span(since: Time | None, until: Time | None) -> dict[str, Any]:
    return {"since": (since or Time()).to_msg(), "until": (until or Time()).to_msg()}
