import re
import shutil
import subprocess
from contextlib import suppress
from random import Random

import numpy as np
import pytest
from staged import Words
from story import did, heard, moved, saw, scene, surfaces

from tagmem_ros.errors import TagmemError
from tagmem_ros.memory import Memory, Rule, Task
from tagmem_ros.perception.picture import Picture
from tagmem_ros.vlm.provider import Completion, Prompt
from tagmem_ros.vlm.reply_cache import ReplyCache


def on_disk(memory):
    return b"".join(file.read_bytes() for file in memory.store.folder.iterdir())


@pytest.fixture(autouse=True)
def morning(memory):
    did(memory, "navigate", room="bedroom", stamp=1)
    saw(memory, 9, scene(1))
    did(memory, "place", "Diary", "bed", stamp=10)
    did(memory, "navigate", room="kitchen", stamp=100)
    saw(memory, 101, scene(2))
    moved(memory, "mug", "sink", "table")
    heard(memory, "have you seen my diaries")
    memory.declare(rules=[Rule(object="diary", room="bedroom")])


def test_an_object_goes_for_good_with_its_pictures_and_every_mention(memory):
    picture = memory.find("diary").matches[0].image[700:900]
    assert picture in on_disk(memory)
    assert memory.forget(object="diary") == (4, 1)
    assert memory.find("diary").status == memory.find("put the diary away").status == "not_found"
    assert picture not in on_disk(memory)
    assert b"diar" not in on_disk(memory).lower()
    assert surfaces(memory, "mug") == ["table"]


def test_a_room_goes_and_the_others_stay(memory):
    memory.forget(room="Bedroom")
    assert {entry.room for entry in memory.recall().entries} == {"kitchen", ""}
    assert [picture.entry.room for picture in memory.recall().images] == ["kitchen"]


def test_a_time_range_goes_and_beliefs_follow(memory):
    moved(memory, "mug", "table", "shelf")
    assert memory.forget(since=memory.log.newest() - 15).snapshots == 0
    assert surfaces(memory, "mug") == ["table"]


def test_conditions_must_all_hold(memory):
    assert memory.forget(object="mug", room="bedroom").entries == 0
    assert memory.forget(object="mug", until=50).entries == 0


def test_a_dry_run_counts_and_removes_nothing(memory):
    assert memory.forget(object="diary", dry_run=True) == memory.forget(object="diary") == (4, 1)


@pytest.mark.parametrize(
    "conditions", [{}, {"object": "*"}, {"since": 1, "room": "%"}, {"since": 9, "until": 1}]
)
def test_a_request_without_a_sound_condition_is_refused(memory, conditions):
    with pytest.raises(TagmemError):
        memory.forget(**conditions)


def texts(memory):
    return [entry.text for entry in memory.archive.latest("text", 99)]


def rules(memory):
    return {rule.object: rule.surface for rule in memory.archive.rules()}


@pytest.mark.parametrize(
    ("name", "gone", "kept"),
    [
        ("novel", ["novel", "red novel", "Ann's novel", "Novel_2", "crime novels"], ["novel cover"]),
        ("red novel", ["red novel", "big red novel"], ["novel", "blue novel"]),
        ("coffee", ["coffee", "iced coffee"], ["coffee grinder", "cup of coffee"]),
    ],
)
def test_a_name_means_the_things_that_it_is_the_head_of(memory, name, gone, kept):
    for number, thing in enumerate(gone + kept):
        did(memory, "see", thing, f"shelf {number}")
        memory.declare(rules=[Rule(object=thing, surface="box")])
    memory.forget(object=name)
    assert {thing for entry in memory.archive.latest("text", 99) for thing in entry.objects} >= set(kept)
    assert len([text for text in texts(memory) if "shelf" in text]) == len(kept)
    assert set(rules(memory)) == {"diary", *kept}


