"""Training the checker's tables. Nothing here changes the component."""

import os
import tempfile
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from spacy.language import Language
from spacy.training import Example
from tqdm import tqdm

from ...corpora.judgements import read_judgements
from ...corpora.readers import judged_examples
from ...errors import SpacyHmmError
from ...ngram.build.tables import Settings
from ...ngram.model import NgramModel
from ...plausibility import calibration
from ...plausibility.arguments.finder import Records
from ...plausibility.calibration import Target, fit_offset
from ...plausibility.evidence import SENTENCE
from ...plausibility.model import PennText, PlausibilityModel
from ...plausibility.scorer import default_scorer
from ...plausibility.training import learn_preferences
from ...sequences import Words
from .corpus import Tagger, items_of, read_corpus, tagger_before, words_of
from .folds import Part, SpilledCorpus
from .methods import Method
from .scorer import LABEL

# How many sentences calibration holds out. A small corpus is cross-validated to get enough.
_FEWEST_HELD_OUT, _MOST_HELD_OUT = 100, 5000
_MOST_FOLDS = 7
_NO_SCORES = np.empty(0, SENTENCE)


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


class _Start(NamedTuple):
    """What a text is added to."""

    base: PlausibilityModel | None
    ngrams: NgramModel | None  # given, and used as they are
    order: int | None

    @property
    def keeps_calibration(self) -> bool:
        return self.base is not None and self.ngrams is None


@dataclass
class Trainer:
    """Trains tables for the component `name` of `nlp`."""

    nlp: Language
    name: str
    method: type[Method]
    encoding: str | None
    target: Target
    has_labels: bool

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
        if order is not None:
            Settings(order)  # An unsuitable order or tagger is refused before the long work.
        if corpus is not None:
            _ = self._tagger
        start = _Start(base, None if ngrams is None else _open_ngrams(ngrams, self.encoding), order)
        with tempfile.TemporaryFile(prefix="spacy-hmm-") as file:
            with tqdm(desc="Reading", unit="B", unit_scale=True, delay=2, disable=None) as shown:
                shards = read_corpus(corpus, self.nlp, self.encoding, shown.update)
                text = SpilledCorpus(() if corpus is None else shards, file)
            if corpus is not None and not text.sentence_count:
                raise SpacyHmmError(
                    "The checker's corpus has no words. Check that it is not empty."
                )
            model, untagged, tagged = self._cross_validate(text, start)
        self.method(model)  # refuses tables that cannot serve it
        return self._calibrate(model, start, untagged, tagged)

    def _fit(self, text: Iterable[Words], start: _Start) -> PlausibilityModel:
        """A model with the base's calibration, or with the default where its n-grams are new."""
        base, ngrams, order = start
        if ngrams is None:
            shown = tqdm(text, "Counting", unit="shard", delay=2, disable=None)
            settings: dict[str, Any] = {"base": base.ngrams} if base else {"lowercase": True}
            ngrams = NgramModel.from_sequences(shown, order=order, **settings)
        if self.method.needs_tags:
            shown = tqdm(text, "Learning roles", unit="shard", delay=2, disable=None)
            model = learn_preferences(base, ngrams, (self._tagged(*shard) for shard in shown))
            default = default_scorer(ngrams.order)
            return model if start.keeps_calibration else model.with_scorer(default)
        if base and start.keeps_calibration:
            return base.with_parts(ngrams=ngrams.stored)
        return PlausibilityModel.from_ngrams(ngrams)

    def _cross_validate(
        self, text: SpilledCorpus, start: _Start
    ) -> tuple[PlausibilityModel, Records, Records]:
        """The model of the whole text, and held-out sentences' scores without tags and with."""
        count, needs_tags = text.sentence_count, self.method.needs_tags
        is_learned_from = needs_tags or start.ngrams is None
        size = min(count // _MOST_FOLDS if is_learned_from else count, _MOST_HELD_OUT)
        # With a base or with roles, each fold would take seconds however small the text is.
        is_quick = not (start.base or start.ngrams or needs_tags)
        folds = min(_MOST_HELD_OUT // max(size, 1), _MOST_FOLDS) if is_quick else 1
        if folds * size < _FEWEST_HELD_OUT:
            return self._fit(text, start), _NO_SCORES, _NO_SCORES
        untagged, tagged = [], [_NO_SCORES]
        for fold in range(folds):
            model = self._fit(Part(text, fold, size / count, inside=False), start)
            held_out = Part(text, fold, size / count, inside=True)
            for words, sequence in held_out:
                untagged.append(calibration.unseen_scores(model, PennText(words, sequence, None)))
                if needs_tags:
                    tagged.append(calibration.unseen_scores(model, self._tagged(words, sequence)))
        if is_learned_from:
            model = self._fit(held_out, start._replace(base=model))
        if is_quick:  # The spelling model learns from the held-out words too.
            model = PlausibilityModel.from_ngrams(model.ngrams)
        return model, np.concatenate(untagged), np.concatenate(tagged)

    def _calibrate(
        self, model: PlausibilityModel, start: _Start, untagged: Records, tagged: Records
    ) -> PlausibilityModel:
        """Calibrate "ngram" even where the method is "full", since the user may change it."""
        target, is_enough = self.target, len(untagged) >= _FEWEST_HELD_OUT
        if is_enough and start.ngrams and not target.is_asked_for:
            is_enough = not calibration.is_flattered(model, untagged)
        if not start.keeps_calibration:
            fitted = (
                calibration.fit_to_text(model, untagged, target)
                if is_enough
                else calibration.fit_to_samples(model, target)
            )
            model = model.with_scorer(fitted)
        elif is_enough:
            model = model.with_scorer(fit_offset(model.untagged_scorer, untagged["odds"], target))
        if self.method.needs_tags and (is_enough := is_enough and len(tagged) >= _FEWEST_HELD_OUT):
            model = model.with_scorer(fit_offset(model.tagged_scorer, tagged["odds"], target))
        is_needed = self.method.is_calibrated and not self.has_labels
        if is_needed and not is_enough and (target.is_asked_for or not start.keeps_calibration):
            warnings.warn(
                f"{self.name} had too little new text to calibrate on, so it may flag more or less "
                f"than {100 * target.rate:g}% of real sentences. Give a `corpus` of a thousand "
                "different sentences or more, like those that you will check, or `labelled` ones.",
                stacklevel=5,
            )
        return model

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
        scorer = calibration.fit_to_labels(analysis.scorer, evidence[kept], labels)
        if self.target.is_asked_for:
            scorer = fit_offset(scorer, np.exp(evidence[kept][labels]), self.target)
        return model.with_scorer(scorer)
