"""Real Dask processes, in a network of the test's own."""

import json
import os
import signal
import time

import pytest
from experiment_lab import CARDINALITIES, SPEC, blocks_of_the_manual, wait_for

ADDRESS = "tcp://127.0.0.1:8786"
CLIENT = f"from distributed import Client; client = Client('{ADDRESS}')"
HERE = ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]
ONE_NODE = {"SLURM_JOB_ID": "7", "SLURM_JOB_NUM_NODES": "1"}


@pytest.fixture(autouse=True)
def _isolate(lab):
    lab.isolate()


def start_cluster(lab, n_workers, **settings):
    scheduler = lab.spawn("dask", "scheduler", *HERE, "--scheduler-file=dask.json", **settings)
    for _ in range(n_workers):
        lab.spawn("dask", "worker", ADDRESS, *HERE, "--nthreads=1", "--no-nanny")
    file = lab.folder / "dask.json"
    wait_for(lambda: file.exists() and file.stat().st_size)
    return scheduler


def test_the_manuals_recipe_listens_only_on_loopback_and_gives_the_same_results(lab, undisturbed):
    (lab.folder / "grid.toml").write_text(SPEC)
    lab.order("hold", *CARDINALITIES)
    run = lab.spawn("sh", "-c", blocks_of_the_manual("sh")[-1].replace(" &", " >/dev/null 2>&1 &"))
    lab.wait_for_calls(2, run)
    assert set(lab.listening()) == {"127.0.0.1"}
    lab.cancel_orders()
    lab.finish(run)
    assert (lab.rows("results"), lab.names()) == (undisturbed, CARDINALITIES)
    wait_for(lambda: not {child for _, child, _ in lab.calls()} & lab.processes().keys(), 20)


def test_a_call_that_dask_gave_up_runs_again_and_a_lost_scheduler_ends_the_run(lab):
    scheduler = start_cluster(lab, 2, DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES="0")
    lab.order("hold", "1.1")
    run = lab.start_map("executor=client.get_executor(pure=True)", ["1.1"], CLIENT)
    lab.wait_for_calls(1, run)
    os.kill(lab.parent_of(lab.calls()[0][1]), signal.SIGKILL)
    lab.wait_for_calls(2, run)
    scheduler.kill()
    errors = lab.finish(run, status=1).stderr
    assert errors.count("the Dask workers that had a task died; its work is done again") == 1
    assert "the executor cannot go on" in errors
    wait_for(lambda: not {child for _, child, _ in lab.calls()} & lab.processes().keys(), 20)


def test_a_busy_scheduler_is_waited_for_and_one_that_falls_silent_ends_the_run(lab):
    def is_waiting():
        return "ESTAB" in lab.finish(lab.spawn("ss", "-Htn")).stdout or run.poll() is not None

    scheduler = start_cluster(lab, 0)
    scheduler.send_signal(signal.SIGSTOP)
    lab.order("hold", "1.2")
    run = lab.start("--dask", "dask.json")
    wait_for(is_waiting)
    time.sleep(6)
    scheduler.send_signal(signal.SIGCONT)
    assert "has no workers yet" in run.stderr.readline()
    run.kill()
    run.wait()

    lab.spawn("dask", "worker", ADDRESS, *HERE, "--nthreads=1", "--no-nanny")
    lab.environment["DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT"] = "2s"
    run = lab.start("--dask", "dask.json")
    lab.wait_for_calls(2, run)
    scheduler.send_signal(signal.SIGSTOP)
    errors = lab.finish(run, status=1).stderr
    assert "the Dask scheduler has not answered for 4 s" in errors
    assert "The finished tasks are stored" in errors
    assert "Traceback" not in errors
    assert [row["status"] for row in lab.rows()[:2]] == ["done", "pending"]


NOT_SCHEDULERS = """
import socket, sys
import dask
from distributed import LocalCluster
from deap_mlgen.cli import main

options = {"n_workers": 1, "processes": False, "protocol": "tcp", "host": "127.0.0.1", "dashboard_address": None}
with LocalCluster(**options) as cluster, socket.create_server(("127.0.0.1", 8700)):
    dask.config.set({"distributed.comm.timeouts.connect": "1s"})
    closed, silent, worker = "127.0.0.1:8701", "127.0.0.1:8700", cluster.workers[0].address
    for address in (closed, silent, worker, "http://127.0.0.1:8700", "spec.toml", "absent.json"):
        main(["reproduce", "operators", "--output=out", "--dask", address])
"""


def test_what_is_not_a_scheduler_gets_one_line(lab):
    reasons = ["no Dask scheduler answered"] * 2 + ["a worker's", "cannot use", "--scheduler-file", "an address such"]
    for line, reason in zip(lab.python(NOT_SCHEDULERS).stderr.splitlines(), reasons, strict=True):
        assert reason in line


def test_the_slurm_script_ignores_the_file_of_a_requeued_job_and_keeps_one_node_on_loopback(lab, undisturbed):
    (lab.folder / "dask-7.json").write_text(json.dumps({"address": "tcp://127.0.0.1:8701"}))
    lab.add_command("srun", 'grep -q :8701 dask-7.json || exec "$@"')
    lab.order("hold", "1.1")
    job = lab.submit("dask.sbatch", **ONE_NODE)
    wait_for(lambda: "1.1" in lab.names() or job.poll() is not None)
    assert set(lab.listening()) == {"127.0.0.1"}
    lab.cancel_orders()
    lab.finish(job)
    assert lab.rows() == undisturbed
    wait_for(lambda: not lab.processes(), 20)


def test_the_slurm_script_ends_if_srun_fails(lab):
    lab.add_command("srun", "exit 1")
    assert "srun has ended" in lab.finish(lab.submit("dask.sbatch", **ONE_NODE), status=1).stderr
    wait_for(lambda: not lab.processes(), 20)
