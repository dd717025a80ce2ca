"""The model-labelled knowledge, and how WordNet spreads it."""

import pytest

from spacy_hmm.plausibility.arguments.finder import Role

pytest.importorskip("nltk", reason="only the rebuild needs it")

from spacy_hmm.rebuild.checker import knowledge
from spacy_hmm.rebuild.checker.wordnet import VERB, Reader, WordNet

# A synset goes by its offset in the file, so each line has 100 bytes.
SYNSETS = [
    "  1 A licence line.",
    "00000100 34 v 01 drink 0 000 00 | take in a liquid",
    "00000200 34 v 01 tipple 0 001 @ 00000100 v 0000 00 | drink a little and often",
    "00000300 38 v 01 tipple 1 000 00 | tip over",
]
FILES = {
    "data.verb": "".join(f"{line:99}\n" for line in SYNSETS),
    "index.verb": "drink v 1 0 1 1 00000100\ntipple v 2 1 @ 2 1 00000200 00000300\n",
    "index.sense": "drink%2:34:00:: 00000100 1 5\n"
    "tipple%2:34:00:: 00000200 1 2\ntipple%2:38:00:: 00000300 2 0\n",
    "verb.exc": "drank drink\n",
}


@pytest.fixture
def verbs(tmp_path):
    for part in "noun", "verb", "adj", "adv":
        for name in f"data.{part}", f"index.{part}", f"{part}.exc", "index.sense":
            (tmp_path / name).write_bytes(FILES.get(name, "").encode())
    return WordNet(Reader(tmp_path), VERB)


def admits(classes, name):
    return classes[knowledge.CLASS_NAMES.index(name)]


def test_any_covers_every_class():
    assert knowledge.classes_named("ANY").all()


@pytest.mark.parametrize("name", ["adjectives", "is_a", "nouns", "prepositions"])
def test_every_label_admits_some_class(name):
    assert all(classes.any() for classes in knowledge.read_labels(f"{name}.txt").values())


def test_only_some_verbs_can_have_their_object_as_their_subject():
    labels = knowledge.read_verb_labels()
    alone, acting = labels[Role.INTRANSITIVE_SUBJECT], labels[Role.SUBJECT]
    assert admits(alone["bake"], "food") > admits(acting["bake"], "food")
    assert not admits(alone["eat"], "food")


def test_a_verb_inherits_a_label_by_the_weight_of_its_senses(verbs):
    (tipple,) = knowledge.spread({"drink": knowledge.classes_named("FLUID")}, verbs, ["tipple"])
    assert admits(tipple, "liquid") == pytest.approx(1)
    assert admits(tipple, "tool") == pytest.approx(0.5 / 3.5)


def test_inflections_are_irregular_and_regular(verbs):
    assert {"drank", "drinks", "drinking"} <= set(verbs.inflections("drink"))
    assert {"tippled", "tippling"} <= set(verbs.inflections("tipple"))
