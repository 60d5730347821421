"""Workers that the user has started, and the time limit on a task."""

import os
import re
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from experiment_lab import CARDINALITIES, wait_for

from deap_mlgen.cli import main
from deap_mlgen.cli._workers import resumable
from deap_mlgen.experiments import run_experiment
from deap_mlgen.experiments.store._journal import Writer
from deap_mlgen.workers import ChildDiedError, ChildTimeoutError, child_processes

HELD = "1.3"
SCRIPT = """
import os
from concurrent.futures import *
from deap_mlgen.experiments import run_experiment

if __name__ == "__main__":
    run_experiment("spec.toml", "out", {})
    print(os.getpid(), flush=True)
"""
ADDRESS = "tcp://127.0.0.1:8786"


def start_script(lab, options, *launcher):
    (lab.folder / "script.py").write_text(SCRIPT.format(options))
    return lab.spawn(sys.executable, *launcher, "script.py")


def let_two_run_at_once(lab, run):
    wait_for(lambda: len(lab.calls()) == 2 or run.poll() is not None)
    lab.cancel_orders()


@pytest.mark.parametrize(
    ("options", "launcher"),
    [("executor=ThreadPoolExecutor(2)", []), ("scoop=True", ["-m", "scoop", "-n", "2", "--host", "127.0.0.1", "-q"])],
    ids=["threads", "the stock launcher"],
)
def test_the_users_workers_give_the_same_results_each_in_a_child_that_ends(lab, undisturbed, options, launcher):
    lab.isolate()
    lab.order("hold", *CARDINALITIES)
    run = start_script(lab, options, *launcher)
    let_two_run_at_once(lab, run)
    result = lab.finish(run)
    assert (lab.rows(), lab.names()) == (undisturbed, CARDINALITIES)
    assert len({pid for _, pid, _ in lab.calls()} - {int(result.stdout.split()[-1])}) == 2
    assert "trusted networks" not in result.stderr  # so no second SCOOP was started
    wait_for(lambda: not lab.processes(), 20)


def test_on_a_process_pool_a_hung_or_crashing_task_costs_only_itself(lab, undisturbed):
    lab.order("hold", HELD)
    lab.order("crash", "1.4")
    lab.finish(start_script(lab, "executor=ProcessPoolExecutor(2), task_timeout=3"))
    errors = {row["cardinality"]: row["error"] for row in lab.rows() if row["status"] != "done"}
    assert errors.keys() == {HELD, "1.4"}
    assert errors[HELD].startswith("TaskTimeout")
    assert "Segmentation fault" in errors["1.4"]
    assert [row for row in lab.rows() if not row["error"]] == undisturbed[:2] + undisturbed[4:]
    wait_for(lambda: not lab.processes(), 20)


def test_a_task_past_its_time_is_recorded_with_its_stack_and_a_rerun_tries_it_again(lab, undisturbed):
    lab.order("hold", HELD)
    assert "1 task failed, one of them with TaskTimeout" in lab.run("--task-timeout", "2", status=1).stderr
    assert re.search(r'experiment_probes.py", line \d+ in probe', (lab.folder / "out/failures.txt").read_text())
    lab.cancel_orders()
    lab.run()
    assert (lab.rows(), lab.names()) == (undisturbed, sorted([*CARDINALITIES, HELD]))


def test_a_child_is_ended_while_it_holds_the_gil_but_not_for_loading_or_compiling(tmp_path):
    slow_to_load = "from deap_mlgen._common.clock import untimed\nwith untimed():\n    import time; time.sleep(1)"
    slow_to_compile = "from numba.core.compiler_lock import global_compiler_lock as lock\nwith lock: time.sleep(1)"
    with child_processes(tmp_path, 0.5) as children:
        first = children.call(os.getpid)
        children.call(exec, f"{slow_to_load}\n{slow_to_compile}", {})
        assert children.call(os.getpid) == first
        with pytest.raises(ChildTimeoutError, match="<string>"):
            children.call(exec, "import ctypes; ctypes.PyDLL(None).sleep(600)", {})
        with pytest.raises(ChildDiedError, match="exited with status 3"):
            children._replace(timeout=None).call(os._exit, 3)
    with pytest.raises(OSError, match="every host must share the output folder"):
        children.call(time.time)


