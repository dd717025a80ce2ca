"""The `evaluate` command."""

import json
from dataclasses import asdict
from typing import Annotated

from typer import Argument, Option

from ..corpora.judgements import holds_judgements, read_judgements
from ..errors import SpacyHmmError
from ..text import STDIN, STDOUT, StrPath, expand_inputs
from . import options
from .console import write

_MOST_SENTENCES = 100  # in a Doc, where the file marks no paragraphs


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
    """Measure tags, lemmas and sentences, or the checker, against annotated files."""
    files = expand_inputs(paths, STDOUT)
    suited = {component} if component else {_component_for(file, encoding) for file in files}
    if len(suited) > 1:
        raise SpacyHmmError(
            "Some of these files suit the tagger and some the checker. Evaluate them separately, "
            "or say which is meant with --component."
        )

    from ..corpora.treebanks import read_treebank
    from ..evaluation.checker import evaluate_checker
    from ..evaluation.sentences import evaluate_sentences
    from ..evaluation.tagger import evaluate_tagger
    from ..pipes import CHECKER, TAGGER, load_pipeline
    from .figures import describe_checker, describe_tagger

    if suited == {"tagger"}:
        nlp = load_pipeline(model, TAGGER, lemmas=True)
        docs = read_treebank(
            files,
            nlp.vocab,
            sentences_per_doc=_MOST_SENTENCES,
            paragraphs=True,
            syntactic_words=syntactic_words,
            encoding=encoding,
        )
        golds = list(docs)
        scores, boundaries = evaluate_tagger(nlp, golds), evaluate_sentences(nlp, golds)
        both = {**scores, "SENTS": boundaries} if boundaries else scores
        write(_json(both) if as_json else describe_tagger(scores, boundaries))
    else:
        nlp = load_pipeline(model, CHECKER, method=method, threshold=threshold)
        judgements = (each for file in files for each in read_judgements(file, encoding=encoding))
        figures = evaluate_checker(nlp, judgements, false_alarm_rate)
        write(_json(figures) if as_json else describe_checker(figures))


def _json(figures: object) -> str:
    return json.dumps(figures, indent=2, default=asdict) + "\n"


def _component_for(file: StrPath, encoding: str | None) -> str:
    if file == STDIN:
        raise SpacyHmmError("To evaluate on standard input, add --component tagger or checker.")
    return "checker" if holds_judgements(file, encoding) else "tagger"
