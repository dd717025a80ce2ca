"""Tagged text in columns, with one token a line."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice, tee

from spacy.glossary import GLOSSARY

from ..errors import InputError
from .annotated import (
    NO_FEATURES,
    UNIVERSAL_TAGS,
    Sentence,
    Word,
    check_features,
    with_universal_tags,
)
from .tables import Row, read_rows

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
# The universal, Penn and TIGER tags. The glossary's dependency labels are in lower case.
_KNOWN_TAGS = frozenset(filter(str.isupper, GLOSSARY))
_MOST_USUAL_TAGS = 60


def parse_columns(lines: Iterable[str], name: str, sample: list[str]) -> Iterator[Sentence]:
    """A token and its tag on each line, and a blank line after each sentence.

    Further columns are ignored unless a header names them. The separator is the one that suits
    most of `sample`, the file's first lines.
    """
    separator = max(_SEPARATORS, key=lambda mark: sum(mark in line.strip() for line in sample))
    rows = read_rows(lines, separator, name)
    first = next((row for row in rows if not _is_break(row) and not _is_comment(row, 2)), None)
    if first is None:
        return iter(())
    if headings := _named_headings(first):
        return with_universal_tags(_sentences(rows, headings, first.cells, name))
    headings = _default_headings(first, name)
    ahead, sentences = tee(_sentences(chain([first], rows), headings, None, name))
    _check_column_order(list(islice(chain.from_iterable(ahead), len(sample))), name)
    return with_universal_tags(sentences)


def _is_break(row: Row) -> bool:
    return not any(row.cells) or row.cells[0] == "-DOCSTART-"


def _is_comment(row: Row, columns: int) -> bool:
    """With the right number of columns, it is the token "#"."""
    return row.text.startswith("# ") and len(row.cells) != columns


def _named_headings(row: Row) -> list[str] | None:
    """What each column holds, if this row is a header."""
    headings = [_HEADINGS.get(cell.lower(), "") for cell in row.cells]
    if "text" not in headings or not {"tag", "pos"} & set(headings):
        return None
    if "tag" not in headings:
        headings[headings.index("pos")] = "tag"
    return headings


def _default_headings(row: Row, name: str) -> list[str]:
    cells = row.cells
    if len(cells) < 2 or not cells[1]:
        cause = (
            "this is neither CoNLL-U, word/TAG pairs, a header, nor a token and its tag; "
            "remove any title above the table, and give each token a tag"
        )
        raise InputError(name, row.number, cause)
    if len(cells) > 2 and cells[0] in ("0", "1"):
        raise InputError(name, row.number, f"the first column seems to count; {_ADD_A_HEADER}")
    return ["text", "tag"] + [""] * (len(cells) - 2)


def _check_column_order(words: list[Word], name: str) -> None:
    """Without a header, only the cells can show that the columns are not word and then tag."""
    lettered = [word for word in words if word.tag and any(map(str.isalpha, word.text))]
    swapped = [word for word in lettered if _tag_likeness(word.text) > _tag_likeness(word.tag)]
    if 2 * len(swapped) > len(lettered):
        cause = (
            "the word and tag columns seem to be swapped, which would make "
            f"{swapped[0].tag[:20]!r} the tag of {swapped[0].text[:20]!r}; {_ADD_A_HEADER}"
        )
        raise InputError(name, None, cause)
    tags = len({word.tag for word in words})
    if tags > _MOST_USUAL_TAGS and tags > 0.85 * len({word.text for word in words}):
        cause = f"the tag column seems to hold words or lemmas; {_ADD_A_HEADER}"
        raise InputError(name, None, cause)


def _tag_likeness(cell: str) -> int:
    return cell.isupper() + (cell.upper() in _KNOWN_TAGS)


def _sentences(
    rows: Iterable[Row], headings: list[str], header: list[str] | None, name: str
) -> Iterator[Sentence]:
    sentence: Sentence = []
    sentence_id = None
    for row in rows:
        # The header comes again where files were joined.
        if _is_break(row) or row.cells == header:
            if sentence:
                yield sentence
            sentence = []
            continue
        if _is_comment(row, len(headings)):
            continue
        if len(row.cells) != len(headings):
            cause = f"the lines above have {len(headings)} columns, but this has {len(row.cells)}"
            raise InputError(name, row.number, cause)
        fields = dict(zip(headings, row.cells, strict=True))
        if sentence and fields.get("sentence") not in (None, "", sentence_id):
            yield sentence
            sentence = []
        sentence_id = fields.get("sentence") or sentence_id
        sentence.append(_word(fields, name, row.number))
    if sentence:
        yield sentence


def _word(fields: dict[str, str], name: str, number: int) -> Word:
    tag, pos, lemma = (
        "" if fields.get(key, "_") == "_" else fields[key] for key in ("tag", "pos", "lemma")
    )
    morph = fields.get("morph", "")
    if not fields["text"]:
        raise InputError(name, number, "the token is empty; to end a sentence, empty the whole row")
    if "\n" in fields["text"] + tag:
        raise InputError(name, number, 'a quote is left open; CSV writes the token " as """"')
    if pos and pos not in UNIVERSAL_TAGS:
        cause = f"{pos[:20]!r} is no universal POS tag; other tag sets go in the column 'tag'"
        raise InputError(name, number, cause)
    if morph not in ("", NO_FEATURES):
        check_features(morph, name, number)
    return Word(fields["text"], tag=tag, pos=pos, morph=morph, lemma=lemma)
