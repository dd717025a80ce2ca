"""The taggers under test, and how each is trained."""

from functools import cache, cached_property, partial
from typing import NamedTuple

import spacy
from spacy.language import Language
from spacy.training import Example

from spacy_hmm.corpora.annotated import without_tags

from ..harness.gold import EVERYTHING, NAMES, labels_of, words_of
from ..harness.inputs import Inputs, english
from ..harness.timing import timed

ESTIMATORS = {
    "Discriminative": {"@hmm_estimators": "spacy_hmm.Discriminative.v1"},
    "Counted": {"@hmm_estimators": "spacy_hmm.Counted.v1"},
    "commonest tag": {"@hmm_estimators": "spacy_hmm.Counted.v1", "ngram": 1},
}
WARM_UP_SENTENCES = 50


bundled_tagger = partial(english, "hmm_tagger")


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
        warm_up()  # compiles
        nlp, train = self.prepare(sentences, base)
        return Trained(self, nlp, timed(train)[1])


class Trained(NamedTuple):
    recipe: Recipe
    nlp: Language
    seconds: float

    def reloaded(self):
        """The same tables in a pipeline that has met no words."""
        nlp = self.recipe.untrained()
        nlp.get_pipe("hmm_tagger").from_bytes(self.nlp.get_pipe("hmm_tagger").to_bytes())
        return nlp


class Setup(Inputs):
    """Trains each model once."""

    def __init__(self, arguments):
        super().__init__(arguments)
        self.trained = cache(lambda recipe: recipe.train(self.sentences(recipe.treebank, "train")))

    @cached_property
    def bundled(self):
        return bundled_tagger()

    def train_peer(self, kind, treebank, attributes):
        """The peer, and the seconds that its training took."""
        sentences = self.sentences(treebank, "train")
        labels = [labels_of(doc, attributes) for doc in sentences]
        return timed(partial(kind, list(map(words_of, sentences)), labels))
