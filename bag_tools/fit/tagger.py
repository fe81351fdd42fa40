"""Fits the tagger of English to the marked sentences: `python -m bag_tools.fit.tagger`.

It needs the extra `reference`, for PyTorch. One line in twenty is held out and scored, unless `--all`.
"""

import argparse
import io
import json
import random
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any
from zlib import crc32

import numpy as np
import onnx
import torch
from onnx import numpy_helper
from torch import nn

from bag_tools.fit.marked import SENTENCES, Example, Variations, drawn, example, lines
from tagmem_ros.language.tagger import ENDINGS, MODEL, features, spelling
from tagmem_ros.perception.models.hub import TEXT_FILES, locate
from tagmem_ros.settings import TEXT_MODEL

COMMON = 14_000  # words beyond those of the sentences
WIDTH, HIDDEN, BATCH = 64, 128, 48
FILLER = 0.05  # the share of its uses in which a word must have no role, to be a filler
UNKNOWN = 0.1  # the share of a phrase's words that are hidden, so that new words are told by their context


_UNMARKED = -100  # PyTorch leaves it out of the loss: the words of an `other` clause have no marks


class Network(nn.Module):  # type: ignore[misc, unused-ignore]
    """Two bidirectional LSTM layers. A word is a projection of MiniLM's vector, plus a learned part."""

    def __init__(self, vectors: Any, acts: int, roles: int) -> None:
        super().__init__()
        self.vectors, self.sizes = vectors, [acts, roles, 2]
        self.projection = nn.Linear(vectors.shape[1], WIDTH, bias=False)
        sizes = ((len(vectors), WIDTH), (ENDINGS, 10), (ENDINGS, 8), (2, 4), (4, 10))
        self.tables = nn.ModuleList(nn.Embedding(*size) for size in sizes)
        nn.init.zeros_(self.tables[0].weight)
        self.dropout = nn.Dropout(0.15)
        self.lstm = nn.LSTM(WIDTH + 32, HIDDEN, 2, batch_first=True, bidirectional=True, dropout=0.15)
        self.head = nn.Linear(2 * HIDDEN, sum(self.sizes))

    def logits(self, rows: Any) -> Any:
        parts = [table(rows[..., column]) for column, table in enumerate(self.tables)]
        if self.vectors is not None:
            parts[0] = parts[0] + self.projection(self.vectors[rows[..., 0]])
        states, _ = self.lstm(self.dropout(torch.cat(parts, -1)))
        return self.head(self.dropout(states)).split(self.sizes, -1)

    def forward(self, rows: Any) -> Any:
        acts, roles, starts = self.logits(rows)
        return acts.softmax(-1), roles.softmax(-1), starts.sigmoid()


def vocabulary(examples: Sequence[Example]) -> tuple[list[str], Any]:
    """The words and their vectors. The first stands for all others."""
    folder = locate(TEXT_MODEL, TEXT_FILES)
    pieces = json.loads((folder / "tokenizer.json").read_bytes())["model"]["vocab"]
    tensors = onnx.load(folder / "onnx" / "model.onnx").graph.initializer
    table = next(numpy_helper.to_array(each) for each in tensors if each.dims[:1] == [len(pieces)])
    tagged = {pair for each in examples for pair in zip(each.said, each.roles, strict=True)}
    own = sorted(
        {spelling(word)[1] if role and word.endswith("'s") else spelling(word)[0] for word, role in tagged}
    )
    common = [word for word in pieces if re.fullmatch("[a-z]{3,}", word)][:COMMON]
    words = ["", *dict.fromkeys(own + common)]

    def vector(rest: str, mark: str = "") -> Any:
        cut = next((n for n in range(len(rest), 0, -1) if mark + rest[:n] in pieces), 0)
        return table[pieces[mark + rest[:cut]]] + vector(rest[cut:], "##") if cut else 0 * table[0]

    vectors = torch.tensor(np.array([vector(word) for word in words]))
    return words, nn.functional.layer_norm(vectors, vectors.shape[1:])


def batches(examples: list[Example], lists: dict[str, list[str]], rng: random.Random) -> Iterator[list[Any]]:
    """Each of one length, so that none is padded."""
    words, acts, roles = (
        {name: n for n, name in enumerate(lists[key])} for key in ("words", "acts", "roles")
    )
    rng.shuffle(examples)
    examples.sort(key=lambda each: len(each.said))
    runs = [list(run) for _, run in groupby(examples, lambda each: len(each.said))]
    chosen = [run[at : at + BATCH] for run in runs for at in range(0, len(run), BATCH)]
    for batch in rng.sample(chosen, len(chosen)):
        yield [
            torch.tensor(np.array([features(each.said, each.marks, words) for each in batch])),
            torch.tensor([[acts[act] for act in each.acts] for each in batch]),
            torch.tensor(
                [
                    [
                        _UNMARKED if act == "other" else roles[role]
                        for act, role in zip(each.acts, each.roles, strict=True)
                    ]
                    for each in batch
                ]
            ),
            torch.tensor([each.starts for each in batch], dtype=torch.float32),
        ]


