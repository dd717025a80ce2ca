"""The `prepare` command: the first step of project.yml."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from . import note, options


def prepare(
    treebank: Annotated[
        Path, Argument(help="A folder with train, dev and test files, or one file to split.")
    ],
    output: Annotated[Path, Option("--output", "-o", metavar="FOLDER", help="Where to write.")],
    config: Annotated[Path, Option(metavar="FILE", help="The training config to fill in.")],
    lang: Annotated[str, Option(help="The treebank's language, as spaCy's code.")] = "en",
    corpus: Annotated[
        str, Option(metavar="PATH", help="Plain text for the checker. Default: the treebank's.")
    ] = "",
    labelled: Annotated[
        str, Option(metavar="PATH", help="Labelled sentences that calibrate the checker.")
    ] = "",
    base: Annotated[
        str, Option(metavar="PATH", help='A tagger to adapt: "bundled" or a saved pipeline.')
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

    if project:
        verify_assets(project, treebank)
    prepare_training(
        treebank,
        config,
        output,
        lang=lang,
        corpus=corpus,
        labelled=labelled,
        base=base,
        encoding=encoding or None,
        note=note,
    )
