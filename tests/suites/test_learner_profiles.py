import importlib
import re
import sys

import pandas as pd
import pytest

from deap_mlgen import evaluation, suites
from deap_mlgen.classifiers import BinaryRelevance
from deap_mlgen.cli import main
from deap_mlgen.cli._main import make_parser
from deap_mlgen.cli.commands import COMMANDS
from deap_mlgen.experiments import ExperimentWarning

# It takes one label, counts its fits, and fails where there are irrelevant inputs. Its tags say nothing.
MODULE = """
import numpy as np
from sklearn.base import BaseEstimator


class Centroids(BaseEstimator):
    def fit(self, X, y):
        if X.shape[1] > 100:
            raise MemoryError("too wide")
        self.means_ = np.array([X[y == value].mean(axis=0) for value in (0, 1)])
        with open("fits.txt", "a") as file:
            file.write(".")
        return self

    def predict(self, X):
        return np.linalg.norm(X[:, None] - self.means_, axis=2).argmin(axis=1)
"""


@pytest.fixture
def mine(tmp_path, monkeypatch):
    (tmp_path / "profiled.py").write_text(MODULE)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    yield importlib.import_module("profiled")
    del sys.modules["profiled"]


def test_a_learner_of_one_label_is_wrapped_and_judged_where_it_works(mine, tmp_path, capsys):
    with pytest.warns(ExperimentWarning) as caught:
        found = suites.profile(mine.Centroids(), output="out", problems="*-n_irrelevant-*", control="lp")
    assert any("10 tasks failed" in str(each.message) for each in caught)
    assert "wrapped in binary relevance" in capsys.readouterr().err
    page = (tmp_path / "out/report.md").read_text(encoding="utf-8")
    for text in ("wrapped in binary relevance", "p10-n_irrelevant-500", "too wide", "The suite learners-1, in deap"):
        assert text in page
    assert "It ran with its own settings" in page
    assert len((tmp_path / "fits.txt").read_text()) == 10 * 6  # the trial's result is kept
    assert "profiled.py" in (tmp_path / "out/experiment/experiment.json").read_text()  # so an edit is noticed

    stored = pd.read_csv(tmp_path / "out/scores.csv").query("n_irrelevant == 50 and learner == 'lp'")
    learner = BinaryRelevance(mine.Centroids())
    direct = [
        evaluation.holdout(suites.load("learners-1", name), learner).scores["micro_f1"] for name in stored.dataset
    ]
    (difference,) = found.paired.table.query("method == 'Centroids' and n_problems > 0")["difference"]
    assert difference == pytest.approx((direct - stored["micro_f1"]).mean(), abs=1e-6)


def test_a_named_learner_ties_with_its_baseline_and_a_second_run_does_no_work(tmp_path, capsys):
    words = ["profile", "mlknn", "--control", "mlknn", "--problems", "*-noise-0.2", "--output", str(tmp_path)]
    assert main(words) == 0
    printed = capsys.readouterr()
    assert "10/10" in printed.err
    assert re.search(r"label noise +- +- +0\.2", printed.out)
    (row,) = pd.read_csv(tmp_path / "table-differences.csv").itertuples()
    assert (row.difference, row.n_problems, row.verdict) == (0, 10, "not told apart")
    assert "violations" not in (tmp_path / "table-scores.csv").read_text()  # these labels are flat
    assert main(words) == 0
    assert capsys.readouterr() == (printed.out, "")


def test_a_score_that_the_learner_cannot_give_is_refused(tmp_path, capsys):
    words = ["profile", "sklearn.linear_model:RidgeClassifier", "--score", "brier", "--problems", "p01-base"]
    assert main([*words, "--output", str(tmp_path)]) == 2
    assert "error: RidgeClassifier gives no brier here; choose another score" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"learner": None}, "give either a learner"),
        ({"algorithm": "random"}, "give either a learner"),
        ({"learner": "forest"}, "unknown learner 'forest'"),
        ({"learner": 3}, "gives no estimator"),
        ({"control": "svm"}, "control must be"),
        ({"score": "f1"}, "score must be"),
        ({"problems": "noise"}, "no problem of learners-1 matches 'noise'"),
    ],
)
def test_a_mistake_is_refused_before_anything_is_written(options, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        suites.profile(**{"learner": "br"} | options, output=tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_another_report_is_not_replaced(tmp_path):
    (tmp_path / "report.md").write_text("mine")
    with pytest.raises(ValueError, match="holds a report that is not a profile's"):
        suites.profile("br", output=tmp_path)
    assert (tmp_path / "report.md").read_text() == "mine"


def test_scoop_with_no_count_is_asked_for_every_core(tmp_path, monkeypatch):
    def refuse(n_jobs, **options):
        raise ValueError(f"n_jobs={n_jobs}, scoop={options['scoop']}")

    monkeypatch.setattr("deap_mlgen.experiments.run._run.choose_workers", refuse)
    arguments = make_parser().parse_args(["profile", "mlknn", "--scoop", "--output", str(tmp_path)])
    with pytest.raises(ValueError, match="n_jobs=None, scoop=True"):
        COMMANDS["profile"].run(arguments)
