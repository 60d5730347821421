"""Jitter: normal noise on each label's depth, which makes the labels uncertain.

A row's jitter follows from its key, which is one more hidden input. So whatever draws, stores or redraws hidden inputs
does the same for the jitter, and it takes one column however many labels there are.
"""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._common.checks import check_inputs, check_number

MAX_JITTER_CORRELATION = 0.95  # nearer 1, quadrature over the common term fails
_SCALES = (1e-20, 1e20)  # single precision holds their multiples
_N_QUANTILES = 1 << 16  # a draw's probability is then within 1e-5 of the stated one
_ROUNDING = 1e-6


@dataclass(frozen=True)
class Jitter:
    """Label j holds where `depth_j / scale + sqrt(correlation) u + sqrt(1 - correlation) e_j >= 0`.

    On each row, `u` and every `e_j` are independent standard normal numbers.

    Args:
        scale: the jitter's standard deviation, in units of depth: one number, or one for each label.
        correlation: of any two labels' jitter, from 0 to 0.95; or a matrix with that of each pair.
        size_weights: for a hypothesis that is `labeled_only`, the chance that a draw with one label is kept, then one
            with two, and so on. The others are drawn again.

    Raises:
        ValueError: for an argument outside its range.
    """

    scale: Any
    correlation: Any = 0.0
    size_weights: Any = ()

    def __post_init__(self) -> None:
        scales = tuple(check_number("a jitter's scale", each, *_SCALES) for each in np.atleast_1d(self.scale).tolist())
        object.__setattr__(self, "scale", scales if np.ndim(self.scale) else scales[0])
        object.__setattr__(self, "correlation", _check_correlation(self.correlation))
        weights = tuple(check_number("a size weight", each, 0.01, 1) for each in self.size_weights)
        object.__setattr__(self, "size_weights", weights)

    def check_labels(self, n_labels: int) -> None:
        sized = {"scale": self.scale, "correlation": self.correlation, "size_weights": self.size_weights or None}
        for name, value in sized.items():
            if isinstance(value, tuple) and len(value) != n_labels:
                raise ValueError(f"the jitter's {name} is for {len(value)} labels, but there are {n_labels}")

    def offsets(self, keys: NDArray[np.float64], labels: slice) -> NDArray[np.float32]:
        """Return what is added to the depths of the rows with these keys, as a line for each of a run of labels."""
        from ._jitter_kernel import fill_normals

        is_matrix = isinstance(self.correlation, tuple)
        normals = np.empty((1 + (len(self.correlation) if is_matrix else labels.stop), len(keys)), np.float32)
        fill_normals(np.array(keys, np.float64).view(np.uint64), _quantiles(), normals)
        common = normals[0]
        own = normals[1:]
        if is_matrix:
            offsets = (self._root[labels] @ own).astype(np.float32)
        else:
            offsets = own[labels]
            offsets *= np.float32(np.sqrt(1 - self.correlation))
            offsets += np.float32(np.sqrt(self.correlation)) * common
        offsets *= np.array(self.scale[labels] if np.ndim(self.scale) else [self.scale], np.float32)[:, None]
        return offsets

    @cached_property
    def _root(self) -> NDArray[np.float64]:
        values, vectors = np.linalg.eigh(self.correlation)
        return vectors * np.sqrt(np.where(values > 1e-9, values, 0)) @ vectors.T


def _check_correlation(value: Any) -> float | tuple[tuple[float, ...], ...]:
    name = "a jitter's correlation"
    if not np.ndim(value):
        return check_number(name, value, 0, MAX_JITTER_CORRELATION)
    matrix = check_inputs(name, value)
    is_symmetric = matrix.shape == matrix.T.shape and np.allclose(matrix, matrix.T)
    if not (is_symmetric and np.allclose(matrix.diagonal(), 1) and np.linalg.eigvalsh(matrix)[0] > -_ROUNDING):
        raise ValueError(f"{name}, as a matrix, must be symmetric and positive semidefinite, with ones on its diagonal")
    return tuple(map(tuple, matrix.tolist()))


@cache
def _quantiles() -> NDArray[np.float32]:
    from scipy.special import ndtri

    return ndtri((np.arange(_N_QUANTILES) + 0.5) / _N_QUANTILES).astype(np.float32)
