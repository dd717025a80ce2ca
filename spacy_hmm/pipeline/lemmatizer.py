"""The `hmm_lemmatizer` component."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from spacy.attrs import LEMMA, MORPH, ORTH, POS, TAG
from spacy.pipeline.lemmatizer import lemmatizer_score
from spacy.tokens import Doc
from spacy.training import Example
from spacy.vocab import Vocab

from ..errors import SpacyHmmError
from ..hmm.labels import Label
from ..kernels.hashing import KeyIndex
from ..lemmas.model import KIND, LemmaModel
from ..lemmas.training import Entry, fine_tune_lemmas, train_lemmas
from ..storage import Stored
from ..words import normalise
from .batch import read_arrays
from .training import Learner

_ATTRIBUTES = [ORTH, TAG, POS, MORPH, LEMMA]
# A token's attributes times these give one key for its word and label. LEMMA takes no part.
_KEY_WEIGHTS = np.array(
    [1, 0x9E3779B97F4A7C15, 0xD6E8FEB86659FD93, 0xC2B2AE3D27D4EB4F, 0], np.uint64
)
_MOST_CACHED = 1 << 18
_MISSING = "_"  # as `spacy convert` leaves it


def count_entries(docs: Iterable[Doc]) -> Counter[Entry]:
    """How often each word has each label and lemma."""
    entries: Counter[Entry] = Counter()
    for doc in docs:
        strings: Any = doc.vocab.strings
        for row, count in Counter(map(tuple, doc.to_array(_ATTRIBUTES).tolist())).items():
            word, tag, pos, morph, lemma = map(strings.__getitem__, row)
            if lemma and not word.isspace() and (lemma != _MISSING or word == _MISSING):
                word, lemma = normalise([word, lemma])
                entries[Entry(word, Label("" if tag == _MISSING else tag, pos, morph), lemma)] += (
                    count
                )
    return entries


class _LemmaCache:
    """The lemma of each word and label met, within a bound."""

    def __init__(self, tables: LemmaModel) -> None:
        self._tables = tables
        self._vocab: Any = None  # spaCy's stubs for Vocab lack memory zones.
        self._clear()

    def _clear(self) -> None:
        self._index = KeyIndex(np.zeros(0, np.uint64), _MOST_CACHED // 16)
        self._lemmas: list[str] = []  # [row]
        # [row] the lemma's string id, or 0 while the Vocab may lack the string.
        self._ids = np.zeros(0, np.uint64)
        self._labels: dict[tuple[int, ...], Label] = {}

    def lemma_ids(self, columns: NDArray[np.uint64], vocab: Any) -> NDArray[np.uint64]:
        """columns: [token, attribute] of _ATTRIBUTES."""
        if len(self._lemmas) > _MOST_CACHED:
            self._clear()
        if vocab is not self._vocab:
            self._vocab, self._ids[:] = vocab, 0
        rows = self._index.add(columns @ _KEY_WEIGHTS)
        if self._index.count > len(self._ids):
            self._ids = np.pad(self._ids, (0, len(self._index.keys) - len(self._ids)))
        ids = self._ids.take(rows)
        if ids.all():
            return ids
        lacking = np.flatnonzero(ids == 0)
        tokens = dict(zip(rows[lacking].tolist(), lacking.tolist(), strict=True))
        try:
            self._add_strings(list(tokens), columns[list(tokens.values())].tolist())
        except BaseException:
            self._clear()
            raise
        ids = self._ids.take(rows)
        if self._vocab.in_memory_zone:
            # The zone takes its strings with it, so they are added again when next they are due.
            self._ids[rows[lacking]] = 0
        return ids

    def _add_strings(self, rows: list[int], attributes: list[list[int]]) -> None:
        strings, lemmas, labels = self._vocab.strings, self._lemmas, self._labels
        # Rows are numbered as they are first met, so the new ones are in order here.
        new = [token for row, token in zip(rows, attributes, strict=True) if row >= len(lemmas)]
        keys = [tuple(token[1:-1]) for token in new]
        for key in set(keys).difference(labels):
            labels[key] = Label(*map(strings.__getitem__, key))
        words = normalise([strings[token[0]] for token in new])
        lemmas += map(self._tables.lemma, words, map(labels.__getitem__, keys))
        self._ids[rows] = [strings.add(lemmas[row]) for row in rows]


class HmmLemmatizer(Learner[LemmaModel]):
    """Sets `lemma` from the word and whichever of `tag`, `pos` and `morph` are set."""

    kind = KIND
    annotation = "lemmas"

    def __init__(
        self,
        vocab: Vocab,
        name: str = "hmm_lemmatizer",
        *,
        overwrite: bool = False,
        scorer: Callable[..., dict[str, Any]] | None = lemmatizer_score,
    ) -> None:
        super().__init__(vocab, name)
        self.overwrite = overwrite
        self.scorer = scorer

    def _read_examples(self, examples: list[Example]) -> Counter[Entry] | None:
        return count_entries(example.reference for example in examples) or None

    def _learn(self, data: Counter[Entry], base: LemmaModel | None) -> LemmaModel:
        return fine_tune_lemmas(base, data) if base else train_lemmas(data)

    def _open(self, stored: Stored) -> LemmaModel:
        return LemmaModel(stored)

    def _require_bundled(self) -> None:
        if self.vocab.lang != "en":
            raise SpacyHmmError(
                f"{self.name} is not trained, and the bundled tables are for English. Train it "
                "with `nlp.initialize(lambda: examples)` on examples that have lemmas, or with "
                "`spacy project run all . --vars.treebank DIR --vars.lang "
                f"{self.vocab.lang or 'xx'}`."
            )

    def _make_cache(self, tables: LemmaModel) -> Any:
        return _LemmaCache(tables)

    def _annotate(self, docs: Sequence[Doc]) -> None:
        cache: Any = self.cache
        columns, doc_starts = read_arrays(docs, _ATTRIBUTES)
        ids = cache.lemma_ids(columns, docs[0].vocab)
        if not self.overwrite:
            np.copyto(ids, columns[:, -1], where=columns[:, -1] != 0)
        for doc, (start, end) in zip(docs, pairwise(doc_starts), strict=True):
            doc.from_array([LEMMA], ids[start:end])
