import itertools
import math
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose

from spacy_hmm import MISSING, HiddenMarkovModel, SpacyHmmError, TablesError, storage

WEATHER = {
    "start": {"Sunny": 0.6, "Rainy": 0.4},
    "transitions": {"Sunny": {"Sunny": 0.7, "Rainy": 0.3}, "Rainy": {"Sunny": 0.4, "Rainy": 0.6}},
    "emissions": {
        "Sunny": {"Umbrella": 0.1, "No Umbrella": 0.9},
        "Rainy": {"Umbrella": 0.8, "No Umbrella": 0.2},
    },
}


@pytest.fixture
def weather():
    return HiddenMarkovModel(**WEATHER)


def test_three_umbrellas_mean_three_rainy_days(weather):
    path = weather.viterbi(["Umbrella"] * 3)
    assert path.states == ["Rainy"] * 3
    assert path.probability == pytest.approx(0.073728, rel=1e-12)
    assert path.log_probability == pytest.approx(math.log(0.073728), rel=1e-12)


def random_settings(random, has_end):
    """Small whole weights give both ties and zeros."""

    def distribution(names):
        weights = random.integers(0, 3, len(names))
        weights[random.integers(len(names))] += 1
        return dict(zip(names, weights / weights.sum(), strict=True))

    states = ["a", ("b", 1), 7][: random.integers(1, 4)]
    rows = {state: distribution(states + ["end"] * has_end) for state in states}
    return {
        "start": distribution(states),
        "end": {state: row.pop("end") for state, row in rows.items()} if has_end else None,
        "transitions": rows,
        "emissions": {state: distribution("xy") for state in states},
    }


def joint(seen, path, start, transitions, emissions, end):
    if not path:
        return float(end is None)
    steps = [transitions[before][after] for before, after in itertools.pairwise(path)]
    emitted = [emissions[state][name] for state, name in zip(path, seen, strict=True)]
    return math.prod([start[path[0]], *steps, *emitted, end[path[-1]] if end else 1])


@pytest.mark.parametrize("has_end", [False, True])
@pytest.mark.parametrize("length", [0, 1, 2, 4])
def test_every_method_agrees_with_enumeration(length, has_end):
    random = np.random.default_rng([length, has_end])
    for _ in range(25):
        settings, seen = random_settings(random, has_end), random.choice([*"xy"], length).tolist()
        model = HiddenMarkovModel(**settings)
        paths = itertools.product(model.states, repeat=length)
        chances = {path: joint(seen, path, **settings) for path in paths}
        total, ranked = sum(chances.values()), sorted(filter(None, chances.values()), reverse=True)

        assert math.exp(model.log_likelihood(seen)) == pytest.approx(total)
        for path, chance in chances.items():
            assert math.exp(model.log_probability(seen, path)) == pytest.approx(chance)
        best = model.best_paths(seen, 5)
        assert [path.probability for path in best] == pytest.approx(ranked[:5])
        assert [chances[tuple(path.states)] for path in best] == pytest.approx(ranked[:5])
        if not total:
            for method in model.viterbi, model.posteriors:
                with pytest.raises(SpacyHmmError, match="No path"):
                    method(seen)
            continue
        assert chances[tuple(model.viterbi(seen).states)] == pytest.approx(ranked[0])
        expected = [dict.fromkeys(model.states, 0.0) for _ in seen]
        for path, chance in chances.items():
            for row, state in zip(expected, path, strict=True):
                row[state] += chance / total
        assert model.posteriors(seen) == [*map(pytest.approx, expected)]


def test_a_long_sequence_does_not_underflow(weather):
    seen = ["Umbrella"] * 100_000
    path = weather.viterbi(iter(seen))
    assert path.log_probability == pytest.approx(math.log(0.32) + 99_999 * math.log(0.48))
    assert path.log_probability < weather.log_likelihood(seen) < 0
    assert_allclose(weather.posterior_matrix(seen).sum(axis=1), 1, rtol=1e-9)


