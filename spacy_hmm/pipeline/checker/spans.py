"""The words at fault as spans, which stay on their words when tokens are merged or split."""

import struct
from contextlib import suppress

import srsly
from spacy.tokens import Doc, Span, SpanGroup

SPANS_KEY = "implausible"

# A span in `SpanGroup.to_bytes`: id, kb_id, label, start, end, start_char and end_char.
_SAVED_SPAN = struct.Struct(">QQQllll")


def realign(group: SpanGroup) -> None:
    """Put each span on the tokens that now hold its characters.

    spaCy leaves a span's token indices as they were, and cannot read one that is past the end.
    """
    doc = group.doc
    for index, saved in enumerate(srsly.msgpack_loads(SpanGroup.to_bytes(group))["spans"]):
        span_id, kb_id, label, _, _, start, end = _SAVED_SPAN.unpack(saved)
        span = doc.char_span(start, end, label, kb_id, alignment_mode="expand", span_id=span_id)
        if span is not None:
            group[index] = span  # type: ignore[index]


class FaultSpans(SpanGroup):
    """A SpanGroup that realigns itself when it is read or saved."""

    def __getitem__(self, index: int) -> Span:
        with suppress(IndexError):
            span = super().__getitem__(index)
            if (span[0].idx, span[-1].idx + len(span[-1])) == (span.start_char, span.end_char):
                return span
        realign(self)
        return super().__getitem__(index)

    def to_bytes(self) -> bytes:
        realign(self)
        return super().to_bytes()

    def copy(self, doc: Doc | None = None) -> "FaultSpans":
        copied = super().copy(doc)
        return FaultSpans(copied.doc, name=copied.name, attrs=copied.attrs, spans=copied)
