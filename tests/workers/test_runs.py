"""Whole commands, whatever happens to their workers."""

import contextlib
import json
import os
import re
import shlex
import signal
from pathlib import Path

import pytest
from experiment_lab import CARDINALITIES, SPEC, wait_for

from deap_mlgen.cli import main

HELD = "1.3"
TWO = ["--n-jobs", "2"]
STUDY = """
[generate]
fit = "splits"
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


def start_and_hold(lab, options):
    """Return a run, and its worker that is stuck in one task. With two workers, the other tasks are stored."""
    lab.order("hold", HELD)
    run = lab.start(*options)
    wait_for(lambda: run.poll() is not None or (HELD in lab.names() and (not options or lab.n_stored() == 5)))
    assert run.poll() is None, run.stderr.read()
    return run, next(pid for name, pid, _ in lab.calls() if name == HELD)


def test_one_worker_and_two_of_scoops_give_identical_results(lab):
    lab.isolate()
    (lab.folder / "study").mkdir()  # not the working directory, so the module is found only by being beside the spec
    data = "".join(f"{row * 5 % 11},{row * 7 % 5},{row % 2},{int(row % 3 == 0)}\n" for row in range(24))
    for name, text in {"spec.toml": STUDY, "mine.py": MINE, "data.csv": f"a,b,y,z\n{data}"}.items():
        (lab.folder / "study" / name).write_text(text)
    for output, options in {"one": [], "two": ["--scoop", *TWO]}.items():
        result = lab.finish(lab.spawn("deap-mlgen", "experiment", "study/spec.toml", "--output", output, *options))
        assert re.search("learners: 8/8.*remaining", result.stderr)
    assert len(lab.rows("one")) == 8
    assert lab.rows("one") == lab.rows("two")


def test_generate_writes_the_same_bytes_on_scoops_workers(lab):
    def contents(name):
        return {path.name: path.read_bytes() for path in (lab.folder / name).iterdir()}

    words = shlex.split("generate --n-labels 5 --cardinality 2 --dependency 0.3 --seed 0 --recipe paper --ngen 2")
    status = main([*words, "--output", str(lab.folder / "alone")])
    lab.isolate()
    (lab.folder / "hostfile").write_text("localhost 2\n")
    lab.finish(lab.spawn("deap-mlgen", *words, "--output", "shared", "--hostfile", "hostfile"), status)
    assert contents("shared") == contents("alone")
    assert not lab.processes()


@pytest.mark.parametrize("options", [TWO, ["--scoop", *TWO]], ids=["plain", "scoop"])
def test_a_killed_worker_and_then_a_killed_run_cost_only_the_task_that_was_running(lab, undisturbed, options):
    lab.isolate()
    run, busy = start_and_hold(lab, options)
    assert set(lab.listening()) == ({"127.0.0.1"} if "--scoop" in options else set())
    os.kill(busy, signal.SIGKILL)
    lab.wait_for_calls(7, run)
    run.kill()
    wait_for(lambda: not lab.processes(), 20)
    assert "pending" in {row["status"] for row in lab.rows()}
    assert not json.loads((lab.folder / "out/experiment.json").read_text())["complete"]
    lab.cancel_orders()
    lab.run(*options)
    assert lab.rows() == undisturbed
    assert lab.names() == sorted([*CARDINALITIES, HELD, HELD])


@pytest.mark.parametrize(("options", "number"), [([], signal.SIGTERM), (["--scoop", "--n-jobs", "1"], signal.SIGINT)])
def test_an_interrupted_run_leaves_no_process_writes_what_it_has_and_says_how_to_resume(lab, options, number):
    lab.isolate()
    lab.order("hold", HELD)
    run = lab.start(*options)
    wait_for(lambda: HELD in lab.names() or run.poll() is not None)
    os.killpg(run.pid, number)
    errors = lab.finish(run, status=1).stderr
    assert not lab.processes()
    assert "to resume, run the same command again" in errors
    assert "Traceback" not in errors
    assert "Warning" not in errors
    assert {row["cardinality"] for row in lab.rows() if row["status"] == "done"} == {*lab.names()} - {HELD}


def test_tasks_that_raise_exit_hang_or_always_crash_are_recorded_and_the_rest_finish(lab, undisturbed):
    for order, name in (("raise", "1.1"), ("exit", "1.2"), ("hold", "1.3"), ("crash", "1.4")):
        lab.order(order, name)
    result = lab.run("--task-timeout", "3", status=1)
    assert "INCOMPLETE" in result.stdout
    assert "4 tasks failed" in result.stderr
    errors = [row["error"] for row in lab.rows() if row["status"] == "failed"]
    assert errors[:2] == ["ArithmeticError: no luck with 1.1", "SystemExit: 3"]
    assert errors[2] == "TaskTimeout: it was ended after task_timeout, 3 s"
    assert "Segmentation fault" in errors[3]
    assert lab.names() == sorted([*CARDINALITIES, "1.4", "1.4"])
    failures = (lab.folder / "out/failures.txt").read_text()
    assert 'raise ArithmeticError(f"no luck' in failures
    assert re.search(r'experiment_probes.py", line \d+ in obey', failures)  # where it hung

    lab.cancel_orders()
    (lab.folder / "calls").unlink()
    lab.run()
    assert lab.names() == CARDINALITIES[:4]
    assert lab.rows() == undisturbed
    assert not (lab.folder / "out/failures.txt").exists()


def test_a_full_disk_stops_the_run_and_loses_nothing_that_was_stored(lab, undisturbed):
    holder = lab.isolate("--mount")
    lab.finish(lab.spawn("sh", "-ec", "mkdir out; mount -t tmpfs -o size=2m tmpfs out"))
    disk = Path(f"/proc/{holder.pid}/root{lab.folder}/out")
    lab.order("hold", HELD)
    run = lab.start(*TWO)
    wait_for(lambda: sum(path.read_bytes().count(b"\tdone\t") for path in disk.glob("store/results/*")) == 5)
    with contextlib.suppress(OSError):
        (disk / "filler").write_bytes(bytes(3 << 20))
    lab.cancel_orders()
    errors = lab.finish(run, status=1).stderr
    assert "No space left on device" in errors
    assert "Traceback" not in errors
    (disk / "filler").unlink()
    lab.run()
    assert lab.rows(disk) == undisturbed
    assert lab.names() == sorted([*CARDINALITIES, HELD])


def test_only_other_shards_of_the_same_plan_may_join_a_run_and_the_last_completes_the_table(lab, undisturbed, capsys):
    def refusal(*options):
        assert main(["experiment", str(lab.folder / "spec.toml"), "--output", str(lab.folder / "out"), *options]) == 2
        return capsys.readouterr().err

    lab.order("hold", *CARDINALITIES)
    first, second = (lab.start("--shard", f"{index}/2") for index in (1, 2))
    lab.wait_for_calls(2, first)
    assert "in use by another run" in refusal("--shard", "2/2")
    assert "in use by another run" in refusal()
    os.killpg(second.pid, signal.SIGKILL)
    second.wait()
    (lab.folder / "spec.toml").write_text("repeats = 2\n" + SPEC)
    assert "in use by another run" in refusal("--shard", "2/2")
    (lab.folder / "spec.toml").write_text(SPEC)
    wait_for(lambda: {pid for _, pid, _ in lab.calls()} - lab.processes().keys())
    lab.cancel_orders()
    assert "is INCOMPLETE. Rows: 3 done, 3 pending." in lab.finish(first).stdout
    array = {"SLURM_ARRAY_TASK_ID": "2", "SLURM_ARRAY_TASK_MAX": "2", "SLURM_CPUS_PER_TASK": "1"}
    assert "is complete" in lab.finish(lab.submit("array.sbatch", **array)).stdout
    assert lab.rows() == undisturbed


def test_the_slurm_script_for_scoop_lists_each_node_with_its_number_of_tasks(lab):
    lab.add_command("srun", "echo a; echo b; echo a")
    lab.add_command("deap-mlgen", 'test "$5" = --hostfile && cat "$6"')
    assert lab.finish(lab.submit("scoop.sbatch")).stdout == "a 2\nb 1\n"


def test_a_module_that_is_edited_during_a_run_gives_no_result(lab):
    module = lab.folder / "mine.py"
    module.write_text("import experiment_probes\n\ndef probe(toolbox):\n    experiment_probes.probe(toolbox)\n")
    (lab.folder / "spec.toml").write_text(SPEC.replace("experiment_probes", "mine"))
    run, _ = start_and_hold(lab, [])
    module.write_text(module.read_text() + "    del toolbox.stop\n")
    lab.cancel_orders()
    lab.finish(run, status=1)
    (row,) = (row for row in lab.rows() if row["cardinality"] == HELD)
    assert "mine.py has changed since the run began" in row["error"]
