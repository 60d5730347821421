"""The rows of the three splits: drawn or dealt before a fit to them, or drawn after a fit to the population."""

from typing import Any, NamedTuple

import numpy as np

from .._common.random import Stream, stream
from ..datasets import SPLITS
from ..evolution import FRESH
from ..hypothesis import Hypothesis
from ._noise import add_noise
from ._problem import Problem
from ._request import Request
from .inputs._columns import add_columns, column_roles
from .inputs._own_rows import deal_rows

STREAMS = {"train": Stream.TRAIN, "validation": Stream.VALIDATION, "test": Stream.TEST, FRESH: Stream.FRESH}
_FRESH_ROWS = 20_000


class Rows(NamedTuple):
    hypothesis: Hypothesis  # over the columns that are shown
    seed: int
    shown: dict[str, Any]
    hidden: dict[str, np.ndarray]
    roles: dict[str, Any]

    def labels(self) -> dict[str, np.ndarray]:
        return {split: self.hypothesis.predict(X, self.hidden.get(split)) for split, X in self.shown.items()}


def dealt(X: Any, request: Request, seed: int) -> dict[str, Any]:
    """Return each split's part of a matrix that has a row for each of the user's own."""
    return {split: X[part] for split, part in deal_rows(request.sizes, seed).items()}


def split_inputs(request: Request, seed: int, scale: Any) -> dict[str, np.ndarray]:
    """Return each split as the shapes read it: drawn inputs, or the user's after `scale`, and then the hidden ones."""
    own, inputs = request.X and dealt(request.X.inputs.X, request, seed), {}
    for split, size in zip(SPLITS, request.sizes, strict=True):
        X = scale(own[split]) if own else request.inputs.visible(stream(seed, STREAMS[split]), size)
        hidden = stream(seed, Stream.HIDDEN, STREAMS[split]).random((size, request.n_hidden))
        inputs[split] = np.hstack([X, hidden]) if request.n_hidden else X
    return inputs


def split_rows(hypothesis: Hypothesis, inputs: dict[str, np.ndarray], request: Request, seed: int) -> Rows:
    """Return the rows of a fit to these splits. The user's own are shown as they were given."""
    n_visible, roles = inputs["train"].shape[1] - request.n_hidden, column_roles(hypothesis, request, seed)
    hidden = {split: X[:, n_visible:].copy() for split, X in inputs.items() if request.n_hidden}
    if request.X is None:
        shown = {split: np.ascontiguousarray(X[:, :n_visible]) for split, X in inputs.items()}
    else:
        shown = dealt(request.X.inputs.X, request, seed)
    return Rows(hypothesis, seed, add_columns(shown, roles, request, seed), hidden, roles)


def population_rows(hypothesis: Hypothesis, request: Request, seed: int) -> Rows:
    roles, shown, hidden = column_roles(hypothesis, request, seed), {}, {}
    problem = Problem(hypothesis, request.inputs, request.redraws, roles["mixtures"])
    for split, size in zip(SPLITS, request.sizes, strict=True):
        shown[split], hidden[split], _ = problem.rows(seed, (Stream.POPULATION_SPLITS, STREAMS[split]), 0, size)
    return Rows(hypothesis, seed, shown, hidden if request.n_hidden else {}, roles)


def fresh_labels(found: Hypothesis, request: Request, seed: int) -> np.ndarray:
    """Return the labels of rows that the search never saw. There are no such rows of the user's own."""
    if request.X is not None:
        return np.empty((0, len(found)), np.int32)
    X = request.inputs.draw(source := stream(seed, Stream.FRESH), _FRESH_ROWS)
    Problem(found, request.inputs, request.redraws).redraw([X], source)
    return found._label(X)


def with_noise(Y: np.ndarray, split: str, request: Request, seed: int) -> np.ndarray:
    """Return one split's labels as they are delivered."""
    if not request.noise or split == "test" or not len(Y):
        return Y
    source = stream(seed, Stream.NOISE, STREAMS[split])
    return add_noise(Y, request.noise, source, allow_unlabeled=request.allow_unlabeled)
