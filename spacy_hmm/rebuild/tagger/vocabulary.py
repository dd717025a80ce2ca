"""Which words and affixes get an embedding, and the pretrained vectors that words start from."""

from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...hmm.lattice import Ints, Singles
from ...hmm.network.encoder import embedding_keys
from ...kernels.hashing import KeyIndex
from ...sequences import Words
from ..vectors import unit_rows

_PRETRAINED_WORDS = 120_000
_LEAST_WORD_COUNT, _LEAST_CASED_COUNT = 2, 8
# An affix or a shape must be seen in so many words, or else so often.
_LEAST_AFFIX_WORDS, _LEAST_AFFIX_COUNT = 5, 200
_VECTOR_SCALE, _RANK_SCALE = 6, 3
_NO_VECTOR = -1


class Vocabulary(NamedTuple):
    """The rows of the embedding table. The words that have pretrained vectors come first."""

    keys: KeyIndex
    counts: Singles  # [row] in the training text; 0 where that is too rare to learn from
    vectors: Singles  # [vector, dimension]
    vector_rows: NDArray[np.int64]  # [pretrained word, 2] in lower case, and with a capital
    commonness: Singles  # [pretrained word, 5] of its spellings, which tells names from words

    def rows(self, words: list[str]) -> Ints:
        """[word, attribute] or MISSING. The first attribute is the word itself."""
        return self.keys.rows(embedding_keys(words).ravel()).reshape(len(words), -1)

    def pretrained(self, rows: Any) -> Singles:
        """[word, input] for the rows of pretrained words."""
        vectors = self.vectors[self.vector_rows[rows]].reshape(len(rows), -1)
        return np.hstack([vectors, self.commonness[rows]])


def choose_vocabulary(text: Words, vocab: Any) -> Vocabulary:
    """`vocab` is spaCy's, with vectors whose keys are listed commonest first."""
    words, sequence = text
    listed = {
        vocab.strings[key]: (rank, row)
        for rank, (key, row) in enumerate(vocab.vectors.key2row.items())
    }
    lowered = dict.fromkeys(map(str.lower, listed))
    common = islice(
        (word for word in lowered if word.replace("-", "").isalpha()), _PRETRAINED_WORDS
    )
    chosen = [*common, *(word for word in map(str.lower, words) if word in lowered)]
    index = KeyIndex(np.empty(0, np.uint64))
    _, firsts = np.unique(index.add(embedding_keys(chosen)[:, 0].copy()), return_index=True)
    spellings = [(word, word.capitalize(), word.upper()) for word in (chosen[i] for i in firsts)]
    found = np.array([[listed.get(form, (0, _NO_VECTOR)) for form in forms] for forms in spellings])
    ranks, rows = found[..., 0], found[..., 1]
    commonness = np.where(rows == _NO_VECTOR, 0, 1.5 - np.log1p(ranks) / 10)
    commonest = np.take_along_axis(rows, commonness.argmax(axis=1, keepdims=True), axis=1)
    commonness = np.hstack([commonness, commonness[:, :1] - commonness[:, 1:]])

    keys, key_of = np.unique(embedding_keys(words), return_inverse=True)
    key_of = key_of.reshape(len(words), -1)
    counts = np.bincount(key_of.ravel(), np.bincount(sequence).repeat(key_of.shape[1]))
    learned = (np.bincount(key_of.ravel()) >= _LEAST_AFFIX_WORDS) | (counts > _LEAST_AFFIX_COUNT)
    for attribute, least in enumerate([_LEAST_WORD_COUNT, _LEAST_CASED_COUNT]):
        learned[key_of[:, attribute]] = counts[key_of[:, attribute]] >= least
    learned &= keys != 0
    learned_rows = index.add(keys[learned])
    return Vocabulary(
        index,
        np.bincount(learned_rows, counts[learned], index.count).astype(np.float32),
        np.vstack([unit_rows(vocab.vectors.data), np.zeros_like(vocab.vectors.data[:1])])
        * _VECTOR_SCALE,
        np.where(rows[:, :2] == _NO_VECTOR, commonest, rows[:, :2]),
        (commonness * _RANK_SCALE).astype(np.float32),
    )
