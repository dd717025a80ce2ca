"""Writing a model as an ARPA file."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import numpy as np
from numpy.typing import NDArray

from ...errors import SpacyHmmError
from ...fields import NEWLINE, SEPARATORS, SPACE, TAB, Spans
from ...kernels.compiled import kernel
from ...storage import Stored, require
from ...storage.strings import END_BYTE, pack_strings
from ...text import StrPath, codec_remedy, replacing
from ...words import BOUNDARY
from ..decimals import MOST_WRITTEN_BYTES, write_decimal
from ..trie import Trie
from ..vocabulary import END_MARK, START_MARK, UNKNOWN, Vocabulary

_CHUNK_ROWS = 1 << 16


@kernel
def _write_lines(
    words: Spans, log10: NDArray[np.float32], backoffs: NDArray[np.float32], text: NDArray[np.uint8]
) -> int:
    """words: [line, word]. backoffs: [line], or empty. Returns the length of the text."""
    letters, starts, ends = words
    at = 0
    for line in range(len(log10)):
        at = write_decimal(log10[line], text, at)
        for word in range(starts.shape[1]):
            text[at] = SPACE if word else TAB
            at += 1
            for i in range(starts[line, word], ends[line, word]):
                text[at] = letters[i]
                at += 1
        if len(backoffs):
            text[at] = TAB
            at = write_decimal(backoffs[line], text, at + 1)
        text[at] = NEWLINE
        at += 1
    return at


def _spellings(vocabulary: Vocabulary) -> Spans:
    """The word with each id, and then <s> and </s>."""
    packed = vocabulary.packed
    for offset in np.flatnonzero(np.isin(packed, list(SEPARATORS)))[:1]:
        word = vocabulary.words()[np.count_nonzero(packed[:offset] == END_BYTE)]
        raise SpacyHmmError(
            f"The word {word!r} holds white space, which ARPA files cannot express. "
            "Save the model as a folder instead."
        )
    words = Spans.of_packed(np.append(packed, pack_strings([START_MARK, END_MARK])))
    require(len(words.ends) == len(vocabulary) + 2, "the words do not fit their hashes")
    return words


def _lines(words: Spans, log10: NDArray[np.float32], backoffs: NDArray[np.float32]) -> bytes:
    most = int((words.ends + 1 - words.starts).sum()) + len(log10) * 2 * (MOST_WRITTEN_BYTES + 1)
    text = np.empty(most, np.uint8)
    return text[: _write_lines(words, log10, backoffs, text)].tobytes()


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


def _sections(trie: Trie, words: Spans) -> Iterator[bytes]:
    start_mark, end_mark = trie.sizes[0], trie.sizes[0] + 1
    yield b"\\data\\\n"
    for order, size in enumerate(trie.sizes, 1):
        yield f"ngram {order}={size + (order == 1 and trie.lists_unknown)}\n".encode()
    for order in range(1, trie.order + 1):
        yield f"\n\\{order}-grams:\n".encode()
        for span, ngrams in trie.ngrams(order, _CHUNK_ROWS):
            log10, backoffs = _figures(trie, span, ngrams)
            if span.start == BOUNDARY:
                # One row holds both the back-off of <s> and the probability of </s>.
                rows = np.r_[BOUNDARY, BOUNDARY, UNKNOWN + (not trie.lists_unknown) : len(ngrams)]
                ngrams, log10 = ngrams[rows], log10[rows]
                backoffs = backoffs[rows] if len(backoffs) else backoffs
                ngrams[0], log10[0], backoffs[1:2] = start_mark, 0, 0
            ngrams[ngrams[:, -1] == BOUNDARY, -1] = end_mark
            ngrams[ngrams[:, 0] == BOUNDARY, 0] = start_mark
            yield _lines(words.take(ngrams), log10, backoffs)
    yield b"\n\\end\\\n"


@contextmanager
def compressing(staged: Path, path: StrPath) -> Iterator[IO[bytes]]:
    """Open `staged` to write, compressed as the suffix of `path` says."""
    from smart_open.compression import compression_wrapper  # slow to import

    with staged.open("wb") as raw:
        try:
            file = compression_wrapper(raw, "wb", filename=os.fspath(path).lower())
        except ImportError:
            raise SpacyHmmError(
                f"Writing {path} needs {codec_remedy(path)}, or give a name that "
                "ends in .arpa, .arpa.gz, .arpa.bz2 or .arpa.xz."
            ) from None
        with file:
            yield file


def write_arpa(tables: Stored, path: StrPath) -> None:
    # KenLM allows only comments before the header.
    credits = "".join(f"# {line}".rstrip() + "\n" for line in tables.all_credits.splitlines())
    sections = _sections(Trie(tables), _spellings(Vocabulary(tables.part("vocabulary"))))
    with replacing(path) as staged, compressing(staged, path) as file:
        file.write(credits.encode())
        file.writelines(sections)
