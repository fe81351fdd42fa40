"""An episode, played round after round."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from bag_tools.episode import open_episode
from bag_tools.houses import make_houses
from bag_tools.messages import Message, nanoseconds, stamp
from bag_tools.speed.scenery import SAMPLE
from tagmem_ros.sensors import topics

HOUSE = 100


class Loop:
    def __init__(self, episode: Path = SAMPLE) -> None:
        with open_episode(episode) as self.episode:
            self._messages = list(self.episode.messages())
        self.seconds = self._messages[-1].seconds - self._messages[0].seconds + 1

    def __reduce__(self) -> tuple[type["Loop"], tuple[Path]]:
        """Another process reads the episode itself, since rosbags' own message types cannot be pickled."""
        return Loop, (self.episode.path,)

    def round(self, number: int) -> Iterator[Message]:
        for message in self._messages:
            time = message.time + nanoseconds(number * self.seconds)
            yield message._replace(time=time, data=_restamped(message, time))


def house(work: Path) -> Loop:
    """A benchmark house, which has the depth that the sample lacks. It is rendered once."""
    return Loop(make_houses(work / "houses", seed=HOUSE, count=1)[0])


def _restamped(message: Message, time: int) -> Any:
    def moved(data: Any) -> Any:
        return replace(data, header=replace(data.header, stamp=stamp(time)))

    if message.type == topics.TF:
        return replace(message.data, transforms=list(map(moved, message.data.transforms)))
    if message.type == topics.ACTION:
        return replace(moved(message.data), id="")  # an id names one action, not one in each round
    return moved(message.data) if hasattr(message.data, "header") else message.data
