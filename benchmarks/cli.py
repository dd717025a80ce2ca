"""Time `spacy-hmm tag` and `check` beside a bare `nlp.pipe` loop over the same file.

    python -m benchmarks.cli DATA

Every run is a new process, start-up included. Needs Linux, and idle cores for the wall times.
"""

import os
import subprocess
import sys
import tempfile
import time
from typing import NamedTuple

from .harness.documents import add_size_option, read_documents
from .harness.report import Table, make_parser, run

PIPE = """
import sys, spacy
nlp = spacy.load("spacy_hmm", exclude=sys.argv[2:])
for doc in nlp.pipe(line.rstrip("\\n") for line in open(sys.argv[1], encoding="utf-8")):
    pass
"""
# For each command, the component that it does not run, and the options to time it with.
COMMANDS = {
    "tag": ("semantic_checker", ["", "--format conllu", "--format jsonl", "--workers 2"]),
    "check": ("hmm_lemmatizer", ["", "--format jsonl", "--workers 2"]),
}


class Cost(NamedTuple):
    wall: float  # seconds
    cpu: float  # seconds, of all the processes
    peak: float  # MB, of the largest process

    def cells(self, bare):
        return (
            f"{self.cpu:.1f}",
            f"{bare.cpu / self.cpu:.0%}",
            f"{self.wall:.1f}",
            f"{self.peak:.0f}",
        )


def measure(*arguments):
    started = time.perf_counter()
    process = subprocess.Popen([sys.executable, *arguments], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"Failed: {arguments}")
    wall = time.perf_counter() - started
    return Cost(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def rows(arguments):
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", suffix=".txt") as file:
        print(*filter(None, read_documents(arguments)), sep="\n", file=file, flush=True)
        for command, (unused, variants) in COMMANDS.items():
            measure("-m", "spacy_hmm", command, "This compiles the kernels.")
            bare = measure("-c", PIPE, file.name, unused)
            yield [f"`nlp.pipe` without `{unused}`", *bare.cells(bare)]
            for options in variants[:1] if arguments.sample else variants:
                words = [command, *options.split()]
                cost = measure("-m", "spacy_hmm", *words, "--file", file.name)
                yield [f"`{' '.join(words)}`", *cost.cells(bare)]


COLUMNS = ["Run", "CPU s:", "Speed against `nlp.pipe`:", "Wall s:", "Peak MB:"]

if __name__ == "__main__":
    parser = make_parser(__doc__)
    add_size_option(parser)
    run(parser, {"commands": Table(COLUMNS, rows)}, lambda given: given)
