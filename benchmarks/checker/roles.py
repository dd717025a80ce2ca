"""The role finder's arcs against en_ewt's dependency trees."""

import spacy

from spacy_hmm.pipeline.checker.corpus import tagger_before
from spacy_hmm.plausibility.arguments import relations as relation
from spacy_hmm.plausibility.arguments.finder import Flag, Role
from spacy_hmm.plausibility.model import load_bundled

from ..harness.report import Table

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
    shares = (
        len(found & enhanced) / len(found),
        len(found & enhanced) / len(enhanced),
        len(found & stated) / len(found - (enhanced - stated)),
        len(found & stated) / len(stated),
    )
    return [f"{100 * share:.1f}" for share in shares]


def rows(setup):
    from spacy_hmm.rebuild.arguments.trees import read_trees  # --floors runs without `conllu`.

    data, split = setup.arguments.data, setup.arguments.split
    trees = read_trees(data / "treebanks" / "en_ewt" / f"{split}.conllu.xz")
    finder, gold = load_bundled().roles, trees.text()
    tags = tagger_before(spacy.blank("en"), "semantic_checker")(gold.words, gold.sequence)
    found = found_edges(finder, gold._replace(tags=tags), trees.names)
    for name, relations in ROWS.items():
        yield [name, *figures(found, trees, relations)]
    found, name = found_edges(finder, gold, trees.names), next(iter(ROWS))
    yield [f"{name}, given gold tags", *figures(found, trees, ROWS[name])]


TABLE = Table(["Arcs", "Enhanced: precision:", "recall:", "Basic: precision:", "recall:"], rows)
