import json
import signal
import subprocess
import sys
import threading
from http.client import HTTPConnection

import pytest
from playwright.sync_api import expect
from story import did, heard, moved, saw, scene

from tagmem_cli.view.page import FILM
from tagmem_cli.view.server import Viewer
from tagmem_ros.facts.places import Places, Room, Surface
from tagmem_ros.facts.records import Pose
from tagmem_ros.memory import Memory, Rule, Task

MARKUP = '"><b id=injected>bold</b>'
FLAT = Places(
    rooms=(Room(name="kitchen", polygon=((0, 0), (4, 0), (4, 3), (0, 3))), Room(name=MARKUP, point=(6, 1))),
    surfaces=(Surface(name="counter", position=(0.3, 1.5)), Surface(name="table", position=(3, 2))),
)


@pytest.fixture
def viewer(memory):
    """Beside a writer, as beside a running node."""
    memory.set_places(FLAT)
    with Memory(memory.store.folder, memory.settings, readonly=True) as reader, Viewer(reader, 0) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def page(browser, viewer):
    """It must ask nobody else for anything, and raise no error."""
    page, trouble = browser.new_page(), []
    page.on("request", lambda request: request.url.startswith(viewer.url) or trouble.append(request.url))
    page.on("console", lambda message: trouble.append(message.text))
    page.goto(viewer.url)
    yield page
    page.close()
    assert not trouble


def search(page, query):
    page.get_by_role("searchbox").fill(query)
    page.keyboard.press("Enter")
    expect(page).to_have_title(f"{query} · tagmem")


def test_a_search_shows_the_answer_with_its_picture_timeline_and_place_on_the_plan(memory, page):
    expect(page.locator("#things")).to_contain_text("None yet")
    saw(memory, 100, scene(1))
    did(memory, "pick", "mug", "counter", stamp=101)
    did(memory, "place", "mug", "table", stamp=110, pose=Pose(x=2, y=2))
    saw(memory, 111, scene(2))
    memory.flush()
    search(page, "Where is the mug?")
    expect(page.locator(".verdict")).to_contain_text("table")
    expect(page.locator("article > .picture img")).to_have_js_property("naturalWidth", 640)
    expect(page.locator(".timeline li")).to_contain_text(["counter", "table"])
    ring, table = (
        page.locator(part).bounding_box() for part in (".match", ".surface:has-text('table') rect")
    )
    assert ring["x"] + ring["width"] / 2 == pytest.approx(table["x"] + table["width"] / 2, abs=1)
    assert page.locator(".viewpoint").bounding_box()["x"] < table["x"]
    search(page, "umbrella")
    expect(page.locator(".verdict b")).to_have_text("not found")


def test_it_lists_things_tasks_and_rules_and_pages_through_the_snapshots(memory, page):
    for number in range(FILM + 3):
        saw(memory, 10 + 5 * number, scene(number, (48, 64)))
    moved(memory, "fork", "table", "counter")
    heard(memory, "Press the bell three times", "Forks go on the table")
    did(memory, "press", "bell")
    memory.flush()
    page.reload()
    expect(page.locator("#tasks")).to_contain_text("1 of 3")
    expect(page.locator("#rules")).to_contain_text("table")
    page.locator("#things").get_by_role("link", name="fork").click()
    expect(page.locator(".verdict")).to_contain_text("counter")
    expect(page.locator("#film img")).to_have_count(FILM)
    page.get_by_role("link", name="earlier").click()
    expect(page.locator("#film img")).to_have_count(memory.status()["snapshots"] - FILM)


def test_markup_in_names_stays_text(memory, page):
    moved(memory, MARKUP, "counter", MARKUP, room=MARKUP)
    memory.declare(tasks=[Task(verb=MARKUP, object=MARKUP)], rules=[Rule(object=MARKUP, room=MARKUP)])
    search(page, MARKUP)
    expect(page.get_by_role("searchbox")).to_have_value(MARKUP)
    for part in ("#plan", "#tasks", "#rules"):
        expect(page.locator(part)).to_contain_text(MARKUP)
    expect(page.locator("#injected")).to_have_count(0)


@pytest.mark.parametrize(
    ("method", "path", "host", "status"),
    [
        ("GET", "/", "localhost:9000", 200),
        ("GET", "/", "elsewhere.test", 403),
        ("POST", "/", "localhost", 501),
        ("GET", "/images/999.jpg", "localhost", 404),
        ("GET", "/view.html", "localhost", 404),
        ("GET", "/?until=soon", "localhost", 400),
    ],
)
def test_it_only_shows_its_page_and_only_to_this_machine(viewer, method, path, host, status):
    connection = HTTPConnection(*viewer.server_address)
    connection.request(method, path, headers={"Host": host})
    assert (viewer.server_address[0], connection.getresponse().status) == ("127.0.0.1", status)
    connection.close()


def test_a_port_in_use_gets_one_line(viewer, memory, tagmem):
    status, _, complaint = tagmem("view", "--db", memory.store.folder, "--port", viewer.server_port)
    assert (status, "--port chooses another" in complaint) == (2, True)


def test_the_command_prints_its_address_and_ends_on_ctrl_c(browser, memory):
    command = [
        sys.executable,
        "-m",
        "tagmem_cli",
        "view",
        "--db",
        memory.store.folder,
        "--port",
        "0",
        "--json",
    ]
    with subprocess.Popen([*command, "--set", "vision.enabled=false"], stdout=subprocess.PIPE) as process:
        try:
            with browser.new_page() as page:
                page.goto(json.loads(process.stdout.readline())["url"])
                expect(page.locator("#plan")).to_contain_text("Nothing has a position")
        finally:
            process.send_signal(signal.SIGINT)
    assert process.returncode == 130
