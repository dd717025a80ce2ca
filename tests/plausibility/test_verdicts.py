"""What the bundled English checker makes of sentences."""

import pytest
import spacy


@pytest.fixture(scope="module")
def nlp():
    nlp = spacy.blank("en")
    nlp.add_pipe("hmm_tagger")
    nlp.add_pipe("semantic_checker")
    return nlp


@pytest.mark.parametrize(
    ("text", "word", "reason"),
    [
        ("Apple eats Alice.", "Apple", "unlikely subject"),
        ("Stone eats dog every Sunday.", "Stone", "unlikely subject"),
        ("She drank gravel.", "gravel", "unlikely object"),
        ("The plum ate the farmer.", "plum", "unlikely subject"),
        ("The cellist was forgiven by the saucer.", "saucer", "unlikely subject"),
        ("He bought a jealous shovel.", "jealous", "unlikely adjective"),
        pytest.param(
            "He bought a homesick shovel.",
            "homesick",
            "unlikely adjective",
            marks=pytest.mark.xfail(
                reason="the tagger takes the adjective for a noun", strict=True
            ),
        ),
        ("qzx vbk wrrp", "qzx vbk wrrp", "unknown words"),
    ],
)
def test_nonsense_is_flagged_at_the_word_at_fault(nlp, text, word, reason):
    doc = nlp(text)
    assert not doc._.is_plausible
    assert (word, reason) in [(span.text, span.label_) for span in doc.spans["implausible"]]


def test_word_salad_is_flagged_for_its_order(nlp):
    doc = nlp("the of ran quickly blue the")
    assert [span.label_ for span in doc.spans["implausible"]] == ["word order"]


@pytest.mark.parametrize(
    "text",
    [
        "Alice eats an apple.",
        "TajMahal looks beautiful.",
        "Apple hired Alice.",
        "The storm damaged the roof.",
        "My uncle was stoned after hearing the news.",
        "Chapter 7: Results and Discussion",
        "Flour, eggs, milk, sugar",
        "Thanks again!",
        "Zbigniew Wrzesniewski",
        "so we went to the shop and bought some bread for lunch",
    ],
)
def test_ordinary_text_passes(nlp, text):
    assert nlp(text)._.is_plausible


@pytest.mark.parametrize(
    ("better", "worse"),
    [
        ("Dog eats stone every Sunday.", "Stone eats dog every Sunday."),
        ("The sky is blue.", "The sky is green."),
        ("Milk is white.", "Milk is black."),
    ],
)
def test_the_likelier_sentence_scores_higher(nlp, better, worse):
    assert nlp(better)._.plausibility > nlp(worse)._.plausibility


def test_length_does_not_wear_a_score_down(nlp):
    clause = "the children walked to the park after school and played with their friends"
    short, long = (nlp(", and ".join([clause] * count) + ".")._.plausibility for count in (1, 12))
    assert long > short - 0.02


def test_an_unknown_name_costs_nothing(nlp):
    known, unknown = (
        nlp(
            f"Yesterday {name} opened the window and read the letter to her children."
        )._.plausibility
        for name in ("Susan", "Xiomarith")
    )
    assert unknown > known - 0.02
