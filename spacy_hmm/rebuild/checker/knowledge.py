"""The model-labelled knowledge in `labels/`, spread over the vocabulary through WordNet."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ...plausibility.arguments.finder import Role
from .wordnet import WordNet

_FOLDER = Path(__file__).parent / "labels"
# A label speaks for those senses of its word that are at least this common.
_MAIN_SENSE = 0.3
_MOST_STEPS_UP = 2

Classes = NDArray[np.float32]  # [class]


def _entries(name: str) -> Iterator[tuple[str, list[str]]]:
    """The two sides of each `left: right` entry."""
    for line in (_FOLDER / name).read_text("utf-8").replace("\n  ", " ").splitlines():
        if line and not line.startswith("#"):
            left, right = line.split(":")
            yield left, right.split()


def read_lists(name: str) -> dict[str, list[str]]:
    return dict(_entries(name))


CLASS_NAMES = list(read_lists("classes.txt"))


@cache
def classes_named(names: str) -> Classes:
    """1 for each class that is named, by itself or by a group, and 0 for the rest."""
    groups = read_lists("groups.txt")
    classes = np.zeros(len(CLASS_NAMES), np.float32)
    for name in names.split():
        if name in groups:
            classes = np.maximum(classes, classes_named(" ".join(groups[name])))
        else:
            classes[CLASS_NAMES.index(name)] = 1
    return classes


class NounClasses:
    """Sorts WordNet's noun senses into classes."""

    def __init__(self, nouns: WordNet) -> None:
        self._nouns = nouns
        self._heads: dict[int, int] = {}
        for index, (_, senses) in enumerate(_entries("classes.txt")):
            for lemma, number in (sense.split(".") for sense in senses):
                self._heads.setdefault(nouns.senses[lemma][int(number) - 1].synset, index)

    def of_sense(self, synset: int) -> int:
        above = self._nouns.ancestors(synset).items()
        return min((steps, self._heads[head]) for head, steps in above if head in self._heads)[1]

    def of_senses(self, weights: dict[int, float]) -> Classes:
        classes = np.zeros(len(CLASS_NAMES), np.float32)
        for synset, weight in weights.items():
            classes[self.of_sense(synset)] += weight
        return classes


def everyday_nouns(nouns: WordNet) -> set[str]:
    """Nouns for people and household things, which are worth listing though a corpus lacks them."""
    sorter, everyday = NounClasses(nouns), classes_named("person food drink ITEM vehicle")
    return {
        lemma
        for lemma, senses in nouns.senses.items()
        if lemma.isalpha() and everyday[sorter.of_sense(senses[0].synset)]
    }


def _admit(labels: dict[str, Classes], words: list[str], names: str) -> None:
    for word in words:
        labels[word] = np.maximum(labels.get(word, 0), classes_named(names))


def read_labels(name: str) -> dict[str, Classes]:
    """The classes that each word of a `classes: words` file admits."""
    labels: dict[str, Classes] = {}
    for names, words in _entries(name):
        _admit(labels, words, names)
    return labels


def read_verb_labels() -> dict[Role, dict[str, Classes]]:
    subjects: dict[str, Classes] = {}
    lone_subjects: dict[str, Classes] = {}
    objects: dict[str, Classes] = {}
    for frame, verbs in _entries("verbs.txt"):
        subject, has_object, thing = frame.replace("=", ">").partition(">")
        # An object can be left out, so whatever acts on one can also act alone.
        _admit(lone_subjects, verbs, f"{subject} {thing}" if "=" in frame else subject)
        if has_object:
            _admit(subjects, verbs, subject)
            _admit(objects, verbs, thing)
    # Any verb can be followed by a measure: "slept three hours".
    measures = dict.fromkeys(lone_subjects, classes_named("time amount"))
    return {
        Role.SUBJECT: lone_subjects | subjects,
        Role.INTRANSITIVE_SUBJECT: lone_subjects,
        Role.OBJECT: measures | objects,
    }


def spread(labels: dict[str, Classes], wordnet: WordNet, lemmas: list[str]) -> NDArray[np.float32]:
    """What each lemma admits [lemma, class].

    A word without a label takes, sense by sense, that of its synonyms or of a sense just above.
    A sense that finds none admits everything.
    """
    of_sense: dict[int, list[Classes]] = defaultdict(list)
    for word, classes in labels.items():
        for synset, weight in wordnet.sense_weights(word).items():
            if weight >= _MAIN_SENSE:
                of_sense[synset].append(classes)

    def inherited(synset: int) -> Classes:
        for above, steps in wordnet.ancestors(synset).items():
            if steps <= _MOST_STEPS_UP and above in of_sense:
                return np.asarray(np.max(of_sense[above], axis=0))
        return classes_named("ANY")

    def admitted(lemma: str) -> Classes:
        senses = wordnet.sense_weights(lemma).items()
        if lemma in labels or not senses:
            return labels.get(lemma, classes_named("ANY"))
        return np.asarray(np.sum([weight * inherited(sense) for sense, weight in senses], axis=0))

    return np.array([admitted(lemma) for lemma in lemmas], np.float32)
