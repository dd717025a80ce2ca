"""Train the bundled role finder on a treebank with Penn tags and enhanced dependencies."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from sklearn.linear_model import LogisticRegression

from ... import storage
from ...plausibility.arguments import chunks as chunk
from ...plausibility.arguments import relations as relation
from ...plausibility.arguments.finder import KIND, PENN_TAGS, RoleFinder
from ..inputs import Inputs
from . import grammar
from .parses import parse_sample, parsed_trees
from .trees import Trees, read_trees

# An attribute of the verb's context is marked "v."; every template also has the direction.
TEMPLATES = [
    "distance kind before after",
    "distance v.tag v.class kind before",
    "v.tag v.before v.after found distance kind",
    "distance tag class found",
    "distance class opener before",
    "between verbs_between v.opener",
    "between verbs_between before kind",
    "between earlier_relation verbs_back v.before",
    "found verb_passed earlier_relation verbs_back v.kind v.tag",
    "verbs_between word_before v.kind found",
    "verbs_between before second_before earlier_relation verbs_back distance",
    "distance word_after v.kind",
    "distance v.before v.second_before v.opener",
    "v.class v.after found verbs_between before",
]
FEATURE_COUNT = 1 << 16
PENALTY = 2.5
SLIP_RATE = 0.2
PARSED_WEIGHT = 0.4  # of an example from the parser, against one from the treebank


def _mask(widths: dict[str, int], attributes: list[str], prefix: str = "") -> int:
    """The bits of the named attributes, among attributes that are packed with these widths."""
    mask = 0
    for name, width in widths.items():
        mask = mask << width | (prefix + name in attributes) * ((1 << width) - 1)
    return mask


def _finder(weights: NDArray[np.float64]) -> RoleFinder:
    """A finder with these weights, which are [feature, relation] in nats."""
    # Adding the same amount to all of a feature's weights changes no probability.
    steps = np.rint((weights - weights.min(axis=1, keepdims=True)) * relation.STEPS_PER_NAT)
    steps = np.minimum(steps, relation.FIELD_MASK // len(TEMPLATES))
    context, path = relation.CONTEXT_BITS, relation.PATH_BITS
    templates = [
        (_mask(context, attributes, "v."), _mask(context, attributes), _mask(path, attributes))
        for attributes in map(str.split, TEMPLATES)
    ]
    lexicon = grammar.lexicon()
    arrays = {
        "words": storage.pack_strings(lexicon),
        "word_classes": np.array(list(lexicon.values()), np.uint8),
        "categories": grammar.category_table(),
        "moves": grammar.move_table(),
        "templates": np.array(templates, np.int64),
        "weights": steps.astype("<u2").view("<i8"),
    }
    return RoleFinder(storage.Stored(KIND, {}, arrays))


def _examples(finder: RoleFinder, trees: Trees) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
    """The features and the right relation of every pair that the finder considers."""
    words, sequence, _ = trees.text()
    tags, word_classes = np.array(trees.tags, np.uint8), finder.featurize(words)
    chunks, pairs, features = finder.pairs(sequence, tags, word_classes, rejected_too=True)
    starts = chunks["start"][chunk.MARGIN : -chunk.MARGIN]
    chunk_at = np.searchsorted(starts, np.arange(len(sequence)), "right") + chunk.MARGIN - 1
    right = {
        (chunk_at[verb], chunk_at[argument]): related
        for (verb, argument), related in (trees.implied | trees.shared | trees.stated).items()
    }
    considered = pairs[["verb", "argument"]].tolist()
    labels = [right.get((verb, argument), relation.NONE) for verb, argument in considered]
    return features.copy(), np.array(labels)


def _fit(sources: list[tuple[Trees, float]], start: NDArray[np.float64]) -> NDArray[np.float64]:
    """Multinomial logistic regression with a Gaussian prior, on weighted sources."""
    examples = [_examples(_finder(start), trees) for trees, _ in sources]
    features, labels = map(np.concatenate, zip(*examples, strict=True))
    counts = np.repeat([weight for _, weight in sources], [len(each) for each, _ in examples])
    used, columns = np.unique(features, return_inverse=True)
    ends = np.arange(0, features.size + 1, features.shape[1])
    design = csr_matrix((np.ones(features.size), columns.ravel(), ends))
    regression = LogisticRegression(C=1 / PENALTY, fit_intercept=False, solver="newton-cg")
    weights = np.zeros_like(start)
    weights[used] = regression.fit(design, labels, counts).coef_.T
    return weights


def _mistagged(trees: Trees) -> Trees:
    """Taggers take a past tense for a participle where the subject is odd, just when it matters."""
    past, participle = PENN_TAGS.index("VBD"), PENN_TAGS.index("VBN")
    words, sequence, tags = trees.text()
    is_plain = np.array([word.endswith(("ed", "t")) for word in words])[sequence]
    slips = np.random.default_rng(0).random(len(sequence)) < SLIP_RATE
    slipped = np.where(slips & is_plain & (tags == past), participle, trees.tags)
    return replace(trees, tags=slipped.tolist())


def train(treebank: Trees, parsed: Trees) -> RoleFinder:
    """Some attributes are the finder's own earlier choices, so each round builds on the last."""
    weights = np.zeros((FEATURE_COUNT, relation.RELATION_COUNT))
    alone = [(treebank, 1.0)]
    both = [*alone, (_mistagged(parsed), PARSED_WEIGHT)]
    for sources in alone, alone, both, both:
        weights = _fit(sources, weights)
    return _finder(weights)


def build_roles(inputs: Inputs) -> RoleFinder:
    return train(read_trees(inputs.treebank("train")), parsed_trees(parse_sample(inputs)))
