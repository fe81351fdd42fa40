import pytest
from story import assert_as_reindexed, did, heard, surfaces

from tagmem_ros.language.names import name_key
from tagmem_ros.store.places import Places


@pytest.mark.parametrize(
    "names",
    [
        ["C++ manual", "C# manual", "C manual"],
        ["किताब", "कताब", "कातिब"],
        ["ข้าว", "ข่าว"],
        ["☕", "🍵", "🇩🇪", "🇩🇰"],
        ["$ jar", "€ jar"],
        ["1.5 V cell", "15 V cell"],
        ["bin 1-12", "bin 11-2"],
    ],
    ids=ascii,
)
def test_like_names_are_found_recalled_and_forgotten_apart(memory, names):
    for number, name in enumerate(names):
        did(memory, "place", name, f"shelf {number}")
    for number, name in enumerate(names):
        (match,) = memory.find(name).matches
        for query in (name, f"Where is the {name}?", match.instance):
            assert surfaces(memory, query) == [f"shelf {number}"]
        assert [timeline.object for timeline in memory.recall(name).timelines] == [name]
    assert memory.forget(object=names[0]).entries == 1
    assert [memory.find(name).status == "found" for name in names[:2]] == [False, True]


@pytest.mark.parametrize(
    "spellings",
    [
        ("mug #2", "Mug_2", "mug#2"),
        ("☕", "☕\ufe0f"),
        ("café", "cafe\u0301"),
        ("İLAÇ", "ilaç"),
        ("Lego®", "lego"),
    ],
    ids=ascii,
)
def test_spellings_of_a_name_are_one(spellings):
    assert len(set(map(name_key, spellings))) == 1


def test_a_symbol_is_a_thing_or_an_ornament_by_where_it_stands(memory):
    did(memory, "", text="Put the ☕ on the desk ✅")
    did(memory, "place", "mug", "shelf")
    heard(memory, "Put two C++ manuals in the box 🙏")
    assert surfaces(memory, "where is ☕?") + surfaces(memory, "😊 where is my mug 😊") == ["desk", "shelf"]
    assert [(task.object, task.target, task.total) for task in memory.progress().tasks] == [
        ("c++ manual", "box", 2)
    ]


@pytest.mark.parametrize("name", ["macaroni and cheese", "five spice powder", "bishop", "pump house"])
def test_a_remark_moves_a_known_thing_whose_name_reads_like_a_sentence(memory, name):
    did(memory, "place", name, "desk")
    heard(memory, f"The {name} is on the shelf.")
    assert surfaces(memory, f"Where is the {name}?") == ["shelf"]
    assert_as_reindexed(memory)


def test_chatter_about_a_known_thing_leaves_it_where_it_is(memory):
    did(memory, "place", "teapot", "desk")
    heard(
        memory,
        "Harold bought that teapot in Devon, you know.",
        "my teapot is the best teapot in the whole world",
    )
    assert surfaces(memory, "teapot") == ["desk"]


def test_rooms_that_differ_by_a_sign_keep_their_own_surfaces():
    rooms = ["C++ lab", "C# lab", "किला", "कला"]
    places = Places(rooms=[{"name": r} for r in rooms], surfaces=[{"name": "desk", "room": r} for r in rooms])
    assert [[surface.room for surface in places.surfaces_in(room)] for room in rooms] == [[r] for r in rooms]
