"""Tagged Docs as text.

A Python step for each token would cost more than tagging does. So each format is a few columns of
strings, spelt once for each distinct value, which are joined in one call.
"""

from collections.abc import Callable
from functools import lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from spacy.attrs import IDX, LEMMA, MORPH, POS, TAG
from spacy.tokens import Doc

from ..corpora.passages import Passage
from ..drawing.lettering import display_width, printable
from ..pipeline.batch import FIRST_EXTRA_COLUMN, Batch, WordCache
from ..words import SPACY_COLUMN, compose
from .printing import Output, json_line, to_json

Strings = NDArray[Any]
Analysis = Callable[[str, str, str], str]  # from a token's TAG, POS and MORPH

_ANALYSIS_COLUMNS = slice(FIRST_EXTRA_COLUMN, FIRST_EXTRA_COLUMN + 3)
_OFFSET_COLUMN = FIRST_EXTRA_COLUMN + 3
_LEMMA_COLUMN = FIRST_EXTRA_COLUMN + 4
# They hash an analysis to one number, since finding distinct rows is far slower.
_MIXERS = np.array([1, 0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F], np.uint64)
_REMEMBERED_WORDS = 1 << 16
_WORD_WIDTH = 18
_MORPH_WIDTH = 54


class _Tokens:
    """The tokens of a batch that are not whitespace."""

    def __init__(self, batch: Batch[Any]) -> None:
        is_word = batch.tokens >= 0
        positions = np.flatnonzero(is_word)
        self.indices = batch.tokens[positions]
        self.columns = batch.columns[self.indices]
        self.ends_sentence = ~is_word[positions + 1]
        self.sentence_starts = np.flatnonzero(~is_word[positions - 1])
        self.doc_starts = np.searchsorted(self.indices, batch.doc_starts)

    def __len__(self) -> int:
        return len(self.indices)


class _Format(NamedTuple):
    write: Callable[[_Tokens, list[Passage]], str]
    spell_word: Callable[[str], str]
    spell_lemma: Callable[[str], str]


def _choose(condition: NDArray[np.bool_], if_true: str, if_false: str) -> Strings:
    return np.array([if_false, if_true], object)[condition.view(np.uint8)]


def _spell_each(numbers: NDArray[Any], spell: Callable[[int], str]) -> Strings:
    distinct, inverse = np.unique(numbers, return_inverse=True)
    return np.array(list(map(spell, distinct.tolist())), object)[inverse]


def _pieces(*columns: Any) -> list[str]:
    """The columns' strings, row by row."""
    table = np.empty((len(columns[0]), len(columns)), object)
    for index, column in enumerate(columns):
        table[:, index] = column
    pieces: list[str] = table.ravel().tolist()
    return pieces


def _pad(word: str) -> str:
    word = printable(word)
    return word + " " * (_WORD_WIDTH - display_width(word))


def _json_analysis(tag: str, pos: str, morph: str) -> str:
    return ", " + to_json({"tag": tag, "pos": pos, "morph": morph})[1:-1]


def _conllu_cell(text: str) -> str:
    return printable(compose(text)) or "_"


