"""What a twin keeps of a real dataset's labels, and its targets."""

import hashlib
import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..._common.checks import check_inputs
from ..._common.hierarchy import Hierarchy
from ...measures import label_correlations, label_counts
from .._penalties import GUARDS, Penalty, first_equal_labels
from ._target import FRESH, Labels, Ranges, Target, on_splits

_NEGLIGIBLE_ERROR = 0.005
_SHARE_OF_INDEPENDENT = 2 / 3
_ROOM = 0.02  # about four standard errors of a share of the search's rows, over its root
_LEAST_KEPT = 0.5  # of the rows that are drawn


@dataclass(frozen=True, eq=False)
class Original:
    n_rows: int
    frequencies: np.ndarray
    correlations: np.ndarray  # as `label_correlations` gives them: 0 for a constant label
    same_as: np.ndarray  # for each label, the first one with the same column: itself, unless it is a repeat
    size_shares: np.ndarray  # of the rows with no label, with one, and so on; empty if that is not known
    labelset_counts: np.ndarray  # the rows of each distinct labelset; empty if their number is not to be followed

    @classmethod
    def of(cls, Y: np.ndarray) -> "Original":
        sizes = np.bincount(Y.sum(axis=1), minlength=Y.shape[1] + 1) / len(Y)
        counts = np.unique(np.packbits(Y, axis=1), axis=0, return_counts=True)[1]
        return cls(len(Y), label_counts(Y) / len(Y), label_correlations(Y), first_equal_labels(Y), sizes, counts)

    @classmethod
    def given(cls, frequencies: tuple[float, ...], correlations: Any) -> "Original":
        """Check a user's matrix, and take a symmetric copy in which a constant label correlates with nothing."""
        matrix = check_inputs("correlations", correlations)
        shape = (len(frequencies),) * 2
        if matrix.shape != shape:
            raise ValueError(f"correlations must have the shape {shape}, as n_labels asks, got {matrix.shape}")
        for row, column in np.argwhere((np.abs(matrix) > 1 + 1e-9) | (np.abs(matrix - matrix.T) > 1e-9))[:1]:
            raise ValueError(
                f"correlations must be symmetric and between -1 and 1, got {matrix[row, column]} in row {row}, "
                f"column {column}"
            )
        varies = ~np.isin(frequencies, (0, 1))
        shares = np.array(frequencies)
        matrix = (matrix + matrix.T) / 2 * np.outer(varies, varies)
        same = (matrix > 1 - 1e-12) & (shares == shares[:, None])
        np.fill_diagonal(same, True)
        first = same.argmax(axis=1)
        return cls(
            0, shares, matrix, np.where(first[first] == first, first, np.arange(len(first))), np.empty(0), np.empty(0)
        )

    def with_room(self, parents: Hierarchy) -> "Original":
        """Return labels of which those with several parents are a little commoner, so that the parents overlap more.

        A label can always shrink to its frequency on new rows, but it cannot grow past that overlap.
        """
        shares = self.frequencies.copy()
        for child, above in parents.items():
            if len(above) > 1:
                shares[child] = min(shares[child] + _ROOM * math.sqrt(shares[child]), *self.frequencies[list(above)])
        return replace(self, frequencies=shares)

    def before_redrawing(self, children: Collection[int]) -> "Original":
        """Return the labels to search for, where the rows that have none are going to be drawn again.

        Shapes cannot fill the space without overlapping, so labels that seldom meet need room between them. The search
        leaves twice the rows bare that the labels other than `children` would, if they were independent.
        """
        kept = max(1 - 2 * np.prod(1 - np.delete(self.frequencies, list(children))), _LEAST_KEPT)
        shares = kept * self.frequencies
        spreads = _spreads(shares)
        return replace(
            self,
            n_rows=round(self.n_rows / kept),
            frequencies=shares,
            correlations=(kept * self._common_shares - np.outer(shares, shares)) / np.where(spreads, spreads, np.inf),
            size_shares=np.append(1 - kept, kept * self.size_shares[1:]),
        )

    @property
    def _common_shares(self) -> np.ndarray:
        return self.correlations * _spreads(self.frequencies) + np.outer(self.frequencies, self.frequencies)

    @property
    def unlabeled_share(self) -> float:
        return float(self.size_shares[:1].sum())

    @property
    def constant(self) -> np.ndarray:
        return np.flatnonzero(np.isin(self.frequencies, (0, 1)))

    @property
    def repeats(self) -> np.ndarray:
        """The labels that vary, and have the column of an earlier one."""
        return np.setdiff1d(np.flatnonzero(self.same_as != np.arange(len(self.same_as))), self.constant)

    def dependency(self, signed: bool) -> float:
        """Return eq. 8 for labels that have these frequencies and correlations."""
        common = np.triu(self._common_shares, 1).clip(0)
        correlations = self.correlations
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


