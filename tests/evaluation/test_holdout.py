import json

import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import f1_score, fbeta_score
from sklearn.multioutput import MultiOutputClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from deap_mlgen import Dataset, generate
from deap_mlgen.classifiers import EnsembleOfChains
from deap_mlgen.evaluation import LEARNERS, _learners, holdout


@pytest.fixture(scope="module")
def benchmark():
    sizes = {"n_train": 150, "n_validation": 150, "n_test": 200}
    return generate(5, cardinality=1.8, dependency=0.3, n_features=5, n_faces=2, **sizes, fit="splits", random_state=0)


@pytest.fixture
def splits(benchmark):
    return [split.take(slice(None)) for split in (benchmark.train, benchmark.validation, benchmark.test)]


@pytest.mark.parametrize(("learner", "gammas"), [("br", [None]), ("brg", [0.001, 0.01, 0.1, 0.3, 0.5, 1])])
def test_br_chooses_from_the_papers_grid_as_a_plain_loop_does(learner, gammas, benchmark, splits):
    train, validation, test = splits
    models = [
        MultiOutputClassifier(SVC(C=cost, **({"gamma": gamma} if gamma else {"kernel": "linear"}))).fit(
            train.X, train.Y
        )
        for cost in (0.1, 1, 10, 100, 1000)
        for gamma in gammas
    ]
    scores = [f1_score(validation.Y, model.predict(validation.X), average="micro") for model in models]
    best, result = models[np.argmax(scores)], holdout(benchmark, learner, beta=2)
    assert [value for _, value in result.folds[0].validation_scores] == pytest.approx(scores, abs=0.005)
    assert result.params.items() <= best.estimator.get_params().items()
    assert result.scores["macro_fbeta"] == pytest.approx(
        fbeta_score(test.Y, best.predict(test.X), beta=2, average="macro")
    )


@pytest.mark.parametrize(("suffix", "method"), [("", "predict_proba"), ("-binary", "predict")])
@pytest.mark.parametrize(("learner", "params"), [("ecc", {"C": 10}), ("eccg", {"C": 10, "gamma": 0.5})])
def test_ecc_on_a_shared_kernel_equals_chains_of_libsvm(learner, params, suffix, method, splits):
    train, _, test = splits
    train.Y[:, 1], train.Y[:, 2] = 1, np.arange(150) == 3
    svm = SVC(kernel="rbf" if "gamma" in params else "linear", **params)
    chains = EnsembleOfChains(svm, chain_method=method, random_state=4).fit(train.X, train.Y)
    options = {"param_grid": {name: [value] for name, value in params.items()}, "scores": "brier"}
    result = holdout((train, None, test), learner + suffix, **options, random_state=4)
    predictions = result.folds[0].predictions
    assert (predictions != chains.predict(test.X)).sum() <= 1
    assert result.scores["brier"] == pytest.approx(np.mean((chains.predict_proba(test.X) - test.Y) ** 2), abs=1e-4)
    assert predictions[:, 1].all()


@pytest.mark.parametrize("learner", ["br", "eccg"])
def test_past_the_row_limit_no_kernel_matrix_is_made_and_the_result_holds(learner, splits, monkeypatch):
    splits = [Dataset(split.X, split.Y[:, :2]) for split in splits]
    options = {"param_grid": {"C": [0.1, 10]} | ({"gamma": [1]} if "g" in learner else {}), "random_state": 0}
    shared = holdout(splits, learner, **options)
    sizes, fit_path = [], _learners.SVMLearner._fit_path
    monkeypatch.setattr(_learners, "MAX_SHARED_ROWS", 149)
    monkeypatch.setattr(
        _learners.SVMLearner,
        "_fit_path",
        lambda self, rows, *rest: sizes.append(len(rows.Y)) or fit_path(self, rows, *rest),
    )
    plain = holdout(splits, learner, **options)
    assert not sizes
    assert (plain.params, plain.scores["micro_f1"]) == (
        shared.params,
        pytest.approx(shared.scores["micro_f1"], abs=0.005),
    )


