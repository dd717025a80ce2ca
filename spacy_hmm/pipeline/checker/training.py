"""Training the checker's tables. Nothing here changes the component."""

import os
import tempfile
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from spacy.language import Language
from spacy.training import Example
from tqdm import tqdm

from ... import storage
from ...corpora.judgements import read_judgements
from ...corpora.raw_text import Words
from ...corpora.readers import judged_examples
from ...errors import SpacyHmmError
from ...evaluation.scorers import LABEL
from ...ngram.build.estimation import from_sequences
from ...ngram.model import NgramModel
from ...plausibility import training
from ...plausibility.model import Judge
from ...plausibility.training import PennText
from ...words import BOUNDARY
from .corpus import Tagger, items_of, read_corpus, tagger_before, words_of


class _Spill:
    """Shards kept on disk for a second pass, so that the corpus is read and tokenised once."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._count = 0

    def keep(self, shards: Iterable[Words]) -> Iterator[Words]:
        for words, sequence in shards:
            if len(sequence) > 1:
                stored = storage.Stored(
                    "text", {}, {"words": storage.pack_strings(words), "sequence": sequence}
                )
                storage.save(stored, self._folder / str(self._count))
                self._count += 1
                yield words, sequence

    def __iter__(self) -> Iterator[Words]:
        for number in range(self._count):
            stored = storage.load(self._folder / str(number), "text")
            yield stored.strings("words"), stored.array("sequence", np.int32).copy()

    def __len__(self) -> int:
        return self._count


def _open_ngrams(source: Any, encoding: str | None) -> NgramModel:
    if isinstance(source, NgramModel):
        return source
    if not isinstance(source, str | os.PathLike):
        raise SpacyHmmError(
            f"The checker's `ngrams` is a {type(source).__name__}. Give the path of an ARPA file "
            "or of a folder from `spacy-hmm build-ngrams`, or an NgramModel."
        )
    if Path(source).is_dir():
        return NgramModel.from_disk(source)
    return NgramModel.from_arpa(source, encoding=encoding)


def _label(example: object) -> bool:
    if not isinstance(example, Example) or LABEL not in example.reference.cats:
        raise SpacyHmmError(
            f'Each of the checker\'s labelled sentences must be an Example with cats["{LABEL}"] in '
            "its reference. Or give the path of a JSON Lines, CSV or TSV file."
        )
    return bool(example.reference.cats[LABEL] >= 0.5)


@dataclass
class Trainer:
    """Trains tables for the component `name` of `nlp`."""

    nlp: Language
    name: str
    method: str
    encoding: str | None

    @cached_property
    def _tagger(self) -> Tagger | None:
        return tagger_before(self.nlp, self.name) if self.method == "full" else None

    def _tagged(self, words: list[str], sequence: NDArray[np.int32]) -> PennText:
        return PennText(words, sequence, self._tagger(words, sequence) if self._tagger else None)

    def learn(self, corpus: Any, base: Judge | None, ngrams: Any, order: int | None) -> Judge:
        """Add the corpus to the base. Given `ngrams` take the place of the n-grams of both."""
        if ngrams is not None and order is not None:
            raise SpacyHmmError("The checker's `ngrams` have their own order. Leave `order` out.")
        if corpus is not None:
            _ = self._tagger  # An unsuitable tagger is refused before the long work.
        model = None if ngrams is None else _open_ngrams(ngrams, self.encoding)
        with tempfile.TemporaryDirectory(prefix="spacy-hmm-", ignore_cleanup_errors=True) as folder:
            shards = _Spill(Path(folder))
            if corpus is not None:
                model = self._count(corpus, shards, base, model, order)
            assert model is not None
            if self.method == "full":
                shown = tqdm(shards, "Learning roles", unit="shard", delay=2, disable=None)
                return training.learn(base, model, (self._tagged(*shard) for shard in shown))
            if self.method == "exact":
                _ = model.exact  # refuses a model without counts
            if base is not None and ngrams is None:
                # The base's calibration rests on far more text than a sample of the corpus.
                return base.with_parts(ngrams=model.stored)
            for words, sequence in shards:
                return training.learn_order(model, PennText(words, sequence, None))
            return Judge.from_ngrams(model)

    def _count(
        self,
        corpus: Any,
        spill: _Spill,
        base: Judge | None,
        model: NgramModel | None,
        order: int | None,
    ) -> NgramModel:
        """Read the corpus into the spill, and count its n-grams unless there is a model."""
        with tqdm(desc="Reading text", unit="B", unit_scale=True, delay=2, disable=None) as shown:
            shards = spill.keep(read_corpus(corpus, self.nlp, self.encoding, shown.update))
            first = next(shards, None)
            if first is None:
                raise SpacyHmmError(
                    "The checker's corpus has no words. Check that it is not empty."
                )
            if model is not None:
                deque(shards, maxlen=0)
                return model
            if base is None:
                return from_sequences(chain([first], shards), order=order, lowercase=True)
            return from_sequences(chain([first], shards), order=order, base=base.ngrams)

    def recalibrate(self, judge: Judge, labelled: Any) -> Judge:
        """A text that is labelled implausible counts by its worst sentence, as it is scored."""
        if self.method == "exact":
            raise SpacyHmmError(
                'The method "exact" has no calibration to refit. Leave `labelled` out, or use the '
                'method "full" or "ngram".'
            )
        if isinstance(labelled, str | os.PathLike):
            labelled = judged_examples(self.nlp, read_judgements(labelled, encoding=self.encoding))
        examples = list(items_of(labelled, self.nlp, "labelled"))
        labels = np.array([_label(example) for example in examples], bool)
        if not examples:
            raise SpacyHmmError(
                "The checker's `labelled` has no sentences. Check that it is not empty."
            )
        (words, sequence), doc_positions = words_of([example.predicted for example in examples])
        text = self._tagged(words, sequence)
        is_boundary = sequence == BOUNDARY
        docs = doc_positions.searchsorted(np.flatnonzero(is_boundary)[1:]) - 1
        worst_first = np.lexsort((-training.log_odds(judge, text), docs))
        kept = labels[docs]
        kept[worst_first[np.unique(docs, return_index=True)[1]]] = True
        # Each sentence goes with the BOUNDARY before it, and the last BOUNDARY stays.
        positions = np.append(kept, True)[np.cumsum(is_boundary) - 1]
        tags = None if text.tags is None else text.tags[positions]
        return training.recalibrate(
            judge, PennText(words, sequence[positions], tags), labels[docs[kept]]
        )
