"""Files as people publish them: each sample, and then others of its kind."""

import csv
import gzip
import io
import json
import pickle
import re
import shlex
import sys
import warnings
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from scipy import sparse
from scipy.io import savemat

from deap_mlgen import Dataset
from deap_mlgen.cli import main
from deap_mlgen.datasets import read_dataset, read_inputs, read_together, write_dataset

PUBLISHED = Path(__file__).parents[1] / "inputs" / "published"
CASES = json.loads((PUBLISHED / "expected.json").read_text(encoding="utf-8"))
REFUSED = (
    "long_form_a.tsv",
    "tag_other_separator_a.csv",
    "tag_wide_comma_a.csv",
    "xlsx_formula_a.xlsx",
    "parquet_same_name_a.parquet",
    "json_columns_a.json",
    "matlab_views_a.mat",
)
ARFF = "@relation 'r: -C 2'\n@attribute a {0}\n@attribute b {0}\n@attribute x numeric\n@data\n{1}".format
X, Y = np.arange(20.0).reshape(5, 4) / 3, np.array([[1, 0], [0, 1], [1, 1], [0, 0], [1, 0]])


def table(*cells):
    csv.writer(file := io.StringIO()).writerows([["x", "t"], *([0.5, cell] for cell in cells)])
    return file.getvalue()


def saved(save, *arguments, **options):
    save(file := io.BytesIO(), *arguments, **options)
    return file.getvalue()


@pytest.mark.parametrize("name", CASES)
def test_each_sample_gives_its_stated_result_or_error(name):
    case = CASES[name]
    if "error" in case:
        with pytest.raises(ValueError, match=".*".join(case["mentions"])):
            read_dataset(PUBLISHED / name, **case["arguments"])
        return
    if name in REFUSED:
        with pytest.raises(ValueError, match="|".join(map(re.escape, case["or_error_mentions"]))):
            read_dataset(PUBLISHED / name, **case["arguments"])
        return
    for is_sparse in (False, True):
        with warnings.catch_warnings(record=True, action="always") as caught:
            dataset = read_dataset(PUBLISHED / name, **case["arguments"], sparse_labels=is_sparse)
        assert bool(caught) == name.startswith(("total_row", "weights"))
        assert (dataset.n_features, (dataset.Y.toarray() if is_sparse else dataset.Y).tolist()) == (
            case["n_features"],
            case["Y"],
        )
        assert dataset.label_names == case.get("label_names", dataset.label_names)


