"""The questions about a story. One that needs a picture is asked only if some frame shows it clearly.

find     target: the robot moved it. distractor: it was only seen, and maybe `moved` by a person.
         multi: both of a pair. contained: it is in something that was moved. absent: there is none.
restore  its earlier place, after a move by the robot (self) or by a person (other)
resume   the open tasks, amid failed presses, changed counts and a tour (press, place, visit)
routine  its home, by a spoken rule (heard), three placings (observed), or for a list (multi, mixed)
recall   where the robot put it, asked before it moves again

`pixels` is the object's largest visible area at the answer's place. `shown` says whether an observed rule was
shown by the `robot`, by a person's `reported` placings, or only in `pixels`.
"""

from collections.abc import Iterator
from random import Random
from typing import Any

from inflection import pluralize

from bag_tools.houses.layout import Furniture
from bag_tools.houses.rules import TWINS, rule_for
from bag_tools.houses.sightings import Sightings
from bag_tools.houses.story import Story
from bag_tools.houses.things import Thing
from bag_tools.houses.wording import about, phrase

Question = dict[str, Any]
CUTS = 3  # for each verb
BOXES = 3


def draw_questions(story: Story, sightings: Sightings, seed: int, twin: str) -> list[Question]:
    """Twin b gets only the questions that its rules answer differently, in the words that twin a gets."""
    examiner = _Examiner(story, sightings, Random(f"{seed}/questions"))
    house = f"house_{seed}{'_cluttered' if story.cluttered else ''}"
    paired = [q | {"pair": f"{house}_p{n:02}"} for n, q in enumerate(examiner.heard(twin))]
    others = [examiner.observed(), examiner.find(), examiner.restore(), examiner.resume(), examiner.recall()]
    questions = paired + [question for family in others if twin == TWINS[0] for question in family]
    return [{"id": f"q{n:02}", **question} for n, question in enumerate(questions)]


