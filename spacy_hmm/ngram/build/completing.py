"""From the counts that count files state to the counts that text would have given.

Count files list every order, each with a cut-off, and users may have only some of the files. So an
n-gram's count is the largest of what its own line states and what the longer n-grams imply. The
part that no listed n-gram accounts for is what keeps the distribution proper.
"""

import numpy as np
from numpy.typing import NDArray

from ...words import BOUNDARY
from ..exact import BOUNDARY_KEY, IGNORED_KEY, trigram_hashes, word_keys
from ..sorting import Block, sort_and_sum
from .counting import CONTINUED, COUNT, HIDDEN, Tally, exact_block, sum_contexts
from .runs import Runs

# Beside COUNT and CONTINUED: the occurrences of the listed n-grams that end in this one.
_PRECEDED = 1


def _exact_trigrams(keys: NDArray[np.uint64], counts: NDArray[np.int64], marked: bool) -> Block:
    """The zero-product rule's trigrams among n-grams, given as keys [n-gram, word].

    An n-gram counts if it spans just one trigram, punctuation aside. If the files have no start
    marks (`marked`), any word or pair of words may open a sentence.
    """
    is_word = keys > BOUNDARY_KEY
    words = is_word.sum(axis=1)
    spans_one = np.where(keys[:, 0] == BOUNDARY_KEY, words < 3, words == 3)
    spans_one |= (words < 3) & (not marked)
    spans_one &= is_word[:, -1] & (keys[:, 0] != IGNORED_KEY)
    sentences = np.insert(keys[spans_one], 0, BOUNDARY_KEY, axis=1)
    hashes = trigram_hashes(sentences.ravel())[1][np.cumsum(words[spans_one]) - 1]
    return sort_and_sum(exact_block(hashes, counts[spans_one]))


def complete(tally: Tally, order: int) -> None:
    """Replace the stated counts of a gathered tally by those that estimation at `order` expects."""
    keys = tally.vocabulary.map(word_keys)
    keys[BOUNDARY] = BOUNDARY_KEY
    highest, marked, least_counts = tally.highest_order, False, []
    for length in range(highest, 0, -1):
        stated, below = tally.ngrams.pop(length, Runs()), tally.ngrams[length - 1]
        completed, contexts = tally.ngrams[length].start(), below.start()
        for block in tally.merged(stated):
            counts = block.values.max(axis=1)
            if length > 1:
                below.add(sort_and_sum(Block.of(block.keys[:, 1:], {_PRECEDED: counts})))
                contexts.append(sum_contexts(block.keys, counts))
                marked |= block.keys[0, 0] == BOUNDARY  # which sorts first
            else:
                tally.word_count += int(counts[keys[block.keys[:, 0]] > BOUNDARY_KEY].sum())
            if length == 3:
                least_counts.append(int(counts.min()))
            if highest >= 3:
                tally.exact.add(_exact_trigrams(keys[block.keys], counts, marked))
            if length == order:
                completed.append(Block.of(block.keys, {COUNT: counts}))
            elif length < order:
                hidden = counts - block.column(CONTINUED)
                if length > 1:
                    hidden[block.keys[:, -1] == BOUNDARY] = 0  # nothing follows an end
                unpreceded = counts - block.column(_PRECEDED)
                completed.append(Block.of(block.keys, {COUNT: unpreceded, HIDDEN: hidden}))
    tally.exact_cutoff = min(least_counts, default=1)
