from random import Random

import numpy as np
import pytest
from staged import SURFACES, staged
from story import did, saw, scene

from tagmem_ros.beliefs import Beliefs
from tagmem_ros.memory import Action, Memory
from tagmem_ros.objects.observations import END
from tagmem_ros.store import thinning
from tagmem_ros.store.detections import PER_FACT
from tagmem_ros.store.quota import thinned
from tagmem_ros.store.records import Snapshot


def test_thinning_evens_out_a_burst_and_keeps_both_ends():
    stamps = [*range(0, 100, 10), *range(100, 110), *range(110, 201, 10)]
    removed = thinned([(stamp, stamp) for stamp in stamps], 9, precious=())
    assert np.diff(sorted(set(stamps) - set(removed))).max() <= 18
    assert {0, 200}.isdisjoint(removed)


def test_the_quota_thins_evenly_keeps_evidence_and_drops_no_text(tmp_path, plain_settings):
    with Memory(tmp_path, plain_settings.updated({"snapshots.quota_mb": 1})) as memory:
        for step in range(120):
            saw(memory, 1 + 5 * step, scene(step))
            if step == 7:
                did(memory, "place", "mug", "desk", stamp=40)
        stamps = [snapshot.stamp for _, snapshot in memory.log.between(Snapshot)]
        assert memory.store.size <= 1e6
        assert 10 < len(stamps) < 60
        assert np.diff([0, *stamps, 600]).max() <= 3 * 600 / len(stamps)
        assert memory.beliefs.entries.get([memory.find("mug").matches[0].image_id])[0].stamp == 41


def test_a_history_that_fills_the_quota_leaves_room_for_pictures(tmp_path, plain_settings):
    with Memory(tmp_path, plain_settings.updated({"snapshots.quota_mb": 1})) as memory:
        memory.record(*(Action(verb="wave", text="hello " * 400, stamp=1 + n / 1000) for n in range(250)))
        assert memory.store.size > 1e6
        for step in range(40):
            saw(memory, 10 + 5 * step, scene(step))
        assert 0.15e6 < memory.store.value("SELECT total(length(jpeg)) FROM images") < 0.25e6


def thin(flat, count):
    """Restart with room for so many snapshots, and enforce that."""
    assert flat.memory.catch_up(timeout=60)
    flat.restart({"snapshots.max_count": count})
    flat.memory.recorder.quota.is_due = True
    while flat.memory.recorder.quota.is_due:
        with flat.memory.batch():
            pass
    assert flat.memory.status()["snapshots"] <= count


def told(flat, *queries):
    answers = [flat.ask(query) for query in queries]
    return [
        (answer.status, [(m.instance, m.surface, round(m.confidence, 2)) for m in answer.matches])
        for answer in answers
    ]