class TagFormatter:
    def __init__(self, format: str, aligned: bool) -> None:
        self._format, self._aligned = format, aligned
        self._strings: Any = None  # those of the Docs at hand
        self._reader = WordCache(lambda words: (), [TAG, POS, MORPH, IDX, LEMMA])
        formats = {
            "table": _Format(
                self._table, _pad if aligned else printable, lambda lemma: printable(lemma) or "_"
            ),
            "slash": _Format(self._slash, lambda word: printable(word).replace(" ", "_"), str),
            "jsonl": _Format(
                self._jsonl,
                lambda word: '{"text": ' + to_json(word),
                lambda lemma: f', "lemma": {to_json(lemma)}}}, ',
            ),
            "conllu": _Format(self._conllu, _conllu_cell, lambda lemma: "\t" + _conllu_cell(lemma)),
        }
        self._write, word, lemma = formats[format]
        self._word = lru_cache(_REMEMBERED_WORDS)(lambda key: word(self._strings[key]))
        self._lemma = lru_cache(_REMEMBERED_WORDS)(lambda key: lemma(self._strings[key]))

    def __reduce__(self) -> tuple[Any, ...]:
        return TagFormatter, (self._format, self._aligned)

    def __call__(self, passages: list[Passage], docs: list[Doc]) -> Output:
        if not docs:
            return Output("", {})
        self._strings = docs[0].vocab.strings
        return Output(self._write(_Tokens(self._reader.read(docs)), passages), {"all": len(docs)})

    def _words(self, tokens: _Tokens) -> Strings:
        return _spell_each(tokens.columns[:, 0], self._word)

    def _lemmas(self, tokens: _Tokens) -> Strings:
        return _spell_each(tokens.columns[:, _LEMMA_COLUMN], self._lemma)

    def _analyses(self, tokens: _Tokens, spell: Analysis) -> Strings:
        analyses = tokens.columns[:, _ANALYSIS_COLUMNS]
        distinct, inverse = np.unique(analyses @ _MIXERS, return_inverse=True)
        examples = np.empty((len(distinct), 3), np.uint64)
        examples[inverse] = analyses
        names = ([self._strings[key] for key in keys] for keys in examples.tolist())
        spelt = [spell(tag, pos, morph.strip("_")) for tag, pos, morph in names]
        return np.array(spelt, object)[inverse]

    def _table(self, tokens: _Tokens, passages: list[Passage]) -> str:
        def spell(tag: str, pos: str, morph: str) -> str:
            if self._aligned:
                return printable(f" {tag:<6} {pos:<6} {morph:<{_MORPH_WIDTH}} ")
            return printable(f"\t{tag or '_'}\t{pos or '_'}\t{morph or '_'}\t")

        ends = _choose(tokens.ends_sentence, "\n\n", "\n")
        analyses = self._analyses(tokens, spell)
        return "".join(_pieces(self._words(tokens), analyses, self._lemmas(tokens), ends))

    def _slash(self, tokens: _Tokens, passages: list[Passage]) -> str:
        tags = self._analyses(tokens, lambda tag, pos, _: printable(f"/{tag or pos or '_'}"))
        return "".join(_pieces(self._words(tokens), tags, _choose(tokens.ends_sentence, "\n", " ")))

    def _jsonl(self, tokens: _Tokens, passages: list[Passage]) -> str:
        columns = (
            self._words(tokens),
            _spell_each(tokens.columns[:, _OFFSET_COLUMN], ', "start": {}'.format),
            self._analyses(tokens, _json_analysis),
            self._lemmas(tokens),
        )
        pieces = _pieces(*columns)
        bounds = (tokens.doc_starts * len(columns)).tolist()
        return "".join(
            json_line(passage, tokens=f"[{''.join(pieces[start:end])[:-2]}]")
            for passage, (start, end) in zip(passages, pairwise(bounds), strict=True)
        )

    def _conllu(self, tokens: _Tokens, passages: list[Passage]) -> str:
        def spell(tag: str, pos: str, morph: str) -> str:
            # spaCy puts NumType before Number, and Universal Dependencies ignores case.
            morph = "|".join(sorted(morph.split("|"), key=str.lower))
            return printable(f"\t{pos or '_'}\t{tag or '_'}\t{morph or '_'}\t_\t_\t_\t")

        # A word is also followed by a space where whitespace was dropped, or its passage ends.
        spaced = (tokens.columns[:, SPACY_COLUMN] > 0) | (np.diff(tokens.indices, append=-1) != 1)
        spaced[tokens.doc_starts[tokens.doc_starts > 0] - 1] = True
        starts = tokens.sentence_starts
        bounds = np.append(starts, len(tokens))
        word_ids = np.arange(len(tokens)) - np.repeat(starts, np.diff(bounds)) + 1
        words = self._words(tokens)
        text = _pieces(words, _choose(spaced, " ", ""))
        rows = _pieces(
            _spell_each(word_ids, "{}\t".format),
            words,
            self._lemmas(tokens),
            self._analyses(tokens, spell),
            _choose(spaced, "_\n", "SpaceAfter=No\n"),
        )
        docs = np.searchsorted(tokens.doc_starts, starts, "right") - 1
        in_doc = np.arange(len(docs)) - np.searchsorted(docs, docs) + 1
        # `text` has two pieces for each token, and `rows` has five.
        sentences = np.stack([docs, in_doc, starts, bounds[1:]], axis=1).tolist()
        return "".join(
            [
                f"# sent_id = {passages[doc].number}-{count}\n"
                f"# text = {''.join(text[2 * start : 2 * end - 1])}\n"
                f"{''.join(rows[5 * start : 5 * end])}\n"
                for doc, count, start, end in sentences
            ]
        )
