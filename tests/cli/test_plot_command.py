import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from matplotlib.figure import Figure

from deap_mlgen.cli import main
from deap_mlgen.datasets import write_dataset

EXPERIMENT = str(Path(__file__).parents[1] / "samples" / "experiment-v1")


@pytest.fixture(autouse=True)
def _work_beside_some_files(small_benchmark, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    small_benchmark.save("b.npz")
    write_dataset(small_benchmark.train, "train.arff")
    write_dataset(small_benchmark.validation, "other.arff")
    Path("scores.csv").write_text("dataset_id,learner,micro_f1\na,NA,0.1\na,1,0.2\nb,NA,0.3\nb,1,0.5\na,x,0\n")


def plot(*words, output="out.svg"):
    return main(["plot", *words, "--output", output])


@pytest.mark.parametrize(
    ("words", "shown"),
    [
        (["regions", "b.npz", "--labels", "1", "y5", "--features", "x3", "4", "--at-row", "7"], "2 of 7 labels"),
        (["convergence", "b.npz"], "mean of the population"),
        (["convergence", EXPERIMENT, "--searches", "paper"], "paper"),
        (["frequencies", "b.npz", "--split", "test"], "600 test rows"),
        (["correlations", "b.npz", "--original", "other.arff"], "other.arff, 400 rows"),
        (["folds", "train.arff", "--n-splits", "3", "--seed", "0"], "random: 3 folds"),
        (["learners", "scores.csv", "--learners", "NA", "1"], "1 better on 2"),
    ],
)
def test_each_kind_draws_what_its_flags_ask_for(words, shown):
    assert plot(*words) == 0
    assert shown in Path("out.svg").read_text()


def test_what_evaluate_printed_can_be_drawn(capsys):
    assert main(["evaluate", "train.arff", "--learners", "lp", "br-tree", "--cv", "2", "--seed", "0", "--json"]) == 0
    Path("scores.json").write_text(capsys.readouterr().out)
    assert plot("learners", "scores.json") == 0
    assert "2 folds" in Path("out.svg").read_text()
    Path("copy.json").write_text(Path("scores.json").read_text())
    assert plot("learners", "scores.json", "copy.json", output="two.svg") == 2
    assert "the same results" in capsys.readouterr().err


def test_new_folds_are_those_of_split_whose_record_fits_only_its_own_file(capsys):
    flags = ["--n-splits", "3", "--seed", "4", "--method", "stratified"]
    assert main(["split", "train.arff", "--output", "folds", *flags]) == 0
    assert plot("folds", "train.arff", *flags) == plot("folds", "train.arff", "--folds", "folds", output="old.svg") == 0
    assert Path("out.svg").read_bytes() == Path("old.svg").read_bytes()
    error = json.loads(Path("folds/split.json").read_text())["report"]["label_distribution_error"]
    assert f"LD {error:#.3g}" in Path("out.svg").read_text()
    assert plot("folds", "other.arff", "--folds", "folds", output="wrong.svg") == 2
    assert "divides train.arff" in capsys.readouterr().err


def test_a_file_is_replaced_only_when_forced_and_only_by_a_whole_one(monkeypatch):
    def fill_the_disk(figure, path, **_):
        path.write_text("half")
        raise OSError("no space left")

    Path("out.pdf").write_text("mine")
    before = sorted(os.listdir())
    assert plot("frequencies", "b.npz", output="out.pdf") == 2
    with monkeypatch.context() as patch:
        patch.setattr(Figure, "savefig", fill_the_disk)
        assert plot("frequencies", "b.npz", "--force", output="out.pdf") == 1
    assert (Path("out.pdf").read_text(), sorted(os.listdir())) == ("mine", before)
    assert plot("frequencies", "b.npz", "--force", output="out.pdf") == 0
    assert Path("out.pdf").read_bytes().startswith(b"%PDF")


def test_a_backend_that_needs_a_screen_is_not_loaded():
    environment = {name: value for name, value in os.environ.items() if "DISPLAY" not in name}
    command = [sys.executable, "-m", "deap_mlgen", "plot", "frequencies", "b.npz", "--output", "out.png"]
    subprocess.run(command, env=environment | {"MPLBACKEND": "qtagg"}, check=True)
    assert Path("out.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["regions", "train.arff"], "no regions"),
        (["regions", "b.npz", "--at-row", "400"], "between 0 and 399"),
        (["regions", EXPERIMENT], "no benchmark.npz"),
        (["convergence", "b.npz", EXPERIMENT], "no benchmark.npz"),
        (["convergence", EXPERIMENT, "--searches", "tuned"], "one of 'paper', got 'tuned'"),
        (["frequencies", "absent.npz"], "no such file"),
        (["frequencies", "b.npz", "--labels", "3"], "--labels does not apply"),
        (["frequencies", "train.arff", "--split", "test"], "Benchmark only"),
        (["folds", "train.arff", "--folds", "scores.csv"], "is not JSON"),
        (["folds", "train.arff", "--folds", "x", "--seed", "0"], "--seed does not apply"),
        (["learners", "scores.csv"], "'NA', '1', 'x'"),
        (["learners", EXPERIMENT], "1 of the 2 datasets missed their targets"),
        (["learners", "b.npz"], "is not JSON"),
    ],
)
def test_bad_input_gets_one_message_and_leaves_nothing(words, message, capsys):
    assert plot(*words, output="new/out.png") == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert not Path("new").exists()


def test_an_unknown_ending_is_refused(capsys):
    assert plot("frequencies", "b.npz", output="train.arff") == 2
    assert ".png, .pdf or .svg" in capsys.readouterr().err


def test_the_critical_difference_diagram_takes_a_table_and_a_level():
    rows = [f"{dataset},{learner},{dataset + learner}" for dataset in range(8) for learner in range(3)]
    Path("many.csv").write_text("\n".join(["dataset_id,learner,coverage", *rows]))
    assert plot("critical-difference", "many.csv", "--score", "coverage", "--alpha", "0.1") == 0
    assert all(words in Path("out.svg").read_text() for words in ("0 (1.00)", "2 (3.00)", "at 0.1"))


def test_the_diagram_of_an_experiment_counts_each_problem_once():
    Path("spec.toml").write_text(
        "seed = 0\nrepeats = 6\n[generate]\nn_labels = 3\ncardinality = 1.5\ndependency = 0.3\n"
        'n_train = [30, 60]\nn_test = 30\n[evaluate]\nlearners = ["br-tree", "lp"]\n'
    )
    assert main(["experiment", "spec.toml", "--output", "study"]) == 0
    assert plot("critical-difference", "study", "--missed", "keep") == 0
    assert "on 6 datasets" in Path("out.svg").read_text()
    assert plot("critical-difference", "study/results.csv", output="table.svg") == 2


def test_a_pdf_has_no_type_3_font_which_publishers_refuse():
    assert plot("learners", "scores.csv", "--learners", "NA", "1", output="out.pdf") == 0
    assert (b"/FontFile2" in Path("out.pdf").read_bytes(), b"/Type3" in Path("out.pdf").read_bytes()) == (True, False)
