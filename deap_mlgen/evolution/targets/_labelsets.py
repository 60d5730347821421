"""The number of distinct labelsets, as it is or through TCS (Charte et al., eq. 1)."""

import math
from typing import Any

from ... import measures
from ._target import Target


class Labelsets(Target):
    def _labelsets(self, value: float) -> float:
        return value

    def _terms(self, n_rows: int) -> dict[str, Any]:
        low, high = map(self._labelsets, self._range)
        return {"labelsets": (low + high) / 2, "labelsets_tolerance": (high - low) / 2, "block_rows": self._block_rows}

    def _ranges(self) -> dict[str, tuple[float, float]]:
        low, high = map(self._labelsets, self._range)
        return {"n_labelsets": (low, high)}


class Complexity(Labelsets):
    """TCS, in which the numbers of inputs and of labels are given, so that only the labelsets can change."""

    def __init__(self, value: float, tolerance: float, n_features: int, n_labels: int) -> None:
        super().__init__("tcs", value, tolerance)
        self._n_features, self._n_labels = n_features, n_labels

    def _measure(self, Y: Any) -> float:
        return measures.tcs(Y, n_features=self._n_features)

    def _labelsets(self, value: float) -> float:
        return math.exp(min(value, 100)) / (self._n_features * self._n_labels)
