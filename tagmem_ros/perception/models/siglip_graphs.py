"""SigLIP's parts as ONNX graphs, built from the published weights, so that a robot needs no PyTorch."""

import numpy as np

from tagmem_ros.perception.models.onnx_graph import Graph, Tower

IMAGE = Tower("vision_model", layers=12, heads=12, activation="FastGelu", epsilon=1e-6)
TEXT = IMAGE._replace(name="text_model")


def image_tower(graph: Graph) -> bytes:
    """Any number of patches, each with the embedding of its position, to one token each."""
    weight, bias = graph.parameters("vision_model.embeddings.patch_embedding")
    width = len(weight)
    weight = weight.transpose(0, 2, 3, 1).reshape(width, -1)
    x = graph.op("Add", graph.exact_linear("patches", weight, bias), "positions")
    x = graph.norm(
        graph.encoder(x, graph.sized(IMAGE, "vision_config")), "vision_model.post_layernorm", IMAGE
    )
    return graph.serialise({"patches": ("n", weight.shape[1]), "positions": ("n", width)}, x)


def region_head(graph: Graph) -> bytes:
    """SigLIP's attention pooling, once for each region: a row of weights over the tokens."""
    head, heads = "vision_model.head", graph.sized(IMAGE, "vision_config").heads
    to_query, to_key, to_value = np.split(graph.weights(f"{head}.attention.in_proj_weight"), 3)
    query_bias, _, value_bias = np.split(graph.weights(f"{head}.attention.in_proj_bias"), 3)
    width = len(to_query)
    # The query is a constant, so it folds into the keys' weights; the keys' bias cancels in the softmax.
    query = (to_query @ graph.weights(f"{head}.probe").ravel() + query_bias).reshape(heads, 1, -1)
    to_logit = (query @ to_key.reshape(heads, -1, width))[:, 0] / np.float32(np.sqrt(width / heads))
    logits = graph.reshape(graph.op("Gemm", to_logit, "tokens", transB=1), heads, 1, -1)
    attention = graph.op("Softmax", graph.op("Add", logits, graph.op("Log", "regions")))
    values = graph.reshape(graph.exact_linear("tokens", to_value, value_bias), -1, heads, width // heads)
    pooled = graph.op("MatMul", attention, graph.op("Transpose", values, perm=[1, 0, 2]))
    x = graph.reshape(graph.op("Transpose", pooled, perm=[1, 0, 2]), -1, width)
    x = graph.linear(x, f"{head}.attention.out_proj", uneven_rows=True)
    x = graph.op("Add", x, graph.mlp(graph.norm(x, f"{head}.layernorm", IMAGE), f"{head}.mlp", IMAGE))
    return graph.serialise({"tokens": ("n", width), "regions": ("r", "n")}, x)


def text_tower(graph: Graph) -> bytes:
    """The embeddings of a text's padded tokens to the text's vector."""
    positions = graph.weights("text_model.embeddings.position_embedding.weight")
    x = graph.encoder(graph.op("Add", "tokens", positions), graph.sized(TEXT, "text_config"))
    last = graph.norm(graph.op("Gather", x, np.array([-1], np.int64)), "text_model.final_layer_norm", TEXT)
    vector = graph.exact_linear(last, *graph.parameters("text_model.head"))
    return graph.serialise({"tokens": positions.shape}, vector)
