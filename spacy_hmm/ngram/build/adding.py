"""Turning a finished model back into counts, so that more text can be added to it."""

import numpy as np
from numpy.typing import NDArray

from ...storage import Stored, require
from ..exact import COUNT_BITS, ExactRule
from ..sorting import Block
from ..trie import Trie
from ..vocabulary import Vocabulary
from .counting import COUNT, HIDDEN, Tally, exact_block

# Counts are stored as float32, so a total can be off from the sum of its parts by this share.
_ROUNDING = 2e-7


def _left_extensions(trie: Trie, order: int, rows: int) -> NDArray[np.uint32]:
    """For each n-gram of an order, the number of listed n-grams that are a word longer in front."""
    extensions = np.zeros(trie.sizes[order - 1], np.uint32)
    for _, ngrams in trie.ngrams(order + 1, rows) if order < trie.order else ():
        found = trie.score(ngrams[:, 1:].astype(np.int32).ravel(), order).rows
        suffixes = found[-1, order - 1 :: order] - trie.starts[order - 1]
        require(suffixes.min() >= 0 and suffixes.max() < len(extensions), "an n-gram lacks its end")
        np.add.at(extensions, suffixes, np.uint32(1))
    return extensions


def _hidden(total: NDArray[np.float32] | float, listed: NDArray[np.float64]) -> NDArray[np.int64]:
    """The part of a context's total that pruned n-grams had."""
    hidden = np.round(total - listed)
    return np.where(hidden > _ROUNDING * listed, hidden, 0).astype(np.int64)


def _hidden_after(trie: Trie, span: slice) -> NDArray[np.int64]:
    """`_hidden` for each context in a span of rows."""
    firsts = trie.contexts["first"][span.start : span.stop + 1].astype(np.int64)
    counts = trie.entries["value"][firsts[0] : firsts[-1]]
    listed = np.diff(np.append(0, np.cumsum(counts, dtype=np.float64))[firsts - firsts[0]])
    return _hidden(trie.contexts["total"][span], listed)


def add_model(tally: Tally, base: Stored) -> None:
    """Put in counts from which estimation gives the tables `base` again.

    Estimation counts the listed words before an n-gram anew, so only the rest of its adjusted count
    goes in. What was pruned stays in the totals of its contexts, and in the discounts.
    """
    trie, vocabulary, rows = Trie(base), Vocabulary(base.part("vocabulary")), tally.rows
    numbers = tally.vocabulary.add(vocabulary.hashes, vocabulary.packed)
    pruned = base.array("pruned_spectra", np.int64, 2)
    require(pruned.shape == (trie.order, 4), "the pruned counts do not fit the order")
    tally.hidden_counts_of_counts[: trie.order] = pruned
    for order in range(1, trie.order + 1):
        extensions = _left_extensions(trie, order, rows)
        run, done = tally.ngrams[order].start(), 0
        for span, ngrams in trie.ngrams(order, rows):
            rest = np.maximum(trie.entries["value"][span] - extensions[done:][: len(ngrams)], 0)
            as_context = {HIDDEN: _hidden_after(trie, span)} if order < trie.order else {}
            run.append(Block.of(numbers.take(ngrams), {COUNT: rest, **as_context}))
            done += len(ngrams)
    listed = trie.entries["value"][: trie.sizes[0]].sum(dtype=np.float64, keepdims=True)
    tally.hidden_unigrams = int(_hidden(trie.table.unigram_total, listed)[0])

    if "exact" in base.parts:
        rule, run = ExactRule(base.part("exact")), tally.exact.start()
        for start in range(0, len(rule.trigrams), rows):
            trigrams = rule.trigrams[start : start + rows]
            run.append(exact_block(trigrams >> COUNT_BITS, rule.counts(trigrams)))
        tally.word_count += rule.word_count
        tally.exact_cutoff = rule.count_cutoff
