"""Training examples as the tagged text that estimators learn from."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray
from spacy.attrs import MORPH, POS, TAG
from spacy.strings import StringStore
from spacy.tokens import Doc
from spacy.training import Example

from ...corpora.annotated import NO_FEATURES, UNIVERSAL_TAGS
from ...hmm.labels import Label, TaggedText
from ...kernels.hashing import KeyIndex, mix
from ...words import BOUNDARY, LOWER_WORD
from ..batch import FIRST_EXTRA_COLUMN, Batch, Spellings, read_words

# In the order of Label's fields.
ATTRIBUTES = (TAG, POS, MORPH)

Values = NDArray[np.uint64]


def number_annotations(
    values: Values, strings: StringStore
) -> tuple[list[Label], NDArray[np.int32]]:
    """The distinct rows of `values` [position, attribute], Label() first, and their numbers."""
    keys = np.zeros(len(values) + 1, np.uint64)
    padded = np.vstack([np.zeros((1, values.shape[1]), np.uint64), values])
    for column in padded.T:
        keys = mix(keys, column)  # type: ignore[arg-type,assignment]
    index = KeyIndex(keys[:1], 256)
    numbers = index.add(keys)
    distinct = np.zeros((index.count, values.shape[1]), np.uint64)
    distinct[numbers] = padded
    return [Label(*map(strings.__getitem__, row)) for row in distinct.tolist()], numbers[1:]


def _sharing_a_vocab(docs: list[Doc]) -> list[Doc]:
    """Examples may come from several pipelines, each with strings of its own."""
    vocab, unused = docs[0].vocab, ["tensor", "user_data"]
    return [
        doc if doc.vocab is vocab else Doc(vocab).from_bytes(doc.to_bytes(exclude=unused))
        for doc in docs
    ]


def _gold_values(gold: Batch[Spellings], strings: StringStore) -> Values:
    """[position, attribute] with 0 for the marks that files use for a missing value."""
    values = np.zeros((len(gold.sequence), len(ATTRIBUTES)), np.uint64)
    is_token = gold.sequence != BOUNDARY
    values[is_token] = gold.columns[gold.tokens[is_token], FIRST_EXTRA_COLUMN:]
    tags, parts_of_speech, morphs = values.T
    tags[tags == np.uint64(strings["_"])] = 0
    tags[(tags == np.uint64(strings["-"])) & (gold.kinds[gold.sequence] >= LOWER_WORD)] = 0
    # As in a file: where the only tags are universal ones, they are the POS too.
    if UNIVERSAL_TAGS.issuperset(map(strings.__getitem__, set(tags.tolist()) - {0})):
        np.copyto(parts_of_speech, tags, where=parts_of_speech == 0)
    if not morphs[morphs != np.uint64(strings[NO_FEATURES])].any():
        morphs[:] = 0
    return values


def _character_ends(batch: Batch[Spellings]) -> NDArray[np.int64]:
    """[position] how many characters, whitespace aside, there are up to the word's end."""
    lengths = np.array(
        [len("".join(word.split())) for word in batch.features.words[: batch.sequence.max() + 1]]
    )
    return np.cumsum(lengths[batch.sequence])


def _retokenised(
    examples: Sequence[Example], gold: Batch[Spellings], values: Values
) -> tuple[list[str], NDArray[np.int32], Values] | None:
    """The sentences that the pipeline's tokenizer cuts differently, cut its way.

    A token keeps what the first and last gold token under it agree on.
    """
    cut = read_words(_sharing_a_vocab([example.predicted for example in examples]))
    gold_ends, ends = _character_ends(gold), _character_ends(cut)
    gold_docs, docs = gold_ends[gold.doc_positions], ends[cut.doc_positions]
    doc_of = np.searchsorted(cut.doc_positions, np.arange(len(ends))) - 1
    same_text = np.diff(gold_docs) == np.diff(docs)
    positions = np.flatnonzero(cut.sequence != BOUNDARY)
    positions = positions[same_text[doc_of[positions]]]
    shifts = (gold_docs - docs)[doc_of[positions]]
    starts, stops = ends[positions - 1] + shifts, ends[positions] + shifts
    first, last = np.searchsorted(gold_ends, starts, "right"), np.searchsorted(gold_ends, stops)
    sentence_of = np.cumsum(gold.sequence == BOUNDARY)[first]
    differs = (first != last) | (gold_ends[last] != stops)
    wanted = np.isin(sentence_of, sentence_of[differs])
    if not wanted.any():
        return None
    first, last, sentence_of = first[wanted], last[wanted], sentence_of[wanted]
    agreed = values[first] * (values[first] == values[last])
    cuts = np.append(np.flatnonzero(np.diff(sentence_of)) + 1, len(first))
    sequence = np.insert(cut.sequence[positions[wanted]], cuts, BOUNDARY)
    words = cut.features.words[: sequence.max() + 1].tolist()
    return words, sequence, np.insert(agreed, cuts, 0, axis=0)


def tagged_text(examples: Iterable[Example]) -> TaggedText | None:
    """The annotated sentences, or None if there are none."""
    examples = list(examples)
    if not examples:
        return None
    strings = examples[0].reference.vocab.strings
    gold = read_words(_sharing_a_vocab([example.reference for example in examples]), ATTRIBUTES)
    values = _gold_values(gold, strings)
    if not values.any():
        return None
    words, sequence = gold.features.words[: gold.sequence.max() + 1].tolist(), gold.sequence
    if extra := _retokenised(examples, gold, values):
        sequence = np.concatenate([sequence, extra[1] + len(words) * (extra[1] != BOUNDARY)])
        words, values = words + extra[0], np.vstack([values, extra[2]])
    # Words that differ only in how they were typed become one.
    rows: dict[str, int] = {}
    sequence = np.array([rows.setdefault(word, len(rows)) for word in words], np.int32)[sequence]
    annotations, annotated = number_annotations(values, strings)
    sentence_of = np.cumsum(np.roll(sequence == BOUNDARY, 1))
    useful = np.bincount(sentence_of, annotated)[sentence_of] > 0
    useful[0] = True
    return TaggedText(list(rows), sequence[useful], annotations, annotated[useful])
