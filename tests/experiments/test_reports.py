"""The report on learners, further scores in a spec, and what the reports write."""

import csv
import json
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from deap_mlgen.cli import main
from deap_mlgen.evaluation import holdout
from deap_mlgen.experiments import ExperimentWarning, compare_learners, compare_searches, load_results, run_experiment
from deap_mlgen.experiments.analysis._report import best_of

MINE = """
import numpy as np
from sklearn.base import BaseEstimator
from deap_mlgen.evaluation import Score

class Never(BaseEstimator):
    def fit(self, X, Y):
        self.n_labels_ = Y.shape[1]
        return self
    def predict(self, X):
        return np.zeros((len(X), self.n_labels_), int)

gap = Score(lambda Y, P: float(np.abs(Y - P).mean()), higher_is_better=False)
"""
ODD = r"=a_b%&\$|<b>[1]#^~{--"
SPEC = f"""
repeats = 4
[generate]
n_labels = [4, 5]
cardinality = 2
dependency = 0.3
n_faces = 1
n_train = 60
n_validation = 30
n_test = 40
[search]
recipe = "paper"
population_size = 6
ngen = 2
tolerance = [5, 5]
[evaluate]
learners = ["mlknn", "br-tree", {{ name = '{ODD}', factory = "mine:Never" }}]
scores = ["coverage", "mine:gap"]
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("learners")
    (folder / "mine.py").write_text(MINE)
    (folder / "spec.toml").write_text(SPEC)
    with pytest.warns(ExperimentWarning) as caught:
        run_experiment(folder / "spec.toml", folder / "out")
    assert any(ODD in str(each.message) and "missing: coverage, gap" in str(each.message) for each in caught)
    return folder / "out"


def wide(folder, score):
    return load_results(folder).table.pivot(index="dataset_id", columns="learner", values=score)


def test_further_scores_are_holdouts_and_are_missing_for_a_learner_with_only_labels(folder):
    results = load_results(folder)
    row = results.table.iloc[0]
    scores = ["coverage", {"gap": lambda Y, P: np.abs(Y - P).mean()}]
    expected = holdout(results.benchmark(row.dataset_id), "mlknn", scores=scores, random_state=row.seed).scores
    assert (row.coverage, row.gap) == (expected["coverage"], expected["gap"])
    assert wide(folder, "coverage").isna().all().to_dict() == {ODD: True, "br-tree": False, "mlknn": False}


def test_a_threshold_is_an_axis_whose_values_compete(folder, tmp_path):
    benchmark = load_results(folder).benchmark(load_results(folder).table.dataset_id[0])
    benchmark.save(tmp_path / "one.npz")
    learner = {"name": "mlknn", "grid": {"n_neighbors": [1, 9]}}
    evaluate = {"learners": [learner], "threshold": ["none", 0.1], "tune_by": "brier"}
    table = run_experiment({"datasets": {"files": tmp_path / "one.npz"}, "evaluate": evaluate}, tmp_path / "out")
    options = {"param_grid": learner["grid"], "tune_by": "brier", "random_state": table.seed[1]}
    assert table.micro_recall[1] == holdout(benchmark, "mlknn", threshold=0.1, **options).scores["micro_recall"]
    with pytest.warns(ExperimentWarning, match="no test, since .* at least 6 datasets, got 1"):
        comparison = compare_learners(table, "micro_recall")
    assert comparison.summary.learner.tolist() == ["mlknn threshold=0.1", "mlknn threshold=none"]
    assert (comparison.friedman, len(comparison.tests)) == (None, 0)


def test_means_ranks_and_tests_are_scipys(folder):
    comparison, losses = compare_learners(folder, "hamming_loss"), wide(folder, "hamming_loss")
    summary = comparison.summary.set_index("learner")
    assert summary["mean"].to_dict() == pytest.approx(losses.mean().to_dict())
    assert summary["std"].to_dict() == pytest.approx(losses.std().to_dict())
    assert summary.mean_rank.to_dict() == losses.rank(axis=1).mean().to_dict()
    assert comparison.friedman.p_value == pytest.approx(stats.friedmanchisquare(*losses.T.to_numpy()).pvalue)
    test = comparison.tests.set_index(["first", "second"]).loc["mlknn", ODD]
    assert test.p_value == pytest.approx(stats.wilcoxon(losses["mlknn"], losses[ODD]).pvalue)
    assert (test.p_holm, test.better) == (pytest.approx(3 * test.p_value), "mlknn")


def test_missing_cells_give_no_p_value_and_means_on_the_shared_datasets(folder):
    with pytest.warns(ExperimentWarning, match="on 8 of the 8 problems"):
        comparison = compare_learners(folder, "gap")
    assert not comparison.higher_is_better
    assert (comparison.friedman, len(comparison.tests), comparison.summary.n_datasets.tolist()) == (None, 0, [8, 8, 0])
    table = load_results(folder).table
    with pytest.warns(ExperimentWarning, match="mlknn on 1 of the 8 problems"):
        summary = compare_learners(table.drop(index=0)).summary.set_index("learner")
    assert summary["mean"].to_dict() == pytest.approx(
        wide(folder, "micro_f1").drop(table.dataset_id[0]).mean().to_dict()
    )


def test_a_test_that_no_pair_could_pass_is_among_the_notes(folder):
    with pytest.warns(ExperimentWarning, match="no pair can differ"):
        (note,) = compare_learners(load_results(folder).table.query("repeat < 3")).notes
    assert note.endswith("3 pairs need at least 7")


def test_a_file_counts_once_and_scores_of_two_definitions_are_refused():
    rows = [
        {"dataset_id": name, "dataset": name, "repeat": repeat, "seed": repeat, "learner": learner, "status": "done"}
        | {"micro_f1": 0.5 + 0.1 * repeat + 0.2 * (learner == "b"), "beta": 1}
        for name in "uvwxyz"
        for repeat in range(3)
        for learner in "ab"
    ]
    comparison = compare_learners(pd.DataFrame(rows))
    assert comparison.summary["mean"].tolist() == pytest.approx([0.8, 0.6])
    assert (comparison.tests.losses[0], comparison.tests.p_value[0]) == (6, 2 / 2**6)
    with pytest.raises(ValueError, match="--where beta=VALUE"):
        compare_learners(pd.DataFrame(rows).assign(beta=lambda table: table["repeat"]))


def scores_of(datasets, gaps):
    """Return rows in which b beats a on each dataset by its gap."""
    return pd.DataFrame(
        {"dataset_id": f"d{number}", "status": "done", "learner": learner, "micro_f1": 0.5 + (learner == "b") * gap}
        | row
        for number, (row, gap) in enumerate(zip(datasets, gaps, strict=True))
        for learner in "ab"
    )


def test_the_variants_of_a_problem_count_once_with_their_mean():
    gaps = np.add.outer([0.05, 0.04, 0.03, 0.06, -0.02, -0.01], np.arange(-4, 5) / 1000)
    variants = [{"seed": seed, "problem_id": f"p{seed}{n}", "noise": n} for seed in range(6) for n in range(9)]
    comparison = compare_learners(scores_of(variants, gaps.ravel()))
    assert (len(comparison.runs), comparison.summary.n_datasets.tolist()) == (2 * 54, [6, 6])
    assert comparison.tests.p_value[0] == stats.wilcoxon(gaps.mean(axis=1)).pvalue == 10 / 2**6


def test_one_problem_with_six_numbers_of_added_columns_gets_no_test(tmp_path):
    data = {"n_labels": 3, "cardinality": 1, "dependency": 0.3, "n_train": 40, "n_irrelevant": [0, 1, 2, 3, 4, 5]}
    search = {"recipe": "paper", "population_size": 4, "max_evals": 4, "tolerance": [0, 0], "cxpb": [0.1, 0.9]}
    with pytest.warns(ExperimentWarning, match="12 of the 12 datasets missed their targets"):
        run_experiment({"generate": data, "search": search, "evaluate": {"learners": ["lp", "br-tree"]}}, tmp_path)
    with pytest.raises(ValueError, match=r"12 of the 12 datasets missed.*--missed keep"):
        compare_learners(tmp_path)
    with pytest.warns(ExperimentWarning, match="at least 6 datasets, got 1"):
        assert compare_learners(tmp_path, missed="keep").tests.empty
    with pytest.raises(ValueError, match="at least 6 datasets, got 1"):
        compare_searches(tmp_path)


def test_the_readings_of_one_file_count_once_and_twins_are_kept_apart_from_files():
    files = [{"dataset": f"f{n // 2}", "file": f"f{n // 2}.csv", "seed": 1, "labels": n % 2} for n in range(12)]
    twins = [{"original": f"f{n}.csv", "problem_id": f"p{n}", "seed": n} for n in range(7)]
    table = scores_of(files + twins, np.arange(1, 20) / 100)
    with pytest.raises(ValueError, match=r"--where original=none.*--where dataset=none"):
        compare_learners(table)
    counts = [compare_learners(table[table[name].isna()]).summary.n_datasets[0] for name in ("original", "dataset")]
    assert counts == [6, 7]


def test_datasets_that_missed_are_left_out_or_taken_as_the_user_says():
    table = scores_of([{"seed": n, "problem_id": n, "converged": n > 0} for n in range(7)], [-0.4] + [0.1] * 6)
    dropped, kept = (compare_learners(table, missed=way) for way in ("drop", "keep"))
    means = [each.summary.set_index("learner")["mean"]["b"] for each in (dropped, kept)]
    assert means == pytest.approx([0.6, 0.5 + 0.2 / 7])
    assert dropped.notes == ("1 of the 7 datasets missed their targets, and are left out",)


def test_results_of_a_module_that_has_changed_are_refused(folder, tmp_path, capsys):
    copy = shutil.copytree(folder.parent, tmp_path / "copy")
    results = load_results(copy / "out")
    (copy / "mine.py").write_text(MINE + "# edited")
    assert main(["compare", str(copy / "out"), "--output", str(tmp_path / "refused")]) == 2
    assert "mine.py has changed" in capsys.readouterr().err
    assert not (tmp_path / "refused").exists()
    for compare in (compare_learners, compare_searches):
        with pytest.raises(ValueError, match=r"mine\.py has changed"):
            compare(results)


def test_the_command_takes_some_rows_and_names_a_wrong_score(folder, capsys):
    where = ["--where", "learner=mlknn", "--where", "learner=br-tree", "--where", "noise=0.0"]
    assert main(["compare", str(folder), "--score", "coverage", "--json", *where]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert (printed["higher_is_better"], printed["friedman"], len(printed["tests"])) == (False, None, 1)
    assert main(["compare", str(folder), "--score", "micro_f"]) == 2
    assert "did you mean 'micro_f1'" in capsys.readouterr().err
    assert main(["compare", str(folder), "--score", "n_labels"]) == 2
    assert "--better" in capsys.readouterr().err


@pytest.fixture(scope="module")
def report(folder):
    assert main(["compare", str(folder), "--output", str(folder.with_name("report"))]) == 0
    return folder.with_name("report")


def test_the_best_is_bold_each_in_its_own_direction(folder, report):
    lines = {line.split(" & ")[0]: line for line in (report / "table-scores.tex").read_text().splitlines()}
    for score, choose in {"micro_f1": max, "hamming_loss": min, "gap": min}.items():
        line, means = lines[score.replace("_", r"\_")], wide(folder, score).mean().dropna()
        assert (line.count(r"\textbf"), rf"\textbf{{{choose(means):.4f}" in line) == (1, True)
    assert (report / "figure-critical-difference.pdf").read_bytes().startswith(b"%PDF")


def test_nothing_is_bold_where_all_tie():
    values = pd.DataFrame({"success_rate": [0, 0, 0], "some_tie": [1, 0, 1], "alone": [np.nan, 5, np.nan]})
    marks = [[False, True, False], [False, False, True], [False, True, False]]
    assert best_of(values, 1).to_numpy().tolist() == best_of(values.T, 1, axis=1).to_numpy().T.tolist() == marks


def test_the_latex_compiles_and_shows_a_name_as_it_is(report):
    if not (shutil.which("pdflatex") and shutil.which("pdftotext")):
        pytest.skip("this needs pdflatex with booktabs, and pdftotext")
    command = ["pdflatex", "-halt-on-error", "-interaction=batchmode", "report.tex"]
    assert subprocess.run(command, cwd=report, capture_output=True).returncode == 0, (report / "report.log").read_text()
    assert r"b%&\$|<b>[1]#" in subprocess.check_output(["pdftotext", report / "report.pdf", "-"], text=True)


NAMES = ["=1+1", "a|b", "<b>", "two\nlines"]


@pytest.fixture(scope="module")
def searches(tmp_path_factory):
    folder = tmp_path_factory.mktemp("searches")
    data = {"n_labels": 4, "cardinality": 2, "dependency": [0.2, 0.3], "n_train": 60, "n_validation": 0, "n_test": 0}
    select = [{"name": name, "function": "tournament", "params": {"tournsize": n}} for n, name in enumerate(NAMES, 1)]
    search = {"recipe": "paper", "population_size": 10, "max_evals": 150, "tolerance": [0.15, 0.05], "select": select}
    run_experiment({"repeats": 3, "generate": data | {"n_faces": 1}, "search": search}, folder)
    assert main(["compare", str(folder), "--output", str(folder / "report")]) == 0
    return folder


def test_the_names_of_searches_stay_text_in_csv_and_markdown(searches):
    with open(searches / "report/table-searches.csv", newline="") as file:
        assert [row["search"] for row in csv.DictReader(file)] == ["'=1+1", *NAMES[1:]]
    page = (searches / "report/report.md").read_text()
    assert all(f"\n| {name} | 6 |" in page for name in ("=1+1", r"a\|b", "&lt;b&gt;", r"two\\nlines"))


def test_the_ecdf_and_the_expected_running_time_follow_from_the_table(searches):
    table, ecdf = load_results(searches).table, compare_searches(searches).ecdf
    assert 0 < table.converged.mean() < 1
    for search, evaluations, share in ecdf.itertuples(index=False):
        own = table[table.search == search]
        assert share == (own.converged & (own.evaluations <= evaluations)).mean()
    assert len(ecdf) == len(table[table.converged].drop_duplicates(["search", "evaluations"]))
    found = pd.read_csv(searches / "report/table-ert.csv").query("setting == 'dependency=0.3' and search == '<b>'")
    own = table.query("dependency == 0.3 and search == '<b>'")
    assert found.expected_evaluations.item() == pytest.approx(own.evaluations.sum() / own.converged.sum())


def test_searches_get_paired_differences_along_a_setting(searches):
    comparison = compare_searches(searches, control="<b>")
    runs = comparison.runs.query("setting == 'dependency=0.3'")
    errors = runs.pivot(index="problem_id", columns="search", values="target_error")
    row = comparison.paired.table.query("level == '0.3' and method == 'a|b'").iloc[0]
    low, high = stats.ttest_rel(errors["a|b"], errors["<b>"]).confidence_interval(1 - 0.05 / 6)
    assert [row.n_problems, row.low, row.high] == pytest.approx([3, low, high])
    assert (searches / "report/report.md").read_text().count("## target_error by dependency") == 1


def test_the_export_has_each_run_from_evaluation_1_and_a_later_one_leaves_no_other_runs(searches, tmp_path):
    report = shutil.copytree(searches / "report", tmp_path / "report")
    own = load_results(searches).table.query("dependency == 0.3 and search == 'a|b'")
    index = json.loads((report / "iohanalyzer/search-2/IOHprofiler_f2.json").read_text())
    ((dimension, path, runs),) = (each.values() for each in index["scenarios"])
    assert (index["algorithm"]["name"], index["function_name"], dimension) == ("a|b", "dependency=0.3", 4)
    assert [(run["evals"], run["best"]["y"]) for run in runs] == list(zip(own.evaluations, own.best_loss, strict=True))
    logs = (report / "iohanalyzer/search-2" / path).read_text().split("evaluations raw_y\n")[1:]
    assert [(log.split()[0], float(log.split()[-1])) for log in logs] == [("1", loss) for loss in own.best_loss]
    where = ["--where", "search=a|b", "--where", "search=<b>"]
    assert main(["compare", str(searches), "--output", str(report), "--force", *where]) == 0
    assert len(list(report.rglob("*.dat"))) == len(list(report.rglob("*.json"))) == 4
