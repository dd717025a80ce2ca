"""Building a model: gathering counts, pruning them and laying out the tables, in bounded memory."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...errors import SpacyHmmError
from ...fields import select_words
from ...sequences import Words
from ...storage import Stored
from ..exact import COUNT_BITS, LARGE_COUNT
from ..trie import CONTEXT, ENTRY, MAX_ORDER
from ..vocabulary import store_vocabulary, stored_bytes
from .adding import add_model
from .counting import COUNT, Tally, count_sequence, exact_hashes
from .kneser_ney import adjust_counts, kept_sizes, word_counts, write_trie
from .pruning import Histogram, cutoffs_by_order, fit_budget
from .runs import Run, Scratch

# Working memory for each n-gram of a block, with all temporary arrays and room for the words.
_BYTES_PER_ROW = 700
# Beyond this, blocks fall out of the processor's cache, and more memory makes a build slower.
_MOST_ROWS = 1 << 21
# The manifest and the arrays' headers.
_FIXED_BYTES = 4096
_TRIGRAM_BYTES, _LARGE_COUNT_BYTES = 8, 16


@dataclass(frozen=True)
class Settings:
    """How to build a model.

    order: 1 to 5.
    lowercase: normalise the words and put them in lower case, here and whenever the model is asked.
    min_counts: the least count that an n-gram needs to be kept; one number, or one for each order.
    max_bytes: the cut-offs are raised until the tables fit in this size.
    memory: bytes of working memory. The rest spills to the temporary folder.
    """

    order: int = 3
    lowercase: bool = False
    min_counts: int | Sequence[int] = 1
    max_bytes: int | None = None
    memory: int = 1 << 30

    def __post_init__(self) -> None:
        if not isinstance(self.order, int) or not 1 <= self.order <= MAX_ORDER:
            raise SpacyHmmError(
                f"The n-gram order is {self.order!r}. Choose one from 1 to {MAX_ORDER}."
            )
        cutoffs_by_order(self.min_counts, self.order)
        if self.max_bytes is not None and self.max_bytes < 2 * _FIXED_BYTES:
            raise SpacyHmmError(
                f"No tables fit in {self.max_bytes:,} bytes. Allow {2 * _FIXED_BYTES:,} or more."
            )

    @property
    def rows(self) -> int:
        """The number of n-grams that are worked on at once."""
        return max(1, min(self.memory // _BYTES_PER_ROW, _MOST_ROWS))


def _write_exact(tally: Tally, run: Run, cutoff: int) -> Stored:
    trigrams, large = Scratch(), []
    for block in run.blocks():
        block = block.select(block.column(COUNT) >= cutoff)
        counts = block.column(COUNT).astype(np.uint64)
        stored = exact_hashes(block) << COUNT_BITS | np.minimum(counts, LARGE_COUNT)
        trigrams.write(stored)
        is_large = counts >= LARGE_COUNT
        large.append(np.stack([stored[is_large], counts[is_large]]))
    meta = {"word_count": tally.word_count, "count_cutoff": max(cutoff, tally.exact_cutoff)}
    arrays = {"trigrams": trigrams.mapped(np.uint64), "large_counts": np.hstack(large)}
    return Stored("exact", meta, arrays)


def estimate(tally: Tally, settings: Settings) -> Stored:
    """The tables of a gathered tally, which is used up."""
    if not tally.highest_order:
        raise SpacyHmmError("There are no words to count. Check that the input is not empty.")
    exact, exact_counts = Run(), Histogram()
    for block in tally.merged(tally.exact):
        exact.append(block)
        exact_counts.add(block.column(COUNT))
    del tally.exact  # frees its disk space
    levels = adjust_counts(tally, settings.order)
    counts, packed = word_counts(levels[0]), tally.vocabulary.packed()
    trigram_level = min(settings.order, 3) - 1

    def size(cutoffs: list[int]) -> int:
        words = counts >= cutoffs[0]
        sizes = kept_sizes(levels, cutoffs, words)
        least = cutoffs[trigram_level]
        return (
            _FIXED_BYTES
            + int(bytes_per_word[words].sum())
            + sum(sizes) * ENTRY.itemsize
            + sum(sizes[:-1]) * CONTEXT.itemsize
            + _TRIGRAM_BYTES * exact_counts.at_least(least)
            + _LARGE_COUNT_BYTES * exact_counts.at_least(max(least, int(LARGE_COUNT)))
        )

    cutoffs = cutoffs_by_order(settings.min_counts, settings.order)
    if settings.max_bytes is not None:
        bytes_per_word = stored_bytes(packed)
        cutoffs = fit_budget(cutoffs, size, settings.max_bytes)
    kept = np.flatnonzero(counts >= cutoffs[0])
    hashes, packed = tally.vocabulary.hashes[kept], select_words(packed, kept)
    parts = {"vocabulary": store_vocabulary(hashes, packed, lowercased=settings.lowercase)}
    if exact.rows:
        parts["exact"] = _write_exact(tally, exact, cutoffs[trigram_level])
    del exact  # frees its disk space
    return replace(write_trie(tally, levels, cutoffs), parts=parts)


def build_tables(shards: Iterable[Words], settings: Settings, base: Stored | None) -> Stored:
    """The tables of shards of text, and of the text that the tables `base` were made from."""
    tally = Tally(settings.rows)
    if base:
        _check_base(base, settings)
        add_model(tally, base)
    tally.gather(count_sequence(text, settings.order, settings.lowercase) for text in shards)
    if base and "exact" not in base.parts:
        tally.exact.clear()  # the rule would know only the added text
    tables = estimate(tally, settings)
    return tables.derived_from(base) if base else tables


def _check_base(base: Stored, settings: Settings) -> None:
    if not base.meta["has_counts"]:
        raise SpacyHmmError(
            "Text cannot be added to an ARPA model, which holds no counts. Start without a base."
        )
    lowercased = base.part("vocabulary").meta["lowercased"]
    for name, own in ("order", len(base.meta["sizes"])), ("lowercase", lowercased):
        if (given := getattr(settings, name)) != own:
            raise SpacyHmmError(
                f"{name}={given} was asked for, and the base tables have {name}={own}. "
                f"Leave {name} out, or start without a base."
            )
