"""The bundled network's integer kernels against its formulas in floats."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from spacy_hmm.hmm.network.encoder import embedding_keys
from spacy_hmm.hmm.tagging import TagModel
from spacy_hmm.sequences import as_sequence
from spacy_hmm.storage import load_bundled

SENTENCES = [
    "Time flies like an arrow , and fruit flies like a banana .",
    "Duck",
    "Zorbly re-entered 1984 's NASA-funded e-mail blasts",
    "Does the light that we saw over the hill last night still shine on those who can fast well ?",
]


@pytest.fixture(scope="module")
def model():
    return TagModel(load_bundled("tagger"))


@pytest.fixture(scope="module")
def text():
    return as_sequence(sentence.split() for sentence in SENTENCES)


def linear(arrays, name, inputs, bias_bits):
    return inputs @ arrays[f"{name}_weights"].T / 2**12 + arrays[f"{name}_biases"] / 2**bias_bits


def states(gates, inputs):
    """The state that reaches each word."""
    found = np.zeros_like(inputs)
    for t in range(1, len(inputs)):
        found[t] = (1 - gates[t - 1]) * found[t - 1] + gates[t - 1] * inputs[t - 1]
    return found


def scores_by_formula(arrays, words):
    """[word, label] as docs/format.md describes them."""
    table = embedding_keys(["", *words, ""])
    rows = [np.isin(arrays["embedding_keys"], keys) for keys in table]
    embeddings = np.array([arrays["embeddings"][row].sum(axis=0) / 2**5 for row in rows])
    encodings = linear(arrays, "encoding", embeddings, 17).clip(0, 16)
    context = linear(arrays, "context", encodings, 7).clip(-8, 8).reshape(-1, 7, 128)
    inputs, gates = context[1:-1, 3:5], 1 / (1 + np.exp(-context[1:-1, 5:]))
    hidden = context[:-2, 0] + context[1:-1, 1] + context[2:, 2] + states(gates[:, 0], inputs[:, 0])
    hidden += states(gates[::-1, 1], inputs[::-1, 1])[::-1]
    of_context = hidden.clip(0) @ arrays["output_weights"].T / 2**12
    return linear(arrays, "score", encodings[1:-1], 7) + of_context


def test_the_kernels_give_the_scores_of_the_formulas(model, text):
    words, sequence = text
    network = model.emissions.network
    found = network.all_scores(sequence, network.encode(words))[sequence > 0]
    expected = np.vstack([scores_by_formula(model.stored.arrays, s.split()) for s in SENTENCES])
    assert expected.std() > 3
    assert np.abs(found - expected).mean() < 0.2
    assert_allclose(found, expected, atol=1.2, rtol=0)


def test_a_shortlist_holds_the_best_labels_within_the_margin(model, text):
    words, (margin, _, places) = text[0], model.emissions.pruning
    every = model.emissions.network.encode(words).scores[:, 1 : len(model.labels)].astype(int)
    for scores, listed, listed_scores, _ in zip(every, *model.featurize(words), strict=True):
        scores -= scores.max()
        best = [i for i in np.argsort(-scores, kind="stable")[:places] if scores[i] > -margin * 32]
        assert_array_equal(listed[listed > 0] - 1, best)
        assert_array_equal(listed_scores[: len(best)], scores[best])


def test_a_sentence_scores_the_same_alone_and_among_others(model, text):
    network, (words, sequence) = model.emissions.network, text
    together = network.all_scores(sequence, network.encode(words))
    words, sequence = as_sequence([SENTENCES[-1].split()])
    alone = network.all_scores(sequence, network.encode(words))
    assert_array_equal(alone, together[-len(alone) :])
