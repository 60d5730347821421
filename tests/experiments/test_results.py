import csv
import json
import shutil
import warnings
from pathlib import Path

import numpy as np
import pytest
from deap import tools
from sklearn.tree import DecisionTreeClassifier

from deap_mlgen import Search, TargetMissedWarning, evaluation, generate, measures, operators, splitters
from deap_mlgen.classifiers import BinaryRelevance
from deap_mlgen.datasets import read_dataset, write_dataset
from deap_mlgen.experiments import ExperimentWarning, load_results, run_experiment
from deap_mlgen.experiments.run._experiment import Experiment

SAMPLE = Path(__file__).parents[1] / "samples" / "experiment-v1"
DATA = {"n_labels": 6, "cardinality": 2, "dependency": 0.3, "n_train": 60, "n_validation": 30, "n_test": 30}
SEARCH = {"recipe": "paper", "population_size": 8, "ngen": 12, "tolerance": None}
FORMULA = '=HYPERLINK("x")'
STUMPS = {
    "name": FORMULA,
    "factory": BinaryRelevance,
    "params": {"estimator": {"factory": DecisionTreeClassifier}},
    "grid": {"estimator__max_depth": [1, 2]},
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory, small_benchmark):
    folder = tmp_path_factory.mktemp("study")
    write_dataset(small_benchmark.train, folder / "-real.arff", format="mulan")
    small_benchmark.save(folder / "saved.npz")
    spec = {
        "repeats": 3,
        "generate": {**DATA, "noise": [0, 0.05]},
        "search": [SEARCH, {**SEARCH, "select": "tournament", "mutate": "replace"}],
        "datasets": {"files": folder / "-real.arff"},
        "split": {"method": "stratified", "n_splits": 3},
        "evaluate": {"learners": ["lp", STUMPS], "undefined": "skip"},
    }
    returned = run_experiment(spec, folder / "out")
    assert returned.equals(load_results(folder / "out").table)
    return folder


@pytest.fixture(scope="module")
def results(folder):
    return load_results(folder / "out")


@pytest.fixture(scope="module")
def by_hand(results):
    """One row, and its benchmark as a user would make it."""

    def configure(toolbox):
        toolbox.register("select", tools.selTournament, tournsize=3)
        toolbox.register("mutate", operators.mut_replace, new_region=toolbox.region)

    row = results.table.query("select == 'tournament' and noise > 0 and repeat == 1 and learner == @FORMULA").iloc[0]
    with warnings.catch_warnings(action="ignore", category=TargetMissedWarning):
        return row, generate(**DATA, noise=0.05, search=Search(**SEARCH, configure=configure), random_state=row.seed)


def test_a_row_holds_what_generate_and_holdout_give_for_its_seed(results, by_hand):
    row, benchmark = by_hand
    np.testing.assert_array_equal(results.benchmark(row.dataset_id).train.Y, benchmark.train.Y)
    assert row.test_cardinality == benchmark.test.Y.sum() / 30
    assert row.train_dependency == measures.dependency(benchmark.train.Y)
    assert (row.converged, row.evaluations) == (False, sum(benchmark.logbook.select("nevals")))
    assert row.best_loss == min(benchmark.logbook.select("min"))
    learner = BinaryRelevance(DecisionTreeClassifier())
    expected = evaluation.holdout(
        benchmark, learner, param_grid=STUMPS["grid"], random_state=row.seed, undefined="skip"
    )
    assert row[list(expected.scores)].to_dict() == expected.scores
    assert json.loads(row.params) == expected.params


def test_a_curve_gives_the_best_loss_at_any_number_of_evaluations(results, by_hand):
    row, benchmark = by_hand
    curve = results.curves().query(f"dataset_id == {row.dataset_id!r}")
    spent, losses = np.cumsum(benchmark.logbook.select("nevals")), benchmark.logbook.select("min")
    assert len(set(losses)) > 1
    assert [curve.best_loss[curve.spent <= budget].iloc[-1] for budget in spent] == losses
    assert curve.spent.iloc[-1] == spent[-1]


def test_the_measures_of_a_noisy_split_come_clean_too(results, by_hand):
    row, benchmark = by_hand
    train = results.measures().query(f"dataset_id == {row.dataset_id!r} and split == 'train'").set_index("noisy")
    clean = benchmark.hypothesis.predict(benchmark.train.X)
    assert train.cardinality.to_dict() == {True: benchmark.train.Y.sum() / 60, False: clean.sum() / 60}


def test_competing_searches_start_from_the_same_inputs_and_population(results):
    starts = results.curves().query("generation == 0").groupby("problem_id")
    assert starts.size().tolist() == [2] * 6
    assert set(starts.best_loss.nunique()) == {1}
    first, second = map(results.benchmark, next(iter(starts))[1].dataset_id)
    np.testing.assert_array_equal(first.test.X, second.test.X)


def test_the_comparisons_pair_learners_and_searches_straight_from_the_table(results):
    generated = results.table.dropna(subset="problem_id")
    learners = evaluation.wilcoxon(generated).iloc[0]
    searches = evaluation.wilcoxon(
        generated.query("learner == 'lp'"), "best_loss", compare="search", pair_by="problem_id"
    )
    assert learners.wins + learners.ties + learners.losses == 12
    assert list(searches.iloc[0][["first", "second"]]) == [
        "select=roulette mutate=mixed",
        "select=tournament mutate=replace",
    ]


