"""The n-gram language model that users hold."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import storage
from ..errors import SpacyHmmError
from ..sequences import Words, as_sequences
from ..storage import Stored, require
from ..text import StrPath
from .exact import ExactRule
from .scoring import Scores
from .trie import KIND, Trie
from .vocabulary import UNKNOWN, Vocabulary

# What KenLM gives an unknown word when the model has no <unk>.
_MISSING_UNKNOWN_LOG10 = -100.0


class NgramModel:
    """Interpolated modified Kneser-Ney counts, or the probabilities of an ARPA file."""

    def __init__(self, stored: Stored) -> None:
        self.stored = stored
        self.trie = Trie(stored)
        self.order = self.trie.order
        self.sizes = self.trie.sizes  # n-grams of each order; <s> and </s> share one unigram
        self.has_counts = self.trie.has_counts  # False for a model from an ARPA file
        self.vocabulary = Vocabulary(stored.part("vocabulary"))
        require(len(self.vocabulary) == self.sizes[0], "the words do not fit the unigrams")
        self._exact = ExactRule(stored.part("exact")) if "exact" in stored.parts else None

    def __reduce__(self) -> tuple[Any, ...]:
        return NgramModel, (self.stored,)

    def __repr__(self) -> str:
        return f"<NgramModel of order {self.order} with {sum(self.sizes):,} n-grams>"

    @property
    def exact(self) -> ExactRule:
        """The zero-product rule over the same corpus."""
        if self._exact is None:
            cause = (
                "the input of these tables had no trigrams of words"
                if self.has_counts
                else "an ARPA model holds only probabilities"
            )
            raise SpacyHmmError(
                f'The "exact" rule needs trigram counts, and {cause}. Use method="ngram", or build '
                "tables from text or from trigram count files with `spacy-hmm build-ngrams`."
            )
        return self._exact

    def word_ids(self, words: Sequence[str]) -> NDArray[np.int32]:
        """Ids of normalised words, without regard to case if the model is uncased.

        The empty word is BOUNDARY, and a word that the model lacks is UNKNOWN.
        """
        return self.vocabulary.ids(words)

    def score_sequence(self, ids: NDArray[np.int32]) -> Scores:
        """Score flat word ids. A BOUNDARY is scored as </s>, and then acts as <s>.

        If an ARPA model has no <unk>, an unknown word is as likely as its rarest word.
        """
        return self.trie.score(np.array(ids, np.int32))

    def word_scores(self, words: Sequence[str]) -> NDArray[np.float32]:
        """The log10 probability of each word of a sentence and of its end, as KenLM gives them."""
        if isinstance(words, str):
            raise SpacyHmmError(f"Give a list of words, such as {words.split()[:5]}, not a string.")
        ids = self.vocabulary.ids_as_written(["", *filter(None, words), ""])
        log10 = self.trie.score(ids).log10
        if not self.trie.lists_unknown:
            log10[ids == UNKNOWN] += _MISSING_UNKNOWN_LOG10 - self.trie.entries[UNKNOWN]["value"]
        return log10[1:]

    def score(self, words: Sequence[str]) -> float:
        """The log10 probability of a sentence with both boundaries, as KenLM gives it."""
        return float(self.word_scores(words).sum(dtype=np.float64))

    @classmethod
    def from_sentences(cls, sentences: Iterable[Sequence[str]], **settings: Any) -> "NgramModel":
        """Estimate a model from lists of words, with the settings of `from_sequences`."""
        return cls.from_sequences(as_sequences(sentences), **settings)

    @classmethod
    def from_sequences(
        cls,
        shards: Iterable[Words],
        *,
        order: int | None = None,
        lowercase: bool | None = None,
        min_counts: int | Sequence[int] = 1,
        max_bytes: int | None = None,
        memory: int = 1 << 30,
        base: "NgramModel | None" = None,
    ) -> "NgramModel":
        """Estimate a model from shards of text. `build.tables.Settings` explains the settings.

        base: a model made from counts, to which the text is added. Unless it was pruned, the result
            is the model of both corpora together. Its order and case are the defaults, and stay.
        """
        from .build.tables import Settings, build_tables  # scoring needs none of it

        if order is None:
            order = base.order if base else Settings.order
        if lowercase is None:
            lowercase = base.vocabulary.lowercased if base else False
        settings = Settings(order, bool(lowercase), min_counts, max_bytes, memory)
        return cls(build_tables(shards, settings, base.stored if base else None))

    @classmethod
    def from_arpa(cls, path: StrPath, *, encoding: str | None = None) -> "NgramModel":
        """Read an ARPA file, which may be compressed."""
        from .arpa.reader import read_arpa

        return cls(read_arpa(path, encoding))

    def to_arpa(self, path: StrPath) -> None:
        """Write an ARPA file, all or nothing, compressed if its name ends in .gz, .bz2 or .xz."""
        from .arpa.writer import write_arpa

        write_arpa(self.stored, path)

    @classmethod
    def from_disk(cls, path: StrPath, *, verify: bool = True) -> "NgramModel":
        """Memory-map the tables in a folder. `verify` reads them once, for their checksums."""
        return cls(storage.load(path, KIND, verify=verify))

    def to_disk(self, path: StrPath) -> None:
        storage.save(self.stored, path)

    @classmethod
    def from_bytes(cls, data: bytes) -> "NgramModel":
        return cls(storage.from_bytes(data, KIND))

    def to_bytes(self) -> bytes:
        return storage.to_bytes(self.stored)
