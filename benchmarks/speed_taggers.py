"""Our taggers beside the peers: training time, and XPOS accuracy against speed."""

from functools import partial

from gold import EVERYTHING, XPOS, accuracy, annotate, thinned
from models import Recipe, bundled_tagger, spacy_tagger
from peers import CRFsuite, Rustling, TnT, training_lists
from report import Table, Target, judged, rounded
from speed_pipes import SPACY_TOKENS
from speed_plot import Point, draw
from timing import best_seconds, best_speeds, on_docs, on_words, repeating

TREEBANKS = "en_ewt", "en_pud"
PEERS = {"NLTK's TnT": TnT, "CRFsuite": CRFsuite, "rustling's HMM": Rustling}


def training_row(recipe, ours, peer_name, theirs, target):
    ratio = theirs / ours
    figures = map(rounded, (ours, theirs, ratio))
    return [str(recipe), f"{peer_name} (XPOS)", *figures, *judged(ratio, Target(target))]


def discriminative_rows(setup):
    """These take long enough to be timed once."""
    _, theirs = setup.trained_peer(CRFsuite, XPOS)
    for attributes in XPOS, EVERYTHING:
        recipe = Recipe("en_ewt", attributes)
        yield training_row(recipe, setup.trained(recipe).seconds, "CRFsuite's L-BFGS", theirs, 5)


def counted_rows(setup):
    recipe, sentences = Recipe("en_ewt", XPOS, "Counted"), setup.sentences("en_ewt", "train")
    setup.trained(recipe)  # compiles
    calls = recipe.prepare(sentences)[1], partial(TnT, *training_lists(sentences, XPOS))
    ours, theirs = best_seconds(list(map(repeating, calls)), setup.repeats)[:, 0]
    yield training_row(recipe, ours, "NLTK's TnT", theirs, 2)


def measure_points(setup):
    """Accuracy is on the test splits, with gold tokens. Speed is the first pass on paragraphs."""
    docs, tests = setup.paragraph_docs, {name: setup.sentences(name, "test") for name in TREEBANKS}
    entries = []

    def add_pipeline(name, is_ours, load, timed_docs):
        nlp = load()
        scores = {key: accuracy(annotate(nlp, gold), gold, XPOS) for key, gold in tests.items()}
        entries.append((name, is_ours, scores, on_docs(load, timed_docs)))

    add_pipeline("hmm_tagger, bundled", True, bundled_tagger, docs)
    for estimator in "Discriminative", "Counted", "commonest tag":
        load = setup.trained(Recipe("en_ewt", XPOS, estimator)).reloaded
        add_pipeline(f"hmm_tagger, {estimator}", True, load, docs)
    add_pipeline("en_core_web_sm", False, spacy_tagger, thinned(docs, SPACY_TOKENS))
    for name, kind in PEERS.items():
        peer, _ = setup.trained_peer(kind, XPOS)
        scores = {key: peer.accuracy(gold, XPOS) for key, gold in tests.items()}
        entries.append((name, False, scores, on_words(peer.reloaded, docs)))
    speeds = best_speeds([entry[-1] for entry in entries], setup.repeats)[:, 0]
    return [Point(*entry[:-1], speed) for entry, speed in zip(entries, speeds, strict=True)]


def tagger_rows(setup):
    points = measure_points(setup)
    for point in points:
        scores = (f"{score:.2f}" for score in point.accuracies.values())
        yield [point.name, *scores, rounded(point.speed / 1000)]
    if setup.arguments.plot:
        draw(points, setup.arguments.plot)


TRAINING_TABLE = Table(
    ["Model", "Peer", "Seconds:", "Peer's:", "Times as fast:", "Target:", "Met"],
    {"discriminative": discriminative_rows, "counted": counted_rows},
)
TABLE = Table(
    ["Tagger", *(f"{name} XPOS, %:" for name in TREEBANKS), "k tokens/s:"], {"taggers": tagger_rows}
)
