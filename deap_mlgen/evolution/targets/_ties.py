"""The labels that the targets decide outright: those that are to be constant, and those that repeat another."""

from collections.abc import Sequence

import numpy as np

from ...hypothesis import Region
from ._correlations import Correlations
from ._frequencies import Frequencies
from ._target import Target

_FAR = 1e6


class Ties:
    """For the `n_labels` labels that follow `n_earlier`, on rows whose first input is never larger than `reach`."""

    def __init__(self, targets: Sequence[Target], n_earlier: int, n_labels: int, reach: float) -> None:
        self.leaders = np.arange(n_labels)  # for each label, the one that it repeats, or else itself
        self._shares, self._reach = np.full(n_labels, 0.5), reach
        for target in targets:
            if isinstance(target, Frequencies):
                self._shares = target._planned[n_earlier : n_earlier + n_labels]
            elif isinstance(target, Correlations):
                self.leaders[target.original.repeats] = target.original.same_as[target.original.repeats]
        is_free = ~np.isin(self._shares, (0, 1)) & (self.leaders == np.arange(n_labels))
        self.free, self._tied = np.flatnonzero(is_free), np.flatnonzero(~is_free).tolist()

    def apply(self, regions: Sequence[Region]) -> list[Region]:
        """Give each constant label a far half-space, and each repeat its leader's region."""
        tied = list(regions)
        for label in self._tied:
            if self._shares[label] in (0, 1):
                normal = np.eye(1, regions[0].n_features)[0]
                tied[label] = Region(normal * self._reach * (-_FAR if self._shares[label] else _FAR), normal)
            else:
                tied[label] = tied[self.leaders[label]]
        return tied
