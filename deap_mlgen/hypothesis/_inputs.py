"""Input rows, laid out for the kernels."""

import hashlib
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from .._checks import LABEL_DTYPE


class Inputs:
    """A private copy of one or more splits. `rows` has a line for each input, so that kernels vectorise over rows.

    A label takes one bit for each row. Every split starts a new 64-bit word, at `bounds`, and `real_rows` has a bit
    for each row that is not padding.
    """

    def __init__(self, splits: Sequence[np.ndarray]) -> None:
        self.n_features: int = splits[0].shape[1]
        self.n_rows = np.array([len(split) for split in splits], dtype=np.int64)
        self.bounds = np.concatenate([[0], np.cumsum(-(-self.n_rows // 64))])
        self.rows = np.zeros((self.n_features, 64 * self.bounds[-1]))
        for place, split in zip(self.splits, splits, strict=True):
            place[:] = split.T
        self.real_rows = self.pack([np.ones((len(split), 1), dtype=bool) for split in splits])[0]

    @cached_property
    def digest(self) -> str:
        """Names these very rows, in any process."""
        digest = hashlib.sha256(f"{self.n_features} {self.n_rows.tolist()}".encode())
        digest.update(self.rows.data)
        return digest.hexdigest()[:32]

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

    def pack(self, labels: Sequence[np.ndarray]) -> np.ndarray:
        """Turn a label matrix for each split into a bitset for each label."""
        packed = np.zeros((labels[0].shape[1], self.bounds[-1] * 8), dtype=np.uint8)
        for matrix, first in zip(labels, self.bounds, strict=False):
            octets = np.packbits(matrix.T, axis=1, bitorder="little")
            packed[:, first * 8 : first * 8 + octets.shape[1]] = octets
        return packed.view("<u8")

    def unpack(self, columns: np.ndarray, split: int = 0) -> np.ndarray:
        """Turn a bitset for each label into the label matrix of one split."""
        octets = np.ascontiguousarray(columns[:, self.bounds[split] : self.bounds[split + 1]]).view(np.uint8)
        bits = np.unpackbits(octets, axis=1, count=int(self.n_rows[split]), bitorder="little")
        return bits.T.astype(LABEL_DTYPE, order="C")
