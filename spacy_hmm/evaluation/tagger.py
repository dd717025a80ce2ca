"""What `evaluate` reports of a tagger, given the gold tokens and sentences."""

from collections import Counter
from functools import cache
from itertools import tee
from typing import Any

from spacy.language import Language

from ..cli.columns import columns
from ..corpora.annotated import without_tags
from ..corpora.treebanks import read_treebank
from ..errors import SpacyHmmError
from ..pipeline.explanation import TAGGER, component_names
from ..text import StrPath

_ATTRIBUTES = ["TAG", "POS", "MORPH"]
_CONFUSIONS = 10

Outcomes = Counter[tuple[int, int, bool]]  # gold label, predicted label, whether the word is known


def measure(
    nlp: Language, files: list[StrPath], syntactic_words: bool, encoding: str | None
) -> dict[str, Any]:
    tagger: Any = nlp.get_pipe(component_names(nlp, TAGGER)[-1])
    strings = nlp.vocab.strings
    knows = cache(lambda orth: bool(tagger.knows(strings[orth])))
    docs = read_treebank(
        files, nlp.vocab, sentences_per_doc=10, syntactic_words=syntactic_words, encoding=encoding
    )
    golds, inputs = tee(filter(len, docs))
    outcomes: dict[str, Outcomes] = {attribute: Counter() for attribute in _ATTRIBUTES}
    for gold, predicted in zip(golds, nlp.pipe(map(without_tags, inputs)), strict=True):
        is_word = gold.to_array("IS_SPACE") == 0
        known = list(map(knows, gold.to_array("ORTH")[is_word].tolist()))
        for attribute, counts in outcomes.items():
            labels = (doc.to_array(attribute)[is_word].tolist() for doc in (gold, predicted))
            counts.update(zip(*labels, known, strict=True))
    in_files = [name for name, counts in outcomes.items() if any(gold for gold, _, _ in counts)]
    in_model = [name for name, counts in outcomes.items() if any(given for _, given, _ in counts)]
    if not set(in_files) & set(in_model):
        raise SpacyHmmError(
            f"There is nothing to compare: the files have {', '.join(in_files) or 'no tags'} and "
            f"the pipeline predicts {', '.join(in_model)}. Check the files and --model."
        )
    return {name: _figures(outcomes[name], strings) for name in in_files if name in in_model}


def _figures(outcomes: Outcomes, strings: Any) -> dict[str, Any]:
    words: Counter[str] = Counter()
    right: Counter[str] = Counter()
    confusions: Counter[tuple[str, str]] = Counter()
    for (gold, predicted, is_known), count in outcomes.items():
        if not gold:
            continue
        wanted, given = strings[gold], strings[predicted] or "_"
        for group in "all", "known" if is_known else "unknown":
            words[group] += count
            right[group] += count * (given == wanted)
        if given != wanted:
            confusions[wanted, given] += count
    return {
        **{
            group: {
                "words": words[group],
                "accuracy": right[group] / words[group] if words[group] else None,
            }
            for group in ("all", "known", "unknown")
        },
        "confusions": [
            {"gold": gold, "predicted": predicted, "count": count}
            for (gold, predicted), count in confusions.most_common(_CONFUSIONS)
        ],
    }


def describe(figures: dict[str, Any]) -> str:
    def cell(group: dict[str, Any]) -> str:
        return f"{group['accuracy']:.2%} of {group['words']:,}" if group["words"] else "-"

    rows = [
        (name, cell(each["all"]), cell(each["known"]), cell(each["unknown"]))
        for name, each in figures.items()
    ]
    text = "Accuracy\n" + columns([("", "all words", "known words", "unknown words"), *rows])
    for name, each in figures.items():
        if confusions := [(c["gold"], c["predicted"], str(c["count"])) for c in each["confusions"]]:
            text += f"\nCommonest {name} confusions\n"
            text += columns([("gold", "predicted", "times"), *confusions])
    return text
