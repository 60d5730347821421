import gzip
import warnings
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deap_mlgen.datasets import read_dataset, write_dataset

INPUTS = Path(__file__).parents[1] / "inputs"
HEADER = "@relation 'r: -C -1'\n@attribute x numeric\n@attribute c {p,q}\n@attribute y {0,1}\n@data\n"
XML = '<labels xmlns="http://mulan.sourceforge.net/labels"><label name="a"/></labels>'
TWO = "@relation r\n@attribute a {0,1}\n@attribute b {0,1}\n@data\n1,0\n"


def test_dense_sparse_and_spaced_rows_may_be_mixed(read_text):
    dataset = read_text(HEADER + "1.5,q,1\n{2 1, 0 3}\n2\tp\t0 % why\n,,\n'4',\"q\",0,{1}\n{1 q},{1.0}\n", "a.arff")
    assert dataset.X.toarray().tolist() == [[1.5, 1], [3, 0], [2, 0], [4, 1], [0, 1]]
    assert dataset.Y.ravel().tolist() == [1, 1, 0, 0, 0]


def test_sparse_rows_of_whole_numbers_follow_each_attributes_declaration(read_text):
    header = HEADER.replace("{p,q}", "{7,1,0}")
    dataset = read_text(header + "{0 7,1 0,2 1}\n{}\n{1 1,0 1,2 0}\n", "a.arff")
    assert (dataset.X.toarray().tolist(), dataset.Y.ravel().tolist()) == ([[7, 2], [0, 0], [1, 1]], [1, 0, 0])
    assert read_text(header + "{}\n", "a.arff").X.toarray().tolist() == [[0, 0]]
    with pytest.raises(ValueError, match=r"line 7: expected one of.*found '2'"):
        read_text(header + "{0 2}\n{1 2}\n{1 2}\n", "a.arff")


def test_a_sparse_row_that_omits_a_label_declared_1_0_has_it(read_text):
    dataset = read_text(HEADER.replace("{0,1}", "{1,0}") + "{}\n{2 0}\n{2 1}\n0,p,0\n", "a.arff")
    assert dataset.Y.ravel().tolist() == [1, 0, 1, 0]


def test_a_quoted_question_mark_is_text_and_escapes_are_undone(read_text):
    dataset = read_text(HEADER.replace("{p,q}", "string") + "0,'?',0\n0,?,0\n0,'a\\n\\%\\101\\\\',0\n", "a.arff")
    assert dataset.categories == {"c": ["?", "a\n%A\\"]}
    np.testing.assert_array_equal(dataset.X[:, 1], [0, np.nan, 1])


def test_an_omitted_string_is_empty_and_not_another_rows_text(read_text):
    dataset = read_text(HEADER.replace("{p,q}", "string") + "{1 hello}\n{}\n", "a.arff")
    assert [dataset.categories["c"][int(code)] for code in dataset.X.toarray()[:, 1]] == ["hello", ""]


@pytest.mark.parametrize(
    ("pattern", "text", "moment"),
    [
        ("", "2001-04-03T12:12:12", (2001, 4, 3, 12, 12, 12)),
        ('"yyyy-MM-dd HH:mm:ss.SSS"', '"1961-04-03 12:12:12.050"', (1961, 4, 3, 12, 12, 12, 50_000)),
        ("yyyyMMddHHmm", "202402290705", (2024, 2, 29, 7, 5)),
        ("'EEE, d MMM yy h:mm a'", "'Wed, 4 Jul 01 12:08 AM'", (2001, 7, 4, 0, 8)),
        ("\"yyyy-MM-dd'T'HH:mmZ\"", "2020-01-01T00:30-0130", (2020, 1, 1, 2, 0)),
    ],
)
def test_a_date_is_milliseconds_in_utc_and_keeps_its_pattern(pattern, text, moment, read_text, tmp_path):
    dataset = read_text(HEADER.replace("numeric", f"DATE {pattern}") + f"{text},p,1\n", "a.arff")
    assert dataset.X[0, 0] == round(1000 * datetime(*moment, tzinfo=UTC).timestamp())
    write_dataset(dataset, tmp_path / "b.arff")
    again = read_dataset(tmp_path / "b.arff")
    assert (again.X[0, 0], again.date_formats) == (dataset.X[0, 0], dataset.date_formats)


