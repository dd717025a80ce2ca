"""The estimator that counts: the textbook model, or smoothed as in TnT (Brants 2000)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...errors import SpacyHmmError
from ...storage import pack_strings
from ...words import BOUNDARY, lower_case
from ..labels import TaggedText, common_words, label_set, likeliest_labels
from ..lattice import Floats
from ..tagging import TagModel, stored_tagger
from .emissions import LONGEST_SUFFIX, suffix_of

Longs = NDArray[np.int64]

# Words seen at most this often stand in for unknown ones.
_RARE_COUNT = 10
# How many sightings a shorter suffix's distribution is worth beside a suffix's own counts...
_SUFFIX_PRIOR = 5.0
# ...and a word's suffix beside the word's.
_WORD_PRIOR = 0.5
_MOST_GUESSES = 16
_LEAST_GUESS = 1e-3
# Past this many cells, the rarest pairs of labels predict as their last label does alone.
_MOST_TRANSITIONS = 1 << 21
_MOST_UNSMOOTHED_TRANSITIONS = 1 << 25
_UNKNOWN = -1


class _Table(NamedTuple):
    """A sparse matrix [row, state], sorted by row."""

    rows: Longs
    states: Longs
    values: Floats

    @classmethod
    def summed(cls, rows: Longs, states: Longs, values: Floats) -> "_Table":
        codes, places = np.unique(rows << 16 | states, return_inverse=True)
        return cls(codes >> 16, codes & 0xFFFF, np.bincount(places, values))  # type: ignore[arg-type]

    def totals(self) -> Floats:
        """[entry] the sum of the entry's row."""
        return np.bincount(self.rows, self.values)[self.rows]  # type: ignore[return-value]

    def select(self, which: NDArray[Any]) -> "_Table":
        return _Table(*(column[which] for column in self))

    def best(self, most: int) -> "_Table":
        ranked = self.select(np.lexsort((-self.values, self.rows)))
        ranks = np.arange(len(self.rows)) - np.searchsorted(ranked.rows, ranked.rows)
        return ranked.select(ranks < most)

    def smoothed(self, prior: "_Table", prior_rows: Longs, weight: float) -> "_Table":
        """Distributions from these counts and `weight` sightings of row `prior_rows[row]`."""
        starts, ends = np.searchsorted(prior.rows, [prior_rows, prior_rows + 1])
        sizes = ends - starts
        entries = np.repeat(ends - np.cumsum(sizes), sizes) + np.arange(sizes.sum())
        rows = np.repeat(np.arange(len(sizes)), sizes)
        borrowed = (rows, prior.states[entries], weight * prior.values[entries])
        columns: list[Any] = [np.concatenate(pair) for pair in zip(self, borrowed, strict=True)]
        both = _Table.summed(*columns)
        shares = both.values / both.totals()
        # What was seen stays possible, however rare.
        return both._replace(values=shares).select((both.values >= 1) | (shares > _LEAST_GUESS))


def _numbered(keys: Sequence[str]) -> tuple[list[str], Longs]:
    numbers: dict[str, int] = {}
    numbered = [numbers.setdefault(key, len(numbers)) for key in keys]
    return list(numbers), np.array(numbered, np.int64)


def _joined(tables: list[_Table]) -> _Table:
    """One table under the other."""
    offsets = np.cumsum([0, *(table.rows[-1] + 1 for table in tables[:-1])])
    moved = [t._replace(rows=t.rows + offset) for t, offset in zip(tables, offsets, strict=True)]
    return _Table(*map(np.concatenate, zip(*moved, strict=True)))


