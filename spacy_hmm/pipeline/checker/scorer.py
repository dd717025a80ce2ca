"""The scorer of the checker, and its measures. "Plausible" is the positive class."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from spacy.scorer import PRFScore, ROCAUCScore
from spacy.training import Example

from ...errors import SpacyHmmError
from .extensions import results_of

LABEL = "plausible"  # in the reference's `cats`
PAIR = "plausibility_pair"  # in the reference's `user_data`


def _share(part: float, whole: float) -> float:
    return part / whole if whole else 0.0


class Confusion(NamedTuple):
    true_positives: int
    false_negatives: int
    true_negatives: int
    false_positives: int

    @property
    def accuracy(self) -> float:
        return _share(self.true_positives + self.true_negatives, sum(self))

    @property
    def _prf(self) -> PRFScore:
        return PRFScore(tp=self.true_positives, fp=self.false_positives, fn=self.false_negatives)

    @property
    def precision(self) -> float:
        return self._prf.precision

    @property
    def recall(self) -> float:
        return self._prf.recall

    @property
    def f_score(self) -> float:
        return self._prf.fscore

    @property
    def balanced_accuracy(self) -> float:
        """The mean recall of the classes that occur."""
        classes = [(right, right + wrong) for right, wrong in (self[:2], self[2:]) if right + wrong]
        return _share(sum(right / size for right, size in classes), len(classes))


def confusion(labels: ArrayLike, verdicts: ArrayLike) -> Confusion:
    truth, said = np.asarray(labels, bool), np.asarray(verdicts, bool)
    cells = truth & said, truth & ~said, ~truth & ~said, ~truth & said
    return Confusion(*(int(cell.sum()) for cell in cells))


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
    counts = confusion(labels, verdicts)
    on_labelled = {
        "plausibility_acc": counts.accuracy,
        "plausibility_p": counts.precision,
        "plausibility_r": counts.recall,
        "plausibility_f": counts.f_score,
        "plausibility_confusion": dict(zip(("tp", "fn", "tn", "fp"), counts, strict=True)),
    }
    return {
        **(on_labelled if labels else dict.fromkeys(on_labelled)),
        "plausibility_auc": area_under_curve(labels, scores),
        "plausibility_pair_acc": pair_accuracy(*np.reshape(paired, (-1, 2)).T),
        "perplexity": 2 ** (bits / events) if events else None,
    }
