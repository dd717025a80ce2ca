"""Building a model: gathering counts, pruning them and laying out the tables, in bounded memory."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from ...errors import SpacyHmmError
from ...storage import Stored
from ...words import BOUNDARY
from ..exact import COUNT_BITS, LARGE_COUNT
from ..fields import select_words
from ..model import NgramModel
from ..trie import CONTEXT, ENTRY, MAX_ORDER
from ..vocabulary import Vocabulary, stored_bytes
from .adding import add_model
from .counting import COUNT, Tally, count_sequence, exact_hashes
from .kneser_ney import adjust_counts, kept_sizes, word_counts, write_trie
from .pruning import Histogram, cutoffs_by_order, fit_budget
from .runs import Run, Scratch

DEFAULT_ORDER = 3
DEFAULT_MEMORY = 1 << 30

# Working memory for each n-gram of a block, with all temporary arrays and room for the words.
_BYTES_PER_ROW = 700
# Beyond this, blocks fall out of the processor's cache, and more memory makes a build slower.
_MOST_ROWS = 1 << 21
_SENTENCES_PER_SHARD = 50_000
# The manifest and the arrays' headers.
_FIXED_BYTES = 4096
_TRIGRAM_BYTES, _LARGE_COUNT_BYTES = 8, 16

# A list of words that starts with the empty one, and a flat sequence of its rows.
Words = tuple[Sequence[str], NDArray[np.int32]]


@dataclass(frozen=True)
class Settings:
    """How to build a model.

    order: 1 to 5.
    min_counts: the least count that an n-gram needs to be kept; one number, or one for each order.
    max_bytes: the cut-offs are raised until the tables fit in this size.
    memory: bytes of working memory. The rest spills to the temporary folder.
    """

    order: int = DEFAULT_ORDER
    min_counts: int | Sequence[int] = 1
    max_bytes: int | None = None
    memory: int = DEFAULT_MEMORY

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


def _merge_exact(tally: Tally, rows: int) -> tuple[Run, Histogram]:
    run, counts = Run(), Histogram()
    for block in tally.merged(tally.exact, rows):
        run.append(block)
        counts.add(block.column(COUNT))
    del tally.exact  # frees its disk space
    return run, counts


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


def estimate(tally: Tally, settings: Settings) -> NgramModel:
    """The model of a closed tally, which is used up."""
    if not tally.highest_order:
        raise SpacyHmmError("There are no words to count. Check that the input is not empty.")
    exact, exact_counts = _merge_exact(tally, settings.rows)
    levels = adjust_counts(tally, settings.order, settings.rows)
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
    vocabulary = Vocabulary.build(
        tally.vocabulary.hashes[kept], select_words(packed, kept), lowercased=tally.lowercase
    )
    parts = {"vocabulary": vocabulary.stored}
    if exact.rows:
        parts["exact"] = _write_exact(tally, exact, cutoffs[trigram_level])
    del exact  # frees its disk space
    return NgramModel(replace(write_trie(tally, levels, cutoffs), parts=parts))


def from_sequences(
    shards: Iterable[Words],
    *,
    order: int | None = None,
    lowercase: bool | None = None,
    min_counts: int | Sequence[int] = 1,
    max_bytes: int | None = None,
    memory: int = DEFAULT_MEMORY,
    base: NgramModel | None = None,
) -> NgramModel:
    """Estimate a model from shards of text: lists of words, each with a flat sequence of its rows.

    lowercase: normalise the words and put them in lower case, here and whenever the model is asked.
    base: a model made from counts, to which the text is added. Unless it was pruned, the result is
        the model of both corpora together. Its order and its case are the defaults, and must stay.

    `Settings` explains the rest.
    """
    if base is not None:
        _check_base(base, order, lowercase)
        order, lowercase = base.order, base.vocabulary.lowercased
    settings = Settings(DEFAULT_ORDER if order is None else order, min_counts, max_bytes, memory)
    tally = Tally(lowercase=bool(lowercase))
    if base is not None:
        add_model(tally, base, settings.rows)
    for words, sequence in shards:
        tally.add(count_sequence(words, sequence, order=settings.order, lowercase=tally.lowercase))
    if base is not None and "exact" not in base.stored.parts:
        tally.exact.clear()  # the rule would know only the added text
    tally.close()
    return estimate(tally, settings)


def _check_base(base: NgramModel, order: int | None, lowercase: bool | None) -> None:
    if not base.has_counts:
        raise SpacyHmmError(
            "Text cannot be added to an ARPA model, which holds no counts. Start without a base."
        )
    for name, given, own in (
        ("order", order, base.order),
        ("lowercase", lowercase, base.vocabulary.lowercased),
    ):
        if given not in (None, own):
            raise SpacyHmmError(
                f"{name}={given} was asked for, and the base tables have {name}={own}. "
                f"Leave {name} out, or start without a base."
            )


def as_sequence(sentences: Iterable[Sequence[str]]) -> Words:
    """Lists of words as one flat sequence. Empty words are left out."""
    rows, sequence = {"": BOUNDARY}, [BOUNDARY]
    for sentence in sentences:
        if isinstance(sentence, str):
            raise SpacyHmmError(
                f"Give each sentence as a list of words, such as {sentence.split()[:5]}."
            )
        sequence += [rows.setdefault(word, len(rows)) for word in sentence if word]
        sequence.append(BOUNDARY)
    return list(rows), np.array(sequence, np.int32)


def as_sequences(sentences: Iterable[Sequence[str]]) -> Iterator[Words]:
    """Lists of words as shards for `from_sequences`."""
    remaining = iter(sentences)
    while shard := list(islice(remaining, _SENTENCES_PER_SHARD)):
        yield as_sequence(shard)
