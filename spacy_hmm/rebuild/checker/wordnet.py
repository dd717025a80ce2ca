"""A reader of WordNet's database files, as described in wndb(5WN) and senseidx(5WN)."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ...text import read_lines

NOUN, VERB, ADJECTIVE = "noun", "verb", "adj"

_PART_OF_SENSE_KEY = {"1": NOUN, "2": VERB, "3": ADJECTIVE, "5": ADJECTIVE}


class Synset(NamedTuple):
    lemmas: list[str]
    parents: list[int]  # hypernyms; for a satellite adjective, its cluster's head


class Sense(NamedTuple):
    number: int  # from 1, commonest first
    synset: int
    tagged: int  # occurrences in the sense-tagged corpus


class WordNet:
    """One part of speech."""

    def __init__(self, folder: Path, part: str) -> None:
        self.part = part
        self.synsets = dict(_read_synsets(folder / f"data.{part}"))
        self.senses: dict[str, list[Sense]] = defaultdict(list)
        for line in read_lines(folder / "index.sense"):
            key, synset, number, tagged = line.split()
            lemma, _, position = key.partition("%")
            if _PART_OF_SENSE_KEY.get(position[0]) == part:
                self.senses[lemma].append(Sense(int(number), int(synset), int(tagged)))
        for senses in self.senses.values():
            senses.sort()
        self.irregular: dict[str, list[str]] = defaultdict(list)
        for line in read_lines(folder / f"{part}.exc"):
            form, *lemmas = line.split()
            for lemma in lemmas:
                self.irregular[lemma].append(form)

    def sense_weights(self, lemma: str) -> dict[int, float]:
        """The probability of each synset of a word, leaving out those where it is a name."""
        weights = {
            sense.synset: sense.tagged + 1 / sense.number
            for sense in self.senses.get(lemma, [])
            if lemma in self.synsets[sense.synset].lemmas or self.part != NOUN
        }
        total = sum(weights.values())
        return {synset: weight / total for synset, weight in weights.items()}

    def ancestors(self, synset: int) -> dict[int, int]:
        """The synset and all above it, each with its distance."""
        distances, queue = {synset: 0}, [synset]
        for current in queue:
            for parent in self.synsets[current].parents:
                if parent not in distances:
                    distances[parent] = distances[current] + 1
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


def _read_synsets(path: Path) -> Iterator[tuple[int, Synset]]:
    for line in read_lines(path):
        if line.startswith(" "):  # the licence
            continue
        offset, _, kind, lemma_count, *fields = line.partition("|")[0].split()
        end = 2 * int(lemma_count, 16)
        # An adjective may carry a syntactic marker, as in "galore(ip)".
        lemmas = [lemma.partition("(")[0] for lemma in fields[:end:2]]
        upward = ("&",) if kind == "s" else ("@", "@i")
        pointers = range(end + 1, end + 1 + 4 * int(fields[end]), 4)
        parents = [int(fields[start + 1]) for start in pointers if fields[start] in upward]
        yield int(offset), Synset(lemmas, parents)
