"""Writing a model as an ARPA file."""

import os
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from ...errors import SpacyHmmError
from ...kernels.compiled import kernel
from ...storage import require
from ...text import StrPath, replacing
from ...words import BOUNDARY
from ..decimals import MOST_WRITTEN_BYTES, write_decimal
from ..fields import NEWLINE, SEPARATORS, SPACE, TAB, WORD_END_BYTE, encode, join_words, word_spans
from ..trie import Trie
from ..vocabulary import END_MARK, START_MARK, UNKNOWN, Vocabulary

_CHUNK_ROWS = 1 << 16


@kernel
def _write_lines(
    words: NDArray[np.uint8],
    starts: NDArray[np.int64],
    ends: NDArray[np.int64],
    log10: NDArray[np.float32],
    backoffs: NDArray[np.float32],
    text: NDArray[np.uint8],
) -> int:
    """starts, ends: [line, word] in `words`. backoffs: [line], or empty. Returns the length."""
    at = 0
    for line in range(len(log10)):
        at = write_decimal(log10[line], text, at)
        for word in range(starts.shape[1]):
            text[at] = SPACE if word else TAB
            at += 1
            for i in range(starts[line, word], ends[line, word]):
                text[at] = words[i]
                at += 1
        if len(backoffs):
            text[at] = TAB
            at = write_decimal(backoffs[line], text, at + 1)
        text[at] = NEWLINE
        at += 1
    return at


class _Formatter:
    def __init__(self, vocabulary: Vocabulary) -> None:
        packed = vocabulary.packed
        for offset in np.flatnonzero(np.isin(packed, list(SEPARATORS)))[:1]:
            word = vocabulary.words()[np.count_nonzero(packed[:offset] == WORD_END_BYTE)]
            raise SpacyHmmError(
                f"The word {word!r} holds white space, which ARPA files cannot express. "
                "Save the model as a folder instead."
            )
        self.start_mark, self.end_mark = len(vocabulary), len(vocabulary) + 1
        self._words = np.concatenate([packed, encode(join_words([START_MARK, END_MARK]))])
        self._starts, self._ends = word_spans(self._words)
        require(len(self._ends) == len(vocabulary) + 2, "the words do not fit their hashes")

    def lines(
        self, ngrams: NDArray[np.uint32], log10: NDArray[np.float32], backoffs: NDArray[np.float32]
    ) -> bytes:
        starts, ends = self._starts.take(ngrams), self._ends.take(ngrams)
        most = int((ends + 1 - starts).sum()) + len(ngrams) * 2 * (MOST_WRITTEN_BYTES + 1)
        text = np.empty(most, np.uint8)
        return text[: _write_lines(self._words, starts, ends, log10, backoffs, text)].tobytes()


def _figures(
    trie: Trie, span: slice, ngrams: NDArray[np.uint32]
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """The n-grams' log10 probabilities, and below the highest order their back-offs."""
    order = ngrams.shape[1]
    backoffs = trie.contexts["backoff"][span if order < trie.order else slice(0)].copy()
    if not trie.has_counts:
        return trie.entries["value"][span].copy(), backoffs
    # Nothing is predicted at the first position, so a spare word goes there.
    scores = trie.score(np.append(np.int32(UNKNOWN), ngrams.astype(np.int32)), order)
    return np.minimum(scores.log10[order::order], 0), np.log10(backoffs)


def _sections(trie: Trie, formatter: _Formatter, lists_unknown: bool) -> Iterator[bytes]:
    yield b"\\data\\\n"
    for order, size in enumerate(trie.sizes, 1):
        yield f"ngram {order}={size + (order == 1 and lists_unknown)}\n".encode()
    for order in range(1, trie.order + 1):
        yield f"\n\\{order}-grams:\n".encode()
        for span, ngrams in trie.ngrams(order, _CHUNK_ROWS):
            log10, backoffs = _figures(trie, span, ngrams)
            if span.start == BOUNDARY:
                # One row holds both the back-off of <s> and the probability of </s>.
                rows = np.r_[BOUNDARY, BOUNDARY, UNKNOWN + (not lists_unknown) : len(ngrams)]
                ngrams, log10 = ngrams[rows], log10[rows]
                backoffs = backoffs[rows] if len(backoffs) else backoffs
                ngrams[0], log10[0], backoffs[1:2] = formatter.start_mark, 0, 0
            ngrams[ngrams[:, -1] == BOUNDARY, -1] = formatter.end_mark
            ngrams[ngrams[:, 0] == BOUNDARY, 0] = formatter.start_mark
            yield formatter.lines(ngrams, log10, backoffs)
    yield b"\n\\end\\\n"


def write_arpa(trie: Trie, vocabulary: Vocabulary, path: StrPath, *, lists_unknown: bool) -> None:
    from smart_open.compression import compression_wrapper  # slow to import

    formatter = _Formatter(vocabulary)
    with (
        replacing(path) as staged,
        staged.open("wb") as raw,
        compression_wrapper(raw, "wb", filename=os.fspath(path).lower()) as file,
    ):
        file.writelines(_sections(trie, formatter, lists_unknown))
