"""The Penn Treebank tags, and a repair for the tagging mistake that nonsense invites."""

import numpy as np
from numpy.typing import NDArray

from ...kernels.compiled import kernel

_GROUPS = (
    "JJ JJR JJS NN NNS NNP NNPS VB VBD VBG VBN VBP VBZ MD TO RB RBR RBS RP",
    "PRP PRP$ WP WP$ WDT WRB DT PDT EX POS IN CC CD UH FW LS SYM",
    "ADD AFX GW HYPH NFP XX $ # `` '' , . : -LRB- -RRB-",
)
# Tag 0 stands for a BOUNDARY, a missing tag and every tag that is not listed.
PENN_TAGS = ("", *" ".join(_GROUPS).split())


def _set_of(tags: str) -> int:
    return sum(1 << PENN_TAGS.index(tag) for tag in tags.split())


ADJECTIVES = _set_of("JJ JJR JJS")
_VERBS = _set_of("VB VBD VBG VBN VBP VBZ MD")
_SUBJECT_ENDS = _set_of("NN NNS NNP NNPS PRP")
_MISTAKEN = _set_of("NN NNS JJ")
_OBJECT_STARTS = _set_of("DT PRP PRP$")
# A plural is rare inside a compound, so less is needed to doubt it.
_STARTS_AFTER_PLURAL = _OBJECT_STARTS | _set_of("NN NNS NNP JJ CD")
_PLURAL, _PRESENT, _PAST, _STOP = map(PENN_TAGS.index, ("NNS", "VBZ", "VBD", "."))


@kernel
def restore_verbs(tags: NDArray[np.uint8]) -> None:
    """Retag the likeliest verb of each sentence that has a full stop and no verb, in place.

    A tagger tends to read "The engine powers the boat." as a list of nouns, the more so the odder
    the subject is. tags: [position], 0 between sentences.
    """
    seen = suspect = 0
    for at in range(1, len(tags) - 1):
        tag, bit = tags[at], 1 << tags[at]
        seen |= bit
        starts = _STARTS_AFTER_PLURAL if tag == _PLURAL else _OBJECT_STARTS
        fits = (bit & _MISTAKEN > 0) & _SUBJECT_ENDS >> tags[at - 1] & starts >> tags[at + 1]
        if fits and not suspect:
            suspect = at
        if tags[at + 1] == 0:
            if suspect and tag == _STOP and not seen & _VERBS:
                tags[suspect] = _PRESENT if tags[suspect] == _PLURAL else _PAST
            seen = suspect = 0
