"""The time from raw text to the result: on a stream, a sentence at a time, and at the start."""

import tempfile
from contextlib import ExitStack
from functools import partial

from ..harness.documents import read_documents
from ..harness.gold import thinned
from ..harness.report import Table, rounded
from ..harness.timing import best_seconds, on_texts
from .processes import BLANK, CHECKED, OURS, PEER, TOKENS, Served, load

SLICES = 10
PEER_SHARE = 20  # en_core_web_sm reads every twentieth text


def stream_rows(setup):
    """The pipelines take turns, a slice of the text at a time."""
    lines = read_documents(setup.arguments)
    texts = "\n".join(lines).split("\n\n") if setup.arguments.documents else lines
    texts = list(filter(None, texts))
    with ExitStack() as stack:
        names = BLANK, PEER, TOKENS, OURS, CHECKED
        served = {name: stack.enter_context(Served(name)) for name in names}
        step = len(texts) // SLICES + 1
        for start in range(0, len(texts), step):
            for name, each in served.items():
                each.read(texts[start : start + step : PEER_SHARE if name == PEER else 1])
    for name, each in served.items():
        ratios = each.speed / served[BLANK].speed, each.speed / served[PEER].speed
        yield [name, *map(rounded, (each.speed / 1000, *ratios, each.peak))]


def call_rows(setup):
    docs = setup.sentence_docs
    chosen = {BLANK: docs, PEER: thinned(docs, 5000), OURS: docs, CHECKED: docs}
    contenders = [on_texts(partial(load, name), each) for name, each in chosen.items()]
    times = best_seconds(contenders, setup.repeats, passes=2)
    for (name, each), seconds in zip(chosen.items(), times, strict=True):
        yield [name, *map(rounded, 1e6 * seconds / len(each))]


def start(name, **environment):
    with Served(name, **environment) as served:
        return served.start_up, served.peak


def start_up_rows(setup):
    costs = {name: [] for name in (BLANK, PEER, OURS, CHECKED)}
    for _ in range(setup.repeats):
        for name, turns in costs.items():
            turns.append(start(name))
    if not setup.arguments.sample:
        with tempfile.TemporaryDirectory() as empty:
            costs["the same on its very first run"] = [start(CHECKED, NUMBA_CACHE_DIR=empty)]
    for name, turns in costs.items():
        yield [name, *map(rounded, min(turns))]


STREAM = Table(
    ["Pipeline", "k tokens/s:", "Times blank:", "Times en_core_web_sm:", "Peak MB:"], stream_rows
)
CALLS = Table(["Pipeline", "µs a sentence:", "Second pass:"], call_rows)
START_UP = Table(["A new process", "Seconds to a first result:", "Peak MB:"], start_up_rows)
