"""The `hmm_tagger` component."""

import re
import warnings
from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate, islice, pairwise, repeat
from typing import Any
from weakref import WeakSet

import numpy as np
from spacy.parts_of_speech import IDS as PARTS_OF_SPEECH
from spacy.scorer import Scorer
from spacy.strings import StringStore
from spacy.tokens import Doc, Span, Token
from spacy.training import Example
from spacy.vocab import Vocab

from ...errors import SpacyHmmError
from ...hmm.counted.export import to_hmm
from ...hmm.crf.estimator import Discriminative
from ...hmm.general.model import HiddenMarkovModel
from ...hmm.inference import TagSequence, best_sequences, completed, tag_probabilities
from ...hmm.labels import TaggedText
from ...hmm.lattice import Ints
from ...hmm.tagging import KIND, Kept, TagModel
from ...storage import Stored, require
from ...words import normalise
from ..batch import FIRST_EXTRA_COLUMN, Batch, WordCache, reading
from ..component import batches
from ..records import add_extension
from ..training import Learner
from .examples import ATTRIBUTES, Values, number_annotations, tagged_text
from .record import columns_as_tagged, records, write_records
from .writer import WHITESPACE, Writer, clear_tokenizer_values

Estimator = Callable[[TaggedText, TagModel | None], TagModel]

_SENTENCES_AT_ONCE = 800
_MORPHOLOGY = re.compile(r"_?|[^=|]*=[^=|]*(\|[^=|]*=[^=|]*)*")

_live_taggers: "WeakSet[HmmTagger]" = WeakSet()


def _by_token(path: Ints, tokens: Ints, count: int) -> Ints:
    """[token] the label at the token's position, or 0 for whitespace, which has none."""
    labels = np.zeros(count + 1, np.int32)  # The boundaries write to the last.
    labels.put(tokens, path)
    return labels[:-1]


def _morph_key(token: Any, _: str) -> Any:
    return token.morph.key


def score_tags(examples: Iterable[Example], **_: Any) -> dict[str, Any]:
    """Accuracy for each attribute, under the names that spaCy's own components use."""
    examples = list(examples)
    return {
        **Scorer.score_token_attr(examples, "tag"),
        **Scorer.score_token_attr(examples, "pos"),
        **Scorer.score_token_attr(examples, "morph", getter=_morph_key),
    }


