"""Learns abbreviations and sentence openers from text without boundaries.

The idea is Punkt's (Kiss and Strunk 2006). After a true full stop comes the usual mix of first
words. A period that is followed by openers less often than that, and by numbers, names or lower
case more often, belongs to an abbreviation.
"""

import numpy as np
from numpy.typing import NDArray

from .gaps import ABBREVIATED, FULL_STOP, TRAILING_OFF, Text, open_gaps
from .traits import (
    BEFORE_NAME,
    BEFORE_OPENER,
    CAPITALS,
    INITIAL,
    LABEL,
    LOWER,
    OPENER,
    USAGE,
    WORD,
    usage_keys,
)

Floats = NDArray[np.float64]

_MOST_STEPS = 20


def _steps(log_ratio: Floats) -> Floats:
    return np.rint(2 * log_ratio).clip(0, _MOST_STEPS)


def _odds_steps(hits: Floats, total: Floats, usual: float) -> Floats:
    """OPENER at even odds, and never 0. A rare word stays near the `usual` share."""
    odds = (hits + usual) / (np.maximum(total - hits, 0) + 1 - usual)
    return _steps(np.log(odds) + OPENER / 2).clip(min=1)


def learn_usage(text: Text, least_count: int) -> tuple[NDArray[np.uint32], NDArray[np.uint8]]:
    """The ascending keys of the words that occur this often, and their USAGE as bytes."""
    keys, word_of_row = np.unique(usage_keys(text.traits), return_inverse=True)

    def count(tokens: NDArray[np.integer]) -> Floats:
        return np.bincount(word_of_row[text.rows[tokens]], minlength=len(keys)).astype(float)

    word_tokens = np.flatnonzero((text.traits["role"] == WORD)[text.rows])
    gaps = open_gaps(text)
    gaps = gaps[(gaps["ending"] >= ABBREVIATED) & (gaps["ending"] != TRAILING_OFF)]
    is_item = (gaps["words"] == 1) & (text.traits["case"][text.rows[gaps["left"]]] == LABEL)
    periods = gaps[(gaps["ending"] <= FULL_STOP) & ~is_item]
    # A document's first word may start a heading, and its last may end one, so neither counts.
    edges = np.searchsorted(word_tokens, text.doc_starts)
    edges = edges[np.flatnonzero(np.diff(edges, append=-1))]
    total = count(word_tokens)
    firsts, lasts = count(word_tokens[edges[:-1]]), count(word_tokens[edges[1:] - 1])

    usage = np.zeros(len(keys), USAGE)
    opened = count(gaps["right"][gaps["ending"] >= FULL_STOP])
    usage["opens"] = _odds_steps(opened + firsts, total, 0.1)
    usage["ends"] = _odds_steps(count(gaps["left"]), total - lasts, 0.05)
    lower_keys = keys & ~np.uint32(CAPITALS) | LOWER
    lower = np.searchsorted(keys, lower_keys).clip(max=len(keys) - 1)
    in_lower = total[lower] * (keys[lower] == lower_keys) * (keys & CAPITALS >= INITIAL)
    usage["lowered"] = _odds_steps(in_lower, in_lower + total, 0.3)

    followers = periods["follower"].copy()
    is_opener = usage["opens"][word_of_row[text.rows[periods["right"]]]] >= OPENER
    followers[is_opener & (followers == BEFORE_NAME)] = BEFORE_OPENER
    seen = np.stack([count(periods["left"][followers == c]) for c in range(BEFORE_OPENER + 1)], 1)
    after_stop = 1 + np.bincount(followers[periods["ending"] == FULL_STOP], minlength=len(seen.T))
    usual = after_stop / after_stop.sum()
    full_stops = np.minimum(seen[:, BEFORE_OPENER] / usual[BEFORE_OPENER], seen.sum(1))
    usage["abbreviates"] = _steps(np.log((seen.sum(1) + 2) / (full_stops + 2)))
    expected = (full_stops[:, None] + 1) * usual
    # An abbreviation that was only met before numbers may come before anything else too.
    spare = np.maximum(seen.sum(1) - 3 * (full_stops + 1), 0)[:, None] / 10
    usage["runs_on"] = _steps(np.log((seen + spare + 0.3) / (expected + 0.3)))[:, :BEFORE_OPENER]

    listed = total >= least_count
    return keys[listed], usage[listed].view(np.uint8).reshape(-1, USAGE.itemsize)
