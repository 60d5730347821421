"""Individuals as vectors of a fixed length, for CMA-ES, particle swarms and differential evolution."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._common.random import seeded_globals
from ..hypothesis import Ball, Box, CompiledShape, Extent, Hypothesis, form_of


class Coding:
    """Each label has the numbers of its shape. With `inputs_per_label`, it then has a number for each input, and
    reads those whose numbers are largest. The forms are those of a new individual from the toolbox."""

    def __init__(
        self, new_individual: Callable[[], Hypothesis], extent: Extent, n_visible: int, inputs_per_label: int | None
    ) -> None:
        self._new_individual = new_individual
        self._n_features = len(extent.centre)
        self._n_chosen = inputs_per_label
        self._n_keys = 0 if inputs_per_label is None else n_visible
        spans = np.where(extent.highs > extent.lows, extent.highs - extent.lows, 1)
        self._outer = np.array([extent.lows - spans, extent.highs + spans])  # as far again past the rows

    def encode(self, individual: Sequence[Any]) -> NDArray[np.float64]:
        """Return the individual as a vector."""
        if [getattr(shape, "kind", None) for shape in individual] != [shape.kind for shape in self._template]:
            raise ValueError("encode needs an individual with the labels, forms and faces of toolbox.individual()")
        parts = []
        for shape in individual:
            numbers = np.append(shape.centre, shape.radius) if isinstance(shape, Ball) else shape.matrix
            if isinstance(shape, Box):
                numbers = np.where(np.isfinite(numbers), numbers, self._outer)
            parts += [numbers, shape.inputs_read()[: self._n_keys]]
        return np.concatenate(parts, axis=None)

    def decode(self, vector: ArrayLike) -> Hypothesis:
        """Return the individual that a vector stands for, with no fitness yet. Any finite numbers will do."""
        numbers, n_features, individual = np.asarray(vector, float), self._n_features, self._template.copy()
        ends = np.cumsum([limits.shape[1] for limits in self._limits])
        if numbers.shape != (ends[-1],) or not np.isfinite(numbers).all():
            raise ValueError(f"decode needs a vector of {ends[-1]} finite numbers, got {vector!r:.80}")
        for label, (shape, part) in enumerate(zip(self._template, np.split(numbers, ends[:-1]), strict=True)):
            own, keys = np.split(part, [len(part) - self._n_keys])
            read = np.delete(np.arange(n_features), np.argsort(-keys, kind="stable")[self._n_chosen :])
            if isinstance(shape, Ball):
                individual[label] = Ball(own[:-1], own[-1], read)
                continue
            matrix = own.reshape(-1, n_features)[:, read]
            if not isinstance(shape, Box):
                matrix[1:][~matrix[1:].any(axis=1), 0] = 1  # a normal needs a direction
            individual[label] = shape.from_matrix(matrix).placed(read, n_features)
        return individual

    def bounds(self) -> tuple[list[float], ...]:
        """Return the lowest and the highest vector worth trying, which hold every new individual between them."""
        return tuple(np.hstack(self._limits).tolist())

    @cached_property
    def _limits(self) -> list[NDArray[np.float64]]:
        """For each label, a row of its lowest numbers and a row of its highest."""
        limits = []
        for shape in self._template:
            if isinstance(shape, Ball):
                second: Any = [0, np.linalg.norm(np.ptp(self._outer, axis=0))]
            else:  # a normal is a unit vector, plus less than one more (eq. 13)
                second = self._outer if isinstance(shape, Box) else np.tile([[-2], [2]], shape.normals.size)
            limits.append(np.column_stack([self._outer, second, np.tile([[0], [1]], self._n_keys)]))
        return limits

    @cached_property
    def _template(self) -> Hypothesis:
        with seeded_globals(0):
            template = self._new_individual()
        for shape in template:
            if not isinstance(shape, CompiledShape):
                raise ValueError(f"only regions, balls and boxes have a vector form, and not {form_of(shape).__name__}")
        return template
