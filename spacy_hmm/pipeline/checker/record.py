"""The checker's results for a Doc, packed as one string of 32-bit fields.

A header of four fields (the version, and the numbers of tokens, sentences and faults) is followed
by a row for each token, each sentence and each fault. The token rows let a reader tell whether the
record still belongs to the Doc, and give character offsets that outlive retokenising.
"""

import struct
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...kernels.compiled import kernel
from ...words import LOWER_WORD, SPACY_COLUMN
from ..batch import Batch

_VERSION = 1
_HEADER = 4
_COUNTS = struct.Struct(f"{_HEADER}I")
# `extent` is twice the token's length, plus 1 if a space follows. Whitespace has no surprisal.
_TOKEN = np.dtype([("orth", "u4"), ("extent", "i4"), ("surprisal", "f4")])
# Starts, ends and heads are token indices. `closing` is the surprisal of the sentence's end.
_SENTENCE = np.dtype([("start", "i4"), ("end", "i4"), ("plausibility", "f4"), ("closing", "f4")])
_FAULT = np.dtype([("start", "i4"), ("end", "i4"), ("reason", "i4"), ("head", "i4")])
_NOT_A_NUMBER = 0x7FC00000


class Record(NamedTuple):
    tokens: NDArray[np.void]
    sentences: NDArray[np.void]
    faults: NDArray[np.void]


@kernel
def _pack(
    sequence: NDArray[np.int32],
    tokens: NDArray[np.int32],
    kinds: NDArray[np.uint8],
    lengths: NDArray[np.int32],
    token_rows: NDArray[np.int32],
    columns: NDArray[np.uint64],
    doc_positions: NDArray[np.int64],
    doc_starts: NDArray[np.int64],
    plausibility: NDArray[np.int32],
    surprisal: NDArray[np.int32],
    faults: NDArray[np.int32],
    has_word: NDArray[np.bool_],
    fields: NDArray[np.int32],
    ends: NDArray[np.int64],
) -> None:
    """Write the records one after another, and each one's end in bytes. Floats come as bits."""
    at = sentence = fault = 0
    for doc in range(len(ends)):
        header, first = at, doc_starts[doc]
        at += _HEADER
        for token in range(first, doc_starts[doc + 1]):
            fields[at] = columns[token, 0]
            fields[at + 1] = 2 * lengths[token_rows[token]] + (columns[token, SPACY_COLUMN] > 0)
            fields[at + 2] = _NOT_A_NUMBER
            at += 3
        first_sentence, start = at, doc_positions[doc] + 1
        for position in range(start, doc_positions[doc + 1] + 1):
            if tokens[position] >= 0:
                fields[header + _HEADER + 3 * (tokens[position] - first) + 2] = surprisal[position]
                has_word[sentence] |= kinds[sequence[position]] >= LOWER_WORD
                continue
            if has_word[sentence]:
                fields[at] = tokens[start] - first
                fields[at + 1] = tokens[position - 1] + 1 - first
                fields[at + 2] = plausibility[sentence]
                fields[at + 3] = surprisal[position]
                at += 4
            sentence, start = sentence + 1, position + 1
        first_fault = at
        while fault < len(faults) and faults[fault, 0] < sentence:
            fields[at] = tokens[faults[fault, 1]] - first
            fields[at + 1] = tokens[faults[fault, 2] - 1] + 1 - first
            fields[at + 2] = faults[fault, 3]
            fields[at + 3] = tokens[faults[fault, 4]] - first if faults[fault, 4] >= 0 else -1
            at += 4 * has_word[faults[fault, 0]]
            fault += 1
        fields[header] = _VERSION
        fields[header + 1] = doc_starts[doc + 1] - first
        fields[header + 2] = (first_fault - first_sentence) // 4
        fields[header + 3] = (at - first_fault) // 4
        ends[doc] = 4 * at


def pack(
    batch: Batch,
    plausibility: NDArray[np.float32],
    surprisal: NDArray[np.float32],
    faults: NDArray[np.int32],
) -> list[bytes]:
    """One record for each Doc of the batch. A sentence of marks alone is left out.

    plausibility: [sentence]. surprisal: [position] bits.
    faults: [fault, 5] sentence, start, end, reason and head, as positions, in order.
    """
    docs = len(batch.doc_starts) - 1
    size = _HEADER * docs + 3 * len(batch.columns) + 4 * (len(plausibility) + len(faults))
    fields, ends = np.empty(size, np.int32), np.empty(docs, np.int64)
    _pack(
        batch.sequence,
        batch.tokens,
        batch.kinds,
        batch.lengths,
        batch.token_rows,
        batch.columns,
        batch.doc_positions,
        np.array(batch.doc_starts, np.int64),
        plausibility.view(np.int32),
        surprisal.view(np.int32),
        faults,
        np.zeros(len(plausibility), np.bool_),
        fields,
        ends,
    )
    packed = fields.tobytes()
    return [packed[start:end] for start, end in pairwise([0, *ends.tolist()])]


def faults_of(packed: bytes) -> Iterable[tuple[int, int, int, int]]:
    """Each fault's start, end, reason and head, in a new record. Cheaper than `unpack`."""
    faults = _COUNTS.unpack_from(packed)[3]
    return struct.iter_unpack("4i", packed[-faults * _FAULT.itemsize :]) if faults else ()


def plausibility_of(packed: bytes) -> float | None:
    """The worst sentence's score, in a new record. Cheaper than `unpack`."""
    _, tokens, sentences, _ = _COUNTS.unpack_from(packed)
    first = _COUNTS.size + tokens * _TOKEN.itemsize
    rows = memoryview(packed)[first : first + sentences * _SENTENCE.itemsize].cast("f")
    return min(rows[2::4], default=None)


def unpack(packed: object) -> Record:
    """Raises ValueError for anything that this release did not pack."""
    if not isinstance(packed, bytes) or len(packed) < _COUNTS.size:
        raise ValueError("not a record")
    version, tokens, sentences, faults = _COUNTS.unpack_from(packed)
    first_sentence = _COUNTS.size + tokens * _TOKEN.itemsize
    first_fault = first_sentence + sentences * _SENTENCE.itemsize
    if version != _VERSION or len(packed) != first_fault + faults * _FAULT.itemsize:
        raise ValueError("a record of another version")
    return Record(
        np.frombuffer(packed, _TOKEN, tokens, _COUNTS.size),
        np.frombuffer(packed, _SENTENCE, sentences, first_sentence),
        np.frombuffer(packed, _FAULT, faults, first_fault),
    )
