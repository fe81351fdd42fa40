"""What each node needs as a process: its log, its plain parameters, and how it ends."""

import logging
import signal
import sys
from collections.abc import Callable
from typing import Any

import rclpy
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.executors import ExternalShutdownException, SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import uninstall_signal_handlers

from tagmem_ros.errors import TagmemError

POLL = 0.25  # seconds until an idle node notices a signal


class _Forwarder(logging.Handler):
    def __init__(self, node: Node) -> None:
        super().__init__()
        self._logger = node.get_logger()

    def emit(self, record: logging.LogRecord) -> None:
        # rclpy wants one severity for each line of code that logs.
        if record.levelno >= logging.ERROR:
            self._logger.error(self.format(record))
        elif record.levelno >= logging.WARNING:
            self._logger.warning(self.format(record))
        else:
            self._logger.info(self.format(record))


def forward_logs(node: Node) -> None:
    for package in ("tagmem_ros", "bag_tools"):
        logger = logging.getLogger(package)
        logger.handlers = [_Forwarder(node)]
        logger.setLevel(logging.INFO)


def parameter(node: Node, name: str, default: Any, description: str) -> Any:
    """Declare one that is read once. Any type is taken, so that a wrong one can get a clear message."""
    about = ParameterDescriptor(description=description, dynamic_typing=True, read_only=True)
    return node.declare_parameter(name, default, about).value


def spin(node: Node) -> None:
    """Until a signal. rclpy's handler would end the context at once, and with it all that DDS has queued."""
    executor, signals = SingleThreadedExecutor(), []
    executor.add_node(node)
    uninstall_signal_handlers()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda caught, _: signals.append(caught))
    while rclpy.ok() and not signals:
        executor.spin_once(timeout_sec=POLL)


def run_process(name: str, body: Callable[[], None]) -> int:
    """A node's process: a user's mistake is one line and exit status 2, and a signal is a clean end."""
    rclpy.init()
    try:
        body()
    except TagmemError as error:
        print(f"{name}: {error}", file=sys.stderr)
        return 2
    except (KeyboardInterrupt, ExternalShutdownException):
        pass
    except Exception:
        if rclpy.ok():  # else a signal took the context away in the middle of a call
            raise
    finally:
        rclpy.try_shutdown()
    return 0
