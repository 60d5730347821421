import json
from dataclasses import dataclass, replace

import numpy as np
import pytest
from sklearn.base import BaseEstimator
from sklearn.linear_model import LogisticRegression

from deap_mlgen import Benchmark, Hypothesis, Region, Shape, Stage, plots
from deap_mlgen.classifiers import BinaryRelevance
from deap_mlgen.cli import main
from deap_mlgen.evaluation import MissingScoreWarning, cross_validate, holdout, score_ranking
from deap_mlgen.experiments import compare_learners, run_experiment

LABEL_SCORES = ["hamming_loss", "subset_accuracy", "example_f1"]
SIZES = {"n_train": 40, "n_validation": 0, "n_test": 30, "random_state": 0}
TRUE = np.array([0.6, 0.7, 0.4])


@pytest.fixture(scope="module")
def benchmark():
    # By the hidden input: {0} on 30%, {0, 1} on 30%, and {1, 2} on 40%.
    regions = [Region([0, 0.6], [[0, -1]]), Region([0, 0.3], [[0, 1]]), Region([0, 0.6], [[0, 1]])]
    return Benchmark.from_hypothesis(Hypothesis(regions, stages=[Stage(3, (0, 1))], n_features=1, n_hidden=1), **SIZES)


class Calls(BaseEstimator):
    def __init__(self, function):
        self.function = function

    def fit(self, X, Y):
        return self

    def predict(self, X):
        return self.function(X)


class Constant(Calls):
    def predict_proba(self, X):
        return np.tile([0.9, 0.2, 0.2], (len(X), 1))


FIRST_ONLY = Constant(lambda X: np.tile([1, 0, 0], (len(X), 1)))


@pytest.mark.parametrize("evaluate", [holdout, lambda *given: cross_validate(*given, cv=2, random_state=0)])
def test_bounds_and_regret_are_those_worked_out_by_hand(benchmark, evaluate):
    result = evaluate(benchmark, FIRST_ONLY)
    stated = np.array([0.9, 0.2, 0.2])
    entropy, cross_entropy = (-np.mean(TRUE * np.log(p) + (1 - TRUE) * np.log(1 - p)) for p in (TRUE, stated))
    best_f1 = 0.3 * 2 / 4 + 0.7 * 4 / 5  # of all three labels
    bounds = [1.1 / 3, 0.4, best_f1, entropy, np.mean(TRUE * (1 - TRUE))]
    regret = [0.4 / 3, 0.1, best_f1 - (0.3 + 0.3 * 2 / 3), cross_entropy - entropy, np.mean((TRUE - stated) ** 2)]
    names = [*LABEL_SCORES, "log_loss", "brier"]
    assert result.bounds == pytest.approx(dict(zip(names, bounds, strict=True)), abs=0.008)
    assert result.regret == pytest.approx(dict(zip(names, regret, strict=True)), abs=0.008)
    assert result.bounds.keys() <= result.scores.keys()
    assert result.to_dict()["regret"] == result.regret


@pytest.mark.parametrize("score", LABEL_SCORES)
def test_each_best_prediction_has_no_regret_on_its_own_score_alone(benchmark, score):
    oracle = Calls(lambda X: benchmark.hypothesis.best_prediction(X, score))
    result = holdout(benchmark, oracle, preprocess=False)
    assert list(result.regret) == LABEL_SCORES  # it gives no probabilities
    assert np.isnan([result.scores["log_loss"], result.scores["brier"]]).all()
    assert [name for name, regret in result.regret.items() if regret <= 0] == [score]
    assert (result.regret[score], result.bounds) == (0, benchmark.bounds)


def test_there_is_no_regret_where_it_would_not_be_that_of_the_score(benchmark):
    assert "example_f1" not in holdout(benchmark, FIRST_ONLY, undefined="zero").regret
    other_truth = holdout(benchmark, FIRST_ONLY, truth=1 - benchmark.test.Y)
    assert (other_truth.bounds, other_truth.regret) == (None, None)


