"""A fleet as one robot feels it: how soon it knows what another did, and what a sick server costs it."""

import signal
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import cycle, islice

from sensor_msgs.msg import CompressedImage
from tagmem_ros.msg import ActionEvent
from tagmem_ros.srv import Find

from bag_tools.private_ros import await_service, memory_node, own_node
from bag_tools.speed.chores import HOUSE
from bag_tools.speed.figures import Bench, Figure, Figures, percentile, timed
from bag_tools.speed.postgres import Postgres
from bag_tools.speed.scenery import frames, jpeg
from bag_tools.speed.stores import PLAIN, filled, scratch
from tagmem_ros.errors import TagmemError
from tagmem_ros.memory import Action, Memory
from tagmem_ros.ros.client import MemoryClient

MOVES = 20
CALLS = 1500
ENTRIES = 10_000
CAMERA = "/mover/image/compressed"
FRAME = 0.1  # seconds
PATIENCE = 60.0


def relay(bench: Bench) -> Figures:
    """One node is told of a placing, and another is asked until it has it with a picture taken since."""
    with Postgres() as server, own_node("bench") as node, ExitStack() as stack:
        clients = {}
        for name, cameras in (("mover", [CAMERA]), ("seeker", ["/none"])):
            settings = PLAIN.updated({"robot": name, "fleet.url": server.url(), "topics.cameras": cameras})
            process = stack.enter_context(
                memory_node(name, stack.enter_context(scratch(bench.work)), settings)
            )
            await_service(node.create_client(Find, f"{name}/find"), process)
            clients[name] = stack.enter_context(MemoryClient(node, name))
        camera, views = (
            node.create_publisher(CompressedImage, CAMERA, 10),
            cycle(list(map(jpeg, frames(40)))[::7]),
        )
        shown = {0}

        def move(number: int) -> None:
            surface, frame = f"shelf {number}", CompressedImage(format="jpeg", data=next(views))
            clients["mover"].record(ActionEvent(verb="place", object="cup", instance="cup", surface=surface))
            for _ in range(round(PATIENCE / FRAME)):
                frame.header.stamp = node.get_clock().now().to_msg()
                camera.publish(frame)
                for match in clients["seeker"].find("cup").matches:
                    if match.surface == surface and match.image.data and match.image_id > max(shown):
                        return shown.add(match.image_id)
                time.sleep(FRAME)
            raise TagmemError("the other node never found the cup")

        times = []
        for number in range(1 + bench.size(MOVES)):
            times += timed(move, [number])
            time.sleep(2)
    yield Figure("found with its picture, median", percentile(times[1:]), "ms")
    yield Figure("found with its picture, slowest", percentile(times[1:], 100), "ms")


def outage(bench: Bench) -> Figures:
    """Find in process with facts waiting to be sent, in turns with no fleet at all."""
    store = filled(bench.work, bench.size(ENTRIES))
    names = list(islice(cycle(store.truth), bench.size(CALLS) // 3 + 1))

    def median(memory: Memory) -> float:
        return percentile(timed(lambda name: memory.find(name, omit_images=True), names))

    with Postgres() as server, scratch(bench.work, store.folder) as folder:
        joined = PLAIN.updated({"fleet.url": server.url()})
        for state in ("well", "frozen", "down"):
            ratios = []
            for _ in range(3):
                with Memory(folder, PLAIN) as memory:
                    alone = median(memory)
                with Memory(folder, joined) as memory:
                    memory.exchange()
                    with _ailing(server, state):
                        memory.record(Action(verb="navigate", room=HOUSE.rooms[0].name))
                        ratios.append(median(memory) / alone)
            yield Figure(f"find while the server is {state}", sorted(ratios)[1], "times")


@contextmanager
def _ailing(server: Postgres, state: str) -> Iterator[None]:
    if state == "frozen":
        server.signal(signal.SIGSTOP)
    elif state == "down":
        server.kill()
    yield
    server.signal(signal.SIGCONT)
    server.start()
