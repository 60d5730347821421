"""Scripts that use `scoop.futures`, under our launcher, SCOOP's and none."""

import contextlib
import json
import os
import signal
import subprocess
import sys

import pytest
from experiment_lab import CARDINALITIES, SUPPORT, Lab, blocks_of_the_manual, wait_for

from deap_mlgen.cli import main

OURS = ["deap-mlgen", "scoop", "-n", "2"]
STOCK = [sys.executable, "-m", "scoop", "-n", "2", "--host", "127.0.0.1", "-q"]
LOOPS = pytest.mark.parametrize("loop", ["evolve", "eaSimple"])
SCRIPT = """
import sys
import experiment_probes
from scoop import futures

def own(name):
    return experiment_probes.obey(name)

if __name__ == "__main__":
    print(*futures.map(own, sys.argv[2:]))
    sys.exit(int(sys.argv[1]))
"""


def run_script(folder, launcher):
    with contextlib.closing(Lab(folder)) as lab:
        lab.isolate()
        return json.loads(lab.finish(lab.spawn(*launcher, SUPPORT / "scoop_searches.py")).stdout)


@pytest.fixture(scope="module")
def alone(tmp_path_factory):
    return run_script(tmp_path_factory.mktemp("alone"), [sys.executable])


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    return run_script(tmp_path_factory.mktemp("shared"), OURS)


def start_held(lab, status):
    lab.isolate()
    (lab.folder / "script.py").write_text(SCRIPT)
    lab.order("hold", "1.1", "1.2")
    run = lab.spawn(*OURS, "script.py", status, "1.1", "1.2")
    lab.wait_for_calls(2, run)
    return run


def test_our_launcher_passes_on_a_scripts_arguments_output_and_status(lab):
    run = start_held(lab, 7)
    lab.cancel_orders()
    result = lab.finish(run, status=7)
    assert (result.stdout, result.stderr) == ("1.1 1.2\n", "")
    wait_for(lambda: not lab.processes(), 20)


def test_our_launcher_ends_when_a_worker_dies(lab):
    run = start_held(lab, 0)
    os.kill(lab.calls()[0][1], signal.SIGKILL)
    assert lab.finish(run, status=1).stderr == "deap-mlgen: error: a worker was killed (Killed)\n"
    wait_for(lambda: not lab.processes(), 20)


def test_our_launcher_names_a_script_that_is_not_there(capsys):
    assert main(["scoop", "absent.py"]) == 2
    assert "absent.py" in capsys.readouterr().err


def test_the_tutorial_runs_and_listens_only_on_loopback(lab):
    def has_ended():
        addresses.update(lab.listening())
        with contextlib.suppress(subprocess.TimeoutExpired):
            return run.wait(0.2) is not None

    lab.isolate()
    (lab.folder / "search.py").write_text(blocks_of_the_manual("python")[0])
    (lab.folder / "grid.toml").write_text(blocks_of_the_manual("toml")[0])
    outputs = []
    for command in blocks_of_the_manual("sh")[:2]:
        addresses, run = set(), lab.spawn("sh", "-c", command)
        wait_for(has_ended)
        outputs.append(lab.finish(run).stdout)
        assert addresses == {"127.0.0.1"}
    assert len(json.loads(outputs[0])) == 6
    assert f"```\n{outputs[1]}```" in (SUPPORT.parents[1] / "docs" / "workers.md").read_text()


def test_an_experiment_uses_both_workers_of_the_stock_launcher(lab, undisturbed):
    script = "from deap_mlgen.experiments import run_experiment\nif __name__ == '__main__':\n"
    (lab.folder / "script.py").write_text(f"{script}    run_experiment('spec.toml', 'out', scoop=True)\n")
    lab.isolate()
    lab.order("hold", *CARDINALITIES)
    run = lab.spawn(*STOCK, "script.py")
    lab.wait_for_calls(2, run)
    workers = [lab.processes()[lab.parent_of(child)] for _, child, _ in lab.calls()]
    assert ["scoop.bootstrap" in command for command in workers] == [True, True]
    lab.cancel_orders()
    lab.finish(run)
    assert (lab.rows(), lab.names()) == (undisturbed, CARDINALITIES)
    wait_for(lambda: not lab.processes(), 20)


def test_a_script_runs_without_the_launcher(alone):
    assert len(set(alone["results"].values())) == 8
    assert all(map(str.isalnum, alone["results"].values()))  # digests, and not errors


def test_two_workers_give_the_results_of_one_process(shared, alone):
    assert shared["results"] == alone["results"]


def test_both_workers_make_the_trials_of_refine(shared):
    assert shared["n_processes"] == 2


@LOOPS
def test_an_error_on_a_worker_is_raised_with_its_traceback(shared, loop):
    assert shared["errors"][f"{loop} raises"].startswith("KeyError('only on a worker')")
    assert "in fail_elsewhere" in shared["errors"][f"{loop} raises"]


@LOOPS
def test_an_evaluate_that_does_not_pickle_is_named(shared, loop):
    assert "evaluate cannot be pickled" in shared["errors"][f"{loop} does not pickle"]
