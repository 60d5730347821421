import pandas as pd
import pytest

from deap_mlgen.datasets import read_dataset, read_together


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
    with pytest.raises(ValueError, match="stores fractions as numbers"):
        read_dataset(path, labels=-1, decimal=",")
    assert read_dataset(path, labels=-1).X.ravel().tolist() == [1.125, 2.375]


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
    with pytest.raises(ValueError, match="zero_based="):
        read_together([first, second])
    assert read_together([first, second], zero_based=True)[1].X.toarray().tolist() == [[0, 8, 0], [0, 0, 9]]


def test_an_unknown_option_is_blamed_on_read_together():
    with pytest.raises((TypeError, ValueError), match="read_together"):
        read_together(["absent.csv"], lables=1)
