"""`deap-mlgen generate`, `twin` and `duel` on worker processes."""

import argparse
import pkgutil
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..generator import Benchmark, Search, TargetMissedWarning

# One that trains learners is given as module:function, so that only its own command spends seconds importing it.
Maker = Callable[..., Benchmark] | str


def generate_quietly(function: Maker, search: Search, settings: dict[str, Any], *, progress: bool = False) -> Benchmark:
    """Generate without the warning of a missed target, which the command words in its own way."""
    with warnings.catch_warnings(action="ignore", category=TargetMissedWarning):
        return _resolve(function)(**settings, search=search, progress=progress)


def generate_on_workers(
    function: Maker, search: Search, settings: dict[str, Any], arguments: argparse.Namespace, *, progress: bool
) -> Benchmark:
    """Run the search here, with a map over the workers that the flags ask for."""
    from ..workers import choose_workers

    workers = choose_workers(arguments.n_jobs, scoop=arguments.scoop, hostfile=arguments.hostfile)
    # Other hosts do not see this one's temporary folder.
    shared = Path(arguments.output) if arguments.hostfile else None
    with workers.start(shared) as executor:
        for _ in range(executor.n_workers):  # all import it now, while this process does
            executor.submit(_load, function)
        return generate_quietly(function, search.replace(map=executor.ordered_map), settings, progress=progress)


def _resolve(function: Maker) -> Callable[..., Benchmark]:
    return pkgutil.resolve_name(function) if isinstance(function, str) else function


def _load(function: Maker) -> None:
    _resolve(function)
