"""`scores`, `tune_by`, `threshold` and `truth`, in both protocols."""

import json
import math

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.multioutput import ClassifierChain, MultiOutputClassifier
from sklearn.svm import SVC, LinearSVC

from deap_mlgen import Dataset, plots
from deap_mlgen.classifiers import BinaryRelevance, EnsembleOfChains, MLkNN
from deap_mlgen.evaluation import MissingScoreWarning, Score, cross_validate, holdout, score, score_ranking

LOGISTIC = BinaryRelevance(LogisticRegression())


@pytest.fixture
def splits():
    source = np.random.default_rng(0)
    X = source.random((450, 4))
    Y = X + source.normal(0, 0.25, X.shape) > [0.5, 0.7, 0.9, 1.0]
    return [(X[part::3], Y[part::3].astype(int)) for part in range(3)]


class Votes:
    def fit(self, X, Y):
        return self

    def predict(self, X):
        return (X[:, 0] > 0.5).astype(int)


@pytest.mark.parametrize("n_labels", [1, 2, 4])
@pytest.mark.filterwarnings("ignore:A column-vector")
def test_a_forests_probabilities_are_scored_even_where_a_label_never_varied(n_labels, splits):
    splits[0][1][:, 1], splits[0][1][:, 3] = 1, 0
    train, _, test = ((X, Y[:, :n_labels]) for X, Y in splits)
    forest = RandomForestClassifier(5, random_state=0)
    result = holdout((train, None, test), forest, scores="ranking")
    given = forest.fit(*train).predict_proba(test[0])
    columns = given[:, 1:].T if n_labels == 1 else [each[:, -1] * (label != 3) for label, each in enumerate(given)]
    expected = score_ranking(test[1], np.column_stack(list(columns)), Y_train=train[1])
    assert {name: result.scores[name] for name in expected} == expected


@pytest.mark.parametrize(("name", "wrapper"), [("brg", BinaryRelevance), ("eccg", EnsembleOfChains)])
def test_the_svms_probabilities_are_libsvms_and_asking_for_them_changes_no_other_score(name, wrapper, splits):
    options = {"param_grid": {"C": [0.1, 10], "gamma": [1]}, "random_state": 0}
    plain, result = holdout(splits, name, **options), holdout(splits, name, scores=["log_loss"], **options)
    assert plain.scores.items() < result.scores.items()
    settings = {"chain_method": "predict_proba", "random_state": 0} if "ecc" in name else {}
    expected = holdout(splits, wrapper(SVC(**result.params), **settings), scores="log_loss")
    assert result.scores["log_loss"] == pytest.approx(expected.scores["log_loss"], abs=1e-3)
    tuned = holdout((splits[0], splits[2], splits[2]), name, tune_by="log_loss", **options)
    assert tuned.folds[0].validation_scores[[0.1, 10].index(result.params["C"])][1] == result.scores["log_loss"]


@pytest.mark.parametrize("learner", [MultiOutputClassifier(LinearSVC()), EnsembleOfChains(Votes(), n_chains=2)])
def test_a_learner_with_only_labels_gets_no_ranking_scores(learner, splits):
    with pytest.warns(MissingScoreWarning, match=f"{type(learner).__name__} gives neither") as caught:
        result = cross_validate(splits[0], learner, cv=2, scores=["coverage", "brier"])
    assert len(caught) == 1
    assert [name for name, value in result.to_dict()["scores"].items() if value is None] == ["coverage", "brier"]
    for options in ({"threshold": "per_label"}, {"tune_by": "coverage", "param_grid": {"n_jobs": [1, None]}}):
        with pytest.raises(ValueError, match="gives neither probabilities nor margins"):
            holdout(splits, learner, **options)


