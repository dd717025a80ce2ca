"""The lemmatizer's tables, and how a lemma is chosen from them."""

from functools import reduce
from itertools import count, pairwise
from operator import ior
from typing import NamedTuple

import numpy as np

from ..hmm.labels import Label
from ..storage import Stored, require
from ..words import lower_case
from .affixes import AffixRules, read_starts
from .spelling import NOT_LISTED, SHAPES, SPELLINGS, shape_of

KIND = "lemmatizer"

# Votes for a lemma. A rule's vote is its probability, times the dictionary's weight for its lemma.
_SAME_TAG = 1000.0
_SURE = 10.0  # the rules are not asked past this
_SAME_POS = 0.3
_OTHER_POS = 0.001
_IN_OTHER_CLASS = 0.05
_NOT_LISTED = 0.001
_OTHER_CAPITALS = 0.05
_PER_FEATURE = 2.0
# A full label's rules count as much as its tag's when it has this many words.
_HALF_TRUST = 30
_MOST_READINGS = 4096


class _Reading(NamedTuple):
    """All that follows from a label alone."""

    votes: list[float]  # [training label] for a lemma that the word had under that label
    groups: list[tuple[int, float]]  # whose rules apply, with their weights; none if uninflected
    dictionary: dict[str, int]  # the row of each lemma of this word class, by its lower case
    spellings: list[list[int]]  # [shape of the word, shape of the listed lemma] in SPELLINGS


def word_class_of(label: Label) -> str:
    """What the dictionary lists a lemma under."""
    return label.pos or label.tag


def groups_of(label: Label) -> list[Label]:
    """The groups of words that a word with this label is in, narrowest first."""
    groups = [label, Label(tag=label.tag), Label(pos=label.pos)]
    return [*dict.fromkeys(group for group in groups if any(group)), Label()]


def _features(label: Label) -> frozenset[str]:
    return frozenset(label.morph.split("|")) - {"", "_"}


def _read_labels(stored: Stored, name: str) -> list[Label]:
    fields = stored.strings(name)
    require(len(fields) % 3 == 0, f"{name!r} is not a list of labels")
    return list(map(Label, fields[::3], fields[1::3], fields[2::3]))


def _lower_all(words: list[str]) -> list[str]:
    """In one call, to load quickly. No word holds a lone surrogate."""
    return lower_case("\udcff".join(words)).split("\udcff")


