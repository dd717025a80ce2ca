"""Tells words that a model lacks, such as names, from strings that are not words at all."""

from collections.abc import Sequence
from operator import ne

import numpy as np
from numpy.typing import NDArray

from ..kernels.compiled import kernel
from ..kernels.hashing import MISSING, KeyIndex, find
from ..ngram.model import NgramModel
from ..storage import require
from ..words import code_points, lower_case

# The classes of word. An ODD one is unknown, and has runs of letters that known words lack.
NOT_A_WORD, KNOWN, NEW, NEW_NAME, ODD, ODD_NAME = range(6)
CLASS_COUNT = 6

_MOST_MODEL_WORDS = 30_000
_USUAL_SHARE = 0.7
# A run is a letter with its two neighbours, and a word has a space at either end.
_RUN, _SPACE = 3, ord(" ")
# A run's key is its code points side by side.
_CODE_BITS = 21
_KEY_MASK = (1 << _RUN * _CODE_BITS) - 1


def usual_letter_runs(ngrams: NgramModel) -> list[str]:
    """The runs of letters in the model's commonest words."""
    words = ngrams.vocabulary.words()
    log10 = ngrams.score_sequence(np.arange(len(words), dtype=np.int32)).unigram_log10
    commonest = (words[row] for row in np.argsort(-log10, kind="stable")[:_MOST_MODEL_WORDS])
    spaced = (f" {lower_case(word)} " for word in commonest if word.isalpha())
    return sorted({word[i : i + _RUN] for word in spaced for i in range(len(word) - _RUN + 1)})


@kernel
def _classify_unknown(
    codes: NDArray[np.uint32],
    keys: NDArray[np.uint64],
    slots: NDArray[np.int32],
    rows: NDArray[np.intp],
    is_name: NDArray[np.uint8],
    classes: NDArray[np.uint8],
) -> None:
    """Class the words in `rows`, whose letters `codes` holds with a space after each."""
    word = letters = usual = 0
    run = _SPACE
    for at in range(len(codes)):
        run = (run << _CODE_BITS | codes[at]) & _KEY_MASK
        if letters:
            usual += find(keys, slots, np.uint64(run)) != MISSING
        if codes[at] == _SPACE:
            classes[rows[word]] = (ODD if usual < _USUAL_SHARE * letters else NEW) + is_name[word]
            word, letters, usual = word + 1, 0, 0
        else:
            letters += 1


class Speller:
    def __init__(self, usual_runs: Sequence[str]) -> None:
        require(all(len(run) == _RUN for run in usual_runs), "a run of letters has a wrong length")
        codes = code_points("".join(usual_runs)).reshape(-1, _RUN)
        keys = codes @ (1 << _CODE_BITS * np.arange(_RUN)[::-1])
        self._usual = KeyIndex(keys.astype(np.uint64), 4 * len(keys))

    def classify(self, words: Sequence[str], is_known: NDArray[np.bool_]) -> NDArray[np.uint8]:
        """The class of each word. Only words made of letters count."""
        classes = np.frombuffer(bytearray(map(str.isalpha, words)), np.uint8)
        rows = (classes > is_known).nonzero()[0]
        if len(rows):
            unknown = [words[row] for row in rows.tolist()]
            lowered = list(map(lower_case, unknown))
            is_name = np.frombuffer(bytes(map(ne, unknown, lowered)), np.uint8)
            codes = code_points(" ".join(lowered) + " ")
            _classify_unknown(codes, self._usual.keys, self._usual.slots, rows, is_name, classes)
        return classes
