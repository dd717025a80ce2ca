"""What the tables of one run share, so that nothing is read twice."""

from functools import cached_property

import spacy

from .gold import Treebanks

# The bundled tables were trained on none of these.
HELD_OUT = [("en_ewt", "dev"), ("en_ewt", "test"), ("en_pud", "test")]
WITHOUT_DEV = {"en_pud", "id_csui"}
PARAGRAPH = 5  # sentences


def english(*factories):
    nlp = spacy.blank("en")
    for factory in factories:
        nlp.add_pipe(factory)
    return nlp


class Inputs:
    def __init__(self, arguments):
        self.arguments = arguments
        self.repeats = arguments.repeats
        self.sentences = Treebanks(arguments.data, arguments.sample).sentences

    def scored(self, *names):
        """Each treebank's name and the sentences to score on, if it has the chosen split."""
        split = self.arguments.split
        for name in names:
            if split == "test" or name not in WITHOUT_DEV:
                yield name, self.sentences(name, split)

    @cached_property
    def sentence_docs(self):
        """The text that the components are timed on. Its Docs have only been tokenised."""
        texts = (doc.text.strip() for split in HELD_OUT for doc in self.sentences(*split))
        return list(english().pipe(texts))

    @cached_property
    def paragraph_docs(self):
        """The same text, in runs of sentences."""
        texts = [doc.text for doc in self.sentence_docs]
        starts = range(0, len(texts), PARAGRAPH)
        return list(english().pipe(" ".join(texts[start : start + PARAGRAPH]) for start in starts))