class LemmaModel:
    """A lexicon of words with their labels, affix rules, and a dictionary of lemmas. All vote."""

    def __init__(self, stored: Stored) -> None:
        self.stored = stored
        self.labels = _read_labels(stored, "labels")  # commonest first
        self._features = list(map(_features, self.labels))
        self._groups = {group: i for i, group in enumerate(_read_labels(stored, "groups"))}
        self._group_sizes = stored.array("group_sizes", np.int32).tolist()
        self._suffixes = AffixRules(stored.part("suffixes"))
        self._prefixes = AffixRules(stored.part("prefixes"))
        self._readings: dict[Label, _Reading] = {}
        self._read_lexicon(stored)
        self._read_dictionary(stored)
        self._spellings = spellings = stored.array("spellings", np.uint8, 3)
        groups = len(self._groups)
        require(self.labels and Label() in self._groups, "there are no labels")
        require(len(self._group_sizes) == groups, "the groups' arrays differ in length")
        require(spellings.shape == (groups, SHAPES, SHAPES), "'spellings' has the wrong shape")
        require(spellings.max() < len(SPELLINGS), "a spelling is not known")

    def _read_lexicon(self, stored: Stored) -> None:
        words, self._word_starts = stored.strings("words"), read_starts(stored, "word_starts")
        self._words = dict(zip(words, count()))
        self._written = stored.strings("entry_words")
        self._attested = stored.strings("entry_lemmas")
        self._keys = _lower_all(self._attested)
        self._entry_weights = stored.array("entry_weights", np.float32).tolist()
        labels = stored.array("entry_labels", np.int32)
        self._entry_labels = labels.tolist()
        lists = self._written, self._attested, self._entry_weights, labels
        require(
            len(self._word_starts) == len(words) + 1
            and all(len(each) == self._word_starts[-1] for each in lists),
            "the lexicon's arrays differ in length",
        )
        require(((labels >= 0) & (labels < len(self.labels))).all(), "a label is out of range")

    def _read_dictionary(self, stored: Stored) -> None:
        self._lemmas = stored.strings("lemmas")
        self._lemma_weights = stored.array("lemma_weights", np.float32)
        classes, starts = stored.strings("classes"), read_starts(stored, "class_starts")
        require(
            len(self._lemmas) == len(self._lemma_weights) and len(starts) == len(classes) + 1,
            "the dictionary's arrays differ in length",
        )
        keys = _lower_all(self._lemmas)
        self._dictionaries = {
            name: dict(zip(keys[start:end], count(start)))
            for name, (start, end) in zip(classes, pairwise(starts), strict=True)
        }
        self._any_class: dict[str, int] = reduce(ior, self._dictionaries.values(), {})

    def lemma(self, word: str, label: Label) -> str:
        """The lemma of a normalised word. Any of the label's fields may be empty, or new."""
        if word.isspace():
            return word
        reading = self._readings.get(label) or self._read(label)
        lemma = lower = lower_case(word)
        votes: dict[str, float] = {}
        best_vote, best = 0.0, -1  # among the entries of this very spelling
        if (row := self._words.get(lower)) is not None:
            for entry in range(self._word_starts[row], self._word_starts[row + 1]):
                vote = self._entry_weights[entry] * reading.votes[self._entry_labels[entry]]
                if self._written[entry] != word:
                    vote *= _OTHER_CAPITALS
                elif vote > best_vote:
                    best_vote, best = vote, entry
                votes[self._keys[entry]] = votes.get(self._keys[entry], 0) + vote
        if votes or reading.groups:
            if not votes or max(votes.values()) < _SURE:
                self._add_rules_votes(lower, reading, votes)
            lemma = max(votes, key=votes.__getitem__)
            if best_vote >= _SURE and self._keys[best] == lemma:
                return self._attested[best]
        listed = self._lemmas[reading.dictionary[lemma]] if lemma in reading.dictionary else ""
        spelling = reading.spellings[shape_of(word)][shape_of(listed) if listed else NOT_LISTED]
        return SPELLINGS[spelling](word, lemma, listed)

    def _add_rules_votes(self, word: str, reading: _Reading, votes: dict[str, float]) -> None:
        found = []
        for group, weight in reading.groups:
            fronts = self._prefixes.edits(group, word[::-1])
            for cut, added, chance in self._suffixes.edits(group, word):
                for front_cut, front, front_chance in fronts:
                    if stem := word[front_cut : len(word) - cut]:
                        found.append((front[::-1] + stem + added, weight * chance * front_chance))
        for lemma, chance in found or [(word, 1.0)]:
            if lemma in reading.dictionary:
                chance *= self._lemma_weights.item(reading.dictionary[lemma])
            else:
                chance *= _IN_OTHER_CLASS if lemma in self._any_class else _NOT_LISTED
            votes[lemma] = votes.get(lemma, 0) + chance

    def _read(self, label: Label) -> _Reading:
        if len(self._readings) >= _MOST_READINGS:
            self._readings.clear()
        # What the tables never saw says nothing, as with the tags of another tag set.
        tag = label.tag if Label(tag=label.tag) in self._groups else ""
        pos = label.pos if Label(pos=label.pos) in self._groups else ""
        features = _features(label)
        votes = []
        for other, others in zip(self.labels, self._features, strict=True):
            vote = _PER_FEATURE ** (len(features & others) - len(features) + (other == label))
            if other.tag == tag if tag else pos in ("", other.pos):
                votes.append(_SAME_TAG * (1 + vote) * (1 + (other.pos == pos)))
            else:
                votes.append(_SAME_POS if pos and other.pos == pos else _OTHER_POS)
        nearest = self.labels[int(np.argmax(votes))]
        group = self._groups[Label(tag=tag) if tag else Label(pos=pos)]
        groups = [(group, 1.0)]
        if features & _features(nearest) and nearest in self._groups:
            narrow = self._groups[nearest]
            trust = self._group_sizes[narrow] / (self._group_sizes[narrow] + _HALF_TRUST)
            groups = [(narrow, trust), (group, 1 - trust)]
        if not any(i in self._suffixes.tries or i in self._prefixes.tries for i, _ in groups):
            groups = []
        word_class = pos or (tag and word_class_of(nearest))
        dictionary = self._dictionaries.get(word_class, {}) if word_class else self._any_class
        reading = _Reading(votes, groups, dictionary, self._spellings[group].tolist())
        self._readings[label] = reading
        return reading
