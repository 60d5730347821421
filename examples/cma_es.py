"""DEAP's CMA-ES against our recipes, on the paper's loss and one budget."""

import warnings
from statistics import median

from deap import algorithms, cma

from deap_mlgen import Search, TargetMissedWarning, fitness, generate


class Vector(list):
    def __init__(self, values):
        super().__init__(values)
        self.fitness = fitness.Loss()


def cma_es(toolbox):
    """DEAP's loop, unchanged. It never ends by itself: the budget ends it."""
    strategy = cma.Strategy(centroid=toolbox.encode(toolbox.individual()), sigma=0.2)
    evaluate = toolbox.evaluate
    toolbox.register("evaluate", lambda vector: evaluate(toolbox.decode(vector)))
    toolbox.register("generate", strategy.generate, Vector)
    toolbox.register("update", strategy.update)
    algorithms.eaGenerateUpdate(toolbox, ngen=10**9, verbose=False)


warnings.simplefilter("ignore", TargetMissedWarning)  # the paper's loss sees only the training rows
searches = {
    "CMA-ES": Search("paper", algorithm=cma_es),
    "paper": Search("paper", ngen=10**9),
    "paper-long": Search("paper-long", ngen=10**9),
    "paper, with refine": Search("paper", ngen=10**9, refine=True),
}
for name, search in searches.items():
    search = search.replace(max_evals=2000, tolerance=None)
    runs = [
        generate(6, cardinality=2, dependency=0.3, n_features=5, n_faces=1, search=search, random_state=seed)
        for seed in range(3)
    ]
    print(f"{name}: median loss {median(min(run.logbook.select('min')) for run in runs):.5f}")
