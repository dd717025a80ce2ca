"""Which n-grams a model keeps: count cut-offs, and the lowest ones that meet a size budget."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from ...errors import SpacyHmmError


class Histogram(Counter[int]):
    """How many n-grams have each count."""

    def add(self, counts: NDArray[np.int64]) -> None:
        distinct, sizes = np.unique(counts, return_counts=True)
        self.update(dict(zip(distinct.tolist(), sizes.tolist(), strict=True)))

    def at_least(self, cutoff: int) -> int:
        return sum(size for count, size in self.items() if count >= cutoff)


def cutoffs_by_order(min_counts: int | Sequence[int], order: int) -> list[int]:
    """The least count of each order. The last one given holds for the higher orders too."""
    given = [min_counts] if isinstance(min_counts, int) else list(min_counts)
    if not 1 <= len(given) <= order or given[0] < 1 or given != sorted(given):
        raise SpacyHmmError(
            f"The minimum counts {given} cannot be used. Give at most one for each of the {order} "
            "orders, from 1 up and never falling, such as 1, 2, 2: an n-gram needs its parts."
        )
    return given + given[-1:] * (order - len(given))


def fit_budget(least: list[int], size: Callable[[list[int]], int], max_bytes: int) -> list[int]:
    """The lowest cut-offs at which `size` is within the budget. Higher orders give way first."""

    def cutoffs(step: int) -> list[int]:
        return [max(floor, (step + level) // len(least)) for level, floor in enumerate(least)]

    return cutoffs(bisect_left(range(1 << 62), True, key=lambda i: size(cutoffs(i)) <= max_bytes))