class Correlations(Target):
    """The correlation error is made as small as it can be, and must be well under that of independent labels.

    `stated` has the fields of `Terms` on the cardinality and the dependency, which follow and are not judged.
    """

    open_ended = True

    def __init__(self, original: Original, n_rows: int, stated: Mapping[str, float]) -> None:
        self.original = original
        self._stated = stated
        self.measure, self.name, self.value = None, "correlations", 0.0
        self.tolerance = max(_SHARE_OF_INDEPENDENT * original.independent_error(n_rows), _NEGLIGIBLE_ERROR)

    def miss(self, reached: Mapping[str, Any]) -> str:
        return (
            f"the correlation error should be at most {self.tolerance:.4f}, which is {_NEGLIGIBLE_ERROR} or two thirds "
            f"of independent labels', and is {on_splits(reached)}"
        )

    def terms(self, n_rows: int) -> dict[str, Any]:
        original = self.original
        correlations = np.require(original.correlations, np.float64, ["C", "W"])
        terms = {
            **self._stated,
            "twin": True,
            "correlations": correlations,
            "squared_correlations": math.fsum((np.triu(correlations, 1) ** 2).sum(axis=1)),
            "size_shares": original.size_shares,
            "unlabeled_share": original.unlabeled_share,
        }
        # Where most rows have a labelset of their own, a twin cannot have many more.
        if not 0 < len(original.labelset_counts) < original.n_rows / 2:
            return terms
        # Fewer rows than the original's are expected to show only some of its labelsets.
        block = min(n_rows, original.n_rows)
        labelsets = float(np.sum(1 - (1 - block / original.n_rows) ** original.labelset_counts))
        return terms | {"labelsets": labelsets, "block_rows": block}

    def on_new_rows(self, n_labels: int, n_train: int, n_rows: int) -> Target:
        return Correlations(self.original, n_rows, self._stated).replace(judged_on=(FRESH,))

    def aimed(self, bias: Any) -> Target:
        return self

    def _measure(self, Y: Labels) -> float:
        return correlation_error(label_correlations(Y), self.original.correlations)

    def _ranges(self) -> Ranges:
        largest = float(np.abs(np.triu(self.original.correlations, 1)).max())
        return {"max_correlation": (largest, largest)}

    def _dropped_penalties(self) -> Collection[Penalty]:
        return GUARDS


def _spreads(shares: np.ndarray) -> np.ndarray:
    deviations = np.sqrt(shares * (1 - shares))
    return np.outer(deviations, deviations)


def correlation_error(first: np.ndarray, second: np.ndarray) -> float:
    """Return the root mean square difference between two matrices of label correlations."""
    return _root_of_mean((first - second) ** 2)


def _root_of_mean(squares: np.ndarray) -> float:
    """Over all pairs of different labels; 0 if there is none."""
    n_labels = len(squares)
    return math.sqrt(np.triu(squares, 1).sum() / max(n_labels * (n_labels - 1) // 2, 1))
