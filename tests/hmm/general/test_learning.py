import itertools
import math
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose

from spacy_hmm import MISSING, HiddenMarkovModel, SpacyHmmError

TEXTBOOK = [
    [tuple(pair.split("/")) for pair in sentence.split()]
    for sentence in [
        "mary/N jane/N can/M see/V will/N",
        "spot/N will/M see/V mary/N",
        "will/M jane/N spot/V mary/N",
        "mary/N will/M pat/V spot/N",
    ]
]


def assert_same_tables(found, expected, tolerance):
    for one, other in zip(found.arrays, expected.arrays, strict=True):
        if other is not None:
            assert_allclose(one, other, rtol=0, atol=tolerance)


def test_counting_gives_the_textbook_tagger():
    model = HiddenMarkovModel.from_labelled(iter(TEXTBOOK), end=True)
    path = model.viterbi(["will", "can", "spot", "mary"])
    assert path.states == ["N", "M", "V", "N"]
    assert path.probability == pytest.approx(1 / 3888, rel=1e-12)


def test_smoothing_adds_to_every_count():
    sequences = [[("x", "a"), (MISSING, "a"), ("y", "b")], []]
    model = HiddenMarkovModel.from_labelled(sequences, smoothing=1, end=True)
    expected = HiddenMarkovModel.from_arrays(
        [2 / 3, 1 / 3],
        [[2 / 5, 2 / 5], [1 / 4, 1 / 4]],
        [[2 / 3, 1 / 3], [1 / 3, 2 / 3]],
        [1 / 5, 2 / 4],
    )
    assert_same_tables(model, expected, 1e-15)


def test_a_state_that_nothing_follows_gets_a_uniform_row():
    model = HiddenMarkovModel.from_labelled([[("x", "a"), ("y", "b")]])
    assert model.transitions == {"a": {"a": 0, "b": 1}, "b": {"a": 0.5, "b": 0.5}}


@pytest.mark.parametrize(
    ("sequences", "smoothing", "message"),
    [
        ([], 0, "no observation"),
        ([[]], 1, "no observation"),
        ([("an", "DT"), ("ox", "NN")], 0, r"sequences\[0\] is not a list of"),
        ([[("x", "a")], [("x", "a", "b")]], 0, r"sequences\[1\] is not a list of"),
        ([(["x", "y"], ["a", "b"]), [(["x"], "a")]], 0, r"sequences\[1\] is not a list of"),
        (TEXTBOOK, -1, "smoothing is -1"),
    ],
)
def test_bad_labelled_sequences_are_refused(sequences, smoothing, message):
    with pytest.raises(SpacyHmmError, match=message):
        HiddenMarkovModel.from_labelled(sequences, smoothing)


@pytest.mark.parametrize("has_end", [False, True])
def test_a_round_counts_every_path_by_its_probability(has_end):
    model = HiddenMarkovModel.random(3, 2, end=has_end)
    sequences = [[0, 1, 1, 0], [1], [0, MISSING, 1]]
    start, steps, emitted = np.zeros(3), np.zeros((3, 4)), np.zeros((3, 2))
    for seen in sequences:
        for path in itertools.product(range(3), repeat=len(seen)):
            share = math.exp(model.log_probability(seen, path) - model.log_likelihood(seen))
            start[path[0]] += share
            for step in itertools.pairwise([*path, *[3] * has_end]):
                steps[step] += share
            for state, symbol in zip(path, seen, strict=True):
                if symbol is not MISSING:
                    emitted[state, symbol] += share
    start, steps, emitted = (x / x.sum(axis=-1, keepdims=True) for x in (start, steps, emitted))
    end = steps[:, 3] if has_end else None
    expected = HiddenMarkovModel.from_arrays(start, steps[:, :3], emitted, end)
    assert_same_tables(model.fit(sequences, iterations=1), expected, 1e-12)


