"""The CMA-ES baseline of searches-1. DEAP's own decomposes its matrix in every generation, which is too slow here."""

from typing import Any

import cma
import numpy as np

SIGMA = 0.03  # the best of 0.3, 0.1 and 0.03 on seven problems from outside the suite


def cma_es(toolbox: Any) -> None:
    """Hansen's CMA-ES with its defaults, from a random individual. If it stalls, it starts again from another."""
    while True:
        start = toolbox.encode(toolbox.individual())
        strategy = cma.CMAEvolutionStrategy(start, SIGMA, {"seed": np.nan, "verbose": -9})  # NumPy is seeded already
        while not strategy.stop():
            vectors = strategy.ask()
            strategy.tell(vectors, [toolbox.evaluate(toolbox.decode(vector))[0] for vector in vectors])
