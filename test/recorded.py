"""Small bags and clips of a robot that drives along x at 0.3 m/s, and has a new view every three seconds."""

from fractions import Fraction

import av
import cv2
import numpy as np
from rosbags.rosbag2 import StoragePlugin, Writer
from story import scene

from bag_tools import messages
from bag_tools.episode import feed, open_episode
from bag_tools.messages import TYPES, nanoseconds
from bag_tools.overlap import shift_for
from tagmem_ros.sensors import topics
from tagmem_ros.store.records import Action, Pose, Snapshot

T0 = 1.7e9
CAMERA = "/camera/image_raw/compressed"


def view(number):
    return scene(number, (96, 128))


def frames(stamp=lambda t: t, seconds=12, first=0, topic=CAMERA, frame="camera"):
    """Rows of a time after T0, a topic and a message."""
    jpegs = [cv2.imencode(".jpg", view(first + t // 3))[1].tobytes() for t in range(seconds)]
    return [
        (t, topic, messages.jpeg_image(nanoseconds(T0 + stamp(t)), frame, jpeg))
        for t, jpeg in enumerate(jpegs)
    ]


def drive(times=range(13), stamp=lambda t: t, topic="/tf", y=0):
    return [
        (t, topic, messages.base_transform(nanoseconds(T0 + stamp(t)), Pose(x=0.3 * t, y=y))) for t in times
    ]


def link(t, parent, child, x=0.0, turn=(0, 0, 0, 1), topic="/tf"):
    return t, topic, messages.transform(nanoseconds(T0 + t), parent, child, (x, 0, 0), turn)


def act(t, stamp=None, topic="/tagmem/actions", **fields):
    action = Action(**{"verb": "place", "object": "fork", "surface": "table"} | fields)
    return t, topic, messages.action_event(nanoseconds(T0 + (t if stamp is None else stamp)), action)


def say(t, text):
    return t, "/tagmem/utterances", messages.make(topics.SENTENCE, data=text)


def ordered(rows):
    return sorted(rows, key=lambda row: row[0])


def write(path, rows, storage="mcap", silent=()):
    with Writer(path, version=9, storage_plugin=StoragePlugin[storage.upper()]) as writer:
        kinds = dict(silent) | {topic: message.__msgtype__ for _, topic, message in rows}
        connections = {
            topic: writer.add_connection(topic, kind, typestore=TYPES) for topic, kind in kinds.items()
        }
        for t, topic, message in ordered(rows):
            writer.write(connections[topic], nanoseconds(T0 + t), TYPES.serialize_cdr(message, kinds[topic]))
    return path


def ingest(memory, source, wanted=None):
    with open_episode(source, wanted) as episode:
        memory.recorder.rig.expect(episode.topics, episode.wanted)
        feed(memory, episode.messages(shift=shift_for(episode, memory)))
    memory.flush()
    return memory


def snapshots(memory):
    return [snapshot for _, snapshot in memory.log.between(Snapshot)]


def actions(memory):
    return [action for _, action in memory.log.between(Action)]


def pictures(memory):
    jpegs = (memory.log.image(fact_id) for fact_id, _ in memory.log.between(Snapshot))
    return [cv2.imdecode(np.frombuffer(jpeg, np.uint8), 1).astype(int) for jpeg in jpegs]


def views(memory):
    """The number of each snapshot's view, with None for one that is like none."""
    return [
        next((number for number in range(12) if np.abs(picture - view(number)).mean() < 8), None)
        for picture in pictures(memory)
    ]


def packets(codec, numbers):
    """In the order of decoding, each with the index of its frame."""
    context = av.CodecContext.create(codec, "w")
    context.width, context.height, context.pix_fmt, context.time_base = 128, 96, "yuv420p", Fraction(1)
    context.framerate = Fraction(1)
    made = []
    for index, number in enumerate(numbers):
        frame = av.VideoFrame.from_ndarray(view(number), "bgr24")
        frame.pts = index
        made += context.encode(frame)
    return [(packet.pts, bytes(packet)) for packet in made + context.encode(None)]


def clip(path, numbers, codec="libx264"):
    with av.open(path, "w") as container:
        stream = container.add_stream(codec, 1, width=128, height=96)
        for number in numbers:
            for _ in range(3):
                container.mux(stream.encode(av.VideoFrame.from_ndarray(view(number), "bgr24")))
        container.mux(stream.encode())
    return path
