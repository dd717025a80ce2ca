"""The parts of labels. Labels with a part in common share its weights, so a rare label is learned
from common ones, and a word's neighbours cost the same with a thousand labels as with a hundred.
"""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...kernels.instructions import LANES
from ..labels import Label

_MOST_SHARED_PARTS = 128
_MOST_PLAIN_TAGS = 80
_AGREEING_FIELDS = 6


class Parts(NamedTuple):
    """Part 0 is padding, and has no weights. The shared parts are padded to a multiple of LANES."""

    names: list[str]
    shared: int  # Neighbours have weights for this many of the first parts; the word, for all.
    of_label: NDArray[np.uint16]  # [label, any] ascending, then padding


def _tag_pieces(tag: str, positional: bool) -> dict[str, str]:
    if positional:
        return {f"tag[{i}]": letter for i, letter in enumerate(tag) if letter.isalnum()}
    pieces = re.split(r"[+|;:,._-]+", tag)
    if len(pieces) == 1:
        return {"tag start": tag[:1], "tag first": tag, "tag last": tag}
    return {
        "tag start": tag[:1],
        "tag first": pieces[0],
        "tag second": pieces[1],
        "tag last": pieces[-1],
    }


def label_fields(labels: Sequence[Label]) -> list[dict[str, str]]:
    """Each label's values by field, such as "pos" or "Case"."""
    tags = {label.tag for label in labels if label.tag}
    positional = len({len(tag) for tag in tags}) == 1
    described = []
    for label in labels:
        fields = {"pos": label.pos, "tag": label.tag}
        if len(tags) > _MOST_PLAIN_TAGS:
            fields |= _tag_pieces(label.tag, positional)
        if label.morph:
            fields |= dict(feature.partition("=")[::2] for feature in label.morph.split("|"))
            fields["label"] = " ".join(label)
        described.append({field: value for field, value in fields.items() if value})
    return described


def choose_parts(
    labels: Sequence[Label], counts: NDArray[np.int64], inherited: Parts | None = None
) -> Parts:
    """Share the commonest parts. `counts` [label] says how often each label occurs."""
    named = [[f"{field}={value}" for field, value in row.items()] for row in label_fields(labels)]
    frequency: Counter[str] = Counter()
    for names, count in zip(named, counts.tolist(), strict=True):
        frequency.update(dict.fromkeys(names, count))
    ranked = [name for name, _ in frequency.most_common()]
    first = inherited.names[: inherited.shared] if inherited else [""]
    first = [name for name in first if not name.startswith("unused=")]
    shared = list(dict.fromkeys(first + [name for name in ranked if not name.startswith("label=")]))
    shared = shared[:_MOST_SHARED_PARTS]
    shared += [f"unused={i}" for i in range(len(shared), len(shared) + -len(shared) % LANES)]
    numbers = {name: number for number, name in enumerate(dict.fromkeys(shared + ranked))}
    of_label = np.zeros((len(labels), max(2, *map(len, named))), np.uint16)
    for row, names in zip(of_label, named, strict=True):
        row[: len(names)] = sorted(numbers[name] for name in names)
    return Parts(list(numbers), len(shared), of_label)


def transition_views(labels: Sequence[Label]) -> NDArray[np.int32]:
    """[view, label] a number for the whole label, and for its value in each common field.

    A transition scores the sum of one weight for each view, which is how agreement is learned.
    """
    described = label_fields(labels)
    common = Counter(field for fields in described for field in fields if field != "label")
    views = [np.arange(len(labels))]
    for field, _ in common.most_common(_AGREEING_FIELDS):
        values = ["", *(f"={fields.get(field, '')}" for fields in described[1:])]
        view = np.unique(values, return_inverse=True)[1]
        if view.max() < len(labels) - 1:
            views.append(view)
    return np.array(views, np.int32)
