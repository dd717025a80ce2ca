"""Rules that turn the end of a word into the end of its lemma, chosen by the word's last letters.

On reversed strings, the same rules serve for the start of a word.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np

from ..storage import Stored, pack_strings, require

_LONGEST_SUFFIX = 10
_MOST_EDITS = 6
_LEAST_PROBABILITY = 0.001


class Edit(NamedTuple):
    cut: int  # characters taken off the end
    added: str


UNCHANGED = Edit(0, "")
# Each edit's two fields with its probability, likeliest first.
Edits = Iterable[tuple[int, str, float]]
_NO_EDITS: Edits = [(*UNCHANGED, 1.0)]


def read_starts(stored: Stored, name: str) -> list[int]:
    """Where each run of another array starts, and then where the last one ends."""
    starts = stored.array(name, np.int32)
    require(
        len(starts) and starts[0] == 0 and (np.diff(starts) >= 0).all(), f"{name!r} is unsorted"
    )
    return starts.tolist()  # type: ignore[no-any-return]


class AffixRules:
    """A trie of suffixes for each group of labels whose words are inflected."""

    def __init__(self, stored: Stored) -> None:
        suffixes, added = stored.strings("suffixes"), stored.strings("added")
        self._starts = read_starts(stored, "starts")
        cuts, chances = stored.array("cuts", np.int32), stored.array("probabilities", np.float32)
        require(
            len(suffixes) == len(self._starts) - 1
            and len(added) == len(cuts) == len(chances) == self._starts[-1],
            "the rules' arrays differ in length",
        )
        self._edits = cuts.tolist(), added, chances.tolist()
        groups = enumerate(pairwise(read_starts(stored, "group_starts")))
        self.tries = {
            group: dict(zip(suffixes[start:end], range(start, end), strict=False))
            for group, (start, end) in groups
            if start < end
        }

    def edits(self, group: int, word: str) -> Edits:
        """Those of the longest listed suffix. Each one fits the word."""
        trie, node = self.tries.get(group, {}), None
        for start in range(len(word), 0, -1):
            if word[start:] not in trie:
                break
            node = trie[word[start:]]
        if node is None:
            return _NO_EDITS
        cuts, added, chances = self._edits
        entries = range(self._starts[node], self._starts[node + 1])
        return [(cuts[entry], added[entry], chances[entry]) for entry in entries]


def learn_affix_rules(examples: Sequence[Collection[tuple[str, Edit]]]) -> Stored:
    """examples: for each group, its distinct words with their edits."""
    tries = [
        dict(_grow("", sorted(pairs), {UNCHANGED: 1.0})) if pairs else {} for pairs in examples
    ]
    nodes = [node for trie in tries for node in trie.values()]
    edits = [entry for node in nodes for entry in node.items()]
    arrays: dict[str, Any] = {
        "group_starts": np.cumsum([0, *map(len, tries)], dtype=np.int32),
        "suffixes": pack_strings(chain.from_iterable(tries)),
        "starts": np.cumsum([0, *map(len, nodes)], dtype=np.int32),
        "cuts": np.array([edit.cut for edit, _ in edits], np.int32),
        "added": pack_strings(edit.added for edit, _ in edits),
        "probabilities": np.array([chance for _, chance in edits], np.float32),
    }
    return Stored("affix_rules", {}, arrays)


def _grow(
    suffix: str, pairs: list[tuple[str, Edit]], shorter: dict[Edit, float]
) -> Iterable[tuple[str, dict[Edit, float]]]:
    """The node for `suffix` and those below it, until the words that end so all agree.

    A node is smoothed with the shorter suffix's (Witten and Bell 1991, method C).
    """
    counts = Counter(edit for _, edit in pairs if edit.cut <= len(suffix))
    weight = max(len(counts), 1)
    mass = Counter({edit: weight * chance for edit, chance in shorter.items()})
    mass.update(counts)
    total = mass.total()
    chances = {
        edit: amount / total
        for edit, amount in mass.most_common(_MOST_EDITS)
        if amount >= _LEAST_PROBABILITY * total
    }
    yield suffix, chances
    if len(counts) == 1 and counts.total() == len(pairs):
        return
    longer = defaultdict(list)
    for word, edit in pairs:
        if len(word) > len(suffix) + 1 and len(suffix) < _LONGEST_SUFFIX:
            longer[word[-len(suffix) - 1 :]].append((word, edit))
    for child, below in longer.items():
        yield from _grow(child, below, chances)
