"""Files and saved benchmarks come under the rules for a spec's own problems, and so do the pictures."""

import shutil
from pathlib import Path

import pytest

from deap_mlgen import Search, generate, twin
from deap_mlgen.cli import main
from deap_mlgen.datasets import write_dataset
from deap_mlgen.experiments import ExperimentWarning, compare_learners, load_results, run_experiment
from deap_mlgen.plots import plot_critical_difference

pytestmark = pytest.mark.filterwarnings(
    "ignore::deap_mlgen.experiments.ExperimentWarning", "ignore::deap_mlgen.TargetMissedWarning"
)
SIZES = {"n_train": 40, "n_validation": 20, "n_test": 20}
EVALUATE = {"learners": ["br-tree", "lp"]}
LOOSE = {"recipe": "paper", "population_size": 4, "ngen": 1, "tolerance": [5, 5]}


def small(n_labels=3, seed=0, **search):
    search = Search(**LOOSE | search)
    return generate(n_labels, cardinality=1.51, dependency=0.3, **SIZES, search=search, random_state=seed)


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    folder, base = tmp_path_factory.mktemp("saved"), small()
    saved = {
        "base": base,
        "noisy": base.vary(noise=0.1),
        "varied": base.vary(dependency=0.2, search=Search(**LOOSE), random_state=7),
        "wider": small(4),
        "other": small(seed=1),
        "missed": small(seed=2, tolerance=[1e-9, 1e-9]),
        "twin": twin(base.train, search=Search(**LOOSE), random_state=0),
    }
    for name, benchmark in saved.items():
        benchmark.save(folder / f"{name}.npz")
    write_dataset(base.train, folder / "real.csv")
    write_dataset(base.test, folder / "second.csv")
    write_dataset(base.train, folder / "copy.csv")
    shutil.copy(folder / "other.npz", folder / "again.npz")
    files = [{"files": str(folder / "*.npz")}, {"files": str(folder / "*.csv"), "labels": -3}]
    spec = {"datasets": files, "split": {"n_splits": 2}, "evaluate": EVALUATE}
    n_missed = sum(not each.converged for each in [*saved.values(), saved["other"]])
    with pytest.warns(ExperimentWarning, match=f"{n_missed} of the 11 datasets missed"):
        return run_experiment(spec, folder / "out")


@pytest.mark.filterwarnings("ignore:.*taken as they are")
def test_variants_and_copies_are_one_problem(table):
    runs = compare_learners(table.query("dataset != 'twin'"), missed="keep").runs
    problems = sorted(" ".join(sorted(set(names))) for _, names in runs.groupby("problem").setting)
    assert problems == ["again other", "base noisy varied", "copy real", "missed", "second", "wider"]
    with pytest.raises(ValueError, match="variants of one problem"):
        plot_critical_difference(table.query("dataset not in ('twin', 'missed')"), missed="keep")


def test_a_saved_miss_is_refused_and_the_way_out_is_one_that_works(table):
    rows = table.query("dataset in ('missed', 'real')")
    with pytest.raises(ValueError, match=r"1 of the 2 datasets missed.*--missed drop"):
        compare_learners(rows)
    assert set(compare_learners(rows, missed="drop").runs.setting) == {"real"}
    with pytest.raises(ValueError, match="change the settings, or take them with --missed keep"):
        compare_learners(rows.query("dataset == 'missed'"), missed="drop")


def test_a_saved_twin_is_kept_apart_from_real_files(table):
    with pytest.raises(ValueError, match="a twin is not independent"):
        compare_learners(table, missed="keep")
    assert set(compare_learners(table.dropna(subset="original"), missed="keep").runs.setting) == {"twin"}


def test_every_picture_of_learners_refuses_misses_until_told_what_to_do(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    problems = SIZES | {"n_labels": 3, "cardinality": 1.51, "dependency": 0.3, "n_train": [30, 40]}
    searches = [LOOSE, LOOSE | {"tolerance": [1e-9, 1e-9]}]
    run_experiment({"generate": problems, "search": searches, "evaluate": EVALUATE}, "out")
    for words in ("sweep out --x n_train", "learning-curve out", "learners out/results.csv", "learners out"):
        command = ["plot", *words.split(), "--output", "out.svg", "--force"]
        assert main(command) == 2
        assert "2 of the 4 datasets missed" in capsys.readouterr().err
        assert main([*command, "--missed", "drop"]) == 0
        assert "are left out" in capsys.readouterr().err
    assert "2 datasets" in Path("out.svg").read_text()
    assert main([*command, "--missed", "keep"]) == 0
    assert "4 datasets" in Path("out.svg").read_text()


def test_a_file_in_the_place_of_the_folder_is_told_apart(capsys):
    path = Path(__file__).parents[1] / "samples/experiment-v1/results.csv"
    assert main(["compare", str(path)]) == 2
    assert "give the experiment's folder" in capsys.readouterr().err
    with pytest.raises(ValueError, match="is a file"):
        load_results(path)