@pytest.mark.parametrize("name", [name for name in CASES if name.startswith("pair")])
def test_a_training_file_and_its_test_file_are_one_dataset(name, monkeypatch, capsys):
    monkeypatch.chdir(PUBLISHED)
    assert main([*shlex.split(CASES[name]["command"])[1:], "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["results"][0]["scores"]["micro_f1"] == 1


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("texts", "options", "inputs", "labels"),
    [
        (("1 1:5\n", "0,2 0:7 2:8\n"), {}, [[0, 5, 0], [7, 0, 8]], [[0, 1, 0], [1, 0, 1]]),
        (("x,z,t\n1,2,b|c\n", "z,x,t\n4,3,a\n"), {"tags": "t"}, [[1, 2], [3, 4]], [[0, 1, 1], [1, 0, 0]]),
        (("x,a\nred,1\n", "x,a\n7,0\n"), {"labels": -1}, [[0], [0]], [[1], [0]]),
    ],
)
def test_each_file_may_lack_what_the_other_has(texts, options, inputs, labels, tmp_path):
    for name, text in zip("ab", texts, strict=True):
        (tmp_path / name).write_text(text)
    parts = read_together([tmp_path / "a", tmp_path / "b"], **options)
    assert [sparse.csr_matrix(part.X).toarray()[0].tolist() for part in parts] == inputs
    assert [part.Y[0].tolist() for part in parts] == labels


@pytest.mark.parametrize("names", [("a.csv", "b.arff"), ("a.arff", "b.csv")])
def test_the_files_of_a_pair_may_have_different_formats(names, tmp_path, assert_same):
    dataset = Dataset([[0.5, 0], [2, 1]], [[0, 1], [1, 1]], categories={"x1": ["red", "blue"]})
    for name in names:
        write_dataset(dataset, tmp_path / name)
    for part in read_together([tmp_path / name for name in names], labels=-2):
        assert_same(part, dataset)


@pytest.mark.parametrize("first", ["0,1 1:2\n", "0,1 0:2\n"])
def test_numbered_labels_and_named_ones_are_no_pair(first, tmp_path):
    (tmp_path / "a.svm").write_text(first)
    write_dataset(Dataset([[2]], [[1, 1]]), tmp_path / "b.arff")
    with pytest.raises(ValueError, match="must have the same columns, and only one has '0'"):
        read_together([tmp_path / "a.svm", tmp_path / "b.arff"])


@pytest.mark.parametrize("delimiter", ["\t", ";"])
def test_the_decimal_mark_of_one_file_holds_for_its_partner(delimiter, tmp_path):
    for name, number in {"a": "1.234", "b": "2.000,5"}.items():
        (tmp_path / name).write_text(f"x{delimiter}y\n{number}{delimiter}1\n")
    assert [part.X.item() for part in read_together([tmp_path / "a", tmp_path / "b"], labels=-1)] == [1234, 2000.5]


def test_files_with_other_columns_are_no_pair(tmp_path):
    (tmp_path / "a").write_text("x,a\n2,1\n")
    (tmp_path / "b").write_text("x,b\n2,1\n")
    with pytest.raises(ValueError, match="only one has 'b'"):
        read_together([tmp_path / "a", tmp_path / "b"], labels=-1)


@pytest.mark.parametrize(
    "spelling",
    ["[0 1 0]", "[0. 1. 0.]", "(0, 1, 0)", "0 1 0", "0|1|0", "[0.0, 1.0, 0.0]", "c(0, 1, 0)", "{0,1,0}"],
)
def test_vectors_give_a_label_for_each_place(spelling, read_text):
    dataset = read_text(table(spelling, spelling.replace("1", "0")), "d.csv", tags="t")
    assert (dataset.label_names, dataset.Y.tolist()) == (["0", "1", "2"], [[0, 1, 0], [0, 0, 0]])


def test_vectors_of_truths_or_signs_and_in_other_formats_are_vectors_but_lists_of_numbers_are_not(read_text):
    for cells in (("[False, True]", "[True, True]"), ("[false, true]", "[true, true]"), ("[-1, 1]", "[1, 1]")):
        assert read_text(table(*cells), "d.csv", tags="t").Y.tolist() == [[0, 1], [1, 1]]
    assert Dataset.from_frame(pd.DataFrame({"t": list(Y)}), tags="t").Y.tolist() == Y.tolist()
    assert read_text(table("[0, 1]", "[1]", "[0]"), "d.csv", tags="t").Y.tolist() == [[1, 1], [0, 1], [1, 0]]


@pytest.mark.parametrize(
    "cells",
    [
        ("[a b, c]", "[c]", "[]"),
        ('{"a b",c}', "{c}", "{}"),
        ("List(a b, c)", "WrappedArray(c)", "List()"),
        ("frozenset({'a b', 'c'})", "array(['c'], dtype='<U1')", "frozenset()"),
        ("[u'a b', u'c']", '["\\u0063", null]', ""),
        ('String["a b", "c"]', 'list("c")', "c()"),
        ('c("a b", "c")', '"c"', '"[]"'),
        ("'a b', 'c'", "'c'", ""),
        ('{"a b": true, "c": true}', "{'a b': 0, 'c': 0.5}", '{"c": false}'),
    ],
)
def test_a_list_may_be_in_any_language(cells, read_text):
    dataset = read_text(table(*cells), "d.csv", tags="t", tag_separator=",")
    assert (dataset.label_names, dataset.Y.tolist()) == (["a b", "c"], [[1, 1], [0, 1], [0, 0]])


@pytest.mark.parametrize(
    "tags", [["[new]", "[old]"], ["(1)", "drama (TV)"], [":(", ":)"], ["100", "101"], ["f(x)", "g"]]
)
@pytest.mark.filterwarnings("error")
def test_a_name_with_brackets_stays_a_name(tags, read_text):
    assert read_text(table(*tags), "d.csv", tags="t", tag_separator="|").label_names == tags


@pytest.mark.parametrize(
    "cell",
    [
        "[{'id': 1, 'name': 'a'}]",
        '{"name": "a"}',
        '[["a", 1]]',
        "['a', 'b",
        "Bag(a, b)",
        "[0 1 ... 0]",
        "[1, 1, 0]",
        "{a=1, b=2}",
        '["a";"b"]',
        r"[\"a\"]",
        "[Tag(name='a')]",
        r'["\u00"]',
        r'c("\x")',
    ],
)
def test_no_fragment_becomes_a_label(cell, read_text):
    with pytest.raises(ValueError, match=r"d\.csv, line 3: column 't' holds"):
        read_text(table("[0, 1]", cell), "d.csv", tags="t", tag_separator=",")


def test_numbers_in_a_list_keep_their_leading_zeros(read_text):
    assert read_text(table("c(01, 02)", "List(03)"), "d.csv", tags="t").label_names == ["01", "02", "03"]


@pytest.mark.parametrize(
    "cells",
    [("c(1, 3)", "1:3", "2"), ("2", "1:3"), ("2:4", "1:3"), ("2|5", "1:3|5"), ("1:3", "NULL"), ("2", "3:1")],
)
def test_a_range_of_r_is_not_taken_for_a_tag(cells, read_text):
    with pytest.raises(ValueError, match=r"line [23]: column 't' holds '[123]:[134].*a range of R.*tag_separator="):
        read_text(table(*cells), "d.csv", tags="t")


def test_quotes_are_text_only_where_they_would_break_whole_lines_or_by_the_option(read_text):
    def texts(content, **options):
        return read_text(content, "d.tsv", labels=-1, **options).categories["x"]

    assert texts('x\ta\n"say ""hi"""\t1\n"two\nlines"\t0\n') == ['say "hi"', "two\nlines"]
    assert texts('x\ta\n"hi"\t1\n', quoting=False) == ['"hi"']
    assert texts('x\ta\n"b\t1\nc"\t0\n', quoting=True) == ["b\t1\nc"]
    assert texts('x\ta\n"b\t1\nc"\t0\n') == ['"b', 'c"']


ROWS = "n,x,t\np,1,a|b\nq,2,a\n{}r,3.5,b\ns,4,b\n{}"


@pytest.mark.parametrize(
    ("middle", "end"),
    [
        ("", "Total,10.5,\n"),
        ("", "Summe:,10.5,\nAverage,2.625,\n"),
        ("North Total,3,\n", "Subtotal,7.5,\nGrand Total,10.5,\n"),
    ],
)
def test_totals_that_add_up_are_left_out(middle, end, read_text):
    with pytest.warns(UserWarning, match="holds the totals"):
        assert read_text(ROWS.format(middle, end), "d.csv", tags="t").X[:, 1].tolist() == [1, 2, 3.5, 4]


@pytest.mark.parametrize(("middle", "end"), [("", "Total,9,\n"), ("Subtotal,9,a\n", ""), ("", ",10.5,\n")])
def test_a_row_that_may_be_a_total_is_refused_until_its_column_is_called_nominal(middle, end, read_text):
    with pytest.raises(ValueError, match=r"line [46]: the row .* totals.*nominal="):
        read_text(ROWS.format(middle, end), "d.csv", tags="t")
    assert read_text(ROWS.format(middle, end), "d.csv", tags="t", nominal=["n"]).n_samples == 5


@pytest.mark.filterwarnings("error")
def test_a_value_with_the_name_of_a_total_is_a_value(read_text):
    assert read_text(ROWS.format("Total,9,a\n", "Average,2,a\n"), "d.csv", tags="t").n_samples == 6


@pytest.mark.parametrize(
    "text",
    [
        ARFF("{-1,1}", "1,-1,5\n-1,1,6\n"),
        ARFF("{1,-1}", "{1 -1,2 5}\n{0 -1}\n"),
        ARFF("numeric", "+1,-1.0,5\n-1,1,6\n"),
        ARFF("{0,1}", "{0 1}, {0.5}\n0,1,6 {2} % why\n"),
        ARFF("{0,1}", "1,0,5\n0,1,6\n")
        .replace("numeric", "real[0,9]")
        .replace("@data", "@inputs x\n@output a,b\n@data"),
        "@relation r\n@attribute x real\n@attribute c hierarchical a,b\n@data\n{1 a}\n{0 2,1 b}\n",
    ],
)
@pytest.mark.filterwarnings("ignore:.*weights are ignored")
def test_arff_may_have_signs_weights_or_the_form_of_keel_or_clus(text, read_text):
    dataset = read_text(text, "d.arff")
    assert (dataset.label_names, dataset.Y.tolist(), dataset.n_features) == (["a", "b"], [[1, 0], [0, 1]], 1)


def test_a_class_in_a_graph_of_clus_implies_all_its_ancestors(read_text):
    dataset = read_text("@relation r\n@attribute c hierarchical root/a,root/b,a/c,b/c\n@data\nc\nb\n", "d.arff")
    assert (dataset.label_names, dataset.Y.tolist()) == (["a", "b", "c"], [[1, 1, 1], [0, 1, 0]])
    assert dataset.label_parents == {"c": ("a", "b")}


@pytest.mark.parametrize("text", ["a,b,x\n1,0,5\n-1,1,6\n", ARFF("real", "1,0,5\n-1,1,6\n"), ARFF("real", "{0 -1}\n")])
def test_labels_of_three_values_are_refused(text, read_text):
    with pytest.raises(ValueError, match=r"line \d: label 'a' has the value '-1'.*all three"):
        read_text(text, "d", labels=2)


@pytest.mark.parametrize("text", ["a,b,x\n1,NA,5\n0,1,6\n", ARFF("{0,1}", "1,?,5\n0,1,6\n")])
def test_a_missing_label_is_zero_or_costs_its_row_only_by_the_option(text, read_text):
    with pytest.raises(ValueError, match=r"label 'b' has a missing value.*missing_labels="):
        read_text(text, "d", labels=2)
    assert read_text(text, "d", labels=2, missing_labels="zero").Y.tolist() == [[1, 0], [0, 1]]
    assert read_text(text, "d", labels=2, missing_labels="drop").X.tolist() == [[6]]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("variables", "options"),
    [
        ({"X": sparse.csc_matrix(X), "Y": sparse.csc_matrix(Y), "note": "text"}, {}),
        ({"features": X.T, "labels": Y.T.astype(bool)}, {}),
        (
            {"train_data": X[:4].T[:, :3].T, "train_target": Y[:3].T, "test_data": X[3:], "test_target": Y[3:].T},
            {"split": "train"},
        ),
        ({"q": 2 * Y - 1, "p": X}, {}),
        ({"data": X, "q": Y, "r": 1 - Y}, {"labels": ["q"]}),
    ],
)
def test_matlab_matrices_are_found_by_name_and_turned_to_fit(variables, options, read_text):
    dataset = read_text(saved(savemat, variables, do_compression=True), "d.mat", **options)
    n_rows = 3 if "split" in options else 5
    assert (sparse.csr_matrix(dataset.X).toarray().tolist(), dataset.Y.tolist()) == (
        X[:n_rows].tolist(),
        Y[:n_rows].tolist(),
    )


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("format", ["jsonl", "parquet", "xlsx"])
def test_a_typed_table_reads_as_its_csv_does_under_any_name(format, read_text, assert_same, tmp_path):
    frame = pd.DataFrame({"x": [0.1, None, 1e-9], "kind": ["é", "b,c", None], "a": [True, False, True], "b": [0, 1, 1]})
    save = {
        "jsonl": lambda file: frame.to_json(file, orient="records", lines=True),
        "parquet": frame.set_axis([7, 2, 9]).to_parquet,
        "xlsx": lambda file: frame.to_excel(file, index=False, startrow=2, startcol=1),
    }[format]
    expected = read_text(frame.to_csv(index=False), "d.csv", labels=-2)
    for content in (saved(save), gzip.compress(saved(save))):
        assert_same(read_text(content, "data", labels=-2), expected)
    assert read_inputs(tmp_path / "data", labels=-2).feature_names == ["x", "kind"]
    with pytest.raises(ValueError, match=r"damaged|line 3: expected one JSON object"):
        read_text(saved(save)[:-9], "data", labels=-2)


