"""The edits that the viewer and the MCP server make, with and without a node, and their guards."""

import io
import math
import re
import shutil
import signal
import threading
from contextlib import closing
from functools import partial
from http.client import HTTPConnection
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlencode

import cv2
import pytest
from PIL import Image
from playwright.sync_api import expect
from story import saw, scene
from viewing import opened, serving

from tagmem_cli.edits import Edits
from tagmem_cli.view.site import Site
from tagmem_ros.errors import TagmemError
from tagmem_ros.memory import Action, Memory
from tagmem_ros.store.records import Naming, Teaching

MUG = Action(stamp=100, verb="place", object="mug", surface="table", room="kitchen", position=(1, 2, 0.7))


@pytest.fixture
def settings(tmp_path, plain_settings):
    return plain_settings.updated({"db": str(tmp_path / "db")})


@pytest.fixture
def server(settings):
    """With edits on, over a store that nobody holds."""
    with Memory(settings=settings) as memory:
        memory.record(
            Action(stamp=90, verb="see", object="mug", surface="shelf", room="kitchen", instance="m")
        )
        memory.record(MUG.model_copy(update={"instance": "m"}))
    with serving(settings.db, settings, may_edit=True) as started:
        yield started


def rooms_of_mugs(settings):
    with Memory(settings=settings, readonly=True) as reader:
        return [match.room for match in reader.find("mug").matches]


def rename(page, name):
    page.locator("[action='/name']").get_by_role("textbox").fill(name)
    page.keyboard.press("Enter")


def request(server, method, path, form=None, **headers):
    with closing(HTTPConnection(*server.server_address)) as connection:
        headers = {
            "Host": "localhost:9000",
            "Origin": "http://localhost:9000",
            "Cookie": server.cookie,
        } | headers
        connection.request(method, path, form and urlencode(form), {k: v for k, v in headers.items() if v})
        reply = connection.getresponse()
        return reply.status, reply.read().decode()


def location_after(server, path, form):
    return (
        server.worker.submit(server.site.post, path, {k: str(v) for k, v in form.items()}).result().location
    )


def token_of(server):
    return re.search(r'name="token" value="(.+?)"', request(server, "GET", "/")[1])[1]


def test_a_person_renames_names_and_retracts_on_a_phone(browser, server, settings):
    with opened(browser, server, 390) as page:
        page.locator("#things").get_by_role("link", name="table").click()
        rename(page, "floor")
        expect(page.locator("#notice.refused")).to_contain_text("Only the floor")
        rename(page, " bench ")
        expect(page.locator("#notice.done")).to_have_text("The table is now the bench.")
        page.locator("#place").get_by_role("link", name="mug").click()
        rename(page, "Ann's cup")
        expect(page.locator(".verdict")).to_contain_text("Ann's cup, on the bench")
        page.locator(".history summary").first.click()
        assert page.evaluate("document.documentElement.scrollWidth") == 390
        page.locator(".history").get_by_role("button").click()
        expect(page.locator("#notice.done")).to_contain_text("retracted")
        expect(page.locator(".verdict")).to_contain_text("shelf")


def test_an_edit_that_is_sent_twice_is_made_once_and_reported_as_done(server, settings):
    token, counts = token_of(server), []
    there, back = {"name": "galley", "room": "kitchen"}, {"name": "kitchen", "room": "galley"}
    surface, thing = {"name": "bench", "room": "galley", "surface": "table"}, {"name": "cup", "object": "m"}
    edits = [("/name", form) for form in (there, back, there, surface, thing)]
    for path, form in [*edits, ("/retract", {"entry": 2}), ("/pause", {"paused": True})]:
        for _ in range(2):
            page = request(server, "GET", location_after(server, path, form | {"token": token}))[1]
            assert 'id="notice" class="banner done"' in page, form
        with Memory(settings=settings, readonly=True) as reader:
            counts.append(len(reader.archive.facts(Naming, 0, math.inf)))
    assert counts == [1, 2, 3, 4, 5, 5, 5]


def test_a_page_from_before_a_restart_changes_nothing_and_a_reload_posts_nothing(browser, server, settings):
    with browser.new_page() as page:
        page.goto(f"{server.url}&room=kitchen")
        posts = []
        page.on("request", lambda sent: sent.method == "POST" and posts.append(sent))
        server.site = Site(settings, may_edit=True)
        with closing(server.site):
            rename(page, "galley")
            expect(page.locator("#notice.unsure")).to_contain_text("older than the viewer")
            page.reload()
            server.token = "anew"
            rename(page, "galley")
            page.wait_for_url(server.url.partition("?")[0])
            page.reload()
            expect(page.locator("#error")).to_contain_text("new at each start")
    assert (len(posts), rooms_of_mugs(settings)) == (2, ["kitchen"])


