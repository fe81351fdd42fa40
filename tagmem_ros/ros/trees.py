"""py_trees behaviours for the memory. They need only ROS and py_trees, and no tick waits for a reply.

`Find` and `Search` put `answer` and `matches` on the blackboard. `TryEach` sets `match` to one of those after
another, and `Report` tells the memory what became of it. Give trees that run side by side a `namespace` each.
"""

import threading
from abc import abstractmethod
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from functools import partial
from typing import Any

from tagmem_ros.errors import TagmemError, naming_extras
from tagmem_ros.msg import ActionEvent
from tagmem_ros.ros.client import MemoryClient

with naming_extras():
    from py_trees.behaviour import Behaviour
    from py_trees.blackboard import Client
    from py_trees.common import Access, Status
    from py_trees.decorators import Decorator

__all__ = ["Find", "Report", "Search", "TryEach"]

Words = str | Callable[[], str]
"""A text, or a function that gives it each time that the behaviour starts."""


def _blackboard(behaviour: Behaviour, namespace: str, **keys: Access) -> Client:
    client = behaviour.attach_blackboard_client(namespace=namespace or None)
    for key, access in keys.items():
        client.register_key(key, access)
    return client


class _Call(Behaviour):
    """RUNNING until the memory answers. It fails if the memory does, and `feedback_message` says why."""

    @abstractmethod
    def call(self) -> Callable[[], Any]:
        """The blocking call, with all that it takes from the blackboard."""

    @abstractmethod
    def judge(self, reply: Any) -> Status: ...

    def initialise(self) -> None:
        # A thread for each call, so that one which was interrupted delays no other, nor the program's end.
        self._reply: Future[Any] = Future()
        self.feedback_message = ""
        threading.Thread(target=_settle, args=(self._reply, self.call()), daemon=True).start()

    def update(self) -> Status:
        if not self._reply.done():
            return Status.RUNNING
        try:
            return self.judge(self._reply.result())
        except TagmemError as error:
            self.feedback_message = str(error)
            return Status.FAILURE


def _settle(reply: Future[Any], call: Callable[[], Any]) -> None:
    try:
        reply.set_result(call())
    except Exception as error:
        reply.set_exception(error)


class _Question(_Call):
    def __init__(
        self,
        name: str,
        memory: MemoryClient,
        query: Words = "",
        *,
        accept_unsure: bool = False,
        namespace: str = "",
        **options: Any,
    ) -> None:
        """It succeeds on FOUND, and with `accept_unsure` on any place to try. `options` are the client's."""
        super().__init__(name)
        self._memory, self._query, self._options = memory, query, options
        self._accept_unsure = accept_unsure
        self.blackboard = _blackboard(self, namespace, answer=Access.WRITE, matches=Access.WRITE)

    def initialise(self) -> None:
        self.blackboard.answer, self.blackboard.matches = None, []
        super().initialise()

    def judge(self, reply: Any) -> Status:
        matches = [*reply.matches, *getattr(reply, "alternatives", ())]
        self.blackboard.answer, self.blackboard.matches = reply, matches
        self.feedback_message = reply.message
        is_answered = reply.status == reply.FOUND or (self._accept_unsure and matches)
        return Status.SUCCESS if is_answered else Status.FAILURE

    def _words(self) -> str:
        return self._query() if callable(self._query) else self._query


class Find(_Question):
    """Where something is, was or belongs. Its `matches` end with the alternatives."""

    def call(self) -> Callable[[], Any]:
        return partial(self._memory.find, self._words(), **self._options)


class Search(_Question):
    """The objects that pass some filters."""

    def call(self) -> Callable[[], Any]:
        return partial(self._memory.search, self._words(), **self._options)


class Report(_Call):
    """It succeeds once an action is stored. One that is interrupted is stored all the same."""

    def __init__(
        self,
        name: str,
        memory: MemoryClient,
        verb: str,
        *,
        about_match: bool = True,
        namespace: str = "",
        **fields: Any,
    ) -> None:
        """`fields` are an ActionEvent's. With `about_match`, the blackboard's `match` fills in the others."""
        super().__init__(name)
        self._memory, self._fields, self._about_match = memory, {"verb": verb, **fields}, about_match
        self.blackboard = _blackboard(self, namespace, match=Access.READ)

    def call(self) -> Callable[[], Any]:
        fields = self._fields
        if self._about_match:
            taken = [] if {"room", "surface"} & fields.keys() else ["room", "surface"]
            taken += [] if fields["verb"] == "navigate" or "object" in fields else ["object", "instance"]
            fields = {key: getattr(self.blackboard.match, key) for key in taken} | fields
        return partial(self._memory.record, ActionEvent(**fields))

    def judge(self, reply: Any) -> Status:
        self.feedback_message = f"stored as entry {reply[0]}"
        return Status.SUCCESS


class TryEach(Decorator):
    """Runs its child with `match` set to each of `matches` in turn, until it succeeds."""

    def __init__(self, name: str, child: Behaviour, *, namespace: str = "") -> None:
        super().__init__(name, child)
        self.blackboard = _blackboard(self, namespace, matches=Access.READ, match=Access.WRITE)
        self._left: list[Any] = []

    def tick(self) -> Iterator[Behaviour]:
        if self.status == Status.RUNNING or self.blackboard.matches:
            yield from super().tick()
        else:
            self.stop(Status.FAILURE)
            yield self

    def initialise(self) -> None:
        self.blackboard.match, *self._left = self.blackboard.matches

    def update(self) -> Status:
        if self.decorated.status == Status.FAILURE and self._left:
            self.blackboard.match = self._left.pop(0)
            return Status.RUNNING
        return self.decorated.status
