"""Results live in one packed record a Doc, and extensions read them from there."""

import warnings
from collections.abc import Callable
from typing import Any, Generic, TypeVar
from weakref import WeakKeyDictionary

from spacy.tokens import Doc, Span, Token

Unpacked = TypeVar("Unpacked")


class Records(Generic[Unpacked]):
    """One kind of record: plain values in `doc.user_data`, unpacked once for many reads.

    Write with `doc.user_data[records.key] = record`. `unpack` gives None for a record that does
    not fit the Doc.
    """

    def __init__(self, name: str, unpack: Callable[[Doc, Any], Unpacked | None]) -> None:
        # spaCy's key for a Doc extension, which `Doc.from_docs` knows to leave out.
        self.key: Any = ("._.", name, None, None)
        self._unpack = unpack
        self._unpacked: WeakKeyDictionary[Doc, tuple[Any, int, Unpacked | None]]
        self._unpacked = WeakKeyDictionary()

    def read(self, doc: Doc, *, afresh: bool = False) -> Unpacked | None:
        """The unpacked record. Pass `afresh` on a sign that the tokens have changed."""
        record = doc.user_data.get(self.key)
        if record is None:
            return None
        known = self._unpacked.get(doc)
        if afresh or known is None or known[0] is not record or known[1] != len(doc):
            known = self._unpacked[doc] = (record, len(doc), self._unpack(doc, record))
        return known[2]


def add_extension(owner: type[Doc | Span | Token], name: str, getter: Callable[[Any], Any]) -> None:
    """Register a getter, unless another package has taken the name."""
    existing = owner.get_extension(name)
    if existing is None:
        owner.set_extension(name, getter=getter)
    elif not getattr(existing[2], "__module__", "").startswith("spacy_hmm."):
        warnings.warn(
            f"{owner.__name__}._.{name} belongs to other code, so spacy-hmm leaves it alone. For "
            f"spacy-hmm's value, call {owner.__name__}.remove_extension({name!r}) first.",
            stacklevel=2,
        )
