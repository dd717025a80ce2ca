"""The plain text that the teacher tags: sentences of many kinds, the hardest first."""

import random
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import spacy
from numpy.typing import NDArray

from ...hmm.lattice import posteriors
from ...hmm.tagging import TagModel
from ...sequences import as_sequence
from ...text import read_lines
from ...tokenizer.quick import use_quick_tokenizer
from ...words import BOUNDARY
from .sentences import Spaced, spaced, unspaced

# How many words to consider from a file. Varied sources give more, and repetitive ones fewer.
_USUAL_WORDS = 350_000
_WORDS = {
    **dict.fromkeys(["enwiki-01", "oanc-slate", "stackexchange", "tatoeba"], 1_200_000),
    **dict.fromkeys(["opensource-com", "selfdialogue-culture", "simplewiki"], 600_000),
    **dict.fromkeys(["beige-book", "coco-captions", "gsm8k-questions", "sgd"], 100_000),
    **dict.fromkeys(["congress-press", "kubernetes-community", "senate-press"], 150_000),
}
_LONGEST_SENTENCE = 60
# Only sure ends. Our own splitter would make this text depend on the bundled tables.
_SENTENCE_END = re.compile(r"(?<=[a-z]{4}[.!?]) (?=[\"“]?[A-Z])|(?<=[?!]) (?=[A-Z])")
# MASC is tokenised. These spaces are closed again, so that spaCy's tokenizer decides.
_SPLIT_OFF = re.compile(
    r" (?=(?:n['’]t|['’](?:s|m|d|re|ve|ll))\b|[.,;:!?)%])|(?<=\w-) |(?<=[($]) ", re.IGNORECASE
)
# Treebanks have few questions and commands.
_SCARCE_KIND_WEIGHT = 2.0
_HARDNESS_POWER = 1.7


def _sample(path: Path) -> list[str]:
    lines = [" ".join(line.split()) for line in read_lines(path)]
    wanted = _WORDS.get(path.name.partition(".")[0], _USUAL_WORDS)
    share = min(wanted / sum(line.count(" ") + 1 for line in lines), 1)
    chosen = random.Random(0).sample(lines, int(share * len(lines)))
    return [sentence for line in chosen for sentence in _SENTENCE_END.split(line)]


def _masc_text(paths: list[Path]) -> Iterator[str]:
    """MASC without its tags, which follow other conventions. It adds mail, blogs, talk and news."""
    for path in paths:
        for line in path.read_text("utf-8", "replace").splitlines():
            words = (item.rpartition("_")[0] for item in line.split())
            yield _SPLIT_OFF.sub("", " ".join(filter(None, words)))


def _letters(words: Iterable[str]) -> str:
    return "".join(filter(str.isalnum, "".join(words))).lower()


def _weights(sentences: list[Spaced], tagger: TagModel) -> NDArray[np.float64]:
    """How much each sentence is worth tagging: the tagger's doubt, for the teacher's time."""
    words, sequence = as_sequence(map(unspaced, sentences))
    lattice = tagger.lattice(sequence, tagger.featurize(words))
    nodes = posteriors(lattice, tagger.transitions).nodes
    doubt = 1 - np.maximum.reduceat(nodes, lattice.starts[:-1])
    # Word vectors settle most unknown words.
    doubt *= np.array([1.0 if tagger.emissions.knows(word) else 0.4 for word in words])[sequence]
    starts = np.flatnonzero(sequence == BOUNDARY)[:-1]
    cost = np.array([len(s) + sum(map(len, s)) / 6 + 8 for s in sentences])
    is_command = np.take(tagger.names, tagger.best_path(lattice)[starts + 1]) == "VB"
    is_scarce = is_command | [sentence[-1].endswith("?") for sentence in sentences]
    hardness = (np.add.reduceat(doubt, starts) + 0.05) / cost
    return hardness**_HARDNESS_POWER * np.where(is_scarce, _SCARCE_KIND_WEIGHT, 1)  # type: ignore[no-any-return]


def plain_sentences(
    texts: list[Path], masc: list[Path], known: Iterable[Spaced], tagger: TagModel
) -> list[Spaced]:
    """Different sentences in a random order that favours those on which `tagger` is unsure.

    None is in `known`, which keeps test sentences out: MASC and EWT both draw on Enron mail.
    """
    nlp, seen = spacy.blank("en"), set(map(_letters, known))
    use_quick_tokenizer(nlp)
    sentences, weights = [], []
    for lines in [_masc_text(masc), *map(_sample, texts)]:
        fresh = []
        for sentence in map(spaced, map(nlp.make_doc, lines)):
            if 1 < len(sentence) <= _LONGEST_SENTENCE and (key := _letters(sentence)) not in seen:
                seen.add(key)
                fresh.append(sentence)
        sentences += fresh
        weights.append(_weights(fresh, tagger))
    # Weighted sampling without replacement (Efraimidis and Spirakis 2006).
    keys = np.random.default_rng(0).exponential(size=len(sentences)) / np.concatenate(weights)
    return [sentences[i] for i in np.argsort(keys)]
