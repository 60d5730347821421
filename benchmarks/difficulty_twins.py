"""Whether learners score on a twin as on its original: DEAP_MLGEN_DATA=FOLDER python benchmarks/difficulty_twins.py

Names after the options choose among the datasets. The search consults none of the last three learners.
"""

import argparse
import copy
from itertools import combinations

from _common import cpu_timed, recorder

# isort: split
import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.model_selection import KFold
from twins import error, read_named, size_gap

from deap_mlgen import Dataset
from deap_mlgen.challenges import difficulty_twin
from deap_mlgen.classifiers import BinaryRelevance
from deap_mlgen.datasets import SPLITS
from deap_mlgen.evaluation import cross_validate

NAMES = ("flags", "emotions", "genbase", "medical", "yeast", "enron")
LEARNERS = {
    "logistic": BinaryRelevance(LogisticRegression(solver="liblinear")),
    "mlknn": "mlknn",
    "br-tree": "br-tree",
    "lp": "lp",
    "forest": RandomForestClassifier(20),
}


def scores(dataset: Dataset, Y: np.ndarray, n_folds: int, seed: int) -> list[float]:
    (dataset := copy.copy(dataset)).Y = Y
    folds = KFold(n_folds, shuffle=True, random_state=seed)
    return [cross_validate(dataset, each, cv=folds, random_state=seed).scores["micro_f1"] for each in LEARNERS.values()]


def main(names: list[str], seed: int, repeats: int, folds: int) -> None:
    record, orders = recorder("difficulty_twins"), []
    for name in names:
        dataset = read_named(name)
        benchmark, seconds = cpu_timed(difficulty_twin, dataset, random_state=seed)
        draws = [benchmark.hypothesis.sample_labels(dataset.X, random_state=n) for n in range(repeats)]
        real = np.mean([scores(dataset, dataset.Y, folds, n) for n in range(repeats)], axis=0)
        twin = np.mean([scores(dataset, Y, folds, n) for n, Y in enumerate(draws)], axis=0)
        pairs = [(a, b) for a, b in combinations(range(len(real)), 2) if abs(real[a] - real[b]) > 0.03]
        orders += [(real[a] > real[b]) == (twin[a] > twin[b]) for a, b in pairs]
        row = record(
            dataset=name,
            real=real.round(3).tolist(),
            twin=twin.round(3).tolist(),
            error=float(np.abs(real - twin).mean()),
            correlation_error=error(np.vstack([getattr(benchmark, split).Y for split in SPLITS]), dataset.Y),
            on_new_draws=float(np.mean([error(Y, dataset.Y) for Y in draws])),
            size_gap=size_gap(np.vstack(draws), dataset.Y),
            unlabeled_rows=int(np.sum(~np.vstack(draws).any(axis=1))),
            memorising=float(np.mean([f1_score(dataset.Y, Y, average="micro") for Y in draws]) - real.max()),
            seconds=seconds,
            report=benchmark.report["difficulty"],
        )
        print(row, f"\n  pairs in order so far: {sum(orders)} of {len(orders)}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=NAMES)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--folds", type=int, default=5)
    main(**vars(parser.parse_args()))
