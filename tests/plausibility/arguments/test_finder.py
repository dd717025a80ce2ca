from dataclasses import replace

import numpy as np
import pytest

from spacy_hmm import TablesError
from spacy_hmm.plausibility.arguments.finder import PENN_TAGS, Flag, Role, RoleFinder
from spacy_hmm.plausibility.model import load_bundled

finder = load_bundled().roles


def find(*sentences):
    """Arcs among `word/TAG` sentences, and the word at each position."""
    tagged = [("", "")]
    for sentence in sentences:
        tagged += [*(token.rsplit("/", 1) for token in sentence.split()), ("", "")]
    words = [word for word, _ in tagged]
    sequence = np.array([index * bool(word) for index, word in enumerate(words)], np.int32)
    tags = np.array([PENN_TAGS.index(tag) for _, tag in tagged], np.uint8)
    return finder.find(sequence, tags, finder.featurize(words)), words


def arcs_of(sentence):
    arcs, words = find(sentence)
    return {
        (Role(role), words[head], words[noun]): (words[marker], Flag(flags))
        for role, head, noun, marker, flags, *_ in arcs.tolist()
    }


@pytest.mark.parametrize(
    "sentence",
    [
        "Goats/NNS chew/VBP hay/NN ./.",
        "The/DT goats/NNS must/MD have/VB been/VBN slowly/RB chewing/VBG the/DT hay/NN ./.",
        "The/DT hay/NN was/VBD chewed/VBN by/IN the/DT goats/NNS ./.",
        "Was/VBD the/DT hay/NN chewed/VBN by/IN goats/NNS ?/.",
        "The/DT goats/NNS chewed/VBN the/DT hay/NN ./.",
        "The/DT goats/NNS chew/NN the/DT hay/NN ./.",
        "Do/VBP goats/NNS chew/VB hay/NN ?/.",
        "Which/WDT hay/NN did/VBD the/DT goats/NNS chew/VB ?/.",
        "Goats/NNS and/CC sheep/NNS chew/VBP leaves/NNS and/CC hay/NN ./.",
        "The/DT goats/NNS left/VBD the/DT barn/NN and/CC chewed/VBD hay/NN ./.",
        "I/PRP fed/VBD the/DT goats/NNS that/WDT chewed/VBD the/DT hay/NN ./.",
        "The/DT hay/NN that/WDT the/DT goats/NNS chewed/VBD was/VBD wet/JJ ./.",
        "The/DT goats/NNS that/WDT crossed/VBD the/DT road/NN chewed/VBD hay/NN ./.",
        "The/DT goats/NNS want/VBP to/TO chew/VB hay/NN ./.",
        "She/PRP allowed/VBD the/DT goats/NNS to/TO chew/VB hay/NN ./.",
        "The/DT goats/NNS in/IN the/DT field/NN by/IN the/DT river/NN chew/VBP hay/NN ./.",
        "The/DT goats/NNS ,/, as/IN usual/JJ ,/, chewed/VBD a/DT lot/NN of/IN hay/NN ./.",
    ],
)
def test_subject_and_object_hold_through_the_construction(sentence):
    arcs = {(role, noun.lower()) for role, verb, noun in arcs_of(sentence) if "chew" in verb}
    assert arcs >= {(Role.SUBJECT, "goats"), (Role.OBJECT, "hay")}
    assert {noun for _, noun in arcs} <= {"goats", "sheep", "hay", "leaves"}


def test_a_verb_without_an_object_has_an_intransitive_subject():
    assert set(arcs_of("Goats/NNS sleep/VBP every/DT night/NN")) == {
        (Role.INTRANSITIVE_SUBJECT, "sleep", "Goats")
    }


def test_a_heading_without_a_verb_gets_none():
    assert arcs_of("Farm/NN animals/NNS the/DT easy/JJ way/NN").keys() == {
        (Role.ADJECTIVE, "easy", "way")
    }


def test_prepositions_and_particles_are_markers():
    arcs = arcs_of("She/PRP dug/VBD the/DT roots/NNS up/RP with/IN a/DT fork/NN")
    assert arcs[Role.OBJECT, "dug", "roots"][0] == "up"
    assert arcs[Role.PREPOSITIONAL_OBJECT, "dug", "fork"][0] == "with"


