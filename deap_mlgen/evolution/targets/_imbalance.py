"""The targets for how common each label is: its frequency, or the MeanIR of them all."""

import math
from collections.abc import Callable, Collection, Mapping, Set
from functools import cached_property
from typing import Any

import numpy as np

from ... import measures
from ..._common.checks import check_number
from .._penalties import DOMINANT_SHARE, Penalty, constant_labels, dominant_labels, repeated_labels, uneven_labels
from ._target import AIMED_SHARE, FRESH, Labels, Ranges, StageLabels, Target
from ._terms import MEAN_IR_TOLERANCE

_NEW_ROWS_SHARE = 0.03
_STANDARD_ERRORS = 3
_HIGHEST_PLANNED = 0.85  # leaves the commonest label room under the guard's 90%
_FREE_DENSITY = 0.15  # what the plan assumes of a cardinality that is left free


class Frequencies(Target):
    """Each label's share of the rows, met within one of `n_rows`. While not `exact`, the search only prefers them."""

    exact = True
    _labels = slice(None)

    def __init__(self, shares: Collection[float], n_rows: int) -> None:
        self.measure, self.name, self.value, self.tolerance = None, "frequencies", list(shares), 1 / n_rows
        self.planned = np.array(shares, dtype=np.float64)

    def _measure(self, Y: Labels) -> list[float]:
        return (measures.label_counts(Y) / Y.shape[0]).tolist()

    def miss(self, reached: Mapping[str, Any]) -> str:
        ((split, shares),) = reached.items()
        worst = int(np.argmax(np.abs(np.subtract(shares, self.value)) - self.tolerance))
        allowed = "3%, or its sampling error, on new rows" if np.ndim(self.tolerance) else f"one row on {split}"
        return (
            f"each label's frequency should be within {allowed}, and label {worst} has {shares[worst]:.5g} for "
            f"{self.value[worst]:.5g}"
        )

    def terms(self, n_rows: int) -> dict[str, Any]:
        """A count may be off by one row, but only a constant label may be constant."""
        shares = np.array(self.planned[self._labels])
        counts = shares * n_rows
        constant = np.isin(shares, (0, 1))
        ranges = np.clip(np.column_stack([np.ceil(counts - 1), np.floor(counts + 1)]), 1, max(n_rows - 1, 1))
        ranges[constant] = counts[constant, None]
        exact = {"exact_counts": True, "count_ranges": ranges} if self.exact else {}
        return {"has_frequencies": True, "frequencies": shares, **exact}

    def _ranges(self) -> Ranges:
        total = self.planned.sum()
        slack = self.tolerance * len(self.planned)
        ranges: Ranges = {"cardinality": (total - slack, total + slack)}
        lowest = self.planned - self.tolerance
        highest = self.planned + self.tolerance
        if lowest.min() > 0:
            least_ratios = lowest.max() / highest
            most_ratios = highest.max() / lowest
            ranges["mean_ir"] = least_ratios.mean(), most_ratios.mean()
            ranges["max_ir"] = least_ratios.max(), most_ratios.max()
        return ranges

    def on_new_rows(self, n_labels: int, n_train: int, n_rows: int) -> Target:
        sampling_errors = _STANDARD_ERRORS * np.sqrt(self.planned * (1 - self.planned) / n_rows)
        return self.replace(judged_on=(FRESH,), tolerance=np.maximum(_NEW_ROWS_SHARE * self.planned, sampling_errors))

    def aimed(self, bias: Any) -> Target:
        shares = self.planned
        return self.replace(planned=np.clip(shares - bias, shares / 2, (1 + shares) / 2))

    def _dropped_penalties(self) -> Collection[Penalty]:
        n_alike = max(np.sum(self.planned == 0), np.sum(self.planned == 1))
        asked = {
            uneven_labels: True,
            dominant_labels: self.planned.max() > DOMINANT_SHARE,
            constant_labels: n_alike > 0,
            repeated_labels: n_alike > 1,
        }
        return {penalty for penalty in asked if asked[penalty]}

    def _of_stage(self, stage: StageLabels) -> Target:
        return self.replace(_labels=stage.labels)


def check_frequencies(name: str, frequencies: Any) -> tuple[float, ...]:
    if isinstance(frequencies, str | Mapping | Set) or not np.iterable(frequencies):
        raise ValueError(f"{name} must be a list with each label's share of the rows, got {frequencies!r:.80}")
    return tuple(check_number(f"{name}[{label}]", share, 0, 1) for label, share in enumerate(frequencies))


