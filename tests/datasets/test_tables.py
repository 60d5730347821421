import shutil
from pathlib import Path

import numpy as np
import pytest

from deap_mlgen import Dataset
from deap_mlgen.datasets import read_dataset, write_dataset

SAMPLES = Path(__file__).parents[1] / "samples"
CLEAN = "größe,kind,a,b\n1234.5,tea,1,0\n-0.25,café,0,1\n,tea,1,1\n"
EXPECTED = Dataset(
    [[1234.5, 1], [-0.25, 0], [np.nan, 1]],
    [[1, 0], [0, 1], [1, 1]],
    feature_names=["größe", "kind"],
    label_names=["a", "b"],
    categories={"kind": ["café", "tea"]},
)
SAVED = {
    "clean": CLEAN,
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "thousands and decimal commas": CLEAN.replace(",", ";").replace(".", ",").replace("1234", "1.234"),
    "quoted thousands": CLEAN.replace("1234.5", '"1,234.5"'),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", " , "),
    "Excel's hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "a title": "Drinks\n\n" + CLEAN,
    "a padded title": "Drinks,,,\n,,,\n" + CLEAN,
    "a wide title": "Drinks, by size, 2024\n" + CLEAN,
    "comments": "# drinks, hot, and, cold\n# by size\n" + CLEAN,
    "joined files": CLEAN.replace("-0.25", "\ufeffgröße,kind,a,b\n-0.25"),
    "empty rows": CLEAN.replace("\n", "\n,,,\n \n"),
    "final commas": CLEAN.replace("\n", ",\n"),
    "a final comma in the header": CLEAN.replace("\n", ",\n", 1),
    "a final comma in one row": CLEAN.replace("0\n", "0,\n"),
    "a margin": "," + CLEAN.replace("\n", "\n,"),
    "NA": CLEAN.replace("\n,", "\nNA,"),
    "TRUE and FALSE": CLEAN.replace(",1", ",TRUE").replace(",0", ",FALSE"),
    "yes and no": CLEAN.replace(",1", ",yes").replace(",0", ",No"),
    "labels as floats": CLEAN.replace(",1", ",1.0").replace(",0", ",0E-01"),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("labels", [-2, ["b", "a"]])
@pytest.mark.parametrize("way", SAVED)
def test_a_table_as_people_save_it_reads_as_the_clean_one(way, labels, read_text, assert_same):
    assert_same(read_text(SAVED[way], "t.csv", labels=labels), EXPECTED)


@pytest.mark.parametrize(
    ("name", "encoding"), [("größe", "latin-1"), ("цена", "cp1251"), ("výška", "cp1250"), ("辛い", "shift-jis")]
)
def test_a_file_that_is_not_utf_8_is_refused_until_its_encoding_is_named(name, encoding, read_text):
    content = f"x,y\n{name},1\n".encode(encoding)
    with pytest.raises(ValueError, match=r"line 2: expected utf-8 text.*encoding= \(--encoding\)"):
        read_text(content, "t.csv", labels=-1)
    assert read_text(content, "t.csv", labels=-1, encoding=encoding).categories == {"x": [name]}


@pytest.mark.parametrize(
    ("text", "words", "settled", "inputs"),
    [
        ("x;y\n1,234;1\n5;0\n", "'1,234' may have a decimal mark.*decimal=", {"decimal": ","}, [1.234, 5]),
        ("x;y\n5;0\n1.234;1\n", "'1.234' may have a decimal mark.*decimal=", {"decimal": ","}, [5, 1234]),
        ('x,y\n"1,234",1\n5,0\n', "'1,234' may have.*decimal=", {"decimal": "."}, [1234, 5]),
        ("x,y\n1,1\n2,0\n3O,1\n", "line 4: expected a number.*'3O'.*nominal=", {"nominal": ["x"]}, [0, 1, 2]),
        ("x,y\n5%,1\n7%,0\n", "line 2: expected a number.*'5%'.*nominal=", {"nominal": ["x"]}, [0, 1]),
        ("7,1\n8,0\n", "line 1: .* names or a row.*header_line=", {"header_line": 0}, [7, 8]),
        ("red,yes\nblue,no\n", "line 1: .* names or a row.*header_line=", {"header_line": 0}, [1, 0]),
        ("0,1\n8,0\n", "line 1: .* names or a row.*header_line=", {"header_line": 1}, [8]),
        ("x,y\n-,1\n-,1\n--,1\n3.5,0\n", "line 2: expected a number, found '-'", {"nominal": ["x"]}, [0, 0, 1, 2]),
        ("x,y\n01/02/2024,1\n", "line 2: expected a date.*nominal=", {"nominal": ["x"]}, [0]),
        ('x,y\n"b,1\nc,0\nd",0\n', "line 2: a quote joins lines.*quoting=", {"quoting": False}, [0, 1, 2]),
        ("x:y\n8:0\n", "label 'x:y' has the value '8:0'", {"delimiter": ":"}, [8]),
    ],
)
def test_an_ambiguous_table_is_refused_until_an_option_settles_it(text, words, settled, inputs, read_text):
    with pytest.raises(ValueError, match=f"t.csv.*{words}"):
        read_text(text, "t.csv", labels=-1)
    assert read_text(text, "t.csv", labels=-1, **settled).X.ravel().tolist() == inputs


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('x,y\n"a\nb",1\nc,1,1\n', "line 4: expected 2 fields, as in the header, found 3"),
        ('x,y\n"a,1\nb,1\n', "line 2: expected a quoted cell to end"),
        ("x,y\n2,1\n3,\n", "line 3: label 'y' has a missing value"),
        ("y,y\n2,1\n", "distinct, got 'y' more than once"),
        ("x;z;y\n1,5;2.5;1\n", "expected one decimal mark"),
        ("x;y\n1,5;1\n2.5;1\n", "line .: expected a number.*decimal="),
    ],
)
def test_a_malformed_table_gets_the_line(text, words, read_text):
    with pytest.raises(ValueError, match=f"t.csv.*{words}"):
        read_text(text, "t.csv", labels=-1)


