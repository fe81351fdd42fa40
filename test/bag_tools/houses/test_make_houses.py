import json
from pathlib import Path

import pytest

import bag_tools
from bag_tools import houses
from bag_tools.houses import camera, make_houses
from tagmem_ros.errors import TagmemError

SAMPLE = Path(bag_tools.__file__).parent / "sample"


def lines(file):
    return [json.loads(line) for line in file.read_text().splitlines()]


@pytest.fixture
def one_picture(monkeypatch):
    """Every frame is the first, which saves rendering the rest."""
    shoot = camera.Studio.shoot
    monkeypatch.setattr(camera.Studio, "shoot", lambda self, t: shoot(self, 0))


def test_makes_twin_episodes_and_keeps_them_on_a_second_run(tmp_path, one_picture):
    episodes = make_houses(tmp_path, seed=0, count=1)
    assert episodes == sorted(tmp_path.iterdir()) == [tmp_path / "house_0_a", tmp_path / "house_0_b"]
    for episode in episodes:
        names = {file.name for file in episode.iterdir()}
        assert names == {
            "bag",
            "places.yaml",
            "episode.yaml",
            "questions.jsonl",
            "CREDITS.md",
            "map.yaml",
            "map.pgm",
        }
    (episodes[0] / "questions.jsonl").write_text("edited")
    assert make_houses(tmp_path, seed=0, count=1) == episodes
    assert (episodes[0] / "questions.jsonl").read_text() == "edited"


def test_kept_episode_gets_the_map_that_it_lacks_without_rendering(tmp_path, monkeypatch):
    monkeypatch.delattr(camera, "build_scene")
    kept = [tmp_path / f"house_0_cluttered_{twin}" for twin in "ab"]
    for episode in kept:
        episode.mkdir()
    (kept[1] / "map.yaml").write_text("edited")
    assert make_houses(tmp_path, seed=0, count=1, cluttered=True) == kept
    assert {file.name for file in kept[0].iterdir()} == {"map.yaml", "map.pgm"}
    assert (kept[1] / "map.yaml").read_text() == "edited"


def test_interrupted_house_leaves_nothing(tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(camera, "build_scene", interrupt)
    with pytest.raises(KeyboardInterrupt):
        make_houses(tmp_path, seed=0, count=1)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("bad", [{"seed": -1}, {"count": 0}, {"density": 0}, {"density": float("nan")}])
def test_bad_argument_is_named(tmp_path, bad):
    with pytest.raises(TagmemError, match=next(iter(bad))):
        make_houses(tmp_path, **{"seed": 0, "count": 1} | bad)


def test_missing_furniture_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setattr(houses, "FURNITURE", tmp_path)
    with pytest.raises(TagmemError, match="sweethome3d-furniture"):
        make_houses(tmp_path, seed=0, count=1)


def test_sample_is_house_0_and_under_4_mb(stories):
    assert lines(SAMPLE / "events.jsonl") == stories[0].events("a")
    assert sum(file.stat().st_size for file in SAMPLE.iterdir()) < 4e6


def test_samples_frames_fall_while_the_object_is_at_its_answer(stories):
    pictured = [q for q in lines(SAMPLE / "questions.jsonl") if q["kind"] in ("distractor", "self", "other")]
    assert len(pictured) >= 20
    for question in pictured:
        (item,), (frames,) = question["truth"], question["frames"]
        (thing,) = (thing for thing in stories[0].things if thing.name == item["object"])
        assert question["pixels"] >= 250
        assert {(thing.stay(t).surface.room, thing.stay(t).surface.name) for t in frames} == {
            (item["room"], item["surface"])
        }
