"""Interpolated modified Kneser-Ney tables from counts on disk.

The estimates are those of KenLM's lmplz (Heafield et al. 2013). The tables keep the adjusted counts
and leave interpolation to the scorer, so that more text can be added to them.
"""

from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...storage import Stored
from ..sorting import Block, group_starts, sort_and_sum
from ..trie import CONTEXT, ENTRY, KIND, as_words, check_size
from ..vocabulary import RESERVED_WORDS
from .counting import CONTINUED, COUNT, HIDDEN, REPEATS, Tally, sum_contexts
from .pruning import Histogram
from .runs import Run, Scratch

# For adjusted counts of 1, 2 and more, where there is too little text to estimate them.
FALLBACK_DISCOUNTS = (0.5, 1.0, 1.5)

# The total of a context that nothing follows: not zero, which cannot divide, but rounding to it.
_EMPTY_TOTAL = 0.25

# In a finished order, the adjusted count takes the place of REPEATS, and CONTINUED is 0 or 1.
_ADJUSTED = REPEATS
# The sums over the n-grams of one context.
_KEPT, _TOTAL, _FREED = range(3)
_SUMS = np.dtype((np.float64, 3))


@dataclass
class Level:
    """All n-grams of one order, before pruning."""

    run: Run = field(default_factory=Run)
    counts: Histogram = field(default_factory=Histogram)
    counts_of_counts: NDArray[np.int64] = field(default_factory=lambda: np.zeros(4, np.int64))


def _counts_of_counts(adjusted: NDArray[np.int64]) -> NDArray[np.int64]:
    """The numbers of n-grams with the adjusted counts 1 to 4."""
    return np.array([np.count_nonzero(adjusted == count) for count in range(1, 5)])


def estimate_discounts(n: NDArray[np.int64]) -> tuple[float, ...]:
    """Equation 26 of Chen and Goodman (1998), from the counts of the counts 1 to 4."""
    if min(n[:3]) == 0:
        return FALLBACK_DISCOUNTS
    y = n[0] / (n[0] + 2 * n[1])
    discounts = tuple(k - (k + 1) * y * n[k] / n[k - 1] for k in (1, 2, 3))
    return discounts if min(discounts) > 0 else FALLBACK_DISCOUNTS


def adjust_counts(tally: Tally, order: int) -> list[Level]:
    """Merge each order, from the highest down. Returns the levels from the unigrams up.

    An adjusted count is the number of distinct words before the n-gram. An occurrence whose
    previous word is not known, at the start of a sentence or through pruning, counts as one more.
    """
    word_ids = np.arange(len(tally.vocabulary.hashes), dtype=np.uint32)[:, None]
    tally.ngrams[1].add(Block.of(word_ids, {COUNT: 0}))
    levels = []
    for length in range(order, 0, -1):
        level, below = Level(), tally.ngrams[length - 1]
        contexts = below.start()
        for block in tally.merged(tally.ngrams.pop(length, [])):
            adjusted = block.column(COUNT) - block.column(REPEATS)
            # No n-gram is rarer than one that holds it, so pruning never takes a part from a whole.
            counts = np.maximum(block.column(COUNT), block.column(CONTINUED))
            if length > 1:
                np.maximum(counts, 1, out=counts)
                ends = Block.of(block.keys[:, 1:], {COUNT: counts, REPEATS: counts - 1})
                below.add(sort_and_sum(ends))
                contexts.append(sum_contexts(block.keys, counts))
            level.counts.add(counts)
            level.counts_of_counts += _counts_of_counts(adjusted)
            figures: dict[int, NDArray[Any]] = {COUNT: counts, _ADJUSTED: adjusted}
            if length < order:
                figures |= {CONTINUED: block.column(CONTINUED) > 0, HIDDEN: block.column(HIDDEN)}
            level.run.append(Block.of(block.keys, figures))
        levels.append(level)
    return levels[::-1]


def word_counts(unigrams: Level) -> NDArray[np.int64]:
    """The count of each word. The reserved words get one that no cut-off reaches."""
    counts = np.concatenate([block.column(COUNT) for block in unigrams.run.blocks()])
    counts[: len(RESERVED_WORDS)] = np.iinfo(np.int64).max
    return counts


def kept_sizes(levels: list[Level], cutoffs: list[int], kept_words: NDArray[np.bool_]) -> list[int]:
    """How many n-grams of each order reach its cut-off."""
    longer = zip(levels[1:], cutoffs[1:], strict=True)
    return [int(kept_words.sum()), *(level.counts.at_least(cutoff) for level, cutoff in longer)]


