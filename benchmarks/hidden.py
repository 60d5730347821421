"""Are the probabilities calibrated, and do the bounds hold? python benchmarks/hidden.py"""

from _common import on_target, recorder

# isort: split
import numpy as np
import pandas as pd

from deap_mlgen import Benchmark, generate
from deap_mlgen.evaluation import holdout

SCORES = {"hamming_loss": -1, "subset_accuracy": 1}  # the sign of an improvement
FRESH_ROWS = 20_000
SETTINGS = [
    {"n_labels": n_labels, "n_faces": n_faces, "n_hidden": n_hidden}
    for n_labels in (10, 50)
    for n_faces in (1, 5)
    for n_hidden in (1, 3, 10)
]


def calibration(benchmark: Benchmark, seed: int) -> dict[str, float]:
    """On new rows, in ten bins of probability: how far the share of ones is from the mean probability."""
    source, hypothesis = np.random.default_rng([seed, 1]), benchmark.hypothesis
    X = source.random((FRESH_ROWS, hypothesis.n_features))
    Y, stated = hypothesis.predict(X, source.random((FRESH_ROWS, hypothesis.n_hidden))), hypothesis.predict_proba(X)
    bins = np.minimum(stated * 10, 9).astype(int)
    # A row's labels share their hidden inputs, so it is the rows that are independent, and not the cells.
    excess = np.array([((Y - stated) * (bins == each)).sum(axis=1) for each in range(10) if (bins == each).sum() >= 30])
    return {
        "mean_gap": float(np.abs(excess.sum(axis=1)).sum() / Y.size),
        "worst_bin_errors": float((np.abs(excess.sum(axis=1)) / np.sqrt((excess**2).sum(axis=1))).max()),
    }


def main() -> None:
    record, rows = recorder("hidden"), []
    for seed, setting in enumerate(SETTINGS):
        benchmark = generate(**setting, cardinality=3, dependency=0.3, fit="splits", random_state=seed)
        results = [
            holdout(benchmark, learner, random_state=0).scores for learner in ("br", "brg", "ecc", "lp", "mlknn")
        ]
        row = {**setting, "on_target": on_target(benchmark, 3, 0.3), **calibration(benchmark, seed)}
        for score, sign in SCORES.items():
            bound = benchmark.report["bounds"][score]
            leads = [sign * (result[score] - bound["best"]) / bound["sampling_error"] for result in results]
            true_lead = sign * (bound["achieved"] - bound["best"]) / bound["sampling_error"]
            row |= {score: bound["best"], f"{score}_learner_lead": max(leads), f"{score}_true_lead": true_lead}
        rows.append(record(**row))
    print("A lead is how far a score is better than the bound, in sampling errors.")
    print(pd.DataFrame(rows).round(3).to_string())


if __name__ == "__main__":
    main()
