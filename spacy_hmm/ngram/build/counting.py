"""Counting: each shard of a corpus is counted on its own, and the counts are gathered on disk."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...text import Progress
from ...words import BOUNDARY
from ..exact import BOUNDARY_KEY, trigram_hashes, word_keys
from ..fields import encode, hash_joined, hash_words, join_words, select_words
from ..sorting import Block, figures, sort_and_sum, sum_sorted, whole_contexts
from ..vocabulary import (
    END_MARK,
    START_MARK,
    UNKNOWN,
    UNKNOWN_MARK,
    GrowingVocabulary,
    join_as_stored,
)
from .runs import Run, Runs, merge

MARKS = {START_MARK: BOUNDARY, END_MARK: BOUNDARY, UNKNOWN_MARK: UNKNOWN}

# The figures of an n-gram while a model is built. Those that a block lacks are zero.
# COUNT: its occurrences. REPEATS: those that follow a word which it has followed before.
# CONTINUED: the occurrences of the listed n-grams that it is the context of.
# HIDDEN: the occurrences of the n-grams that it is the context of and that were cut off.
COUNT, REPEATS, CONTINUED, HIDDEN = range(4)

# A trigram's hash has 56 bits, which leaves a byte for its count.
_HALF_HASH_BITS = np.uint64(28)


class ShardWords(NamedTuple):
    """A shard's distinct words, sorted by hash. Their ids so keep their order in any larger set."""

    hashes: NDArray[np.uint64]
    packed: NDArray[np.uint8]


class Shard(NamedTuple):
    """The counts of a part of the input."""

    words: ShardWords
    ngrams: Mapping[int, Block]  # by order
    exact: Block | None = None  # the zero-product rule's trigrams


def sort_words(
    words: Sequence[str], marks: Mapping[str, int], *, lowercase: bool
) -> tuple[ShardWords, NDArray[np.uint32]]:
    """The distinct words of a list that starts with the empty word, and the id of each."""
    joined = join_as_stored(words, lowercase=lowercase)
    hashes = hash_joined(joined)
    spellings = map(str.lower, marks) if lowercase else marks
    for mark, reserved in zip(hash_words(spellings), marks.values(), strict=True):
        hashes[hashes == mark] = reserved
    distinct, ids = np.unique(hashes, return_inverse=True)
    examples = np.empty(len(distinct), np.int64)
    examples[ids] = np.arange(len(ids))
    return ShardWords(distinct, select_words(encode(joined), examples)), ids.astype(np.uint32)


def exact_block(hashes: NDArray[np.uint64], counts: NDArray[np.integer]) -> Block:
    """The rule's trigrams, with each hash in two columns so that they are merged as n-grams are."""
    halves = hashes >> _HALF_HASH_BITS, hashes & np.uint64((1 << int(_HALF_HASH_BITS)) - 1)
    return Block(np.stack(halves, axis=1, dtype=np.uint32, casting="unsafe"), figures(counts))


def exact_hashes(block: Block) -> NDArray[np.uint64]:
    """The hashes that `exact_block` was given."""
    return block.keys[:, 0].astype(np.uint64) << _HALF_HASH_BITS | block.keys[:, 1]


def _count_ngrams(ids: NDArray[np.uint32], ends: NDArray[np.int64], order: int) -> Block:
    """Count the n-grams that end at the given positions."""
    columns = [ids.take(ends - back) for back in reversed(range(order))]
    width = int(ids.max()).bit_length()
    if order * width > 64:
        return sort_and_sum(Block(np.stack(columns, axis=1), np.ones((len(ends), 1), np.int64)))
    # Rows that fit one integer need no index carried along, which saves most of the work.
    packed = np.zeros(len(ends), np.uint64)
    for column in columns:
        packed <<= np.uint64(width)
        packed |= column
    packed, counts = np.unique(packed, return_counts=True)
    keys = np.empty((len(packed), order), np.uint32)
    for place in reversed(range(order)):
        keys[:, place] = packed & np.uint64((1 << width) - 1)
        packed >>= np.uint64(width)
    return Block(keys, counts[:, None])


def count_sequence(
    words: Sequence[str], sequence: NDArray[np.integer], *, order: int, lowercase: bool
) -> Shard:
    """Count the sentences of a flat sequence of rows of `words`, whose row BOUNDARY is empty.

    Each position is counted once, as the longest n-gram that ends there. Shorter n-grams are
    derived from these after the merge.
    """
    shard_words, word_ids = sort_words(words, MARKS, lowercase=lowercase)
    sequence = np.concatenate([[BOUNDARY], sequence, [BOUNDARY]], dtype=np.int64, casting="unsafe")
    keys = word_keys(join_words(words))
    keys[word_ids == BOUNDARY] = BOUNDARY_KEY
    hashes, counts = np.unique(trigram_hashes(keys.take(sequence))[1], return_counts=True)

    ids = word_ids.take(sequence)
    is_word = ids != BOUNDARY
    ids = ids[np.append(True, is_word[1:] | is_word[:-1])]  # no empty sentences
    ngrams = {}
    reaches_back = np.arange(len(ids)) > 0
    for length in range(2, order):
        at_start = np.append(np.zeros(length - 1, bool), ids == BOUNDARY)[: len(ids)]
        ngrams[length] = _count_ngrams(ids, np.flatnonzero(reaches_back & at_start), length)
        reaches_back &= ~at_start
    ngrams[order] = _count_ngrams(ids, np.flatnonzero(reaches_back), order)
    return Shard(shard_words, ngrams, exact_block(hashes, counts))


class Tally:
    """The counts of all shards. Only the words stay in memory."""

    def __init__(self, *, lowercase: bool) -> None:
        self.lowercase = lowercase
        self.vocabulary = GrowingVocabulary()
        self.ngrams: defaultdict[int, Runs] = defaultdict(Runs)
        self.exact = Runs()
        self.word_count = 0
        self.progress: Progress | None = None  # is told of the n-grams merged
        # What earlier pruning, or the cut-off of count files, took out.
        self.exact_cutoff = 1
        self.hidden_unigrams = 0
        self.hidden_spectra: dict[int, list[int]] = {}

    @property
    def highest_order(self) -> int:
        return max((order for order, runs in self.ngrams.items() if runs.rows), default=0)

    def add(self, shard: Shard) -> None:
        numbers = self.vocabulary.add(*shard.words)
        for order, block in shard.ngrams.items():
            self.ngrams[order].add(Block(numbers.take(block.keys), block.values))
        if shard.exact is not None:
            self.exact.add(shard.exact)
            self.word_count += int(shard.exact.values.sum())

    def merged(self, runs: Sequence[Run], rows: int) -> Iterator[Block]:
        """Runs as one, in blocks of whole contexts."""
        for block in whole_contexts(merge(runs, rows), rows):
            yield block
            if self.progress:
                self.progress(block.rows)

    def close(self) -> None:
        """After the last shard: from now on the runs give word ids."""
        ids = self.vocabulary.ids()
        for runs in self.ngrams.values():
            for run in runs:
                run.ids = ids


def sum_contexts(ngrams: NDArray[np.uint32], counts: NDArray[np.int64]) -> Block:
    """The contexts of sorted n-grams, with the sums of their counts as CONTINUED."""
    sums = sum_sorted(ngrams[:, :-1], figures(counts))
    return Block(sums.keys, figures(0, 0, sums.column(COUNT)))
