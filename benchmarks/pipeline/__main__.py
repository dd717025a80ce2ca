"""Measure `spacy.load("spacy_hmm")`: speed from raw text, start-up, memory, and the swaps.

    python -m benchmarks.pipeline DATA [TABLE...]

Needs Linux, the `benchmarks` extra and en_core_web_sm.
"""

from ..harness.documents import add_size_option
from ..harness.inputs import Inputs
from ..harness.report import make_parser, run
from . import features, memory, speed, swaps

TABLES = {
    "stream": speed.STREAM,
    "calls": speed.CALLS,
    "start-up": speed.START_UP,
    "swaps": swaps.TABLE,
    "features": features.TABLE,
    "long-doc": memory.LONG_DOC,
    "new-words": memory.NEW_WORDS,
}

parser = make_parser(__doc__)
add_size_option(parser)
parser.add_argument("--documents", action="store_true", help="a text is a document, not a line")
run(parser, TABLES, Inputs)
