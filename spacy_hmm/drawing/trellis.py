"""The trellis: a column of states for each observation, with the n-best paths through them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import Any, NamedTuple

from .lettering import display_width, is_right_to_left, printable, shorten
from .picture import Picture, render

_LISTED_STATES = 5  # up to this many states, every column shows them all, in one order
_LEAST_POSTERIOR = 0.02
_LONGEST_LABEL = 22
_LONGEST_LISTED_PATH = 12

# Pixels.
_STRIP_WIDTH = 920
_CHARACTER = 7.6
_PADDING = 14
_GAP = 22
_HEADING = 30
_ROW = 44


class Route(NamedTuple):
    """A path through the trellis, and its probability given the observations."""

    states: Sequence[Any]
    probability: float


@dataclass(frozen=True)
class _Column:
    position: int
    observation: Any
    posteriors: dict[Any, float]  # of the states shown, from the top
    width: float

    def y(self, state: Any) -> float:
        return _HEADING + _ROW * (list(self.posteriors).index(state) + 0.5)


def draw_trellis(
    observations: Sequence[Any], posteriors: Sequence[Mapping[Any, float]], routes: Sequence[Route]
) -> Picture:
    """Draw `routes`, best first, over each position's likely states. Long sequences wrap."""
    # A state whose posterior is not given is too unlikely to count, but a route may still take it.
    states = list(dict.fromkeys(chain(*posteriors, *(route.states for route in routes))))
    lists_all = len(states) <= _LISTED_STATES and all(len(c) == len(states) for c in posteriors)
    columns = []
    for position, (observation, column) in enumerate(zip(observations, posteriors, strict=True)):
        shown = states
        if not lists_all:
            likely = sorted(column, key=column.__getitem__, reverse=True)[:_LISTED_STATES]
            shown = [route.states[position] for route in routes]
            shown += [state for state in likely if column[state] >= _LEAST_POSTERIOR]
        letters = max(display_width(_label(text)) for text in [observation, *shown, "100%"])
        width = letters * _CHARACTER + _PADDING + _GAP
        columns.append(_Column(position, observation, {s: column.get(s, 0) for s in shown}, width))
    mirrored = is_right_to_left("".join(map(str, observations)))
    html = render(
        "trellis",
        strips=[_strip(strip, columns, routes, mirrored) for strip in _wrap(columns)],
        routes=[(route.probability, _describe(route, routes[0], observations)) for route in routes],
        direction="rtl" if mirrored else "ltr",
        label=_label,
        exact=lists_all,
    )
    return Picture(html, "Trellis")


def _label(name: object) -> str:
    return shorten(printable(str(name)), _LONGEST_LABEL)


def _wrap(columns: list[_Column]) -> Iterator[list[_Column]]:
    strip: list[_Column] = []
    for column in columns:
        if sum(other.width for other in strip) + column.width > _STRIP_WIDTH:
            yield strip
            strip = []
        strip.append(column)
    if strip:
        yield strip


def _strip(
    strip: list[_Column], columns: list[_Column], routes: Sequence[Route], mirrored: bool
) -> dict[str, object]:
    width = sum(column.width for column in strip)
    centres, left = [], 0.0
    for column in strip:
        centres.append(width - left - column.width / 2 if mirrored else left + column.width / 2)
        left += column.width
    forward = -1 if mirrored else 1
    # Each step is drawn once, in the colour of the best route that takes it.
    steps: dict[tuple[float, float, float, float], int] = {}
    for rank, route in enumerate(routes):
        points = []
        for column, x in zip(strip, centres, strict=True):
            y, reach = column.y(route.states[column.position]), forward * (column.width - _GAP) / 2
            points += [(x - reach, y), (x + reach, y)]
        # A path that goes on in another strip runs to the edge of this one.
        before = points[0][0] - forward * _GAP / 2 * (strip[0] is not columns[0]), points[0][1]
        after = points[-1][0] + forward * _GAP / 2 * (strip[-1] is not columns[-1]), points[-1][1]
        # Every other stretch lies inside a state's box.
        for start, end in list(pairwise([before, *points, after]))[::2]:
            steps.setdefault((*start, *end), rank)
    return {
        "width": width,
        "height": _HEADING + _ROW * max(len(column.posteriors) for column in strip),
        "columns": list(zip(strip, centres, strict=True)),
        "steps": list(reversed(steps.items())),
        "best": routes[0].states if routes else None,
        "gap": _GAP,
    }


def _describe(route: Route, best: Route, observations: Sequence[Any]) -> list[tuple[str, Any]]:
    """The best route's states if they are few, and where another route leaves it."""
    if route is best:
        return [("", state) for state in best.states if len(best.states) <= _LONGEST_LISTED_PATH]
    steps = zip(observations, route.states, best.states, strict=True)
    return [(_label(word), state) for word, state, best_state in steps if state != best_state]
