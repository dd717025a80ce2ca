"""The `prepare` command: the first step of project.yml."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from . import options
from .console import note


def prepare(
    treebank: Annotated[
        str, Argument(help="A folder with train, dev and test files, or one file to split.")
    ],
    output: Annotated[Path, Option("--output", "-o", metavar="FOLDER", help="Where to write.")],
    config: Annotated[str, Option(metavar="FILE", help="The training config to fill in.")],
    lang: Annotated[str, Option(help="The treebank's language, as spaCy's code.")] = "en",
    corpus: Annotated[
        str, Option(metavar="PATH", help="Plain text for the checker. Default: the treebank's.")
    ] = "",
    labelled: Annotated[
        str, Option(metavar="PATH", help="Labelled sentences that calibrate the checker.")
    ] = "",
    base: Annotated[
        str, Option(metavar="PATH", help='The tables to adapt: "bundled" or a saved pipeline.')
    ] = "",
    project: Annotated[
        Path | None,
        Option(
            metavar="FILE", help="A project.yml, whose checksums the treebank's assets must match."
        ),
    ] = None,
    encoding: options.Encoding = None,
) -> None:
    """Write the data and the config for `spacy train`."""
    from ..workflow import prepare_training, verify_assets

    folder = Path(_unquoted(treebank))
    if project:
        verify_assets(project, folder)
    prepare_training(
        folder,
        Path(_unquoted(config)),
        output,
        lang=_unquoted(lang),
        corpus=_unquoted(corpus),
        labelled=_unquoted(labelled),
        base=_unquoted(base),
        encoding=_unquoted(encoding or "") or None,
        note=note,
    )


def _unquoted(argument: str) -> str:
    """On Windows, `spacy project` hands over the quotes that project.yml puts around a value."""
    return argument[1:-1] if len(argument) > 1 and argument[0] == argument[-1] == '"' else argument
