"""Make the suite learners-1 and its baselines again, and compare them with those that the package has.

    python benchmarks/suite_learners.py problems              about 5 minutes
    python benchmarks/suite_learners.py baselines [PATTERN]   about 30 minutes; a pattern such as 'p01-*' does a part
    python benchmarks/suite_learners.py figures               the measures, the size, and the time of `profile`

The first two resume, and leave their files in benchmarks/results/learners-1. They never replace a file of the package,
since a suite never changes. The baselines come out the same on any release that has the same learners. The problems
have the same inputs and levels, but any change to the search gives them other shapes, and so other checksums.
"""

from _common import cost_of_command, cpu_timed

# isort: split
import json
import shutil
import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from deap import tools

from deap_mlgen import Benchmark, Search, evaluation, experiments, measures, suites
from deap_mlgen._common.archive import read_archive, write_archive
from deap_mlgen.datasets import BENCHMARK_FORMAT, SPLITS
from deap_mlgen.experiments.spec._suites import SUITE_FOLDER, SUITE_FORMAT, checksum, find_problems
from deap_mlgen.generator import build, resolve_settings
from deap_mlgen.suites._learners import DECIMALS, SUITE, read_baselines, suite_spec

WORK = Path(__file__).parent / "results" / SUITE
N_BASES, N_TRIES, N_MEASURED = 10, 20, 200_000
MARGIN = 4e-7  # between a row and a boundary: more than single precision loses of the shapes and the jitter

# The base problem has the labels, cardinality and imbalance of emotions, and the dependency of yeast.
COMMON = {"cardinality": 1.9, "n_features": 10, "n_validation": 100, "n_test": 500}
# Each factor's title, the base problem's level, and the other levels.
FACTORS: dict[str, tuple[str, Any, list[Any]]] = {
    "dependency": ("dependency", 0.25, [0.1, 0.55]),
    "conditional_dependency": ("conditional dependency", 0, [0.12, 0.24]),
    "uncertainty": ("uncertainty", 0.35, [0.1, 0.6]),
    "mean_ir": ("imbalance (MeanIR)", 1.5, [5, 20]),
    "n_labels": ("labels", 6, [25, 100]),
    "n_train": ("training rows", 200, [50, 1_000]),
    "noise": ("label noise", 0, [0.05, 0.2]),
    "n_irrelevant": ("irrelevant inputs", 0, [50, 500]),
    "shape": ("shape", "pyramid", ["linear", "ball", "box"]),
    "hierarchy": ("levels of hierarchy", 1, [2, 3]),
}
BASE = {factor: level for factor, (_, level, _) in FACTORS.items()}
# By depth, {child: parent} among the labels from the commonest to the rarest. Nested labels correlate, so a larger
# tree would raise the dependency far over the base's. Even this chain of three cannot have much less than 0.3.
TREES, CHAIN_DEPENDENCY = {2: {3: 0, 5: 0}, 3: {3: 0, 5: 3}}, 0.3
SAME_SHAPES = ("conditional_dependency", "n_train", "noise", "n_irrelevant")
# The measures that follow a factor, and so cannot be held.
FOLLOWS = {"conditional_dependency": ["dependency"], "hierarchy": ["conditional_dependency"]}
TOLERANCES = {"cardinality": 0.019, "dependency": 0.01, "uncertainty": 0.01, "conditional_dependency": 0.01}


def generated(seed: int, rows_seed: int, **changes: Any) -> Benchmark:
    settings = COMMON | {name: BASE[name] for name in ("n_labels", "dependency", "uncertainty", "mean_ir", "n_train")}
    return build(resolve_settings(Search(), **settings | changes), Search(), seed, False, rows_seed=rows_seed)