@pytest.mark.parametrize(
    ("row", "words"),
    [
        ("1,p", "expected 3 values.*found 2"),
        ("1,p,1,0", "expected 3 values.*found 4"),
        ("1,,1", "expected one of 'p, q'.*found ''"),
        ("1_0,p,1", "expected a number.*'x', found '1_0'"),
        ("1,P,1", "expected one of 'p, q'.*found 'P'"),
        ("1,p,2", "label 'y' has the value '2'"),
        ("1,'p,1", "expected a closing quote"),
        ("{3 1}", "expected an index from 0 to 2, found 3"),
        ("{0 1,0 2}", "expected each index once, found one of them twice"),
        ("{0 1,2}", "expected an index and a value"),
        ("{-1 1}", "expected an index and a value"),
        ("{0 1", "and then }"),
    ],
)
def test_a_malformed_row_gets_the_file_the_line_and_what_was_expected(row, words, read_text):
    with pytest.raises(ValueError, match=f"a.arff, line 8: .*{words}"):
        read_text(f"{HEADER}1,p,1\n\n{row}\n1,p,1\n", "a.arff")


def test_line_numbers_stay_right_far_into_a_file(read_text):
    with pytest.raises(ValueError, match="line 100006: "):
        read_text(HEADER + "1.25,p,1\n" * 100_000 + "oops,p,1\n", "a.arff")


@pytest.mark.parametrize(
    ("declaration", "words"),
    [
        ("c relational", "relational"),
        ("x real", "expected a new name, found 'x', as on line 2"),
        ("my c {p,q}", "a name with spaces needs quotes"),
        ("c {p,p}", "'p' more than once"),
        ("c {p,q", "to end in }"),
        ("c date ww", "expected a date pattern"),
        ("c", "expected a name and a type"),
    ],
)
def test_a_malformed_declaration_gets_its_line(declaration, words, read_text):
    with pytest.raises(ValueError, match=f"a.arff, line 3: .*{words}"):
        read_text(HEADER.replace("c {p,q}", declaration), "a.arff")


@pytest.mark.parametrize("name", ["d.arff", "d.arff.gz", "d-train.arff", "d_test.ARFF", "d-fold3-train.arff.gz"])
def test_the_xml_file_is_found_beside_any_part_of_a_dataset(name, tmp_path, read_text):
    (tmp_path / "d.xml").write_text(XML)
    assert read_text(gzip.compress(TWO.encode()) if name.endswith("gz") else TWO, name).label_names == ["a"]


def test_the_xml_file_of_another_dataset_is_not_taken(tmp_path, read_text):
    (tmp_path / "d.xml").write_text(XML)
    with pytest.raises(ValueError, match="cannot tell which attributes are labels"):
        read_text(TWO, "d-other.arff")


def test_the_caller_beats_the_xml_file_which_beats_the_relation(tmp_path, read_text):
    (tmp_path / "d.xml").write_text(XML)
    text = TWO.replace("@relation r", "@relation 'r: -C -1'")
    found = [read_text(text, "d.arff", **given).label_names for given in ({"labels": 2}, {}, {"format": "meka"})]
    assert found == [["a", "b"], ["a"], ["b"]]


def test_nested_labels_stay_nested_when_rewritten(tmp_path):
    write_dataset(read_dataset(INPUTS / "mulan_tree-train.arff").take([0]), tmp_path / "a.arff")
    assert read_dataset(tmp_path / "a.arff").label_parents == {"tool/saw": "tool", "tool/saw/jig": "tool/saw"}


PIECES = [b"", *(bytes([byte]) for byte in b"{},'\"%\\?\n\r\t 09-@\0\xff"), b"@data\n", b" date ", b"9" * 30, b"{2}"]


@settings(max_examples=200)
@given(
    name=st.sampled_from(["sparse_defaults.arff", "nominal_id_missing.arff", "windows_utf8.arff", "loose_syntax.arff"]),
    edits=st.lists(st.tuples(st.integers(0, 999), st.integers(0, 9), st.sampled_from(PIECES)), min_size=1, max_size=3),
)
def test_a_damaged_file_is_read_or_gets_our_error(name, edits, tmp_path_factory):
    content, path = bytearray((INPUTS / name).read_bytes()), tmp_path_factory.getbasetemp() / "damaged.arff"
    for place, length, piece in edits:
        start = place % len(content)
        content[start : start + length] = piece
    path.write_bytes(content)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", UserWarning)
            outcome = read_dataset(path, labels=2 if name.startswith("sparse") else -2)
    except ValueError as error:
        outcome = str(error)
    assert outcome.startswith(str(path)) if isinstance(outcome, str) else outcome.n_labels == 2
