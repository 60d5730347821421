"""Small samples of stored benchmarks, and what the tests compare them by. It uses the public API alone.

Run by a release's Python, this writes that release's samples: python tests/support/release_samples.py FOLDER
"""

import json
import sys
import warnings
from pathlib import Path

import numpy as np
from own_code import new_slab, skewed

import deap_mlgen as mlgen

X = np.random.default_rng(0).random((40, 3))
ORIGINAL = mlgen.Dataset(X, (X[:, [0, 1, 2, 0]] + X[:, [1, 2, 2, 0]] > [1, 1.2, 0.8, 1.4]).astype(int))
MIXED = mlgen.Dataset(
    np.column_stack([X[:, :2] * 50 - 10, np.arange(40) % 3]),
    ORIGINAL.Y,
    feature_names=["=size", "größe", "kind"],
    label_names=["a b", "-c", "d,e", "f"],
    categories={"kind": ["7", "x", "+y"]},
)
_SIZES = {"n_train": 30, "n_validation": 10, "n_test": 10, "random_state": 7}


def summary_of(benchmark):
    arrays = {"probabilities": benchmark.probabilities, "original_correlations": benchmark.original_correlations}
    for split in ("train", "validation", "test"):
        arrays |= {f"{split} {part}": getattr(getattr(benchmark, split), part) for part in "XY"}
        arrays |= {f"{split} {name}": (getattr(benchmark, name) or {}).get(split) for name in ("hidden", "source_rows")}
    arrays = {name: np.asarray(array, float) for name, array in arrays.items() if array is not None}
    sums = {name: [*array.shape, round(float(array.sum()), 6)] for name, array in arrays.items()}
    names = [*benchmark.train.feature_names, *benchmark.train.label_names, *benchmark.feature_roles]
    return {"arrays": sums, "names": names, "converged": benchmark.converged, "generations": len(benchmark.logbook)}


def _generate(**settings):
    return mlgen.generate(4, cardinality=1.5, dependency=0.3, n_features=3, **_SIZES | settings)


def _samples():
    quick = mlgen.Search(population_size=4, ngen=1, refine=False)
    population = _generate(fit="population", noise=0.1, n_redundant=1, n_irrelevant=1)
    return {
        "population": population,
        "default-fit": _generate(n_train=200, n_validation=0, n_test=0, n_irrelevant=1),
        "varied": population.vary(noise=0.2),
        "own-code": _generate(shape=["box", new_slab], distribution=skewed, noise=lambda Y, rng: 1 - Y, search=quick),
        "population-twin": mlgen.twin(ORIGINAL, n_features=3, fit="population", search=quick, **_SIZES),
        "own-inputs": _generate(X=MIXED, n_hidden=1, n_redundant=1, search=quick),
        "uncertain": _generate(uncertainty=0.3, conditional_dependency=0.05, n_hidden=1),
        "given": mlgen.Benchmark.from_hypothesis([mlgen.Ball([0, 0], 0.8), mlgen.Ball([1, 0], 0.6)], **_SIZES),
    }


if __name__ == "__main__":
    warnings.simplefilter("ignore", mlgen.TargetMissedWarning)
    folder, summaries = Path(sys.argv[1]), {}
    for kind, benchmark in _samples().items():
        benchmark.save(folder / f"benchmark-{kind}.npz")
        summaries[kind] = summary_of(benchmark)
    (folder / "expected.json").write_text(json.dumps({"benchmarks": summaries}) + "\n")