def test_a_retraction_keeps_the_query_the_length_of_the_list_and_the_place_in_it(browser, server, settings):
    ids = Edits(settings).record(
        *(MUG.model_copy(update={"stamp": 200 + n, "object": "pen"}) for n in range(40))
    )
    with opened(browser, server) as page:
        page.goto(f"{server.url}&q=mug&reports=48")
        page.locator(f"#report-{ids[10]} summary").click()
        page.locator(f"#report-{ids[10]} button").dblclick()
        expect(page.locator("#notice.done")).to_be_in_viewport()
        expect(page.locator(f"#report-{ids[9]}")).to_be_focused()
        expect(page.locator(f"#report-{ids[9]}")).to_be_in_viewport()
        expect(page.locator("#reports li")).to_have_count(41)
        expect(page.get_by_role("searchbox")).to_have_value("mug")


def test_a_person_pauses_and_resumes_and_is_refused_in_plain_words(browser, server, settings):
    with opened(browser, server) as page:
        page.get_by_role("button", name="Pause").click()
        expect(page.locator("#paused")).to_be_visible()
        with Memory(settings=settings, readonly=True) as reader:
            assert reader.status()["paused"]
        page.get_by_role("button", name="Resume").click()
        expect(page.locator("#paused")).to_have_count(0)
        page.locator("#things").get_by_role("link", name="table").click()
        rename(page, "  ")
        expect(page.locator("#notice")).to_have_text("Not named. Name must not be empty.")


def test_a_person_teaches_from_photographs_and_from_a_box_of_a_snapshot(browser, server, settings):
    def taught():
        with Memory(settings=settings, readonly=True) as reader:
            facts = reader.archive.facts(Teaching, 0, math.inf)
            return [(fact.name, Image.open(io.BytesIO(reader.archive.image(id))).size) for id, fact in facts]

    with Memory(settings=settings) as memory:
        saw(memory, 120, scene(1))
    photos = [cv2.imencode(kind, scene(n, (48, 64)))[1].tobytes() for n, kind in enumerate((".png", ".jpg"))]
    with opened(browser, server) as page:
        for files, notice in (
            ([b"no photo"], "Not learned. Image 1"),
            *[(photos, "2 pictures of Zoë's box")] * 2,
        ):
            page.get_by_label("Photographs").set_input_files(
                [{"name": "é.png", "mimeType": "image/png", "buffer": each} for each in files]
            )
            page.get_by_label("Its name").fill("Zoë's box")
            with page.expect_navigation():
                page.get_by_role("button", name="Teach").click()
            expect(page.locator("#notice")).to_contain_text(notice)
        page.locator("#film .picture").click()
        picture = page.locator("#picture .picture").bounding_box()
        for share, press in ((0.5, page.mouse.down), (0.25, page.mouse.up)):
            page.mouse.move(picture["x"] + share * picture["width"], picture["y"] + share * picture["height"])
            press()
        page.get_by_label("Its name").fill("vase")
        page.keyboard.press("Enter")
        expect(page.locator("#notice.done")).to_have_text("Kept 1 picture of vase.")
    assert taught() == [("Zoë's box", (64, 48))] * 2 + [("vase", (160, 120))]


def test_edits_go_through_a_live_node_and_do_without_it_once_it_is_killed(browser, robot, settings):
    node, edits = robot.start_memory(), Edits(settings)
    with serving(settings.db, settings, may_edit=True) as server, opened(browser, server) as page:
        edits.record(MUG)
        page.reload()
        page.locator("#things").get_by_role("link", name="kitchen").click()
        rename(page, "galley")
        expect(page.locator("#notice.done")).to_have_text("The kitchen is now the galley.")
        assert [(each.room, each.position.y) for each in robot.call("find", query="mug").matches] == [
            ("galley", 2)
        ]
        page.locator("#reports summary").click()
        page.locator("#reports").get_by_role("button").click()
        expect(page.locator("#notice.done")).to_contain_text("retracted")
        assert not robot.call("find", query="mug").matches
    robot.stop(node, signal.SIGKILL)
    edits.record(MUG)
    assert rooms_of_mugs(settings) == ["galley"]