@pytest.mark.parametrize(
    ("name", "gone", "kept"),
    [
        ("knife", ["The knives are very sharp", "My knife is blunt"], ["the knife drawer sticks"]),
        ("Émile", ["ÉMILE is ill", "I think E\u0301mile fell", "Émile's fever is up"], ["Emil is well"]),
        ("coffee", ["I hate the coffee, table and all"], ["the coffee machine is loud"]),
    ],
)
def test_what_speaks_of_a_thing_goes_in_any_spelling(memory, name, gone, kept):
    before = texts(memory)
    heard(memory, *gone, *kept)
    memory.forget(object=name)
    assert texts(memory) == kept + before


def test_what_was_put_on_the_coffee_table_is_not_the_coffee(memory):
    did(memory, "place", "coffee", "counter", stamp=1000)
    did(memory, "place", "keys", "coffee table")
    did(memory, "", text="Put the pen on the coffee table")
    assert memory.forget(object="coffee").entries == 1
    assert surfaces(memory, "keys") == surfaces(memory, "pen") == ["coffee table"]


def test_the_rest_of_a_declaration_stays_under_its_ids(memory):
    task_ids, rule_ids = memory.declare(
        rules=[Rule(object="insulin", surface="fridge"), Rule(object="keys", surface="hook")],
        tasks=[Task(verb="place", object="apple", target="bowl", total=3)],
    )
    memory.forget(object="insulin")
    assert b"insulin" not in on_disk(memory)
    assert [task.id for task in memory.progress().tasks] == task_ids
    assert rules(memory) == {"diary": "", "keys": "hook"}
    memory.declare(cancel=rule_ids[1:])
    assert rules(memory) == {"diary": ""}


def test_the_rest_of_a_sentence_stays(memory):
    did(memory, "place", "keys", "hook")
    did(memory, "", text="I put the keys and the insulin on the desk")
    heard(memory, "The insulin goes in the fridge and the pens go in the drawer")
    heard(memory, "I left the insulin and the wallet on the sofa")
    memory.forget(object="insulin")
    assert b"insulin" not in on_disk(memory)
    assert (surfaces(memory, "keys"), surfaces(memory, "wallet")) == (["desk"], ["sofa"])
    assert rules(memory) == {"diary": "", "pen": "drawer"}


def test_a_forgotten_person_becomes_anybody(memory):
    did(memory, "place", "keys", "desk", actor="Émile")
    memory.forget(object="émile")
    assert b"mile" not in on_disk(memory)
    assert surfaces(memory, "keys") == ["desk"]


def test_a_persons_name_for_an_object_reaches_all_of_it(memory):
    did(memory, "press", "bell", stamp=1000)
    moved(memory, "ball", "rug", "bench")
    memory.name("Bouncer", instance=memory.find("ball").matches[0].instance)
    assert memory.forget(object="bouncer").entries == 3
    assert not re.search(rb"(?i)bouncer|ball", on_disk(memory))


def test_a_forgotten_journey_leaves_the_robot_in_no_room(memory):
    did(memory, "navigate", room="attic", stamp=1000)
    did(memory, "place", "pills", "dresser", stamp=1200)
    for _ in ("forget", "reindex"):
        memory.forget(since=950, until=1100)
        assert [(match.room, match.surface) for match in memory.find("pills").matches] == [("", "dresser")]
        memory.reindex()
    memory.forget(room="kitchen")  # and so does the loss of the arrival before it
    assert memory.find("pills").matches[0].room == ""


@pytest.mark.parametrize("by", ["name", "time"])
def test_a_second_thought_goes_to_no_other_task(memory, by):
    heard(memory, "Put three apples in the bowl", "Put two pills in the cup")
    said = memory.now()
    heard(memory, "make that five")
    memory.forget(**({"object": "pill"} if by == "name" else {"since": said - 1, "until": said + 1}))
    assert [(task.object, task.total) for task in memory.progress().tasks] == [("apple", 3)]
    assert texts(memory)[0] == "make that five"


def test_a_correction_goes_to_no_other_remark(memory):
    heard(memory, "The keys are on the hook", "The pills are on the desk")
    said = memory.now()
    heard(memory, "sorry, in the drawer")
    memory.forget(since=said - 1, until=said + 1)
    assert surfaces(memory, "keys") == ["hook"]


