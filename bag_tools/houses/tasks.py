"""Counted tasks: people ask, amend and cancel, the robot works and slips, and the episode is cut."""

from collections.abc import Callable
from typing import NamedTuple

from inflection import pluralize

from bag_tools.houses.cast import Cast
from bag_tools.houses.layout import APPLIANCES, Furniture
from bag_tools.houses.robot import Robot
from bag_tools.houses.wording import number, phrase, spoken


class Cut(NamedTuple):
    """A moment at which to ask what is left, during a task of this verb."""

    t: float
    verb: str
    pending: dict[tuple[str, str], int]


class Tasks:
    def __init__(self, robot: Robot, cast: Cast) -> None:
        self.robot, self.cast, self.rng = robot, cast, robot.rng
        self.cuts: list[Cut] = []
        self._remaining: dict[tuple[str, str], int] = {}
        self._appliance, self._spare = self.rng.sample(APPLIANCES, 2)
        self._press = ("press", f"{self._appliance} button")
        self._place = ("place", cast.batch[0].category)
        self._place_words = {
            "objects": pluralize(cast.batch[0].category),
            "container": cast.holder.category,
            "into": "on" if cast.holder.category == "tray" else "in",
        }

    def visit(self, tour: list[Furniture], at_stop: Callable[[], None]) -> None:
        """The tour starts in the robot's own room, so it does not matter whether that counts unvisited."""
        self._request(phrase(self.rng, "visit"))
        asked = len(self.robot.events)
        for surface in tour:
            self.robot.go(surface)
            seen = {event["room"] for event in self.robot.events[asked:] if event["verb"] == "navigate"}
            self._remaining["visit", "room"] = len(self.robot.layout.rooms) - len(seen)
            self._cut("visit")
            at_stop()

    def press_and_place(self) -> None:
        """Both tasks, in either order, and sometimes asked for in one breath."""
        jobs = [(self._ask_press, self._do_press), (self._ask_place, self._do_place)]
        self.rng.shuffle(jobs)
        together = self.rng.random() < 0.5
        if together:
            self._say(phrase(self.rng, "two_requests", a=jobs[0][0](), b=jobs[1][0]()))
        for ask, do in jobs:
            if not together:
                self._request(ask())
            do(together)

    def _ask_press(self) -> str:
        return self._press_clause(self._appliance, self.rng.randint(3, 6))

    def _press_clause(self, appliance: str, count: int) -> str:
        self._remaining["press", f"{appliance} button"] = count
        said = number(self.rng, count)
        times = "twice" if said == "two" else f"{said} times"
        return phrase(self.rng, "press", appliance=appliance, count=said, times=times)

    def _ask_place(self) -> str:
        self._remaining[self._place] = count = self.rng.randint(2, 3)
        return phrase(self.rng, "place", count=number(self.rng, count), **self._place_words)

    def _do_press(self, among_others: bool) -> None:
        self.robot.go(next(piece for piece in self.robot.layout.fixtures if piece.name == self._appliance))
        total = self._remaining[self._press]
        self._push(1)
        if self.rng.random() < 0.4:
            change = self.rng.choice([1, 2] if total < 5 else [-1, 1])
            self._remaining[self._press] += change
            topic = "new_total_press" if among_others else "new_total"
            self._say(
                phrase(self.rng, topic, count=number(self.rng, total + change), appliance=self._appliance)
            )
        self._push(self._remaining[self._press])
        # "Two more" comes only once the count is reached: any earlier, it could add to either number.
        if not among_others and self.rng.random() < 0.6:
            self._remaining[self._press] = count = self.rng.randint(2, 3)
            self._say(phrase(self.rng, "more_press", count=number(self.rng, count), time="times"))
            self._push(count)

    def _push(self, count: int) -> None:
        for _ in range(count):
            if self.rng.random() < 0.2:
                self.robot.report("press", object=self._press[1], room=self.robot.room, status="failed")
                self._cut("press")
            self.robot.report("press", object=self._press[1], room=self.robot.room)
            self._remaining[self._press] -= 1
            self._cut("press")

    def _do_place(self, among_others: bool) -> None:
        waiting, holder = list(self.cast.batch), self.cast.holder
        total = self._remaining[self._place]
        amend, undo, sidetrack = (self.rng.random() < chance for chance in (0.4, 0.6, 0.5))
        while self._remaining[self._place]:
            thing = min(waiting, key=lambda thing: self.robot.distance(thing.surface))
            self.robot.pick(thing)
            self._cut("place")
            self.robot.place_inside(thing, holder)
            waiting.remove(thing)
            self._remaining[self._place] -= 1
            if amend:
                amend = False
                self._remaining[self._place] += 1
                topic = "new_total_place" if among_others else "new_total"
                self._say(phrase(self.rng, topic, count=number(self.rng, total + 1), **self._place_words))
            if sidetrack:
                sidetrack = False
                self._ask_and_cancel()
            self._cut("place")
            if undo and self._remaining[self._place] == 1:
                undo = False
                self.robot.pick(thing)
                self.robot.place(thing, [holder.surface, *(other.surface for other in waiting)])
                waiting.append(thing)
                self._remaining[self._place] += 1
                self._cut("place")

    def _ask_and_cancel(self) -> None:
        self._request(self._press_clause(self._spare, self.rng.randint(2, 4)))
        self._cut("place")
        self._say(phrase(self.rng, "cancel", appliance=self._spare))
        del self._remaining["press", f"{self._spare} button"]

    def _request(self, clause: str) -> None:
        self._say(phrase(self.rng, "request", a=clause))

    def _say(self, text: str) -> None:
        self.robot.hear(spoken(self.rng, text))

    def _cut(self, verb: str) -> None:
        pending = {task: count for task, count in self._remaining.items() if count}
        if any(task[0] == verb for task in pending):
            self.cuts.append(Cut(self.robot.now + 0.2, verb, pending))
