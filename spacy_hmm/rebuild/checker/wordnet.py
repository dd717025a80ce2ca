"""What the lexicon needs of WordNet: senses with their frequencies, hypernyms and inflections."""

import io
import warnings
from bisect import insort
from collections import defaultdict
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import nltk
from nltk.corpus.reader.wordnet import WordNetCorpusReader

from ...text import read_lines

NOUN, VERB, ADJECTIVE = "noun", "verb", "adj"

_SENSE_KEY_DIGITS = {NOUN: "1", VERB: "2", ADJECTIVE: "35"}  # see senseidx(5WN)


class Sense(NamedTuple):
    number: int  # from 1, commonest first
    synset: int
    tagged: int  # occurrences in the sense-tagged corpus


class Reader(WordNetCorpusReader):  # type: ignore[misc]
    """NLTK's reader, for a folder that is not among NLTK's data and may lack `lexnames`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        nltk.data.path.append(str(self.folder))
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The multilingual functions")
            super().__init__(str(self.folder), None)

    def open(self, file: str) -> Any:
        if file == "lexnames":
            return io.StringIO("".join(f"{number} unnamed 0\n" for number in range(45)))
        return super().open(file)

    def map_wn(self) -> None:
        """No synsets are mapped to those of other versions."""


class WordNet:
    """One part of speech. A synset goes by its offset."""

    def __init__(self, reader: Reader, part: str) -> None:
        self.part = part
        self._synset = partial(reader.synset_from_pos_and_offset, part[0])
        # NLTK would search a file for each sense's count, and has no list of irregular forms.
        self.senses: dict[str, list[Sense]] = defaultdict(list)
        for key, synset, number, tagged in map(
            str.split, read_lines(reader.folder / "index.sense")
        ):
            lemma, _, position = key.partition("%")
            if position[0] in _SENSE_KEY_DIGITS[part]:
                insort(self.senses[lemma], Sense(int(number), int(synset), int(tagged)))
        self.irregular: dict[str, list[str]] = defaultdict(list)
        for form, *lemmas in map(str.split, read_lines(reader.folder / f"{part}.exc")):
            for lemma in lemmas:
                self.irregular[lemma].append(form)

    def sense_weights(self, lemma: str) -> dict[int, float]:
        """The probability of each synset of a word, leaving out those where it is a name."""
        weights = {
            sense.synset: sense.tagged + 1 / sense.number
            for sense in self.senses.get(lemma, [])
            if self.part != NOUN or lemma in self._synset(sense.synset).lemma_names()
        }
        total = sum(weights.values())
        return {synset: weight / total for synset, weight in weights.items()}

    def ancestors(self, offset: int) -> dict[int, int]:
        """The synset and all above it, each with its distance, nearest first."""
        distances, queue = {offset: 0}, [self._synset(offset)]
        for synset in queue:
            above = synset.hypernyms() + synset.instance_hypernyms()
            # Above a satellite adjective is its cluster's head.
            for parent in sorted(synset.similar_tos() if synset.pos() == "s" else above):
                if parent.offset() not in distances:
                    distances[parent.offset()] = distances[synset.offset()] + 1
                    queue.append(parent)
        return distances

    def inflections(self, lemma: str) -> list[str]:
        """Possible inflected forms. Some are not words: keep those that a vocabulary has."""
        after_consonant_y = lemma.endswith("y") and lemma[-2:-1] not in "aeiou"
        stem = lemma[:-1] + "i" if after_consonant_y else lemma.removesuffix("e")
        if self.part == ADJECTIVE:
            return [*self.irregular[lemma], stem + "er", stem + "est"]
        forms = [*self.irregular[lemma], lemma + "s"]
        if after_consonant_y or lemma.endswith(("s", "x", "z", "ch", "sh", "o")):
            forms.append(stem + "es")
        if self.part == VERB:
            keeps_e = lemma.endswith(("ee", "ye", "oe"))
            forms += [stem + "ed", (lemma if keeps_e else lemma.removesuffix("e")) + "ing"]
        elif lemma.endswith("man"):
            forms.append(lemma.removesuffix("man") + "men")
        return forms
