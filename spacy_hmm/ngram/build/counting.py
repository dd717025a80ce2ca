"""Counting: each shard of a corpus is counted on its own, and the counts are gathered on disk."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...fields import example_of_each, hash_packed, select_words
from ...sequences import Words
from ...text import Progress
from ...words import BOUNDARY
from ..exact import BOUNDARY_KEY, trigram_hashes, word_keys
from ..sorting import Block, pack_columns, sort_and_sum, sum_sorted, whole_contexts
from ..trie import MAX_ORDER
from ..vocabulary import MARKS, GrowingVocabulary, pack_as_stored
from .runs import Run, Runs, merge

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
    words: Sequence[str], marks: Mapping[str, int], lowercase: bool
) -> tuple[ShardWords, NDArray[np.uint32]]:
    """The distinct words of a list that starts with the empty word, and the id of each."""
    packed = pack_as_stored(words, lowercase)
    hashes, mark_hashes = hash_packed(packed), hash_packed(pack_as_stored(list(marks), lowercase))
    for mark, reserved in zip(mark_hashes, marks.values(), strict=True):
        hashes[hashes == mark] = reserved
    distinct, ids = np.unique(hashes, return_inverse=True)
    packed = select_words(packed, example_of_each(ids, len(distinct)))
    return ShardWords(distinct, packed), ids.astype(np.uint32)


def exact_block(hashes: NDArray[np.uint64], counts: NDArray[np.integer]) -> Block:
    """The rule's trigrams, with each hash in two columns so that they are merged as n-grams are."""
    halves = hashes >> _HALF_HASH_BITS, hashes & np.uint64((1 << int(_HALF_HASH_BITS)) - 1)
    return Block.of(np.stack(halves, axis=1, dtype=np.uint32, casting="unsafe"), {COUNT: counts})


def exact_hashes(block: Block) -> NDArray[np.uint64]:
    """The hashes that `exact_block` was given."""
    return block.keys[:, 0].astype(np.uint64) << _HALF_HASH_BITS | block.keys[:, 1]


def _count_ngrams(ids: NDArray[np.uint32], ends: NDArray[np.int64], order: int) -> Block:
    """Count the n-grams that end at the given positions."""
    columns = [ids.take(ends - back) for back in reversed(range(order))]
    width = int(ids.max()).bit_length()
    if order * width > 64:
        return sort_and_sum(Block.of(np.stack(columns, axis=1), {COUNT: 1}))
    # Rows that fit one integer need no index carried along, which saves most of the work.
    packed, counts = np.unique(pack_columns(columns, width), return_counts=True)
    shifts = np.arange(order, dtype=np.uint64)[::-1] * width
    keys = [(packed >> shift).astype(np.uint32) & (1 << width) - 1 for shift in shifts]
    return Block.of(np.stack(keys, axis=1), {COUNT: counts})


def count_sequence(text: Words, order: int, lowercase: bool) -> Shard:
    """Count the sentences of a shard of text.

    Each position is counted once, as the longest n-gram that ends there. Shorter n-grams are
    derived from these after the merge.
    """
    words, sequence = text
    shard_words, word_ids = sort_words(words, MARKS, lowercase)
    sequence = np.concatenate([[BOUNDARY], sequence, [BOUNDARY]])
    keys = word_keys(words)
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
    """The counts of all shards. Only the words stay in memory, and `rows` n-grams at a time."""

    def __init__(self, rows: int) -> None:
        self.rows = rows
        self.vocabulary = GrowingVocabulary()
        self.ngrams: defaultdict[int, Runs] = defaultdict(Runs)
        self.exact = Runs()
        self.word_count = 0
        self.progress: Progress | None = None  # is told of the n-grams merged
        # What earlier pruning, or the cut-off of count files, took out.
        self.exact_cutoff = 1
        self.hidden_unigrams = 0
        self.hidden_counts_of_counts = np.zeros((MAX_ORDER, 4), np.int64)

    @property
    def highest_order(self) -> int:
        return max((n for n, runs in self.ngrams.items() for run in runs if run.rows), default=0)

    def merged(self, runs: Sequence[Run]) -> Iterator[Block]:
        """Runs as one, in blocks of whole contexts."""
        for block in whole_contexts(merge(runs, self.rows), self.rows):
            yield block
            if self.progress:
                self.progress(block.rows)

    def gather(self, shards: Iterable[Shard]) -> None:
        """Add the shards. From then on, the runs give word ids."""
        for shard in shards:
            numbers = self.vocabulary.add(*shard.words)
            for order, block in shard.ngrams.items():
                self.ngrams[order].add(Block(numbers.take(block.keys), block.values))
            if shard.exact is not None:
                self.exact.add(shard.exact)
                self.word_count += int(shard.exact.values.sum())
        ids = self.vocabulary.ids()
        for runs in self.ngrams.values():
            for run in runs:
                run.ids = ids


def sum_contexts(ngrams: NDArray[np.uint32], counts: NDArray[np.int64]) -> Block:
    """The contexts of sorted n-grams, with the sums of their counts as CONTINUED."""
    sums = sum_sorted(Block.of(ngrams[:, :-1], {COUNT: counts}))
    return Block.of(sums.keys, {CONTINUED: sums.column(COUNT)})
