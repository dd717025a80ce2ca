"""Which features a CRF has, and which parts each has a weight for."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...kernels.compiled import kernel
from ...kernels.hashing import MISSING, KeyIndex
from ...words import BOUNDARY
from ..attributes import CASED_WORD, CLASSES, WORD, Keys, spelling_attributes, word_keys
from ..labels import Label, TaggedText
from ..lattice import Floats, Ints, Singles
from .features import (
    PAIR_TEMPLATES,
    PAIRED,
    SELF,
    SLOTS,
    WORD_TEMPLATES,
    WordClasses,
    hash_pairs,
    window,
    word_feature_key,
)
from .parts import Parts
from .rows import UNITS_PER_NAT, Numbers, part_type
from .weights import CrfEmissions

# A rarer word gets no class: it would give its own tag away, and nothing else would be learned.
_CLASSED_COUNT = 4
_CLASSED_SHARE = 0.1
# A feature is common if it occurs once in this many words.
_WORDS_PER_DENSE_COUNT = 25_000
_PART_BITS = 16
_USUAL_TOKENS, _USUAL_SENTENCE = 30_000, 15  # A sentence must end with the last token.


class FeatureIndex(NamedTuple):
    keys: NDArray[np.uint32]  # [feature]
    starts: Ints  # [feature + 1]
    parts: Numbers  # [entry]
    initial: Singles  # [entry] nats
    of_word: Ints  # [row, word template] the feature, or MISSING
    of_pair: Ints  # [position, pair template] the feature, or MISSING
    word_counts: Ints  # [row] in any letter case
    feature_counts: Ints  # [feature]

    def arrays(self, nats: Singles, parts: Parts, least: float) -> dict[str, NDArray[Any]]:
        """The weights as `SortedRows` stores them, less those that move scores too little.

        A row that stays a third full stays whole, which is quicker to add.
        """
        features = np.repeat(np.arange(len(self.keys)), np.diff(self.starts))
        units = np.rint(nats * UNITS_PER_NAT).clip(-127, 127).astype(np.int8)
        keep = (units != 0) & (
            np.abs(nats) * self.feature_counts[features].clip(1) ** 0.25 >= least
        )
        is_shared = self.parts < parts.shared
        whole = np.bincount(features, is_shared, len(self.keys)) == parts.shared
        whole &= np.bincount(features, is_shared & keep, len(self.keys)) >= parts.shared // 3
        keep = np.flatnonzero(keep | whole[features] & is_shared)
        keep = keep[np.argsort(self.keys[features[keep]], kind="stable")]
        keys, sizes = np.unique(self.keys[features[keep]], return_counts=True)
        return {
            "feature_keys": keys,
            "feature_sizes": sizes.astype(np.uint16),
            "entry_parts": self.parts[keep].astype(part_type(len(parts.names))),
            "entry_weights": units[keep],
        }


def tag_classes(
    text: TaggedText, labels: Sequence[Label], likeliest: Ints, inherited: WordClasses | None
) -> WordClasses:
    """List every word, and class the common ones by the tags that they take."""
    keys, word_of_row = np.unique(word_keys(spelling_attributes(text.words)), return_inverse=True)
    classes = np.zeros((len(keys), CLASSES), np.uint16)
    if inherited is not None:
        new = inherited.index.rows(keys) == MISSING
        keys = np.concatenate([inherited.keys, keys[new]])
        return WordClasses(keys.astype(np.uint32), np.vstack([inherited.classes, classes[new]]))
    few_tags = len({label.tag for label in labels}) < 100
    names = [label.tag if few_tags and label.tag else label.pos or label.tag for label in labels]
    tags = np.unique(names, return_inverse=True)[1]
    words = word_of_row[text.sequence[likeliest > 0]]
    totals = np.bincount(words, minlength=len(keys))
    pairs, counts = np.unique(
        words * len(labels) + tags[likeliest[likeliest > 0]], return_counts=True
    )
    words, pair_tags = np.divmod(pairs, len(labels))
    common = (totals[words] >= _CLASSED_COUNT) & (counts >= _CLASSED_SHARE * totals[words])
    taken = defaultdict(list)
    for word, tag in zip(words[common].tolist(), pair_tags[common].tolist(), strict=True):
        taken[word].append(tag)
    numbers: dict[tuple[int, ...], int] = {}
    for word, word_tags in taken.items():
        classes[word, 0] = numbers.setdefault(tuple(word_tags), min(len(numbers) + 1, 65535))
    return WordClasses(keys.astype(np.uint32), classes)


@kernel
def _list_windows(sequence: Ints, paired: Keys, neighbours: Ints, pair_keys: Keys) -> None:
    """Fill `neighbours` [slot, position] and `pair_keys` [position, template] at the words."""
    for position in range(len(sequence)):
        if sequence[position] != BOUNDARY:
            words = window(sequence, position)
            for slot, word in enumerate(words):
                neighbours[slot, position] = word
            hash_pairs(words, paired, pair_keys[position], 0)


def _feature_keys(sequence: Ints, attributes: Keys) -> tuple[Ints, Keys, Keys]:
    """The windows [slot, position], and the keys [row, template] and [position, pair template]."""
    neighbours = np.zeros((SLOTS, len(sequence)), np.int32)
    pair_keys = np.zeros((len(sequence), len(PAIR_TEMPLATES)), np.uint64)
    _list_windows(sequence, attributes.take(PAIRED, axis=1), neighbours, pair_keys)
    slots, columns = WORD_TEMPLATES.T
    keys: Any = word_feature_key(columns, attributes.take(columns, axis=1), slots)
    return neighbours, keys, pair_keys


def usual_shares(keys: NDArray[np.uint32], classes: WordClasses, common_words: list[str]) -> Floats:
    """[feature] about what share of ordinary tokens have it, by Zipf's law over common words."""
    weights = 1 / np.arange(1.0, len(common_words) + 1)
    random = np.random.default_rng(0)
    sequence = random.choice(len(weights), _USUAL_TOKENS + 1, p=weights / weights.sum()) + 1
    sequence[::_USUAL_SENTENCE] = BOUNDARY
    rows, sequence = np.unique(sequence, return_inverse=True)
    attributes = classes.attributes(["", *(common_words[row - 1] for row in rows[1:].tolist())])
    neighbours, of_words, pair_keys = _feature_keys(sequence.astype(np.int32), attributes)
    # A word's own features bear on no other word, so they count as rare.
    slots, columns = WORD_TEMPLATES.T
    shared = np.flatnonzero((slots != SELF) | ~np.isin(columns, (WORD, CASED_WORD)))
    seen = np.hstack([of_words[neighbours[slots[shared]].T, shared], pair_keys])
    features = KeyIndex(keys.astype(np.uint64)).rows(seen[sequence != BOUNDARY].ravel())
    return np.bincount(features + 1, minlength=len(keys) + 1)[1:] / _USUAL_TOKENS