def test_margins_give_a_ranking_but_no_log_loss(splits):
    own = {"mine": metrics.label_ranking_loss, "ranks": Score(metrics.label_ranking_loss, "ranking")}
    with pytest.warns(MissingScoreWarning, match="RidgeClassifier.*not probabilities.*: log_loss, mine$"):
        scores = holdout(splits, RidgeClassifier(), scores=["ranking_loss", "log_loss", own]).scores
    assert math.isnan(scores["log_loss"])
    assert scores["ranking_loss"] == pytest.approx(scores["ranks"])
    with pytest.raises(ValueError, match="use 'cardinality' or 'per_label'"):
        holdout(splits, RidgeClassifier(), threshold=0.5)


def test_a_tree_that_is_always_certain_is_pointed_out(splits):
    with pytest.warns(MissingScoreWarning, match="every probability of br-tree is 0 or 1"):
        holdout(splits, "br-tree", scores="one_error")


@pytest.mark.parametrize(
    ("tune_by", "best"), [("brier", min), ("micro_auc", max), ("miss", min), ("hamming_loss", min)]
)
def test_tuning_goes_the_scores_own_way(tune_by, best, splits):
    own = {"miss": Score(lambda true, given: np.abs(true - given).mean(), higher_is_better=False)}
    grid = {"n_neighbors": [1, 10, 100]}
    result = holdout(splits, "mlknn", param_grid=grid, scores=own, tune_by=tune_by)
    on_validation = (splits[0], None, splits[1])
    expected = {k: holdout(on_validation, MLkNN(k), scores=[own, "ranking"]).scores[tune_by] for k in (1, 10, 100)}
    assert [value for _, value in result.folds[0].validation_scores] == list(expected.values())
    assert result.params == {"n_neighbors": best(expected, key=expected.get)}
    assert tune_by in result.scores


def test_a_picture_knows_the_direction_of_a_users_score(splits):
    own = {"miss": Score(lambda true, given: np.abs(true - given).mean(), higher_is_better=False)}
    results = {k: holdout(splits, MLkNN(k), scores=own) for k in (10, 140)}
    assert results[10].scores["miss"] < results[140].scores["miss"]
    with plots.off_screen():
        assert "10 better on 1" in [text.get_text() for text in plots.plot_learners(results, score="miss").texts]


def test_a_number_cuts_the_probabilities(splits):
    expected = LOGISTIC.fit(*splits[0]).predict_proba(splits[2][0]) > 0.3
    np.testing.assert_array_equal(holdout(splits, LOGISTIC, threshold=0.3).folds[0].predictions, expected)


def test_chosen_thresholds_meet_their_aims_on_the_validation_rows(splits):
    train, (X, Y), _ = splits
    Y[:, 3] = 0
    model, twice = LOGISTIC.fit(*train), (train, (X, Y), (X, Y))
    assert holdout(twice, LOGISTIC, threshold="cardinality").folds[0].predictions.sum() == train[1].sum()
    result, probabilities = holdout(twice, LOGISTIC, threshold="per_label"), model.predict_proba(X)
    predictions = result.folds[0].predictions
    for label in range(3):
        precision, recall, _ = metrics.precision_recall_curve(Y[:, label], probabilities[:, label])
        best = (2 * precision * recall / (precision + recall + 1e-300)).max()
        assert metrics.f1_score(Y[:, label], predictions[:, label]) == pytest.approx(best)
    np.testing.assert_array_equal(predictions[:, 3], model.predict(X)[:, 3])
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["folds"][0]["threshold"][3] is None


class Echo:
    """Its probabilities are its inputs."""

    def fit(self, X, Y):
        return self

    def predict(self, X):
        return (X > 0.5).astype(int)

    def predict_proba(self, X):
        return X


def test_a_label_is_predicted_on_every_row_where_that_is_best_for_its_f1():
    # The first label's order is backwards, the second's is one tie, and the third is on every row.
    given = np.array([[0.1, 0.2, 0.4], [0.2, 0.2, 0.3], [0.3, 0.2, 0.2], [0.4, 0.2, 0.1]])
    true = np.array([[1, 1, 1], [1, 0, 1], [0, 1, 1], [0, 0, 1]])
    result = holdout(((given, true), (given, true), (given / 2, true)), Echo(), threshold="per_label", preprocess=False)
    assert result.folds[0].predictions.all()
    assert result.scores["macro_f1"] == pytest.approx((2 / 3 + 2 / 3 + 1) / 3)
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["folds"][0]["threshold"] == ["-inf"] * 3


