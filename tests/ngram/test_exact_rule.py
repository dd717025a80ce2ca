from collections import Counter

import pytest

from spacy_hmm import NgramModel, SpacyHmmError


def test_the_rule_accepts_what_it_has_seen_and_nothing_else():
    rule = NgramModel.from_sentences([["Dog", "eats", "stone", "every", "Sunday"]]).exact
    assert rule.accepts(["Dog", "eats", "stone", "every", "Sunday"])
    assert rule.accepts(["Dog", "eats"])  # there is no end mark
    assert not rule.accepts(["Stone", "eats", "dog", "every", "Sunday"])
    assert not rule.accepts(["eats", "stone", "every"])


def test_evidence_lists_each_trigram_with_its_frequency():
    rule = NgramModel.from_sentences([["Stone", "eats", "moss", "."], ["stone"]]).exact
    assert rule.explain(["Stone", "eats", ",", "dog"]) == [
        (("*", "*", "stone"), 2 / 4),
        (("*", "stone", "eats"), 1 / 4),
        (("stone", "eats", "dog"), 0),
    ]
    assert rule.count_cutoff == 1


@pytest.mark.parametrize("order", [1, 2, 3, 5])
@pytest.mark.parametrize("lowercase", [False, True])
def test_case_and_punctuation_are_ignored_on_both_sides(order, lowercase):
    corpus = [["“", "Dog", ",", "”", "EATS", "--", "stone."]]
    rule = NgramModel.from_sentences(corpus, order=order, lowercase=lowercase).exact
    assert rule.accepts(["dog", "eats", "stone"])
    assert rule.accepts(["DOG", "(", "eats", ")", "Stone", "!"])
    assert rule.word_count == 3


def test_a_long_sentence_does_not_underflow():
    sentence = [f"w{i}" for i in range(5000)]
    assert NgramModel.from_sentences([sentence]).exact.accepts(sentence)


@pytest.mark.parametrize("cutoff", [1, 3, 10**6])
def test_counts_are_exact_down_to_the_cutoff(cutoff, sentences):
    sentences = sentences * 2  # for counts that need more than a byte
    rule = NgramModel.from_sentences(sentences, min_counts=cutoff).exact
    trigrams = [t for s in sentences for t in zip(["", "", *s], ["", *s], s, strict=False)]
    counts = Counter(trigrams)
    keys = rule.featurize([word for sentence in sentences for word in ["", *sentence]])
    expected = [counts[each] * (counts[each] >= cutoff) for each in trigrams]
    assert max(counts.values()) > 255
    assert rule.look_up(keys).counts.tolist() == expected
    assert rule.count_cutoff == cutoff


def test_an_arpa_model_is_refused(model, tmp_path):
    model.to_arpa(tmp_path / "lm.arpa")
    imported = NgramModel.from_arpa(tmp_path / "lm.arpa")
    with pytest.raises(SpacyHmmError, match="ARPA"):
        imported.exact.accepts(["w0"])
    with pytest.raises(SpacyHmmError, match="ARPA"):
        NgramModel.from_sentences([["w0"]], base=imported)