def test_a_list_of_numbers_in_json_lines_is_an_input_for_each_place(read_text):
    dataset = read_text('{"e": [1, 2.5], "t": ["a"]}\n\n{"t": [], "e": [3, 4]}\n', "d.json", tags="t")
    assert (dataset.feature_names, dataset.X.tolist()) == (["e[0]", "e[1]"], [[1, 2.5], [3, 4]])


def workbook(*rows, edit=lambda xml: xml):
    book, edited = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    with zipfile.ZipFile(io.BytesIO(saved(book.save))) as old, zipfile.ZipFile(edited, "w") as new:
        for name in old.namelist():
            new.writestr(name, edit(old.read(name)))
    return edited.getvalue()


@pytest.mark.parametrize(
    ("cell", "words"), [("=1+1", "column A has a formula with no saved value"), ("#DIV/0!", "A2 gives an error")]
)
def test_a_formula_with_no_value_is_refused(cell, words, read_text):
    with pytest.raises(ValueError, match=words):
        read_text(workbook(["x", "a"], [cell, 1], [3, 0]), "d.xlsx", labels=-1)


def test_a_workbook_names_its_other_sheets_and_a_far_cell_is_past_the_limit(read_text):
    book = openpyxl.Workbook()
    for row in (["x", "a"], ["#N/A", 1], [3, 0]):
        book.active.append(row)
    book.create_sheet("more").append(["=1+1", 1])
    with pytest.warns(UserWarning, match="to read 'more'"):
        np.testing.assert_array_equal(read_text(saved(book.save), "d.xlsx", labels=-1).X, [[np.nan], [3]])
    book.active["XFD1048576"] = 1
    with pytest.raises(ValueError, match="cells are past the limit"):
        read_text(saved(book.save), "d.xlsx", labels=-1)