def test_what_was_said_in_a_room_goes_with_it(memory):
    did(memory, "instruct", text="good night, my secret", stamp=20)
    memory.forget(room="bedroom")
    assert b"secret" not in on_disk(memory)


def test_forgetting_a_day_costs_what_that_day_holds(tmp_path, plain_settings):
    def statements(moves):
        with Memory(tmp_path / str(moves), plain_settings) as memory:
            for number in range(moves):
                moved(memory, "cup", f"shelf {number % 5}", f"shelf {(number + 1) % 5}")
            run = []
            memory.store.db.set_trace_callback(run.append)
            assert memory.forget(until=45).entries == 4
            return len(run)

    assert statements(200) <= statements(20)


def test_the_caches_are_emptied_by_whoever_forgets(tmp_path, plain_settings):
    folder, cache = tmp_path / "cached", tmp_path / "cache"
    cache.mkdir()
    with Memory(folder, plain_settings.updated({"vision.cache": str(cache)})) as memory:
        did(memory, "place", "mug", "desk")
        Picture(b"picture", Words, cache).cached(b"key", lambda: np.ones(3, np.float32))
        ReplyCache(cache, plain_settings.vlm).put(Prompt("", ("a mug",)), {}, Completion("a mug", 1, 1))
    (cache / "notes.json").touch()
    assert len(list(cache.iterdir())) == 3
    with Memory(folder, plain_settings) as memory:
        memory.forget(object="mug")
    assert [file.name for file in cache.iterdir()] == ["notes.json"]


def test_a_full_disk_is_no_obstacle_and_gets_room(tmp_path, plain_settings):
    (disk := tmp_path / "disk").mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=10m", "tmpfs", disk], check=False).returncode:
        pytest.skip("it needs the right to mount a small disk")
    try:
        with Memory(disk / "db", plain_settings) as memory:
            for number in range(20):
                saw(
                    memory,
                    10 + 10 * number,
                    np.random.default_rng(number).integers(0, 255, (400, 500, 3), np.uint8),
                )
                memory.flush(), memory.forget(since=1e6)
            did(memory, "place", "mug", "desk")
        with suppress(OSError), (disk / "filler").open("wb", buffering=0) as filler:
            while filler.write(bytes(4096)):
                pass
        with Memory(disk / "db", plain_settings) as memory:
            assert memory.forget(until=205).snapshots == 20
            did(memory, "place", "pen", "desk")
            assert surfaces(memory, "mug") == surfaces(memory, "pen") == ["desk"]
        assert shutil.disk_usage(disk).free > 3e6
    finally:
        subprocess.run(["umount", disk], check=True)


@pytest.mark.parametrize("seed", range(6))
def test_any_history_keeps_all_that_was_not_forgotten_and_nothing_else(tmp_path, plain_settings, seed):
    random, names = Random(seed), ["ukulele", "red ukulele", "ukulele stand", "stethoscope", "harmonica"]
    placed, ruled = [], {}  # the model: each thing's placings, and its rule
    memory = Memory(tmp_path / "random", plain_settings)
    for step in range(25):
        first, second = random.sample(names, 2)
        spot, event = f"shelf {step}", random.choice(["see", "see", "declare", "forget", "restart"])
        if event == "see":
            did(memory, "see", first, spot, instance=f"id{names.index(first)}", text=f"Saw it {step}")
            placed.append((first, spot))
        elif event == "declare":
            memory.declare(rules=[Rule(object=first, surface=spot), Rule(object=second, surface=spot)])
            ruled |= {first: spot, second: spot}
        elif event == "forget":
            memory.forget(object=first)
            placed = [each for each in placed if not each[0].endswith(first)]
            ruled = {name: spot for name, spot in ruled.items() if not name.endswith(first)}
            assert first == "ukulele" or first.encode() not in on_disk(memory)
        else:
            memory.close()
            memory = Memory(tmp_path / "random", plain_settings)
            memory.reindex()
        assert [(*each.objects, each.surface) for each in memory.archive.latest("text", 99)] == placed[::-1]
        assert rules(memory) == ruled
    memory.close()
