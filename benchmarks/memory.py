"""Memory on one very long Doc, and on a stream of words that never repeat.

    python benchmarks/memory.py

Both components run, with the bundled tables. Needs psutil.
"""

import time
import tracemalloc

import numpy as np
import psutil
import spacy
from spacy.attrs import LANG
from spacy.tokens import Doc

CLAUSE = "the old farmer sold a horse to Zorp and his dog watched them leave while"
WORDS_IN_A_ZONE = 10_000


def long_docs(nlp):
    print("| Tokens | CPU seconds | Peak MB allocated |\n|--:|--:|--:|")
    words = nlp(CLAUSE).to_array("ORTH")
    for length in 10_000, 100_000, 1_000_000:
        timed = Doc(nlp.vocab, np.resize(words, length).tolist())
        traced = timed.copy()
        start = time.process_time()
        nlp(timed)
        seconds = time.process_time() - start
        tracemalloc.start()
        nlp(traced)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        print(f"| {length:,} | {seconds:.3f} | {peak / 1e6:.0f} |", flush=True)


def distinct_words(nlp):
    print("| Distinct words | Resident MB |\n|--:|--:|")
    # Working out spaCy's own attributes of each new word would take most of the time.
    nlp.vocab.lex_attr_getters = {LANG: nlp.vocab.lex_attr_getters[LANG]}
    for end in range(WORDS_IN_A_ZONE, 10_000_001, WORDS_IN_A_ZONE):
        words = [f"w{number:x}" for number in range(end - WORDS_IN_A_ZONE, end)]
        with nlp.memory_zone():
            nlp(Doc(nlp.vocab, words))
        if end in (10_000, 100_000, 1_000_000, 2_000_000, 5_000_000, 10_000_000):
            print(f"| {end:,} | {psutil.Process().memory_info().rss / 1e6:.0f} |", flush=True)


if __name__ == "__main__":
    nlp = spacy.blank("en")
    nlp.add_pipe("hmm_tagger")
    nlp.add_pipe("semantic_checker")
    distinct_words(nlp)
    print()
    long_docs(nlp)
