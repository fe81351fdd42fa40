import pytest

from tagmem_ros.language.names import name_key, singular
from tagmem_ros.language.place_names import NamedPlaces
from tagmem_ros.language.queries import parse_query
from tagmem_ros.language.sentences import steps
from tagmem_ros.language.utterances import directives
from tagmem_ros.queries import Item, Landmark
from tagmem_ros.store.records import Action


@pytest.mark.parametrize(
    ("text", "names", "when"),
    [
        ("fork", ["fork"], "now"),
        ("Go to the kitchen and get the watch", ["watch"], "now"),
        ("Open the bottom cabinet and take out the soap", ["soap"], "now"),
        ("Can you find the trash can for me?", ["trash can"], "now"),
        ("Where did the bottle of wine end up?", ["bottle of wine"], "now"),
        ("What did you do with the tape?", ["tape"], "now"),
        ("Bring me the mug you moved before", ["mug"], "now"),
        ("Where was the phone last seen?", ["phone"], "now"),
        ("Put the vase back", ["vase"], "previous"),
        ("Where was the fork before you moved it?", ["fork"], "previous"),
        ("What was the lamp's previous location?", ["lamp"], "previous"),
        ("What was the previous place of the knife?", ["knife"], "previous"),
        ("Return the book to where it was originally", ["book"], "original"),
        ("Where did you first see the kettle?", ["kettle"], "original"),
        ("Put the mug back where it belongs", ["mug"], "belongs"),
        ("Tidy away the plate, please.", ["plate"], "belongs"),
        ("Put these away: saw, tap, drill.", ["saw", "tap", "drill"], "belongs"),
        ("Find the saw and the other saw", ["saw", "other saw"], "now"),
        ("Where do these go: pen, hot dog?", ["pen", "hot dog"], "belongs"),
    ],
)
def test_a_query_names_things_and_a_time(text, names, when):
    query = parse_query(text)
    assert ([item.name for item in query.items], query.when) == (names, when)


@pytest.mark.parametrize(
    ("one", "many"),
    [
        ("knife", "knives"),
        ("olive", "olives"),
        ("glass", "glasses"),
        ("loaf", "loaves"),
        ("cookie", "cookies"),
        ("CD", "cds"),
    ],
)
def test_a_plural_is_the_same_name(one, many):
    assert name_key(one) == name_key(many) == name_key(singular(many))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "Moved the mug from the desk in the study to the kitchen counter",
            ["pick mug desk study", "place mug counter kitchen"],
        ),
        ("Picked up the mug and put it on the shelf", ["pick mug", "place mug shelf"]),
        ("placed two apples in the basket", ["place apple basket"] * 2),
        ("dropped off the parcel at the front desk", ["place parcel front desk"]),
        ("Arrived at the sink in the kitchen", ["navigate sink kitchen"]),
        ("couldn't find the mug on the table", ["miss mug table"]),
        ("The mug is on the shelf", ["see mug shelf"]),
        ("Failed to pick up the cup", ["pick cup failed"]),
        ("I am picking up the spoon", ["pick spoon started"]),
        ("Battery is low", [""]),
        ("I left the kitchen", [""]),
    ],
)
def test_a_sentence_tells_deeds(text, expected):
    told = [
        step.model_dump(exclude_defaults=True, exclude={"text"})
        for step in steps(Action(text=text), NamedPlaces())
    ]
    assert [" ".join(fields.values()) for fields in told] == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("did I take my insulin today", {"asks": "did", "actor": "me", "verb": "take"}),
        ("Did Ann take the tablets?", {"asks": "did", "actor": "Ann", "verb": "take"}),
        ("where do I usually leave my hearing aid", {"asks": "where", "when": "usual"}),
        ("Where is the French press?", {"items": (Item("french press"),), "unread": ()}),
        ("Where is the QR code?", {"items": (Item("qr code"),), "unread": ()}),
        ("You had the pen. Where did you put it?", {"asks": "where", "when": "now", "items": (Item("pen"),)}),
        ("Bring the pen you moved a while ago", {"actor": "robot", "unread": ()}),
        ("What is the fork beside?", {"unread": ("beside",)}),
        ("what has not moved today", {"unread": ("not",)}),
        ("Did you take the mug to the kitchen?", {"asks": "did", "verb": "bring"}),
        ("Is there a mug in the kitchen?", {"asks": "whether"}),
        ("where is my right shoe", {"items": (Item("right shoe", is_mine=True),)}),
        ("the nearest bin", {"items": (Item("bin", extreme="nearest"),), "unread": ()}),
        ("the hat next to the laptop", {"landmarks": (Landmark("near", "laptop"),), "unread": ()}),
        ("what is under the table", {"items": (), "landmarks": (Landmark("under", "table"),)}),
        ("what is left of the clock", {"unread": ("left of",)}),
        ("what has moved in the kitchen since this morning", {"changed": True, "unread": ()}),
        ("when did you last see the keys", {"asks": "when"}),
        ("tell me when you saw the keys", {"asks": "when"}),
        ("tell me when you see the keys", {"asks": "other"}),
        ("Where is the wallet right now?", {"unread": ()}),
        ("what is out of place", {"out_of_place": True}),
        ("what did you do today", {"asks": "account", "actor": "robot"}),
        ("how long were you in the kitchen", {"asks": "how long", "landmarks": (Landmark("in", "kitchen"),)}),
        ("which rooms have you not looked in today", {"asks": "unvisited"}),
    ],
)
def test_a_sentence_becomes_a_typed_query(text, expected):
    query = parse_query(text, "keys".__eq__, lambda: 1.6e9)
    assert {field: getattr(query, field) for field in expected} == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The keys are on the coffee table I mean the desk", [("see", "", "desk")]),
        ("The pen was on the desk yesterday but now it's gone", [("see", "", "desk"), ("miss", "", "")]),
        ("The ball is under the dining table", [("see", "under", "dining table")]),
        ("The drill's in the shed", [("see", "", "shed")]),
        ("the mug isnt on the table its on the shelf", [("miss", "", "table"), ("see", "", "shelf")]),
        ("I didn't put the violin on the sofa", []),
        ("I'm going to put the milk in the fridge", []),
        ("Call me when the parcel is on the table", []),
        ("Every room needs painting", []),
        ("Vacuum every room", []),
    ],
)
def test_a_remark_is_stored_as_it_was_meant(text, expected):
    assert [(each.verb, each.relation, each.surface) for each in directives(text, NamedPlaces())] == expected


def test_each_pair_of_a_long_order_keeps_its_own_place():
    text = (
        "Put hats and toys on the shelf, glassware in the cabinet, bags on the sofa, and food in the fridge."
    )
    told = [(each.object, each.target) for each in directives(text, NamedPlaces()) if hasattr(each, "target")]
    assert told == [
        ("hat", "shelf"),
        ("toy", "shelf"),
        ("glassware", "cabinet"),
        ("bag", "sofa"),
        ("food", "fridge"),
    ]
