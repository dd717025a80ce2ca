import itertools
import math
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose

from spacy_hmm import HiddenMarkovModel, SpacyHmmError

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


def test_a_model_pickles(weather):
    seen = ["Umbrella", "No Umbrella"]
    assert pickle.loads(pickle.dumps(weather)).viterbi(seen) == weather.viterbi(seen)
