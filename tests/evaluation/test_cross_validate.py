import os
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse
from sklearn import model_selection
from sklearn.base import BaseEstimator
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.kernel_approximation import AdditiveChi2Sampler
from sklearn.linear_model import LogisticRegression
from sklearn.multioutput import MultiOutputClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder

from deap_mlgen import Dataset
from deap_mlgen.classifiers import BinaryRelevance
from deap_mlgen.datasets import read_dataset
from deap_mlgen.evaluation import cross_validate, holdout, score

NAN = np.nan
pytestmark = pytest.mark.filterwarnings("ignore:these inputs are not used")


@pytest.fixture
def dataset(X):
    """An identifier, a nominal input, and numbers of very different sizes, some missing."""
    kind = (3 * X[:, 0]).astype(int)
    inputs = np.column_stack([np.arange(200), kind, 1000 * X[:, 1] + 5000, X[:, 2] / 1000])
    inputs[::17, 1], inputs[::13, 2] = NAN, NAN
    Y = np.column_stack([kind == 1, X[:, 1] + X[:, 2] > 1])
    return Dataset(inputs, Y, categories={"x0": [f"id{row}" for row in range(200)], "x1": ["a", "b", "c"]})


def spy(*, takes_nan=False, takes_sparse=False):
    """Return an estimator, and the list of the inputs that its copies are given."""
    seen = []

    class Spy(BaseEstimator):
        def __init__(self, setting=0):
            self.setting = setting

        def __sklearn_tags__(self):
            tags = super().__sklearn_tags__()
            tags.input_tags.allow_nan, tags.input_tags.sparse = takes_nan, takes_sparse
            return tags

        def fit(self, X, Y):
            self.n_labels = Y.shape[1]
            seen.append(X)

        def predict(self, X):
            seen.append(X)
            return np.full((X.shape[0], self.n_labels), self.setting)

    return Spy(), seen


def test_scores_equal_scikit_learns_with_the_preparation_inside_a_pipeline(dataset):
    prepare = make_column_transformer(
        (make_pipeline(SimpleImputer(), MinMaxScaler()), [2, 3]),
        (make_pipeline(SimpleImputer(strategy="most_frequent"), OneHotEncoder()), [1]),
    )
    cv = model_selection.KFold(4, shuffle=True, random_state=0)
    pipeline = make_pipeline(prepare, MultiOutputClassifier(LogisticRegression()))
    expected = model_selection.cross_val_score(pipeline, dataset.X, dataset.Y, cv=cv, scoring="f1_micro")
    result = cross_validate(dataset, BinaryRelevance(LogisticRegression()), cv=cv)
    assert [scores["micro_f1"] for scores in result.fold_scores] == pytest.approx(expected)
    assert (result.scores["micro_f1"], result.std["micro_f1"]) == pytest.approx((expected.mean(), expected.std(ddof=1)))
    assert result.folds[0].n_imputed == 12 + 16


@pytest.mark.parametrize("convert", [np.asarray, sparse.csr_matrix])
@pytest.mark.parametrize(
    ("takes_nan", "expected"),
    [
        (False, [[0.5, 1, 1, 0], [2, 0, 0, 0], [-1, 1, 0, 1]]),
        (True, [[NAN, NAN, NAN, NAN], [2, 0, 0, 0], [-1, 1, 0, 1]]),
    ],
)
def test_inputs_are_prepared_as_worked_by_hand(convert, takes_nan, expected):
    train = [[0, 1, 0], [4, 1, 0], [2, 1, 0], [NAN, 0, 1], [1, NAN, 1], [3, 0, 2]]
    test = [[NAN, NAN, NAN], [8, 0, 2], [-4, 1, 1]]
    dataset = Dataset(convert(train + test), np.ones((9, 1)), categories={"x1": ["no", "yes"], "x2": list("abc")})
    learner, seen = spy(takes_nan=takes_nan, takes_sparse=True)
    cross_validate(dataset, learner, cv=[(range(6), range(6, 9))])
    assert sparse.issparse(seen[1]) == (sparse.issparse(dataset.X) and not takes_nan)
    np.testing.assert_array_equal(sparse.csr_matrix(seen[1]).toarray(), expected)


