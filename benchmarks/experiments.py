"""Experiments: two workers against one process, 100,000 tasks, and memory. Run: python benchmarks/experiments.py [PART]

The parts are `speedup` (three minutes), `scale` and `memory`. Every figure is of the whole command, with its start-up.
To time other pools against one process, name them: `speedup shards quiet-Dask`. The word `chains` gives the grid a
slower learner, and so fewer and longer tasks.
"""

import csv
import json
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest import mock

from _common import recorder, warm_up

from deap_mlgen.experiments import load_results
from deap_mlgen.experiments.run._experiment import Experiment
from deap_mlgen.experiments.store._journal import DONE, Writer, read_details

# SCOOP and Dask open ports, so they get a network with nothing but a loopback.
ISOLATED = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
# The cluster's own start is not timed, as a researcher's is running already.
WITH_DASK = """
import subprocess, sys, time
from distributed import LocalCluster

with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
    start = time.perf_counter()
    subprocess.run([*sys.argv[1:], "--dask", cluster.scheduler_address], check=True, stdout=sys.stderr)
    print(time.perf_counter() - start)
"""
QUIET_DASK = ["DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED=False", "DASK_DISTRIBUTED__ADMIN__TICK__INTERVAL=1s"]
GRID = """
repeats = {repeats}
[generate]
n_labels = [10, 25]
cardinality = [1.75, 3.25]
dependency = [0.2, 0.3]
[evaluate]
learners = {learners}
"""
LEARNERS = ["brg", "eccg"] if "chains" in sys.argv[1:] else ["br", "brg"]
SERIAL_SECONDS = 60
record = recorder("experiments")