def assert_sound(memory):
    """Each track is a chain that starts with a hop, and names nothing that has gone."""
    states, last = memory.beliefs.states.select("ORDER BY stamp DESC, id DESC"), {}
    facts = {id for (id,) in memory.store.db.execute("SELECT id FROM entries")}
    for state in states:
        assert (state.until, state.next) == (last[state.track].moment if state.track in last else END)
        assert {state.entry, state.id // PER_FACT} <= facts
        assert not state.inside or memory.beliefs.states.get(state.inside)
        last[state.track] = state
    assert all(first.arrives and first.status != "missing" for first in last.values())
    seen = "SELECT track FROM states WHERE next = 0 AND views != ''"
    searched = "SELECT track FROM track_vectors WHERE vector NOT NULL"
    assert {*memory.store.db.execute(seen)} == {*memory.store.db.execute(searched)}


def test_thinning_derives_no_later_fact_again_and_drops_what_only_repeats(flat, monkeypatch):
    flat.put("mug", "desk")
    flat.visit(*["desk"] * 4, after=1800)
    flat.visit(*["desk"] * 20)
    assert flat.memory.catch_up()
    monkeypatch.setattr(Beliefs, "_derive", None)
    thin(flat, 1)
    assert flat.where("mug") == ("found", "desk")
    assert len(flat.memory.log.ids(Snapshot)) <= 12


def test_the_views_that_an_object_is_recognised_by_outlast_the_others(flat):
    flat.put("mug", "desk")
    flat.visit(*["desk"] * 4, after=1)
    flat.visit(*["table"] * 8)
    before = flat.ask("mug").matches
    thin(flat, 6)
    assert flat.ask("mug").matches == before


@pytest.mark.parametrize("has_depth", [False, True])
def test_what_was_seen_to_be_gone_stays_gone_without_those_pictures_also_after_a_reindex(flat, has_depth):
    flat.has_depth = has_depth
    flat.put("laptop", "desk")
    flat.put("mug", "desk", along=0.4)
    flat.visit("desk", "desk")
    flat.take("laptop")
    flat.visit(*["desk"] * 4, "table")
    before = told(flat, "laptop", "mug")
    assert [status for status, _ in before] == ["not_found", "found"]
    thin(flat, 1)
    assert told(flat, "laptop", "mug") == before
    assert_sound(flat.memory)
    flat.memory.reindex()
    assert told(flat, "laptop", "mug") == before


def test_contents_follow_a_container_whose_picture_has_gone(flat):
    flat.put("bowl", "desk")
    flat.carry("bowl", "table")
    flat.visit("table")
    assert flat.memory.catch_up()
    flat.memory.record(Action(stamp=flat.now + 1, verb="place", object="pen", surface="bowl", room="kitchen"))
    flat.visit(*["table"] * 10)
    thin(flat, 1)
    flat.carry("bowl", "counter")
    assert flat.where("pen") == ("found", "counter")
    assert_sound(flat.memory)


@pytest.mark.parametrize("seed", range(4))
def test_thinning_and_a_later_reindex_change_no_answer(tmp_path, seed):
    chance, things = Random(seed), ["mug", "mug 2", "bowl"]
    queries = ("all the mugs", "bowl", "Where was the bowl before?", "Where was the bowl at first?")
    queries += ("Where is the bowl usually?",)
    with staged(tmp_path) as flat:
        for thing, surface in zip(things, SURFACES, strict=True):
            flat.put(thing, surface)
        for _ in range(14):
            thing, surface = chance.choice(things), chance.choice(list(SURFACES))
            chance.choice([flat.put, flat.put, flat.carry])(thing, surface, along=chance.choice([-0.3, 0.3]))
            flat.visit(*chance.choices(list(SURFACES), k=2) * (1 + seed % 2 * 2), after=(20, 1500)[seed % 2])
            if chance.random() < 0.3:
                flat.report(chance.choice(["see", "miss"]), thing.rstrip(" 2"), surface)
        before = told(flat, *queries)
        for count in (25, 10, 1):
            thin(flat, count)
            assert_sound(flat.memory)
            assert told(flat, *queries) == before
        flat.memory.reindex()
        assert told(flat, *queries) == before


def test_a_thing_that_stays_keeps_the_sightings_that_its_habits_count_and_few_others(flat, monkeypatch):
    monkeypatch.setattr(thinning, "VISITS", 10)
    flat.put("mug", "desk")
    flat.visit(*["desk"] * 20, after=3600)
    thin(flat, 1)
    assert flat.where("mug") == ("found", "desk")
    assert 10 <= len(flat.memory.log.ids(Snapshot)) <= 14


def test_a_thing_that_turned_up_has_no_sure_original_place_without_the_pictures_either(flat):
    flat.visit("desk")
    flat.put("mug", "desk")
    flat.visit("desk")
    thin(flat, 1)
    assert flat.where("mug", when="original") == ("unsure", "desk")


def test_an_empty_surface_stays_looked_at(flat):
    flat.visit("desk", "table", "desk", "table")
    assert flat.memory.catch_up()
    thin(flat, 1)
    assert [flat.memory.beliefs.looked_at(SURFACES[each]) for each in ("desk", "table")] == [160, 180]
