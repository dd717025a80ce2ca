"""The text that `tag`, `check` and `explain` are given, in blocks of lines."""

import os
from collections.abc import Iterator
from pathlib import Path

from ..corpora.passages import TextBlock, TextSource, read_text_blocks
from ..corpora.records import TABLE_SUFFIXES
from ..corpora.tables import Row
from ..errors import SpacyHmmError
from ..text import STDIN, STDOUT, Progress, expand_inputs, format_suffix
from .console import note

_BLOCK_BYTES = 1 << 16
_NOT_RUNNING_TEXT = (*TABLE_SUFFIXES, ".conllu")


class Inputs:
    """Arguments, then files; standard input if there are neither."""

    def __init__(
        self,
        texts: list[str] | None,
        files: list[str] | None,
        field: str | None,
        encoding: str | None,
        *outputs: Path,
    ) -> None:
        texts = None if texts == [STDIN] and not files else texts
        self._texts = texts or []
        self.files = expand_inputs(files or ([] if texts else [STDIN]), STDOUT, *outputs)
        self._field = field
        self._encoding = encoding
        for text in self._texts:
            _check_argument(text)

    @property
    def is_typed(self) -> bool:
        """Whether someone types the input, so that a progress bar would get in the way."""
        return not self.files or (STDIN in self.files and os.isatty(0))

    def blocks(self, progress: Progress | None = None) -> Iterator[TextBlock]:
        if self._texts:
            rows = [Row((), number, text) for number, text in enumerate(self._texts, 1)]
            yield TextBlock(TextSource("the arguments", self._field), 1, "", rows)
        earlier = len(self._texts)
        for file in self.files:
            if file == STDIN and os.isatty(0):
                note("Type one passage a line, and Ctrl-D to end.")
            blocks = read_text_blocks(
                file,
                _BLOCK_BYTES,
                field=self._field,
                encoding=self._encoding,
                progress=progress,
                keep_returns=True,
            )
            lines = 0
            for block in blocks:
                if not (lines or block.source.field) and format_suffix(file) in _NOT_RUNNING_TEXT:
                    note(f"Taking each whole row of {file} as text. --field names a column.")
                yield block._replace(lines_in_earlier_files=earlier)
                lines = block.first_line + block.text.count("\n") - 1
            earlier += lines


def _check_argument(text: str) -> None:
    if any("\ud800" <= character <= "\udfff" for character in text):
        raise SpacyHmmError(
            f"The argument {text!r} is not valid text in this terminal's encoding. "
            "Put it in a file, and use --file with --encoding."
        )
    if "." in text and " " not in text and len(text) < 256 and Path(text).is_file():
        note(f"Taking {text} as a sentence. To read that file, use --file {text}")
