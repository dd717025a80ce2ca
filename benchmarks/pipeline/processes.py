"""Each pipeline in a process of its own, which has imported nothing else. Needs Linux."""

import multiprocessing
import os
import time
from pathlib import Path

BLANK, PEER = '`spacy.blank("en")`', "en_core_web_sm: sentences, tags and lemmas"
TOKENS, OURS = "our tokenizer alone", "ours: sentences, tags and lemmas"
CHECKED = "ours, with the checker too"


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
    """The peak that a parent is told of would include the parent's own memory."""
    status = Path("/proc/self/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6


def serve(name, environment, connection):
    """Report the cost of a first result, and then that of each list of texts that comes."""
    os.environ.update(environment)
    nlp = load(name)
    nlp("Alice eats an apple. Apple eats Alice.")
    connection.send((time.process_time(), peak_megabytes()))
    while (texts := connection.recv()) is not None:
        started = time.process_time()
        tokens = sum(map(len, nlp.pipe(texts)))
        connection.send((tokens, time.process_time() - started, peak_megabytes()))


class Served:
    def __init__(self, name, **environment):
        context = multiprocessing.get_context("spawn")
        self.connection, far_end = context.Pipe()
        self.process = context.Process(target=serve, args=(name, environment, far_end))
        self.process.start()
        far_end.close()
        self.start_up, self.peak = self.connection.recv()
        self.tokens = self.seconds = 0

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
