"""Short ways to tell a memory what happened, and to read its answers."""

from importlib.resources import files

import cv2
import numpy as np

from bag_tools import messages
from tagmem_ros.memory import Action
from tagmem_ros.sensors import topics

LAPTOP = {31: (318, 100, 167, 146), 326: (430, 99, 189, 150)}  # its box, by the sample episode's frame


def did(memory, verb, thing="", surface="", room="", **fields):
    """An action, ten seconds after the newest fact unless it has a stamp."""
    fields.setdefault("stamp", memory.log.newest() + 10)
    return memory.record(Action(verb=verb, object=thing, surface=surface, room=room, **fields))[0]


def moved(memory, thing, origin, destination, room="kitchen", **fields):
    did(memory, "pick", thing, origin, room, **fields)
    did(memory, "place", thing, destination, room, **fields)


def heard(memory, *texts):
    for text in texts:
        did(memory, "instruct", text=text)


def surfaces(memory, query, **options):
    return [match.surface for match in memory.find(query, **options).matches]


def frame(number):
    video = cv2.VideoCapture(str(files("bag_tools") / "sample" / "video.mp4"))
    video.set(cv2.CAP_PROP_POS_FRAMES, number)
    return video.read()[1]


def png(pixels):
    return cv2.imencode(".png", pixels)[1].tobytes()


def scene(seed, size=(480, 640)):
    """A smooth, colourful picture that is the same for the same seed."""
    coarse = np.random.default_rng(seed).integers(40, 200, (6, 8, 3), dtype=np.uint8)
    return cv2.resize(coarse, size[::-1], interpolation=cv2.INTER_CUBIC)


def saw(memory, stamp, pixels, topic="/camera/image_raw/compressed", received=None):
    jpeg = cv2.imencode(".jpg", pixels)[1].tobytes()
    image = messages.jpeg_image(messages.nanoseconds(stamp), "camera", jpeg)
    memory.receive(topic, topics.COMPRESSED_IMAGE, image, received)


def derived(memory):
    """The numbers of tracks are arbitrary; which state follows which is not."""
    tables = {name: f"SELECT * FROM {name}" for name in ("entries", "tags", "arrivals")}
    tables["searched"] = "SELECT seen, vector FROM track_vectors WHERE vector NOT NULL"
    rows = {name: sorted(memory.store.db.execute(sql), key=repr) for name, sql in tables.items()}
    states, numbers = memory.beliefs.states.select("ORDER BY id"), {}
    return rows | {"states": [s._replace(track=numbers.setdefault(s.track, len(numbers))) for s in states]}


def assert_as_reindexed(memory):
    before = derived(memory)
    with memory.batch():
        memory.beliefs.rebuild()
    assert derived(memory) == before
