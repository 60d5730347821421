"""The schedule of the compiled local search.

The targets' coefficients start low, which lets the labels even out and cover the rows, and rise as the temperature
falls. On drawn inputs no gradient step is taken toward the unlabelled rows: that fits the given rows so closely that
the cardinality of new rows is far off. A twin's splits all weigh the same at first, so that the shapes take the
original's structure before they fit the training rows.
"""

import math
import sys
from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np

from ...hypothesis import Shape
from ..targets._loss_kernel import errors, independent_error, twin_distance
from ..targets._tally_kernel import SQUEEZED
from ..targets._terms import DEFAULT_TOLERANCE, FREE, HELD_OUT_WEIGHT, MEAN_IR_TOLERANCE, Terms
from ._anneal_kernel import ANY_SIZE, MOVES_PER_VISIT, CoolingStep
from ._workspace import Workspace

# Chosen on a sample of the paper's settings.
_N_STEPS = 100
_TEMPERATURES = (1e-3, 2e-5)
_COEFFICIENTS = (
    (5e-6, 3e-3),
    (3e-6, 3e-3),
)  # first and last cost of an error of one default tolerance, for each measure
_TIGHT_COEFFICIENTS = ((1e-4, 1e-2), (3e-4, 1e-2))
_COEFFICIENT_DELAY = 1.5
_FURTHER_FACTOR = 50  # any other target needs the labels to take a structure, which they can only while it is hot
# With further targets, the first pass weighs all targets about evenly, and starts hot enough to melt them all.
_EVEN_COEFFICIENTS, _HOT_TEMPERATURES, _EVEN_FACTOR = ((1e-3, 3e-3), (1e-3, 3e-3)), (3e-2, 2e-4), 3
_MULTIPLIER_RATE = 0.5
_REPAIR_TIGHTENING = (1.0, 1e4)
_WARM_TIGHTENING = (1e-3, 1e2)
_WARM_TEMPERATURE = 1e-4  # a repair with a further target would otherwise freeze
_GUARD_WEIGHT = 3e-3
# Past these, a label weighs so little in the loss, and gets so few moves, that heat would leave some of them empty.
_MANY_LABELS = 500
_EVEN_SIZES = (0.5, 4.0)
# A twin's temperature is a share of one label's part of the error, which differs a hundredfold between datasets.
_TWIN_TEMPERATURES = (1.5, 0.06)
_TWIN_HELD_OUT = (1.0, HELD_OUT_WEIGHT)
_TWIN_HANDOVER = 0.85  # the progress at which that weight is down to the loss's own
_TWIN_STRIDES = (2.0, 0.8)
_MENDING_START = 0.9
_AMPLE_MOVES = 1_000
_TWIN_COEFFICIENT = 0.03  # of further targets, as a share of independent labels' error
_LEAST_TWIN_COEFFICIENT = 3e-4
_TWIN_SETTLED = 0.8  # the progress before which a state is too hot to keep, though it may hit a target by chance
_TWIN_ROOM_WEIGHTS = (0.3, 200.0)  # like the temperature, in one label's parts of the error
_SLIGHT_SQUEEZE = 0.005  # which new rows would hardly show
_TWIN_GUARD_WEIGHTS = (1e-4, 1.0)
# Slide, turn at random, turn by a peer, replace, replicate, turn downhill.
_MOVE_ODDS = (0.35, 0.15, 0.22, 0.23, 0.05, 0)
_MOVE_ODDS_WITHOUT_TURNS = (0.45, 0, 0, 0.45, 0.1, 0)
# Many rows take only small corrections, and a slide is the one move that need not measure their depths again.
_MOVE_ODDS_ON_MANY_ROWS = (0.8, 0.04, 0.14, 0.02, 0, 0)
_MANY_ROWS = 50_000
_MOVE_ODDS_FOR_COUNTS = (0.05, 0.4, 0.35, 0.15, 0.05, 0)
_MOVE_ODDS_FOR_TWINS = (0.01, 0.04, 0.02, 0.04, 0.02, 0.87)
_TWIN_KICKS = np.cumsum((0, 0.1, 0.1, 0.8))  # its usual moves are too fine to be kicks
_DOWNHILL_ODDS_FOR_BARE_ROWS = 0.4


