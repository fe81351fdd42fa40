"""Each ONNX graph agrees with the original model in PyTorch, whose outputs `make reference` writes."""

from collections import defaultdict

import numpy as np
import pytest
from model_inputs import PHRASES, REFERENCE, TOKENS, picture, regions

from tagmem_ros.perception.models import checkpoint, detector, image_encoder
from tagmem_ros.perception.models.hub import ModelMissingError
from tagmem_ros.perception.models.image_encoder import ImageEncoder
from tagmem_ros.perception.models.runtime import unit
from tagmem_ros.perception.models.text_encoder import TextEncoder

ORIGINAL = dict(np.load(REFERENCE))


def loaded(kind):
    try:
        return kind()
    except ModelMissingError as error:
        pytest.skip(str(error))


def least_cosine(vectors, name):
    return (unit(np.stack(vectors)) * unit(ORIGINAL[name])).sum(axis=1).min()


@pytest.fixture(params=["float", "int8"])
def arithmetic(request, monkeypatch, tmp_path):
    """The float graphs are those for a GPU. They are large, so they stay out of the cache."""
    monkeypatch.setattr(checkpoint, "has_gpu", lambda: request.param == "float")
    if request.param == "float":
        monkeypatch.setattr(checkpoint.huggingface_hub, "cached_assets_path", lambda *_: tmp_path)
        for module in (detector, image_encoder):  # an empty cache would have hundreds of names encoded
            monkeypatch.setattr(
                module, "vocabulary", lambda _, encode, *more: defaultdict(encode("thing").copy)
            )
    yield request.param
    for graph in tmp_path.iterdir():
        graph.unlink()


def test_siglip_gives_the_originals_tokens_regions_and_phrases(arithmetic):
    encoder = loaded(ImageEncoder)
    encoder._known = {}  # else this graph would first encode the whole household
    tokens = encoder.tokens(picture(224), 14, 14)
    least = {"float": 0.9999, "int8": 0.98}[arithmetic]
    assert least_cosine(tokens[TOKENS], "tokens") > {"float": least, "int8": 0.9}[arithmetic]
    assert least_cosine(encoder.pool(tokens, regions()), "regions") > least
    assert least_cosine([encoder.phrase(phrase) for phrase in PHRASES], "phrases") > least


def test_owl_vit_gives_the_originals_names_boxes_and_logits(arithmetic):
    owl = loaded(detector.Detector)
    owl._known = {}
    names = owl.household = owl._kinds = np.stack([owl.phrase(phrase) for phrase in PHRASES])
    boxes, _, traits = owl.detect(picture(768), 24, 24)
    names, logits = names[:, 1:], (traits @ names.T).max(axis=1)
    # Rounding moves the boxes of empty patches, which nothing uses.
    kept = np.argsort(-ORIGINAL["logits"])[: {"float": None, "int8": 2}[arithmetic]]
    least, box_error, logit_error = {"float": (0.9999, 0.002, 0.02), "int8": (0.98, 0.02, 0.5)}[arithmetic]
    assert least_cosine(names, "names") > least
    assert boxes[kept] == pytest.approx(ORIGINAL["boxes"][kept], abs=box_error)
    assert logits[kept] == pytest.approx(ORIGINAL["logits"][kept], abs=logit_error)


def test_minilm_gives_the_originals_vectors():
    encoder = loaded(TextEncoder)
    assert least_cosine([encoder.vector(phrase) for phrase in PHRASES], "words") > 0.9999
