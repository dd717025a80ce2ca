"""Regularised linear models for the checker's rebuild."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit, log_softmax, softmax

Array = NDArray[Any]


def _minimise(loss: Callable[[Array], tuple[float, Array]], size: int, steps: int) -> Array:
    found = minimize(loss, np.zeros(size), jac=True, method="L-BFGS-B", options={"maxiter": steps})
    return np.asarray(found.x)


def fit_softmax(inputs: Array, targets: Array, penalty: float = 0.05) -> Callable[[Array], Array]:
    """A classifier of dense inputs [item, feature], from their classes' shares [item, class]."""
    centre, shares = inputs.mean(axis=0), targets.astype(np.float32)
    centred = inputs - centre
    base = np.log(shares.mean(axis=0) + 1e-9)

    def loss(flat: Array) -> tuple[float, Array]:
        weights = flat.reshape(inputs.shape[1], -1).astype(np.float32)
        logs = log_softmax(centred @ weights + base, axis=1)
        gradient = centred.T @ (np.exp(logs) - shares) + penalty * weights
        return penalty * flat @ flat / 2 - (shares * logs).sum(dtype=float), gradient.ravel()

    weights = _minimise(loss, inputs.shape[1] * shares.shape[1], 40).reshape(inputs.shape[1], -1)
    return lambda new: np.asarray(softmax((new - centre) @ weights + base, axis=1))


def fit_logistic(inputs: Any, labels: Array, penalty: float) -> Array:
    """The weights of a logistic regression on a sparse matrix [item, feature]."""

    def loss(weights: Array) -> tuple[float, Array]:
        logits = inputs @ weights
        total = (np.logaddexp(0, logits) - labels * logits).sum()
        gradient = inputs.T @ (expit(logits) - labels) + penalty * weights
        return total + penalty * weights @ weights / 2, gradient

    return _minimise(loss, inputs.shape[1], 150)
