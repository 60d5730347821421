import json
from pathlib import Path

import numpy as np
import pytest
import reference

from deap_mlgen import Benchmark, Dataset, twin
from deap_mlgen.cli import main
from deap_mlgen.datasets import read_dataset, write_dataset

OUTPUT = ["--seed", "0", "--output", "out"]
GENERATE = ["generate", "--n-labels", "4", "--cardinality", "1.5", "--dependency", "0.3", *OUTPUT]


@pytest.fixture(autouse=True)
def _work_beside_a_dataset(tmp_path, monkeypatch, small_benchmark):
    monkeypatch.chdir(tmp_path)
    write_dataset(small_benchmark.test, "real.arff")


@pytest.mark.parametrize(("flags", "parents"), [("", {"y1": "y0"}), ("--hierarchy none --allow-unlabeled", {})])
def test_a_twin_has_the_files_hierarchy_and_no_unlabelled_row_unless_told(flags, parents):
    Y = np.repeat([[1, 0, 0], [1, 1, 0], [0, 0, 1]], 20, axis=0)
    write_dataset(Dataset(np.eye(60, 2), Y, label_parents={"y1": "y0"}), "tree.arff")
    assert main(["twin", "tree.arff", "--fit", "splits", "--format", "mulan", *flags.split(), *OUTPUT]) == 0
    assert read_dataset("out/test.arff").label_parents == parents
    assert Benchmark.load("out/benchmark.npz").report["settings"]["allow_unlabeled"] == bool(flags)


def test_twin_writes_what_the_function_returns(capsys):
    assert (
        main(
            [
                "twin",
                "real.arff",
                "--fit",
                "splits",
                "--n-train",
                "300",
                "--n-irrelevant",
                "1",
                "--format",
                "meka",
                *OUTPUT,
            ]
        )
        == 0
    )
    expected = twin(read_dataset("real.arff"), fit="splits", n_train=300, n_irrelevant=1, random_state=0)
    reference.assert_same_benchmark(Benchmark.load("out/benchmark.npz"), expected)
    assert np.array_equal(read_dataset("out/train.arff").Y, expected.train.Y)
    header, original, train, *rest = capsys.readouterr().out.splitlines()
    assert "correlation error" in header
    assert original.split()[:2] == ["original", "600"]
    assert f"{expected.report['splits']['train']['correlation_error']:.4f}" in train
    assert "Columns: 10 relevant, 1 irrelevant; report.json says which." in rest


def test_inputs_come_back_in_the_files_without_their_old_labels():
    assert main([*GENERATE, "--inputs", "real.arff"]) == 0
    rows, train = Benchmark.load("out/benchmark.npz").source_rows["train"], read_dataset("out/train.csv", labels=-4)
    assert np.array_equal(train.X, read_dataset("real.arff").X[rows])


def test_a_table_keeps_the_categories_of_the_inputs(small_benchmark):
    X = np.column_stack([small_benchmark.test.X, np.arange(600) % 3])
    write_dataset(Dataset(X, small_benchmark.test.Y, categories={"x10": ["7", "01", "1"]}), "coded.arff")
    assert main([*GENERATE, "--inputs", "coded.arff"]) == 0
    train, benchmark = read_dataset("out/train.csv", labels=-4), Benchmark.load("out/benchmark.npz")
    assert train.categories == {"x10": ["7", "01", "1"]}
    assert np.array_equal(benchmark.hypothesis.predict(train.X), train.Y)
    assert main([*GENERATE, "--force", "--format", "meka"]) == 0
    assert not list(Path("out").glob("*.csv*"))


@pytest.mark.parametrize("words", [["0.6", "0.4", "0.3", "0.2"], ["0.6,0.4,0.3,0.2"], ["0.6,", "0.4,", "0.3,", "0.2"]])
def test_frequencies_take_spaces_or_commas(words):
    assert main([*GENERATE, "--frequencies", *words]) == 0
    assert json.loads(Path("out/report.json").read_text())["targets"]["frequencies"]["value"] == [0.6, 0.4, 0.3, 0.2]


def test_hidden_inputs_give_a_file_of_probabilities_and_a_column_of_bounds(capsys):
    assert main([*GENERATE, "--n-hidden", "2", "--mean-ir", "2"]) == 0
    benchmark = Benchmark.load("out/benchmark.npz")
    header, *rows = Path("out/test-probabilities.csv").read_text().splitlines()
    assert header.split(",") == benchmark.test.label_names
    assert np.array_equal(np.loadtxt(rows, delimiter=","), benchmark.probabilities)
    capsys.readouterr()
    assert main(["evaluate", "out", "--learner", "br", "--seed", "0"]) == 0
    lines = {line.split()[0]: line for line in capsys.readouterr().out.splitlines() if line}
    assert lines["br"].endswith("best possible")
    for score, bound in benchmark.bounds.items():
        assert lines[score].split()[2] == f"{bound:.4f}"
        assert 0 < float(lines[f"{score}_regret"].split()[1]) < 1
    assert main([*GENERATE, "--force"]) == 0
    assert not Path("out/test-probabilities.csv").exists()


@pytest.mark.parametrize("format", ["mulan", "csv"])
def test_a_file_that_is_read_is_not_replaced(capsys, format):
    assert main([*GENERATE, "--format", "mulan"]) == 0
    before = Path("out/train.arff").read_bytes()
    for command in (["twin", "out/train.arff", *OUTPUT], [*GENERATE, "--inputs", "out/train.arff"]):
        assert main([*command, "--force", "--format", format]) == 2
        assert "would replace it" in capsys.readouterr().err
    assert Path("out/train.arff").read_bytes() == before


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ([*GENERATE, "--mean-ir", "2", "--frequencies", "0.5", "0.5", "0.25", "0.25"], "mean_ir=2 and frequencies"),
        ([*GENERATE, "--inputs", "gaps.csv"], "missing value"),
        ([*GENERATE, "--inputs", "absent.csv"], "absent.csv"),
        (["twin", "gaps.csv", *OUTPUT], "--labels"),
        (["twin", "real.arff", "--n-faces", "11", "--n-jobs", "2", *OUTPUT], "n_faces"),
    ],
)
def test_bad_input_writes_nothing(capsys, command, words):
    Path("gaps.csv").write_text("a,b\n1.5,2.5\n,3.5\n4.5,0.5\n")
    assert main(command) == 2
    assert words in capsys.readouterr().err
    assert not Path("out").exists()


@pytest.mark.parametrize("flags", ["--n-train 3", "--noise 0.1", "--inputs real.arff", "--target tcs 5 1"])
def test_a_twin_with_difficulty_refuses_flags_that_it_would_not_heed(flags, capsys):
    assert main(["twin", "real.arff", "--difficulty", *flags.split(), *OUTPUT]) == 2
    assert "takes only --seed" in capsys.readouterr().err
