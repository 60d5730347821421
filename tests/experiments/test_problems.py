"""Imbalance, hidden and added columns, files of inputs and twins as axes."""

import re
import shutil
import warnings
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse

from deap_mlgen import Dataset, Search, generate, twin
from deap_mlgen.datasets import read_dataset, write_dataset
from deap_mlgen.experiments import ExperimentWarning, compare_searches, load_results, run_experiment
from deap_mlgen.experiments.run._experiment import Experiment

pytestmark = pytest.mark.filterwarnings("ignore::deap_mlgen.TargetMissedWarning")
SIZES = {"n_train": 50, "n_validation": 0, "n_test": 25}
DATA = {"n_labels": 3, "cardinality": 1.2, "dependency": 0.3, "n_faces": 1, "fit": "splits", **SIZES}
TWIN = {"files": "real.csv", "labels": -3, "n_faces": 1, "fit": "splits"}
SEARCH = {"population_size": 4, "ngen": 1}
SHARES = [0.6, 0.4, 0.2]
SPEC = {
    "generate": [
        {**DATA, "mean_ir": ["none", 2]},
        {**DATA, "frequencies": SHARES, "n_hidden": 1, "n_irrelevant": 2, "n_redundant": 1},
        {**DATA, "inputs": ["sparse.npz", {"files": "real.csv", "labels": -3, "exclude": ["a"]}]},
    ],
    "twin": {**TWIN, "inputs": ["none", "sparse.npz"]},
    "search": SEARCH,
    "evaluate": {"learners": {"name": "mlknn", "params": {"n_neighbors": 3}}},
}


def write_table(path, seed):
    source = np.random.default_rng(seed)
    cells = np.hstack([source.random((60, 3)), source.random((60, 3)) < SHARES])
    Path(path).parent.mkdir(exist_ok=True)
    np.savetxt(path, cells, "%g", ",", header="a,b,c,red,green,blue", comments="")


def write_files():
    write_table("real.csv", 0)
    sparse.save_npz("sparse.npz", sparse.random(90, 5, density=0.6, format="csr", random_state=0))


@pytest.fixture(autouse=True)
def _among_the_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_files()


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("finished")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        write_files()
        run_experiment(SPEC, "out")
    return folder / "out"


def rows_of(spec):
    rows = Experiment(spec, None, None).plan.rows
    return [{name: value for part in row.parts for name, value in part.items()} for row in rows]


def test_each_row_is_what_generate_or_twin_gives_with_its_seed(finished):
    results, real, X = load_results(finished), read_dataset("real.csv", labels=-3), sparse.load_npz("sparse.npz")
    calls = [
        (generate, DATA),
        (generate, {**DATA, "mean_ir": 2}),
        (generate, SPEC["generate"][1]),
        (generate, {**DATA, "X": X}),
        (generate, {**DATA, "X": real.X[:, 1:]}),
        (twin, {"dataset": real, "fit": "splits", "n_faces": 1}),
        (twin, {"dataset": real, "fit": "splits", "n_faces": 1, "X": X}),
    ]
    assert results.complete
    for row, (make, settings) in zip(results.table.itertuples(), calls, strict=True):
        direct = make(**settings, search=Search(**SEARCH), random_state=row.seed)
        stored = results.benchmark(row.dataset_id)
        assert np.array_equal(stored.train.Y, direct.train.Y)
        assert abs(stored.test.X - direct.test.X).max() == 0
        assert (row.train_rows, row.test_rows) == (len(direct.train.Y), len(direct.test.Y))
        assert row.n_features + row.n_irrelevant + row.n_redundant == direct.train.n_features


def test_a_twins_rules_are_axes_and_follow_the_original_by_default():
    Y = np.repeat([[1, 0, 0], [1, 1, 0], [0, 0, 1]], 20, axis=0)
    write_dataset(Dataset(np.eye(60, 2), Y, label_parents={"y1": "y0"}), "tree.arff")
    table = {"files": "tree.arff", "fit": "splits"}
    flat = table | {"hierarchy": "none", "allow_unlabeled": True, "exclusive": [["y0", "y2"]]}
    run_experiment({"twin": [table, flat], "search": SEARCH, "evaluate": SPEC["evaluate"]}, "out")
    results = load_results("out")
    stored = [results.benchmark(each).report["settings"] for each in results.table.dataset_id]
    assert [(each["hierarchy"], each["exclusive"], each["allow_unlabeled"]) for each in stored] == [
        ({"y1": "y0"}, [], False),
        (None, [["y0", "y2"]], True),
    ]


