"""Measure the lemmatizer's accuracy, with gold tokens and with each pipeline's own tags.

    python -m benchmarks.lemmatizer DATA [TABLE...] [--peer-seconds 300]
    python -m benchmarks.lemmatizer DATA --floors

The table `english` needs en_core_web_sm; `--floors` needs no peer.
"""

import random
from functools import partial

import spacy
from spacy.tokens import Doc
from spacy.training import Example

from .harness.gold import accuracy, annotate, untagged
from .harness.inputs import Inputs
from .harness.report import Floor, Table, make_parser, rounded, run
from .harness.timing import timed

LEMMA = ("LEMMA",)
ENGLISH, TRAINED = ("en_ewt", "en_pud"), ("pt_bosque", "ru_taiga")
# The least accuracy that CI accepts. The trained lemmatizer is given gold tags, to be quick.
FLOORS = {"en_ewt": 97.6, "en_pud": 97.5, "ru_taiga": 95.5}
PEER_BATCH = 32  # sentences
PEER_CHECKS = 10


def score(nlp, gold):
    return accuracy(annotate(nlp, gold), gold, LEMMA)


def bundled():
    return spacy.load("spacy_hmm", exclude=["semantic_checker"])


def examples_for(nlp, docs):
    golds = [Doc(nlp.vocab).from_bytes(doc.to_bytes()) for doc in docs]
    return [Example(untagged(gold, nlp.vocab), gold) for gold in golds]


def train_ours(name, setup, factories):
    """The pipeline, and the seconds that each component took."""
    nlp = spacy.blank(name.partition("_")[0])
    examples = examples_for(nlp, setup.sentences(name, "train"))
    pipes = list(map(nlp.add_pipe, factories))
    nlp.initialize(lambda: examples[:20])  # compiles
    return nlp, [timed(partial(pipe.initialize, lambda: examples))[1] for pipe in pipes]


def train_peer(name, setup, budget):
    """spaCy's trainable_lemmatizer at its best on the dev split, and the seconds in all."""
    spacy.util.fix_random_seed(0)
    nlp = spacy.blank(name.partition("_")[0])
    nlp.add_pipe("trainable_lemmatizer")
    examples = examples_for(nlp, setup.sentences(name, "train"))
    optimizer, seconds = timed(partial(nlp.initialize, lambda: examples))
    curve, best = [], b""
    while len(curve) < PEER_CHECKS:
        batch = random.sample(examples, min(PEER_BATCH, len(examples)))
        seconds += timed(partial(nlp.update, batch, drop=0.1, sgd=optimizer))[1]
        if seconds >= budget * (len(curve) + 1) / PEER_CHECKS:
            curve.append(score(nlp, setup.sentences(name, "dev")))
            if curve[-1] == max(curve):
                best = nlp.to_bytes()
    return nlp.from_bytes(best), seconds


def english_rows(setup):
    pipelines = bundled(), spacy.load("en_core_web_sm", exclude=["ner"])
    for name, gold in setup.scored(*ENGLISH):
        yield [name, *(f"{score(nlp, gold):.2f}" for nlp in pipelines)]


def trained_rows(setup):
    budget = 1 if setup.arguments.sample else setup.arguments.peer_seconds
    for name, gold in setup.scored(*TRAINED):
        nlp, seconds = train_ours(name, setup, ["hmm_tagger", "hmm_lemmatizer"])
        theirs = ["", ""]
        if budget:
            peer, peer_seconds = train_peer(name, setup, budget)
            theirs = [f"{score(peer, gold):.2f}", rounded(peer_seconds)]
        yield [name, f"{score(nlp, gold):.2f}", *map(rounded, reversed(seconds)), *theirs]


TABLES = {
    "english": Table(["Treebank", "Bundled, %:", "en_core_web_sm:"], english_rows),
    "trained": Table(
        [
            *("Treebank", "Ours, %:", "Training, s:", "Its tagger's:"),
            *("`trainable_lemmatizer`, %:", "Training, s:"),
        ],
        trained_rows,
    ),
}


def floor_score(name, setup):
    gold = setup.sentences(name, "test")
    if name in ENGLISH:
        return score(bundled(), gold)
    nlp, _ = train_ours(name, setup, ["hmm_lemmatizer"])
    docs = [Doc(nlp.vocab).from_bytes(doc.to_bytes(exclude=["user_data"])) for doc in gold]
    nlp.get_pipe("hmm_lemmatizer").overwrite = True
    return accuracy(list(nlp.pipe(docs)), gold, LEMMA)


def floors(setup):
    for name, bound in FLOORS.items():
        yield Floor(f"lemmas on {name}", floor_score(name, setup), bound)


if __name__ == "__main__":
    parser = make_parser(__doc__)
    parser.add_argument("--peer-seconds", type=float, default=300, help="0 leaves the peer out")
    run(parser, TABLES, Inputs, floors)
