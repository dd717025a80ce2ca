"""Raw text as flat sequences of words, tokenised and split into sentences as a pipeline does it."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from typing import Any, cast

import numpy as np
import spacy
from numpy.typing import NDArray
from spacy.attrs import ORTH, SPACY
from spacy.strings import StringStore
from spacy.tokenizer import Tokenizer
from spacy.tokens import Doc
from spacy.vocab import Vocab

from ..errors import SpacyHmmError
from ..fields import EMPTY_HASH, Fields, example_of_each
from ..kernels.hashing import KeyIndex
from ..sentences.gaps import Text
from ..sentences.model import default_splitter
from ..sequences import Words
from ..storage.strings import unpack_strings
from ..text import Progress, StrPath, expand
from ..tokenizer.quick import LONGEST_CHUNK, QuickTokenizer, is_rule_based
from ..words import lay_out, normalise, word_kinds
from .shards import SHARD_SIZE, text_shards

_RARE_SPACE = re.compile(r"[^\S \n]")
_MOST_CHUNKS = 1 << 19
_CHUNKS_PER_DOC = 20_000


def load_tokenizer(lang: str) -> Callable[[str], Doc]:
    try:
        return spacy.blank(lang).tokenizer
    except ImportError as error:
        raise SpacyHmmError(
            f"spaCy has no tokenizer for {lang!r} here. Give a language code such as en or pt, or "
            f"tokenise the text yourself and use --pretokenized. spaCy says: {error}"
        ) from None


def _tokenises_chunks_alone(tokenizer: Any) -> bool:
    """Whether the text between two spaces always gives the same tokens."""
    return is_rule_based(tokenizer) and not any(
        len(rule.split()) > 1 for rule in tokenizer.rules or ()
    )


def _quick_copy(model: Tokenizer) -> QuickTokenizer:
    """Its bare Vocab spares working out each word's attributes. No use here would hit its cache."""
    return QuickTokenizer.like(model, Vocab(), max_cache_size=0, longest_chunk=LONGEST_CHUNK)


class _ChunkCache:
    """The tokens of each chunk of text between spaces, so that each is tokenised only once."""

    def __init__(self, model: Tokenizer) -> None:
        self.tokenizer = _quick_copy(model)  # its words go with this cache
        self.chunks = KeyIndex(np.array([EMPTY_HASH]))
        self._orths = np.empty(0, np.uint64)
        self._offsets = np.zeros(2, np.int64)  # [chunk + 1] its first token; a line end has none

    def tokenise(
        self, text: str
    ) -> tuple[NDArray[np.uint64], NDArray[np.bool_], NDArray[np.int64]]:
        """Each token's ORTH, whether a space follows it, and the offsets of the lines."""
        fields = Fields.split(_RARE_SPACE.sub(" ", text).encode())
        known = self.chunks.count
        chunks = self.chunks.add(fields.hashes)
        new = np.flatnonzero(chunks >= known)
        examples = new[example_of_each(chunks[new] - known, self.chunks.count - known)]
        self._learn(unpack_strings(fields.spans.take(examples).pack()))

        firsts = self._offsets.take(chunks)
        lengths = self._offsets.take(chunks + 1) - firsts
        ends = np.cumsum(lengths)
        orths = self._orths.take(np.repeat(firsts - ends + lengths, lengths) + np.arange(ends[-1]))
        spaces = np.zeros(len(orths) + 1, bool)
        spaces[ends] = True
        return orths, spaces[1:], np.append(0, ends[chunks == 0])

    def _learn(self, chunks: list[str]) -> None:
        orths, offsets = [self._orths], [self._offsets]
        for start in range(0, len(chunks), _CHUNKS_PER_DOC):
            # Unlike a space, a line end is a token, and keeps special cases from reaching across.
            doc = self.tokenizer("\n".join(chunks[start : start + _CHUNKS_PER_DOC]) + "\n")
            tokens = doc.to_array(ORTH)
            ends = np.flatnonzero(tokens == tokens[-1])
            orths.append(np.delete(tokens, ends))
            offsets.append(offsets[-1][-1] + ends - np.arange(len(ends)))
        self._orths, self._offsets = np.concatenate(orths), np.concatenate(offsets)


class RawTextSplitter:
    """Turns lines of text into normalised words and a flat sequence of their rows.

    Each line is treated as a Doc of its own. One splitter serves one thread.
    """

    def __init__(self, tokenizer: Callable[[str], Doc], most_chunks: int = _MOST_CHUNKS) -> None:
        self._tokenizer = tokenizer
        self._splitter = default_splitter(tokenizer("").vocab.lang)
        self._most_chunks = most_chunks
        self._by_chunk = _tokenises_chunks_alone(tokenizer)
        if is_rule_based(tokenizer) and not self._by_chunk:
            self._tokenizer = _quick_copy(tokenizer)
        self._cache: _ChunkCache | None = None

    def __call__(self, text: str) -> Words:
        if not self._by_chunk:
            return self._split_lines(text.split("\n"))
        if self._cache is None or self._cache.chunks.count > self._most_chunks:
            self._cache = None  # frees the old one first
            self._cache = _ChunkCache(cast(Tokenizer, self._tokenizer))
        return self._as_words(
            *self._cache.tokenise(text + "\n"), self._cache.tokenizer.vocab.strings
        )

    def _split_lines(self, lines: list[str]) -> Words:
        vocab: Any = self._tokenizer("").vocab
        # Outside a memory zone, the pipeline would keep every word. Zones cannot nest.
        with nullcontext() if vocab.in_memory_zone else vocab.memory_zone():
            arrays = [self._tokenizer(line).to_array([ORTH, SPACY]) for line in lines]
            orths, spaces = np.concatenate(arrays).T.copy()
            return self._as_words(
                orths, spaces > 0, np.cumsum([0, *map(len, arrays)]), vocab.strings
            )

    def _as_words(
        self,
        orths: NDArray[np.uint64],
        spaces: NDArray[np.bool_],
        line_starts: NDArray[np.int64],
        strings: StringStore,
    ) -> Words:
        # String 0 is empty, like BOUNDARY.
        index = KeyIndex(np.zeros(1, np.uint64), len(orths) // 16)
        rows = index.add(orths)
        written: list[Any] = list(map(strings.__getitem__, index.keys[: index.count].tolist()))
        starts = np.zeros(len(rows), np.int8)
        self._splitter.split(
            Text(self._splitter.featurize(written), rows, spaces, line_starts), starts
        )
        words = normalise(written)
        return words, lay_out(rows, word_kinds(words), starts, line_starts).sequence


def read_sequences(
    paths: Iterable[StrPath],
    tokenizer: Callable[[str], Doc],
    *,
    shard_size: int = SHARD_SIZE,
    encoding: str | None = None,
    progress: Progress | None = None,
) -> Iterator[Words]:
    """Files or folders of text, a shard of about `shard_size` characters at a time."""
    shards = text_shards(expand(paths), shard_size, encoding, progress)
    return map(RawTextSplitter(tokenizer), shards)
