"""How often MeanIR and frequencies are met together with the other targets: python benchmarks/imbalance.py"""

import random
import time
from collections.abc import Iterator
from typing import Any

from _common import on_target, recorder, warm_up

# isort: split
import numpy as np

from deap_mlgen import generate

N_SEEDS, N_SETTINGS = 10, 40


def mean_ir(Y: np.ndarray) -> float:
    counts = Y.sum(axis=0)
    return float(np.mean(counts.max() / counts[counts > 0]))


def random_settings(source: random.Random, explicit: bool) -> Iterator[dict[str, Any]]:
    """Yield settings in the paper's ranges, with a MeanIR of 1.5 to 20 or with log-normal frequencies."""
    for _ in range(N_SETTINGS):
        n_labels, cardinality = source.randint(10, 200), source.uniform(1.25, 5.25)
        setting: dict[str, Any] = {"n_labels": n_labels, "n_faces": source.choice((1, 5))}
        if explicit:
            weights = np.array([source.lognormvariate(0, 0.8) for _ in range(n_labels)])
            setting["frequencies"] = np.clip(cardinality * weights / weights.sum(), 0.005, 0.85).tolist()
            cardinality = sum(setting["frequencies"])
        else:
            setting["mean_ir"] = 1.5 * (20 / 1.5) ** source.random()
        yield setting | {"cardinality": cardinality, "dependency": source.uniform(0.1, 0.5)}


def main() -> None:
    source, record = random.Random(0), recorder("imbalance")
    suites = {
        **{
            f"mean_ir={target}": [{"n_labels": 25, "cardinality": 3, "dependency": 0.2, "mean_ir": target}] * N_SEEDS
            for target in (1.5, 5, 20)
        },
        "random mean_ir": list(random_settings(source, explicit=False)),
        "random frequencies": list(random_settings(source, explicit=True)),
    }
    warm_up()
    for suite, settings in suites.items():
        rows = []
        for seed, setting in enumerate(settings):
            start = time.process_time()
            benchmark = generate(**setting, fit="splits", random_state=seed)
            seconds, Y, wanted = time.process_time() - start, benchmark.train.Y, setting.get("frequencies")
            target = setting.get("mean_ir") or mean_ir(np.array([wanted]))
            fresh = benchmark.hypothesis.predict(np.random.default_rng([seed, 1]).random((20_000, 10)))
            splits = {"train": Y, "test": benchmark.test.Y, "fresh": fresh}
            errors = {split: abs(mean_ir(labels) / target - 1) for split, labels in splits.items()}
            met = np.abs(Y.sum(axis=0) - len(Y) * np.array(wanted)).max() <= 1 if wanted else errors["train"] <= 0.05
            hit = bool(met) and on_target(benchmark, setting["cardinality"], setting["dependency"])
            misses = benchmark.report["misses"]
            rows.append(record(suite=suite, **setting, on_target=hit, misses=misses, seconds=seconds, **errors))
        column = {name: [row[name] for row in rows] for name in rows[0]}
        print(
            f"{suite}: {sum(column['on_target'])} of {len(rows)} on target; MeanIR's median error "
            + ", ".join(f"{np.median(column[split]):.1%} on {split}" for split in errors)
            + f"; seconds: median {np.median(column['seconds']):.2f}, longest {max(column['seconds']):.1f}",
            flush=True,
        )


if __name__ == "__main__":
    main()
