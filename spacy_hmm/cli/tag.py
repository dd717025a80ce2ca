"""The `tag` command."""

import sys
from functools import partial
from typing import Annotated

from . import options
from .inputs import Inputs


def tag(
    texts: options.Texts = None,
    files: options.Files = None,
    format: Annotated[
        str,
        options.one_of(
            ["table", "slash", "jsonl", "conllu"],
            help="One token a line, word/TAG lines, JSON Lines, or CoNLL-U.",
        ),
    ] = "table",
    model: options.Model = None,
    field: options.Field = None,
    encoding: options.Encoding = None,
    workers: options.Workers = 1,
) -> None:
    """Tag each word with its part of speech and its lemma."""
    inputs = Inputs(texts, files, field, encoding)

    from ..pipes import TAGGER, load_pipeline
    from .printing import print_annotated
    from .tag_formats import TagFormatter

    formatter = TagFormatter(format, aligned=sys.stdout.isatty())
    load = partial(load_pipeline, model, TAGGER, lemmas=format != "slash")
    print_annotated(inputs, load, formatter, workers)
