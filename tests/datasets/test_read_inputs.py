import argparse
import gzip
import io
import json
import shutil
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import dump_svmlight_file

from deap_mlgen import Benchmark
from deap_mlgen.cli._reading import add_inputs_flags, add_reading_flags, read_inputs_file
from deap_mlgen.datasets import Dataset, read_dataset, read_inputs, write_dataset

pytestmark = pytest.mark.filterwarnings("error")

TESTS = Path(__file__).parents[1]
CASES = json.loads((TESTS / "inputs/expected.json").read_text(encoding="utf-8"))
X = np.random.default_rng(0).normal(size=(30, 3)) * [1e-9, 1, 1e9]
ARFF = "@relation r\n@attribute size numeric\n@attribute colour {red,blue}\n@attribute age integer\n@data\n"
LONG = 2**53 + 1


@pytest.fixture
def read(tmp_path):
    def save_and_read(content, name="inputs.csv", **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_inputs(tmp_path / name, **options)

    return save_and_read


def saved(save, *arguments, **options):
    save(file := io.BytesIO(), *arguments, **options)
    return file.getvalue()


def dense(matrix):
    return matrix.toarray() if sparse.issparse(matrix) else matrix


@pytest.mark.parametrize("name", [name for name, case in CASES.items() if "error" not in case])
def test_a_dataset_gives_its_inputs_and_no_labels(name, assert_same):
    path, options = TESTS / "inputs" / name, CASES[name]["arguments"]
    with warnings.catch_warnings(action="ignore"):
        inputs, whole = read_inputs(path, **options), read_dataset(path, **options)
    whole.Y, whole.label_names = whole.Y[:, :0], []
    assert_same(inputs, whole)
    assert (inputs.n_features, sparse.issparse(inputs.X)) == (CASES[name]["n_features"], sparse.issparse(whole.X))


def test_a_saved_benchmark_gives_its_inputs():
    path = TESTS / "samples/benchmark-v1.npz"
    np.testing.assert_array_equal(read_inputs(path, split="test").X, Benchmark.load(path).test.X)


@pytest.mark.parametrize("delimiter", [",", ", ", ";", "\t", " ", "|"])
@pytest.mark.parametrize("has_header", [False, True])
def test_a_table_of_numbers_comes_back_exactly(read, delimiter, has_header):
    header = delimiter.join("abc") * has_header
    inputs = read(saved(np.savetxt, X, delimiter=delimiter, header=header, comments=""), "inputs.txt")
    np.testing.assert_array_equal(inputs.X, X)
    assert inputs.feature_names == (list("abc") if has_header else ["column 1", "column 2", "column 3"])


@pytest.mark.parametrize(
    ("text", "names", "values"),
    [
        ("a, b\n7, 2\n3, 4\n", ["a", "b"], [[7, 2], [3, 4]]),
        ("# a b\n7 2\n3 4\n", ["a", "b"], [[7, 2], [3, 4]]),
        ("Survey\n\na;b\n1,5;2\n3;4,25\n", ["a", "b"], [[1.5, 2], [3, 4.25]]),
        ("1,5;2,5\n3,5;4,5\n", ["column 1", "column 2"], [[1.5, 2.5], [3.5, 4.5]]),
        ("7 2 9\n3 4 5\n", ["column 1", "column 2", "column 3"], [[7, 2, 9], [3, 4, 5]]),
        ("7,\n3,4\n", ["column 1", "column 2"], [[7, np.nan], [3, 4]]),
        ("7,,2,\n3,,4,\n", ["column 1", "column 3"], [[7, 2], [3, 4]]),
        ("2.5\n3\n", ["column 1"], [[2.5], [3]]),
    ],
)
def test_no_row_is_lost_and_no_header_becomes_one(read, text, names, values):
    inputs = read(text, "inputs.txt")
    assert inputs.feature_names == names
    np.testing.assert_array_equal(inputs.X, values)


@pytest.mark.parametrize(
    "text",
    [
        pd.DataFrame(X).to_csv(index=False),
        "red,1.5\nblue,2.5\nred,3\n",
        "red,big\nblue,small\nred,small\n",
        "2019,2020\n0.5,0.25\n0.75,0.5\n",
        "0,1,2\n5,7,9\n8,6,4\n",
        "400.5,410.5,420.5,430.5\n.5,.2,.4,.3\n.7,.5,.6,.2\n",
    ],
)
def test_a_first_line_that_reads_both_ways_is_refused_until_header_line_settles_it(read, text):
    with pytest.raises(ValueError, match=r"line 1: .*header_line="):
        read(text)
    n_lines = text.count("\n")
    assert [read(text, header_line=line, labels=0).n_samples for line in (0, 1)] == [n_lines, n_lines - 1]


@pytest.mark.parametrize(
    ("text", "suspect", "way_out"),
    [
        ("a,b,sad,calm\n2.5,3,0,1\n4,7,1,0\n", "calm", {"labels": -2}),
        ("sad,a,b\nyes,2.5,3\nno,4,7\n", "sad", {"labels": 1}),
        ("a,tags,b\n2.5,sad|calm,3\n4,sad,7\n", "tags", {"tags": "tags"}),
        ("a,target,b\n2.5,17.5,3\n4,12,7\n", "target", {"exclude": ["target"]}),
    ],
)
def test_columns_like_labels_are_refused_until_an_option_settles_it(read, text, suspect, way_out):
    with pytest.raises(ValueError, match=f"column '{suspect}' looks like a label"):
        read(text)
    assert read(text, labels=0).feature_names == text.split("\n")[0].split(",")
    assert read(text, **way_out).feature_names == ["a", "b"]


def test_the_labels_of_our_own_tables_are_left_out(tmp_path):
    write_dataset(Dataset(X, X > 0), tmp_path / "own.csv")
    assert read_inputs(tmp_path / "own.csv").feature_names == ["x0", "x1", "x2"]
    twin = Benchmark.load(shutil.copy(TESTS / "samples/release-0.1/benchmark-twin.npz", tmp_path / "benchmark.npz"))
    write_dataset(twin.train, tmp_path / "train.csv")
    np.testing.assert_array_equal(read_inputs(tmp_path / "train.csv").X, twin.train.X)


def test_the_notes_beside_our_own_table_name_its_labels(tmp_path):
    dataset = Dataset([[1, 2.5], [0, 4]], [[0], [1]], categories={"x0": ["red", "blue"]}, label_names=["sad"])
    write_dataset(dataset, tmp_path / "own.csv")
    inputs = read_inputs(tmp_path / "own.csv")
    assert (inputs.X.tolist(), inputs.categories) == ([[1, 2.5], [0, 4]], {"x0": ["red", "blue"]})


def test_row_numbers_are_refused_until_they_are_left_out_or_kept(read):
    text = pd.DataFrame(X, columns=list("abc")).to_csv(index_label="n")
    with pytest.raises(ValueError, match="'n' looks like the rows' numbers"):
        read(text)
    np.testing.assert_array_equal(read(text, exclude=["n"]).X, X)
    assert read(text, exclude=[]).n_features == 4


def test_plain_arff_keeps_names_categories_and_missing_values(read):
    text = ARFF + "1.5,blue,?\n2,red,40\n"
    inputs = read(text, "plain.arff", labels=0)
    np.testing.assert_array_equal(inputs.X, [[1.5, 1, np.nan], [2, 0, 40]])
    assert (inputs.feature_names, inputs.categories) == (["size", "colour", "age"], {"colour": ["red", "blue"]})
    rest = read(text, "plain.arff", exclude=["colour"])
    assert (rest.feature_names, rest.categories) == (["size", "age"], {})


def test_labels_that_are_left_out_may_be_missing(read):
    arff = "@relation 'r: -C 1'\n@attribute sad {0,1}\n@attribute a numeric\n@data\n?,2.5\n1,4\n"
    assert read(arff, "meka.arff").X.tolist() == read("sad,a\n,2.5\n1,4\n", labels=1).X.tolist() == [[2.5], [4]]


@pytest.mark.parametrize("targets", [("", ""), ("-1", "+1"), ("2.5e3", "123456789"), ("0,2", "1")])
def test_libsvm_rows_may_start_with_anything_to_predict_or_nothing(read, targets):
    inputs = read("{} 1:0.5 3:2\n{} 2:-4\n".format(*targets), "inputs.txt")
    assert inputs.X.toarray().tolist() == [[0.5, 0, 2], [0, -4, 0]]


def test_a_libsvm_row_with_only_its_class_is_a_row(read):
    matrix = np.array([[0, 0], [0.5, 2], [0, 0]])
    content = saved(lambda file: dump_svmlight_file(matrix, [-1, 1, -1], file))
    np.testing.assert_array_equal(read(content, "inputs.svm").X.toarray(), matrix)


@pytest.mark.parametrize("save", [np.save, np.savez, np.savez_compressed])
@pytest.mark.parametrize("matrix", [X, np.asfortranarray(X), X.astype(">f4"), X.astype(np.int64)[:, 1:], X > 0])
def test_a_saved_array_comes_back_exactly_under_any_name(read, save, matrix):
    for content in (saved(save, matrix), gzip.compress(saved(save, matrix))):
        np.testing.assert_array_equal(read(content, "inputs.dat").X, matrix)


@pytest.mark.parametrize("kind", [sparse.csr_matrix, sparse.csc_array, sparse.coo_matrix, sparse.dia_array])
def test_a_sparse_matrix_stays_sparse_with_its_empty_rows_and_columns(read, kind):
    matrix = np.pad(X * (X > 0), 1)
    inputs = read(saved(sparse.save_npz, kind(matrix)), "inputs.npz")
    assert inputs.X.format == "csr"
    np.testing.assert_array_equal(inputs.X.toarray(), matrix)


@pytest.mark.parametrize("save", [np.save, lambda file, matrix: sparse.save_npz(file, sparse.csr_matrix(matrix))])
def test_labels_in_a_saved_matrix_are_refused_and_can_be_left_out(read, save):
    content = saved(save, np.hstack([X, X[:, :2] > 0]))
    with pytest.raises(ValueError, match="looks like a label"):
        read(content, "both")
    np.testing.assert_array_equal(dense(read(content, "both", labels=-2).X), X)


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.arff", f"{ARFF}2.5,red,{LONG}\n"), ("a.svm", f"0 1:2.5 2:{LONG}\n"), ("a.npy", saved(np.save, [[2, LONG]]))],
)
def test_a_whole_number_that_is_declared_as_one_is_rounded_with_a_warning(read, name, content):
    with pytest.warns(UserWarning, match="too many digits"):
        assert dense(read(content, name).X)[0, -1] == 2**53


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (saved(np.save, X[0]), {}, "a column for each input"),
        (saved(np.save, X.astype(object)), {}, "pickled objects"),
        (saved(np.save, X.astype(complex)), {}, "real numbers"),
        (saved(np.save, X[:0]), {}, "of 0 rows"),
        (saved(np.save, X)[:-9], {}, "damaged"),
        (saved(np.save, X) * 2, {}, "more data after"),
        (saved(np.savez, p=X, q=X), {}, "expected a pair of matrices"),
        (saved(np.savez, X)[:-30], {}, "damaged"),
        (saved(np.save, X), {"labels": -1}, "a label must be 0 or 1"),
        (saved(np.save, X), {"header_line": 1}, "does not apply"),
        ("a,b\n2,3\n", {"format": "npy"}, "expected a NumPy file"),
        ("a,b\n", {}, "of 0 rows"),
        ("a,b\n2,3\n", {"exclude": ["a", "b"]}, "0 inputs"),
        ("a,b\n2,3\n", {"exclude": ["A"]}, "the nearest is 'a'"),
        ("2,3\n4\n", {}, "line 2"),
        ("", {}, "empty file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_with_its_name_and_the_cause(read, content, options, message):
    with pytest.raises(ValueError, match=f"bad.dat.*{message}"):
        read(content, "bad.dat", **options)


def test_the_flags_of_the_inputs_have_a_prefix_in_messages_too(tmp_path):
    parser, path = argparse.ArgumentParser(), tmp_path / "inputs.csv"
    add_reading_flags(parser)
    add_inputs_flags(parser)
    path.write_text("n,m,a,sad\n7,8,2.5,0\n9,5,4,1\n")
    flags = parser.parse_args(["--labels", "3", "--inputs-labels", "-1", "--inputs-exclude", "n,m"])
    assert read_inputs_file(path, flags).X.tolist() == [[2.5], [4]]
    with pytest.raises(ValueError, match=r"\(--inputs-labels\)"):
        read_inputs_file(path, parser.parse_args([]))
    with pytest.raises(ValueError, match=r"\(--labels\)"):
        read_dataset(path)
    with pytest.raises(ValueError, match="--inputs-exclude needs --inputs"):
        read_inputs_file(None, flags)
    assert read_inputs_file(None, parser.parse_args([])) is None
