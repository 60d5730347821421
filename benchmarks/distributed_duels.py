"""How much faster a duel is on SCOOP's workers: python benchmarks/distributed_duels.py WINNER LOSER [options]

`command` times `deap-mlgen duel` from start to exit. `search` times the call of `duel`, with its race, final fit and
confirmation, once every worker has loaded its libraries. `ceiling` runs as many serial commands at once as there are
workers, which shows what the machine's cores can give. SCOOP runs in a network namespace of its own, and so needs root,
unshare and ip.
"""

import argparse
import hashlib
import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from pathlib import Path

from _common import ISOLATED, recorder, timed

# isort: split
from duels import PROBLEM
from scoop import futures

from deap_mlgen import Benchmark, Search
from deap_mlgen.challenges import duel

PARTS = ("command", "search", "ceiling")


def digest(benchmark: Benchmark) -> str:
    splits = (benchmark.train, benchmark.validation, benchmark.test)
    rows = b"".join(split.X.tobytes() + split.Y.tobytes() for split in splits)
    return hashlib.sha256(f"{list(benchmark.hypothesis)} {benchmark.report}".encode() + rows).hexdigest()


def command(arguments: argparse.Namespace, n_workers: int) -> tuple[float, str]:
    words = [sys.executable, "-m", "deap_mlgen", "duel", arguments.winner, arguments.loser, f"--seed={arguments.seed}"]
    words += [f"--{name.replace('_', '-')}={value}" for name, value in PROBLEM.items()]
    words += [f"--max-evals={arguments.max_evals}"] * bool(arguments.max_evals)
    words = [*ISOLATED, *words, "--scoop", f"--n-jobs={n_workers}"] if n_workers > 1 else words
    with tempfile.TemporaryDirectory() as folder:
        _, seconds = timed(subprocess.run, [*words, "--output", folder], stdout=subprocess.DEVNULL)
        return seconds, digest(Benchmark.load(Path(folder, "benchmark.npz")))


def ceiling(arguments: argparse.Namespace, n_workers: int) -> tuple[float, str]:
    with ThreadPoolExecutor(n_workers) as pool:
        seconds, digests = zip(*pool.map(partial(command, arguments), [1] * n_workers), strict=True)
    return max(seconds) / n_workers, digests[0]


def search(arguments: argparse.Namespace, n_workers: int) -> tuple[float, str]:
    words = [sys.executable]
    if n_workers > 1:
        words = [*ISOLATED, *words, "-m", "deap_mlgen", "scoop", "-n", str(n_workers)]
    words += [__file__, *sys.argv[1:], "--inside", f"--n-workers={n_workers}"]
    return tuple(json.loads(subprocess.run(words, stdout=subprocess.PIPE, check=True).stdout))


@cache
def warm_up(winner: str, loser: str) -> None:
    tiny = {"n_train": 60, "n_validation": 60, "n_test": 60, "search": Search(population_size=4, ngen=0)}
    duel(winner, loser, 3, cardinality=1, dependency=None, **tiny, random_state=0)


def warm_worker(winner: str, loser: str, _: int) -> int:
    warm_up(winner, loser)
    return os.getpid()


def search_here(arguments: argparse.Namespace) -> None:
    learners, n_workers = (arguments.winner, arguments.loser), arguments.n_workers
    shared = futures.map if n_workers > 1 else map
    while len(set(shared(partial(warm_worker, *learners), range(2 * n_workers)))) < n_workers:
        pass  # until every worker has started
    options = {"search": Search(max_evals=arguments.max_evals, map=shared), "random_state": arguments.seed}
    benchmark, seconds = timed(duel, *learners, **PROBLEM, **options)
    print(json.dumps([seconds, digest(benchmark)]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("winner")
    parser.add_argument("loser")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--max-evals", type=int)
    parser.add_argument("--n-workers", type=int, default=2)
    parser.add_argument("--inside", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.inside:
        return search_here(arguments)
    command(argparse.Namespace(**vars(arguments) | {"max_evals": 16}), 1)  # so that no timed command compiles
    record, serial = recorder("distributed_duels"), cache(lambda part: part(arguments, 1))
    for part in (part for part in (command, search, ceiling) if part.__name__ in arguments.parts):
        alone, expected = serial(command if part is ceiling else part)
        shared, found = part(arguments, arguments.n_workers)
        figures = {"alone": alone, "shared": shared, "speed_up": alone / shared, "is_same": found == expected}
        print(record(winner=arguments.winner, loser=arguments.loser, part=part.__name__, **figures), flush=True)


if __name__ == "__main__":
    main()
