"""A corpus that is tokenised once and kept on disk, and its division into held-out parts."""

import pickle
from collections.abc import Iterable, Iterator
from typing import IO

import numpy as np

from ...sequences import Words
from ...words import BOUNDARY

# A fold is a stretch from each tenth of the corpus. Stretches keep most documents on one side.
_STRETCHES = 10


class SpilledCorpus:
    def __init__(self, shards: Iterable[Words], file: IO[bytes]) -> None:
        self._file = file
        self.shard_count = self.sentence_count = 0
        for words, sequence in shards:
            if len(sequence) > 1:
                pickle.dump((words, sequence), file)
                self.shard_count += 1
                self.sentence_count += int(np.count_nonzero(sequence == BOUNDARY)) - 1

    def __iter__(self) -> Iterator[Words]:
        self._file.seek(0)
        for _ in range(self.shard_count):
            yield pickle.load(self._file)


class Part:
    """The sentences inside a fold, or all the others. Each fold is a `share` of the corpus."""

    def __init__(self, corpus: SpilledCorpus, fold: int, share: float, *, inside: bool) -> None:
        self._corpus, self._fold, self._share, self._inside = corpus, fold, share, inside

    def __iter__(self) -> Iterator[Words]:
        first = 0
        for words, sequence in self._corpus:
            # Each sentence goes with the BOUNDARY after it.
            numbers = first + np.cumsum(sequence[:-1] == BOUNDARY) - 1
            phases = numbers * _STRETCHES / self._corpus.sentence_count % 1
            is_chosen = (phases // self._share == self._fold) == self._inside
            first = numbers[-1] + 1
            if is_chosen.any():
                chosen = np.append(sequence[:1], sequence[1:][is_chosen])
                used, rows = np.unique(chosen, return_inverse=True)
                yield [words[row] for row in used], rows.astype(np.int32)
