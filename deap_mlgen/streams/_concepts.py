"""The labelling functions of a stream, and the ways from one to the next."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .._common.matrices import Floats
from ..generator import Problem
from ..hypothesis import Rules

_PILOT_CELLS = 4_000_000
_PILOT_ROWS = (5_000, 100_000)
_N_KNOTS = 16
_TINY = 2.0**-53

Labels = NDArray[np.int32]


@dataclass(frozen=True)
class Concept:
    """A problem's hypothesis, which sees the inputs in another order, and some of them mirrored."""

    problem: Problem
    order: NDArray[np.intp]
    is_mirrored: NDArray[np.bool_]

    @classmethod
    def of(cls, problem: Problem) -> "Concept":
        return cls(problem, np.arange(problem.inputs.width), np.zeros(problem.inputs.width, bool))

    @property
    def is_uniform(self) -> bool:
        return self.problem.inputs.source == "uniform"

    def label(self, inputs: Floats) -> Labels:
        return self.problem.label(self._seen(inputs))

    def depths(self, inputs: Floats) -> Floats:
        """Return a line for each label, which is 0 or more on the rows that have it if the rules allow."""
        return self.problem.hypothesis.depths(self.problem.padded(self._seen(inputs)))

    def _seen(self, inputs: Floats) -> Floats:
        seen = inputs[:, self.order]
        return np.where(self.is_mirrored, self.is_uniform - seen, seen)


@dataclass(frozen=True)
class Rotation:
    """Turns pairs of inputs by up to a right angle, in their normal scores, which leaves their distribution alone.

    At a right angle the two inputs have changed places and one is mirrored, so a label reads as few as before.
    """

    old: Concept
    pairs: list[tuple[int, int]]

    @classmethod
    def draw(cls, old: Concept, rng: np.random.Generator) -> "Rotation":
        """Every input is turned: an odd one out goes with another, which is turned twice."""
        inputs = rng.permutation(old.problem.inputs.n_features).tolist()
        return cls(old, list(zip(inputs[::2], [*inputs[1::2], inputs[0]], strict=False)))

    @property
    def end(self) -> Concept:
        order = np.arange(len(self.old.order))
        is_mirrored = np.zeros(len(self.old.order), bool)
        for first, second in self.pairs:
            order[[first, second]] = order[second], order[first]
            is_mirrored[[first, second]] = not is_mirrored[second], is_mirrored[first]
        return Concept(self.old.problem, order[self.old.order], is_mirrored[self.old.order] ^ self.old.is_mirrored)

    def label(self, inputs: Floats, shares: Floats) -> Labels:
        """Return the labels of rows that have each come this share of the way."""
        from scipy.special import ndtr, ndtri

        scores = ndtri(np.clip(inputs.T, _TINY, 1 - _TINY)) if self.old.is_uniform else inputs.T.copy()
        cosine = np.cos(shares * np.pi / 2)
        sine = np.sin(shares * np.pi / 2)
        for first, second in self.pairs:
            x, y = scores[[first, second]]
            scores[first] = cosine * x - sine * y
            scores[second] = sine * x + cosine * y
        return self.old.label(ndtr(scores.T) if self.old.is_uniform else scores.T)


class Blending:
    """The way between any two concepts: each label's depth is a weighted mean of its two.

    A mean varies less than its parts, so rare labels would vanish half way. Each label therefore has a level, found
    on some pilot rows, at which its frequency moves in a straight line from the old one to the new.
    """

    def __init__(self, old: Concept, new: Concept, rules: Rules, rng: np.random.Generator) -> None:
        self._concepts = (old, new)
        problem = (new if new.problem.inputs.has_key else old).problem
        n_rows = int(np.clip(_PILOT_CELLS // (len(problem.hypothesis) + problem.hypothesis.n_features), *_PILOT_ROWS))
        pilot = problem.inputs.draw(rng, n_rows)
        depths = np.array([concept.depths(pilot) for concept in self._concepts])
        counts = [concept.label(pilot).sum(axis=0) for concept in self._concepts]
        deviations = depths.std(axis=2, keepdims=True)
        # A label may be a repeat in only one of the two, so that is left to its depths.
        self._rules = Rules(rules.names, rules.hierarchy, rules.exclusive)
        self._scales = 1 / np.where(deviations > 0, deviations, 1)
        depths *= self._scales
        self._levels = np.zeros((len(problem.hypothesis), _N_KNOTS + 1))
        for knot in range(1, _N_KNOTS):
            share = knot / _N_KNOTS
            inside = np.rint((1 - share) * counts[0] + share * counts[1]).astype(int)
            self._levels[:, knot] = self._find_levels((1 - share) * depths[0] + share * depths[1], inside)

    def _find_levels(self, depths: Floats, counts: NDArray[np.intp]) -> Floats:
        """Return the levels that give the labels these numbers of rows, among those that the rules leave each."""
        levels = np.zeros(len(depths))
        held = np.zeros(depths.shape, bool)
        for label in self._rules.order:
            allowed = self._rules.allows(label, held)
            if 0 < counts[label] < depths.shape[1] and allowed.any():
                levels[label] = np.sort(depths[label, allowed])[-counts[label] :][0]
            held[label] = allowed & (depths[label] >= levels[label])
        return levels

    def label(self, inputs: Floats, shares: Floats) -> Labels:
        old, new = np.array([concept.depths(inputs) for concept in self._concepts]) * self._scales
        knots, rest = np.divmod(shares * _N_KNOTS, 1)
        below = knots.astype(int)
        levels = (1 - rest) * self._levels[:, below] + rest * self._levels[:, np.minimum(below + 1, _N_KNOTS)]
        held = (1 - shares) * old + shares * new >= levels
        for label in self._rules.order:
            held[label] &= self._rules.allows(label, held)
        return held.T.astype(np.int32)
