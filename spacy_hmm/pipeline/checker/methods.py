"""The checker's methods. A new one is a class that follows `Method`, and an entry in METHODS."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, ClassVar, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray
from spacy.tokens import Doc

from ...errors import SpacyHmmError
from ...plausibility.evidence import SENTENCE
from ...plausibility.faults import blame_trigrams
from ...plausibility.model import Analysis, PlausibilityModel, WordFeatures
from ...plausibility.scorer import calibrated
from ...words import BOUNDARY
from ..batch import Batch
from .evidence import SentenceEvidence, role_evidence
from .record import Verdicts
from .tags import penn_tags

Sentences = Iterator[SentenceEvidence]


class Method(Protocol):
    """A way to check sentences. Making one refuses tables that cannot serve it."""

    needs_tags: ClassVar[bool]
    is_calibrated: ClassVar[bool]

    def __init__(self, model: PlausibilityModel) -> None: ...

    def featurize(self, words: Sequence[str]) -> tuple[NDArray[Any], ...]: ...

    def check(self, batch: Batch[Any], docs: Sequence[Doc], threshold: float) -> Verdicts: ...

    def explain(self, batch: Batch[Any], doc: Doc, sentences: Sentences) -> Sentences:
        """Add the method's own evidence to the sentences of a batch of one Doc."""


class NgramMethod:
    needs_tags: ClassVar[bool] = False
    is_calibrated: ClassVar[bool] = True

    def __init__(self, model: PlausibilityModel) -> None:
        self.model = model

    def featurize(self, words: Sequence[str]) -> WordFeatures:
        return self.model.featurize(words, tagged=self.needs_tags)

    def _predict(self, batch: Batch[WordFeatures], doc: Doc) -> Analysis:
        tags = penn_tags(batch, doc.vocab.strings) if self.needs_tags else None
        return self.model.predict(batch.sequence, batch.features, tags)

    def check(self, batch: Batch[Any], docs: Sequence[Doc], threshold: float) -> Verdicts:
        analysis = self._predict(batch, docs[0])
        return Verdicts(analysis.sentences, analysis.tokens.log10, analysis.faults(threshold))

    def explain(self, batch: Batch[Any], doc: Doc, sentences: Sentences) -> Sentences:
        analysis, tokens = self._predict(batch, doc), batch.tokens.tolist()
        scored = {tokens[scores["start"]]: scores for scores in analysis.sentences}
        for sentence in sentences:
            scores = scored[sentence.start]
            odds = np.array([scores["order"], scores["spelling"]])
            order, spelling = calibrated(odds, analysis.scorer.parameters).tolist()
            roles = role_evidence(self.model, analysis, scores, doc, tokens)
            roles_in_order = tuple(sorted(roles, key=lambda role: (role.dependent, role.head)))
            yield replace(sentence, order=order, spelling=spelling, roles=roles_in_order)


class FullMethod(NgramMethod):
    needs_tags = True

    def __init__(self, model: PlausibilityModel) -> None:
        if not model.knows_roles:
            raise SpacyHmmError(
                'The checker\'s tables hold only n-grams, and its method is "full". Set the method '
                'to "ngram", or train it again in English with the method "full".'
            )
        super().__init__(model)


class _ExactFeatures(NamedTuple):
    ids: NDArray[np.int32]  # in the n-gram model, for the surprisal
    keys: NDArray[np.uint64]  # of the rule


class ExactMethod:
    """The zero-product rule."""

    needs_tags: ClassVar[bool] = False
    is_calibrated: ClassVar[bool] = False

    def __init__(self, model: PlausibilityModel) -> None:
        self.ngrams, self.rule = model.ngrams, model.ngrams.exact

    def featurize(self, words: Sequence[str]) -> _ExactFeatures:
        return _ExactFeatures(self.ngrams.word_ids(words), self.rule.featurize(words))

    def check(self, batch: Batch[Any], docs: Sequence[Doc], threshold: float) -> Verdicts:
        ids, keys = (feature[batch.sequence] for feature in batch.features)
        edges, trigrams = np.flatnonzero(batch.sequence == BOUNDARY), self.rule.look_up(keys)
        sentences = np.ones(len(edges) - 1, SENTENCE)
        sentences["start"], sentences["end"] = edges[:-1] + 1, edges[1:]
        faults = blame_trigrams(sentences, trigrams.positions, trigrams.counts == 0)
        sentences["plausibility"][faults["sentence"]] = 0
        log10 = self.ngrams.trie.score(ids).log10
        return Verdicts(sentences, log10, faults if threshold > 0 else faults[:0])

    def explain(self, batch: Batch[Any], doc: Doc, sentences: Sentences) -> Sentences:
        for sentence in sentences:
            trigrams = tuple(self.rule.explain([word.text for word in sentence.words]))
            yield replace(sentence, trigrams=trigrams, count_cutoff=self.rule.count_cutoff)


METHODS: dict[str, type[Method]] = {"full": FullMethod, "ngram": NgramMethod, "exact": ExactMethod}