def test_a_path_that_trails_by_a_thousand_powers_of_ten_can_still_win():
    model = HiddenMarkovModel(
        {"usual": 0.5, "odd": 0.5},
        {"usual": {"usual": 1}, "odd": {"odd": 1}},
        {"usual": {"x": 1}, "odd": {"x": 1e-100, "y": 1}},
    )
    seen = "x" * 10 + "y"
    assert model.log_likelihood(seen) == pytest.approx(math.log(0.5) - 1000 * math.log(10))
    assert model.posteriors(seen)[0] == pytest.approx({"usual": 0, "odd": 1})


@pytest.mark.parametrize(
    ("table", "row", "message"),
    [
        ("transitions", {"Sunny": 0, "Rainy": 0}, r"transitions\['Rainy'\] sums to 0\."),
        ("transitions", {"Sunny": 0.7, "Rainy": 0.6}, r"transitions\['Rainy'\] sums to 1\.3"),
        ("transitions", {"Sunny": 1.5, "Rainy": -0.5}, "from 0 to 1"),
        ("transitions", {"Sunny": math.nan, "Rainy": 1}, "from 0 to 1"),
        ("transitions", {"Sunny": "1"}, "from 0 to 1"),
        ("transitions", {"Suny": 1}, "names 'Suny'"),
        ("transitions", [0.4, 0.6], r"transitions\['Rainy'\] is a list"),
        ("emissions", {"Umbrella": 0.5}, r"emissions\['Rainy'\] sums to 0\.5"),
    ],
)
def test_a_row_that_is_no_distribution_is_refused_by_name(table, row, message):
    with pytest.raises(SpacyHmmError, match=message):
        HiddenMarkovModel(**WEATHER | {table: WEATHER[table] | {"Rainy": row}})


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"start": {}}, "start sums to 0"),
        ({"start": np.array([0.6, 0.4])}, "Give a dict"),
        ({"end": {"Rainy": 0.5}}, r"transitions\['Rainy'\] sums to 1\.5"),
        ({"end": {"Rainy": "half"}}, "end gives 'Rainy' 'half'"),
        ({"emissions": {state: {"x": 1} for state in range(20_000)}}, "over 1 GB"),
    ],
)
def test_other_bad_settings_are_refused(change, message):
    with pytest.raises(SpacyHmmError, match=message):
        HiddenMarkovModel(**WEATHER | change)


def test_an_unknown_name_or_a_wrong_length_is_refused(weather):
    with pytest.raises(SpacyHmmError, match="no observation 'Hat'"):
        weather.viterbi(["Hat"])
    with pytest.raises(SpacyHmmError, match="no state 'Foggy'"):
        weather.log_probability(["Umbrella"], ["Foggy"])
    with pytest.raises(SpacyHmmError, match="one for each"):
        weather.log_probability(["Umbrella"], [])


@pytest.mark.parametrize(("length", "k"), [(1, 0), (1, 2.5), (1, 10**9), (10_000, 10_000)])
def test_k_past_the_limits_is_refused(weather, length, k):
    with pytest.raises(SpacyHmmError, match=r"k is|Lower k"):
        weather.best_paths(["Umbrella"] * length, k)


def test_a_model_that_has_been_used_pickles(weather):
    sample = weather.sample(5, seed=0)
    fitted = weather.fit([sample.observations], 2)
    assert pickle.loads(pickle.dumps(weather)).sample(5, seed=0) == sample
    assert pickle.loads(pickle.dumps(fitted)).history == fitted.history


def test_tables_are_read_by_name_and_as_arrays(weather):
    assert {name: getattr(weather, name) for name in WEATHER} == WEATHER
    assert weather.end is None
    assert weather.arrays.emissions.tolist() == [[0.1, 0.9], [0.8, 0.2]]
    with pytest.raises(ValueError, match="read-only"):
        weather.arrays.start[0] = 1


