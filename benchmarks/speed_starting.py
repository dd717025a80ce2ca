"""What a new process pays for both components: time to its first sentence, and memory."""

import os
import subprocess
import sys
import tempfile
from typing import NamedTuple

from report import Table, at_most, judged

# The process reports its own peak: the one that its parent is told includes the parent's memory.
SCRIPT = """
import sys, time, spacy
nlp = spacy.blank("en")
for factory in sys.argv[1:]:
    nlp.add_pipe(factory)
nlp("Apple eats Alice.")
seconds = time.process_time()
for doc in nlp.pipe(line.strip() for line in sys.stdin):
    pass
print(seconds, open("/proc/self/status").read().partition("VmHWM:")[2].split()[0])
"""
BOTH = "hmm_tagger", "semantic_checker"


class Start(NamedTuple):
    seconds: float
    peak: float  # MB


def start(factories=(), text="", **environment):
    command = [sys.executable, "-X", "utf8", "-c", SCRIPT, *factories]
    output = subprocess.check_output(command, input=text.encode(), env=os.environ | environment)
    seconds, kibibytes = map(float, output.split())
    return Start(seconds, kibibytes * 1024 / 1e6)


def row(measure, ours, blank, most, digits):
    figures = (f"{figure:.{digits}f}" for figure in (ours, blank, ours - blank))
    return [measure, *figures, *judged(ours - blank, at_most(most))]


def time_rows(setup):
    with tempfile.TemporaryDirectory() as cache:
        first = start(BOTH, NUMBA_CACHE_DIR=cache)
        turns = [(start(BOTH, NUMBA_CACHE_DIR=cache), start()) for _ in range(setup.repeats)]
    ours, blank = map(min, zip(*turns, strict=True))
    yield row("seconds to the first checked sentence", ours.seconds, blank.seconds, 1.5, 2)
    yield row("the same on the very first run, which compiles", first.seconds, blank.seconds, 6, 2)


def memory_rows(setup):
    start(BOTH)  # Compiling takes memory of its own.
    whole = "\n".join(doc.text for doc in setup.paragraph_docs)
    for when, text in ("one sentence", ""), ("the whole text", whole):
        yield row(f"peak MB after {when}", start(BOTH, text).peak, start((), text).peak, 200, 0)


TABLE = Table(
    ["A new process", "Both components:", '`spacy.blank("en")`:', "More:", "Target:", "Met"],
    {"start-up": time_rows, "memory": memory_rows},
)
