"""The `tag` command."""

import sys
from enum import Enum
from functools import partial
from typing import Annotated

from typer import Option

from . import options
from .inputs import Inputs


class TagFormat(str, Enum):
    table = "table"
    slash = "slash"
    jsonl = "jsonl"
    conllu = "conllu"


def tag(
    texts: options.Texts = None,
    files: options.Files = None,
    format: Annotated[
        TagFormat, Option(help="One token a line, word/TAG lines, JSON Lines, or CoNLL-U.")
    ] = TagFormat.table,
    model: options.Model = None,
    field: options.Field = None,
    encoding: options.Encoding = None,
    workers: options.Workers = 1,
) -> None:
    """Tag each word with its part of speech."""
    inputs = Inputs(texts, files, field, encoding)

    from ..pipeline.explanation import TAGGER
    from .pipelines import Recipe
    from .streaming import stream
    from .tag_formats import TagFormatter

    formatter = partial(TagFormatter, format=format.value, aligned=sys.stdout.isatty())
    stream(inputs, Recipe(model, TAGGER), formatter, workers)
