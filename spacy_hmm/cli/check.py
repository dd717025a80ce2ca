"""The `check` command."""

import sys
from enum import Enum
from functools import partial
from typing import Annotated

from typer import Exit, Option

from . import note, options, wants_colour
from .inputs import Inputs


class CheckFormat(str, Enum):
    text = "text"
    jsonl = "jsonl"


class Verdict(str, Enum):
    plausible = "plausible"
    implausible = "implausible"


def check(
    texts: options.Texts = None,
    files: options.Files = None,
    format: Annotated[
        CheckFormat | None,
        Option(help="Verdicts with their reasons (the default), or JSON Lines."),
    ] = None,
    keep: Annotated[
        Verdict | None,
        Option(help="Print only these lines: as written, unless --format is given."),
    ] = None,
    exit_code: Annotated[
        bool, Option("--exit-code", help="Exit with 1 if any line is implausible.")
    ] = False,
    model: options.Model = None,
    method: options.CheckerMethod = None,
    threshold: options.Threshold = None,
    field: options.Field = None,
    encoding: options.Encoding = None,
    workers: options.Workers = 1,
) -> None:
    """Say whether each line makes sense, and if not, why."""
    inputs = Inputs(texts, files, field, encoding)

    from ..pipeline.explanation import CHECKER
    from .check_formats import CheckFormatter
    from .pipelines import Recipe
    from .streaming import stream

    formatter = partial(
        CheckFormatter,
        format=format.value if format else "lines" if keep else "text",
        keep=None if keep is None else keep is Verdict.plausible,
        to_terminal=sys.stdout.isatty(),
        colour=wants_colour(),
    )
    totals = stream(inputs, Recipe(model, CHECKER, method, threshold), formatter, workers)
    if not inputs.is_typed and sys.stderr.isatty():
        note(f"{totals.implausible:,} of {totals.passages:,} lines are implausible.")
    if exit_code and totals.implausible:
        raise Exit(1)
