"""The pipelines under test."""

from functools import cache, cached_property, partial
from typing import NamedTuple

import spacy
from gold import EVERYTHING, NAMES, Treebanks
from spacy.language import Language
from spacy.training import Example
from timing import timed

from spacy_hmm.corpora.annotated import without_tags

ESTIMATORS = {
    "Discriminative": {"@hmm_estimators": "spacy_hmm.Discriminative.v1"},
    "Counted": {"@hmm_estimators": "spacy_hmm.Counted.v1"},
    "commonest tag": {"@hmm_estimators": "spacy_hmm.Counted.v1", "ngram": 1},
}
WARM_UP_SENTENCES = 50


def english(*factories):
    nlp = spacy.blank("en")
    for factory in factories:
        nlp.add_pipe(factory)
    return nlp


bundled_tagger = partial(english, "hmm_tagger")
both_components = partial(english, "hmm_tagger", "semantic_checker")


def ngram_checker():
    nlp = spacy.blank("en")
    nlp.add_pipe("semantic_checker", config={"method": "ngram"})
    return nlp


def spacy_tagger():
    """en_core_web_sm's tok2vec and tagger."""
    others = ["parser", "senter", "attribute_ruler", "lemmatizer", "ner"]
    return spacy.load("en_core_web_sm", exclude=others)


class Recipe(NamedTuple):
    treebank: str = "en_ewt"
    attributes: tuple[str, ...] = EVERYTHING
    estimator: str = "Discriminative"

    def __str__(self):
        return f"{self.estimator}, trained on {self.treebank} ({NAMES[self.attributes]})"

    def untrained(self):
        nlp = spacy.blank("en" if self.treebank.startswith("en_") else "xx")
        nlp.add_pipe("hmm_tagger", config={"estimator": ESTIMATORS[self.estimator]})
        return nlp

    def example(self, nlp, gold):
        """With all of an English treebank, the pipeline cuts raw text, as in the workflow.

        Other recipes get the gold tokens, as the peers do.
        """
        if nlp.lang == "en" and self.attributes == EVERYTHING:
            return Example(nlp.make_doc(gold.text), gold)
        reference = without_tags(gold).from_array(self.attributes, gold.to_array(self.attributes))
        return Example(without_tags(gold), reference)

    def prepare(self, sentences, base=None):
        """A new pipeline, and the call that trains it on Examples that are ready."""
        nlp = self.untrained()
        examples = [self.example(nlp, gold) for gold in sentences]
        tagger = nlp.get_pipe("hmm_tagger")
        return nlp, partial(tagger.initialize, lambda: examples, nlp=nlp, base=base)

    def train(self, sentences, base=None):
        _, warm_up = self.prepare(sentences[:WARM_UP_SENTENCES], base)
        nlp, train = self.prepare(sentences, base)
        return Trained(self, nlp, compile_seconds=timed(warm_up)[1], seconds=timed(train)[1])


class Trained(NamedTuple):
    recipe: Recipe
    nlp: Language
    compile_seconds: float  # of a tiny first training, which compiles or loads what is new
    seconds: float

    def reloaded(self):
        """The same tables in a pipeline that has met no words."""
        nlp = self.recipe.untrained()
        nlp.get_pipe("hmm_tagger").from_bytes(self.nlp.get_pipe("hmm_tagger").to_bytes())
        return nlp


class Setup:
    """What the parts of one run share, so that nothing is read or trained twice."""

    def __init__(self, arguments):
        self.arguments = arguments
        self.repeats = arguments.repeats
        self.sentences = Treebanks(arguments.data, arguments.sample).sentences
        self.trained = cache(lambda recipe: recipe.train(self.sentences(recipe.treebank, "train")))

    @cached_property
    def bundled(self):
        return bundled_tagger()
