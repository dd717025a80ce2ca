"""The `check` command."""

import sys
from functools import partial
from typing import Annotated

from typer import Option

from . import options
from .console import Implausible, note, wants_colour
from .inputs import Inputs


def check(
    texts: options.Texts = None,
    files: options.Files = None,
    format: Annotated[
        str | None,
        options.one_of(
            ["text", "jsonl"], help="Verdicts with their reasons (the default), or JSON Lines."
        ),
    ] = None,
    keep: Annotated[
        str | None,
        options.one_of(
            ["plausible", "implausible"],
            help="Print only these lines: as written, unless --format is given.",
            remedy="To filter a file: check --file all.txt --keep plausible > kept.txt",
        ),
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

    from ..pipes import CHECKER, load_pipeline
    from .check_formats import CheckFormatter
    from .printing import print_annotated

    formatter = CheckFormatter(
        format=format or ("lines" if keep else "text"),
        keep=None if keep is None else keep == "plausible",
        to_terminal=sys.stdout.isatty(),
        colour=wants_colour(),
    )
    load = partial(load_pipeline, model, CHECKER, method=method, threshold=threshold)
    lines = print_annotated(inputs, load, formatter, workers, headers=formatter.format == "lines")
    if not inputs.is_typed and sys.stderr.isatty():
        note(f"{lines['implausible']:,} of {lines['all']:,} lines are implausible.")
    if exit_code and lines["implausible"]:
        raise Implausible
