"""Other libraries' taggers. Each trains on lists of words and labels, and tags lists of words."""

import tempfile
from itertools import groupby
from pathlib import Path

import numpy as np
import pycrfsuite
from nltk.tag import tnt
from rustling.hmm import HiddenMarkovModel
from rustling.seq_feature import seq_obs

from ..harness.gold import labels_of, words_of
from ..harness.timing import on_words


class Peer:
    def predict(self, sentences):
        """The library's own output. This is what is timed."""
        raise NotImplementedError

    def label(self, predicted):
        return predicted

    def reloaded(self):
        """The same model, having met no words."""
        return self

    def contender(self, docs):
        return on_words(lambda: self.reloaded().predict, docs)

    def accuracy(self, sentences, attributes):
        words = list(map(words_of, sentences))
        expected = [labels_of(doc, attributes) for doc in sentences]
        found = [self.label(each) for sentence in self.predict(words) for each in sentence]
        return 100 * np.mean(np.array(found) == np.concatenate(expected))


class TnT(Peer):
    def __init__(self, words, labels):
        self._lists = words, labels
        self._tagger = tnt.TnT(C=True)
        self._tagger.train(
            [list(zip(*pair, strict=True)) for pair in zip(*self._lists, strict=True)]
        )

    def reloaded(self):
        return TnT(*self._lists)  # It remembers the words that it has tagged.

    def predict(self, sentences):
        return self._tagger.tagdata(sentences)

    def label(self, predicted):
        return predicted[1]


class Rustling(Peer):
    """With the features and smoothing that did best on en_ewt's dev split."""

    def __init__(self, words, labels):
        features = [seq_obs(0), seq_obs(0, transform="first_char")]
        self._model = HiddenMarkovModel(n_states=1, gamma=0.001, features=features)
        self._model.fit(words, labels)
        self._labels = sorted({label for sentence in labels for label in sentence})

    def predict(self, sentences):
        return self._model.predict(sentences)

    def label(self, predicted):
        return self._labels[predicted]


def _shape(word):
    marks = (
        "X" if c.isupper() else "x" if c.isalpha() else "d" if c.isdigit() else c for c in word
    )
    return "".join(mark for mark, _ in groupby(marks))


def _crf_features(words):
    """The usual ones: the word, its affixes and shape, and coarser ones of its neighbours."""
    lower = ["<s>", "<s>", *map(str.lower, words), "</s>", "</s>"]
    shapes = ["", "", *map(_shape, words), "", ""]
    return [
        [
            "bias",
            *(f"word{step}={lower[i + step]}" for step in range(-2, 3)),
            *(f"shape{step}={shapes[i + step]}" for step in range(-1, 2)),
            *(f"ending{step}={lower[i + step][-3:]}" for step in (-1, 1)),
            *(f"suffix{length}={lower[i][-length:]}" for length in range(1, 5)),
            *(f"prefix{length}={lower[i][:length]}" for length in range(1, 4)),
        ]
        for i in range(2, len(words) + 2)
    ]


class CRFsuite(Peer):
    """100 rounds of L-BFGS. Its times include making the features, as ours do."""

    def __init__(self, words, labels):
        trainer = pycrfsuite.Trainer("lbfgs", {"c1": 0.1, "c2": 0.1, "max_iterations": 100}, False)
        for sentence, expected in zip(words, labels, strict=True):
            trainer.append(_crf_features(sentence), expected)
        self._tagger = pycrfsuite.Tagger()
        with tempfile.TemporaryDirectory() as folder:
            path = str(Path(folder, "model"))
            trainer.train(path)
            self._tagger.open(path)

    def predict(self, sentences):
        return [self._tagger.tag(_crf_features(words)) for words in sentences]
