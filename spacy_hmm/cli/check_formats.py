"""Checked Docs as text."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from spacy.tokens import Doc

from ..corpora.passages import Passage
from ..drawing.lettering import marked_pieces, printable, score
from ..pipeline.checker.extensions import records
from ..pipeline.checker.record import plausibility_of
from .printing import Output, as_written, json_line, to_json

_RED, _GREEN, _RED_UNDERLINED, _PLAIN = "\x1b[31m", "\x1b[32m", "\x1b[1;4;31m", "\x1b[0m"
_INDENT = " " * len("0.00 implausible  ")


def verdict_lines(
    text: str,
    plausibility: float | None,
    *,
    is_plausible: bool,
    offsets: Iterable[tuple[int, int]],
    reasons: Iterable[str],
    colour: bool,
) -> str:
    """The score, the verdict and the text, with the words at fault marked; then the reasons."""
    verdict = "   -" if plausibility is None else score(plausibility)
    verdict += " plausible  " if is_plausible else " implausible"
    if colour:
        verdict = f"{_GREEN if is_plausible else _RED}{verdict}{_PLAIN}"
    if is_plausible:
        return f"{verdict}  {printable(text)}\n"
    before, after = (_RED_UNDERLINED, _PLAIN) if colour else ("[", "]")
    marked = "".join(
        f"{before}{printable(piece)}{after}" if is_marked else printable(piece)
        for piece, is_marked in marked_pieces(text, offsets)
    )
    return f"{verdict}  {marked}\n" + "".join(f"{_INDENT}{printable(r)}\n" for r in reasons)


def _plausibility(doc: Doc) -> float | None:
    """Not the extension, whose check that the Doc is unchanged costs as much as tagging it."""
    return plausibility_of(doc.user_data[records.key])


def _faults(doc: Doc) -> list[dict[str, Any]]:
    return [fault for sentence in doc._.sentence_scores for fault in sentence["faults"]]


@dataclass(frozen=True)
class CheckFormatter:
    format: str
    keep: bool | None  # the verdict of the passages to print, or None for all
    to_terminal: bool
    colour: bool

    def __call__(self, passages: list[Passage], docs: list[Doc]) -> Output:
        write = {"text": self._text, "jsonl": self._jsonl, "lines": self._line}[self.format]
        verdicts = [not doc.spans["implausible"] for doc in docs]
        lines = [
            write(passage, doc, is_plausible)
            for passage, doc, is_plausible in zip(passages, docs, verdicts, strict=True)
            if self.keep in (None, is_plausible)
        ]
        return Output("".join(lines), {"all": len(docs), "implausible": verdicts.count(False)})

    def _line(self, passage: Passage, doc: Doc, is_plausible: bool) -> str:
        return as_written(passage.line, self.to_terminal)

    def _text(self, passage: Passage, doc: Doc, is_plausible: bool) -> str:
        faults = [] if is_plausible else _faults(doc)
        return verdict_lines(
            passage.text,
            _plausibility(doc),
            is_plausible=is_plausible,
            offsets=[(fault["start"], fault["end"]) for fault in faults],
            reasons=[fault["message"] for fault in faults],
            colour=self.colour,
        )

    def _jsonl(self, passage: Passage, doc: Doc, is_plausible: bool) -> str:
        plausibility = _plausibility(doc)
        faults = [] if is_plausible else _faults(doc)
        spans = [{"text": passage.text[f["start"] : f["end"]], **f} for f in faults]
        return json_line(
            passage,
            plausibility="null" if plausibility is None else f"{plausibility:.7g}",
            is_plausible="true" if is_plausible else "false",
            spans=to_json(spans) if spans else "[]",
        )