def _smoothed_lexicon(words: list[str], counts: _Table) -> tuple[list[str], _Table]:
    """P(state | word), then P(state | suffix), then P(state | any rare word).

    Each suffix is smoothed towards the next shorter one, and each word towards its longest suffix.
    """
    totals = counts.totals()
    rare = counts.select(totals <= max(_RARE_COUNT, totals.min()))
    rare = rare._replace(values=rare.values / rare.totals())
    anything = _Table.summed(rare.rows * 0, rare.states, rare.values)
    anything = level = anything._replace(values=anything.values / anything.totals())
    suffixes: list[str] = []
    levels = []
    # Each word's row in the last level, and in all levels, where -1 is for any word.
    parents, longest = np.zeros(len(words), np.int64), np.full(len(words), -1)
    alive = np.unique(rare.rows)
    for length in range(LONGEST_SUFFIX + 1):
        alive = alive[[len(words[row]) >= length for row in alive.tolist()]]
        names, numbers = _numbered([suffix_of(words[row], length) for row in alive.tolist()])
        shared = np.bincount(numbers) > (length > 2)
        alive, numbers = alive[shared[numbers]], (np.cumsum(shared) - 1)[numbers[shared[numbers]]]
        if not len(alive):
            break
        prior_rows = np.zeros(shared.sum(), np.int64)
        prior_rows[numbers], parents[alive] = parents[alive], numbers
        longest[alive] = len(suffixes) + numbers
        rare = rare.select(np.isin(rare.rows, alive))
        seen = _Table.summed(parents[rare.rows], rare.states, rare.values)
        level = seen.smoothed(level, prior_rows, _SUFFIX_PRIOR).best(_MOST_GUESSES)
        levels.append(level)
        suffixes += [name for name, kept in zip(names, shared.tolist(), strict=True) if kept]
    guesses = _joined([*levels, anything.best(_MOST_GUESSES)])
    return suffixes, _joined([counts.smoothed(guesses, longest, _WORD_PRIOR), guesses])


def _ratio(counts: NDArray[Any], totals: NDArray[Any]) -> Floats:
    return counts / np.maximum(totals, 1)  # type: ignore[no-any-return]