def fit(marked: list[str], held_out: list[str], epochs: int, out: Path) -> None:
    rng = random.Random(0)
    torch.manual_seed(0)
    plain = [example(drawn(line, rng)) for line in marked * 8]
    tests = [example(drawn(line, rng)) for line in held_out]
    words, vectors = vocabulary(plain)
    tagged = [
        (spelling(word)[1], role)
        for each in plain
        for word, act, role in zip(each.said, each.acts, each.roles, strict=True)
        if act != "other"
    ]
    said, idle = Counter(word for word, _ in tagged), Counter(word for word, role in tagged if not role)
    lists = {
        "words": words,
        "acts": sorted({act for each in plain + tests for act in each.acts}),
        "roles": sorted({role for each in plain + tests for role in each.roles}),
        "fillers": sorted(word for word in idle if idle[word] >= FILLER * said[word]),
    }
    network, variations = (
        Network(vectors, len(lists["acts"]), len(lists["roles"])),
        Variations(marked, words, rng),
    )
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05, betas=(0.9, 0.98), fused=True)
    for epoch in range(epochs):
        optimiser.param_groups[0]["lr"] = 4e-3 * min(1.0, 1.4 * (epochs - epoch) / epochs)
        for rows, acts, roles, starts in batches(variations.draw(), lists, rng):
            rows[..., 0] *= torch.rand(roles.shape) > torch.where(roles > 0, UNKNOWN, UNKNOWN / 5)
            told = network.logits(rows)
            counts = torch.stack([torch.ones(roles.shape), roles >= 0], -1)
            loss = nn.functional.binary_cross_entropy_with_logits(told[2], starts, counts, reduction="sum")
            for logits, truth, weight in ((told[0], acts, 0.4), (told[1], roles, 1.0)):
                loss += weight * nn.functional.cross_entropy(logits.transpose(1, 2), truth, reduction="sum")
            optimiser.zero_grad()
            (loss / BATCH).backward()
            nn.utils.clip_grad_norm_(network.parameters(), 3.0)
            optimiser.step()
        if tests:
            print(
                f"epoch {epoch + 1}: {_exact(network, batches(tests, lists, rng)) / len(tests):.3f}",
                flush=True,
            )
    _save(network, lists, out)


def _exact(network: Network, tests: Iterator[list[Any]]) -> int:
    """How many have every act and every role right."""
    right = 0
    with torch.no_grad():
        for rows, acts, roles, _ in tests:
            told = network.eval()(rows)
            right += int(
                ((told[0].argmax(-1) == acts) & ((told[1].argmax(-1) == roles) | (roles < 0))).all(-1).sum()
            )
    network.train()
    return right


def _save(network: Network, lists: dict[str, list[str]], out: Path) -> None:
    """With its weights in half precision."""
    network.tables[0].weight.data += network.projection(network.vectors).data
    network.vectors, file = None, io.BytesIO()
    rows = torch.zeros(1, 3, 5, dtype=torch.int64)
    torch.onnx.export(
        network.eval(), (rows,), file, input_names=["rows"], dynamic_axes={"rows": {1: "n"}}, dynamo=False
    )
    model = onnx.load_from_string(file.getvalue())
    for tensor in model.graph.initializer:
        if tensor.data_type == onnx.TensorProto.FLOAT:
            name, half = tensor.name, numpy_helper.to_array(tensor).astype(np.float16)
            tensor.CopyFrom(numpy_helper.from_array(half, f"{name}.half"))
            model.graph.node.insert(0, onnx.helper.make_node("Cast", [tensor.name], [name], to=1))
    model.doc_string = json.dumps(lists)
    onnx.save(model, out)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sentences", type=Path, default=SENTENCES)
    parser.add_argument("--epochs", type=int, default=55)
    parser.add_argument("--all", action="store_true")
    parser.add_argument("--out", type=Path, default=MODEL)
    args = parser.parse_args()
    torch.set_num_threads(1)
    every = lines(args.sentences)
    held = [] if args.all else [line for line in every if crc32(line.encode()) % 20 == 0]
    fit(sorted(set(every) - set(held)), held, args.epochs, args.out)
