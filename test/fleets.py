"""Memories that share a server, and whether they believe the same."""

from contextlib import ExitStack

from tagmem_ros.memory import Memory, Settings


def settings_for(name, url="", **more):
    more = {key.replace("__", "."): value for key, value in more.items()}
    return Settings().updated({"vision.enabled": False, "robot": name, "fleet.url": url} | more)


class Fleet(ExitStack):
    def __init__(self, folder, url):
        super().__init__()
        self.folder, self.url = folder, url

    def join(self, name, *, store="", clock=None, **settings):
        memory = Memory(self.folder / (store or name), settings_for(name, self.url, **settings), clock=clock)
        return self.enter_context(memory)

    def offline(self, name):
        return self.enter_context(Memory(self.folder / name, settings_for(name)))


def level(*memories):
    """What one robot's news makes another withdraw needs a further round."""
    for memory in (*memories, *memories, *memories):
        memory.exchange(timeout=60)


def where(memory, query):
    return [(match.room, match.surface, match.robot) for match in memory.find(query).matches]