def test_arrays_make_the_same_model_and_are_copied(weather):
    tables = [array.copy() for array in weather.arrays[:3]]
    names = {"states": weather.states, "observations": np.array(weather.observations)}
    named = HiddenMarkovModel.from_arrays(*tables, **names)
    numbered = HiddenMarkovModel.from_arrays(*tables)
    tables[2][:] = 0
    path = weather.viterbi(["Umbrella", "No Umbrella"])
    assert named.viterbi(["Umbrella", "No Umbrella"]) == path
    for dtype in np.uint8, np.int64, np.uint64, ">i4":
        assert numbered.viterbi(np.array([0, 9, 1], dtype)[::2]) == ([1, 0], path.log_probability)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"start": [[0.5, 0.5]]}, r"start has the shape \(1, 2\)"),
        ({"transitions": np.eye(3)}, r"shape \(3, 3\)\. Give 2 states by 2 states"),
        ({"emissions": np.full((3, 2), 0.5)}, r"emissions has the shape \(3, 2\)"),
        ({"emissions": [[1], [0.5, 0.5]]}, "emissions is no array"),
        ({"emissions": [[1, 0], [np.nan, 1]]}, r"emissions\[1\] gives 0 nan"),
        ({"transitions": [[1, 0], [1, 1]]}, r"transitions\[1\] sums to 2"),
        ({"end": [0]}, "end has the shape"),
        ({"states": "abc"}, "Give 3 states"),
        ({"states": "aa"}, "Two states are named 'a'"),
        ({"states": {"a", "b"}}, "no order"),
        ({"observations": ["a", MISSING]}, "MISSING cannot name"),
    ],
)
def test_bad_arrays_are_refused(change, message):
    tables = {"start": [1, 0], "transitions": np.eye(2), "emissions": np.eye(2)}
    with pytest.raises(SpacyHmmError, match=message):
        HiddenMarkovModel.from_arrays(**tables | change)


@pytest.mark.parametrize(
    ("seen", "message"),
    [
        (np.array([0, 3]), "no observation 3"),
        (np.array([0, -1]), "no observation -1"),
        (np.array([1 << 32]), "no observation 4294967296"),
        (np.array([0.5]), "no observation"),
        (np.zeros((4, 1), int), r"shape \(4, 1\)"),
        ([[0, 1], [1]], "one flat sequence"),
        (1, "not a sequence"),
    ],
)
def test_what_is_no_sequence_of_symbols_is_refused(seen, message):
    model = HiddenMarkovModel.random(2, 3)
    for call in model.viterbi, lambda seen: model.fit([np.array([0]), seen]):
        with pytest.raises(SpacyHmmError, match=message):
            call(seen)


def test_integers_and_none_can_be_names():
    model = HiddenMarkovModel.from_arrays(
        [0.5, 0.5], np.full((2, 2), 0.5), np.eye(2), states=[None, 0], observations=[1, 0]
    )
    assert model.viterbi(np.array([1, 0])).states == [None, 0]
    assert model.viterbi_many([np.array([1, 0])])[0].states == [None, 0]


def test_a_missing_observation_sums_over_all_that_it_could_be():
    model = HiddenMarkovModel.random(3, 4)
    total = np.logaddexp.reduce([model.log_likelihood([2, symbol, 0]) for symbol in range(4)])
    for seen in [2, MISSING, 0], np.ma.masked_equal([2, 3, 0], 3):
        assert model.log_likelihood(seen) == pytest.approx(total)
        assert model.log_likelihood_many([seen]) == pytest.approx([total])
        assert "MISSING" in model.draw_trellis(seen).html


def forward_and_backward(model, seen):
    """The textbook recursions, in logs."""
    with np.errstate(divide="ignore"):
        start, steps, emitted = map(np.log, model.arrays[:3])
        end = np.zeros_like(start) if model.end is None else np.log(model.arrays.end)
    forward, backward = [start + emitted[:, seen[0]]], [end]
    for ahead, behind in zip(seen[1:], seen[:0:-1], strict=True):
        forward.append(np.logaddexp.reduce(forward[-1][:, None] + steps) + emitted[:, ahead])
        backward.append(np.logaddexp.reduce(steps + emitted[:, behind] + backward[-1], axis=1))
    return np.array(forward), np.array(backward[::-1])