def test_a_formula_gives_its_saved_number_or_empty_text(read_text):
    def compute(xml):
        xml = re.sub(rb"1\+1</f>(<v ?/>|<v></v>)", b"1+1</f><v>2</v>", xml)
        return xml.replace(b'<c r="B3">', b'<c r="B3" t="str">')

    content = workbook(["x", "t"], ["=1+1", "a|b"], [3, '=""'], edit=compute)
    assert read_text(content, "d.xlsx", tags="t").X.tolist() == [[2], [3]]


def test_a_cell_that_is_merged_downwards_belongs_to_each_of_its_rows(read_text):
    book = openpyxl.Workbook()
    for row in (["Title"], ["x", "y", "t"], [1, 5, "a"], [2, 6], [3, 7, "a|b"]):
        book.active.append(row)
    book.active.merge_cells("A1:C1")
    book.active.merge_cells("C3:C4")
    assert read_text(saved(book.save), "d.xlsx", tags="t").Y.tolist() == [[1, 0], [1, 0], [1, 1]]


def test_a_cell_of_data_that_is_merged_sideways_belongs_to_each_of_its_columns(read_text):
    book = openpyxl.Workbook()
    for row in (["Title"], ["x", "y", "a", "b"], [1, 5, 0, 1], [2.5, None, 1], [3, 7], [4, 8, 1, 0]):
        book.active.append(row)
    for cells in ("A1:D1", "A4:B4", "C4:D5"):
        book.active.merge_cells(cells)
    dataset = read_text(saved(book.save), "d.xlsx", labels=-2)
    assert dataset.X.tolist() == [[1, 5], [2.5, 2.5], [3, 7], [4, 8]]
    assert dataset.Y.tolist() == [[0, 1], [1, 1], [1, 1], [1, 0]]


