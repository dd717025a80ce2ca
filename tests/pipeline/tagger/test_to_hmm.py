import pytest
import spacy
from spacy.training import Example

from spacy_hmm import MISSING, HiddenMarkovModel, SpacyHmmError

TEXTBOOK = [
    "Mary/N Jane/N can/M see/V Will/N",
    "Spot/N will/M see/V Mary/N",
    "Will/M Jane/N spot/V Mary/N",
    "Mary/N will/M pat/V Spot/N",
]


def counted(ngram=2, smoothing=False):
    return {"@hmm_estimators": "spacy_hmm.Counted.v1", "ngram": ngram, "smoothing": smoothing}


def labelled(sentences):
    return [[tuple(pair.split("/")) for pair in sentence.split()] for sentence in sentences]


def textbook_hmm(**annotations):
    """`annotations` give each field's value from the word and its tag."""
    nlp = spacy.blank("en")
    tagger = nlp.add_pipe("hmm_tagger", config={"estimator": counted()})
    examples = [
        Example.from_dict(
            nlp.make_doc(" ".join(word for word, _ in pairs)),
            {field: [value(*pair) for pair in pairs] for field, value in annotations.items()},
        )
        for pairs in labelled(TEXTBOOK)
    ]
    nlp.initialize(lambda: examples)
    return tagger.to_hmm()


def assert_close(found, expected, tolerance):
    assert found.start == pytest.approx(expected.start, abs=tolerance)
    assert found.end == pytest.approx(expected.end, abs=tolerance)
    for tag in expected.states:
        assert found.transitions[tag] == pytest.approx(expected.transitions[tag], abs=tolerance)
        assert found.emissions[tag] == pytest.approx(expected.emissions[tag], abs=tolerance)


def test_the_textbook_tagger_gives_the_textbook_probability(train_tagger):
    model = train_tagger(TEXTBOOK, counted()).get_pipe("hmm_tagger").to_hmm()
    path = model.viterbi(["will", "can", "spot", "mary"])
    assert path.states == ["N", "M", "V", "N"]
    assert path.probability == pytest.approx(1 / 3888, rel=1e-12)
    assert "mary</bdi> 0.444" in model.draw_states().html


def test_labels_that_share_a_tag_merge_into_the_model_of_the_tags_alone():
    model = textbook_hmm(
        tags=lambda _, tag: tag, morphs=lambda word, _: f"Size={len(word)}{word[0]}"
    )
    lower = [[(word.lower(), tag) for word, tag in pairs] for pairs in labelled(TEXTBOOK)]
    assert_close(model, HiddenMarkovModel.from_labelled(lower, end=True), 1e-9)


def test_a_smoothed_tagger_stays_close_to_its_counts_whatever_the_capitals(train_tagger):
    sentences = ["the/D dog/N saw/V a/D cat/N"] * 150 + ["The/D Queen/N saw/V the/D saw/N"] * 50
    model = train_tagger(sentences, counted(smoothing=True)).get_pipe("hmm_tagger").to_hmm()
    assert_close(model, HiddenMarkovModel.from_labelled(labelled(sentences), end=True), 0.01)
    assert model.arrays.transitions.all()
    assert model.viterbi(["the", MISSING, "saw", "a", "saw"]).states == [*"DNVDN"]


def test_partly_tagged_text_still_gives_a_model():
    model = textbook_hmm(tags=lambda _, tag: "" if tag == "M" else tag)
    assert model.emissions["V"]["see"] == pytest.approx(0.5)


@pytest.mark.parametrize(("ngram", "cause"), [(1, "no transitions"), (3, "trigram")])
def test_other_counted_taggers_say_why_they_cannot(train_tagger, ngram, cause):
    with pytest.raises(SpacyHmmError, match=cause):
        train_tagger(TEXTBOOK, counted(ngram)).get_pipe("hmm_tagger").to_hmm()


def test_the_bundled_tagger_says_why_it_cannot():
    with pytest.raises(SpacyHmmError, match="discriminative"):
        spacy.blank("en").add_pipe("hmm_tagger").to_hmm()
