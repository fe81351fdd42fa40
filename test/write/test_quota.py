import numpy as np
from story import did, saw, scene

from tagmem_ros.facts.records import Snapshot
from tagmem_ros.memory import Memory
from tagmem_ros.write.quota import thinned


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
