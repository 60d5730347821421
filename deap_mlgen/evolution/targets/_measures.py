"""The targets for one number that have a compiled term."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from ... import measures
from ..._common.checks import within
from ._target import FRESH, SPLITS, Labels, Ranges, StageLabels, Target, on_splits

_CAP_SLACK = 0.02  # on new rows, where the largest of many correlations has a sampling error
_CAP_MARGIN = 0.6  # over the root of a label's rows, about one and a half standard errors


class Cardinality(Target):
    """The mean number of labels on a row (eq. 6)."""

    judged_on = SPLITS

    def __init__(self, value: float, tolerance: float, n_labels: int) -> None:
        super().__init__("cardinality", value, tolerance)
        self._n_labels = n_labels

    def terms(self, n_rows: int) -> dict[str, Any]:
        return {"cardinality": self.value, "cardinality_tolerance": self.tolerance}

    def _ranges(self) -> Ranges:
        low, high = self._range
        return {"cardinality": (low, high), "density": (low / self._n_labels, high / self._n_labels)}

    def _of_stage(self, stage: StageLabels) -> Target:
        return self.replace(value=stage.cardinality(self.value))


class Dependency(Target):
    """The mean correlation of the label pairs, weighted by their common rows (eq. 8)."""

    judged_on = SPLITS

    def __init__(self, value: float, tolerance: float, signed: bool) -> None:
        super().__init__("dependency", value, tolerance)
        self._signed = signed

    def terms(self, n_rows: int) -> dict[str, Any]:
        return {"dependency": self.value, "dependency_tolerance": self.tolerance}

    def _measure(self, Y: Labels) -> float:
        return measures.dependency(Y, signed=self._signed)

    def _of_stage(self, stage: StageLabels) -> Target:
        return self


class MaxCorrelation(Target):
    """A cap on the size of every pair's correlation, which keeps the search from buying dependency with near copies."""

    judged_on = SPLITS
    _margin = 0.0

    def __init__(self, value: float) -> None:
        super().__init__(max_correlation, value, 0)

    def is_met(self, reached: Any) -> bool:
        return bool(within(max(reached - self.value, 0), self.tolerance))

    def miss(self, reached: Mapping[str, Any]) -> str:
        return f"no correlation should be over max_correlation={self.value:g}, and the largest is {on_splits(reached)}"

    def terms(self, n_rows: int) -> dict[str, Any]:
        return {"max_correlation": self.value, "cap_margin": self._margin}

    def on_new_rows(self, n_labels: int, n_train: int, n_rows: int) -> Target:
        return self.replace(judged_on=(FRESH,), tolerance=_CAP_SLACK, _margin=_CAP_MARGIN / 2)

    def aimed(self, bias: Any) -> Target:
        return self.replace(value=float(self.value - max(bias - _CAP_SLACK / 2, 0)), tolerance=0, _margin=_CAP_MARGIN)

    def _measure(self, Y: Labels) -> float:
        return max_correlation(Y)

    def _ranges(self) -> Ranges:
        return {"max_correlation": (0, self.value), "dependency": (-self.value, self.value)}

    def _of_stage(self, stage: StageLabels) -> Target:
        return self


def max_correlation(Y: Labels) -> float:
    return float(np.abs(np.triu(measures.label_correlations(Y), 1)).max())


class LabelsetCount(Target):
    """The number of distinct labelsets."""

    def terms(self, n_rows: int) -> dict[str, Any]:
        low, high = self._labelsets
        return {"labelsets": (low + high) / 2, "labelsets_tolerance": (high - low) / 2, "block_rows": self.block_rows}

    @property
    def _labelsets(self) -> tuple[float, float]:
        return self._range

    def _ranges(self) -> Ranges:
        return {"n_labelsets": self._labelsets}


class Complexity(LabelsetCount):
    """TCS (Charte et al., eq. 1). The numbers of inputs and of labels are given, so only the labelsets can change."""

    def __init__(self, value: float, tolerance: float, n_features: int, n_labels: int) -> None:
        super().__init__("tcs", value, tolerance)
        self._n_features = n_features
        self._n_labels = n_labels

    @property
    def _labelsets(self) -> tuple[float, float]:
        low, high = (math.exp(min(end, 100)) / (self._n_features * self._n_labels) for end in self._range)
        return low, high

    def _measure(self, Y: Labels) -> float:
        return measures.tcs(Y, n_features=self._n_features)


class Scumble(Target):
    """How much rare labels share their rows with common ones (Charte et al.)."""

    def terms(self, n_rows: int) -> dict[str, Any]:
        return {"scumble": self.value, "scumble_tolerance": self.tolerance}