def _distinct(codes: NDArray[np.int64]) -> NDArray[np.int64]:
    """As np.unique, which is many times slower on plain integers since NumPy 2.3."""
    codes = np.sort(codes, axis=None)
    return codes.compress(np.diff(codes, prepend=codes[:1] - 1) != 0)


def _entries(features: NDArray[Any], parts: NDArray[Any]) -> NDArray[np.int64]:
    return features.astype(np.int64) << _PART_BITS | parts  # type: ignore[no-any-return]


def index_features(
    text: TaggedText,
    likeliest: Ints,
    attributes: Keys,
    parts: Parts,
    inherited: CrfEmissions | None,
) -> FeatureIndex:
    """A common feature has a weight for every shared part, a rare one for those seen with it."""
    neighbours, keys, pair_keys = _feature_keys(text.sequence, attributes)
    slots, columns = WORD_TEMPLATES.T
    values = attributes.take(columns, axis=1)
    index = KeyIndex(
        (inherited.weights.rows.entries()[0] if inherited else np.empty(0)).astype(np.uint64)
    )
    old_features = index.count
    of_word = np.where(values, index.add(keys.ravel()).reshape(values.shape), MISSING)
    of_pair = index.add(pair_keys.ravel()).reshape(pair_keys.shape)

    labelled = np.flatnonzero(likeliest)
    labels, bins = likeliest[labelled], index.count + 1  # MISSING is counted in bin 0.
    slot_counts = [np.bincount(rows[labelled], minlength=len(values)) for rows in neighbours]
    occurrences = np.array(slot_counts)[slots].T
    own = np.bincount(of_word[:, slots == 0].ravel() + 1, occurrences[:, slots == 0].ravel(), bins)
    counts = np.bincount(of_word.ravel() + 1, occurrences.ravel(), bins)
    counts += np.bincount(of_pair[labelled].ravel() + 1, minlength=bins)
    own, counts = own[1:], counts[1:]
    used = (counts > 0) | (np.arange(index.count) < old_features)
    numbers = np.append(np.where(used, np.cumsum(used) - 1, MISSING), MISSING).astype(np.int32)
    of_word, of_pair, own, counts = numbers[of_word], numbers[of_pair], own[used], counts[used]

    dense = counts >= max(2, len(labelled) // _WORDS_PER_DENSE_COUNT)
    codes = [_entries(np.flatnonzero(dense)[:, None], np.arange(parts.shared)).ravel()]
    sightings = [_entries(column[labelled], labels) for column in of_pair.T]
    for slot, rows in enumerate(neighbours):
        words, word_labels = np.divmod(_distinct(_entries(rows[labelled], labels)), 1 << _PART_BITS)
        sightings.append(_entries(of_word[:, slots == slot][words], word_labels[:, None]))
    for seen in sightings:
        features, seen_labels = np.divmod(_distinct(seen[seen >= 0]), 1 << _PART_BITS)
        seen_parts = parts.of_label[seen_labels]
        wanted = np.where(
            seen_parts < parts.shared, ~dense[features, None], own[features, None] > 0
        )
        codes.append(_entries(features[:, None], seen_parts)[wanted & (seen_parts > 0)])
    old_codes, old_weights = _inherited_entries(inherited, parts)
    entries = _distinct(np.concatenate([*codes, old_codes]))
    initial = np.zeros(len(entries), np.float32)
    initial[np.searchsorted(entries, old_codes)] = old_weights
    feature_counts = np.append(counts, 0).astype(np.int32)
    return FeatureIndex(
        index.keys[: index.count][used].astype(np.uint32),
        np.searchsorted(entries >> _PART_BITS, np.arange(len(counts) + 1)).astype(np.int32),
        entries.astype(np.uint16),
        initial,
        of_word,
        of_pair,
        feature_counts[of_word[:, WORD]],
        feature_counts,
    )


def _inherited_entries(
    inherited: CrfEmissions | None, parts: Parts
) -> tuple[NDArray[np.int64], Floats]:
    if inherited is None:
        return np.empty(0, np.int64), np.empty(0)
    numbers = {name: number for number, name in enumerate(parts.names)}
    renumbered = np.array([numbers.get(name, 0) for name in inherited.parts.names])
    new_parts = renumbered[inherited.weights.rows.parts]
    nats = inherited.weights.rows.weights * (new_parts > 0) / UNITS_PER_NAT
    return _entries(inherited.weights.rows.entries()[1], new_parts), nats
