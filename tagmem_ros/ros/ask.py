"""The ~/ask action: a question whose answer is no object."""

import threading
import traceback
from collections.abc import Callable
from concurrent.futures import CancelledError
from typing import Any

from rclpy.action import ActionServer, CancelResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node

from tagmem_ros.action import Ask
from tagmem_ros.errors import TagmemError
from tagmem_ros.ros import convert
from tagmem_ros.ros.activation import Activation

RESULT_TIMEOUT = 60  # seconds for which a result, with its pictures, is kept for its client


class AskServer:
    """Goals run side by side. One that fails is aborted, and its result says why."""

    def __init__(self, node: Node, activation: Callable[[], Activation | None]) -> None:
        self._node = node
        self._activation = activation
        self._cancels: dict[bytes, threading.Event] = {}
        self._server = ActionServer(
            node,
            Ask,
            "~/ask",
            self._execute,
            callback_group=ReentrantCallbackGroup(),
            handle_accepted_callback=self._on_accepted,
            cancel_callback=self._on_cancel,
            result_timeout=RESULT_TIMEOUT,
        )

    def close(self) -> None:
        self._server.destroy()

    def _on_accepted(self, goal: Any) -> None:
        self._cancels[_id(goal)] = threading.Event()
        goal.execute()

    def _on_cancel(self, goal: Any) -> CancelResponse:
        if cancel := self._cancels.get(_id(goal)):
            cancel.set()
        return CancelResponse.ACCEPT

    async def _execute(self, goal: Any) -> Ask.Result:
        try:
            result = await self._answer(goal)
        except TagmemError as error:
            result = Ask.Result(message=str(error))
        except CancelledError:
            result = Ask.Result(message="the question was cancelled")
        except Exception as error:
            self._node.get_logger().error(traceback.format_exc())
            result = Ask.Result(message=f"internal error: {error!r}")
        del self._cancels[_id(goal)]
        (goal.succeed if result.success else goal.canceled if goal.is_cancel_requested else goal.abort)()
        return result

    async def _answer(self, goal: Any) -> Ask.Result:
        activation, request = self._activation(), goal.request
        if not activation:
            raise TagmemError("the memory node is not active")
        memory, cancel = activation.memory, self._cancels[_id(goal)]

        def ask() -> Ask.Result:
            explanation = memory.ask(
                request.question,
                timeout=request.timeout,
                omit_images=request.omit_images,
                cancel=cancel,
                on_stage=lambda stage: goal.publish_feedback(Ask.Feedback(stage=stage)),
            )
            return convert.ask_result(explanation, memory.settings.frames.map)

        await activation.see_recent_actions()
        return await activation.workers.run("model", ask)


def _id(goal: Any) -> bytes:
    return bytes(goal.goal_id.uuid)
