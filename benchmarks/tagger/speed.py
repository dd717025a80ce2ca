"""Our taggers beside the peers: accuracy against speed, and the speed of each interface.

The peers are imported where they are used, so that `--floors` runs without them.
"""

from bisect import bisect_left
from functools import partial
from itertools import accumulate

from ..harness.gold import UPOS, XPOS, accuracy, annotate, thinned
from ..harness.report import Table, rounded
from ..harness.timing import COMPARISON, best_speeds, compared, on_docs, on_words
from .models import Recipe, bundled_tagger, spacy_tagger

TREEBANKS = "en_ewt", "en_pud"
SPACY_TOKENS = 25_000
SHORT_TEXT = 30_000  # words


def side_by_side(setup):
    """Accuracy is with gold tokens and sentences. Speed is on paragraphs."""
    from .peers import CRFsuite, Rustling, TnT
    from .plot import Point, draw

    docs, tests = setup.paragraph_docs, dict(setup.scored(*TREEBANKS))
    entries = []

    def add_pipeline(name, load, timed_docs, training=""):
        nlp = load()
        scores = {key: accuracy(annotate(nlp, gold), gold, XPOS) for key, gold in tests.items()}
        entries.append((name, scores, training, on_docs(load, timed_docs)))

    add_pipeline("hmm_tagger, bundled", bundled_tagger, docs)
    for estimator in "Discriminative", "Counted", "commonest tag":
        trained = setup.trained(Recipe("en_ewt", XPOS, estimator))
        add_pipeline(f"hmm_tagger, {estimator}", trained.reloaded, docs, rounded(trained.seconds))
    add_pipeline("en_core_web_sm", spacy_tagger, thinned(docs, SPACY_TOKENS))
    for name, kind in ("NLTK's TnT", TnT), ("CRFsuite", CRFsuite), ("rustling's HMM", Rustling):
        peer, seconds = setup.train_peer(kind, "en_ewt", XPOS)
        scores = {key: peer.accuracy(gold, XPOS) for key, gold in tests.items()}
        entries.append((name, scores, rounded(seconds), peer.contender(docs)))

    speeds, points = best_speeds([contender for *_, contender in entries], setup.repeats, 2), []
    for (name, scores, training, _), passes in zip(entries, speeds, strict=True):
        points.append(Point(name, name.startswith("hmm_tagger"), scores, passes[0]))
        accuracies = (f"{scores[key]:.2f}" if key in scores else "" for key in TREEBANKS)
        yield [name, *accuracies, *map(rounded, passes / 1000), training]
    if setup.arguments.plot:
        draw(points, setup.arguments.plot)


def tag_words(load):
    return load().get_pipe("hmm_tagger").tag_words


def interfaces(setup):
    from .peers import Rustling

    docs = setup.sentence_docs
    yield compared(
        "bundled, `pipe` on Docs of one sentence",
        on_docs(bundled_tagger, docs),
        "en_core_web_sm",
        on_docs(spacy_tagger, thinned(docs, SPACY_TOKENS)),
        setup.repeats,
    )
    rustling, _ = setup.train_peer(Rustling, "en_ewt", UPOS)
    load = partial(tag_words, setup.trained(Recipe("en_ewt", UPOS)).reloaded)
    short = docs[: bisect_left(list(accumulate(map(len, docs))), SHORT_TEXT) + 1]
    for extent, chosen in ("the whole text", docs), (f"its first {SHORT_TEXT:,} words", short):
        ours, peer = on_words(load, chosen), rustling.contender(chosen)
        yield compared(
            f"UPOS, `tag_words` on {extent}", ours, "rustling's HMM", peer, setup.repeats
        )


SIDE_BY_SIDE = Table(
    [
        *("Tagger", *(f"{name} XPOS, %:" for name in TREEBANKS)),
        *("k tokens/s:", "Second pass:", "Training, s:"),
    ],
    side_by_side,
)
INTERFACES = Table(COMPARISON, interfaces)
