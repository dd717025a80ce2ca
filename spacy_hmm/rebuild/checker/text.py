"""The tagged text that the checker is built from."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import spacy
from numpy.typing import NDArray

from ...corpora.judgements import Pair, read_judgements
from ...corpora.raw_text import read_sequences
from ...corpora.treebanks import read_treebank
from ...pipeline.checker.corpus import Tagger, tagger_before
from ...plausibility.model import PennText
from ...sequences import as_sequences
from ...words import BOUNDARY, normalise
from ..inputs import CORPUS_NAMES, Inputs

_HELD_OUT_SHARE = 0.025
_SHARD_CHARACTERS = 4 << 20


class Sources(NamedTuple):
    corpus: list[PennText]
    held_out: PennText  # the end of each of the corpus's shards
    treebank: PennText
    treebank_dev: PennText
    sensible: PennText  # ComVE's pairs, in step
    senseless: PennText


@cache
def _bundled_tagger() -> Tagger:
    return tagger_before(spacy.blank("en"), "semantic_checker")


def tag(words: list[str], sequence: NDArray[np.int32]) -> PennText:
    return PennText(words, sequence, _bundled_tagger()(words, sequence))


def join(texts: Iterable[PennText]) -> PennText:
    """Texts as one, which lists only the words that occur."""
    rows = {"": BOUNDARY}
    sequences, tags = [np.zeros(1, np.int32)], [np.zeros(1, np.uint8)]
    for text in texts:
        used, places = np.unique(text.sequence[1:], return_inverse=True)
        new_rows = [rows.setdefault(text.words[row], len(rows)) for row in used]
        sequences.append(np.array(new_rows, np.int32)[places])
        tags.append(np.asarray(text.tags)[1:])
    return PennText(list(rows), np.concatenate(sequences), np.concatenate(tags))


def select(sequence: NDArray[np.int32], sentences: NDArray[np.bool_]) -> NDArray[np.int32]:
    """The chosen sentences of a sequence."""
    sentence_of = np.cumsum(sequence == BOUNDARY)[:-1] - 1
    return np.append(sequence[:1], sequence[1:][sentences[sentence_of]])


def lengths(sequence: NDArray[np.int32]) -> NDArray[np.intp]:
    """[sentence] its number of tokens."""
    return np.diff(np.flatnonzero(sequence == BOUNDARY)) - 1


def stretch(text: PennText, start: float, end: float) -> PennText:
    """The sentences between two fractions of a text."""
    boundaries = np.flatnonzero(text.sequence == BOUNDARY)
    first, last = (boundaries[round(share * (len(boundaries) - 1))] for share in (start, end))
    span = slice(first, last + 1)
    return PennText(text.words, text.sequence[span], np.asarray(text.tags)[span])


def tag_words(sentences: Iterable[Sequence[str]]) -> PennText:
    return join(tag(*shard) for shard in as_sequences(sentences))


def tag_sentences(sentences: Iterable[str]) -> PennText:
    """Each string as one sentence."""
    tokenizer = spacy.blank("en").tokenizer
    tokens = (normalise(t.text for t in tokenizer(text) if not t.is_space) for text in sentences)
    return tag_words(tokens)


def read_sources(inputs: Inputs) -> Sources:
    nlp = spacy.blank("en")
    files = [inputs.corpus(name) for name in CORPUS_NAMES]
    read = read_sequences(files, nlp.tokenizer, shard_size=_SHARD_CHARACTERS)
    shards = [tag(*shard) for shard in read]
    train, dev = (
        tag_sentences(doc.text for doc in read_treebank(path, nlp.vocab))
        for path in map(inputs.treebank, ("train", "dev"))
    )
    pairs = [item for item in read_judgements(inputs.comve_train()) if isinstance(item, Pair)]
    return Sources(
        [stretch(shard, 0, 1 - _HELD_OUT_SHARE) for shard in shards],
        join(stretch(shard, 1 - _HELD_OUT_SHARE, 1) for shard in shards),
        train,
        dev,
        tag_sentences(pair.good for pair in pairs),
        tag_sentences(pair.bad for pair in pairs),
    )
