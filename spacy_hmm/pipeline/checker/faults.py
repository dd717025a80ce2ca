"""The reasons for which words are at fault, and the faults that the zero-product rule finds."""

import numpy as np
from numpy.typing import NDArray

from ...ngram.exact import TrigramCounts
from ...plausibility.model import REASONS
from ...words import BOUNDARY

LABELS = (*REASONS, "unseen trigram")
_UNSEEN_TRIGRAM = len(LABELS) - 1

_LONGEST_QUOTE = 60
_MESSAGES = {
    "unlikely subject": '"{words}" is an unlikely subject of "{head}"',
    "unlikely object": '"{words}" is an unlikely object of "{head}"',
    "unlikely prepositional object": '"{words}" is an unlikely prepositional object of "{head}"',
    "unlikely noun": '"{words}" is an unlikely noun for "{head}"',
    "unlikely verb": '"{words}" is an unlikely verb here',
    "unlikely adjective": '"{words}" is an unlikely adjective here',
    "unlikely description": '"{words}" is an unlikely description here',
    "word order": 'the order of the words in "{words}" is unlikely',
    "unknown words": '"{words}" does not look like words',
    "unseen trigram": '"{words}" was never seen in this context',
}


def fault_message(reason: int, words: str, head: str | None) -> str:
    """The fault in plain words. `head` is the verb or adjective that the words clash with."""
    words = " ".join(words.split())
    if len(words) > _LONGEST_QUOTE:
        words = words[: _LONGEST_QUOTE - 1] + "…"
    return _MESSAGES[LABELS[reason]].format(words=words, head=head)


def zero_product(
    sequence: NDArray[np.int32], trigrams: TrigramCounts
) -> tuple[NDArray[np.float32], NDArray[np.int32]]:
    """Each sentence's plausibility, 0 or 1, and a fault for each run of unseen trigrams."""
    edges = np.flatnonzero(sequence == BOUNDARY)
    unseen = np.flatnonzero(trigrams.counts == 0)
    positions = trigrams.positions[unseen]
    sentences = edges.searchsorted(positions) - 1
    plausibility = np.ones(len(edges) - 1, np.float32)
    plausibility[sentences] = 0
    starts_run = np.ones(len(unseen) + 1, bool)
    starts_run[1:-1] = (np.diff(unseen) > 1) | (np.diff(sentences) > 0)
    firsts, lasts = starts_run[:-1], starts_run[1:]
    columns = sentences[firsts], positions[firsts], positions[lasts] + 1, _UNSEEN_TRIGRAM, -1
    return plausibility, np.stack(np.broadcast_arrays(*columns), axis=1, dtype=np.int32)
