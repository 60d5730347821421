"""Files that invite a guess. Each is read rightly, or is refused with the option that settles it."""

import os
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.io import savemat

from deap_mlgen import Dataset
from deap_mlgen.datasets import read_dataset, write_dataset

pytestmark = pytest.mark.filterwarnings("error")
SAMPLES = Path(__file__).parents[1] / "samples"
XML = '<labels><!-- by us --><label name="a"/><label name="b"/></labels>'
ARFF = "@relation '{}'\n@attribute a {{0,1}}\n@attribute b {{0,1}}\n@attribute c {{0,1}}\n@data\n1,0,1\n".format


def tagged(*cells):
    return pd.DataFrame({"x": np.arange(len(cells)) + 0.5, "t": cells}).to_csv(index=False)


def labelsets(dataset):
    return [[dataset.label_names[label] for label in np.flatnonzero(row)] for row in dataset.Y]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (("NA", "EU|NA"), [["NA"], ["EU", "NA"]]),
        (("['NA']", 'c("EU", NA)'), [["NA"], ["EU"]]),
        (("Cancer (lung, liver),Flu", "Flu"), [["Cancer (lung, liver)", "Flu"], ["Flu"]]),
        (("A (b (c), d)|E [f; g]", "E [f; g]"), [["A (b (c), d)", "E [f; g]"], ["E [f; g]"]]),
        (("[250.10]", "[250.1]", "[250.1, 401.9]"), [["250.10"], ["250.1"], ["250.1", "401.9"]]),
        (("250.10;250.1", "1e3"), [["250.1", "250.10"], ["1e3"]]),
        (("['a', ' b']", "['b']"), [["a", "b"], ["b"]]),
        (("08:30|09:45", "it's"), [["08:30", "09:45"], ["it's"]]),
    ],
)
def test_tags_keep_their_spelling_and_their_brackets(cells, expected, read_text):
    assert labelsets(read_text(tagged(*cells), "d.csv", tags="t")) == expected


@pytest.mark.parametrize(
    ("cells", "words", "settled", "expected"),
    [
        (("NA", "a|b"), "line 2: .*'NA'.*missing_labels=", {"missing_labels": "zero"}, [[], ["a", "b"]]),
        (("a|b", "null"), "line 3: .*'null'.*missing_labels=", {"missing_labels": "drop"}, [["a", "b"]]),
        (("a b", "b"), "no row has two tags.*tag_separator=.*long form", {"tag_separator": " "}, [["a", "b"], ["b"]]),
        (("a", "b"), "no row has two tags", {"tag_separator": "|"}, [["a"], ["b"]]),
        (("16:9", "4:3"), "range of R.*tag_separator=", {"tag_separator": "|"}, [["16:9"], ["4:3"]]),
        (("[0, 1, 1]", ""), "line 3: .*0/1 vectors.*missing_labels=", {"missing_labels": "drop"}, [["1", "2"]]),
    ],
)
def test_doubtful_tags_are_refused_until_an_option_settles_them(cells, words, settled, expected, read_text):
    with pytest.raises(ValueError, match=words):
        read_text(tagged(*cells), "d.csv", tags="t")
    assert labelsets(read_text(tagged(*cells), "d.csv", tags="t", **settled)) == expected


@pytest.mark.parametrize(
    ("cells", "words"),
    [
        (("[0.9, 0.1, 0.2]", "[0.3, 0.8, 1e-05]"), "scores"),
        (("0.9|0.1", "0.3|0.8"), "scores"),
        (("[2.5 -1.25]", "[3.5 4.5]"), "scores"),
        (("[0.9, 0.1]", "[0.3]"), "scores"),
        (('"Smith, J",Lee', "Lee"), "cannot be read"),
        (("[0, 1]", "[0, 1]"), "tags or a vector"),
        (("a, b", "[c, d"), "cannot be read"),
    ],
)
def test_scores_and_broken_lists_are_no_tags(cells, words, read_text):
    with pytest.raises(ValueError, match=words):
        read_text(tagged(*cells), "d.csv", tags="t")


