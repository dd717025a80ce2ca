from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from spacy_hmm import TablesError
from spacy_hmm.hmm.labels import Label
from spacy_hmm.lemmas.model import LemmaModel
from spacy_hmm.lemmas.training import Entry, fine_tune_lemmas, train_lemmas

PAST, BASE = Label("VBD", "VERB", "Tense=Past"), Label("VB", "VERB", "VerbForm=Inf")
NOUN, PLURAL = Label("NN", "NOUN", "Number=Sing"), Label("NNS", "NOUN", "Number=Plur")
NAME, NUMBER = Label("NNP", "PROPN", "Number=Sing"), Label("CD", "NUM", "_")


def trained(*lists, **more):
    """Each list is a label and its pairs, as "word>lemma", or a word that is its own lemma."""
    entries = Counter(
        Entry(pair.partition(">")[0], label, pair.rpartition(">")[2])
        for label, pairs in lists
        for pair in pairs.split()
    )
    return train_lemmas(entries, **more)


@pytest.fixture(scope="module")
def model():
    return trained(
        (PAST, "walked>walk jumped>jump baked>bake tried>try cried>cry saw>see ate>eat"),
        (BASE, "walk rake hope see Look>look"),
        (NOUN, "saw dog Cat>cat"),
        (PLURAL, "dogs>dog cats>cat Hats>hat mice>mouse"),
        (NAME, "Ann Rome Oslo"),
        (NUMBER, "7 1,000>1000 2,500>2500"),
        (PLURAL._replace(morph="Number=Plur|Typo=Yes"), "dgos>dog rakes>lake"),
    )


@pytest.mark.parametrize(
    ("word", "label", "lemma"),
    [
        ("saw", PAST, "see"),
        ("saw", NOUN, "saw"),
        ("MICE", PLURAL, "mouse"),
        ("pumped", PAST, "pump"),
        ("fried", PAST, "fry"),
        ("hoped", PAST, "hope"),  # the rules alone would give "hop"
        ("Bats", PLURAL, "bat"),
        ("Bats", NAME, "Bats"),
        ("rome", NAME, "Rome"),
        ("9,999,000", NUMBER, "9999000"),
        ("7,5", NUMBER, "7,5"),
        ("s", PLURAL, "s"),
        ("\n", PLURAL, "\n"),
    ],
)
def test_the_lexicon_comes_first_and_then_rules_and_the_dictionary(model, word, label, lemma):
    assert model.lemma(word, label) == lemma


@pytest.mark.parametrize(
    "label",
    [
        Label(tag="VBD"),
        Label(pos="VERB", morph="Tense=Past|Voice=Act"),
        Label("V-PAST", "VERB", ""),
        Label(),
    ],
)
def test_missing_or_unknown_fields_are_passed_over(model, label):
    assert [model.lemma(word, label) for word in ("ate", "fried")] == ["eat", "fry"]


def test_a_corrected_typo_never_changes_an_ordinary_word(model):
    assert [model.lemma(word, PLURAL) for word in ("dgos", "rakes")] == ["dog", "rake"]


def test_morphology_chooses_among_the_rules_of_one_part_of_speech():
    feminine, masculine = Label("", "NOUN", "Gender=Fem"), Label("", "NOUN", "Gender=Masc")
    stems = [first + second for first in "bdfgklm" for second in ("or", "al", "in", "us", "et")]
    model = trained(
        (feminine, " ".join(f"{stem}y>{stem}a" for stem in stems)),
        (masculine, " ".join(f"z{stem}y>z{stem}" for stem in stems)),
    )
    assert [model.lemma("vory", label) for label in (feminine, masculine)] == ["vora", "vor"]


def test_prefixes_are_learned_too():
    participle = Label("", "VERB", "VerbForm=Part")
    model = trained((participle, "gemacht>machen gesagt>sagen gefragt>fragen bezahlt>bezahlen"))
    assert model.lemma("gekauft", participle) == "kaufen"


def test_word_lists_add_lemmas_and_irregular_forms():
    model = trained(
        (PAST, "walked>walk jumped>jump baked>bake"),
        irregular=[Entry("sang", PAST, "sing")],
        known_lemmas={("VERB", "doze"): 1.0},
    )
    lemmas = [model.lemma(word, PAST) for word in ("sang", "dozed", "hang")]
    assert lemmas == ["sing", "doze", "hang"]


def test_fine_tuning_keeps_all_that_the_base_knew_but_what_the_new_entries_change():
    base = trained(
        (PAST, "walked>walk jumped>jump baked>bake lay>lie lay>lie"),
        irregular=[Entry("sang", PAST, "sing")],
        known_lemmas={("VERB", "doze"): 1.0},
    )
    assert fine_tune_lemmas(base, {}).stored.fingerprint == base.stored.fingerprint
    model = fine_tune_lemmas(base, {Entry("lay", Label("VBD"), "lay"): 1})
    lemmas = [model.lemma(word, PAST) for word in ("lay", "baked", "sang", "dozed")]
    assert lemmas == ["lay", "bake", "sing", "doze"]


def test_tables_whose_arrays_do_not_fit_together_are_refused(model):
    for name, array in model.stored.arrays.items():
        with pytest.raises(TablesError):
            LemmaModel(replace(model.stored, arrays={**model.stored.arrays, name: array[:-1]}))
    labels = np.full_like(model.stored.arrays["entry_labels"], 99)
    with pytest.raises(TablesError, match="out of range"):
        LemmaModel(replace(model.stored, arrays={**model.stored.arrays, "entry_labels": labels}))
