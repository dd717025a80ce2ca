"""The checker's training text, from whatever form it is given in, as tagged sequences of words."""

import os
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from spacy.attrs import TAG
from spacy.language import Language
from spacy.pipeline import TrainablePipe
from spacy.tokens import Doc
from spacy.training import Example
from spacy.training.batchers import minibatch_by_words

from ...corpora.raw_text import RawTextSplitter, read_sequences
from ...errors import SpacyHmmError
from ...hmm.tagging import TagModel
from ...sequences import Words
from ...text import Progress
from ...words import BOUNDARY
from ..batch import read_words
from ..tagger.component import HmmTagger
from .tags import no_tags, penn_tags, tag_number

Tagger = Callable[[list[str], NDArray[np.int32]], NDArray[np.uint8]]

# In characters of text, or tokens of Docs. Tagging needs a few hundred bytes for each token.
_SHARD_SIZE = 1 << 20
_ENCODER_OUTPUTS = {"doc.tensor", "doc._.trf_data"}


def items_of(source: Any, nlp: Language, argument: str) -> Iterator[Any]:
    """What a corpus reader or a collection holds."""
    items = source(nlp) if callable(source) else source
    if isinstance(items, Doc | dict | bytes) or not isinstance(items, Iterable):
        raise SpacyHmmError(
            f"The checker's `{argument}` is a {type(items).__name__}. Give a path, a corpus reader "
            "or a list."
        )
    return iter(items)


def _text_or_doc(item: object) -> str | Doc:
    if isinstance(item, Example):
        return item.reference
    if not isinstance(item, str | Doc):
        raise SpacyHmmError(
            f"The checker's corpus holds a {type(item).__name__}. Give strings of text, Docs or "
            "Examples, or else the path of one file or folder."
        )
    return item


def words_of(docs: list[Doc]) -> tuple[Words, NDArray[np.int64]]:
    """The Docs as one sequence, and the position of the BOUNDARY before each and after the last."""
    batch = read_words(docs)
    words = batch.features.words[: batch.sequence.max() + 1].tolist()
    return (words, batch.sequence), batch.doc_positions


def read_corpus(
    corpus: Any, nlp: Language, encoding: str | None, progress: Progress
) -> Iterator[Words]:
    if isinstance(corpus, str | os.PathLike):
        yield from read_sequences(
            [corpus], nlp.tokenizer, shard_size=_SHARD_SIZE, encoding=encoding, progress=progress
        )
        return
    split = RawTextSplitter(nlp.tokenizer)
    items = map(_text_or_doc, items_of(corpus, nlp, "corpus"))
    for vocab, run in groupby(items, lambda item: getattr(item, "vocab", None)):
        shards: Iterable[list[Any]] = minibatch_by_words(run, _SHARD_SIZE)
        for shard in shards:
            yield split("\n".join(shard)) if vocab is None else words_of(shard)[0]


def _tag_with_tables(model: TagModel) -> Tagger:
    if not any(label.tag for label in model.labels):
        raise no_tags()
    numbers = np.array([tag_number(label.tag) for label in model.labels], np.uint8)
    return lambda words, sequence: numbers.take(model.decode(sequence, model.featurize(words)))


def _tag_with_pipes(nlp: Language, pipes: list[Any]) -> Tagger:
    def tag(words: list[str], sequence: NDArray[np.int32]) -> NDArray[np.uint8]:
        rows, edges = sequence.tolist(), np.flatnonzero(sequence == BOUNDARY).tolist()
        docs: Iterable[Doc] = (
            Doc(
                nlp.vocab,
                [words[row] for row in rows[start + 1 : end]],
                sent_starts=[index == 0 for index in range(end - start - 1)],
            )
            for start, end in pairwise(edges)
        )
        for pipe in pipes:
            docs = pipe.pipe(docs) if hasattr(pipe, "pipe") else map(pipe, docs)
        return penn_tags(read_words(list(docs), [TAG]), nlp.vocab.strings)

    return tag


def _is_untrained(nlp: Language, pipes: list[Any]) -> bool:
    """`spacy train` initialises us before a neural tagger learns, when all its tags are one."""
    doc = nlp.make_doc("She reads a long book.")
    for pipe in pipes:
        doc = pipe(doc)
    return len({token.tag for token in doc}) == 1


def tagger_before(nlp: Language, name: str) -> Tagger:
    """The last tagger before the component of this name, or else the bundled one."""
    names = nlp.component_names
    earlier = [
        (set(nlp.get_pipe_meta(each).assigns), nlp.get_pipe(each))
        for each in (names[: names.index(name)] if name in names else names)
    ]
    taggers = [pipe for assigns, pipe in earlier if "token.tag" in assigns]
    tagger = taggers[-1] if taggers else HmmTagger(nlp.vocab)
    if isinstance(tagger, HmmTagger):
        return _tag_with_tables(tagger.tables)
    if not isinstance(tagger, TrainablePipe):
        return _tag_with_pipes(nlp, [tagger])
    pipes = [*(pipe for assigns, pipe in earlier if assigns & _ENCODER_OUTPUTS), tagger]
    if not _is_untrained(nlp, pipes):
        return _tag_with_pipes(nlp, pipes)
    for label in tagger.labels:
        tag_number(label)
    return _tag_with_tables(HmmTagger(nlp.vocab).tables)
