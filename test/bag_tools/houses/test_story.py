import math
from collections import Counter
from itertools import combinations
from random import Random

import shapely

from bag_tools.houses import models
from bag_tools.houses.catalogue import CATALOGUE
from bag_tools.houses.robot import SLIGHT_DRIFT, localise
from bag_tools.houses.story import draw_story


def test_same_seed_gives_the_same_events_and_questions(stories, ask):
    again = draw_story(0)
    assert again.events("a") == stories[0].events("a") != stories[1].events("a")
    assert again.robot.poses == stories[0].robot.poses
    assert ask(again) == ask(stories[0])


def test_every_model_of_the_catalogue_is_in_the_libraries():
    assert len(CATALOGUE.objects) >= 50
    for section in (CATALOGUE.objects, CATALOGUE.containers, CATALOGUE.surfaces, CATALOGUE.fixtures):
        for kind in section.values():
            assert all(models.real_size(model).min() > 0 for model in kind.models)


def test_a_house_has_the_promised_size(stories):
    for story in stories.values():
        surfaces = story.layout.surfaces
        assert 3 <= len(story.layout.rooms) <= 5
        assert 8 <= len({(surface.room, surface.name) for surface in surfaces}) == len(surfaces) <= 14
        assert max(Counter(surface.name for surface in surfaces).values()) > 1
        assert 3 * sum(thing.small for thing in story.things) >= len(story.things) >= 25
        assert 300 <= story.robot.now <= 600


def test_robot_stops_at_three_surfaces_in_four(stories):
    for story in stories.values():
        stops = {
            (e["room"], e["surface"]) for e in story.events("a") if e["verb"] == "navigate" and "surface" in e
        }
        assert 0.7 <= len(stops) / len(story.layout.surfaces) <= 0.8


def test_robot_drives_through_no_wall_or_furniture(stories):
    for story in stories.values():
        layout = story.layout
        obstacles = [piece.footprint() for piece in layout.surfaces + layout.fixtures]
        obstacles += [wall for room in layout.rooms for wall in layout.walls(room)]
        path = shapely.LineString([pose[:2] for pose in story.robot.poses])
        assert not shapely.intersects(path, obstacles).any()


def test_things_rest_on_their_surface_and_apart(stories):
    for story in stories.values():
        for t in range(0, story.robot.now, 60):
            outlines = []
            for thing in story.things:
                if (stay := thing.stay(t)).surface and not stay.container:
                    (at, _), (x, y, _) = thing.position(t), thing.size
                    corners = [
                        at.ahead(i * x / 2, j * y / 2) for i, j in ((1, 1), (1, -1), (-1, -1), (-1, 1))
                    ]
                    outlines.append(shapely.Polygon(corners))
                    assert stay.surface.footprint().contains(outlines[-1])
            assert not any(a.intersects(b) for a, b in combinations(outlines, 2))


def test_peoples_unreported_moves_happen_in_other_rooms_and_leave_no_event(stories):
    for story in stories.values():
        logged = {(event["t"], event.get("object")) for event in story.events("a")}
        for thing in [*story.strays, *story.cast.unreported_habit]:
            before, after = thing.stays[-2:]
            assert after.mover == "person"
            assert (after.start, thing.category) not in logged
            robot = shapely.Point(story.robot.poses[int(after.start)][:2])
            assert not any(story.layout.rooms[stay.surface.room].contains(robot) for stay in (before, after))


def test_twins_differ_only_in_the_rules_that_they_hear(stories):
    for story in stories.values():
        differing = [(a, b) for a, b in zip(story.events("a"), story.events("b"), strict=True) if a != b]
        assert [a["text"] for a, _ in differing] == [rule.texts["a"] for rule in story.rules]
        assert all(a["verb"] == "instruct" and a["t"] == b["t"] for a, b in differing)


def test_reported_poses_are_a_few_centimetres_off(stories):
    poses = stories[0].robot.poses
    errors = [
        math.dist(a[:2], b[:2]) for a, b in zip(poses, localise(Random(0), poses, SLIGHT_DRIFT), strict=True)
    ]
    assert 0.03 < sum(errors) / len(errors) < 0.08


def test_density_adds_events(stories):
    assert len(draw_story(0, density=5).events("a")) > 1.5 * len(stories[0].events("a"))
