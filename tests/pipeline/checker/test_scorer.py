import numpy as np
import pytest
import spacy
from spacy.cli.package import generate_readme
from spacy.training.loop import update_meta

from spacy_hmm import SpacyHmmError
from spacy_hmm.corpora.judgements import Labelled, Pair
from spacy_hmm.corpora.readers import judged_examples
from spacy_hmm.pipeline.checker.scorer import (
    area_under_curve,
    measure,
    pair_accuracy,
    threshold_for_false_alarms,
)


@pytest.fixture(scope="module")
def nlp():
    nlp = spacy.blank("en")
    checker = nlp.add_pipe("semantic_checker", config={"method": "exact"})
    checker.initialize(nlp=nlp, corpus=["cats nap"], base=None)
    return nlp


def test_the_published_confusion_counts_give_the_published_figures(nlp):
    seen, unseen = "cats nap", "naps cat"
    cells = {(seen, True): 447, (unseen, True): 53, (unseen, False): 410, (seen, False): 90}
    judgements = [Labelled(*cell) for cell, count in cells.items() for _ in range(count)]
    scores = nlp.evaluate(list(judged_examples(nlp, judgements)))
    assert scores["plausibility_confusion"] == {"tp": 447, "fn": 53, "tn": 410, "fp": 90}
    figures = [scores[f"plausibility_{name}"] for name in ("acc", "r", "p", "f", "auc")]
    assert figures == pytest.approx([0.857, 0.894, 0.8324, 0.8621, 0.857], abs=5e-5)
    assert scores["plausibility_pair_acc"] is None


def test_pairs_are_scored_and_a_tie_counts_as_half(nlp):
    pairs = [Pair("cats nap", "nap cats"), Pair("dogs nap", "nap dogs")]
    examples = list(judged_examples(nlp, pairs))[::-1]
    assert nlp.evaluate(examples)["plausibility_pair_acc"] == 0.75


def test_unlabelled_text_gets_only_a_perplexity(nlp):
    example = spacy.training.Example.from_dict(nlp.make_doc("cats nap"), {})
    scores = nlp.evaluate([example])
    assert scores["perplexity"] == pytest.approx(nlp("cats nap")._.perplexity)
    assert {value for name, value in scores.items() if name.startswith("plausibility")} == {None}


def test_with_any_config_a_packages_readme_has_no_scaled_or_unmeasured_score(nlp):
    scores = nlp.evaluate([spacy.training.Example.from_dict(nlp.make_doc("cats nap"), {})])
    update_meta(nlp.config["training"], nlp, {"other_scores": scores, "losses": {}})
    readme = generate_readme(nlp.meta)
    assert "PERPLEXITY" not in readme
    assert "PLAUSIBILITY_" not in readme


def test_the_area_under_the_curve_is_the_accuracy_over_all_pairs():
    random = np.random.default_rng(0)
    labels, scores = random.random(60) < 0.4, random.integers(0, 8, 60)
    every_pair = np.meshgrid(scores[labels], scores[~labels])
    assert area_under_curve(labels, scores) == pytest.approx(
        pair_accuracy(*map(np.ravel, every_pair))
    )
    assert area_under_curve([True], [0.5]) is None


def test_balanced_accuracy_weighs_both_classes_alike():
    assert measure([True] * 9 + [False], [True] * 10, [1] * 10).balanced_accuracy == 0.5


@pytest.mark.parametrize("rate", [0, 0.05, 0.29, 0.99])
def test_the_threshold_flags_just_the_wanted_share(rate):
    scores = np.random.default_rng(0).random(100)
    assert (scores < threshold_for_false_alarms(scores, rate)).mean() == rate


@pytest.mark.parametrize(("scores", "rate"), [([0.5], 5), ([], 0.05)])
def test_a_threshold_needs_a_rate_and_sentences(scores, rate):
    with pytest.raises(SpacyHmmError, match="false-alarm rate"):
        threshold_for_false_alarms(scores, rate)
