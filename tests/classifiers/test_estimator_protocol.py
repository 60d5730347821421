import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import estimator_checks_generator

from deap_mlgen.classifiers import BinaryRelevance, EnsembleOfChains, LabelPowerset, MLkNN

CHECKED_MODELS = [
    BinaryRelevance(LogisticRegression()),
    EnsembleOfChains(SVC(), n_chains=2, random_state=0),
    LabelPowerset(LogisticRegression(max_iter=300)),
    MLkNN(3),
]
MODELS = [*CHECKED_MODELS, BinaryRelevance(SVC()), EnsembleOfChains(LogisticRegression(), n_chains=2, random_state=0)]
each_model = pytest.mark.parametrize("model", MODELS, ids=repr)


# These fit one label as a vector, or want its two classes' probabilities as two columns.
FOR_SINGLE_LABELS = {
    "check_classifier_not_supporting_multiclass",
    "check_classifiers_classes",
    "check_classifiers_one_label",
    "check_classifiers_regression_target",
    "check_classifiers_train",
    "check_estimator_sparse_array",
    "check_estimator_sparse_matrix",
}
# No classifier here has a decision function, or takes another library's arrays.
FOR_ABSENT_FEATURES = {"check_classifiers_multilabel_output_format_decision_function", "check_array_api_input"}
WITH_CLASSES_1_AND_2 = {"check_classifier_data_not_an_array", "check_estimators_dtypes", "check_fit2d_1feature"}


def checks_that_apply():
    for model in CHECKED_MODELS:
        for estimator, check in estimator_checks_generator(model):
            name = check.func.__name__
            if name not in FOR_SINGLE_LABELS | FOR_ABSENT_FEATURES:
                yield pytest.param(estimator, check, id=f"{model}-{name}")


@pytest.mark.parametrize(("estimator", "check"), list(checks_that_apply()))
def test_scikit_learns_own_checks(estimator, check, monkeypatch):
    if check.func.__name__ in WITH_CLASSES_1_AND_2:
        fit = type(estimator).fit
        monkeypatch.setattr(type(estimator), "fit", lambda self, X, y: fit(self, X, np.asarray(y) % 2))
    check(estimator)


@pytest.fixture
def Y(X):
    return (X[:, :3] > [0.5, 0.7, 0.3]).astype(int)


@each_model
def test_constant_labels_and_a_single_positive_row_keep_their_columns(model, X, Y):
    lone = np.arange(len(X)) == 7
    model = clone(model).fit(X, np.column_stack([np.ones(len(X)), Y[:, 0], lone, np.zeros(len(X)), ~lone]))
    predicted, probabilities = model.predict(X), model.predict_proba(X)
    assert predicted.shape == probabilities.shape == (len(X), 5)
    assert (predicted[:, [0, 3]] == [1, 0]).all()
    assert (probabilities[:, [0, 3]] == [1, 0]).all()
    assert ((probabilities >= 0) & (probabilities <= 1)).all()
    assert (predicted[:, 1] == Y[:, 0]).mean() > 0.8
    assert probabilities[:, 2].mean() < 0.1 < 0.9 < probabilities[:, 4].mean()


@each_model
def test_sparse_and_pandas_data_give_the_dense_result(model, X, Y):
    expected = clone(model).fit(X, Y).predict(X)
    for convert in (sparse.csr_matrix, sparse.coo_array, pd.DataFrame):
        np.testing.assert_array_equal(clone(model).fit(convert(X), convert(Y)).predict(convert(X)), expected)


@each_model
@pytest.mark.parametrize("n_labels", [2, 3])
def test_it_works_in_scikit_learns_model_selection(model, n_labels, X, Y):
    pipeline, Y = make_pipeline(StandardScaler(), model), Y[:, :n_labels]
    assert cross_val_predict(pipeline, X, Y, cv=2, method="predict_proba").shape == Y.shape
    assert cross_val_score(pipeline, X, Y, cv=2, scoring="roc_auc", error_score="raise").min() > 0.8


def test_sparse_inputs_with_64_bit_indices_reach_a_tree(X, Y):
    wide = sparse.csr_array(X)
    wide.indices, wide.indptr = wide.indices.astype(np.int64), wide.indptr.astype(np.int64)
    np.testing.assert_array_equal(BinaryRelevance(DecisionTreeClassifier()).fit(wide, Y).predict(wide), Y)


def test_a_grid_search_reaches_the_inner_estimator(X, Y):
    search = GridSearchCV(BinaryRelevance(SVC()), {"estimator__C": [1e-4, 10]}, scoring="f1_micro").fit(X, Y)
    assert search.best_params_ == {"estimator__C": 10}


@pytest.mark.parametrize("wrapper", [BinaryRelevance, EnsembleOfChains, LabelPowerset])
def test_missing_inputs_reach_a_learner_that_supports_them_and_are_explained_otherwise(wrapper, X, Y):
    X = np.where(Y[:, :1] & (np.arange(6) == 0), np.nan, X)
    for base in (DecisionTreeClassifier(), make_pipeline(SimpleImputer(add_indicator=True), LogisticRegression())):
        assert (wrapper(base).fit(X, Y).predict(X)[:, 0] == Y[:, 0]).mean() > 0.95
    for base in (SVC(), make_pipeline(StandardScaler(), SVC())):
        with pytest.raises(ValueError, match=r"missing \(NaN\) values, which \w+ does not support.*SimpleImputer"):
            wrapper(base).fit(X, Y)


@each_model
def test_bad_labels_and_shapes_are_named(model, X, Y):
    for labels, words in ((2 * Y, "only 0 and 1, got 2"), (Y[:-1], "200 and 199"), (Y[:, 0], "2 dimensions")):
        with pytest.raises(ValueError, match=words):
            clone(model).fit(X, labels)
    with pytest.raises(ValueError, match="5 features"):
        clone(model).fit(X, Y).predict(X[:, :5])