@dataclass(frozen=True)
class Above(Shape):
    def depth(self, X):
        return X[:, 1] - X[:, 0]


def test_a_stored_benchmark_keeps_its_bounds_without_the_code_of_its_shapes(tmp_path):
    made = Benchmark.from_hypothesis(Hypothesis([Above()], n_features=1, n_hidden=1), **SIZES)
    made.save(tmp_path / "b.npz")
    learner = Calls(lambda X: X < 0.3)
    without = holdout(Benchmark.load(tmp_path / "b.npz"), learner)
    assert (without.bounds, without.regret) == ({name: made.bounds[name] for name in LABEL_SCORES[:2]}, None)
    assert holdout(Benchmark.load(tmp_path / "b.npz", shapes=[Above]), learner).regret == holdout(made, learner).regret


def test_the_command_gives_regret_by_cross_validation_too(benchmark, tmp_path, capsys):
    benchmark.save(tmp_path / "b.npz")
    assert main(["evaluate", str(tmp_path / "b.npz"), "--learner", "mlknn", "--cv", "2", "--seed", "0", "--json"]) == 0
    printed = json.loads(capsys.readouterr().out)["results"][0]
    assert printed["regret"] == cross_validate(benchmark, "mlknn", cv=2, random_state=0).regret


def test_an_experiment_compares_learners_by_regret_of_which_less_is_better(tmp_path):
    data = {"n_labels": 3, "cardinality": 1.5, "dependency": 0.3, "n_hidden": 2, "n_train": 100, "n_test": 20}
    spec = {"seed": 0, "repeats": 2, "generate": data, "evaluate": {"learners": ["br-tree", "mlknn"]}}
    run_experiment(spec, output=tmp_path / "out")
    with pytest.warns(UserWarning, match="no test|too few"):
        comparison = compare_learners(tmp_path / "out", "log_loss_regret", missed="keep")
    assert comparison.summary["learner"].tolist() == ["mlknn", "br-tree"]  # a tree is sure of its mistakes


def test_calibration_error_is_the_mean_gap_in_bins_of_probability():
    Y, P = [[1, 0, 0, 1], [1, 1, 0, 0]], [[1, 0.12, 0.14, 0.55], [0.9, 0.16, 0, 0.55]]
    assert score_ranking(Y, P)["calibration_error"] == pytest.approx((0.1 + (1 - 0.42) + 0.1) / 8)
    with pytest.warns(MissingScoreWarning, match="calibration_error"):
        assert np.isnan(score_ranking(Y, np.subtract(P, 1))["calibration_error"])


def test_the_picture_has_the_true_probabilities_across_and_the_learners_up(benchmark):
    with plots.off_screen():
        ax = plots.plot_probabilities(benchmark, holdout(benchmark, FIRST_ONLY))
    counts = ax.collections[0].get_array().reshape(40, 40)
    assert counts[35:37, 22:26].sum() == counts[7:9, 26:30].sum() == counts[7:9, 14:18].sum() == 30
    assert ax.get_title() == f"Constant: off by {abs(benchmark.probabilities - [0.9, 0.2, 0.2]).mean():.3f} on average"


def test_the_picture_refuses_what_has_no_probabilities_or_other_rows(benchmark):
    with pytest.raises(ValueError, match="uncertainty or n_hidden"):
        plots.plot_probabilities(replace(benchmark, probabilities=None), "br")
    with pytest.raises(ValueError, match="Calls gives no probabilities"):
        plots.plot_probabilities(benchmark, Calls(FIRST_ONLY.function))
    with pytest.raises(ValueError, match="not that of holdout"):
        plots.plot_probabilities(benchmark, cross_validate(benchmark, BinaryRelevance(LogisticRegression()), cv=2))


def test_the_plot_command_fits_the_learner_that_it_is_given(benchmark, tmp_path):
    benchmark.save(tmp_path / "b.npz")
    output = tmp_path / "p.svg"
    assert main(["plot", "probabilities", str(tmp_path / "b.npz"), "--learner", "mlknn", "--output", str(output)]) == 0
    assert "mlknn: off by" in output.read_text()
