"""The scorer of the checker, and its measures. "Plausible" is the positive class."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from spacy.scorer import PRFScore, ROCAUCScore
from spacy.training import Example

from ...errors import SpacyHmmError
from .extensions import results_of

LABEL = "plausible"  # in the reference's `cats`
PAIR = "plausibility_pair"  # in the reference's `user_data`


@dataclass(frozen=True)
class Measures:
    """Of verdicts and scores against labels."""

    confusion: dict[str, int]  # true_positives, false_negatives, true_negatives, false_positives
    accuracy: float
    balanced_accuracy: float  # the mean recall of the classes that occur
    precision: float
    recall: float
    f_score: float
    auc: float | None  # None without both labels


def measure(labels: Sequence[bool], verdicts: Sequence[bool], scores: ArrayLike) -> Measures:
    counts = Counter(zip(labels, verdicts, strict=True))
    tp, fn = counts[True, True], counts[True, False]
    tn, fp = counts[False, False], counts[False, True]
    recalls = [right / (right + wrong) for right, wrong in ((tp, fn), (tn, fp)) if right + wrong]
    prf = PRFScore(tp=tp, fp=fp, fn=fn)
    return Measures(
        {"true_positives": tp, "false_negatives": fn, "true_negatives": tn, "false_positives": fp},
        (tp + tn) / max(len(labels), 1),
        sum(recalls) / max(len(recalls), 1),
        prf.precision,
        prf.recall,
        prf.fscore,
        area_under_curve(labels, scores),
    )


def area_under_curve(labels: ArrayLike, scores: ArrayLike) -> float | None:
    """How often a plausible sentence outscores an implausible one. None without both kinds."""
    auc = ROCAUCScore()
    auc.golds, auc.cands = np.asarray(labels, int).tolist(), np.asarray(scores, float).tolist()
    return float(auc.score) if auc.is_binary() else None


def pair_accuracy(good_scores: ArrayLike, bad_scores: ArrayLike) -> float | None:
    """How often the good sentence scores higher. A tie counts as half. None without pairs."""
    signs = np.sign(np.asarray(good_scores, float) - np.asarray(bad_scores, float))
    return float(signs.mean() + 1) / 2 if len(signs) else None


def threshold_for_false_alarms(scores_of_plausible: ArrayLike, rate: float) -> float:
    """The highest threshold that flags at most `rate` of these plausible sentences."""
    scores = np.sort(np.asarray(scores_of_plausible, float))
    if not 0 <= rate < 1:
        raise SpacyHmmError(f"The false-alarm rate is {rate}. Give one from 0 to below 1, as 0.05.")
    if not len(scores):
        raise SpacyHmmError("A false-alarm rate needs sentences that are labelled plausible.")
    return float(scores[int(round(rate * len(scores), 9))])


def score_plausibility(examples: Iterable[Example], **settings: Any) -> dict[str, Any]:
    """Score labelled sentences and pairs, and the perplexity of all text not labelled implausible.

    A measure that the examples give no ground for is None.
    """
    labels, scores, verdicts = [], [], []
    pairs: dict[Any, dict[bool, list[float]]] = defaultdict(lambda: {True: [], False: []})
    bits, events = 0.0, 0
    for example in examples:
        results = results_of(example.predicted)
        if results is None:
            continue
        label = example.reference.cats.get(LABEL)
        if label is None or label >= 0.5:
            bits, events = bits + results.bits, events + results.events
        if label is None:
            continue
        labels.append(label >= 0.5)
        # Text without words is never flagged.
        scores.append(1.0 if results.plausibility is None else results.plausibility)
        verdicts.append(results.is_plausible)
        if PAIR in example.reference.user_data:
            pairs[example.reference.user_data[PAIR]][labels[-1]].append(scores[-1])
    paired = [pair for both in pairs.values() for pair in zip(*both.values(), strict=False)]
    found = measure(labels, verdicts, scores)
    counts = found.confusion.values()
    on_labelled = {
        "plausibility_acc": found.accuracy,
        "plausibility_p": found.precision,
        "plausibility_r": found.recall,
        "plausibility_f": found.f_score,
        "plausibility_confusion": dict(zip(("tp", "fn", "tn", "fp"), counts, strict=True)),
    }
    return {
        **(on_labelled if labels else dict.fromkeys(on_labelled)),
        "plausibility_auc": found.auc,
        "plausibility_pair_acc": pair_accuracy(*np.reshape(paired, (-1, 2)).T),
        "perplexity": 2 ** (bits / events) if events else None,
    }
