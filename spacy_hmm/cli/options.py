"""The arguments and options that several commands share."""

from typing import Annotated, Any

from typer import Argument, BadParameter, Option


def one_of(choices: list[str], *names: str, help: str, remedy: str = "") -> Any:
    """An option that takes one of a few words. With an Enum, users would read Pydantic's error."""

    def check(value: str | None) -> str | None:
        if value is not None and value not in choices:
            wanted = f"{', '.join(choices[:-1])} or {choices[-1]}"
            raise BadParameter(f"{value!r} is not {wanted}. {remedy}".rstrip())
        return value

    return Option(*names, metavar=f"[{'|'.join(choices)}]", callback=check, help=help)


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
        help="A file or folder with one passage a line: plain text, .jsonl or .csv, compressed or "
        "not. May be repeated.",
    ),
]
Field = Annotated[
    str | None,
    Option(
        metavar="NAME",
        help="The JSON field or the column that holds the text, if it is not `text`.",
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
    str | None,
    one_of(
        ["full", "ngram", "exact"], help="How to judge. By default, as the pipeline does: full."
    ),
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
