"""The `semantic_checker` component."""

import warnings
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from numbers import Real
from pathlib import Path
from typing import Any

from spacy import blank
from spacy.attrs import TAG
from spacy.language import Language
from spacy.tokens import Doc, Span
from spacy.training import Example
from spacy.vocab import Vocab

from ...errors import SpacyHmmError
from ...evaluation.scorers import score_plausibility
from ...plausibility.model import Judge
from ...storage import Stored, load_bundled
from ..batch import Batch, WordCache, reading
from ..component import Component
from . import record as checker_record
from .evidence import SentenceEvidence, gather_evidence
from .extensions import records, register_extensions
from .faults import LABELS, zero_product
from .tags import penn_tags

METHODS = ("full", "ngram", "exact")
SPANS_KEY = "implausible"

_HOW_TO_TRAIN = (
    "Train it on plain text: set `corpus` under [initialize.components.{name}], or call "
    'nlp.get_pipe("{name}").initialize(nlp=nlp, corpus="text.txt").'
)


class SemanticChecker(Component[Judge]):
    """Scores how plausible each sentence is, and marks the words at fault. See docs/checker.md."""

    kind = "checker"
    _threshold: float

    def __init__(
        self,
        vocab: Vocab,
        name: str = "semantic_checker",
        *,
        method: str = "full",
        threshold: float = 0.5,
        scorer: Callable[..., dict[str, Any]] | None = score_plausibility,
    ) -> None:
        super().__init__(vocab, name)
        self.method = method
        self.threshold = threshold
        self.scorer = scorer
        self._register()

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self._register()

    def _register(self) -> None:
        register_extensions()
        # Labels that were first added inside a memory zone would go with it.
        for label in LABELS:
            self.vocab.strings.add(label, allow_transient=False)  # type: ignore[call-arg]

    @property
    def method(self) -> str:
        return self._method

    @method.setter
    def method(self, method: str) -> None:
        if method not in METHODS:
            raise SpacyHmmError(
                f'The checker\'s method is {method!r}. Choose "full" (English, after a tagger), '
                '"ngram" (any language) or "exact" (the zero-product rule).'
            )
        with reading:
            self._method, self._cache = method, None

    @property
    def threshold(self) -> float:
        return self._threshold

    @threshold.setter
    def threshold(self, threshold: float) -> None:
        if not (isinstance(threshold, Real) and 0 <= threshold <= 1):
            raise SpacyHmmError(
                f"The checker's threshold is {threshold!r}. Give a probability from 0 to 1: "
                "sentences that score below it are implausible."
            )
        self._threshold = float(threshold)

    @property
    def labels(self) -> tuple[str, ...]:
        """The reasons that a span of `doc.spans["implausible"]` can have as its label."""
        return LABELS

    def _open(self, stored: Stored) -> Judge:
        return Judge(stored)

    def _require_bundled(self) -> None:
        if self.vocab.lang != "en":
            raise SpacyHmmError(
                f"{self.name} has no tables: the bundled ones are English, and this pipeline's "
                f"language is {self.vocab.lang!r}. {_HOW_TO_TRAIN.format(name=self.name)} Outside "
                'English, its method is "ngram" or "exact".'
            )

    def _make_cache(self, tables: Judge) -> WordCache:
        untagged = partial(tables.describe, tagged=False)
        common = self._common_words()
        if self.method == "ngram":
            return WordCache(untagged, (), common)
        if self.method == "exact":
            rule = tables.ngrams.exact
            return WordCache(lambda words: (*untagged(words), *rule.describe(words)))
        if not tables.knows_roles:
            raise SpacyHmmError(
                f'The tables of {self.name} hold only n-grams, and its method is "full". Set the '
                'method to "ngram", or train it again in English with the method "full".'
            )
        return WordCache(tables.describe, [TAG], common)

    def _common_words(self) -> list[str]:
        """The bundled tagger's list has letter case, which the checker's own tables lack."""
        if self.vocab.lang != "en":
            return []
        return load_bundled("tagger").strings("common_words")

    def _pack(self, batch: Batch, docs: Sequence[Doc]) -> list[bytes]:
        judge, sequence = self.tables, batch.sequence
        if self._method == "exact":
            surprisal = judge.check(sequence, batch.features[:-1], None, 0.0).surprisal
            trigrams = judge.ngrams.exact.look_up(batch.features[-1][sequence])
            plausibility, faults = zero_product(sequence, trigrams)
            faults = faults if self._threshold > 0 else faults[:0]
            return checker_record.pack(batch, plausibility, surprisal, faults)
        tags = penn_tags(batch, docs[0].vocab.strings) if self._method == "full" else None
        found = judge.check(sequence, batch.features, tags, self._threshold)
        return checker_record.pack(batch, found.plausibility, found.surprisal, found.faults)

    def predict(self, docs: Sequence[Doc]) -> list[bytes]:
        """One packed record for each of these Docs, which share a Vocab and are not changed."""
        with reading:
            return self._pack(self.cache.read(docs), docs) if docs else []

    def set_annotations(self, docs: Sequence[Doc], packed: Sequence[bytes]) -> None:
        for doc, record in zip(docs, packed, strict=True):
            doc.user_data[records.key] = record
            doc.spans[SPANS_KEY] = [
                Span(doc, start, end, LABELS[reason])
                for start, end, reason, _ in checker_record.faults_of(record)
            ]

    def _annotate(self, docs: Sequence[Doc]) -> None:
        self.set_annotations(docs, self.predict(docs))

    def explain(self, doc: Doc) -> list[SentenceEvidence]:
        """The evidence for each sentence's score. The Doc is not changed; "full" needs its tags."""
        if not isinstance(doc, Doc):
            raise SpacyHmmError(
                f"explain takes a Doc, not a {type(doc).__name__}. Pass nlp(text) or span.as_doc()."
            )
        with reading:
            batch = self.cache.read([doc])
            record = checker_record.unpack(*self._pack(batch, [doc]))
            return gather_evidence(doc, batch, record, self.tables, self.method)

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]] | None = None,
        *,
        nlp: Language | None = None,
        corpus: Any = None,
        base: str | Path | None = "bundled",
        ngrams: Any = None,
        labelled: Any = None,
        order: int | None = None,
        encoding: str | None = None,
    ) -> None:
        """Train on what is given here, and never on `get_examples`. With nothing, keep the tables.

        corpus: plain text, as a path, a corpus reader, or strings, Docs or Examples.
        base: the tables to go on from: "bundled" (none outside English), a path, or None.
        ngrams: an ARPA file, a folder from `build-ngrams` or an NgramModel, to use as it is.
        labelled: labelled sentences or pairs that refit the calibration: a path or a reader.
        """
        has_text = corpus is not None or ngrams is not None
        if base == "bundled" and not (has_text and self.vocab.lang == "en"):
            base = None
        if not has_text and base is None and labelled is None:
            return
        from .training import Trainer  # Checking needs none of its imports.

        method = self._method_to_train()
        trainer = Trainer(
            nlp or blank(self.vocab.lang, vocab=self.vocab), self.name, method, encoding
        )
        start = None if base is None else self.load_tables(base)
        judge = trainer.learn(corpus, start, ngrams, order) if has_text else start or self.tables
        if labelled is not None:
            judge = trainer.recalibrate(judge, labelled)
        with reading:
            self.tables, self.method = judge, method
        if nlp is not None and self.name in nlp.component_names:
            nlp.get_pipe_config(self.name)["method"] = method

    def _method_to_train(self) -> str:
        if self.method != "full" or self.vocab.lang == "en":
            return self.method
        warnings.warn(
            f'The method "full" knows only English, so {self.name} gets the method "ngram" for '
            f'the language {self.vocab.lang!r}. Set method="ngram" to say so yourself.',
            stacklevel=3,
        )
        return "ngram"
