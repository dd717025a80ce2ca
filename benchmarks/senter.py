"""Measure the sentence splitter: boundaries inside paragraphs, training and speed.

    python benchmarks/senter.py DATA [NAME...] [--split dev]
    python benchmarks/senter.py DATA --floors

Each of a treebank's paragraphs is one Doc, and its first sentence start is not scored. Times are
CPU times. `--floors` needs no peers; the rest needs en_core_web_sm. Tune with `--split dev`.
"""

import sys
from functools import partial
from itertools import accumulate, groupby

import spacy
from gold import Treebanks, count_tokens, paragraphs, words_of
from report import Table, Target, judged, make_parser, print_tables, rounded
from spacy.tokens import Doc
from spacy.training import Example
from timing import WARM_UP, Contender, best_speeds, consume, timed

TARGETS = {"en_ewt": 90, "en_pud": 99.5}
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


class Setup:
    def __init__(self, arguments):
        self.arguments = arguments
        self.sentences = Treebanks(arguments.data, arguments.sample).sentences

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
    return 200 * right / total


def trained(setup, treebank):
    """A senter that has learned from Docs of one sentence, and the seconds that it took."""
    nlp = blank("hmm_senter", "xx")
    examples = [Example(unsplit(doc, nlp.vocab), doc) for doc in setup.sentences(treebank, "train")]
    nlp.initialize(lambda: examples[:20])  # compiles
    return nlp, timed(partial(nlp.initialize, lambda: examples))[1]


def accuracy_rows(name, setup):
    nlp = SPLITTERS[name]()
    for treebank in TARGETS if setup.arguments.split == "test" else ["en_ewt"]:
        tokens, text = (boundary_f(nlp, setup.gold(treebank), raw=raw) for raw in (False, True))
        verdict = judged(min(tokens, text), name == "hmm_senter" and Target(TARGETS[treebank]))
        yield [name, treebank, f"{tokens:.1f}", f"{text:.1f}", *verdict]


def training_rows(treebank, setup):
    nlp, seconds = trained(setup, treebank)
    gold = setup.gold(treebank)
    figures = [boundary_f(each, gold, raw=False) for each in (blank("hmm_senter", "xx"), nlp)]
    yield [treebank, *(f"{figure:.1f}" for figure in (*figures, seconds))]


def speed_rows(setup):
    """The components alone, on paragraphs that are tokenised and that they have not met."""
    texts = [doc.text for doc in setup.gold("en_ewt")[0]]

    def passes(name):
        nlp = SPLITTERS[name]()
        nlp(WARM_UP)
        yield partial(consume, nlp.pipe(list(map(nlp.make_doc, texts))))

    tokens = count_tokens(spacy.blank("en").pipe(texts))
    contenders = [Contender(partial(passes, name), tokens) for name in SPLITTERS]
    speeds = best_speeds(contenders, setup.arguments.repeats)[:, 0]
    for name, speed in zip(SPLITTERS, speeds, strict=True):
        yield [name, rounded(speed / 1000)]


TABLES = {
    "accuracy": Table(
        ["Splitter", "Treebank", "F, gold tokens:", "F, raw text:", "Target:", "Met"],
        {
            part: partial(accuracy_rows, name)
            for part, name in zip(
                ["bundled", "sentencizer", "senter", "parser"], SPLITTERS, strict=True
            )
        },
    ),
    "training": Table(
        ["Treebank", "F, rules alone:", "F, trained:", "Training, s:"],
        {treebank: partial(training_rows, treebank) for treebank in TRAINED},
    ),
    "speed": Table(["Splitter", "k tokens/s:"], {"paragraphs": speed_rows}),
}


def reaches_floors(setup):
    missed = 0
    for treebank, is_trained, floor in FLOORS:
        nlp = trained(setup, treebank)[0] if is_trained else blank("hmm_senter")
        figure = boundary_f(nlp, setup.gold(treebank), raw=not is_trained)
        missed += figure < floor
        verdict = f"{'MISSES' if figure < floor else 'reaches'} its floor of {floor}"
        print(f"{'trained' if is_trained else 'bundled'}, on {treebank}: {figure:.2f} {verdict}")
    return not missed


def main():
    parser = make_parser(__doc__, TABLES)
    parser.add_argument("--split", choices=["test", "dev"], default="test")
    parser.add_argument("--floors", action="store_true", help="a quick run; fail below the floors")
    arguments = parser.parse_intermixed_args()
    if arguments.floors and (arguments.names or arguments.split != "test"):
        parser.error("the floors are a fixed list, for the test splits: give --floors alone")
    setup = Setup(arguments)
    if arguments.floors:
        sys.exit(not reaches_floors(setup))
    print_tables(TABLES, arguments, setup)


if __name__ == "__main__":
    main()
