"""The distributions that rows are drawn from. Each is a function `(rng, n_rows, n_features) -> array`."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ..._common.checks import blaming, check_choice, check_returned, function_name

DrawRows = Callable[[np.random.Generator, int, int], Any]
_TRIAL_ROWS = 400
_N_CLUSTERS = 8
_CLUSTER_DEVIATION = 0.1


def uniform(rng: np.random.Generator, n_rows: int, n_features: int) -> np.ndarray:
    return rng.random((n_rows, n_features))


def normal(rng: np.random.Generator, n_rows: int, n_features: int) -> np.ndarray:
    return rng.standard_normal((n_rows, n_features))


def clusters(rng: np.random.Generator, n_rows: int, n_features: int) -> np.ndarray:
    """Equally likely round Gaussians. Their centres depend on no seed, so that every split and sample shares them."""
    centres = np.random.default_rng(_N_CLUSTERS).uniform(0.15, 0.85, (n_features, _N_CLUSTERS)).T
    return centres[rng.integers(_N_CLUSTERS, size=n_rows)] + rng.normal(0, _CLUSTER_DEVIATION, (n_rows, n_features))


DISTRIBUTIONS: dict[str, DrawRows] = {"uniform": uniform, "normal": normal, "clusters": clusters}


def check_distribution(name: str, value: Any) -> Any:
    return value if callable(value) else check_choice(f"{name}, if it is no function,", value, DISTRIBUTIONS)


class Distribution(NamedTuple):
    """Of the inputs that the labels read: `n_features` from `source`, uniform hidden ones, and any jitter's key."""

    source: str | DrawRows
    n_features: int
    n_hidden: int = 0
    has_key: bool = False

    @property
    def width(self) -> int:
        return self.n_features + self.n_hidden + self.has_key

    def visible(self, rng: np.random.Generator, n_rows: int) -> np.ndarray:
        if isinstance(self.source, str):
            return DISTRIBUTIONS[self.source](rng, n_rows, self.n_features)
        what = f"the distribution {function_name(self.source)}"
        with blaming(what):
            rows = self.source(rng, n_rows, self.n_features) if n_rows else np.empty((0, self.n_features))
        return np.array(check_returned(what, rows, (n_rows, self.n_features)), order="C")

    def check(self) -> None:
        """Refuse a function that would give every split the same rows, or one seed different ones."""
        if callable(self.source):
            first, again, other = (self.visible(np.random.default_rng(seed), _TRIAL_ROWS) for seed in (0, 0, 1))
            if np.array_equal(first, other) or not np.array_equal(first, again):
                raise ValueError(
                    f"the distribution {function_name(self.source)} must draw its rows from the rng that it is given, "
                    "and from nothing else; to label fixed rows, pass them as X"
                )

    def draw(self, rng: np.random.Generator, n_rows: int) -> np.ndarray:
        if self.source == "uniform":
            rows = rng.random((n_rows, self.n_features + self.n_hidden))
        else:
            rows = np.hstack([self.visible(rng, n_rows), rng.random((n_rows, self.n_hidden))])
        # The keys have a generator of their own, so that a variant with jitter has the inputs of one without.
        return np.hstack([rows, rng.spawn(1)[0].random((n_rows, 1))]) if self.has_key else rows

    def unrelated(self, rng: np.random.Generator, n_rows: int, number: int) -> np.ndarray:
        """Return a column that is distributed as one of the visible ones, and independent of them all."""
        return (
            rng.random(n_rows) if self.source == "uniform" else self.visible(rng, n_rows)[:, number % self.n_features]
        )
