"""Annealing with Python in the loop, for a user's shapes and a user's measures. The moves and the loss are the same.

Before each visit to a label with a user's shape, Python prepares the depths of some other shapes, and the kernel
slides and judges those. After each visit, the user's measures accept or undo it by Metropolis's rule. That is delayed
acceptance: the two tests together anneal the whole loss, and the measures run only on moves that pass the first.
"""

import math
from collections.abc import Sequence

import numpy as np

from ...hypothesis import OWN, CompiledShape, Shape, changed, depth_of, form_of
from .._objective import Objective
from ._anneal_kernel import MOVES_PER_VISIT, CoolingStep, further_cost
from ._workspace import Workspace

_MOVES_PER_MEASURE = 2
_OFFERS_PER_MOVE = 0.7  # the other moves are slides
_NEW_SHARE = 0.35  # of the offers
_REPLICA_SHARE = 0.1  # of the offers; the others are near the label's own shape
_SIGMAS = (0.02, 0.6)  # the range of a log-uniform draw, in standard deviations of an input
_SPREAD_ROWS = 512


class StepwiseWorkspace(Workspace):
    def __init__(self, shapes: Sequence[Shape], spares: Sequence[Shape], objective: Objective, may_turn: bool) -> None:
        super().__init__(shapes, spares, objective, may_turn)
        self._own_spares: dict[type, list[Shape]] = {}
        for shape in spares:
            if not isinstance(shape, CompiledShape):
                self._own_spares.setdefault(form_of(shape), []).append(shape)
        for shape in {form_of(each): each for each in shapes if not isinstance(each, CompiledShape)}.values():
            _check_growth(shape, objective.inputs.matrix[:_SPREAD_ROWS])

    def _allocate(self, seed: int) -> None:
        super()._allocate(seed)
        self._rng = np.random.default_rng(seed)
        self._scale = float(self.state.deviations.mean())

    def restart(self, shapes: Sequence[Shape]) -> None:
        self._excess = self._squares = 0.0
        super().restart(shapes)
        self._present = list(self._shapes)
        self._excess, self._squares = self._measure()
        self.best.loss[0] = self.loss()
        self._unkept = self.best._replace(loss=np.array([-math.inf]))  # the kernel cannot tell which state is best

    def move(self, n_moves: int, labels: np.ndarray, schedule: CoolingStep, stop_on_target: bool) -> int:
        made = 0
        per_visit = _MOVES_PER_MEASURE if self.objective.measured else MOVES_PER_VISIT
        while made < n_moves and not (stop_on_target and self.best.loss[0] < 1):
            label = int(labels[self._rng.integers(len(labels))])
            batch = min(per_visit, n_moves - made)
            made += batch
            if self._visit(label, batch, schedule) and self.loss() < self.best.loss[0]:
                n_labels = len(self.best.kinds)
                self.best.loss[0] = self.loss()
                self.best.shapes[:] = self.state.shapes[:n_labels]
                self.best.kinds[:] = self.state.kinds[:n_labels]
                own = zip(self._shapes, self._present, strict=True)
                self._shapes = [old if isinstance(old, CompiledShape) else new for old, new in own]
        return made

    def _visit(self, label: int, n_moves: int, schedule: CoolingStep) -> bool:
        """Return whether the label has moved."""
        state, tally, n_labels = self.state, self.tally, len(self.best.kinds)
        offers = self._offer(label, n_moves) if state.kinds[label] == OWN else []
        arrays = [tally.bits, tally.counts, tally.scales, tally.covered, tally.totals, state.kinds]
        arrays += [tally.sizes, tally.hashes, self.rules.insides, self.rules.columns]
        undoable = [*arrays, state.shapes[:n_labels]] if self.objective.measured else []
        before = [array.copy() for array in undoable]
        column = tally.bits[:, label].copy()
        self._unkept.outdated[label] = False
        self._call_kernel(n_moves, np.array([label]), schedule, False, self._unkept)
        if not self._unkept.outdated[label]:
            return False
        n_words = tally.bounds[1]
        if self.objective.measured and not np.array_equal(column[:n_words], tally.bits[:n_words, label]):
            excess, squares = self._measure()
            terms = self.objective.terms
            rise = further_cost(squares, terms, schedule) - further_cost(self._squares, terms, schedule)
            if rise > schedule.temperature * self._rng.standard_exponential():
                for array, kept in zip(undoable, before, strict=True):
                    array[:] = kept
                return False
            self._excess = excess
            self._squares = squares
        if offers:
            chosen, growth = state.shapes[label, :2, 0].tolist()
            self._present[label - self.n_fixed] = changed(offers[int(chosen)], "grown", growth)
        return True

    def _measure(self) -> tuple[float, float]:
        if not self.objective.measured:
            return 0.0, 0.0
        return self.objective.measure(np.concatenate([self.objective.earlier, self.tally.bits.T[self.n_fixed :]]))

    def _offer(self, label: int, n_moves: int) -> list[Shape]:
        """Give the kernel the depths of the label's shape, and of those that it may become."""
        rng, inputs, state = self._rng, self.objective.inputs, self.state
        offers = [own := self._present[label - self.n_fixed]]
        spares = self._own_spares.get(form_of(own))
        n_offers = math.ceil(_OFFERS_PER_MOVE * n_moves)
        for choice, place, size in rng.random((n_offers, 3)).tolist():
            if spares and choice < _NEW_SHARE:
                offers.append(spares[int(place * len(spares))])
                continue
            model = self._present[int(place * len(self._present))] if choice > 1 - _REPLICA_SHARE else own
            sigma = self._scale * _SIGMAS[0] * (_SIGMAS[1] / _SIGMAS[0]) ** size
            offers.append(changed(model if form_of(model) is form_of(own) else own, "perturbed", sigma, rng))
        depths = np.clip([depth_of(shape, inputs.matrix) for shape in offers], -1e30, 1e30)
        state.own_depths[: len(offers), inputs.is_real] = depths
        ordered = np.sort(depths[:, :_SPREAD_ROWS])
        n_ordered = min(depths.shape[1], _SPREAD_ROWS)
        spreads = ordered[:, 3 * n_ordered // 4] - ordered[:, n_ordered // 4]
        state.own_spreads[: len(offers)] = np.where((spreads > 0) & (spreads < 1e20), spreads, self._scale)
        state.offers[:] = (0, n_offers)
        state.shapes[label, :2, 0] = 0
        return offers


def _check_growth(shape: Shape, X: np.ndarray) -> None:
    """The search would otherwise judge labels that the shapes do not give."""
    before = depth_of(shape, X)
    after = depth_of(changed(shape, "grown", 0.125), X)
    if not np.allclose(after, before + 0.125, rtol=1e-5, atol=1e-5):
        raise ValueError(f"{form_of(shape).__name__}.grown(amount) must return a shape whose depth is `amount` more")
