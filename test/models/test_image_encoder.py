import cv2
import numpy as np
import pytest

from tagmem_ros.models import onnx_graph, siglip_graphs
from tagmem_ros.models.hub import IMAGE_MODEL, ModelMissingError
from tagmem_ros.models.image_encoder import ImageEncoder
from tagmem_ros.models.runtime import Session, unit
from tagmem_ros.models.siglip import Siglip

WHOLE = np.ones((14, 14), bool)


@pytest.fixture(scope="module")
def encoder():
    try:
        return ImageEncoder()
    except ModelMissingError as error:
        pytest.skip(str(error))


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
    vectors = encoder.pool(encoder.tokens(shapes, WHOLE), regions.reshape(2, -1))
    scores = vectors @ np.stack([encoder.phrase("a red circle"), encoder.phrase("a blue square")]).T
    assert scores.argmax(axis=1).tolist() == [0, 1]


def test_patches_that_are_left_out_are_not_seen(encoder, shapes):
    left = WHOLE.copy()
    left[:, 7:] = False
    changed = shapes.copy()
    changed[:, 112:] = 0
    assert encoder.tokens(shapes, left).shape[0] == 98
    np.testing.assert_array_equal(encoder.tokens(shapes, left), encoder.tokens(changed, left))


def test_eight_bit_arithmetic_agrees_with_the_graph_that_a_gpu_runs(encoder, shapes, tmp_path, monkeypatch):
    everything = WHOLE.reshape(1, -1)
    quantised = encoder.pool(encoder.tokens(shapes, WHOLE), everything)[0]

    def load_exact(siglip, part, *, threads):
        graph = onnx_graph.Graph(siglip.weights, quantised=False)
        (tmp_path / part).write_bytes(getattr(siglip_graphs, part)(graph, layers=12, heads=12))
        session = Session(tmp_path / part, threads=threads)
        (tmp_path / part).unlink()
        return session

    monkeypatch.setattr(Siglip, "load", load_exact)
    exact = ImageEncoder(IMAGE_MODEL)
    assert 0.98 < quantised @ exact.pool(exact.tokens(shapes, WHOLE), everything)[0] < 1 - 1e-6


@pytest.mark.parametrize("text", ["", "word " * 500, "茶碗 🍵"])
def test_any_text_gives_a_unit_vector(encoder, text):
    np.testing.assert_allclose(encoder.phrase(text), unit(encoder.phrase(text)), atol=1e-6)
    assert np.linalg.norm(encoder.phrase(text)) == pytest.approx(1)
