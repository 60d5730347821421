"""The `evaluate` alias: a recipe's loss on fixed inputs."""

import math
from collections.abc import Mapping, Sequence
from functools import cache, cached_property
from types import ModuleType
from typing import TYPE_CHECKING, Any

import numpy as np

from .. import measures
from .._checks import check_integer
from ..hypothesis import Inputs, Region, check_regions, reads_every_input, remembered_columns
from ._fitness import BUILT_IN, DOMINANT_SHARE, RECIPE_PENALTIES, Penalty, penalty_name
from .targets._profile import Profile
from .targets._terms import FURTHER_TARGETS, NO_LABEL_TERMS, Terms

if TYPE_CHECKING:
    from .targets._tally_kernel import Tally


@cache
def _kernels() -> tuple[ModuleType, ModuleType]:
    from .targets import _loss_kernel, _tally_kernel

    return _tally_kernel, _loss_kernel


class Objective:
    """Maps a list of regions to its loss. It pickles, with its inputs.

    `earlier` holds, for each split, the labels of earlier stages. Users' functions always get them, so that a column
    keeps its number; the tuned recipe measures them too, while the paper's measures each stage by itself. `profile`
    covers the earlier labels as well. With `tied`, an individual is judged as `tie` would leave it.
    """

    def __init__(
        self,
        splits: Sequence[np.ndarray],
        n_labels: int,
        *,
        cardinality: float,
        dependency: float,
        tolerance: tuple[float, float],
        penalties: Mapping[Penalty, float],
        recipe: str,
        gamma: float,
        signed: bool,
        earlier: Sequence[np.ndarray] | None = None,
        labeled_rows_only: bool = False,
        label_every_row: bool = False,
        profile: Profile | None = None,
        tied: bool = False,
    ) -> None:
        self.inputs = Inputs(splits)
        self.n_labels, self.recipe, self.gamma, self.signed = n_labels, recipe, gamma, signed
        self.earlier = self.inputs.pack(earlier or [np.empty((len(split), 0), dtype=bool) for split in splits])
        self.fixed = self.earlier if recipe == "tuned" else self.earlier[:0]
        self.profile, self._wanted, self._tied = profile, NO_LABEL_TERMS, tied and profile is not None
        further: dict[str, Any] = {"label_every_row": label_every_row}
        if profile is not None:
            n_earlier = len(self.earlier)
            measured = profile.part(np.arange(n_earlier - len(self.fixed), n_earlier + n_labels))
            self._wanted, penalties = measured.wanted(len(splits[0])), profile.in_force(penalties)
            further |= measured.goal_fields()
        own = RECIPE_PENALTIES[recipe]
        self.added_penalties = {function: weight for function, weight in penalties.items() if function not in own}
        weights = {BUILT_IN[function]: weight for function, weight in penalties.items() if function in own}
        further |= weights
        self.terms = Terms(
            len(self.fixed) + n_labels, cardinality, dependency, *tolerance, labeled_rows_only, **further
        )

    def __call__(self, individual: Sequence[Region]) -> tuple[float]:
        """Return the individual's loss, as DEAP's tuple of one value."""
        totals, losses = self.tally(individual).totals, _kernels()[1]
        if self.recipe == "paper":
            loss = losses.paper_loss(totals, self.inputs.n_rows, self.terms, self.gamma)
        else:
            loss = losses.tuned_loss(totals, self.inputs.n_rows, self.terms)
        return (loss + self._added_penalty(individual),)

    def labels(self, individual: Sequence[Region], split: int = 0) -> np.ndarray:
        """Return the label matrix that the individual gives one split of the inputs."""
        split = check_integer("split", split, 0, len(self.inputs.n_rows) - 1)
        return self.inputs.unpack(self._columns(self.earlier, individual), split)

    def on_target(self, individual: Sequence[Region]) -> bool:
        totals = self.tally(individual).totals
        return bool(_kernels()[1].tuned_loss(totals, self.inputs.n_rows, self.terms) < 1)

    def is_satisfied(self, individual: Sequence[Region]) -> bool:
        if self.terms.twin and self.twin_error(individual) > self.terms.dependency_tolerance:
            return False
        return self.on_target(individual) and self._added_penalty(individual) == 0

    def has_counts(self, individual: Sequence[Region]) -> bool:
        """Return whether each label that is to have a number of training rows has it."""
        return not len(self.miscounted(self.tally(individual)))

    def miscounted(self, tally: "Tally") -> np.ndarray:
        ranges = self._wanted.count_ranges
        counts = tally.counts[0, : len(ranges)]
        return np.flatnonzero((counts < ranges[:, 0]) | (counts > ranges[:, 1]))

    def twin_error(self, individual: Sequence[Region]) -> float:
        return float(_kernels()[1].twin_error(self.tally(individual).totals, self.terms))

    def tie(self, individual: Sequence[Region]) -> list[Region]:
        """Return the regions, with those of the constant and the repeated labels that are wanted put right."""
        if self.profile is None:
            return list(individual)
        check_regions(individual)
        return self.profile.tie(individual, len(self.earlier), self._reach)

    @cached_property
    def _reach(self) -> float:
        return max(1.0, float(np.abs(self.inputs.rows[0]).max()))

    def movable(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the measured labels that `tie` leaves alone, and for each measured label the one it moves with."""
        labels = np.arange(self.terms.n_labels)
        if self.profile is None:
            return labels[len(self.fixed) :], labels
        own = slice(len(self.earlier), len(self.earlier) + self.n_labels)
        leaders = labels.copy()
        leaders[len(self.fixed) :] = self.profile.leaders[own] - len(self.earlier) + len(self.fixed)
        free = labels[len(self.fixed) :][~self.profile.constant[own]]
        return free[leaders[free] == free], leaders

    def targets(self) -> dict[str, Any]:
        """Return the targets of the matrix that `labels` gives, as keywords for `target_distance`."""
        cardinality = self.terms.cardinality
        if len(self.earlier) > len(self.fixed):
            cardinality += measures.cardinality(self.inputs.unpack(self.earlier))
        return {"cardinality": cardinality, "dependency": self.terms.dependency, "signed": self.signed}

    def tally(self, individual: Sequence[Region]) -> "Tally":
        columns = self._columns(self.fixed, individual)
        inputs = self.inputs
        return _kernels()[0].new_tally(columns, inputs.bounds, inputs.n_rows, self.signed, DOMINANT_SHARE, self._wanted)

    def settings(self) -> dict[str, Any]:
        """Return what a checkpoint must agree on. A further target that is off is left out, as in stored ones."""
        return {
            **{name: value for name, value in self.terms._asdict().items() if value or name not in FURTHER_TARGETS},
            **({} if self.profile is None else {"profile": self.profile.digest}),
            "inputs": self.inputs.digest,
            "recipe": self.recipe,
            "gamma": self.gamma,
            "signed": self.signed,
            "penalties": list(self.added_penalties.items()),
        }

    def _columns(self, before: np.ndarray, individual: Sequence[Region]) -> np.ndarray:
        if len(individual) != self.n_labels:
            raise ValueError(
                f"an individual must have one region for each of {self.n_labels} labels, got {len(individual)}"
            )
        if not reads_every_input(individual):
            raise ValueError("a toolbox works on one stage that reads every input, got a hypothesis with other stages")
        regions = self.tie(individual) if self._tied else individual
        return np.concatenate([before, remembered_columns(regions, self.inputs)])

    def _added_penalty(self, individual: Sequence[Region]) -> float:
        if not self.added_penalties:
            return 0.0
        total, n_rows = 0.0, self.inputs.n_rows.tolist()
        columns = self._columns(self.earlier, individual)
        for split, rows in enumerate(n_rows):
            Y = self.inputs.unpack(columns, split)
            Y.flags.writeable = False  # the penalties share it
            for function, weight in self.added_penalties.items():
                total += rows * weight * _check_penalty_value(function, function(Y))
        return total / sum(n_rows)


def _check_penalty_value(function: Penalty, value: Any) -> float:
    if np.ndim(value) or np.asarray(value).dtype.kind not in "biuf" or math.isnan(value):
        raise ValueError(f"the penalty {penalty_name(function)} must return one number, got {value!r}")
    return float(value)


def set_fitness(individual: Any, values: Any) -> None:
    """Store what `evaluate` returned. NaN is refused, since it would win or lose comparisons at random."""
    n_objectives = len(individual.fitness.weights)
    try:
        sound = len(values) == n_objectives and not any(map(math.isnan, values))
    except TypeError:
        sound = False
    if not sound:
        raise ValueError(f"evaluate must return a tuple of {n_objectives} number(s), none of them NaN, got {values!r}")
    individual.fitness.values = tuple(map(float, values))
