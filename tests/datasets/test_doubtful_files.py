import pandas as pd
import pytest

from deap_mlgen import Dataset
from deap_mlgen.cli import main
from deap_mlgen.datasets import read_dataset, write_dataset


@pytest.mark.parametrize("cell", ["['7' '8']", "[7 8]", "('7', '8')", "{'8', '7'}", "[np.str_('7'), np.int64(8)]"])
def test_tags_may_be_any_collection_that_pandas_saves(cell, read_text):
    dataset = read_text(f'x,t\n1,"{cell}"\n2,set()\n', "d.csv", tags="t")
    assert (dataset.label_names, dataset.Y.tolist()) == (["7", "8"], [[1, 1], [0, 0]])


def test_a_missing_value_in_a_list_of_tags_is_no_label():
    assert Dataset.from_frame(pd.DataFrame({"t": [["a", None]]}), tags="t").label_names == ["a"]


@pytest.mark.parametrize(
    ("content", "name", "options", "words"),
    [
        ('x,t,a\n1.234,"1,2",1\n', "d.csv", {}, "'1.234' may have a decimal mark"),
        ("column 1,column 2\n1,1\n", "d.csv", {"header_line": 0}, "leave out header_line"),
        (b"PK\x03\x04", "d.xlsx", {}, "truncated or damaged"),
    ],
)
def test_a_refusal_names_its_cause(content, name, options, words, read_text):
    with pytest.raises(ValueError, match=words):
        read_text(content, name, labels=-1, **options)


def test_a_byte_order_mark_is_no_part_of_a_name_under_a_given_encoding(read_text):
    content = "\ufeffx,a\n1,1\n".encode("utf-16-le")
    assert read_text(content, "d.csv", labels=-1, encoding="utf-16-le").feature_names == ["x"]


def test_named_labels_find_the_header_under_a_wider_title(read_text):
    assert read_text("Drinks, by size, 2024\nx,a\n5,1\n", "d.csv", labels=["a"]).X.tolist() == [[5]]


def test_an_input_read_as_tags_does_not_gain_the_old_labels(tmp_path):
    write_dataset(Dataset([[0], [1]], [[1], [0]], categories={"x0": ["p", "q"]}), tmp_path / "d.csv")
    assert read_dataset(tmp_path / "d.csv", tags="x0", tag_separator="|").label_names == ["p", "q"]


def test_folds_keep_their_rows_under_the_header_line_of_their_source(tmp_path):
    (tmp_path / "d.csv").write_text("Title\n\nx,a\n" + "".join(f"{n + 2},{n % 2}\n" for n in range(8)))
    flags = ["--labels", "-1", "--header-line", "3", "--n-splits", "2", "--method", "random"]
    assert main(["split", str(tmp_path / "d.csv"), "--output", str(tmp_path), *flags]) == 0
    for header_line in (3, None):
        assert read_dataset(tmp_path / "fold1-test.csv", labels=-1, header_line=header_line).n_samples == 4


def test_a_row_that_holds_the_name_asked_for_is_not_taken_for_the_header(read_text):
    with pytest.raises(ValueError, match="the nearest is 'Tags'"):
        read_text("x,Tags\nu,tags\nv,a\n", "d.csv", tags="tags")
