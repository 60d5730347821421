"""Runs experiments as real processes, in a folder and, for SCOOP, in network namespaces of their own."""

import contextlib
import csv
import os
import secrets
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

SUPPORT = Path(__file__).parent
CARDINALITIES = ["1.1", "1.2", "1.3", "1.4", "1.5", "1.6"]
SPEC = f"""
[generate]
n_labels = 4
cardinality = [{", ".join(CARDINALITIES)}]
dependency = 0.3
n_train = 40
n_validation = 20
n_test = 20

[search]
recipe = "paper"
population_size = 6
ngen = 2
configure = "experiment_probes:probe"
"""
PATIENCE = 180
_TIED = ["setpriv", "--pdeathsig", "KILL"]  # ends with pytest, even if that is killed


def read_rows(path):
    """Return results.csv as text, without its times."""
    with open(path, newline="", encoding="utf-8") as file:
        return [{name: row[name] for name in row if not name.endswith("_seconds")} for row in csv.DictReader(file)]


def wait_for(condition, seconds=PATIENCE):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the wait timed out"
        time.sleep(0.02)
    return result


class Lab:
    def __init__(self, folder):
        self.folder, self.mark = folder, secrets.token_hex(8)
        path = os.pathsep.join(filter(None, [str(SUPPORT), os.environ.get("PYTHONPATH")]))
        self.environment = {**os.environ, "LAB_MARK": self.mark, "PYTHONPATH": path}
        self.prefix, self._started = [], []
        (folder / "spec.toml").write_text(SPEC)

    def spawn(self, *command, prefix=None, **environment):
        process = subprocess.Popen(
            [*(self.prefix if prefix is None else prefix), *map(str, command)],
            cwd=self.folder,
            env=self.environment | environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job inherits it ignored
        )
        self._started.append(process)
        return process

    def start(self, *options, output="out"):
        return self.spawn(sys.executable, "-m", "deap_mlgen", "experiment", "spec.toml", "--output", output, *options)

    def finish(self, process, status=0):
        out, err = process.communicate(timeout=PATIENCE)
        assert process.returncode == status, err
        return subprocess.CompletedProcess(process.args, status, out, err)

    def run(self, *options, output="out", status=0):
        return self.finish(self.start(*options, output=output), status)

    def python(self, code):
        return self.finish(self.spawn(sys.executable, "-c", code))

    def rows(self, output="out"):
        return read_rows(self.folder / output / "results.csv")

    def calls(self):
        """Return the name, the process and the host of each task that has begun."""
        path = self.folder / "calls"
        lines = path.read_text().splitlines() if path.exists() else []
        return [(name, int(pid), host) for name, pid, host in map(str.split, lines)]

    def names(self):
        return sorted(name for name, _, _ in self.calls())

    def n_stored(self):
        return sum(path.read_bytes().count(b"\tdone\t") for path in self.folder.glob("out/store/results/*.log"))

    def order(self, what, *names):
        for name in names:
            (self.folder / f"{what}-{name}").touch()

    def cancel_orders(self):
        for path in self.folder.glob("*-1.*"):
            path.unlink()

    def processes(self, mark=None):
        """Return the command line of each living process that descends from this lab's, by its id."""
        found = {}
        for path in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                if f"LAB_MARK={mark or self.mark}\0".encode() in (path / "environ").read_bytes():
                    found[int(path.name)] = (path / "cmdline").read_text().replace("\0", " ")
        return found

    def namespace(self, *kinds):
        """Return a process that holds new namespaces, and the prefix that runs a command in them."""
        kinds = ["--net", *kinds]
        if not all(map(shutil.which, ("unshare", "nsenter", "setpriv", "ip"))) or subprocess.call(
            ["unshare", *kinds, "true"]
        ):
            pytest.skip("this needs namespaces of its own, and so root, util-linux and iproute2")
        script = "ip link set lo up && echo up && exec sleep 3600"
        holder = self.spawn(*_TIED, "unshare", *kinds, "sh", "-c", script, prefix=[], LAB_MARK=f"{self.mark}-host")
        assert holder.stdout.readline() == "up\n"
        return holder, ["nsenter", f"--target={holder.pid}", "--wd", *kinds]

    def isolate(self, *kinds):
        """SCOOP listens on every interface, so from here on commands have only a loopback of their own."""
        holder, self.prefix = self.namespace(*kinds)
        return holder

    def add_second_host(self):
        """Join the lab, at 192.0.2.1, to a host with sshd at 192.0.2.2 by a veth pair."""
        sshd, ssh = shutil.which("sshd", path="/usr/sbin:/sbin"), shutil.which("ssh")
        if not sshd or not ssh:
            pytest.skip("two hosts need OpenSSH's client and server")
        self.isolate()
        holder, second = self.namespace("--uts", "--mount")
        (self.folder / "bin").mkdir()
        files = {
            "bin/ssh": f'#!/bin/sh\nexec {ssh} -F "{self.folder}/ssh_config" "$@"\n',
            "ssh_config": f'IdentityFile "{self.folder}/key"\nUserKnownHostsFile "{self.folder}/known_hosts"\n',
            "sshd_config": f'ListenAddress 192.0.2.2\nHostKey "{self.folder}/key"\nPidFile none\nStrictModes no\n'
            f'AuthorizedKeysFile "{self.folder}/key.pub"\nSetEnv LAB_MARK={self.mark}\n',
            "hosts": "127.0.0.1 localhost\n192.0.2.2 second\n",
        }
        for name, text in files.items():
            (self.folder / name).write_text(text)
        (self.folder / "bin/ssh").chmod(0o755)
        self.environment["PATH"] = f"{self.folder}/bin:{os.environ['PATH']}"
        here = f"""ssh-keygen -q -t ed25519 -N '' -f key; ip link add one type veth peer name two netns {holder.pid}
            ip address add 192.0.2.1/24 dev one; ip link set one up"""
        self.finish(self.spawn("sh", "-ec", here))
        there = f"""ip address add 192.0.2.2/24 dev two; ip link set two up; hostname second
            mount --bind hosts /etc/hosts; mount -t tmpfs -o mode=755 tmpfs /run; mkdir /run/sshd
            exec {sshd} -D -e -f "$PWD/sshd_config" """
        server = self.spawn(*_TIED, "sh", "-ec", there, prefix=second, LAB_MARK=f"{self.mark}-host")
        assert "listening" in (line := server.stderr.readline()), line

    def close(self):
        for process in self._started:
            process.kill()
        for pid in [*self.processes(), *self.processes(f"{self.mark}-host")]:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        for process in self._started:
            process.wait()
            process.stdout.close()
            process.stderr.close()
