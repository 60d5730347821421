import pickle

import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from scipy import sparse
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier, StratifiedKFold
from sklearn.multioutput import ClassifierChain, MultiOutputClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier

from deap_mlgen.classifiers import BinaryRelevance, EnsembleOfChains

BASES = [
    LogisticRegression(),
    FixedThresholdClassifier(LogisticRegression(), threshold=0.3),
    SVC(C=10),
    LinearSVC(),
    GaussianNB(),
    DecisionTreeClassifier(random_state=0),
]


@pytest.fixture(scope="module")
def data():
    source = np.random.default_rng(0)
    X = source.random((400, 5))
    Y = X @ source.normal(size=(5, 4)) + 0.2 * source.normal(size=(400, 4))
    return X[:150], (np.quantile(Y, [0.5, 0.7, 0.8, 0.4], axis=0).diagonal() < Y)[:150].astype(int), X[150:]


@pytest.mark.parametrize("base", BASES, ids=repr)
def test_binary_relevance_predicts_as_scikit_learn_does(base, data):
    X, Y, new = data
    expected = MultiOutputClassifier(base).fit(X, Y).predict(new)
    np.testing.assert_array_equal(BinaryRelevance(base).fit(X, Y).predict(new), expected)


@pytest.mark.parametrize("base", BASES, ids=repr)
def test_a_single_chain_predicts_as_scikit_learn_does_from_the_same_seed(base, data):
    X, Y, new = data
    expected = ClassifierChain(base, order="random", random_state=3).fit(X, Y)
    ours = EnsembleOfChains(base, n_chains=1, random_state=3).fit(X, Y)
    assert ours.orders_.tolist() == [list(expected.order_)] != [[0, 1, 2, 3]]
    np.testing.assert_array_equal(ours.predict(new), expected.predict(new))


@pytest.mark.parametrize("convert", [np.asarray, sparse.csr_array])
def test_the_ensemble_averages_its_chains_probabilities_in_the_labels_own_order(convert, data):
    X, Y, new = data
    ours = EnsembleOfChains(LogisticRegression(), random_state=0).fit(convert(X), Y)
    chains = [ClassifierChain(LogisticRegression(), order=order).fit(X, Y) for order in ours.orders_]
    expected = np.mean([chain.predict_proba(new) for chain in chains], axis=0)
    assert len(chains) == 10
    np.testing.assert_allclose(ours.predict_proba(convert(new)), expected, atol=1e-6)
    np.testing.assert_array_equal(ours.predict(convert(new)), expected > 0.5)


def test_margins_are_calibrated_as_scikit_learn_does(data):
    X, Y, new = data
    probabilities = BinaryRelevance(SVC()).fit(X, Y).predict_proba(new)
    for label, y in enumerate(Y.T):
        expected = CalibratedClassifierCV(SVC(), cv=StratifiedKFold(shuffle=True, random_state=0), ensemble=False).fit(
            X, y
        )
        np.testing.assert_allclose(probabilities[:, label], expected.predict_proba(new)[:, 1], atol=1e-4)


def test_late_calibration_survives_pickling_and_a_change_to_the_callers_rows(data):
    X, Y, new = data
    expected = BinaryRelevance(SVC()).fit(X, Y).predict_proba(new)
    X, Y = X.copy(), Y.astype(np.int32)
    model = BinaryRelevance(SVC()).fit(X, Y)
    X[:], Y[:] = 0, 0
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(model)).predict_proba(new), expected)
    np.testing.assert_array_equal(model.predict_proba(new), expected)


def test_binary_relevance_hands_a_frame_on_with_its_names_and_text(data):
    X, Y, _ = data
    frame = pd.DataFrame({"size": X[:, 0], "kind": np.where(Y[:, 0], "oak", "elm")})
    model = BinaryRelevance(make_pipeline(make_column_transformer((OneHotEncoder(), ["kind"])), SVC())).fit(frame, Y)
    np.testing.assert_array_equal(model.predict(frame)[:, 0], Y[:, 0])
    np.testing.assert_array_equal(model.predict_proba(frame)[:, 0].round(), Y[:, 0])


def test_a_tie_gives_no_label():
    X, Y = [[0.0], [1.0]], [[0, 1], [1, 0]]
    model = EnsembleOfChains(KNeighborsClassifier(2), random_state=0).fit(X, Y)
    assert (model.predict_proba(X).tolist(), model.predict(X).tolist()) == ([[0.5] * 2] * 2, [[0] * 2] * 2)


def test_votes_in_fifths_that_tie_are_not_settled_by_rounding(data):
    X, Y, new = data
    model = EnsembleOfChains(KNeighborsClassifier(5), random_state=0).fit(X, Y)
    probabilities = model.predict_proba(new)
    tied = np.isclose(probabilities, 0.5)
    assert tied.any()
    assert (probabilities[tied] == 0.5).all()


def test_one_seed_gives_one_ensemble_of_unseeded_trees_at_any_n_jobs(data):
    X, Y, new = data
    model = EnsembleOfChains(DecisionTreeClassifier(max_features=1), n_chains=3)
    with parallel_config("threading"):  # starts sooner than processes
        first, second, other = (
            model.set_params(random_state=seed, n_jobs=n_jobs).fit(X, Y).predict_proba(new)
            for seed, n_jobs in ((2**40, 1), (2**40, 2), (1, 1))
        )
    assert (first == second).all()
    assert (first != other).any()


@pytest.mark.parametrize(
    ("model", "words"),
    [
        (EnsembleOfChains(SVC(), n_chains=0), "n_chains"),
        (EnsembleOfChains(SVC(), orders=[[0, 1, 2, 2]]), "0 to 3 once"),
        (EnsembleOfChains(SVC(), orders=[0, 1, 2, 3]), "list of lists"),
        (BinaryRelevance(SVC), r"write SVC\(\)"),
        (BinaryRelevance("svm"), "fit and predict"),
        (BinaryRelevance(LinearRegression()), "must be a classifier"),
    ],
    ids=repr,
)
def test_bad_settings_are_named(model, words, data):
    with pytest.raises(ValueError, match=words):
        model.fit(*data[:2]).predict(data[2])
