"""How often the tuned recipe is on target, and what the data is like: python benchmarks/targets.py [--seed N]"""

import argparse
import random
from statistics import mean, median

from _common import LABEL_COUNTS, PAPER_GRID, on_target, recorder, timed, warm_up
from numpy.random import default_rng

from deap_mlgen import Benchmark, generate, measures


def redrawn_dependency(benchmark: Benchmark) -> float:
    """Return the dependency on as many new rows as the training set has, which share its small-sample bias."""
    samples = default_rng(0).random((5, *benchmark.train.X.shape))
    return mean(measures.dependency(benchmark.hypothesis.predict(X)) for X in samples)


def main(seed: int) -> None:
    source = random.Random(seed)
    suites = {
        "grid": PAPER_GRID,
        "between": [
            (source.randint(10, 200), source.choice((1, 5)), source.uniform(1.25, 5.25), source.uniform(0.1, 0.5))
            for _ in range(200)
        ],
        "conditional": [(n_labels, 5, 2.5 + 0.5 * step, 0.3) for n_labels in LABEL_COUNTS for step in range(6)],
    }
    record = recorder("targets")
    warm_up()
    for suite, settings in suites.items():
        rows = []
        for n_labels, n_faces, cardinality, dependency in settings:
            setting = {"n_labels": n_labels, "n_faces": n_faces, "cardinality": cardinality, "dependency": dependency}
            setting |= {"conditional": suite == "conditional", "random_state": source.getrandbits(32)}
            benchmark, seconds = timed(generate, **setting, fit="splits")
            counts, fresh = benchmark.train.Y.sum(axis=0), benchmark.report["fresh"]
            row = record(
                suite=suite,
                **setting,
                on_target=on_target(benchmark, cardinality, dependency),
                unlabeled=1 - benchmark.train.Y.any(axis=1).mean(),
                mean_ir=(counts.max() / counts[counts > 0]).mean(),
                fresh_unlabeled=fresh["unlabeled_share"],
                fresh_cardinality_error=abs(fresh["cardinality"] / cardinality - 1),
                fresh_dependency_error=fresh["dependency"] - dependency,
                redrawn_dependency_error=redrawn_dependency(benchmark) - dependency,
                seconds=seconds,
            )
            rows.append(row)
        column = {name: [row[name] for row in rows] for name in rows[0]}
        print(
            f"{suite}: {sum(column['on_target'])} of {len(rows)} on target; "
            f"unlabelled training rows {mean(column['unlabeled']):.2%}; median MeanIR {median(column['mean_ir']):.2f}; "
            f"seconds: median {median(column['seconds']):.2f}, longest {max(column['seconds']):.1f}\n"
            f"  fresh sample, on average: cardinality off by {mean(column['fresh_cardinality_error']):.1%}, "
            f"dependency by {mean(column['fresh_dependency_error']):+.3f} "
            f"({mean(column['redrawn_dependency_error']):+.3f} on 400 rows), "
            f"unlabelled {mean(column['fresh_unlabeled']):.1%}"
        )
        for n_faces in sorted(set(column["n_faces"])):
            ratios = [row["mean_ir"] for row in rows if row["n_faces"] == n_faces]
            print(f"  n_faces={n_faces}: median MeanIR {median(ratios):.2f}, highest {max(ratios):.0f}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    main(parser.parse_args().seed)
