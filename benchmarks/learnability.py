"""Linear and Gaussian SVMs on the paper's 10-label settings: python benchmarks/learnability.py"""

from statistics import mean

from _common import PAPER_GRID, recorder
from sklearn.metrics import f1_score
from sklearn.multioutput import MultiOutputClassifier
from sklearn.svm import SVC

from deap_mlgen import Benchmark, generate

COSTS = (0.1, 1, 10, 100, 1000)
GRIDS = {
    "linear": [SVC(kernel="linear", C=cost) for cost in COSTS],
    "gaussian": [SVC(C=cost, gamma=gamma) for cost in COSTS for gamma in (0.001, 0.01, 0.1, 0.3, 0.5, 1)],
}


def micro_f1(benchmark: Benchmark, candidates: list[SVC]) -> float:
    """Fit one SVM for each label, choose among the candidates on the validation set, and score on the test set."""
    train, validation, test = benchmark.train, benchmark.validation, benchmark.test
    models = (MultiOutputClassifier(candidate).fit(train.X, train.Y) for candidate in candidates)
    best = max(models, key=lambda model: f1_score(validation.Y, model.predict(validation.X), average="micro"))
    return f1_score(test.Y, best.predict(test.X), average="micro")


def main() -> None:
    record = recorder("learnability")
    for n_faces in (1, 5):
        rows = []
        settings = [setting[2:] for setting in PAPER_GRID if setting[:2] == (10, n_faces)]
        for seed, (cardinality, dependency) in enumerate(settings):
            benchmark = generate(10, cardinality=cardinality, dependency=dependency, n_faces=n_faces, random_state=seed)
            scores = {kernel: micro_f1(benchmark, candidates) for kernel, candidates in GRIDS.items()}
            rows.append(record(n_faces=n_faces, cardinality=cardinality, dependency=dependency, **scores))
        print(
            f"n_faces={n_faces}: micro-F1 linear {mean(row['linear'] for row in rows):.2%}, "
            f"Gaussian {mean(row['gaussian'] for row in rows):.2%}; "
            f"Gaussian ahead on {sum(row['gaussian'] > row['linear'] for row in rows)} of {len(rows)}",
            flush=True,
        )


if __name__ == "__main__":
    main()
