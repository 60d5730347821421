import csv
import io

import pytest

from deap_mlgen._common.text import csv_line, escape_markdown, escape_terminal


def test_a_line_of_csv_reads_back_with_no_formula_in_it():
    cells = ["=1+1", " @x", "'-a", "'tis", "a\rb", 'c"\n', "d,e", -1.5, None, float("nan")]
    (row,) = csv.reader(io.StringIO(csv_line(cells), newline=""))
    assert row == ["'=1+1", "' @x", "''-a", "'tis", "a\rb", 'c"\n', "d,e", "-1.5", "", ""]


@pytest.mark.parametrize(
    ("text", "escaped"),
    [("a|b", r"a\|b"), ("<b>&", "&lt;b&gt;&amp;"), ("a\nb", r"a\\nb"), ("_a_b_ [c](d)", r"\_a_b\_ \[c\](d)")],
)
def test_markdown_shows_text_as_it_is(text, escaped):
    assert escape_markdown(text) == escaped


def test_a_terminal_gets_letters_and_no_control_codes():
    assert escape_terminal("é\x1b[2J\x9b\u202e\r\n", keep="\n") == "é\\x1b[2J\\x9b\\u202e\\r\n"