def variant(base: Benchmark, factor: str, level: Any, seed: int) -> Benchmark:
    """Return a problem on the base's inputs. Only the imbalance and the number of labels move a label's frequency."""
    rows_seed = base.settings.rows_seed
    if factor in ("n_train", "n_irrelevant"):
        return generated(base.settings.seed, rows_seed, **{factor: level})
    if factor == "n_labels":
        return generated(seed, rows_seed, n_labels=level)
    if factor not in ("shape", "hierarchy"):
        return base.vary(**{factor: level}, random_state=seed)
    shares = base.sample(N_MEASURED, random_state=0).Y.mean(axis=0)
    held = {"mean_ir": None, "frequencies": shares * COMMON["cardinality"] / shares.sum()}
    if factor == "hierarchy":
        labels = np.argsort(-shares).tolist()
        trees = {labels[child]: labels[parent] for child, parent in TREES[level].items()}
        return generated(seed, rows_seed, **held, hierarchy=trees, dependency=stated(factor, level)["dependency"])
    return generated(seed, rows_seed, **held, **{"n_faces": 1} if level == "linear" else {"shape": level})


def measured(benchmark: Benchmark) -> dict[str, float]:
    """Return the measures of new rows, which no search has seen."""
    rows = benchmark.sample(N_MEASURED, random_state=1)
    n_rows = N_MEASURED if benchmark.hypothesis.has_plain_jitter else N_MEASURED // 10  # or else P takes draws
    Y, P = rows.Y, benchmark.hypothesis.predict_proba(rows.X[:n_rows], n_draws=256)
    found = {name: getattr(measures, name)(Y) for name in ("cardinality", "dependency", "mean_ir")}
    found |= {name: getattr(measures, name)(Y[:n_rows], P) for name in ("uncertainty", "conditional_dependency")}
    return {name: round(float(value), 4) for name, value in found.items()}


def stated(factor: str, level: Any) -> dict[str, Any]:
    levels = BASE | dict.fromkeys(FOLLOWS.get(factor, ())) | ({} if factor == "base" else {factor: level})
    return levels | COMMON | ({"dependency": CHAIN_DEPENDENCY} if levels["hierarchy"] == 3 else {})


def faults(benchmark: Benchmark, levels: dict[str, Any], found: dict[str, float]) -> list[str]:
    """Return each way in which the problem is not what its name says, or not the same on every machine."""
    tolerances = TOLERANCES | {"mean_ir": 0.05 * levels["mean_ir"]}
    wrong = [
        f"{name} is {value}"
        for name, value in found.items()
        if levels[name] is not None and abs(value - levels[name]) > tolerances[name]
    ]
    for split in SPLITS:
        depths = benchmark.hypothesis.depths(np.hstack([getattr(benchmark, split).X, benchmark.hidden[split]]))
        wrong += ["a row is on a boundary"] * bool(np.abs(depths).min() < MARGIN)
    return wrong + benchmark.report["misses"]


def make_problem(path: Path, number: int, base: Benchmark | None, factor: str, level: Any) -> None:
    """Save the first of several searches' results that has no fault."""
    levels = stated(factor, level)
    for seed in range(1_000 * number, 1_000 * number + N_TRIES):
        benchmark = generated(seed, number) if base is None else variant(base, factor, level, seed)
        found = measured(benchmark)
        wrong = faults(benchmark, levels, found)
        print(path.stem, found, *wrong, flush=True)
        if factor in SAME_SHAPES:
            assert list(benchmark.hypothesis) == list(base.hypothesis)
        if not wrong:
            columns = {f"fresh_{name}": value for name, value in found.items()} | {"checksum": checksum(benchmark)}
            path.with_suffix(path.suffix + ".json").write_text(json.dumps(columns))
            return replace(benchmark, logbook=tools.Logbook()).save(path)
        if factor in SAME_SHAPES:
            break
    raise SystemExit(f"{path.stem} is out of reach")


def without_inputs(path: Path, draft: Path) -> np.ndarray:
    """Return the bytes of a benchmark's file, less all that `load` makes again."""
    with read_archive(path, BENCHMARK_FORMAT) as (header, arrays):
        kept = {name: array for name, array in arrays.items() if not name.startswith(("X_", "hidden_"))}
    kept |= {f"Y_{split}": kept[f"Y_{split}"].astype(np.uint8) for split in SPLITS}
    # Rounded to single precision, the shapes pack into half the space, and no label moves.
    kept["region_values"] = kept["region_values"].astype(np.float32).astype(np.float64)
    if Benchmark.load(path).hypothesis.has_plain_jitter:
        del kept["probabilities"]
        header["optional"].remove("probabilities")
    write_archive(draft, BENCHMARK_FORMAT, header, kept)
    return np.frombuffer(draft.read_bytes(), np.uint8)


