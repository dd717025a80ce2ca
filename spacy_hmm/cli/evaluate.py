"""The `evaluate` command."""

import json
from typing import Annotated

from typer import Argument, Option

from ..corpora.judgements import holds_judgements
from ..errors import SpacyHmmError
from ..text import STDIN, StrPath, expand
from . import options, write


def evaluate(
    paths: Annotated[
        list[str],
        Argument(
            metavar="PATH",
            help="Treebanks for the tagger; labelled sentences or pairs for the checker.",
        ),
    ],
    model: options.Model = None,
    component: Annotated[
        str | None,
        options.one_of(
            ["tagger", "checker"], help="What to evaluate. By default, what the files suit."
        ),
    ] = None,
    false_alarm_rate: Annotated[
        float,
        Option(
            min=0, max=0.999, help="Find the threshold that flags this share of good sentences."
        ),
    ] = 0.05,
    method: options.CheckerMethod = None,
    threshold: options.Threshold = None,
    syntactic_words: options.SyntacticWords = False,
    encoding: options.Encoding = None,
    as_json: Annotated[bool, Option("--json", help="Print the figures as JSON.")] = False,
) -> None:
    """Measure the tagger or the checker against annotated files."""
    files = expand(paths)
    suited = {component} if component else {_component_for(file, encoding) for file in files}
    if len(suited) > 1:
        raise SpacyHmmError(
            "Some of these files suit the tagger and some the checker. Evaluate them separately, "
            "or say which is meant with --component."
        )

    from ..evaluation import checker as checker_figures
    from ..evaluation import tagger as tagger_figures
    from ..pipeline.explanation import CHECKER, TAGGER
    from .pipelines import Recipe

    if suited == {"tagger"}:
        nlp = Recipe(model, TAGGER).load()
        figures = tagger_figures.measure(nlp, files, syntactic_words, encoding)
        describe = tagger_figures.describe
    else:
        nlp = Recipe(model, CHECKER, method, threshold).load()
        figures = checker_figures.measure(nlp, files, false_alarm_rate, encoding)
        describe = checker_figures.describe
    write(json.dumps(figures, indent=2) + "\n" if as_json else describe(figures))


def _component_for(file: StrPath, encoding: str | None) -> str:
    if file == STDIN:
        raise SpacyHmmError("To evaluate on standard input, add --component tagger or checker.")
    return "checker" if holds_judgements(file, encoding) else "tagger"