@pytest.mark.parametrize(
    ("method", "path", "headers", "status"),
    [
        ("GET", "/", {"Host": "elsewhere.test"}, 403),
        ("GET", "/pictures/999", {}, 404),
        ("GET", "/home.html", {}, 404),
        ("GET", "/?film=soon", {}, 400),
        ("GET", f"/?film={2**64}", {}, 400),
        ("PUT", "/", {}, 501),
        ("POST", "/name", {"Content-Length": "99999999"}, 400),
    ],
)
def test_a_bad_request_gets_a_page_of_the_viewers_own(server, method, path, headers, status):
    got, page = request(server, method, path, **headers)
    assert (server.server_address[0], got, 'id="error"' in page) == ("127.0.0.1", status, True)


def test_an_edit_needs_the_flag_the_token_and_the_viewers_own_origin(server, settings):
    form = {"name": "galley", "room": "kitchen", "token": token_of(server)}
    rebound = {"Host": "elsewhere.test", "Origin": "http://elsewhere.test"}
    for headers in ({"Origin": "http://localhost:9001"}, {"Origin": "null"}, {"Origin": ""}, rebound):
        assert request(server, "POST", "/name", form, **headers)[0] == 403
    for token in ("", "guessé"):
        assert request(server, "POST", "/name", form | {"token": token})[0] == 403
    assert request(server, "GET", f"/name?{urlencode(form)}")[0] == 404
    with serving(settings.db, settings) as read_only:
        assert "Edits are off" in request(read_only, "POST", "/name", form)[1]
    assert rooms_of_mugs(settings) == ["kitchen"]
    assert request(server, "POST", "/name", form)[0] == 303
    assert rooms_of_mugs(settings) == ["galley"]


def test_without_the_printed_token_nothing_is_read_or_edited(server, settings):
    form = {"name": "galley", "room": "kitchen", "token": token_of(server)}
    for cookie in ("", server.cookie[:-1], "é"):
        replies = [request(server, "POST", "/name", form, Cookie=cookie)]
        for path in ("/", "/?token=", "/?token=guess%C3%A9", "/pictures/1.jpg", "/view.js"):
            replies += [request(server, "GET", path, Cookie=cookie, Host=h) for h in ("localhost", "x.test")]
        assert {status for status, _ in replies} == {403}
        assert not any(word in page for _, page in replies for word in (server.token, "kitchen"))
    assert rooms_of_mugs(settings) == ["kitchen"]
    assert "kitchen" in request(server, "GET", f"/?{server.url.partition('?')[2]}", Cookie="")[1]


def test_the_page_of_a_deleted_store_cannot_edit_its_successor(server, settings):
    token = token_of(server)
    shutil.rmtree(settings.db)
    with Memory(settings=settings) as successor:
        (entry,) = successor.record(MUG)
    assert request(server, "POST", "/retract", {"entry": entry, "token": token})[0] == 403
    assert rooms_of_mugs(settings) == ["kitchen"]


def test_another_site_can_neither_frame_the_page_nor_post_to_it(browser, server, settings, tmp_path):
    fields = {"name": "galley", "room": "kitchen", "token": token_of(server)}  # as if that had leaked
    inputs = "".join(f'<input name="{name}" value="{value}">' for name, value in fields.items())
    action = server.url.replace("?", "name?")
    form = f'<form method="post" action="{action}">{inputs}<button>Go</button></form>'
    (tmp_path / "index.html").write_text(f'<iframe src="{server.url}"></iframe>{form}')
    files = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), files) as other, browser.new_page() as page:
        threading.Thread(target=other.serve_forever, args=(0.01,), daemon=True).start()
        with page.expect_console_message(lambda message: "frame-ancestors" in message.text):
            page.goto(f"http://127.0.0.1:{other.server_port}/")
        page.get_by_role("button").click()
        expect(page.locator("#error")).to_contain_text("Only the viewer's own page")
        other.shutdown()
    assert rooms_of_mugs(settings) == ["kitchen"]


def test_a_holder_that_is_no_node_is_named_as_the_cause(memory, settings):
    with pytest.raises(TagmemError, match="another process is writing"):
        Edits(settings).record(MUG)


def test_an_edit_makes_no_store(settings, tmp_path):
    with pytest.raises(TagmemError, match="no memory in"):
        Edits(settings).record(MUG)
    assert not (tmp_path / "db").exists()


def test_an_edit_thins_no_snapshots_whatever_its_own_settings_say(memory, settings):
    for number in range(6):
        saw(memory, 10 + 5 * number, scene(number, (48, 64)))
    memory.close()
    Edits(settings.updated({"snapshots.max_count": 2})).record(MUG)
    with Memory(settings=settings, readonly=True) as reader:
        assert reader.status()["snapshots"] == 6
