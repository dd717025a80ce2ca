"""What the commands print with: a stream of output, JSON Lines and small tables."""

import json
import sys
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import closing
from itertools import tee
from typing import Any, NamedTuple

from spacy.language import Language

from ..corpora.passages import Passage
from ..drawing.lettering import display_width, printable
from ..pipeline.streaming import Extract, annotate_blocks
from ..progress import progress_bar, size_on_disk
from .console import write
from .inputs import Inputs

_PREFIX = "spacy_hmm_"
_encode = json.JSONEncoder(ensure_ascii=False).encode


class Output(NamedTuple):
    text: str
    passages: dict[str, int]  # how many there are in "all", and of any kind that is counted


def print_annotated(
    inputs: Inputs,
    load: Callable[[], Language],
    format: Extract[Output],
    workers: int,
    *,
    headers: bool = False,
) -> Counter[str]:
    """Write the formatted inputs to standard output, in order, and count the passages.

    With `headers`, a table's header goes before its rows, unless it was the last one written.
    """
    passages: Counter[str] = Counter()
    last_header = None
    size = size_on_disk(inputs.files)
    # Output that scrolls past shows the progress itself.
    hidden = inputs.is_typed or sys.stdout.isatty()
    with progress_bar("B" if size else " lines", size, hidden=hidden) as bar:
        blocks, printed = tee(inputs.blocks(bar.update if size else None))
        outputs = annotate_blocks(blocks, load, format, 1 if inputs.is_typed else workers)
        with closing(outputs):
            for output, block in zip(outputs, printed, strict=True):
                if headers and (header := block.source.header) and header != last_header:
                    write(as_written(header.text, sys.stdout.isatty()))
                    last_header = header
                write(output.text)
                passages.update(output.passages)
                if not size:
                    bar.update(output.passages.get("all", 0))
    return passages


def to_json(value: Any) -> str:
    return printable(_encode(value))


def as_written(record: str, to_terminal: bool) -> str:
    return ("\n".join(map(printable, record.split("\n"))) if to_terminal else record) + "\n"


def json_line(passage: Passage, **results: str) -> str:
    """The passage's own fields and then the results, which are JSON, under keys still free."""
    fields = passage.record.fields if passage.record else {"text": passage.text}
    # Parsing and writing it again would round numbers, and fail on half a surrogate pair.
    line = printable(passage.line.replace("\r", " ")) if passage.is_json else to_json(fields)
    line = line.strip()[:-1]
    for key, value in results.items():
        while key in fields:
            key = _PREFIX + key
        line += f', "{key}": {value}'
    return line + "}\n"


def columns(rows: Sequence[Sequence[str]]) -> str:
    """Indented lines with the cells aligned, also where they hold wide or combining characters."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(display_width, column)) for column in zip(*cells, strict=True)]
    lines = (
        "  ".join(c + " " * (w - display_width(c)) for c, w in zip(row, widths, strict=True))
        for row in cells
    )
    return "".join(f"  {line.rstrip()}\n" for line in lines)
