"""The schedule of the compiled local search, and the arrays that it works in."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ...hypothesis import Region, check_regions, from_shape, stack_shapes
from .._objective import Objective
from ..targets._loss_kernel import errors, preference, twin_distance
from ..targets._tally_kernel import N_TOTALS
from ..targets._terms import DEFAULT_TOLERANCE, FREE, HELD_OUT_WEIGHT, MEAN_IR_TOLERANCE, Terms
from ._anneal_kernel import MOVES_PER_VISIT, Best, Schedule, anneal
from ._gradient_kernel import Gradient
from ._moves_kernel import State
from ._shape_kernel import Candidate

# Chosen on a sample of the paper's settings; docs/search.md gives the reasons.
_N_STEPS = 100
_TEMPERATURES = (1e-3, 2e-5)
_COEFFICIENTS = (
    (5e-6, 3e-3),
    (3e-6, 3e-3),
)  # first and last cost of an error of one default tolerance, for each measure
_TIGHT_COEFFICIENTS = ((1e-4, 1e-2), (3e-4, 1e-2))
_COEFFICIENT_DELAY = 1.5
_MULTIPLIER_RATE = 0.5
_REPAIR_TIGHTENING = 1e4
_GUARD_WEIGHT = 3e-3
# A twin's temperature is a share of one label's part of the error, which differs a hundredfold between datasets.
_TWIN_TEMPERATURES = (1.5, 0.06)
_TWIN_HELD_OUT = (1.0, HELD_OUT_WEIGHT)
_TWIN_HANDOVER = 0.85  # the progress at which that weight is down to the loss's own
_TWIN_STRIDES = (1.5, 0.6)
_MENDING_START = 0.9
_AMPLE_MOVES = 1_000
_TWIN_GUARD_WEIGHTS = (1e-4, 1.0)
# Slide, turn at random, turn by a peer, replace, replicate, turn downhill.
_MOVE_ODDS = (0.35, 0.15, 0.22, 0.23, 0.05, 0)
_MOVE_ODDS_WITHOUT_TURNS = (0.45, 0, 0, 0.45, 0.1, 0)
_MOVE_ODDS_FOR_COUNTS = (0.05, 0.4, 0.35, 0.15, 0.05, 0)
_MOVE_ODDS_FOR_TWINS = (0.01, 0.1, 0.05, 0.06, 0.03, 0.75)
_DOWNHILL_ODDS_FOR_BARE_ROWS = 0.4
_TILE_ROWS = 768


class Annealer:
    """One run of local search. The kernel returns after each step of the schedule, so Ctrl-C is heard."""

    def __init__(
        self, regions: Sequence[Region], spares: Sequence[Region], objective: Objective, seed: int, may_turn: bool
    ) -> None:
        inputs, n_fixed = objective.inputs, len(objective.fixed)
        check_regions([*regions, *spares], inputs.n_features)
        n_shapes, n_features = n_fixed + len(regions) + len(spares), inputs.n_features
        most_faces = max(region.n_faces for region in [*regions, *spares])
        centre, deviations = inputs.moments
        self.n_moves = 0
        self._objective = objective
        self._free = n_fixed + objective.ties.free
        leaders = np.concatenate([np.arange(n_fixed), n_fixed + objective.ties.leaders])
        odds = np.cumsum(_move_odds(objective.terms, may_turn))
        self._odds = odds / odds[-1]
        self._state = State(
            **_rows_of(objective),
            real_rows=inputs.real_rows,
            centre=centre,
            deviations=deviations,
            shapes=np.zeros((n_shapes, most_faces + 1, n_features)),
            n_faces=np.ones(n_shapes, np.int64),
            n_fixed=n_fixed,
            free=self._free,
            leaders=leaders,
            may_turn=may_turn,
            rng=np.array([seed], np.uint64),
            heights=np.zeros(_TILE_ROWS, np.float32),
            parts=np.zeros((3, len(inputs.n_rows), N_TOTALS)),
            vectors=np.zeros((2, n_features)),
            words=np.zeros_like(inputs.real_rows),
            gradient=self._new_gradient(most_faces),
        )
        self._candidates = (self._new_candidate(most_faces), self._new_candidate(most_faces))
        self._store(spares, objective.terms.n_labels)
        self.restart(regions)

    @property
    def on_target(self) -> bool:
        return bool(self._best.loss[0] < 1)

    def fork(self, seed: int) -> "Annealer":
        """Return a new run to `restart`, which shares with this one only what neither of them writes."""
        fork, state = object.__new__(Annealer), self._state
        vars(fork).update(vars(self))
        scratch = {name: np.zeros_like(getattr(state, name)) for name in ("heights", "parts", "vectors", "words")}
        most_faces = state.shapes.shape[1] - 1
        scratch["gradient"] = self._new_gradient(most_faces)
        fork._state = state._replace(
            shapes=state.shapes.copy(), n_faces=state.n_faces.copy(), rng=np.array([seed], np.uint64), **scratch
        )
        fork._candidates, fork.n_moves = (self._new_candidate(most_faces), self._new_candidate(most_faces)), 0
        return fork

    def __getstate__(self) -> dict[str, Any]:
        """Keep only what a `fork` cannot make again: this goes to a worker with every chain of trials."""
        kept = {name: vars(self)[name] for name in ("_objective", "_free", "_odds")}
        dropped: dict[str, Any] = dict.fromkeys(("rows", "ceilings", "gradient"))
        return kept | {"_state": self._state._replace(**dropped)}

    def __setstate__(self, kept: dict[str, Any]) -> None:
        vars(self).update(kept, _state=kept["_state"]._replace(**_rows_of(kept["_objective"])))

    def restart(self, regions: Sequence[Region]) -> None:
        objective, n_labels = self._objective, self._objective.terms.n_labels
        self._regions = regions = objective.ties.apply(regions)
        self._store(regions, self._state.n_fixed)
        self._tally = objective.tally(regions)
        self._multipliers = np.zeros((len(objective.inputs.n_rows), 2))
        self._best = Best(
            loss=np.array([self._loss()]),
            shapes=self._state.shapes[:n_labels].copy(),
            n_faces=self._state.n_faces[:n_labels].copy(),
            outdated=np.zeros(n_labels, dtype=bool),
        )
        self._first = self._best._replace(shapes=self._best.shapes.copy(), n_faces=self._best.n_faces.copy())

    def explore(self, n_moves: int, *, targets_first: bool = False) -> None:
        """Cool down while the targets' coefficients rise, so that the penalties shape the labels first."""
        self._multipliers[:] = 0
        for progress, moves in _steps(n_moves):
            costs = [
                _between(ends, progress**_COEFFICIENT_DELAY)
                for ends in (_TIGHT_COEFFICIENTS if targets_first else _COEFFICIENTS)
            ]
            self._step(moves, self._free, _between(_TEMPERATURES, progress), costs, stop_on_target=False)

    def resize(self, n_moves: int) -> None:
        """Slide each label that does not have its number of training rows."""
        only_slides = np.ones_like(self._odds)
        schedule = Schedule(math.inf, 0.0, np.zeros(3), self._multipliers, only_slides)
        for label in np.intersect1d(self._objective.miscounted(self._tally), self._free)[:n_moves]:
            self._anneal(1, np.array([label]), schedule, stop_on_target=False)

    def resemble(self, n_moves: int, start: float = 0.0, keep: int | None = None) -> None:
        """Cool a twin down, from `start` in its schedule, while the training split takes over from all splits."""
        terms, tally, labels = self._objective.terms, self._tally, self._free_but(keep)
        # With few moves for each label there is no time to recover from heat, nor to get anywhere in small steps.
        moves_share = min(max(n_moves / max(len(self._free), 1) / (1 - start) / _AMPLE_MOVES, 0.1), 1)
        for share, moves in _steps(n_moves):
            progress = start + (1 - start) * share
            held_out = _between(_TWIN_HELD_OUT, min(progress / _TWIN_HANDOVER, 1))
            error = twin_distance(tally.totals, tally.n_rows, terms, held_out) / terms.n_labels
            schedule = Schedule(
                temperature=error * _between(_TWIN_TEMPERATURES, progress) * moves_share**2,
                guard_weight=_between(_TWIN_GUARD_WEIGHTS, progress),
                coefficients=np.zeros(3),
                multipliers=self._multipliers,
                move_odds=self._odds,
                held_out=held_out,
                stride=_between(_TWIN_STRIDES, progress) / moves_share**0.3,
            )
            self._anneal(moves, labels, schedule, stop_on_target=False)

    def repair(self, n_moves: int, keep: int | None = None) -> None:
        """Stay cold, and raise the penalty coefficients until the targets are met. The label `keep` does not move."""
        labels = self._free_but(keep)
        for progress, moves in _steps(n_moves):
            if self.on_target:
                return
            costs = [last * _REPAIR_TIGHTENING**progress for _, last in _COEFFICIENTS]
            self._step(moves, labels, _TEMPERATURES[1], costs, stop_on_target=True)

    def mend(self, n_moves: int, keep: int | None) -> None:
        """Make up for a kick to the label `keep`. It leaves a twin on target, and spoils its correlations instead."""
        if self._objective.open_ended and self.on_target:
            self.resemble(n_moves, _MENDING_START, keep)
        else:
            self.repair(n_moves, keep)

    def kick(self, label: int) -> None:
        """Make one move on `label`, and keep it however bad it is."""
        self._best.loss[0] = math.inf
        self._step(1, self._mover(label), math.inf, [0.0, 0.0], stop_on_target=False)
        self._best.loss[0] = self._loss()

    def best_regions(self) -> list[Region]:
        best, regions, first = self._best, list(self._regions), self._state.n_fixed
        # An unmoved region is returned itself, since it remembers its column.
        touched = (best.shapes != self._first.shapes).any(axis=(1, 2)) | (best.n_faces != self._first.n_faces)
        for label in np.flatnonzero(touched).tolist():
            if (found := from_shape(best.shapes[label, : best.n_faces[label] + 1])) != regions[label - first]:
                regions[label - first] = found
        return self._objective.ties.apply(regions)

    def _loss(self) -> float:
        return float(preference(self._tally.totals, self._tally.n_rows, self._objective.terms, 0.0))

    def _free_but(self, keep: int | None) -> np.ndarray:
        return self._free if keep is None or len(self._free) == 1 else np.setdiff1d(self._free, self._mover(keep))

    def _mover(self, label: int) -> np.ndarray:
        """Return the free label that moves the individual's `label`, or none if it is constant."""
        return self._free[self._free == self._state.leaders[self._state.n_fixed + label]]

    def _step(
        self, n_moves: int, labels: np.ndarray, temperature: float, costs: list[float], *, stop_on_target: bool
    ) -> None:
        terms, tally, unit = self._objective.terms, self._tally, np.array(DEFAULT_TOLERANCE)
        coefficients = np.append(costs / unit**2, costs[0] / MEAN_IR_TOLERANCE**2)
        coefficients[:2] *= np.less((terms.cardinality_tolerance, terms.dependency_tolerance), FREE)
        guard_weight = max(_GUARD_WEIGHT, 3 * costs[0])
        schedule = Schedule(temperature, guard_weight, coefficients, self._multipliers, self._odds)
        self._anneal(n_moves, labels, schedule, stop_on_target=stop_on_target)
        # The multipliers cancel the penalties' steady pull, which a quadratic penalty alone would leave as a bias.
        off = np.array([errors(tally.totals, tally.n_rows, split, terms) for split in range(len(tally.n_rows))])
        self._multipliers += _MULTIPLIER_RATE * coefficients[:2] * np.clip(off, -3 * unit, 3 * unit)

    def _anneal(self, n_moves: int, labels: np.ndarray, schedule: Schedule, *, stop_on_target: bool) -> None:
        if len(labels):
            arrays = self._state, self._tally, self._objective.terms, schedule, self._candidates, self._best
            self.n_moves += anneal(n_moves, labels, stop_on_target, *arrays)

    def _store(self, regions: Sequence[Region], first: int) -> None:
        places, (rows, starts) = slice(first, first + len(regions)), stack_shapes(regions, len(self._state.centre))
        shapes, n_rows = self._state.shapes[places], np.diff(starts)
        shapes[np.arange(shapes.shape[1]) < n_rows[:, None]] = rows
        self._state.n_faces[places] = n_rows - 1

    def _new_gradient(self, most_faces: int) -> Gradient:
        terms, inputs = self._objective.terms, self._objective.inputs
        n_splits, n_rows = len(inputs.n_rows), inputs.rows.shape[1] * (terms.twin or terms.label_every_row)
        return Gradient(
            shortfalls=np.zeros(terms.n_labels),
            pulls=np.zeros((n_splits, terms.n_labels)),
            size_pulls=np.zeros(n_splits),
            rows=np.zeros(n_rows, np.int64),
            gains=np.zeros(n_rows),
            nearness=np.zeros(n_rows),
            slopes=np.zeros((most_faces, inputs.n_features + 1)),
            pivot=np.zeros(inputs.n_features),
        )

    def _new_candidate(self, most_faces: int) -> Candidate:
        n_features, n_rows = self._state.rows.shape
        return Candidate(
            shape=np.zeros((most_faces + 1, n_features)),
            n_faces=np.zeros(1, np.int64),
            axis=np.zeros(n_features),
            faces=np.zeros((most_faces, n_features)),
            gram=np.zeros((most_faces, most_faces + 1)),
            depths=np.zeros(n_rows, np.float32),
            column=np.zeros(n_rows // 64, np.uint64),
        )


def _rows_of(objective: Objective) -> dict[str, Any]:
    """Return the state's centred rows, and the ceilings that keep the padding out of every region."""
    inputs = objective.inputs
    real = np.unpackbits(inputs.real_rows.view(np.uint8), bitorder="little")
    return {
        "rows": np.subtract(inputs.rows, inputs.moments[0][:, None], out=np.empty(inputs.rows.shape, np.float32)),
        "ceilings": np.where(real, np.float32(np.inf), np.float32(-np.inf)),
    }


def _move_odds(terms: Terms, may_turn: bool) -> tuple[float, ...]:
    if not may_turn:
        return _MOVE_ODDS_WITHOUT_TURNS
    if terms.twin:
        return _MOVE_ODDS_FOR_TWINS
    odds = _MOVE_ODDS_FOR_COUNTS if terms.exact_counts else _MOVE_ODDS
    return (*odds[:-1], _DOWNHILL_ODDS_FOR_BARE_ROWS * terms.label_every_row)


def _steps(n_moves: int) -> list[tuple[float, int]]:
    """Share the moves among the steps of a schedule; give each step's progress, from 0 to 1, and its moves."""
    n_steps = min(_N_STEPS, -(-n_moves // (4 * MOVES_PER_VISIT)))
    return [((step + 1) / n_steps, (n_moves + step) // n_steps) for step in range(n_steps)]


def _between(ends: tuple[float, float], progress: float) -> float:
    return ends[0] * (ends[1] / ends[0]) ** progress
