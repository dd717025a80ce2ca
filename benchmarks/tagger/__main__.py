"""Measure the tagger's accuracy, speed and training time beside its peers.

    python -m benchmarks.tagger DATA [TABLE...] [--plot docs/speed.png]
    python -m benchmarks.tagger DATA --floors

`--floors` needs no peers; the rest needs the `benchmarks` extra and en_core_web_sm.
"""

from pathlib import Path

from ..harness.gold import NAMES, UPOS, XPOS, accuracy, annotate, feats_accuracy
from ..harness.report import Floor, make_parser, run
from . import bundled, speed, trained
from .models import Recipe, Setup

# The recipe or None for the bundled tagger, the treebank, what is scored, and the least accuracy.
FLOORS = [
    (None, "en_ewt", XPOS, 96.6),
    (None, "en_ewt", UPOS, 97.0),
    (None, "en_pud", XPOS, 96.2),
    (Recipe("en_ewt"), "en_ewt", XPOS, 94.8),
    (Recipe("en_ewt"), "en_ewt", UPOS, 95.2),
    (Recipe("en_ewt", XPOS, "Counted"), "en_ewt", XPOS, 92.9),
    (Recipe("ru_taiga", UPOS), "ru_taiga", UPOS, 93.3),
]
TABLES = {
    "peers": speed.SIDE_BY_SIDE,
    "interfaces": speed.INTERFACES,
    "bundled": bundled.ACCURACY,
    "inputs": bundled.OTHER_INPUTS,
    "fine-tuning": trained.FINE_TUNING,
    "languages": trained.LANGUAGES,
    "annotation": trained.ALL_ANNOTATION,
}


def floors(setup):
    gold = setup.sentences("en_ewt", "test")
    yield Floor("bundled, on en_ewt FEATS", feats_accuracy(annotate(setup.bundled, gold), gold), 97)
    for recipe, treebank, attributes, bound in FLOORS:
        nlp = setup.trained(recipe).nlp if recipe else setup.bundled
        gold = setup.sentences(treebank, "test")
        figure = accuracy(annotate(nlp, gold), gold, attributes)
        yield Floor(f"{recipe or 'bundled'}, on {treebank} {NAMES[attributes]}", figure, bound)


parser = make_parser(__doc__)
parser.add_argument("--plot", type=Path, help="draw the table `peers` to this SVG or PNG")
run(parser, TABLES, Setup, floors)
