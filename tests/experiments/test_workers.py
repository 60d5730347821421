import os
import signal
import sys
from pathlib import Path
from types import SimpleNamespace

import experiment_probes
import pytest
from experiment_lab import CARDINALITIES, wait_for

from deap_mlgen.cli import main
from deap_mlgen.workers import _hosts, choose_workers, run_on_workers

SLURM = Path(__file__).parents[2] / "examples" / "slurm"
UNDER_SCOOP = """
import experiment_probes as probes
from deap_mlgen.workers import _supervisor, choose_workers, run_on_workers

_supervisor.STALL_SECONDS = 2
def run(function, *arguments, count=2, attempts=1):
    return run_on_workers(function, *arguments, workers=choose_workers(count, scoop=True), attempts=attempts)
"""
STUDY = """
repeats = 2
[generate]
n_labels = 4
cardinality = 1.5
dependency = 0.3
n_train = 60
n_validation = 30
n_test = 30

[search]
mutate = ["mixed", "mine:shuffle"]

[datasets]
files = "data.csv"
labels = -2

[split]
method = ["random", "stratified"]
n_splits = 2

[evaluate]
learners = ["br-tree", { name = "forest", factory = "mine:forest", grid = { max_depth = [1, "None"] } }]
"""
MINE = """
import random

def shuffle(individual):
    random.shuffle(individual)
    return (individual,)

def forest():
    from sklearn.ensemble import RandomForestClassifier

    return RandomForestClassifier(3)
"""


def test_one_process_joblib_and_scoop_give_identical_results(lab):
    lab.isolate()
    (lab.folder / "study").mkdir()  # not the working directory, so the module is found only by being beside the spec
    data = "".join(f"{row},{row * 7 % 5},{row % 2},{int(row % 3 == 0)}\n" for row in range(24))
    for name, text in {"spec.toml": STUDY, "mine.py": MINE, "data.csv": f"a,b,y,z\n{data}"}.items():
        (lab.folder / "study" / name).write_text(text)
    command = [sys.executable, "-m", "deap_mlgen", "experiment", "study/spec.toml"]
    pools = {"serial": [], "joblib": ["--n-jobs", "2"], "scoop": ["--scoop", "--n-jobs", "2"]}
    runs = {pool: lab.spawn(*command, "--output", pool, *options) for pool, options in pools.items()}
    errors = {pool: lab.finish(run).stderr for pool, run in runs.items()}
    assert [text.count("trusted networks only") for text in errors.values()] == [0, 0, 1]
    assert all("learners: 16/16" in text and "remaining" in text for text in errors.values())
    assert len(lab.rows("serial")) == 16
    assert lab.rows("serial") == lab.rows("joblib") == lab.rows("scoop")


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_each_worker_has_one_blas_thread(n_jobs, monkeypatch):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "2")
    assert run_on_workers(experiment_probes.blas_threads, workers=choose_workers(n_jobs)) == {1}


def test_a_function_under_scoop_gets_an_ordered_map_and_its_exception_comes_back(lab):
    code = """
assert run(probes.divide, range(1, 2500)) == [1 / number for number in range(1, 2500)]
try:
    run(probes.divide, [1, 0, 2])
except ZeroDivisionError as error:
    print(error.__notes__)
"""
    lab.isolate()
    assert "in _reciprocal" in lab.python(UNDER_SCOOP + code).stdout


def test_the_watchdog_spares_long_tasks_and_each_runs_once(lab):
    lab.isolate()
    assert lab.python(UNDER_SCOOP + "print(*run(probes.long_tasks, 6, count=3))").stdout == "sleep block sleep\n"
    assert lab.names() == ["block-6", "sleep-0", "sleep-6"]


def test_the_watchdog_starts_a_stalled_run_again(lab):
    lab.isolate()
    result = lab.python(UNDER_SCOOP + "print(run(probes.lose_a_task_once, attempts=2))")
    assert result.stdout == "[1, 2, 3]\n"
    assert "every worker has been waiting" in result.stderr


def test_two_hosts_both_do_tasks_and_give_the_same_results(lab, undisturbed):
    lab.add_second_host()
    (lab.folder / "hostfile").write_text("192.0.2.1 1\n192.0.2.2 1  # through ssh\n")
    lab.order("hold", *CARDINALITIES)
    run = lab.start("--hostfile", "hostfile")
    wait_for(lambda: len(lab.calls()) == 2 or run.poll() is not None)
    lab.cancel_orders()
    lab.finish(run)
    assert {host for _, _, host in lab.calls()} == {os.uname().nodename, "second"}
    assert (lab.rows(), lab.names()) == (undisturbed, CARDINALITIES)
    wait_for(lambda: not lab.processes(), 20)


