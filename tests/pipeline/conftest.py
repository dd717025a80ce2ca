import itertools

import pytest
import spacy
from spacy.tokens import Doc
from spacy.training import Example

ESTIMATORS = {
    "discriminative": {"@hmm_estimators": "spacy_hmm.Discriminative.v1"},
    "bigram": {"@hmm_estimators": "spacy_hmm.Counted.v1", "ngram": 2},
    "trigram": {"@hmm_estimators": "spacy_hmm.Counted.v1"},
}


def _examples(nlp, lines):
    examples = []
    for line in lines:
        fields = [[*word.split("/"), "", "", ""][:4] for word in line.split()]
        words, tags, pos, morphs = map(list, zip(*fields, strict=True))
        gold = Doc(nlp.vocab, words, tags=tags, pos=pos, morphs=morphs if any(morphs) else None)
        examples.append(Example(Doc(nlp.vocab, words), gold))
    return examples


def _train(lines, estimator=ESTIMATORS["discriminative"], *, lang="xx", base=None, **config):
    nlp = spacy.blank(lang)
    tagger = nlp.add_pipe("hmm_tagger", config={"estimator": estimator, **config})
    tagger.initialize(lambda: _examples(nlp, lines), nlp=nlp, base=base)
    return nlp


@pytest.fixture(scope="session")
def tagged_examples():
    """Examples from lines of word/TAG/POS/MORPH, whose fields may be empty or left out."""
    return _examples


@pytest.fixture(scope="session")
def train_tagger():
    """A pipeline with a tagger that has learned from such lines."""
    return _train


@pytest.fixture(scope="session", params=ESTIMATORS)
def estimator(request):
    return ESTIMATORS[request.param]


@pytest.fixture(scope="session")
def farm():
    """A small treebank, in which only the neighbours tell what "duck" and "ducks" are."""
    singular, plural = "NN/NOUN/Number=Sing", "NNS/NOUN/Number=Plur"
    clauses = [
        *itertools.product(
            [f"{noun}/{singular}" for noun in ["dog", "cat", "duck", "farmer"]],
            [f"{verb}/VBZ/VERB/Number=Sing" for verb in ["runs", "sleeps", "ducks"]],
        ),
        *itertools.product(
            [f"{noun}/{plural}" for noun in ["dogs", "cats", "ducks"]],
            [f"{verb}/VBP/VERB/Number=Plur" for verb in ["run", "sleep", "duck"]],
        ),
    ]
    return [f"the/DT/DET/Definite=Def {noun} {verb} ././PUNCT/_" for noun, verb in clauses] * 2
