"""The `explain` command."""

from pathlib import Path
from typing import Annotated

from typer import Option

from ..errors import SpacyHmmError
from . import options
from .console import note, wants_colour, write
from .inputs import Inputs

MAX_CHARACTERS = 50_000


def explain(
    texts: options.Texts = None,
    files: options.Files = None,
    html: Annotated[
        Path | None,
        Option(metavar="FILE", help="Write a page with the trellis, in place of the tables."),
    ] = None,
    model: options.Model = None,
    method: options.CheckerMethod = None,
    threshold: options.Threshold = None,
    field: options.Field = None,
    encoding: options.Encoding = None,
) -> None:
    """Show why each sentence got its tags and its verdict."""
    passages = _read_all(Inputs(texts, files, field, encoding, *filter(None, [html])))

    from ..pipeline.explanation import draw_report, report_sentences
    from ..pipes import CHECKER, TAGGER, load_pipeline
    from .explain_formats import tables, verdict

    nlp = load_pipeline(model, TAGGER, CHECKER, method=method, threshold=threshold)
    sentences = [report for doc in nlp.pipe(passages) for report in report_sentences(nlp, doc)]
    if not sentences:
        raise SpacyHmmError("There is nothing to explain: the text holds no words.")
    for sentence in sentences:
        write(verdict(sentence, wants_colour()) + ("" if html else tables(sentence)))
    if html is not None:
        draw_report(sentences).save(html)
        note(f"Wrote {html}")


def _read_all(inputs: Inputs) -> list[str]:
    passages: list[str] = []
    for block in inputs.blocks():
        passages += [passage.text for passage in block.passages(MAX_CHARACTERS)]
        if sum(map(len, passages)) > MAX_CHARACTERS:
            raise SpacyHmmError(
                f"explain takes at most {MAX_CHARACTERS:,} characters. Find the lines that matter "
                "with `check --keep implausible`, and explain those."
            )
    return passages
