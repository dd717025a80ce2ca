"""Tables from an ARPA file. They are laid out in memory, one order at a time."""

from collections.abc import Iterable
from itertools import groupby, starmap
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...errors import InputError
from ...fields import Fields, hash_packed, hash_words, select_words
from ...kernels.hashing import MISSING, KeyIndex
from ...storage import Stored, frozen, pack_strings
from ...text import Progress, StrPath
from ...words import BOUNDARY
from ..sorting import sort_order
from ..trie import CONTEXT, ENTRY, KIND, as_words, check_size
from ..vocabulary import (
    END_MARK,
    RESERVED_WORDS,
    START_MARK,
    UNKNOWN,
    UNKNOWN_MARK,
    store_vocabulary,
)
from .parser import ArpaParser, Ngrams

# Some tools spell the unknown word so. Beside <unk>, it is a word like any other.
_CAPITAL_UNKNOWN = "<UNK>"
_MARKS = (START_MARK, END_MARK, UNKNOWN_MARK, _CAPITAL_UNKNOWN)
# A unigram at or below this is a word that the model never predicts, not its rarest.
_IMPOSSIBLE_LOG10 = -50
_WORD_BITS = 31


class _Order(NamedTuple):
    """The n-grams of one order, sorted."""

    keys: NDArray[np.int64]  # the context's place in the order below, times 2**31, plus the word
    log10: NDArray[np.float32]
    backoffs: NDArray[np.float32]


def _joined(parts: Iterable[Ngrams]) -> Ngrams:
    return Ngrams(*map(np.concatenate, zip(*parts, strict=True)))


class _Reader:
    def __init__(self, name: str, unigrams: Iterable[tuple[Fields, Ngrams]]) -> None:
        self._name = name
        packed, log10, backoffs, numbers = _joined(
            part._replace(words=fields.spans.take(part.words[:, 0]).pack())
            for fields, part in unigrams
        )
        if not len(numbers):
            raise InputError(name, 1, "the model has no 1-grams")
        hashes = hash_packed(frozen(packed))
        order = np.argsort(hashes, kind="stable")
        self._refuse_repeats(hashes[order], numbers[order])
        self._index = KeyIndex(hashes)
        start, end, *unknown = self._index.rows(hash_words(_MARKS))
        if MISSING in (start, end):
            mark = START_MARK if start == MISSING else END_MARK
            raise InputError(name, int(numbers[0]), f"the 1-grams lack {mark}, which scoring needs")
        self._start, self._end = start, end
        unknown = [row for row in unknown if row != MISSING][:1]
        words = order[~np.isin(order, [start, end, *unknown])]
        self._ids = np.full(len(hashes), BOUNDARY, np.uint32)
        self._ids[unknown], self._ids[words] = UNKNOWN, np.arange(len(words)) + len(RESERVED_WORDS)

        self.lists_unknown = bool(unknown)
        self.vocabulary = store_vocabulary(
            np.append(np.arange(len(RESERVED_WORDS), dtype=np.uint64), hashes[words]),
            np.append(pack_strings(RESERVED_WORDS), select_words(packed, words)),
            lowercased=False,
        )
        # One row holds both the probability of </s> and the back-off of <s>.
        rows = np.r_[end, unknown[0] if unknown else end, words].astype(np.int64)
        unigram = _Order(np.arange(len(rows)), log10[rows], backoffs[rows])
        unigram.backoffs[BOUNDARY] = backoffs[start]
        if not unknown:
            unigram.log10[UNKNOWN] = log10[log10 > _IMPOSSIBLE_LOG10].min(initial=0)
            unigram.backoffs[UNKNOWN] = 0
        self.orders = [unigram]

    def _refuse_repeats(self, keys: NDArray[np.integer], numbers: NDArray[np.int64]) -> None:
        for row in np.flatnonzero(keys[1:] == keys[:-1])[:1]:
            cause = f"this n-gram is listed on line {numbers[row]} already"
            raise InputError(self._name, int(numbers[row + 1]), cause)

    def _as_ids(self, fields: Fields, ngrams: Ngrams) -> Ngrams:
        rows = self._index.rows(fields.hashes[ngrams.words.ravel()]).reshape(ngrams.words.shape)
        for line, column in np.argwhere(rows == MISSING)[:1]:
            word = fields.spans.word(ngrams.words[line, column])
            cause = f"{word[:100]!r} is not among the 1-grams"
            raise InputError(self._name, int(ngrams.numbers[line]), cause)
        ngrams.backoffs[rows[:, -1] == self._end] = 0  # the next sentence starts afresh
        # Some tools list n-grams across sentence ends, which no sentence can use.
        usable = (rows[:, 1:] != self._start).all(axis=1) & (rows[:, :-1] != self._end).all(axis=1)
        ngrams = ngrams._replace(words=self._ids.take(rows))
        return Ngrams(*(each.compress(usable, axis=0) for each in ngrams))

    def add_order(self, parts: Iterable[tuple[Fields, Ngrams]]) -> None:
        ngrams, log10, backoffs, numbers = _joined(starmap(self._as_ids, parts))
        order = sort_order(ngrams)
        ngrams, numbers = ngrams.take(order, axis=0), numbers.take(order)
        keys = ngrams[:, 0].astype(np.int64) << _WORD_BITS | ngrams[:, 1]
        for column, below in enumerate(self.orders[1:], 2):
            places = below.keys.searchsorted(keys)
            for number in numbers[np.append(below.keys, -1)[places] != keys][:1]:
                cause = (
                    f"the first {column} words are not among the {column}-grams, as they must be"
                )
                raise InputError(self._name, int(number), cause)
            keys = places << _WORD_BITS | ngrams[:, column]
        self._refuse_repeats(keys, numbers)
        self.orders.append(_Order(keys, log10.take(order), backoffs.take(order)))


def _lay_out(orders: list[_Order]) -> dict[str, NDArray[np.uint32]]:
    starts = np.cumsum([0, *(len(order.keys) for order in orders)])
    check_size(int(starts[-1]))
    entries, contexts = np.empty(starts[-1], ENTRY), np.zeros(starts[-2] + 1, CONTEXT)
    contexts["first"][-1] = starts[-1]
    for level, (keys, log10, backoffs) in enumerate(orders):
        rows = slice(starts[level], starts[level + 1])
        entries["word"][rows], entries["value"][rows] = keys & (1 << _WORD_BITS) - 1, log10
        if level + 1 < len(orders):
            continuations = np.bincount(orders[level + 1].keys >> _WORD_BITS, minlength=len(keys))
            contexts["first"][rows] = rows.stop + np.cumsum(continuations) - continuations
            contexts["backoff"][rows] = backoffs
    return {"entries": as_words(entries), "contexts": as_words(contexts)}


def read_arpa(path: StrPath, encoding: str | None, progress: Progress | None = None) -> Stored:
    parser = ArpaParser(path, encoding, progress)
    sections = (parts for _, parts in groupby(parser, key=lambda part: part[1].words.shape[1]))
    reader = _Reader(parser.name, next(sections))
    for parts in sections:
        reader.add_order(parts)
    meta = {
        "sizes": [len(order.keys) for order in reader.orders],
        "has_counts": False,
        "lists_unknown": reader.lists_unknown,
    }
    words = {"vocabulary": reader.vocabulary}
    return Stored(KIND, meta, _lay_out(reader.orders), words, parser.credits)
