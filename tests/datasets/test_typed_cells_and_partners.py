import shutil

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.io import savemat

from deap_mlgen.cli import main
from deap_mlgen.datasets import read_dataset, read_together


def split(path, *flags):
    output = f"--output={path.parent / 'folds'}"
    assert main(["split", str(path), "--n-splits=2", "--method=random", output, *flags]) == 0


def rows_of_folds(folder, suffix, **options):
    folds = [read_dataset(path, **options) for path in folder.glob(f"folds/*-test.{suffix}")]
    return sorted(row for fold in folds for row in np.c_[sparse.csr_array(fold.X).toarray(), fold.Y].tolist())


def test_a_column_with_no_name_keeps_its_codes(tmp_path):
    path = tmp_path / "codes.csv"
    path.write_text("1.5,2.5,250.10\n0.5,3.5,250.1\n")
    dataset = read_dataset(path, header_line=0, tags="column 3", tag_separator=";")
    assert sorted(dataset.label_names) == ["250.1", "250.10"]


@pytest.mark.parametrize("suffix", ["jsonl", "parquet", "xlsx"])
def test_a_decimal_comma_does_not_make_thousands_of_typed_numbers(tmp_path, suffix):
    path, frame = tmp_path / f"typed.{suffix}", pd.DataFrame({"x": [1.125, 2.375], "y": [1, 0]})
    if suffix == "jsonl":
        frame.to_json(path, orient="records", lines=True)
    else:
        (frame.to_parquet if suffix == "parquet" else frame.to_excel)(path, index=False)
    (tmp_path / "partner.csv").write_text("x;y\n2.000,5;1\n")
    for dataset in (
        read_dataset(path, labels=-1),
        read_dataset(path, labels=-1, decimal=","),
        read_together([path, tmp_path / "partner.csv"], labels=-1)[0],
    ):
        assert dataset.X.ravel().tolist() == [1.125, 2.375]


def test_a_stored_number_does_not_settle_the_mark_of_a_typed_one_and_folds_get_one_mark(tmp_path):
    path = tmp_path / "mixed.xlsx"
    pd.DataFrame({"x": [0.5, 1.125], "typed": ["1,234", "2,500"], "y": [1, 0]}).to_excel(path, index=False)
    with pytest.raises(ValueError, match="decimal="):
        read_dataset(path, labels=-1)
    split(path, "--labels=-1", "--decimal=,")
    assert rows_of_folds(tmp_path, "csv", labels=-1) == [[0.5, 1.234, 1], [1.125, 2.5, 0]]


def test_a_dict_of_scores_is_not_read_as_labels(tmp_path):
    path = tmp_path / "scores.jsonl"
    path.write_text('{"x": 1, "cats": {"a": 0.02, "b": 0.9}}\n{"x": 2, "cats": {"a": 0.8, "b": 0.1}}\n')
    with pytest.raises(ValueError, match="holds scores"):
        read_dataset(path, tags="cats")
    path.write_text('{"x": 1, "cats": {"a": 0.0, "b": 1.0}}\n{"x": 2, "cats": {"a": 1.0, "b": 1.0}}\n')
    assert read_dataset(path, tags="cats").Y.tolist() == [[0, 1], [1, 1]]


def test_files_read_together_count_their_inputs_alike(tmp_path):
    first, second = tmp_path / "first.svm", tmp_path / "second.svm"
    first.write_text("1 0:5 1:6\n2 2:7\n")
    second.write_text("0,1 1:8\n2 2:9\n")
    for paths in ([first, second], [second, first]):
        assert read_together(paths)[paths.index(second)].X.toarray().tolist() == [[0, 8, 0], [0, 0, 9]]


def test_files_that_agree_are_parsed_once(tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.csv").write_text("x,kind,y\n0.5,p,1\n1.5,q,0\n2,Total,\n")
    with pytest.warns(UserWarning, match="totals") as caught:
        read_together([tmp_path / "a.csv", tmp_path / "b.csv"], labels=-1)
    assert len(caught) == 2


def test_a_missing_label_of_a_matlab_file_is_zero_or_drops_its_row_also_from_the_folds(tmp_path):
    path = tmp_path / "d.mat"
    savemat(path, {"X": [[1.5], [2.5], [3.5]], "Y": [[np.nan, 1], [1, 0], [0, 1]]})
    with pytest.raises(ValueError, match="missing_labels="):
        read_dataset(path)
    assert read_dataset(path, missing_labels="zero").Y.tolist() == [[0, 1], [1, 0], [0, 1]]
    split(path, "--missing-labels=drop")
    assert rows_of_folds(tmp_path, "csv", labels=-2) == [[2.5, 1, 0], [3.5, 0, 1]]


@pytest.mark.parametrize("first", [0, 1])
def test_folds_with_no_label_0_are_read_by_the_record_beside_them(first, tmp_path):
    """The first release wrote such folds with no comment, as --verbatim does."""
    (tmp_path / "d.svm").write_text("1,2 1:5\n2 1:7\n")
    split(tmp_path / "d.svm", f"--first-label={first}", "--verbatim")
    assert rows_of_folds(tmp_path, "svm") == [[5, *[0, 1, 1][first:]], [7, *[0, 0, 1][first:]]]
    shutil.copy(tmp_path / "d.svm", tmp_path / "folds")
    with pytest.raises(ValueError, match="first_label="):
        read_dataset(tmp_path / "folds/d.svm")


def test_an_unknown_option_is_blamed_on_read_together():
    with pytest.raises((TypeError, ValueError), match="read_together"):
        read_together(["absent.csv"], lables=1)
