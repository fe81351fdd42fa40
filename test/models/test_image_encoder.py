import cv2
import numpy as np
import pytest

from tagmem_ros.perception.models.detector import Detector
from tagmem_ros.perception.models.hub import ModelMissingError
from tagmem_ros.perception.models.image_encoder import ImageEncoder
from tagmem_ros.store.detections import Region


def loaded(kind):
    try:
        return kind()
    except ModelMissingError as error:
        pytest.skip(str(error))


@pytest.fixture(scope="module")
def encoder():
    return loaded(ImageEncoder)


@pytest.fixture
def shapes():
    """A red circle on the left and a blue square on the right."""
    rgb = np.full((224, 224, 3), 235, np.uint8)
    cv2.circle(rgb, (56, 112), 40, (220, 20, 20), -1)
    cv2.rectangle(rgb, (132, 76), (204, 148), (20, 20, 220), -1)
    return rgb


def test_each_region_is_nearest_to_its_own_words(encoder, shapes):
    regions = np.zeros((2, 14, 14), bool)
    regions[0, 4:10, 1:6] = regions[1, 4:10, 8:13] = True
    vectors = encoder.pool(encoder.tokens(shapes, 14, 14), regions.reshape(2, -1))
    scores = vectors @ np.stack([encoder.phrase("red circle"), encoder.phrase("blue square")]).T
    assert scores.argmax(axis=1).tolist() == [0, 1]


@pytest.mark.parametrize("text", ["", "word " * 500, "茶碗 🍵"])
def test_any_text_gives_a_unit_vector(encoder, text):
    assert np.linalg.norm(encoder.phrase(text)) == pytest.approx(1)


@pytest.mark.parametrize("grid", [(7, 7), (8, 12)])
def test_the_detector_boxes_each_shape_whatever_the_grid(shapes, grid):
    boxes, logits, _ = loaded(Detector).detect(shapes, *grid)
    likeliest = [Region(*box * 224) for box in boxes[np.argsort(-logits)[:8]]]
    for shape in (Region(16, 72, 96, 152), Region(132, 76, 204, 148)):
        assert max(shape.iou(box) for box in likeliest) > 0.8
