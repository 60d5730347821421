import warnings
from pathlib import Path

import arff
import numpy as np
import pandas as pd
import pytest
from defusedxml import ElementTree
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn.datasets import load_svmlight_file

from deap_mlgen import Dataset
from deap_mlgen._common.files import replacing
from deap_mlgen.datasets import read_dataset, write_dataset
from deap_mlgen.datasets._read import read_with_layout
from deap_mlgen.datasets._write import files_to_write, suffix_of, write_folds

INPUTS = Path(__file__).parents[1] / "inputs"
FORMATS = ("mulan", "meka", "csv", "tsv", "libsvm", "xmc")
TEXTS = st.text(" \t\n\r'\",;|%{}\\?=+-@#:&<.01aé辛\xa0\u2028", max_size=4) | st.sampled_from(
    ["NA", "nan", "inf", "yes", "1e3", "1,5", "2024-01-01", "@data", "sep=;", "'tis", "x: -C 1", "\ufeffa"]
)


@st.composite
def datasets(draw):
    n_rows, n_labels = draw(st.integers(0, 5)), draw(st.integers(1, 3))
    kinds = draw(st.lists(st.sampled_from(["numeric", "numeric", "nominal", "string", "date"]), min_size=1, max_size=4))
    names = draw(st.lists(TEXTS, min_size=len(kinds) + n_labels, max_size=len(kinds) + n_labels, unique=True))
    X, categories = np.zeros((n_rows, len(kinds))), {}
    for column, kind in enumerate(kinds):
        values = st.floats() if kind == "numeric" else st.integers(-(10**10), 10**10).map(lambda s: 1000 * s)
        if kind in ("nominal", "string"):
            categories[names[column]] = draw(st.lists(TEXTS, min_size=1, max_size=4, unique=True))
            values = st.integers(0, len(categories[names[column]]) - 1)
        X[:, column] = draw(st.lists(values | st.sampled_from([0, np.nan]), min_size=n_rows, max_size=n_rows))
    Y = np.reshape(
        draw(st.lists(st.booleans(), min_size=n_rows * n_labels, max_size=n_rows * n_labels)), (-1, n_labels)
    )
    return Dataset(
        sparse.csr_matrix(X) if draw(st.booleans()) else X,
        Y,
        feature_names=names[: len(kinds)],
        label_names=names[len(kinds) :],
        categories=categories,
        feature_kinds=kinds,
        relation=draw(TEXTS),
    )


def values_of(dataset):
    """Each cell as the text or number that it stands for, since ARFF does not declare a string's codes."""
    X = dataset.X.toarray() if sparse.issparse(dataset.X) else dataset.X
    texts = [dataset.categories.get(name) for name in dataset.feature_names]
    return [[None if x != x else t[int(x)] if t else x for x, t in zip(row, texts, strict=True)] for row in X.tolist()]


def write_and_read(dataset, format, folder, suffix=""):
    path = folder / f"{format}{suffix}"
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "(libsvm|xmc) h")
        write_dataset(dataset, path, format=format)
    return read_dataset(path, labels=-dataset.n_labels if format in ("csv", "tsv") else None)


@pytest.mark.parametrize("format", FORMATS)
@settings(max_examples=40)
@given(dataset=datasets(), suffix=st.sampled_from(["", ".gz", ".bz2"]))
def test_what_is_written_reads_back_equal(format, dataset, suffix, tmp_path_factory, assert_same):
    if format in ("libsvm", "xmc"):
        dataset = Dataset(dataset.X, dataset.Y)
    again = write_and_read(dataset, format, tmp_path_factory.mktemp("trip"), suffix)
    if format in ("libsvm", "xmc"):
        return assert_same(again, dataset, names=False)
    assert (again.feature_names, again.label_names) == (dataset.feature_names, dataset.label_names)
    assert (values_of(again), again.Y.tolist()) == (values_of(dataset), dataset.Y.tolist())
    for name, kind in zip(dataset.feature_names, dataset.feature_kinds, strict=True):
        assert kind != "nominal" or again.categories[name] == dataset.categories[name]
    if format in ("mulan", "meka"):
        assert again.feature_kinds == dataset.feature_kinds
        assert sparse.issparse(again.X) == (sparse.issparse(dataset.X) and dataset.n_samples > 0)


@given(dataset=datasets())
def test_a_frame_converts_back_to_an_equal_dataset(dataset):
    again = Dataset.from_frame(dataset.to_frame())
    assert (again.feature_names, again.label_names) == (dataset.feature_names, dataset.label_names)
    assert (values_of(again), again.Y.tolist()) == (values_of(dataset), dataset.Y.tolist())
    assert (again.feature_kinds, sparse.issparse(again.X)) == (dataset.feature_kinds, sparse.issparse(dataset.X))


@pytest.fixture(params=[np.array, sparse.csr_matrix])
def odd(request):
    X = request.param([[0.1, 0, 0], [0, 0, 0], [-1e-300, 1 / 3, 0]])
    return Dataset(X, [[1, 0], [0, 0], [1, 0]], feature_names=["a b", "5%, x", "größe"], label_names=["it's", "<&>"])


