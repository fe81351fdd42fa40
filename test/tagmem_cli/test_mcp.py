import asyncio
import base64
import io
import json
import os
import sys

import pytest
from mcp import Client, StdioServerParameters
from PIL import Image
from staged import FLAT
from story import did, heard, png, saw, scene

from tagmem_cli.mcp import results
from tagmem_cli.mcp.server import Server
from tagmem_ros.query.answers import Answer, Box, Match

READING = {"find", "search", "ask", "recall", "places", "progress"}


@pytest.fixture
def call(memory):
    """Calls a tool of a server in this process."""
    memory.set_places(FLAT)
    did(memory, "place", "mug", "desk", "office", stamp=1_700_000_000)
    saw(memory, 1_700_000_001, scene(1))
    did(memory, "place", "fork", "table", "kitchen")
    heard(memory, "press the bell twice")
    memory.flush()

    async def called(tool, arguments):
        async with Client(Server(memory, None)) as client:
            return await client.call_tool(tool, arguments)

    return lambda tool, **arguments: asyncio.run(called(tool, arguments))


def told(result):
    return json.loads(result.content[0].text)


def pictures(result):
    return [
        Image.open(io.BytesIO(base64.b64decode(each.data))) for each in result.content if each.type == "image"
    ]


def test_each_reading_tool_answers_and_pictures_come_as_pictures(call):
    found = call("find", query="Where is the mug?")
    assert (told(found)["status"], told(found)["matches"][0]["room"]) == ("found", "office")
    assert (
        [each.size for each in pictures(found)]
        == [(640, 480)]
        == [each.size for each in pictures(call("recall", query="mug"))]
    )
    assert not pictures(call("find", query="mug", pictures=0))
    for filters in ({"near": [0, 0]}, {"since": "2023-11-14T22:13:25+00:00"}, {"since": 1_700_000_005}):
        assert [each["object"] for each in told(call("search", **filters))["matches"]] == ["fork"]
    assert told(call("search", max_results=1))["next_offset"] == 1
    assert [each["name"] for each in call("places").structured_content["rooms"]] == ["kitchen", "office"]
    assert told(call("ask", question="Is the mug on the desk?"))["yes"] is True
    assert call("progress").structured_content["tasks"][0]["remaining"] == 2


def test_search_by_relation_earlier_place_and_change_and_ask_about_it(call, memory):
    did(memory, "pick", "fork", "table", actor="Ann", stamp=1_700_000_100)
    did(memory, "place", "fork", "under the desk", actor="Ann")
    (under,) = told(call("search", relation="under", landmark="desk"))["matches"]
    (before,) = told(call("search", query="fork", when="previous"))["matches"]
    (moved,) = told(call("search", changed=True, since=1_700_000_050))["matches"]
    assert (under["object"], before["surface"], moved["change"]) == ("fork", "table", "moved")
    assert told(call("ask", question="Who moved the fork?"))["names"] == ["Ann"]
    assert told(call("ask", question="How many forks are there?"))["count"] == 1
    unknown = told(call("ask", question="Did Ann feed the cat?"))
    assert (unknown["status"], "yes" in unknown) == ("not_found", False)


def test_structured_content_never_hides_a_picture(call):
    shown, plain = (call("find", query="mug", pictures=count) for count in (1, 0))
    assert (len(pictures(shown)), shown.structured_content) == (1, None)
    assert plain.structured_content == told(plain)


def test_null_is_an_argument_left_out(call):
    unused = dict.fromkeys(("query", "room", "near", "radius", "since", "out_of_place", "pictures", "colour"))
    assert told(call("search", **unused))["matches"] == told(call("search"))["matches"] != []
    assert call("find", query=None).is_error


@pytest.mark.parametrize(
    ("tool", "arguments", "cause"),
    [
        ("search", {"colour": "red"}, "no argument colour"),
        ("search", {"since": "teatime"}, "is no time"),
        ("search", {"image": "mug.jpg!"}, "image"),
        ("find", {"query": ""}, "query"),
        ("report", {"verb": "see", "object": "mug"}, "Unknown tool"),
    ],
)
def test_a_mistake_goes_back_to_the_model(call, tool, arguments, cause):
    result = call(tool, **arguments)
    assert result.is_error
    assert cause in result.content[0].text


def test_a_box_is_drawn():
    Image.new("RGB", (64, 64)).save(jpeg := io.BytesIO(), "JPEG")
    seen = {"image": jpeg.getvalue(), "box": Box(8, 8, 40, 40)}
    match = Match(object="mug", confidence=1.0, source="vision", stamp=1.0, **seen)
    (picture,) = pictures(results.answer(Answer("found", "", (match,)), 1.0, 1))
    assert picture.getpixel((9, 30))[1] > 150 > picture.getpixel((30, 30))[1]


def test_over_stdio_it_reads_and_writes_beside_a_running_node(robot):
    robot.start_memory()
    command = ["-m", "tagmem_cli", "mcp", "--db", str(robot.folder / "db"), "--allow-edits"]
    server = StdioServerParameters(
        command=sys.executable, args=[*command, "--set", "vision.enabled=false"], env=dict(os.environ)
    )

    async def talk():
        async with Client(server) as client:

            async def call(tool, **arguments):
                result = await client.call_tool(tool, arguments)
                assert not result.is_error, result.content
                return result.structured_content

            tools = (await client.list_tools()).tools
            assert {tool.name for tool in tools if tool.annotations.read_only_hint} == READING
            reported = await call("report", verb="place", object="mug", surface="desk")
            (mug,) = (await call("find", query="mug"))["matches"]
            await call("name", name="trophy", instance=mug["instance"])
            assert robot.call("find", query="trophy").matches[0].surface == "desk"
            await call("retract", **reported)
            assert (await call("search"))["total"] == 0
            taught = await call("teach", name="Ann's mug", images=[base64.b64encode(png(scene(0))).decode()])
            assert (await call("retract", **taught))["entries"] == 1
            for paused, total in ((True, 0), (False, 1)):
                assert await call("pause", paused=paused) == {"paused": paused}
                await call("report", verb="see", object="diary", surface="desk")
                assert (await call("search"))["total"] == total

    asyncio.run(talk())