def test_a_files_row_holds_its_measures_its_fold_report_and_each_folds_scores(folder, results):
    chosen = "dataset == '-real' and repeat == 2"
    row, dataset = results.table.query(f"{chosen} and learner == 'lp'").iloc[0], read_dataset(folder / "-real.arff")
    assert row.tcs == pytest.approx(np.log(10 * 7 * len(np.unique(dataset.Y, axis=0))))
    cv = splitters.StratifiedRandomKFold(3, random_state=int(row.seed))
    cases = [int((dataset.Y[test].sum(axis=0) <= 1).sum()) for _, test in cv.split(dataset.X, dataset.Y)]
    report = results.fold_reports().query(chosen)
    assert (report.problem_cases.tolist(), report["size"].sum(), row.problem_cases) == (cases, 400, sum(cases))
    expected = evaluation.cross_validate(dataset, "lp", cv=cv, random_state=row.seed, undefined="skip")
    folds = results.folds().query(f"{chosen} and learner == 'lp'")
    assert folds.macro_f1.tolist() == [fold.scores["macro_f1"] for fold in expected.folds]


def test_a_saved_benchmark_is_scored_on_its_own_test_set(folder, small_benchmark):
    table = run_experiment(
        {"datasets": {"files": folder / "saved.npz"}, "evaluate": {"learners": "lp"}}, folder / "npz"
    )
    assert table.micro_f1[0] == evaluation.holdout(small_benchmark, "lp", random_state=table.seed[0]).scores["micro_f1"]


def test_no_text_cell_would_run_in_a_spreadsheet_and_loading_undoes_the_escape(folder, results):
    with open(folder / "out/results.csv", newline="") as file:
        rows = list(csv.DictReader(file))
    assert {row["learner"] for row in rows} == {"lp", f"'{FORMULA}"}
    assert {row["dataset"] for row in rows} == {"", "'-real"}
    assert set(results.table.learner) == {"lp", FORMULA}


def test_the_spec_and_the_versions_are_stored(results):
    assert results.spec["generate"]["noise"] == [0, 0.05]
    assert results.versions["numpy"] == np.__version__
    assert results.complete


def test_a_folder_of_format_1_still_loads_and_its_tasks_keep_their_keys_and_seeds():
    results = load_results(SAMPLE)
    assert results.table.learner.tolist() == ["mlknn", "mlknn"]
    benchmark = results.benchmark(results.table.dataset_id[0])
    assert benchmark.train.Y.sum() / 12 == results.table.train_cardinality[0]
    assert results.curves().best_loss.iloc[-1] == min(benchmark.logbook.select("min"))
    assert (len(results.folds()), results.fold_reports()["size"].tolist()) == (3, [6, 6])
    planned = Experiment(SAMPLE / "spec.toml", None, None).plan.tasks.values()
    assert {task.id[:16] for task in planned} == {task[:16] for task in " ".join(results.table.tasks).split()}
    assert {task.seed for task in planned} >= set(results.table.seed)


def test_a_folder_from_a_later_release_or_from_no_experiment_is_refused(tmp_path):
    with pytest.raises(ValueError, match="holds no experiment"):
        load_results(tmp_path)
    manifest = shutil.copytree(SAMPLE, tmp_path / "later") / "experiment.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format_version": 2}))
    with pytest.raises(ValueError, match="upgrade deap-mlgen"):
        load_results(manifest.parent)


def test_loading_warns_of_rows_that_are_not_done_and_of_files_that_have_changed(tmp_path):
    copy = shutil.copytree(SAMPLE, tmp_path / "copy")
    (copy / "results.csv").write_text((copy / "results.csv").read_text().replace(",done,", ",pending,", 1))
    (copy / "data.csv").write_text("a,y,z\n")
    with pytest.warns(ExperimentWarning) as caught:
        assert not load_results(copy).complete
    incomplete, changed = (str(warning.message) for warning in caught)
    assert "1 pending" in incomplete
    assert "data.csv has changed" in changed


def test_a_table_that_is_cut_short_anywhere_is_refused_and_a_rerun_rebuilds_it_with_no_work(tmp_path):
    copy = shutil.copytree(SAMPLE, tmp_path / "copy")
    whole = (copy / "results.csv").read_bytes()
    ends = [place + 1 for place, byte in enumerate(whole[:-1]) if byte in b"\n "]
    for size in sorted({*ends, *range(0, len(whole) - 1, 97), *range(len(whole) - 30, len(whole) - 1)}):
        (copy / "results.csv").write_bytes(whole[:size])
        with pytest.raises(ValueError, match=r"results\.csv is cut short.*run the experiment again"):
            load_results(copy)
    assert Experiment(copy / "spec.toml", copy, None).missing == []
    assert len(run_experiment(copy / "spec.toml", copy)) == 2
    (copy / "results.csv").write_bytes(b"\xef\xbb\xbf" + whole.rstrip().replace(b"\n", b"\r\n"))
    assert load_results(copy).table.equals(load_results(SAMPLE).table)
