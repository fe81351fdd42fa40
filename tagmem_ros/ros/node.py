"""The memory node: its lifecycle, services and publishers."""

import sys
import traceback
from collections.abc import Awaitable, Callable
from contextlib import ExitStack
from functools import partial
from typing import Any

from lifecycle_msgs.srv import ChangeState
from rcl_interfaces.msg import SetParametersResult
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.clock import Clock, ClockType
from rclpy.exceptions import InvalidTopicNameException
from rclpy.lifecycle import LifecycleNode, LifecycleState, TransitionCallbackReturn
from rclpy.parameter import Parameter
from rclpy.qos import QoSProfile
from std_srvs.srv import SetBool

from tagmem_ros.errors import TagmemError
from tagmem_ros.memory import Memory
from tagmem_ros.remote import serving
from tagmem_ros.ros.activation import Activation
from tagmem_ros.ros.ask import AskServer
from tagmem_ros.ros.intake import Arrival, Intake
from tagmem_ros.ros.outputs import Outputs
from tagmem_ros.ros.parameters import URL, Passwords, declare_settings, read_settings
from tagmem_ros.ros.process import forward_logs, run_process, spin
from tagmem_ros.settings import without_password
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

TICK = 0.25  # seconds
EDIT_WAIT = 5.0  # seconds that an owner's edit waits for the messages that arrived before it

_SERVICES: dict[str, tuple[Any, Callable[[Activation, Any], Awaitable[Any]]]] = {
    "~/find": (Find, Activation.find),
    "~/search": (Search, Activation.search),
    "~/recall": (Recall, Activation.recall),
    "~/record": (Record, Activation.record),
    "~/retract": (Retract, Activation.retract),
    "~/progress": (Progress, Activation.progress),
    "~/declare": (Declare, Activation.declare),
    "~/places": (Places, Activation.places),
    "~/name": (Name, Activation.name),
    "~/teach": (Teach, Activation.teach),
    "~/forget": (Forget, Activation.forget),
    "~/flush": (Flush, Activation.flush),
    "~/pause": (SetBool, Activation.pause),
}


