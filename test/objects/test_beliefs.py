from tempfile import TemporaryDirectory

from hypothesis import given, settings
from hypothesis import strategies as st
from story import did, moved, saw, scene, surfaces

from tagmem_ros.memory import Action, Memory, Settings

PLAIN = Settings().updated({"vision.enabled": False})
THINGS = ["mug", "bowl", "box", "fork"]

deeds = st.fixed_dictionaries(
    {
        "verb": st.sampled_from(
            ["pick", "place", "pick", "place", "see", "miss", "navigate", "press", "give"]
        ),
        "object": st.sampled_from([*THINGS, ""]),
        "surface": st.sampled_from(["", "table", "shelf", "bowl", "box", "fork"]),
        "room": st.sampled_from(["", "kitchen", "hall"]),
        "instance": st.sampled_from(["", "", "", "a", "b"]),
        "status": st.sampled_from(["succeeded"] * 4 + ["failed"]),
    }
)
utterances = st.sampled_from(
    ["put two mugs in the box", "one more", "forks go on the shelf", "check every room"]
)
stories = st.lists(deeds | utterances.map(lambda text: {"verb": "instruct", "text": text}), max_size=25)


def tables(memory):
    """The numbers of tracks are arbitrary; which state follows which is not."""
    names = ("entries", "tags", "arrivals", "repeats", "directives")
    rows = {name: sorted(memory.store.db.execute(f"SELECT * FROM {name}"), key=repr) for name in names}
    return rows | {
        "states": [state._replace(track=0) for state in memory.beliefs.states.select("ORDER BY id")]
    }


def answers(memory):
    found = [
        [(m.place, m.held, m.stamp) for m in memory.find(f"all {thing}", when=when).matches]
        for thing in THINGS
        for when in ("now", "previous", "original")
    ]
    return found, [task[1:] for task in memory.progress().tasks]


@settings(max_examples=25)
@given(stories, st.randoms(use_true_random=False))
def test_beliefs_are_the_same_in_any_order_of_arrival_and_after_a_reindex(story, chance):
    actions = [Action(stamp=stamp, **fields) for stamp, fields in enumerate(story, start=1)]
    with (
        TemporaryDirectory() as a,
        TemporaryDirectory() as b,
        Memory(a, PLAIN) as timely,
        Memory(b, PLAIN) as late,
    ):
        timely.record(*actions)
        for action in chance.sample(actions, len(actions)):
            late.record(action)
        assert answers(late) == answers(timely)
        incremental = tables(late)
        late.reindex()
        assert tables(late) == incremental


def test_a_late_action_takes_its_place_in_time(memory):
    did(memory, "pick", "mug", "desk", stamp=10)
    did(memory, "place", "mug", "sink", stamp=40)
    did(memory, "pick", "mug", "shelf", stamp=30)
    did(memory, "place", "mug", "shelf", stamp=20)
    assert surfaces(memory, "all mugs") == ["sink"]
    assert surfaces(memory, "mug", when="previous") == ["shelf"]


def test_a_late_arrival_names_the_room_of_snapshots_after_it(memory):
    saw(memory, 20, scene(1))
    did(memory, "navigate", room="hall", stamp=10)
    assert memory.recall().images[0].entry.room == "hall"


def test_beliefs_of_another_version_are_rebuilt_on_opening(tmp_path):
    with Memory(tmp_path, PLAIN) as memory:
        moved(memory, "mug", "desk", "sink")
        memory.store.put("beliefs_version", 0)
        memory.store.db.execute("DELETE FROM states")
    with Memory(tmp_path, PLAIN) as memory:
        assert surfaces(memory, "mug") == ["sink"]
