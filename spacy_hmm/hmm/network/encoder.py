"""All that the network works out from a word alone.

    embedding = the sum of the rows of the word, its shape and its affixes
    encoding  = relu(linear(embedding))
    context   = linear(encoding), the word's say in its own and its neighbours' hidden layers
    scores    = linear(encoding), one for each label

Numbers are fixed-point, so results are the same on every processor and in every batch.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...kernels.compiled import kernel, subkernel
from ...kernels.hashing import MISSING, KeyIndex, mix
from ...kernels.instructions import lesser, prefetch
from ...kernels.shorts import LARGEST_SHORT, clip, dot, full, high_product, load, store
from ...storage import Stored, require
from ..attributes import (
    CASED_WORD,
    ENDING,
    FIRST_PIECE,
    LAST_PIECE,
    LENGTH,
    PREFIX,
    SHAPE,
    SUFFIX,
    WORD,
    Keys,
    short_key,
    spelling_attributes,
)
from ..lattice import Ints
from .context import CONTEXT_SIZE, GATE_BITS, GATES, HIDDEN_BITS, WEIGHT_BITS, Bytes, Shorts

EMBEDDING_SIZE, ENCODING_SIZE = 64, 128
# How many bits of each kind of number lie after the point.
EMBEDDING_BITS, ENCODING_BITS, SCORE_BITS = 5, 11, 5
PRODUCT_BITS = ENCODING_BITS + WEIGHT_BITS - 16

# The attributes that have embeddings. The first two name the word itself.
_WHOLE = WORD, CASED_WORD, SHAPE, LENGTH, FIRST_PIECE, LAST_PIECE, ENDING
EMBEDDED = np.array([*_WHOLE, *range(PREFIX, PREFIX + 4), *range(SUFFIX, SUFFIX + 5)])

# [byte + 128] the logistic function, as the share of a state that a word replaces.
_LOGITS = np.arange(-128, 128) / (1 << HIDDEN_BITS)
_SIGMOID = np.rint((1 << GATE_BITS) / (1 + np.exp(-_LOGITS))).clip(max=127).astype(np.int8)
# So many words' inputs stay in the fastest cache while the weights pass by.
_WORDS_AT_ONCE = 32
_BLOCK = 128  # outputs that are summed at once


class Linear(NamedTuple):
    weights: Shorts  # [output, input], or in blocks [block, input, output]; with WEIGHT_BITS
    biases: NDArray[Any]  # [output] with the bits of a product

    @classmethod
    def open(cls, stored: Stored, name: str, outputs: int, inputs: int) -> "Linear":
        weights = stored.array(f"{name}_weights", np.int16, 2)
        biases = stored.array(f"{name}_biases", np.int32)
        require(
            weights.shape == (outputs, inputs) and len(biases) == outputs,
            f"the {name} layer has the wrong shape",
        )
        return cls(weights, biases)

    def in_blocks(self) -> "Linear":
        padding = 0, -len(self.biases) % _BLOCK
        weights = np.pad(self.weights, [padding, (0, 0)]).reshape(-1, _BLOCK, ENCODING_SIZE)
        return Linear(weights.swapaxes(1, 2).copy(), np.pad(self.biases, padding).astype(np.int16))


class Layers(NamedTuple):
    encoding: Linear
    context: Linear  # in blocks
    scores: Linear  # in blocks


class _Encodings(NamedTuple):
    """Only the units above zero, which are under half."""

    counts: Ints  # [word]
    units: Ints  # [word, place]
    values: Shorts  # [word, place]


class Encoded(NamedTuple):
    context: NDArray[np.int8]  # [word, CONTEXT_SIZE]
    scores: Shorts  # [word, label and then padding] with SCORE_BITS


def embedding_keys(words: Sequence[str]) -> Keys:
    """[word, EMBEDDED] 32 bits each, or 0 where the word lacks the attribute."""
    values: Any = spelling_attributes(words).take(EMBEDDED, axis=1)
    return short_key(mix(values, EMBEDDED)) * (values != 0)  # type: ignore[arg-type,no-any-return]


@subkernel
def _embed(rows: Ints, embeddings: Bytes, layer: Linear, word: int, into: _Encodings) -> None:
    embedding = full(EMBEDDING_SIZE, 0)
    for row in rows:
        if row != MISSING:
            embedding = embedding + load(embeddings, row * EMBEDDING_SIZE, EMBEDDING_SIZE)
    count = np.uint64(0)
    for unit in range(ENCODING_SIZE):
        weights = load(layer.weights, unit * EMBEDDING_SIZE, EMBEDDING_SIZE)
        total = dot(embedding, weights) + layer.biases[unit]
        value = lesser(total >> EMBEDDING_BITS + WEIGHT_BITS - ENCODING_BITS, LARGEST_SHORT)
        into.units[word, count], into.values[word, count] = unit, value
        count += np.uint64(value > 0)
    into.counts[word] = count


@subkernel
def _apply(layer: Linear, encodings: _Encodings, bits: int, limit: int, into: NDArray[Any]) -> None:
    """Fill `into` [word, output] with numbers that have so many bits after the point."""
    dropped = PRODUCT_BITS - bits
    for block in range(len(layer.weights)):
        for word in range(len(into)):
            count = encodings.counts[word]
            # Each product rounds down, by half a step on average, and so does the final shift.
            total = full(_BLOCK, (count + (1 << dropped)) >> 1) + load(
                layer.biases, block * _BLOCK, _BLOCK
            )
            for place in range(np.uint64(count)):
                row = block * ENCODING_SIZE + encodings.units[word, place]
                weights = load(layer.weights, row * _BLOCK, _BLOCK)
                total = total + high_product(weights, full(_BLOCK, encodings.values[word, place]))
            total = clip(total >> full(_BLOCK, dropped), full(_BLOCK, -limit), full(_BLOCK, limit))
            store(into, word * into.shape[1] + block * _BLOCK, total)


@kernel
def _encode(
    rows: Ints, embeddings: Bytes, layers: Layers, scratch: _Encodings, into: Encoded
) -> None:
    """`rows` [word, EMBEDDED] are in `embeddings`, or MISSING."""
    for first in range(0, len(rows), _WORDS_AT_ONCE):
        last = lesser(first + _WORDS_AT_ONCE, len(rows))
        for word in range(first, last):
            for row in rows[lesser(word + 4, len(rows) - 1)]:
                prefetch(embeddings, row * EMBEDDING_SIZE)
            _embed(rows[word], embeddings, layers.encoding, word - first, scratch)
        _apply(layers.context, scratch, HIDDEN_BITS, 127, into.context[first:last])
        _apply(layers.scores, scratch, SCORE_BITS, LARGEST_SHORT, into.scores[first:last])
        for word in range(first, last):
            gates = into.context[word]
            for unit in range(GATES, CONTEXT_SIZE):
                gates[unit] = _SIGMOID[np.uint8(gates[unit] + 128)]


class Encoder:
    def __init__(self, stored: Stored, label_count: int) -> None:
        keys = stored.array("embedding_keys", np.uint32)
        self._embeddings = stored.array("embeddings", np.int8, 2)
        require(
            self._embeddings.shape == (len(keys), EMBEDDING_SIZE),
            "the embeddings do not match their keys",
        )
        self._index = KeyIndex(keys.astype(np.uint64))
        self.layers = Layers(
            Linear.open(stored, "encoding", ENCODING_SIZE, EMBEDDING_SIZE),
            Linear.open(stored, "context", CONTEXT_SIZE, ENCODING_SIZE).in_blocks(),
            Linear.open(stored, "score", label_count, ENCODING_SIZE).in_blocks(),
        )
        # Threads can share it: nothing in it outlives a kernel, and those hold the GIL.
        units = np.empty((_WORDS_AT_ONCE, ENCODING_SIZE), np.int32)
        self._scratch = _Encodings(units[:, 0].copy(), units, units.astype(np.int16))

    def knows(self, word: str) -> bool:
        return bool(self._index.rows(embedding_keys([word])[0])[0] != MISSING)

    def __call__(self, words: Sequence[str]) -> Encoded:
        rows = self._index.rows(embedding_keys(words).ravel()).reshape(len(words), len(EMBEDDED))
        encoded = Encoded(
            np.empty((len(words), CONTEXT_SIZE), np.int8),
            np.empty((len(words), len(self.layers.scores.biases)), np.int16),
        )
        _encode(rows, self._embeddings, self.layers, self._scratch, encoded)
        return encoded
