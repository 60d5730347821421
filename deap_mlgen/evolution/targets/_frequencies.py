"""Each label's share of the rows."""

from collections.abc import Collection, Mapping, Set
from typing import Any

import numpy as np

from ... import measures
from ..._common.checks import check_number
from .._penalties import DOMINANT_SHARE, Penalty, constant_labels, dominant_labels, repeated_labels, uneven_labels
from ._mean_ir import mean_ir_of
from ._target import FRESH, Part, Target

_NEW_ROWS_SHARE, _STANDARD_ERRORS = 0.03, 3


class Frequencies(Target):
    """They are met within one of `n_rows` rows. While not `_exact`, the search only prefers them."""

    _entry, _exact, _labels = "label_frequencies", True, slice(None)
    _planned: np.ndarray

    def __init__(self, shares: Collection[float], n_rows: int) -> None:
        self.measure, self.name, self.value, self.tolerance = None, "frequencies", list(shares), 1 / n_rows
        self._planned = np.array(shares, dtype=np.float64)

    def _measure(self, Y: Any) -> list[float]:
        return (measures.label_counts(Y) / Y.shape[0]).tolist()

    def _miss(self, reached: Mapping[str, Any]) -> str:
        ((split, shares),) = reached.items()
        if split == FRESH:
            errors = np.abs(np.subtract(shares, self.value))
            worst = int(np.argmax(errors - self.tolerance))
            return (
                f"each label's frequency should be within {_NEW_ROWS_SHARE:.0%}, or its sampling error, on new rows, "
                f"and label {worst} has {shares[worst]:.4f} for {self.value[worst]:.4f}"
            )
        rows_off = np.abs(np.subtract(shares, self.value)) / self.tolerance
        count = np.count_nonzero(rows_off > 1 + 1e-6)
        return (
            f"each label's count on {split} should be within a row of its frequency, and {count} of the "
            f"{len(shares)} {'is' if count == 1 else 'are'} off by up to {rows_off.max():.1f} rows"
        )

    def _terms(self, n_rows: int) -> dict[str, Any]:
        """A count may be off by one row, but only a constant label may be constant."""
        shares = np.array(self._planned[self._labels])
        counts, constant = shares * n_rows, np.isin(shares, (0, 1))
        ranges = np.clip(np.column_stack([np.ceil(counts - 1), np.floor(counts + 1)]), 1, max(n_rows - 1, 1))
        ranges[constant] = counts[constant, None]
        exact = {"exact_counts": True, "count_ranges": ranges} if self._exact else {}
        return {"has_frequencies": True, "frequencies": shares, **exact}

    def _ranges(self) -> dict[str, tuple[float, float]]:
        total, slack = self._planned.sum(), self.tolerance * len(self._planned)
        ranges = {"cardinality": (total - slack, total + slack)}
        if (lowest := self._planned - self.tolerance).min() > 0:
            ratios = lowest.max() / (self._planned + self.tolerance), (self._planned + self.tolerance).max() / lowest
            ranges["mean_ir"] = (ratios[0].mean(), max(ratios[1].mean(), mean_ir_of(self._planned)))
            ranges["max_ir"] = (ratios[0].max(), ratios[1].max())
        return ranges

    def _on_new_rows(self, n_labels: int, n_train: int, n_rows: int) -> Target:
        sampling_errors = _STANDARD_ERRORS * np.sqrt(self._planned * (1 - self._planned) / n_rows)
        return self._with(_splits=(FRESH,), tolerance=np.maximum(_NEW_ROWS_SHARE * self._planned, sampling_errors))

    def _aimed(self, bias: Any) -> Target:
        shares = self._planned
        return self._with(_planned=np.clip(shares - bias, shares / 2, (1 + shares) / 2))

    def _dropped_penalties(self) -> Collection[Penalty]:
        n_alike = max(np.sum(self._planned == 0), np.sum(self._planned == 1))
        asked = {
            uneven_labels: True,
            dominant_labels: self._planned.max() > DOMINANT_SHARE,
            constant_labels: n_alike > 0,
            repeated_labels: n_alike > 1,
        }
        return {penalty for penalty in asked if asked[penalty]}

    def _of_part(self, part: Part) -> Target:
        return self._with(_labels=part.labels)


def check_frequencies(name: str, frequencies: Any) -> tuple[float, ...]:
    if isinstance(frequencies, str | Mapping | Set) or not np.iterable(frequencies):
        raise ValueError(f"{name} must be a list with each label's share of the rows, got {frequencies!r:.80}")
    return tuple(check_number(f"{name}[{label}]", share, 0, 1) for label, share in enumerate(frequencies))
