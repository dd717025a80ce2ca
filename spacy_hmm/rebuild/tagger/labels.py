"""The labels of the teacher and of the network, and the parts that labels share weights through."""

from collections import Counter
from collections.abc import Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from ...hmm.labels import Label, unlikeness

# Rarer labels are mostly those of typing slips, and each label makes every new word slower.
_LEAST_COUNT = 5


def label_parts(labels: Sequence[Label], *, own: bool = True) -> NDArray[np.float32]:
    """[label, part] 1 for its tag, its POS, each of its features and, with `own`, itself."""
    named = [
        {f"TAG={tag}", f"POS={pos}", *morph.split("|"), *[f"{tag} {pos} {morph}"] * own}
        for tag, pos, morph in labels
    ]
    names = sorted(set().union(*named))
    return np.array([[name in parts for name in names] for parts in named], np.float32)


def merged_labels(counts: Counter[Label]) -> dict[Label, Label]:
    """For each label itself or, if it is rare, the common one that is most like it."""
    common = [label for label, count in counts.most_common() if count >= _LEAST_COUNT]
    return {label: min(common, key=partial(unlikeness, label)) for label in sorted(counts)}
