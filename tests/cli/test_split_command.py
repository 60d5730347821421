import json
import re
from pathlib import Path

import numpy as np
import pytest

from deap_mlgen import Dataset
from deap_mlgen.cli import main
from deap_mlgen.datasets import read_dataset, write_dataset
from deap_mlgen.splitters import BalancedKFold

ROWS = np.arange(23)
# The first input is the row's number. The last label is on one row, and so is the last input.
DATASET = Dataset(
    np.column_stack([ROWS, ROWS / 7, ROWS == 4]),
    np.column_stack([ROWS % 2 == 0, ROWS % 3 == 0, ROWS == 5]),
    label_names=["even", "third", "lone"],
)


@pytest.fixture(autouse=True)
def _work_beside_a_dataset(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_dataset(DATASET, "data.arff")


def split(*flags, file="data.arff"):
    return main(["split", file, "--output", "out", *flags])


def contents():
    return {path.name: path.read_bytes() for path in Path("out").iterdir()}


def record():
    return json.loads(Path("out/split.json").read_text())


@pytest.mark.parametrize(
    ("file", "format", "labels"),
    [
        ("m.arff", "mulan", None),
        ("k.arff.bz2", "meka", None),
        ("c.csv.gz", "csv", -3),
        ("t.tsv", "tsv", -3),
        ("l.libsvm", "libsvm", None),
        ("x.txt", "xmc", None),
    ],
)
def test_each_file_holds_the_rows_that_the_record_lists_in_the_format_of_the_input(file, format, labels):
    write_dataset(DATASET, file, format=format)
    assert split("--n-splits", "3", "--seed", "1", *(["--labels", str(labels)] if labels else []), file=file) == 0
    assert (record()["data_format"], set(record()["files"])) == (format, set(contents()))
    expected = BalancedKFold(3, random_state=1).split(DATASET.X, DATASET.Y)
    for entry, parts in zip(record()["splits"], expected, strict=True):
        for part, rows in zip(("train", "test"), parts, strict=True):
            written = read_dataset(Path("out", entry[f"{part}_file"]), labels=labels, format=format)
            assert entry[f"{part}_rows"] == rows.tolist()
            np.testing.assert_array_equal(
                written.X.toarray() if format in ("libsvm", "xmc") else written.X, DATASET.X[rows]
            )
            np.testing.assert_array_equal(written.Y, DATASET.Y[rows])


def test_folds_of_a_table_keep_the_labels_and_codes_that_their_rows_lack():
    rows = "".join(f"{row},{'red' if row else 'blue'},{'b|c' if row else 'a'}\n" for row in range(6))
    Path("tagged.csv").write_text("x,colour,tags\n" + rows)
    assert split("--n-splits", "2", "--tags", "tags", "--tag-separator", "|", file="tagged.csv") == 0
    whole = read_dataset("tagged.csv", tags="tags", tag_separator="|")
    for entry in record()["splits"]:
        written = read_dataset(Path("out", entry["test_file"]), tags="tags", tag_separator="|")
        np.testing.assert_array_equal(written.X, whole.X[entry["test_rows"]])
        np.testing.assert_array_equal(written.Y, whole.Y[entry["test_rows"]])
    assert split("--test-size", "2", "--force") == 0
    assert set(contents()) == set(record()["files"])


def test_the_report_stands_beside_that_of_random_folds_and_names_what_is_rare(capsys):
    assert split("--n-splits", "4", "--seed", "0") == 0
    printed = capsys.readouterr().out
    assert printed.split()[:2] == ["balanced", "random"]
    assert re.search(r"test rows +5 or 6 +5 or 6\n", printed)
    assert re.search(rf"no positive row +3 +{record()['random_report']['empty_pairs']}\n", printed)
    assert (
        "on one row only: 1\nRows with no label: 6\nLabels too rare to expect a row in each test part: 1 (lone)\n"
        in printed
    )
    baseline = record()["random_report"]
    assert split("--n-splits", "4", "--seed", "0", "--method", "random", "--force") == 0
    assert record()["report"] == baseline


def test_a_drawn_seed_is_reported_and_repeats_the_split(capsys):
    assert split() == 0
    seed, first = re.search(r"Seed (\d+)", capsys.readouterr().out)[1], contents()
    assert split("--seed", seed, "--force", "--json") == 0
    assert contents() == first
    assert json.loads(capsys.readouterr().out) == record()


def test_a_stored_record_of_version_1_lists_the_folds_that_force_may_replace():
    stored = json.loads((Path(__file__).parents[1] / "samples/split-v1.json").read_text())
    Path("out").mkdir()
    for name in stored["files"]:
        Path("out", name).write_text(json.dumps(stored))
    assert split("--test-size", "2", "--force") == 0
    assert (set(contents()), record().keys()) == (set(record()["files"]), stored.keys())


@pytest.mark.parametrize("flags", [("--n-splits", "3"), ("--test-size", "0.3", "--method", "random")])
def test_each_group_stays_in_one_file_and_the_files_keep_its_column_and_the_row_numbers(flags, capsys):
    lines = [f"{row},p{row // 3},{row % 2}" for row in range(30)]
    Path("d.csv").write_text("\n".join(["id,patient,a", *lines]))
    assert split(*flags, "--labels", "-1", "--groups", "patient", file="d.csv") == 0
    assert re.search("groups that are divided +0", capsys.readouterr().out)
    assert record()["settings"]["groups"] == "patient"
    for entry in record()["splits"]:
        train, test = (Path("out", entry[f"{part}_file"]).read_text().split()[1:] for part in ("train", "test"))
        assert sorted(train + test) == sorted(lines)
        assert {line.split(",")[1] for line in train}.isdisjoint(line.split(",")[1] for line in test)


@pytest.mark.parametrize(("size", "n_test"), [("7", 7), ("0.25", 6)])
def test_a_holdout_takes_a_count_or_a_share(size, n_test):
    assert split("--test-size", size) == 0
    assert [read_dataset(f"out/holdout-{part}.arff").n_samples for part in ("train", "test")] == [23 - n_test, n_test]


def test_only_force_replaces_an_earlier_split_and_then_none_of_its_folds_is_left(capsys):
    assert split("--n-splits", "10") == 0
    Path("out/notes.txt").write_text("mine")
    before = contents()
    assert (split("--n-splits", "2"), contents()) == (2, before)
    assert "--force" in capsys.readouterr().err
    assert split("--n-splits", "2", "--force") == 0
    folds = {f"fold{n}-{part}.{suffix}" for n in (1, 2) for part in ("train", "test") for suffix in ("arff", "xml")}
    assert set(contents()) == {"notes.txt", "split.json", *folds}


def test_a_fold_that_no_record_vouches_for_is_not_deleted(capsys):
    assert split("--n-splits", "2") == 0
    Path("out/fold3-test.arff").write_text("mine")
    before = contents()
    assert (split("--n-splits", "2", "--force"), contents()) == (2, before)
    assert "fold3-test.arff would pass for one of the new folds" in capsys.readouterr().err


@pytest.mark.parametrize("flags", [("--n-splits", "2"), ("--test-size", "2")])
def test_a_fold_is_not_split_over_itself(flags, capsys):
    assert split("--n-splits", "2") == 0
    before = contents()
    assert (split(*flags, "--force", file="out/fold1-train.arff"), contents()) == (2, before)
    assert "would be lost" in capsys.readouterr().err


@pytest.mark.parametrize("step", ["hardlink_to", "replace", "write_text"])
def test_an_interruption_leaves_the_earlier_split_whole(step, monkeypatch):
    assert split("--n-splits", "4") == 0
    before, real, calls = contents(), getattr(Path, step), []

    def interrupt_once(path, *arguments, **options):
        calls.append(path)
        if len(calls) == (1 if step == "write_text" else 3):
            raise KeyboardInterrupt
        return real(path, *arguments, **options)

    monkeypatch.setattr(Path, step, interrupt_once)
    assert (split("--n-splits", "2", "--force"), contents()) == (1, before)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--n-splits", "24"], "data.arff cannot be split: n_splits is 24, more folds than rows (23)"),
        (["--n-splits", "0"], "n_splits must be"),
        (["--n-repeats", "0"], "n_repeats must be"),
        (["--test-size", "23"], "leaves none"),
        (["--test-size", "1.5"], "test_size must be"),
        (["--seed", "-1"], "seed"),
    ],
)
def test_bad_settings_get_one_message_and_write_nothing(flags, words, capsys):
    assert split(*flags) == 2
    message = capsys.readouterr().err
    assert (words in message, message.count("\n"), Path("out").exists()) == (True, 1, False)