def test_the_table_has_the_measures_reached_and_the_bounds(finished):
    results, real = load_results(finished), read_dataset("real.csv", labels=-3).Y
    table = results.table
    hidden, copy = (results.benchmark(table.dataset_id[row]) for row in (2, 5))
    assert table.mean_ir.dropna().to_dict() == {1: 2}
    assert table.hamming_loss_bound.dropna().to_dict() == {2: hidden.bounds["hamming_loss"]}
    assert table.subset_accuracy_bound.dropna().to_dict() == {2: hidden.bounds["subset_accuracy"]}
    assert table.example_f1_bound.dropna().to_dict() == {2: hidden.bounds["example_f1"]}
    assert table.subset_accuracy_regret.dropna().gt(0).to_dict() == {2: True}
    assert table.test_count_error[2] == pytest.approx(abs(hidden.test.Y.sum(axis=0) - np.multiply(SHARES, 25)).max())
    gaps = (np.corrcoef(copy.test.Y.T) - np.corrcoef(real.T))[np.triu_indices(3, 1)]
    assert table.test_correlation_error[5] == pytest.approx(np.sqrt(np.mean(gaps**2)))
    assert table.original.notna().tolist() == table.train_correlation_error.notna().tolist() == [False] * 5 + [True] * 2
    assert table.cardinality[5] == pytest.approx(real.sum() / 60)
    assert table.inputs.dropna().to_dict() == {3: "sparse.npz", 4: "real.csv", 6: "sparse.npz"}


def test_only_what_uses_a_changed_file_is_done_again_and_with_a_warning(finished):
    shutil.copytree(finished, "out")
    shutil.copy(finished.with_name("sparse.npz"), ".")
    assert Experiment(SPEC, "out", None).missing == []
    write_table("real.csv", 1)
    with pytest.warns(ExperimentWarning, match="real.csv has changed"):
        load_results("out")
    experiment = Experiment(SPEC, "out", None)
    assert len(experiment.missing) == 6
    assert experiment.notices == [
        "6 stored results are out of date and are done again, since real.csv (inputs), real.csv (original) changed"
    ]


def test_added_columns_are_compared_on_the_same_labels():
    run_experiment({"generate": {**DATA, "n_irrelevant": [0, 2], "n_redundant": [0, 1]}, "search": SEARCH}, "out")
    results = load_results("out")
    assert results.table[["seed", "problem_id", "dataset_id"]].nunique().tolist() == [1, 4, 4]
    tests = [results.benchmark(dataset_id).test for dataset_id in results.table.dataset_id]
    assert sorted(test.n_features for test in tests) == [10, 11, 12, 13]
    assert all(np.array_equal(test.Y, tests[0].Y) for test in tests)


@pytest.mark.parametrize("spec", [{"twin": TWIN}, {"datasets": {"files": "real.csv", "labels": -3}}])
def test_the_list_of_columns_beside_a_table_counts_as_a_part_of_it(spec):
    before = Experiment(spec, None, None).plan.digest
    notes = '"format": "deap-mlgen columns", "format_version": 1, "categories": {}, "strings": [], "labels": []'
    Path("real.csv-columns.json").write_text(f'{{{notes}, "sha256": ""}}')
    with warnings.catch_warnings(action="ignore"):  # that the list is of another table
        assert Experiment(spec, None, None).plan.digest != before


def test_files_of_one_name_are_told_apart_also_when_they_change_places():
    for seed, path in enumerate(["a/real.csv", "b/real.csv"]):
        write_table(path, seed)
    spec = {"twin": {**TWIN, "files": "*/real.csv", "inputs": {"files": "*/real.csv", "labels": -3}}}
    rows = rows_of(spec)
    assert [row["original"][0] + row["inputs"][0] for row in rows] == ["aa", "ab", "ba", "bb"]
    assert len({row["dataset_id"] for row in rows}) == len({row["problem_id"] for row in rows}) == 4
    assert len(Experiment(spec, None, None).tasks) == 4


def test_the_table_has_the_number_of_faces_that_a_narrow_file_allows():
    data = {name: value for name, value in DATA.items() if name != "n_faces"}
    (row,) = rows_of({"generate": data | {"inputs": {"files": "real.csv", "labels": -3}}})
    assert (row["n_features"], row["n_faces"]) == (3, 3)


