"""The `noise` setting: what happens to the training and validation labels once the hypothesis is known."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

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
from .._common.random import seeded_globals, stream

Noise = float | tuple[float, float] | str | Callable[[np.ndarray, np.random.Generator], Any]


def check_noise(name: str, noise: Any) -> Noise:
    if isinstance(noise, str):
        return check_choice(f"{name}, if it is no number,", noise, named.__all__)
    if callable(noise):
        return function_name(noise) if noise in (named.single_positive, named.by_propensity) else noise
    if not np.iterable(noise):
        return check_number(name, noise, 0, 1)
    rates = tuple(noise)
    if len(rates) != 2:
        raise ValueError(f"{name} must be one chance, or the pair of those from 1 to 0 and from 0 to 1, got {noise!r}")
    return check_number(f"{name} from 1 to 0", rates[0], 0, 1), check_number(f"{name} from 0 to 1", rates[1], 0, 1)


def add_noise(clean: Mapping[str, NDArray], noise: Noise, seed: int, *, allow_unlabeled: bool) -> dict[str, NDArray]:
    """Return the noisy labels (section 5.2) of the splits that get any."""
    noisy = {}
    for split in ("train", "validation") if noise else ():
        Y = clean[split]
        with seeded_globals(seed, "noise", split):  # a user's function may draw from them
            noisy[split] = _observed(Y, noise, stream(seed, "flips", split)) if len(Y) else Y.copy()
        if not allow_unlabeled:  # a row that would lose all its labels keeps them
            emptied = ~noisy[split].any(axis=1)
            noisy[split][emptied] = Y[emptied]
    return noisy


def _observed(Y: NDArray, noise: Noise, rng: np.random.Generator) -> NDArray:
    if isinstance(noise, str) or callable(noise):
        function = getattr(named, noise) if isinstance(noise, str) else noise
        what = f"the noise function {function_name(function)}"
        with blaming(what):
            returned = function(Y.copy(), rng)
        return check_labels(f"what {what} returns", check_returned(what, returned, Y.shape)).astype(Y.dtype)
    losing, gaining = noise if isinstance(noise, tuple) else (noise, noise)
    noisy = Y.copy()
    for rows in row_chunks(*Y.shape):
        noisy[rows] ^= rng.random(Y[rows].shape) < np.where(Y[rows], losing, gaining)
    return noisy
