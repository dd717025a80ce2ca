"""Training the checker's tables. Nothing here changes the component."""

import os
import pickle
import tempfile
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray
from spacy.language import Language
from spacy.training import Example
from tqdm import tqdm

from ...corpora.judgements import read_judgements
from ...corpora.readers import judged_examples
from ...errors import SpacyHmmError
from ...ngram.model import NgramModel
from ...plausibility.calibration import calibrate_ngrams, fit_to_labels
from ...plausibility.model import PennText, PlausibilityModel
from ...plausibility.training import learn_preferences
from ...sequences import Words
from .corpus import Tagger, items_of, read_corpus, tagger_before, words_of
from .methods import Method
from .scorer import LABEL


def _spill(shards: Iterable[Words], file: IO[bytes]) -> Iterator[Words]:
    """Keep shards for a second pass, so that the corpus is read and tokenised once."""
    for words, sequence in shards:
        if len(sequence) > 1:
            pickle.dump((words, sequence), file)
            yield words, sequence


def _spilled(file: IO[bytes]) -> Iterator[Words]:
    size = file.tell()
    file.seek(0)
    while file.tell() < size:
        yield pickle.load(file)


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
    method: type[Method]
    encoding: str | None

    @cached_property
    def _tagger(self) -> Tagger | None:
        return tagger_before(self.nlp, self.name) if self.method.needs_tags else None

    def _tagged(self, words: list[str], sequence: NDArray[np.int32]) -> PennText:
        return PennText(words, sequence, self._tagger(words, sequence) if self._tagger else None)

    def learn(
        self, corpus: Any, base: PlausibilityModel | None, ngrams: Any, order: int | None
    ) -> PlausibilityModel:
        """Add the corpus to the base. Given `ngrams` take the place of the n-grams of both."""
        if ngrams is not None and order is not None:
            raise SpacyHmmError("The checker's `ngrams` have their own order. Leave `order` out.")
        if corpus is not None:
            _ = self._tagger  # An unsuitable tagger is refused before the long work.
        counted = None if ngrams is None else _open_ngrams(ngrams, self.encoding)
        with tempfile.TemporaryFile(prefix="spacy-hmm-") as spill:
            if corpus is not None:
                counted = self._count(corpus, spill, base, counted, order)
            assert counted is not None
            if self.method.needs_tags:
                shown = tqdm(_spilled(spill), "Learning roles", unit="shard", delay=2, disable=None)
                return learn_preferences(base, counted, (self._tagged(*shard) for shard in shown))
            if base is not None and ngrams is None:
                # The base's calibration rests on far more text than a sample of the corpus.
                return base.with_parts(ngrams=counted.stored)
            for words, sequence in _spilled(spill):
                return calibrate_ngrams(counted, PennText(words, sequence, None))
            return PlausibilityModel.from_ngrams(counted)

    def _count(
        self,
        corpus: Any,
        spill: IO[bytes],
        base: PlausibilityModel | None,
        given: NgramModel | None,
        order: int | None,
    ) -> NgramModel:
        """Read the corpus into the spill, and count its n-grams unless a model is given."""
        with tqdm(desc="Reading text", unit="B", unit_scale=True, delay=2, disable=None) as shown:
            shards = _spill(read_corpus(corpus, self.nlp, self.encoding, shown.update), spill)
            first = next(shards, None)
            if first is None:
                raise SpacyHmmError(
                    "The checker's corpus has no words. Check that it is not empty."
                )
            if given is not None:
                deque(shards, maxlen=0)
                return given
            if base is None:
                return NgramModel.from_sequences(
                    chain([first], shards), order=order, lowercase=True
                )
            return NgramModel.from_sequences(chain([first], shards), order=order, base=base.ngrams)

    def recalibrate(self, model: PlausibilityModel, labelled: Any) -> PlausibilityModel:
        """A text that is labelled implausible counts by its worst sentence, as it is scored."""
        if not self.method.is_calibrated:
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
        text, doc_positions = words_of([example.predicted for example in examples])
        analysis = model.analyse(self._tagged(*text))
        evidence = np.log(analysis.sentences["odds"])
        docs = doc_positions.searchsorted(analysis.sentences["end"]) - 1
        worst_first = np.lexsort((-evidence, docs))
        kept = labels[docs]
        kept[worst_first[np.unique(docs, return_index=True)[1]]] = True
        labels = labels[docs[kept]]
        if labels.all() or not labels.any():
            raise SpacyHmmError(
                f"Calibration needs both plausible and implausible sentences, and {labels.sum()} "
                f"of these {len(labels)} are labelled plausible. Add some of the other kind."
            )
        return model.with_scorer(fit_to_labels(analysis.scorer, evidence[kept], labels))
