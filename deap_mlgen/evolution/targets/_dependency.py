"""The mean correlation of the label pairs, weighted by their common rows (eq. 8)."""

from typing import Any

from ... import measures
from ._target import SPLITS, Part, Target


class Dependency(Target):
    _splits, _entry = SPLITS, "dependency"

    def __init__(self, value: float, tolerance: float, signed: bool) -> None:
        super().__init__("dependency", value, tolerance)
        self._signed = signed

    def _measure(self, Y: Any) -> float:
        return measures.dependency(Y, signed=self._signed)

    def _terms(self, n_rows: int) -> dict[str, Any]:
        return {"dependency": self.value, "dependency_tolerance": self.tolerance}

    def _of_part(self, part: Part) -> Target:
        return self
