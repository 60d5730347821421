import contextlib
import fcntl
import json
import os
import pty
import resource
import struct
import subprocess
import sys
import termios
from pathlib import Path

import numpy as np
import pytest
import reference

from deap_mlgen import Benchmark, Search
from deap_mlgen.cli import main

FLAGS = ["generate", "--n-labels", "8", "--cardinality", "2.5", "--dependency", "0.3", "--seed", "0", "--output", "out"]
COMMAND = [sys.executable, "-m", "deap_mlgen", *FLAGS]


@pytest.fixture(autouse=True)
def _work_in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def contents(folder="out"):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def test_the_files_agree_with_each_other_and_with_the_function(capsys):
    assert main(FLAGS) == 0
    assert set(contents()) == {"benchmark.npz", "report.json", "train.csv", "validation.csv", "test.csv"}
    benchmark = Benchmark.load("out/benchmark.npz")
    reference.assert_same_benchmark(benchmark, reference.generate_quietly())
    assert json.loads(Path("out/report.json").read_text()) == benchmark.report
    table = capsys.readouterr().out
    for split in reference.SPLITS:
        dataset, (header, *rows) = getattr(benchmark, split), Path(f"out/{split}.csv").read_text().splitlines()
        assert header.split(",") == dataset.feature_names + dataset.label_names
        assert np.array_equal(np.loadtxt(rows, delimiter=","), np.hstack([dataset.X, dataset.Y]))
        assert {cell for row in rows for cell in row.split(",")[10:]} == {"0", "1"}
        assert f"{reference.dependency(dataset.Y):.4f}" in next(line for line in table.splitlines() if split in line)


def test_every_flag_reaches_the_function(capsys):
    data = {"n_features": 4, "n_faces": 2, "n_train": 90, "n_validation": 0, "n_test": 70, "noise": 0.1}
    search = {"recipe": "paper", "population_size": 6, "ngen": 2, "cxpb": 0.5, "mutpb": 0.4, "n_elites": 3}
    search |= {"max_evals": 900, "gamma": 0.7}
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in (data | search).items()]
    flags += ["--conditional", "--signed", "--no-allow-unlabeled"]
    flags += ["--refine", "--tolerance", "none", "--checkpoint", "c", "--json"]
    main([*FLAGS, *flags])
    expected = reference.generate_quietly(
        **data,
        conditional=True,
        signed=True,
        allow_unlabeled=False,
        search=Search(**search, refine=True, tolerance=None),
    )
    assert json.loads(capsys.readouterr().out) == expected.report
    assert Path("c").exists()
    assert len(contents()["validation.csv"].splitlines()) == 1


def test_a_missed_target_is_written_and_exits_with_1(capsys):
    assert main([*FLAGS, "--ngen", "0"]) == 1
    assert not Benchmark.load("out/benchmark.npz").converged
    printed = capsys.readouterr()
    assert "NOT on target" in printed.out
    assert "cardinality should be 2.5" in printed.err


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--cardinality", "12.5"], "got 12.5"),
        (["--dependency", "nan"], "got nan"),
        (["--n-train", "many"], "--n-train"),
        (["--tolerance", "0.1"], "two numbers"),
        (["--card", "2"], "--card"),
        (["--output", "file/out"], "is a file"),
        (["--checkpoint", "file"], "not a deap-mlgen checkpoint"),
        (["--checkpoint", "out/train.csv"], "a part of the output"),
    ],
)
def test_bad_input_is_one_message_and_status_2(capsys, flags, words):
    Path("file").write_text("mine")
    with pytest.raises(SystemExit, match="2"):
        sys.exit(main([*FLAGS, *flags]))
    (message,) = capsys.readouterr().err.splitlines()
    assert words in message
    assert contents(".") == {"file": b"mine"}


def test_an_existing_output_is_replaced_only_with_force_and_other_files_stay(capsys):
    main(FLAGS)
    Path("out/notes").write_text("mine")
    before = contents()
    assert main([*FLAGS, "--seed", "1"]) == 2
    assert "--force" in capsys.readouterr().err
    assert contents() == before
    assert main([*FLAGS, "--seed", "1", "--force"]) == 0
    assert [name for name, content in contents().items() if content == before[name]] == ["notes"]


@pytest.mark.parametrize("n_renamed", range(5))
def test_an_interruption_between_two_files_leaves_the_old_output_whole(monkeypatch, n_renamed):
    main([*FLAGS, "--ngen", "0"])
    Path("out/train.csv").unlink()
    before, calls, replace = contents(), iter(range(100)), Path.replace

    def interrupted(source, target):
        if next(calls) == n_renamed:
            raise KeyboardInterrupt
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", interrupted)
    assert main([*FLAGS, "--ngen", "0", "--seed", "1", "--force"]) == 1
    assert contents() == before


def test_a_write_that_runs_out_of_room_leaves_the_old_output_whole():
    main(FLAGS)
    before = contents()
    result = subprocess.run(
        [*COMMAND, "--seed", "1", "--force"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000)),
        capture_output=True,
        text=True,
    )
    assert (result.returncode, len(result.stderr.splitlines())) == (1, 1)
    assert contents() == before


def test_one_seed_gives_the_same_bytes_in_another_process_and_no_bar_off_a_terminal():
    main([*FLAGS, "--conditional", "--noise", "0.01", "--output", "here"])
    environment = {**os.environ, "PYTHONHASHSEED": "5", "OPENBLAS_NUM_THREADS": "1", "TZ": "Asia/Tokyo"}
    result = subprocess.run([*COMMAND, "--conditional", "--noise", "0.01"], env=environment, capture_output=True)
    assert (result.returncode, result.stderr) == (0, b"")
    assert contents() == contents("here")


def test_a_terminal_gets_a_progress_bar():
    screen, terminal = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
    subprocess.run(COMMAND, stderr=terminal, stdout=subprocess.DEVNULL, check=True)
    os.close(terminal)
    with contextlib.closing(os.fdopen(screen, "rb", buffering=0)) as shown:
        assert b"searching" in shown.read(10_000)
