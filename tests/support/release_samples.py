"""One small sample of everything that users store, made through the public API alone.

Run by a release's Python, this writes that release's samples: python tests/support/release_samples.py FOLDER
"""

import json
import os
import pickle
import random
import shutil
import sys
import tempfile
import warnings
from contextlib import redirect_stdout, suppress
from pathlib import Path

import numpy as np
from deap import tools

import deap_mlgen as mlgen
from deap_mlgen.cli import main
from deap_mlgen.datasets import write_dataset
from deap_mlgen.evaluation import holdout
from deap_mlgen.experiments import load_results, run_experiment

X = np.random.default_rng(0).random((40, 3))
ORIGINAL = mlgen.Dataset(X, (X[:, [0, 1, 2, 0]] + X[:, [1, 2, 2, 0]] > [1, 1.2, 0.8, 1.4]).astype(int))
MIXED = mlgen.Dataset(
    np.column_stack([X[:, :2] * 50 - 10, np.arange(40) % 3]),
    ORIGINAL.Y,
    feature_names=["=size", "größe", "kind"],
    label_names=["a b", "-c", "d,e", "f"],
    categories={"kind": ["7", "x", "+y"]},
)
_SIZES = {"n_faces": 2, "n_train": 30, "n_validation": 10, "n_test": 10, "random_state": 7}
_TARGETS = {"n_labels": 4, "cardinality": 1.5, "dependency": 0.3, **_SIZES}
# Each kind of benchmark: the function that makes it, the recipe, and the settings.
KINDS = {
    "tuned": (mlgen.generate, "tuned", {**_TARGETS, "n_features": 3}),
    "paper": (mlgen.generate, "paper", {**_TARGETS, "n_features": 3}),
    "conditional": (mlgen.generate, "tuned", {**_TARGETS, "n_features": 3, "conditional": True, "noise": 0.1}),
    "mean-ir": (mlgen.generate, "tuned", {**_TARGETS, "n_features": 3, "mean_ir": 2, "signed": True}),
    "frequencies": (mlgen.generate, "tuned", {**_TARGETS, "n_features": 3, "frequencies": [0.6, 0.4, 0.3, 0.2]}),
    "hidden": (mlgen.generate, "tuned", {**_TARGETS, "n_features": 2, "n_hidden": 1, "allow_unlabeled": False}),
    "own-inputs": (mlgen.generate, "tuned", {**_TARGETS, "X": MIXED, "n_irrelevant": 1, "n_redundant": 1}),
    "twin": (mlgen.twin, "tuned", {"dataset": ORIGINAL, "n_features": 3, **_SIZES}),
}
FILES = {"table.csv": MIXED, "table.tsv": MIXED, "mulan.arff": MIXED, "rows.libsvm": ORIGINAL}
GENERATE = "generate --n-labels 3 --cardinality 1.5 --dependency 0.3 --n-features 2 --n-faces 1 --n-hidden 1 --seed 0"
GENERATE += " --n-train 20 --n-validation 0 --n-test 4 --tolerance 0.2 0.2 --output generated"
SPLIT = "split table.csv --labels -4 --n-splits 2 --seed 0 --output folds"
SPEC = """\
seed = 7

[generate]
n_labels = 3
cardinality = 1.5
dependency = 0.3
n_features = 2
n_faces = 1
n_train = 12
n_validation = 0
n_test = 4
mean_ir = ["none", 1.5]

[twin]
files = "../table.csv"
labels = -4
n_features = 2
n_faces = 1
n_train = 12

[[search]]
recipe = "paper"
population_size = 4
ngen = 2
select = { name = "tournament", params = { tournsize = 2 } }
mate = "uniform"
mutate = "near_replica"

[[search]]
population_size = 2
ngen = 1

[datasets]
files = "../table.csv"
labels = -4

[split]
n_splits = 2

[evaluate]
learners = { name = "mlknn", params = { n_neighbors = 3 } }
"""


class Killed(Exception):
    pass


def make(kind, **options):
    function, recipe, settings = KINDS[kind]
    search = mlgen.Search(recipe, population_size=4, ngen=3, tolerance=None, **options)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", mlgen.TargetMissedWarning)
        return function(**settings, search=search)


def evolve(**options):
    """Return the labels and the losses of a bare `evolve`'s last population and hall of fame."""
    random.seed(0)
    np.random.seed(0)
    toolbox, famous = mlgen.make_toolbox(X, 3, cardinality=1.5, dependency=0.3, n_faces=2), tools.HallOfFame(2)
    population, _ = mlgen.evolve(
        toolbox.population(n=4), toolbox, ngen=4, cxpb=0.8, mutpb=0.8, halloffame=famous, **options
    )
    return [facts(each, X) for each in [*population, *famous]]


