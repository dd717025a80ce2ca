"""The Doc, Span and Token extensions that read the checker's record."""

import math
from bisect import bisect_left, bisect_right
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from spacy.attrs import LENGTH, ORTH, SPACY
from spacy.strings import get_string_id
from spacy.tokens import Doc, Span, Token

from ...plausibility.faults import LABELS, fault_message
from ..records import Records, add_extension
from .record import Record, unpack
from .spans import SPANS_KEY, realign


def _offsets(extents: NDArray[np.integer]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Each token's first character, and the one after its last."""
    lengths, spaces = np.divmod(extents.astype(np.int64), 2)
    ends = np.cumsum(lengths + spaces) - spaces
    return ends - lengths, ends


class Results:
    """A record that fits its Doc's text. It holds no reference to the Doc."""

    def __init__(self, record: Record, *, same_tokens: bool) -> None:
        self.record = record
        self.same_tokens = same_tokens
        self.scores: list[float] = record.sentences["plausibility"].tolist()
        self.plausibility = min(self.scores, default=None)
        self.is_plausible = not len(record.faults)
        self._sentence_scores: list[dict[str, Any]] | None = None

    @cached_property
    def token_offsets(self) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        return _offsets(self.record.tokens["extent"])

    @cached_property
    def sentence_offsets(self) -> tuple[list[int], list[int]]:
        starts, ends = self.token_offsets
        sentences = self.record.sentences
        return starts[sentences["start"]].tolist(), ends[sentences["end"] - 1].tolist()

    @cached_property
    def tokens(self) -> dict[str, list[Any]]:
        """Fields of the token rows as lists, which are quicker to index."""
        return {field: self.record.tokens[field].tolist() for field in ("orth", "surprisal")}

    @cached_property
    def bits(self) -> float:
        """The surprisal of the tokens and of the sentences' ends, in all."""
        of_tokens = np.nansum(self.record.tokens["surprisal"], dtype=float)
        return float(of_tokens + self.record.sentences["closing"].sum(dtype=float))

    @cached_property
    def events(self) -> int:
        return int(np.isfinite(self.record.tokens["surprisal"]).sum()) + len(self.scores)

    def fits_retokenised(self, doc: Doc, extents: NDArray[np.uint64]) -> bool:
        """Whether the Doc has the text that was checked, and no token lies across two sentences."""
        (starts, ends), (new_starts, new_ends) = self.token_offsets, _offsets(extents)
        if not (len(starts) and len(new_starts)) or ends[-1] != new_ends[-1]:
            return False
        text = doc.text
        words = [text[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]
        orths = np.array(list(map(get_string_id, words)), np.uint64).astype(np.uint32)
        firsts, lasts = self.sentence_offsets
        # For each token, the sentences that start before its end and end after its start.
        overlapped = np.searchsorted(firsts, new_ends) - np.searchsorted(lasts, new_starts, "right")
        return np.array_equal(orths, self.record.tokens["orth"]) and bool(overlapped.max() <= 1)

    def sentence_scores(self, doc: Doc) -> list[dict[str, Any]]:
        """A copy, which the reader may sort or change."""
        if self._sentence_scores is None:
            self._sentence_scores = self._list_sentences(doc)
        return [
            {**sentence, "faults": list(map(dict, sentence["faults"]))}
            for sentence in self._sentence_scores
        ]

    def _list_sentences(self, doc: Doc) -> list[dict[str, Any]]:
        firsts, lasts = self.sentence_offsets
        sentences: list[dict[str, Any]] = [
            {"start": first, "end": last, "plausibility": score, "is_plausible": True, "faults": []}
            for first, last, score in zip(firsts, lasts, self.scores, strict=True)
        ]
        text = "" if self.is_plausible else doc.text
        starts, ends = self.token_offsets
        for first, last, reason, head in self.record.faults.tolist():
            start, end = int(starts[first]), int(ends[last - 1])
            head_text = text[starts[head] : ends[head]] if head >= 0 else None
            message = fault_message(reason, text[start:end], head_text)
            sentence = sentences[bisect_right(firsts, start) - 1]
            sentence["is_plausible"] = False
            sentence["faults"].append(
                {"start": start, "end": end, "label": LABELS[reason], "message": message}
            )
        return sentences


def _read(doc: Doc, packed: object) -> Results | None:
    try:
        record = unpack(packed)
    except ValueError:
        return None
    orths, lengths, spaces = doc.to_array([ORTH, LENGTH, SPACY]).T
    extents = 2 * lengths + spaces
    same_tokens = np.array_equal(orths.astype(np.uint32), record.tokens["orth"]) and np.array_equal(
        extents[:-1], record.tokens["extent"][:-1]
    )
    results = Results(record, same_tokens=same_tokens)
    if not same_tokens:
        if not results.fits_retokenised(doc, extents):
            return None
        if SPANS_KEY in doc.spans:
            realign(doc.spans[SPANS_KEY])  # A Doc that was loaded has a plain SpanGroup.
    return results


records = Records("semantic_checker", _read)
results_of = records.read


def doc_plausibility(doc: Doc) -> float | None:
    results = results_of(doc)
    return None if results is None else results.plausibility


def doc_is_plausible(doc: Doc) -> bool | None:
    results = results_of(doc)
    return None if results is None else results.is_plausible


def doc_sentence_scores(doc: Doc) -> list[dict[str, Any]] | None:
    results = results_of(doc)
    return None if results is None else results.sentence_scores(doc)


def doc_perplexity(doc: Doc) -> float | None:
    results = results_of(doc)
    if results is None or not results.same_tokens or not results.scores:
        return None
    return math.pow(2, results.bits / results.events)


def span_plausibility(span: Span) -> float | None:
    results = results_of(span.doc)
    if results is None or not len(span):
        return None
    firsts, lasts = results.sentence_offsets
    overlapped = slice(bisect_right(lasts, span.start_char), bisect_left(firsts, span.end_char))
    return min(results.scores[overlapped], default=None)


def token_surprisal(token: Token) -> float | None:
    results = results_of(token.doc)
    if results is None or not results.same_tokens:
        return None
    # A merge and a split together keep the Doc's length, so look again on each new pass over it.
    if token.i == 0 or results.tokens["orth"][token.i] != token.orth & 0xFFFFFFFF:
        results = results_of(token.doc, afresh=True)
        if results is None or not results.same_tokens:
            return None
    surprisal: float = results.tokens["surprisal"][token.i]
    return None if math.isnan(surprisal) else surprisal


def register_extensions() -> None:
    add_extension(Doc, "plausibility", doc_plausibility)
    add_extension(Doc, "is_plausible", doc_is_plausible)
    add_extension(Doc, "sentence_scores", doc_sentence_scores)
    add_extension(Doc, "perplexity", doc_perplexity)
    add_extension(Span, "plausibility", span_plausibility)
    add_extension(Token, "surprisal", token_surprisal)