class _Examiner:
    def __init__(self, story: Story, sightings: Sightings, rng: Random) -> None:
        self.story, self.cast, self.sightings, self.rng = story, story.cast, sightings, rng

    def find(self) -> Iterator[Question]:
        cast, rng = self.cast, self.rng
        for thing in [*self.story.carried, cast.carrier, cast.robot_habit[0]]:
            if thing.stays[-1].mover == "robot":
                topic = "find_moved" if rng.random() < 0.3 else "find"
                yield self._now("target", about(rng, topic, thing), thing)
        for thing in (cast.twins[0][0], cast.look_alikes[0][0]):
            question = self._now("target", about(rng, "find_moved", thing, thing.category), thing)
            question["truth"][0]["object"] = thing.category
            yield question
        for thing in cast.contents:
            yield self._now("contained", about(rng, "find", thing), thing)
        painted = [thing for pair in cast.look_alikes for thing in pair]
        for thing in [*cast.singles, *cast.robot_habit[3:], *cast.reported_habit[3:], *painted]:
            in_the_log = thing is self.story.fumbled or thing.stays[-1].mover == "robot"
            if not in_the_log and self._locatable(thing):
                yield self._now("distractor", about(rng, "find", thing), thing) | {
                    "moved": len(thing.stays) > 1
                }
        for twins in [*cast.twins, cast.look_alikes[1]]:
            if all(map(self._locatable, twins)):
                name = twins[0].category
                question = self._now(
                    "multi", phrase(rng, "find_all", object=name, objects=pluralize(name)), *twins
                )
                yield question | {"truth": [item | {"object": name} for item in question["truth"]]}
        for thing in cast.absent:
            yield _question("find", "absent", about(rng, "find", thing), [])

    def restore(self) -> Iterator[Question]:
        for thing in [*self.story.carried, self.cast.carrier, self.cast.robot_habit[1], *self.story.strays]:
            rests = [index for index, stay in enumerate(thing.stays) if stay.surface]
            if len(rests) < 2 or not self._locatable(thing):
                continue
            kind = "self" if thing.stays[-1].mover == "robot" else "other"
            asked = [(self.rng.choice(["previous", f"previous_{kind}"]), rests[-2])]
            if len(rests) > 2:
                asked.append(("original", 0))
            elif self.rng.random() < 0.25:
                asked = [("original", 0)]
            for topic, stay in asked:
                if self.sightings.show_clearly(thing, stay):
                    yield self._placed("restore", kind, about(self.rng, topic, thing), [(thing, stay)])

    def recall(self) -> Iterator[Question]:
        """Asked just before the thing is next moved, or at the end."""
        for thing in [*self.story.carried, self.story.strays[0], self.cast.robot_habit[2]]:
            placings = [i for i, stay in enumerate(thing.stays) if stay.surface and stay.mover == "robot"]
            if placings:
                stay = self.rng.choice(placings)
                question = self._placed("recall", "place", about(self.rng, "recall", thing), [(thing, stay)])
                if later := thing.stays[stay + 1 :]:
                    question["t"] = round(later[0].start - 0.3, 1)
                yield question

    def resume(self) -> Iterator[Question]:
        for verb in ("press", "place", "visit"):
            cuts = [cut for cut in self.story.tasks.cuts if cut.verb == verb]
            for cut in sorted(self.rng.sample(cuts, min(CUTS, len(cuts)))):
                truth = [{"verb": v, "object": o, "remaining": n} for (v, o), n in cut.pending.items()]
                yield _question("resume", verb, phrase(self.rng, "resume"), truth) | {"t": cut.t}

    def observed(self) -> Iterator[Question]:
        cast = self.cast
        asked = [("robot", thing) for thing in cast.robot_habit[3:]]
        asked += [("reported", thing) for thing in cast.reported_habit[3:]]
        if all(
            self.sightings.show_clearly(thing, stay) for thing in cast.unreported_habit for stay in (0, 1)
        ):
            asked.append(("pixels", cast.unreported_habit[0]))
        for shown, thing in asked:
            truth = [_item(thing.category, self.story.habits[shown])]
            yield _question("routine", "observed", about(self.rng, "belongs", thing), truth) | {
                "shown": shown
            }

    def heard(self, twin: str) -> Iterator[Question]:
        cast, rng = self.cast, self.rng
        rules = {thing: rule for thing in cast.singles if (rule := rule_for(self.story.rules, thing))}
        homes = {thing: rule.places[twin] for thing, rule in rules.items()}
        for thing in {rule.subject: thing for thing, rule in rules.items()}.values():
            yield _question(
                "routine", "heard", about(rng, "belongs", thing), [_item(thing.name, homes[thing])]
            )

        def listed(kind: str, query: str, things: list[Thing]) -> Question:
            return _question("routine", kind, query, [_item(thing.name, homes[thing]) for thing in things])

        def misplaced_on(surface: Furniture) -> list[Thing]:
            here = [thing for thing in rules if thing.surface == surface]
            return [t for t in here if all(home.name != surface.name for home in rules[t].places.values())]

        fullest = max(self.story.layout.surfaces, key=lambda surface: len(misplaced_on(surface)))
        if len(things := misplaced_on(fullest)) > 1:
            yield listed("multi", phrase(rng, "clear", surface=fullest.name, **_list(things)), things)
        for repeats in (0, 1):
            things = rng.sample(list(rules), 3 - repeats)
            things += [thing for thing in things if not thing.kind.plural][-1:] * repeats
            yield listed("multi", phrase(rng, "belong_list", **_list(things)), things)
        for shown, habit in (("robot", cast.robot_habit), ("reported", cast.reported_habit)):
            things = [*rng.sample(list(rules), rng.randint(1, 2)), rng.choice(habit[3:])]
            homes[things[-1]] = self.story.habits[shown]
            rng.shuffle(things)
            yield listed("mixed", phrase(rng, "belong_list", **_list(things)), things)

    def _locatable(self, thing: Thing) -> bool:
        """The robot put it where it is, or saw it there."""
        return thing.stays[-1].mover == "robot" or self.sightings.show_clearly(thing, len(thing.stays) - 1)

    def _now(self, kind: str, query: str, *things: Thing) -> Question:
        return self._placed("find", kind, query, [(thing, len(thing.stays) - 1) for thing in things])

    def _placed(self, family: str, kind: str, query: str, stays: list[tuple[Thing, int]]) -> Question:
        """A question whose answer is these stays of these things, with the evidence that scoring needs."""
        truth = [
            _item(thing.name, surface) | _body(thing, stay)
            for thing, stay in stays
            if (surface := thing.stays[stay].surface)
        ]
        seen = [self.sightings.during(thing, stay) for thing, stay in stays]
        best = [
            sorted(views.items(), key=lambda view: (not view[1].clear, -view[1].pixels)) for views in seen
        ]
        return _question(family, kind, query, truth) | {
            "pixels": min(max((view.pixels for view in views.values()), default=0) for views in seen),
            "small": stays[0][0].small,
            "frames": [sorted(views) for views in seen],
            "boxes": [{str(t): view.box for t, view in views[:BOXES]} for views in best],
        }


def _question(family: str, kind: str, query: str, truth: list[dict[str, Any]]) -> Question:
    return {"family": family, "kind": kind, "query": query, "truth": truth}


def _item(name: str, surface: Furniture) -> dict[str, Any]:
    return {"object": name, "room": surface.room, "surface": surface.name}


def _body(thing: Thing, stay: int) -> dict[str, Any]:
    """Its centre in the map, and its longest side."""
    position = thing.position(thing.stays[stay].start)
    assert position
    centre = (*position[0][:2], position[1] + thing.size[2] / 2)
    return {"position": [round(float(each), 3) for each in centre], "size": round(float(max(thing.size)), 3)}


def _list(things: list[Thing]) -> dict[str, str]:
    names = [thing.name for thing in things]
    the = [f"the other {name}" if name in names[:i] else f"the {name}" for i, name in enumerate(names)]
    return {"items": ", ".join(names), "the_items": f"{', '.join(the[:-1])} and {the[-1]}"}
