"""What a strategy may see of an episode."""

import copy
import random
from collections.abc import Iterable, Iterator
from typing import Literal

from bag_tools.episode import Episode
from bag_tools.messages import Message
from tagmem_ros.facts.places import Places, Room, Surface
from tagmem_ros.language.names import name_key
from tagmem_ros.language.verbs import canonical
from tagmem_ros.write import topics

Inputs = Literal["labelled", "noisy", "unlabelled", "stock", "video"]

NOISE = 0.1  # the share of actions lost, and the share that name the wrong object


def visible_topics(episode: Episode, inputs: Inputs) -> dict[str, str]:
    return {
        topic: kind
        for topic, kind in episode.topics.items()
        if inputs != "video" or topic in episode.cameras or kind in (topics.ACTION, topics.SENTENCE)
    }


def visible_places(episode: Episode, inputs: Inputs) -> Places | None:
    """Names are always given, so that answers can be compared."""
    if inputs not in ("stock", "video") or not episode.places:
        return episode.places
    names = dict.fromkeys(surface.name for surface in episode.places.surfaces)
    rooms = tuple(Room(name=room.name) for room in episode.places.rooms)
    return Places(map=episode.places.map, rooms=rooms, surfaces=tuple(Surface(name=name) for name in names))


def visible_messages(episode: Episode, inputs: Inputs) -> Iterator[Message]:
    if inputs == "noisy":
        return _noisy(episode)
    allowed = visible_topics(episode, inputs)
    messages = (
        message for message in episode.messages() if message.topic in allowed or message.type == topics.ACTION
    )
    if inputs == "labelled":
        return messages
    return _unnamed(messages, verbs=() if inputs == "video" else ("pick", "place"))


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


def _unnamed(messages: Iterable[Message], verbs: tuple[str, ...]) -> Iterator[Message]:
    """Of all actions, only the robot's own with these verbs remain, as a gripper would report them."""
    for message in messages:
        if not _is_action(message):
            yield message
        elif canonical(message.data.verb) in verbs and not message.data.actor:
            event = copy.copy(message.data)
            event.object = event.instance = event.surface = event.room = event.text = ""
            event.has_position = False
            yield message._replace(data=event)