def test_workers_keep_freed_memory_although_a_local_dask_cluster_has_told_this_process_not_to(tmp_path, monkeypatch):
    monkeypatch.setenv("MALLOC_TRIM_THRESHOLD_", "65536")
    with child_processes(tmp_path, None) as children:
        assert int(children.call(os.getenv, "MALLOC_TRIM_THRESHOLD_")) > 100e6


def test_on_dask_a_killed_worker_costs_only_its_task_and_a_lost_scheduler_ends_the_run(lab, undisturbed):
    pytest.importorskip("distributed")
    lab.isolate()
    assert re.search("no Dask scheduler answered at .* 5 s$", lab.run("--dask", ADDRESS, status=1).stderr)
    dask = [sys.executable, "-m", "dask"]
    scheduler = lab.spawn(*dask, "scheduler", "--host=127.0.0.1", "--no-dashboard", "--scheduler-file=dask.json")
    workers = [lab.spawn(*dask, "worker", ADDRESS, "--nthreads=1", "--no-nanny", "--no-dashboard") for _ in range(2)]
    wait_for((lab.folder / "dask.json").exists)
    lab.order("hold", *CARDINALITIES)
    run = lab.start("--dask", "dask.json")
    wait_for(lambda: len(lab.calls()) == 2 or run.poll() is not None)
    workers[0].kill()
    wait_for(lambda: not {pid for _, pid, _ in lab.calls()} <= lab.processes().keys(), 20)
    lab.cancel_orders()
    lab.finish(run)
    assert (lab.rows(), len(lab.calls())) == (undisturbed, 7)

    lab.order("hold", *CARDINALITIES)
    run = lab.start("--dask", ADDRESS, output="second")
    _, child, _ = wait_for(lambda: lab.calls()[7:])[0]
    scheduler.send_signal(signal.SIGKILL)
    errors = lab.finish(run, status=1).stderr
    assert "the executor cannot go on" in errors
    assert "Traceback" not in errors
    wait_for(lambda: child not in lab.processes(), 20)


NOT_SCHEDULERS = """
import socket, subprocess, sys
from distributed import LocalCluster

options = {"n_workers": 1, "processes": False, "protocol": "tcp", "host": "127.0.0.1", "dashboard_address": None}
with LocalCluster(**options) as cluster, socket.create_server(("127.0.0.1", 8700)):
    for address in ("127.0.0.1:8700", cluster.workers[0].address, "http://127.0.0.1:8700", "spec.toml"):
        command = [sys.executable, "-m", "deap_mlgen", "experiment", "spec.toml", "--output=out", "--dask", address]
        subprocess.run(command, stderr=sys.stdout, timeout=30)
"""


def test_what_is_not_a_dask_scheduler_gets_one_line_and_no_long_wait(lab):
    pytest.importorskip("distributed")
    lab.isolate()
    reasons = ("no Dask scheduler answered", "a worker's", "cannot use the address", "--scheduler-file")
    for line, reason in zip(lab.python(NOT_SCHEDULERS).stdout.splitlines(), reasons, strict=True):
        assert reason in line


SPEC = {"generate": {"n_labels": 4, "cardinality": 2, "dependency": 0.3}}


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"executor": ThreadPoolExecutor}, "executor must be an instance"),
        ({"executor": ThreadPoolExecutor(), "n_jobs": 2}, "brings its own workers"),
        ({"task_timeout": 0}, "task_timeout must be"),
    ],
)
def test_bad_options_are_refused_before_anything_is_written(options, words, tmp_path):
    with pytest.raises(ValueError, match=words):
        run_experiment(SPEC, tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()


def test_finished_tasks_are_spoken_of_only_if_there_are_any(tmp_path):
    def fault():
        with pytest.raises(OSError, match="a fault") as caught, resumable(str(tmp_path)):
            raise OSError("a fault")
        return str(caught.value)

    (journals := tmp_path / "part/store/results").mkdir(parents=True)
    Writer(journals, {}).add("failed", "one", {}, {})
    assert fault() == "a fault"
    Writer(journals, {}).add("done", "two", {}, {})
    assert "finished tasks are stored" in fault()


def test_an_executor_that_is_shut_down_and_a_bad_address_get_a_message(tmp_path, capsys):
    (pool := ThreadPoolExecutor()).shutdown()
    with pytest.raises(OSError, match=r"the executor cannot go on.*shutdown"):
        run_experiment(SPEC, tmp_path, executor=pool)
    assert main(["reproduce", "operators", "--output", str(tmp_path), "--dask", "absent.json"]) == 2
    assert "needs an address such as" in capsys.readouterr().err