SOURCES = {
    "d.csv": (
        "id;x;a;b\n",
        ["007;1,50;yes;0\n", "010;1.234;no;1\n", "011;NA;no;1\n", "020;1e3;yes;1\n"],
        "--labels -2",
    ),
    "d.tsv": ("t\ta\n", ['"so" it is\t1\n', "NA\t0\n", "well, 7\t1\n", '"ok"\t0\n'], "--labels -1"),
    "d.arff": (
        "% credit\n@relation r\n@attribute x real\n@attribute a {0,1}\n@attribute b {0,1}\n@data\n",
        ["007,1,0\n", "1.50, 0, 1\n", "{0 1e3}\n", "2,1,1,{3}\n"],
        "--labels -2",
    ),
    "d.libsvm": ("", ["0,1 1:007\n", "0,1 1:1.50\n", "0,1 1:1e3\n", "0,1 1:2.0\n"], ""),
}


@pytest.mark.parametrize("file", SOURCES)
def test_folds_have_the_cells_of_their_source_and_read_back_to_its_values(file):
    header, rows, flags = SOURCES[file]
    Path(file).write_text(header + "".join(rows))
    assert split("--n-splits", "4", "--method", "random", *flags.split(), file=file) == 0
    options = {"labels": int(flags.split()[1])} if flags else {}
    for entry in record()["splits"]:
        path, (row,) = Path("out", entry["test_file"]), entry["test_rows"]
        assert path.read_text() == header + rows[row]
        expected = read_dataset(file, **options).take([row]).to_frame()
        assert read_dataset(path, **options).to_frame().to_csv() == expected.to_csv()


