"""The judge at the level of arrays: its evidence, its training and its checks of tables."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from spacy_hmm.errors import SpacyHmmError, TablesError
from spacy_hmm.ngram.build.estimation import as_sequences, from_sequences
from spacy_hmm.plausibility import spelling, training
from spacy_hmm.plausibility.arguments.finder import PENN_TAGS, Role
from spacy_hmm.plausibility.model import Judge, load_bundled
from spacy_hmm.plausibility.preferences import model as preferences
from spacy_hmm.plausibility.preferences.counts import PairCounter
from spacy_hmm.plausibility.preferences.lexicon import HABIT_UNIT, HABITS, TOPIC, UNIT
from spacy_hmm.plausibility.scorer import SPELLED
from spacy_hmm.plausibility.training import PennText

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


def scores(judge, text):
    return judge.check(text.sequence, judge.describe(text.words), text.tags, 0.5).plausibility


def explain(judge, text):
    return judge.explain(text.sequence, judge.describe(text.words), text.tags)


def invented_sentences(count, seed, length=10):
    """A language in which each word allows three of sixty after it."""
    random = np.random.default_rng(seed)
    steps = random.integers(1, 4, (count, length)).cumsum(axis=1)
    rows = (steps + random.integers(60, size=(count, 1))) % 60
    return [["bcdfgklmnprs"[row % 12] + "aeiou"[row // 12] + "t" for row in each] for each in rows]


@pytest.fixture(scope="module")
def judge():
    return load_bundled()


def test_the_evidence_names_what_the_noun_is_and_what_was_expected(judge):
    sense, nonsense = explain(judge, tagged(SENSE, NONSENSE))
    assert {link.role for link in sense.links} == {Role.SUBJECT, Role.OBJECT, Role.ADJECTIVE}
    subject = next(link for link in nonsense.links if link.role == Role.SUBJECT)
    assert (subject.kind, subject.count) == ("food", 0)
    assert "person" in subject.expected_kinds
    assert nonsense.plausibility <= subject.plausibility < 0.5 < nonsense.order


def test_a_link_with_an_unknown_word_is_not_judged(judge):
    (evidence,) = explain(judge, tagged("The/DT zorbet/NN ate/VBD bread/NN"))
    assert {link.role: link.plausibility is None for link in evidence.links} == {
        Role.SUBJECT: True,
        Role.OBJECT: False,
    }


def test_the_kernels_agree_with_their_formulas(judge):
    words, sequence, tags = tagged(SENSE, NONSENSE, JARGON)
    pairs, clues, contexts, odds, unease = judge.hear(
        sequence, judge.describe(words), tags
    ).findings
    lexicon, weights = judge.preferences.lexicon, judge.preferences.weights
    products = lexicon.slots[pairs[:, 0]].astype(int) * lexicon.nouns[pairs[:, 1]]
    admitted, habit = products[:, :HABITS].sum(axis=1), products[:, HABITS:TOPIC].sum(axis=1)
    assert_allclose(clues[:, preferences.ADMITTED], np.sqrt(admitted) / UNIT, rtol=1e-5)
    assert_allclose(clues[:, preferences.HABIT], habit / HABIT_UNIT**2, rtol=1e-5)
    hidden = weights[contexts].sum(axis=1) + clues @ weights[preferences.CONTEXT_COUNT : -2]
    assert_allclose([np.log(odds), unease], weights[-2:] @ hidden.clip(min=0).T, atol=1e-3)


def test_a_judge_survives_pickling(judge):
    text = tagged(SENSE, NONSENSE)
    assert_array_equal(scores(pickle.loads(pickle.dumps(judge)), text), scores(judge, text))


def test_pairs_are_summed_across_batches_and_unknown_slots_left_out():
    counter = PairCounter()
    counter.add(np.array([[5, 2], [0, 0], [3, 9]]), 1)
    counter.add(np.array([[5, 2]]), np.array([0.5]))
    pairs, counts = counter.totals()
    assert (pairs.tolist(), counts.tolist()) == ([[3, 9], [5, 2]], [1, 1.5])


def test_the_users_text_makes_its_own_usage_plausible_and_leaves_the_rest(judge):
    text = tagged(JARGON, SENSE, NONSENSE)
    learned = training.learn(judge, judge.ngrams, [tagged(*[JARGON] * 3)])
    before, after = scores(judge, text), scores(learned, text)
    assert before[0] < 0.5 < after[0]
    assert_allclose(after[1:], before[1:], atol=0.01)


def test_training_afresh_forgets_the_bundled_counts_and_still_knows_the_kinds():
    corpus = tagged(JARGON)
    learned = training.learn(None, from_sequences([corpus[:2]], lowercase=True), [corpus])
    assert len(learned.preferences.tallies.counts) == 2
    assert (scores(learned, tagged(JARGON, SENSE, NONSENSE)) > 0.5).tolist() == [True, True, False]


@pytest.mark.parametrize("length", [8, 200])
def test_word_order_is_judged_in_any_language_at_any_length(length):
    corpus = untagged(invented_sentences(1000, seed=0))
    learned = training.learn_order(from_sequences([corpus[:2]]), corpus)
    text = untagged(invented_sentences(50, seed=1, length=length))
    salad = text._replace(sequence=training.shuffled(text.sequence, np.random.default_rng(0)))
    assert scores(learned, text).min() > 0.5
    assert (scores(learned, salad) < 0.5).mean() > 0.7


def test_a_unigram_model_objects_to_no_order():
    corpus = untagged(invented_sentences(100, seed=0, length=100))
    assert scores(Judge.from_ngrams(from_sequences([corpus[:2]], order=1)), corpus).min() > 0.9


def test_unknown_words_are_told_from_unlikely_strings(judge):
    words = ["", "table", "42", "blanterful", "Blanterson", "qzxv", "Qzxv"]
    assert judge.describe(words)[1][:, SPELLED].tolist() == [
        spelling.NOT_A_WORD,
        spelling.KNOWN,
        spelling.NOT_A_WORD,
        spelling.NEW,
        spelling.NEW_NAME,
        spelling.ODD,
        spelling.ODD_NAME,
    ]


def test_labels_move_the_threshold(judge):
    text = tagged(*[JARGON, GIBBERISH] * 20)
    assert scores(judge, text)[0] < 0.5
    refitted = training.recalibrate(judge, text, np.array([True, False] * 20))
    assert (scores(refitted, text)[:2] > 0.5).tolist() == [True, False]


def test_labels_against_the_scores_leave_them_undecided_and_in_order(judge):
    text = tagged(*[SENSE, NONSENSE] * 20)
    sense, nonsense = scores(training.recalibrate(judge, text, np.array([False, True] * 20)), text)[
        :2
    ]
    assert 0.3 < nonsense < sense < 0.7


def test_labels_of_one_kind_are_refused(judge):
    with pytest.raises(SpacyHmmError, match="both plausible and implausible"):
        training.recalibrate(judge, tagged(SENSE), np.array([True]))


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


def test_every_array_that_is_cut_short_is_refused(judge):
    for path in set(array_paths(judge.stored)) - {("letter_runs",)}:  # a set, of any size
        with pytest.raises(TablesError):
            Judge(altered(judge.stored, path, lambda array: array[:-1]))


@pytest.mark.parametrize(
    "path", ["lexicon entries", "lexicon preposition_slots", "tallies starts", "tallies nouns"]
)
def test_an_index_out_of_range_is_refused(judge, path):
    def spoil(array):
        spoiled = array.copy()
        spoiled.flat[array.size // 2] = 2**16 - 1
        return spoiled

    with pytest.raises(TablesError):
        Judge(altered(judge.stored, ["preferences", *path.split()], spoil))
