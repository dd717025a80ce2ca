"""Measure `spacy.load("spacy_hmm")` from raw text, and the ways to swap it into en_core_web_sm.

    python benchmarks/pipeline.py DATA [speed] [start-up] [swaps] [--megabytes 10] [--documents]

The text is the start of every file in DATA/documents/. Each pipeline meets it once, in a process
of its own. They take turns, a slice of the text at a time, and times are CPU times. Needs
en_core_web_sm and Linux.
"""

import argparse
import multiprocessing
import time
from contextlib import ExitStack
from pathlib import Path

from report import print_row, rounded

SLICES = 10
PEER_SHARE = 20  # en_core_web_sm reads every twentieth text
BLANK, PEER = '`spacy.blank("en")`', "en_core_web_sm: sentences, tags and lemmas"
TOKENS, OURS = "the quick tokenizer alone", "sentences, tags and lemmas"
CHECKED = "the same and the checker"
PARSED = ["tagger", "attribute_ruler", "lemmatizer"]
# What is excluded from en_core_web_sm, and what is added to it.
SWAPS = {
    "en_core_web_sm as it comes": ([], []),
    "with its parser and entities": (PARSED, ["hmm_tagger", "hmm_lemmatizer"]),
    "with its entities": (
        [*PARSED, "tok2vec", "parser", "senter"],
        ["hmm_senter", "hmm_tagger", "hmm_lemmatizer"],
    ),
    "only its lemmatizer replaced": (["lemmatizer"], ["hmm_lemmatizer"]),
}


def load(name):
    import spacy  # Not at the top, so that a new process is timed from before it.

    if name == BLANK:
        return spacy.blank("en")
    if name == PEER:
        nlp = spacy.load("en_core_web_sm", exclude=["parser", "ner"])
        nlp.enable_pipe("senter")
        return nlp
    if name == TOKENS:
        return spacy.blank("en", config={"nlp.tokenizer.@tokenizers": "spacy_hmm.Tokenizer.v1"})
    return spacy.load("spacy_hmm", exclude=[] if name == CHECKED else ["semantic_checker"])


def peak_megabytes():
    status = Path("/proc/self/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6


def serve(name, connection):
    """Report the time to a first result, and then the time for each list of texts that comes."""
    nlp = load(name)
    nlp("Alice eats an apple. Apple eats Alice.")
    connection.send(time.process_time())
    while (texts := connection.recv()) is not None:
        started = time.process_time()
        tokens = sum(map(len, nlp.pipe(texts)))
        connection.send((tokens, time.process_time() - started, peak_megabytes()))


class Contender:
    def __init__(self, name):
        context = multiprocessing.get_context("spawn")
        self.connection, far_end = context.Pipe()
        self.process = context.Process(target=serve, args=(name, far_end))
        self.process.start()
        far_end.close()
        self.start_up = self.connection.recv()
        self.tokens = self.seconds = self.peak = 0

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.connection.send(None)
        self.process.join()

    def read(self, texts):
        self.connection.send(texts)
        tokens, seconds, self.peak = self.connection.recv()
        self.tokens += tokens
        self.seconds += seconds

    @property
    def speed(self):
        return self.tokens / self.seconds


def read_texts(data, megabytes, documents):
    from spacy_hmm.text import read_lines

    files = sorted((data / "documents").glob("*.txt.xz"))
    texts = []
    for file in files:
        lines, size = [], 0
        for line in read_lines(file):
            lines.append(line.rstrip("\n"))
            size += len(line.encode()) + 1
            if size >= megabytes * 1e6 / len(files):
                break
        texts += "\n".join(lines).split("\n\n") if documents else lines
    return [text for text in texts if text]


def print_head(*columns):
    print()
    print_row(columns)
    print_row(["---", *["--:"] * (len(columns) - 1)])


def speed(arguments):
    texts = read_texts(arguments.data, arguments.megabytes, arguments.documents)
    with ExitStack() as stack:
        names = BLANK, PEER, TOKENS, OURS, CHECKED
        contenders = {name: stack.enter_context(Contender(name)) for name in names}
        step = len(texts) // SLICES + 1
        for start in range(0, len(texts), step):
            for name, contender in contenders.items():
                contender.read(texts[start : start + step : PEER_SHARE if name == PEER else 1])
    size = sum(len(text.encode()) for text in texts) / 1e6
    print(f"\n{size:.1f} MB in {len(texts):,} texts; en_core_web_sm reads 1 in {PEER_SHARE}.")
    print_head("Pipeline", "k tokens/s", "Times blank", "Times en_core_web_sm", "Peak MB")
    for name, each in contenders.items():
        ratios = each.speed / contenders[BLANK].speed, each.speed / contenders[PEER].speed
        print_row([name, *map(rounded, (each.speed / 1000, *ratios, each.peak))])


def start_up(_):
    seconds = {name: [] for name in (BLANK, PEER, OURS, CHECKED)}
    for _ in range(3):
        for name, times in seconds.items():
            with Contender(name) as contender:
                times.append(contender.start_up)
    print_head("A new process, best of 3", "Seconds to a first result", "More than blank")
    for name, times in seconds.items():
        print_row([name, f"{min(times):.2f}", f"{min(times) - min(seconds[BLANK]):.2f}"])


def swaps(arguments):
    import spacy
    from gold import Treebanks, accuracy, annotate, paragraphs

    gold = Treebanks(arguments.data).sentences("en_ewt", "dev")
    nlps = {'`spacy.load("spacy_hmm")`': load(OURS)}
    for name, (excluded, added) in SWAPS.items():
        # The entities bear on no tag or lemma.
        nlps[name] = spacy.load("en_core_web_sm", exclude=[*excluded, "ner"])
        for factory in added:
            nlps[name].add_pipe(factory)
    print_head("en_ewt dev, paragraphs of gold tokens", "TAG", "POS", "LEMMA")
    for name, nlp in nlps.items():
        docs = annotate(nlp, paragraphs(gold))
        figures = (accuracy(docs, gold, [attribute]) for attribute in ("TAG", "POS", "LEMMA"))
        print_row([name, *(f"{figure:.1f}" for figure in figures)])


PARTS = {"speed": speed, "start-up": start_up, "swaps": swaps}


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path, help="the folder that holds documents/ and treebanks/")
    parser.add_argument("parts", nargs="*", default=list(PARTS), help=", ".join(PARTS))
    parser.add_argument("--megabytes", type=float, default=10)
    parser.add_argument("--documents", action="store_true", help="a text is a document, not a line")
    arguments = parser.parse_intermixed_args()
    if unknown := set(arguments.parts) - PARTS.keys():
        parser.error(f"there is no part {unknown.pop()!r}")
    for part in arguments.parts:
        PARTS[part](arguments)


if __name__ == "__main__":
    main()
