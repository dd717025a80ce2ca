"""Memory on one very long Doc, and on a stream of words that never repeat.

    python benchmarks/memory.py

Both components run, with the bundled tables. Needs psutil.
"""

import tracemalloc
from functools import partial

import numpy as np
import psutil
from models import both_components
from report import print_row
from spacy.attrs import LANG
from spacy.tokens import Doc
from timing import timed

CLAUSE = "the old farmer sold a horse to Zorp and his dog watched them leave while"
WORDS_IN_A_ZONE = 10_000


def long_docs(nlp):
    print("| Tokens | CPU seconds | Peak MB allocated |\n|--:|--:|--:|")
    words = nlp(CLAUSE).to_array("ORTH")
    for length in 10_000, 100_000, 1_000_000:
        doc = Doc(nlp.vocab, np.resize(words, length).tolist())
        traced = doc.copy()  # for a run of its own, since tracing slows it
        _, seconds = timed(partial(nlp, doc))
        tracemalloc.start()
        nlp(traced)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        print_row([f"{length:,}", f"{seconds:.3f}", f"{peak / 1e6:.0f}"])


def distinct_words(nlp):
    print("| Distinct words | Resident MB |\n|--:|--:|")
    # Working out spaCy's own attributes of each new word would take most of the time.
    nlp.vocab.lex_attr_getters = {LANG: nlp.vocab.lex_attr_getters[LANG]}
    for end in range(WORDS_IN_A_ZONE, 10_000_001, WORDS_IN_A_ZONE):
        words = [f"w{number:x}" for number in range(end - WORDS_IN_A_ZONE, end)]
        with nlp.memory_zone():
            nlp(Doc(nlp.vocab, words))
        if end in (10_000, 100_000, 1_000_000, 2_000_000, 5_000_000, 10_000_000):
            print_row([f"{end:,}", f"{psutil.Process().memory_info().rss / 1e6:.0f}"])


if __name__ == "__main__":
    nlp = both_components()
    distinct_words(nlp)
    print()
    long_docs(nlp)
