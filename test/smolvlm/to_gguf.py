"""Download SmolVLM2 and write it as the two GGUF files that llama-server takes: `to_gguf.py FOLDER`."""

import json
import sys
from pathlib import Path

import gguf
import numpy as np
from huggingface_hub import snapshot_download
from safetensors import safe_open

MODEL = "HuggingFaceTB/SmolVLM2-500M-Video-Instruct"
VISION_LAYERS, VISION_WIDTH = 12, 3072  # SigLIP's defaults, which the config leaves out


def describe_language(out, config, source):
    text = config["text_config"]
    out.add_block_count(text["num_hidden_layers"])
    out.add_context_length(text["max_position_embeddings"])
    out.add_embedding_length(text["hidden_size"])
    out.add_feed_forward_length(text["intermediate_size"])
    out.add_head_count(text["num_attention_heads"])
    out.add_head_count_kv(text["num_key_value_heads"])
    out.add_layer_norm_rms_eps(text["rms_norm_eps"])
    out.add_rope_freq_base(text["rope_theta"])
    tokenizer = json.loads((source / "tokenizer.json").read_bytes())
    added = {token["content"]: token["id"] for token in tokenizer["added_tokens"]}
    ids = tokenizer["model"]["vocab"] | added
    tokens = sorted(ids, key=ids.get)
    out.add_tokenizer_model("gpt2")
    out.add_tokenizer_pre("smollm")
    out.add_token_list(tokens)
    out.add_token_types([gguf.TokenType.CONTROL if t in added else gguf.TokenType.NORMAL for t in tokens])
    gguf.SpecialVocab(source, load_merges=True).add_to_gguf(out, quiet=True)


def describe_vision(out, config):
    vision = config["vision_config"]
    out.add_clip_has_vision_encoder(True)
    out.add_clip_projector_type(gguf.VisionProjectorType.IDEFICS3)
    out.add_vision_block_count(VISION_LAYERS)
    out.add_vision_feed_forward_length(VISION_WIDTH)
    out.add_vision_embedding_length(vision["hidden_size"])
    out.add_vision_head_count(vision["num_attention_heads"])
    out.add_vision_patch_size(vision["patch_size"])
    out.add_vision_image_size(vision["image_size"])
    out.add_vision_preproc_image_size(vision["image_size"])  # no tiles, which would take 17 passes a picture
    out.add_vision_projection_dim(config["text_config"]["hidden_size"])
    out.add_vision_projector_scale_factor(config["scale_factor"])
    out.add_vision_attention_layernorm_eps(1e-6)
    out.add_vision_use_gelu(True)
    out.add_vision_image_mean([0.5] * 3)
    out.add_vision_image_std([0.5] * 3)


def add_tensor(out, name, tensor):
    if tensor.ndim == 2 and "position" not in name:
        kind = gguf.GGMLQuantizationType.Q8_0
        out.add_tensor(name, gguf.quantize(tensor, kind), raw_dtype=kind)
    else:
        out.add_tensor(name, tensor)


def paired(weight, head_size):
    """llama.cpp rotates neighbouring rows of a head, and transformers its two halves."""
    halves = weight.reshape(-1, 2, head_size // 2, weight.shape[1])
    return np.ascontiguousarray(halves.swapaxes(1, 2)).reshape(weight.shape)


def convert(folder):
    source = Path(snapshot_download(MODEL, allow_patterns=["*.json", "model.safetensors"]))
    config = json.loads((source / "config.json").read_bytes())
    folder.mkdir(parents=True, exist_ok=True)
    language = gguf.GGUFWriter(folder / "model.gguf", "llama")
    vision = gguf.GGUFWriter(folder / "mmproj.gguf", "clip")
    describe_language(language, config, source)
    describe_vision(vision, config)
    language_names = gguf.get_tensor_name_map(
        gguf.MODEL_ARCH.LLAMA, config["text_config"]["num_hidden_layers"]
    )
    vision_names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.MMPROJ, VISION_LAYERS)
    with safe_open(source / "model.safetensors", "np") as weights:
        for name in weights.keys():  # noqa: SIM118 - it is no dict
            tensor = weights.get_tensor(name)
            if name.startswith(("model.vision_model", "model.connector")):
                add_tensor(vision, vision_names.get_name(name, (".weight", ".bias")), tensor)
                continue
            if name.endswith(("q_proj.weight", "k_proj.weight")):
                tensor = paired(tensor, config["text_config"]["head_dim"])
            add_tensor(
                language, language_names.get_name(name.replace("text_model.", ""), (".weight",)), tensor
            )
    for out in (vision, language):
        out.write_header_to_file()
        out.write_kv_data_to_file()
        out.write_tensors_to_file()
        out.close()


if __name__ == "__main__":
    convert(Path(sys.argv[1]))
