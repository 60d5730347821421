"""The `evaluate` alias: a recipe's loss on fixed inputs."""

import copy
from collections.abc import Mapping, Sequence
from functools import cache
from types import ModuleType
from typing import TYPE_CHECKING, Any, TypeVar
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from .. import measures
from .._common.checks import check_integer
from ..hypothesis import Hypothesis, Inputs, Jitter, Region, Rules, Shape, reads_every_input, remembered_columns
from ._budget import check_values
from ._penalties import BUILT_IN, DOMINANT_SHARE, Penalty, penalty_value
from ._recipes import Recipe
from .targets import FREE, LabelTerms, Target, Terms, penalties_in_force

if TYPE_CHECKING:
    from .targets._tally_kernel import Tally

_Individual = TypeVar("_Individual")

_FAR = 1e6
_UNDEFINED_ERROR = 1e3  # in tolerances
# Apart from the objectives, so that it is neither copied nor sent to workers with them.
_LAST_TOTALS: WeakKeyDictionary["Objective", tuple[np.ndarray, np.ndarray]] = WeakKeyDictionary()


@cache
def _kernels() -> tuple[ModuleType, ModuleType]:
    from .targets import _loss_kernel, _tally_kernel

    return _tally_kernel, _loss_kernel


class Objective:
    """Maps a list of regions to its loss. It pickles, with its inputs.

    `earlier` holds, for each split, the labels of earlier stages. Users' functions always get them, so that a column
    keeps its number; the compiled terms measure them only under a recipe with joint stages. The `rules`, which are
    those of all stages, and any `jitter` are the same for every individual. `keys` has each split's keys to the jitter.
    `flags` are further fields of `Terms`.
    """

    def __init__(
        self,
        splits: Sequence[np.ndarray],
        n_labels: int,
        targets: Sequence[Target],
        *,
        penalties: Mapping[Penalty, float],
        recipe: Recipe,
        gamma: float,
        signed: bool,
        earlier: Sequence[np.ndarray] | None = None,
        rules: Rules | None = None,
        n_visible: int | None = None,
        measured_rows: int | None = None,
        jitter: Jitter | None = None,
        keys: Sequence[np.ndarray] = (),
        **flags: bool,
    ) -> None:
        n_earlier = earlier[0].shape[1] if earlier else 0
        self.inputs = Inputs(splits, jitter, keys, slice(n_earlier, n_earlier + n_labels))
        self.n_labels, self.recipe, self.gamma, self.signed = n_labels, recipe, gamma, signed
        self.earlier = self.inputs.pack(earlier or [np.empty((len(split), 0), dtype=bool) for split in splits])
        self.n_visible = n_visible or self.inputs.n_features  # any later columns are hidden, or earlier labels
        self.fixed = self.earlier if recipe.joint_stages else self.earlier[:0]
        self.rules = rules or Rules(n_earlier + n_labels)
        self.open_ended = any(target.open_ended for target in targets)
        penalties = penalties_in_force(penalties, recipe.penalties, targets)
        self.added_penalties = {each: weight for each, weight in penalties.items() if each not in recipe.penalties}
        fields: dict[str, Any] = {BUILT_IN[each]: penalties[each] for each in penalties if each in recipe.penalties}
        self.measured: list[Target] = []  # those with no compiled term
        self._measured_rows = measured_rows  # the most that those are measured on
        for target in targets:
            terms = target.terms(len(splits[0]))
            if terms is None or not fields.keys().isdisjoint(terms):  # each term can serve one target
                self.measured.append(target)
            else:
                fields |= terms
        if "correlations" in fields:
            fields["has_joined_parents"] = np.array(
                [len(self.rules.needs.get(each, ())) > 1 for each in range(n_labels)]
            )
        self._label_terms = LabelTerms(**{name: fields.pop(name) for name in LabelTerms._fields if name in fields})
        self.terms = Terms(len(self.fixed) + n_labels, **fields | flags)

    @property
    def is_compiled(self) -> bool:
        """Whether it calls no function of the user's on the labels, and so draws no random numbers."""
        return not (self.added_penalties or self.measured)

    def __call__(self, individual: Sequence[Shape]) -> tuple[float]:
        """Return the individual's loss, as DEAP's tuple of one value."""
        arguments = self._totals(individual), self.inputs.n_rows, self.terms, self.excess(individual)
        losses = _kernels()[1]
        loss = losses.tuned_loss(*arguments) if self.recipe.targets_first else losses.paper_loss(*arguments, self.gamma)
        return (loss + self.added_penalty(individual),)

    def with_jitter(self, jitter: Jitter | None) -> "Objective":
        """Return the loss on the same rows, with the same keys, under another jitter."""
        changed = copy.copy(self)
        inputs = self.inputs
        changed.inputs = Inputs([split.T for split in inputs.splits], jitter, inputs.keys, inputs.labels)
        return changed

    def labels(self, individual: Sequence[Shape], split: int = 0) -> np.ndarray:
        """Return the label matrix that the individual gives one split of the inputs."""
        split = check_integer("split", split, 0, len(self.inputs.n_rows) - 1)
        return self.inputs.unpack(self.columns(individual), split)

    def rows(self, split: int = 0) -> np.ndarray:
        """Return a copy of one split of the inputs, as the shapes read it."""
        return self.inputs.splits[check_integer("split", split, 0, len(self.inputs.n_rows) - 1)].T.copy()

    def targets(self) -> dict[str, Any]:
        """Return the targets of the matrix that `labels` gives, as keywords for `target_distance`."""
        terms = self.terms
        cardinality = terms.cardinality
        if len(self.earlier) > len(self.fixed):
            cardinality += measures.cardinality(self.inputs.unpack(self.earlier))
        return {
            "cardinality": None if terms.cardinality_tolerance == FREE else cardinality,
            "dependency": None if terms.dependency_tolerance == FREE else terms.dependency,
            "signed": self.signed,
        }

    def on_target(self, individual: Sequence[Shape]) -> bool:
        totals = self._whole_totals(individual)
        return bool(_kernels()[1].tuned_loss(totals, self.inputs.n_rows, self.terms, self.excess(individual)) < 1)

    def is_satisfied(self, individual: Sequence[Shape]) -> bool:
        if self.open_ended and self.twin_error(individual) > self.terms.dependency_tolerance:
            return False
        return self.on_target(individual) and self.added_penalty(individual) == 0

    def is_sound(self, individual: Sequence[Shape]) -> bool:
        """Return whether the labels have their counts and keep any cap, which no later stage could make up for."""
        tally = self.tally(individual)
        return not len(self.miscounted(tally)) and not tally.totals[:, _kernels()[0].OVER_CAP].any()

    def miscounted(self, tally: "Tally") -> np.ndarray:
        ranges = self._label_terms.count_ranges
        counts = tally.counts[0, : len(ranges)]
        return np.flatnonzero((counts < ranges[:, 0]) | (counts > ranges[:, 1]))

    def twin_error(self, individual: Sequence[Shape]) -> float:
        return float(_kernels()[1].twin_error(self.tally(individual).totals, self.terms))

    def tally(self, individual: Sequence[Shape]) -> "Tally":
        columns = self.columns(individual)[-self.terms.n_labels :]
        inputs = self.inputs
        settings = self.signed, DOMINANT_SHARE, (self.terms.max_correlation, self.terms.cap_margin), self._label_terms
        tally = _kernels()[0].new_tally(columns, inputs.bounds, inputs.n_rows, *settings, self.terms.reads_rows)
        if self.terms.reads_rows:
            from .targets._rows_kernel import add_row_totals, new_summary

            add_row_totals(new_summary(tally), tally, self.terms, np.zeros_like(inputs.real_rows))
        return tally

    def _whole_totals(self, individual: Sequence[Shape]) -> np.ndarray:
        """A repair's population is one hypothesis many times over, on many rows, so the last answer is kept."""
        columns = self.columns(individual)
        last = _LAST_TOTALS.get(self)
        if last is None or not np.array_equal(last[0], columns):
            last = _LAST_TOTALS[self] = columns, self.tally(individual).totals
        return last[1]

    def _totals(self, individual: Sequence[Shape]) -> np.ndarray:
        is_basic = not (len(self._label_terms.frequencies) or self.terms.reads_rows or self.terms.max_correlation < 1)
        # Where `refine` does the work, a second kernel would only take time to compile.
        if not is_basic or self.recipe.targets_first or len(self.fixed):
            return self._whole_totals(individual)
        kernels = _kernels()[0]
        inputs = self.inputs
        columns = self.columns(individual)[-self.n_labels :]
        totals = np.zeros((len(inputs.n_rows), kernels.N_TOTALS))
        kernels.add_basic_totals(columns, inputs.bounds, inputs.n_rows, self.signed, DOMINANT_SHARE, totals)
        return totals

    def excess(self, individual: Sequence[Shape]) -> float:
        """Return how far the targets with no compiled term are past their tolerances, in tolerances."""
        return self.measure(self.columns(individual))[0] if self.measured else 0.0

    def measure(self, columns: np.ndarray) -> tuple[float, float]:
        """Return that excess for the bitsets of all labels so far, and the sum of those targets' squared errors."""
        Y, excess, squares = self.inputs.unpack(columns, 0, self._measured_rows), 0.0, 0.0
        for target in self.measured:
            reached = target.reached(Y)
            unit = target.tolerance or abs(target.value) / 1000 or 1e-6
            error = _UNDEFINED_ERROR if reached is None else abs(reached - target.value) / unit
            excess += 0 if target.is_met(reached) else max(error - target.tolerance / unit, 1e-6)
            squares += error * error
        return excess, squares

    def added_penalty(self, individual: Sequence[Shape]) -> float:
        if not self.added_penalties:
            return 0.0
        total = 0.0
        n_rows = self.inputs.n_rows.tolist()
        columns = self.columns(individual)
        for split, rows in enumerate(n_rows):
            Y = self.inputs.unpack(columns, split)
            for function, weight in self.added_penalties.items():
                total += rows * weight * penalty_value(function, Y)
        return total / sum(n_rows)

    def settings(self) -> dict[str, Any]:
        """Return what a checkpoint must agree on."""
        return {
            **self.terms._asdict(),
            **{name: getattr(self._label_terms, name) for name in ("frequencies", "count_ranges", "correlations")},
            "inputs": self.inputs.digest,
            "recipe": self.recipe.name,
            "gamma": self.gamma,
            "signed": self.signed,
            "penalties": list(self.added_penalties.items()),
            "targets": [(each.measure, each.value, each.tolerance) for each in self.measured],
            **({"rules": self.rules.as_json()} if self.rules.hierarchy or self.rules.exclusive else {}),
        }

    def columns(self, individual: Sequence[Shape]) -> NDArray[np.uint64]:
        """Return the bitsets of all labels so far: the earlier ones, and then the individual's."""
        if len(individual) != self.n_labels:
            raise ValueError(
                f"an individual must have one region for each of {self.n_labels} labels, got {len(individual)}"
            )
        if not reads_every_input(individual):
            raise ValueError("a toolbox works on one stage that reads every input, got a hypothesis with other stages")
        columns = np.concatenate([self.earlier, remembered_columns(individual, self.inputs)])
        if self.rules:
            self.rules.apply(columns, self.inputs.real_rows)
        return columns

    def tied(self, shapes: Sequence[Shape]) -> list[Shape]:
        """Give each repeat its leader's shape, and each constant label a far half-space, for readers of the shapes."""
        rules, first, normal = self.rules, len(self.earlier), np.eye(1, self.inputs.n_features)[0]
        far = _FAR * np.abs(self.inputs.rows[0]).max(initial=1) * normal
        tied = dict(enumerate(shapes, first))
        tied |= dict.fromkeys(rules.always, Region(-far, normal)) | dict.fromkeys(rules.never, Region(far, normal))
        return [tied.get(rules.repeats.get(label, label), shape) for label, shape in enumerate(shapes, first)]

    def with_rules(self, individual: _Individual) -> _Individual:
        """Give a hypothesis of all labels the rules that it is judged under, so that it predicts the same labels."""
        if self.rules and isinstance(individual, Hypothesis) and len(individual) == self.rules.n_labels:
            individual.rules = self.rules
        return individual


def set_fitness(individual: Any, values: Any) -> None:
    individual.fitness.values = tuple(map(float, check_values(values, len(individual.fitness.weights))))