@pytest.mark.parametrize("format", ["mulan", "meka"])
def test_liac_arff_reads_our_arff(odd, format, tmp_path):
    write_dataset(odd, tmp_path / "d.arff", format=format)
    loaded = arff.loads((tmp_path / "d.arff").read_text(encoding="utf-8"))
    frame = pd.DataFrame(loaded["data"], columns=[name for name, _ in loaded["attributes"]]).astype(float)
    assert frame[odd.feature_names].to_numpy().tolist() == values_of(odd)
    assert frame[odd.label_names].to_numpy().tolist() == odd.Y.tolist()
    if format == "meka":
        assert (loaded["relation"], list(frame)[:2]) == ("dataset: -C 2", odd.label_names)
    else:
        labels = ElementTree.parse(tmp_path / "d.xml").findall("{http://mulan.sourceforge.net/labels}label")
        assert [label.get("name") for label in labels] == list(frame)[3:] == odd.label_names


@pytest.mark.parametrize(("name", "separator"), [("d.csv", ","), ("d.tsv.gz", "\t"), ("d.csv.bz2", ",")])
def test_pandas_reads_our_tables(odd, name, separator, tmp_path):
    write_dataset(odd, tmp_path / name)
    frame = pd.read_csv(tmp_path / name, sep=separator)
    assert list(frame) == odd.feature_names + odd.label_names
    np.testing.assert_allclose(frame.to_numpy(), np.c_[values_of(odd), odd.Y], rtol=1e-15)


@pytest.mark.parametrize(
    ("format", "options"), [("libsvm", {}), ("xmc", {"offset": 1, "n_features": 3, "zero_based": True})]
)
def test_scikit_learn_reads_our_libsvm_and_the_rows_of_our_xmc(odd, format, options, tmp_path):
    write_dataset(odd, tmp_path / "d", format=format)
    X, labels = load_svmlight_file(str(tmp_path / "d"), multilabel=True, **options)
    assert (X.toarray().tolist(), labels) == (values_of(odd), [(0,), (), (0,)])


def test_a_stale_xml_file_or_option_does_not_change_what_we_wrote(tmp_path):
    dataset = Dataset([[1, 0]], [[0, 1]], relation="old: -C 1")
    write_dataset(Dataset([[0]], [[1]], feature_names=["y0"], label_names=["x0"]), tmp_path / "d.arff")
    write_dataset(dataset, tmp_path / "d.arff", format="meka")
    with pytest.warns(UserWarning, match="d.xml is not read"):
        assert read_dataset(tmp_path / "d.arff").label_names == ["y0", "y1"]
    write_dataset(dataset, tmp_path / "d-train.arff")
    assert read_dataset(tmp_path / "d-train.arff").label_names == ["y0", "y1"]
    assert "-C" not in (tmp_path / "d-train.arff").read_text()


@pytest.mark.parametrize(
    ("source", "options"),
    [
        ("meka_negative.arff", {}),
        ("sparse_defaults.arff", {}),
        ("mulan_tree-train.arff", {}),
        ("loose_syntax.arff", {"labels": -2}),
        ("csv_columns.csv", {"labels": ["wifi", "pets, small"]}),
        ("csv_taglist.csv", {"tags": "topics", "tag_separator": "|"}),
        ("xmc_header.txt", {}),
        ("a;x;z\n1;1,234;1\n0;0,5;0\n", {"labels": 1}),
        ("1 0:1\n0 2:1\n", {}),
    ],
)
def test_folds_are_read_by_the_options_of_their_source_with_all_its_columns(source, options, tmp_path, assert_same):
    path = INPUTS / source
    if "\n" in source:
        (path := tmp_path / "source").write_text(source)
    dataset, layout = read_with_layout(path, options)
    folds = {tmp_path / f"fold{row}{suffix_of(layout)}": np.array([row]) for row in range(dataset.n_samples)}
    files = files_to_write(list(folds), layout)
    with replacing(*files) as drafts:
        write_folds(dataset, layout, folds, dict(zip(files, drafts, strict=True)), verbatim=False)
    assert set(tmp_path.glob("fold*")) == set(files)
    for written, rows in folds.items():
        assert_same(read_dataset(written, **options), dataset.take(rows))


@pytest.mark.parametrize(
    ("details", "name", "words"),
    [
        ({"feature_names": ["y0"]}, "d.arff", "an input and a label are both named 'y0'"),
        ({"feature_names": ["y0"]}, "d.csv", "an input and a label are both named 'y0'"),
        ({"label_names": ["\x07"]}, "d.arff", "XML cannot hold"),
        ({"feature_kinds": ["date"]}, "d.arff", "cannot hold the date 1970-01-01T00:00:00.001"),
        ({}, "d.txt", "pass format="),
    ],
)
def test_a_refused_write_leaves_the_old_file_alone(details, name, words, tmp_path):
    (tmp_path / name).write_text("old")
    with pytest.raises(ValueError, match=words):
        write_dataset(Dataset([[1]], [[1]], **details), tmp_path / name)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
