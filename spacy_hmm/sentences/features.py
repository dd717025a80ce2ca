"""The log odds that a sentence ends in a gap: a prior by rule, and the features that correct it."""

import numpy as np
from numpy.typing import NDArray

from ..kernels.compiled import subkernel
from ..kernels.hashing import mix
from .gaps import (
    ABBREVIATED,
    CONTINUED,
    ENCLOSED,
    FULL_LINE,
    FULL_STOP,
    SAME_LINE,
    SURE_ABBREVIATION,
    UNMARKED,
)
from .traits import (
    BEFORE_LOWER,
    BEFORE_NAME,
    BULLET,
    CLOSER,
    INITIAL,
    LABEL,
    LOWER,
    PERIOD,
    Traits,
)

FEATURES = 31

Number = int | np.integer


@subkernel
def prior(traits: Traits, rows: NDArray[np.int32], gap: np.void) -> float:
    """In nats, by the marks. This alone splits a language that has no tables."""
    ending = gap["ending"]
    if ending == UNMARKED:
        return -4.0
    if ending == CONTINUED:
        return -6.0
    if ending >= ENCLOSED:
        return -3.0 if traits[rows[gap["right"]]]["case"] == LOWER else 3.0
    if ending == FULL_STOP and gap["words"] == 1 and traits[rows[gap["left"]]]["case"] == LABEL:
        return -3.0
    return (-2.0 if ending == ABBREVIATED else 3.0) - 0.75 * float(gap["runs_on"])


@subkernel
def layout_odds(traits: Traits, rows: NDArray[np.int32], gap: np.void) -> float:
    """What a line break adds, in nats. Treebanks have none to learn from."""
    if gap["line"] == SAME_LINE:
        return 0.0
    right = traits[rows[gap["right"]]]
    if traits[rows[gap["cut"]]]["role"] == BULLET:
        return 20.0
    if right["case"] == LABEL and (gap["later"] == PERIOD or gap["later"] == CLOSER):
        return 6.0 if gap["line"] == FULL_LINE else 20.0
    if right["case"] < INITIAL:
        return 0.0
    if gap["line"] == FULL_LINE or gap["ending"] == ABBREVIATED:
        return 2.0
    may_be_prose = traits[rows[gap["left"]]]["case"] == LOWER and gap["follower"] == BEFORE_NAME
    return 4.0 if may_be_prose else 6.0


@subkernel
def _join(first: Number, second: Number, third: Number = 0, fourth: Number = 0) -> np.uint64:
    return mix(mix(first, second), np.uint64(third) << np.uint64(32) | np.uint64(fourth))


@subkernel
def hash_features(
    traits: Traits, rows: NDArray[np.int32], gap: np.void, out: NDArray[np.uint64]
) -> None:
    """Fill in `out` [FEATURES]. Stored weights depend on the order and on the exact values."""
    before, left = traits[rows[gap["before"]]], traits[rows[gap["left"]]]
    right, after = traits[rows[gap["right"]]], traits[rows[gap["after"]]]
    first = traits[rows[gap["first"]]]
    ending, case = gap["ending"], right["case"]
    # What was learned of full stops should not bear on the period of an abbreviation.
    is_abbreviation = ending == ABBREVIATED or gap["runs_on"] >= SURE_ABBREVIATION
    marks, roles = gap["closing"] + is_abbreviation, gap["roles"] + is_abbreviation
    follower = gap["follower"]
    words = min(gap["words"], 4) + (gap["words"] > 7) + (gap["words"] > 14)

    out[0] = _join(marks, gap["opening"], case, gap["is_spaced"])
    out[1] = _join(roles, ending, follower, gap["is_spaced"])
    out[2] = _join(roles, left["shape"], case)
    out[3] = _join(roles, right["shape"], gap["later"], after["case"])
    out[4] = _join(roles, gap["is_quoted"], gap["is_bracketed"], case)
    out[5] = _join(roles, words, left["case"], case)
    out[6] = _join(roles, first["case"], case)
    out[7] = _join(mix(roles, gap["earlier"]), before["case"], left["case"], case)
    # How the words are used elsewhere.
    out[8] = _join(roles, right["opens"], case)
    out[9] = _join(roles, right["lowered"] // 2, case, after["case"])
    out[10] = _join(roles, left["ends"], left["case"])
    out[11] = _join(roles, left["ends"] // 3, right["opens"] // 3, left["case"])
    out[12] = _join(roles, left["abbreviates"], follower)
    out[13] = _join(roles, max(gap["runs_on"], 0), gap["runs_on"] < 0, follower == BEFORE_LOWER)
    out[14] = _join(roles, right["opens"] // 3, after["case"], left["case"])
    # The words themselves.
    out[15] = _join(roles, left["key"], left["case"])
    out[16] = _join(roles, left["key"], follower)
    out[17] = _join(roles, right["key"], case)
    out[18] = _join(roles, left["key"], before["key"])
    out[19] = _join(roles, right["key"], after["key"], after["case"])
    out[20] = _join(roles, after["key"], case)
    out[21] = _join(roles, before["key"], left["case"])
    out[22] = _join(roles, first["key"], min(words, 4))
    out[23] = _join(roles, left["suffix"], left["case"])
    out[24] = _join(roles, left["key"], right["key"])
    out[25] = _join(ending, follower, gap["opening"])
    out[26] = _join(roles, left["shape"], left["ends"] // 3, follower)
    out[27] = _join(mix(roles, gap["opening"]), before["shape"], left["shape"], right["shape"])
    out[28] = _join(roles, left["lowered"] // 4, right["lowered"] // 4, mix(words, left["case"]))
    out[29] = _join(mix(roles, gap["later"]), after["lowered"] // 4, after["opens"] // 4, case)
    letters = min(left["length"] - (left["period"] > 0), 7)
    out[30] = _join(roles, letters, left["case"], follower)
    for feature in range(FEATURES):
        out[feature] = mix(out[feature], feature)
