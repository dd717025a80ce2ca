"""The arguments and options that several commands share."""

from enum import Enum
from typing import Annotated

from typer import Argument, Option


class Method(str, Enum):
    full = "full"
    ngram = "ngram"
    exact = "exact"


Texts = Annotated[
    list[str] | None,
    Argument(metavar="TEXT", help="Sentences. Without them or --file, reads standard input."),
]
Files = Annotated[
    list[str] | None,
    Option(
        "--file",
        "-f",
        metavar="PATH",
        help="A file or folder with one passage a line: plain text or .jsonl, compressed or not. "
        "May be repeated.",
    ),
]
Field = Annotated[
    str | None,
    Option(
        metavar="NAME", help="The field of JSON Lines that holds the text, if it is not `text`."
    ),
]
Encoding = Annotated[
    str | None,
    Option(metavar="NAME", help="The input's encoding, if it is not UTF-8 or UTF-16."),
]
Model = Annotated[
    str | None,
    Option(
        "--model",
        "-m",
        metavar="PIPELINE",
        help="A saved or installed pipeline, in place of the bundled English tables.",
    ),
]
Workers = Annotated[int, Option("--workers", "-j", min=1, max=256, help="Processes to use.")]
CheckerMethod = Annotated[
    Method | None, Option("--method", help="How to judge. By default, as the pipeline does: full.")
]
Threshold = Annotated[
    float | None,
    Option(
        min=0, max=1, help="The least plausibility that passes. By default the pipeline's: 0.5."
    ),
]
SyntacticWords = Annotated[
    bool,
    Option(
        "--syntactic-words",
        help='Split every multiword token into its words, as Portuguese "do" into "de" and "o".',
    ),
]
