"""Measure the sentence splitter: boundaries inside paragraphs, training and speed.

    python -m benchmarks.senter DATA [TABLE...]
    python -m benchmarks.senter DATA --floors

Each of a treebank's paragraphs is one Doc, and its first sentence start is not scored. `--floors`
needs no peers; the rest needs en_core_web_sm.
"""

from functools import partial
from itertools import accumulate, groupby

import spacy
from spacy.tokens import Doc
from spacy.training import Example

from .harness.gold import count_tokens, paragraphs, words_of
from .harness.inputs import Inputs
from .harness.report import Floor, Table, make_parser, rounded, run
from .harness.timing import WARM_UP, Contender, best_speeds, consume, timed

ENGLISH = "en_ewt", "en_pud"
# Treebank, whether the senter is trained on it or bundled, and the least F that CI accepts.
FLOORS = [("en_ewt", False, 88.3), ("en_pud", False, 99.4), ("pt_bosque", True, 95.8)]
TRAINED = ["en_ewt", "pt_bosque", "ru_taiga", "ko_gsd", "ug_udt"]
SENTENCES_IN_A_RUN = 5  # in place of paragraphs, where a treebank marks none


def blank(component, lang="en"):
    nlp = spacy.blank(lang)
    nlp.add_pipe(component)
    return nlp


def small_model(*components):
    return spacy.load("en_core_web_sm", enable=components, config={"nlp": {"disabled": []}})


SPLITTERS = {
    "hmm_senter": partial(blank, "hmm_senter"),
    "spaCy's sentencizer": partial(blank, "sentencizer"),
    "en_core_web_sm's senter": partial(small_model, "senter"),
    "en_core_web_sm's parser": partial(small_model, "tok2vec", "parser"),
}


class Setup(Inputs):
    def gold(self, treebank):
        """Each paragraph, and the character offsets of its sentences after the first."""
        sentences = self.sentences(treebank, self.arguments.split)
        if not sentences[-1].user_data["paragraph"]:
            for number, doc in enumerate(sentences):
                doc.user_data["paragraph"] = number // SENTENCES_IN_A_RUN
        groups = groupby(sentences, lambda doc: doc.user_data["paragraph"])
        offsets = [list(accumulate(len(doc.text) for doc in group))[:-1] for _, group in groups]
        return paragraphs(sentences), offsets


def unsplit(doc, vocab):
    return Doc(vocab, words_of(doc), doc.to_array("SPACY").tolist())


def boundary_f(nlp, gold, *, raw):
    """Per cent, from the paragraphs' text or from their gold tokens."""
    docs, offsets = gold
    inputs = (doc.text if raw else unsplit(doc, nlp.vocab) for doc in docs)
    right = total = 0
    for doc, expected in zip(nlp.pipe(inputs), offsets, strict=True):
        found = {sentence.start_char for sentence in doc.sents} - {0}
        right += len(found.intersection(expected))
        total += len(found) + len(expected)
    return 200 * right / max(total, 1)


def trained(setup, treebank):
    """A senter that has learned from Docs of one sentence, and the seconds that it took."""
    nlp = blank("hmm_senter", "xx")
    examples = [Example(unsplit(doc, nlp.vocab), doc) for doc in setup.sentences(treebank, "train")]
    nlp.initialize(lambda: examples[:20])  # compiles
    return nlp, timed(partial(nlp.initialize, lambda: examples))[1]


def speeds(setup):
    """The components alone, on paragraphs that are tokenised and that they have not met."""
    texts = [doc.text for doc in setup.gold("en_ewt")[0]]

    def passes(load):
        nlp = load()
        nlp(WARM_UP)
        yield partial(consume, nlp.pipe(list(map(nlp.make_doc, texts))))

    tokens = count_tokens(spacy.blank("en").pipe(texts))
    contenders = [Contender(partial(passes, load), tokens) for load in SPLITTERS.values()]
    return best_speeds(contenders, setup.repeats)[:, 0]


def peer_rows(setup):
    golds = {name: setup.gold(name) for name, _ in setup.scored(*ENGLISH)}
    for (name, load), speed in zip(SPLITTERS.items(), speeds(setup), strict=True):
        nlp = load()
        cells = (
            f"{boundary_f(nlp, golds[treebank], raw=raw):.1f}" if treebank in golds else ""
            for treebank in ENGLISH
            for raw in (False, True)
        )
        yield [name, *cells, rounded(speed / 1000)]


def training_rows(setup):
    for treebank in TRAINED:
        nlp, seconds = trained(setup, treebank)
        gold = setup.gold(treebank)
        figures = [boundary_f(each, gold, raw=False) for each in (blank("hmm_senter", "xx"), nlp)]
        yield [treebank, *(f"{figure:.1f}" for figure in (*figures, seconds))]


TABLES = {
    "peers": Table(
        ["Splitter", "en_ewt F:", "From raw text:", "en_pud F:", "From raw text:", "k tokens/s:"],
        peer_rows,
    ),
    "training": Table(
        ["Treebank", "F, rules alone:", "F, trained:", "Training, s:"], training_rows
    ),
}


def floors(setup):
    for treebank, is_trained, bound in FLOORS:
        nlp = trained(setup, treebank)[0] if is_trained else blank("hmm_senter")
        figure = boundary_f(nlp, setup.gold(treebank), raw=not is_trained)
        yield Floor(f"{'trained' if is_trained else 'bundled'}, on {treebank}", figure, bound)


if __name__ == "__main__":
    run(make_parser(__doc__), TABLES, Setup, floors)
