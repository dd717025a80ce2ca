"""The model-labelled knowledge, and how WordNet spreads it."""

import pytest

from spacy_hmm.plausibility.arguments.finder import Role
from spacy_hmm.rebuild.checker import knowledge
from spacy_hmm.rebuild.checker.wordnet import VERB, WordNet

DATA = """\
  1 A licence line.
00000001 34 v 01 drink 0 000 | take in a liquid
00000002 34 v 02 tipple 0 drink_up 0 001 @ 00000001 v 0000 | drink a little and often
00000003 38 v 01 tipple 1 000 | tip over
"""
SENSES = """\
drink%2:34:00:: 00000001 1 5
tipple%2:34:00:: 00000002 1 2
tipple%2:38:00:: 00000003 2 0
"""


@pytest.fixture
def verbs(tmp_path):
    for name, text in (("data.verb", DATA), ("index.sense", SENSES), ("verb.exc", "drank drink\n")):
        (tmp_path / name).write_text(text)
    return WordNet(tmp_path, VERB)


def admits(kinds, name):
    return kinds[knowledge.KIND_NAMES.index(name)]


def test_any_covers_every_kind():
    assert knowledge.kinds_named("ANY").all()


@pytest.mark.parametrize("name", ["adjectives", "classes", "nouns", "prepositions"])
def test_every_label_admits_some_kind(name):
    assert all(kinds.any() for kinds in knowledge.read_labels(f"{name}.txt").values())


def test_only_some_verbs_can_have_their_object_as_their_subject():
    labels = knowledge.read_verb_labels()
    alone, acting = labels[Role.INTRANSITIVE_SUBJECT], labels[Role.SUBJECT]
    assert admits(alone["bake"], "food") > admits(acting["bake"], "food")
    assert not admits(alone["eat"], "food")


def test_a_verb_inherits_a_label_by_the_weight_of_its_senses(verbs):
    (tipple,) = knowledge.spread({"drink": knowledge.kinds_named("FLUID")}, verbs, ["tipple"])
    assert admits(tipple, "liquid") == pytest.approx(1)
    assert admits(tipple, "tool") == pytest.approx(0.5 / 3.5)


def test_inflections_are_irregular_and_regular(verbs):
    assert {"drank", "drinks", "drinking"} <= set(verbs.inflections("drink"))
    assert {"tippled", "tippling"} <= set(verbs.inflections("tipple"))
