"""A checker's verdicts against labelled sentences and pairs. "Plausible" is the positive class."""

from collections.abc import Iterable
from dataclasses import dataclass
from decimal import ROUND_FLOOR, Context

import numpy as np
from spacy.language import Language

from ..corpora.judgements import Labelled, Pair
from ..pipeline.checker.scorer import Measures, measure, pair_accuracy, threshold_for_false_alarms
from ..pipes import CHECKER, last_component


@dataclass(frozen=True)
class Suggestion:
    """The highest threshold that keeps to a false-alarm rate, and what it does here."""

    wanted_false_alarm_rate: float
    plausible_sentences: int
    threshold: float
    false_alarm_rate: float
    caught: float | None  # the share of the implausible sentences, if there are any


@dataclass(frozen=True)
class CheckerFigures(Measures):
    sentences: int
    threshold: float
    pairs: int
    pair_accuracy: float | None
    suggestion: Suggestion | None  # None without plausible sentences


def evaluate_checker(
    nlp: Language, judgements: Iterable[Labelled | Pair], false_alarm_rate: float = 0.05
) -> CheckerFigures:
    sentences: list[Labelled] = []
    pair_starts = []
    for judgement in judgements:
        if isinstance(judgement, Pair):
            pair_starts.append(len(sentences))
        sentences += judgement.labelled()
    docs = nlp.pipe(sentence.text for sentence in sentences)
    results = [(doc._.plausibility, doc._.is_plausible) for doc in docs]
    # Text without words is never flagged.
    scores = np.array([1.0 if score is None else score for score, _ in results])
    labels = np.array([sentence.is_plausible for sentence in sentences])
    measures = measure(labels.tolist(), [verdict is not False for _, verdict in results], scores)
    good = np.array(pair_starts, int)
    return CheckerFigures(
        **vars(measures),
        sentences=len(sentences),
        threshold=last_component(nlp, CHECKER).threshold,
        pairs=len(good),
        pair_accuracy=pair_accuracy(scores[good], scores[good + 1]),
        suggestion=_suggestion(labels, scores, false_alarm_rate) if labels.any() else None,
    )


def _suggestion(labels: np.ndarray, scores: np.ndarray, rate: float) -> Suggestion:
    highest = threshold_for_false_alarms(scores[labels], rate)
    # Rounded down to what a user can type, so that it keeps to the rate.
    threshold = float(Context(4, ROUND_FLOOR).create_decimal(highest))
    flagged = scores < threshold
    caught = None if labels.all() else float(flagged[~labels].mean())
    return Suggestion(rate, int(labels.sum()), threshold, float(flagged[labels].mean()), caught)
