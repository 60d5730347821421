"""How near twins come to real datasets: DEAP_MLGEN_DATA=FOLDER python benchmarks/twins.py [--seeds N] [NAME ...]

FOLDER/mulan and FOLDER/clus hold the datasets. Every figure is on new rows. The memory is the process's peak so far.
"""

import argparse
import os
from pathlib import Path

from _common import cpu_timed, peak_megabytes, recorder, warm_up

# isort: split
import numpy as np

from deap_mlgen import Dataset, twin
from deap_mlgen.datasets import read_dataset

FLAT = ("flags", "emotions", "birds", "genbase", "medical", "yeast", "enron", "bibtex", "cal500", "delicious")
HIERARCHICAL = ("ImCLEF07D", "eisen", "pheno_GO")
NEW_ROWS = 20_000


def read_named(name: str) -> Dataset:
    folder = Path(os.environ["DEAP_MLGEN_DATA"])
    return read_dataset(min([*folder.glob(f"mulan/{name}*.arff*"), *folder.glob(f"clus/{name}*.arff*")]))


def error(Y: np.ndarray, original: np.ndarray) -> float:
    """Judge with NumPy's correlations, and not with the package's own."""
    with np.errstate(invalid="ignore", divide="ignore"):
        first, second = (np.nan_to_num(np.corrcoef(each, rowvar=False)) for each in (Y, original))
    return float(np.sqrt(np.mean((first - second)[np.triu_indices(len(first), 1)] ** 2)))


def size_gap(Y: np.ndarray, original: np.ndarray) -> float:
    """Return the largest gap between the cumulative shares of the rows, by their number of labels."""
    first, second = (np.bincount(each.sum(axis=1), minlength=Y.shape[1] + 1) / len(each) for each in (Y, original))
    return float(np.abs(np.cumsum(first - second)).max())


def labelsets_ratio(Y: np.ndarray, original: np.ndarray) -> float:
    blocks = [Y[first : first + len(original)] for first in range(0, len(Y) - len(original) + 1, len(original))]
    counts = [len({row.tobytes() for row in block}) for block in [original, *blocks]]
    return float(np.mean(counts[1:]) / counts[0])


def broken_rows(Y: np.ndarray, dataset: Dataset) -> int:
    columns, is_broken = dict(zip(dataset.label_names, Y.T, strict=True)), np.zeros(len(Y), bool)
    for child, parents in dataset.label_parents.items():
        for parent in [parents] if isinstance(parents, str) else parents:
            is_broken |= columns[child] > columns[parent]
    return int(is_broken.sum())


def main(names: list[str], seeds: int) -> None:
    record = recorder("twins")
    warm_up()
    for name in names:
        dataset = read_named(name)
        for seed in range(seeds):
            benchmark, seconds = cpu_timed(twin, dataset, random_state=seed)
            megabytes, Y = peak_megabytes(), benchmark.sample(NEW_ROWS, random_state=seed + 1).Y
            row = record(
                dataset=name,
                seed=seed,
                error=round(error(Y, dataset.Y), 4),
                size_gap=round(size_gap(Y, dataset.Y), 3),
                labelsets_ratio=round(labelsets_ratio(Y, dataset.Y), 2),
                unlabeled_rows=int(np.sum(~Y.any(axis=1))),
                broken_rows=broken_rows(Y, dataset),
                seconds=round(seconds, 1),
                megabytes=round(megabytes),
                misses=benchmark.report["misses"],
            )
            print(row, flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=FLAT + HIERARCHICAL)
    parser.add_argument("--seeds", type=int, default=1)
    main(**vars(parser.parse_args()))