def facts(individual, inputs, **hidden):
    labels = " ".join("".join(map(str, column)) for column in individual.predict(inputs, **hidden).astype(int).T)
    return {"labels": labels, "loss": [round(float(value), 9) for value in individual.fitness.values]}


def arrays_of(benchmark):
    """Return every array of a benchmark, by name."""
    arrays = {"probabilities": benchmark.probabilities, "original_correlations": benchmark.original_correlations}
    for split in ("train", "validation", "test"):
        arrays |= {f"{split} {part}": getattr(getattr(benchmark, split), part) for part in "XY"}
        arrays |= {f"{split} {name}": (getattr(benchmark, name) or {}).get(split) for name in ("hidden", "source_rows")}
    return {name: np.asarray(array, float) for name, array in arrays.items() if array is not None}


def summary_of(benchmark):
    sums = {name: [*array.shape, round(float(array.sum()), 6)] for name, array in arrays_of(benchmark).items()}
    names = [*benchmark.train.feature_names, *benchmark.train.label_names, *benchmark.feature_roles]
    return {"arrays": sums, "names": names, "converged": benchmark.converged, "generations": len(benchmark.logbook)}


def labels_of(hypothesis, benchmark):
    return facts(hypothesis, benchmark.test.X, **({"hidden": benchmark.hidden["test"]} if benchmark.hidden else {}))


def objects(folder):
    """Return an object of each class whose attributes no signature shows."""
    targets = {"cardinality": 1.5, "dependency": 0.3, "n_faces": 2}
    benchmark = mlgen.Benchmark.load(folder / "benchmark-own-inputs.npz")
    return {
        "Search": mlgen.Search(),
        "Dataset": benchmark.train,
        "Hypothesis": benchmark.hypothesis,
        "Region": benchmark.hypothesis[0],
        "Scaling": benchmark.hypothesis.input_scaling,
        "Results": load_results(folder / "experiment" / "whole"),
        "toolbox": mlgen.make_toolbox(X, 3, **targets),
        "pareto toolbox": mlgen.make_pareto_toolbox(X, 3, **targets),
    }


def _killed_at(call):
    calls = iter(range(100))

    def callback(*_):
        if next(calls) == call:
            raise Killed

    return callback


def _write():
    expected, hypotheses = {"benchmarks": {}, "hypotheses": {}}, {}
    for kind in KINDS:
        benchmark = make(kind)
        benchmark.save(f"benchmark-{kind}.npz")
        hypotheses[kind] = benchmark.hypothesis
        expected["benchmarks"][kind] = summary_of(benchmark)
        expected["hypotheses"][kind] = labels_of(benchmark.hypothesis, benchmark)
        with suppress(Killed):  # a conditional search dies in its second stage
            make(kind, checkpoint=f"checkpoint-{kind}.npz", callback=_killed_at(6 if kind == "conditional" else 2))
    expected["evolve"] = evolve()
    with suppress(Killed):
        evolve(checkpoint="checkpoint-evolve.npz", callback=_killed_at(2))

    pickles = {"hypotheses": hypotheses, "benchmark": make("own-inputs"), "search": mlgen.Search("paper", ngen=5)}
    pickles["result"] = holdout(make("tuned"), "mlknn", random_state=0)
    expected["result"] = pickles["result"].scores
    for name, make_toolbox in (("population", mlgen.make_toolbox), ("pareto", mlgen.make_pareto_toolbox)):
        toolbox = make_toolbox(X, 3, cardinality=1.5, dependency=0.3, n_faces=2)
        pickles[name] = toolbox.population(n=3)
        for individual in pickles[name]:
            individual.fitness.values = toolbox.evaluate(individual)
        expected[name] = [facts(each, X) for each in pickles[name]]
    for name, value in pickles.items():
        Path(f"{name}.pickle").write_bytes(pickle.dumps(value, protocol=4))
    Path("expected.json").write_text(json.dumps(expected) + "\n")

    for name, dataset in FILES.items():
        write_dataset(dataset, name)
    with redirect_stdout(sys.stderr):
        assert main(GENERATE.split()) == main(SPLIT.split()) == 0
    Path("experiment").mkdir()
    Path("experiment/spec.toml").write_text(SPEC)
    run_experiment("experiment/spec.toml", "experiment/half", shard=(1, 2))
    shutil.copytree("experiment/half", "experiment/whole")
    run_experiment("experiment/spec.toml", "experiment/whole")
    names = {kind: [name for name in dir(each) if name[0] != "_"] for kind, each in objects(Path()).items()}
    Path("attributes.json").write_text(json.dumps(names) + "\n")


if __name__ == "__main__":
    folder = Path(sys.argv[1]).absolute()
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        _write()
        shutil.copytree(scratch, folder)
