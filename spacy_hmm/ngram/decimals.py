"""Reading and writing the numbers of ARPA and count files, in kernels."""

import numpy as np
from numpy.typing import NDArray

from ..fields import Spans
from ..kernels.compiled import kernel, subkernel

ZERO, NINE, MINUS, PLUS, POINT = b"09-+."
_LOWER_E, _CASE_BIT = ord("e"), 0x20
_INF = tuple(b"inf")
_DECIMALS = 7
_LARGEST_WRITTEN = 1e9

# The sign, the whole part, the point and the decimals.
MOST_WRITTEN_BYTES = 1 + 10 + 1 + _DECIMALS


@subkernel
def read_digits(text: NDArray[np.uint8], at: int, value: float) -> tuple[int, float]:
    """Append the digits from `at` to `value`. Returns where they end. The text ends in no digit."""
    while ZERO <= text[at] <= NINE:
        value = value * 10 + (text[at] - ZERO)
        at += 1
    return at, value


@subkernel
def _read_sign(text: NDArray[np.uint8], at: int) -> tuple[int, float]:
    if text[at] == MINUS:
        return at + 1, -1.0
    return at + (text[at] == PLUS), 1.0


@subkernel
def _spells_inf(text: NDArray[np.uint8], at: int) -> bool:
    return (text[at] | _CASE_BIT, text[at + 1] | _CASE_BIT, text[at + 2] | _CASE_BIT) == _INF


@subkernel
def _read_decimal(text: NDArray[np.uint8], start: int, end: int) -> float:
    start, sign = _read_sign(text, start)
    if end - start == 3 and _spells_inf(text, start):
        return sign * np.inf
    at, value = read_digits(text, start, 0.0)
    digits, decimals = at - start, 0
    if text[at] == POINT:
        stop, value = read_digits(text, at + 1, value)
        at, decimals = stop, stop - at - 1
    value /= 10.0**decimals
    if text[at] | _CASE_BIT == _LOWER_E:
        start, exponent_sign = _read_sign(text, at + 1)
        at, exponent = read_digits(text, start, 0.0)
        value = value * 10.0 ** (exponent_sign * exponent) if at > start else np.nan
    return sign * value if at == end and digits + decimals else np.nan


@kernel
def _read_decimals(fields: Spans, values: NDArray[np.float32]) -> None:
    for i in range(len(values)):
        values[i] = _read_decimal(fields.text, fields.starts[i], fields.ends[i])


def read_decimals(fields: Spans) -> NDArray[np.float32]:
    """The number in each field of whole lines, or NaN where it holds none."""
    values = np.empty(len(fields.starts), np.float32)
    _read_decimals(fields, values)
    return values


@subkernel
def write_decimal(value: float, text: NDArray[np.uint8], at: int) -> int:
    """Write a finite number at `at`, without trailing zeros. Returns where it ends."""
    units = np.int64(min(abs(np.float64(value)), _LARGEST_WRITTEN) * 10.0**_DECIMALS + 0.5)
    if value < 0 and units:
        text[at] = MINUS
        at += 1
    point = at + 1
    whole = units // 10**_DECIMALS
    while whole >= 10:
        point, whole = point + 1, whole // 10
    end = point + 1 + _DECIMALS
    for place in range(end - 1, at - 1, -1):
        if place == point:
            text[place] = POINT
        else:
            text[place], units = ZERO + units % 10, units // 10
    while text[end - 1] == ZERO:
        end -= 1
    return end - (end - 1 == point)
