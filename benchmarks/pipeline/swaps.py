"""The accuracy of the ways to swap our components into en_core_web_sm."""

import spacy

from ..harness.gold import accuracy, annotate, paragraphs
from ..harness.report import Table
from .processes import OURS, load

ATTRIBUTES = "TAG", "POS", "LEMMA"
PARSED = ["tagger", "attribute_ruler", "lemmatizer"]
# What is excluded from en_core_web_sm, and what is added to it.
SWAPS = {
    "en_core_web_sm as it comes": ([], []),
    "ours, with its parser and entities": (PARSED, ["hmm_tagger", "hmm_lemmatizer"]),
    "ours, with its entities": (
        [*PARSED, "tok2vec", "parser", "senter"],
        ["hmm_senter", "hmm_tagger", "hmm_lemmatizer"],
    ),
    "only its lemmatizer replaced": (["lemmatizer"], ["hmm_lemmatizer"]),
}


def rows(setup):
    gold = setup.sentences("en_ewt", "dev")
    pipelines = {'`spacy.load("spacy_hmm")`': load(OURS)}
    for name, (excluded, added) in SWAPS.items():
        # The entities bear on no tag or lemma.
        pipelines[name] = spacy.load("en_core_web_sm", exclude=[*excluded, "ner"])
        for factory in added:
            pipelines[name].add_pipe(factory)
    for name, nlp in pipelines.items():
        docs = annotate(nlp, paragraphs(gold))
        yield [name, *(f"{accuracy(docs, gold, [each]):.1f}" for each in ATTRIBUTES)]


TABLE = Table(["Pipeline", *(f"{each}, %:" for each in ATTRIBUTES)], rows)
