"""Chooses the words of the checker's lexicon, and finds their lemmas and their classes."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression

from ...plausibility.arguments.finder import PENN_TAGS
from ...plausibility.model import PennText
from ..vectors import WordVectors
from .knowledge import NounClasses, classes_named, read_labels, read_lists
from .wordnet import WordNet

_LEAST_NAME_COUNT = 3
_LEAST_UNLISTED_COUNT = 2
_UNLISTED = re.compile(r"[a-z]{5,}")
_SURE_OF_PERSON = 0.8
_INVERSE_PENALTY = 20
# How far WordNet's sense frequencies count beside the vectors' opinion of a noun's class.
_WORDNET_SAY = 0.8
# WordNet tends to put the tree before its fruit, and the measure before the cup.
_EVERYDAY_BONUS = 2.0
_LABELLED_SHARE = 0.3
_PLURAL_SHARE = 0.3
_TAGS_OF_USAGE = ("NN NNS", "VB VBD VBG VBN VBP VBZ", "JJ JJR JJS", "NNP NNPS")


class Usage(NamedTuple):
    """How often the corpus has each form in mid-sentence, where a capital means something."""

    nouns: Counter[str]
    verbs: Counter[str]
    adjectives: Counter[str]
    names: Counter[str]

    @staticmethod
    def of(texts: Iterable[PennText]) -> "Usage":
        usage = Usage(Counter(), Counter(), Counter(), Counter())
        for words, sequence, tags in texts:
            inside = np.roll(sequence, 1) > 0
            for counter, wanted in zip(usage, _TAGS_OF_USAGE, strict=True):
                has_tag = np.isin(np.asarray(tags), [*map(PENN_TAGS.index, wanted.split())])
                rows, counts = np.unique(sequence[has_tag & inside], return_counts=True)
                for row, count in zip(rows.tolist(), counts.tolist(), strict=True):
                    counter[words[row]] += count
        return usage


def commonest_words(texts: Iterable[PennText], count: int) -> list[str]:
    counts: Counter[str] = Counter()
    for words, sequence, _ in texts:
        in_text = np.bincount(sequence)
        for row in np.argsort(-in_text[1:])[: 4 * count] + 1:
            counts[words[row].lower()] += in_text[row]
    return [word for word, _ in counts.most_common(count)]


def forms_of_lemmas(
    wordnet: WordNet, counts: Counter[str], vectors: WordVectors, least: int, wanted: set[str]
) -> dict[str, list[str]]:
    """The inflected forms of each lemma that is common enough or wanted, commonest lemma first."""
    found = []
    for lemma in list(wordnet.senses):
        if lemma.isalpha() and len(lemma) > 1 and lemma in vectors and wordnet.sense_weights(lemma):
            possible = dict.fromkeys(wordnet.inflections(lemma))
            forms = [form for form in possible if counts[form] or form in vectors]
            count = counts[lemma] + sum(counts[form] for form in forms)
            if count >= least or lemma in wanted:
                # "sing" must win "singing" from "singe", though both count it.
                tagged = sum(sense.tagged for sense in wordnet.senses[lemma])
                found.append((-tagged, -count, lemma, forms))
    return {lemma: forms for *_, lemma, forms in sorted(found)}


def unlisted_nouns(
    wordnets: Sequence[WordNet], counts: Counter[str], vectors: WordVectors
) -> dict[str, list[str]]:
    """The corpus's nouns that WordNet lacks, each with its plural."""
    listed = {
        form
        for wordnet in wordnets
        for lemma in list(wordnet.senses)
        for form in (lemma, *wordnet.inflections(lemma))
    }
    return {
        noun: [noun + "s"]
        for noun, count in sorted(counts.items())
        if count + counts[noun + "s"] >= _LEAST_UNLISTED_COUNT and noun not in listed
        if _UNLISTED.fullmatch(noun) and noun in vectors and noun + "s" in vectors
    }


def noun_senses(wordnet: WordNet, nouns: dict[str, list[str]]) -> list[dict[int, float]]:
    """Each noun's sense weights. One like "glasses" also has the senses of its singular."""
    singular = {form: lemma for lemma, forms in reversed(nouns.items()) for form in forms}
    senses = []
    for noun in nouns:
        weights: dict[int, float] = defaultdict(float)
        uses = {
            lemma: 1 + share * sum(sense.tagged for sense in wordnet.senses[lemma])
            for lemma, share in ((singular.get(noun, noun), _PLURAL_SHARE), (noun, 1))
        }
        for lemma, count in uses.items():
            for synset, weight in wordnet.sense_weights(lemma).items():
                weights[synset] += weight * count / sum(uses.values())
        senses.append(weights)
    return senses


def classes_of_nouns(
    wordnet: WordNet, nouns: list[str], senses: list[dict[int, float]], vectors: NDArray[np.float32]
) -> NDArray[np.float32]:
    """Each noun's share of each class [noun, class].

    WordNet says which classes a noun can be, but has sense counts for few nouns. A classifier on
    the vectors says which of those are common, and decides alone for a noun that WordNet lacks.
    """
    sorter = NounClasses(wordnet)
    listed = np.array([sorter.of_senses(weights) for weights in senses])
    listed *= 1 + _EVERYDAY_BONUS * classes_named("food drink container")
    listed /= listed.sum(axis=1, keepdims=True).clip(min=1e-9)
    is_listed = listed.any(axis=1)
    rows, columns = listed.nonzero()  # A noun is an example of each class, weighted by its share.
    classifier = LogisticRegression(C=_INVERSE_PENALTY, max_iter=500)
    classifier.fit(vectors[rows], columns, listed[rows, columns])
    classes = np.zeros_like(listed)
    classes[:, classifier.classes_] = classifier.predict_proba(vectors)
    classes[is_listed] *= listed[is_listed] ** _WORDNET_SAY
    classes /= classes.sum(axis=1, keepdims=True)
    labels = read_labels("nouns.txt")
    for row, noun in enumerate(nouns):
        classes[row] += _LABELLED_SHARE * labels.get(noun, labels.get(noun.removesuffix("s"), 0))
    return np.asarray(classes / classes.sum(axis=1, keepdims=True), np.float32)


def names_of_people(usage: Usage, vectors: WordVectors) -> set[str]:
    """Capitalised words that are nearly always the name of a person."""
    lists = read_lists("words.txt")
    examples = lists["people"] + lists["others"]
    is_person = np.arange(len(examples)) < len(lists["people"])
    classifier = LogisticRegression(C=2 * _INVERSE_PENALTY).fit(vectors(examples), is_person)
    names = [
        name
        for name, count in usage.names.items()
        if name.isalpha() and name.istitle() and name in vectors
        if count >= max(_LEAST_NAME_COUNT, usage.nouns[name.lower()])
    ]
    chances = classifier.predict_proba(vectors(names))[:, 1]
    return {name for name, chance in zip(names, chances, strict=True) if chance > _SURE_OF_PERSON}