def make_problems() -> None:
    index, files = {}, {}
    cases = [("base", None)] + [(factor, level) for factor, (_, _, levels) in FACTORS.items() for level in levels]
    for number in range(1, N_BASES + 1):
        base = None
        for factor, level in cases:
            name = f"p{number:02}-{factor}" if level is None else f"p{number:02}-{factor}-{level}"
            path = WORK / "problems" / f"{name}.npz"
            path.parent.mkdir(parents=True, exist_ok=True)
            if not path.exists():
                make_problem(path, number, base, factor, level)
            base = base or Benchmark.load(path)
            index[name] = {"origin": name[:3], "factor": factor} | stated(factor, level)
            index[name] |= json.loads(path.with_suffix(".npz.json").read_text())
            files[name] = without_inputs(path, WORK / "draft.npz")
    header = {"factors": {factor: title for factor, (title, _, _) in FACTORS.items()}, "problems": index}
    write_archive(WORK / f"{SUITE}.npz", SUITE_FORMAT, header, files)
    ship(WORK / f"{SUITE}.npz")
    n_same = sum(index[name]["checksum"] == each["checksum"] for name, each in find_problems(SUITE).items())
    print(f"{n_same} of the {len(index)} problems have the checksums of the package's.")


def make_baselines(pattern: str = "*") -> None:
    folder = WORK / "baselines"
    table = experiments.run_experiment(suite_spec(list(evaluation.LEARNERS), pattern), folder, progress=True)
    assert (table["status"] == "done").all()
    print(table.groupby("learner")[["fit_seconds", "predict_seconds"]].sum().round().to_string())
    scores = table.loc[:, "micro_precision":"params"].drop(columns="params").round(DECIMALS)
    versions = experiments.load_results(folder).versions
    made_with = ", ".join(
        f"{name} {versions[name]}" for name in ("deap-mlgen", "python", "numpy", "scipy", "scikit-learn", "numba")
    )
    rows = table[["dataset", "learner", "params"]].join(scores).assign(versions=made_with)
    if pattern == "*":
        rows.to_csv(WORK / f"{SUITE}.csv.gz", index=False, compression={"method": "gzip", "mtime": 0})
        ship(WORK / f"{SUITE}.csv.gz")
    if (SUITE_FOLDER / f"{SUITE}.csv.gz").exists():
        stored = rows[["dataset", "learner"]].merge(read_baselines())
        print("The largest difference from a stored score:", (stored[scores.columns] - scores).abs().max(axis=None))


def ship(path: Path) -> None:
    if not (SUITE_FOLDER / path.name).exists():
        shutil.copy(path, SUITE_FOLDER)


def show_figures() -> None:
    problems = pd.DataFrame(find_problems(SUITE).values())
    cases = problems["dataset"].str.partition("-")[2]
    print(problems.filter(like="fresh_").groupby(cases, sort=False).agg(["min", "max"]).round(3).to_string())
    table = read_baselines().merge(problems.assign(case=cases))
    print(table.pivot_table("micro_f1", "case", "learner", sort=False).round(3).to_string())
    print(sum(path.stat().st_size for path in SUITE_FOLDER.glob(f"{SUITE}.*")), "bytes")
    seconds = [cpu_timed(suites.load, SUITE, name)[1] for name in suites.names(SUITE)]
    print(f"load: a median of {np.median(seconds):.3f} s, and at most {max(seconds):.3f} s")
    with tempfile.TemporaryDirectory() as folder:
        for run in ("first", "second"):
            cost = cost_of_command("profile", "sklearn.linear_model:LogisticRegression", "--output", folder)
            print(f"profile of logistic regression, {run} run: {cost[0]:.0f} s of CPU, {cost[1]:.0f} MB")


if __name__ == "__main__":
    {"problems": make_problems, "baselines": make_baselines, "figures": show_figures}[sys.argv[1]](*sys.argv[2:])
