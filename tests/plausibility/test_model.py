"""The model at the level of arrays: its evidence, its training and its checks of tables."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from spacy_hmm.errors import TablesError
from spacy_hmm.ngram.model import NgramModel
from spacy_hmm.plausibility import calibration, spelling
from spacy_hmm.plausibility.arguments.finder import PENN_TAGS, Role
from spacy_hmm.plausibility.evidence import CAUSES, NEUTRAL_POSITIONS, order_features
from spacy_hmm.plausibility.model import PennText, PlausibilityModel, load_bundled
from spacy_hmm.plausibility.preferences.counts import PairCounter
from spacy_hmm.plausibility.preferences.features import ADMITTED, PMI
from spacy_hmm.plausibility.preferences.lexicon import CLASSES, EMBEDDING, EMBEDDING_UNIT, UNIT
from spacy_hmm.plausibility.preferences.model import CONTEXT_COUNT
from spacy_hmm.plausibility.sampling import sample_sentences
from spacy_hmm.plausibility.scorer import TAG_STEP
from spacy_hmm.plausibility.training import learn_preferences
from spacy_hmm.sequences import as_sequences

SENSE = "The/DT farmer/NN ate/VBD the/DT ripe/JJ plum/NN ./."
NONSENSE = "The/DT plum/NN ate/VBD the/DT farmer/NN ./."
JARGON = "The/DT compiler/NN swallowed/VBD the/DT semicolon/NN ./."
GIBBERISH = "vbxq/NN zkkt/NN wqrp/NN"


def tagged(*sentences):
    tokens = [[token.rsplit("/", 1) for token in sentence.split()] for sentence in sentences]
    words, sequence = next(as_sequences([word for word, _ in each] for each in tokens))
    tags = [tag for each in tokens for tag in ("", *(tag for _, tag in each))]
    return PennText(words, sequence, np.array([*map(PENN_TAGS.index, tags), 0], np.uint8))


def untagged(sentences):
    return PennText(*next(as_sequences(sentences)), None)


def scores(model, text):
    return model.analyse(text).sentences["plausibility"]


def refitted(model, text, labels):
    evidence = calibration.log_odds(model, text)
    scorer = calibration.fit_to_labels(model.tagged_scorer, evidence, np.array(labels))
    return model.with_scorer(scorer)


def invented_sentences(count, seed, length=10):
    """A language in which each word allows three of sixty after it."""
    random = np.random.default_rng(seed)
    steps = random.integers(1, 4, (count, length)).cumsum(axis=1)
    rows = (steps + random.integers(60, size=(count, 1))) % 60
    return [["bcdfgklmnprs"[row % 12] + "aeiou"[row // 12] + "t" for row in each] for each in rows]


@pytest.fixture(scope="module")
def model():
    return load_bundled()


def test_an_arc_with_an_unknown_word_is_not_judged(model):
    arcs = model.analyse(tagged("The/DT zorbet/NN ate/VBD bread/NN")).arcs
    assert {arc["role"]: arc["odds"] > 0 for arc in arcs} == {
        Role.SUBJECT: False,
        Role.OBJECT: True,
    }


def test_the_network_agrees_with_its_formula(model):
    _, _, arcs, (features, contexts), _ = model.analyse(tagged(SENSE, NONSENSE, JARGON))
    profiles, weights = model.preferences.lexicon.profiles, model.preferences.weights
    products = profiles.slots[arcs["slot"]].astype(int) * profiles.nouns[arcs["noun"]]
    admitted, pmi = products[:, CLASSES].sum(axis=1), products[:, EMBEDDING].sum(axis=1)
    assert_allclose(features[:, ADMITTED], np.sqrt(admitted) / UNIT, rtol=1e-5)
    assert_allclose(features[:, PMI], pmi / EMBEDDING_UNIT**2, rtol=1e-5)
    hidden = weights[contexts].sum(axis=1) + features @ weights[CONTEXT_COUNT:-2]
    outputs = weights[-2:] @ hidden.clip(min=0).T
    assert_allclose([np.log(arcs["odds"]), arcs["atypicality"]], outputs, atol=1e-3)


def test_the_odds_of_word_order_are_a_mean_over_the_features_that_training_sees(model):
    (scores,), tokens, _, _, scorer = model.analyse(tagged(f"Today/NN {SENSE}"))
    ratio, trigram, after, before = order_features(tokens, np.arange(1, len(tokens.sequence)))
    steps = scorer.tag_weights[trigram].sum() + scorer.word_weights[after].sum()
    total = scorer.ratio_weights[ratio].sum() + TAG_STEP * (
        steps + scorer.word_weights[before].sum()
    )
    total += NEUTRAL_POSITIONS * scorer.parameters.neutral_order
    mean = total / (scores["end"] + NEUTRAL_POSITIONS)
    assert np.log(scores["order"]) == pytest.approx(mean + scorer.parameters.order_bias, abs=1e-4)
    assert scores["odds"] == pytest.approx(sum(scores[cause] for cause in CAUSES))


def test_pairs_are_summed_across_batches_and_unknown_slots_left_out():
    counter = PairCounter()
    counter.add(np.array([5, 0, 3]), [2, 0, 9], [1, 1, 1])
    counter.add(np.array([5]), [2], [0.5])
    assert np.array(counter.totals()).tolist() == [[3, 5], [9, 2], [1, 1.5]]


def test_the_users_text_makes_its_own_usage_plausible_and_leaves_the_rest(model):
    text = tagged(JARGON, SENSE, NONSENSE)
    learned = learn_preferences(model, model.ngrams, [tagged(*[JARGON] * 3)])
    before, after = scores(model, text), scores(learned, text)
    assert before[0] < 0.5 < after[0]
    assert_allclose(after[1:], before[1:], atol=0.01)


def test_training_afresh_forgets_the_bundled_counts_and_still_knows_the_classes():
    corpus = tagged(JARGON)
    learned = learn_preferences(
        None, NgramModel.from_sequences([corpus[:2]], lowercase=True), [corpus]
    )
    assert len(learned.preferences.counts.counts) == 2
    assert (scores(learned, tagged(JARGON, SENSE, NONSENSE)) > 0.5).tolist() == [True, True, False]


def test_sampled_sentences_follow_the_model():
    sentences = [["a", "b"]] * 300 + [["a", "c", "d"]] * 100 + [["c", "b"], ["d"], ["d", "a"]]
    ngrams = NgramModel.from_sentences(sentences)
    sequence = sample_sentences(ngrams.trie, np.random.default_rng(0))
    words = ["|", *ngrams.vocabulary.words()[1:]]
    drawn = "".join(words[word] for word in sequence).strip("|").split("|")
    for sentence in "ab", "acd":
        share = drawn.count(sentence) / len(drawn)
        assert share == pytest.approx(10 ** ngrams.score(list(sentence)), abs=0.04)


def test_the_lexicon_folds_a_dotted_capital_as_the_ngrams_do(model):
    dotted, plain = (model.featurize([word]) for word in ("İT", "it"))
    assert [array.tolist() for array in dotted] == [array.tolist() for array in plain]
    assert model.featurize(["PİANO"]).entries["noun"] > 0


def test_a_unigram_model_objects_to_no_order():
    corpus = untagged(invented_sentences(100, seed=0, length=100))
    assert (
        scores(
            PlausibilityModel.from_ngrams(NgramModel.from_sequences([corpus[:2]], order=1)), corpus
        ).min()
        > 0.9
    )


def test_unknown_words_are_told_from_unlikely_strings(model):
    words = ["", "table", "42", "blanterful", "Blanterson", "qzxv", "Qzxv"]
    assert model.featurize(words).spellings.tolist() == [
        spelling.NOT_A_WORD,
        spelling.KNOWN,
        spelling.NOT_A_WORD,
        spelling.NEW,
        spelling.NEW_NAME,
        spelling.ODD,
        spelling.ODD_NAME,
    ]


def test_labels_move_the_threshold(model):
    text = tagged(*[JARGON, GIBBERISH] * 20)
    assert scores(model, text)[0] < 0.5
    after = scores(refitted(model, text, [True, False] * 20), text)
    assert (after[:2] > 0.5).tolist() == [True, False]


def test_labels_against_the_scores_leave_them_undecided_and_in_order(model):
    text = tagged(*[SENSE, NONSENSE] * 20)
    sense, nonsense, *_ = scores(refitted(model, text, [False, True] * 20), text)
    assert 0.3 < nonsense < sense < 0.7


def altered(stored, path, change):
    name, *rest = path
    if rest:
        return replace(
            stored, parts={**stored.parts, name: altered(stored.parts[name], rest, change)}
        )
    return replace(stored, arrays={**stored.arrays, name: change(stored.arrays[name])})


def array_paths(stored, names=()):
    yield from ((*names, name) for name in stored.arrays)
    for name in stored.parts.keys() - {"ngrams", "roles"}:
        yield from array_paths(stored.parts[name], (*names, name))


def test_every_array_that_is_cut_short_is_refused(model):
    for path in set(array_paths(model.stored)) - {("letter_runs",)}:  # a set, of any size
        with pytest.raises(TablesError):
            PlausibilityModel(altered(model.stored, path, lambda array: array[:-1]))


@pytest.mark.parametrize(
    "path", ["lexicon entries", "lexicon preposition_slots", "tallies starts", "tallies nouns"]
)
def test_an_index_out_of_range_is_refused(model, path):
    def damage(array):
        damaged = array.copy()
        damaged.flat[array.size // 2] = 2**16 - 1
        return damaged

    with pytest.raises(TablesError):
        PlausibilityModel(altered(model.stored, ["preferences", *path.split()], damage))