class MeanIR(Target):
    """Left to itself, a search would meet it with even labels and a few that have a single row. So it also prefers
    a plan, in which each label is rarer than the one before by a constant factor, as far as the rows allow."""

    _labels = slice(None)

    def __init__(
        self,
        value: float,
        stage_sizes: list[int],
        cardinality: float | None,
        n_rows: int,
        share: float = MEAN_IR_TOLERANCE,
    ) -> None:
        super().__init__("mean_ir", value, share * value)
        self._share, self._n_stages, self._n_labels, self._n_rows = share, len(stage_sizes), sum(stage_sizes), n_rows
        self._cardinality = cardinality
        self._asked = value

    @cached_property
    def planned(self) -> np.ndarray:
        density = _FREE_DENSITY if self._cardinality is None else self._cardinality / self._n_labels
        mean = max(density, 1e-6)
        ranks = np.linspace(0, 1, self._n_labels)
        lowest = min(1 / self._n_rows, mean)
        highest = max(_HIGHEST_PLANNED, mean)

        def frequencies(fall: float) -> np.ndarray:
            def falling_from(top: float) -> np.ndarray:
                return np.clip(np.exp(top - fall * ranks), lowest, highest)

            return falling_from(_solve(lambda top: falling_from(top).mean(), mean, -50, fall))

        fall = _solve(lambda fall: mean_ir_of(frequencies(fall)), self._asked, 0, 100)
        # Each conditional stage gets both common and rare labels. Processors differ in the last bits.
        return frequencies(fall).round(9)[np.argsort(np.arange(self._n_labels) % self._n_stages, kind="stable")]

    def check_reach(self, cardinality_tolerance: float) -> None:
        """Refuse a value that no labels with the cardinality can have."""
        cardinality, n_labels, n_rows = self._cardinality, self._n_labels, self._n_rows
        if cardinality is None:
            return
        low = max(round((cardinality - cardinality_tolerance) * n_rows), n_labels)
        high = round((cardinality + cardinality_tolerance) * n_rows)
        # It rises until one label is on every row, and falls from there.
        most = highest_mean_ir(min(max(n_labels + n_rows - 1, low), high), n_labels, n_rows) if low <= high else 1
        if self.value - self.tolerance > most:
            raise ValueError(
                f"mean_ir={self.value:g} cannot be met with cardinality={cardinality:g}: {n_labels} labels that are "
                f"each on at least one of {n_rows:,} rows reach {most:.1f} at most"
            )

    def terms(self, n_rows: int) -> dict[str, Any]:
        plan = {"has_frequencies": True, "frequencies": np.array(self.planned[self._labels])}
        return plan | {"mean_ir": self.value, "mean_ir_tolerance": max(self._share, 1e-9)}

    def aimed(self, bias: Any) -> Target:
        return self.replace(value=float(max(self.value - bias, 1)), _share=self._share * AIMED_SHARE)

    def _ranges(self) -> Ranges:
        return {"mean_ir": self._range, "max_ir": (self._range[0], math.inf)}

    def _dropped_penalties(self) -> Collection[Penalty]:
        return {uneven_labels}

    def _of_stage(self, stage: StageLabels) -> Target:
        return self.replace(value=mean_ir_of(self.planned[stage.labels]), _labels=stage.labels)


def mean_ir_of(frequencies: np.ndarray) -> float:
    return float(np.mean(frequencies.max() / frequencies))


def highest_mean_ir(total: int, n_labels: int, n_rows: int) -> float:
    """Every label gets one row, and the rest of the `total` fill as few labels as can hold them."""
    spare = min(total, n_labels * n_rows) - n_labels
    top = min(n_rows, 1 + spare)
    if top == 1:
        return 1
    n_full, rest = divmod(spare, top - 1)
    return (n_full + (top / (1 + rest) + (n_labels - n_full - 1) * top if n_full < n_labels else 0)) / n_labels


def _solve(rising: Callable[[float], float], value: float, low: float, high: float) -> float:
    for _ in range(24):
        middle = (low + high) / 2
        low, high = (middle, high) if rising(middle) < value else (low, middle)
    return (low + high) / 2
