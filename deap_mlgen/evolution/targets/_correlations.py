"""A twin's targets: its original's correlations, and the labels that are constant or repeated in it."""

import hashlib
import math
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from ... import measures
from ..._common.checks import within
from .._penalties import GUARDS, Penalty
from ._original import Original, correlation_error
from ._target import SPLITS, Target

_NEGLIGIBLE_ERROR = 0.005


class Correlations(Target):
    """The correlation error is made as small as it can be, and is a miss if independent labels would do as well.

    `stated` has the fields of `Terms` on the cardinality and the dependency, which follow and are not judged.
    """

    _entry, _open_ended = "correlation_error", True

    def __init__(self, original: Original, n_rows: int, stated: Mapping[str, float]) -> None:
        self.original, self._stated, self._independent = original, stated, original.independent_error(n_rows)
        self.measure, self.name = None, "correlations"
        self.value, self.tolerance = 0.0, max(self._independent, _NEGLIGIBLE_ERROR)

    def _measure(self, Y: Any) -> float:
        return correlation_error(measures.label_correlations(Y), self.original.correlations)

    def _is_met(self, reached: Any) -> bool:
        return bool(reached < self._independent or within(reached, _NEGLIGIBLE_ERROR))

    def _miss(self, reached: Mapping[str, Any]) -> str:
        ((split, error),) = reached.items()
        return (
            f"the correlation error on {split} is {error:.4f}, no better than independent labels' "
            f"{self._independent:.4f}"
        )

    def _terms(self, n_rows: int) -> dict[str, Any]:
        correlations = np.require(self.original.correlations, np.float64, ["C", "W"])
        return {
            **self._stated,
            "twin": True,
            "correlations": correlations,
            "squared_correlations": math.fsum((np.triu(correlations, 1) ** 2).sum(axis=1)),
            "unlabeled_share": self.original.unlabeled_share,
        }

    def _ranges(self) -> dict[str, tuple[float, float]]:
        largest = float(np.abs(np.triu(self.original.correlations, 1)).max())
        return {"max_correlation": (largest, largest)}

    def _aimed(self, bias: Any) -> Target:
        return self

    def _dropped_penalties(self) -> Collection[Penalty]:
        return GUARDS

    def _settings(self) -> dict[str, Any]:
        both = self.original.frequencies.tobytes() + self.original.correlations.tobytes()
        return {"profile": hashlib.sha256(both).hexdigest()[:32]}


class KeptLabels(Target):
    """No label that is constant in the original, or else none that is repeated there, is otherwise in the twin."""

    _splits = SPLITS

    def __init__(self, original: Original, kind: str) -> None:
        self._original, self._kind = original, kind
        self.measure, self.name, self.value, self.tolerance = None, f"lost_{kind}_labels", 0, 0

    def _measure(self, Y: Any) -> int:
        original, counts = self._original, measures.label_counts(Y)
        if self._kind == "constant":
            return int(np.count_nonzero((counts != original.frequencies * Y.shape[0])[original.constant]))
        return int(np.count_nonzero((Y[:, original.repeats] != Y[:, original.same_as[original.repeats]]).sum(axis=0)))

    def _miss(self, reached: Mapping[str, Any]) -> str:
        wrong = {split: count for split, count in reached.items() if count}
        return f"{max(wrong.values())} of the original's {self._kind} labels are not so on {', '.join(wrong)}"

    def _terms(self, n_rows: int) -> dict[str, Any]:
        return {}  # `Ties` keeps them
