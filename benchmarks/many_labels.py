"""`describe` and `split` on files with very many labels: python benchmarks/many_labels.py [--amazon]

The files are drawn: five labels a row with a long tail, and sparse inputs. `--amazon` adds one the size of Amazon-670K.
In their place, `--long-tail N_FEATURES ...` generates the measures of eurlex-ed (Luaces et al., Table 1).
"""

import sys
import tempfile
from pathlib import Path

from _common import cost_of_command, cpu_timed, peak_megabytes, recorder, warm_up

# isort: split
import numpy as np

from deap_mlgen import generate

# Rows, labels, inputs, and the inputs on a row.
SIZES = [(10_000, 3_000, 50_000, 15), (100_000, 30_000, 50_000, 15)]
AMAZON = (490_000, 670_000, 135_909, 75)
EURLEX_ED = {"n_labels": 3_993, "cardinality": 5.31, "dependency": 0.11, "n_train": 19_348}


def draw(path: Path, n_rows: int, n_labels: int, n_inputs: int, per_row: int) -> None:
    source, values = np.random.default_rng(0), [f"{value:.4f}" for value in np.linspace(0.01, 5, 97)]
    labels = (n_labels * source.random((n_rows, 5)) ** 2).astype(int)
    with path.open("w") as file:
        file.write(f"{n_rows} {n_inputs} {n_labels}\n")
        for row in labels.tolist():
            columns = np.cumsum(source.integers(1, n_inputs // per_row, per_row)).tolist()
            pairs = " ".join([f"{column}:{values[column % 97]}" for column in columns])
            file.write(f"{','.join(map(str, sorted(set(row))))} {pairs}\n")


def long_tail(n_features: int) -> dict[str, object]:
    warm_up()
    benchmark, seconds = cpu_timed(generate, **EURLEX_ED, n_features=n_features, random_state=0)
    fresh = benchmark.report["fresh"]
    return {
        "n_features": n_features,
        **{name: fresh[name] for name in ("cardinality", "dependency", "mean_ir", "constant_labels")},
        "empty_in_train": int(np.sum(~benchmark.train.Y.any(axis=0))),
        "misses": benchmark.report["misses"],
        "cpu_seconds": seconds,
        "megabytes": peak_megabytes(),
    }


def main() -> None:
    if sys.argv[1:2] == ["--long-tail"]:
        record = recorder("long_tail")
        for n_features in sys.argv[2:]:
            print(record(**long_tail(int(n_features))), flush=True)
        return
    record = recorder("many_labels")
    for size in [*SIZES, AMAZON] if "--amazon" in sys.argv else SIZES:
        with tempfile.TemporaryDirectory() as scratch:
            draw(path := Path(scratch, "data.txt"), *size)
            split = ["split", path, "--seed", "0", "--force", "--output", Path(scratch, "folds")]
            if size == SIZES[0]:
                cost_of_command(*split)  # compiles
            for command in (["describe", path], split):
                seconds, megabytes = cost_of_command(*command)
                print(record(command=command[0], rows=size[0], cpu_seconds=seconds, megabytes=megabytes), flush=True)


if __name__ == "__main__":
    main()
