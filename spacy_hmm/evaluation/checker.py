"""What `evaluate` reports of a checker. "Plausible" is the positive class."""

from decimal import ROUND_FLOOR, Context
from typing import Any

import numpy as np
from spacy.language import Language

from ..cli.columns import columns
from ..corpora.judgements import Labelled, read_judgements
from ..pipeline.explanation import CHECKER, component_names
from ..text import StrPath
from . import scorers as checker_scores

_ENOUGH_SENTENCES = 200


def measure(
    nlp: Language, files: list[StrPath], false_alarm_rate: float, encoding: str | None
) -> dict[str, Any]:
    sentences: list[Labelled] = []
    pair_starts = []
    for file in files:
        for judgement in read_judgements(file, encoding=encoding):
            if isinstance(judgement, Labelled):
                sentences.append(judgement)
            else:
                pair_starts.append(len(sentences))
                sentences += judgement.labelled()
    docs = nlp.pipe(sentence.text for sentence in sentences)
    results = [(doc._.plausibility, doc._.is_plausible) for doc in docs]
    # Text without words is never flagged.
    scores = np.array([1.0 if score is None else score for score, _ in results])
    labels = np.array([sentence.is_plausible for sentence in sentences])
    counts = checker_scores.confusion(labels, [verdict is not False for _, verdict in results])
    good = np.array(pair_starts, int)
    checker: Any = nlp.get_pipe(component_names(nlp, CHECKER)[-1])
    return {
        "sentences": len(sentences),
        "threshold": checker.threshold,
        "confusion": counts._asdict(),
        "accuracy": counts.accuracy,
        "balanced_accuracy": counts.balanced_accuracy,
        "precision": counts.precision,
        "recall": counts.recall,
        "f_score": counts.f_score,
        "auc": checker_scores.area_under_curve(labels, scores),
        "pairs": len(good),
        "pair_accuracy": checker_scores.pair_accuracy(scores[good], scores[good + 1]),
        "suggestion": _suggestion(labels, scores, false_alarm_rate) if labels.any() else None,
    }


def _suggestion(labels: np.ndarray, scores: np.ndarray, rate: float) -> dict[str, float | None]:
    highest = checker_scores.threshold_for_false_alarms(scores[labels], rate)
    # Rounded down to what a user can type, so that it keeps to the rate.
    threshold = float(Context(4, ROUND_FLOOR).create_decimal(highest))
    flagged = scores < threshold
    return {
        "wanted_false_alarm_rate": rate,
        "plausible_sentences": int(labels.sum()),
        "threshold": threshold,
        "false_alarm_rate": float(flagged[labels].mean()),
        "caught": None if labels.all() else float(flagged[~labels].mean()),
    }


def describe(figures: dict[str, Any]) -> str:
    counts = checker_scores.Confusion(**figures["confusion"])
    text = f"{figures['sentences']:,} sentences, at the threshold {figures['threshold']:g}\n"
    text += columns(
        [
            ("", "judged plausible", "judged implausible"),
            (
                "labelled plausible",
                f"{counts.true_positives} (TP)",
                f"{counts.false_negatives} (FN)",
            ),
            (
                "labelled implausible",
                f"{counts.false_positives} (FP)",
                f"{counts.true_negatives} (TN)",
            ),
        ]
    )
    shares = {
        "accuracy": "accuracy",
        "balanced accuracy": "balanced_accuracy",
        "precision": "precision",
        "recall": "recall",
        "F": "f_score",
    }
    rows = [(name, f"{figures[key]:.2%}") for name, key in shares.items()]
    if figures["auc"] is not None:
        rows.append(("AUC", f"{figures['auc']:.3f}"))
    if figures["pairs"]:
        rows.append(("pair accuracy", f"{figures['pair_accuracy']:.2%} of {figures['pairs']:,}"))
    text += "\n" + columns(rows)
    if advice := figures["suggestion"]:
        text += (
            f"\nFor at most {100 * advice['wanted_false_alarm_rate']:g}% false alarms, use "
            f"--threshold {advice['threshold']:g}\n"
            f"It flags {advice['false_alarm_rate']:.1%} of these plausible sentences"
        )
        caught = advice["caught"]
        text += ".\n" if caught is None else f", and {caught:.1%} of the implausible ones.\n"
        if advice["plausible_sentences"] < _ENOUGH_SENTENCES:
            text += (
                f"That is a rough guess: label {_ENOUGH_SENTENCES} plausible sentences or more.\n"
            )
    return text
