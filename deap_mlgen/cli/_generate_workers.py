"""`deap-mlgen generate`, `twin` and `duel` on worker processes."""

import os
import pkgutil
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..generator import Benchmark, Search, TargetMissedWarning, is_given, progress_bar

# One that trains learners is given as module:function, so that only the processes that run it spend seconds importing.
Maker = Callable[..., Benchmark] | str


def generate_quietly(function: Maker, search: Search, settings: dict[str, Any], *, progress: bool = False) -> Benchmark:
    """Generate without the warning of a missed target, which the command words in its own way."""
    function = pkgutil.resolve_name(function) if isinstance(function, str) else function
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", TargetMissedWarning)
        return function(**settings, search=search, progress=progress)


def generate_on_workers(
    function: Maker, search: Search, settings: dict[str, Any], options: dict[str, Any], output: Path, *, progress: bool
) -> Benchmark:
    """Run the search on the first of the workers that `options` ask for, with a map over them all."""
    from ..workers import choose_workers, run_on_workers

    workers = choose_workers(**options)
    if workers.backend == "serial":
        return generate_quietly(function, search, settings, progress=progress)
    # Other hosts do not see this one's temporary folder.
    nearest = next(folder for folder in (output, *output.absolute().parents) if folder.is_dir())
    with progress_bar("searching", search.ngen if is_given(search, "ngen") else None, shown=progress) as advance:
        return run_on_workers(
            _search,
            sum(host.n_workers or os.cpu_count() or 1 for host in workers.hosts),
            function,
            search,
            settings,
            workers=workers,
            folder=nearest if "hostfile" in options else None,
            listen=lambda worker, generation, loss: advance(generation, loss),
        )


def _search(
    ordered_map: Callable[..., Any], n_workers: int, function: Maker, search: Search, settings: dict[str, Any]
) -> Benchmark:
    from ..workers import tell

    def report(generation: int, population: list[Any], logbook: Any) -> None:
        tell(generation, logbook[-1]["min"])

    if isinstance(function, str):  # all import it now, and not one after another
        ordered_map(_load, [function] * n_workers)
    return generate_quietly(function, search.replace(map=ordered_map, callback=report), settings)


def _load(name: str) -> None:
    pkgutil.resolve_name(name)
