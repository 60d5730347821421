"""The inputs of the three splits: drawn or dealt before a fit to them, or drawn after a fit to the population."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._common.random import stream
from ..datasets import SPLITS, Dataset
from ..hypothesis import Hypothesis, Scaling, Shape, jitter_of, with_unread_columns
from ._noise import add_noise
from ._problem import Problem, Rows
from ._settings import Settings
from .inputs._columns import add_columns, column_names, describe_columns, draw_mixtures
from .inputs._own_rows import deal_rows


@dataclass(frozen=True)
class SplitInputs:
    """By the split's name: the columns that are shown, which may be sparse, and the unseen inputs."""

    shown: dict[str, Any]
    hidden: dict[str, Rows]

    def labels(self, hypothesis: Hypothesis) -> dict[str, NDArray[np.int32]]:
        hidden = self.hidden if hypothesis.is_uncertain else {}
        return {split: hypothesis.predict(X, hidden.get(split)) for split, X in self.shown.items()}

    def pool(self, problem: Problem) -> Rows | None:
        """Return the user's own rows as the shapes read them, or None if the problem has new rows."""
        if problem.distribution is not None:
            return None
        return np.vstack([problem.hypothesis.visible_inputs(X) for X in self.shown.values() if X.shape[0]])


def shown_problem(found: Hypothesis, settings: Settings, scaling: Scaling | None = None) -> Problem:
    """Return the problem over the benchmark's columns, from a hypothesis over the search's."""
    n_added = settings.n_columns - settings.n_features
    if scaling is not None or n_added or settings.n_hidden or found.jitter:
        gap = n_added if scaling is None else 0  # between the visible inputs and the hidden ones
        features = tuple(each if each < settings.n_visible else each + gap for each in range(settings.n_inputs))
        found = Hypothesis(
            found,
            stages=[stage._replace(features=features) for stage in found.stages],
            n_features=settings.n_columns,
            input_scaling=scaling and with_unread_columns(scaling, column_names(settings)),
            n_hidden=settings.n_hidden,
            labeled_only=settings.redraws,
            jitter=found.jitter,
        )
    found.rules = settings.rules
    problem = Problem.of(found, settings)
    if not settings.n_redundant:
        return problem
    return replace(problem, mixtures=draw_mixtures(problem.label_inputs.max(axis=0), settings))


def population_splits(problem: Problem, settings: Settings) -> SplitInputs:
    """Return plain samples of the problem."""
    splits = SplitInputs({}, {})
    for split, size in zip(SPLITS, settings.sizes, strict=True):
        splits.shown[split], splits.hidden[split], _ = problem.rows(settings.rows_seed, ("splits", split), 0, size)
    return splits


def draw_splits(shapes: Sequence[Shape], settings: Settings, seed: int) -> list[Dataset]:
    """Return new splits of the problem with these shapes, as a learner would be given them."""
    problem = shown_problem(Hypothesis(shapes, stages=settings.stages, jitter=jitter_of(shapes)), settings)
    splits = population_splits(problem, replace(settings, rows_seed=seed))
    labels = splits.labels(problem.hypothesis)
    labels |= add_noise(labels, settings.noise, seed, allow_unlabeled=settings.allow_unlabeled)
    return [Dataset(splits.shown[split], labels[split], **describe_columns(settings)) for split in SPLITS]


def inputs_to_fit(settings: Settings, scale: Callable[[Any], Rows] | None, *, has_key: bool) -> list[Rows]:
    """Return each split as the shapes read it, with the unseen inputs last. A pool of the user's rows is one split."""
    seed = settings.rows_seed
    parts = []
    sizes = (sum(settings.sizes), 0, 0) if settings.fits_population else settings.sizes
    for split, size in zip(SPLITS, sizes, strict=True):
        if settings.X is not None and scale is not None:
            X = scale(settings.X.inputs.X[deal_rows(sizes, seed)[split]])
        else:
            X = settings.inputs.visible(stream(seed, split), size)
        hidden = stream(seed, "hidden", split).random((size, settings.n_hidden))
        keys = stream(seed, "keys", split).random((size, int(has_key)))
        parts.append(np.hstack([X, hidden, keys]) if settings.n_hidden or has_key else X)
    return parts


def fitted_splits(problem: Problem, inputs: list[Rows], settings: Settings) -> SplitInputs:
    """Return the splits that `inputs_to_fit` gave. The user's own rows are shown as they were given."""
    if settings.fits_population:
        inputs = np.split(inputs[0], np.cumsum(settings.sizes)[:-1])
    n_visible = inputs[0].shape[1] - problem.hypothesis.n_unseen
    hidden = {split: X[:, n_visible:].copy() for split, X in zip(SPLITS, inputs, strict=True)}
    if settings.X is None:
        shown = {split: np.ascontiguousarray(X[:, :n_visible]) for split, X in zip(SPLITS, inputs, strict=True)}
    else:
        shown = dealt(settings.X.inputs.X, settings)
    return SplitInputs(add_columns(shown, problem.mixtures, settings), hidden)


def dealt(X: Any, settings: Settings) -> dict[str, Any]:
    """Return each split's part of a matrix that has a row for each of the user's own."""
    return {split: X[rows] for split, rows in deal_rows(settings.sizes, settings.rows_seed).items()}
