"""The `noise` setting: what happens to the training and validation labels once the hypothesis is known."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .. import noise as named
from .._common.checks import (
    blaming,
    check_choice,
    check_labels,
    check_number,
    check_returned,
    function_name,
    row_chunks,
)

Noise = float | tuple[float, float] | str | Callable[[np.ndarray, np.random.Generator], Any]


def check_noise(name: str, noise: Any) -> Noise:
    if isinstance(noise, str):
        return check_choice(f"{name}, if it is no number,", noise, named.__all__)
    if callable(noise):
        return function_name(noise) if noise in (named.single_positive, named.by_propensity) else noise
    if not np.iterable(noise):
        return check_number(name, noise, 0, 1)
    if len(rates := tuple(noise)) != 2:
        raise ValueError(f"{name} must be one chance, or the pair of those from 1 to 0 and from 0 to 1, got {noise!r}")
    return check_number(f"{name} from 1 to 0", rates[0], 0, 1), check_number(f"{name} from 0 to 1", rates[1], 0, 1)


def add_noise(Y: np.ndarray, noise: Noise, source: np.random.Generator, *, allow_unlabeled: bool) -> np.ndarray:
    """Return the noisy labels (section 5.2). Unless that is allowed, a row that would lose them all keeps its own."""
    if isinstance(noise, str) or callable(noise):
        function = getattr(named, noise) if isinstance(noise, str) else noise
        with blaming(what := f"the noise function {function_name(function)}"):
            returned = function(Y.copy(), source)
        noisy = check_labels(f"what {what} returns", check_returned(what, returned, Y.shape)).astype(Y.dtype)
    else:
        noisy, (losing, gaining) = Y.copy(), noise if isinstance(noise, tuple) else (noise, noise)
        for rows in row_chunks(*Y.shape):
            noisy[rows] ^= source.random(Y[rows].shape) < np.where(Y[rows], losing, gaining)
    if not allow_unlabeled:
        emptied = ~noisy.any(axis=1)
        noisy[emptied] = Y[emptied]
    return noisy
