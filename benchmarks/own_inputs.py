"""How often the targets are met on real inputs: DEAP_MLGEN_DATA=FOLDER python benchmarks/own_inputs.py

FOLDER/mulan holds the MULAN datasets.
"""

import os
import time
from itertools import product
from pathlib import Path
from statistics import median

from _common import on_target, recorder, warm_up

from deap_mlgen import generate
from deap_mlgen.datasets import read_dataset

N_SEEDS = 3


def main() -> None:
    record = recorder("own_inputs")
    warm_up()
    for name in ("emotions", "yeast", "medical", "enron", "genbase"):
        X, rows = read_dataset(Path(os.environ["DEAP_MLGEN_DATA"]) / "mulan" / f"{name}.arff").X, []
        for n_faces, allow_unlabeled, seed in product((1, 5), (True, False), range(N_SEEDS)):
            setting = {"n_faces": n_faces, "allow_unlabeled": allow_unlabeled, "random_state": seed}
            start = time.process_time()
            benchmark = generate(25, cardinality=3, dependency=0.3, X=X, fit="splits", **setting)
            seconds, splits = time.process_time() - start, (benchmark.train, benchmark.validation, benchmark.test)
            labeled = allow_unlabeled or all(split.Y.any(axis=1).all() for split in splits)
            rows.append(record(inputs=name, **setting, hit=labeled and on_target(benchmark, 3, 0.3), seconds=seconds))
        seconds_taken = [row["seconds"] for row in rows]
        print(
            f"{name} {X.shape}: {sum(row['hit'] for row in rows)} of {len(rows)} on target; "
            f"seconds: median {median(seconds_taken):.2f}, longest {max(seconds_taken):.1f}",
            flush=True,
        )


if __name__ == "__main__":
    main()
