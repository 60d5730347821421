"""The individual: a list with one region for each label."""

from collections.abc import Iterable
from copy import deepcopy
from typing import Any, NamedTuple, Self

import numpy as np
from deap import base
from numpy.typing import ArrayLike

from .._checks import LABEL_DTYPE, check_inputs, row_chunks
from ._inputs import Inputs
from ._region import Region, check_regions, compute_columns


class Loss(base.Fitness):
    """A DEAP fitness with one value, minimised."""

    weights = (-1.0,)


class Stage(NamedTuple):
    """A run of `n_labels` labels whose regions read the input columns `features`, then the earlier `labels`."""

    n_labels: int
    features: tuple[int, ...]
    labels: tuple[int, ...] = ()


class Hypothesis(list[Region]):
    """A labelling function, and a DEAP individual that needs no `creator` call.

    Args:
        regions: one `Region` for each label.
        fitness_class: the class of `fitness`; `Loss` by default.
        stages: which columns each run of labels reads. By default every label reads every input.
        n_features: the number of columns that `predict` takes, where the stages leave the last ones unread.
    """

    def __init__(
        self,
        regions: Iterable[Region] = (),
        *,
        fitness_class: type[base.Fitness] | None = None,
        stages: Iterable[Stage] | None = None,
        n_features: int | None = None,
    ) -> None:
        super().__init__(regions)
        # A class made by `creator.create` has set its own fitness by now.
        if fitness_class is not None or not hasattr(self, "fitness"):
            self.fitness = (fitness_class or Loss)()
        self._stages = None if stages is None else tuple(Stage(n, tuple(x), tuple(y)) for n, x, y in stages)
        self._n_features = n_features
        if self._stages is not None:
            self._check_stages()

    @property
    def stages(self) -> tuple[Stage, ...]:
        if self._stages is not None:
            return self._stages
        return (Stage(len(self), tuple(range(self[0].n_features))),) if self else ()

    @property
    def n_features(self) -> int:
        """The number of columns that `predict` takes."""
        if self._n_features is not None:
            return self._n_features
        return 1 + max((feature for stage in self.stages for feature in stage.features), default=-1)

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Return the 0/1 label matrix of the rows of `X`.

        Raises:
            ValueError: if `X` is not a finite matrix with `n_features` columns.
        """
        self._check_stages()
        X = check_inputs("X", X)
        if X.shape[1] != self.n_features:
            raise ValueError(f"X must have {self.n_features} columns, one for each input, got {X.shape[1]}")
        Y = np.empty((len(X), len(self)), dtype=LABEL_DTYPE)
        for rows in row_chunks(len(X), X.shape[1] + len(self), cells=1 << 19):
            first = 0
            for stage in self.stages:
                inputs = Inputs([stage_inputs(stage, X[rows], Y[rows])])
                labels = slice(first, first + stage.n_labels)
                Y[rows, labels] = inputs.unpack(compute_columns(self[labels], inputs))
                first = labels.stop
        return Y

    def _check_stages(self) -> None:
        check_regions(self)
        first, n_features = 0, self.n_features
        for number, stage in enumerate(self.stages):
            if not all(0 <= label < first for label in stage.labels):
                raise ValueError(f"stage {number} may read only the {first} labels before it, got {stage.labels}")
            if not all(0 <= feature < n_features for feature in stage.features):
                raise ValueError(f"stage {number} may read only the {n_features} inputs, got {stage.features}")
            check_regions(self[first : first + stage.n_labels], len(stage.features) + len(stage.labels))
            first += stage.n_labels
        if first != len(self):
            raise ValueError(f"the stages describe {first} labels, but the hypothesis has {len(self)} regions")

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """Share the regions, which cannot change, and copy the fitness and any attribute of the user's."""
        clone = memo[id(self)] = list.__new__(type(self))
        clone.extend(self)
        for name, value in vars(self).items():
            setattr(clone, name, value if name in ("_stages", "_n_features") else deepcopy(value, memo))
        return clone

    def copy(self) -> Self:
        """Return a clone with a fitness of its own: a shared one would be invalidated along with the clone's."""
        return self.__deepcopy__({})

    __copy__ = copy

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {len(self)} labels, fitness {self.fitness}>"


def stage_inputs(stage: Stage, X: np.ndarray, Y: np.ndarray) -> np.ndarray:
    """Return the columns that the regions of `stage` read (eq. 15)."""
    features = X if stage.features == tuple(range(X.shape[1])) else X[:, list(stage.features)]
    return np.hstack([features, Y[:, list(stage.labels)]]) if stage.labels else features


def reads_every_input(regions: object) -> bool:
    """Return whether these regions, which may be a plain list, are one stage that reads the inputs in their order."""
    if not isinstance(regions, Hypothesis) or regions._stages is None:
        return True
    return regions._stages == (Stage(len(regions), tuple(range(regions.n_features))),)
