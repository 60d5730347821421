"""Runs experiments as real processes, in a folder and, for SCOOP and Dask, in network namespaces of their own."""

import contextlib
import csv
import os
import re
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
# The faults of an executor need no search, which would take seconds to load.
_MAP = """
import experiment_probes
from deap_mlgen.workers import choose_workers
{setup}
try:
    with choose_workers({options}).start() as executor:
        print(*executor.ordered_map(experiment_probes.obey, {names}))
except OSError as error:
    raise SystemExit(error)
"""
_TIED = ["setpriv", "--pdeathsig", "KILL"]  # ends with pytest, even if that is killed


def read_rows(path):
    """Return results.csv as text, without its times."""
    with open(path, newline="", encoding="utf-8") as file:
        return [{name: row[name] for name in row if not name.endswith("_seconds")} for row in csv.DictReader(file)]


def blocks_of_the_manual(language):
    page = (SUPPORT.parents[1] / "docs" / "workers.md").read_text()
    return re.findall(rf"^```{language}\n(.*?)^```", page, re.DOTALL | re.MULTILINE)


def wait_for(condition, seconds=PATIENCE):
    deadline = time.monotonic() + seconds
    while True:
        result = condition()
        if result:
            return result
        assert time.monotonic() < deadline, "the wait timed out"
        time.sleep(0.02)


class Lab:
    def __init__(self, folder):
        self.folder, self.mark = folder, secrets.token_hex(8)
        path = os.pathsep.join(filter(None, [str(SUPPORT), os.environ.get("PYTHONPATH")]))
        self.environment = {**os.environ, "LAB_MARK": self.mark, "PYTHONPATH": path}
        self.environment["PATH"] = f"{folder}/bin:{Path(sys.executable).parent}:{os.environ['PATH']}"
        self.prefix, self._started = [], []
        (folder / "bin").mkdir()
        self.add_command("deap-mlgen", f'exec {sys.executable} -m deap_mlgen "$@"')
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

    def submit(self, script, **variables):
        """Start a SLURM script as the scheduler would: with bash, in the folder of submission, with its variables."""
        return self.spawn("bash", SUPPORT.parents[1] / "examples" / "slurm" / script, "spec.toml", "out", **variables)

    def start_map(self, options, names, setup="", **environment):
        """Start a script that maps `obey` over the names, and prints them."""
        return self.spawn(sys.executable, "-c", _MAP.format(options=options, names=names, setup=setup), **environment)

    def wait_for_calls(self, count, run):
        wait_for(lambda: len(self.calls()) >= count or run.poll() is not None)
        assert len(self.calls()) >= count, run.stderr.read()

    def listening(self, prefix=None):
        """Return the address of each socket that listens in the lab's own network, or the second host's."""
        assert self.prefix
        lines = subprocess.check_output([*(prefix or self.prefix), "ss", "-Hlntu"], text=True).splitlines()
        return [line.split()[4].rpartition(":")[0].strip("[]").removeprefix("::ffff:") for line in lines]

    def add_command(self, name, script):
        """Put a shell script first on the lab's PATH."""
        (self.folder / "bin" / name).write_text(f"#!/bin/sh\n{script}\n")
        (self.folder / "bin" / name).chmod(0o755)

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

    def parent_of(self, pid):
        return int(Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[1])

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
        """From here on, commands have a network of their own, with only a loopback."""
        holder, self.prefix = self.namespace(*kinds)
        return holder

    def add_second_host(self):
        """Join the lab, at 192.0.2.1, to a host with sshd at 192.0.2.2 by a veth pair. Return its prefix."""
        sshd, ssh = shutil.which("sshd", path="/usr/sbin:/sbin"), shutil.which("ssh")
        if not sshd or not ssh:
            pytest.skip("two hosts need OpenSSH's client and server")
        self.isolate()
        holder, second = self.namespace("--uts", "--mount")
        self.add_command("ssh", f'exec {ssh} -F "{self.folder}/ssh_config" "$@"')
        files = {
            "ssh_config": f'IdentityFile "{self.folder}/key"\nUserKnownHostsFile "{self.folder}/known_hosts"\n'
            "StrictHostKeyChecking accept-new\n",
            "sshd_config": f'ListenAddress 192.0.2.2\nHostKey "{self.folder}/key"\nPidFile none\nStrictModes no\n'
            f'AuthorizedKeysFile "{self.folder}/key.pub"\nSetEnv LAB_MARK={self.mark}\n',
            "hosts": "127.0.0.1 localhost\n192.0.2.2 second\n",
        }
        for name, text in files.items():
            (self.folder / name).write_text(text)
        here = f"""ssh-keygen -q -t ed25519 -N '' -f key; ip link add one type veth peer name two netns {holder.pid}
            ip address add 192.0.2.1/24 dev one; ip link set one up"""
        self.finish(self.spawn("sh", "-ec", here))
        there = f"""ip address add 192.0.2.2/24 dev two; ip link set two up; hostname second
            mount --bind hosts /etc/hosts; mount -t tmpfs -o mode=755 tmpfs /run; mkdir /run/sshd
            exec {sshd} -D -e -f "$PWD/sshd_config" """
        server = self.spawn(*_TIED, "sh", "-ec", there, prefix=second, LAB_MARK=f"{self.mark}-host")
        assert "listening" in server.stderr.readline()
        return second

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
