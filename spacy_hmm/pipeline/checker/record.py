"""The checker's results for a Doc, packed as one string of 32-bit fields.

A header of four fields (the version, and the numbers of tokens, sentences and faults) is followed
by a row for each token, each sentence and each fault. The token rows let a reader tell whether the
record still belongs to the Doc, and give character offsets that outlive retokenising.
"""

import math
import struct
from collections.abc import Iterable
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...kernels.compiled import kernel, subkernel
from ...plausibility.arguments.finder import Records
from ...words import LOWER_WORD, SPACY_COLUMN
from ..batch import Batch

_VERSION = 1
_COUNTS = struct.Struct("4I")
# `extent` is twice the token's length, plus 1 if a space follows. Whitespace has no surprisal.
_TOKEN = np.dtype([("orth", "u4"), ("extent", "i4"), ("surprisal", "f4")])
# Starts, ends and heads are token indices. `closing` is the surprisal of the sentence's end.
_SENTENCE = np.dtype([("start", "i4"), ("end", "i4"), ("plausibility", "f4"), ("closing", "f4")])
_FAULT = np.dtype([("start", "i4"), ("end", "i4"), ("reason", "i4"), ("head", "i4")])
_HEADER_BYTES, _TOKEN_BYTES = _COUNTS.size, _TOKEN.itemsize
_SENTENCE_BYTES, _FAULT_BYTES = _SENTENCE.itemsize, _FAULT.itemsize
_BITS_PER_LOG10 = np.float32(-math.log2(10))

Bytes = NDArray[np.uint8]


class Record(NamedTuple):
    tokens: Records
    sentences: Records
    faults: Records


class Verdicts(NamedTuple):
    """What a method makes of a batch."""

    sentences: Records  # of `plausibility.evidence.SENTENCE`
    log10: NDArray[np.float32]  # [position]; at a BOUNDARY, that of the sentence's end
    faults: Records  # of `plausibility.faults.FAULT`, in order


class _Docs(NamedTuple):
    """The fields of a Batch that say where its tokens and Docs are."""

    tokens: NDArray[np.int32]
    doc_positions: NDArray[np.int64]
    doc_starts: NDArray[np.int64]
    columns: NDArray[np.uint64]
    token_rows: NDArray[np.int32]
    kinds: NDArray[np.uint8]
    lengths: NDArray[np.int32]


@subkernel
def _write_tokens(docs: _Docs, doc: int, log10: NDArray[np.float32], rows: Records) -> None:
    first = docs.doc_starts[doc]
    for index in range(len(rows)):
        row, columns = rows[index], docs.columns[first + index]
        row["orth"], row["surprisal"] = columns[0], np.nan
        length = docs.lengths[docs.token_rows[first + index]]
        row["extent"] = 2 * length + (columns[SPACY_COLUMN] > 0)
    for at in range(docs.doc_positions[doc], docs.doc_positions[doc + 1]):
        if docs.tokens[at] >= 0:
            rows[docs.tokens[at] - first]["surprisal"] = log10[at] * _BITS_PER_LOG10


@subkernel
def _write_span(row: Any, source: Any, tokens: NDArray[np.int32], first: int) -> None:
    """Turn a stretch of positions into one of a Doc's tokens."""
    row["start"] = tokens[source["start"]] - first
    row["end"] = tokens[source["end"] - 1] + 1 - first


@kernel
def _pack(
    docs: _Docs, verdicts: Verdicts, has_word: Bytes, packed: Bytes, ends: NDArray[np.int64]
) -> None:
    """Write the records one after another, and each one's end. has_word: [sentence] scratch."""
    (sentences, log10, faults), tokens = verdicts, docs.tokens
    at = number = fault = 0
    for doc in range(len(ends)):
        first, length = docs.doc_starts[doc], docs.doc_starts[doc + 1] - docs.doc_starts[doc]
        header, at = packed[at : at + _HEADER_BYTES].view(np.uint32), at + _HEADER_BYTES
        _write_tokens(docs, doc, log10, packed[at : at + length * _TOKEN_BYTES].view(_TOKEN))
        at, kept, blamed = at + length * _TOKEN_BYTES, 0, 0
        while number < len(sentences) and sentences[number]["end"] <= docs.doc_positions[doc + 1]:
            sentence = sentences[number]
            for position in range(sentence["start"], sentence["end"]):
                has_word[number] |= docs.kinds[docs.token_rows[tokens[position]]] >= LOWER_WORD
            if has_word[number]:
                row = packed[at : at + _SENTENCE_BYTES].view(_SENTENCE)[0]
                _write_span(row, sentence, tokens, first)
                row["plausibility"] = sentence["plausibility"]
                row["closing"] = log10[sentence["end"]] * _BITS_PER_LOG10
                at, kept = at + _SENTENCE_BYTES, kept + 1
            number += 1
        while fault < len(faults) and faults[fault]["sentence"] < number:
            found, fault = faults[fault], fault + 1
            if has_word[found["sentence"]]:
                blame = packed[at : at + _FAULT_BYTES].view(_FAULT)[0]
                _write_span(blame, found, tokens, first)
                blame["reason"] = found["reason"]
                blame["head"] = tokens[found["head"]] - first if found["head"] >= 0 else -1
                at, blamed = at + _FAULT_BYTES, blamed + 1
        header[0], header[1], header[2], header[3] = _VERSION, length, kept, blamed
        ends[doc] = at


def pack(batch: Batch[Any], verdicts: Verdicts) -> list[bytes]:
    """One record for each Doc of the batch. A sentence of marks alone is left out."""
    starts, sentences = np.array(batch.doc_starts, np.int64), len(verdicts.sentences)
    words = batch.columns, batch.token_rows, batch.kinds, batch.lengths
    docs = _Docs(batch.tokens, batch.doc_positions, starts, *words)
    size = _HEADER_BYTES * len(starts) + _TOKEN_BYTES * len(batch.columns)
    size += _SENTENCE_BYTES * sentences + _FAULT_BYTES * len(verdicts.faults)
    fields, ends = np.empty(size, np.uint8), np.empty(len(starts) - 1, np.int64)
    _pack(docs, verdicts, np.zeros(sentences, np.uint8), fields, ends)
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