def test_a_table_in_long_form_is_refused_even_with_a_separator(read_text):
    text = "item,kind,t\np,F,a\np,C,b\nq,F,a\nr,F,b\nr,C,c\n"
    with pytest.raises(ValueError, match=r"long form.*groups="):
        read_text(text, "d.csv", tags="t", tag_separator="|")
    assert read_text(text, "d.csv", tags="t", tag_separator="|", groups="item").groups.tolist() == list("ppqrr")


@pytest.mark.parametrize("cells", [["01234", "1234"], ["01", "1"], ["9007199254740992", "9007199254740993"]])
def test_codes_that_a_number_would_merge_are_text(cells, read_text):
    assert read_text("x,a\n{},1\n{},0\n".format(*cells), "d.csv", labels=-1).categories == {"x": cells}


def test_months_with_a_leading_zero_are_numbers(read_text):
    assert read_text("x,a\n01,1\n12,0\n", "d.csv", labels=-1).X.tolist() == [[1], [12]]


def test_json_keeps_numbers_beside_the_na_of_r_and_the_spelling_of_tags(read_text):
    text = '{"x": 1.234, "zip": "7", "t": [250.10]}\n{"x": "NA", "zip": "8", "t": [250.1]}\n'
    dataset = read_text(text, "d.jsonl", tags="t")
    np.testing.assert_array_equal(dataset.X[:, 0], [1.234, np.nan])
    assert (dataset.categories, dataset.label_names) == ({"zip": ["7", "8"]}, ["250.1", "250.10"])


def test_a_header_that_recurs_in_another_order_is_refused(read_text):
    with pytest.raises(ValueError, match="line 3: the header occurs again in another order"):
        read_text("text,t\nhi,a|b\nt,text\nb,ho\n", "d.csv", tags="t")


@pytest.mark.parametrize("late", ["", "NA", " 2.5 ", '"2.5"', "null"])
def test_a_long_table_is_read_exactly_with_its_lines_whatever_comes_late(late, read_text, monkeypatch):
    monkeypatch.setattr("deap_mlgen.datasets.table._delimited._BLOCK_BYTES", 999)
    values = np.random.default_rng(0).normal(size=300).tolist()
    text = "x,note,a\n\n" + "".join(f'{value},"p, ""q""",1\n' for value in values) + f"\n{late},r,0\n"
    dataset = read_text(text, "d.csv", labels=-1)
    np.testing.assert_array_equal(dataset.X[:, 0], [*values, 2.5 if "2" in late else np.nan])
    assert dataset.categories == {"note": ['p, "q"', "r"]}
    for row, words in (("1,r,2", "label 'a'"), ("x,r,1", "a number"), ('1,"r" s,1', "quoted cell"), ("1,1", "fields")):
        with pytest.raises(ValueError, match=f"line 305: .*{words}"):
            read_text(text + row, "d.csv", labels=-1)


def test_an_xml_file_and_a_relation_that_count_other_labels_are_refused(tmp_path, read_text):
    (tmp_path / "d.xml").write_text(XML)
    with pytest.raises(ValueError, match=r"d.xml names 2 labels, and the relation says -C 3; pass format="):
        read_text(ARFF("r: -C 3"), "d.arff")
    assert [read_text(ARFF("r: -C 3"), "d.arff", format=each).n_labels for each in ("mulan", "meka")] == [2, 3]
    assert read_text(ARFF("r: -C -2"), "d.arff").label_names == ["a", "b"]


def test_an_xml_file_that_other_files_rely_on_is_replaced_only_by_force(tmp_path, read_text):
    (tmp_path / "birds.xml").write_text(XML)
    train, other = read_text(ARFF("r"), "birds-train.arff"), Dataset([[1]], [[0, 1]])
    with pytest.raises(ValueError, match=r"birds\.xml does not describe these labels.*force="):
        write_dataset(other, tmp_path / "birds.arff")
    assert not (tmp_path / "birds.arff").exists()
    write_dataset(train, tmp_path / "birds.arff")
    assert (tmp_path / "birds.xml").read_text() == XML
    write_dataset(other, tmp_path / "birds.arff", force=True)
    assert read_dataset(tmp_path / "birds.arff").label_names == ["y0", "y1"]


