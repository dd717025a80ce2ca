import itertools
import math

import pytest

from spacy_hmm import SpacyHmmError

TEXTBOOK = [
    "Mary/N Jane/N can/M see/V Will/N",
    "Spot/N will/M see/V Mary/N",
    "Will/M Jane/N spot/V Mary/N",
    "Mary/N will/M pat/V Spot/N",
]


def counted(ngram=3, smoothing=True):
    return {"@hmm_estimators": "spacy_hmm.Counted.v1", "ngram": ngram, "smoothing": smoothing}


def tags(doc):
    return " ".join(token.tag_ for token in doc)


def test_the_textbook_model_gives_the_textbook_probability(train_tagger):
    nlp = train_tagger(TEXTBOOK, counted(2, smoothing=False))
    doc = nlp("Will can spot Mary")
    best = nlp.get_pipe("hmm_tagger").best_sequences(doc, k=1)[0]
    assert tags(doc) == " ".join(best.tags) == "N M V N"
    assert math.exp(best.log_probability) == pytest.approx(1 / 3888, rel=1e-12)


def test_unsmoothed_trigrams_are_plain_ratios_of_counts(train_tagger):
    nlp = train_tagger(TEXTBOOK, counted(3, smoothing=False))
    [best] = nlp.get_pipe("hmm_tagger").best_sequences(nlp("Will can spot Mary"), k=9)
    steps, emissions = 3 / 4 * 2 / 3 * 1 * 1 * 1, 1 / 9 * 1 / 4 * 1 / 4 * 4 / 9
    assert math.exp(best.log_probability) == pytest.approx(steps * emissions, rel=1e-12)


@pytest.mark.parametrize("ngram", [2, 3])
@pytest.mark.parametrize("text", ["Mary can zorp Will", "see see"])
def test_without_smoothing_an_impossible_sentence_gets_an_error(train_tagger, ngram, text):
    nlp = train_tagger(TEXTBOOK, counted(ngram, smoothing=False))
    doc = nlp.make_doc(text)
    with pytest.raises(SpacyHmmError, match=r"no possible sequence.*smoothing=true"):
        nlp(doc)
    assert not doc.has_annotation("TAG")


def test_the_error_handler_gets_only_the_docs_at_fault(train_tagger):
    nlp, failed = train_tagger(TEXTBOOK, counted(2, smoothing=False)), []
    nlp.set_error_handler(lambda name, pipe, docs, error: failed.extend(doc.text for doc in docs))
    docs = nlp.pipe(["Mary", "zorp", "", "Will can spot Mary"])
    assert [*map(tags, docs)] == ["N", "", "N M V N"]
    assert failed == ["zorp"]


@pytest.mark.parametrize("smoothing", [True, False])
def test_unigrams_give_each_word_its_commonest_tag(train_tagger, smoothing):
    nlp = train_tagger(["a/X b/Y", "b/Z", "b/Z", "c/Y", "c/Y"], counted(1, smoothing))
    assert tags(nlp("a b c")) == "X Z Y"


def test_only_trigrams_see_two_tags_back(train_tagger):
    lines = ["a/A m/M x/P", "b/B m/M x/Q", "b/B m/M x/Q"] * 5
    assert tags(train_tagger(lines, counted(2))("a m x")) == "A M Q"
    assert tags(train_tagger(lines, counted(3))("a m x")) == "A M P"


def test_the_end_of_the_sentence_counts(train_tagger):
    nlp = train_tagger(["x/LAST", *["x/FIRST y/Y"] * 2] * 5, counted(2))
    assert [tags(nlp("x")), tags(nlp("x y"))] == ["LAST", "FIRST Y"]


def test_unknown_words_go_by_their_suffix_and_capital(train_tagger):
    stems = ["".join(letters) for letters in itertools.product("bdg", "aeo", "kpt")]
    forms = "{}ing/VBG", "{}ly/RB", "K{}ly/NNP"
    nlp = train_tagger([form.format(stem) for stem in stems for form in forms], counted())
    assert [*map(tags, nlp.pipe(["zumming", "zumly", "Zumly"]))] == ["VBG", "RB", "NNP"]


def test_counted_says_that_it_cannot_adapt(train_tagger):
    with pytest.raises(SpacyHmmError, match="Counted cannot fine-tune base"):
        train_tagger(TEXTBOOK, counted(), base="bundled")


@pytest.mark.parametrize("smoothing", [True, False])
def test_the_dotted_capital_folds_to_a_plain_i(train_tagger, smoothing):
    counted = {"@hmm_estimators": "spacy_hmm.Counted.v1", "ngram": 1, "smoothing": smoothing}
    nlp = train_tagger(["iyi/ADJ", "Ali/PROPN", "Ayşe/PROPN"], counted)
    assert nlp("İyi")[0].tag_ == "ADJ"
