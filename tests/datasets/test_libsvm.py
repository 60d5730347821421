import numpy as np
import pytest
from sklearn.datasets import dump_svmlight_file

from deap_mlgen import Dataset
from deap_mlgen.cli import main
from deap_mlgen.datasets import read_dataset, write_dataset


@pytest.mark.parametrize(
    ("text", "options", "X"),
    [
        ("0 1:5 2:6\n", {}, [[5, 6]]),
        ("0 2:6 0:5\n", {}, [[5, 0, 6]]),
        ("0 1:5\n", {"zero_based": True}, [[0, 5]]),
        ("# about\n0\t1:5 # why\n", {"dimensions": (3, 1)}, [[5, 0, 0]]),
        ("1 2 1\n0 1:5\n", {}, [[0, 5]]),
        ("1 2 1\n0 2:5\n", {"zero_based": False}, [[0, 5]]),
    ],
)
def test_inputs_count_from_1_unless_a_0_occurs_or_there_is_a_header(text, options, X, read_text):
    assert read_text(text, "d.txt", **options).X.toarray().tolist() == X


def test_a_row_with_no_label_or_no_input_is_a_row(read_text):
    dataset = read_text("0, 2 1:1\n 1:2\n1:3\n1\n", "d.txt")
    assert (dataset.X.toarray().ravel().tolist(), dataset.label_names) == ([1, 2, 3, 0], ["0", "1", "2"])
    assert dataset.Y.tolist() == [[1, 0, 1], [0, 0, 0], [0, 0, 0], [0, 1, 0]]


def test_the_wholly_empty_rows_of_scikit_learn_are_rows(tmp_path, assert_same):
    dataset = Dataset([[0, 0], [1, 2], [0, 0]], [[0, 0], [1, 1], [0, 0]])
    dump_svmlight_file(dataset.X, dataset.Y, str(tmp_path / "d.svm"), multilabel=True)
    assert_same(read_dataset(tmp_path / "d.svm"), dataset, names=False)


def test_an_empty_line_is_a_row_if_the_header_counts_it(read_text):
    assert read_text("3 1 1\n0 0:1\n\n0 0:2\n\n", "d.txt").Y.tolist() == [[1], [0], [1]]
    assert read_text("0 1:1\n\n0 1:2\n", "d.txt").n_samples == 2


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("0 1:1\n-1 1:1\n", "line 2: expected labels as whole numbers from 0.*'-1'"),
        ("0 1:1\n0.5 1:1\n", "line 2: expected labels as whole numbers from 0.*'0.5'"),
        ("0 1:1\n0 1 2:1\n", "line 2: expected index:number, found '1'"),
        ("0 1:1\n0 qid:3 1:1\n", "line 2: expected index:number, found 'qid:3'"),
        ("0 1:1\n0 2:1,5\n", "line 2: expected index:number, found '2:1,5'"),
        ("0 1:1\n0 2:1 2:3\n", "line 2: expected each index once"),
        ("2 2 1\n0 1:1\n", "line 1: expected 2 rows, as the header declares, found 1"),
        ("1 2 1\n0 1:1\n0 1:1\n", "line 1: expected 1 rows, as the header declares, found 2"),
        ("1 2 1\n0 2:1\n", "line 2: expected inputs from 0 to 1.*found 2.*zero_based="),
        ("1 2 1\n1 1:1\n", "line 2: expected labels from 0 to 0.*found 1"),
        ("0,0,1 1:1\n1,1,0 1:2\n", "line 1: expected each index once.*0/1 vectors"),
    ],
)
def test_a_malformed_file_gets_the_line_and_what_was_expected(text, words, read_text):
    with pytest.raises(ValueError, match=f"d.libsvm, {words}"):
        read_text(text, "d.libsvm")


def test_only_a_first_or_last_label_that_never_occurs_needs_a_comment(tmp_path):
    for Y, text in (
        ([[1, 1], [0, 0]], "0,1 1:2 3:0\n 1:0\n"),
        ([[1, 0], [0, 0]], "# 3 inputs, 2 labels\n0 1:2 3:0\n 1:0\n"),
        ([[0, 1], [0, 0]], "# 3 inputs, 2 labels\n1 1:2 3:0\n 1:0\n"),
    ):
        write_dataset(Dataset([[2, 0, 0], [0, 0, 0]], Y), tmp_path / "d.libsvm")
        assert (tmp_path / "d.libsvm").read_text() == text


@pytest.mark.parametrize("format", ["libsvm", "xmc"])
def test_categories_are_not_written_as_ordered_numbers(format, tmp_path):
    with pytest.raises(ValueError, match="categories of 'x0' into ordered numbers; write ARFF"):
        write_dataset(Dataset([[2]], [[1]], categories={"x0": ["red", "green", "blue"]}), tmp_path / "d", format=format)
    with pytest.warns(UserWarning, match="written as NaN"):
        write_dataset(Dataset([[1, np.nan]], [[1]], categories={"x0": ["0", "1"]}), tmp_path / "d", format=format)
    np.testing.assert_array_equal(read_dataset(tmp_path / "d").X.toarray(), [[1, np.nan]])


def test_labels_that_may_count_from_1_gain_no_empty_label(read_text, tmp_path):
    text = "1,2 1:0.5\n3 1:2\n"
    with pytest.raises(ValueError, match=r"label 0 is on no row; pass first_label= \(--first-label\)"):
        read_text(text, "d.svm")
    assert [read_text(text, "d.svm", first_label=first).n_labels for first in (0, 1)] == [4, 3]
    assert main(["split", str(tmp_path / "d.svm"), "--first-label=1", "--n-splits=2", "--output", str(tmp_path)]) == 0
    assert [read_dataset(tmp_path / f"fold{n}-test.libsvm").label_names for n in (1, 2)] == [["1", "2", "3"]] * 2