@pytest.mark.parametrize("parents", [{"y1": "y0", "y2": ("y1", "y0")}, {"y2": "y0"}])
@pytest.mark.parametrize("format", ["mulan", "meka", "csv"])
def test_a_hierarchy_is_written_in_a_form_that_keeps_it(parents, format, tmp_path):
    write_dataset(Dataset([[0.5]], [[1, 1, 1]], label_parents=parents), tmp_path / "d", format=format)
    assert read_dataset(tmp_path / "d", labels=-3 if format == "csv" else None).label_parents == parents


def test_a_list_of_columns_of_version_2_gives_the_hierarchy(tmp_path, read_text):
    shutil.copy(SAMPLES / "columns-v2.json", tmp_path / "t.csv-columns.json")
    assert read_text("x0,y0,y1,y2\n0.5,1,1,1\n", "t.csv", labels=-3).label_parents == {"y2": ("y0", "y1")}


@pytest.mark.skipif("DEAP_MLGEN_DATA" not in os.environ, reason="DEAP_MLGEN_DATA does not name the real datasets")
def test_a_term_of_the_gene_ontology_keeps_all_its_parents():
    dataset = read_dataset(Path(os.environ["DEAP_MLGEN_DATA"], "clus/pheno_GO.train.arff.bz2"))
    assert dataset.label_parents["GO0003774"] == "GO0003674"
    graph = {child: above for child, above in dataset.label_parents.items() if isinstance(above, tuple)}
    column = dict(zip(dataset.label_names, dataset.Y.T, strict=True))
    assert len(graph) > 500
    assert all((column[child] <= column[parent]).all() for child, above in graph.items() for parent in above)


def test_a_large_sparse_matrix_of_truths_is_read_from_matlab(tmp_path):
    truths = sparse.eye(30_000, 20_000, dtype=bool, format="csc")
    savemat(tmp_path / "d.mat", {"X": truths, "Y": truths})
    dataset = read_dataset(tmp_path / "d.mat", sparse_labels=True)
    assert (dataset.X.shape, dataset.X.nnz, dataset.Y.nnz) == ((30_000, 20_000), 20_000, 20_000)


def test_a_vector_beside_a_cell_array_of_views_is_not_taken_for_the_inputs(tmp_path):
    views = np.empty(2, object)
    views[:] = np.ones((3, 2)), np.ones((3, 4))
    savemat(tmp_path / "d.mat", {"data": views, "target": np.eye(2, 3), "order": np.array([[3, 1, 2]])})
    with pytest.raises(ValueError, match="cell array of views"):
        read_dataset(tmp_path / "d.mat")


@pytest.mark.parametrize("mark", ["#", "%", "//"])
def test_comments_as_wide_as_the_header_are_skipped(mark, read_text):
    dataset = read_text(f"{mark} by us, today\n{mark} rows, 2\nx,y\n4,1\n5,0\n", "d.csv", labels=-1)
    assert (dataset.feature_names, dataset.X.tolist()) == (["x"], [[4], [5]])


def test_a_quoted_cell_of_two_lines_is_one_cell(read_text):
    assert read_text('x,text,y\n5,"Dear\nBob",1\n', "d.csv", labels=-1).categories == {"text": ["Dear\nBob"]}


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ("p,1,a|b\nq,2,a\n,3,\nr,4,b\n", "line 4: .* totals"),
        ("p,u,a|b\n# checked, by hand, twice\nr,v,b\n", "line 3: .* comment"),
        ("p,1,a|b\nq,2,a\n,3,a\nr,4,b\n", "line 4: .* totals"),
        ("p,1,a|b\n#q,2,a\nr,4,b\n", "line 3: .* comment"),
        ("p,1,a|b\nq,2,a\nSource: our survey,,\n", "line 4: .* comment"),
    ],
)
def test_an_unnamed_subtotal_or_a_comment_among_the_rows_is_refused(rows, words, read_text):
    with pytest.raises(ValueError, match=f"{words}.*'n' in nominal="):
        read_text(f"n,x,t\n{rows}", "d.csv", tags="t")
    assert read_text(f"n,x,t\n{rows}", "d.csv", tags="t", nominal=["n"]).n_samples == rows.count("\n")