def test_a_remote_workers_death_is_survived_and_a_killed_run_leaves_none_behind(lab):
    lab.add_second_host()
    (lab.folder / "hostfile").write_text("192.0.2.2 2\n")
    lab.order("hold", *CARDINALITIES)
    run = lab.start("--hostfile", "hostfile")
    wait_for(lambda: len(lab.calls()) == 2)
    os.kill(lab.calls()[0][1], signal.SIGKILL)
    wait_for(lambda: len(lab.calls()) == 4)
    run.kill()
    assert "a worker on 192.0.2.2 was killed" in lab.finish(run, -signal.SIGKILL).stderr
    wait_for(lambda: not lab.processes(), 20)


def test_an_unreachable_host_is_named_before_any_task_starts(lab):
    lab.add_second_host()
    (lab.folder / "hostfile").write_text("localhost 1\n192.0.2.2 1\n192.0.2.99 1\n")
    errors = lab.run("--hostfile", "hostfile", status=1).stderr
    assert "cannot start workers on the host 192.0.2.99: ssh: connect to host" in errors
    assert not lab.calls()
    wait_for(lambda: not lab.processes(), 20)


def submit(lab, script, **variables):
    """Run a SLURM script as the scheduler would: with bash, in the folder of submission, with its variables."""
    path = f"{Path(sys.executable).parent}:{lab.environment['PATH']}"
    return lab.spawn("bash", SLURM / script, "spec.toml", "out", PATH=path, **variables)


def test_the_jobs_of_the_slurm_array_script_fill_one_folder(lab, undisturbed):
    array = {"SLURM_ARRAY_TASK_MAX": "2", "SLURM_CPUS_PER_TASK": "1"}
    for job in [submit(lab, "array.sbatch", SLURM_ARRAY_TASK_ID=index, **array) for index in "12"]:
        assert "Tasks: 3 done" in lab.finish(job).stdout
    assert lab.rows() == undisturbed


def test_the_slurm_scoop_script_uses_the_nodes_that_srun_lists(lab, undisturbed):
    lab.add_second_host()
    (lab.folder / "bin/srun").write_text("#!/bin/sh\necho 192.0.2.2; echo 192.0.2.2\n")
    (lab.folder / "bin/srun").chmod(0o755)
    lab.finish(submit(lab, "scoop.sbatch"))
    assert {host for _, _, host in lab.calls()} == {"second"}
    assert lab.rows() == undisturbed


def test_the_slurm_scoop_script_gives_one_worker_to_a_node_with_one_task(lab):
    for name, script in {"srun": "echo a; echo b; echo a", "deap-mlgen": 'cat "$6" > hosts'}.items():
        (lab.folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (lab.folder / name).chmod(0o755)
    lab.finish(lab.spawn("bash", SLURM / "scoop.sbatch", "spec.toml", "out", PATH=f"{lab.folder}:{os.environ['PATH']}"))
    assert choose_workers(hostfile=lab.folder / "hosts").hosts == (("a", 2), ("b", 1))


def test_scoop_starts_on_a_python_whose_loaders_have_no_load_module(lab):
    lab.isolate()
    (lab.folder / "sitecustomize.py").write_text(
        "from importlib.machinery import SourceFileLoader\nSourceFileLoader.load_module = None  # as from 3.15\n"
    )
    assert lab.python(UNDER_SCOOP + "print(run(probes.divide, [1, 2]))").stdout == "[1.0, 0.5]\n"


@pytest.mark.parametrize("command", [["reproduce", "operators"], ["experiment", "spec.toml"]])
def test_windows_is_told_to_use_wsl_before_anything_is_written(command, tmp_path, monkeypatch, capsys):
    monkeypatch.delattr(signal, "SIGHUP")
    monkeypatch.setattr(_hosts, "os", SimpleNamespace(name="nt"))
    assert main([*command, "--output", str(tmp_path / "out")]) == 2
    assert "use WSL" in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_a_hostfile_gives_counts_by_number_or_by_repeating_a_name(tmp_path):
    (tmp_path / "hosts").write_bytes(b"\xef\xbb\xbf# cluster\r\na 3\r\n\r\nb\nc\nb\nme@d slots=2\n")
    assert choose_workers(hostfile=tmp_path / "hosts").hosts == (("a", 3), ("b", 2), ("c", 0), ("me@d", 2))


@pytest.mark.parametrize("line", ["-oProxyCommand=x 1", "node[1-4]", "a 0", "a two", "a;b 1"])
def test_a_hostfile_line_that_is_not_a_host_is_refused(tmp_path, line):
    (tmp_path / "hosts").write_text(f"a 1\n{line}\n")
    with pytest.raises(ValueError, match="line 2: expected a host"):
        choose_workers(hostfile=tmp_path / "hosts")
