"""The labels that the targets decide outright: those that are to be constant, and those that repeat another."""

from collections.abc import Sequence

import numpy as np

from ...hypothesis import Inputs, Region, Shape
from ._imbalance import Frequencies
from ._target import Target
from ._twin import Correlations

_FAR = 1e6


class Ties:
    """For the `n_labels` labels that follow `n_earlier`."""

    def __init__(self, targets: Sequence[Target], n_earlier: int, n_labels: int, inputs: Inputs) -> None:
        self.leaders = np.arange(n_labels)  # for each label, the one that it repeats, or else itself
        self._shares, self._n_features = np.full(n_labels, 0.5), inputs.n_features
        self._reach = max(1.0, float(np.abs(inputs.rows[0]).max()))
        for target in targets:
            if isinstance(target, Frequencies):
                self._shares = target.planned[n_earlier : n_earlier + n_labels]
            elif isinstance(target, Correlations):
                self.leaders[target.original.repeats] = target.original.same_as[target.original.repeats]
        is_free = ~np.isin(self._shares, (0, 1)) & (self.leaders == np.arange(n_labels))
        self.free, self._tied = np.flatnonzero(is_free), np.flatnonzero(~is_free).tolist()

    def apply(self, regions: Sequence[Shape]) -> list[Shape]:
        """Give each constant label a far half-space, and each repeat its leader's region."""
        tied = list(regions)
        for label in self._tied:
            if self._shares[label] in (0, 1):
                normal = np.eye(1, self._n_features)[0]
                tied[label] = Region(normal * self._reach * (-_FAR if self._shares[label] else _FAR), normal)
            else:
                tied[label] = tied[self.leaders[label]]
        return tied
