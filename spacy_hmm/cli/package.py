"""The `package` command: the last step of project.yml."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def package(
    pipeline: Annotated[Path, Argument(help="The folder of a trained pipeline.")],
    output: Annotated[Path, Option("--output", "-o", metavar="FOLDER", help="Where to build.")],
    name: Annotated[str, Option(help="The package's name, after its language.")] = "hmm",
    version: Annotated[str, Option(help="The package's version.")] = "0.1.0",
) -> None:
    """Run `spacy package`, in place of any earlier build of that name and version."""
    from ..workflow import build_package

    build_package(pipeline, output, name, version)
