"""The SCOOP that `--scoop` and `--hostfile` start."""

import os
import signal
import time

import pytest
from experiment_lab import CARDINALITIES, wait_for

from deap_mlgen.workers import choose_workers
from deap_mlgen.workers._hosts import read_hostfile

TWO_HERE = "2, scoop=True"
NAMES = CARDINALITIES[:2]
QUICK_WATCHDOG = "from deap_mlgen.workers import _scoop; _scoop.STALL_SECONDS = 3"


def start_held(lab, options, setup=""):
    lab.order("hold", *NAMES)
    run = lab.start_map(options, NAMES, setup)
    lab.wait_for_calls(2, run)
    return run


def test_on_one_machine_it_listens_only_on_loopback_and_a_long_call_is_no_stall(lab):
    lab.isolate()
    (lab.folder / "hostfile").write_text("localhost 2\n")
    run = start_held(lab, "hostfile='hostfile'", QUICK_WATCHDOG)
    assert set(lab.listening()) == {"127.0.0.1"}
    time.sleep(4)
    lab.cancel_orders()
    result = lab.finish(run)
    assert (result.stdout, result.stderr, lab.names()) == ("1.1 1.2\n", "", NAMES)
    assert not lab.processes()


def test_results_come_in_order_and_an_exception_with_its_traceback(lab):
    code = """
from deap_mlgen.workers import choose_workers

with choose_workers(2, scoop=True).start() as executor:
    assert executor.ordered_map(abs, range(0, -300, -1)) == list(range(300))
    print(executor.submit(exec, "def mine(): 1 / 0\\nmine()", {}).exception().__notes__)
"""
    lab.isolate()
    assert "in mine" in lab.python(code).stdout


def test_it_starts_again_after_a_death_or_a_stall_and_gives_up_after_three_fruitless_starts(lab):
    def signal_workers(number, calls):
        for worker in [lab.parent_of(child) for _, child, _ in calls]:
            os.kill(worker, number)

    lab.isolate()
    run = start_held(lab, TWO_HERE, QUICK_WATCHDOG)
    signal_workers(signal.SIGKILL, lab.calls()[:1])
    lab.wait_for_calls(4, run)
    signal_workers(signal.SIGSTOP, lab.calls()[2:])
    lab.wait_for_calls(6, run)
    signal_workers(signal.SIGKILL, lab.calls()[5:])
    assert lab.finish(run, status=1).stderr.splitlines() == [
        "deap-mlgen: a SCOOP worker was killed (Killed)",
        "deap-mlgen: lost the workers on 127.0.0.1; starting the workers again",
        "deap-mlgen: every worker has been waiting for 3 s; starting the workers again",
        "deap-mlgen: a SCOOP worker was killed (Killed)",
        "lost the workers on 127.0.0.1, and several starts in a row have done nothing",
    ]
    assert not lab.processes()


def test_two_hosts_share_the_work_and_survive_a_death_and_only_the_broker_faces_the_network(lab):
    second = lab.add_second_host()
    (lab.folder / "hostfile").write_text("192.0.2.1 1\n192.0.2.2 1  # through ssh\n")
    run = start_held(lab, "hostfile='hostfile'")
    children = {host: pid for _, pid, host in lab.calls()}
    assert children.keys() == {os.uname().nodename, "second"}
    assert len([address for address in lab.listening() if address != "127.0.0.1"]) == 2
    assert sorted(lab.listening(second)) == ["127.0.0.1", "192.0.2.2"]  # the worker, and sshd
    os.kill(lab.parent_of(children["second"]), signal.SIGKILL)
    lab.wait_for_calls(4, run)
    lab.cancel_orders()
    result = lab.finish(run)
    assert result.stdout == "1.1 1.2\n"
    assert result.stderr.count("trusted networks only") == result.stderr.count("lost the workers on 192.0.2.2") == 1
    wait_for(lambda: not lab.processes(), 20)


def test_a_killed_run_leaves_no_process_on_another_host(lab):
    lab.add_second_host()
    (lab.folder / "hostfile").write_text("192.0.2.2 2\n")
    start_held(lab, "hostfile='hostfile'").kill()
    wait_for(lambda: not lab.processes(), 20)


def test_a_host_whose_key_the_users_ssh_refuses_is_named_before_any_call_starts(lab):
    lab.add_second_host()
    settings = lab.folder / "ssh_config"
    settings.write_text(settings.read_text().replace("accept-new", "yes"))
    (lab.folder / "hostfile").write_text("localhost 1\n192.0.2.2 1\n")
    (error,) = lab.finish(lab.start_map("hostfile='hostfile'", NAMES), status=1).stderr.splitlines()[1:]
    assert error.startswith("cannot start workers on the host 192.0.2.2: ")
    assert "Host key verification failed" in error
    assert not lab.calls()
    assert not (lab.folder / "known_hosts").exists()
    assert not lab.processes()


def test_a_broken_scoop_is_named_and_does_no_harm_to_other_workers(lab):
    lab.isolate()
    (lab.folder / "scoop.py").write_text("raise ImportError('out of order')")
    (error,) = lab.finish(lab.start_map(TWO_HERE, NAMES), status=1).stderr.splitlines()
    assert error.startswith("SCOOP does not start: ImportError: out of order")
    assert lab.finish(lab.start_map("1", NAMES)).stdout == "1.1 1.2\n"


def test_a_hostfile_gives_counts_by_number_or_by_repeating_a_name(tmp_path):
    (tmp_path / "hosts").write_bytes(b"\xef\xbb\xbf# cluster\r\na 3\r\n\r\nb\nc\nb\nme@d slots=2\n")
    assert read_hostfile(tmp_path / "hosts") == (("a", 3), ("b", 2), ("c", 0), ("me@d", 2))


@pytest.mark.parametrize("line", ["-oProxyCommand=x 1", "node[1-4]", "a 0", "a two", "a;b 1"])
def test_a_hostfile_line_that_is_not_a_host_is_refused(tmp_path, line):
    (tmp_path / "hosts").write_text(f"a 1\n{line}\n")
    with pytest.raises(ValueError, match="line 2: expected a host"):
        choose_workers(hostfile=tmp_path / "hosts")
