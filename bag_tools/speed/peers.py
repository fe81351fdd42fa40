"""The nodes that the memory node is measured with and against. Run one as `python -m`, with its role."""

import sys
from functools import cache
from itertools import cycle

from rclpy.node import Node
from sensor_msgs.msg import CompressedImage, Image
from std_srvs.srv import Empty
from tagmem_ros.srv import Find

from bag_tools.speed.scenery import HD, frames, jpeg
from bag_tools.speed.stores import PLAIN
from tagmem_ros.memory import Memory
from tagmem_ros.ros import convert
from tagmem_ros.ros.process import run_process, spin

CAMERA = "/camera/image"
RATE = 30  # Hz
HELD = RATE // 2  # the video has two frames a second
DEPTH = 10  # and reliable: without that, DDS loses most raw 720p frames
FORMS = {"raw": Image, "jpeg": CompressedImage}


def camera(node: Node, form: str) -> None:
    if form == "jpeg":
        views = [CompressedImage(format="jpeg", data=jpeg(pixels)) for pixels in frames(40)]
    else:
        layout = {"width": HD[0], "height": HD[1], "step": 3 * HD[0], "encoding": "bgr8"}
        views = [Image(**layout) for _ in range(40)]
        for view, pixels in zip(views, frames(40), strict=True):
            view.data.frombytes(pixels.tobytes())
    film = cycle([view for view in views for _ in range(HELD)])
    publisher = node.create_publisher(FORMS[form], CAMERA, DEPTH)

    def publish() -> None:
        frame = next(film)
        frame.header.stamp, frame.header.frame_id = node.get_clock().now().to_msg(), "head"
        publisher.publish(frame)

    node.create_timer(1 / RATE, publish)


def subscriber(node: Node, form: str) -> None:
    node.create_subscription(FORMS[form], CAMERA, lambda frame: None, DEPTH)


def server(node: Node, store: str) -> None:
    """One service does nothing. The other has the memory's replies ready, so it costs only transport."""
    memory = Memory(store, PLAIN, readonly=True)
    reply = cache(lambda query: convert.message(Find.Response, memory.find(query, omit_images=True), "map"))
    node.create_service(Find, "ready", lambda request, _: reply(request.query))
    node.create_service(Empty, "empty", lambda request, response: response)


def _play(role: str, argument: str) -> None:
    node = Node(role)
    {"camera": camera, "subscriber": subscriber, "server": server}[role](node, argument)
    spin(node)


if __name__ == "__main__":
    sys.exit(run_process("peer", lambda: _play(*sys.argv[1:])))
