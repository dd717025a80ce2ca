"""Measure the n-gram tables beside KenLM, and at scale.

    python -m benchmarks.ngram agree sample.txt --kenlm KENLM/bin
    python -m benchmarks.ngram build corpus.txt --kenlm KENLM/bin
    python -m benchmarks.ngram score held-out.txt --tables FOLDER --kenlm KENLM/bin
    python -m benchmarks.ngram scale 50 500

Text has one sentence of tokens a line, and no blank lines. `scale` takes millions of tokens.
Needs Linux, KenLM's lmplz and build_binary, and its Python module.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

import kenlm
import numpy as np
import psutil

from spacy_hmm import NgramModel
from spacy_hmm.fields import Fields, select_words
from spacy_hmm.storage.strings import END_BYTE, pack_strings

from .harness.report import print_row
from .harness.timing import best_seconds, repeating, timed

BUILD = [sys.executable, "-m", "spacy_hmm", "build-ngrams", "--pretokenized"]
TO_ARPA = "import sys, spacy_hmm as s; s.NgramModel.from_disk(sys.argv[1]).to_arpa(sys.argv[2])"
ZIPF_WORDS = 1_000_000
SENTENCE_LENGTH = 20


class Cost(NamedTuple):
    cpu: float  # seconds, of all the processes
    peak: float  # MB, of all the processes together, with shared pages counted once


def measure(*command: object) -> Cost:
    process = psutil.Popen(list(map(str, command)), stderr=subprocess.DEVNULL)
    peak = 0.0
    while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
        with suppress(psutil.Error):
            if children := process.children():
                peak = max(peak, sum(each.memory_full_info().pss for each in [process, *children]))
        time.sleep(0.2)
    _, status, usage = ended
    if status:
        sys.exit(f"Failed: {command}")
    return Cost(usage.ru_utime + usage.ru_stime, max(peak / 2**20, usage.ru_maxrss / 2**10))


def lmplz(kenlm_bin: Path, text: Path, arpa: Path, order: int) -> Cost:
    options = "-o", order, "-S", "2G", "-T", arpa.parent, "--skip_symbols"
    return measure(kenlm_bin / "lmplz", *options, "--text", text, "--arpa", arpa)


def size_of(folder: Path) -> int:
    return sum(file.stat().st_size for file in folder.iterdir())


def figures_of(arpa: Path) -> dict[bytes, tuple[float, float]]:
    with arpa.open("rb") as lines:
        rows = ([*line.rstrip(b"\n").split(b"\t"), b"0"] for line in lines if b"\t" in line)
        return {row[1]: (float(row[0]), float(row[2])) for row in rows}


def agree(arguments: argparse.Namespace, scratch: Path) -> None:
    """Train on nine lines in ten, and score the tenth."""
    lines = arguments.text.read_bytes().splitlines(keepends=True)
    text, ours, theirs = scratch / "train.txt", scratch / "ours.arpa", scratch / "theirs.arpa"
    text.write_bytes(b"".join(line for number, line in enumerate(lines) if number % 10))
    print("| Order | N-grams | log10 | Back-off | We score its file | It scores ours |")
    for order in 3, 5:
        lmplz(arguments.kenlm, text, theirs, order)
        measure(*BUILD, text, "--order", order, "-o", ours)
        expected, found = figures_of(theirs), figures_of(ours)
        assert expected.keys() == found.keys()
        gaps = abs(np.array([found[key] for key in expected]) - list(expected.values())).max(axis=0)
        reference, reloaded = kenlm.Model(str(theirs)), kenlm.Model(str(ours))
        imported, scores = NgramModel.from_arpa(theirs), []
        for line in lines[::10]:
            scores += zip(
                [score for score, *_ in reference.full_scores(line)],
                imported.word_scores([word.decode() for word in line.split()]),
                [score for score, *_ in reloaded.full_scores(line)],
                strict=True,
            )
        table = np.array(scores)
        gaps = [*gaps, *abs(table[:, 1:] - table[:, :1]).max(axis=0)]
        print_row([str(order), f"{len(found):,}", *(f"{gap:.0e}" for gap in gaps)])


def build(arguments: argparse.Namespace, scratch: Path) -> None:
    arpa, binary, tables = scratch / "lm.arpa", scratch / "lm.bin", scratch / "tables"
    costs = {
        "lmplz": lmplz(arguments.kenlm, arguments.text, arpa, 3),
        "build_binary": measure(arguments.kenlm / "build_binary", arpa, binary),
        "build-ngrams": measure(*BUILD, arguments.text, "-o", tables, "--memory", "1G"),
        "build-ngrams from ARPA": measure(*BUILD, arpa, "-o", scratch / "imported"),
        "to_arpa": measure(sys.executable, "-c", TO_ARPA, tables, arpa),
    }
    for name, cost in costs.items():
        print_row([name, f"{cost.cpu:.1f} s", f"{cost.peak:,.0f} MB"])
    for verify in True, False:
        model, seconds = timed(partial(NgramModel.from_disk, tables, verify=verify))
        print(f"Opening with verify={verify}: {seconds:.2f} s")
    ngrams = sum(model.sizes)
    print(f"{ngrams:,} n-grams. Bytes each: ours {size_of(tables) / ngrams:.1f},", end=" ")
    print(f"KenLM's {binary.stat().st_size / ngrams:.1f}")


def score(arguments: argparse.Namespace, scratch: Path) -> None:
    model = NgramModel.from_disk(arguments.tables)
    model.to_arpa(scratch / "lm.arpa")
    measure(arguments.kenlm / "build_binary", scratch / "lm.arpa", scratch / "lm.bin")
    theirs = kenlm.Model(str(scratch / "lm.bin"))
    lines = arguments.text.read_bytes().splitlines(keepends=True)
    words, rows = Fields.split(b"".join([b"\n", *lines])).types()
    batches = np.array_split(model.word_ids(words)[rows], len(rows) // 10_000 + 1)
    runs: dict[str, Callable[[], object]] = {
        "score_sequence": lambda: [model.score_sequence(ids).log10.sum() for ids in batches],
        "KenLM's score": lambda: [theirs.score(line) for line in lines],
    }
    best = best_seconds([repeating(run) for run in runs.values()], repeats=9)[:, 0]
    for name, seconds in zip(runs, best, strict=True):
        print_row([name, f"{seconds / len(rows) * 1e9:.0f} ns a token"])


def write_zipf(path: Path, millions: int) -> None:
    random = np.random.default_rng(0)
    words = pack_strings(f"w{rank:x}" for rank in range(ZIPF_WORDS))
    with path.open("wb") as file:
        for _ in range(millions):
            # The logarithm of the rank is uniform, which is Zipf's law with exponent 1.
            ranks = ((ZIPF_WORDS + 1) ** random.random(1_000_000)).astype(np.int64) - 1
            text = select_words(words, ranks)
            ends = np.flatnonzero(text == END_BYTE)
            text[ends], text[ends[SENTENCE_LENGTH - 1 :: SENTENCE_LENGTH]] = b" \n"
            file.write(text.data)


def scale(arguments: argparse.Namespace, scratch: Path) -> None:
    text = scratch / "zipf.txt"
    text.write_text("a b c\n")
    idle = min(measure(*BUILD, text, "-o", scratch / "idle") for _ in range(2))
    print(f"Idle: {idle.peak:.0f} MB\n| Tokens | N-grams | CPU | For each token | Above idle |")
    for millions in arguments.millions:
        write_zipf(text, millions)
        cost = measure(*BUILD, text, "-o", scratch / "tables", "--memory", "1G")
        ngrams = sum(NgramModel.from_disk(scratch / "tables", verify=False).sizes)
        each, above = (cost.cpu - idle.cpu) / millions * 1000, cost.peak - idle.peak
        costs = f"{cost.cpu:.0f} s", f"{each:.0f} ns", f"{above:.0f} MB"
        print_row([f"{millions}M", f"{ngrams:,}", *costs])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    for run in agree, build, score, scale:
        command = commands.add_parser(run.__name__)
        command.set_defaults(run=run)
        if run is scale:
            command.add_argument("millions", type=int, nargs="+")
            continue
        command.add_argument("text", type=Path)
        command.add_argument("--kenlm", type=Path, required=True, help="the folder of its programs")
        if run is score:
            command.add_argument("--tables", type=Path, required=True)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        arguments.run(arguments, Path(scratch))


if __name__ == "__main__":
    main()