def test_a_list_of_frequencies_is_one_value_and_a_list_of_lists_an_axis():
    axis = [SHARES, "none", SHARES[::-1]]
    assert [row["frequencies"] for row in rows_of({"generate": {**DATA, "frequencies": SHARES}})] == [SHARES]
    found = [row["frequencies"] for row in rows_of({"generate": {**DATA, "frequencies": axis}})]
    assert found == [SHARES, None, SHARES[::-1]]


def test_a_default_changes_no_id_and_no_column():
    defaults = {"mean_ir": "none", "frequencies": "none", "n_hidden": 0, "n_irrelevant": 0, "n_redundant": 0}
    assert rows_of({"generate": DATA}) == rows_of({"generate": DATA | defaults | {"inputs": "none"}})


def test_searches_are_compared_on_the_same_inputs_and_by_the_targets_that_each_problem_has():
    search = {**SEARCH, "refine": False, "max_evals": 8, "ngen": 50, "select": ["roulette", "tournament"]}
    sizes = {"n_validation": 0, "n_test": 0}
    tables = {
        "generate": DATA | sizes | {"mean_ir": 30, "n_train": 200},
        "twin": TWIN | sizes | {"inputs": "sparse.npz"},
    }
    table = run_experiment({**tables, "search": search, "repeats": 6}, "out")
    results = load_results("out")
    first, second = (results.benchmark(each) for each in table.dataset_id[table.problem_id == table.problem_id[12]])
    assert (first.train.X != second.train.X).nnz == 0
    comparison, plain = compare_searches(results), table[:12]
    errors = [
        (plain.train_cardinality - 1.2) / 0.02,
        (plain.train_dependency - 0.3) / 0.005,
        plain.train_mean_ir / 1.5 - 20,
    ]
    expected = [*np.abs(errors).max(axis=0), *table.train_count_error[12:]]
    assert comparison.runs.target_error.tolist() == pytest.approx(expected)
    assert comparison.runs.correlation_error[12:].tolist() == table.train_correlation_error[12:].tolist()
    assert comparison.tests.criterion.tolist()[-2:] == ["target_error", "correlation_error"]


MISTAKES = [
    ({"generate": {**DATA, "mean_ir": [2, 0.5]}}, "(at mean_ir=0.5)"),
    ({"generate": {**DATA, "mean_ir": 2, "frequencies": SHARES}}, "frequencies"),
    ({"generate": {**DATA, "frequencies": [SHARES, [0.1, 0.1, 0.1]]}}, "frequencies=[0.1, 0.1, 0.1])"),
    ({"generate": {**DATA, "n_hidden": -1}}, "n_hidden must be"),
    ({"generate": {**DATA, "X": np.eye(3)}}, "as in inputs = 'X.npy'"),
    ({"generate": {**DATA, "input": "real.csv"}}, "did you mean 'inputs'?"),
    ({"generate": {**DATA, "inputs": "absent.csv"}}, "absent.csv does not exist"),
    ({"generate": {**DATA, "inputs": 3}}, "expected the path of a file, got 3"),
    ({"generate": {**DATA, "inputs": {"file": "real.csv"}}}, "did you mean 'files'?"),
    ({"generate": {**DATA, "inputs": "gaps.npy"}}, "X has 1 missing value"),
    ({"generate": {**DATA, "inputs": "sparse.npz", "n_faces": [1, 6]}}, "sparse.npz, n_faces=6)"),
    ({"twin": {"labels": -3}}, "[twin]: files must be given"),
    ({"twin": {**TWIN, "labels": 1}}, "real.csv, line 2"),
    ({"twin": {**TWIN, "cardinality": 2}}, "[twin]: unknown key 'cardinality'"),
    ({"twin": [TWIN, {**TWIN, "n_train": 0}]}, "[[twin]] number 2: n_train must be"),
    ({"twin": {**TWIN, "inputs": {"files": "real.csv", "labels": 0}}}, "the name of both a label and a column"),
    ({"twin": {**TWIN, "n_test": 0}, "evaluate": {"learners": "lp"}}, "no rows to score"),
]


@pytest.mark.parametrize(("spec", "words"), MISTAKES, ids=[words for _, words in MISTAKES])
def test_a_mistake_is_named_before_anything_is_written(spec, words):
    np.save("gaps.npy", [[0.5, np.nan], [1, 2], [3, 4]])
    with pytest.raises(ValueError, match=re.escape(words)):
        run_experiment(spec, "out")
    assert not Path("out").exists()
