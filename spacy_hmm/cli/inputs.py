"""The text that `tag`, `check` and `explain` are given, in blocks of lines."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from ..corpora.passages import TextSource, read_text_blocks
from ..corpora.records import Record
from ..errors import InputError, SpacyHmmError
from ..text import STDIN, Progress, expand, format_suffix
from . import note

_BLOCK_BYTES = 1 << 16
_NOT_RUNNING_TEXT = (".csv", ".tsv", ".conllu")


class Passage(NamedTuple):
    text: str
    line: str  # as it was in the file
    record: Record | None
    number: int  # of the line, counted on through all the files


@dataclass(frozen=True)
class Block:
    """Lines that a worker parses, annotates and formats by itself."""

    source: TextSource
    lines: list[str]
    first_line: int
    lines_in_earlier_files: int = 0

    def passages(self, max_length: int) -> list[Passage]:
        """The lines that are not blank."""
        passages = []
        for number, line in enumerate(self.lines, self.first_line):
            if line and not line.isspace():
                text, record = self.source.parse(line, number)
                if len(text) > max_length:
                    cause = f"the text is longer than this pipeline's {max_length:,} characters"
                    raise InputError(self.source.name, number, cause)
                passages.append(Passage(text, line, record, self.lines_in_earlier_files + number))
        return passages


class Inputs:
    """Arguments, then files; standard input if there are neither."""

    def __init__(
        self,
        texts: list[str] | None,
        files: list[str] | None,
        field: str | None,
        encoding: str | None,
    ) -> None:
        texts = None if texts == [STDIN] and not files else texts
        self._texts = texts or []
        self.files = expand(files or ([] if texts else [STDIN]))
        self._field = field
        self._encoding = encoding
        for text in self._texts:
            _check_argument(text)

    @property
    def is_typed(self) -> bool:
        """Whether someone types the input, so that a progress bar would get in the way."""
        return not self.files or (STDIN in self.files and os.isatty(0))

    def blocks(self, progress: Progress | None = None) -> Iterator[Block]:
        if self._texts:
            yield Block(TextSource("the arguments", self._field), self._texts, 1)
        earlier = len(self._texts)
        for file in self.files:
            if file == STDIN and os.isatty(0):
                note("Type one passage a line, and Ctrl-D to end.")
            if format_suffix(file) in _NOT_RUNNING_TEXT:
                note(f"Taking each whole line of {file} as text. For fields, use JSON Lines.")
            count = 0
            for block in read_text_blocks(
                file, _BLOCK_BYTES, field=self._field, encoding=self._encoding, progress=progress
            ):
                lines = block.lines()
                yield Block(block.source, lines, block.first_line, earlier)
                count += len(lines)
            earlier += count


def _check_argument(text: str) -> None:
    if any("\ud800" <= character <= "\udfff" for character in text):
        raise SpacyHmmError(
            f"The argument {text!r} is not valid text in this terminal's encoding. "
            "Put it in a file, and use --file with --encoding."
        )
    if "." in text and " " not in text and len(text) < 256 and Path(text).is_file():
        note(f"Taking {text} as a sentence. To read that file, use --file {text}")
