"""The general HMM beside hmmlearn, on random dense models."""

from functools import partial
from itertools import product

import numpy as np
from hmmlearn.hmm import CategoricalHMM
from report import Table, Target, judged, rounded
from timing import best_seconds, repeating

from spacy_hmm import HiddenMarkovModel

SYMBOLS = 100
STATES = 5, 50
LENGTHS = 1000, 10_000
# A call this short is at first slowed by whatever ran before it.
PASSES = 3


def random_models(states):
    """The same model as ours, as hmmlearn's default, and as hmmlearn's scaling one."""
    random = np.random.default_rng(0)
    start = random.dirichlet(np.ones(states))
    steps, emitted = (random.dirichlet(np.ones(size), states) for size in (states, SYMBOLS))
    by_name = ({i: dict(enumerate(row)) for i, row in enumerate(rows)} for rows in (steps, emitted))
    peers = [CategoricalHMM(states, implementation=each) for each in ("log", "scaling")]
    for peer in peers:
        peer.startprob_, peer.transmat_, peer.emissionprob_ = start, steps, emitted
    return HiddenMarkovModel(dict(enumerate(start)), *by_name), *peers


def random_observations(length):
    return np.random.default_rng(0).integers(SYMBOLS, size=length).tolist()


def rows(name, ours, theirs, setup):
    for states, length in product(STATES, LENGTHS):
        model, *peers = random_models(states)
        seen = random_observations(length)
        calls = [partial(ours, model, seen)]
        calls += [partial(theirs, peer, np.array(seen)[:, None]) for peer in peers]
        np.testing.assert_allclose(calls[0](), calls[1](), rtol=1e-6, atol=1e-6)
        times = best_seconds(list(map(repeating, calls)), setup.repeats, PASSES)
        own, default, scaling = 1000 * times.min(axis=1)
        yield [
            *(name, str(states), f"{length:,}", *map(rounded, (own, default, default / own))),
            *(*judged(default / own, Target(2)), rounded(scaling), rounded(scaling / own)),
        ]


TABLE = Table(
    [
        *("Job", "States:", "Observations:", "ms:", "hmmlearn:", "Times as fast:", "Target:"),
        *("Met", 'hmmlearn with "scaling":', "Times as fast:"),
    ],
    {
        "viterbi": partial(
            rows,
            "Viterbi",
            lambda model, seen: model.viterbi(seen).log_probability,
            lambda peer, seen: peer.decode(seen)[0],
        ),
        "likelihood": partial(
            rows, "likelihood", HiddenMarkovModel.log_likelihood, CategoricalHMM.score
        ),
        "posteriors": partial(
            rows, "posteriors", HiddenMarkovModel.posterior_matrix, CategoricalHMM.predict_proba
        ),
    },
)
