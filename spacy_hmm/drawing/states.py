"""The state diagram of a hidden Markov model."""

import cmath
import math
from collections.abc import Mapping
from typing import Any, NamedTuple

from ..errors import SpacyHmmError
from .lettering import printable, shorten
from .picture import Picture, render

MAX_STATES = 24
_LISTED_EMISSIONS = 8

# Pixels. A point is a complex number, so that turning is multiplying.
_RADIUS = 40
_SPACING = 230
_MARGIN = 135
_TURN = cmath.rect(1, 0.35)

Table = Mapping[Any, Mapping[Any, float]]


class _Arrow(NamedTuple):
    """A cubic curve, and where its label goes."""

    points: tuple[complex, complex, complex, complex]
    label_at: complex
    probability: float

    @property
    def head(self) -> list[complex]:
        *_, control, tip = self.points
        back = (control - tip) / abs(control - tip) * 12
        return [tip, tip + back * _TURN, tip + back / _TURN]


class _Row(NamedTuple):
    """A state's line in the table below the diagram."""

    state: Any
    start: float
    emissions: list[tuple[Any, float]]  # the likeliest, with their probabilities
    more: int  # how many others are possible


def draw_states(
    start: Mapping[Any, float],
    transitions: Table,
    emissions: Table,
    end: Mapping[Any, float] | None = None,
) -> Picture:
    """The states in a ring, an arrow for each possible transition, and a table of emissions."""
    states = list(emissions)
    if len(states) > MAX_STATES:
        raise SpacyHmmError(
            f"A diagram of {len(states)} states would be unreadable; the limit is {MAX_STATES}. "
            "Draw the trellis of a sequence instead."
        )
    ring = _SPACING / 2 / math.sin(math.pi / len(states)) if len(states) > 1 else 0
    outward = {s: -cmath.rect(1, 2 * math.pi * i / len(states)) for i, s in enumerate(states)}
    centres = {state: ring * direction for state, direction in outward.items()}
    arrows = [
        _loop(centres[source], outward[source], probability)
        if source == target
        else _curve(centres[source], centres[target], probability)
        for source, row in transitions.items()
        for target, probability in row.items()
        if probability > 0
    ]
    xs, ys = [c.real for c in centres.values()], [c.imag for c in centres.values()]
    above = _MARGIN if len(states) > 2 else _MARGIN / 2
    left, top = min(xs) - _MARGIN, min(ys) - above
    html = render(
        "states",
        left=left,
        top=top,
        width=max(xs) + _MARGIN - left,
        height=max(ys) + above - top,
        radius=_RADIUS,
        nodes=[(state, shorten(printable(str(state)), 10), centres[state]) for state in states],
        arrows=arrows,
        end=end,
        rows=[_row(state, start.get(state, 0.0), emissions[state]) for state in states],
    )
    return Picture(html, "States")


def _curve(source: complex, target: complex, probability: float) -> _Arrow:
    """Bent to one side, so that the arrow back stays apart."""
    along = (target - source) / abs(target - source)
    first, last = source + _RADIUS * along / _TURN, target - _RADIUS * along * _TURN
    bend = -1j * along * 22
    controls = first + (last - first) / 3 + bend, last - (last - first) / 3 + bend
    # The label is a quarter of the way along, since the arrows across the ring meet in the middle.
    quarter = (27 * first + 27 * controls[0] + 9 * controls[1] + last) / 64
    return _Arrow((first, *controls, last), quarter, probability)


def _loop(centre: complex, outward: complex, probability: float) -> _Arrow:
    near, far = _RADIUS * outward, 2.6 * _RADIUS * outward
    offsets = near / _TURN, far / _TURN**1.5, far * _TURN**1.5, near * _TURN
    first, second, third, last = (centre + offset for offset in offsets)
    return _Arrow((first, second, third, last), centre + far * 0.95, probability)


def _row(state: Any, start: float, emissions: Mapping[Any, float]) -> _Row:
    possible = [(symbol, p) for symbol, p in emissions.items() if p > 0]
    listed = sorted(possible, key=lambda item: -item[1])[:_LISTED_EMISSIONS]
    return _Row(state, start, listed, len(possible) - len(listed))
