"""Telling text from count files and ARPA models, among the files that a user points to."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Literal

from ...corpora.shards import join_blocks
from ...errors import InputError, SpacyHmmError
from ...storage import MANIFEST
from ...storage.credits import CREDITS_FILE
from ...text import STDIN, StrPath, expand_inputs, format_suffix, read_blocks, source_name
from ..arpa.parser import looks_like_arpa
from .count_files import looks_like_counts

Format = Literal["text", "counts", "arpa"]

_SAMPLE_LINES = 20
_SAMPLE_SIZE = 1 << 20  # characters: far more than any tool writes before an ARPA header
# What comes with the published counts. Web 1T's vocab_cs repeats vocab in another order.
_COMPANION = re.compile(r"(licen[cs]e|readme|vocab_cs|total)(\..*)?|.*(\.idx|totalcounts.*)", re.I)


def format_of_text(start: str) -> Format | None:
    """What the start of a file shows it to be. None if it is blank."""
    if looks_like_arpa(start):
        return "arpa"
    lines = list(islice(filter(str.strip, start[:_SAMPLE_SIZE].split("\n")), _SAMPLE_LINES))
    return ("counts" if looks_like_counts(lines) else "text") if lines else None


def _format_of(file: StrPath, encoding: str | None) -> Format | None:
    """None for an empty file. A pipe can be read only once, so it is taken for text."""
    if format_suffix(file) == ".arpa":
        return "arpa"
    if file == STDIN or not Path(file).is_file():
        return "text"
    with closing(read_blocks(file, encoding=encoding)) as blocks:
        starts = (text for _, text in join_blocks(blocks, _SAMPLE_SIZE))
        return next(filter(None, map(format_of_text, starts)), None)


def only_text(shards: Iterator[str]) -> Iterator[str]:
    """Refuse counts or an ARPA model that came through a pipe, rather than count them as text."""
    for first in islice(shards, 1):
        if (found := format_of_text(first)) not in ("text", None):
            raise SpacyHmmError(
                f"The input looks like {found}, which is not told from text in a pipe. Give "
                f"--format {found}, or if it is text after all, --format text."
            )
        yield first
    yield from shards


def _is_part(path: Path, output: Path) -> bool:
    """Whether a file is of an earlier output, which may lie in a folder that is read."""
    is_table = path.suffix == ".npy" or path.name in (MANIFEST, CREDITS_FILE)
    return path == output or (is_table and path.parent == output)


def find_inputs(
    paths: Sequence[StrPath],
    output: StrPath,
    given: Format | None,
    encoding: str | None,
    notify: Callable[[str], object],
) -> tuple[Format, list[StrPath]]:
    """The one format of the files, and those of them that are to be read, each once."""
    target = Path(output).resolve()
    named, distinct = set(paths), {Path(file).resolve(): file for file in expand_inputs(paths)}
    files = [file for path, file in distinct.items() if file in named or not _is_part(path, target)]
    # An earlier output is left out, unless it is all that there is to read.
    expand_inputs(files or distinct.values(), output)
    companions = {f for f in files if f not in named and _COMPANION.fullmatch(Path(f).name)}
    found = given
    if found is None:
        examples = {_format_of(file, encoding): file for file in files if file not in companions}
        formats = [each for each in examples if each]
        if len(formats) > 1:
            kinds = " and ".join(f"{source_name(examples[each])} is {each}" for each in formats)
            raise SpacyHmmError(
                f"The input is mixed: {kinds}. Give files of one kind, or say which with --format."
            )
        found = formats[0] if formats else "text"
    if found == "arpa" and len(files) > 1:
        raise InputError(files[1], None, "ARPA models cannot be joined; give one alone")
    if found == "counts" and companions:
        notify(f"Left out, as they add no counts: {', '.join(sorted(map(str, companions)))}")
        files = [file for file in files if file not in companions]
    return found, files
