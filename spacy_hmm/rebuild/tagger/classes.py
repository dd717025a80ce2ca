"""Classes for the words that en_core_web_lg has vectors for, most of which no treebank holds."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.cluster.vq import kmeans2, vq
from spacy.vocab import Vocab

from ...hmm.attributes import spelling_attributes, word_keys
from ...hmm.crf.feature_index import tag_classes
from ...hmm.crf.features import WordClasses
from ...hmm.labels import TaggedText, label_set, likeliest_labels
from ...kernels.hashing import MISSING, KeyIndex
from ..vectors import unit_rows

_MOST_WORDS = 110_000
_CLUSTERS = (200, 1000)
_CLUSTERED_WORDS = 30_000


def _common_words(vocab: Vocab) -> tuple[list[str], NDArray[np.float32]]:
    """Words in lower case, each with the vector of its commonest spelling and of its own."""
    rows: dict[str, int] = {}
    for key, row in sorted(vocab.vectors.key2row.items(), key=lambda item: item[1]):
        word = vocab.strings[key]
        if word.replace("-", "").isalpha() and len(rows) < _MOST_WORDS:
            rows.setdefault(word.lower(), row)
    unit = unit_rows(vocab.vectors.data)
    commonest, own = np.array([*rows.values()]), vocab.vectors.find(keys=list(rows))
    return list(rows), np.hstack([unit[commonest], unit[np.where(own < 0, commonest, own)]])


def _predicted_tags(vectors: NDArray[np.float32], counts: NDArray[Any]) -> NDArray[np.int64]:
    """[word] a number for the two tags that a word's vector and counts suggest, and how surely."""
    torch.manual_seed(0)
    layers = torch.nn.Linear(vectors.shape[1], 128), torch.nn.Linear(128, counts.shape[1])
    network = torch.nn.Sequential(layers[0], torch.nn.ReLU(), torch.nn.Dropout(0.3), layers[1])
    optimiser = torch.optim.AdamW(network.parameters(), 2e-3, weight_decay=0.1)
    inputs, totals = torch.from_numpy(10 * vectors), counts.sum(axis=1, keepdims=True)
    targets = torch.from_numpy(counts / (totals + 2)).float()
    seen = torch.from_numpy(np.flatnonzero(totals))
    for _ in range(6):
        for batch in seen[torch.randperm(len(seen))].split(256):
            torch.nn.functional.cross_entropy(network(inputs[batch]), targets[batch]).backward()
            optimiser.step()
            optimiser.zero_grad()
    with torch.inference_mode():
        shares = network.eval()(inputs).softmax(1).numpy()
    first, second = np.argsort(-shares, axis=1)[:, :2].T
    sureness = np.digitize(shares.max(axis=1), [0.55, 0.8, 0.95])
    codes = (first * counts.shape[1] + second * (sureness < 3)) * 4 + sureness
    return np.unique(codes, return_inverse=True)[1]


def word_classes(text: TaggedText, vocab: Vocab) -> WordClasses:
    """For each word: the tags that the text gives it, those its vector suggests, two clusters."""
    labels = label_set(text)
    likeliest = likeliest_labels(text, labels)
    seen = tag_classes(text, labels, likeliest, None)
    words, vectors = _common_words(vocab)
    keys, firsts = np.unique(word_keys(spelling_attributes(words)), return_index=True)
    keys, vectors = keys[np.argsort(firsts)], vectors[np.sort(firsts)]

    tags = np.unique([label.tag for label in labels], return_inverse=True)[1]
    rows = KeyIndex(keys).rows(word_keys(spelling_attributes(text.words)))[text.sequence]
    counts = np.zeros((len(keys), tags.max() + 1), np.float32)
    np.add.at(counts, (rows[rows != MISSING], tags[likeliest[rows != MISSING]]), 1)
    columns = [_predicted_tags(vectors, counts)]
    own = vectors[:, vectors.shape[1] // 2 :]
    for clusters in _CLUSTERS:
        centres, _ = kmeans2(own[:_CLUSTERED_WORDS], clusters, minit="points", seed=0)
        columns.append(vq(own, centres)[0])

    index = KeyIndex(keys)
    classed = seen.classes[:, 0] > 0
    seen_rows = index.add(seen.keys[classed].astype(np.uint64))
    classes = np.zeros((index.count, seen.classes.shape[1]), np.uint16)
    classes[: len(keys), 1:] = np.transpose(columns) + 1
    classes[seen_rows, 0] = seen.classes[classed, 0]
    return WordClasses(index.keys[: index.count].astype(np.uint32), classes)
