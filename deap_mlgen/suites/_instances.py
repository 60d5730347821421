"""What a search meets in "searches-1": frozen rows, one loss, and one way to count. This runs in the workers."""

import hashlib
import tomllib
from collections.abc import Callable
from functools import cache
from typing import Any, cast

import numpy as np
from deap import base
from numpy.typing import NDArray

from ..evolution import Budget, Objective, apply_configure, current_budget, evolve, random_region, unwrap
from ..experiments import SUITE_FOLDER, frozen_uniform
from ..hypothesis import Hypothesis, Region

SEARCH_SUITE = "searches-1"
Algorithm = Callable[[base.Toolbox], object]


@cache
def read_definition() -> dict[str, Any]:
    return tomllib.loads((SUITE_FOLDER / f"{SEARCH_SUITE}.toml").read_text(encoding="utf-8"))


def uniform_rows(rng: Any, n_rows: int, n_features: int) -> NDArray[np.float64]:
    """NumPy promises to keep a bit generator's raw output, but not its distributions or its default generator."""
    (seed,) = rng.bit_generator.seed_seq.spawn(1)
    return frozen_uniform(np.random.PCG64(seed), n_rows, n_features)


def _checksum(X: NDArray[np.float64], loss: Objective) -> str:
    """Return a digest of the rows, and of the losses of some hypotheses that are made from them."""
    digest = hashlib.sha256(X.astype("<f8").tobytes())
    for n_faces in (1, 2, 3):
        regions = [Region(X[row : row + 2].mean(axis=0), X[row + 2 :][:n_faces] - 0.5) for row in range(loss.n_labels)]
        digest.update(b"%.8g" % loss(regions))
    return digest.hexdigest()[:12]


def run_on_instance(toolbox: base.Toolbox, algorithm: Algorithm, configure: Algorithm | None) -> None:
    """Verify the instance, close the ways around its budget, and run the algorithm."""
    loss: Any = unwrap(toolbox.evaluate)
    if _checksum(toolbox.inputs(), loss) not in read_definition()["checksums"]:
        raise ValueError(
            f"this instance's rows or loss are not those of {SEARCH_SUITE}, so the stored baselines cannot be "
            "compared with it; reinstall deap-mlgen, and report this if it stays"
        )
    # The paper's apexes fill the unit cube. The tuned recipe's are central, and only `refine` could move them out.
    toolbox.register("region", random_region, **toolbox.region.keywords | {"apex_range": None})
    for alias in ("labels", "stop"):  # they tell as much as the loss does
        toolbox.register(alias, _at_a_cost, toolbox.evaluate, getattr(toolbox, alias))
    try:
        apply_configure(configure, toolbox)
        algorithm(toolbox)
    finally:
        for best, _, _ in cast(Budget, current_budget()).evaluations:
            if best.fitness.values != loss(best):
                raise ValueError(
                    f"evaluate was replaced by another loss, and {SEARCH_SUITE} has the same one for every search; "
                    "call toolbox.evaluate as it is, and compute a fitness of your own from what it returns"
                )


def run_loop(toolbox: base.Toolbox, population_size: int, **settings: Any) -> None:
    """A recipe's loop. Run as an algorithm, it is judged at every evaluation, and not at a generation's end."""
    evolve(toolbox.population(n=population_size), toolbox, **settings)


def _at_a_cost(
    evaluate: Callable[..., Any], function: Callable[..., Any], individual: Hypothesis, *args: Any, **kwargs: Any
) -> Any:
    evaluate(individual)
    return function(individual, *args, **kwargs)
