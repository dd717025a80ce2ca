"""A counted bigram tagger as a general hidden Markov model over its tags and known words."""

import numpy as np

from ...errors import SpacyHmmError
from ..general.model import HiddenMarkovModel
from ..general.names import Names
from ..general.parameters import Parameters, require_cells
from ..lattice import Floats
from ..tagging import TagModel
from .emissions import CountedEmissions

# Partly tagged text can leave labels that no sentence reaches or that none leaves. This much chance
# of starting and of stopping at each keeps their expected counts positive and finite.
_LEAK = 1e-12


def _require_bigram_counts(tagger: TagModel) -> None:
    if not isinstance(tagger.emissions, CountedEmissions):
        cause = "is discriminative: its scores weigh tags given the words, with no P(word | tag)"
    elif "pair_states" in tagger.stored.arrays:
        cause = "is a trigram model: each tag depends on the two before it"
    elif not tagger.transitions.scores.any():
        cause = "has ngram = 1: it holds P(tag | word) and no transitions"
    else:
        return
    raise SpacyHmmError(
        f"Only a counted bigram tagger is a first-order hidden Markov model, and this one {cause}. "
        'Train one with the estimator {"@hmm_estimators": "spacy_hmm.Counted.v1", "ngram": 2}.'
    )


def _expected_visits(steps: Floats) -> Floats:
    """[label] how often each occurs in a sentence, by `steps` [label, label before]."""
    staying = np.eye(len(steps) - 1) - (1 - _LEAK) * steps[1:, 1:]
    return np.append(1.0, np.linalg.solve(staying, steps[1:, 0] + _LEAK))


def to_hmm(tagger: TagModel) -> HiddenMarkovModel:
    """Labels that share a tag, such as its copy for capitalised words, merge by their frequency.

    Suffixes are left out, since their rows overlap and are no share of a distribution over words.
    So emissions are P(word | tag, the word is known).
    """
    _require_bigram_counts(tagger)
    tags = Names("state", dict.fromkeys(tagger.names[1:]))
    words = Names("observation", tagger.stored.strings("words"))
    require_cells(len(tags), len(words))
    tag_of = tags.encode(tagger.names[1:])
    visits = _expected_visits(tagger.transitions.odds)

    merged = np.append(0, tag_of + 1)
    steps = np.zeros((len(tags) + 1,) * 2)
    np.add.at(steps, np.ix_(merged, merged), (tagger.transitions.odds * visits).T)

    arrays = tagger.stored.arrays
    starts = arrays["row_starts"][: len(words) + 1]
    labels, scores = arrays["entry_labels"][: starts[-1]], arrays["entry_scores"][: starts[-1]]
    cells = tag_of[labels - 1], np.repeat(np.arange(len(words)), np.diff(starts))
    emissions = np.zeros((len(tags), len(words)))
    np.add.at(emissions, cells, visits[labels] * np.exp(scores))

    counted = Parameters.from_counts(tags, words, steps, emissions, has_end=True)
    return HiddenMarkovModel.from_arrays(*counted.arrays, states=tags.all, observations=words.all)