@pytest.mark.parametrize("row", [",4,a", ",7,", "#N/A,3,a", "Note: it broke,3,a", "All,7,a"])
def test_a_row_that_only_resembles_a_subtotal_or_a_comment_is_data(row, read_text):
    assert read_text(f"n,x,t\np,1,a|b\nq,2,a\n{row}\nr,5,b\n", "d.csv", tags="t").n_samples == 4


def test_an_unnamed_subtotal_with_valid_labels_is_refused_among_whole_numbers(read_text):
    with pytest.raises(ValueError, match=r"line 4: .* totals"):
        read_text("id,x,a,b\n7,1.5,1,0\n8,2.5,0,1\n,4,1,1\n9,3,1,0\n", "d.csv", labels=-2)


@pytest.mark.parametrize("cells", [("so warm", "#sunny day", "too cold"), ("#ff0000", "#00ff00", "none")])
def test_hashtags_and_codes_are_no_comments(cells, read_text):
    assert read_text("n,t\n" + "".join(f"{cell},a|b\n" for cell in cells), "d.csv", tags="t").n_samples == 3


def test_a_header_that_is_repeated_in_another_case_is_left_out(read_text):
    dataset = read_text("name,tags\np,a|b\nName, TAGS\nq,a\n", "d.csv", tags="tags")
    assert labelsets(dataset) == [["a", "b"], ["a"]]


def test_a_table_in_long_form_is_refused_even_if_one_cell_has_two_tags(read_text):
    text = "item,x,t\np,1,a\np,{},b|c\nq,3,a\nr,4,b\nr,4,c\n"
    with pytest.raises(ValueError, match=r"long form.*groups="):
        read_text(text.format(1), "d.csv", tags="t")
    assert read_text(text.format(2), "d.csv", tags="t").n_samples == 5
    assert read_text("kind,t\nred,a\nred,b\nblue,a|b\nblue,a\n", "d.csv", tags="t").n_samples == 4


def test_a_total_is_named_in_the_first_column_of_text(read_text):
    with pytest.warns(UserWarning, match="'Total' holds the totals"):
        assert (
            read_text("u,v,w,n,a\n1.5,2.5,3.5,p,1\n2.5,1.5,4.5,q,0\n4,4,8,Total,1\n", "d.csv", labels=-1).n_samples == 2
        )


@pytest.mark.parametrize(
    ("pattern", "text", "milliseconds"),
    [
        ("ss.S", "01.5", 1005),
        ("ss.SSS", "01.50", 1050),
        ("ss.SSS", "01.500", 1500),
        ("ss:S", "01:7", 1007),
        ("ss,SXXX", "01,25-01:00", 3_601_025),
    ],
)
def test_javas_s_counts_milliseconds(pattern, text, milliseconds, read_text):
    header = f"@relation '-C 1'\n@attribute y {{0,1}}\n@attribute at date 'dd.MM.yyyy HH:mm:{pattern}'\n@data\n"
    assert read_text(f"{header}1,'01.01.1970 00:00:{text}'\n", "d.arff").X.tolist() == [[milliseconds]]


@pytest.mark.parametrize("option", [{"delimiter": ";"}, {"header_line": 2}, {"decimal": ","}])
def test_an_option_of_tables_is_refused_for_arff(option, read_text):
    with pytest.raises(ValueError, match=f"{next(iter(option))}=.* does not apply"):
        read_text(ARFF("-C 2"), "d.arff", **option)


