import asyncio
import subprocess
import sys

import pytest
from geometry_msgs.msg import Point
from rclpy.callback_groups import MutuallyExclusiveCallbackGroup
from rclpy.time import Time
from std_msgs.msg import Header, String
from story import png, scene
from tagmem_ros.msg import ActionEvent, Rule, Task

from tagmem_ros.ros.client import AsyncMemoryClient, MemoryClient, TagmemError


@pytest.fixture(scope="module")
def robot(shared_robot):
    shared_robot.start_memory({"privacy.remote_forget": True})
    events = [ActionEvent(verb="place", object="mug", surface="desk")]
    assert shared_robot.call("record", events=events).success
    return shared_robot


@pytest.fixture(scope="module")
def awaitable(robot):
    with AsyncMemoryClient(robot.node) as opened:
        yield opened


def test_an_object_is_taught_from_photographs(client):
    entries = client.teach("Ann's vase", png(scene(0)), png(scene(1))).entries
    assert len(set(entries)) == 2
    with pytest.raises(TagmemError, match="image 1: the 4 bytes"):
        client.teach("Ann's vase", b"text")
    client.retract(*entries)


def test_what_is_recorded_can_be_found_recalled_and_forgotten(client):
    ids = client.record(ActionEvent(text="Moved the vase from the shelf to the table"))
    assert client.find("vase").matches[0].surface == "table"
    assert client.find("vase", when="previous", timeout=5, max_age=3600).matches[0].surface == "shelf"
    assert [entry.id for entry in client.recall(tags=["obj=vase"], since=Time(seconds=1)).entries] == ids
    assert client.forget(object="vase", dry_run=True).entries == client.forget(object="vase").entries == 1
    assert not client.find("vase").matches


def test_search_filters_and_pages(client, awaitable):
    stamp = Time(seconds=5000).to_msg()
    at = {"has_position": True, "room": "shed", "verb": "place", "header": Header(stamp=stamp)}
    client.record(
        ActionEvent(object="saw", surface="bench", position=Point(x=7.0, y=1.0), actor="Ann", **at),
        ActionEvent(object="rake", surface="rack", position=Point(x=9.0, y=1.0), **at),
    )

    def names(*query, **filters):
        return [match.object for match in client.search(*query, **filters).matches]

    assert {"mug", "saw", "rake"} <= set(names())
    assert names(near=(9, 1), radius=3) == ["rake", "saw"]
    assert (
        names(near=Point(x=7.0, y=1.5))
        == names(actor="Ann")
        == names("saw", since=4999, until=5001)
        == ["saw"]
    )
    assert names("saw", surface="rack") == names("rake", since=Time(seconds=5001)) == []
    first = asyncio.run(awaitable.search(until=5001, max_results=1))
    last = client.search(until=5001, offset=first.next_offset)
    assert (first.status, first.total, last.next_offset) == (first.FOUND, 2, 0)
    assert {first.matches[0].object, last.matches[0].object} == {"saw", "rake"}
    client.declare(rules=[Rule(object="saw", surface="rack", room="shed")])
    assert names(out_of_place=True) == ["saw"]


def test_a_retracted_report_leaves_the_earlier_belief(client, awaitable):
    client.record(ActionEvent(verb="place", object="kettle", surface="stove"))
    (wrong,) = client.record(ActionEvent(text="Moved the kettle from the stove to the sofa"))
    for strange in (10**9, -1):
        with pytest.raises(TagmemError, match=str(strange)):
            client.retract(wrong, strange)
    assert client.find("kettle").matches[0].surface == "sofa"
    assert asyncio.run(awaitable.retract(wrong)).entries == 1
    assert client.find("kettle").matches[0].surface == "stove"


def test_all_done_follows_the_tasks(client):
    (task,) = client.declare(tasks=[Task(verb="press", object="bell", total=2)]).task_ids
    states = []
    for _ in range(2):
        client.record(ActionEvent(verb="press", object="bell"))
        states.append(client.progress().all_done)
    assert states == [False, True]
    client.declare(cancel=[task])
    assert not client.progress().tasks


def test_a_rule_with_an_origin_is_only_for_what_comes_from_there(client):
    client.declare(
        rules=[Rule(object="towel", surface="rack"), Rule(object="towel", origin="floor", surface="hamper")]
    )
    client.record(ActionEvent(verb="see", object="towel", surface="floor"))
    assert client.find("towel", when="belongs").matches[0].surface == "hamper"
    assert client.find("Where does the towel from the bed belong?").matches[0].surface == "rack"


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda client: client.find(""), "query"),
        (lambda client: client.find("mug", when="later"), "WHEN_LATER"),
        (lambda client: client.search(image=b"no picture"), "no JPEG or PNG"),
        (lambda client: client.search(image=b""), "empty"),
        (lambda client: client.search(box=(0, 0, 9, 9)), "needs an `image`"),
        (lambda client: client.record(ActionEvent()), "a verb or a text"),
        (lambda client: client.ask(""), "must not be empty"),
    ],
)
def test_a_refusal_raises_with_its_cause(client, call, cause):
    with pytest.raises(TagmemError, match=cause):
        call(client)


