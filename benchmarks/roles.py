"""Measure the role finder against a treebank's dependency trees.

python benchmarks/roles.py TREEBANKS/en_ewt/test.conllu.xz
"""

import argparse
from pathlib import Path

import numpy as np
import spacy
from report import print_row
from timing import best_seconds, repeating

from spacy_hmm.pipeline.checker.corpus import tagger_before
from spacy_hmm.plausibility.arguments import relations as relation
from spacy_hmm.plausibility.arguments.finder import Flag, Role
from spacy_hmm.plausibility.model import load_bundled
from spacy_hmm.rebuild.arguments.trees import read_trees

SUBJECTS = {relation.SUBJECT, relation.PASSIVE_SUBJECT}
ROWS = {
    "subjects and objects": SUBJECTS | {relation.OBJECT},
    "subjects": SUBJECTS,
    "objects": {relation.OBJECT},
    "passive agents": {relation.AGENT},
    "prepositional objects": {relation.OBLIQUE},
    "Y of X is Y": {relation.COMPLEMENT},
}
RELATION_OF = {
    (Role.SUBJECT, False): relation.SUBJECT,
    (Role.INTRANSITIVE_SUBJECT, False): relation.SUBJECT,
    (Role.SUBJECT, True): relation.AGENT,
    (Role.OBJECT, False): relation.OBJECT,
    (Role.OBJECT, True): relation.PASSIVE_SUBJECT,
    (Role.PREPOSITIONAL_OBJECT, False): relation.OBLIQUE,
}


def found_edges(finder, text, names):
    """The arcs as (verb, argument, relation). Any word of a name stands for the name."""
    arcs, edges = finder.find(text.sequence, text.tags, finder.featurize(text.words)), set()
    for role, head, dependent, marker, flags in arcs[
        ["role", "head", "dependent", "marker", "flags"]
    ].tolist():
        if role in (Role.IS_ADJECTIVE, Role.IS_NOUN):
            edges.add((marker, names.get(head, head), relation.COMPLEMENT))
        elif related := RELATION_OF.get((role, bool(flags & Flag.PASSIVE))):
            edges.add((head, names.get(dependent, dependent), related))
    return edges


def figures(found, trees, relations):
    """Precision and recall on the enhanced graphs, then on the basic trees alone."""
    stated, enhanced = (
        {(*edge, related) for edge, related in edges.items() if related in relations}
        for edges in (trees.stated, trees.shared | trees.stated)
    )
    found = {edge for edge in found if edge[2] in relations}
    return (
        len(found & enhanced) / len(found),
        len(found & enhanced) / len(enhanced),
        len(found & stated) / len(found - (enhanced - stated)),
        len(found & stated) / len(stated),
    )


def nanoseconds_per_token(finder, text):
    classes = finder.featurize(text.words)
    find = repeating(lambda: finder.find(text.sequence, text.tags, classes))
    return best_seconds([find], repeats=1, passes=20).min() * 1e9 / np.count_nonzero(text.sequence)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("treebank", type=Path, help="a CoNLL-U file with enhanced dependencies")
    trees = read_trees(parser.parse_args().treebank)
    finder, gold = load_bundled().roles, trees.text()
    tags = tagger_before(spacy.blank("en"), "semantic_checker")(gold.words, gold.sequence)
    print("| Tags | Arcs | Enhanced: precision | recall | Basic: precision | recall |")
    print("|---|---|--:|--:|--:|--:|")
    for source, text in ("gold", gold), ("bundled tagger", gold._replace(tags=tags)):
        found = found_edges(finder, text, trees.names)
        for name, relations in ROWS.items():
            cells = [f"{100 * figure:.1f}" for figure in figures(found, trees, relations)]
            print_row([source, name, *cells])
    print(f"\n{nanoseconds_per_token(finder, gold):.0f} ns a token")


if __name__ == "__main__":
    main()
