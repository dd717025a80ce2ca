"""The list of commands."""

from importlib.metadata import version
from typing import Annotated

import typer

from .build_ngrams import build_ngrams
from .check import check
from .convert import convert
from .evaluate import evaluate
from .explain import explain
from .package import package
from .prepare import prepare
from .tag import tag

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in tag, check, explain, evaluate, convert, build_ngrams, prepare, package:
    app.command()(command)


def _print_version(asked: bool) -> None:
    if asked:
        print("spacy-hmm", version("spacy-hmm"))
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[
        bool,
        typer.Option(
            "--version", callback=_print_version, is_eager=True, help="Print the version."
        ),
    ] = False,
) -> None:
    """Tag parts of speech, and check whether sentences make sense."""
