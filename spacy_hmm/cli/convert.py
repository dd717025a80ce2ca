"""The `convert` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..errors import SpacyHmmError
from ..text import expand_inputs
from . import options
from .console import note


def convert(
    paths: Annotated[
        list[str],
        Argument(metavar="PATH", help="CoNLL-U, word/TAG or column files, or their folders."),
    ],
    output: Annotated[Path, Option("--output", "-o", metavar="FILE", help="The .spacy to write.")],
    sentences_per_doc: Annotated[
        int, Option("--sentences-per-doc", "-n", min=1, help="Sentences in each Doc.")
    ] = 10,
    syntactic_words: options.SyntacticWords = False,
    encoding: options.Encoding = None,
) -> None:
    """Convert annotated files to one .spacy file."""
    if output.suffix != ".spacy" or output.is_dir():
        raise SpacyHmmError(
            f"The output is {output}, but spaCy only reads a file whose name ends in .spacy. "
            "Give one such as train.spacy."
        )
    files = expand_inputs(paths, output)

    from spacy.vocab import Vocab

    from ..corpora.treebanks import read_treebank, write_docs

    docs = read_treebank(
        files,
        Vocab(),
        sentences_per_doc=sentences_per_doc,
        syntactic_words=syntactic_words,
        encoding=encoding,
    )
    note(f"Wrote {write_docs(docs, output):,} words to {output}")