def test_no_test_row_is_seen_before_the_last_fit_and_that_fit_has_every_training_row():
    dataset = Dataset(np.arange(30)[:, None] / 30, np.arange(30)[:, None] % 3 > 0)
    learner, seen = spy()
    result = cross_validate(dataset, learner, cv=[(range(21), range(21, 30))], param_grid={"setting": [0, 1]})
    *tuning, final, tested = ({round(30 * value) for value in X[:, 0]} for X in seen)
    assert (final, tested, result.params) == (set(range(21)), set(range(21, 30)), {"setting": 1})
    assert [len(rows) for rows in tuning] == [14, 7, 14, 7]
    assert tuning[0] | tuning[1] == final


@pytest.mark.parametrize("convert", [np.asarray, sparse.csr_matrix])
def test_a_category_that_only_a_test_row_has_does_not_change_the_training_inputs(convert):
    learner, seen = spy()
    for codes, values in (([0, 1, 1, NAN, 0], "bc"), ([1, 2, 2, NAN, 0], "abc")):
        dataset = Dataset(convert(np.array([codes]).T), np.ones((5, 1)), categories={"x0": list(values)})
        cross_validate(dataset, learner, cv=[(range(4), [4])])
    assert seen[0].tolist() == seen[2].tolist() == [[0], [1], [1], [1]]


def test_scaling_gives_no_negative_input_to_a_learner_that_refuses_them(X):
    learner = make_pipeline(AdditiveChi2Sampler(), BinaryRelevance(LogisticRegression()))
    assert cross_validate(Dataset(X + 1, X[:, :2] > 0.5), learner, cv=3, random_state=0).scores["micro_f1"] > 0.9


def test_text_whose_values_are_each_on_one_training_row_gives_no_column():
    X = np.column_stack([[0, 1, 2, 0, 1, 2], np.linspace(0, 1, 6)])
    learner, seen = spy()
    cross_validate(Dataset(X, np.ones((6, 1)), categories={"x0": list("abc")}), learner, cv=[(range(3), range(3, 6))])
    assert seen[0].tolist() == X[:3, 1:].tolist()


@pytest.mark.parametrize("cv", [2, model_selection.GroupKFold(2)], ids=repr)
@pytest.mark.parametrize("own", [False, True], ids=["given", "the dataset's own"])
def test_no_group_is_divided_by_the_outer_split_or_the_inner_one(cv, own):
    groups = np.arange(40) // 4
    dataset = Dataset(groups[:, None] / 10, np.eye(40)[:, :2], groups=groups if own else None)
    learner, seen = spy()
    cross_validate(dataset, learner, cv=cv, groups=None if own else groups, param_grid={"setting": [0, 1]})
    assert len(seen) == 12
    for fitted_on, asked in zip(seen[::2], seen[1::2], strict=True):
        assert set(fitted_on[:, 0]).isdisjoint(asked[:, 0])
    assert (dataset.groups is not None) == own


def test_a_learner_gains_nothing_by_knowing_the_patient():
    source, patient = np.random.default_rng(0), np.arange(300) // 5
    data = (
        source.random((60, 4))[patient] + source.normal(0, 0.001, (300, 4)),
        source.integers(2, size=(60, 3))[patient],
    )
    leaked, honest = (cross_validate(data, "lp", cv=5, groups=each, random_state=0) for each in (None, patient))
    assert leaked.scores["hamming_loss"] < 0.05
    assert honest.scores["hamming_loss"] == pytest.approx(0.5, abs=0.12)


