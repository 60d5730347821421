import hashlib
import os
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from deap_mlgen import Benchmark, datasets, evaluation, measures, suites
from deap_mlgen.cli import main
from deap_mlgen.experiments import SUITE_FOLDER, find_problems, run_experiment

SUITE = "learners-1"
SPLITS = ("train", "validation", "test")
# Of every problem's checksum in turn. A suite never changes, so neither does this.
FROZEN = "42bc7f3556dce7646ecee49057649d168dcbc87ba66a31885d68963177af1998"


@pytest.fixture(scope="module")
def baselines():
    return pd.read_csv(SUITE_FOLDER / f"{SUITE}.csv.gz").set_index(["dataset", "learner"])


def digest_of(splits):
    matrices = [matrix for split in splits for matrix in (split.X, split.Y)]
    return hashlib.sha256(b"".join(matrix.astype("<f8").tobytes() for matrix in matrices)).hexdigest()


def dependency(Y):
    """Equation 8 of Luaces et al."""
    pairs = np.triu_indices(Y.shape[1], 1)
    return np.average(abs(np.corrcoef(Y.T))[pairs], weights=(Y.T @ Y.astype(float))[pairs])


def test_every_problem_has_its_frozen_rows_and_its_hypothesis_gives_their_labels():
    digests = []
    for name in suites.names(SUITE):
        problem = suites.load(SUITE, name)
        digests.append(digest_of(getattr(problem, split) for split in SPLITS))
        for split in SPLITS:
            labels = problem.hypothesis.predict(getattr(problem, split).X, problem.hidden[split])
            assert np.array_equal(labels, problem.clean[split]), name
    assert hashlib.sha256("".join(digests).encode()).hexdigest() == FROZEN
    assert sum(path.stat().st_size for path in SUITE_FOLDER.iterdir()) < 3_000_000


def test_ten_base_problems_each_have_three_levels_of_ten_factors():
    problems = pd.DataFrame(find_problems(SUITE).values())
    n_others = problems.query("factor != 'base'").groupby(["origin", "factor"]).size().unstack()
    assert n_others.shape == (10, 10)
    assert (n_others >= 2).all(axis=None)
    first_rows = {suites.load(SUITE, name).train.X[0].tobytes() for name in problems.query("factor == 'base'").dataset}
    assert len(first_rows) == 10


@pytest.mark.parametrize("name", find_problems(SUITE, "p07-*"))
def test_a_problem_is_what_its_name_says_and_holds_the_rest(name):
    _, factor, level = [*name.split("-"), None][:3]
    problem, base = suites.load(SUITE, name), suites.load(SUITE, "p07-base")
    rows = problem.sample(20_000, random_state=5)
    Y, P = rows.Y, problem.hypothesis.predict_proba(rows.X, n_draws=64)
    found = {
        "dependency": (dependency(Y), 0.3 if name.endswith("hierarchy-3") else 0.25, 0.025),
        "conditional_dependency": (measures.conditional_dependency(Y, P), 0, 0.02),
        "uncertainty": (measures.uncertainty(Y, P), 0.35, 0.02),
        "mean_ir": (measures.mean_ir(Y), 1.5, 0.12 * measures.mean_ir(Y)),
        "n_labels": (Y.shape[1], 6, 0),
        "n_train": (problem.train.n_samples, 200, 0),
        "noise": (np.mean(problem.clean["train"] != problem.train.Y), 0, 0.025),
        "n_irrelevant": (rows.n_features - 10, 0, 0),
        "hierarchy": (measures.describe(problem.train).get("hierarchy_depth") or 1, 1, 0),
    }
    stated = find_problems(SUITE)[name]
    for each, (value, usual, tolerance) in found.items():
        if stated[each] is not None:  # or else it follows the factor
            assert value == pytest.approx(float(level) if each == factor else usual, abs=tolerance), each
    assert Y.sum(axis=1).mean() == pytest.approx(1.9, abs=0.05)
    assert type(problem.hypothesis[0]).__name__ == {"ball": "Ball", "box": "Box"}.get(level, "Region")
    assert np.array_equal(problem.test.X[:, :10], base.test.X)
    assert measures.violations(Y, hierarchy=rows.label_parents) == 0


