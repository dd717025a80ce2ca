"""The other features, on a small input and on one ten times the size.

A feature is a function of the setup and a size. It returns the call to time.
"""

from functools import partial
from itertools import cycle, islice

import spacy
from spacy.tokens import Doc

import spacy_hmm

from ..checker.speed import ngram_checker
from ..harness.report import Table, rounded
from ..harness.timing import WARM_UP, Contender, best_seconds


def annotated(setup, tokens):
    """A new pipeline, and one Doc of this length that it has annotated."""
    nlp = spacy.load("spacy_hmm")
    assert nlp(WARM_UP)[0]._.tag_probs
    words = (token.text for doc in cycle(setup.paragraph_docs) for token in doc)
    return nlp, nlp(Doc(nlp.vocab, words=list(islice(words, tokens))))


def read_tokens(extension, setup, tokens):
    nlp, doc = annotated(setup, tokens)
    # The pipeline is returned so that it outlives the reads: `tag_probs` needs the tagger.
    return lambda: (nlp, [token._.get(extension) for token in doc])


def best_sequences(setup, tokens):
    nlp, doc = annotated(setup, tokens)
    return partial(nlp.get_pipe("hmm_tagger").best_sequences, doc, 5)


def explain(setup, tokens):
    nlp, doc = annotated(setup, tokens)
    return partial(nlp.get_pipe("semantic_checker").explain, doc)


def draw(setup, tokens):
    nlp, doc = annotated(setup, tokens)
    return lambda: spacy_hmm.explain(nlp, doc.text).html


def train_checker(load, base, setup, count):
    """The sentences are spread over the split, so that the small input is like the large one."""
    nlp, sentences = load(), setup.sentences("en_ewt", "train")
    corpus = [doc.text for doc in sentences[:: max(len(sentences) // count, 1)][:count]]
    return partial(nlp.get_pipe("semantic_checker").initialize, nlp=nlp, corpus=corpus, base=base)


train_afresh = partial(train_checker, ngram_checker, None)
add_to_bundled = partial(train_checker, partial(spacy.load, "spacy_hmm"), "bundled")

FEATURES = [
    ("every `token._.surprisal`", partial(read_tokens, "surprisal"), 2000, "tokens"),
    ("every `token._.tag_probs`", partial(read_tokens, "tag_probs"), 2000, "tokens"),
    ("`best_sequences`, k = 5", best_sequences, 200, "tokens"),
    ("`semantic_checker.explain`", explain, 200, "tokens"),
    ("`spacy_hmm.explain`, to a page", draw, 30, "tokens"),
    ('training an `"ngram"` checker afresh', train_afresh, 1200, "sentences"),
    ("adding text to the bundled checker", add_to_bundled, 1200, "sentences"),
]


def contender(feature, setup, size):
    def passes():
        yield feature(setup, size)

    return Contender(passes)


def rows(setup):
    for name, feature, size, unit in FEATURES:
        contenders = [contender(feature, setup, each) for each in (size, 10 * size)]
        best_seconds(contenders[:1], repeats=1)  # compiles
        times = 1000 * best_seconds(contenders, setup.repeats)[:, 0]
        yield [name, f"{size:,} {unit}", *map(rounded, times)]


TABLE = Table(["Feature", "Input", "ms:", "Ten times the input:"], rows)
