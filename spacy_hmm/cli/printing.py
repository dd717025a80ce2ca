"""What the commands print with: a stream of output, JSON Lines and small tables."""

import json
import sys
from collections import Counter
from collections.abc import Callable, Container, Sequence
from contextlib import closing
from typing import Any, NamedTuple

from spacy.language import Language

from ..corpora.passages import Passage
from ..drawing.lettering import display_width, printable
from ..pipeline.streaming import Extract, annotate_blocks
from ..progress import progress_bar, size_on_disk
from . import write
from .inputs import Inputs

_encode = json.JSONEncoder(ensure_ascii=False).encode


class Output(NamedTuple):
    text: str
    passages: dict[str, int]  # how many there are in "all", and of any kind that is counted


def print_annotated(
    inputs: Inputs, load: Callable[[], Language], format: Extract[Output], workers: int
) -> Counter[str]:
    """Write the formatted inputs to standard output, in order, and count the passages."""
    passages: Counter[str] = Counter()
    size = size_on_disk(inputs.files)
    # Output that scrolls past shows the progress itself.
    hidden = inputs.is_typed or sys.stdout.isatty()
    with progress_bar("B" if size else " lines", size, hidden=hidden) as bar:
        blocks = inputs.blocks(bar.update if size else None)
        outputs = annotate_blocks(blocks, load, format, 1 if inputs.is_typed else workers)
        with closing(outputs):
            for output in outputs:
                write(output.text)
                passages.update(output.passages)
                if not size:
                    bar.update(output.passages.get("all", 0))
    return passages


def to_json(value: Any) -> str:
    return printable(_encode(value))


def json_opening(passage: Passage, new_keys: Container[str]) -> str:
    """An object left open after the passage's own fields, so that IDs and the like pass through."""
    if passage.record is None:
        return '{"text": ' + to_json(passage.text)
    fields = {key: value for key, value in passage.record.fields.items() if key not in new_keys}
    return to_json(fields or {"text": passage.text})[:-1]


def columns(rows: Sequence[Sequence[str]]) -> str:
    """Indented lines with the cells aligned, also where they hold wide or combining characters."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(display_width, column)) for column in zip(*cells, strict=True)]
    lines = (
        "  ".join(c + " " * (w - display_width(c)) for c, w in zip(row, widths, strict=True))
        for row in cells
    )
    return "".join(f"  {line.rstrip()}\n" for line in lines)
