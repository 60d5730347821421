"""Are the stated probabilities and best predictions right, and how quick? python benchmarks/best_prediction.py"""

from _common import cpu_timed, recorder

# isort: split
import itertools

import numpy as np
import pandas as pd
from scipy.stats import norm

from deap_mlgen import Hypothesis, generate

SCORES = ("hamming_loss", "subset_accuracy", "example_f1")
N_DRAWS = 2_048
JITTER = {"uncertainty": 0.5, "conditional_dependency": 0.1}
KINDS = {
    "independent jitter": {"uncertainty": 0.3},
    "jitter": JITTER,
    "jitter as correlated as it goes": {"uncertainty": 0.5, "conditional_dependency": 0.9},
    "jitter, two stages": JITTER | {"conditional": True},
    "jitter, redrawn rows": JITTER | {"allow_unlabeled": False},
    "hidden inputs": {"n_hidden": 3},
}
LABELSETS = np.array(list(itertools.product([0, 1], repeat=8)))


def gains(score: str) -> np.ndarray:
    """Return the score of each labelset as a prediction of each other, negated if it is a loss."""
    hits, sizes = LABELSETS @ LABELSETS.T, np.add.outer(*[LABELSETS.sum(axis=1)] * 2)
    if score == "example_f1":
        return np.where(sizes, 2 * hits / np.maximum(sizes, 1), 1)
    return (2 * hits - sizes) / 8 if score == "hamming_loss" else np.eye(len(LABELSETS))


def draws_of(hypothesis: Hypothesis, row: np.ndarray, n_draws: int, seed: int) -> np.ndarray:
    return hypothesis.sample_labels(np.tile(row, (n_draws, 1)), random_state=seed + 1)


def true_distribution(hypothesis: Hypothesis, row: np.ndarray, seed: int) -> np.ndarray:
    """Return each labelset's probability, by a far finer integral or far more draws than the package's."""
    probits = hypothesis.probits(row[None])
    if probits is None:
        return np.bincount(draws_of(hypothesis, row, 100_000, seed) @ 2 ** np.arange(8)[::-1], minlength=256) / 100_000
    common, rho = np.linspace(-8, 8, 1601), hypothesis.jitter.correlation
    chances = norm.cdf((probits + np.sqrt(rho) * common[:, None]) / np.sqrt(1 - rho))[:, None]
    return 0.01 * norm.pdf(common) @ np.where(LABELSETS, chances, 1 - chances).prod(axis=2)


def shortfalls(hypothesis: Hypothesis, X: np.ndarray) -> dict[str, float]:
    """By how much the best of all 256 labelsets beats `best_prediction`, over the rows and the three scores."""
    true = np.array([true_distribution(hypothesis, row, seed) for seed, row in enumerate(X)])
    found = []
    for score in SCORES:
        expected = true @ gains(score)
        chosen = hypothesis.best_prediction(X, score) @ 2 ** np.arange(8)[::-1]
        found.append(expected.max(axis=1) - expected[np.arange(len(X)), chosen])
    stated = 3 / np.sqrt(N_DRAWS) if hypothesis.probits(X) is None else 1e-6
    return {"worst_shortfall": np.max(found), "mean_shortfall": np.mean(found), "stated_error": stated}


def gaps_from_draws(hypothesis: Hypothesis, X: np.ndarray) -> dict[str, float]:
    """In standard errors, how far the stated probabilities are from the shares of 20,000 draws on each row."""
    pairs: dict[str, list] = {"labels": [], "labelsets": []}
    for seed, (row, probabilities) in enumerate(zip(X, hypothesis.predict_proba(X), strict=True)):
        (stated,) = hypothesis.labelsets(row[None], N_DRAWS, seed + len(X) + 1)
        Y = draws_of(hypothesis, row, 20_000, seed)
        pairs["labels"] += zip(probabilities, Y.mean(axis=0), strict=True)
        for labelset, count in zip(*np.unique(Y == 1, axis=0, return_counts=True), strict=True):
            pairs["labelsets"].append((stated.expected("subset_accuracy", labelset[None])[0], count / len(Y)))
    found, n_fewer = {}, min(stated.n_draws, 20_000)
    for name, each in pairs.items():
        given, seen = np.transpose(each)
        pooled = seen + (given - seen) / (1 + 20_000 / stated.n_draws)
        is_normal = np.minimum(pooled, 1 - pooled) * n_fewer >= 10
        errors = np.sqrt((pooled * (1 - pooled))[is_normal] * (1 / 20_000 + 1 / stated.n_draws))
        gaps = (given - seen)[is_normal] / errors
        found |= {f"n_{name}": len(gaps), f"{name}_rms": np.sqrt(np.mean(gaps**2)), f"{name}_worst": abs(gaps).max()}
    return found


def seconds(hypothesis: Hypothesis, X: np.ndarray) -> float:
    return sum(cpu_timed(hypothesis.best_prediction, X, score)[1] for score in SCORES)


def main() -> None:
    record, rows = recorder("best_prediction"), []
    for seed, (kind, settings) in enumerate(KINDS.items()):
        small, large = (generate(n, cardinality=2.5, dependency=0.3, **settings, random_state=seed) for n in (8, 50))
        row = shortfalls(small.hypothesis, small.test.X[:50]) | gaps_from_draws(small.hypothesis, small.test.X[:20])
        X = large.sample(1_200, random_state=0).X
        row |= {f"seconds_{n}_rows": seconds(large.hypothesis, X[:n]) for n in (600, 1_200)}
        rows.append(record(kind=kind, **row))
    print("Gaps that come from sampling alone have a root mean square of 1. The seconds are for 50 labels.")
    print(pd.DataFrame(rows).set_index("kind").T.to_string(float_format="{:.3g}".format))


if __name__ == "__main__":
    main()
