"""Builds the bundled lemmatizer from en_ewt and WordNet's word lists."""

import re
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from itertools import chain

from spacy.vocab import Vocab

from ..corpora.treebanks import read_treebank
from ..hmm.labels import Label
from ..lemmas.model import LemmaModel
from ..lemmas.training import Entry, train_lemmas
from ..pipeline.lemmatizer import count_entries
from .checker.wordnet import ADJECTIVE, NOUN, VERB, Reader, WordNet
from .inputs import Inputs

_UNIVERSAL = {NOUN: "NOUN", VERB: "VERB", ADJECTIVE: "ADJ"}
# A use in WordNet's sense-tagged text counts for less than a word of the treebank.
_USES_PER_SENSE = 0.1
_LONGEST_GRADED = 7


def _known_lemmas(reader: Reader, wordnet: WordNet) -> Iterator[tuple[tuple[str, str], float]]:
    """Each spelling of a lemma, by word class, with the uses of one of its senses."""
    for lemma, senses in wordnet.senses.items():
        for sense in senses if lemma.isalpha() else ():
            synset = reader.synset_from_pos_and_offset(wordnet.part[0], sense.synset)
            for spelling in synset.lemma_names():
                # Symbols such as "Md" are no way to write other words.
                if spelling.lower() == lemma and (len(lemma) > 2 or spelling == lemma):
                    is_name = wordnet.part == NOUN and spelling.istitle()
                    word_class = "PROPN" if is_name else _UNIVERSAL[wordnet.part]
                    yield (word_class, spelling), _USES_PER_SENSE * (1 + sense.tagged)


def _tags_of_irregular(part: str, form: str) -> list[str]:
    if part == NOUN:
        return ["NNS"]
    if part == ADJECTIVE:
        return ["JJS" if form.endswith("st") else "JJR"]
    return ["VBG"] if form.endswith("ing") else ["VBZ"] if form.endswith("s") else ["VBD", "VBN"]


def _regular_forms(part: str, lemma: str) -> dict[str, str]:
    """By tag. WordNet lists the forms that double a consonant among the irregular ones."""
    stem = re.sub("(?<=[^aeiou])y$", "i", lemma)
    takes_es = stem != lemma or lemma.endswith(("s", "x", "z", "ch", "sh"))
    with_s, stem = stem + ("es" if takes_es else "s"), stem.removesuffix("e")
    if part == NOUN:
        return {"NNS": with_s}
    if part == ADJECTIVE:
        return {"JJR": stem + "er", "JJS": stem + "est"} if len(lemma) <= _LONGEST_GRADED else {}
    with_ing = re.sub("(?<=[^eoy])e$", "", lemma) + "ing"
    return {"VBZ": with_s, "VBD": stem + "ed", "VBN": stem + "ed", "VBG": with_ing}


def _inflections(wordnet: WordNet, lemmas: Iterable[str]) -> Iterator[Entry]:
    for lemma in lemmas:
        irregular = [
            (tag, form)
            for form in wordnet.irregular.get(lemma, ())
            for tag in _tags_of_irregular(wordnet.part, form)
        ]
        regular = _regular_forms(wordnet.part, lemma)
        if wordnet.part != NOUN:  # A noun often has both plurals.
            regular = {tag: form for tag, form in regular.items() if tag not in dict(irregular)}
        for tag, form in [*irregular, *regular.items()]:
            if form.isalpha():
                yield Entry(form, Label(tag, _UNIVERSAL[wordnet.part]), lemma)


def _is_own_lemma(entry: Entry, known: Container[tuple[str, str]]) -> bool:
    """As "physics" is, though it looks like the plural of "physic"."""
    is_plain_plural = entry.label.tag == "NNS" and entry.word == entry.lemma + "s"
    return entry.word == entry.lemma or (is_plain_plural and ("NOUN", entry.word) in known)


def build_lemmatizer(inputs: Inputs) -> LemmaModel:
    counts = count_entries(read_treebank(inputs.treebank("train"), Vocab(), sentences_per_doc=100))
    reader = Reader(inputs.wordnet)
    parts = [WordNet(reader, part) for part in _UNIVERSAL]
    known: dict[tuple[str, str], float] = defaultdict(float)
    for key, uses in chain.from_iterable(_known_lemmas(reader, part) for part in parts):
        known[key] += uses
    # Where two lemmas share a form, as "base" and "basis" do, the commoner comes later and wins.
    forms: dict[tuple[str, Label], Entry] = {}
    for part in parts:
        listed = sorted((n, key[1]) for key, n in known.items() if key[0] == _UNIVERSAL[part.part])
        lemmas = (lemma for _, lemma in listed if lemma.islower() and len(lemma) > 1)
        forms |= {entry[:2]: entry for entry in _inflections(part, lemmas)}
    # Only the forms that the rules get wrong need to be listed.
    rules = train_lemmas(counts, known_lemmas=known)
    missed = [
        entry
        for entry in forms.values()
        if rules.lemma(entry.word, entry.label) != entry.lemma and not _is_own_lemma(entry, known)
    ]
    return train_lemmas(counts, irregular=missed, known_lemmas=known)
