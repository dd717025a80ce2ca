"""The network of `hmm/network/` as PyTorch trains it, and its conversion to integer tables."""

from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from ...hmm.labels import Label
from ...hmm.lattice import Ints
from ...hmm.network.context import GATES, HIDDEN_BITS, HIDDEN_SIZE, INPUTS, WEIGHT_BITS
from ...hmm.network.encoder import (
    EMBEDDING_BITS,
    EMBEDDING_SIZE,
    ENCODING_BITS,
    ENCODING_SIZE,
    PRODUCT_BITS,
    SCORE_BITS,
)
from ...kernels.shorts import LARGEST_SHORT
from .labels import label_parts
from .recurrence import Hidden
from .vocabulary import Vocabulary

_DROPOUT = 0.15
_PROJECTION_SIZE = 128
# Slows the transitions down, as each is the sum of many weights.
_TRANSITION_SCALE = 0.2
# What the integers of the tables and of the kernels can hold.
_LARGEST_ENCODING = LARGEST_SHORT / (1 << ENCODING_BITS)
_LARGEST_CONTEXT = 127 / (1 << HIDDEN_BITS)


class Scores(NamedTuple):
    of_word: Any  # [word, label]
    of_context: Any  # [position, label]
    transitions: Any  # [label, label before]


def _fixed(values: Any, bits: int, dtype: type[np.signedinteger[Any]]) -> NDArray[Any]:
    limit = np.iinfo(dtype).max
    return np.rint(values.detach().numpy() * (1 << bits)).clip(-limit, limit).astype(dtype)  # type: ignore[no-any-return]


class Student(nn.Module):  # type: ignore[misc]
    """A word's embedding is the sum of learned rows and of a projection of its pretrained vectors.

    Labels have their weights through their parts, so that a rare one learns from common ones.
    """

    def __init__(self, vocabulary: Vocabulary, labels: list[Label]) -> None:
        super().__init__()
        torch.manual_seed(0)
        self.vocabulary = vocabulary
        self.rows = torch.zeros(len(vocabulary.counts), EMBEDDING_SIZE)
        self.projection = nn.Sequential(
            nn.Linear(vocabulary.pretrained([0]).shape[1], _PROJECTION_SIZE),
            nn.ReLU(),
            nn.Linear(_PROJECTION_SIZE, EMBEDDING_SIZE, bias=False),
        )
        self.encoding = nn.Linear(EMBEDDING_SIZE, ENCODING_SIZE)
        sizes = INPUTS, GATES - INPUTS, 2 * HIDDEN_SIZE
        self.context = nn.ModuleList(nn.Linear(ENCODING_SIZE, size) for size in sizes)
        # Some states start out with a long memory, and some with a short one.
        self.context[-1].bias.data = torch.linspace(-2.5, 1.5, HIDDEN_SIZE).repeat(2)
        self._parts = torch.from_numpy(label_parts(labels))
        self._shared_parts = torch.from_numpy(label_parts(labels, own=False))
        parts, shared = self._parts.shape[1], self._shared_parts.shape[1]
        self.score_weights = nn.Parameter(torch.zeros(parts, ENCODING_SIZE))
        self.score_biases = nn.Parameter(torch.zeros(parts))
        self.output = nn.Parameter(0.03 * torch.randn(parts, HIDDEN_SIZE))
        self.steps = nn.Parameter(torch.zeros(shared, shared))

    def hidden_matrices(self) -> list[Any]:
        return [layer.weight for layer in self.modules() if isinstance(layer, nn.Linear)]

    def project(self, rows: Any) -> Any:
        return self.projection(torch.from_numpy(self.vocabulary.pretrained(rows)))

    def _transitions(self) -> Any:
        return self._shared_parts @ self.steps @ self._shared_parts.T * _TRANSITION_SCALE

    def forward(self, sequence: Ints, embeddings: Any) -> Scores:
        encodings = nn.functional.hardtanh(self.encoding(embeddings), 0, _LARGEST_ENCODING)
        limit = _LARGEST_CONTEXT
        additions, inputs, gates = (
            layer(encodings).view(len(encodings), -1, HIDDEN_SIZE) for layer in self.context
        )
        additions, inputs = (nn.functional.hardtanh(x, -limit, limit) for x in (additions, inputs))
        hidden = Hidden.apply(sequence, additions, inputs, gates.sigmoid()).relu()
        return Scores(
            encodings @ (self._parts @ self.score_weights).T + self._parts @ self.score_biases,
            nn.functional.dropout(hidden, _DROPOUT) @ (self._parts @ self.output).T,
            self._transitions(),
        )

    @torch.no_grad()  # type: ignore[untyped-decorator]
    def arrays(self) -> dict[str, NDArray[Any]]:
        embeddings, index = self.rows.clone(), self.vocabulary.keys
        for rows in torch.arange(len(self.vocabulary.vector_rows)).split(4096):
            embeddings[rows] += self.project(rows.numpy())
        weights = {
            "encoding": self.encoding.weight,
            "context": torch.cat([layer.weight for layer in self.context]),
            "score": self._parts @ self.score_weights,
            "output": self._parts @ self.output,
        }
        biases = {
            "encoding": (self.encoding.bias, EMBEDDING_BITS + WEIGHT_BITS),
            "context": (torch.cat([layer.bias for layer in self.context]), PRODUCT_BITS),
            "score": (self._parts @ self.score_biases, PRODUCT_BITS),
        }
        return {
            "embedding_keys": index.keys[: index.count].astype(np.uint32),
            "embeddings": _fixed(embeddings, EMBEDDING_BITS, np.int8),
            "transitions": _fixed(self._transitions(), SCORE_BITS, np.int16),
            **{f"{name}_weights": _fixed(w, WEIGHT_BITS, np.int16) for name, w in weights.items()},
            **{
                f"{name}_biases": _fixed(values, bits, np.int32)
                for name, (values, bits) in biases.items()
            },
        }
