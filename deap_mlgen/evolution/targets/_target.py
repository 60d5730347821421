"""What the labels must satisfy."""

import copy
from collections.abc import Callable, Collection, Hashable, Mapping
from typing import Any, NamedTuple, Self

import numpy as np

from ... import measures
from ..._common.checks import LABEL_DTYPE, blaming, check_choice, check_number, check_returned, function_name, within
from .._penalties import Penalty

SPLITS = ("train", "validation", "test")
FRESH = "fresh"
# Those of `measures` that give one number.
MEASURES = (
    "cardinality",
    "density",
    "dependency",
    "chance_dependency",
    "n_labelsets",
    "tcs",
    "mean_ir",
    "max_ir",
    "cvir",
    "scumble",
    "scumble_cv",
)
AIMED_SHARE = 0.25  # of a tolerance; the rest is left for the sampling error
_TRIAL_BLOCKS = 20
_TRIAL_ROWS = 400
_MOST_BLOCKS = 200
_MOST_CELLS = 50_000_000  # that a user's function is given, of the new rows' bits

Labels = Any  # a label matrix, or its bits
Ranges = dict[Hashable, tuple[float, float]]


class StageLabels(NamedTuple):
    """The labels that one stage of a conditional search measures, and their share of the cardinality."""

    labels: slice
    cardinality: Callable[[float], float]


class Target:
    """A measure of the labels that must come within `tolerance` of `value`.

    It is judged on new rows, or under `fit="splits"` on the training rows. The report gives the outcome under
    `report["targets"][name]`.

    Args:
        measure: a function that takes the label matrix and returns one number, or the name of one in `measures`.
        name: by default, the function's.

    Raises:
        ValueError: for an unknown name, a value that is not a finite number, or a negative tolerance.
    """

    judged_on: tuple[str, ...] = SPLITS[:1]
    open_ended = False  # whether the search goes on once it is met, since nearer is always better
    block_rows = 0  # if not 0, it is measured on this many rows at a time, and averaged

    def __init__(
        self, measure: Callable[[np.ndarray], float] | str, value: float, tolerance: float, *, name: str | None = None
    ) -> None:
        if not callable(measure):
            measure = getattr(measures, check_choice("a target's measure, if it is no function,", measure, MEASURES))
        if name is not None and not (isinstance(name, str) and name):
            raise ValueError(f"a target's name must be text, got {name!r}")
        self.measure: Any = measure
        self.name = name or function_name(measure).strip("<>")
        self.value: Any = check_number(f"the value of the target {self.name!r}", value, -1e300)
        self.tolerance: Any = check_number(f"the tolerance of the target {self.name!r}", tolerance, 0)

    def __repr__(self) -> str:
        return f"Target({self.name!r}, {self.value}, {self.tolerance})"

    def replace(self, **attributes: Any) -> Self:
        """Return a copy with these attributes changed."""
        changed = copy.copy(self)
        vars(changed).update(attributes)
        return changed

    def reached(self, Y: Labels) -> Any:
        """Return the measure of these labels, or None where it is undefined."""
        if not 0 < self.block_rows < Y.shape[0]:
            return self._measure(Y)
        starts = range(0, Y.shape[0] - self.block_rows + 1, self.block_rows)[:_MOST_BLOCKS]
        values = [self._measure(Y[start : start + self.block_rows]) for start in starts]
        return None if None in values else float(np.mean(values))

    def is_met(self, reached: Any) -> bool:
        """Return whether that measure is on target."""
        return reached is not None and bool(np.all(within(np.subtract(reached, self.value), self.tolerance)))

    def miss(self, reached: Mapping[str, Any]) -> str:
        """Return the sentence for a miss, from what each judged split reached."""
        return f"{self.name} should be {self.value} within {self.tolerance:.6g}, and is {on_splits(reached)}"

    def terms(self, n_rows: int) -> dict[str, Any] | None:
        """Return its part of the compiled loss, or None if the search must call `reached`."""
        return None

    def on_new_rows(self, n_labels: int, n_train: int, n_rows: int) -> "Target":
        """Return the target as it is judged on `n_rows` new rows: `n_train` at a time, if their number matters."""
        return self.replace(judged_on=(FRESH,), block_rows=n_train if self.depends_on_rows(n_labels) else 0)

    def aimed(self, bias: Any) -> "Target":
        """Return what to aim at on the search's rows, given how much more the measure is on new ones."""
        return self.replace(value=float(self.value - bias), tolerance=self.tolerance * AIMED_SHARE)

    # The rest serves only this package's subclasses, and the list of them.

    def _measure(self, Y: Labels) -> Any:
        if is_named_measure(self.measure):
            value = self.measure(Y)
            return None if np.isnan(value) else value
        dense = Y if isinstance(Y, np.ndarray) else Y[: _MOST_CELLS // Y.shape[1]]
        matrix = np.ascontiguousarray(dense, LABEL_DTYPE).view()
        matrix.flags.writeable = False
        what = f"the measure of the target {self.name!r}"
        with blaming(what):
            value = self.measure(matrix)
        return float(check_returned(what, value, ()))

    @property
    def _range(self) -> tuple[float, float]:
        return self.value - self.tolerance, self.value + self.tolerance

    def _ranges(self) -> Ranges:
        """Return the range to which it holds each measure. Two targets whose ranges do not meet contradict."""
        if is_named_measure(self.measure):
            return {self.measure.__name__: self._range}
        return {self.measure: self._range} if isinstance(self.measure, Hashable) else {}

    def _dropped_penalties(self) -> Collection[Penalty]:
        """Return the penalties that would punish what it asks for."""
        return ()

    def _of_stage(self, stage: StageLabels) -> "Target | None":
        """Return what it asks of some of the labels alone."""
        return None

    def depends_on_rows(self, n_labels: int) -> bool:
        """Return whether the measure changes with the number of rows. A user's is tried on some correlated labels."""
        if self.measure is None or is_named_measure(self.measure):
            return self.measure in (measures.n_labelsets, measures.tcs, measures.chance_dependency)
        rng = np.random.default_rng(0)
        n_rows = _TRIAL_BLOCKS * _TRIAL_ROWS
        Y = rng.normal(size=(n_rows, n_labels)) + rng.normal(size=(n_rows, 1)) > np.linspace(0.3, 1.8, n_labels)
        parts = [self._measure(part) for part in np.split(Y, _TRIAL_BLOCKS)]
        return bool(abs(np.mean(parts) - self._measure(Y)) > np.std(parts) + 1e-9)


def is_named_measure(function: object) -> bool:
    return function_name(function) in MEASURES and function is getattr(measures, function_name(function))


def on_splits(reached: Mapping[str, float | None]) -> str:
    return ", ".join(f"{'undefined' if each is None else f'{each:.4f}'} on {split}" for split, each in reached.items())
