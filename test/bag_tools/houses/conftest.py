import pytest

from bag_tools.houses.questions import draw_questions
from bag_tools.houses.sightings import Sighting, Sightings
from bag_tools.houses.story import draw_story

SEEDS = range(4)
PLAIN_VIEW = Sighting(box=(0, 0, 60, 60), pixels=2000, whole=1.0, contrast=80)


@pytest.fixture(scope="session")
def stories():
    return {seed: draw_story(seed) for seed in SEEDS}


@pytest.fixture(scope="session")
def ask():
    """A story's questions, as if each stop at a surface gave `view` of all that is on it."""

    def ask(story, twin="a", view=PLAIN_VIEW):
        sightings = Sightings({thing: {} for thing in story.things})
        for event in story.robot.events:
            for thing in story.things:
                surface = thing.stay(t := int(event["t"]) + 1).surface
                here = surface and (surface.room, surface.name) == (event.get("room"), event.get("surface"))
                if here and event.get("actor") != "person":
                    sightings[thing][t] = view
        return draw_questions(story, sightings, 0, twin)

    return ask


@pytest.fixture(scope="session")
def cluttered():
    return {seed: draw_story(seed, cluttered=True) for seed in SEEDS[:2]}
