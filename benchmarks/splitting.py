"""BalancedKFold against iterative-stratification and GroupKFold, its scale, and describe's memory.

DEAP_MLGEN_DATA=FOLDER python benchmarks/splitting.py, where FOLDER/mulan holds the MULAN datasets.
"""

import os
import sys
from pathlib import Path
from typing import Any

from _common import cost_of_command, cpu_timed, recorder

# isort: split
import numpy as np
from iterstrat.ml_stratifiers import MultilabelStratifiedKFold
from scipy import sparse
from sklearn.model_selection import GroupKFold

from deap_mlgen.datasets import read_dataset
from deap_mlgen.splitters import BalancedKFold, StratifiedRandomKFold, fold_report

N_SPLITS, N_SEEDS = 10, 5
SPLITTERS = {
    "balanced": lambda seed: BalancedKFold(N_SPLITS, random_state=seed),
    "stratified": lambda seed: StratifiedRandomKFold(N_SPLITS, random_state=seed),
    "iterative": lambda seed: MultilabelStratifiedKFold(N_SPLITS, shuffle=True, random_state=seed),
}


def split(name: str, Y: Any, seed: int) -> list[np.ndarray]:
    return [test for _, test in SPLITTERS[name](seed).split(np.zeros((Y.shape[0], 1)), Y)]


def measure(Y: np.ndarray, tests: list[np.ndarray]) -> dict[str, float]:
    """Measure the folds with the formulas as published, and not with the package's own report."""
    counts, sizes = np.array([Y[test].sum(axis=0) for test in tests]), np.array([[len(test)] for test in tests])
    totals = Y.sum(axis=0)
    ld = np.abs(counts / (sizes - counts) - totals / (len(Y) - totals)).mean()
    return {"size_range": np.ptp(sizes), "ld": ld, "empty_pairs": (counts == 0).sum()}


def judge(name: str, Y: np.ndarray, seed: int) -> dict[str, float]:
    tests, seconds = cpu_timed(split, name, Y, seed)
    return measure(Y, tests) | {"seconds": seconds}


def compare_in_groups(Y: np.ndarray) -> dict[str, Any]:
    """Put the rows in random groups of about five, anew for each seed."""
    runs: dict[str, list[dict[str, float]]] = {"balanced": [], "group_k_fold": []}
    for seed in range(N_SEEDS):
        groups = np.random.default_rng(100 + seed).integers(len(Y) // 5, size=len(Y))
        for name, splitter in zip(runs, (SPLITTERS["balanced"](seed), GroupKFold(N_SPLITS)), strict=True):
            tests = [test for _, test in splitter.split(Y, Y, groups)]
            if sum(len(set(groups[test])) for test in tests) != len(set(groups)):
                sys.exit(f"{name} divided a group")
            runs[name].append(measure(Y, tests))
    ratios = [ours["ld"] / peer["ld"] for ours, peer in zip(*runs.values(), strict=True)]
    return {
        "met": bool(max(ratios) <= 0.5),
        "ld_ratio": round(float(np.mean(ratios)), 3),
        "worst_ld_ratio": round(float(max(ratios)), 3),
        **{name: mean_of(each) for name, each in runs.items()},
    }


def mean_of(runs: list[dict[str, float]]) -> dict[str, float]:
    return {key: round(float(np.mean([run[key] for run in runs])), 6) for key in runs[0]}


def compare(Y: np.ndarray) -> dict[str, Any]:
    means = {name: mean_of([judge(name, Y, seed) for seed in range(N_SEEDS)]) for name in SPLITTERS}
    ours, peer = means["balanced"], means["iterative"]
    met = ours["size_range"] <= 1 and ours["ld"] <= peer["ld"] and ours["empty_pairs"] <= peer["empty_pairs"]
    return {"met": met, "speedup": round(peer["seconds"] / ours["seconds"], 1), **means}


def scale(name: str, Y: np.ndarray) -> dict[str, list[float]]:
    """Time the rows drawn 1, 10 and 100 times over. Sparse, since 100 times delicious would take 6 GB if dense."""
    ones, seconds = sparse.csr_array(Y.astype(np.int8)), []
    for factor in (1, 10, 100):
        labels = ones[np.random.default_rng(0).integers(len(Y), size=factor * len(Y))]
        seconds.append(float(np.median([cpu_timed(split, name, labels, seed)[1] for seed in range(3)])))
    return {
        "seconds": np.round(seconds, 4).tolist(),
        "ratios": np.round(np.divide(seconds[1:], seconds[:2]), 1).tolist(),
    }


def scale_both(per_row: int, long_tail: bool) -> dict[str, Any]:
    """Time three folds of as many rows as labels: 1,000, 10,000 and 100,000."""
    seconds, unfilled = [], []
    for size in (1_000, 10_000, 100_000):
        weights = 1 / np.arange(1, size + 1) if long_tail else np.ones(size)
        labels = np.random.default_rng(0).choice(size, size * per_row, p=weights / weights.sum())
        rows = np.arange(size).repeat(per_row)
        Y = sparse.csr_array((np.ones(len(rows)), (rows, labels)), shape=(size, size)) > 0
        runs = [
            cpu_timed(lambda cv, Y=Y: list(cv.split(Y, Y)), BalancedKFold(3, random_state=seed)) for seed in range(3)
        ]
        seconds.append(np.median([taken for _, taken in runs]))
        report = fold_report(Y, runs[0][0])
        unfilled.append(report["empty_pairs"] - report["unavoidable_empty_pairs"])
    ratios = np.divide(seconds[1:], seconds[:2])
    return {
        "met": bool(ratios.max() <= 15),
        "seconds": np.round(seconds, 3).tolist(),
        "ratios": ratios.round(1).tolist(),
        "avoidable_empty_pairs": unfilled,
    }


def main() -> None:
    if "DEAP_MLGEN_DATA" not in os.environ:
        sys.exit(__doc__)
    folder, record = Path(os.environ["DEAP_MLGEN_DATA"], "mulan"), recorder("splitting")
    print(
        record(describe="delicious", peak_megabytes=cost_of_command("describe", folder / "delicious.arff")[1]),
        flush=True,
    )
    labels = {path.stem: read_dataset(path).Y for path in sorted(folder.glob("*.arff"))}
    split("balanced", labels["emotions"], 0)  # compiles or loads the kernel
    for dataset, Y in labels.items():
        print(record(dataset=dataset, **compare(Y)), flush=True)
    for dataset in ("enron", "yeast", "medical"):
        print(record(dataset=dataset, groups="about five rows", **compare_in_groups(labels[dataset])), flush=True)
    for per_row, long_tail in ((1, False), (3, False), (5, False), (3, True)):
        print(record(labels_per_row=per_row, long_tail=long_tail, **scale_both(per_row, long_tail)), flush=True)
    for dataset in ("yeast", "bibtex", "delicious"):
        for name in ("balanced", "stratified"):
            print(record(dataset=dataset, splitter=name, **scale(name, labels[dataset])), flush=True)


if __name__ == "__main__":
    main()
