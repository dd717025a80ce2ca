"""What the tagger leaves on a Doc, so that it can later decode the Doc again as it found it.

The record is the tables' fingerprint, a CRC-32 of the tokens' ORTH, a byte of SENT_START for each
token, as it was given or found, and the TAG, POS and MORPH that were kept, if any were.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any
from zlib import crc32

import numpy as np
from spacy.attrs import ORTH, SENT_START, SPACY
from spacy.tokens import Doc, Span

from ...words import SENT_START_COLUMN
from ..batch import FIRST_EXTRA_COLUMN, Batch
from ..records import Records
from .examples import ATTRIBUTES, Values


@dataclass
class Replay:
    fingerprint: str
    columns: Values  # [token, attribute] without what the tagger and later components have added
    probabilities: list[dict[str, float]] = field(default_factory=list)  # once asked for


def _columns(tokens: Any) -> Values:  # spaCy's stubs lack Span.to_array.
    return tokens.to_array([ORTH, SENT_START, SPACY, *ATTRIBUTES])  # type: ignore[no-any-return]


def _unpack(doc: Doc, record: Any) -> Replay | None:
    columns = _columns(doc)
    match record:
        case [str(fingerprint), int(checksum), bytes(given), bytes(fixed)]:
            if len(given) != len(doc) or checksum != crc32(columns[:, 0].tobytes()):
                return None
        case _:
            return None
    columns[:, SENT_START_COLUMN] = np.frombuffer(given, np.int8)
    columns[:, FIRST_EXTRA_COLUMN:] = 0
    if fixed:
        kept = np.frombuffer(fixed, np.uint64).reshape(len(doc), -1)
        columns[:, FIRST_EXTRA_COLUMN : FIRST_EXTRA_COLUMN + kept.shape[1]] = kept
    return Replay(fingerprint, columns)


records = Records("hmm_tagger", _unpack)


def write_records(docs: Sequence[Doc], batch: Batch[Any], fingerprint: str, *, keeps: bool) -> None:
    columns, key, start = batch.columns, records.key, 0
    words, given = columns[:, 0].tobytes(), batch.starts.tobytes()
    for doc, end in zip(docs, batch.doc_starts[1:], strict=True):
        fixed = columns[start:end, FIRST_EXTRA_COLUMN:].tobytes() if keeps else b""
        doc.user_data[key] = fingerprint, crc32(words[8 * start : 8 * end]), given[start:end], fixed
        start = end


def columns_as_tagged(tokens: Doc | Span, overwrite: bool) -> Values:
    """[token, attribute] as the tagger found them, or else as it would find them now."""
    span = tokens[:] if isinstance(tokens, Doc) else tokens
    replay = records.read(span.doc)
    if replay is not None:
        columns = replay.columns[span.start : span.end]
        if columns[:, 0].tolist() == [token.orth for token in span]:
            return columns
    columns = _columns(tokens)
    if overwrite:
        columns[:, FIRST_EXTRA_COLUMN:] = 0
    return columns
