"""Writing labels to Docs, around the values that are kept."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, compress, repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray
from spacy.attrs import MORPH, ORTH
from spacy.parts_of_speech import IDS as PARTS_OF_SPEECH
from spacy.tokens import Doc, MorphAnalysis, Token

from ...corpora.annotated import NO_FEATURES
from ...hmm.labels import Label
from ...hmm.tagging import TagModel
from ..batch import FIRST_EXTRA_COLUMN, Batch
from .examples import ATTRIBUTES, Values

WHITESPACE = Label("_SP", "SPACE", NO_FEATURES)
_MORPH_FIELD = ATTRIBUTES.index(MORPH)


class Writer:
    """The tables' labels as the values of one Vocab. Label 0 is written to whitespace."""

    def __init__(self, tables: TagModel, vocab: Any) -> None:  # spaCy's stubs for Vocab fall short.
        self.tables, self.vocab = tables, vocab
        labels = [WHITESPACE, *tables.labels[1:]]
        self._fields = [field for field in tables.fields if field != _MORPH_FIELD]
        self._attributes = [ATTRIBUTES[field] for field in self._fields]
        values = [
            (vocab.strings.add(label.tag, allow_transient=False), PARTS_OF_SPEECH[label.pos])
            for label in labels
        ]
        self._values = np.array(values, np.uint64).take(np.array(self._fields, int), axis=1)
        self._analyses = None
        if _MORPH_FIELD in tables.fields:
            keys = (vocab.morphology.add(label.morph) if label.morph else 0 for label in labels)
            self._analyses = np.fromiter(map(MorphAnalysis.from_id, repeat(vocab), keys), object)

    def write(
        self, docs: Sequence[Doc], starts: list[int], labels: NDArray[np.int32], kept: Values | None
    ) -> None:
        """`labels` and `kept` [token, attribute] run through all the Docs, from their `starts`."""
        if self._fields:
            values = self._values.take(labels, axis=0)
            if kept is not None:
                values = np.where(kept[:, self._fields], kept[:, self._fields], values)
            start = 0
            for doc, end in zip(docs, starts[1:], strict=True):
                doc.from_array(self._attributes, values[start:end])  # type: ignore[arg-type]
                start = end
        if self._analyses is not None:
            lengths = list(map(len, docs))
            owners = chain.from_iterable(map(repeat, docs, lengths))
            offsets = chain.from_iterable(map(range, lengths))
            # Quicker than iterating over the Docs.
            tokens: Iterator[Token] = map(Token, repeat(self.vocab), owners, offsets)
            if kept is not None:
                is_free = kept[:, _MORPH_FIELD] == 0
                tokens, labels = compress(tokens, is_free.tolist()), labels[is_free]
            # `from_array` would decode and hash each token's MORPH again, in twice the time.
            deque(map(setattr, tokens, repeat("morph"), self._analyses.take(labels).tolist()), 0)


def clear_tokenizer_values(
    docs: Sequence[Doc], batch: Batch[Any], tokenizer: Callable[[str], Doc]
) -> None:
    """Clear from the batch what the tokenizer has set, as the Japanese and Korean ones do.

    A Doc does not say who set a value, so its text is tokenised again.
    """
    attributes = ATTRIBUTES[: batch.columns.shape[1] - FIRST_EXTRA_COLUMN]
    for doc, start in zip(docs, batch.doc_starts, strict=False):
        columns = batch.columns[start : start + len(doc)]
        # A tokenizer that reads marked-up input need not take a Doc's text.
        with suppress(Exception):
            fresh: Any = tokenizer(doc.text).to_array([ORTH, *attributes])
            if np.array_equal(fresh[:, 0], columns[:, 0]):
                present = columns[:, FIRST_EXTRA_COLUMN:]
                present[present == fresh[:, 1:]] = 0
