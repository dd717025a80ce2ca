"""Markdown tables whose parts can be chosen by name, and are printed as they are measured."""

import argparse
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple


class Target(NamedTuple):
    bound: float
    at_most: bool = False

    def __str__(self):
        return f"{'≤' if self.at_most else '≥'} {self.bound:g}"

    def verdict(self, figure):
        return "yes" if (figure <= self.bound if self.at_most else figure >= self.bound) else "no"


def at_most(bound):
    return Target(bound, at_most=True)


def judged(figure, target):
    """The cells "Target" and "Met"."""
    return [str(target), target.verdict(figure)] if target else ["", ""]


def rounded(number):
    """Three significant digits, and no exponent."""
    return f"{float(f'{number:.3g}'):,.10g}"


class Table(NamedTuple):
    """Each part takes what the command has set up, and yields rows of cells."""

    columns: list[str]  # one that ends in ":" is aligned to the right
    parts: dict[str, Callable[..., Iterable[list[str]]]]


def print_row(cells):
    print("|", " | ".join(cells), "|", flush=True)


def print_tables(tables, arguments, setup):
    """Print the named tables and parts, or all of them if there are no names."""
    names = set(arguments.names)
    if arguments.sample:
        print(f"A trial run: no split has over {arguments.sample} sentences, whatever a row says.")
    for title, (columns, parts) in tables.items():
        chosen = [part for name, part in parts.items() if not names or {title, name} & names]
        if chosen:
            print(f"\n### {title}\n")
            print_row(column.rstrip(":") for column in columns)
            print_row("--:" if column.endswith(":") else "---" for column in columns)
        for part in chosen:
            for row in part(setup):
                print_row(row)


def make_parser(description, tables):
    """The arguments that the commands share. Read them with `parse_intermixed_args`."""
    known = {*tables, *(name for table in tables.values() for name in table.parts)}

    def known_name(name):
        if name not in known:
            raise argparse.ArgumentTypeError(f"{name!r} is no table or part; --help lists them")
        return name

    listed = [f"  {title}: {', '.join(table.parts)}" for title, table in tables.items()]
    parser = argparse.ArgumentParser(
        description=description,
        epilog="\n".join(["tables and their parts:", *listed]),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("data", type=Path, help="the folder that holds treebanks/")
    parser.add_argument(
        "names", nargs="*", type=known_name, default=[], help="tables or parts; by default, all"
    )
    parser.add_argument("--repeats", type=int, default=3, help="timings to take the best of")
    parser.add_argument(
        "--sample", type=int, metavar="N", help="a trial run, on N sentences of each split"
    )
    return parser
