"""The memory node: its lifecycle, services and publishers."""

import sys
from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import partial
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray
from lifecycle_msgs.srv import ChangeState
from rcl_interfaces.msg import SetParametersResult
from rclpy.clock import Clock, ClockType
from rclpy.exceptions import InvalidTopicNameException
from rclpy.lifecycle import LifecycleNode, LifecycleState, TransitionCallbackReturn
from rclpy.parameter import Parameter

from tagmem_ros.errors import TagmemError
from tagmem_ros.memory import Memory
from tagmem_ros.remote import serving
from tagmem_ros.ros.ask import AskServer
from tagmem_ros.ros.bond import PERIOD, Bond
from tagmem_ros.ros.client.connection import SERVICES
from tagmem_ros.ros.diagnostics import Diagnostics, report
from tagmem_ros.ros.inputs import Inputs
from tagmem_ros.ros.intake import Arrival, Intake
from tagmem_ros.ros.listeners import Server
from tagmem_ros.ros.outputs import Outputs
from tagmem_ros.ros.parameters import URL, Passwords, declare_settings, read_settings
from tagmem_ros.ros.places_file import PlacesFile
from tagmem_ros.ros.process import forward_logs, run_process, spin
from tagmem_ros.ros.services import IN_ORDER, Services, cause_of
from tagmem_ros.runner import Runner
from tagmem_ros.settings import without_password

THREADS = 32  # calls of one service at once, since those that wait for a model must not hold up the others
DIAGNOSTICS_PERIOD = 1.0  # seconds
EDIT_WAIT = 5.0  # seconds that an owner's edit waits for the messages that arrived before it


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
        self._offered: Services | None = None
        self._diagnostics: Diagnostics | None = None
        self._edits, self._activation = ExitStack(), ExitStack()
        self._failure = ""
        self._unwritten: list[Arrival] = []  # actions that wait for room on the disk
        self.losses: list[str] = []  # what closing a memory could not store
        self._is_starting = True
        settings = declare_settings(self, self._passwords)
        self.add_on_set_parameters_callback(self._on_set_parameters)
        self._outputs = Outputs(self)
        self._statuses = self.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._steady = Clock(clock_type=ClockType.STEADY_TIME)
        if settings.autostart:
            success = TransitionCallbackReturn.SUCCESS
            if self.trigger_configure() != success or self.trigger_activate() != success:
                self._close()
                raise TagmemError(self._failure)
        self._is_starting = False
        # Only now, so that whoever sees a service also finds the subscriptions there.
        self._servers = [
            Server(self, kind, f"~/{name}", partial(self._reply, name), 1 if name in IN_ORDER else THREADS)
            for name, kind in SERVICES.items()
        ]
        self._ask = AskServer(self, self._active, THREADS)
        self.create_timer(DIAGNOSTICS_PERIOD, self._diagnose, clock=self._steady)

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
        memory = self._memory
        assert memory
        with ExitStack() as until:
            intake = until.enter_context(closing(Intake(memory, self._unwritten)))
            try:
                inputs = until.enter_context(closing(Inputs(self, memory.settings.topics, intake)))
            except (InvalidTopicNameException, RuntimeError) as error:
                return self._fail(f"parameter: topics: {' '.join(str(error).split())}")
            bond = until.enter_context(closing(Bond(self, is_expected=not memory.settings.autostart)))
            for tick in (bond.beat, inputs.discover):
                until.callback(self.destroy_timer, self.create_timer(PERIOD, tick, clock=self._steady))
            if memory.settings.places:
                until.callback(Runner("places file", PlacesFile(memory).follow).stop)
            self._outputs.start(memory, until)
            self._diagnostics = Diagnostics(self, memory, intake, inputs)
            self._offered = Services(memory, intake, inputs)
            self._activation = until.pop_all()
        self.get_logger().info(f"remembering in {memory.folder}")
        return TransitionCallbackReturn.SUCCESS

    def on_deactivate(self, state: LifecycleState | None) -> TransitionCallbackReturn:
        self._offered = self._diagnostics = None
        self._activation.close()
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
        for server in self._servers:
            server.close()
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
            last_try.close()
            lost, self._unwritten = self._unwritten, []
            for action in lost:
                self.get_logger().error(f"lost from {action.topic} at {action.received}: {action.message}")
            if lost:
                self._lose(f"{len(lost)} actions are lost, and are listed in the log: {last_try.error}")
        try:
            memory.close()
        except TagmemError as error:
            self._lose(f"the last pictures may be lost: {error}")

    def _see_arrivals(self) -> None:
        if services := self._offered:
            services.see_arrivals(EDIT_WAIT)

    def _lose(self, what: str) -> None:
        self.losses.append(what)
        self.get_logger().error(what)

    def _fail(self, cause: str) -> TransitionCallbackReturn:
        self._failure = cause
        if not self._is_starting:
            self.get_logger().error(cause)
        return TransitionCallbackReturn.FAILURE

    def _active(self) -> Services:
        if not (services := self._offered):
            raise TagmemError("the memory node is not active")
        return services

    def _reply(self, service: str, request: Any) -> Any:
        try:
            return self._active().call(service, request)
        except Exception as error:
            return SERVICES[service].Response(message=cause_of(error))  # its other fields say "failed"

    def _diagnose(self) -> None:
        self._statuses.publish(report(self, self._diagnostics))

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
