"""Measure the checker at its default threshold, its role finder, and its speed beside KenLM.

    python -m benchmarks.checker DATA [TABLE...] [--model PIPELINE]
    python -m benchmarks.checker DATA --floors

`--floors` needs no peers; the rest needs the `benchmarks` extra.
"""

from ..harness.inputs import Inputs
from ..harness.report import make_parser, run
from . import accuracy, roles, speed

TABLES = {"accuracy": accuracy.TABLE, "roles": roles.TABLE, "speed": speed.TABLE}

parser = make_parser(__doc__)
parser.add_argument("--model", help="a saved pipeline whose accuracy to measure instead")
run(parser, TABLES, Inputs, accuracy.floors)
