"""Timing by CPU time. Contenders take turns, and each turn starts from a new pipeline."""

import gc
import time
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice, repeat
from typing import NamedTuple

import numpy as np

from .gold import count_tokens, untagged, words_of
from .report import rounded

# Loads the tables and the kernels, and leaves only a few words in the caches.
WARM_UP = "Alice eats an apple. Apple eats Alice."


class Contender(NamedTuple):
    """`passes` starts afresh, and yields one call for each pass. Only those calls are timed."""

    passes: Callable[[], Iterator[Callable[[], object]]]
    tokens: int = 1  # in a pass


def timed(call):
    """The call's result and CPU seconds. The garbage collector sees only what the call makes."""
    gc.freeze()
    started = time.process_time()
    result = call()
    seconds = time.process_time() - started
    gc.unfreeze()
    return result, seconds


def best_seconds(contenders, repeats, passes=1):
    """[contender, pass] the least time of all the turns."""
    turns = []
    for _ in range(repeats):
        gc.collect()
        turns.append(
            [[timed(call)[1] for call in islice(each.passes(), passes)] for each in contenders]
        )
    return np.min(turns, axis=0)


def best_speeds(contenders, repeats, passes=1):
    """[contender, pass] tokens a second."""
    tokens = np.array([[each.tokens] for each in contenders])
    return tokens / best_seconds(contenders, repeats, passes)


def consume(results):
    deque(results, maxlen=0)


def repeating(call):
    """A call that keeps no state between passes."""
    return Contender(lambda: repeat(call))


def on_docs(load, docs, untimed=0):
    """The `pipe` of a pipeline's components, on new Docs. The first `untimed` run beforehand."""

    def piped(components, stream):
        for _, component in components:
            stream = component.pipe(stream)
        return stream

    def passes():
        nlp = load()
        consume(nlp.pipe([WARM_UP, WARM_UP]))
        while True:
            ready = list(piped(nlp.pipeline[:untimed], [untagged(doc, nlp.vocab) for doc in docs]))
            yield partial(consume, piped(nlp.pipeline[untimed:], ready))

    return Contender(passes, count_tokens(docs))


def on_texts(load, docs):
    """A whole pipeline, tokenizer included, called once on each Doc's text."""
    texts = [doc.text for doc in docs]

    def passes():
        nlp = load()
        nlp(WARM_UP)
        while True:
            yield partial(consume, map(nlp, texts))

    return Contender(passes, count_tokens(docs))


def on_words(load, docs):
    """`load` gives a function that tags ready lists of words."""

    def passes():
        tag = load()
        tag([WARM_UP.split()])
        while True:
            # New strings for each pass, since Python keeps a string's hash.
            yield partial(tag, list(map(words_of, docs)))

    return Contender(passes, count_tokens(docs))


COMPARISON = [
    *("Interface", "Peer", "k tokens/s:", "Peer's:", "Ratio:"),
    *("Second pass:", "Peer's:", "Ratio:"),
]


def compared(name, ours, peer_name, peer, repeats):
    """A row under the columns `COMPARISON`."""
    speeds = best_speeds([ours, peer], repeats, passes=2).T / 1000
    figures = (figure for own, theirs in speeds for figure in (own, theirs, own / theirs))
    return [name, peer_name, *map(rounded, figures)]