@pytest.mark.parametrize("learner", LEARNERS)
def test_test_rows_influence_neither_the_choice_nor_each_others_predictions(learner, splits):
    train, validation, test = (Dataset(10 * split.X, split.Y) for split in splits)
    grid = {"rf": {"n_estimators": [5]}, "br-rf": {"estimator__n_estimators": [5]}, "eccg": {"gamma": [0.1, 1]}}
    grid["eccg-binary"] = grid["eccg"]
    options = {"param_grid": grid.get(learner), "random_state": 0}
    first = holdout((train, validation, test), learner, **options).folds[0]
    test.X[100:] *= 1000
    test.X[150:, 0], test.Y[:] = np.nan, 1 - test.Y
    second = holdout((train, validation, test), learner, **options).folds[0]
    assert (first.params, first.validation_scores) == (second.params, second.validation_scores)
    np.testing.assert_array_equal(first.predictions[:100], second.predictions[:100])
    assert first.scores["micro_f1"] > second.scores["micro_f1"]


@pytest.mark.parametrize(
    ("learner", "grid"),
    [("brg", None), ("ecc", None), ("br-tree", None), (DecisionTreeClassifier(max_features=1), {"max_depth": [3, 6]})],
)
def test_one_seed_gives_one_result_at_any_n_jobs(learner, grid, benchmark):
    first = holdout(benchmark, learner, param_grid=grid)
    second = holdout(benchmark, learner, param_grid=grid, n_jobs=2, random_state=first.seed)
    assert (first.scores, first.folds[0].validation_scores) == (second.scores, second.folds[0].validation_scores)


def test_sparse_inputs_give_the_svms_the_same_result(splits):
    thinned = [Dataset(np.where(split.X > 0.3, 5 * split.X, 0), split.Y) for split in splits]
    as_sparse = [Dataset(sparse.csr_matrix(split.X), split.Y) for split in thinned]
    assert holdout(as_sparse, "brg").scores == pytest.approx(holdout(thinned, "brg").scores)


@pytest.mark.parametrize("sparse_split", [0, 2])
def test_one_sparse_split_among_dense_ones_is_scaled_as_they_are(sparse_split, splits):
    splits = [Dataset(3 * split.X + 2, split.Y) for split in splits]
    expected = holdout(splits, "mlknn").scores
    splits[sparse_split] = Dataset(sparse.csr_matrix(splits[sparse_split].X), splits[sparse_split].Y)
    assert holdout(splits, "mlknn").scores == expected


@pytest.mark.parametrize("convert", [np.asarray, sparse.csr_matrix])
@pytest.mark.parametrize(("in_training", "later"), [(np.nan, 2000), (0, 1e4), (1.7e9, 1.7e9)])
def test_an_input_that_never_varies_in_training_changes_nothing(in_training, later, convert, splits):
    wider = [
        Dataset(convert(np.column_stack([split.X, np.full(split.n_samples, value)])), split.Y)
        for split, value in zip(splits, (in_training, later, later), strict=True)
    ]
    assert holdout(wider, "brg").scores == pytest.approx(holdout(splits, "brg").scores)


def test_a_linear_svm_keeps_its_precision_on_rows_far_from_the_training_rows(splits):
    train, _, test = (Dataset(np.column_stack([split.X, np.zeros(split.n_samples)]), split.Y) for split in splits)
    options = {"param_grid": {"C": [100]}, "preprocess": False}
    expected = holdout((train, None, test), "br", **options).scores
    test.X[:, -1] = 1e4
    assert holdout((train, None, test), "br", **options).scores == expected
    train.X[:, 0] *= 1e4
    with pytest.raises(ValueError, match="rounding moves"):
        holdout((train, None, test), "br", **options)


