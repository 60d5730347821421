"""What every command shares: text that stays text, and errors that name their cause."""

import csv
import errno
import io
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from deap_mlgen import Dataset
from deap_mlgen.cli import main
from deap_mlgen.datasets import write_dataset

X = np.random.default_rng(0).random((30, 2))
SPLIT = ["split", "d.csv", "--labels", "-2", "--method", "random", "--output", "out"]
TWIN = "twin d.csv --labels -2 --n-features 2 --n-faces 1 --seed 0 --output out"


@pytest.fixture(autouse=True)
def _work_in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(name, file="d.csv"):
    write_dataset(Dataset(X, np.c_[X[:, 0] > 0.5, np.arange(30) == 0], label_names=["a", name]), file)


@pytest.mark.parametrize(
    "command", [SPLIT, ["describe", "\x1b[2J.csv", "--labels", "-2"], ["describe", "\x1b[2J.csv", "--labels", "z"]]
)
def test_escape_codes_in_a_name_do_not_reach_the_terminal(command, capsys):
    write("\x1b[2J")
    write("b", "\x1b[2J.csv")
    main(command)
    printed = "".join(capsys.readouterr())
    assert ("\x1b" in printed, r"\x1b[2J" in printed) == (False, True)


def test_a_console_that_lacks_a_letter_gets_its_code(monkeypatch):
    write("thé")
    monkeypatch.setattr(sys, "stdout", console := io.TextIOWrapper(io.BytesIO(), "ascii", write_through=True))
    assert main(SPLIT) == 0
    assert rb"(th\xe9)" in console.buffer.getvalue()


def test_a_carriage_return_in_a_name_stays_in_the_header_of_the_probabilities():
    write("b\rc")
    main([*TWIN.split(), "--n-hidden", "1"])
    with open("out/test-probabilities.csv", newline="") as file:
        assert next(csv.reader(file)) == ["a", "b\rc"]


def test_a_full_disk_is_reported_with_the_path(monkeypatch, capsys):
    def refuse(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    write("b")
    monkeypatch.setattr(os, "fsync", refuse)
    assert (main(SPLIT), list(Path().glob("out/*"))) == (1, [])
    assert f"No space left on device: {str(Path('out').resolve())!r}" in capsys.readouterr().err
    with pytest.raises(OSError, match=r"/d\.csv'$"):
        write("c")


@pytest.mark.parametrize("fault", [int, np.zeros(3).reshape, lambda _: int("x")])
def test_a_value_error_that_is_no_refusal_of_ours_keeps_its_traceback(fault, monkeypatch):
    write("b")
    monkeypatch.setattr("deap_mlgen.cli.commands._split.resolve_seed", lambda _: fault("x" if fault is int else 2))
    with pytest.raises(ValueError, match=r"invalid literal|cannot reshape"):
        main(SPLIT)


def test_a_value_error_in_the_users_code_keeps_its_traceback():
    write("b")
    Path("faulty_learner.py").write_text("def make():\n    raise ValueError('mine')\n")
    with pytest.raises(ValueError, match="mine"):
        main(["evaluate", "d.csv", "--labels", "-2", "--learner", "faulty_learner:make"])


@pytest.mark.parametrize(
    ("call", "status"),
    [("m.datasets.write_dataset(m.Dataset([[1]], [[1]]), 'out/e.csv')", 143), (f"sys.exit(main({TWIN.split()}))", 1)],
)
def test_sigterm_leaves_no_temporary_file(call, status):
    write("b")
    program = "import os, signal, sys, deap_mlgen as m; from deap_mlgen.cli import main\n"
    program += f"os.fsync = lambda _: signal.raise_signal(signal.SIGTERM)\n{call}"
    assert subprocess.run([sys.executable, "-c", program], capture_output=True).returncode == status
    assert list(Path().glob("out/*")) == []


@pytest.mark.parametrize("second", [SPLIT, TWIN.split(), [*TWIN.split(), "--force"]])
def test_a_second_command_is_refused_a_folder_that_one_is_writing(second, monkeypatch):
    def run_another(_):
        if not others:
            others.append(subprocess.run([sys.executable, "-m", "deap_mlgen", *second], capture_output=True, text=True))

    write("b")
    others = []
    monkeypatch.setattr(os, "fsync", run_another)
    assert (main([*SPLIT, "--n-splits", "2"]), others[0].returncode) == (0, 2)
    assert "another command is writing out" in others[0].stderr
    assert {path.stem.partition("-")[0] for path in Path("out").iterdir()} == {"fold1", "fold2", "split"}