def test_the_index_of_a_parquet_file_comes_first_as_in_csv(read_text):
    frame = pd.DataFrame({"x": [0.5, 1.5], "a": [1, 0], "b": [0, 1], "fold": [0, 1]}).set_index(["fold", "x"])
    dataset = read_text(saved(frame.to_parquet), "d.parquet", labels=-2)
    assert (dataset.feature_names, dataset.label_names) == (["fold", "x"], ["a", "b"])


@pytest.mark.parametrize("labels", [-1, -2, 2])
def test_labels_never_take_a_part_of_a_list(labels, read_text):
    text = '{"x": 1, "t": [1, 0, 1]}\n{"x": 0, "t": [0, 1, 0]}\n'
    with pytest.raises(ValueError, match="column 't' holds lists; to read its labels, name it in tags="):
        read_text(text, "d.jsonl", labels=labels)
    assert read_text(text, "d.jsonl", labels=-3).Y.tolist() == [[1, 0, 1], [0, 1, 0]]


def test_a_key_that_the_first_line_lacks_displaces_no_label(read_text):
    assert read_text('{"a": 1, "b": 0}\n{"x": 1, "a": 0, "b": 1}\n', "d.jsonl", labels=-2).label_names == ["a", "b"]
    with pytest.raises(ValueError, match="no line has all the keys"):
        read_text('{"x": 2, "a": 1}\n{"y": 1, "a": 0}\n', "d.jsonl", labels=-1, missing_labels="zero")


