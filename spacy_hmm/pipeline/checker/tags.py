"""A Doc's tags as the role finder numbers them, or an error that says which tagger to add."""

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from spacy.strings import StringStore, get_string_id

from ...errors import SpacyHmmError
from ...kernels.compiled import kernel
from ...kernels.hashing import KeyIndex, find
from ...plausibility.arguments.finder import PENN_TAGS
from ..batch import FIRST_EXTRA_COLUMN, Batch

# Other treebanks' and taggers' spellings of Penn tags.
_SPELLINGS = {
    **dict.fromkeys(["(", "-LCB-", "-LSB-"], "-LRB-"),
    **dict.fromkeys([")", "-RCB-", "-RSB-"], "-RRB-"),
    **dict.fromkeys(['"', '""'], "''"),
    **dict.fromkeys(["BES", "HVS"], "VBZ"),
    **dict.fromkeys(["_SP", "SP", "NIL", "-NONE-", "_"], "XX"),
}
_NUMBERS = {tag: PENN_TAGS.index(_SPELLINGS.get(tag, tag)) for tag in (*PENN_TAGS, *_SPELLINGS)}
# With room to spare, no tag is in the way of another.
_INDEX = KeyIndex(np.array([get_string_id(tag) for tag in _NUMBERS], np.uint64), 1000)
# A tag that the index lacks gets row -1, and so the same 0 as no tag at all.
_NUMBER_OF_ROW = np.array([*_NUMBERS.values(), 0], np.uint8)

_OR_NGRAM = 'or set the checker\'s method to "ngram", which needs no tags.'


def tag_number(tag: str) -> int:
    if tag not in _NUMBERS:
        raise SpacyHmmError(
            f'The checker\'s method "full" needs Penn Treebank tags, such as NN and VBZ, but a '
            f'word is tagged {tag!r}. Put a tagger that gives them, such as "hmm_tagger" with its '
            f"bundled tables, before the checker, {_OR_NGRAM}"
        )
    return _NUMBERS[tag]


def no_tags() -> SpacyHmmError:
    return SpacyHmmError(
        'The checker\'s method "full" needs Penn Treebank tags, but the text has none. Add a '
        "tagger that sets tag_, not only pos_, before it, as with "
        'nlp.add_pipe("hmm_tagger", before="semantic_checker"), ' + _OR_NGRAM
    )


@kernel
def _number_tags(
    tokens: NDArray[np.int32],
    columns: NDArray[np.uint64],
    keys: NDArray[np.uint64],
    slots: NDArray[np.int32],
    tags: NDArray[np.uint8],
) -> int:
    """Fill in the words' `tags` [position], and return how many words have no Penn tag."""
    untagged = 0
    for position in range(len(tokens)):
        if tokens[position] >= 0:
            row = find(keys, slots, columns[tokens[position], FIRST_EXTRA_COLUMN])
            tags[position] = _NUMBER_OF_ROW[row]
            untagged += tags[position] == 0
    return untagged


def penn_tags(batch: Batch[Any], strings: StringStore) -> NDArray[np.uint8]:
    """[position] indices into PENN_TAGS. A Doc may lack the tags of up to half its tokens."""
    tags = np.zeros(len(batch.tokens), np.uint8)
    if _number_tags(batch.tokens, batch.columns, _INDEX.keys, _INDEX.slots, tags):
        is_word = batch.tokens >= 0
        untagged = is_word & (tags == 0)
        tag_number(strings[int(batch.columns[batch.tokens[untagged], FIRST_EXTRA_COLUMN].max())])
        for start, end in pairwise(batch.doc_positions):
            if 2 * untagged[start:end].sum() > is_word[start:end].sum():
                raise no_tags()
    return tags
