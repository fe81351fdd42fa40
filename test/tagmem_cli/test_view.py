"""The viewer's pages, in a real browser."""

import json
import math
import shutil
import signal
import subprocess
import sys
from datetime import datetime
from itertools import combinations

import cv2
import numpy as np
import pytest
from playwright.sync_api import expect
from standin import StandIn
from story import did, heard, moved, saw, scene
from viewing import centre, opened, search, serving

from tagmem_cli.view.film import FILM
from tagmem_cli.view.page import ROWS
from tagmem_ros.memory import Action, Memory, Rule, Task
from tagmem_ros.store.grid import Grid
from tagmem_ros.store.log import Origin
from tagmem_ros.store.places import Places, Room, Surface
from tagmem_ros.store.records import Pose, Snapshot

JPEG = cv2.imencode(".jpg", scene(0, (48, 64)))[1].tobytes()
MARKUP = '"><b id=injected>bold</b>'
FLAT = Places(
    rooms=(Room(name="kitchen", polygon=((0, 0), (4, 0), (4, 3), (0, 3))), Room(name=MARKUP, point=(6, 1))),
    surfaces=(Surface(name="counter", position=(0.4, 1.5)), Surface(name="table", position=(3, 2))),
)


@pytest.fixture
def server(memory):
    """Beside a writer, as beside a running node."""
    memory.set_places(FLAT)
    with serving(memory.folder, memory.settings) as started:
        yield started


@pytest.fixture
def page(browser, server):
    with opened(browser, server) as page:
        yield page


def test_a_search_shows_the_answer_with_its_picture_history_and_place_on_the_plan(memory, page):
    expect(page.locator("#things")).to_contain_text("nothing known")
    saw(memory, 100, scene(1))
    did(memory, "pick", "mug", "counter", stamp=101)
    did(memory, "place", "mug", "table", stamp=110, pose=Pose(x=2, y=2))
    saw(memory, 111, scene(2))
    memory.flush()
    search(page, "Where is the mug?")
    expect(page.locator(".verdict")).to_contain_text("table")
    expect(page.locator("article img")).to_have_js_property("naturalWidth", 640)
    expect(page.locator(".history li")).to_contain_text(["table", "counter"])
    table = centre(page.locator(".surface:has-text('table') .top"))
    assert centre(page.locator(".drawing .match")) == pytest.approx(table, abs=1)
    assert centre(page.locator(".drawing .viewpoint"))[0] < table[0]
    expect(page.locator("form[method=post]")).to_have_count(0)

    search(page, "umbrella")
    expect(page.locator(".verdict b")).to_have_text("not found")
    page.go_back()
    expect(page.get_by_role("searchbox")).to_have_value("Where is the mug?")
    page.get_by_role("searchbox").fill("  ")
    page.keyboard.press("Enter")
    expect(page.locator("#answer")).to_contain_text("Type a name or a question")


def test_a_turned_map_lies_under_its_room(memory, page):
    chances = np.zeros((80, 60), np.int8)  # its rows run along -x, and its columns along y
    chances[14:26, 34:46] = 100  # the table
    with memory.batch():
        memory.recorder.append(Grid.of(chances, 0.05, Pose(x=4, y=0, yaw=math.pi / 2)))
        memory.beliefs.maps.refresh()
    page.reload()
    expect(page.locator(".legend")).to_contain_text("obstacle on the map")
    shapes = [page.locator(f".drawing .{part}").bounding_box() for part in ("map", "room")]
    assert shapes[0] == pytest.approx(shapes[1], abs=5)
    under_the_table = """async ([x, y]) => {
        const map = document.querySelector(".map");
        const cell = new DOMPoint(x, y).matrixTransform(map.getScreenCTM().inverse());
        const canvas = new OffscreenCanvas(60, 80).getContext("2d", {willReadFrequently: true});
        canvas.drawImage(map, 0, 0);
        return [cell.x, 5].map(column => canvas.getImageData(column, cell.y, 1, 1).data[3]);
    }"""
    wall, floor = page.evaluate(under_the_table, centre(page.locator(".surface:has-text('table') .top")))
    assert wall > 200 > floor


def test_twins_on_one_surface_have_a_dot_each_and_a_click_answers_about_that_one(memory, page):
    for number in range(5):
        did(memory, "place", "mug", "table" if number else "counter", "kitchen", instance=f"mug-{number}")
    page.reload()
    dots = page.locator(".drawing .dot").all()
    assert len(dots) == 5
    width = dots[0].bounding_box()["width"]
    assert min(math.dist(*pair) for pair in combinations(map(centre, dots), 2)) >= width - 1
    for part, number in (("#plan", 0), ("#plan", 3), ("#things", 2)):
        page.locator(f"{part} [data-object=mug-{number}]").click()
        expect(page.locator(".facts code")).to_have_text(f"mug-{number}")
    page.goto(page.url.replace("mug-2", "mug"))
    expect(page.locator(".verdict")).to_contain_text("holds no object")


