"""The decoder against the enumeration of every path."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose

from spacy_hmm import SpacyHmmError
from spacy_hmm.hmm import lattice as decoder
from spacy_hmm.hmm.lattice import Lattice, Transitions
from spacy_hmm.storage import frozen

LABELS = 5  # with the boundary's
SCORES = {
    "smooth": lambda random, shape: random.normal(0, 2, shape),
    "tied": lambda random, shape: -random.integers(0, 2, shape).astype(float),
    "forbidden": lambda random, shape: np.where(
        random.random(shape) < 0.25, -np.inf, random.normal(0, 2, shape)
    ),
    # exp() of these is 0 or subnormal.
    "underflowing": lambda random, shape: (
        random.choice([0, -300, -740, -2000], shape) - random.random(shape)
    ),
}


class Case:
    """A random lattice of a few sentences, with the score of every path through it."""

    def __init__(self, random, scores, order, lengths):
        self.layers = [[0]]
        for length in lengths:
            for width in random.integers(1, 4, length):
                self.layers.append((random.permutation(LABELS - 1)[:width] + 1).tolist())
            self.layers.append([0])
        emitted = scores(random, (len(self.layers), LABELS))
        emitted[:, 0] = 0
        pair_states = np.tile(np.arange(LABELS, dtype=np.int32), (LABELS, 1))
        if order == 2:
            pair_states[:, 1:] = random.integers(1, 12, (LABELS, LABELS - 1))
        self.transitions = Transitions(frozen(scores(random, (LABELS, 12))))
        nodes = [(t, label) for t, layer in enumerate(self.layers) for label in layer]
        self.lattice = Lattice.first_order(
            np.cumsum([0, *map(len, self.layers)]).astype(np.int32),
            np.array([label for _, label in nodes], np.int32),
            np.array([emitted[node] for node in nodes]),
        )
        if order == 2:
            self.lattice = decoder.second_order(self.lattice, frozen(pair_states))

        self.steps, self.paths = {}, {}
        for path in itertools.product(*self.layers):
            states = pair_states[[0, *path[:-2]], path[:-1]]
            self.steps[path] = path[1:], states
            steps = self.transitions.scores[path[1:], states]
            self.paths[path] = steps.sum() + emitted[range(len(path)), path].sum()
        self.ranked = sorted(filter(np.isfinite, self.paths.values()), reverse=True)
        self.total = np.logaddexp.reduce([*self.paths.values()])


@pytest.fixture(scope="module", params=itertools.product(SCORES, [1, 2]), ids=str)
def cases(request):
    kind, order = request.param
    random = np.random.default_rng([list(SCORES).index(kind), order])
    shapes = [[0], [1], [2], [3], [5], [1, 1], [2, 3], [2, 1, 2]]
    return [Case(random, SCORES[kind], order, lengths) for lengths in shapes * 10]


def test_viterbi_finds_a_best_path(cases):
    for case in cases:
        path, score = decoder.viterbi(case.lattice, case.transitions)
        assert score == pytest.approx(max(case.paths.values()), abs=1e-9)
        assert case.paths[tuple(path)] == pytest.approx(score, abs=1e-9)


@pytest.mark.parametrize("labels", [range(1, 21), [*range(11, 21), *range(1, 11)], range(1, 41, 2)])
def test_viterbi_is_exact_on_wide_layers_whatever_their_labels(labels):
    random, labels = np.random.default_rng(0), np.array(labels)
    steps, emitted = SCORES["forbidden"](random, (41, 41)), random.normal(0, 2, (3, 20))
    lattice = Lattice.first_order(
        np.cumsum([0, 1, 20, 20, 20, 1], dtype=np.int32),
        np.int32([0, *np.tile(labels, 3), 0]),
        np.pad(emitted.ravel(), 1),
    )
    places = np.array(list(itertools.product(range(20), repeat=3)))
    paths = np.pad(labels[places], ((0, 0), (1, 1)))
    scores = steps[paths[:, 1:], paths[:, :-1]].sum(axis=1) + emitted[range(3), places].sum(axis=1)
    path, score = decoder.viterbi(lattice, Transitions(frozen(steps)))
    assert path.tolist() == paths[scores.argmax()].tolist()
    assert score == pytest.approx(scores.max(), abs=1e-9)


def test_the_total_sums_every_path(cases):
    for case in cases:
        total = decoder.log_total(case.lattice, case.transitions)
        assert total == pytest.approx(case.total, abs=1e-9)


def test_posteriors_of_labels_and_steps_sum_the_paths_through_them(cases):
    for case in cases:
        expected, found = np.zeros((2, len(case.layers), LABELS))
        expected_steps, steps = np.zeros((2, *case.transitions.scores.shape))
        for path, score in case.paths.items():
            share = np.exp(score - case.total) if case.ranked else 0
            expected[range(len(path)), path] += share
            np.add.at(expected_steps, case.steps[path], share)
        nodes = decoder.posteriors(case.lattice, case.transitions, steps).nodes
        np.add.at(found, (case.lattice.positions(), case.lattice.labels), nodes)
        assert_allclose(found, expected, rtol=0, atol=1e-9)
        assert_allclose(steps, expected_steps, rtol=0, atol=1e-9)


@pytest.mark.parametrize("k", [1, 4, 300])
def test_the_k_best_are_different_possible_and_in_order(cases, k):
    for case in cases:
        paths, scores = decoder.best_paths(case.lattice, case.transitions, k)
        assert_allclose(scores, case.ranked[:k], rtol=0, atol=1e-9)
        assert_allclose([case.paths[tuple(path)] for path in paths], scores, rtol=0, atol=1e-9)
        assert len({*map(tuple, paths)}) == len(paths)


def test_a_second_order_lattice_past_the_limit_is_refused():
    widths = [1, *[4000] * 20, 1]
    labels = np.concatenate([np.arange(width) + (width > 1) for width in widths]).astype(np.int32)
    starts = np.cumsum([0, *widths]).astype(np.int32)
    wide = Lattice.first_order(starts, labels, np.zeros(len(labels)))
    with pytest.raises(SpacyHmmError, match="shorter pieces"):
        decoder.second_order(wide, np.zeros((4001, 4001), np.int32))
