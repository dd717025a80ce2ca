"""Tagged text in columns, with one token a line."""

import re
from collections.abc import Iterable, Iterator, Sequence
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
from .tables import SEPARATORS, Row, is_row, read_rows, split_line

_ADD_A_HEADER = "make the first row a header that names the word and tag columns"
# What a column holds, by the letters of its heading.
_HEADINGS = {
    "text": re.compile("(word|token|form|wordform|text)s?"),
    "tag": re.compile("(x?postag|tag|xpos|label)s?"),
    "pos": re.compile("u?pos|upostag|parts?ofspeech(tag)?"),
    "morph": re.compile("morph|feats"),
    "lemma": re.compile("lemmas?"),
    "sentence": re.compile("sid|sent(ence)?(id|idx|index|n[or]|num|number)?"),
}
# The columns within which the sentences' numbers may start again.
_SECTION = re.compile("(doc(ument)?|file(name)?|article|chapter|par(a|agraph)?)(id|n[or]|num)?")
_RULE = re.compile(r"\|?:?-{3,}:?(\|:?-{3,}:?)+\|?")  # under a header, as in Markdown
_TWO_EMPTY_CELLS = re.compile(r"^\n(\n|\Z)", re.MULTILINE)  # among cells joined as lines
_PADDED_SEPARATOR = re.compile(r" *([,;|]) *")
# The universal, Penn and TIGER tags. The glossary's dependency labels are in lower case.
_KNOWN_TAGS = frozenset(filter(str.isupper, GLOSSARY))
_MOST_USUAL_TAGS = 60


def parse_columns(lines: Iterable[str], name: str, sample: list[str]) -> Iterator[Sentence]:
    """A token and its tag on each line, and a blank line after each sentence.

    Further columns are ignored unless a header names them. `sample` is the file's first lines.
    """
    separator = _separator(sample)
    rows = read_rows(lines, separator, name)
    first = next((row for row in rows if any(row.cells) and not _is_preamble(row)), None)
    if first is None:
        return iter(())
    if headings := _named_headings(first.cells):
        _check_duplicates(first, headings, name)
        if "sentence" not in headings and "" in headings:
            ahead, rows = tee(rows)
            _check_sentence_column(first.cells, headings, ahead, name)
        return with_universal_tags(_sentences(rows, headings, first.cells, separator, name))
    _check_joined_tags(sample, name)
    headings = _default_headings(first, separator, name)
    start, sentences = tee(_sentences(chain([first], rows), headings, None, separator, name))
    words = list(islice(chain.from_iterable(start), len(sample)))
    if cause := _unknown_header(words) or _wrong_columns(words):
        raise InputError(name, None, cause)
    return with_universal_tags(sentences)


def _separator(sample: list[str]) -> str:
    """The one that makes a header of the first line, or else the one that most lines have."""
    top = next(filter(is_row, sample), "")
    for separator in ["\t"] if "\t" in top.strip() else [*SEPARATORS, " "]:
        if _named_headings(split_line(top, separator)):
            return separator
    lines = [_PADDED_SEPARATOR.sub(r"\1", line.strip()) for line in sample]
    return max(["\t", " ", ",", ";", "|"], key=lambda mark: sum(mark in line for line in lines))


def _is_preamble(row: Row) -> bool:
    return row.cells[0] == "-DOCSTART-" or _is_comment(row, 2)


def _is_comment(row: Row, columns: int) -> bool:
    """With the right number of columns, it is the token "#"."""
    return row.text.startswith("# ") and len(row.cells) != columns


def _letters(cell: str) -> str:
    return "".join(filter(str.isalnum, cell.lower()))


def _heading(cell: str) -> str:
    letters = _letters(cell)
    return next((field for field, names in _HEADINGS.items() if names.fullmatch(letters)), "")


def _named_headings(cells: Sequence[str]) -> list[str] | None:
    """What each column holds, if this row is a header."""
    headings = list(map(_heading, cells))
    if "text" not in headings or not {"tag", "pos"} & set(headings):
        return None
    if "tag" not in headings:
        headings[headings.index("pos")] = "tag"
    return headings


def _check_duplicates(header: Row, headings: list[str], name: str) -> None:
    for field in _HEADINGS:
        same = [cell for cell, each in zip(header.cells, headings, strict=True) if each == field]
        if len(same) > 1:
            cause = f"the columns {same[0]!r} and {same[1]!r} mean the same; rename one"
            raise InputError(name, header.number, cause)


def _check_sentence_column(
    header: Sequence[str], headings: list[str], rows: Iterator[Row], name: str
) -> None:
    """Refuse a table whose sentences are marked only by numbers, in a column of unknown name."""
    table: list[Sequence[str]] = []
    for row in rows:
        if table and not any(row.cells) and any(any(later.cells) for later in rows):
            return
        if len(row.cells) == len(header) and any(row.cells):
            table.append(row.cells)
    for title, heading, cells in zip(header, headings, zip(*table, strict=True), strict=False):
        values = set(cells) - {""}
        if not heading and 1 < len(values) < len(cells) and all(map(_has_digit, values)):
            cause = (
                f"nothing ends a sentence. If the column {title!r} numbers the sentences, rename "
                "it sentence_id; otherwise put an empty row after each sentence"
            )
            raise InputError(name, None, cause)


def _has_digit(cell: str) -> bool:
    return any(map(str.isdigit, cell))