def test_chains_do_as_well_on_training_rows_that_are_sorted_by_their_labels():
    benchmark = generate(10, cardinality=2, dependency=0.3, fit="splits", random_state=0)
    in_order = benchmark.train.take(np.lexsort(benchmark.train.Y.T[::-1]))
    scores = [
        holdout((train, None, benchmark.test), "ecc", param_grid={"C": [10]}, random_state=0).scores["micro_f1"]
        for train in (benchmark.train, in_order)
    ]
    assert scores[1] == pytest.approx(scores[0], abs=0.03)


def test_of_equal_settings_the_first_in_the_grid_is_chosen(splits):
    splits[0].Y[:] = 1
    assert holdout(splits, "brg", param_grid={"C": [10, 1], "gamma": [1, 2]}).params == {"C": 10, "gamma": 1}


def test_a_users_estimator_is_left_unfitted_and_a_result_is_strict_json(benchmark):
    learner, inner = MultiOutputClassifier(LogisticRegression()), [SVC(C=1e-6), SVC(C=10)]
    result = holdout(benchmark, learner, param_grid={"estimator": inner}, undefined="skip", random_state=0)
    stored = json.loads(json.dumps(result.to_dict(), allow_nan=False))
    assert (stored["params"], stored["std"]["micro_f1"], stored["seed"]) == ({"estimator": "SVC(C=10)"}, None, 0)
    assert not hasattr(learner, "estimators_")


@pytest.mark.parametrize("convert", [np.asarray, sparse.csr_matrix])
def test_a_test_set_with_its_categories_in_another_order_is_read_by_their_text(convert):
    codes = np.arange(30)[:, None] % 3
    train = Dataset(convert(codes), codes == 0, categories={"x0": ["oak", "elm", "ash"]})
    test = Dataset(convert([[0], [1], [2]]), [[0], [0], [1]], categories={"x0": ["ash", "elm", "oak", "fir"]})
    assert holdout((train, None, test), "br-tree").scores["subset_accuracy"] == 1


@pytest.mark.parametrize(
    ("learner", "options", "words"),
    [
        ("svm", {}, "one of 'br', 'brg'.*got 'svm'"),
        (SVC(), {}, "wrap it in BinaryRelevance"),
        (LinearRegression(), {}, "what LinearRegression predicts must hold only 0 and 1"),
        ("br", {"param_grid": {"gamma": [1]}}, "may set C, got 'gamma'"),
        ("br", {"param_grid": {"C": [0]}}, "above 0"),
        ("br", {"param_grid": {"C": 1}}, "dict of lists"),
        ("mlknn", {"param_grid": {"k": [1]}}, "does not suit mlknn.*'k'"),
        ("br", {"n_jobs": 0}, "n_jobs"),
        ("br", {"undefined": "nan"}, "undefined"),
    ],
)
def test_bad_arguments_are_named(learner, options, words, benchmark):
    with pytest.raises(ValueError, match=words):
        holdout(benchmark, learner, **options)


def test_splits_that_cannot_be_used_are_named(splits):
    train, validation, test = splits
    with_infinity = Dataset(np.where(np.arange(5) == 2, np.inf, test.X), test.Y)
    for given, words in [
        ((train, validation.take([]), test), "no validation rows to choose among the 5 settings"),
        ((train, validation, test.take([])), "test set has no rows"),
        ((train, validation, Dataset(test.X, test.Y[:, :4])), "4 labels, and the train set has 5"),
        ((train, validation, Dataset(test.X, test.Y, label_names=test.label_names[::-1])), "label 'y4' where"),
        ((train, validation, with_infinity), "infinite value for the input 'x2'"),
        (train, "use cross_validate"),
    ]:
        with pytest.raises(ValueError, match=words):
            holdout(given, "br")


def test_without_preprocessing_missing_or_huge_inputs_are_explained(splits):
    splits[2].X[0, 0] = np.nan
    with pytest.raises(ValueError, match=r"1 missing \(NaN\) value, which an SVM does not support"):
        holdout(splits, "br", preprocess=False)
    splits[0].X *= 1e12
    with pytest.raises(ValueError, match="scale the inputs"):
        holdout(splits, "br", preprocess=False)
