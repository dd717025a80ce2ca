"""Running text of many kinds, for the timings that start from raw text."""

import sys

from spacy_hmm.text import read_lines

_BYTES_PER_SENTENCE = 100


def add_size_option(parser):
    parser.add_argument("--megabytes", type=float, default=10, help="how much text to time")


def read_documents(arguments):
    """An equal share of lines from the start of each file. An empty one ends a document."""
    files = sorted((arguments.data / "documents").glob("*.txt.xz"))
    if not files:
        sys.exit(f"There is no text in {arguments.data / 'documents'}.")
    total = _BYTES_PER_SENTENCE * (arguments.sample or 0) or arguments.megabytes * 1e6
    lines = []
    for file in files:
        size = 0
        for line in read_lines(file):
            lines.append(line)
            size += len(line.encode()) + 1
            if size >= total / len(files):
                break
        lines.append("")
    return lines
