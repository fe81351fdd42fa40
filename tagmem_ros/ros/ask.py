"""The ~/ask action: a question whose answer is no object."""

import threading
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import CancelledError, ThreadPoolExecutor
from typing import Any

from rclpy.action import ActionServer, CancelResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node

from tagmem_ros.action import Ask
from tagmem_ros.ros import convert
from tagmem_ros.ros.client.awaitable import result_of
from tagmem_ros.ros.services import Services, cause_of

RESULT_TIMEOUT = 60  # seconds for which a result, with its pictures, is kept for its client


class AskServer:
    """Goals run side by side. One that fails is aborted, and its result says why."""

    def __init__(self, node: Node, active: Callable[[], Services], threads: int) -> None:
        self._node, self._active = node, active
        self._pool = ThreadPoolExecutor(threads, "tagmem ask")
        self._cancels: dict[bytes, threading.Event] = defaultdict(threading.Event)
        self._server = ActionServer(
            node,
            Ask,
            "~/ask",
            self._execute,
            callback_group=ReentrantCallbackGroup(),  # or no callback could await
            cancel_callback=self._on_cancel,
            result_timeout=RESULT_TIMEOUT,
        )

    def close(self) -> None:
        self._pool.shutdown()
        self._server.destroy()

    def _on_cancel(self, goal: Any) -> CancelResponse:
        self._cancels[_id(goal)].set()
        return CancelResponse.ACCEPT

    async def _execute(self, goal: Any) -> Ask.Result:
        result = await result_of(self._pool.submit(self._answer, goal, self._cancels[_id(goal)]), self._node)
        del self._cancels[_id(goal)]
        (goal.succeed if result.success else goal.canceled if goal.is_cancel_requested else goal.abort)()
        return result

    def _answer(self, goal: Any, cancel: threading.Event) -> Ask.Result:
        try:
            services = self._active()
            services.see_recent_actions()
            told = services.memory.ask(
                **convert.options(goal.request),
                cancel=cancel,
                on_stage=lambda stage: goal.publish_feedback(Ask.Feedback(stage=stage)),
            )
            return convert.ask_result(told, services.memory.settings.frames.map)
        except CancelledError:
            return Ask.Result(message="the question was cancelled")
        except Exception as error:
            return Ask.Result(message=cause_of(error))


def _id(goal: Any) -> bytes:
    return bytes(goal.goal_id.uuid)