def _context_sums(
    block: Block, kept: NDArray[np.bool_], discounts: NDArray[np.float32]
) -> NDArray[np.float64]:
    """[context, 3]: its n-grams kept, their total, and what discounts and pruning free of that."""
    contexts = np.cumsum(group_starts(block.keys[:, :-1])) - 1
    adjusted = block.column(_ADJUSTED)
    freed = np.where(kept, discounts.take(adjusted, mode="clip"), adjusted)
    return np.stack([np.bincount(contexts, each) for each in (kept, adjusted, freed)], axis=1)


def _context_records(block: Block, sums: NDArray[np.float64], first: int) -> NDArray[np.void]:
    """Records for n-grams, with the `sums` of each, whose continuations start at row `first`."""
    records = np.empty(block.rows, CONTEXT)
    records["first"] = first + np.cumsum(sums[:, _KEPT]) - sums[:, _KEPT]
    hidden = np.maximum(block.column(HIDDEN), _EMPTY_TOTAL * (sums[:, _TOTAL] == 0))
    records["total"] = total = sums[:, _TOTAL] + hidden
    records["backoff"] = (sums[:, _FREED] + hidden) / total
    return records


def _entry_records(
    block: Block, kept: NDArray[np.bool_], new_ids: NDArray[np.uint32]
) -> NDArray[np.void]:
    records = np.empty(np.count_nonzero(kept), ENTRY)
    records["word"] = new_ids.take(block.keys[:, -1][kept])
    records["value"] = block.column(_ADJUSTED)[kept]
    return records


def write_trie(tally: Tally, levels: list[Level], cutoffs: list[int]) -> Stored:
    """The pruned tables, mapped from temporary files. Each of `levels` is used up in turn.

    The highest order comes first, since a context's record holds sums over the order above it.
    """
    order = len(levels)
    kept_words = word_counts(levels[0]) >= cutoffs[0]
    new_ids = (np.cumsum(kept_words) - 1).astype(np.uint32)
    sizes = kept_sizes(levels, cutoffs, kept_words)
    starts = [0, *accumulate(sizes)]
    check_size(starts[-1])
    discounts = np.zeros((order, 4), np.float32)
    hidden = tally.hidden_counts_of_counts[:order]
    entries, contexts, sums_above = Scratch(), Scratch(), Scratch()
    # One more record tells where the last context's continuations end.
    contexts.write(np.array([(starts[-1], 1, 1)], CONTEXT), starts[-2] * CONTEXT.itemsize)

    for level in reversed(range(order)):
        ngrams = levels.pop()
        discounts[level, 1:] = estimate_discounts(ngrams.counts_of_counts + hidden[level])
        sums_here, sums_read = Scratch(), 0
        row, first = starts[level], starts[level + 1]
        for block in ngrams.run.blocks():
            kept = block.column(COUNT) >= cutoffs[level] if level else kept_words[block.keys[:, 0]]
            sums_here.write(_context_sums(block, kept, discounts[level]))
            hidden[level] += _counts_of_counts(block.column(_ADJUSTED)[~kept])
            if level < order - 1:
                continued = np.flatnonzero(block.column(CONTINUED))
                sums = np.zeros((block.rows, 3))
                sums[continued] = sums_above.read(sums_read, len(continued), _SUMS)
                sums_read += len(continued) * _SUMS.itemsize
                records = _context_records(block, sums, first)
                contexts.write(as_words(records).compress(kept, axis=0), row * CONTEXT.itemsize)
                first += int(sums[:, _KEPT].sum())
            entries.write(_entry_records(block, kept, new_ids), row * ENTRY.itemsize)
            row += int(np.count_nonzero(kept))
        sums_above = sums_here

    _, total, freed = sums_above.mapped(np.float64).reshape(-1, 3).sum(0) + tally.hidden_unigrams
    meta = {
        "sizes": sizes,
        "has_counts": True,
        "unigram_total": float(total),
        "unigram_backoff": float(freed / total),
        "min_counts": cutoffs,
    }
    arrays: dict[str, NDArray[Any]] = {
        "entries": as_words(entries.mapped(ENTRY)),
        "contexts": as_words(contexts.mapped(CONTEXT)),
        "discounts": discounts,
        "pruned_spectra": hidden,
    }
    return Stored(KIND, meta, arrays)
