"""The mean number of labels on a row (eq. 6)."""

from typing import Any

from ._target import SPLITS, Part, Target


class Cardinality(Target):
    _splits, _entry = SPLITS, "cardinality"

    def __init__(self, value: float, tolerance: float) -> None:
        super().__init__("cardinality", value, tolerance)

    def _terms(self, n_rows: int) -> dict[str, Any]:
        return {"cardinality": self.value, "cardinality_tolerance": self.tolerance}

    def _of_part(self, part: Part) -> Target:
        return self._with(value=part.cardinality(self.value))