def test_splits_that_divide_a_group_are_refused(X):
    dataset = Dataset(X, X > 0.5, groups=np.arange(200) // 3)
    with pytest.raises(ValueError, match="split 0 of cv both have rows of the group '33'"):
        cross_validate(dataset, "lp", cv=[(range(100), range(100, 200))])
    with pytest.raises(ValueError, match="train and test sets both have rows of the group '33'"):
        holdout((dataset.take(slice(100)), None, dataset.take(slice(100, 200))), "lp")


def test_a_benchmark_is_scored_against_its_clean_labels_and_learned_from_its_own(small_benchmark):
    parts = small_benchmark.train, small_benchmark.validation, small_benchmark.test
    X, Y = np.vstack([part.X for part in parts]), np.vstack([part.Y for part in parts])
    result, plain = (cross_validate(data, "mlknn", cv=2, random_state=0) for data in (small_benchmark, (X, Y)))
    clean = small_benchmark.hypothesis.predict(X)
    assert result.fold_scores == [score(clean[fold.test_rows], fold.predictions) for fold in plain.folds]
    assert (result.truth, result.scores != plain.scores) == ("clean", True)


@pytest.fixture
def sorted_rows(X):
    """Rows sorted by their label, with their numbers, a remark, and one input of noise."""
    remarks = {"remark": [f"seen on day {row}" for row in range(199)]}
    inputs = np.column_stack([np.arange(200), np.arange(200) % 199, X[:, 0]])
    return Dataset(inputs, np.eye(2)[np.arange(200) // 100], feature_names=["id", "remark", "x"], categories=remarks)


@pytest.mark.parametrize("preprocess", [True, False])
def test_no_learner_sees_row_numbers_or_free_text_and_the_result_says_so(preprocess, sorted_rows, X):
    learner, seen = spy()
    train, test = sorted_rows.take(slice(0, 200, 2)), sorted_rows.take(slice(1, 200, 2))
    with pytest.warns(UserWarning, match=r"not used by any learner: 'id' \(row numbers\), 'remark' \(free text\)"):
        result = cross_validate(sorted_rows, learner, cv=2, preprocess=preprocess)
    held = holdout((train, None, test), learner, preprocess=preprocess)
    assert result.to_dict()["unused_inputs"] == held.unused_inputs == {"id": "row numbers", "remark": "free text"}
    assert [inputs.shape for inputs in seen] == [(100, 1)] * 6
    assert seen[-1].tolist() == X[1::2, :1].tolist()


def test_a_bare_matrix_that_is_not_prepared_keeps_its_columns_in_their_places(sorted_rows):
    learner, seen = spy()
    cross_validate((sorted_rows.X, sorted_rows.Y), learner, cv=2, preprocess=False)
    assert seen[0].shape == (100, 3)


def test_nothing_but_row_numbers_and_free_text_is_refused(sorted_rows):
    frame = sorted_rows.to_frame()
    with pytest.raises(ValueError, match=r"no input to learn from.*'id' \(row numbers\), 'remark' \(free text\)"):
        cross_validate((frame[["id", "remark"]], sorted_rows.Y), "lp", cv=2)


@pytest.mark.parametrize(("learner", "cv"), [("brg", 2), ("lp", 3), ("mlknn", model_selection.ShuffleSplit(2))])
def test_one_seed_gives_the_same_folds_and_scores_at_any_n_jobs(learner, cv, dataset):
    first, second, other = (
        cross_validate(dataset, learner, cv=cv, n_jobs=n_jobs, random_state=seed)
        for seed, n_jobs in ((0, 1), (0, 2), (1, 1))
    )
    assert first.fold_scores == second.fold_scores != other.fold_scores
    assert first.scores["micro_f1"] > 0.8


def test_a_fold_with_no_defined_score_is_left_out_of_the_mean():
    learner, _ = spy()
    dataset = Dataset(np.zeros((4, 1)), [[1], [1], [0], [0]])
    result = cross_validate(dataset, learner.set_params(setting=1), cv=model_selection.KFold(2), undefined="skip")
    assert (result.scores["macro_recall"], result.scores["macro_precision"]) == (1, 0.5)


@pytest.mark.parametrize(
    ("cv", "words"),
    [
        ([(range(10), range(9, 20))], "row 9 among both"),
        ([(range(10), [-200])], "row 0 among both"),
        ([(range(10), [])], "list of test rows"),
        ([(range(10), [200])], "of 200 rows"),
        ([([0], [1])], "no validation rows"),
        (iter([]), "no splits"),
        (201, r"number of rows \(200\)"),
        ("balanced", "must be a splitter"),
    ],
)
def test_bad_splits_are_named(cv, words, dataset):
    with pytest.raises(ValueError, match=words):
        cross_validate(dataset, "br", cv=cv)


@pytest.mark.skipif("DEAP_MLGEN_DATA" not in os.environ, reason="DEAP_MLGEN_DATA does not name the real datasets")
@pytest.mark.parametrize("name", ["flags", "genbase", "medical", "birds-train"])
@pytest.mark.parametrize("learner", ["br", "lp", "mlknn"])
def test_real_datasets_run_as_they_are_and_beat_predicting_every_label(name, learner):
    dataset = read_dataset(Path(os.environ["DEAP_MLGEN_DATA"]) / f"mulan/{name}.arff")
    density = dataset.Y.mean()
    assert cross_validate(dataset, learner, cv=2, random_state=0).scores["micro_precision"] > 1.2 * density
