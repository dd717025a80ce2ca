"""A command's arguments and output: Markdown tables chosen by name, or a check of its floors."""

import argparse
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple


class Table(NamedTuple):
    columns: list[str]  # one that ends in ":" is aligned to the right
    rows: Callable[..., Iterable[list[str]]]  # takes what the command has set up


class Floor(NamedTuple):
    """A measured figure, and the worst that CI accepts."""

    name: str
    figure: float
    bound: float
    at_most: bool = False

    def is_reached(self):
        return self.figure <= self.bound if self.at_most else self.figure >= self.bound


def rounded(number):
    """Three significant digits, and no exponent."""
    return f"{float(f'{number:.3g}'):,.10g}"


def print_row(cells):
    print("|", " | ".join(cells), "|", flush=True)


def print_table(columns, rows):
    print_row(column.rstrip(":") for column in columns)
    print_row("--:" if column.endswith(":") else "---" for column in columns)
    for row in rows:
        print_row(row)


def reaches(floors):
    missed = 0
    for floor in floors:
        missed += not floor.is_reached()
        verdict = "keeps to" if floor.is_reached() else "MISSES"
        print(f"{floor.name}: {floor.figure:.2f} {verdict} its bound of {floor.bound}", flush=True)
    return not missed


def make_parser(description, data=True):
    """The arguments that the commands share. A command adds its own, and then calls `run`."""
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    if data:
        parser.add_argument("data", type=Path, help="the data folder: see docs/rebuilding.md")
    parser.add_argument("--repeats", type=int, default=3, help="timings to take the best of")
    parser.add_argument(
        "--sample", type=int, metavar="N", help="a trial run, on about N sentences of each input"
    )
    return parser


def run(parser, tables, set_up, floors=None):
    """Print the tables that are named, or all. `set_up` turns the arguments into their input."""
    parser.add_argument("tables", nargs="*", default=[], help=f"any of: {', '.join(tables)}")
    if floors:
        parser.add_argument("--floors", action="store_true", help="fail if accuracy has fallen")
        parser.add_argument("--split", choices=["test", "dev"], default="test", help="tune on dev")
    arguments = parser.parse_intermixed_args()
    if unknown := set(arguments.tables) - tables.keys():
        parser.error(f"there is no table {unknown.pop()!r}; choose from {', '.join(tables)}")
    if arguments.sample:
        print("A trial run on little input, whatever a row says.")
    if floors and arguments.floors:
        if arguments.tables or arguments.split != "test":
            parser.error("the floors are a fixed list, for the test splits: give --floors alone")
        sys.exit(not reaches(floors(set_up(arguments))))
    setup = set_up(arguments)
    for name in arguments.tables or tables:
        print(f"\n### {name}\n")
        print_table(tables[name].columns, tables[name].rows(setup))
