import contextlib
import json
import os
import signal
import subprocess
from pathlib import Path

import pytest
from experiment_lab import CARDINALITIES, SPEC, wait_for

HELD = "1.3"
POOLS = {"serial": [], "joblib": ["--n-jobs", "2"], "scoop": ["--scoop", "--n-jobs", "2"]}


def options_for(lab, pool):
    if pool == "scoop":
        lab.isolate()
    return POOLS[pool]


def start_and_hold(lab, options, *, others_done=True):
    """Return a run, and its worker that is stuck in one task."""
    lab.order("hold", HELD)
    run = lab.start(*options)
    wait_for(lambda: run.poll() is not None or (HELD in lab.names() and (not others_done or lab.n_stored() == 5)))
    assert run.poll() is None, run.stderr.read()
    return run, next(pid for name, pid, _ in lab.calls() if name == HELD)


@pytest.mark.parametrize("pool", ["joblib", "scoop"])
@pytest.mark.parametrize("victim", ["busy", "idle"])
def test_a_killed_worker_changes_no_result_and_no_stored_task_is_repeated(lab, undisturbed, pool, victim):
    run, busy = start_and_hold(lab, options_for(lab, pool))
    word = "_scoop_bootstrap" if pool == "scoop" else "LokyProcess"
    (idle,) = (pid for pid, command in lab.processes().items() if word in command and pid != busy)
    os.kill(busy if victim == "busy" else idle, signal.SIGKILL)
    wait_for(lambda: lab.names().count(HELD) == 2)
    lab.cancel_orders()
    assert "going on from the stored results" in lab.finish(run).stderr
    assert lab.rows() == undisturbed
    assert lab.names() == sorted([*CARDINALITIES, HELD])
    assert not lab.processes()


@pytest.mark.parametrize("pool", POOLS)
def test_a_killed_run_leaves_no_worker_and_no_lock_and_its_rerun_does_only_the_rest(lab, undisturbed, pool):
    options = options_for(lab, pool)
    run, _ = start_and_hold(lab, options, others_done=pool != "serial")
    run.kill()
    wait_for(lambda: not lab.processes(), 20)
    assert "pending" in {row["status"] for row in lab.rows()}
    assert not json.loads((lab.folder / "out/experiment.json").read_text())["complete"]
    lab.cancel_orders()
    lab.run(*options)
    assert lab.rows() == undisturbed
    assert lab.names() == sorted([*CARDINALITIES, HELD])


def test_workers_end_themselves_when_their_agent_is_killed_too(lab):
    run, _ = start_and_hold(lab, POOLS["joblib"])
    (agent,) = (pid for pid, command in lab.processes().items() if "_agent.py" in command)
    for number in (signal.SIGSTOP, signal.SIGKILL):  # stopped first, so that neither can clean up after the other
        os.kill(agent, number)
        run.send_signal(number)
    wait_for(lambda: not lab.processes(), 20)


@pytest.mark.parametrize(("pool", "number"), [("joblib", "SIGINT"), ("scoop", "SIGINT"), ("joblib", "SIGTERM")])
def test_an_interrupted_run_leaves_no_process_writes_what_it_has_and_says_how_to_resume(lab, pool, number):
    run, _ = start_and_hold(lab, options_for(lab, pool))
    os.killpg(run.pid, signal.Signals[number])
    errors = lab.finish(run, status=1).stderr
    assert not lab.processes()
    assert "to resume, run the same command again" in errors
    assert "Traceback" not in errors
    assert "Warning" not in errors
    assert [row["cardinality"] for row in lab.rows() if row["status"] != "done"] == [HELD]


