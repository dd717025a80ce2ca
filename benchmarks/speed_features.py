"""Every other public feature, on a small input and on one ten times the size.

A feature is a function of the setup, a size and an empty folder. It returns the call to time.
"""

import tempfile
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import spacy
from gold import XPOS, words_of
from models import Recipe, both_components, ngram_checker
from report import Table, at_most, judged, rounded
from spacy.tokens import Doc
from speed_hmm import random_model, random_observations
from timing import WARM_UP, Contender, best_seconds

import spacy_hmm
from spacy_hmm import NgramModel

# Ten is linear. The rest allows for sorting, and for outgrowing the processor's cache.
LINEAR = at_most(15)


def annotated(setup, tokens):
    """A new pipeline, and one Doc of this length that it has annotated."""
    nlp = both_components()
    assert nlp(WARM_UP)[0]._.tag_probs
    return nlp, nlp(Doc(nlp.vocab, words=list(islice(cycle(setup.words), tokens))))


def training_sentences(setup, count):
    """Spread over the split, so that the small input is like the large one."""
    sentences = setup.sentences("en_ewt", "train")
    return sentences[:: max(len(sentences) // count, 1)][:count]


def read_plausibility(setup, tokens, folder):
    _, doc = annotated(setup, tokens)
    return lambda: [doc._.plausibility for _ in doc]


def read_tokens(extension, setup, tokens, folder):
    nlp, doc = annotated(setup, tokens)
    # The pipeline is returned so that it outlives the reads: `tag_probs` needs the tagger.
    return lambda: (nlp, [token._.get(extension) for token in doc])


def best_sequences(setup, tokens, folder, k=5):
    nlp, doc = annotated(setup, tokens)
    return partial(nlp.get_pipe("hmm_tagger").best_sequences, doc, k)


def more_sequences(setup, k, folder):
    return best_sequences(setup, 200, folder, k)


def best_paths(setup, length, folder):
    return partial(random_model(states=20).best_paths, random_observations(length), 5)


def adapt(setup, count, folder):
    return Recipe().prepare(training_sentences(setup, count), base="bundled")[1]


def build_ngrams(setup, count, folder):
    return partial(NgramModel.from_sentences, list(map(words_of, training_sentences(setup, count))))


def write_arpa(setup, count, folder):
    return partial(build_ngrams(setup, count, folder)().to_arpa, folder / "model.arpa")


def read_arpa(setup, count, folder):
    write_arpa(setup, count, folder)()
    return partial(NgramModel.from_arpa, folder / "model.arpa")


def train_checker(nlp, base, setup, count):
    corpus = [doc.text for doc in training_sentences(setup, count)]
    return partial(nlp.get_pipe("semantic_checker").initialize, nlp=nlp, corpus=corpus, base=base)


def train_afresh(setup, count, folder):
    return train_checker(ngram_checker(), None, setup, count)


def add_to_bundled(setup, count, folder):
    return train_checker(both_components(), "bundled", setup, count)


def explain(setup, tokens, folder):
    nlp, doc = annotated(setup, tokens)
    return partial(nlp.get_pipe("semantic_checker").explain, doc)


def draw(setup, tokens, folder):
    nlp, doc = annotated(setup, tokens)
    return lambda: spacy_hmm.explain(nlp, doc.text).html


def save(setup, count, folder):
    nlp, train = Recipe("en_ewt", XPOS, "Counted").prepare(training_sentences(setup, count))
    train()
    nlp.add_pipe("semantic_checker", config={"method": "ngram"})
    train_checker(nlp, None, setup, count)()
    return partial(nlp.to_disk, folder)


def load(setup, count, folder):
    save(setup, count, folder)()
    return partial(spacy.load, folder)


def save_bundled(setup, size, folder):
    return partial(annotated(setup, 1)[0].to_disk, folder)


def load_bundled(setup, size, folder):
    save_bundled(setup, size, folder)()
    return partial(spacy.load, folder)


def contender(feature, setup, size):
    def passes():
        with tempfile.TemporaryDirectory() as folder:
            yield feature(setup, size, Path(folder))

    return Contender(passes)


def rows(features, setup):
    for name, feature, size, unit in features:
        sizes = [size, 10 * size] if size else [size]
        contenders = [contender(feature, setup, each) for each in sizes]
        best_seconds(contenders[:1], repeats=1)  # compiles
        times = 1000 * best_seconds(contenders, setup.repeats)[:, 0]
        if size:
            growth = times[1] / times[0]
            figures = *map(rounded, times), f"{growth:.1f}", *judged(growth, LINEAR)
            yield [name, unit.format(size), *figures]
        else:
            yield [name, unit, rounded(times[0]), "", "", "", ""]


TOKENS, SENTENCES = "{:,} tokens", "{:,} sentences"
# Name, feature, small size (None where there is only one), and how to say that size.
FEATURES = {
    "reading": [
        ("`doc._.plausibility`, read once a token", read_plausibility, 2000, TOKENS),
        ("every `token._.surprisal`", partial(read_tokens, "surprisal"), 2000, TOKENS),
        ("every `token._.tag_probs`", partial(read_tokens, "tag_probs"), 2000, TOKENS),
    ],
    "k-best": [
        ("`best_sequences`, k = 5", best_sequences, 200, TOKENS),
        ("`best_sequences` of 200 tokens", more_sequences, 5, "k = {}"),
        ("`best_paths` of 20 states, k = 5", best_paths, 1000, "{:,} observations"),
    ],
    "adapting": [("adapting the bundled tagger", adapt, 200, SENTENCES)],
    "arpa": [
        ("`NgramModel.from_sentences`", build_ngrams, 1200, SENTENCES),
        ("`to_arpa`", write_arpa, 1200, SENTENCES),
        ("`from_arpa`", read_arpa, 1200, SENTENCES),
    ],
    "checker-training": [
        ('training an `"ngram"` checker afresh', train_afresh, 1200, SENTENCES),
        ("adding text to the bundled checker", add_to_bundled, 1200, SENTENCES),
    ],
    "explain": [
        ("`semantic_checker.explain`", explain, 200, TOKENS),
        ("`spacy_hmm.explain`, to a page", draw, 30, TOKENS),
    ],
    "saving": [
        ('`nlp.to_disk`, `Counted` and `"ngram"`', save, 1200, SENTENCES),
        ("`spacy.load` of that", load, 1200, SENTENCES),
        ("`nlp.to_disk`, both components", save_bundled, None, "the bundled tables"),
        ("`spacy.load` of that", load_bundled, None, "the bundled tables"),
    ],
}
TABLE = Table(
    ["Feature", "Small input", "ms:", "Ten times the input, ms:", "Growth:", "Target:", "Met"],
    {name: partial(rows, features) for name, features in FEATURES.items()},
)