def test_an_indirect_object_is_not_an_object():
    arcs = arcs_of("She/PRP gave/VBD the/DT goat/NN a/DT pear/NN")
    assert (Role.INDIRECT_OBJECT, "gave", "goat") in arcs
    assert (Role.OBJECT, "gave", "pear") in arcs


def test_adjectives_describe_the_noun_of_their_own_chunk():
    arcs = arcs_of("the/DT old/JJ man/NN 's/POS long/JJ ,/, grey/JJ coat/NN")
    assert set(arcs) == {(Role.ADJECTIVE, "long", "coat"), (Role.ADJECTIVE, "grey", "coat")}


@pytest.mark.parametrize(
    ("sentence", "arc"),
    [
        ("The/DT hay/NN is/VBZ very/RB dry/JJ ./.", (Role.IS_ADJECTIVE, "dry", "hay")),
        ("The/DT hay/NN looks/VBZ dry/JJ ./.", (Role.IS_ADJECTIVE, "dry", "hay")),
        ("A/DT goat/NN is/VBZ a/DT mammal/NN ./.", (Role.IS_NOUN, "mammal", "goat")),
    ],
)
def test_x_is_y_leads_from_y_to_x(sentence, arc):
    assert arc in arcs_of(sentence)


@pytest.mark.parametrize(
    ("sentence", "flags"),
    [
        ("Goats/NNS chew/VBP hay/NN", Flag(0)),
        ("Goats/NNS do/VBP not/RB chew/VB hay/NN", Flag.NEGATED),
        ("No/DT goats/NNS chew/VBP hay/NN", Flag.NEGATED),
        ("Never/RB chew/VB hay/NN", Flag.NEGATED),
        ("Can/MD goats/NNS chew/VB hay/NN", Flag.MODAL),
        ("Goats/NNS chew/VBP meadow/NN hay/NN", Flag.COMPOUND),
        ("Goats/NNS chew/VBP hay/NN of/IN quality/NN", Flag.BEFORE_OF),
        ("The/DT hay/NN is/VBZ chewed/VBN", Flag.PASSIVE),
    ],
)
def test_flags_say_how_the_arc_is_put(sentence, flags):
    [found] = [flags for (_, _, noun), (_, flags) in arcs_of(sentence).items() if noun == "hay"]
    assert found == flags


def test_any_sentence_gets_the_same_arcs_alone_and_in_a_batch():
    random = np.random.default_rng(0)
    words = ["is", "not", "of", "by", "the", "who", "hay", "had", "lot"]
    sentences = [
        " ".join(f"{random.choice(words)}/{random.choice(PENN_TAGS[1:32])}" for _ in range(length))
        for length in random.integers(1, 30, 300)
    ]
    together, _ = find(*sentences)
    alone = [find(sentence)[0] for sentence in sentences]
    assert len(together) > 300
    for measure in (
        lambda arcs: arcs["confidence"],
        lambda arcs: arcs["role"],
        lambda arcs: arcs["flags"],
        lambda arcs: arcs["head"] - arcs["dependent"],
    ):
        np.testing.assert_array_equal(measure(together), np.concatenate([*map(measure, alone)]))


def test_an_empty_batch_has_no_arcs():
    assert len(find()[0]) == 0


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("word_classes", lambda array: array + 100),
        ("word_classes", lambda array: array[:-1]),
        ("categories", lambda array: array + 100),
        ("categories", lambda array: array[:-1]),
        ("moves", lambda array: array - 1),
        ("moves", lambda array: array[:-1]),
        ("templates", lambda array: array[:, :2]),
        ("weights", lambda array: array[:-1]),
        ("weights", lambda array: array[:0]),
    ],
)
def test_tables_that_would_lead_a_kernel_astray_are_refused(name, damage):
    arrays = {**finder.stored.arrays, name: damage(finder.stored.arrays[name])}
    with pytest.raises(TablesError, match="inconsistent"):
        RoleFinder(replace(finder.stored, arrays=arrays))
