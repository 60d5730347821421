"""A cap on the size of every pair's correlation, which keeps the search from buying dependency with near copies."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ... import measures
from ..._common.checks import within
from ._target import FRESH, SPLITS, Part, Target, on_splits

_SLACK = 0.02  # on new rows, where the largest of many correlations has a sampling error
_MARGIN = 0.6  # over the root of a label's rows, about one and a half standard errors


class MaxCorrelation(Target):
    _splits, _margin = SPLITS, 0.0

    def __init__(self, value: float) -> None:
        super().__init__(max_correlation, value, 0)

    def _measure(self, Y: Any) -> float:
        return max_correlation(Y)

    def _is_met(self, reached: Any) -> bool:
        return bool(within(max(reached - self.value, 0), self.tolerance))

    def _miss(self, reached: Mapping[str, Any]) -> str:
        return f"no correlation should be over max_correlation={self.value:g}, and the largest is {on_splits(reached)}"

    def _terms(self, n_rows: int) -> dict[str, Any]:
        return {"max_correlation": self.value, "cap_margin": self._margin}

    def _ranges(self) -> dict[str, tuple[float, float]]:
        return {"max_correlation": (0, self.value), "dependency": (-self.value, self.value)}

    def _on_new_rows(self, n_labels: int, n_train: int, n_rows: int) -> Target:
        return self._with(_splits=(FRESH,), tolerance=_SLACK, _margin=_MARGIN / 2)

    def _aimed(self, bias: Any) -> Target:
        return self._with(value=float(self.value - max(bias - _SLACK / 2, 0)), tolerance=0, _margin=_MARGIN)

    def _of_part(self, part: Part) -> Target:
        return self


def max_correlation(Y: Any) -> float:
    return float(np.abs(np.triu(measures.label_correlations(Y), 1)).max())