def test_escapes_and_tabs_in_a_csv_file_are_reported(capsys):
    Path("d.txt").write_text("t\t+x\ta\n@shop\t-1\t1\n=1\t-2\t0\nok\t3\t1\n'=2\t4\t0\n")
    assert split("--n-splits", "2", "--labels", "-1", file="d.txt") == 0
    assert re.search(
        "running 3 of the cells.*--verbatim.*named .csv, but have tabs", capsys.readouterr().err, re.DOTALL
    )
    rows = {*Path("out/fold1-train.csv").read_text().splitlines(), *Path("out/fold1-test.csv").read_text().splitlines()}
    assert rows == {"t\t'+x\ta", "'@shop\t-1\t1", "'=1\t-2\t0", "ok\t3\t1", "'=2\t4\t0"}


@pytest.mark.parametrize(
    ("file", "header", "rows", "flags", "encoding"),
    [
        ("d.txt", "Title\r\nt;a\r\n", ['"@é\r\nb";1\r\n', " =1 ;0\r\n"], "--labels -1", "utf-16"),
        ("d.json", "", ['{"x": 1.50, "t": ["a\\nb"]}\n', '{"t": [], "x": 2}\n'], "--tags t", "utf-8"),
        ("d.dat", "{} 3 2\n", ["0 0:1 # é\n", "1 2:007\n"], "--encoding latin-1", "latin-1"),
    ],
)
def test_verbatim_folds_have_the_very_lines_under_the_same_suffix(file, header, rows, flags, encoding):
    Path(file).write_bytes((header.format(2) + "".join(rows).rstrip()).encode(encoding))
    for _ in range(2):
        assert split("--n-splits", "2", "--verbatim", "--force", *flags.split(), file=file) == 0
    for entry in record()["splits"]:
        assert entry["test_file"].endswith(Path(file).suffix)
        assert contents()[entry["test_file"]] == (header.format(1) + rows[entry["test_rows"][0]]).encode(encoding)


def test_a_row_that_is_dropped_for_a_missing_label_is_in_no_fold():
    Path("d.csv").write_text("x,a\n5,\n6,1\n7,0\n")
    assert split("--n-splits", "2", "--labels", "-1", "--missing-labels", "drop", file="d.csv") == 0
    assert {contents()[f"fold{n}-test.csv"] for n in (1, 2)} == {b"x,a\n6,1\n", b"x,a\n7,0\n"}
