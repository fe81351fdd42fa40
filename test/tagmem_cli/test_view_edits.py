"""The edits that the viewer and the MCP server make, with and without a node, and their guards."""

import re
import shutil
import signal
import threading
from contextlib import closing
from functools import partial
from http.client import HTTPConnection
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect
from story import saw, scene
from viewing import opened, serving

from tagmem_cli.edits import Edits
from tagmem_ros.errors import TagmemError
from tagmem_ros.memory import Action, Memory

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
    page.get_by_role("textbox").fill(name)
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


def token_of(server):
    return re.search(r'name="token" value="(.+?)"', request(server, "GET", "/")[1])[1]


def test_a_person_renames_names_and_retracts_on_a_phone(browser, server, settings):
    with opened(browser, server, 390) as page:
        page.locator("#things").get_by_role("link", name="table").click()
        rename(page, "floor")
        expect(page.locator("#notice.refused")).to_contain_text("only the floor")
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
