"""Swap the mutation for one that moves an apex, and hands the rest of its calls to the paper's mutation."""

import random
import warnings
from collections.abc import Callable

from deap import base

from deap_mlgen import Hypothesis, Search, TargetMissedWarning, generate


def mut_shift(hypothesis: Hypothesis, otherwise: Callable, sigma: float) -> tuple[Hypothesis]:
    if random.random() < 0.5:
        return otherwise(hypothesis)
    label = random.randrange(len(hypothesis))
    region = hypothesis[label]
    hypothesis[label] = region.replace(apex=[value + random.gauss(0, sigma) for value in region.apex])
    return (hypothesis,)


def use_shift(toolbox: base.Toolbox) -> None:
    toolbox.register("mutate", mut_shift, otherwise=toolbox.mutate, sigma=0.1)


if __name__ == "__main__":
    # Without `refine` the genetic operators do all the work, and may not meet the targets within the budget.
    warnings.simplefilter("ignore", TargetMissedWarning)
    for name, configure in (("paper's mutation", None), ("with shifts", use_shift)):
        search = Search(refine=False, ngen=10_000, max_evals=2_000, configure=configure)
        benchmark = generate(10, cardinality=2.5, dependency=0.2, search=search, random_state=0)
        evaluations = benchmark.report["effort"]["evaluations"]
        print(f"{name}: best loss {benchmark.logbook[-1]['min']:.3f} after {evaluations} evaluations")
