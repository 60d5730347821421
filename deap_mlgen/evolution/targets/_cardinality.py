"""The mean number of labels on a row (eq. 6)."""

from typing import Any

from ._target import SPLITS, Part, Target


class Cardinality(Target):
    _splits, _entry = SPLITS, "cardinality"

    def __init__(self, value: float, tolerance: float, n_labels: int) -> None:
        super().__init__("cardinality", value, tolerance)
        self._n_labels = n_labels

    def _ranges(self) -> dict[str, tuple[float, float]]:
        low, high = self._range
        return {"cardinality": (low, high), "density": (low / self._n_labels, high / self._n_labels)}

    def _terms(self, n_rows: int) -> dict[str, Any]:
        return {"cardinality": self.value, "cardinality_tolerance": self.tolerance}

    def _of_part(self, part: Part) -> Target:
        return self._with(value=part.cardinality(self.value))