@pytest.mark.parametrize("states", [3, 12])
def test_ten_rounds_agree_with_hmmlearn(states):
    peers = pytest.importorskip("hmmlearn.hmm")
    model, random = HiddenMarkovModel.random(states, 6), np.random.default_rng(0)
    sequences = [random.integers(6, size=length) for length in (1, 2, 40, 700)]
    peer = peers.CategoricalHMM(states, n_iter=10, tol=-np.inf, init_params="")
    peer.startprob_, peer.transmat_, peer.emissionprob_ = map(np.array, model.arrays[:3])
    peer.fit(np.concatenate(sequences)[:, None], [*map(len, sequences)])
    fitted = model.fit(sequences, iterations=10, tolerance=0)
    expected = HiddenMarkovModel.from_arrays(peer.startprob_, peer.transmat_, peer.emissionprob_)
    assert_same_tables(fitted, expected, 1e-9)
    assert fitted.history[:-1] == pytest.approx([*peer.monitor_.history][1:], rel=1e-12)


@pytest.mark.parametrize("seed", range(12))
def test_the_likelihood_never_falls_and_zeros_stay(seed):
    random, has_end = np.random.default_rng(seed), seed % 2
    start, steps, emitted, end = HiddenMarkovModel.random(
        2 + seed, 5, end=has_end, seed=seed
    ).arrays
    steps = np.triu(steps) if seed % 3 else steps
    steps = steps / steps.sum(axis=1, keepdims=True) * (1 - end[:, None] if has_end else 1)
    emitted = emitted * (emitted >= np.median(emitted, axis=1, keepdims=True))
    model = HiddenMarkovModel.from_arrays(start, steps, emitted / emitted.sum(1)[:, None], end)
    sequences = [model.sample(300, random).observations for _ in range(8)]
    fitted = model.fit(sequences, iterations=40, tolerance=0)
    totals = [sum(model.log_likelihood_many(sequences)), *fitted.history]
    assert len(totals) == 41
    assert np.diff(totals).min() > -1e-9
    assert totals[0] < totals[-1] == pytest.approx(sum(fitted.log_likelihood_many(sequences)))
    assert not fitted.arrays.transitions[steps == 0].any()
    assert not fitted.arrays.emissions[emitted == 0].any()


def test_a_state_that_is_never_visited_keeps_its_rows():
    model = HiddenMarkovModel.from_arrays([1, 0], [[1, 0], [0.3, 0.7]], [[0.5, 0.5], [0.9, 0.1]])
    expected = HiddenMarkovModel.from_arrays(*model.arrays[:2], [[0.25, 0.75], [0.9, 0.1]])
    assert_same_tables(model.fit([[0, 1, 1, 1], []]), expected, 1e-15)


def test_a_path_that_trails_by_a_thousand_powers_of_ten_is_counted():
    model = HiddenMarkovModel.from_arrays([0.5, 0.5], np.eye(2), [[1, 0], [1e-100, 1]])
    expected = HiddenMarkovModel.from_arrays([0, 1], np.eye(2), [[1, 0], [10 / 11, 1 / 11]])
    assert_same_tables(model.fit([[0] * 10 + [1]], iterations=1), expected, 1e-12)


def test_fitting_stops_at_the_first_round_that_gains_too_little():
    model, sequences = HiddenMarkovModel.random(2, "ab"), ["aaaabbbbaaaab", "bbbbaaa"]
    fitted = model.fit(sequences, tolerance=0.01)
    gains = np.diff(fitted.history)
    assert gains[:-1].min() >= 0.01 > gains[-1]
    assert_same_tables(fitted, model.fit(sequences, len(fitted.history), tolerance=0), 0)


