"""The accuracy of tags and lemmas, given the gold tokens and sentences."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from itertools import tee
from typing import NamedTuple

from spacy.language import Language
from spacy.strings import StringStore
from spacy.tokens import Doc

from ..corpora.annotated import without_tags
from ..errors import SpacyHmmError
from ..pipes import TAGGER, last_component

_ATTRIBUTES = ["TAG", "POS", "MORPH", "LEMMA"]
_CONFUSIONS = 10


@dataclass(frozen=True)
class Accuracy:
    words: int
    accuracy: float | None  # None without words


@dataclass(frozen=True)
class Confusion:
    gold: str
    predicted: str
    count: int


@dataclass(frozen=True)
class AttributeFigures:
    """Of the words that have the attribute in the gold Docs. The tagger's tables list `known`."""

    all: Accuracy
    known: Accuracy
    unknown: Accuracy
    confusions: list[Confusion]  # the commonest


class _Outcome(NamedTuple):
    gold: int
    predicted: int
    is_known: bool


def evaluate_tagger(nlp: Language, golds: Iterable[Doc]) -> dict[str, AttributeFigures]:
    """Figures for each attribute that the Docs have and the pipeline predicts."""
    tagger, strings = last_component(nlp, TAGGER), nlp.vocab.strings
    knows = cache(lambda orth: bool(tagger.knows(strings[orth])))
    golds, inputs = tee(filter(len, golds))
    outcomes: dict[str, Counter[_Outcome]] = {attribute: Counter() for attribute in _ATTRIBUTES}
    for gold, predicted in zip(golds, nlp.pipe(map(without_tags, inputs)), strict=True):
        is_word = gold.to_array("IS_SPACE") == 0
        known = list(map(knows, gold.to_array("ORTH")[is_word].tolist()))
        for attribute, counts in outcomes.items():
            labels = (doc.to_array(attribute)[is_word].tolist() for doc in (gold, predicted))
            counts.update(map(_Outcome, *labels, known))
    in_files = [name for name, found in outcomes.items() if any(each.gold for each in found)]
    in_model = [name for name, found in outcomes.items() if any(each.predicted for each in found)]
    if not set(in_files) & set(in_model):
        raise SpacyHmmError(
            f"There is nothing to compare: the files have {', '.join(in_files) or 'no tags'} and "
            f"the pipeline predicts {', '.join(in_model)}. Check the files and --model."
        )
    return {name: _figures(outcomes[name], strings) for name in in_files if name in in_model}


def _figures(outcomes: Counter[_Outcome], strings: StringStore) -> AttributeFigures:
    words: Counter[bool] = Counter()  # by whether they are known
    right: Counter[bool] = Counter()
    confusions: Counter[tuple[str, str]] = Counter()
    for (gold, predicted, is_known), count in outcomes.items():
        if gold:
            wanted, given = strings[gold], strings[predicted] or "_"
            words[is_known] += count
            right[is_known] += count * (given == wanted)
            if given != wanted:
                confusions[wanted, given] += count
    return AttributeFigures(
        all=_accuracy(right.total(), words.total()),
        known=_accuracy(right[True], words[True]),
        unknown=_accuracy(right[False], words[False]),
        confusions=[Confusion(*pair, count) for pair, count in confusions.most_common(_CONFUSIONS)],
    )


def _accuracy(right: int, words: int) -> Accuracy:
    return Accuracy(words, right / words if words else None)
