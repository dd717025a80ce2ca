"""The `prepare` command: the first step of project.yml."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from . import options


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
    from .assets import verify_assets
    from .workflow import Sources, prepare_training

    if project:
        verify_assets(project, treebank)
    prepare_training(
        Sources(treebank, lang, corpus, labelled, base, encoding or None), config, output
    )