def test_a_stream_of_sequences_is_fitted_in_bounded_memory(monkeypatch):
    model = HiddenMarkovModel.random(3, 4)

    def stream():
        random, reused = np.random.default_rng(0), np.empty(500, int)
        for _ in range(400):
            reused[:] = random.integers(4, size=500)
            yield reused

    expected = model.fit([seen.copy() for seen in stream()], iterations=2)
    monkeypatch.setattr("spacy_hmm.hmm.general.names._BATCH_OBSERVATIONS", 2000)
    monkeypatch.setattr("spacy_hmm.hmm.general.learning._MOST_HELD_BYTES", 10_000)
    tracemalloc.start()
    fitted = model.fit(stream(), iterations=2)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert_same_tables(fitted, expected, 1e-12)
    assert peak < 400_000  # The observations alone take 1,600,000 bytes.


@pytest.mark.parametrize(
    ("sequences", "options", "message"),
    [
        ([], {}, "no observation"),
        ([[], []], {}, "no observation"),
        ([0, 1], {}, "0 is not a sequence"),
        ("01", {}, "one string"),
        ([[0]], {"iterations": 0}, "iterations is 0"),
        ([[0]], {"tolerance": math.nan}, "tolerance is nan"),
    ],
)
def test_bad_arguments_to_fit_are_refused(sequences, options, message):
    with pytest.raises(SpacyHmmError, match=message):
        HiddenMarkovModel.random(2, 2).fit(sequences, **options)


def test_a_random_start_depends_on_its_seed_alone():
    first, again, other = (HiddenMarkovModel.random(2, {*"cab"}, seed=seed) for seed in (1, 1, 2))
    assert first.observations == ("a", "b", "c")
    assert first.emissions == again.emissions != other.emissions


@pytest.mark.parametrize("has_end", [False, True])
def test_counting_samples_gives_the_model_back(has_end):
    steps, end = np.array([[0.2, 0.8], [1, 0]]), np.array([0.1, 0.3])
    model = HiddenMarkovModel.from_arrays(
        [0.7, 0.3],
        steps * (1 - end[:, None] * has_end),
        [[0.5, 0.5, 0], [0, 0.1, 0.9]],
        end if has_end else None,
    )
    random = np.random.default_rng(0)
    samples = [model.sample(200 if has_end else 5, random) for _ in range(3000)]
    counted = HiddenMarkovModel.from_labelled([zip(*s, strict=True) for s in samples], end=has_end)
    assert counted.start == pytest.approx(model.start, abs=0.03)
    for state in model.states:
        assert counted.transitions[state] == pytest.approx(model.transitions[state], abs=0.03)
        assert counted.emissions[state] == pytest.approx(model.emissions[state], abs=0.03)
    assert counted.transitions[1][1] == counted.emissions[0][2] == 0


def test_a_sample_has_the_length_asked_for_and_follows_its_seed():
    model = HiddenMarkovModel.random("ab", "xyz")
    assert [len(model.sample(length).states) for length in (0, 1, 2500)] == [0, 1, 2500]
    assert model.sample(20, seed=0) == model.sample(20, seed=0) != model.sample(20, seed=1)
    with pytest.raises(SpacyHmmError, match="length is -1"):
        model.sample(-1)


@pytest.mark.parametrize(
    ("observations", "sequence", "remedy"),
    [
        (2, np.array([[0], [1], [1]]), "ravel"),
        ("HT", ["H", "T", "T"], "in a list"),
        ("HT", np.array(["H", "T", "T"]), "in a list"),
        (["Hat", "Umbrella"], ("Hat", "Umbrella"), "in a list"),
    ],
)
def test_one_sequence_is_not_fitted_as_many_of_one_observation(observations, sequence, remedy):
    start = HiddenMarkovModel.random(2, observations, seed=0)
    with pytest.raises(SpacyHmmError, match=remedy):
        start.fit(sequence)
    assert start.fit([np.ravel(sequence)]).transitions != start.transitions


def test_strings_are_sequences_of_letters_even_if_one_is_short():
    start = HiddenMarkovModel.random(2, "HT", seed=0)
    assert start.fit(["H", "HTT"]).history == start.fit([["H"], ["H", "T", "T"]]).history
