"""Rebuilds the bundled English tagger, from the treebank and from text that a teacher labels."""

import random
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import spacy
from spacy.vocab import Vocab

from ...corpora.treebanks import read_treebank
from ...hmm.crf.estimator import Discriminative, Schedule
from ...hmm.crf.training import Noise
from ...hmm.crf.weights import Pruning
from ...hmm.labels import Label, TaggedText
from ...hmm.tagging import TagModel
from ...sequences import as_sequence
from ...words import normalise
from ..inputs import PRETRAINED, Inputs
from .classes import word_classes
from .noise import Tagged, with_noise
from .teacher import Teacher
from .text import plain_sentences

_TREEBANK_COPIES = 5
# Labelled sentences that stay in the last stage, so that it does not forget other genres.
_REMINDERS = 10_000
_FIRST_STAGE = Schedule(
    rate=0.1,
    noise=Noise(dropout=0.15, alone=0.12, unpaired=0.45, unknown=0.25),
    least_count=5,
    least_weight=0.3,
)
_LAST_STAGE = Schedule(
    rate=0.16,
    damping=1.0,
    noise=Noise(dropout=0.35, alone=0.1, unpaired=0.3, unknown=0.25),
    least_count=3,
    least_weight=0.0,
    pruning=Pruning(margin=7.0, beam=3.5, shortlist=12),
)


def _read(path: Path) -> list[Tagged]:
    return [
        [
            (word, Label(token.tag_, token.pos_))
            for word, token in zip(normalise(token.text for token in doc), doc, strict=True)
        ]
        for doc in read_treebank(path, Vocab(), syntactic_words=True)
    ]


def _words(sentences: Iterable[Tagged]) -> list[list[str]]:
    return [[word for word, _ in sentence] for sentence in sentences]


def _text(sentences: list[Tagged]) -> TaggedText:
    numbers, annotated = {Label(): 0}, [0]
    for sentence in sentences:
        annotated += [*(numbers.setdefault(label, len(numbers)) for _, label in sentence), 0]
    words, sequence = as_sequence(_words(sentences))
    return TaggedText(list(words), sequence, list(numbers), np.array(annotated, np.int32))


def distil(gold: list[Tagged], taught: list[Tagged], vectors: Vocab) -> TagModel:
    """Learn from all the text, then lean towards the treebank, whose labels are better."""
    classes = word_classes(_text(gold + taught), vectors)
    everything = _text(with_noise(gold * _TREEBANK_COPIES + taught))
    tagger = Discriminative(epochs=5).fit(everything, _FIRST_STAGE, classes=classes)
    mostly_gold = _text(with_noise(gold * 2 + taught[:_REMINDERS]))
    return Discriminative(epochs=4).fit(mostly_gold, _LAST_STAGE, tagger)


def build_tagger(inputs: Inputs) -> TagModel:
    gold = _read(inputs.treebank("train"))
    pretrained = spacy.load(PRETRAINED, enable=["tok2vec", "tagger"])
    labels = sorted({label for sentence in gold for _, label in sentence})
    numbers = {label: number for number, label in enumerate(labels)}
    answers = [[numbers[label] for _, label in sentence] for sentence in gold]
    teacher = Teacher(pretrained, _words(gold), answers)
    held_out = _words(sentence for path in inputs.held_out_treebanks() for sentence in _read(path))
    plain = plain_sentences(inputs, held_out)
    random.Random(0).shuffle(plain)
    taught = [
        [(word, labels[number]) for word, number in zip(words, row, strict=True)]
        for words, row in zip(plain, teacher.label(plain), strict=True)
    ]
    return distil(gold, taught, pretrained.vocab)
