"""The labelling functions of a stream, and the ways from one to the next."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..generator import Problem
from ..hypothesis import depth_of, stage_inputs

_PILOT_CELLS, _PILOT_ROWS = 4_000_000, (5_000, 100_000)
_N_KNOTS = 16
_TINY = 2.0**-53


@dataclass(frozen=True)
class Rotation:
    """Turns each pair of inputs by up to a right angle, in their normal scores, which leaves their distribution alone.

    At a right angle the two inputs have changed places and one is mirrored, so a label reads as few as before.
    """

    first: np.ndarray
    second: np.ndarray
    is_uniform: bool

    @classmethod
    def draw(cls, n_features: int, is_uniform: bool, rng: np.random.Generator) -> "Rotation":
        pairs = np.sort(rng.permutation(n_features)[: n_features // 2 * 2].reshape(-1, 2))
        return cls(pairs[:, 0], pairs[:, 1], is_uniform)

    def apply(self, inputs: np.ndarray, share: Any = None) -> np.ndarray:
        turned, x, y = inputs.copy(), inputs[:, self.first], inputs[:, self.second]
        if share is None:
            turned[:, self.first], turned[:, self.second] = self.is_uniform - y, x
            return turned
        from scipy.special import ndtr, ndtri

        if self.is_uniform:
            x, y = ndtri(np.clip([x, y], _TINY, 1 - _TINY))
        cosine, sine = np.cos(share * math.pi / 2)[:, None], np.sin(share * math.pi / 2)[:, None]
        both = np.array([cosine * x - sine * y, sine * x + cosine * y])
        turned[:, self.first], turned[:, self.second] = ndtr(both) if self.is_uniform else both
        return turned


@dataclass(frozen=True)
class Concept:
    """A problem's hypothesis, which sees the inputs through some rotations, the latest first."""

    problem: Problem
    rotations: tuple[Rotation, ...] = ()

    def label(self, inputs: np.ndarray, shares: np.ndarray | None = None) -> np.ndarray:
        """With `shares`, each row is only that far through the latest rotation, which keeps the distribution too."""
        return self.problem.label(self._seen(inputs, shares))

    def depths(self, inputs: np.ndarray) -> np.ndarray:
        """Return a line for each label, which is 0 or more on the rows that have it."""
        hypothesis, X = self.problem.hypothesis, self.problem.padded(self._seen(inputs))
        depths, first = np.zeros((len(hypothesis), len(X))), 0
        for stage in hypothesis.stages:
            columns = stage_inputs(stage, X, depths.T >= 0)
            for label in range(first, first := first + stage.n_labels):
                depths[label] = np.clip(depth_of(hypothesis[label], columns), -1e30, 1e30)
        return depths

    def _seen(self, inputs: np.ndarray, shares: np.ndarray | None = None) -> np.ndarray:
        for place, rotation in enumerate(self.rotations):
            inputs = rotation.apply(inputs, None if place else shares)
        return inputs


class Blending:
    """The way between any two concepts: each label's depth is a weighted mean of its two.

    A mean varies less than its parts, so rare labels would vanish half way. Each label therefore has a level, found
    on some pilot rows, at which its frequency moves in a straight line from the old one to the new.
    """

    def __init__(self, old: Concept, new: Concept, rng: np.random.Generator) -> None:
        problem, self._concepts = old.problem, (old, new)
        n_rows = int(np.clip(_PILOT_CELLS // (len(problem.hypothesis) + problem.hypothesis.n_features), *_PILOT_ROWS))
        pilot = problem.distribution.draw(rng, n_rows)
        depths = np.array([concept.depths(pilot) for concept in self._concepts])
        counts, deviations = np.count_nonzero(depths >= 0, axis=2), depths.std(axis=2, keepdims=True)
        self._scales = 1 / np.where(deviations > 0, deviations, 1)
        depths *= self._scales
        self._levels = np.zeros((len(problem.hypothesis), _N_KNOTS + 1))
        for knot in range(1, _N_KNOTS):
            share = knot / _N_KNOTS
            ranked = np.sort((1 - share) * depths[0] + share * depths[1], axis=1)
            inside = np.rint((1 - share) * counts[0] + share * counts[1]).astype(int)
            levels = ranked[np.arange(len(ranked)), np.minimum(n_rows - inside, n_rows - 1)]
            self._levels[:, knot] = np.where((inside == 0) | (inside == n_rows), 0, levels)

    def label(self, inputs: np.ndarray, shares: np.ndarray) -> np.ndarray:
        old, new = np.array([concept.depths(inputs) for concept in self._concepts]) * self._scales
        knots, rest = np.divmod(shares * _N_KNOTS, 1)
        below = knots.astype(int)
        levels = (1 - rest) * self._levels[:, below] + rest * self._levels[:, np.minimum(below + 1, _N_KNOTS)]
        return (1 - shares) * old + shares * new >= levels
