"""Time `spacy-hmm tag` and `check` beside a bare `nlp.pipe` loop over the same file.

    python benchmarks/cli.py big.txt

Every run is a new process, start-up included. Needs Linux, and idle cores for the wall times.
"""

import argparse
import os
import subprocess
import sys
import time
from typing import NamedTuple

PIPE = """
import sys, spacy
nlp = spacy.load("spacy_hmm", exclude=sys.argv[2])
for doc in nlp.pipe(line.rstrip("\\n") for line in open(sys.argv[1], encoding="utf-8")):
    pass
"""
UNUSED = {"tag": "semantic_checker", "check": "hmm_lemmatizer"}
COMMANDS = [
    "tag",
    "tag --workers 2",
    "tag --format conllu",
    "tag --format jsonl",
    "check",
    "check --workers 2",
    "check --format jsonl",
]


class Cost(NamedTuple):
    wall: float  # seconds
    cpu: float  # seconds, of all the processes
    peak: float  # MB, of the largest process


def measure(*arguments: str) -> Cost:
    started = time.perf_counter()
    process = subprocess.Popen([sys.executable, *arguments], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"Failed: {arguments}")
    wall = time.perf_counter() - started
    return Cost(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def print_row(name: str, cost: Cost, bare: Cost) -> None:
    print(
        f"| {name} | {cost.cpu:.1f} | {bare.cpu / cost.cpu:.0%} | {cost.wall:.1f} "
        f"| {cost.peak:.0f} |",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", help="plain text, one passage a line")
    parser.add_argument("commands", nargs="*", default=COMMANDS, help='such as "tag --workers 2"')
    arguments = parser.parse_args()
    measure("-m", "spacy_hmm", arguments.commands[-1].split()[0], "This compiles the kernels.")
    print("| Run | CPU s | Speed against `nlp.pipe` | Wall s | Peak MB |\n|---|--:|--:|--:|--:|")
    bare: dict[str, Cost] = {}
    for command in arguments.commands:
        name, *options = command.split()
        if name not in bare:
            bare[name] = measure("-c", PIPE, arguments.file, UNUSED[name])
            print_row(f"`nlp.pipe` without {UNUSED[name]}", bare[name], bare[name])
        cost = measure("-m", "spacy_hmm", name, *options, "--file", arguments.file)
        print_row(f"`{command}`", cost, bare[name])


if __name__ == "__main__":
    main()
