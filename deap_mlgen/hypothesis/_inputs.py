"""Input rows, laid out for the kernels."""

import hashlib
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._common.checks import LABEL_DTYPE, check_inputs


class Extent(NamedTuple):
    """Where the rows lie, in each input."""

    centre: np.ndarray
    deviations: np.ndarray
    lows: np.ndarray
    highs: np.ndarray
    n_needed: int = 0  # the first inputs, which a shape that is drawn on them must really depend on

    def of(self, columns: np.ndarray) -> "Extent":
        return Extent(self.centre[columns], self.deviations[columns], self.lows[columns], self.highs[columns])


class Inputs:
    """A private copy of one or more splits. `rows` has a line for each input, so that kernels vectorise over rows.

    A label takes one bit for each row. Every split starts a new 64-bit word, at `bounds`, and `real_rows` has a bit
    for each row that is not padding.
    """

    def __init__(self, splits: Sequence[np.ndarray]) -> None:
        self.n_features: int = splits[0].shape[1]
        self.n_rows = np.array([len(split) for split in splits], dtype=np.int64)
        self.bounds = np.concatenate([[0], np.cumsum(-(-self.n_rows // 64))])
        cells = np.zeros(self.n_features * 64 * self.bounds[-1] + 8)
        first = -cells.ctypes.data % 64 // 8  # a vector that straddles two cache lines takes twice as long to load
        self.rows = cells[first : len(cells) - 8 + first].reshape(self.n_features, 64 * self.bounds[-1])
        for place, split in zip(self.splits, splits, strict=True):
            place[:] = split.T
        self.real_rows = self.pack([np.ones((len(split), 1), dtype=bool) for split in splits])[0]

    @cached_property
    def digest(self) -> str:
        """Names these very rows, in any process."""
        digest = hashlib.sha256(f"{self.n_features} {self.n_rows.tolist()}".encode())
        digest.update(self.rows.data)
        return digest.hexdigest()[:32]

    @cached_property
    def tag(self) -> bytes:
        """The same in two words, which a shape keeps in front of the column that it remembers."""
        return bytes.fromhex(self.digest)

    @property
    def splits(self) -> list[np.ndarray]:
        """The part of `rows` that each split fills."""
        return [self.rows[:, 64 * first : 64 * first + n] for first, n in zip(self.bounds, self.n_rows, strict=False)]

    @cached_property
    def moments(self) -> tuple[np.ndarray, np.ndarray]:
        """Each input's mean and standard deviation."""
        lines = (np.concatenate(parts) for parts in zip(*self.splits, strict=True))
        means, deviations = zip(*((line.mean(), line.std()) for line in lines), strict=True)
        return np.array(means), np.array(deviations)

    @cached_property
    def extent(self) -> Extent:
        lows, highs = zip(*((split.min(axis=1), split.max(axis=1)) for split in self.splits), strict=True)
        return Extent(*self.moments, np.min(lows, axis=0), np.max(highs, axis=0))

    @cached_property
    def places(self) -> np.ndarray:
        """Where the rows that are not padding are."""
        return np.flatnonzero(np.unpackbits(self.real_rows.view(np.uint8), bitorder="little"))

    @cached_property
    def matrix(self) -> np.ndarray:
        """Those rows, as a user's shape takes them."""
        matrix = self.rows.T[self.places]
        matrix.flags.writeable = False
        return matrix

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in ("places", "matrix")}

    def pack(self, labels: Sequence[np.ndarray]) -> np.ndarray:
        """Turn a label matrix for each split into a bitset for each label."""
        packed = np.zeros((labels[0].shape[1], self.bounds[-1] * 8), dtype=np.uint8)
        for matrix, first in zip(labels, self.bounds, strict=False):
            octets = np.packbits(matrix.T, axis=1, bitorder="little")
            packed[:, first * 8 : first * 8 + octets.shape[1]] = octets
        return packed.view("<u8")

    def unpack(self, columns: np.ndarray, split: int = 0, most_rows: int | None = None) -> np.ndarray:
        """Turn a bitset for each label into the label matrix of one split, or of its first rows."""
        n_rows = min(self.n_rows[split], most_rows or self.n_rows[split])
        return unpack_bits(columns[:, self.bounds[split] : self.bounds[split + 1]], n_rows)


def unpack_bits(columns: NDArray[np.uint64], n_rows: int) -> NDArray[np.int32]:
    """Turn a bitset for each label into a label matrix."""
    lines = np.unpackbits(np.ascontiguousarray(columns).view(np.uint8), axis=1, count=n_rows, bitorder="little")
    return lines.T.astype(LABEL_DTYPE, order="C")


def check_width(X: ArrayLike, n_features: int) -> NDArray[np.float64]:
    rows = check_inputs("X", X)
    if rows.shape[1] != n_features:
        raise ValueError(f"X must have {n_features} columns, one for each input, got {rows.shape[1]}")
    return rows
