"""What a strategy may see of an episode."""

import copy
import math
import random
from collections.abc import Iterable, Iterator
from typing import Literal

from bag_tools.episode import Episode
from bag_tools.messages import Message, base_transform, nanoseconds, path_of
from tagmem_ros.language.names import name_key
from tagmem_ros.language.verbs import canonical
from tagmem_ros.sensors import decode, topics
from tagmem_ros.settings import Frames
from tagmem_ros.store.places import Places, Room, Surface
from tagmem_ros.store.records import Pose

Inputs = Literal["labelled", "noisy", "unlabelled", "stock", "drifting", "video"]

SEEN: dict[str, str] = {
    "labelled": "camera, depth, poses, the places file, utterances, and a true log of the actions",
    "noisy": "camera, depth, poses, the places file, utterances, and a log that is a fifth lost or wrong",
    "unlabelled": "camera, depth, poses, the places file, utterances, and picks and places that name nothing",
    "stock": "camera, depth, poses, the occupancy map, utterances, and picks and places that name nothing",
    "drifting": "what a stock robot has, with poses that drift until a loop closure at the end",
    "video": "camera and utterances alone",
}

NOISE = 0.1  # the share of actions lost, and the share that name the wrong object
DRIFT = Pose(x=0.8, y=0.6, yaw=0.05)  # of the poses, by the end of the episode
NODES = 3.0  # seconds between the poses of the path that corrects it
TRAJECTORY = "/trajectory"


def visible_topics(episode: Episode, inputs: Inputs) -> dict[str, str]:
    visible = {
        topic: kind
        for topic, kind in episode.topics.items()
        if inputs != "video" or topic in episode.cameras or kind in (topics.ACTION, topics.SENTENCE)
    }
    return visible | ({TRAJECTORY: topics.PATH} if inputs == "drifting" else {})


def visible_places(episode: Episode, inputs: Inputs) -> Places | None:
    """Names are always given, so that answers can be compared."""
    if inputs not in ("stock", "drifting", "video") or not episode.places:
        return episode.places
    names = dict.fromkeys(surface.name for surface in episode.places.surfaces)
    rooms = tuple(Room(name=room.name) for room in episode.places.rooms)
    return Places(map=episode.places.map, rooms=rooms, surfaces=tuple(Surface(name=name) for name in names))


def visible_messages(episode: Episode, inputs: Inputs) -> Iterator[Message]:
    if inputs == "noisy":
        return _noisy(episode)
    allowed = visible_topics(episode, inputs)
    messages: Iterator[Message] = (
        message for message in episode.messages() if message.topic in allowed or message.type == topics.ACTION
    )
    if inputs == "labelled":
        return messages
    if inputs == "drifting":
        messages = _drifting(messages, episode)
    return _unnamed(messages, inputs)


def visible_events(episode: Episode, inputs: Inputs) -> Iterator[Message]:
    """The actions and utterances alone, without noise. No picture is read."""
    events = episode.messages(actions_only=True, quiet=True)
    return events if inputs in ("labelled", "noisy") else _unnamed(events, inputs)


def utterances(events: Iterable[Message]) -> list[str]:
    return [each.data.text for each in events if not _is_action(each)]


def _is_action(message: Message) -> bool:
    return message.type == topics.ACTION and canonical(message.data.verb) != "instruct"


def _noisy(episode: Episode) -> Iterator[Message]:
    names = sorted({message.data.object for message in episode.messages(actions_only=True)} - {""})
    chance = random.Random(episode.path.resolve().name)
    for message in episode.messages():
        draw = chance.random() if _is_action(message) else 1.0
        if draw < NOISE:
            continue
        if draw < 2 * NOISE and message.data.object:
            others = [name for name in names if name_key(name) != name_key(message.data.object)]
            message.data.object = chance.choice(others or ["box"])
            message.data.instance = message.data.text = ""
        yield message


def _drifting(stream: Iterable[Message], episode: Episode) -> Iterator[Message]:
    """The base's transforms drift steadily. At the end SLAM closes a loop, and sends the path as recorded."""
    path: dict[float, Pose] = {}
    for message in stream:
        links = decode.transforms(message.data, Frames()) if message.type == topics.TF else []
        if [link[:2] for link in links] == [(Frames().map, Frames().base)]:
            stamp, (x, y, _), (_, _, z, w) = links[0][2:]
            pose, share = (
                Pose(x=x, y=y, yaw=2 * math.atan2(z, w)),
                (stamp - episode.span[0]) / episode.duration,
            )
            if stamp >= next(reversed(path), -math.inf) + NODES or stamp > episode.span[1] - NODES:
                path[stamp] = pose
            drift = Pose(x=share * DRIFT.x, y=share * DRIFT.y, yaw=share * DRIFT.yaw)
            message = message._replace(data=base_transform(message.time, drift.then(pose)))
        yield message
    end = nanoseconds(episode.span[1])
    yield Message(TRAJECTORY, topics.PATH, end, path_of(end, path))


def _unnamed(messages: Iterable[Message], inputs: Inputs) -> Iterator[Message]:
    """Of all actions, only the robot's own picks and places remain, as a gripper would report them."""
    verbs = () if inputs == "video" else ("pick", "place")
    for message in messages:
        if not _is_action(message):
            yield message
        elif canonical(message.data.verb) in verbs and not message.data.actor:
            event = copy.copy(message.data)
            event.object = event.instance = event.surface = event.room = event.text = ""
            event.has_position = False
            yield message._replace(data=event)
