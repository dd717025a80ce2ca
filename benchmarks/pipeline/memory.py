"""Memory on one very long Doc, and on a stream of words that never repeat."""

import tracemalloc
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context

import numpy as np
import psutil
import spacy
from spacy.attrs import LANG
from spacy.tokens import Doc

from ..harness.report import Table
from ..harness.timing import timed

CLAUSE = "the old farmer sold a horse to Zorp and his dog watched them leave while"
LENGTHS = 10_000, 100_000, 1_000_000
WORDS_IN_A_ZONE = 10_000
WORD_COUNTS = 10_000, 100_000, 1_000_000, 3_000_000


def long_doc_rows(setup):
    nlp = spacy.load("spacy_hmm")
    words = nlp(CLAUSE).to_array("ORTH")
    for length in LENGTHS[:1] if setup.arguments.sample else LENGTHS:
        doc = Doc(nlp.vocab, np.resize(words, length).tolist())
        traced = doc.copy()  # for a run of its own, since tracing slows it
        _, seconds = timed(partial(nlp, doc))
        tracemalloc.start()
        nlp(traced)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        yield [f"{length:,}", f"{seconds:.3f}", f"{peak / 1e6:.0f}"]


def resident_after(counts):
    nlp, rows = spacy.load("spacy_hmm"), []
    # Working out spaCy's own attributes of each new word would take most of the time.
    nlp.vocab.lex_attr_getters = {LANG: nlp.vocab.lex_attr_getters[LANG]}
    for end in range(WORDS_IN_A_ZONE, counts[-1] + 1, WORDS_IN_A_ZONE):
        words = [f"w{number:x}" for number in range(end - WORDS_IN_A_ZONE, end)]
        with nlp.memory_zone():
            nlp(Doc(nlp.vocab, words))
        if end in counts:
            rows.append([f"{end:,}", f"{psutil.Process().memory_info().rss / 1e6:.0f}"])
    return rows


def new_word_rows(setup):
    """In a process of its own, which holds nothing of the other tables."""
    counts = WORD_COUNTS[:1] if setup.arguments.sample else WORD_COUNTS
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(resident_after, counts).result()


LONG_DOC = Table(["Tokens in one Doc:", "Seconds:", "Peak MB allocated:"], long_doc_rows)
NEW_WORDS = Table(["Distinct words:", "Resident MB:"], new_word_rows)
