"""The robot's side of a test: it starts memory nodes as processes, publishes, and calls services."""

import importlib
import itertools
import multiprocessing
import os
import signal
import sys
import time

import rclpy
from rclpy.context import Context
from rclpy.executors import SingleThreadedExecutor

from tagmem_ros import srv

PATIENCE = 90.0

_numbers = itertools.count()
# A node's imports take longer than most tests, so each node is forked from a process that has made them.
_forks = multiprocessing.get_context("forkserver")
_forks.set_forkserver_preload(["tagmem_ros.ros.node", "bag_tools.replay"])


class NodeProcess(_forks.Process):
    """It runs a module's `main`, as the programs that colcon installs do. The methods are Popen's."""

    def __init__(self, module, arguments, log):
        super().__init__()
        self._module, self._arguments, self._log, self._environment = module, arguments, log, dict(os.environ)

    def run(self):
        for stream in (1, 2):
            os.dup2(os.open(self._log, os.O_WRONLY | os.O_APPEND), stream)
        os.environ.clear()
        os.environ.update(self._environment)
        sys.argv = [self._module, *self._arguments]
        sys.exit(importlib.import_module(self._module).main())

    def poll(self):
        return self.exitcode

    def send_signal(self, number):
        os.kill(self.pid, number)

    def wait(self, timeout=PATIENCE):
        self.join(timeout)
        if self.is_alive():
            self.kill()
            raise TimeoutError(f"{self._module} did not end\n{self._log.read_text()}")
        return self.exitcode


class Robot:
    """Everything lives in `self.namespace`, so that nothing lingers from one test to the next."""

    def __init__(self, folder):
        self.folder = folder
        self.namespace = f"/robot{next(_numbers)}"
        self.context = Context()
        rclpy.init(args=[], context=self.context)
        self.node = rclpy.create_node("test", namespace=self.namespace, context=self.context)
        self.executor = SingleThreadedExecutor(context=self.context)
        self.executor.add_node(self.node)
        self.processes = []
        self._clients = {}

    def start(self, module, parameters=(), arguments=()):
        """A node's process. What it prints goes to `self.log`."""
        command = ["--ros-args", "-r", f"__ns:={self.namespace}", *arguments]
        command += [part for key, value in dict(parameters).items() for part in ("-p", f"{key}:={value}")]
        (self.folder / "nodes.log").touch()
        self.processes.append(process := NodeProcess(module, command, self.folder / "nodes.log"))
        process.start()
        return process

    def start_memory(self, parameters=(), arguments=()):
        defaults = {"db": self.folder / "db", "vision.enabled": False}
        process = self.start("tagmem_ros.ros.node", defaults | dict(parameters), arguments)
        client = self.client("flush")
        self.wait_until(lambda: process.poll() is not None or client.service_is_ready())
        assert process.poll() is None, self.log
        return process

    def stop(self, process, how=signal.SIGINT):
        process.send_signal(how)
        status = process.wait(PATIENCE)
        for client in self._clients.values():
            self.node.destroy_client(client)
        self._clients.clear()
        return status

    @property
    def log(self):
        return (self.folder / "nodes.log").read_text()

    def client(self, service):
        if service not in self._clients:
            kind = getattr(srv, service.capitalize())
            self._clients[service] = self.node.create_client(kind, f"tagmem/{service}")
        return self._clients[service]

    def send(self, service, **fields):
        client = self.client(service)
        self.wait_until(client.service_is_ready)
        return client.call_async(client.srv_type.Request(**fields))

    def call(self, service, **fields):
        future = self.send(service, **fields)
        self.wait_until(future.done)
        return future.result()

    def publisher(self, kind, topic, qos=1000):
        """A publisher that something listens to."""
        publisher = self.node.create_publisher(kind, topic, qos)
        self.wait_until(publisher.get_subscription_count)
        return publisher

    def collect(self, kind, topic, qos=100):
        """A list that fills with a topic's messages whenever the test waits."""
        messages = []
        self.node.create_subscription(kind, topic, messages.append, qos)
        return messages

    def wait_until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            assert time.monotonic() < deadline, f"timed out\n{self.log}"
            self.executor.spin_once(0.02)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self.processes:
            process.terminate()
        for process in self.processes:
            process.wait(PATIENCE)
        self.executor.shutdown()
        self.node.destroy_node()
        self.context.try_shutdown()
