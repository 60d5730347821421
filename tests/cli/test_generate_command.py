import contextlib
import fcntl
import io
import json
import os
import pty
import resource
import struct
import subprocess
import sys
import termios
from pathlib import Path

import arff
import numpy as np
import pandas as pd
import pytest
import reference
from sklearn.datasets import load_svmlight_file

from deap_mlgen import Benchmark, Search
from deap_mlgen.cli import main
from deap_mlgen.datasets import read_dataset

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
    reference.assert_same_benchmark(benchmark, reference.generate_quietly(fit=None))
    assert json.loads(Path("out/report.json").read_text()) == benchmark.report
    table = capsys.readouterr().out
    for split in reference.SPLITS:
        dataset, (header, *rows) = getattr(benchmark, split), Path(f"out/{split}.csv").read_text().splitlines()
        assert header.split(",") == dataset.feature_names + dataset.label_names
        assert np.array_equal(np.loadtxt(rows, delimiter=","), np.hstack([dataset.X, dataset.Y]))
        assert {cell for row in rows for cell in row.split(",")[10:]} == {"0", "1"}
        assert f"{reference.dependency(dataset.Y):.4f}" in next(line for line in table.splitlines() if split in line)
    names = [line.split("  ")[0] for line in table.splitlines()[1:5]]
    assert names == ["target", "new rows", "train", "train, expected"]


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
        fit=None,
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
        (["--checkpoint", "out/train.xml", "--format", "mulan"], "a part of the output"),
        (["--format", "xlsx"], "--format"),
        (["--n-jobs", "0"], "n_jobs"),
        (["--hostfile", "absent"], "absent"),
        (["--scoop", "--cardinality", "12.5"], "got 12.5"),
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


@pytest.mark.parametrize("format", ["csv", "mulan"])
@pytest.mark.parametrize("n_renamed", range(5))
def test_an_interruption_between_two_files_leaves_the_old_output_whole(monkeypatch, n_renamed, format):
    main([*FLAGS, "--ngen", "0"])
    Path("out/train.csv").unlink()
    before, calls, replace = contents(), iter(range(100)), Path.replace

    def interrupted(source, target):
        if next(calls) == n_renamed:
            raise KeyboardInterrupt
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", interrupted)
    assert main([*FLAGS, "--ngen", "0", "--seed", "1", "--force", "--format", format]) == 1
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


def read_arff(path):
    content = arff.loads(path.read_text())
    columns = dict(zip((name for name, _ in content["attributes"]), np.array(content["data"], float).T, strict=True))
    return (np.column_stack([columns[f"{kind}{index}"] for index in range(n)]) for kind, n in (("x", 10), ("y", 8)))


def read_table(path):
    frame = pd.read_csv(path, sep="\t" if path.suffix == ".tsv" else ",", dtype=str).map(float)
    return frame.filter(like="x"), frame.filter(like="y")


def read_sparse(path):
    has_header = path.suffix == ".txt"
    rows = b"".join(path.read_bytes().splitlines(keepends=True)[has_header:])
    X, labels = load_svmlight_file(io.BytesIO(rows), multilabel=True, zero_based=has_header)
    return X.toarray(), [[label in row for label in range(8)] for row in labels]


FORMATS = {
    "mulan": ((".arff", ".xml"), read_arff),
    "meka": ((".arff",), read_arff),
    "csv": ((".csv",), read_table),
    "tsv": ((".tsv",), read_table),
    "libsvm": ((".libsvm",), read_sparse),
    "xmc": ((".txt",), read_sparse),
}
QUICK = [*FLAGS, "--ngen", "0", "--n-train", "30", "--n-validation", "2", "--n-test", "20"]


def file_names(format):
    return {"benchmark.npz", "report.json", *(s + suffix for s in reference.SPLITS for suffix in FORMATS[format][0])}


@pytest.mark.parametrize("format", FORMATS)
def test_each_format_is_read_back_by_a_peer_and_by_us(format):
    main([*QUICK, "--format", format])
    assert set(contents()) == file_names(format)
    benchmark, ((suffix, *_), read) = Benchmark.load("out/benchmark.npz"), FORMATS[format]
    assert not benchmark.validation.Y[:, -1].any()  # so only the file's header or note can give the width
    for split in reference.SPLITS:
        path, expected = Path("out", split + suffix), getattr(benchmark, split)
        ours = read_dataset(path, labels=-8 if read is read_table else None)
        for X, Y in (read(path), (ours.X.toarray() if read is read_sparse else ours.X, ours.Y)):
            assert np.array_equal(X, expected.X)
            assert np.array_equal(Y, expected.Y)


@pytest.mark.parametrize(("format", "end"), [("mulan", b"@data"), ("meka", b"@data"), ("tsv", b"\n")])
def test_every_split_has_the_same_header_even_with_no_rows(format, end):
    main([*QUICK, "--format", format, "--n-validation", "0"])
    for suffix in FORMATS[format][0]:
        assert len({contents()[split + suffix].partition(end)[0] for split in reference.SPLITS}) == 1


@pytest.mark.parametrize(("old", "new"), [("csv", "mulan"), ("mulan", "meka"), ("meka", "xmc"), ("libsvm", "csv")])
def test_force_removes_the_splits_of_an_earlier_run_in_another_format(capsys, old, new):
    main([*QUICK, "--format", old])
    assert main([*QUICK, "--format", new, "--seed", "1"]) == 2
    assert set(contents()) == file_names(old)
    main([*QUICK, "--format", new, "--seed", "1", "--force"])
    assert set(contents()) == file_names(new)
    assert "also holds" not in capsys.readouterr().err


@pytest.mark.parametrize("benchmark_is_gone", [False, True])
def test_a_split_that_may_hold_the_users_work_is_kept_and_named(capsys, benchmark_is_gone):
    main(QUICK)
    Path("out/test.csv").write_text("edited")
    if benchmark_is_gone:
        Path("out/benchmark.npz").unlink()
    main([*QUICK, "--format", "tsv", "--force"])
    kept = ["test.csv", "train.csv", "validation.csv"] if benchmark_is_gone else ["test.csv"]
    assert set(contents()) == file_names("tsv") | set(kept)
    assert f"also holds {', '.join(kept)}, which" in capsys.readouterr().err


def test_the_new_settings_are_flags(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    flags = "--dependency none --shape ball own_code:new_slab --distribution normal --inputs-per-label 4 --noise 0.1 0"
    assert main([*FLAGS, *flags.split(), "--fit", "population", "--target", "scumble", "0.05", "0.01"]) == 0
    settings = json.loads((tmp_path / "out" / "report.json").read_text())["settings"]
    wanted = {"dependency": None, "shape": ["ball", "new_slab"], "distribution": "normal", "noise": [0.1, 0]}
    assert settings.items() >= wanted.items()
    printed = capsys.readouterr().out
    assert "train, expected" in printed
    assert "scumble should be 0.05 within 0.01, and is 0.0" in printed
