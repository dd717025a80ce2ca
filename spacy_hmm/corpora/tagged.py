"""Tagged text without trees: `word/TAG` lines, and columns with one token a line."""

import csv
from collections.abc import Iterable, Iterator
from itertools import chain, islice, tee

from ..errors import InputError
from .annotated import NO_FEATURES, UNIVERSAL_TAGS, Sentence, Word, is_feature_list
from .records import split_unquoting

_SEPARATORS = ("\t", " ", ",", ";", "|")
_ADD_A_HEADER = "make the first row a header that names the word and tag columns"
_HEADINGS = {
    **dict.fromkeys(["word", "words", "token", "tokens", "form", "text"], "text"),
    **dict.fromkeys(["tag", "tags", "xpos", "label", "pos_tag", "pos tag"], "tag"),
    **dict.fromkeys(["pos", "upos"], "pos"),
    **dict.fromkeys(["morph", "feats"], "morph"),
    **dict.fromkeys(["sentence", "sentence_id", "sent_id", "sentence #"], "sentence"),
    "lemma": "lemma",
}


def is_slashed(line: str) -> bool:
    """Whether most of the line's items are written `word/TAG`."""
    items = line.split()
    return 2 * sum("/" in item[1:-1] for item in items) > len(items)


def parse_slashed(lines: Iterable[str], name: str) -> Iterator[Sentence]:
    """One sentence a line. The tag follows the last slash, so a word may hold slashes."""
    numbered = ((number, line.split()) for number, line in enumerate(lines, 1))
    return _with_universal_tags(
        [_slashed_word(item, name, number) for item in items] for number, items in numbered if items
    )


def _slashed_word(item: str, name: str, number: int) -> Word:
    text, _, tag = item.rpartition("/")
    if not text or not tag:
        cause = f"{item[:40]!r} is not written word/TAG; write word/_ for a word without a tag"
        raise InputError(name, number, cause)
    # The Penn Treebank writes a slash inside a word as \/.
    return Word(text.replace("\\/", "/"), tag=tag if tag != "_" else "")


def parse_columns(lines: Iterable[str], name: str, sample: list[str]) -> Iterator[Sentence]:
    """A token and its tag on each line, and a blank line after each sentence.

    Further columns are ignored unless a header names them. The separator is the one that suits
    most of `sample`, the file's first lines.
    """
    separator = max(_SEPARATORS, key=lambda mark: sum(mark in line.strip() for line in sample))
    ahead, sentences = tee(_column_sentences(lines, name, separator))
    _check_tags_are_few(list(islice(chain.from_iterable(ahead), len(sample))), name)
    return _with_universal_tags(sentences)


def _check_tags_are_few(words: list[Word], name: str) -> None:
    tags = len({word.tag for word in words})
    if tags > 60 and tags > 0.85 * len({word.text for word in words}):
        cause = f"the tag column seems to hold words or lemmas; {_ADD_A_HEADER}"
        raise InputError(name, None, cause)


def _column_sentences(lines: Iterable[str], name: str, separator: str) -> Iterator[Sentence]:
    headings: list[str] = []
    header: list[str] = []
    sentence: Sentence = []
    sentence_id = None
    for number, line in enumerate(lines, 1):
        cells = _cells(line, separator, name, number)
        if not any(cells) or cells[0] == "-DOCSTART-" or cells == header:
            if sentence:
                yield sentence
            sentence = []
            continue
        if line.startswith("# ") and len(cells) != (len(headings) or 2):
            continue
        if not headings:
            headings = [_HEADINGS.get(cell.lower(), "") for cell in cells]
            if "text" in headings and {"tag", "pos"} & set(headings):
                header = cells
                if "tag" not in headings:
                    headings[headings.index("pos")] = "tag"
                continue
            headings = _default_headings(cells, name, number)
        if len(cells) != len(headings):
            cause = f"the lines above have {len(headings)} columns, but this has {len(cells)}"
            raise InputError(name, number, cause)
        row = dict(zip(headings, cells, strict=True))
        if sentence and row.get("sentence") not in (None, "", sentence_id):
            yield sentence
            sentence = []
        sentence_id = row.get("sentence") or sentence_id
        sentence.append(_column_word(row, name, number))
    if sentence:
        yield sentence


def _cells(line: str, separator: str, name: str, number: int) -> list[str]:
    if separator == " ":
        return line.split()
    if separator in "\t|":
        cells = split_unquoting(line, separator)
    else:
        try:
            cells = next(csv.reader([line], delimiter=separator, strict=True), [])
        except csv.Error as error:
            raise InputError(name, number, f"this is not valid CSV ({error})") from None
    return [cell.strip() for cell in cells]


def _default_headings(cells: list[str], name: str, number: int) -> list[str]:
    if len(cells) < 2 or not cells[1]:
        cause = "this is neither CoNLL-U, word/TAG pairs, a header, nor a token and its tag"
        raise InputError(name, number, cause)
    if len(cells) > 2 and cells[0] in ("0", "1"):
        cause = f"the first column seems to count; {_ADD_A_HEADER}"
        raise InputError(name, number, cause)
    return ["text", "tag"] + [""] * (len(cells) - 2)


def _column_word(row: dict[str, str], name: str, number: int) -> Word:
    tag, pos, lemma = (
        "" if row.get(key, "_") == "_" else row[key] for key in ("tag", "pos", "lemma")
    )
    morph = row.get("morph", "")
    if not row["text"]:
        raise InputError(name, number, "the token is empty")
    if pos and pos not in UNIVERSAL_TAGS:
        raise InputError(name, number, f"{pos[:20]!r} is no universal POS tag")
    if morph not in ("", NO_FEATURES) and not is_feature_list(morph):
        cause = f"the features {morph[:40]!r} are not written like Case=Nom|Number=Sing"
        raise InputError(name, number, cause)
    return Word(row["text"], tag=tag, pos=pos, morph=morph, lemma=lemma)


def _with_universal_tags(sentences: Iterator[Sentence]) -> Iterator[Sentence]:
    """Where a file's only tags are universal ones, they are its POS too."""
    ahead, sentences = tee(sentences)
    universal = all(not w.tag or w.tag in UNIVERSAL_TAGS for words in ahead for w in words)
    del ahead
    for words in sentences:
        yield [word._replace(pos=word.pos or word.tag) for word in words] if universal else words
