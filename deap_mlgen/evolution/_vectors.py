"""Individuals as vectors of a fixed length, for CMA-ES, particle swarms and differential evolution."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._common.random import seeded_globals
from ..hypothesis import BALL, BOX, CompiledShape, Extent, Shape, class_of, form_of


class Coding:
    """Each label has the numbers of its shape. With `inputs_per_label`, it then has a number for each input, and
    reads those whose numbers are largest. The forms are those of a new individual from the toolbox."""

    def __init__(self, new_individual: Any, extent: Extent, n_visible: int, inputs_per_label: int | None) -> None:
        self._new_individual, self._extent, self._n_features = new_individual, extent, len(extent.centre)
        self._n_chosen, self._n_keys = inputs_per_label, 0 if inputs_per_label is None else n_visible
        self._template: Any = None

    def encode(self, individual: Sequence[Shape]) -> np.ndarray:
        """Return the individual as a vector."""
        kinds, parts = self._kinds(), []
        if [getattr(shape, "_kind", None) for shape in individual] != kinds:
            raise ValueError("encode needs an individual with the labels, forms and faces of toolbox.individual()")
        shape: Any
        for shape in individual:
            matrix = shape._matrix
            if shape._kind == BOX:
                matrix = np.where(np.isfinite(matrix), matrix, self._outer)
            numbers = np.append(matrix[0], matrix[2, 0]) if shape._kind == BALL else matrix.ravel()
            parts += [numbers, shape._reads()[: self._n_keys]]
        return np.concatenate(parts, dtype=np.float64)

    def decode(self, vector: Any) -> Any:
        """Return the individual that a vector stands for, with no fitness yet. Any finite numbers will do."""
        kinds, numbers, n_features = self._kinds(), np.asarray(vector, dtype=np.float64), self._n_features
        ends = np.cumsum([self._length(kind) + self._n_keys for kind in kinds])
        if numbers.shape != (ends[-1],) or not np.isfinite(numbers).all():
            raise ValueError(f"decode needs a vector of {ends[-1]} finite numbers, got {vector!r:.80}")
        individual = self._template.copy()
        for label, (kind, part) in enumerate(zip(kinds, np.split(numbers, ends[:-1]), strict=True)):
            own, read = part[: self._length(kind)], np.ones(n_features, bool)
            read[np.argsort(-part[len(own) :], kind="stable")[self._n_chosen :]] = False
            if kind == BALL:
                own = np.concatenate([own[:-1], np.ones(n_features), np.full(n_features, own[-1])])
            matrix = own.reshape(-1, n_features)[:, read]
            if kind > 0:
                matrix[1:][~matrix[1:].any(axis=1), 0] = 1  # a normal needs a direction
            shape = class_of(kind)._checked(matrix)
            individual[label] = shape if read.all() else shape._placed(np.flatnonzero(read), n_features)
        return individual

    def bounds(self) -> tuple[list[float], list[float]]:
        """Return the lowest and the highest vector worth trying, which hold every new individual between them."""
        parts = []
        for kind in self._kinds():
            if kind == BALL:
                own = np.column_stack([self._outer, np.array([0, np.linalg.norm(np.ptp(self._outer, axis=0))])])
            elif kind == BOX:
                own = np.tile(self._outer, 2)
            else:  # a normal is a unit vector, plus less than one more (eq. 13)
                own = np.column_stack([self._outer, np.tile([[-2], [2]], kind * self._n_features)])
            parts += [own, np.tile([[0], [1]], self._n_keys)]
        low, high = np.hstack(parts).tolist()
        return low, high

    @property
    def _outer(self) -> np.ndarray:
        """The corners of a box that reaches as far again past the rows, on every side."""
        lows, highs = self._extent.lows, self._extent.highs
        spans = np.where(highs > lows, highs - lows, 1)
        return np.array([lows - spans, highs + spans])

    def _length(self, kind: int) -> int:
        return self._n_features + 1 if kind == BALL else (abs(kind) + 1) * self._n_features

    def _kinds(self) -> list[int]:
        if self._template is None:
            with seeded_globals(0):
                self._template = self._new_individual()
        for shape in self._template:
            if not isinstance(shape, CompiledShape):
                raise ValueError(f"only regions, balls and boxes have a vector form, and not {form_of(shape).__name__}")
        return [shape._kind for shape in self._template]
