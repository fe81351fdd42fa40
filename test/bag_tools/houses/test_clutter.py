import copy
import math
from itertools import combinations
from random import Random

import numpy as np
import pytest
import shapely

from bag_tools.houses.camera import studio
from bag_tools.houses.catalogue import CATALOGUE
from bag_tools.houses.robot import LASTING_DRIFT, SLIGHT_DRIFT, localise
from bag_tools.houses.scene import add_model, lit_scene
from bag_tools.houses.things import Stay, Thing


def outline(thing, t):
    at, _ = thing.position(t)
    x, y = thing.size[0] / 2, thing.size[1] / 2
    return shapely.Polygon([at.ahead(*corner) for corner in ((-x, -y), (x, -y), (x, y), (-x, y))])


def test_clutter_changes_no_event_and_no_truth(stories, cluttered, ask):
    for seed, story in cluttered.items():
        assert story.events("a") == stories[seed].events("a")
        assert [q["truth"] for q in ask(story)] == [q["truth"] for q in ask(stories[seed])]


def test_clutter_outnumbers_the_cast_at_all_times(cluttered):
    for story in cluttered.values():
        for t in range(0, story.robot.now, 50):
            assert sum(bool(thing.position(t)) for thing in story.clutter) > len(story.things)


def test_clutter_is_no_kin_of_anything_asked_for_but_in_another_colour(cluttered):
    for story in cluttered.values():
        asked = [thing for thing in story.things + story.cast.absent if thing.category in CATALOGUE.objects]
        kin = {CATALOGUE.kin(thing.category) for thing in asked}
        pair = story.cast.look_alikes[0]
        assert any(thing.colour for thing in story.clutter)
        for thing in story.clutter:
            if thing.colour:
                assert thing.category == pair[0].category
                assert thing.colour not in {each.colour for each in pair}
            else:
                assert thing.category in CATALOGUE.props or CATALOGUE.kin(thing.category) not in kin


def test_props_have_names_of_their_own_and_resemble_real_objects():
    kinds = CATALOGUE.objects | CATALOGUE.containers
    assert not CATALOGUE.props.keys() & {each for name, kind in kinds.items() for each in (name, *kind.also)}
    assert {name for kind in CATALOGUE.props.values() for name in kind.resembles} <= kinds.keys()


def test_clutter_stays_on_its_surface_and_touches_nothing(cluttered):
    story = cluttered[0]
    for t in range(0, story.robot.now, 40):
        there = [thing for thing in story.things + story.clutter if thing.position(t)]
        outlines = {thing: outline(thing, t) for thing in there if not thing.stay(t).container}
        for thing in set(there) & set(story.clutter):
            assert thing.surface.footprint().contains(outlines[thing])
        assert (
            shapely.union_all(list(outlines.values())).area
            > sum(shapely.area(list(outlines.values()))) - 1e-9
        )


def test_clutter_comes_and_goes_only_while_the_robot_is_in_another_room(cluttered):
    story = cluttered[0]
    changes = [(s.start, t.surface.room) for t in story.clutter for s in t.stays if 0 < s.start < math.inf]
    assert changes
    for t, room in changes:
        assert not story.layout.rooms[room].contains(shapely.Point(story.robot.poses[t][:2]))


def test_obstacles_keep_clear_of_the_robot_and_the_furniture(cluttered):
    for story in cluttered.values():
        path = shapely.LineString([pose[:2] for pose in story.robot.poses])
        obstacles = [piece for piece in story.layout.fixtures if piece.name in CATALOGUE.obstacles]
        assert min(piece.footprint().distance(path) for piece in obstacles) > 0.29
        floors = [piece.footprint() for piece in story.layout.surfaces + story.layout.fixtures]
        assert not any(a.intersects(b) for a, b in combinations(floors, 2))


def test_copies_of_a_model_share_materials_unless_painted():
    spec, counts = lit_scene(), []
    for paint in (None, None, (1, 0, 0)):
        add_model(spec, spec.worldbody.add_body(), "cc0/ruler", (0.3, 0.03, 0.01), paint)
        counts.append(len(spec.materials))
    assert counts[0] == counts[1] < counts[2]


def test_lasting_drift_is_larger_and_still_within_a_surface(stories):
    poses = stories[0].robot.poses
    slight, lasting = (
        np.hypot(*(np.array(localise(Random(0), poses, drift)) - poses)[:, :2].T)
        for drift in (SLIGHT_DRIFT, LASTING_DRIFT)
    )
    assert 1.5 * slight.mean() < lasting.mean() < lasting.max() < 0.4


def test_clutter_in_front_of_a_thing_makes_it_unclear_though_its_box_is_whole(stories):
    story, thing = copy.copy(stories[0]), stories[0].cast.carrier
    t, stay = int(thing.stays[1].start), thing.stays[0]
    along, across = thing.reach(stay.spot.yaw)
    spot = stay.spot._replace(y=stay.spot.y - across, yaw=0)
    screen = Thing("speaker", "cc0/speaker2", stays=[Stay(0, stay.surface, spot)])
    screen.size = (0.6 * along, 0.01, 0.5)
    story.things, story.cluttered, seen = [thing], True, []
    for clutter in ([], [screen]):
        story.clutter = clutter
        with studio(story, 0) as house:
            seen.append(house.shoot(t).sightings[thing])
    assert seen[1].box == pytest.approx(seen[0].box, abs=12)
    assert seen[0].clear and not seen[1].clear
