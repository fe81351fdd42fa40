"""The real models, on frames of the sample episode and of a real robot."""

from importlib.resources import files

import cv2
import pytest
from staged import snapshot_of
from story import saw

from tagmem_ros.memory import Memory, Settings
from tagmem_ros.perception import local_models
from tagmem_ros.perception.extractor import DamagedPictureError, Extractor
from tagmem_ros.perception.models.hub import ModelMissingError
from tagmem_ros.perception.scene import Scene
from tagmem_ros.settings import DETECTOR_MODEL, IMAGE_MODEL
from tagmem_ros.store.detections import WHOLE, Region
from tagmem_ros.store.places import Places

ANYWHERE = Scene(snapshot_of("table"), Places())


@pytest.fixture
def models():
    try:
        return local_models.encoder(IMAGE_MODEL, 1), local_models.detector(DETECTOR_MODEL, 1)
    except ModelMissingError as error:
        pytest.skip(str(error))


@pytest.fixture
def passes(models, monkeypatch):
    """One item for each pass of the image encoder."""
    tokens, made = models[0].tokens, []
    monkeypatch.setattr(models[0], "tokens", lambda *arguments: made.append(1) or tokens(*arguments))
    return made


def first_frame(video):
    return cv2.VideoCapture(str(video)).read()[1]


@pytest.fixture
def jpeg():
    return cv2.imencode(".jpg", first_frame(files("bag_tools") / "sample" / "video.mp4"))[1].tobytes()


def test_what_has_not_changed_is_not_encoded_again(models, passes, jpeg):
    extractor = Extractor(*models)
    first = extractor.extract(jpeg, ANYWHERE)
    passes.clear()
    assert len(extractor.extract(jpeg, ANYWHERE)) == len(first) > 0
    assert len(passes) <= max(len(first) - 8, 0)


def test_the_cache_serves_another_extractor_but_not_another_kind(models, passes, jpeg, tmp_path):
    first = Extractor(*models, tmp_path).extract(jpeg, ANYWHERE)
    passes.clear()
    assert [each.region for each in Extractor(*models, tmp_path).extract(jpeg, ANYWHERE)] == [
        each.region for each in first
    ]
    assert not passes
    assert len(Extractor(models[0], None, tmp_path).extract(jpeg, ANYWHERE)) == len(passes) == 1


@pytest.mark.parametrize("damaged", [b"", b"not a picture"])
def test_a_damaged_picture_is_named_as_such(models, damaged):
    with pytest.raises(DamagedPictureError):
        Extractor(*models).extract(damaged, ANYWHERE)


def test_a_banana_on_a_real_table_is_boxed_with_no_pose_or_places(models, data, tmp_path):
    frame = first_frame(data / "video" / "droid_1.mp4")
    with Memory(tmp_path, Settings()) as memory:
        saw(memory, 5, frame)
        memory.flush()
        assert memory.catch_up()
        answer = memory.find("banana")
        assert answer.status != "not_found", "one glimpse of 37 pixels makes it no surer"
        x, y, width, height = answer.matches[0].box
        hue, saturation, _ = cv2.split(cv2.cvtColor(frame[y : y + height, x : x + width], cv2.COLOR_BGR2HSV))
        assert ((hue > 18) & (hue < 38) & (saturation > 80)).mean() > 0.2
        assert memory.find("umbrella").status == "not_found"


def test_the_cache_keeps_a_overview_by_its_boxes(models, passes, jpeg, tmp_path):
    settings = Settings().updated({"vision.cache": str(tmp_path / "cache")})
    with Memory(tmp_path / "db", settings) as memory:
        first = memory.vision.overview(jpeg, [WHOLE])
        assert (memory.vision.overview(jpeg, [WHOLE]) == first).all()
        assert len(passes) == 1
        assert len(memory.vision.overview(jpeg, [WHOLE, Region(0, 0, 0.5, 0.5)])) == len(passes) == 2