@pytest.mark.parametrize(
    ("cells", "words"),
    [
        (np.eye(1200, dtype=int)[:2], "line 2: .* cannot be read"),
        (np.eye(1200)[:2], "line 2: .* cannot be read"),
        (["[[1 0 0]]", "[[0 1 1]]"], "line 2: .* cannot be read"),
        (["[0.0, 1.0, 1.0]", "[1.0, 0.0, nan]"], "line 3: .* a missing value"),
        (["[null, 1, 0]", "[1, 0, null]"], "line 2: .* a missing value"),
    ],
)
def test_a_vector_that_has_lost_a_value_is_refused(cells, words, read_text):
    with pytest.raises(ValueError, match=words):
        read_text(table(*cells), "d.csv", tags="t")


def test_the_row_names_of_r_are_named_as_a_cause(read_text):
    with pytest.raises(ValueError, match=r"row\.names=FALSE"):
        read_text('"x"\t"a"\n"1"\t0.5\tTRUE\n"2"\t1.5\tFALSE\n', "d.tsv", labels=["a"])


def test_vectors_of_two_lengths_are_no_pair(tmp_path):
    (tmp_path / "a").write_text(table([1, 0, 0]))
    (tmp_path / "b").write_text(table([1, 0, 0, 1]))
    with pytest.raises(ValueError, match="must have the same columns, and only one has '3'"):
        read_together([tmp_path / "a", tmp_path / "b"], tags="t")


def test_a_workbook_past_the_limit_is_refused_unopened(read_text, monkeypatch):
    monkeypatch.setattr("deap_mlgen.datasets._file.FREE_UNPACKED_BYTES", 1 << 20)
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", b" " * (2 << 20))
    with pytest.raises(ValueError, match="more than the limit"):
        read_text(file.getvalue(), "d.xlsx", labels=-1)


def test_a_missing_extra_gives_the_command_that_installs_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "python_calamine", None)
    with pytest.raises(ValueError, match=r'pip install "deap-mlgen\[excel\]"'):
        read_dataset(PUBLISHED / "workbook_a.xlsx", labels=-1)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (pickle.dumps([1]), "a pickle"),
        (b"MATLAB 7.3 MAT-file", "-v7"),
        (gzip.compress(b"X\n\0\0\0\3"), "an R data file"),
        ('[{"x": 1, "a": 1},\n{"x": 2, "a": 0}]', "a JSON document"),
        ("<!DOCTYPE html>\n<p>a,1", "an HTML page"),
        ("__label__a __label__b some text\n", "fastText"),
        ("version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
    ],
)
def test_a_format_that_is_not_read_is_named(content, words, read_text):
    with pytest.raises(ValueError, match=f"expected a dataset, found .*{words}"):
        read_text(content, "d.csv", labels=-1)


@pytest.mark.parametrize(
    ("labels", "details", "name", "words"),
    [
        ([[1]], {}, "d.arff", "MULAN will refuse a file with fewer than two labels"),
        (
            [[0, 1]],
            {"label_parents": {"y1": "y0"}},
            "d.arff",
            "MULAN will refuse a row that has a label and not its parent",
        ),
        ([[1, 0]], {}, "d.svm", "LibMultiLabel will refuse .* comment"),
    ],
)
@pytest.mark.parametrize("is_sparse", [False, True])
def test_a_file_that_its_own_tool_refuses_is_written_with_a_warning(labels, details, name, words, is_sparse, tmp_path):
    with pytest.warns(UserWarning, match=words):
        write_dataset(Dataset([[1]], labels, **details, sparse_labels=is_sparse), tmp_path / name)
    assert read_dataset(tmp_path / name).Y.tolist() == labels
