"""The figures of `evaluate` as text."""

from ..evaluation.checker import CheckerFigures, Suggestion
from ..evaluation.sentences import BoundaryFigures
from ..evaluation.tagger import Accuracy, AttributeFigures
from .printing import columns

_ENOUGH_SENTENCES = 200


def describe_tagger(
    figures: dict[str, AttributeFigures], boundaries: BoundaryFigures | None
) -> str:
    rows = [(name, *map(_cell, [f.all, f.known, f.unknown])) for name, f in figures.items()]
    text = "Accuracy\n" + columns([("", "all words", "known words", "unknown words"), *rows])
    if boundaries:
        scores = boundaries.precision, boundaries.recall, boundaries.f_score
        text += f"\nSentence boundaries: {boundaries.boundaries:,} inside paragraphs\n"
        text += columns([("precision", "recall", "F"), [f"{score:.2%}" for score in scores]])
    for name, each in figures.items():
        if confusions := [(c.gold, c.predicted, str(c.count)) for c in each.confusions]:
            text += f"\nCommonest {name} confusions\n"
            text += columns([("gold", "predicted", "times"), *confusions])
    return text


def _cell(group: Accuracy) -> str:
    return f"{group.accuracy:.2%} of {group.words:,}" if group.words else "-"


def describe_checker(figures: CheckerFigures) -> str:
    tp, fn, tn, fp = figures.confusion.values()
    matrix = [
        ("", "judged plausible", "judged implausible"),
        ("labelled plausible", f"{tp} (TP)", f"{fn} (FN)"),
        ("labelled implausible", f"{fp} (FP)", f"{tn} (TN)"),
    ]
    rows = [
        ("accuracy", f"{figures.accuracy:.2%}"),
        ("balanced accuracy", f"{figures.balanced_accuracy:.2%}"),
        ("precision", f"{figures.precision:.2%}"),
        ("recall", f"{figures.recall:.2%}"),
        ("F", f"{figures.f_score:.2%}"),
    ]
    if figures.auc is not None:
        rows.append(("AUC", f"{figures.auc:.3f}"))
    if figures.pairs:
        rows.append(("pair accuracy", f"{figures.pair_accuracy:.2%} of {figures.pairs:,}"))
    text = f"{figures.sentences:,} sentences, at the threshold {figures.threshold:g}\n"
    text += f"{columns(matrix)}\n{columns(rows)}"
    return text + _advice(figures.suggestion) if figures.suggestion else text


def _advice(advice: Suggestion) -> str:
    caught = "" if advice.caught is None else f", and {advice.caught:.1%} of the implausible ones"
    text = (
        f"\nFor at most {100 * advice.wanted_false_alarm_rate:g}% false alarms, use "
        f"--threshold {advice.threshold:g}\n"
        f"It flags {advice.false_alarm_rate:.1%} of these plausible sentences{caught}.\n"
    )
    if advice.plausible_sentences < _ENOUGH_SENTENCES:
        text += f"That is a rough guess: label {_ENOUGH_SENTENCES} plausible sentences or more.\n"
    return text
