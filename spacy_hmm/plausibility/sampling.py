"""Sentences drawn from an n-gram model, which stand in for held-out text where there is none."""

import numpy as np
from numpy.typing import NDArray

from ..ngram.trie import Trie
from ..words import BOUNDARY

_CHAINS, _STEPS, _CANDIDATES_PER_ORDER = 200, 150, 12
_LONGEST = 50  # words; a model of fragments may never end a sentence


def _next_words(
    trie: Trie,
    history: NDArray[np.int32],
    unigrams: NDArray[np.float64],
    random: np.random.Generator,
) -> NDArray[np.int32]:
    """One word for each history [chain, order - 1], by sampling and importance resampling.

    Candidates come from the unigrams, whose cumulative probabilities are given, and evenly from
    the words that are listed after each context.
    """
    chains, shape = len(history), (trie.order, len(history), _CANDIDATES_PER_ORDER)
    padded = np.column_stack([np.zeros(chains, np.int32), history])
    contexts = trie.score(padded.ravel()).rows[:-1, trie.order - 1 :: trie.order]  # [order, chain]
    firsts = trie.contexts["first"][contexts.clip(min=0)].astype(np.int64)
    sizes = (trie.contexts["first"][contexts.clip(min=0) + 1] - firsts) * (contexts >= 0)
    draws = random.random(shape)
    rows = unigrams.searchsorted(draws * unigrams[-1])
    listed = firsts[..., None] + (draws[1:] * sizes[..., None]).astype(np.int64)
    rows[1:] = np.where(sizes[..., None] > 0, listed, rows[1:])
    candidates = np.hstack(list(trie.entries["word"][rows])).astype(np.int32)  # [chain, candidate]

    ngrams = np.column_stack([padded.repeat(candidates.shape[1], axis=0), candidates.ravel()])
    scores, last = trie.score(ngrams.ravel()), slice(trie.order, None, trie.order + 1)
    is_listed = (scores.rows[1:, last] >= 0).reshape(-1, *candidates.shape)
    unigram = 10.0 ** scores.unigram_log10[last].reshape(candidates.shape) / unigrams[-1]
    of_contexts = np.where(sizes[..., None] > 0, is_listed / sizes[..., None].clip(min=1), unigram)
    proposal = unigram + of_contexts.sum(axis=0)
    log_weights = np.log(10) * scores.log10[last].reshape(candidates.shape) - np.log(proposal)
    chosen = (log_weights + random.gumbel(size=candidates.shape)).argmax(axis=1)
    return np.asarray(candidates[np.arange(chains), chosen])


def sample_sentences(trie: Trie, random: np.random.Generator) -> NDArray[np.int32]:
    """A flat sequence of the model's word ids."""
    log10 = trie.score(np.arange(-1, trie.sizes[0], dtype=np.int32).clip(min=0), 1).unigram_log10
    unigrams = np.cumsum(10.0 ** log10[1:].astype(float))
    words, lengths = np.zeros((_CHAINS, trie.order + _STEPS), np.int32), np.zeros(_CHAINS, int)
    for step in range(trie.order, words.shape[1]):
        drawn = _next_words(trie, words[:, step - trie.order + 1 : step], unigrams, random)
        words[:, step] = drawn * (lengths < _LONGEST)
        lengths = (lengths + 1) * (words[:, step] != BOUNDARY)
    # Each chain's unfinished sentence goes, and then each empty one.
    sequence = words[np.arange(words.shape[1]) < words.shape[1] - lengths[:, None]]
    return np.asarray(sequence[np.append(True, (sequence[1:] | sequence[:-1]) != BOUNDARY)])
