"""The imbalance of the labels, as MeanIR."""

import math
from collections.abc import Callable, Collection, Mapping
from functools import cached_property
from typing import Any

import numpy as np

from .._penalties import Penalty, uneven_labels
from ._target import AIMED_SHARE, Part, Target, on_splits
from ._terms import MEAN_IR_TOLERANCE

_HIGHEST_PLANNED = 0.85  # leaves the commonest label room under the guard's 90%
_FREE_DENSITY = 0.15  # what the plan assumes of a cardinality that is left free


class MeanIR(Target):
    """Left to itself, a search would meet it with even labels and a few that have a single row. So it also prefers
    a plan, in which each label is rarer than the one before by a constant factor, as far as the rows allow."""

    _entry, _labels = "mean_ir", slice(None)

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
        self._cardinality, self._asked = cardinality, value

    @cached_property
    def _planned(self) -> np.ndarray:  # type: ignore[override]
        density = _FREE_DENSITY if self._cardinality is None else self._cardinality / self._n_labels
        mean, ranks = max(density, 1e-6), np.linspace(0, 1, self._n_labels)
        lowest, highest = min(1 / self._n_rows, mean), max(_HIGHEST_PLANNED, mean)

        def frequencies(fall: float) -> np.ndarray:
            def falling_from(top: float) -> np.ndarray:
                return np.clip(np.exp(top - fall * ranks), lowest, highest)

            return falling_from(_solve(lambda top: falling_from(top).mean(), mean, -50, fall))

        fall = _solve(lambda fall: mean_ir_of(frequencies(fall)), self._asked, 0, 100)
        # Each conditional stage gets both common and rare labels. Processors differ in the last bits.
        return frequencies(fall).round(9)[np.argsort(np.arange(self._n_labels) % self._n_stages, kind="stable")]

    def check_reach(self, cardinality_tolerance: float) -> None:
        """Refuse a value that no labels with the cardinality can have."""
        if (cardinality := self._cardinality) is None:
            return
        n_labels, n_rows = self._n_labels, self._n_rows
        low = max(round((cardinality - cardinality_tolerance) * n_rows), n_labels)
        high = round((cardinality + cardinality_tolerance) * n_rows)
        # It rises until one label is on every row, and falls from there.
        most = highest_mean_ir(min(max(n_labels + n_rows - 1, low), high), n_labels, n_rows) if low <= high else 1
        if self.value - self.tolerance > most:
            raise ValueError(
                f"mean_ir={self.value:g} cannot be met with cardinality={cardinality:g}: {n_labels} labels that are "
                f"each on at least one of {n_rows:,} training rows reach {most:.1f} at most"
            )

    def _miss(self, reached: Mapping[str, Any]) -> str:
        return f"{self.name} should be {self.value} within {100 * self._share:.3g}%, and is {on_splits(reached)}"

    def _terms(self, n_rows: int) -> dict[str, Any]:
        plan = {"has_frequencies": True, "frequencies": np.array(self._planned[self._labels])}
        return plan | {"mean_ir": self.value, "mean_ir_tolerance": max(self._share, 1e-9)}

    def _aimed(self, bias: Any) -> Target:
        return self._with(value=float(max(self.value - bias, 1)), _share=self._share * AIMED_SHARE)

    def _ranges(self) -> dict[str, tuple[float, float]]:
        return {"mean_ir": self._range, "max_ir": (self._range[0], math.inf)}

    def _dropped_penalties(self) -> Collection[Penalty]:
        return {uneven_labels}

    def _of_part(self, part: Part) -> Target:
        return self._with(value=mean_ir_of(self._planned[part.labels]), _labels=part.labels)


def mean_ir_of(frequencies: np.ndarray) -> float:
    return float(np.mean(frequencies.max() / frequencies))


def highest_mean_ir(total: int, n_labels: int, n_rows: int) -> float:
    """Every label gets one row, and the rest of the `total` fill as few labels as can hold them."""
    spare = min(total, n_labels * n_rows) - n_labels
    if (top := min(n_rows, 1 + spare)) == 1:
        return 1
    n_full, rest = divmod(spare, top - 1)
    return (n_full + (top / (1 + rest) + (n_labels - n_full - 1) * top if n_full < n_labels else 0)) / n_labels


def _solve(rising: Callable[[float], float], value: float, low: float, high: float) -> float:
    for _ in range(24):
        middle = (low + high) / 2
        low, high = (middle, high) if rising(middle) < value else (low, middle)
    return (low + high) / 2