@pytest.mark.parametrize("threshold", ["cardinality", "per_label"])
@pytest.mark.parametrize("has_validation", [True, False])
def test_no_threshold_depends_on_the_test_rows(threshold, has_validation, splits):
    train, validation, (X, Y) = splits
    first, second = (
        holdout((train, validation if has_validation else None, test), "mlknn", threshold=threshold, random_state=0)
        for test in ((X, Y), (X / 2, 1 - Y))
    )
    np.testing.assert_array_equal(first.folds[0].threshold, second.folds[0].threshold)
    assert first.scores["macro_f1"] > holdout(splits, "mlknn").scores["macro_f1"]


def test_the_truth_is_scored_against_and_never_learned_from(splits):
    X, Y = splits[0]
    truth, options = np.roll(Y, 1, axis=1), {"cv": 3, "threshold": "per_label", "random_state": 0}
    plain, result = (cross_validate((X, Y), "mlknn", truth=each, **options) for each in (None, truth))
    for before, fold in zip(plain.folds, result.folds, strict=True):
        assert fold.scores == score(truth[fold.test_rows], before.predictions)
    assert result.to_dict()["truth"] == "given"


def test_frames_give_what_a_dataset_gives(splits):
    X, Y = splits[0]
    frame = pd.DataFrame(X, columns=list("abcd")).assign(a=np.where(X[:, 0] > 0.5, "high", "low"))
    labels = pd.DataFrame(Y, columns=list("wxyz"))
    dataset = Dataset.from_frame(frame.join(labels), labels=list("wxyz"))
    first, second = (cross_validate(each, "mlknn", cv=2, random_state=0) for each in (dataset, (frame, labels)))
    assert first.scores == second.scores
    with pytest.raises(ValueError, match="same index in a different order"):
        cross_validate((frame, labels[::-1]), "mlknn", cv=2)


def test_chains_pass_probabilities_on_as_scikit_learns_do(splits):
    train, _, (X, _) = splits
    order, options = [2, 0, 3, 1], {"chain_method": "predict_proba"}
    ours = EnsembleOfChains(LogisticRegression(), orders=[order], **options).fit(*train)
    theirs = ClassifierChain(LogisticRegression(), order=order, **options).fit(*train)
    np.testing.assert_allclose(ours.predict_proba(X), theirs.predict_proba(X))
    with pytest.raises(ValueError, match="needs probabilities or margins"):
        EnsembleOfChains(Votes(), **options).fit(*train)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"scores": ["auc"]}, "'auc', which is not the name of a score.*micro_auc"),
        ({"scores": ["ndcg_at_0"]}, "K of 1 or more"),
        ({"scores": [len]}, r"scores=\{name: function\}"),
        ({"scores": {"brier": len}}, "none of ours has"),
        ({"scores": {"mine": 3}}, "must be a function"),
        ({"scores": [{"mine": min}, {"mine": max}]}, "two different scores"),
        ({"scores": {"mine": lambda true, given: given}}, "'mine' must return one finite number"),
        ({"scores": {"my_loss": Score(len, higher_is_better=True)}}, "says the opposite"),
        ({"scores": {"mine": len}, "tune_by": "mine"}, "cannot tell whether a higher 'mine'"),
        ({"tune_by": "ranking"}, "one score"),
        ({"threshold": 1.5}, "between 0 and 1"),
        ({"threshold": "best"}, "'per_label'"),
        ({"truth": "clean"}, "given a Benchmark"),
        ({"truth": [[0, 1]]}, r"\(150, 4\), got \(1, 2\)"),
    ],
)
def test_bad_options_are_named(options, words, splits):
    with pytest.raises(ValueError, match=words):
        holdout(splits, "mlknn", **options)
