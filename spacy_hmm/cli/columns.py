"""Small tables for the terminal."""

from collections.abc import Sequence

from ..drawing.lettering import display_width, printable


def columns(rows: Sequence[Sequence[str]]) -> str:
    """Indented lines with the cells aligned, also where they hold wide or combining characters."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(display_width, column)) for column in zip(*cells, strict=True)]
    lines = (
        "  ".join(c + " " * (w - display_width(c)) for c, w in zip(row, widths, strict=True))
        for row in cells
    )
    return "".join(f"  {line.rstrip()}\n" for line in lines)