def _transitions(states: Longs, count: int, ngram: int, smoothing: bool) -> dict[str, NDArray[Any]]:
    """P(state | the one or two before). A sentence starts from two boundaries."""
    last, now = states[:-1], states[1:]
    first = np.where(last == BOUNDARY, BOUNDARY, np.roll(last, 1))
    seen = (last != _UNKNOWN) & (now != _UNKNOWN)
    unigrams = np.bincount(now[now != _UNKNOWN], minlength=count)
    bigrams = np.bincount((now * count + last)[seen], minlength=count**2).reshape(count, count)
    seen &= first != _UNKNOWN
    codes, trigrams = np.unique(((first * count + last) * count + now)[seen], return_counts=True)
    pairs, pair_of = np.unique(codes // count, return_inverse=True)
    pair_totals, lasts, nows = np.bincount(pair_of, trigrams), codes // count % count, codes % count
    last_totals = bigrams.sum(axis=0)

    weights = np.eye(ngram)[-1]
    if smoothing:
        # Deleted interpolation: each n-gram votes for the order that predicts it best without it.
        held_out = [
            _ratio(unigrams[nows] - 1, unigrams.sum() - 1),
            _ratio(bigrams[nows, lasts] - 1, last_totals[lasts] - 1),
            _ratio(trigrams - 1, pair_totals[pair_of] - 1),
        ]
        votes = np.bincount(np.argmax(held_out[:ngram], axis=0), trigrams, ngram) + 1
        weights = votes / votes.sum()
    table = weights[0] * _ratio(unigrams + 1, unigrams.sum() + count)[:, None]
    table = table + weights[1] * _ratio(bigrams, last_totals)
    arrays = {}
    if ngram == 3:
        room = (_MOST_TRANSITIONS if smoothing else _MOST_UNSMOOTHED_TRANSITIONS) // count
        if not smoothing and len(pairs) > room:
            raise SpacyHmmError(
                f"An unsmoothed trigram model of {count:,} labels and {len(pairs):,} pairs of them "
                "is too large. Set smoothing=true or ngram=2."
            )
        kept = np.argsort(-pair_totals, kind="stable")[:room]
        pair_states = np.tile(np.arange(count, dtype=np.int32), (count, 1))
        pair_states.flat[pairs[kept]] = count + np.arange(len(kept))
        pair_states[:, BOUNDARY] = pair_states[BOUNDARY, BOUNDARY]
        table = np.hstack([table, table[:, pairs[kept] % count]])
        columns = pair_states.flat[pairs][pair_of]
        table[nows, columns] += weights[2] * trigrams / pair_totals[pair_of] * (columns >= count)
        arrays["pair_states"] = pair_states
    totals = table.sum(axis=0)
    return {"transitions": np.log(table / np.where(totals, totals, 1)), **arrays}


@dataclass(frozen=True)
class Counted:
    """ngram: 1 gives each word its commonest label; 2 and 3 also look at the labels before.

    smoothing: if false, probabilities are plain ratios of counts and letter case is ignored.
    """

    ngram: int = 3
    smoothing: bool = True

    def __post_init__(self) -> None:
        if self.ngram not in (1, 2, 3):
            raise SpacyHmmError(
                f"ngram is {self.ngram!r}. Give 1 (commonest tag), 2 (bigram) or 3 (trigram)."
            )

    @np.errstate(divide="ignore")
    def __call__(self, text: TaggedText, base: TagModel | None = None) -> TagModel:
        if base is not None:
            raise SpacyHmmError(
                "Counted cannot fine-tune base. Use Discriminative, or leave out base and train "
                "on the old and new examples together."
            )
        labels = label_set(text)
        states = likeliest_labels(text, labels).astype(np.int64)
        labelled = states > 0
        states[~labelled & (text.sequence != BOUNDARY)] = _UNKNOWN
        rows, row_of = np.unique(text.sequence[labelled], return_inverse=True)
        spelled = [text.words[row] for row in rows.tolist()]
        words, numbers = _numbered(spelled if self.smoothing else [*map(lower_case, spelled)])
        if self.smoothing and self.ngram > 1:
            # Capitalised words get states of their own, as they keep other company.
            capitalised = np.array([word[:1].isupper() for word in spelled])[row_of]
            used, split = np.unique(2 * states[labelled] + capitalised, return_inverse=True)
            labels, states[labelled] = [labels[0], *(labels[i // 2] for i in used)], split + 1
        counts = _Table.summed(numbers[row_of], states[labelled], np.ones(len(row_of)))
        state_counts = np.bincount(states[labelled], minlength=len(labels))

        if self.smoothing:
            suffixes, lexicon = _smoothed_lexicon(words, counts)
        else:
            impossible = _Table(np.array([0]), counts.states[:1], np.zeros(1))
            shares = counts._replace(values=counts.values / counts.totals())
            suffixes, lexicon = [], _joined([shares, impossible])
        scores = np.log(lexicon.values)
        if self.ngram == 1:
            arrays = {"transitions": np.zeros((len(labels), len(labels)))}
        else:
            # Bayes' rule gives P(word | state). An unknown word counts as seen once.
            sightings = np.bincount(counts.rows, counts.values, lexicon.rows[-1] + 1).clip(1)
            scores += np.log(sightings[lexicon.rows] / state_counts[lexicon.states])
            arrays = _transitions(states, len(labels), self.ngram, self.smoothing)
        starts = np.searchsorted(lexicon.rows, np.arange(lexicon.rows[-1] + 2))
        arrays |= {
            "common_words": pack_strings(common_words(text.words, text.sequence)),
            "words": pack_strings(words),
            "suffixes": pack_strings(suffixes),
            "row_starts": starts.astype(np.int32),
            "entry_labels": lexicon.states.astype(np.uint16),
            "entry_scores": scores,
        }
        return TagModel(stored_tagger("counts", labels, arrays, folds_dotted_i=True))
