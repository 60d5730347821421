"""Columns that are no inputs: those left out, the groups, and those that only tell the rows apart."""

import numpy as np
import pytest
from scipy.io import savemat

from deap_mlgen.cli import main
from deap_mlgen.datasets import Dataset, read_dataset, read_together
from deap_mlgen.evaluation import unlearnable_inputs

TEXTS = {
    "a.csv": "id,patient,x,a,b\n1,ann,0.5,1,0\n2,bob,0.25,0,1\n3,ann,0.75,1,1\n",
    "a.arff": "@relation r\n@attribute id numeric\n@attribute patient {bob,ann}\n@attribute x numeric\n"
    "@attribute a {0,1}\n@attribute b {0,1}\n@data\n1,ann,0.5,1,0\n2,bob,0.25,0,1\n3,ann,0.75,1,1\n",
}


@pytest.mark.parametrize("name", TEXTS)
def test_excluded_columns_and_groups_are_no_inputs(tmp_path, name):
    (tmp_path / name).write_text(TEXTS[name])
    options = {"labels": -2, "exclude": ["id"], "groups": "patient"}
    for dataset in (read_dataset(tmp_path / name, **options), *read_together([tmp_path / name] * 2, **options)):
        assert dataset.feature_names == ["x"]
        assert dataset.X.tolist() == [[0.5], [0.25], [0.75]]
        assert dataset.groups.tolist() == ["ann", "bob", "ann"]
        assert dataset.take([2, 1]).groups.tolist() == ["ann", "bob"]


def test_row_numbers_and_free_text_are_found_also_across_folds():
    rng = np.random.default_rng(0)
    texts = [f"review number {row}" for row in range(39)]
    X = np.c_[np.arange(40) + 1, rng.random(40), np.arange(40) % 39, np.arange(40) % 3, rng.permutation(999)[:40]]
    names, categories = ["k", "noise", "text", "colour", "price"], {"text": texts, "colour": ["r", "g", "b"]}
    whole = Dataset(X, np.ones((40, 1)), feature_names=names, categories=categories)
    order = rng.permutation(40)
    expected = {"k": "row numbers", "text": "free text"}
    assert unlearnable_inputs(whole) == unlearnable_inputs(whole.take(order[:30]), whole.take(order[30:])) == expected


def test_the_index_of_some_rows_of_a_frame_is_row_numbers(read_text):
    dataset = read_text(",x,y\n70,1.5,1\n2,2,0\n31,3,1\n", "d.csv", labels=-1)
    assert unlearnable_inputs(dataset) == {"column 1": "row numbers"}


def test_folds_keep_the_groups_and_the_excluded_columns(tmp_path):
    (tmp_path / "a.csv").write_text(TEXTS["a.csv"])
    flags = ["--labels=-2", "--exclude=id", "--groups=patient", "--n-splits=2", "--output", str(tmp_path)]
    assert main(["split", str(tmp_path / "a.csv"), *flags]) == 0
    lines = {line for path in tmp_path.glob("fold*.csv") for line in path.read_text().splitlines()}
    assert lines == set(TEXTS["a.csv"].splitlines())


def test_the_folds_of_a_matlab_file_keep_its_excluded_and_group_columns(tmp_path):
    X = np.c_[np.arange(8), np.arange(8) // 2, np.arange(8) / 4]
    savemat(tmp_path / "d.mat", {"X": X, "Y": np.eye(2)[np.arange(8) % 2]})
    flags = "--exclude x0 --groups x1 --n-splits 2 --seed 0 --output"
    assert main(["split", str(tmp_path / "d.mat"), *flags.split(), str(tmp_path / "folds")]) == 0
    folds = read_together(tmp_path.glob("folds/*-test.csv"), labels=-2)
    assert sorted(row for fold in folds for row in fold.X.tolist()) == X.tolist()
