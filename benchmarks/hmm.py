"""The general HMM beside hmmlearn, on random dense models and arrays of integers.

    python -m benchmarks.hmm

hmmlearn gets all the sequences in one call, and is timed with the quicker of its implementations.
"""

import logging
from functools import partial
from itertools import product

import numpy as np
from hmmlearn.hmm import CategoricalHMM

from spacy_hmm import HiddenMarkovModel

from .harness.report import Table, make_parser, rounded, run
from .harness.timing import best_seconds, repeating

SYMBOLS = 100
STATES = 5, 50
SHAPES = (1, 10_000), (1, 100_000), (1000, 20)  # sequences, and the length of each
ROUNDS = 10
# A call this short is at first slowed by whatever ran before it.
PASSES = 3
# "log" takes several times as long on sums over paths, so only Viterbi is timed with both.
BOTH, SCALING = ["log", "scaling"], ["scaling"]


def peer_of(model, implementation):
    peer = CategoricalHMM(
        len(model.states),
        n_features=SYMBOLS,
        implementation=implementation,
        n_iter=ROUNDS,
        tol=-np.inf,
        init_params="",
    )
    peer.startprob_, peer.transmat_, peer.emissionprob_ = map(np.array, model.arrays[:3])
    return peer


def our_call(method, model, sequences):
    if len(sequences) == 1:
        return partial(lambda call: [call(sequences[0])], getattr(model, method))
    return partial(getattr(model, f"{method}_many"), sequences)


def viterbi(model, sequences, peers, joined):
    ours, theirs = (
        our_call("viterbi", model, sequences),
        [partial(p.decode, *joined) for p in peers],
    )
    return ours, theirs, sum(path.log_probability for path in ours()), theirs[0]()[0]


def likelihood(model, sequences, peers, joined):
    ours = our_call("log_likelihood", model, sequences)
    theirs = [partial(peer.score, *joined) for peer in peers]
    return ours, theirs, sum(ours()), theirs[0]()


def posteriors(model, sequences, peers, joined):
    ours = our_call("posterior_matrix", model, sequences)
    theirs = [partial(peer.predict_proba, *joined) for peer in peers]
    return ours, theirs, np.concatenate(ours()), theirs[0]()


def fitting(model, sequences, peers, joined):
    logging.getLogger("hmmlearn").setLevel(logging.ERROR)
    ours = partial(model.fit, sequences, ROUNDS, tolerance=0, progress=False)
    theirs = [lambda p=peer: peer_of(model, p.implementation).fit(*joined) for peer in peers]
    return ours, theirs, ours().arrays.emissions, theirs[0]().emissionprob_


JOBS = [
    ("Viterbi", viterbi, BOTH),
    ("likelihood", likelihood, SCALING),
    ("posteriors", posteriors, SCALING),
    (f"{ROUNDS} rounds of Baum-Welch", fitting, SCALING),
]


def rows(arguments):
    """A job gives our call, the peers' calls, and a result of each side, which must agree."""
    shapes = [(arguments.sample, 20)] if arguments.sample else SHAPES
    for (name, job, implementations), states, (count, length) in product(JOBS, STATES, shapes):
        model = HiddenMarkovModel.random(states, SYMBOLS)
        seen = np.random.default_rng(0).integers(SYMBOLS, size=count * length)
        peers = [peer_of(model, implementation) for implementation in implementations]
        joined = seen[:, None], [length] * count
        ours, theirs, *results = job(model, np.split(seen, count), peers, joined)
        np.testing.assert_allclose(*results, rtol=1e-6, atol=1e-6)
        passes = 1 if job is fitting else PASSES
        times = best_seconds([*map(repeating, [ours, *theirs])], arguments.repeats, passes)
        own, peer = 1000 * times[0].min(), 1000 * times[1:].min()
        yield [name, str(states), f"{count:,} × {length:,}", *map(rounded, (own, peer, peer / own))]


COLUMNS = ["Job", "States:", "Sequences × length:", "ms:", "hmmlearn:", "Times as fast:"]

if __name__ == "__main__":
    run(make_parser(__doc__, data=False), {"speed": Table(COLUMNS, rows)}, lambda given: given)
