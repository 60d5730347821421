"""One search on SCOOP's workers against one process: python benchmarks/distributed.py [--cost burn] [--milliseconds 10]

It runs `deap-mlgen scoop` in a network namespace of its own, and so needs root, unshare and ip.
"""

import argparse
import hashlib
import json
import os
import subprocess
import sys
import time
from functools import partial

from _common import ISOLATED, recorder, timed, warm_up
from deap import base
from scoop import futures

from deap_mlgen import Search, generate

PROBLEM = {"cardinality": 3.25, "dependency": 0.3, "fit": "splits"}
# The tuned recipe runs with its defaults. The paper's would take 100 s.
SEARCHES = {"tuned": {}, "paper": {"ngen": 20}}


def burn(seconds: float) -> None:
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        pass


def add_cost(cost: str, seconds: float, toolbox: base.Toolbox) -> None:
    loss, spend = toolbox.evaluate, burn if cost == "burn" else time.sleep

    def evaluate(individual) -> tuple[float]:
        spend(seconds)
        return loss(individual)

    toolbox.register("evaluate", evaluate)


def warm_worker(_: int) -> int:
    warm_up()
    return os.getpid()


def search_once(arguments: argparse.Namespace) -> None:
    shared = futures.map if arguments.n_workers > 1 else map
    while len(set(shared(partial(warm_worker), range(2 * arguments.n_workers)))) < arguments.n_workers:
        pass  # until every worker has started
    seconds = arguments.milliseconds / 1000
    configure = partial(add_cost, arguments.cost, seconds) if seconds else None
    search = Search(arguments.inside, tolerance=None, configure=configure, map=shared, **SEARCHES[arguments.inside])
    benchmark, seconds = timed(generate, 25, **PROBLEM, search=search, random_state=0)
    digest = hashlib.sha256(f"{list(benchmark.hypothesis)} {benchmark.report}".encode()).hexdigest()
    print(json.dumps({"seconds": seconds, "digest": digest, **benchmark.report["effort"]}))


def launch(recipe: str, n_workers: int) -> dict:
    command = [sys.executable]
    if n_workers > 1:
        command = [*ISOLATED, *command, "-m", "deap_mlgen", "scoop", "-n", str(n_workers)]
    command += [__file__, *sys.argv[1:], f"--inside={recipe}", f"--n-workers={n_workers}"]
    finished, seconds = timed(subprocess.run, command, stdout=subprocess.PIPE, check=True)
    return {**json.loads(finished.stdout), "whole_seconds": seconds}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cost", choices=("burn", "sleep"), default="burn", help="sleep needs no free cores")
    parser.add_argument("--milliseconds", type=float, default=10, help="0 is the recipe's own evaluate")
    parser.add_argument("--n-workers", type=int, default=2)
    parser.add_argument("--inside", choices=SEARCHES, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.inside:
        search_once(arguments)
        return
    record = recorder("distributed")
    for recipe in SEARCHES:
        alone, shared = launch(recipe, 1), launch(recipe, arguments.n_workers)
        if alone["digest"] != shared["digest"]:
            sys.exit(f"the workers changed the result of the {recipe} recipe")
        record(recipe=recipe, **vars(arguments), alone=alone, shared=shared)
        search, whole = (
            f"{shared[key]:.2f} s against {alone[key]:.2f} s, {alone[key] / shared[key]:.2f} times faster"
            for key in ("seconds", "whole_seconds")
        )
        print(f"{recipe} recipe, {alone['evaluations']} evaluations: {search}; with the start, {whole}", flush=True)


if __name__ == "__main__":
    main()
