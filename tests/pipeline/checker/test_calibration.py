"""The share of real sentences that a trained or imported checker flags."""

import warnings

import numpy as np
import pytest
import spacy
from spacy.tokens import Doc
from spacy.training import Example

from spacy_hmm import NgramModel

LETTERS = np.array(list("abdefgiklmnoprstuv"))


def invented(count, seed, noise=0.3, size=600):
    """Sentences of a language in which each word mostly leads to one of three others."""
    spellings = np.random.default_rng(0).choice(LETTERS, (size, 5))
    words, random = np.array([*map("".join, spellings)]), np.random.default_rng(seed)
    rows = (random.pareto(0.7, (count, 14)) * 20).astype(int) % size
    for column in range(1, 14):
        followers = (7 * rows[:, column - 1] + random.integers(3, size=count)) % size
        rows[:, column] = np.where(random.random(count) < noise, rows[:, column], followers)
    return [words[row[: random.integers(8, 15)]].tolist() for row in rows]


def lines(sentences):
    return [" ".join(words) for words in sentences]


def flagged(nlp, sentences):
    return np.mean([not doc._.is_plausible for doc in nlp.pipe(lines(sentences))])


def trained(lang="xx", method="ngram", threshold=None, **settings):
    nlp = spacy.blank(lang)
    if method == "full":
        nlp.add_pipe("hmm_tagger")
    checker = nlp.add_pipe("semantic_checker", config={"method": method, "threshold": threshold})
    checker.initialize(nlp=nlp, **settings)
    return nlp


CORPUS, NEW = invented(1500, seed=1), invented(1500, seed=2)
SALAD = [np.random.default_rng(0).permutation(words).tolist() for words in NEW[:300]]


@pytest.mark.parametrize("order", [2, 3])
def test_training_flags_the_usual_share_of_new_sentences_and_catches_salad(order):
    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)
        nlp = trained(corpus=lines(CORPUS), order=order)
    assert 0.02 < flagged(nlp, NEW) < 0.06
    assert flagged(nlp, SALAD) > 0.85


@pytest.mark.parametrize(("rate", "threshold"), [(0.01, None), (0.15, None), (0.15, 0.2)])
def test_another_rate_can_be_asked_for_at_any_threshold(rate, threshold):
    nlp = trained(corpus=lines(CORPUS), false_alarm_rate=rate, threshold=threshold)
    assert flagged(nlp, NEW) == pytest.approx(rate, rel=0.25, abs=0.007)


def test_the_held_out_sentences_are_learned_from_in_the_end():
    learned = trained(corpus=lines(CORPUS)).get_pipe("semantic_checker").tables.ngrams
    whole = NgramModel.from_sentences(CORPUS)
    assert learned.sizes == whole.sizes
    assert learned.score(NEW[0]) == pytest.approx(whole.score(NEW[0]), rel=1e-5)


def test_a_corpus_that_repeats_itself_makes_the_checker_no_stricter():
    with pytest.warns(UserWarning, match="too little new text"):
        assert flagged(trained(corpus=lines(CORPUS) * 3), NEW) < 0.08


def test_a_unigram_model_flags_the_sentences_with_most_unknown_words():
    corpus, new = (invented(1000, seed, size=6000) for seed in (1, 2))
    nlp = trained(corpus=lines(corpus), order=1)
    assert 0.01 < flagged(nlp, new) < 0.06
    doc = nlp("qzx wwjy hhcq xqq")
    assert [span.label_ for span in doc.spans["implausible"]] == ["unknown words"]


@pytest.mark.parametrize("noise", [0.1, 0.4])
def test_an_arpa_model_alone_is_calibrated_on_its_own_samples(tmp_path, noise):
    NgramModel.from_sentences(invented(3000, 1, noise)).to_arpa(tmp_path / "lm.arpa")
    with pytest.warns(UserWarning, match="Give a `corpus`"):
        nlp = trained(ngrams=tmp_path / "lm.arpa")
    assert flagged(nlp, invented(1000, 2, noise)) < 0.06
    assert flagged(nlp, SALAD) > 0.85


def test_the_bundled_ngrams_imported_pass_short_sentences():
    ngrams = trained("en").get_pipe("semantic_checker").tables.ngrams
    with pytest.warns(UserWarning, match="too little new text"):
        nlp = trained("en", ngrams=ngrams)
    assert (
        flagged(nlp, [["Regards", "Sam"], ["Invoice", "attached"], ["Nice", "quiet", "spot"]]) == 0
    )


def test_an_imported_model_is_calibrated_on_text_that_it_has_not_seen():
    ngrams, noisier = NgramModel.from_sentences(CORPUS), invented(2000, seed=3, noise=0.5)
    nlp = trained(ngrams=ngrams, corpus=lines(noisier[:1000]))
    assert 0.02 < flagged(nlp, noisier[1000:]) < 0.06


@pytest.mark.parametrize("min_counts", [1, (1, 1, 2)])
def test_an_imported_models_own_text_is_not_taken_for_new(min_counts):
    ngrams = NgramModel.from_sentences(CORPUS, min_counts=min_counts)
    with pytest.warns(UserWarning, match="too little new text"):
        assert flagged(trained(ngrams=ngrams, corpus=lines(CORPUS)), NEW) < 0.08


@pytest.mark.parametrize("method", ["full", "ngram"])
def test_text_that_is_added_to_the_bundled_tables_sets_their_calibration(method):
    corpus, new = (invented(1500, seed, noise=0.6) for seed in (1, 2))
    nlp = trained("en", method, corpus=lines(corpus), false_alarm_rate=0.1)
    assert 0.05 < flagged(nlp, new) < 0.15


def test_labelled_sentences_can_be_held_to_a_rate():
    nlp = trained(corpus=lines(CORPUS))
    examples = [
        Example.from_dict(Doc(nlp.vocab, words), {"cats": {"plausible": label}})
        for sentences, label in ((NEW[:500], 1), (SALAD, 0))
        for words in sentences
    ]
    nlp.get_pipe("semantic_checker").initialize(nlp=nlp, labelled=examples, false_alarm_rate=0.2)
    assert flagged(nlp, NEW[:500]) == pytest.approx(0.2, abs=0.005)
