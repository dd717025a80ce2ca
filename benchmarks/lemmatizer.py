"""Measure the lemmatizer's accuracy, with gold tokens and with each pipeline's own tags.

    python benchmarks/lemmatizer.py DATA [NAME...] [--split dev] [--peer-seconds 300]
    python benchmarks/lemmatizer.py DATA --floors

Times are CPU times. The English rows need en_core_web_sm; `--floors` needs no peer.
"""

import argparse
import random
import sys
from functools import partial
from pathlib import Path

import spacy
from gold import Treebanks, accuracy, annotate, untagged
from report import print_row
from spacy.tokens import Doc
from spacy.training import Example
from timing import timed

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


def train_ours(name, treebanks, factories):
    """The pipeline, and the seconds that each component took."""
    nlp = spacy.blank(name.partition("_")[0])
    examples = examples_for(nlp, treebanks.sentences(name, "train"))
    pipes = map(nlp.add_pipe, factories)
    return nlp, [timed(partial(pipe.initialize, lambda: examples))[1] for pipe in pipes]


def train_peer(name, treebanks, budget):
    """spaCy's trainable_lemmatizer at its best on the dev split, and that split's curve."""
    spacy.util.fix_random_seed(0)
    nlp = spacy.blank(name.partition("_")[0])
    nlp.add_pipe("trainable_lemmatizer")
    examples = examples_for(nlp, treebanks.sentences(name, "train"))
    optimizer, seconds = timed(partial(nlp.initialize, lambda: examples))
    curve, best = [], b""
    while len(curve) < PEER_CHECKS:
        batch = random.sample(examples, PEER_BATCH)
        seconds += timed(partial(nlp.update, batch, drop=0.1, sgd=optimizer))[1]
        if seconds >= budget * (len(curve) + 1) / PEER_CHECKS:
            curve.append(score(nlp, treebanks.sentences(name, "dev")))
            if curve[-1] == max(curve):
                best = nlp.to_bytes()
    return nlp.from_bytes(best), seconds, curve


def english_rows(name, treebanks, arguments):
    gold = treebanks.sentences(name, arguments.split)
    yield ["bundled", score(bundled(), gold), "", ""]
    yield ["en_core_web_sm", score(spacy.load("en_core_web_sm", exclude=["ner"]), gold), "", ""]


def trained_rows(name, treebanks, arguments):
    gold = treebanks.sentences(name, arguments.split)
    nlp, (tagger, ours) = train_ours(name, treebanks, ["hmm_tagger", "hmm_lemmatizer"])
    yield ["hmm_lemmatizer", score(nlp, gold), f"{ours:.1f}", f"its tagger took {tagger:.0f} s"]
    if arguments.peer_seconds:
        peer, seconds, curve = train_peer(name, treebanks, arguments.peer_seconds)
        note = "dev, at each tenth of the time: " + " ".join(f"{point:.1f}" for point in curve)
        yield ["trainable_lemmatizer", score(peer, gold), f"{seconds:.0f}", note]


def floor_score(name, treebanks):
    gold = treebanks.sentences(name, "test")
    if name in ENGLISH:
        return score(bundled(), gold)
    nlp, _ = train_ours(name, treebanks, ["hmm_lemmatizer"])
    docs = [Doc(nlp.vocab).from_bytes(doc.to_bytes(exclude=["user_data"])) for doc in gold]
    nlp.get_pipe("hmm_lemmatizer").overwrite = True
    return accuracy(list(nlp.pipe(docs)), gold, LEMMA)


def reaches_floors(treebanks):
    figures = {name: floor_score(name, treebanks) for name in FLOORS}
    for name, figure in figures.items():
        verdict = "reaches" if figure >= FLOORS[name] else "MISSES"
        print(f"Lemmas on {name}: {figure:.2f} {verdict} its floor of {FLOORS[name]}")
    return all(figures[name] >= floor for name, floor in FLOORS.items())


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path, help="the folder that holds treebanks/")
    parser.add_argument("names", nargs="*", default=[*ENGLISH, *TRAINED], help="treebanks")
    parser.add_argument("--split", choices=["test", "dev"], default="test")
    parser.add_argument("--peer-seconds", type=float, default=300, help="0 leaves the peer out")
    parser.add_argument("--floors", action="store_true", help="a quick run; fail below the floors")
    arguments = parser.parse_intermixed_args()
    treebanks = Treebanks(arguments.data)
    if arguments.floors:
        sys.exit(not reaches_floors(treebanks))
    print_row(["Treebank", "Lemmatizer", "Accuracy, %", "Training, s", "Note"])
    print_row(["---", "---", "--:", "--:", "---"])
    for name in arguments.names:
        if (treebanks.folder / name / f"{arguments.split}.conllu.xz").exists():
            rows = english_rows if name in ENGLISH else trained_rows
            for model, figure, *rest in rows(name, treebanks, arguments):
                print_row([name, model, f"{figure:.2f}", *rest])


if __name__ == "__main__":
    main()
