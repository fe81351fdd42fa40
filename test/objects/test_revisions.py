"""Facts in any order, and facts that are forgotten, leave the beliefs that a reindex makes."""

from random import Random

import pytest
from staged import FLAT, SURFACES, staged
from story import assert_as_reindexed, did, moved, surfaces

from tagmem_ros.beliefs import Beliefs
from tagmem_ros.memory import Action, Memory, Settings

SEEDS = 16
PLAIN = Settings().updated({"vision.enabled": False})


def random_report(chance):
    """Few names and places, so that they meet."""
    fields = {
        "verb": ["pick", "place", "pick", "place", "see", "see", "miss", "navigate", "give"],
        "object": ["mug", "mug", "bowl", "box", "trolley", ""],
        "surface": ["", "table", "desk", "table", "bowl", "box", "trolley", "a"],
        "room": ["", "kitchen", "kitchen", "office"],
        "instance": [""] * 8 + ["a", "b", "mug#2", "bowl#3"],
        "position": [None] * 4 + [(0, 0, 0.8), (0, 0.2, 0.8), (0, 0.5, 0.8), (20, 0, 0.03)],
        "source": ["action"] * 6 + ["model"],
        "actor": [""] * 6 + ["Ann"],
    }
    return Action(stamp=chance.randint(1, 20), **{name: chance.choice(of) for name, of in fields.items()})


def random_event(flat, chance):
    thing, surface = chance.choice(["mug", "mug 2", "book"]), chance.choice(list(SURFACES))
    along = chance.choice([-0.3, 0, 0.3])
    match chance.choice(["put", "carry", "report", "visit", "visit", "visit"]):
        case "put":
            flat.put(thing, surface, along)
        case "carry":
            flat.carry(thing, surface, along=along, reported_as=chance.choice([None, None, "", "beaker"]))
        case "report":
            flat.report(chance.choice(["see", "miss"]), thing.rstrip(" 2"), surface)
        case "visit":
            flat.visit(surface, after=chance.choice([1, 20]), distance=chance.choice([1, 1.5]))


@pytest.mark.parametrize("seed", range(SEEDS))
def test_reports_come_in_any_order_and_are_forgotten(memory, seed):
    chance = Random(seed)
    if seed % 2:
        memory.set_places(FLAT)
    for _ in range(30):
        memory.record(random_report(chance))
    assert_as_reindexed(memory)
    since = chance.randint(1, 20)
    memory.forget(
        **chance.choice([{"since": since, "until": since + 2}, {"room": "office"}, {"object": "bowl"}])
    )
    assert_as_reindexed(memory)


@pytest.mark.parametrize("seed", range(SEEDS // 2))
def test_snapshots_are_indexed_in_any_order_and_are_forgotten(tmp_path, seed):
    chance = Random(seed)
    with staged(tmp_path, FLAT if seed % 3 else None) as flat:
        flat.has_depth, flat.unindexed = seed % 3 != 1, []
        for thing, surface in zip(["mug", "mug 2", "book"], SURFACES, strict=True):
            flat.put(thing, surface)
        for _ in range(12):
            random_event(flat, chance)
        for snapshot in chance.sample(flat.unindexed, len(flat.unindexed)):
            flat.index(snapshot)
            assert flat.memory.catch_up(timeout=60), flat.memory.indexer.problem
        assert_as_reindexed(flat.memory)
        since = chance.uniform(100, flat.now)
        flat.memory.forget(since=since, until=since + 25)
        assert_as_reindexed(flat.memory)


@pytest.mark.parametrize("verb", ["see", "pick", "place", "miss"])
def test_a_late_fact_redoes_as_few_facts_in_a_large_store_as_in_a_small_one(tmp_path, monkeypatch, verb):
    things = ("mug", "pen", "book")

    def derivations(count):
        with Memory(tmp_path / str(count), PLAIN) as memory, monkeypatch.context() as patch:
            actions = [
                Action(stamp=1 + n, verb=("pick", "place")[n % 2], object=things[n // 2 % 3], surface=surface)
                for n in range(count)
                for surface in [("table", "desk")[(n // 6 + n % 2) % 2]]
            ]
            memory.record(*actions)
            redo, facts = Beliefs._redo, []
            patch.setattr(Beliefs, "_redo", lambda *given: facts.append(given) or redo(*given))
            memory.record(Action(stamp=8.5, verb=verb, object="mug", surface="table"))
            return len(facts)

    assert derivations(600) == derivations(60) < 10


def test_a_remark_is_read_by_the_names_that_came_before_it_whenever_they_arrive(memory):
    did(memory, "instruct", text="I left the keys on the dinning table", stamp=20)
    did(memory, "place", "vase", "dining table", stamp=30)
    assert surfaces(memory, "keys") == ["dinning table"]
    first = did(memory, "place", "plate", "dining table", stamp=10)
    assert surfaces(memory, "keys") == ["dining table"]
    assert_as_reindexed(memory)
    memory.retract(first)
    assert surfaces(memory, "keys") == ["dinning table"]
    assert_as_reindexed(memory)


def chore(number, start, end, thing="cup", pace=8000):
    stamp = 1 + number * pace
    pick = Action(stamp=stamp, verb="pick", object=thing, surface=start, room="kitchen")
    return pick, pick.model_copy(update={"stamp": stamp + 1, "verb": "place", "surface": end})


def steps_of(memory, call):
    """In hundreds of SQLite's instructions, which unlike seconds are the same in every run."""
    steps = []
    memory.store.db.set_progress_handler(lambda: steps.append(1), 100)
    call()
    memory.store.db.set_progress_handler(None, 0)
    return len(steps)


def test_facts_among_a_pile_of_namesakes_cost_no_more_as_the_pile_grows(tmp_path):
    def costs(count):
        with Memory(tmp_path / str(count), PLAIN) as memory:
            *history, last = (chore(n, "conveyor", "pallet", "box", pace=60) for n in range(count))
            memory.record(*(action for pair in history for action in pair))
            late = history[5][1].model_copy(update={"stamp": history[5][1].stamp + 5})
            return [steps_of(memory, lambda news=news: memory.record(*news)) for news in (last, [late])]

    assert costs(200) == pytest.approx(costs(50), rel=0.2)


@pytest.mark.parametrize("seed", [252, 267])
def test_tracks_that_may_swap_no_more_are_followed_fact_by_fact(memory, monkeypatch, seed):
    for limit in ("LONG", "LONG_SWAPS"):
        monkeypatch.setattr(f"tagmem_ros.objects.revisions.{limit}", 0)
    test_reports_come_in_any_order_and_are_forgotten(memory, seed)


def test_a_batch_that_fails_leaves_nothing_to_redo(memory):
    moved(memory, "mug", "desk", "sink")
    with pytest.raises(KeyError), memory.batch():
        did(memory, "place", "mug", "attic", stamp=15)
        memory.beliefs.revisit(memory.beliefs.entries.last_id(), 15)
        raise KeyError
    did(memory, "place", "pen", "attic")
    assert (surfaces(memory, "mug"), surfaces(memory, "pen")) == (["sink"], ["attic"])
    assert memory.recall("attic").matched
    assert_as_reindexed(memory)
