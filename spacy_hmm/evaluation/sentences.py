"""Sentence boundaries against gold ones, given the gold tokens."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import tee

import numpy as np
from spacy.language import Language
from spacy.scorer import PRFScore
from spacy.tokens import Doc

from ..corpora.annotated import only_words


@dataclass(frozen=True)
class BoundaryFigures:
    boundaries: int  # in the gold Docs
    precision: float
    recall: float
    f_score: float


def evaluate_sentences(nlp: Language, golds: Iterable[Doc]) -> BoundaryFigures | None:
    """None if the Docs have no boundary inside them, or the pipeline sets no sentences."""
    golds, inputs = tee(doc for doc in golds if len(doc) > 1 and doc.has_annotation("SENT_START"))
    score = PRFScore()
    for gold, predicted in zip(golds, nlp.pipe(map(only_words, inputs)), strict=True):
        if not predicted.has_annotation("SENT_START"):
            return None
        score.score_set(_boundaries(predicted), _boundaries(gold))
    count = score.tp + score.fn
    return BoundaryFigures(count, score.precision, score.recall, score.fscore) if count else None


def _boundaries(doc: Doc) -> set[int]:
    """As the number of words before each, so that whitespace may belong to either sentence."""
    before = np.append(0, np.cumsum(doc.to_array("IS_SPACE") == 0))
    return set(before[:-1][doc.to_array("SENT_START") == 1].tolist()) - {0, before[-1]}