class HmmTagger(Learner[TagModel]):
    """Sets whichever of `tag`, `pos` and `morph` it was trained on."""

    kind = KIND
    annotation = "TAG, POS or MORPH"

    def __init__(
        self,
        vocab: Vocab,
        name: str = "hmm_tagger",
        *,
        estimator: Estimator | None = None,
        overwrite: bool = False,
        scorer: Callable[..., dict[str, Any]] | None = score_tags,
        tokenizer: Callable[[str], Doc] | None = None,
    ) -> None:
        """tokenizer: the pipeline's, if it may set tags itself. Its values are not kept."""
        super().__init__(vocab, name)
        self.estimator = estimator or Discriminative()
        self.overwrite = overwrite
        self.scorer = scorer
        self._tokenizer = tokenizer
        self._come_alive()

    def _come_alive(self) -> None:
        self._writer: Writer | None = None
        _live_taggers.add(self)
        add_extension(Token, "tag_probs", _get_tag_probs)

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self._come_alive()

    def __reduce__(self) -> tuple[Any, ...]:
        *made, state = super().__reduce__()
        return *made, state | {"_writer": None}

    @property
    def labels(self) -> tuple[str, ...]:
        """The tags, or the parts of speech where the tables have no tags. Empty if untrained."""
        if not self._has_tables():
            return ()
        return tuple(sorted(set(self.tables.names[1:]) - {""}))

    @property
    def label_data(self) -> None:
        """Nothing for `spacy init labels` to save: the labels are learned with the tables."""

    def knows(self, word: str) -> bool:
        """Whether the tables list the word, as it is or in lower case."""
        return self.tables.emissions.knows(*normalise([word]))

    def _read_examples(self, examples: list[Example]) -> TaggedText | None:
        return tagged_text(examples)

    def _learn(self, data: TaggedText, base: TagModel | None) -> TagModel:
        text = data if base is None else completed(data, base)
        return self._open(self.estimator(text, base).stored)

    def best_sequences(self, doc: Doc | Span, k: int = 3) -> list[TagSequence]:
        """The k best tag sequences, or fewer if there are no more. Kept tags stay fixed."""
        if not isinstance(doc, Doc | Span):
            raise SpacyHmmError(
                f"best_sequences takes a Doc or a Span, not a {type(doc).__name__}. Pass nlp(text)."
            )
        columns, strings = columns_as_tagged(doc, self.overwrite), doc.vocab.strings
        with reading:
            batch, kept = self._read_again(columns, doc.vocab)
            found = best_sequences(self.tables, batch.sequence, batch.features, kept, k)
            if len(found) < k:
                words = normalise(token.text for token in doc)
                features = self.tables.featurize(["", *words], exact=True)
                found = best_sequences(self.tables, batch.tokens + 1, features, kept, k, exact=True)
        field = self.tables.fields[0]
        fixed = columns[:, FIRST_EXTRA_COLUMN + field].tolist()
        sequences = []
        for sequence in found:
            tags = dict(zip(batch.tokens.tolist(), sequence.tags, strict=True))
            names = [
                strings[value] if value else tags.get(i, WHITESPACE[field])
                for i, value in enumerate(fixed)
            ]
            sequences.append(sequence._replace(tags=names))
        return sequences

    def to_hmm(self) -> HiddenMarkovModel:
        """A `Counted` bigram tagger's tables, with tags as states and words as observations."""
        return to_hmm(self.tables)

    def _tag_probabilities(self, columns: Values, vocab: Vocab) -> list[dict[str, float]]:
        with reading:
            batch, kept = self._read_again(columns, vocab)
            found = tag_probabilities(self.tables, batch.sequence, batch.features, kept)
        field = self.tables.fields[0]
        by_token = dict(zip(batch.tokens.tolist(), found, strict=True))
        return [
            {vocab.strings[value]: 1.0} if value else by_token.get(i) or {WHITESPACE[field]: 1.0}
            for i, value in enumerate(columns[:, FIRST_EXTRA_COLUMN + field].tolist())
        ]

    def _read_again(self, columns: Values, vocab: Vocab) -> tuple[Batch[Any], Kept | None]:
        batch = self.cache.read_columns(columns, [0, len(columns)], vocab)
        keeps = columns[:, FIRST_EXTRA_COLUMN:].any()
        return batch, self._kept(batch, vocab.strings) if keeps else None

    def _has_tables(self) -> bool:
        bundled = self.vocab.lang == "en" and isinstance(self.estimator, Discriminative)
        return bundled or self._tables is not None

    def _require_bundled(self) -> None:
        if not self._has_tables():
            raise SpacyHmmError(
                f"{self.name} is not trained, and the bundled tables are for English with the "
                "default estimator. Train it with `nlp.initialize(lambda: examples)` on tagged "
                "examples, or with `spacy project run all . --vars.treebank DIR --vars.lang "
                f"{self.vocab.lang or 'xx'}`."
            )

    def _open(self, stored: Stored) -> TagModel:
        tables = TagModel(stored)
        for label in tables.labels:
            require(label.pos in PARTS_OF_SPEECH, f"{label.pos!r} is not a part of speech")
            require(_MORPHOLOGY.fullmatch(label.morph), f"{label.morph!r} is not a morphology")
        tables.common_words()  # They are checked as they are read, which must not wait for a Doc.
        return tables

    def _make_cache(self, tables: TagModel) -> WordCache[Any]:
        return WordCache(
            tables.featurize, ATTRIBUTES[: tables.fields[-1] + 1], tables.common_words()
        )

    def _writer_for(self, vocab: Any) -> Writer:  # spaCy's stubs for Vocab lack memory zones.
        writer = self._writer
        if writer and writer.vocab is vocab and writer.tables is self._tables:
            return writer
        writer = Writer(self.tables, vocab)
        # A string that a memory zone has already met goes with the zone, however it is added.
        self._writer = None if vocab.in_memory_zone else writer
        return writer

    def _kept(self, batch: Batch[Any], strings: StringStore) -> Kept:
        values = batch.columns[batch.tokens, FIRST_EXTRA_COLUMN:] * (batch.tokens >= 0)[:, None]
        return Kept(*number_annotations(values, strings))

    def tag_words(self, sentences: Iterable[Sequence[str]]) -> list[list[str]]:
        """The tags of each list of words, which is taken as one sentence. No Doc is made."""
        tables, remaining, found = self.tables, iter(sentences), list[list[str]]()
        names = np.array([WHITESPACE[tables.fields[0]], *tables.names[1:]], object)
        while run := list(islice(remaining, _SENTENCES_AT_ONCE)):
            if any(map(isinstance, run, repeat(str))):
                raise SpacyHmmError(
                    'tag_words takes lists of words, as in tag_words([["Dogs", "bark"]]), and was '
                    "given a string as a sentence. For text, use nlp(text)."
                )
            ends = list(accumulate(map(len, run), initial=0))
            with reading:
                (sequence, tokens, _), features = self.cache.read_lists(run)
                labels = _by_token(tables.decode(sequence, features), tokens, ends[-1])
            tags = names.take(labels).tolist()
            found += [tags[start:end] for start, end in pairwise(ends)]
        return found

    def predict(self, docs: Iterable[Doc]) -> list[Ints]:
        """For each Doc, each token's index in `tables.labels`, or 0 for whitespace."""
        found = []
        for run in batches(docs):
            with reading:
                batch = self._read(run)
                found += np.split(self._decode(batch, run[0].vocab), batch.doc_starts[1:-1])
        return found

    def set_annotations(self, docs: Iterable[Doc], labels: Iterable[Ints]) -> None:
        """Write what `predict` gave for these Docs."""
        for doc, numbers in zip(docs, labels, strict=True):
            if len(numbers) != len(doc):
                raise SpacyHmmError(
                    f"A Doc of {len(doc)} tokens was given {len(numbers)} labels. Pass what "
                    "predict gave for the same Docs, in the same order."
                )
            with reading:
                self._write([doc], self._read([doc]), numbers)

    def _annotate(self, docs: Sequence[Doc]) -> None:
        batch = self._read(docs)
        self._write(docs, batch, self._decode(batch, docs[0].vocab))

    def _read(self, docs: Sequence[Doc]) -> Batch[Any]:
        batch = self.cache.read(docs)
        if self._tokenizer is not None and self._keeps(batch):
            clear_tokenizer_values(docs, batch, self._tokenizer)
        return batch

    def _keeps(self, batch: Batch[Any]) -> bool:
        return not self.overwrite and bool(np.count_nonzero(batch.columns[:, FIRST_EXTRA_COLUMN:]))

    def _decode(self, batch: Batch[Any], vocab: Vocab) -> Ints:
        kept = self._kept(batch, vocab.strings) if self._keeps(batch) else None
        path = self.tables.decode(batch.sequence, batch.features, kept)
        return _by_token(path, batch.tokens, len(batch.columns))

    def _write(self, docs: Sequence[Doc], batch: Batch[Any], labels: Ints) -> None:
        writer, kept = self._writer_for(docs[0].vocab), None
        if self._keeps(batch):
            kept = batch.columns[:, FIRST_EXTRA_COLUMN:]
            self._warn_if_idle(docs, kept[:, writer.tables.fields[0]])
        writer.write(docs, batch.doc_starts, labels, kept)
        write_records(docs, batch, writer.tables.stored.fingerprint, keeps=kept is not None)

    def _warn_if_idle(self, docs: Sequence[Doc], tags: Values) -> None:
        # A rule may well tag a Doc of one token. A tensor shows that a neural component has run.
        if tags.all() and (len(tags) > len(docs) or docs[0].tensor.size):
            warnings.warn(
                f"Every token already has a tag, and {self.name} keeps those. To put it in place "
                'of spaCy\'s tagger: nlp = spacy.load("en_core_web_sm", exclude=["tagger", '
                '"attribute_ruler", "lemmatizer"]); nlp.add_pipe("hmm_tagger"); '
                'nlp.add_pipe("hmm_lemmatizer"). To tag afresh wherever it stands, add it with '
                'config={"overwrite": True}.',
                stacklevel=2,
            )


def _get_tag_probs(token: Token) -> dict[str, float] | None:
    doc = token.doc
    replay = records.read(doc)
    if replay is not None and replay.columns[token.i, 0] != token.orth:
        replay = records.read(doc, afresh=True)
    if replay is None:
        return None
    if not replay.probabilities:
        for tagger in list(_live_taggers):
            if tagger._has_tables() and tagger.tables.stored.fingerprint == replay.fingerprint:
                break
        else:
            raise SpacyHmmError(
                "tag_probs is computed on demand by the tagger that tagged this Doc, and no tagger "
                "with those tables is loaded. Load that pipeline, and keep a reference to it."
            )
        replay.probabilities = tagger._tag_probabilities(replay.columns, doc.vocab)
    return dict(replay.probabilities[token.i])