def run(spec: Path, output: str, *options: str) -> tuple[float, float, float]:
    """Return the seconds, the peak megabytes of the largest process, and the CPU seconds."""
    command = [sys.executable, "-m", "deap_mlgen", "experiment", spec.name, "--output", output, *options]
    start = time.perf_counter()
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen(ISOLATED * ("--scoop" in options) + command, cwd=spec.parent, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = status
        if status:
            log.seek(0)
            raise SystemExit(log.read().decode())
    return time.perf_counter() - start, usage.ru_maxrss / 1024, usage.ru_utime + usage.ru_stime


def run_on_dask(spec: Path, output: str, *variables: str) -> float:
    cluster = [*ISOLATED, "env", *variables, sys.executable, "-c", WITH_DASK]
    command = [sys.executable, "-m", "deap_mlgen", "experiment", spec.name, "--output", output]
    result = subprocess.run(cluster + command, cwd=spec.parent, capture_output=True, text=True)
    if result.returncode:
        raise SystemExit(result.stderr)
    return float(result.stdout)


def run_as_shards(spec: Path, output: str) -> float:
    """What this machine gives two processes that share no work: its cores may slow each other."""
    with ThreadPoolExecutor(2) as threads:
        return max(threads.map(lambda part: run(spec, output, "--shard", f"{part}/2")[0], (1, 2)))


POOLS = {
    "shards": run_as_shards,
    "SCOOP": lambda spec, output: run(spec, output, "--n-jobs", "2", "--scoop")[0],
    "plain": lambda spec, output: run(spec, output, "--n-jobs", "2")[0],
    "Dask": run_on_dask,
    "quiet-Dask": lambda spec, output: run_on_dask(spec, output, *QUIET_DASK),
}
USUAL_POOLS = ("plain", "SCOOP", "Dask")


def without_times(folder: Path) -> list[list[str]]:
    with (folder / "results.csv").open(newline="") as file:
        return [[row[name] for name in row if not name.endswith("_seconds")] for row in csv.DictReader(file)]


def seconds_of_work(folder: Path) -> float:
    """Return the time that the tasks report, which leaves out importing and compiling."""
    table = load_results(folder).table
    return table.generate_seconds.sum() / len(LEARNERS) + table.fit_seconds.sum() + table.predict_seconds.sum()


def speedup(spec: Path) -> None:
    spec.write_text(GRID.format(repeats=1, learners=LEARNERS))
    run(spec, "warm")
    repeats = round(SERIAL_SECONDS / seconds_of_work(spec.parent / "warm")) or 1
    spec.write_text(GRID.format(repeats=repeats, learners=LEARNERS))
    serial = run(spec, "serial")[0]
    expected = without_times(spec.parent / "serial")
    print(f"{len(expected)} rows, one process: {serial:.1f} s")
    for pool in [name for name in POOLS if name in sys.argv[1:]] or USUAL_POOLS:
        seconds = POOLS[pool](spec, pool)
        same = without_times(spec.parent / pool) == expected
        record(part="speedup", learners=LEARNERS, pool=pool, serial=serial, seconds=seconds, same=same)
        print(f"{pool}, two workers: {seconds:.1f} s, {serial / seconds:.2f} times faster; identical results: {same}")


def scale(spec: Path) -> None:
    """The stored results are copies of two real ones, under the ids of all the tasks."""
    small = "[generate]\nn_labels = 10\ncardinality = 2\ndependency = 0.3\n[evaluate]\nlearners = 'mlknn'\n"
    spec.write_text(small)
    run(spec, "real")
    real = Experiment(spec, spec.parent / "real", None)
    models = {
        real.plan.tasks[task_id].kind: (json.loads(real.journal.done[task_id].columns), details)
        for task_id, details in read_details(real.journal.done, real.plan.tasks)
    }
    shapes = {
        "100,000 settings": f"[generate]\nn_labels = {list(range(10, 110))}\n"
        f"cardinality = {[1 + n / 25 for n in range(100)]}\ndependency = {[n / 20 for n in range(10)]}\n",
        "20,000 datasets x 4 learners": "repeats = 20000\n" + small.replace("'mlknn'", "['br', 'brg', 'ecc', 'eccg']"),
    }
    for number, (shape, text) in enumerate(shapes.items()):
        spec.write_text(text)
        output = f"large-{number}"
        planning = run(spec, output, "--dry-run")
        large = Experiment(spec, spec.parent / output, None)
        large.store.journals.mkdir(parents=True)
        writers = [Writer(large.store.journals, {}) for _ in range(200)]
        with mock.patch("os.fsync", int):  # only while the copies are made
            for index, task in enumerate(large.tasks):
                writers[index % len(writers)].add(DONE, task.id, *models[task.kind])
        finding, resuming = run(spec, output, "--dry-run"), run(spec, output)
        record(part="scale", shape=shape, tasks=len(large.tasks), planning=planning, finding=finding, resuming=resuming)
        print(f"{shape}: {len(large.tasks):,} tasks")
        steps = {"planning": planning, "finding all stored": finding, "resuming, and writing results.csv": resuming}
        for step, (seconds, peak, cpu_seconds) in steps.items():
            print(f"  {step}: {seconds:.1f} s ({cpu_seconds:.1f} s of CPU), {peak:.0f} MB")


def memory(spec: Path) -> None:
    for repeats in (100, 500):
        spec.write_text(
            f"repeats = {repeats}\n[generate]\nn_labels = 5\ncardinality = 2\ndependency = 0.3\nn_features = 50\n"
        )
        peak = run(spec, f"memory-{repeats}")[1]
        stored = sum(path.stat().st_size for path in (spec.parent / f"memory-{repeats}").rglob("*.npz")) / 2**20
        record(part="memory", datasets=repeats, peak=peak, stored=stored)
        print(f"{repeats} datasets, {stored:.0f} MB on disk: the largest process peaks at {peak:.0f} MB")


if __name__ == "__main__":
    warm_up()
    for part in (memory, speedup, scale):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            with tempfile.TemporaryDirectory() as folder:
                part(Path(folder, "spec.toml"))
