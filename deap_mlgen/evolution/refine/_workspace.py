"""The arrays that the compiled local search works in."""

import copy
from collections.abc import Callable, Sequence
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ..._common.aligned import aligned_zeros
from ..._common.compile import entry_point
from ...hypothesis import OWN, CompiledShape, Shape, check_shapes, class_of, remembered_columns, stack_shapes
from .._objective import Objective
from ..targets._loss_kernel import preference
from ..targets._rows_kernel import new_summary
from ..targets._tally_kernel import N_TOTALS
from ._anneal_kernel import MOVES_PER_VISIT, Best, CoolingStep, anneal
from ._dependents_kernel import RuleState
from ._gradient_kernel import Gradient
from ._shape_kernel import Candidate, SearchState

_TILE_ROWS = 512


class Workspace:
    """Holds a hypothesis, the best one so far, and the `spares` that may replace a label's shape."""

    _excess = 0.0  # by how much the targets that the kernel cannot measure are missed

    def __init__(self, shapes: Sequence[Shape], spares: Sequence[Shape], objective: Objective, may_turn: bool) -> None:
        n_features = objective.inputs.n_features
        check_shapes([*shapes, *spares], n_features)
        self.objective, self.n_fixed, self.may_turn = objective, len(objective.fixed), may_turn
        rules = objective.rules
        n_earlier = len(objective.earlier)
        self.n_apart = n_earlier - self.n_fixed
        n_ruled = n_earlier + objective.n_labels
        free = np.array(rules.order[n_earlier:n_ruled])
        self.free = free[np.isin(free, rules.free)] - self.n_apart  # each after those that it depends on
        self._dependents: NDArray[np.bool_] = (
            rules.dependents()[:, :n_ruled].copy() if rules.links_labels else np.zeros((n_ruled, 0), bool)
        )
        self._n_rows = 1 + max([1, *(abs(_kind(shape)) for shape in [*shapes, *spares])])
        self._spares = _matrices(spares, self._n_rows, n_features)
        self._has_own = OWN in map(_kind, [*shapes, *spares])

    def begin(self, seed: int) -> Self:
        """Return a new run to `restart`, which shares with this one only what neither of them writes."""
        run = copy.copy(self)
        run._allocate(seed)
        return run

    def _allocate(self, seed: int) -> None:
        inputs = self.objective.inputs
        terms = self.objective.terms
        n_features, n_rows = inputs.rows.shape
        n_splits, n_faces, n_own = len(inputs.n_rows), self._n_rows - 1, (1 + MOVES_PER_VISIT) * self._has_own
        self.state = SearchState(
            rows=inputs.centred,
            real_rows=inputs.real_rows,
            padding=np.flatnonzero(~inputs.is_real),
            offsets=inputs.offsets,
            centre=inputs.centre,
            deviations=inputs.extent.deviations,
            lows=inputs.extent.lows,
            highs=inputs.extent.highs,
            n_visible=self.objective.n_visible,
            shapes=np.concatenate([np.zeros((terms.n_labels, self._n_rows, n_features)), self._spares[0]]),
            kinds=np.concatenate([np.ones(terms.n_labels, np.int64), self._spares[1]]),
            free=self.free,
            allowed=np.zeros_like(inputs.real_rows),
            room=np.zeros(2, np.int64),
            barrier=aligned_zeros((n_rows,), np.float32),
            may_turn=self.may_turn,
            own_depths=np.full((n_own, n_rows), -np.inf, np.float32),
            own_spreads=np.zeros(n_own),
            offers=np.zeros(2, np.int64),
            rng=np.array([seed], np.uint64),
            heights=aligned_zeros((n_faces, _TILE_ROWS), np.float32),
            parts=np.zeros((3, n_splits, N_TOTALS)),
            start=np.zeros(n_features),
            toward=np.zeros(n_features),
            words=np.zeros_like(inputs.real_rows),
        )
        self._candidates = [
            Candidate(
                shape=np.zeros((n_faces + 1, n_features)),
                kind=np.zeros(1, np.int64),
                spread=np.zeros(1),
                axis=np.zeros(n_features),
                faces=np.zeros((n_faces, n_features)),
                gram=np.zeros((n_faces, n_faces + 1)),
                depths=aligned_zeros((n_rows,), np.float32),
                column=np.zeros(n_rows // 64, np.uint64),
            )
            for _ in range(2)
        ]
        self._gradient = Gradient(
            shortfalls=np.zeros(terms.n_labels),
            pulls=np.zeros((n_splits, terms.n_labels)),
            size_pulls=np.zeros(n_splits),
            rows=np.zeros(n_rows, np.int64),
            gains=np.zeros(n_rows),
            nearness=np.zeros(n_rows),
            slopes=np.zeros((n_faces, n_features + 1)),
            pivot=np.zeros(n_features),
        )
        self._anneal: Callable[..., int] | None = None

    def restart(self, shapes: Sequence[Shape]) -> None:
        state = self.state
        n_labels = self.objective.terms.n_labels
        self._shapes = list(shapes)
        self._first = _matrices(shapes, *state.shapes.shape[1:])
        state.shapes[self.n_fixed : n_labels], state.kinds[self.n_fixed : n_labels] = self._first
        self.tally = self.objective.tally(shapes)
        self._summary = new_summary(self.tally)
        self.rules = self._rule_state(shapes)
        copies = state.shapes[:n_labels].copy(), state.kinds[:n_labels].copy()
        self.best = Best(np.array([self.loss()]), *copies, np.zeros(n_labels, dtype=bool))

    def _rule_state(self, shapes: Sequence[Shape]) -> RuleState:
        objective = self.objective
        real_rows = self.state.real_rows
        insides = np.concatenate([objective.earlier, remembered_columns(shapes, objective.inputs)])
        objective.rules.override(insides, real_rows)
        columns = objective.columns(shapes)
        scratch = np.zeros_like(real_rows), np.zeros_like(self.tally.totals)
        return RuleState(
            self.n_apart, self._dependents, self._dependents.max(axis=1, initial=0), insides, columns, *scratch
        )

    def loss(self) -> float:
        """Return the loss of the present hypothesis, as `refine` ranks it."""
        return float(preference(self.tally.totals, self.tally.n_rows, self.objective.terms, self._excess))

    def move(self, n_moves: int, labels: np.ndarray, schedule: CoolingStep, stop_on_target: bool) -> int:
        """Make up to `n_moves` moves on `labels`, and return how many were made."""
        return self._call_kernel(n_moves, labels, schedule, stop_on_target, self.best)

    def _call_kernel(self, n_moves: int, labels: np.ndarray, schedule: CoolingStep, stop: bool, best: Best) -> int:
        arrays = (
            self.state,
            self.objective.rules.conditions,
            self.rules,
            self._gradient,
            self._summary,
            self.tally,
            self.objective.terms,
        )
        arguments = (n_moves, np.array(labels, np.int64), stop, *arrays, schedule, *self._candidates, best)
        self._anneal = self._anneal or entry_point(anneal, arguments)
        return self._anneal(*arguments)

    def best_shapes(self) -> list[Shape]:
        matrices, kinds, shapes = self.best.shapes[self.n_fixed :], self.best.kinds[self.n_fixed :], list(self._shapes)
        # An unmoved shape is returned itself, since it remembers its column.
        touched = (matrices != self._first[0]).any(axis=(1, 2)) | (kinds != self._first[1])
        for label in np.flatnonzero(touched & (kinds != OWN)).tolist():
            shapes[label] = class_of(kinds[label]).from_matrix(matrices[label, : abs(kinds[label]) + 1])
        return self.objective.tied(shapes)


def _kind(shape: Shape) -> int:
    return shape.kind if isinstance(shape, CompiledShape) else OWN


def _matrices(shapes: Sequence[Shape], n_rows: int, n_features: int) -> tuple[np.ndarray, np.ndarray]:
    matrices = np.zeros((len(shapes), n_rows, n_features))
    kinds = np.array(list(map(_kind, shapes)), np.int64)
    rows, _ = stack_shapes([shape for shape in shapes if isinstance(shape, CompiledShape)], n_features)
    matrices[np.arange(n_rows) < np.where(kinds == OWN, 0, np.abs(kinds) + 1)[:, None]] = rows
    return matrices, kinds
