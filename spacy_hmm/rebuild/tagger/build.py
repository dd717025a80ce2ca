"""Rebuilds the bundled English tagger: a teacher tags plain text, and the network learns from it.

Each slow stage keeps its result in the work folder, and is not run again while that is there.
"""

import json
import zlib
from collections import Counter
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path
from random import Random

import numpy as np
import spacy
import torch
from numpy.typing import NDArray
from spacy.vocab import Vocab
from tqdm import trange

from ...corpora.annotated import NO_FEATURES
from ...corpora.treebanks import read_treebank
from ...hmm.crf.estimator import Discriminative
from ...hmm.labels import Label, TaggedText, common_words
from ...hmm.network.encoder import Encoder
from ...hmm.shortlists import Pruning
from ...hmm.tagging import TagModel, stored_tagger
from ...sequences import as_sequence
from ...storage import Stored, pack_strings
from ...text import replacing
from ..inputs import PRETRAINED, Inputs
from .distillation import distil
from .labels import label_parts, merged_labels
from .noise import with_noise
from .rewriting import Rewriter
from .sentences import CANDIDATES, Sentence, SoftLabels, Spaced, Word, spaced, unspaced
from .student import Student
from .teacher import Teacher
from .text import plain_sentences
from .vocabulary import choose_vocabulary

_PIECES, _PIECE_SENTENCES = 30, 5000  # of the text that the teacher tags
_TREEBANK_COPIES = 3
_EPOCHS = 6
_LEAST_PROBABILITY = 0.01
_EMOTICON = Label("NFP", "SYM", NO_FEATURES)
# Chosen on the development split.
_PRUNING, _TEMPERATURE = Pruning(margin=8.0, beam=4.0, shortlist=16), 1.2

Treebank = list[tuple[Spaced, list[Label]]]


def _read(path: Path) -> Treebank:
    return [
        (spaced(doc), [Label(t.tag_, t.pos_, str(t.morph) or NO_FEATURES) for t in doc])
        for doc in read_treebank(path, Vocab(), syntactic_words=True)
    ]


def _tags_only(gold: Treebank) -> TaggedText:
    numbers, annotated = {Label(): 0}, [0]
    for _, labels in gold:
        annotated += [*(numbers.setdefault(Label(each.tag), len(numbers)) for each in labels), 0]
    words, sequence = as_sequence(unspaced(words) for words, _ in gold)
    return TaggedText(words, sequence, list(numbers), np.array(annotated, np.int32))


def _plain_text(inputs: Inputs, gold: Treebank) -> list[Spaced]:
    path = inputs.work / "sentences.json"
    if not path.exists():
        known = [
            words for each in [gold, *map(_read, inputs.held_out_treebanks())] for words, _ in each
        ]
        tagger = Discriminative()(_tags_only(gold))
        sentences = plain_sentences(inputs.plain_texts(), inputs.masc_texts(), known, tagger)
        with replacing(path) as staged:
            staged.write_text(json.dumps(sentences))
    return json.loads(path.read_text())[: _PIECES * _PIECE_SENTENCES]  # type: ignore[no-any-return]


def _teacher(work: Path, gold: Treebank, labels: list[Label]) -> Teacher:
    teacher, sentences = Teacher(label_parts(labels)), [words for words, _ in gold]
    if not (path := work / "teacher.pt").exists():
        numbers = {label: number for number, label in enumerate(labels)}
        teacher.fit(sentences, [[numbers[label] for label in row] for _, row in gold])
        with replacing(path) as staged:
            torch.save(teacher.state_dict(), staged)
    teacher.load_state_dict(torch.load(path))
    teacher.quantise(sentences[::100])
    return teacher


def _taught(
    work: Path, plain: list[Spaced], gold: Treebank, labels: list[Label]
) -> Iterator[SoftLabels]:
    teacher = cache(partial(_teacher, work, gold, labels))
    for start in trange(0, len(plain), _PIECE_SENTENCES, desc="Tagging plain text"):
        piece = plain[start : start + _PIECE_SENTENCES]
        path = work / f"taught.{zlib.crc32(json.dumps(piece).encode()):08x}.npz"
        if not path.exists():
            with replacing(path) as staged:
                np.savez(staged, **teacher().predict(piece)._asdict())
        with np.load(path) as arrays:
            yield SoftLabels(**arrays)


def _targets(taught: list[SoftLabels], numbers: list[int], label_count: int) -> SoftLabels:
    """A sure row for each label, then the teacher's rows, with its labels renumbered."""
    labels = [np.arange(label_count)[:, None].repeat(CANDIDATES, axis=1)]
    labels += [np.take(numbers, piece.labels) for piece in taught]
    shares = [np.eye(CANDIDATES)[[0] * label_count], *(piece.probabilities for piece in taught)]
    probabilities = np.vstack(shares, dtype=np.float32)
    probabilities[probabilities < _LEAST_PROBABILITY] = 0
    return SoftLabels(np.vstack(labels), probabilities / probabilities.sum(axis=1, keepdims=True))


def _priors(network: Stored, common: list[str], label_count: int) -> NDArray[np.int16]:
    """[label] the mean score that the rarer of the common words give it, relative to the best."""
    scores = Encoder(network, label_count)(common[len(common) // 2 :]).scores[:, :label_count]
    means = scores.mean(axis=0)
    return np.rint(means - means.max()).astype(np.int16)  # type: ignore[no-any-return]


def build_tagger(inputs: Inputs) -> TagModel:
    gold = _read(inputs.treebank("train"))
    merged = merged_labels(Counter(label for _, labels in gold for label in labels))
    plain = _plain_text(inputs, gold)
    taught = list(_taught(inputs.work, plain, gold, list(merged)))

    labels = [Label(), *sorted(set(merged.values()))]
    sure = {label: Word("", label, number) for number, label in enumerate(labels)}
    targets = _targets(taught, [sure[label].target for label in merged.values()], len(labels))
    sentences = [
        [
            sure[merged[label]].spelled(word)
            for word, label in zip(unspaced(words), row, strict=True)
        ]
        for words, row in gold
    ] * _TREEBANK_COPIES
    best = enumerate(targets.labels[len(labels) :, 0].tolist(), len(labels))
    for words in map(unspaced, plain):
        pairs = zip(words, best, strict=False)
        sentences.append([Word(word, labels[number], row) for word, (row, number) in pairs])
    chance = Random(0)
    rewriter = Rewriter(sentences, sure, chance)

    def draw_text() -> list[Sentence]:
        return with_noise([*sentences, *rewriter], sure[_EMOTICON], chance)

    noisy = as_sequence([word.text for word in sentence] for sentence in draw_text())
    student = Student(choose_vocabulary(noisy, spacy.load(PRETRAINED).vocab), labels)
    distil(student, draw_text, targets, _EPOCHS)
    common = common_words(*as_sequence([word.text for word in each] for each in sentences))
    arrays = {**student.arrays(), "common_words": pack_strings(common)}
    arrays["priors"] = _priors(Stored("network", {}, arrays), common, len(labels))
    settings = _PRUNING.settings()
    return TagModel(stored_tagger("network", labels, arrays, temperature=_TEMPERATURE, **settings))
