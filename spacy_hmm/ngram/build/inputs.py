"""Telling text from count files and ARPA models, among the files that a user points to."""

import re
from collections.abc import Callable, Sequence
from itertools import islice
from pathlib import Path
from typing import Literal

from ...errors import InputError, SpacyHmmError
from ...storage import MANIFEST
from ...text import STDIN, StrPath, expand, format_suffix, read_lines, source_name
from .count_files import looks_like_counts

Format = Literal["text", "counts", "arpa"]

_SAMPLE_LINES = 20
# What comes with the published counts. Web 1T's vocab_cs repeats vocab in another order.
_COMPANION = re.compile(r"(licen[cs]e|readme|vocab_cs|total)(\..*)?|.*(\.idx|totalcounts.*)", re.I)


def _format_of(file: StrPath, encoding: str | None) -> Format | None:
    """None for an empty file. A pipe can be read only once, so it is taken for text."""
    if format_suffix(file) == ".arpa":
        return "arpa"
    if file == STDIN or not Path(file).is_file():
        return "text"
    lines = list(islice(filter(str.strip, read_lines(file, encoding=encoding)), _SAMPLE_LINES))
    if not lines:
        return None
    if "\\data\\" in map(str.strip, lines):
        return "arpa"
    return "counts" if looks_like_counts(lines) else "text"


def _is_part(path: Path, output: Path) -> bool:
    """Whether a file is of an earlier output, which may lie in a folder that is read."""
    is_table = path.suffix == ".npy" or path.name == MANIFEST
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
    named, distinct = set(paths), {Path(file).resolve(): file for file in expand(paths)}
    files = [file for path, file in distinct.items() if file in named or not _is_part(path, target)]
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
