"""Targets for each label: its frequency, and in a twin its correlations."""

import hashlib
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ...hypothesis import Region
from .._fitness import DOMINANT_SHARE, GUARDS, Penalty, constant_labels, dominant_labels, repeated_labels, uneven_labels
from ._terms import NO_LABEL_TERMS, LabelTerms

_HIGHEST_PLANNED = 0.85  # leaves the commonest label room under the guard's 90%
_FAR = 1e6


@dataclass(frozen=True, eq=False)
class Profile:
    """Frequencies that are not `exact` are only preferred, as one way of meeting `mean_ir`."""

    frequencies: np.ndarray
    exact: bool = True
    mean_ir: float | None = None
    correlations: np.ndarray | None = None
    unlabeled_share: float = 0.0

    @classmethod
    def for_mean_ir(cls, mean_ir: float, n_labels: int, cardinality: float, n_rows: int) -> "Profile":
        """Let each label be rarer than the one before by a constant factor, as far as the rows allow.

        Left to itself, a search would meet the target with even labels and a few that have a single row.
        """
        mean, ranks = max(cardinality / n_labels, 1e-6), np.linspace(0, 1, n_labels)
        lowest, highest = min(1 / n_rows, mean), max(_HIGHEST_PLANNED, mean)

        def frequencies(fall: float) -> np.ndarray:
            def falling_from(top: float) -> np.ndarray:
                return np.clip(np.exp(top - fall * ranks), lowest, highest)

            return falling_from(_solve(lambda top: falling_from(top).mean(), mean, -50, fall))

        fall = _solve(lambda fall: _mean_ir(frequencies(fall)), mean_ir, 0, 100)
        return cls(frequencies(fall).round(9), exact=False, mean_ir=mean_ir)  # processors differ in the last bits

    @property
    def digest(self) -> str:
        correlations = b"" if self.correlations is None else self.correlations.tobytes()
        return hashlib.sha256(self.frequencies.tobytes() + correlations).hexdigest()[:32]

    def part(self, labels: np.ndarray) -> "Profile":
        """Return the targets of some of the labels, in that order."""
        if np.array_equal(labels, np.arange(len(self.frequencies))):
            return self
        frequencies, mean_ir = self.frequencies[labels], self.mean_ir
        if mean_ir is not None and len(labels) < len(self.frequencies):
            mean_ir = _mean_ir(frequencies)
        correlations = None if self.correlations is None else self.correlations[np.ix_(labels, labels)]
        return replace(self, frequencies=frequencies, mean_ir=mean_ir, correlations=correlations)

    def in_force(self, penalties: Mapping[Penalty, float]) -> dict[Penalty, float]:
        """Return the penalties, less those that would punish what is asked for."""
        dropped: set[Penalty] = {uneven_labels}
        if self.correlations is not None:
            dropped.update(GUARDS)
        elif self.mean_ir is None:
            n_alike = max(np.sum(self.frequencies == 0), np.sum(self.frequencies == 1))
            asked = {
                dominant_labels: self.frequencies.max() > DOMINANT_SHARE,
                constant_labels: n_alike > 0,
                repeated_labels: n_alike > 1,
            }
            dropped.update(guard for guard in asked if asked[guard])
        return {function: weight for function, weight in penalties.items() if function not in dropped}

    def dependency(self, signed: bool) -> float:
        """Return eq. 8 for labels that have these frequencies and correlations; 0 if those are not known."""
        if self.correlations is None:
            return 0.0
        frequencies, correlations = self.frequencies, self.correlations
        deviations = np.sqrt(frequencies * (1 - frequencies))
        common = np.triu(correlations * np.outer(deviations, deviations) + np.outer(frequencies, frequencies), 1).clip(
            0
        )
        return float(np.sum(common * (correlations if signed else np.abs(correlations))) / (common.sum() or 1))

    def goal_fields(self) -> dict[str, Any]:
        fields = {"has_frequencies": True, "exact_counts": self.exact, "mean_ir": self.mean_ir or 0.0}
        if self.correlations is None:
            return fields
        squares = math.fsum((np.triu(self.correlations, 1) ** 2).sum(axis=1))
        return fields | {"twin": True, "squared_correlations": squares, "unlabeled_share": self.unlabeled_share}

    def wanted(self, n_rows: int) -> LabelTerms:
        """Return the kernels' arrays. A count may be off by one row, but only a constant label may be constant."""
        frequencies = np.array(self.frequencies, dtype=np.float64)
        if not self.exact:
            return NO_LABEL_TERMS._replace(frequencies=frequencies)
        counts = frequencies * n_rows
        ranges = np.clip(np.column_stack([np.ceil(counts - 1), np.floor(counts + 1)]), 1, max(n_rows - 1, 1))
        ranges[self.constant] = counts[self.constant, None]
        correlations = NO_LABEL_TERMS.correlations if self.correlations is None else self.correlations
        return LabelTerms(frequencies, ranges, np.require(correlations, np.float64, ["C", "W"]))

    @cached_property
    def constant(self) -> np.ndarray:
        return np.isin(self.frequencies, (0, 1)) & (self.mean_ir is None)

    @cached_property
    def leaders(self) -> np.ndarray:
        """For each label, the first one that has the same column: itself, unless it is a repeat."""
        if self.correlations is None:
            return np.arange(len(self.frequencies))
        same = (self.correlations > 1 - 1e-12) & (self.frequencies == self.frequencies[:, None])
        np.fill_diagonal(same, True)
        leaders = same.argmax(axis=1)
        return np.where(leaders[leaders] == leaders, leaders, np.arange(len(leaders)))

    def tie(self, regions: Sequence[Region], n_earlier: int, reach: float) -> list[Region]:
        """Give each constant label a far half-space, and each repeat its leader's region.

        The regions follow `n_earlier` labels, and their first input is never larger than `reach`.
        """
        tied, normal = list(regions), np.eye(1, regions[0].n_features)[0]
        for place, label in enumerate(range(n_earlier, n_earlier + len(tied))):
            if self.constant[label]:
                tied[place] = Region(normal * reach * (-_FAR if self.frequencies[label] else _FAR), normal)
            else:
                tied[place] = tied[self.leaders[label] - n_earlier]
        return tied


def _mean_ir(frequencies: np.ndarray) -> float:
    return float(np.mean(frequencies.max() / frequencies))


def _solve(rising: Callable[[float], float], value: float, low: float, high: float) -> float:
    for _ in range(24):
        middle = (low + high) / 2
        low, high = (middle, high) if rising(middle) < value else (low, middle)
    return (low + high) / 2
