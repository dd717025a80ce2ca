"""The `semantic_checker` component."""

import warnings
from collections.abc import Callable, Iterable, Sequence
from numbers import Real
from pathlib import Path
from typing import Any

from spacy import blank
from spacy.attrs import TAG
from spacy.language import Language
from spacy.tokens import Doc, Span, SpanGroup
from spacy.training import Example
from spacy.vocab import Vocab

from ...errors import SpacyHmmError
from ...plausibility.faults import LABELS
from ...plausibility.model import PlausibilityModel
from ...storage import Stored, load_bundled
from ..batch import WordCache, reading
from ..component import Component
from . import record as checker_record
from .evidence import SentenceEvidence, sentence_evidence
from .extensions import records, register_extensions
from .methods import METHODS
from .scorer import score_plausibility
from .settings import saved_settings, with_settings, write_to_config
from .spans import SPANS_KEY, FaultSpans

_HOW_TO_TRAIN = (
    "Train it on plain text: set `corpus` under [initialize.components.{name}], or call "
    'nlp.get_pipe("{name}").initialize(nlp=nlp, corpus="text.txt").'
)


class SemanticChecker(Component[PlausibilityModel]):
    """Scores how plausible each sentence is, and marks the words at fault. See docs/checker.md."""

    kind = "checker"
    _threshold: float

    def __init__(
        self,
        vocab: Vocab,
        name: str = "semantic_checker",
        *,
        method: str | None = None,
        threshold: float | None = None,
        scorer: Callable[..., dict[str, Any]] | None = score_plausibility,
    ) -> None:
        super().__init__(vocab, name)
        given = {"method": method, "threshold": threshold}
        self._configured = {name for name, value in given.items() if value is not None}
        # The settings that were changed on the component, and so are saved with it.
        self._changed: dict[str, Any] = {}
        self.method = "full" if method is None else method
        self.threshold = 0.5 if threshold is None else threshold
        self._changed.clear()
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
            self._changed["method"] = method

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
        self._threshold = self._changed["threshold"] = float(threshold)

    @property
    def labels(self) -> tuple[str, ...]:
        """The reasons that a span of `doc.spans["implausible"]` can have as its label."""
        return LABELS

    def _open(self, stored: Stored) -> PlausibilityModel:
        return PlausibilityModel(stored)

    def _require_bundled(self) -> None:
        if self.vocab.lang != "en":
            raise SpacyHmmError(
                f"{self.name} has no tables: the bundled ones are English, and this pipeline's "
                f"language is {self.vocab.lang!r}. {_HOW_TO_TRAIN.format(name=self.name)} Outside "
                'English, its method is "ngram" or "exact".'
            )

    def _make_cache(self, tables: PlausibilityModel) -> WordCache[Any]:
        method = METHODS[self.method](tables)
        # The bundled tagger's list has letter case, which the checker's own tables lack.
        common = load_bundled("tagger").strings("common_words") if self.vocab.lang == "en" else []
        return WordCache(method.featurize, [TAG] if method.needs_tags else [], common)

    def predict(self, docs: Sequence[Doc]) -> list[bytes]:
        """One packed record for each of these Docs, which share a Vocab and are not changed."""
        if not docs:
            return []
        with reading:
            batch, method = self.cache.read(docs), METHODS[self._method](self.tables)
            return checker_record.pack(batch, method.check(batch, docs, self._threshold))

    def set_annotations(self, docs: Sequence[Doc], packed: Sequence[bytes]) -> None:
        for doc, record in zip(docs, packed, strict=True):
            doc.user_data[records.key] = record
            spans = [
                Span(doc, start, end, LABELS[reason])
                for start, end, reason, _ in checker_record.faults_of(record)
            ]
            group = FaultSpans if spans else SpanGroup
            doc.spans[SPANS_KEY] = group(doc, name=SPANS_KEY, spans=spans)

    def _annotate(self, docs: Sequence[Doc]) -> None:
        self.set_annotations(docs, self.predict(docs))

    def explain(self, doc: Doc) -> list[SentenceEvidence]:
        """The evidence for each sentence's score. The Doc is not changed; "full" needs its tags."""
        if not isinstance(doc, Doc):
            raise SpacyHmmError(
                f"explain takes a Doc, not a {type(doc).__name__}. Pass nlp(text) or span.as_doc()."
            )
        with reading:
            sentences = sentence_evidence(doc, checker_record.unpack(*self.predict([doc])))
            method = METHODS[self._method](self.tables)
            return list(method.explain(self.cache.read([doc]), doc, sentences))

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        self._tables = with_settings(self.tables, self._changed)
        super().to_disk(path, exclude=exclude)
        write_to_config(Path(path), self._changed)

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        self._tables = with_settings(self.tables, self._changed)
        return super().to_bytes(exclude=exclude)

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> "SemanticChecker":
        super().from_disk(path, exclude=exclude)
        for name, value in saved_settings(self.tables).items():
            if name not in self._configured:  # `spacy.load(config=...)` has the last word.
                setattr(self, name, value)
        return self

    def from_bytes(self, data: bytes, *, exclude: Iterable[str] = ()) -> "SemanticChecker":
        super().from_bytes(data, exclude=exclude)
        for name, value in saved_settings(self.tables).items():
            setattr(self, name, value)
        return self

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
        false_alarm_rate: float | None = None,
    ) -> None:
        """Train on what is given here, and never on `get_examples`. With nothing, keep the tables.

        corpus: plain text, as a path, a corpus reader, or strings, Docs or Examples.
        base: the tables to fine-tune: "bundled" (none outside English), a path, or None.
        ngrams: an ARPA file, a folder from `build-ngrams` or an NgramModel, to use as it is.
        labelled: labelled sentences or pairs that refit the calibration: a path or a reader.
        false_alarm_rate: the share of held-out real sentences to flag at the present threshold.
        """
        has_text = corpus is not None or ngrams is not None
        if base == "bundled" and not (has_text and self.vocab.lang == "en"):
            base = None
        if false_alarm_rate is not None:
            self._check_rate(false_alarm_rate, has_text or labelled is not None)
        if not has_text and base is None and labelled is None:
            return
        # Checking needs none of these imports.
        from ...plausibility.calibration import Target
        from .training import Trainer

        method = self._method_to_train()
        pipeline = nlp or blank(self.vocab.lang, vocab=self.vocab)
        target = Target(false_alarm_rate, self.threshold, True) if false_alarm_rate else Target()
        has_labels = labelled is not None
        trainer = Trainer(pipeline, self.name, METHODS[method], encoding, target, has_labels)
        # Given n-grams replace all of a base but its roles, and its credits go with it.
        is_used = ngrams is None or METHODS[method].needs_tags
        start = self.load_tables(base) if base and is_used else None
        model = trainer.learn(corpus, start, ngrams, order) if has_text else start or self.tables
        if has_labels:
            model = trainer.recalibrate(model, labelled)
        model = self._with_credits(model, start)
        with reading:
            self.tables = model
            if method != self.method:
                self.method = method
        if nlp is not None and self.name in nlp.component_names:
            nlp.get_pipe_config(self.name)["method"] = method

    def _check_rate(self, rate: float, has_sentences: bool) -> None:
        if not (isinstance(rate, Real) and 0 < rate < 1):
            raise SpacyHmmError(
                f"The checker's false_alarm_rate is {rate!r}. Give a share between 0 and 1, such "
                "as 0.01 for one real sentence in a hundred."
            )
        if not (has_sentences and METHODS[self.method].is_calibrated):
            raise SpacyHmmError(
                "The checker's false_alarm_rate needs a `corpus`, `ngrams` or `labelled` sentences "
                'to calibrate on, and the method "full" or "ngram".'
            )

    def _method_to_train(self) -> str:
        if not METHODS[self.method].needs_tags or self.vocab.lang == "en":
            return self.method
        warnings.warn(
            f'The method "full" knows only English, so {self.name} gets the method "ngram" for '
            f'the language {self.vocab.lang!r}. Set method="ngram" to say so yourself.',
            stacklevel=3,
        )
        return "ngram"
