"""Treebanks as gold Docs, and accuracy against them."""

import sys
from itertools import groupby
from math import ceil

import numpy as np
import spacy
from spacy.tokens import Doc

from spacy_hmm.corpora.treebanks import read_treebank
from spacy_hmm.text import read_lines

XPOS, UPOS, EVERYTHING = ("TAG",), ("POS",), ("TAG", "POS", "MORPH")
NAMES = {XPOS: "XPOS", UPOS: "UPOS", EVERYTHING: "all its annotation"}


def _places(path):
    """Each sentence's ID and paragraph number. A document without paragraphs is one."""
    paragraph = 0
    for line in read_lines(path):
        paragraph += line.startswith(("# newpar", "# newdoc"))
        if line.startswith("# sent_id"):
            yield {"id": line.partition("=")[2].strip(), "paragraph": paragraph}


class Treebanks:
    """Splits of `DATA/treebanks/NAME/SPLIT.conllu.xz`, each read once."""

    def __init__(self, data, sample=None):
        self.folder, self.sample = data / "treebanks", sample
        if not self.folder.is_dir():
            sys.exit(f"There is no {self.folder}. Give the folder that holds treebanks/.")
        self.vocab = spacy.blank("en").vocab
        self._read = {}

    def sentences(self, name, split):
        """One Doc a sentence, with its place in `user_data`."""
        if (name, split) not in self._read:
            path = self.folder / name / f"{split}.conllu.xz"
            docs = list(read_treebank(path, self.vocab, syntactic_words=True))
            for doc, place in zip(docs, _places(path), strict=True):
                doc.user_data.update(place)
            self._read[name, split] = docs[:: ceil(len(docs) / (self.sample or len(docs)))]
        return self._read[name, split]


def words_of(doc):
    return [token.text for token in doc]


def count_tokens(docs):
    return sum(map(len, docs))


def thinned(docs, tokens):
    """Evenly spaced Docs with at most about this many tokens, for the slow peers."""
    return docs[:: ceil(count_tokens(docs) / tokens)]


def untagged(doc, vocab, spell=str):
    """The Doc's words, spaces and sentence boundaries, in another Vocab."""
    words = [spell(token.text) for token in doc]
    copy = Doc(vocab, words=words, spaces=doc.to_array("SPACY").tolist())
    return copy.from_array(["SENT_START"], doc.to_array(["SENT_START"]))


def paragraphs(sentences):
    """The treebank's own paragraphs: the same tokens in the same order, with no boundaries."""
    docs = []
    for _, group in groupby(sentences, lambda doc: doc.user_data["paragraph"]):
        tokens = [token for doc in group for token in doc]
        spaces = [bool(token.whitespace_) for token in tokens]
        docs.append(Doc(tokens[0].vocab, words=words_of(tokens), spaces=spaces))
    return docs


def values(docs, attributes):
    """[token, attribute] as spaCy's numbers, which are the same in every Vocab."""
    return np.concatenate([doc.to_array(attributes).reshape(len(doc), -1) for doc in docs])


def labels_of(doc, attributes):
    """One string a token, for the peers."""
    strings = doc.vocab.strings
    return [" ".join(strings[key] for key in row) for row in values([doc], attributes).tolist()]


def agreement(found, expected):
    """Per cent of the annotated tokens whose values [token, attribute] are all right."""
    return 100 * (found == expected).all(axis=1)[expected.all(axis=1)].mean()


def annotate(nlp, docs, spell=str):
    return list(nlp.pipe(untagged(doc, nlp.vocab, spell) for doc in docs))


def accuracy(predicted, gold, attributes):
    return agreement(values(predicted, attributes), values(gold, attributes))


def feats_accuracy(predicted, gold):
    """Per cent of all tokens, with those that have no features, whose MORPH is right."""
    found, expected = (
        [str(token.morph) for doc in docs for token in doc] for docs in (predicted, gold)
    )
    return 100 * np.mean(np.array(found) == expected)
