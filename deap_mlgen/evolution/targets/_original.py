"""What a twin keeps of a real dataset's labels."""

import hashlib
import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..._common.checks import check_inputs
from ...measures import label_correlations, label_counts


@dataclass(frozen=True, eq=False)
class Original:
    n_rows: int
    frequencies: np.ndarray
    correlations: np.ndarray  # as `label_correlations` gives them: 0 for a constant label
    same_as: np.ndarray  # for each label, the first one with the same column: itself, unless it is a repeat
    unlabeled_share: float

    @classmethod
    def of(cls, Y: np.ndarray) -> "Original":
        firsts: dict[bytes, int] = {}
        columns = np.packbits(Y.T, axis=1)
        same_as = [firsts.setdefault(column.tobytes(), label) for label, column in enumerate(columns)]
        unlabeled_share = float(np.mean(~Y.any(axis=1)))
        return cls(len(Y), label_counts(Y) / len(Y), label_correlations(Y), np.array(same_as), unlabeled_share)

    @classmethod
    def given(cls, frequencies: tuple[float, ...], correlations: Any) -> "Original":
        """Check a user's matrix, and take a symmetric copy in which a constant label correlates with nothing."""
        matrix, shape = check_inputs("correlations", correlations), (len(frequencies),) * 2
        if matrix.shape != shape:
            raise ValueError(f"correlations must have the shape {shape}, as n_labels asks, got {matrix.shape}")
        for row, column in np.argwhere((np.abs(matrix) > 1 + 1e-9) | (np.abs(matrix - matrix.T) > 1e-9))[:1]:
            raise ValueError(
                f"correlations must be symmetric and between -1 and 1, got {matrix[row, column]} in row {row}, "
                f"column {column}"
            )
        varies, shares = ~np.isin(frequencies, (0, 1)), np.array(frequencies)
        matrix = (matrix + matrix.T) / 2 * np.outer(varies, varies)
        same = (matrix > 1 - 1e-12) & (shares == shares[:, None])
        np.fill_diagonal(same, True)
        first = same.argmax(axis=1)
        return cls(0, shares, matrix, np.where(first[first] == first, first, np.arange(len(first))), 0.0)

    @property
    def constant(self) -> np.ndarray:
        return np.flatnonzero(np.isin(self.frequencies, (0, 1)))

    @property
    def repeats(self) -> np.ndarray:
        """The labels that vary, and have the column of an earlier one."""
        return np.setdiff1d(np.flatnonzero(self.same_as != np.arange(len(self.same_as))), self.constant)

    def dependency(self, signed: bool) -> float:
        """Return eq. 8 for labels that have these frequencies and correlations."""
        shares, correlations = self.frequencies, self.correlations
        deviations = np.sqrt(shares * (1 - shares))
        common = np.triu(correlations * np.outer(deviations, deviations) + np.outer(shares, shares), 1).clip(0)
        return float(np.sum(common * (correlations if signed else np.abs(correlations))) / (common.sum() or 1))

    def independent_error(self, n_rows: int) -> float:
        """Return the correlation error to expect of independent labels."""
        varies = (self.frequencies > 0) & (self.frequencies < 1)
        # The correlation of two shuffled columns has the mean 0 and the variance 1 / (rows - 1).
        return _root_of_mean(self.correlations**2 + (np.outer(varies, varies) / (n_rows - 1) if n_rows > 1 else 0))

    @property
    def digest(self) -> str:
        """Names everything that the search is told."""
        digest = hashlib.sha256(f"{self.n_rows} {self.unlabeled_share!r} {self.same_as.tolist()}".encode())
        digest.update(self.frequencies.tobytes() + self.correlations.tobytes())
        return digest.hexdigest()[:32]


def correlation_error(first: np.ndarray, second: np.ndarray) -> float:
    """Return the root mean square difference between two matrices of label correlations."""
    return _root_of_mean((first - second) ** 2)


def _root_of_mean(squares: np.ndarray) -> float:
    """Over all pairs of different labels; 0 if there is none."""
    n_labels = len(squares)
    return math.sqrt(np.triu(squares, 1).sum() / max(n_labels * (n_labels - 1) // 2, 1))
