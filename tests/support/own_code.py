"""A user's own shape, distribution and algorithms, in a module that workers and commands can import."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from deap import algorithms, tools

from deap_mlgen import Shape


@dataclass(frozen=True)
class Slab(Shape):
    """It holds an array, so it can be neither hashed nor compared."""

    normal: np.ndarray
    offset: float
    half_width: float

    def depth(self, X):
        return self.half_width - np.abs((X - 0.5) @ self.normal - self.offset)

    def grown(self, amount):
        return replace(self, half_width=self.half_width + amount)

    def perturbed(self, sigma, rng):
        return replace(self, normal=rng.normal(self.normal, sigma), offset=rng.normal(self.offset, sigma))


def new_slab(n_features, rng):
    return Slab(rng.normal(size=n_features) / np.sqrt(n_features), rng.normal(0, 0.3), 0.1)


def skewed(rng, n_rows, n_features):
    return rng.beta(2, 5, (n_features, n_rows)).T  # by columns, so a longer draw does not begin with a shorter one


def ea_simple(toolbox):
    algorithms.eaSimple(toolbox.population(n=20), toolbox, 0.8, 0.8, 10**9, verbose=False)


def _live_apart(toolbox, island):
    return algorithms.eaSimple(island, toolbox, 0.8, 0.8, 2, verbose=False)[0]


def islands(toolbox):
    populations = [toolbox.population(n=10) for _ in range(3)]
    while True:
        populations = toolbox.map(partial(_live_apart, toolbox), populations)
        tools.migRing(populations, 1, tools.selBest)
