"""The quick tokenizer. spaCy's own loop does the cutting; only its caching and searching differ."""

import re
from itertools import pairwise
from typing import Any

import numpy as np
from spacy.attrs import NORM, ORTH, SPACY
from spacy.language import Language
from spacy.tokenizer import Tokenizer
from spacy.tokens import Doc
from spacy.vocab import Vocab

from ..errors import SpacyHmmError
from . import REGISTERED_NAME
from .lexemes import quicken_lexemes
from .patterns import reach_of

# A chunk is the text between two runs of whitespace. A cached one takes about 300 bytes.
CACHED_CHUNKS = 250_000
# For text from anywhere: spaCy's time grows with the square of a chunk's length.
LONGEST_CHUNK = 1000

# In the order of Tokenizer's arguments.
_SETTINGS = (
    *("rules", "prefix_search", "suffix_search", "infix_finditer"),
    *("token_match", "url_match", "faster_heuristics"),
)
_MISSES_BEFORE_CACHING = 3
_LONGEST_COUNTED = 40


class QuickTokenizer(Tokenizer):  # type: ignore[misc]
    """A `Tokenizer` that caches more chunks, and seeks affixes only where its rules can match."""

    def __init__(
        self,
        vocab: Vocab,
        *settings: Any,
        max_cache_size: int = CACHED_CHUNKS,
        longest_chunk: int | None = None,
        **named_settings: Any,
    ) -> None:
        self._misses: dict[int, int] = {}  # by the hash of the string
        self._suffix_reach = self._infix_reach = reach_of(None)
        self.longest_chunk = longest_chunk
        super().__init__(vocab, *settings, max_cache_size=max_cache_size, **named_settings)

    @classmethod
    def like(cls, model: Tokenizer, vocab: Vocab, **options: Any) -> "QuickTokenizer":
        """A tokenizer with the special cases and affix rules of `model`."""
        quicken_lexemes(vocab)
        return cls(vocab, *(getattr(model, name) for name in _SETTINGS), **options)

    def __reduce__(self) -> tuple[Any, ...]:
        settings = [getattr(self, name) for name in _SETTINGS]
        options = {"max_cache_size": self.max_cache_size, "longest_chunk": self.longest_chunk}
        return type(self), (self.vocab, *settings), (None, options)

    def __setattr__(self, name: str, value: Any) -> None:
        # First, because spaCy's setters tokenise the special cases again.
        if name == "suffix_search":
            self._suffix_reach = reach_of(value)
        elif name == "infix_finditer":
            self._infix_reach = reach_of(value)
        elif name == "longest_chunk" and value is not None and value < 1:
            raise SpacyHmmError(f"longest_chunk is {value}. Give 1 or more, or None for no limit.")
        super().__setattr__(name, value)

    def __call__(self, string: str) -> Doc:
        longest = self.longest_chunk
        if longest is None or len(string) <= longest:
            return super().__call__(string)  # type: ignore[no-any-return]
        cuts = [match.end() for match in re.finditer(rf"\S{{{longest}}}(?=\S)", string)]
        tokenise = super().__call__
        docs = [tokenise(string[start:end]) for start, end in pairwise([0, *cuts, len(string)])]
        return _joined(docs) if cuts else docs[0]

    def _flush_cache(self) -> None:
        self._misses.clear()
        super()._flush_cache()

    def find_prefix(self, string: str) -> int:
        """spaCy asks this first of every chunk that it has not cached, so misses are counted here.

        It stops caching for the rest of a text at the first special case, such as a line end or
        "don't". A chunk that keeps missing is therefore shown to it alone, once.
        """
        if len(string) <= _LONGEST_COUNTED:
            misses, key = self._misses, hash(string)
            count = misses.get(key, 0) + 1
            if count < _MISSES_BEFORE_CACHING:
                if len(misses) < self.max_cache_size:
                    misses[key] = count
            elif count == _MISSES_BEFORE_CACHING and not self.vocab.in_memory_zone:
                misses[key] = count
                super().__call__(string)
        match = self.prefix_search and self.prefix_search(string)
        return match.end() - match.start() if match else 0

    def find_suffix(self, string: str) -> int:
        if self._suffix_reach is None:
            return super().find_suffix(string)  # type: ignore[no-any-return]
        skipped, repeated, width = self._suffix_reach
        rest = len(string.lstrip(skipped))
        if not rest:
            return 0
        start = len(string) - rest
        if rest > width:
            start = max(start, len(string.rstrip(repeated)) - width)
        match = self.suffix_search(string, start)
        return len(match[0]) if match else 0

    def find_infix(self, string: str) -> Any:
        if self._infix_reach is None:
            return super().find_infix(string)
        rest = len(string.lstrip(self._infix_reach.skipped))
        return list(self.infix_finditer(string, len(string) - rest)) if rest else []


def _joined(docs: list[Doc]) -> Doc:
    """Unlike `Doc.from_docs`, this starts no sentence where two Docs meet."""
    orths, spaces, norms = np.concatenate([doc.to_array([ORTH, SPACY, NORM]) for doc in docs]).T
    return Doc(docs[0].vocab, orths.tolist(), spaces.tolist()).from_array([NORM], norms)


def is_rule_based(tokenizer: object) -> bool:
    """Whether this is spaCy's rule-based tokenizer. Someone else's subclass may do anything."""
    return type(tokenizer) in (Tokenizer, QuickTokenizer)


def use_quick_tokenizer(nlp: Language, *, longest_chunk: int | None = None) -> None:
    """Give `nlp` the quick tokenizer, with the special cases and affix rules that it has now.

    The tokens stay the same, and a saved pipeline loads with the quick tokenizer. Any other kind
    of tokenizer, such as the Japanese one, is left as it is.

    longest_chunk: a run of more characters than this without whitespace is first cut into pieces
        of this length, so that any text takes linear time. Only the tokens of such runs can differ
        from spaCy's. For text from anywhere, give LONGEST_CHUNK.
    """
    tokenizer = nlp.tokenizer
    if not is_rule_based(tokenizer):
        return
    if isinstance(tokenizer, QuickTokenizer):
        tokenizer.longest_chunk = longest_chunk
    else:
        nlp.tokenizer = QuickTokenizer.like(tokenizer, nlp.vocab, longest_chunk=longest_chunk)
    nlp.config["nlp"]["tokenizer"] = {
        "@tokenizers": REGISTERED_NAME,
        "longest_chunk": longest_chunk,
    }