def test_a_long_history_says_that_it_is_cut_and_shows_the_rest(memory, page):
    for number in range(ROWS + 2):
        did(memory, "place", "mug", ("table", "counter")[number % 2], "kitchen", instance="mug-1")
    search(page, "mug")
    expect(page.locator(".history li")).to_have_count(ROWS)
    page.locator("#answer").get_by_role("link", name="Show earlier").click()
    expect(page.locator(".history li")).to_have_count(ROWS + 2)
    expect(page.locator("#answer .more")).to_have_count(0)


def test_tasks_name_their_targets_rooms_and_rules_tell_what_is_out_of_place(memory, page):
    moved(memory, "fork", "table", "counter")
    heard(memory, "Put the fork back", "Forks go on the table")
    memory.declare(tasks=[Task(verb="place", object="cup", target="counter", room="kitchen", total=3)])
    page.reload()
    tasks = ["fork → table in the kitchen 0 of 1", "cup → counter in the kitchen 0 of 3"]
    expect(page.locator("#tasks li")).to_contain_text(tasks)
    expect(page.locator("#rules")).to_contain_text("table")
    page.get_by_role("link", name="out of place").click()
    expect(page.locator(".verdict")).to_contain_text("belongs on the table")


def test_the_filmstrip_moves_both_ways_and_skips_no_camera_that_shares_a_stamp(memory, page):
    with memory.batch():
        for number in range(FILM + 3):
            shot = Snapshot(stamp=3600 + number // 2, camera=f"c{number}", width=8, height=6, reason="period")
            memory.recorder.append(shot, JPEG)
    page.reload()
    times = page.locator("#film time")
    expect(times.last).to_have_text(f"1:00:{(FILM + 2) // 2:02}")
    latest = times.all_inner_texts()
    page.get_by_role("link", name="Earlier").click()
    expect(times).to_have_text(["1:00:00", "1:00:00", "1:00:01"])
    page.get_by_role("link", name="Later").click()
    expect(times).to_have_text(latest)
    expect(page.get_by_role("link", name="Later")).to_have_count(0)


@pytest.mark.parametrize("width", [390, 1280])
def test_a_picture_shows_its_time_place_and_box_and_leads_to_its_neighbours(browser, flat, width):
    flat.now = 1.7e9
    flat.put("mug", "counter", along=0.2)
    flat.visit("table", "counter", "desk")
    (match,) = flat.ask("mug").matches
    with serving(flat.memory.folder, flat.memory.settings) as server, opened(browser, server, width) as page:
        page.route("**/*.jpg", lambda route: route.fulfill(body=JPEG))  # the flat's pictures are no JPEGs
        page.locator("#plan :is(.thing, .heap):visible").click()
        expect(page.locator(".verdict")).to_contain_text("counter")
        assert page.evaluate("document.documentElement.scrollWidth") == width
        page.locator("article .picture").click()
        expect(page.locator("#about")).to_contain_text("counter in the kitchen")
        expect(page.locator("#about")).to_contain_text(f"{datetime.fromtimestamp(match.stamp):%Y-%m-%d %X}")
        assert page.evaluate("document.documentElement.scrollWidth") == width
        box, picture = (page.locator(f"#picture {part}").bounding_box() for part in (".box", ".picture"))
        drawn = [box["x"] - picture["x"], box["y"] - picture["y"], box["width"], box["height"]]
        assert np.multiply(drawn, 640 / picture["width"]) == pytest.approx(match.box, abs=1)
        page.keyboard.press("ArrowRight")
        expect(page.locator("#about")).to_contain_text("desk in the office")
        expect(page.get_by_role("link", name="Next")).to_have_count(0)
        page.get_by_role("link", name="Previous").click()
        expect(page.locator("#picture .box")).to_have_text("mug")


def test_the_places_to_try_have_the_planners_probabilities_and_are_a_few_tabs_from_the_top(memory, page):
    for number in range(30):
        did(memory, "place", f"toy {number}", "table", "kitchen")
    for surface in ("counter", "table", "counter", "table"):
        did(memory, "see", "mug", surface, "kitchen", instance="mug-1")
    answer = memory.find("mug")
    search(page, "mug")
    offered = [*answer.matches, *answer.alternatives]
    expect(page.locator("#tries li")).to_contain_text(["on the table", "on the counter"])
    chances = page.locator("#tries meter").evaluate_all("all => all.map(each => each.value)")
    assert chances == pytest.approx([each.confidence for each in offered])
    expect(page.locator(".drawing .try")).to_have_text(["#1", "#2"])
    for _ in range(4):
        page.keyboard.press("Tab")
    expect(page.locator("#answer :focus")).to_have_count(1)


def test_a_place_tells_when_it_was_looked_at_and_has_its_own_pictures_under_a_new_name(browser, flat):
    flat.visit("table", "desk")
    assert flat.memory.catch_up(60)
    flat.memory.name("galley", room="kitchen")
    with serving(flat.memory.folder, flat.memory.settings) as server, opened(browser, server) as page:
        page.route("**/*.jpg", lambda route: route.fulfill(body=JPEG))
        expect(page.locator("#things dt .looked")).to_have_text(
            ["never looked at", "looked at 20 s ago", "looked at 0 s ago"]
        )
        flat.visit("counter")
        assert flat.memory.catch_up(60)
        page.locator("#things").get_by_role("link", name="galley").click()
        expect(page.locator("#film li .quiet")).to_have_text(["galley, table", "galley, counter"])
        page.locator("#place").get_by_role("link", name="table").click()
        expect(page.locator("#film li .quiet")).to_have_text(["galley, table"])


def test_on_a_phone_all_that_takes_a_tap_is_large_enough_and_a_crowd_is_one_dot(browser, memory, server):
    for number in range(20):
        did(memory, "place", "mug", "table", "kitchen", instance=f"mug-{number}")
    smallest = """all => Math.min(...all.filter(each => getComputedStyle(each).pointerEvents != "none")
        .flatMap(each => [each.getBoundingClientRect().width, each.getBoundingClientRect().height]))"""
    with opened(browser, server, 390) as page:
        page.locator(".heap", has_text="20 things").click()
        expect(page.locator("#place .chip")).to_have_count(20)
        page.locator("#place .chip").first.click()
        expect(page.locator(".verdict")).to_contain_text("mug")
        assert page.locator("a[href]:visible:not(:has(.room-name))").evaluate_all(smallest) >= 24
        assert page.locator(":is(button, input, .button, .chip):visible").evaluate_all(smallest) >= 44


def test_a_question_about_no_object_is_put_to_ask_and_never_to_the_model(browser, memory):
    did(memory, "place", "mug", "table", "kitchen")
    with StandIn() as model:
        settings = memory.settings.updated(model.settings() | {"find.effort": "model"})
        with serving(memory.folder, settings) as server, opened(browser, server) as page:
            for question in ("What did you do today?", "Why is the sky blue?"):
                assert memory.find(question).status == "not_understood"
                search(page, question)
                expect(page.locator(".verdict")).to_contain_text(memory.ask(question).answer)
    assert not model.requests


def test_pictures_that_wait_for_indexing_are_warned_of(browser, flat):
    flat.memory.indexer.close()
    flat.visit("table", "desk")
    with serving(flat.memory.folder, flat.memory.settings) as server, opened(browser, server) as page:
        expect(page.locator("#backlog")).to_contain_text("2 pictures still wait")


def test_what_another_robot_reported_bears_its_name(memory, page):
    report = Action(stamp=50, verb="place", object="mug", surface="table", room="kitchen")
    with memory.batch():
        memory.beliefs.revisit(memory.log.insert(report, None, None, Origin("rover", 7)), report.stamp)
    search(page, "mug")
    for part in (".facts", ".history", "#reports"):
        expect(page.locator(part)).to_contain_text("rover")


def test_markup_in_names_stays_text(memory, page):
    moved(memory, MARKUP, "counter", MARKUP, room=MARKUP)
    memory.declare(tasks=[Task(verb=MARKUP, object=MARKUP)], rules=[Rule(object=MARKUP, room=MARKUP)])
    search(page, MARKUP)
    expect(page.get_by_role("searchbox")).to_have_value(MARKUP)
    for part in ("#plan", "#things", "#tasks", "#rules"):
        expect(page.locator(part)).to_contain_text(MARKUP)
    expect(page.locator("#injected")).to_have_count(0)


def test_a_deleted_store_is_served_no_more_and_its_successor_is(browser, memory, server):
    moved(memory, "fork", "table", "counter")
    memory.close()
    with browser.new_page() as page:
        page.goto(server.url)
        expect(page.locator("#things")).to_contain_text("fork")
        shutil.rmtree(memory.folder)
        assert page.reload().status == 503
        expect(page.locator("#error")).to_contain_text(f"no memory in {memory.folder}")
        with Memory(memory.folder, memory.settings) as successor:
            moved(successor, "spoon", "table", "counter")
            page.reload()
        expect(page.locator("#things .chip")).to_have_text(["spoon"])


def test_a_port_in_use_gets_one_line(server, memory, tagmem):
    status, _, complaint = tagmem("view", "--db", memory.folder, "--port", server.server_port)
    assert (status, "--port chooses another" in complaint) == (2, True)


def test_the_command_prints_its_address_and_ends_on_ctrl_c(browser, memory):
    command = [sys.executable, "-m", "tagmem_cli", "view", "--db", memory.folder, "--port", "0", "--json"]
    with subprocess.Popen([*command, "--set", "vision.enabled=false"], stdout=subprocess.PIPE) as process:
        try:
            with browser.new_page() as page:
                page.goto(json.loads(process.stdout.readline())["url"])
                expect(page.locator("#plan")).to_contain_text("Nothing has a position")
                expect(page.locator("#status")).to_contain_text("read-only")
        finally:
            process.send_signal(signal.SIGINT)
    assert process.returncode == 130
