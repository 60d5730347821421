"""Share a costly `evaluate` among SCOOP's workers: deap-mlgen scoop -n 2 examples/distributed_search.py

Without the launcher the result is the same.
"""

import numpy as np
from deap import base
from scoop import futures

from deap_mlgen import Search, fitness, generate


def configure(toolbox: base.Toolbox) -> None:
    def evaluate(individual) -> tuple[float]:
        """Ask that the targets hold on resampled training sets too."""
        Y, resampling = toolbox.labels(individual), np.random.default_rng(0)
        samples = (Y[resampling.integers(len(Y), size=len(Y))] for _ in range(20))
        return (np.mean([fitness.target_distance(sample, **toolbox.targets()) for sample in samples]),)

    toolbox.register("evaluate", evaluate)


if __name__ == "__main__":  # the other workers import this file, and must not search
    search = Search(ngen=2, configure=configure, map=futures.map, tolerance=(0.2, 0.05))
    benchmark = generate(10, cardinality=2.5, dependency=0.3, search=search, random_state=0)
    print(benchmark.logbook)
