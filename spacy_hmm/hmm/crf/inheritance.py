"""What a CRF takes over from the tagger that it fine-tunes: labels, and perhaps a network."""

from collections import Counter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...storage import Stored
from ..labels import Label, TaggedText, compatibility, label_set, unlikeness
from ..network.emissions import OF_LABELS, Network, NetworkEmissions
from ..network.encoder import PRODUCT_BITS
from ..tagging import Kept, TagModel
from .stacked import StackedEmissions

# In nats, for a new label, which starts as a copy of an old one.
_NEWCOMER_PENALTY = 4
# A label takes the examples' MORPH if they give it the same other one so often, and so mostly.
_LEAST_RENAMINGS, _RENAMED_SHARE = 3, 0.75
# The arrays of a network tagger that the CRF has for itself.
_OF_TAGGER = ("labels", "common_words", "transitions")


class Inheritance(NamedTuple):
    labels: list[Label]
    sources: NDArray[np.int64]  # [label] the base's label that it starts from, or 0 for none
    network: Network | None  # for these labels


def _renamed(base: TagModel, text: TaggedText) -> list[Label]:
    """The base's labels in the examples' conventions for MORPH. Several may become the same.

    Learning such a change word by word would be slow, and would disturb the tags.
    """
    kept = Kept([known._replace(morph="") for known in text.annotations], text.annotated)
    guesses = base.decode(text.sequence, base.featurize(text.words), kept)
    labels, totals = list(base.labels), np.bincount(guesses[text.annotated > 0])
    pairs = Counter(zip(guesses.tolist(), text.annotated.tolist(), strict=True))
    for (guess, number), count in pairs.items():
        gold, old = text.annotations[number], base.labels[guess]
        is_variant = gold.morph and (gold.tag, gold.pos) == (old.tag, old.pos)
        if is_variant and count >= max(_LEAST_RENAMINGS, _RENAMED_SHARE * totals[guess]):
            labels[guess] = gold
    return labels


def _nearest(label: Label, known: list[Label]) -> int:
    """The known label that is most like it, or 0 if none has its tag or its POS."""
    alike = [i for i, other in enumerate(known) if label.tag == other.tag or label.pos == other.pos]
    return min(alike, key=lambda i: unlikeness(label, known[i]), default=0)


def inherit(base: TagModel, text: TaggedText) -> Inheritance:
    if not isinstance(base.emissions, NetworkEmissions | StackedEmissions):
        # A label starts from the inherited one that it extends, if there is one.
        labels = label_set(text, base.labels)
        extends = compatibility(base.labels, labels)[1:]
        return Inheritance(labels, (extends.argmax(axis=0) + 1) * extends.any(axis=0), None)
    old, stored = _renamed(base, text), base.emissions.network.stored
    new = sorted(set(label_set(text, old)) - set(old))
    sources = np.array([*range(len(old)), *(_nearest(label, old) for label in new)])
    arrays = {name: array for name, array in stored.arrays.items() if name not in _OF_TAGGER}
    for name in OF_LABELS:
        arrays[name] = arrays[name][sources]
        arrays[name][sources == 0] = 0
    arrays["score_biases"][len(old) :] -= _NEWCOMER_PENALTY << PRODUCT_BITS
    network = Network(Stored("network", stored.meta, arrays), len(sources))
    return Inheritance([*old, *new], sources, network)
