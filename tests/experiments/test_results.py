import csv
import json
import warnings

import numpy as np
import pytest
from deap import tools
from sklearn.tree import DecisionTreeClassifier

from deap_mlgen import Search, TargetMissedWarning, evaluation, generate, measures, operators, splitters
from deap_mlgen.classifiers import BinaryRelevance
from deap_mlgen.datasets import read_dataset, write_dataset
from deap_mlgen.experiments import load_results, run_experiment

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


def test_names_with_separators_and_line_ends_stay_apart_and_stay_text(tmp_path):
    names = ["a;=2+2;", "a\t=1", "x\ry", "x y", "x\ny", "'quoted", "NA", "1"]
    (tmp_path / "data.csv").write_text(
        "a,y,z\n" + "".join(f"{row % 5 / 7},{row % 2},{row % 3 % 2}\n" for row in range(12))
    )
    learners = [{"name": name, "factory": "lp"} for name in names]
    evaluate = {"learners": learners, "scores": {"=mine": "sklearn.metrics:mean_absolute_error"}}
    spec = {"datasets": {"files": tmp_path / "data.csv", "labels": -2}, "split": {"n_splits": 2}, "evaluate": evaluate}
    table = run_experiment(spec, tmp_path / "out")
    assert table.learner.tolist() == names
    assert table["=mine"].notna().all()
    text = (tmp_path / "out/results.csv").read_bytes().decode()
    assert all(cell in text for cell in (',"a;=2+2;",', ',"a\t=1",', ',"x\ry",', ",'=mine,"))


def test_the_groups_in_a_files_column_stay_whole_in_every_fold(tmp_path):
    source = np.random.default_rng(0)
    patients = np.hstack([source.random((40, 3)), source.random((40, 2)) < 0.5, np.arange(40)[:, None]])
    np.savetxt(tmp_path / "visits.csv", np.repeat(patients, 5, axis=0), "%g", ",", header="a,b,c,y,z,who", comments="")
    files = {"files": tmp_path / "visits.csv", "labels": ["y", "z"]}
    spec = {"datasets": [files | {"groups": "who"}, files | {"exclude": ["who"]}], "split": {"n_splits": 3}}
    table = run_experiment(spec | {"evaluate": {"learners": "lp"}}, tmp_path / "out")
    # The labels are random, so only a learner that has seen the patient can know them.
    assert table.subset_accuracy[0] < 0.5 < 0.9 < table.subset_accuracy[1]
    sizes = load_results(tmp_path / "out").fold_reports().query("dataset_id == @table.dataset_id[0]")["size"]
    assert (sizes % 5 == 0).all()
    with pytest.raises(ValueError, match=r"cannot be split.*groups"):
        run_experiment(spec | {"split": {"method": "stratified"}}, tmp_path / "other")
