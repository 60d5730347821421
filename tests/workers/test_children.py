"""The child processes in which every executor's calls run, and the choice of an executor."""

import errno
import fcntl
import multiprocessing
import os
import signal
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from types import SimpleNamespace

import experiment_probes
import pytest
from experiment_lab import wait_for

from deap_mlgen._common.claim import claiming
from deap_mlgen.cli import main
from deap_mlgen.experiments import run_experiment
from deap_mlgen.workers import CallTimeoutError, WorkerDiedError, _choice, choose_workers

POOL = "from concurrent.futures import ProcessPoolExecutor"


def test_a_child_is_ended_while_it_holds_the_gil_but_not_for_loading_or_compiling():
    slow_to_load = "from deap_mlgen._common.clock import untimed\nwith untimed():\n    import time; time.sleep(1.1)"
    slow_to_compile = "from numba.core.compiler_lock import global_compiler_lock as lock\nwith lock: time.sleep(1.1)"
    with choose_workers().start(timeout=1) as executor:
        first = executor.submit(os.getpid).result()
        executor.submit(exec, f"{slow_to_load}\n{slow_to_compile}", {}).result()
        assert executor.submit(os.getpid).result() == first != os.getpid()
        with pytest.raises(CallTimeoutError, match="<string>"):
            executor.submit(exec, "import ctypes; ctypes.PyDLL(None).sleep(600)", {}).result()


def test_a_child_has_one_blas_thread_and_keeps_freed_memory_whatever_this_process_has(monkeypatch):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "2")
    monkeypatch.setenv("MALLOC_TRIM_THRESHOLD_", "65536")  # as after a local Dask cluster
    with choose_workers().start() as executor:
        assert executor.submit(experiment_probes.blas_threads).result() == {1}
        assert int(executor.submit(os.getenv, "MALLOC_TRIM_THRESHOLD_").result()) > 100e6


def test_a_death_during_a_call_is_its_own_and_one_between_calls_is_nobodys():
    with choose_workers().start() as executor:
        idle = executor.submit(os.getpid).result()
        os.kill(idle, signal.SIGKILL)
        wait_for(lambda: not os.path.exists(f"/proc/{idle}"))
        with pytest.raises(WorkerDiedError, match="exited with status 3"):
            executor.submit(os._exit, 3).result()


def test_a_worker_that_does_not_see_the_folder_says_so(tmp_path):
    with choose_workers().start(tmp_path) as executor:
        next(tmp_path.iterdir()).rmdir()
        with pytest.raises(OSError, match="every host must share the output folder"):
            executor.ordered_map(abs, [1])


def test_a_users_process_pool_survives_a_killed_child_and_keeps_none(lab):
    lab.order("hold", "1.1")
    run = lab.start_map("executor=ProcessPoolExecutor(1)", ["1.1", "1.2"], POOL)
    lab.wait_for_calls(1, run)
    os.kill(lab.calls()[0][1], signal.SIGKILL)
    lab.cancel_orders()
    result = lab.finish(run)
    assert (result.stdout, lab.names()) == ("1.1 1.2\n", ["1.1", "1.1", "1.2"])
    assert result.stderr == "deap-mlgen: a worker was killed (Killed); its work is done again\n"
    wait_for(lambda: not lab.processes(), 20)


@pytest.mark.parametrize("code", [errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP], ids=errno.errorcode.get)
def test_without_flock_a_killed_commands_lock_file_does_not_refuse_the_folder(code, tmp_path, monkeypatch):
    def flock(*_):
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr(fcntl, "flock", flock)
    (tmp_path / ".deap-mlgen.lock").touch()
    with claiming(tmp_path):
        (tmp_path / "result").touch()
    assert os.listdir(tmp_path) == ["result"]


@pytest.mark.parametrize("command", [["reproduce", "operators"], ["experiment", "spec.toml"]])
def test_windows_is_told_to_use_wsl_before_anything_is_written(command, tmp_path, monkeypatch, capsys):
    monkeypatch.delattr(signal, "SIGHUP")
    monkeypatch.setattr(_choice, "os", SimpleNamespace(name="nt"))
    assert main([*command, "--output", str(tmp_path / "out")]) == 2
    assert "use WSL" in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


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


def test_workers_that_were_forked_during_a_run_do_not_keep_its_folder_from_the_next(tmp_path):
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        for repeats in (1, 2):
            with claiming(tmp_path):
                assert len(run_experiment(SPEC | {"repeats": repeats}, tmp_path, executor=pool)) == repeats


def test_an_executor_that_is_shut_down_and_a_bad_address_get_a_message(tmp_path, capsys):
    pool = ThreadPoolExecutor()
    pool.shutdown()
    with pytest.raises(OSError, match=r"the executor cannot go on.*shutdown$"):
        run_experiment(SPEC, tmp_path, executor=pool)
    assert main(["reproduce", "operators", "--output", str(tmp_path), "--dask", "absent.json"]) == 2
    assert "needs an address such as" in capsys.readouterr().err
