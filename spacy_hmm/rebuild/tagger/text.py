"""The plain text that the teacher labels for the bundled tagger."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import spacy

from ...pipeline.batch import read_words
from ...text import read_lines
from ...words import BOUNDARY
from ..inputs import Inputs

# Words to take from each file of the corpus, evenly spread.
_WORDS = {
    "enwiki-01": 1_200_000,
    "simplewiki": 350_000,
    "fiction-01": 200_000,
    "fiction-02": 200_000,
    "tatoeba": 500_000,
    "commonvoice": 300_000,
    "wordnet-examples": 200_000,
    "genericskb": 80_000,
    "gsm8k-questions": 80_000,
    "storybooks": 50_000,
    "coco-captions": 40_000,
    "recipes": 40_000,
}
_LONGEST_SENTENCE = 80
# MASC is tokenised. These spaces are closed again, so that spaCy's tokenizer decides.
_SPLIT_OFF = re.compile(r" (?=(?:n['’]t|['’](?:s|m|d|re|ve|ll))\b)|(?<=\w-) ", re.IGNORECASE)


def _sample(path: Path, words: int) -> list[str]:
    lines = list(read_lines(path))
    share = min(words / sum(line.count(" ") + 1 for line in lines), 1)
    return [lines[int(i)] for i in np.arange(0, len(lines), 1 / share)]


def _masc_text(paths: list[Path]) -> Iterator[str]:
    """MASC without its tags, which follow other conventions. It adds mail, blogs, talk and news."""
    for path in paths:
        for line in path.read_text("utf-8", "replace").splitlines():
            yield _SPLIT_OFF.sub("", " ".join(item.rpartition("_")[0] for item in line.split()))


def _sentences(lines: Iterable[str]) -> Iterator[list[str]]:
    batch = read_words(list(spacy.blank("en").pipe(lines)))
    for rows in np.split(batch.sequence, np.flatnonzero(batch.sequence == BOUNDARY)):
        if 1 < len(rows) <= _LONGEST_SENTENCE:
            yield batch.features.words[rows[1:]].tolist()


def plain_sentences(inputs: Inputs, held_out: Iterable[list[str]]) -> list[list[str]]:
    """Different sentences, none of which is in `held_out`: MASC and EWT both draw on Enron mail."""
    sources = [_sample(inputs.corpus(name), words) for name, words in _WORDS.items()]
    sentences = {
        "".join(words): words
        for lines in [_masc_text(inputs.masc_texts()), *sources]
        for words in _sentences(lines)
    }
    for words in held_out:
        sentences.pop("".join(words), None)
    return list(sentences.values())
