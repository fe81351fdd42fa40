"""Random histories of a fleet, and what every store must hold at the end of one.

Each fact has a mark: a word that is nowhere else. The model only knows which marks are still to be there.
"""

from collections.abc import Iterator
from random import Random
from typing import NamedTuple

THINGS = ("diary", "coffee", "pen", "coffee cup", "pen holder")  # a name means those that end in it
SURFACES = ("desk", "shelf", "coffee table")
START, PACE = 1000.0, 100.0  # seconds. No picture is so near a report as to be forgotten with it.
MAX_STORES = 4

#: What can happen, and how often.
KINDS = {
    "report": 8, "picture": 3, "declare": 2, "forget name": 3, "forget span": 2, "retract": 2, "rename": 2,
    "exchange": 5, "level": 1, "backup": 2, "export": 2, "import": 2, "restore": 2, "move": 1, "lose": 1,
    "dump server": 1, "restore server": 1,
}  # fmt: skip


class Fact(NamedTuple):
    kind: str  # of the step that made it
    stamp: float
    thing: str


class Step(NamedTuple):
    """A store is opened for each, so each is a restart too."""

    kind: str
    now: float
    store: str
    name: str
    is_online: bool = True
    words: tuple[str, ...] = ()  # objects and a surface, a mark, or the folder of a copy
    span: tuple[float, float] = (0.0, 0.0)


class Model:
    def __init__(self, seed: int) -> None:
        self.facts: dict[str, Fact] = {}  # by mark
        self.gone: set[str] = set()
        self.names = {"a": "a", "b": "b"}  # by store
        self.now = START
        self._chance = Random(seed)
        self._held: dict[str, set[str]] = {"a": set(), "b": set()}  # the marks that a store or copy has met
        self._copies: list[str] = []
        self._has_dump = False

    @property
    def kept(self) -> set[str]:
        return self.facts.keys() - self.gone

    def history(self, length: int) -> Iterator[Step]:
        yield from self._level()
        for kind in self._chance.choices(list(KINDS), list(KINDS.values()), k=length):
            self.now += PACE
            store = self._chance.choice(list(self.names))
            yield from self._steps(
                Step(kind, self.now, store, self.names[store], self._chance.random() < 0.5)
            )
        yield from self._level()

    def _steps(self, step: Step) -> Iterator[Step]:
        chance, kind, held, new = self._chance, step.kind, self._held[step.store], f"n{step.now:.0f}"
        if kind in ("report", "picture", "declare"):
            things = chance.sample(THINGS, 2 if kind == "declare" else 1)
            objects = [f"{self._mark(step, thing)} {thing}" for thing in things]
            yield step._replace(words=(*objects, chance.choice(SURFACES)))
        elif kind == "forget name":
            name = chance.choice(THINGS).split()[-1]
            named = (mark for mark, fact in self.facts.items() if fact.thing.split()[-1] == name)
            self.gone.update(mark for mark in named if self.facts[mark].kind != "picture")
            yield step._replace(words=(name,))
        elif kind == "forget span":
            since = chance.randrange(int(START), int(step.now), int(PACE)) + PACE / 2
            until = since + chance.randint(1, 5) * PACE
            self.gone.update(mark for mark, fact in self.facts.items() if since <= fact.stamp <= until)
            yield step._replace(span=(since, until))
        elif kind == "retract":
            if marks := sorted(mark for mark in held - self.gone if self.facts[mark].kind != "declare"):
                self.gone.add(mark := chance.choice(marks))
                yield step._replace(words=(mark,))
        elif kind == "rename":  # also back to the first name
            self.names[step.store] = step.store if step.name != step.store else new
            yield step._replace(name=self.names[step.store])
        elif kind in ("backup", "export"):
            self._copies.append(copy := f"{kind}-{new}")
            self._held[copy] = set(held)
            yield step._replace(words=(copy,))
        elif kind == "import":
            if exports := [copy for copy in self._copies if copy.startswith("export")]:
                held |= self._held[copy := chance.choice(exports)]
                yield step._replace(words=(copy,))
        elif kind == "restore":
            if self._copies and len(self.names) < MAX_STORES:
                self.names[new], self._held[new] = new, set(self._held[copy := chance.choice(self._copies)])
                yield step._replace(store=new, name=new, words=(copy,))
        elif kind in ("level", "lose"):
            yield from self._level()
            if kind == "lose" and len(self.names) > 2:
                del self.names[step.store]
                self._has_dump = False  # nobody would send that store's facts again
        elif kind != "restore server" or self._has_dump:
            self._has_dump |= kind == "dump server"
            yield step

    def _mark(self, step: Step, thing: str) -> str:
        mark = f"zq{''.join(chr(ord('b') + int(digit)) for digit in f'{len(self.facts):03}')}x"
        self.facts[mark] = Fact(step.kind, step.now, thing)
        self._held[step.store].add(mark)
        return mark

    def _level(self) -> Iterator[Step]:
        """What one robot's news makes another withdraw needs a further round."""
        for store, name in [*self.names.items()] * (3 if self.facts else 1):
            self._held[store] = set(self.facts)
            yield Step("exchange", self.now, store, name)
