import pickle

import numpy as np
import pytest
import reference
from deap import algorithms
from scipy import sparse
from sklearn.metrics import f1_score
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier

from deap_mlgen import Ball, Benchmark, Dataset, Search, measures, operators
from deap_mlgen.challenges import difficulty_twin
from deap_mlgen.cli import main
from deap_mlgen.datasets import SPLITS, write_dataset


@pytest.fixture(scope="module")
def real():
    """Sparse inputs and a nominal one; labels that share their noise, a repeated one and two constant ones."""
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.random((1000, 11)) < 0.2, rng.integers(3, size=1000)]).astype(float)
    Y = X[:, :3] + X[:, 3:6] + 0.4 * rng.normal(size=(1000, 1)) + 0.2 * rng.normal(size=(1000, 3)) > 0.7
    Y = np.column_stack([Y, Y[:, 0], np.zeros(1000), np.ones(1000)])
    return Dataset(sparse.csr_matrix(X), Y, feature_names=list("abcdefghijkl"), categories={"l": ["x", "y", "z"]})


def test_a_learner_that_was_not_consulted_scores_as_on_the_original(real, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write_dataset(real, "real.arff")
    assert main(["twin", "real.arff", "--difficulty", "--seed", "0", "--output", "out"]) == 0
    assert "on the original and" in capsys.readouterr().out
    twin, X = Benchmark.load("out/benchmark.npz"), real.X.toarray()
    for split in SPLITS:
        part = getattr(twin, split)
        assert np.array_equal(sparse.csr_matrix(part.X).toarray(), X[twin.source_rows[split]])
        assert np.array_equal(twin.hypothesis.predict(part.X, twin.hidden[split]), part.Y)
        assert part.categories == real.categories
        assert part.label_names == real.label_names

    def score(Y):
        predicted = cross_val_predict(KNeighborsClassifier(9), X, Y[:, :3], cv=KFold(3))
        return f1_score(Y[:, :3], predicted, average="micro")

    draws = [twin.hypothesis.sample_labels(X, random_state=seed) for seed in range(4)]
    Y = np.vstack(draws)
    assert np.mean(list(map(score, draws))) == pytest.approx(score(real.Y), abs=0.04)
    assert Y.mean(axis=0) == pytest.approx(real.Y.mean(axis=0), abs=0.02)
    assert np.corrcoef(Y[:, :4].T) == pytest.approx(np.corrcoef(real.Y[:, :4].T), abs=0.05)
    assert np.array_equal(Y[:, 0], Y[:, 3])
    assert not Y[:, 4].any()
    assert Y[:, 5].all()
    assert (draws[0] != real.Y)[:, :3].mean() > 0.1
    P, report = np.tile(twin.hypothesis.predict_proba(X), (4, 1)), twin.report["difficulty"]
    assert report["uncertainty"] == pytest.approx(measures.uncertainty(Y, P), abs=0.03)
    assert report["conditional_dependency"] == pytest.approx(measures.conditional_dependency(Y, P), abs=0.03)
    assert np.corrcoef((Y - P)[:, :2].T)[0, 1] > 0.15  # the original's labels share most of their noise


class Fragile(KNeighborsClassifier):
    """Fails on labels that are empty more often than the original's could be, or with 0 on all."""

    def fit(self, X, Y):
        if not self.n_neighbors or Y[:, 0].mean() < 0.05:
            raise ArithmeticError("no convergence")
        return super().fit(X, Y)


@pytest.fixture(scope="module")
def small(real):
    """It has enough positives to be cross-validated only once in each evaluation."""
    return Dataset(real.X[:300].toarray(), np.column_stack([real.Y[:300], np.ones((300, 7))]))


def short_twin(dataset, learner=None, **search):
    learners, search = [learner or KNeighborsClassifier()], Search(**search)
    return difficulty_twin(dataset, learners=learners, tolerance=0.5, search=search, random_state=0)


def test_a_killed_twin_resumes_to_the_same_result_under_another_map(small, tmp_path):
    def kill(generation, population, logbook):
        if generation == 2:
            raise KeyboardInterrupt

    def backwards(function, items):
        return [pickle.loads(pickle.dumps(function))(item) for item in list(items)[::-1]][::-1]

    seen, search = [], {"checkpoint": tmp_path / "twin.npz", "tolerance": None}
    with pytest.raises(KeyboardInterrupt):
        short_twin(small, **search, callback=kill)
    with pytest.raises(ValueError, match="original was"):
        short_twin(small.take(np.arange(290)), **search)
    resumed = short_twin(small, **search, map=backwards, callback=lambda generation, *_: seen.append(generation))
    reference.assert_same_benchmark(resumed, short_twin(small, tolerance=None))
    assert seen == [2]


def test_any_operators_give_a_twin_with_the_originals_frequencies(small):
    def configure(toolbox):
        width = toolbox.inputs().shape[1]
        toolbox.register("region", lambda: Ball(np.random.random(width), 1))
        toolbox.register("individual", operators.init_hypothesis, toolbox.region, small.n_labels)
        toolbox.register("mutate", operators.mut_near_replica)

    twin = short_twin(small, configure=configure, population_size=3, max_evals=7, cxpb=0.5)
    Y = twin.hypothesis.sample_labels(np.tile(small.X, (20, 1)), random_state=0)
    assert all(isinstance(shape, Ball) for shape in twin.hypothesis[:4])
    assert Y.mean(axis=0) == pytest.approx(small.Y.mean(axis=0), abs=0.08)
    assert np.array_equal(Y[:, 0], Y[:, 3])
    assert twin.report["settings"]["search"]["swapped"].keys() == {"region", "individual", "mutate"}
    assert twin.report["effort"]["evaluations"] == 7


def test_deaps_own_loop_makes_a_twin_within_the_budget(small):
    def algorithm(toolbox):
        algorithms.eaSimple(toolbox.population(n=3), toolbox, 0.5, 1, 100, verbose=False)

    twin = short_twin(small, algorithm=algorithm, population_size=3, max_evals=6)
    assert twin.report["effort"]["evaluations"] == 6
    assert twin.report["difficulty"]["twin"] == pytest.approx(twin.report["difficulty"]["original"], abs=0.1)


def test_a_learner_that_raises_costs_only_its_candidate(small):
    def configure(toolbox):
        def emptied(individual):
            individual[0] = individual[0].grown(-1e3)
            return (individual,)

        toolbox.register("mutate", emptied)

    twin = short_twin(small, Fragile(), configure=configure, refine=False, ngen=1)
    assert twin.report["effort"]["failed_evaluations"] == 3 + 1  # one of the children is in the race
    assert twin.train.Y[:, 0].any()


def test_one_outlier_leaves_its_column_in_the_labels():
    X = np.random.default_rng(0).random((300, 3))
    Y = (X[:, :2] > 0.5).astype(int)
    X[0, 0] = 1e6
    twin = short_twin(Dataset(X, Y), population_size=1, ngen=0)
    assert np.mean(twin.train.Y[:, 0] == (twin.train.X[:, 0] > 0.5)) > 0.8


def test_it_keeps_the_hierarchy_a_label_on_every_row_and_the_frequencies():
    rng = np.random.default_rng(0)
    X = rng.random((300, 3))
    first, second, third = (X + rng.normal(0, 0.3, X.shape) > 0.5).T
    Y = np.column_stack([first, ~first, first & second, first & second & third]).astype(int)
    dataset = Dataset(X, Y, label_parents={"y2": "y0", "y3": "y2"})
    twin = short_twin(dataset, population_size=1, ngen=0)
    drawn = np.vstack([twin.train.Y, twin.hypothesis.sample_labels(np.tile(X, (30, 1)), random_state=0)])
    assert twin.train.label_parents == dataset.label_parents
    assert np.all(drawn[:, 2:] <= drawn[:, [0, 2]])
    assert drawn.any(axis=1).all()
    assert drawn.mean(axis=0) == pytest.approx(Y.mean(axis=0), abs=0.025)


def test_it_follows_sizes_that_no_correlation_explains_and_its_probabilities_stay_true(tmp_path):
    rng = np.random.default_rng(0)
    X, Y = rng.random((400, 2)), rng.integers(2, size=(400, 3))
    Y[:, 2] = 1 - Y[:, 0] ^ Y[:, 1]  # no two labels correlate, but every row has one or three
    short_twin(Dataset(X, Y), population_size=1, ngen=0).save(tmp_path / "twin.npz")
    hypothesis = Benchmark.load(tmp_path / "twin.npz").hypothesis
    drawn = hypothesis.sample_labels(np.tile(X[:20], (500, 1)), random_state=0)
    assert np.mean(drawn.sum(axis=1) == 2) < 0.15  # independent labels, given one, have 3 / 7
    assert drawn.reshape(500, 20, 3).mean(axis=0) == pytest.approx(hypothesis.predict_proba(X[:20]), abs=0.09)
    again = Benchmark.from_hypothesis(hypothesis, X=X, random_state=0).train.Y.sum(axis=1)
    assert again.min() == 1
    assert np.mean(again == 2) < 0.2


def test_bad_input_is_named(real):
    for dataset, options, words in [
        (real.Y, {}, "must be a Dataset"),
        (real.take(np.arange(10)), {}, "has 10 rows"),
        (real, {"search": Search("paper")}, "tuned recipe"),
        (real, {"search": Search(penalties={})}, "takes no penalties"),
        (real, {"learners": [Fragile(0)]}, "failed on the original.*no convergence"),
        (Dataset(real.X, real.Y[:, :2], label_parents={"y1": "y0"}), {}, "hierarchy=None"),
        (Dataset(real.X, real.Y[:, :2]), {"allow_unlabeled": False}, "only the dataset's labelled rows"),
        (real, {"learners": []}, "at least one"),
    ]:
        with pytest.raises(ValueError, match=words):
            difficulty_twin(dataset, **options)
