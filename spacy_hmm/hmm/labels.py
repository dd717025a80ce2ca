"""Labels, which join a tag, a part of speech and a morphology, and text that carries them."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..errors import SpacyHmmError
from ..words import BOUNDARY

MOST_LABELS = 5000
_COMMON_WORDS = 24_000


class Label(NamedTuple):
    """An empty field is not known. A morphology without features is "_"."""

    tag: str = ""
    pos: str = ""
    morph: str = ""


@dataclass(frozen=True, eq=False)
class TaggedText:
    """What an estimator learns from."""

    words: list[str]  # [row] normalised; row 0 is the boundary's
    sequence: NDArray[np.int32]  # [position] the word's row, or BOUNDARY
    annotations: list[Label]  # what is known of a word; number 0 is Label(), which knows nothing
    annotated: NDArray[np.int32]  # [position] the annotation's number; 0 at a BOUNDARY


def known_fields(labels: Sequence[Label]) -> list[int]:
    """The fields of Label that any of these has."""
    return [field for field, values in enumerate(zip(*labels, strict=True)) if any(values)]


def unlikeness(first: Label, second: Label) -> tuple[bool, bool, int]:
    """A key to sort by: first the tag, then the POS, then how many features differ."""
    features = set(first.morph.split("|")) ^ set(second.morph.split("|"))
    return first.tag != second.tag, first.pos != second.pos, len(features)


def common_words(
    words: list[str], sequence: NDArray[np.int32], inherited: Sequence[str] = ()
) -> list[str]:
    """The inherited words, then those of the text, commonest first."""
    counts = np.bincount(sequence)
    counts[BOUNDARY] = 0
    rows = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    ranked = [*inherited, *(words[row] for row in rows.tolist())]
    return list(dict.fromkeys(ranked))[:_COMMON_WORDS]


def compatibility(annotations: Sequence[Label], labels: Sequence[Label]) -> NDArray[np.bool_]:
    """[annotation, label] whether the label has all that the annotation knows."""
    numbers = {"": 0}
    known, offered = (
        np.array([[numbers.setdefault(v, len(numbers)) for v in row] for row in rows], np.int32)
        for rows in (annotations, labels)
    )
    compatible = np.ones((len(annotations), len(labels)), bool)
    for field in range(len(Label._fields)):
        wanted = known[:, field, None]
        compatible &= (wanted == 0) | (wanted == offered[:, field])
    return compatible


def having_features(annotations: Sequence[Label], labels: Sequence[Label]) -> NDArray[np.bool_]:
    """[annotation, label] whether the label's MORPH has every feature of the annotation's."""
    having = np.ones((len(annotations), len(labels)), bool)
    rows = defaultdict(list)
    for row, known in enumerate(annotations):
        for feature in set(known.morph.split("|")) - {"", "_"}:
            rows[feature].append(row)
    for feature, wanting in rows.items():
        having[wanting] &= [f"|{feature}|" in f"|{label.morph}|" for label in labels]
    return having


def _fullest(labels: Sequence[Label]) -> list[Label]:
    labels = sorted(set(labels) - {Label()})
    if len(labels) > MOST_LABELS:
        raise SpacyHmmError(
            f"The examples have {len(labels):,} different combinations of TAG, POS and MORPH, and "
            f"the limit is {MOST_LABELS:,}. Check that the tag column holds tags, or leave out one "
            "of the three."
        )
    extensions = compatibility(labels, labels).sum(axis=1)
    return [label for label, count in zip(labels, extensions, strict=True) if count == 1]


def _completed(labels: list[Label], text: TaggedText) -> list[Label]:
    """Fill in each field that a label never comes with, by the vote of its words elsewhere."""
    fields = known_fields(text.annotations)
    partial = {label for label in labels if not all(label[field] for field in fields)}
    if not partial:
        return labels
    seen: defaultdict[int, Counter[Label]] = defaultdict(Counter)
    for row, number in zip(text.sequence.tolist(), text.annotated.tolist(), strict=True):
        seen[row][text.annotations[number]] += 1
    votes: defaultdict[tuple[Label, int], Counter[str]] = defaultdict(Counter)
    for counts in seen.values():
        for label in partial.intersection(counts):
            for other, count in counts.items():
                for field in fields:
                    if other[field] and not label[field]:
                        votes[label, field][other[field]] += min(count, counts[label])
    return _fullest(
        [
            Label(*(value or max(votes[label, i], key=votes[label, i].__getitem__, default="")
                    for i, value in enumerate(label)))
            for label in labels
        ]
    )  # fmt: skip


def label_set(text: TaggedText, inherited: Sequence[Label] = ()) -> list[Label]:
    """The boundary's label, then each annotation that no other one says more than."""
    return [Label(), *_completed(_fullest([*text.annotations, *inherited]), text)]


def likeliest_labels(text: TaggedText, labels: Sequence[Label]) -> NDArray[np.int32]:
    """[position] the label; for a partial annotation, the word's commonest one that fits, or else
    the text's. It is 0 where nothing is known.
    """
    compatible = compatibility(text.annotations, labels)
    choices = compatible.sum(axis=1)
    sure = np.where(choices == 1, compatible.argmax(axis=1), 0).astype(np.int32)
    chosen: NDArray[np.int32] = sure[text.annotated]
    open_positions = np.flatnonzero((chosen == 0) & (text.annotated != 0))
    if len(open_positions):
        overall = np.bincount(chosen, minlength=len(labels))
        commonest = np.where(compatible, overall, -1).argmax(axis=1).tolist()
        by_word = defaultdict(list)
        pairs = Counter(zip(text.sequence.tolist(), chosen.tolist(), strict=True))
        for (row, label), _ in pairs.most_common():
            by_word[row].append(label)
        for position in open_positions.tolist():
            number = text.annotated[position]
            fitting = (x for x in by_word[text.sequence[position]] if compatible[number, x])
            chosen[position] = next(fitting, commonest[number])
    return chosen
