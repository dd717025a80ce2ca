"""The CRF's kernels against the plain sums that they stand for."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from spacy_hmm.hmm.crf import features
from spacy_hmm.hmm.crf.estimator import Discriminative
from spacy_hmm.hmm.crf.features import SELF, SLOTS, window
from spacy_hmm.hmm.crf.rows import KEY, MOST_QUERIES, START, UNITS_PER_NAT
from spacy_hmm.hmm.crf.word_scores import CONTEXT_UNIT
from spacy_hmm.hmm.labels import Label, TaggedText
from spacy_hmm.sequences import as_sequences

# Enough words and positions for several windows of each kernel.
SENTENCES = [
    "Time flies like an arrow , and fruit flies like a banana .",
    "Duck",
    "Zorbly re-entered 1984 's NASA-funded e-mail blasts",
    "that light can fast well",
] * 4


@pytest.fixture(scope="module")
def model():
    random = np.random.default_rng(0)
    words, sequence = next(as_sequences(sentence.split() for sentence in SENTENCES))
    labels = [Label(), *(Label(f"T{i}", "X" if i % 3 else "SYM") for i in range(40))]
    annotated = (random.integers(1, len(labels), len(sequence)) * (sequence > 0)).astype(np.int32)
    return Discriminative(epochs=2)(TaggedText(words, sequence, labels, annotated))


@pytest.fixture(scope="module")
def text():
    return next(as_sequences(sentence.split() for sentence in SENTENCES))


def sum_of_rows(weights, keys):
    """[part] in units."""
    _, heads, parts, values = weights.weights.rows
    totals = np.zeros(len(weights.parts.names), int)
    for key, row in zip(keys, heads[:, KEY].searchsorted(np.uint32(keys)), strict=True):
        if heads[row, KEY] == key:
            entries = slice(heads[row, START], heads[row + 1, START])
            totals[parts[entries]] += values[entries]
    return totals


@np.errstate(over="ignore")
def word_sum(weights, attributes, slot):
    listed = [column for at, column in features.WORD_TEMPLATES if at == slot and attributes[column]]
    keys = [features.word_feature_key(column, attributes[column], slot) for column in listed]
    return sum_of_rows(weights, keys)


def own_scores(weights, attributes):
    """Each label that the word may take, with its score in units below the best."""
    options, totals = weights.dictionary, word_sum(weights, attributes, SELF)
    (number,) = options.list_numbers(attributes[None])
    labels = options.lists.labels[options.lists.starts[number] : options.lists.starts[number + 1]]
    scores = totals[weights.parts.of_label[labels]].sum(axis=1) + weights.weights.biases[0, labels]
    return dict(zip(labels.tolist(), (scores - scores.max()).tolist(), strict=True))


def test_a_shortlist_holds_the_best_labels_within_the_margin(model, text):
    weights, (words, _) = model.emissions, text
    margin, _, places = weights.pruning
    labels, scores, _, _ = model.featurize(words)
    full_lists = 0
    for row, attributes in enumerate(weights.classes.attributes(words)):
        every = own_scores(weights, attributes)
        ranked = sorted(every.items(), key=lambda each: -each[1])[:places]
        listed = [each for each in zip(labels[row], scores[row], strict=True) if each[0]]
        assert listed == [each for each in ranked if each[1] > -margin * UNITS_PER_NAT]
        full_lists += len(listed) == places
    assert full_lists


@np.errstate(over="ignore")
def test_a_node_scores_its_word_its_neighbours_and_their_pairs(model, text):
    weights, (words, sequence) = model.emissions, text
    attributes = weights.classes.attributes(words)
    lattice = model.lattice(sequence, model.featurize(words, exact=True), exact=True)
    assert (np.diff(lattice.starts) > 1).sum() * len(features.PAIR_TEMPLATES) > MOST_QUERIES
    for position in np.flatnonzero(np.diff(lattice.starts) > 1):
        around = window(sequence, position)
        keys = np.zeros(len(features.PAIR_TEMPLATES), np.uint32)
        features.hash_pairs(around, attributes[:, features.PAIRED], keys, 0)
        nats = sum_of_rows(weights, keys) / UNITS_PER_NAT
        for slot in range(1, SLOTS):
            halved = (word_sum(weights, attributes[around[slot]], slot) + 1) // 2
            nats += halved.clip(-127, 127) * CONTEXT_UNIT
        own = own_scores(weights, attributes[sequence[position]])
        nodes = slice(lattice.starts[position], lattice.starts[position + 1])
        own = dict(sorted(own.items(), key=lambda each: -each[1]))
        assert_array_equal(lattice.labels[nodes], list(own))
        expected = nats[weights.parts.of_label[list(own)]].sum(axis=1)
        assert_array_equal(
            lattice.scores[nodes], expected + np.divide([*own.values()], UNITS_PER_NAT)
        )