def _check_joined_tags(sample: list[str], name: str) -> None:
    """Refuse lines such as `Owls_NNS hoot_VBP`, whose first two words would pass for columns."""
    starts = [line.split()[:2] for line in sample]
    for mark in "_|\\":
        joined = [two for two in starts if sum(mark in item[1:-1] for item in two) == 2]
        if 2 * len(joined) > len(starts):
            cause = (
                f"{joined[0][0][:40]!r} seems to be a word and its tag; join them with a slash, "
                f"as in word/TAG, or if these are columns, {_ADD_A_HEADER}"
            )
            raise InputError(name, None, cause)


def _default_headings(row: Row, separator: str, name: str) -> list[str]:
    cells = _with_bare_separators(row, 2, separator)
    if len(cells) < 2 or not cells[1]:
        cause = (
            "this is neither CoNLL-U, word/TAG pairs, a header, nor a token and its tag; "
            "remove any title above the table, and give each token a tag"
        )
        raise InputError(name, row.number, cause)
    if len(cells) > 2 and cells[0] in ("0", "1"):
        raise InputError(name, row.number, f"the first column seems to count; {_ADD_A_HEADER}")
    return ["text", "tag"] + [""] * (len(cells) - 2)


def _unknown_header(words: list[Word]) -> str | None:
    """A header in other words shows by a "tag" that no token has, and that looks like none."""
    first, *rest = words
    tags = {word.tag for word in rest}
    if not tags or first.tag in tags or first.tag.upper() in _KNOWN_TAGS:
        return None
    is_named = _heading(first.text) or _heading(first.tag)
    stands_out = first.tag != first.tag.upper() and all(tag == tag.upper() for tag in tags)
    if len(first.tag) < 4 and not _heading(first.tag):
        return None
    if stands_out or (is_named and (not first.tag.isupper() or first.text.isupper())):
        return (
            f"the first row, with {first.text[:20]!r} and {first.tag[:20]!r}, seems to be a "
            "header; name its columns word and tag"
        )
    return None


def _wrong_columns(words: list[Word]) -> str | None:
    """Without a header, only the cells can show that the columns are not word and then tag."""
    lettered = [word for word in words if word.tag and any(map(str.isalpha, word.text))]
    texts, tags = {word.text for word in lettered}, {word.tag for word in lettered}
    swapped = [word for word in lettered if _tag_likeness(word.text) > _tag_likeness(word.tag)]
    if 2 * len(swapped) > len(lettered):
        return (
            "the word and tag columns seem to be swapped, which would make "
            f"{swapped[0].tag[:20]!r} the tag of {swapped[0].text[:20]!r}; {_ADD_A_HEADER}"
        )
    if len(texts) > 1:
        # Such as `The -> DT` and `The: DT`.
        for marks in tags, {word.text[-1] for word in words}:
            if len(marks) == 1 and not any(map(str.isalnum, min(marks))):
                return f"{min(marks)!r} seems to separate the columns; use a tab in its place"
    if len({word.tag for word in words}) > max(
        _MOST_USUAL_TAGS, 0.85 * len({w.text for w in words})
    ):
        return f"the tag column seems to hold words or lemmas; {_ADD_A_HEADER}"
    return None


def _tag_likeness(cell: str) -> int:
    return cell.isupper() + (cell.upper() in _KNOWN_TAGS)


def _with_bare_separators(row: Row, width: int, separator: str) -> Sequence[str]:
    """People leave the token "," unquoted, which makes two empty cells of one."""
    if len(row.cells) <= width or separator.isspace():
        return row.cells
    mended = _TWO_EMPTY_CELLS.sub(separator + r"\1", "\n".join(row.cells)).split("\n")
    return mended if len(mended) == width else row.cells


def _sentences(
    rows: Iterable[Row],
    headings: list[str],
    header: Sequence[str] | None,
    separator: str,
    name: str,
) -> Iterator[Sentence]:
    sentence: Sentence = []
    sentence_id, after_break = None, False
    sections = {
        at: "" for at, title in enumerate(header or ()) if _SECTION.fullmatch(_letters(title))
    }
    for row in rows:
        cells = _with_bare_separators(row, len(headings), separator)
        # The header comes again where files were joined.
        if not any(cells) or cells[0] == "-DOCSTART-" or cells == header:
            after_break = True
            sentence_id = None if any(cells) else sentence_id
            continue
        if _is_comment(row, len(headings)) or (header and _RULE.fullmatch("|".join(cells))):
            continue
        if len(cells) != len(headings):
            cause = f"the lines above have {len(headings)} columns, but this has {len(cells)}"
            raise InputError(name, row.number, cause)
        fields = dict(zip(headings, cells, strict=True))
        for at, section in sections.items():
            if cells[at] not in ("", section):
                sections[at], sentence_id = cells[at], None
        # Where a row names its sentence, that counts for more than an empty row above it.
        named = fields.get("sentence")
        if sentence and (named != sentence_id if named else after_break):
            yield sentence
            sentence = []
        sentence_id, after_break = named or sentence_id, False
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
    if pos and pos not in UNIVERSAL_TAGS:
        cause = f"{pos[:20]!r} is no universal POS tag; other tag sets go in the column 'tag'"
        raise InputError(name, number, cause)
    if morph not in ("", NO_FEATURES):
        check_features(morph, name, number)
    return Word(fields["text"], tag=tag, pos=pos, morph=morph, lemma=lemma)