@pytest.mark.parametrize("pool", ["joblib", "scoop"])
def test_tasks_that_raise_exit_or_always_crash_are_recorded_and_the_rest_finish(lab, undisturbed, pool):
    options = options_for(lab, pool)
    for order, name in (("raise", "1.1"), ("exit", "1.2"), ("crash", "1.4")):
        lab.order(order, name)
    result = lab.run(*options, status=1)
    assert "INCOMPLETE" in result.stdout
    assert "3 tasks failed" in result.stderr
    errors = {row["cardinality"]: row["error"] for row in lab.rows() if row["status"] == "failed"}
    assert errors.keys() == {"1.1", "1.2", "1.4"}
    assert (errors["1.1"], errors["1.2"]) == ("ArithmeticError: no luck with 1.1", "SystemExit: 3")
    assert "Segmentation fault" in errors["1.4"]
    assert lab.names().count("1.4") == 3
    assert 'raise ArithmeticError(f"no luck' in (lab.folder / "out/failures.txt").read_text()

    lab.cancel_orders()
    (lab.folder / "calls").unlink()
    lab.run()
    assert lab.names() == ["1.1", "1.2", "1.4"]
    assert lab.rows() == undisturbed
    assert not (lab.folder / "out/failures.txt").exists()


def test_a_full_disk_stops_the_run_and_loses_nothing_that_was_stored(lab, undisturbed):
    holder = lab.isolate("--mount")
    lab.finish(lab.spawn("sh", "-ec", "mkdir out; mount -t tmpfs -o size=2m tmpfs out"))
    disk = Path(f"/proc/{holder.pid}/root{lab.folder}/out")
    lab.order("hold", HELD)
    run = lab.start(*POOLS["joblib"])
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


def test_shards_fill_one_folder_at_once_and_only_other_shards_of_the_same_plan_may_join(lab, undisturbed):
    lab.order("hold", *CARDINALITIES)
    runs = [lab.start("--shard", f"{index}/3") for index in (1, 2, 3)]
    wait_for(lambda: len(lab.calls()) == 3)
    assert "in use by another run of shard 2/3" in lab.run("--shard", "2/3", status=2).stderr
    assert "in use by a run with other shards" in lab.run(status=2).stderr
    lab.cancel_orders()
    outputs = [lab.finish(run).stdout for run in runs]
    assert all("Tasks: 2 done" in output for output in outputs)
    assert any("is complete" in output for output in outputs)
    assert lab.rows() == undisturbed
    assert lab.names() == CARDINALITIES


def test_a_lone_shard_says_that_the_table_is_incomplete_and_a_changed_spec_must_wait_for_it(lab):
    lab.order("hold", *CARDINALITIES)
    run = lab.start("--shard", "1/2")
    wait_for(lab.calls)
    (lab.folder / "spec.toml").write_text("repeats = 2\n" + SPEC)
    assert "in use by a run of another spec" in lab.run("--shard", "2/2", status=2).stderr
    lab.cancel_orders()
    assert "is INCOMPLETE. Rows: 3 done, 3 pending." in lab.finish(run).stdout


def test_a_module_that_is_edited_during_a_run_gives_no_result(lab):
    module = lab.folder / "mine.py"
    module.write_text("import experiment_probes\n\ndef probe(toolbox):\n    experiment_probes.probe(toolbox)\n")
    (lab.folder / "spec.toml").write_text(SPEC.replace("experiment_probes", "mine"))
    run, _ = start_and_hold(lab, [], others_done=False)
    module.write_text(module.read_text() + "    del toolbox.stop\n")
    lab.cancel_orders()
    lab.finish(run, status=1)
    (row,) = (row for row in lab.rows() if row["cardinality"] == HELD)
    assert "mine.py has changed since the run began" in row["error"]


def test_without_scoop_no_process_has_a_network_socket_and_a_broken_scoop_does_no_harm(lab, undisturbed):
    lab.isolate()
    (lab.folder / "broken/scoop").mkdir(parents=True)
    (lab.folder / "broken/scoop/__init__.py").write_text("raise ImportError('out of order')")
    lab.environment["PYTHONPATH"] += f":{lab.folder}/broken"
    run, _ = start_and_hold(lab, POOLS["joblib"])
    assert not subprocess.check_output([*lab.prefix, "ss", "--no-header", "--all", "--tcp", "--udp"])
    lab.cancel_orders()
    lab.finish(run)
    assert lab.rows() == undisturbed
    errors = lab.run("--scoop", output="other", status=1).stderr
    assert "SCOOP does not start: ImportError: out of order" in errors
    assert "Traceback" not in errors
