"""A hierarchy and exclusive groups, from flags and specs to files and scores."""

import json
from pathlib import Path

import numpy as np
import pytest

from deap_mlgen import Benchmark
from deap_mlgen.cli import main
from deap_mlgen.datasets import read_dataset
from deap_mlgen.evaluation import cross_validate, holdout
from deap_mlgen.experiments import run_experiment

pytestmark = pytest.mark.filterwarnings("ignore:.*missed")
PAIRS = "parent,child\nanimal,dog\npet,dog\nanimal,cat\n,wild\n"
PARENTS = {"dog": ("animal", "pet"), "cat": "animal"}
DATA = {"n_labels": 5, "cardinality": 2, "n_train": 60, "n_validation": 20, "n_test": 40, "fit": "splits"}
SEARCH = {"population_size": 6, "ngen": 1}
FLAGS = [f"--{name.replace('_', '-')}={value}" for name, value in (DATA | SEARCH).items()]
GENERATE = ["generate", *FLAGS, "--dependency=none", "--no-refine", "--seed=0", "--output=out"]


@pytest.fixture(autouse=True)
def _work_beside_the_pairs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("pairs.csv").write_text(PAIRS)


@pytest.mark.parametrize(("format", "file"), [("csv", "test.csv"), ("mulan", "test.arff"), ("meka", "test.arff")])
def test_the_rules_of_the_flags_hold_in_the_files_which_keep_the_hierarchy(format, file, capsys):
    main(
        [*GENERATE, "--hierarchy=pairs.csv", "--exclusive=cat,dog", "--exclusive", "pet", "wild", f"--format={format}"]
    )
    written = read_dataset(f"out/{file}", labels=-5 if format == "csv" else None)
    assert written.label_parents == read_dataset("out/benchmark.npz").label_parents == PARENTS
    rows = written.to_frame()
    assert rows.query("dog > animal or dog > pet or cat > animal or cat + dog > 1 or pet + wild > 1").empty
    capsys.readouterr()
    assert main(["describe", "out/benchmark.npz"]) == 0
    assert "hierarchy depth: 2; share of rows with violations: 0\n" in capsys.readouterr().out


def test_a_number_is_the_depth_of_a_random_tree(capsys):
    main([*GENERATE, "--hierarchy=3"])
    capsys.readouterr()
    main(["describe", "out/benchmark.npz", "--json"])
    assert json.loads(capsys.readouterr().out)[0]["hierarchy_depth"] == 3


def test_the_violations_of_a_learner_count_a_benchmarks_exclusive_groups():
    main(["generate", "--n-labels=5", "--cardinality=2", "--dependency=none", "--exclusive=0,1,2", *GENERATE[-2:]])
    benchmark = Benchmark.load("out/benchmark.npz")
    for result in (holdout(benchmark, "br-tree"), cross_validate(benchmark, "br-tree", cv=2, random_state=0)):
        shares = [np.mean(fold.predictions[:, :3].sum(axis=1) > 1) for fold in result.folds]
        assert result.scores["violations"] == pytest.approx(np.mean(shares))
        assert result.scores["violations"] > 0


def test_a_spec_takes_files_and_depths_as_an_axis_and_a_list_of_groups_as_one_value():
    data = DATA | {"dependency": "none"}
    tables = [data | {"hierarchy": ["none", 2, "pairs.csv"]}, data | {"exclusive": [[0, 1], [2, 3]]}]
    spec = {"generate": tables, "search": SEARCH | {"refine": False}, "evaluate": {"learners": "br-tree"}}
    table = run_experiment(spec, "out")
    assert table["hierarchy"].fillna("").astype(str).tolist() == ["", "2", "pairs.csv", ""]
    assert table["violations"].notna().tolist() == [False, True, True, True]
    Path("pairs.csv").write_text(PAIRS.replace("animal,cat", "pet,cat"))
    assert (run_experiment(spec, "again")["dataset_id"] == table["dataset_id"]).tolist() == [True, True, False, True]
