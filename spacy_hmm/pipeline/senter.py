"""The `hmm_senter` component."""

from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray
from spacy.attrs import IDX, ORTH, SENT_START, SPACY
from spacy.pipeline.senter import senter_score
from spacy.tokens import Doc
from spacy.training import Example
from spacy.vocab import Vocab

from ..kernels.hashing import KeyIndex
from ..sentences.gaps import Text
from ..sentences.model import KIND, Splitter, default_splitter
from ..sentences.training import train
from ..sentences.traits import spelling_traits
from ..storage import Stored
from .batch import SENTENCE_ATTRIBUTES, SplitterCache, read_arrays
from .training import Learner


def training_text(docs: Iterable[Doc]) -> Text:
    """One or more Docs, of any Vocabs, as the splitter learns from them."""
    index, words = KeyIndex(np.zeros(0, np.uint64), 1024), list[str]()
    rows, spaces = [], []
    for doc in docs:
        orths: Any = doc.to_array(ORTH)
        rows.append(index.add(orths))
        spaces.append(doc.to_array(SPACY) > 0)
        words += map(doc.vocab.strings.__getitem__, index.keys[len(words) : index.count].tolist())
    doc_starts = np.cumsum([0, *map(len, rows)])
    return Text(spelling_traits(words), np.concatenate(rows), np.concatenate(spaces), doc_starts)


def _with_gold_starts(example: Example) -> tuple[Doc, NDArray[np.bool_]]:
    """The tokens that the pipeline will meet, and whether a gold sentence starts at each."""
    doc, gold = example.predicted, example.reference
    if doc.text != gold.text:
        doc = gold
    offsets = gold.to_array(IDX)[gold.to_array(SENT_START) == 1]
    return doc, np.isin(doc.to_array(IDX), [0, *offsets.tolist()])


def running_text(examples: Iterable[Example]) -> tuple[Text, NDArray[np.bool_]]:
    """The examples as one document, since a lone sentence shows no boundary, and its starts."""
    docs, starts = zip(*map(_with_gold_starts, examples), strict=True)
    text = training_text(docs)
    text.spaces[text.doc_starts[1:] - 1] |= text.spaces.mean() > 0.25  # if the script has spaces
    return text._replace(doc_starts=text.doc_starts[[0, -1]]), np.concatenate(starts)


class HmmSenter(Learner[Splitter]):
    """Sets `is_sent_start` wherever it is not set. See docs/senter.md."""

    kind = KIND
    annotation = "sentence starts"

    def __init__(
        self,
        vocab: Vocab,
        name: str = "hmm_senter",
        *,
        scorer: Callable[..., dict[str, Any]] | None = senter_score,
    ) -> None:
        super().__init__(vocab, name)
        self.scorer = scorer

    def _read_examples(self, examples: list[Example]) -> list[Example] | None:
        annotated = [e for e in examples if len(e) and e.reference.has_annotation("SENT_START")]
        # spaCy takes any Doc of one token for annotated.
        return annotated if any(len(example.reference) > 1 for example in annotated) else None

    def _learn(self, data: list[Example], base: Splitter | None) -> Splitter:
        return train(*running_text(data), base or Splitter.untrained())

    def load_tables(self, source: str | Path) -> Splitter:
        if source == "bundled":
            return default_splitter(self.vocab.lang)
        return super().load_tables(source)

    def _require_bundled(self) -> None:
        """Every language has at least the rules."""

    def _open(self, stored: Stored) -> Splitter:
        return Splitter(stored)

    def _make_cache(self, tables: Splitter) -> Any:
        return SplitterCache(tables)

    def _annotate(self, docs: Sequence[Doc]) -> None:
        columns, doc_starts = read_arrays(docs, SENTENCE_ATTRIBUTES)
        cache = cast(SplitterCache, self.cache)
        starts = cache.starts(columns, doc_starts, docs[0].vocab.strings).astype(np.uint64)
        for doc, (start, end) in zip(docs, pairwise(doc_starts), strict=True):
            doc.from_array([SENT_START], starts[start:end])  # type: ignore[arg-type]
