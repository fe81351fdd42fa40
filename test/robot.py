"""The robot's side of a test: it starts memory nodes as processes, publishes, and calls services."""

import itertools
import signal
import subprocess
import sys
import time

import rclpy
from rclpy.context import Context
from rclpy.executors import SingleThreadedExecutor

from tagmem_ros import srv

PATIENCE = 90.0

_numbers = itertools.count()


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
        command = [sys.executable, "-m", module, "--ros-args", "-r", f"__ns:={self.namespace}", *arguments]
        command += [part for key, value in dict(parameters).items() for part in ("-p", f"{key}:={value}")]
        with (self.folder / "nodes.log").open("ab") as log:
            self.processes.append(subprocess.Popen(command, stdout=log, stderr=log))
        return self.processes[-1]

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
