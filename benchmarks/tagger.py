"""Measure the tagger's accuracy and training time, with gold tokens.

    python benchmarks/tagger.py DATA [NAME...] [--split dev]
    python benchmarks/tagger.py DATA --floors

Times are CPU times. `--floors` needs no peers; the rest needs the `benchmarks` extra and
en_core_web_sm. Tune with `--split dev`, which leaves out the treebanks that have no such split.
"""

import sys
from functools import partial

import tagger_uses
from gold import EVERYTHING, FEATS, NAMES, UPOS, XPOS, accuracy, annotate, thinned
from models import Recipe, Setup
from report import Table, Target, at_most, judged, make_parser, print_tables, rounded
from timing import best_speeds, on_docs, on_words

BUNDLED = "bundled"
COUNTED = Recipe("en_ewt", XPOS, "Counted")
# Model, treebank, what is scored, and the least accuracy that CI accepts.
FLOORS = [
    (BUNDLED, "en_ewt", XPOS, 95.7),
    (BUNDLED, "en_ewt", UPOS, 96.2),
    (BUNDLED, "en_pud", XPOS, 95.8),
    (Recipe("en_ewt"), "en_ewt", XPOS, 94.8),
    (Recipe("en_ewt"), "en_ewt", UPOS, 95.2),
    (COUNTED, "en_ewt", XPOS, 92.9),
    (Recipe("ru_taiga", UPOS), "ru_taiga", UPOS, 93.3),
]
# CRFsuite's UPOS accuracy on the test splits, measured apart from this command.
CRFSUITE_UPOS = {
    "ru_taiga": 93.32,
    "ko_gsd": 94.00,
    "ug_udt": 89.08,
    "vi_vtb": 88.33,
    "id_csui": 94.88,
    "pt_bosque": 96.40,
}
MARGIN = 0.3
LARGE_LABEL_SETS = {"ru_taiga": (FEATS, 83), "ko_gsd": (XPOS, 85), "pt_bosque": (FEATS, 93)}
TNT_TOKENS = 6000
WITHOUT_DEV = {"en_pud", "id_csui"}


class TaggerSetup(Setup):
    def scored(self, *names):
        """Each treebank's name and the sentences to score on."""
        split = self.arguments.split
        for name in names:
            if split == "test" or name not in WITHOUT_DEV:
                yield name, self.sentences(name, split)

    def pipeline(self, model):
        return self.bundled if model == BUNDLED else self.trained(model).nlp


def accuracy_rows(setup, model, treebank, targets, seconds=None):
    """`targets` has the least accuracy, or None, for each set of attributes to score."""
    for _, gold in setup.scored(treebank):
        predicted, times = annotate(setup.pipeline(model), gold), [""] * 4
        if model != BUNDLED:
            trained = setup.trained(model)
            limit = judged(trained.seconds, seconds and at_most(seconds))
            times = [f"{trained.compile_seconds:.1f}", f"{trained.seconds:.1f}", *limit]
        for attributes, target in targets.items():
            figure = accuracy(predicted, gold, attributes)
            verdict = judged(figure, target and Target(target))
            yield [str(model), f"{treebank} {NAMES[attributes]}", f"{figure:.2f}", *verdict, *times]
            times = [""] * 4


def bundled_rows(setup):
    yield from accuracy_rows(setup, BUNDLED, "en_ewt", {XPOS: 96.0, UPOS: 96.3})
    yield from accuracy_rows(setup, BUNDLED, "en_pud", {XPOS: 96.1, UPOS: None})


def english_rows(setup):
    yield from accuracy_rows(setup, Recipe("en_ewt"), "en_ewt", {XPOS: 95.0, UPOS: 95.4}, 20)


def counted_rows(setup):
    for recipe in COUNTED, COUNTED._replace(attributes=EVERYTHING):
        yield from accuracy_rows(setup, recipe, "en_ewt", {XPOS: 93.0})


def treebank_rows(name, setup):
    upos = {UPOS: round(CRFSUITE_UPOS[name] + MARGIN, 2)}
    yield from accuracy_rows(setup, Recipe(name, UPOS), name, upos)
    if name in LARGE_LABEL_SETS:
        attributes, target = LARGE_LABEL_SETS[name]
        yield from accuracy_rows(setup, Recipe(name), name, {**upos, attributes: target}, 120)
    else:
        yield from accuracy_rows(setup, Recipe(name), name, upos)


def tnt_rows(recipe, attributes, target, setup, tnt_tokens=TNT_TOKENS):
    """One-sentence Docs through `pipe`, beside TnT trained on the attributes that are scored."""
    from peers import TnT, training_lists  # Not at the top: --floors runs without the peers.

    trained = setup.trained(recipe)
    lists = training_lists(setup.sentences(recipe.treebank, "train"), attributes)
    labels = len(trained.nlp.get_pipe("hmm_tagger").tables.labels) - 1
    for _, gold in setup.scored(recipe.treebank):
        peer = on_words(partial(TnT, *lists), thinned(gold, tnt_tokens))
        ours, theirs = best_speeds([on_docs(trained.reloaded, gold), peer], setup.repeats)[:, 0]
        figures = map(rounded, (ours / 1000, theirs / 1000, ours / theirs))
        cells = [str(recipe), f"{labels:,}", NAMES[attributes], *figures]
        yield [*cells, *judged(ours / theirs, Target(target))]


TABLES = {
    "accuracy": Table(
        [
            *("Model", "Scored on", "Accuracy, %:", "Target:", "Met"),
            *("Compiling, s:", "Training, s:", "Target:", "Met"),
        ],
        {
            "en_ewt": english_rows,
            "bundled": bundled_rows,
            "counted": counted_rows,
            **{name: partial(treebank_rows, name) for name in CRFSUITE_UPOS},
        },
    ),
    "speed": Table(
        ["Model", "Labels:", "TnT's labels", "k tokens/s:", "TnT:", "Times:", "Target:", "Met"],
        {
            "counted": partial(tnt_rows, COUNTED, XPOS, 10, tnt_tokens=sys.maxsize),
            **{
                name: partial(tnt_rows, Recipe(name), attributes, 50)
                for name, (attributes, _) in LARGE_LABEL_SETS.items()
            },
        },
    ),
    "uses": tagger_uses.TABLE,
}


def reaches_floors(setup):
    missed = 0
    for model, treebank, attributes, floor in FLOORS:
        gold = setup.sentences(treebank, "test")
        figure = accuracy(annotate(setup.pipeline(model), gold), gold, attributes)
        reached = figure >= floor
        missed += not reached
        verdict = f"{'reaches' if reached else 'MISSES'} its floor of {floor}"
        print(f"{model}, on {treebank} {NAMES[attributes]}: {figure:.2f} {verdict}", flush=True)
    return not missed


def main():
    parser = make_parser(__doc__, TABLES)
    parser.add_argument("--split", choices=["test", "dev"], default="test")
    parser.add_argument("--floors", action="store_true", help="a quick run; fail below the floors")
    arguments = parser.parse_intermixed_args()
    if arguments.floors and (arguments.names or arguments.split != "test"):
        parser.error("the floors are a fixed list, for the test splits: give --floors alone")
    setup = TaggerSetup(arguments)
    if arguments.floors:
        sys.exit(not reaches_floors(setup))
    print(f"Scored on the {arguments.split} splits. The targets are for the test splits.")
    print_tables(TABLES, arguments, setup)


if __name__ == "__main__":
    main()
