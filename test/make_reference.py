"""Writes what the original models, with their own preprocessing, make of `model_inputs`: `make reference`."""

import numpy as np
import torch
from model_inputs import PHRASES, REFERENCE, TOKENS, picture, regions
from transformers import AutoModel, AutoProcessor, AutoTokenizer, OwlViTForObjectDetection

from tagmem_ros.perception.models.hub import REVISIONS
from tagmem_ros.settings import DETECTOR_MODEL, IMAGE_MODEL

TEXT_ORIGINAL = "sentence-transformers/all-MiniLM-L6-v2"  # the default text model is an export of it


def pinned(kind, model):
    return kind.from_pretrained(model, revision=REVISIONS[model])


def siglip():
    model, processor = pinned(AutoModel, IMAGE_MODEL), pinned(AutoProcessor, IMAGE_MODEL)
    texts = [f"a photo of a {phrase}." for phrase in PHRASES]
    given = processor(
        text=texts, images=picture(224), padding="max_length", max_length=64, return_tensors="pt"
    )
    output = model(input_ids=given["input_ids"], pixel_values=given["pixel_values"])
    tokens = output.vision_model_output.last_hidden_state
    pooled = [model.vision_model.head(tokens[:, torch.from_numpy(region)]) for region in regions()]
    return {"tokens": tokens[0, TOKENS], "regions": torch.cat(pooled), "phrases": output.text_embeds}


def owl():
    model, processor = pinned(OwlViTForObjectDetection, DETECTOR_MODEL), pinned(AutoProcessor, DETECTOR_MODEL)
    texts = [f"a photo of a {phrase}" for phrase in PHRASES]
    output = model(**processor(text=[texts], images=picture(768), return_tensors="pt"))
    centres, sizes = output.pred_boxes[0].split(2, dim=1)
    boxes = torch.hstack([centres - sizes / 2, centres + sizes / 2]).clip(0, 1)
    return {"boxes": boxes, "logits": output.logits[0].max(dim=1).values, "names": output.text_embeds[0]}


def minilm():
    model, tokenizer = AutoModel.from_pretrained(TEXT_ORIGINAL), AutoTokenizer.from_pretrained(TEXT_ORIGINAL)
    tokens = [model(**tokenizer(phrase, return_tensors="pt")).last_hidden_state for phrase in PHRASES]
    return {"words": torch.cat([each.mean(dim=1) for each in tokens])}


if __name__ == "__main__":
    with torch.no_grad():
        outputs = siglip() | owl() | minilm()
    np.savez_compressed(REFERENCE, **{name: tensor.numpy() for name, tensor in outputs.items()})