def test_a_list_of_columns_in_another_format_is_refused(tmp_path, read_text):
    text = (SAMPLES / "columns-v2.json").read_text()
    (tmp_path / "t.csv-columns.json").write_text(text.replace("deap-mlgen columns", "deap-mlgen split"))
    with pytest.raises(ValueError, match=r"columns\.json: .*format"):
        read_text("x0,y0,y1,y2\n0.5,1,1,1\n", "t.csv", labels=-3)


def test_the_margin_of_a_pivot_table_is_left_out(read_text):
    with pytest.warns(UserWarning, match="'All' holds the totals"):
        assert read_text("n,x,t\np,1.5,a|b\nq,2,a\nAll,3.5,\n", "d.csv", tags="t").n_samples == 2


@pytest.mark.parametrize("cells", ["<0.1 <0.2 >9 2", "#DIV/0! #REF! #NAME? 2"])
def test_numbers_among_limits_or_a_spreadsheets_errors_do_not_become_text(cells, read_text):
    text = "x,a\n" + "".join(f"{cell},1\n" for cell in cells.split())
    with pytest.raises(ValueError, match=r"line 2: expected a number.*nominal="):
        read_text(text, "d.csv", labels=-1)
    assert read_text(text, "d.csv", labels=-1, nominal=["x"]).categories == {"x": sorted(cells.split())}


def test_tags_with_their_scores_are_refused(read_text):
    text = tagged("cat:0.9|dog:0.2", "cat:0.4")
    with pytest.raises(ValueError, match=r"line 2: .*score.*tag_separator="):
        read_text(text, "d.csv", tags="t")
    assert read_text(text, "d.csv", tags="t", tag_separator="|").n_labels == 3


def test_parquet_bytes_that_are_not_utf_8_need_their_encoding_or_are_excluded(tmp_path):
    path, names = tmp_path / "d.parquet", ["вес".encode("cp1251"), b"x"]
    pd.DataFrame({"name": names, "t": [["да".encode("cp1251")], []], "y": [1, 0]}).to_parquet(path)
    with pytest.raises(ValueError, match=r"column 'name' holds bytes.*encoding=.*exclude="):
        read_dataset(path, tags="t")
    dataset = read_dataset(path, tags="t", encoding="cp1251")
    assert (dataset.categories, dataset.label_names) == ({"name": ["x", "вес"]}, ["да"])
    assert read_dataset(path, labels=["y"], exclude=["name", "t"]).Y.tolist() == [[1], [0]]


def test_a_libsvm_file_of_the_first_release_needs_no_option_if_it_has_our_comment(read_text):
    dataset = read_text("1 1:1 2:0 # 2 inputs, 3 labels\n1 1:2 2:3\n", "d.libsvm")
    assert dataset.Y.tolist() == [[0, 1, 0]] * 2
    # That release wrote these very bytes both for an unused label 0 and for a fold whose labels count from 1.
    with pytest.raises(ValueError, match="first_label="):
        read_text("1 1:1 2:0\n1,2 1:2 2:3\n", "d.libsvm")


def test_a_table_from_savetxt_has_spaces_between_its_cells(tmp_path):
    np.savetxt(tmp_path / "d.txt", [[1.5, 1, 0], [2.5, 0, 1]], header="x a b")
    dataset = read_dataset(tmp_path / "d.txt", labels=-2)
    assert (dataset.X.tolist(), labelsets(dataset)) == ([[1.5], [2.5]], [["a"], ["b"]])


@pytest.mark.parametrize(("late", "kind"), [("3000000000", "numeric"), ("0123", "nominal"), ("9" * 17, "nominal")])
def test_a_long_or_padded_whole_number_that_comes_late_keeps_its_digits(late, kind, read_text):
    dataset = read_text("x,a\n" + "7,1\n" * 60 + f"{late},0\n", "d.csv", labels=-1)
    assert dataset.feature_kinds == [kind]
    assert late in dataset.categories.get("x", [f"{dataset.X[-1, 0]:.0f}"])
