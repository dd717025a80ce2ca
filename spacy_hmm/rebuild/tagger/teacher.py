"""A slow, strong tagger that labels plain text for the bundled one to learn from.

It is a BiLSTM over en_core_web_lg's word vectors, encoder and tag scores, trained on the treebank,
so that it knows what that model knows and follows the treebank's conventions.
"""

import random
import zlib
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from spacy.language import Language
from spacy.tokens import Doc
from torch import nn
from tqdm import tqdm

_EPOCHS = 12
_BATCH_TOKENS = 600
_SPELLING_ROWS = 1 << 15
_SPELLING_WIDTH = 64
_WIDTH = 160


class _Inputs(NamedTuple):
    """Sentences of one length, which need no padding."""

    dense: Any  # float32 [sentence, word, feature]
    spelling: Any  # int64 [sentence, word, feature]


class _Network(nn.Module):  # type: ignore[misc]
    def __init__(self, dense_width: int, labels: int) -> None:
        super().__init__()
        self.spelling = nn.Embedding(_SPELLING_ROWS, _SPELLING_WIDTH, sparse=True)
        nn.init.normal_(self.spelling.weight, std=0.05)
        self.project = nn.Linear(dense_width + _SPELLING_WIDTH, 256)
        self.context = nn.LSTM(256, _WIDTH, 2, batch_first=True, bidirectional=True, dropout=0.3)
        self.output = nn.Linear(2 * _WIDTH + 256, labels)
        self.dropout = nn.Dropout(0.3)

    def forward(self, inputs: _Inputs) -> Any:
        spelling = self.spelling(inputs.spelling)
        spelling = spelling * self.dropout(torch.ones(*spelling.shape[:3], 1))
        words = self.project(self.dropout(torch.cat([inputs.dense, spelling.sum(2)], 2))).relu()
        context, _ = self.context(words)
        return self.output(self.dropout(torch.cat([context, words], 2)))


def _same_length_batches(sentences: Sequence[Sequence[str]], tokens: int) -> list[list[int]]:
    by_length: dict[int, list[int]] = {}
    for index, words in enumerate(sentences):
        by_length.setdefault(len(words), []).append(index)
    return [
        indices[start : start + size]
        for length, indices in by_length.items()
        for size in [max(tokens // length, 1)]
        for start in range(0, len(indices), size)
    ]


class Teacher:
    """Trains on construction. `labels` holds a label number for each word of each sentence."""

    def __init__(
        self, pretrained: Language, sentences: list[list[str]], labels: list[list[int]]
    ) -> None:
        self._pretrained = pretrained
        self._spellings: dict[str, list[int]] = {}
        torch.manual_seed(0)
        batches = [
            (self._inputs([sentences[i] for i in batch]), torch.tensor([labels[i] for i in batch]))
            for batch in _same_length_batches(sentences, _BATCH_TOKENS)
        ]
        self._network = _Network(batches[0][0].dense.shape[2], max(map(max, labels)) + 1)
        self._train(batches)

    def _spelling(self, word: str) -> list[int]:
        if word not in self._spellings:
            lower, shape = word.lower(), self._pretrained.vocab[word].shape_
            parts = [word, lower, shape, lower[:3], *(lower[-size:] for size in range(1, 5))]
            self._spellings[word] = [
                zlib.crc32(f"{number} {part}".encode()) % _SPELLING_ROWS
                for number, part in enumerate(parts)
            ]
        return self._spellings[word]

    def _inputs(self, sentences: list[list[str]]) -> _Inputs:
        vocab = self._pretrained.vocab
        docs = [Doc(vocab, words) for words in sentences]
        encoded = self._pretrained.get_pipe("tok2vec").predict(docs)  # type: ignore[attr-defined]
        encoded = np.concatenate(encoded)
        softmax = self._pretrained.get_pipe("tagger").model.get_ref("softmax")  # type: ignore[attr-defined]
        tags = torch.softmax(torch.from_numpy(softmax.predict(encoded)), 1)
        cased, lower = np.concatenate([doc.to_array(["ORTH", "LOWER"]) for doc in docs]).T
        rows = vocab.vectors.find(keys=cased.tolist())
        rows = np.where(rows < 0, vocab.vectors.find(keys=lower.tolist()), rows)
        vectors = nn.functional.normalize(torch.from_numpy(vocab.vectors.data[rows]), dim=1)
        vectors[rows < 0] = 0
        dense = torch.cat([torch.from_numpy(encoded) / 2, 3 * tags, 10 * vectors], 1)
        spelling = torch.tensor([[self._spelling(word) for word in words] for words in sentences])
        return _Inputs(dense.reshape(*spelling.shape[:2], -1), spelling)

    def _train(self, batches: list[tuple[_Inputs, Any]]) -> None:
        spelling, *others = self._network.parameters()
        optimisers = [
            torch.optim.SparseAdam([spelling], 3e-3),
            torch.optim.AdamW(others, 3e-3, betas=(0.9, 0.98), weight_decay=0.05, fused=True),
        ]
        shuffler = random.Random(0)
        order = [batch for _ in range(_EPOCHS) for batch in shuffler.sample(batches, len(batches))]
        for step, (inputs, labels) in enumerate(tqdm(order, "Training the teacher")):
            scores = self._network(inputs).flatten(0, 1)
            loss = nn.functional.cross_entropy(scores, labels.flatten(), reduction="sum")
            (loss / _BATCH_TOKENS).backward()
            nn.utils.clip_grad_norm_(others, 1.0)
            for optimiser in optimisers:
                optimiser.param_groups[0]["lr"] = 3e-3 * min(step / 100, 1 - step / len(order))
                optimiser.step()
                optimiser.zero_grad()
        self._network.eval()

    def label(self, sentences: list[list[str]]) -> list[list[int]]:
        labels: list[list[int]] = [[] for _ in sentences]
        with torch.inference_mode():
            for batch in tqdm(_same_length_batches(sentences, 2000), "Labelling text"):
                best = self._network(self._inputs([sentences[i] for i in batch])).argmax(2)
                for index, row in zip(batch, best.tolist(), strict=True):
                    labels[index] = row
        return labels