class MemoryNode(LifecycleNode):  # type: ignore[misc]
    """Configuring opens the store. Activating starts to listen and answer. Spin it on one thread."""

    def __init__(self, **options: Any) -> None:
        """Raises TagmemError for a bad setting, and with `autostart` for a bad store or places file."""
        self._passwords = Passwords()
        super().__init__("tagmem", automatically_declare_parameters_from_overrides=True, **options)
        forward_logs(self)
        changes = next(service for service in self.services if service.srv_type is ChangeState)
        changes.callback = partial(self._change_state, changes.callback)
        self._memory: Memory | None = None
        self._activation: Activation | None = None
        self._edits = ExitStack()
        self._failure = ""
        self._unwritten: list[Arrival] = []  # actions that wait for room on the disk
        self.losses: list[str] = []  # what closing a memory could not store
        self._is_starting = True
        settings = declare_settings(self, self._passwords)
        self.add_on_set_parameters_callback(self._on_set_parameters)
        self._outputs = Outputs(self)
        if settings.autostart:
            success = TransitionCallbackReturn.SUCCESS
            if self.trigger_configure() != success or self.trigger_activate() != success:
                self._close()
                raise TagmemError(self._failure)
        self._is_starting = False
        # Only now, so that whoever sees a service also finds the subscriptions there.
        group = ReentrantCallbackGroup()
        for name, (kind, handler) in _SERVICES.items():
            self.create_service(
                kind, name, self._guarded(handler), callback_group=group, qos_profile=QoSProfile(depth=100)
            )
        self._ask = AskServer(self, lambda: self._activation)
        self.create_timer(TICK, self._on_tick, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def declare_parameters(self, namespace: str, parameters: list[Any], ignore_override: bool = False) -> Any:
        """rclpy declares the overrides through this, and publishes each on /parameter_events."""
        hidden = [self._passwords.hidden(*each) if each[0] == URL else each for each in parameters]
        return super().declare_parameters(namespace, hidden, ignore_override)

    def on_configure(self, state: LifecycleState) -> TransitionCallbackReturn:
        try:
            self._memory = Memory(
                settings=read_settings(self, self._passwords),
                clock=lambda: self.get_clock().now().nanoseconds / 1e9,
            )
        except TagmemError as error:
            return self._fail(str(error))
        self._edits.enter_context(serving(self._memory, self._see_arrivals))
        return TransitionCallbackReturn.SUCCESS

    def on_activate(self, state: LifecycleState) -> TransitionCallbackReturn:
        assert self._memory
        try:
            self._activation = Activation(self, self._memory, self._unwritten)
        except (InvalidTopicNameException, RuntimeError) as error:
            return self._fail(f"parameter: topics: {' '.join(str(error).split())}")
        self._outputs.start(self._activation)
        self.get_logger().info(f"remembering in {self._memory.folder}")
        return TransitionCallbackReturn.SUCCESS

    def on_deactivate(self, state: LifecycleState | None) -> TransitionCallbackReturn:
        self._outputs.stop()
        if self._activation:
            self._activation.close()
        self._activation = None
        return TransitionCallbackReturn.SUCCESS

    def on_cleanup(self, state: LifecycleState) -> TransitionCallbackReturn:
        self._close()
        return TransitionCallbackReturn.SUCCESS

    def on_shutdown(self, state: LifecycleState) -> TransitionCallbackReturn:
        return self.on_cleanup(state)

    def on_error(self, state: LifecycleState) -> TransitionCallbackReturn:
        """The node is unconfigured next, so it must let go of the store."""
        return self.on_cleanup(state)

    def destroy_node(self) -> None:
        self._close()
        self._ask.close()
        super().destroy_node()

    def _change_state(self, change: Callable[[Any, Any], Any], request: Any, refusal: Any) -> Any:
        """rclpy refuses a label that does not fit the state, but lets such an id end the process."""
        try:
            return change(request, refusal)
        except RuntimeError:
            self.get_logger().warning(
                f"transition {request.transition.id} does not fit the node's state, and is refused;"
                " a lifecycle manager needs autostart:=false"
            )
            return refusal

    def _close(self) -> None:
        self._edits.close()
        self.on_deactivate(None)
        memory, self._memory = self._memory, None
        if not memory:
            return
        if self._unwritten:
            last_try = Intake(memory, self._unwritten)
            self._unwritten, lost = [], last_try.close()
            for action in lost:
                self.get_logger().error(f"lost from {action.topic} at {action.received}: {action.message}")
            if lost:
                self._lose(f"{len(lost)} actions are lost, and are listed in the log: {last_try.error}")
        try:
            memory.close()
        except TagmemError as error:
            self._lose(f"the last pictures may be lost: {error}")

    def _see_arrivals(self) -> None:
        if (activation := self._activation) and not activation.intake.error:
            activation.intake.wait_for({}, EDIT_WAIT)

    def _lose(self, what: str) -> None:
        self.losses.append(what)
        self.get_logger().error(what)

    def _fail(self, cause: str) -> TransitionCallbackReturn:
        self._failure = cause
        if not self._is_starting:
            self.get_logger().error(cause)
        return TransitionCallbackReturn.FAILURE

    def _guarded(
        self, handler: Callable[[Activation, Any], Awaitable[Any]]
    ) -> Callable[[Any, Any], Awaitable[Any]]:
        """A reply left as it was made says "failed", so any error only needs its message."""

        async def serve(request: Any, failure: Any) -> Any:
            try:
                if not self._activation:
                    raise TagmemError("the memory node is not active")
                return await handler(self._activation, request)
            except TagmemError as error:
                failure.message = str(error)
            except Exception as error:
                self.get_logger().error(traceback.format_exc())
                failure.message = f"internal error: {error!r}"
            return failure

        return serve

    def _on_tick(self) -> None:
        if self._activation:
            self._activation.look_around()
        self._outputs.publish()

    def _on_set_parameters(self, parameters: list[Parameter]) -> SetParametersResult:
        if self._memory and any(parameter.name != "use_sim_time" for parameter in parameters):
            return SetParametersResult(reason="settings are read on configure: deactivate and clean up first")
        if any(each.name == URL and without_password(str(each.value)) != each.value for each in parameters):
            return SetParametersResult(reason="anyone can read a parameter: put the password in PGPASSWORD")
        return SetParametersResult(successful=True)


def _spin() -> None:
    node = MemoryNode()
    try:
        spin(node)
    finally:
        node.destroy_node()
        if node.losses:
            raise TagmemError(node.losses[0])


def main() -> int:
    return run_process("tagmem", _spin)


if __name__ == "__main__":
    sys.exit(main())
