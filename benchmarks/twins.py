"""How near twins come to real datasets: DEAP_MLGEN_DATA=FOLDER python benchmarks/twins.py [--seeds N] [NAME ...]

FOLDER/mulan holds the MULAN datasets. With --variants, other sizes, half-spaces and the dataset's own inputs are tried.
"""

import argparse
import os
import time
from pathlib import Path
from typing import Any

from _common import recorder, warm_up

# isort: split
import numpy as np

from deap_mlgen import Dataset, twin
from deap_mlgen.datasets import read_dataset

NAMES = ("emotions", "yeast", "enron", "medical", "genbase", "bibtex", "delicious")
MANY_LABELS = 100  # such a dataset gets one seed


def error(Y: np.ndarray, original: np.ndarray) -> float:
    """Judge with NumPy's correlations, and not with the package's own."""
    with np.errstate(invalid="ignore", divide="ignore"):
        first, second = (np.nan_to_num(np.corrcoef(each, rowvar=False)) for each in (Y, original))
    return float(np.sqrt(np.mean((first - second)[np.triu_indices(len(first), 1)] ** 2)))


def measure(dataset: Dataset, seed: int, **options: Any) -> dict[str, float]:
    start = time.process_time()
    benchmark = twin(dataset, random_state=seed, **options)
    seconds, Y, source = time.process_time() - start, benchmark.train.Y, np.random.default_rng([seed, 1])
    row = {
        "independent": error(source.permuted(Y, axis=0), dataset.Y),
        **{split: error(getattr(benchmark, split).Y, dataset.Y) for split in ("train", "validation", "test")},
        "rows_off": float(np.abs(Y.sum(axis=0) - dataset.Y.mean(axis=0) * len(Y)).max()),
        "unlabeled": 1 - float(Y.any(axis=1).mean()),
        "seconds": seconds,
    }
    if "X" not in options:
        row["fresh"] = error(benchmark.hypothesis.predict(source.random((20_000, 10))), dataset.Y)
    return row


def main(names: list[str], seeds: int, variants: bool) -> None:
    record = recorder("twin_variants" if variants else "twins")
    warm_up()
    for name in names:
        dataset = read_dataset(Path(os.environ["DEAP_MLGEN_DATA"]) / "mulan" / f"{name}.arff")
        others: dict[str, dict[str, Any]] = {
            "n_faces=1": {"n_faces": 1},
            **{f"n_train={n_rows}": {"n_train": n_rows} for n_rows in (10, 100, 100_000)},
            "its own inputs": {"X": dataset},
        }
        for variant, options in (others if variants else {"": {}}).items():
            rows = [
                measure(dataset, seed, **options) for seed in range(1 if dataset.Y.shape[1] > MANY_LABELS else seeds)
            ]
            for seed, row in enumerate(rows):
                record(dataset=name, variant=variant, seed=seed, **row)
            means = ", ".join(f"{key} {np.mean([row[key] for row in rows]):.4f}" for key in rows[0])
            worst = ", ".join(f"{key} {max(row[key] for row in rows):.4f}" for key in ("train", "rows_off"))
            print(f"{name} {variant}\n  mean: {means}\n  worst: {worst}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=NAMES)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--variants", action="store_true")
    main(**vars(parser.parse_args()))