def test_loading_needs_no_compiled_code(tmp_path):
    script = (
        "import sys; from deap_mlgen import suites\n"
        "for name in suites.names('learners-1')[:22]: suites.load('learners-1', name)\n"
        "assert 'numba' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True, env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)})


def test_a_loaded_problem_is_saved_and_varied_as_any_other_and_is_the_callers_own(tmp_path):
    problem = suites.load(SUITE, "p02-hierarchy-3")
    problem.save(tmp_path / "b.npz")
    again = Benchmark.load(tmp_path / "b.npz")
    assert again.train.label_parents == problem.train.label_parents != {}
    assert np.array_equal(again.probabilities, problem.probabilities)
    problem.report.clear()
    assert suites.load(SUITE, "p02-hierarchy-3").converged
    varied = suites.load(SUITE, "p02-base").vary(conditional_dependency=0.15)
    assert np.array_equal(varied.test.X, problem.test.X)


def test_other_rows_than_the_frozen_ones_are_refused(monkeypatch):
    monkeypatch.setattr(np.random, "PCG64", np.random.PCG64DXSM)
    with pytest.raises(ValueError, match="p01-base in learners-1 do not have their checksum"):
        suites.load(SUITE, "p01-base")


@pytest.mark.parametrize(
    ("suite", "name", "message"),
    [
        ("searches-1", "p01-base", "a suite that has datasets must be"),
        (SUITE, "base", "no problem called 'base'; names"),
    ],
)
def test_an_unknown_suite_or_problem_is_refused(suite, name, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        suites.load(suite, name)


def test_every_named_learner_has_every_score_on_every_problem(baselines):
    assert set(baselines.index) == {(name, each) for name in suites.names(SUITE) for each in evaluation.LEARNERS}
    result = evaluation.holdout(suites.load(SUITE, "p01-hierarchy-2"), "mlknn", scores="ranking")
    known = baselines[[*result.scores, *(f"{score}_regret" for score in result.regret)]].notna()
    assert known.drop(columns=["hierarchical_f1", "violations"]).all(axis=None)
    assert known.filter(like="-hierarchy-", axis=0).all(axis=None)
    assert baselines["versions"].str.contains("scikit-learn").all()


def test_a_spec_of_the_suite_gives_the_stored_baselines_again(baselines, tmp_path):
    spec = {
        "suite": {"name": SUITE, "problems": ["p03-base", "p04-noise-0.2", "p09-hierarchy-2"]},
        "evaluate": {"learners": ["br", "mlknn", "ecc"], "scores": ["ranking", "hierarchical_f1", "violations"]},
    }
    table = run_experiment(spec, tmp_path).set_index(["dataset", "learner"])
    stored = baselines.loc[table.index].select_dtypes("number")
    assert len(table) == 9
    assert table[stored.columns].to_numpy(float) == pytest.approx(stored.to_numpy(float), abs=1e-4, nan_ok=True)


@pytest.mark.parametrize(
    ("format", "suffix", "labels"), [("arff", "arff", None), ("meka", "arff", None), ("csv", "csv", -6)]
)
def test_an_export_reads_back_with_the_checksum_on_its_card(format, suffix, labels, tmp_path, capsys):
    words = ["export", SUITE, "--problems", "p01-hierarchy-*", "--format", format, "--output", str(tmp_path)]
    assert main(words) == 0
    for row in pd.read_csv(tmp_path / "problems.csv").itertuples():
        splits = [
            datasets.read_dataset(tmp_path / row.dataset / f"{split}.{suffix}", labels=labels) for split in SPLITS
        ]
        assert digest_of(splits) == row.checksum
        assert splits[0].label_parents == suites.load(SUITE, row.dataset).train.label_parents
    assert len(pd.read_csv(tmp_path / "baselines.csv")) == 2 * len(evaluation.LEARNERS)
    assert "The suite learners-1, in deap-mlgen" in (tmp_path / "README.md").read_text(encoding="utf-8")
    assert main(words) == 2
    assert "--force" in capsys.readouterr().err