def test_ask_needs_no_model_and_gives_a_typed_value(client):
    told = client.ask("Is the mug on the desk?")
    assert (told.status, told.value_type, told.yes) == (told.FOUND, told.VALUE_YES, True)
    assert client.ask("Why is the sky blue?").status == told.NOT_UNDERSTOOD


def test_search_by_relation_earlier_place_and_change_and_ask_about_it(client):
    def event(seconds, verb, thing, surface):
        header = Header(stamp=Time(seconds=seconds).to_msg())
        return ActionEvent(header=header, verb=verb, object=thing, surface=surface, room="barn", actor="Eve")

    client.record(
        event(6000, "pick", "bucket", "hook"),
        event(6060, "place", "bucket", "under the trough"),
    )
    (under,) = client.search(relation="under", landmark="trough").matches
    (before,) = client.search(room="barn", when="previous").matches
    (moved,) = client.search(room="barn", changed=True, since=6030).matches
    assert (under.object, before.surface, moved.change) == ("bucket", "hook", moved.CHANGE_MOVED)
    who, when = client.ask("Who moved the bucket?"), client.ask("When did Eve move the bucket?")
    assert (who.value_type, list(who.names)) == (who.VALUE_NAMES, ["Eve"])
    assert (when.value_type, when.seconds) == (when.VALUE_SECONDS, 6060)
    unknown = client.ask("Did Eve feed the goats?")
    assert (unknown.status, unknown.value_type) == (unknown.NOT_FOUND, unknown.VALUE_NONE)


def test_changes_can_be_waited_for_iterated_over_and_awaited(client, awaitable):
    watch = client.changes()
    client.record(ActionEvent(verb="see", object="keys", surface="table"))
    keys = next(each for each in watch if each.object == "keys")  # an earlier test's may still be on its way
    assert (keys.change, keys.object, keys.surface) == (keys.CHANGE_APPEARED, "keys", "table")

    async def lose_them():
        changes = await awaitable.changes()
        await awaitable.record(ActionEvent(verb="miss", object="keys", surface="table"))
        return await anext(changes)

    assert asyncio.run(lose_them()).change == next(iter(watch)).change == keys.CHANGE_GONE


def test_a_flush_that_runs_out_of_time_is_an_answer(client):
    assert client.flush().success
    assert "has 0 of 1" in client.flush("received", counts={"action_text": 1}, timeout=0.05).message


def test_an_absent_memory_is_named_and_a_closed_client_says_so(robot):
    with MemoryClient(robot.node, "absent", patience=0.1) as client, pytest.raises(TagmemError) as raised:
        client.find("mug")
    assert f"nothing offers {robot.namespace}/absent/find" in str(raised.value)
    with pytest.raises(TagmemError, match="closed"):
        client.find("mug")


def test_a_client_that_is_never_closed_ends_with_its_last_reference_or_its_program(robot):
    script = f"""if True:
        import threading, rclpy
        from tagmem_ros.ros.client import MemoryClient
        rclpy.init()
        node = rclpy.create_node("planner", namespace="{robot.namespace}")
        print(MemoryClient(node).find("mug").matches[0].surface)
        for thread in set(threading.enumerate()) - {{threading.current_thread()}}:
            thread.join()
        kept = [MemoryClient(node) for _ in range(3)]
        print(kept[0].find("mug").matches[0].surface)
    """
    assert (
        subprocess.check_output([sys.executable, "-c", script], text=True, timeout=90).split() == ["desk"] * 2
    )


def test_a_callback_may_block_on_a_call(robot, client):
    answers = []
    robot.node.create_subscription(String, "orders", lambda order: answers.append(client.find(order.data)), 1)
    robot.publisher(String, "orders").publish(String(data="mug"))
    robot.wait_until(lambda: answers)
    assert answers[0].matches[0].surface == "desk"


def test_other_callbacks_run_while_one_awaits_a_call(robot, awaitable):
    """The flush ends only when another callback of the same thread has spoken."""
    utterances, results = robot.publisher(String, "tagmem/utterances"), []

    async def wait(_):
        others.publish(String(data="good morning"))
        results.append((await awaitable.flush(counts={"utterances": 1})).success)
        try:
            await awaitable.find("")
        except TagmemError as error:
            results.append(str(error))

    robot.node.create_subscription(String, "go", wait, 1, callback_group=MutuallyExclusiveCallbackGroup())
    robot.node.create_subscription(String, "others", utterances.publish, 1)
    others = robot.publisher(String, "others")
    robot.publisher(String, "go").publish(String())
    robot.wait_until(lambda: len(results) == 2)
    assert results[0] is True
    assert "query" in results[1]


def test_calls_run_side_by_side_under_asyncio(awaitable):
    async def ask_all():
        return await asyncio.gather(*(awaitable.find(name) for name in ("mug", "umbrella") * 20))

    assert [len(answer.matches) for answer in asyncio.run(ask_all())] == [1, 0] * 20


def test_it_needs_nothing_from_the_venv():
    script = "import sys, tagmem_ros.ros.client; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"pydantic", "cv2", "tagmem_ros.memory"}.intersection(loaded)