@pytest.mark.parametrize("states", [2, 7, 8, 17])
@pytest.mark.parametrize("factors", [[1], [1, 0], [1, 1e-40], [1, 1e-140, 1e-300, 0]])
def test_long_sequences_and_extreme_probabilities_lose_nothing(states, factors):
    random = np.random.default_rng([states, len(factors)])

    def rows(*shape):
        weights = random.random(shape) * random.choice(factors, shape)
        weights[range(shape[0]), random.integers(shape[1], size=shape[0])] = 1
        return weights / weights.sum(axis=1, keepdims=True)

    for has_end in [False, True] * 3:
        steps = rows(states, states + has_end)
        end = steps[:, -1] if has_end else None
        model = HiddenMarkovModel.from_arrays(
            rows(1, states)[0], steps[:, :states], rows(states, 3), end
        )
        seen = random.integers(3, size=400)
        forward, backward = forward_and_backward(model, seen)
        total = np.logaddexp.reduce(forward[0] + backward[0])
        assert_allclose(model.log_forward(seen), forward, rtol=1e-12, atol=1e-9)
        assert_allclose(model.log_backward(seen), backward, rtol=1e-12, atol=1e-9)
        assert model.log_likelihood(seen) == pytest.approx(total, rel=1e-12)
        if total > -np.inf:
            expected = np.exp(forward + backward - total)
            assert_allclose(model.posterior_matrix(seen), expected, rtol=1e-7, atol=1e-50)
            path = model.viterbi(seen)
            assert path.log_probability == pytest.approx(model.log_probability(seen, path.states))
            assert path.log_probability == pytest.approx(model.best_paths(seen, 1)[0][1])


@pytest.mark.parametrize("states", [1, 3, 9])
def test_many_sequences_give_what_each_gives_alone(states, monkeypatch):
    monkeypatch.setattr("spacy_hmm.hmm.general.names._BATCH_OBSERVATIONS", 20)
    model, random = HiddenMarkovModel.random(states, 4), np.random.default_rng(0)
    arrays = [random.integers(4, size=length) for length in [0, 3, 1, 0, 30, 2, 5, 0]]
    for given in arrays, [arrays[0], *map(list, arrays[1:])]:
        assert model.viterbi_many(iter(given)) == [*map(model.viterbi, arrays)]
        assert model.log_likelihood_many(given) == [*map(model.log_likelihood, arrays)]
        for matrix, seen in zip(model.posterior_matrix_many(given), arrays, strict=True):
            assert np.array_equal(matrix, model.posterior_matrix(seen))
    assert model.viterbi_many([]) == []


def test_an_impossible_sequence_among_many_is_named(monkeypatch):
    monkeypatch.setattr("spacy_hmm.hmm.general.names._BATCH_OBSERVATIONS", 5)
    model = HiddenMarkovModel.from_arrays([1, 0], np.eye(2), np.eye(2))
    sequences = [[0, 0], [0], [0], [0, 1], [0]]
    assert model.log_likelihood_many(sequences) == [0, 0, 0, -math.inf, 0]
    for method in model.viterbi_many, model.posterior_matrix_many, model.fit:
        with pytest.raises(SpacyHmmError, match=r"No path can produce sequences\[3\]"):
            method(sequences)


@pytest.mark.parametrize("has_end", [False, True])
def test_a_saved_model_keeps_its_names_and_every_bit(has_end, tmp_path):
    names = ["1", 1, None, ("a", (2.5, False)), "é\ud83d", np.int64(7)]
    model = HiddenMarkovModel.random(names[:4], names, end=has_end)
    model.to_disk(tmp_path / "model")
    loaded = HiddenMarkovModel.from_disk(tmp_path / "model")
    for name in "states", "observations", "start", "transitions", "emissions", "end":
        assert getattr(loaded, name) == getattr(model, name)


def test_a_name_that_cannot_be_saved_is_refused_before_writing(tmp_path):
    with pytest.raises(SpacyHmmError, match="observation b'x' cannot be saved"):
        HiddenMarkovModel.random(2, [b"x"]).to_disk(tmp_path / "model")
    assert not [*tmp_path.iterdir()]


@pytest.mark.parametrize(
    "change", [{"start": np.ones(3) / 3}, {"states": storage.pack_strings(["{}", "["])}]
)
def test_saved_tables_that_do_not_fit_together_are_refused(weather, change, tmp_path):
    weather.to_disk(tmp_path)
    arrays = {name: array.copy() for name, array in storage.load(tmp_path, "hmm").arrays.items()}
    storage.save(storage.Stored("hmm", {}, arrays | change), tmp_path)
    with pytest.raises(TablesError, match="inconsistent"):
        HiddenMarkovModel.from_disk(tmp_path)
