"""Swap the crossover for one that blends each label's two regions, and compare it with the paper's."""

import random
import warnings

from deap import base

from deap_mlgen import Hypothesis, Region, Search, TargetMissedWarning, generate


def blend(first: Region, second: Region, share: float) -> Region:
    """Return the region `share` of the way from `first` to `second`. A blend of pyramids has angles of its own."""
    return first.replace(
        apex=(1 - share) * first.apex + share * second.apex,
        normals=(1 - share) * first.normals + share * second.normals,
    )


def cx_blend(first: Hypothesis, second: Hypothesis, indpb: float) -> tuple[Hypothesis, Hypothesis]:
    for label in range(len(first)):
        if random.random() < indpb:
            one, other, share = first[label], second[label], random.random()
            first[label], second[label] = blend(one, other, share), blend(other, one, share)
    return first, second


def use_blend(toolbox: base.Toolbox) -> None:
    toolbox.register("mate", cx_blend, indpb=0.3)


if __name__ == "__main__":
    # The paper recipe has no `refine` to hide the crossover. It seldom meets the targets on all three splits.
    warnings.simplefilter("ignore", TargetMissedWarning)
    for name, configure in (("one point", None), ("blend", use_blend)):
        search = Search("paper", ngen=30, tolerance=None, configure=configure)
        benchmark = generate(25, cardinality=3.25, dependency=0.3, search=search, random_state=0)
        print(f"{name}: best loss {benchmark.logbook[-1]['min']:.4f}")
