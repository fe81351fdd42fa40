"""OWL-ViT's parts as ONNX graphs, built from the published weights."""

import numpy as np

from tagmem_ros.perception.models.onnx_graph import RUNTIME_OPS, Graph, Tower

IMAGE = Tower("owlvit.vision_model", layers=12, heads=12, activation="QuickGelu", epsilon=1e-5)
TEXT = IMAGE._replace(name="owlvit.text_model", heads=8, causal=True)


def box_tower(graph: Graph) -> bytes:
    """The class token and any number of patches, to a row each.

    A row has four logits for a box. Then comes what, times a text's vector with a 1 before it, is the
    logit that the box holds what the text names.
    """
    weight = graph.weights(f"{IMAGE.name}.embeddings.patch_embedding.weight")
    width = len(weight)
    weight = weight.transpose(0, 2, 3, 1).reshape(width, -1)
    x = graph.op("Gemm", "patches", weight, "positions", transB=1)
    x = graph.encoder(
        graph.norm(x, f"{IMAGE.name}.pre_layernorm", IMAGE), graph.sized(IMAGE, "vision_config")
    )
    x = graph.norm(x, f"{IMAGE.name}.post_layernorm", IMAGE)
    x = graph.norm(graph.op("Mul", x, graph.op("Gather", x, np.array([0], np.int64))), "layer_norm", IMAGE)

    def dense(x: str, name: str) -> str:
        return graph.exact_linear(x, *graph.parameters(name))

    hidden = x
    for layer in ("box_head.dense0", "box_head.dense1"):
        hidden = graph.op("Gelu", dense(hidden, layer), domain=RUNTIME_OPS)
    meaning = dense(x, "class_head.dense0")
    meaning = graph.op("Div", meaning, graph.op("ReduceL2", meaning, np.array([1], np.int64)))
    scale = graph.op("Add", graph.op("Elu", dense(x, "class_head.logit_scale")), np.ones(1, np.float32))
    scaled = graph.op("Mul", graph.op("Concat", dense(x, "class_head.logit_shift"), meaning, axis=1), scale)
    rows = graph.op("Concat", dense(hidden, "box_head.dense2"), scaled, axis=1)
    return graph.serialise({"patches": ("n", weight.shape[1]), "positions": ("n", width)}, rows)


def name_tower(graph: Graph) -> bytes:
    """The embeddings of a text's tokens and their positions to the text's vector."""
    projection = graph.weights("owlvit.text_projection.weight")
    x = graph.op(
        "Gather", graph.encoder("tokens", graph.sized(TEXT, "text_config")), np.array([-1], np.int64)
    )
    vector = graph.op("Gemm", graph.norm(x, f"{TEXT.name}.final_layer_norm", TEXT), projection, transB=1)
    return graph.serialise({"tokens": ("n", projection.shape[1])}, vector)
