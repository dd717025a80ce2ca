"""Annotated files of any supported format, as Docs.

A format is a module whose `parse_...` turns lines into Sentences, and a case in `_read_sentences`.
"""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby, islice
from pathlib import Path

from spacy.tokens import Doc, DocBin
from spacy.vocab import Vocab

from ..errors import InputError, SpacyHmmError
from ..text import StrPath, expand, format_suffix, open_binary, read_lines, replacing, source_name
from .annotated import Sentence, make_doc
from .columns import parse_columns
from .conllu import parse_conllu
from .slashed import is_slashed, parse_slashed

_SAMPLE_LINES = 200
_CONLLU_LINE = re.compile(r"1(-[0-9]+)?(\t[^\t]*){9}\s*")


def read_treebank(
    path: StrPath | Sequence[StrPath],
    vocab: Vocab,
    *,
    sentences_per_doc: int = 1,
    paragraphs: bool = False,
    syntactic_words: bool = False,
    encoding: str | None = None,
) -> Iterator[Doc]:
    """Gold Docs from CoNLL-U, `word/TAG` lines, columns or `.spacy`: any files or folders.

    With `paragraphs`, a Doc also ends where CoNLL-U has `# newpar` or `# newdoc`.

    A CoNLL-U multiword token keeps its real text. It is split where its words spell it ("do" +
    "n't"). Otherwise (Portuguese "do", of "de" + "o") it stays one token, as a tokenizer leaves
    it, with its main word's tags and all its words' features; `syntactic_words` gives "de" and
    "o" instead. The Docs of a `.spacy` file come as they were saved.
    """
    if sentences_per_doc < 1:
        raise SpacyHmmError(f"sentences_per_doc is {sentences_per_doc}, but must be 1 or more.")
    for file in expand([path] if isinstance(path, str | os.PathLike) else path):
        if format_suffix(file) == ".spacy":
            yield from _read_docbin(file, vocab)
            continue
        sentences = _read_sentences(file, syntactic_words, encoding)
        groups = _groups(sentences if paragraphs else filter(None, sentences), sentences_per_doc)
        if (first := next(groups, None)) is None:
            raise InputError(source_name(file), None, "the file holds no sentences")
        yield from (make_doc(vocab, group) for group in chain([first], groups))


def _groups(sentences: Iterable[Sentence], most: int) -> Iterator[list[Sentence]]:
    for has_words, paragraph in groupby(sentences, bool):
        while has_words and (group := list(islice(paragraph, most))):
            yield group


def _read_sentences(
    path: StrPath, syntactic_words: bool, encoding: str | None
) -> Iterator[Sentence]:
    name = source_name(path)
    rest = read_lines(path, encoding=encoding)
    head = list(islice(rest, _SAMPLE_LINES))
    lines = chain(head, rest)
    sample = [line for line in head if line.strip() and not line.startswith("# ")]
    if format_suffix(path) == ".conllu" or any(map(_CONLLU_LINE.fullmatch, sample)):
        return parse_conllu(lines, name, syntactic_words=syntactic_words)
    if 2 * sum(map(is_slashed, sample)) > len(sample):
        return parse_slashed(lines, name)
    return parse_columns(lines, name, sample)


def _read_docbin(path: StrPath, vocab: Vocab) -> Iterator[Doc]:
    with open_binary(path) as stream:
        data = stream.read()
    try:
        yield from DocBin(store_user_data=True).from_bytes(data).get_docs(vocab)
    except (ValueError, KeyError, TypeError, IndexError, AssertionError):
        cause = "this is not a whole DocBin file; convert the treebank again"
        raise InputError(source_name(path), None, cause) from None


def write_docs(docs: Iterable[Doc], path: Path) -> int:
    """Write a `.spacy` file, all or nothing, and return the number of its words."""
    docbin = DocBin(docs=docs)
    with replacing(path) as staged:
        docbin.to_disk(staged)
    return sum(map(len, docbin.tokens))
