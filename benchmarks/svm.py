"""The paper's learners on their whole grids, against a plain loop over scikit-learn's `SVC`, on one thread.

Usage: python benchmarks/svm.py [LEARNER ...]; by default brg and eccg. The loop for eccg takes about five minutes.
"""

import sys

from _common import recorder, timed

# isort: split
import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.metrics import f1_score
from sklearn.model_selection import ParameterGrid, StratifiedKFold
from sklearn.multioutput import ClassifierChain, MultiOutputClassifier
from sklearn.svm import SVC

from deap_mlgen import generate
from deap_mlgen.evaluation import holdout

COSTS, GAMMAS = [0.1, 1, 10, 100, 1000], [0.001, 0.01, 0.1, 0.3, 0.5, 1]


class PlattSVC(ClassifierMixin, BaseEstimator):
    """What `SVC(probability=True)` did: one SVM, and a sigmoid on five folds' margins."""

    def __init__(self, svm):
        self.svm = svm

    def fit(self, X, y):
        self.classes_ = np.unique(y)
        folds = StratifiedKFold(int(min(5, y.sum(), len(y) - y.sum())), shuffle=True, random_state=0)
        self.model_ = CalibratedClassifierCV(self.svm, cv=folds, ensemble=False).fit(X, y)
        return self

    def predict(self, X):
        return self.model_.predict(X)

    def predict_proba(self, X):
        return self.model_.predict_proba(X)


def plain_loop(benchmark, learner, seed):
    """Return the test micro-F1 and the chosen settings. The chains have our orders and calibration folds."""
    source = np.random.RandomState(seed)
    orders = [source.permutation(benchmark.train.n_labels) for _ in range(10)]
    grid = {"C": COSTS, "gamma": GAMMAS} if learner.endswith("g") else {"C": COSTS, "kernel": ["linear"]}

    def micro_f1(models, split):
        outputs = [model.predict_proba(split.X) if "ecc" in learner else model.predict(split.X) for model in models]
        return f1_score(split.Y, np.mean(outputs, axis=0) > 0.5, average="micro")

    best = (-1.0, None, None)
    for params in ParameterGrid(grid):
        if "ecc" in learner:
            models = [
                ClassifierChain(PlattSVC(SVC(**params)), order=each, chain_method="predict_proba") for each in orders
            ]
        else:
            models = [MultiOutputClassifier(SVC(**params))]
        models = [model.fit(benchmark.train.X, benchmark.train.Y) for model in models]
        if (value := micro_f1(models, benchmark.validation)) > best[0]:
            best = (value, models, params)
    return micro_f1(best[1], benchmark.test), best[2]


def main():
    record = recorder("svm")
    benchmark = generate(25, cardinality=3.25, dependency=0.3, random_state=0)
    holdout(benchmark, "eccg", param_grid={"C": [1], "gamma": [1]})  # compiles
    for learner in sys.argv[1:] or ["brg", "eccg"]:
        result, seconds = timed(holdout, benchmark, learner, random_state=0)
        (plain_f1, plain_params), plain_seconds = timed(plain_loop, benchmark, learner, 0)
        row = record(
            learner=learner,
            seconds=seconds,
            plain_seconds=plain_seconds,
            times_faster=plain_seconds / seconds,
            micro_f1=result.scores["micro_f1"],
            plain_micro_f1=plain_f1,
            params=result.params,
            plain_params=plain_params,
        )
        print(row, flush=True)


if __name__ == "__main__":
    main()