def test_labels_are_never_guessed(read_text):
    with pytest.raises(ValueError, match=r"labels= \(--labels\).*tags="):
        read_text(CLEAN, "t.csv")


def test_tags_may_be_lists_as_pandas_saves_them(read_text):
    dataset = read_text("x,t\n1,\"['b, c', 'a']\"\n2,[]\n", "t.csv", tags="t")
    assert (dataset.label_names, dataset.Y.tolist()) == (["a", "b, c"], [[1, 1], [0, 0]])


def test_formulas_stay_text_in_a_spreadsheet_and_numbers_are_not_escaped(tmp_path, assert_same):
    categories = {"@c": ["=1+1", "'=x", "'tis"], "n": ["-1", "2"]}
    X = [[-1.5, 0, 0], [np.nan, 1, 1], [0, 2, 0]]
    dataset = Dataset(X, [[1], [0], [1]], feature_names=["-x", "@c", "n"], label_names=["+y"], categories=categories)
    write_dataset(dataset, tmp_path / "t.csv")
    assert (tmp_path / "t.csv").read_text() == "'-x,'@c,n,'+y\n-1.5,'=1+1,-1,1\n,''=x,2,0\n0.0,'tis,-1,1\n"
    assert_same(read_dataset(tmp_path / "t.csv", labels=-1), dataset)


def test_texts_that_look_missing_or_numeric_survive_without_the_list_of_columns(tmp_path):
    texts = ["", " a", "007", "1", "2024-01-01", "?", "NA"]
    write_dataset(Dataset(np.c_[0:7], np.ones((7, 1)), categories={"x0": texts}), tmp_path / "t.csv")
    (tmp_path / "t.csv-columns.json").unlink()
    assert read_dataset(tmp_path / "t.csv", labels=-1).categories == {"x0": texts}


def test_the_list_of_columns_is_not_applied_to_an_edited_table(tmp_path, read_text):
    write_dataset(Dataset([[0], [1]], [[1], [0]], categories={"x0": ["30", "7"]}), tmp_path / "t.csv")
    with pytest.warns(UserWarning, match="has changed since"):
        assert read_text("x0,y0\n7,1\n", "t.csv", labels=-1).X.tolist() == [[7]]


@pytest.mark.filterwarnings("error")
def test_writing_over_a_table_replaces_its_list_of_columns(tmp_path):
    write_dataset(Dataset([[0]], [[1]], categories={"x0": ["7"]}), tmp_path / "t.csv")
    write_dataset(Dataset([[7]], [[1]]), tmp_path / "t.csv")
    assert read_dataset(tmp_path / "t.csv", labels=-1).X.tolist() == [[7]]


def test_a_list_of_columns_of_version_1_is_read_and_a_later_one_refused(tmp_path, read_text):
    notes = Path(shutil.copy(SAMPLES / "columns-v1.json", tmp_path / "t.csv-columns.json"))
    dataset = read_text("bed,y\n30,1\n", "t.csv", labels=-1)
    assert (dataset.categories, dataset.X.tolist()) == ({"bed": ["7", "30", "2"]}, [[1]])
    notes.write_text(notes.read_text().replace('"format_version": 1', '"format_version": 3'))
    with pytest.raises(ValueError, match="upgrade deap-mlgen"):
        read_dataset(tmp_path / "t.csv", labels=-1)