class Annealer:
    """One run of local search. The kernel returns after each step of the schedule, so Ctrl-C is heard.

    Whatever the schedule, it ends at `max_moves`.
    """

    def __init__(self, workspace: Workspace, shapes: Sequence[Shape], seed: int, max_moves: int = sys.maxsize) -> None:
        self.n_moves, self._max_moves, self._objective, self._free = 0, max_moves, workspace.objective, workspace.free
        terms = self._objective.terms
        self._twin_coefficient = max(_TWIN_COEFFICIENT * independent_error(terms), _LEAST_TWIN_COEFFICIENT)
        self._has_further_targets = bool(self._objective.measured or terms.reads_rows) and not terms.twin
        self._coolness = min(_MANY_LABELS / terms.n_labels, 1) ** 2
        is_kept_even = self._coolness < 1 and terms.cardinality and not self._objective.rules.links_labels
        self._sizes = _EVEN_SIZES if is_kept_even and not self._has_further_targets else ANY_SIZE
        self._work: Workspace = workspace.begin(seed)
        odds = np.cumsum(_move_odds(terms, workspace.may_turn, self._objective.inputs.n_rows.sum()))
        self._odds = odds / odds[-1]
        self.restart(shapes)

    @property
    def on_target(self) -> bool:
        return bool(self._work.best.loss[0] < 1)

    def restart(self, shapes: Sequence[Shape]) -> None:
        self._work.restart(shapes)
        self._multipliers = np.zeros((len(self._objective.inputs.n_rows), 2))

    def explore(self, n_moves: int, *, targets_first: bool = False, stop_on_target: bool = False) -> None:
        """Cool down while the targets' coefficients rise, so that the penalties shape the labels first."""
        self._multipliers[:] = 0
        if self._sizes != ANY_SIZE:
            self.resize(n_moves // 2, evens=True)
        coefficients, temperatures, factor = _COEFFICIENTS, _TEMPERATURES, _FURTHER_FACTOR
        if targets_first:
            coefficients = _TIGHT_COEFFICIENTS
        elif self._has_further_targets:
            coefficients, temperatures, factor = _EVEN_COEFFICIENTS, _HOT_TEMPERATURES, _EVEN_FACTOR
        for progress, moves in _steps(n_moves):
            costs = [_between(ends, progress**_COEFFICIENT_DELAY) for ends in coefficients]
            self._step(
                moves, self._free, _between(temperatures, progress), costs, factor, stop_on_target=stop_on_target
            )

    def resize(self, n_moves: int, *, evens: bool = False) -> None:
        """Slide each label that does not have its number of training rows, or every label to its planned size."""
        for label in self._free[:n_moves]:  # a parent's slide changes the counts of its children
            if evens or label in self._objective.miscounted(self._work.tally):
                self._force([label], np.ones(6), (1.0, 1.0))  # only slides

    def resemble(self, n_moves: int, start: float = 0.0, keep: int | None = None) -> None:
        """Cool a twin down, from `start` in its schedule, while the training split takes over from all splits."""
        terms, tally, labels = self._objective.terms, self._work.tally, self._free_but(keep)
        # With few moves for each label there is no time to recover from heat, nor to get anywhere in small steps.
        moves_share = min(max(n_moves / max(len(self._free), 1) / (1 - start) / _AMPLE_MOVES, 0.1), 1)
        for share, moves in _steps(n_moves):
            progress = start + (1 - start) * share
            if progress < _TWIN_SETTLED and self.n_moves < self._max_moves:
                self._work.best.loss[0] = math.inf
            held_out = _between(_TWIN_HELD_OUT, min(progress / _TWIN_HANDOVER, 1))
            error = twin_distance(tally.totals, tally.n_rows, terms, held_out) / terms.n_labels
            schedule = CoolingStep(
                temperature=error * _between(_TWIN_TEMPERATURES, progress) * math.sqrt(moves_share),
                guard_weight=_between(_TWIN_GUARD_WEIGHTS, progress),
                coefficients=np.array([0, 0, 0, self._twin_coefficient]),
                multipliers=self._multipliers,
                move_odds=self._odds,
                held_out=held_out,
                room_weight=error * _between(_TWIN_ROOM_WEIGHTS, progress),
                stride=_between(_TWIN_STRIDES, progress) / moves_share**0.3,
            )
            self._anneal(moves, labels, schedule, stop_on_target=False)
        self.resize(n_moves)

    def repair(self, n_moves: int, keep: int | None = None) -> None:
        """Stay cool, and raise the penalty coefficients until the targets are met. The label `keep` does not move."""
        labels = self._free_but(keep)
        is_warm = self._has_further_targets
        temperatures = _WARM_TEMPERATURE if is_warm else _TEMPERATURES[1], _TEMPERATURES[1]
        for progress, moves in _steps(n_moves):
            if self.on_target:
                return
            costs = [
                last * _between(_WARM_TIGHTENING if is_warm else _REPAIR_TIGHTENING, progress)
                for _, last in _COEFFICIENTS
            ]
            # Only a move of its own two labels brings a pair under the cap, so those get a third of the visits.
            over = labels[self._work.tally.pairs_over_cap[labels] > 0]
            visited = np.append(labels, over.repeat(len(labels) // max(2 * len(over), 1)))
            wrong = self._objective.miscounted(self._work.tally)
            are_squeezed = self._objective.terms.twin and self._objective.rules.hierarchy and len(wrong)
            if are_squeezed:  # it takes their parents to give labels more room
                if self._work.tally.n_rows[0] > _MANY_ROWS and self._work.tally.totals[0, SQUEEZED] < _SLIGHT_SQUEEZE:
                    return
                visited = np.intersect1d(
                    labels, [*wrong, *chain(*(self._objective.rules.sources[each] for each in wrong))]
                )
            self._step(moves, visited, _between(temperatures, progress), costs, stop_on_target=True)
            if are_squeezed:
                self.resize(n_moves)

    def mend(self, n_moves: int, keep: int | None) -> None:
        """Make up for a kick to the label `keep`. It leaves a twin on target, and spoils its correlations instead."""
        if self._objective.open_ended and self.on_target:
            self.resemble(n_moves, _MENDING_START, keep)
        else:
            self.repair(n_moves, keep)

    def kick(self, label: int) -> None:
        """Make one move on `label`, and keep it however bad it is."""
        self._work.best.loss[0] = math.inf
        self._force(self._mover(label), _TWIN_KICKS if self._objective.terms.twin else self._odds)
        self._work.best.loss[0] = self._work.loss()

    def _force(self, label: Any, odds: np.ndarray, sizes: tuple[float, float] = ANY_SIZE) -> None:
        """Make one move whatever it costs."""
        schedule = CoolingStep(math.inf, 0.0, np.zeros(4), self._multipliers, odds, sizes=sizes)
        self._anneal(1, label, schedule, stop_on_target=False)

    def best_shapes(self) -> list[Shape]:
        return self._work.best_shapes()

    def _free_but(self, keep: int | None) -> np.ndarray:
        return self._free if keep is None or len(self._free) == 1 else np.setdiff1d(self._free, self._mover(keep))

    def _mover(self, label: int) -> np.ndarray:
        """Return the free label that moves the individual's `label`, or none if it is constant."""
        number = len(self._objective.earlier) + label
        return self._free[self._free == self._objective.rules.repeats.get(number, number) - self._work.n_apart]

    def _step(
        self,
        n_moves: int,
        labels: np.ndarray,
        temperature: float,
        costs: list[float],
        factor: float = 1,
        *,
        stop_on_target: bool,
    ) -> None:
        terms, tally, unit = self._objective.terms, self._work.tally, np.array(DEFAULT_TOLERANCE)
        further = self._twin_coefficient if terms.twin else factor * costs[0]
        coefficients = np.append(costs / unit**2, [costs[0] / MEAN_IR_TOLERANCE**2, further])
        coefficients[:2] *= np.less((terms.cardinality_tolerance, terms.dependency_tolerance), FREE)
        guard_weight = max(_GUARD_WEIGHT, 3 * costs[0])
        schedule = CoolingStep(
            temperature * self._coolness,
            guard_weight,
            coefficients,
            self._multipliers,
            self._odds,
            room_weight=1.0,
            sizes=self._sizes,
        )
        self._anneal(n_moves, labels, schedule, stop_on_target=stop_on_target)
        # The multipliers cancel the penalties' steady pull, which a quadratic penalty alone would leave as a bias.
        off = np.array([errors(tally.totals, tally.n_rows, split, terms) for split in range(len(tally.n_rows))])
        self._multipliers += _MULTIPLIER_RATE * coefficients[:2] * np.clip(off, -3 * unit, 3 * unit)

    def _anneal(self, n_moves: int, labels: np.ndarray, schedule: CoolingStep, *, stop_on_target: bool) -> None:
        if len(labels):
            self.n_moves += self._work.move(
                min(n_moves, self._max_moves - self.n_moves), labels, schedule, stop_on_target
            )


def _move_odds(terms: Terms, may_turn: bool, n_rows: int) -> tuple[float, ...]:
    if not may_turn:
        return _MOVE_ODDS_WITHOUT_TURNS
    if terms.twin:
        return _MOVE_ODDS_FOR_TWINS
    odds = _MOVE_ODDS_ON_MANY_ROWS if n_rows > _MANY_ROWS else _MOVE_ODDS
    odds = _MOVE_ODDS_FOR_COUNTS if terms.exact_counts else odds
    return (*odds[:-1], _DOWNHILL_ODDS_FOR_BARE_ROWS * terms.label_every_row)


def _steps(n_moves: int) -> list[tuple[float, int]]:
    """Share the moves among the steps of a schedule; give each step's progress, from 0 to 1, and its moves."""
    n_steps = min(_N_STEPS, -(-n_moves // (4 * MOVES_PER_VISIT)))
    return [((step + 1) / n_steps, (n_moves + step) // n_steps) for step in range(n_steps)]


def _between(ends: tuple[float, float], progress: float) -> float:
    return ends[0] * (ends[1] / ends[0]) ** progress
